//! Copies expressions at ground types, and substitutes transparent calls.

use std::rc::Rc;

use super::builtin::panic_with;
use super::callee::is_in_std;
use super::callee::{Implementation, function_scheme, split_function};
use super::construct::construct;
use super::context::{
    Binding, Context, Frame, FrameId, LONGEST_CHAIN, MOST_COPIES, endless, too_many_copies,
};
use super::op::{FuncId, Op, Place};
use super::symbol::local_symbol;
use super::term::TermId;
use super::tree::{self, Form, Node};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, closure_shape, scalar_shape};
use crate::model::tree::{
    Clause, Definition, EntityId, Expr, ExprForm, Function, FunctionId, Manner, SiteId, TypeCon,
    VariableId,
};
use crate::model::well_known::library_entity;

/// Transparent calls that repeat their arguments can grow a function exponentially.
const MOST_NODES: u64 = 5_000_000;

fn without_annotations(mut expr: &Expr) -> &Expr {
    while let ExprForm::Annotate(inner, _) = &expr.form {
        expr = inner;
    }
    expr
}

fn body_of(function: &Function) -> &Expr {
    function
        .body
        .as_ref()
        .expect("an instance defines every method that has no default")
}

fn mentions(expr: &Expr, variable: VariableId) -> bool {
    let inside = |expr: &Expr| mentions(expr, variable);
    match &expr.form {
        ExprForm::Variable(id) => *id == variable,
        ExprForm::Literal(..)
        | ExprForm::Quote(_)
        | ExprForm::LocalFunction(..)
        | ExprForm::Global(..)
        | ExprForm::Break
        | ExprForm::Continue
        | ExprForm::Invalid => false,
        ExprForm::Call(callee, args, _) => inside(callee) || args.iter().any(inside),
        ExprForm::Tuple(items, _) | ExprForm::Begin(items) => items.iter().any(inside),
        ExprForm::If(test, yes, no) => inside(test) || inside(yes) || inside(no),
        ExprForm::While(test, body) => inside(test) || inside(body),
        ExprForm::Let(functions, definitions, body) => {
            functions.iter().map(body_of).any(inside)
                || definitions
                    .iter()
                    .any(|definition| inside(&definition.init))
                || inside(body)
        }
        ExprForm::Match(subject, clauses) => {
            inside(subject)
                || clauses
                    .iter()
                    .any(|clause| clause.guard.iter().any(inside) || inside(&clause.body))
        }
        ExprForm::Forever(inner) | ExprForm::Return(inner) | ExprForm::Annotate(inner, _) => {
            inside(inner)
        }
    }
}

impl<'p> Context<'p> {
    /// Specialises a function in a frame of its own.
    pub fn function(
        &mut self,
        frame: FrameId,
        function: &'p Function,
        symbol: Name,
    ) -> Fallible<tree::Function> {
        let (place, span) = self.origin(frame, function.span);
        let mut params = Vec::new();
        for &param in function.params.iter().flatten() {
            params.push(self.bind_variable(frame, param)?);
        }
        let result = self.function_result(frame, function, span)?;
        let body = self.body(frame, function)?;
        Ok(tree::Function {
            symbol,
            place,
            in_std: self.group.in_std,
            captures: 0,
            body: body.declaring(&params, true, &self.variables),
            params,
            result,
        })
    }

    fn function_result(
        &mut self,
        frame: FrameId,
        function: &Function,
        span: Span,
    ) -> Fallible<Shape> {
        let scheme = function_scheme(self.program, self.frame(frame).module, function);
        let bindings = self.frame(frame).bindings.clone();
        self.ground_shape(&bindings, split_function(function, scheme).1, span)
    }

    fn body(&mut self, frame: FrameId, function: &'p Function) -> Fallible<Node> {
        let body = self.expr(frame, body_of(function))?;
        if self.frame(frame).returns {
            return Ok(Node::new(body.place, Form::Block(frame.0), vec![body]));
        }
        Ok(body)
    }

    fn exprs(
        &mut self,
        frame: FrameId,
        exprs: impl IntoIterator<Item = &'p Expr>,
    ) -> Fallible<Vec<Node>> {
        exprs
            .into_iter()
            .map(|expr| self.expr(frame, expr))
            .collect()
    }

    pub fn expr(&mut self, frame: FrameId, expr: &'p Expr) -> Fallible<Node> {
        let (place, span) = self.origin(frame, expr.span);
        self.group.nodes += 1;
        if self.group.nodes > MOST_NODES {
            let message = format!(
                "this function has over {MOST_NODES} expressions once its transparent calls are substituted"
            );
            return Err(Diagnostic::new(Code::Limit, span, message).into());
        }
        Ok(match &expr.form {
            ExprForm::Literal(literal, site) => {
                let (constant, shape) = self.literal(frame, literal, *site, span)?;
                Node::apply(place, constant, shape, Vec::new())
            }
            ExprForm::Quote(syntax) => {
                let shape = scalar_shape(Scalar::Pointer);
                Node::apply(place, Op::Quote(syntax.clone()), shape, Vec::new())
            }
            ExprForm::Variable(id) => match self.binding(frame, *id) {
                Binding::Variable(var) => Node::variable(place, var),
                Binding::Argument(argument, caller) => self.expr(caller, argument)?,
            },
            ExprForm::LocalFunction(id, site) => {
                let function = self.local_function(frame, *id, *site, span)?;
                Node::apply(place, Op::Closure(function), closure_shape(), Vec::new())
            }
            ExprForm::Global(id, site) => {
                let callee = self.global(frame, *id, *site, span)?;
                match callee.params {
                    None => self.direct_call(frame, &callee, &[], place, span)?,
                    Some(_) => {
                        let function = self.need(callee.key, span)?;
                        Node::apply(place, Op::Closure(function), closure_shape(), Vec::new())
                    }
                }
            }
            ExprForm::Call(callee, args, site) => {
                self.call(frame, callee, args, *site, place, span)?
            }
            ExprForm::Tuple(items, site) => {
                let ty = self.site_arguments(frame, *site, span)?[0];
                let layout = self.layout(ty, span)?;
                construct(&layout, 0, self.exprs(frame, items)?, place)
            }
            ExprForm::Begin(steps) => Node::sequence(place, self.exprs(frame, steps)?),
            ExprForm::If(test, yes, no) => {
                Node::new(place, Form::If, self.exprs(frame, [&**test, yes, no])?)
            }
            ExprForm::While(test, body) => self.loop_form(frame, Some(test), body, place)?,
            ExprForm::Forever(body) => self.loop_form(frame, None, body, place)?,
            ExprForm::Break => Node::new(
                place,
                Form::Break(self.frame(frame).innermost_loop),
                Vec::new(),
            ),
            ExprForm::Continue => Node::new(
                place,
                Form::Continue(self.frame(frame).innermost_loop),
                Vec::new(),
            ),
            ExprForm::Let(functions, definitions, body) => {
                self.let_form(frame, functions, definitions, body, place)?
            }
            ExprForm::Match(subject, clauses) => self.match_form(frame, subject, clauses, place)?,
            ExprForm::Return(value) => {
                self.group.frames[frame.0 as usize].returns = true;
                Node::new(
                    place,
                    Form::Leave(frame.0),
                    vec![self.returned(frame, value)?],
                )
            }
            ExprForm::Annotate(inner, _) => self.expr(frame, inner)?,
            ExprForm::Invalid => unreachable!("a module with errors is not specialised"),
        })
    }

    /// The value of a `return`. If the site of an `(err error)` has evidence, the error is converted.
    fn returned(&mut self, frame: FrameId, value: &'p Expr) -> Fallible<Node> {
        let sites = &self.program.module(self.frame(frame).module).typing.sites;
        if let ExprForm::Call(callee, args, site) = &value.form
            && let ExprForm::Global(id, mention) = callee.form
            && !sites[site.0 as usize].evidence.is_empty()
        {
            let (place, span) = self.origin(frame, value.span);
            let method = library_entity(self.program, "std/internal/from-error", "from-error");
            let head = TypeCon::Declared(method.expect("the checker has found its class"));
            let arguments = self.site_arguments(frame, *site, span)?.split_off(1);
            let key = self.tables.terms.intern(self.program, head, arguments);
            let error = self.direct_call(frame, &self.callee(key), args, place, span)?;
            let constructor = self.global(frame, id, mention, span)?;
            return self.primitive(&constructor, vec![error], place, span);
        }
        self.expr(frame, value)
    }

    /// Loops are numbered, since the `break` in an argument may be substituted into another loop.
    fn loop_form(
        &mut self,
        frame: FrameId,
        condition: Option<&'p Expr>,
        body: &'p Expr,
        place: Place,
    ) -> Fallible<Node> {
        let (number, outer) = (self.group.nodes, self.frame(frame).innermost_loop);
        self.group.frames[frame.0 as usize].innermost_loop = number;
        let test = match condition {
            Some(test) => self.expr(frame, test)?,
            None => Node::bits(place, Scalar::I8, 1),
        };
        let body = self.expr(frame, body)?;
        self.group.frames[frame.0 as usize].innermost_loop = outer;
        Ok(Node::new(place, Form::While(number), vec![test, body]))
    }

    fn match_form(
        &mut self,
        frame: FrameId,
        subject: &'p Expr,
        clauses: &'p [Clause],
        place: Place,
    ) -> Fallible<Node> {
        let mut children = vec![self.expr(frame, subject)?];
        let mut patterns = Vec::new();
        for clause in clauses {
            let (pattern, mut vars) = (self.pattern(frame, &clause.pattern)?, Vec::new());
            pattern.add_variables(&mut vars);
            patterns.push(pattern);
            let mut part = |expr| -> Fallible<Node> {
                Ok(self
                    .expr(frame, expr)?
                    .declaring(&vars, false, &self.variables))
            };
            children.push(match &clause.guard {
                Some(test) => Node::new(place, Form::Guard, vec![part(test)?, part(&clause.body)?]),
                None => part(&clause.body)?,
            });
        }
        // A guard can write to a cell that the patterns read, so that no clause fits after all.
        if clauses.iter().any(|clause| clause.guard.is_some()) {
            patterns.push(tree::Pattern::Any);
            children.push(panic_with(
                place,
                "a guard changed the value that is being matched",
            ));
        }
        Ok(Node::new(place, Form::Match(patterns), children))
    }

    fn global(
        &mut self,
        frame: FrameId,
        id: EntityId,
        site: SiteId,
        span: Span,
    ) -> Fallible<Implementation<'p>> {
        let args = self.site_arguments(frame, site, span)?;
        if !is_in_std(self.program, self.frame(frame).module) {
            let (packing, terms) = (&mut self.tables.layouts.packing, &self.tables.terms);
            packing.note_mention(self.program, terms, id, &args);
        }
        let key = self
            .tables
            .terms
            .intern(self.program, TypeCon::Declared(id), args);
        Ok(self.callee(key))
    }

    fn call(
        &mut self,
        frame: FrameId,
        callee: &'p Expr,
        args: &'p [Expr],
        site: SiteId,
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let mut op = Op::CallClosure;
        match without_annotations(callee).form {
            ExprForm::Global(id, site) => {
                let callee = self.global(frame, id, site, span)?;
                if callee.params.is_some() {
                    return self.direct_call(frame, &callee, args, place, span);
                }
            }
            ExprForm::LocalFunction(id, site) => {
                op = Op::Call(self.local_function(frame, id, site, span)?)
            }
            _ => {}
        }
        let mut operands = self.exprs(frame, args)?;
        if matches!(op, Op::CallClosure) {
            operands.push(self.expr(frame, callee)?);
        }
        Ok(Node::apply(
            place,
            op,
            self.site_shape(frame, site, span)?,
            operands,
        ))
    }

    fn direct_call(
        &mut self,
        frame: FrameId,
        callee: &Implementation<'p>,
        args: &'p [Expr],
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let Some(function) = callee.function else {
            let operands = self.exprs(frame, args)?;
            return self.primitive(callee, operands, place, span);
        };
        if function.manner == Manner::Transparent && !self.closes_cycle(frame, callee.key, span)? {
            let params = function.params.as_deref().unwrap_or_default();
            let inner = self.push_frame(Frame {
                call: Some((callee.key, frame)),
                substituted: params,
                origin: (callee.module != place.module).then_some((place, span)),
                ..Frame::new(callee.module, callee.bindings.clone())
            });
            for (&param, arg) in params.iter().zip(args) {
                self.refuse_hidden_function(inner, param)?;
                self.group
                    .variables
                    .insert((inner, param), Binding::Argument(arg, frame));
            }
            return self.body(inner, function);
        }
        let operands = self.exprs(frame, args)?;
        let op = Op::Call(self.need(callee.key, span)?);
        Ok(Node::apply(
            place,
            op,
            self.result_shape(callee, span)?,
            operands,
        ))
    }

    /// Whether `frame` lies inside a substitution of the same specialisation.
    fn closes_cycle(&self, mut frame: FrameId, key: TermId, span: Span) -> Fallible<bool> {
        let mut length = 0;
        while let Some((other, caller)) = self.frame(frame).call {
            if other == key {
                return Ok(true);
            }
            length += u32::from(self.same_definition(key, other));
            frame = caller;
        }
        if length >= LONGEST_CHAIN {
            return Err(endless(
                &self.program.entity(self.tables.terms.entity(key)).name,
                span,
            ));
        }
        Ok(false)
    }

    fn let_form(
        &mut self,
        frame: FrameId,
        functions: &'p [Function],
        definitions: &'p [Definition],
        body: &'p Expr,
        place: Place,
    ) -> Fallible<Node> {
        let mut steps = Vec::new();
        if !functions.is_empty() {
            let closed = self.push_frame(Frame {
                parent: Some(frame),
                ..self.frame(frame).clone()
            });
            for &param in self.frame(frame).substituted {
                if let Binding::Argument(argument, caller) = self.binding(frame, param)
                    && functions
                        .iter()
                        .any(|function| mentions(body_of(function), param))
                {
                    let value = self.expr(caller, argument)?;
                    let var = self.bind_variable(closed, param)?;
                    steps.push(Node::new(place, Form::Bind(var), vec![value]));
                }
            }
            for function in functions {
                self.group
                    .locals
                    .insert((frame, function.id), (function, closed));
            }
        }
        let mut vars = Vec::new();
        for definition in definitions {
            let value = self.expr(frame, &definition.init)?;
            let var = self.bind_variable(frame, definition.variable)?;
            steps.push(Node::new(place, Form::Bind(var), vec![value]));
            vars.push(var);
        }
        steps.push(
            self.expr(frame, body)?
                .declaring(&vars, false, &self.variables),
        );
        Ok(Node::sequence(place, steps))
    }

    /// Local functions are specialised where they are first mentioned, while their scope is at hand.
    fn local_function(
        &mut self,
        frame: FrameId,
        id: FunctionId,
        site: SiteId,
        span: Span,
    ) -> Fallible<FuncId> {
        let (function, closed) =
            self.find(frame, |frame| self.group.locals.get(&(frame, id)).copied());
        let args = self.site_arguments(frame, site, span)?;
        let key = self
            .tables
            .terms
            .intern(self.program, TypeCon::Tuple(0), args.clone());
        if let Some(&known) = self.group.known_locals.get(&(closed, id, key)) {
            return Ok(known);
        }
        let open = self
            .group
            .open_locals
            .get(&(closed, id))
            .copied()
            .unwrap_or(0);
        if open >= LONGEST_CHAIN {
            return Err(endless(&function.name, span));
        }
        let count = self.group.local_counts.entry((closed, id)).or_default();
        *count += 1;
        if *count > MOST_COPIES {
            return Err(too_many_copies(&function.name, span));
        }
        self.group.open_locals.insert((closed, id), open + 1);
        let local = self.push_request(None, span);
        self.group.known_locals.insert((closed, id, key), local);
        let symbol = local_symbol(
            &self.group.symbol,
            self.group.known_locals.len() as u32,
            &function.name,
        );

        let outer = self.frame(closed).clone();
        let scheme = function_scheme(self.program, outer.module, function);
        let mut bindings = (*outer.bindings).clone();
        bindings.extend(&scheme.params, &scheme.givens, &args);
        let inner = self.push_frame(Frame {
            bindings: Rc::new(bindings),
            parent: Some(closed),
            substituted: &[],
            returns: false,
            ..outer
        });
        let parent = std::mem::replace(&mut self.current, local);
        self.request(local).function = Some(self.function(inner, function, symbol)?);
        self.current = parent;
        self.group.open_locals.insert((closed, id), open);
        Ok(local)
    }
}
