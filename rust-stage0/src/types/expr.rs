//! Infers the types of expressions and patterns, bottom-up and in textual order.

use super::context::Checker;
use super::functions::last_expression;
use super::poly::Goal;
use super::report::Cause;
use super::store::{BROKEN, Node, Ty, UNIT};
use crate::base::diagnostic::count_of;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{
    Alternative, Clause, Definition, EntityId, EntityKind, Expr, ExprForm, Function, Literal,
    Pattern, PatternForm, SiteId, TypeCon, TypeExpr,
};

/// `lambda` expands to a `let` whose body names its one function.
fn lambda_of<'p>(
    functions: &'p [Function],
    definitions: &[Definition],
    body: &Expr,
) -> Option<&'p Function> {
    match (functions, definitions, &body.form) {
        ([function], [], ExprForm::LocalFunction(id, _)) => {
            (function.id == *id && function.scheme.is_none()).then_some(function)
        }
        _ => None,
    }
}

impl<'p> Checker<'p> {
    pub fn infer(&mut self, expr: &'p Expr) -> Ty {
        let span = expr.span;
        match &expr.form {
            ExprForm::Literal(literal, site) => self.infer_literal(literal, *site, span),
            ExprForm::Quote(_) => self.builtins.syntax,
            ExprForm::Variable(id) => self.findings.variables[id.0 as usize],
            ExprForm::LocalFunction(id, site) => self.use_function(*id, *site, span),
            ExprForm::Global(id, site) => {
                if self.is_shared(*id) {
                    self.refuse_loose_shared(span);
                }
                self.infer_global(*id, *site, span)
            }
            ExprForm::Call(callee, args, site) => {
                let result = self.infer_call(callee, args, span);
                self.record(*site, vec![result], span);
                result
            }
            ExprForm::Tuple(elements, site) => {
                let types: Vec<_> = elements.iter().map(|element| self.infer(element)).collect();
                self.tuple_at(&types, *site, span)
            }
            ExprForm::Begin(exprs) => exprs.iter().fold(UNIT, |_, expr| self.infer(expr)),
            ExprForm::If(condition, then, otherwise) => {
                self.check_condition(condition);
                let (first, second) = (self.infer(then), self.infer(otherwise));
                let cause = Cause::Branch(last_expression(then).span);
                self.join(first, second, last_expression(otherwise).span, cause)
            }
            ExprForm::While(condition, body) => {
                self.check_condition(condition);
                self.infer(body);
                UNIT
            }
            ExprForm::Forever(body) => {
                self.infer(body);
                self.fresh()
            }
            ExprForm::Break | ExprForm::Continue => self.fresh(),
            ExprForm::Let(functions, definitions, body) => {
                self.note_local_functions(functions);
                match lambda_of(functions, definitions, body) {
                    Some(function) => self.check_lambda(function),
                    None => self.check_definitions(functions, definitions),
                }
                self.infer(body)
            }
            ExprForm::Match(subject, clauses) => self.infer_match(subject, clauses, span),
            ExprForm::Return(value) => {
                self.check_return(value, span);
                self.fresh()
            }
            ExprForm::Annotate(inner, annotation) => self.infer_annotated(inner, annotation),
            ExprForm::Invalid => BROKEN,
        }
    }

    fn check_return(&mut self, value: &'p Expr, span: Span) {
        let (result, declared_at) = self.scopes.result;
        let check = |checker: &mut Self, expected, expr| {
            let found = checker.infer(expr);
            checker.expect(expected, found, span, Cause::Result(declared_at));
        };
        let Some((constructor, error, site)) = self.failure_parts(value) else {
            return check(self, result, value);
        };
        let convert = |checker: &mut Self, target, source| {
            checker.record(site, vec![result, target, source], span);
            checker.want(checker.conversion_goal(target, source), site, span, false);
        };
        if let Some(target) = self.conversion_target(span) {
            let expected = self.store.function(&[target], result);
            check(self, expected, constructor);
            let source = self.infer(error);
            convert(self, target, source);
        } else {
            check(self, result, value);
            if let Some(traced) = self.traced_error() {
                convert(self, traced, traced);
            }
        }
    }

    fn infer_literal(&mut self, literal: &'p Literal, site: SiteId, span: Span) -> Ty {
        let ty = match literal {
            Literal::Integer { .. } => {
                let ty = self.fresh_number(self.builtins.number, site, span);
                self.findings.integers.push((literal, ty, span));
                ty
            }
            Literal::Float(..) => self.fresh_number(self.builtins.fp_number, site, span),
            Literal::Bool(_) => self.builtins.bool,
            Literal::Char(_) => self.builtins.char,
            Literal::String(_) => self.builtins.string,
        };
        self.record(site, vec![ty], span);
        ty
    }

    fn fresh_number(&mut self, class: EntityId, site: SiteId, span: Span) -> Ty {
        let ty = self.fresh();
        let args = [ty].into();
        self.want(Goal { class, args }, site, span, true);
        self.store.numbers.insert(ty.0);
        ty
    }

    fn infer_global(&mut self, id: EntityId, site: SiteId, span: Span) -> Ty {
        if id.module == self.module
            && let EntityKind::Function(function) = &self.entity(id).kind
        {
            return self.use_function(function.id, site, span);
        }
        let poly = self.declaration(id);
        self.instantiate(&poly, site, span)
    }

    fn tuple_at(&mut self, elements: &[Ty], site: SiteId, span: Span) -> Ty {
        let ty = self
            .store
            .apply(TypeCon::Tuple(elements.len() as u8), elements);
        self.record(site, vec![ty], span);
        ty
    }

    fn infer_call(&mut self, callee: &'p Expr, args: &'p [Expr], span: Span) -> Ty {
        if let (&ExprForm::Global(id, site), [operand]) = (&callee.form, args)
            && self.is_shared(id)
        {
            return self.infer_shared(id, site, operand, span);
        }
        let first_wanted = self.scopes.wanted.len();
        let ty = self.infer(callee);
        if matches!(callee.form, ExprForm::Global(..))
            && span.expansion.is_some()
            && let Some(parts) = self.store.function_parts(ty)
        {
            self.point_at_arguments(first_wanted, &parts, args);
        }
        let mut types: Vec<_> = args.iter().map(|arg| self.infer(arg)).collect();
        let parts = self.store.function_parts(ty);
        if let Some(parts) = parts.as_ref().filter(|parts| parts.len() == args.len() + 1) {
            for (index, arg) in args.iter().enumerate() {
                self.expect(
                    parts[index],
                    types[index],
                    arg.span,
                    Cause::Argument(callee, index),
                );
            }
            return parts[args.len()];
        }
        if self.store.head(ty).is_some() {
            self.report_call(callee, ty, args.len(), span);
            types.push(ty);
            self.store.poison(&types);
            return BROKEN;
        }
        let result = self.fresh();
        let called = self.store.function(&types, result);
        self.expect(called, ty, span, Cause::Callee);
        result
    }

    fn infer_shared(&mut self, id: EntityId, site: SiteId, operand: &'p Expr, span: Span) -> Ty {
        let ty = self.infer(operand);
        let callee = self.infer_global(id, site, span);
        let parts = self.store.arguments(callee);
        self.expect(parts[0], ty, span, Cause::Callee);
        self.check_shared(operand, site);
        parts[1]
    }

    /// In a call that a macro made, a constraint on the type of just one argument is blamed on that.
    fn point_at_arguments(&mut self, first_wanted: usize, parts: &[Ty], args: &[Expr]) {
        if parts.len() != args.len() + 1 {
            return;
        }
        for wanted in &mut self.scopes.wanted[first_wanted..] {
            let mut meant = args
                .iter()
                .zip(parts)
                .filter(|&(_, &part)| *wanted.goal.args == [part]);
            if let (Some((arg, _)), None) = (meant.next(), meant.next()) {
                wanted.span = Span {
                    expansion: wanted.span.expansion,
                    ..arg.span
                };
            }
        }
    }

    fn check_condition(&mut self, condition: &'p Expr) {
        let found = self.infer(condition);
        self.expect(self.builtins.bool, found, condition.span, Cause::Condition);
    }

    /// The type of two branches. If they differ, either may be the wrong one.
    fn join(&mut self, first: Ty, second: Ty, span: Span, cause: Cause<'p>) -> Ty {
        if self.expect(first, second, span, cause) {
            first
        } else {
            BROKEN
        }
    }

    fn infer_annotated(&mut self, expr: &'p Expr, annotation: &TypeExpr) -> Ty {
        let found = self.infer(expr);
        let declared = self.declare_annotation(annotation);
        self.expect(
            declared,
            found,
            expr.span,
            Cause::Annotation(annotation.span),
        );
        declared
    }

    fn check_definitions(&mut self, functions: &'p [Function], definitions: &'p [Definition]) {
        if !functions.is_empty() {
            self.check_functions(&functions.iter().collect::<Vec<_>>());
        }
        for definition in definitions {
            self.findings.variables[definition.variable.0 as usize] = match &definition.annotation {
                Some(annotation) => self.infer_annotated(&definition.init, annotation),
                None => self.infer(&definition.init),
            };
        }
    }

    fn infer_match(&mut self, subject: &'p Expr, clauses: &'p [Clause], span: Span) -> Ty {
        let matched = self.infer(subject);
        let mut result = self.fresh();
        let mut sound = true;
        for clause in clauses {
            let faults = self.store.poisonings;
            self.check_pattern(&clause.pattern, matched, subject.span);
            sound &= self.store.poisonings == faults;
            if let Some(condition) = &clause.guard {
                self.check_condition(condition);
            }
            let found = self.infer(&clause.body);
            let cause = Cause::Clause(last_expression(&clauses[0].body).span);
            result = self.join(result, found, last_expression(&clause.body).span, cause);
        }
        if sound {
            self.check_coverage(clauses, span);
        }
        result
    }

    /// `subject` is where the whole matched value stands.
    fn check_pattern(&mut self, pattern: &'p Pattern, matched: Ty, subject: Span) {
        let span = pattern.span;
        let (found, types, fields) = match &pattern.form {
            PatternForm::Wildcard => return,
            PatternForm::Bind(id, inner) => {
                self.findings.variables[id.0 as usize] = matched;
                return self.check_pattern(inner, matched, subject);
            }
            PatternForm::Literal(literal, site) => (
                self.infer_literal(literal, *site, span),
                Vec::new(),
                &[][..],
            ),
            PatternForm::Constructor(id, fields, site) => {
                let (found, types) = self.infer_constructor(*id, fields.as_deref(), *site, span);
                (found, types, fields.as_deref().unwrap_or_default())
            }
            PatternForm::Tuple(fields, site) => {
                let types: Vec<_> = fields.iter().map(|_| self.fresh()).collect();
                (self.tuple_at(&types, *site, span), types, &fields[..])
            }
            PatternForm::Range(low, _, site) => {
                (self.infer_range(low, *site, span), Vec::new(), &[][..])
            }
            PatternForm::Array(id, parts, rest, site) => {
                let element = self.fresh();
                let whole = self.store.apply(TypeCon::Declared(*id), &[element]);
                let mut types = vec![element; parts.len()];
                if let Some(index) = rest {
                    types[*index] = whole;
                }
                self.record(*site, vec![whole], span);
                (whole, types, &parts[..])
            }
            PatternForm::Prefix(_, rest) => {
                let whole = self.builtins.string;
                (whole, vec![whole], std::slice::from_ref(&**rest))
            }
            PatternForm::Alternatives(alternatives) => {
                return self.check_alternatives(alternatives, matched, subject);
            }
            PatternForm::Invalid(fields) => (BROKEN, Vec::new(), &fields[..]),
        };
        if self.store.find(found) == BROKEN {
            self.store.poison(&[matched]);
        }
        self.expect(matched, found, span, Cause::Subject(subject));
        for (index, field) in fields.iter().enumerate() {
            self.check_pattern(field, types.get(index).copied().unwrap_or(BROKEN), subject);
        }
    }

    fn infer_range(&mut self, low: &Literal, site: SiteId, span: Span) -> Ty {
        let ty = match low {
            Literal::Char(_) => self.builtins.char,
            _ => self.fresh_number(self.builtins.number, site, span),
        };
        self.record(site, vec![ty], span);
        ty
    }

    fn check_alternatives(&mut self, alternatives: &'p [Alternative], matched: Ty, subject: Span) {
        for alternative in alternatives {
            self.check_pattern(&alternative.pattern, matched, subject);
            for (first, own) in alternatives[0].variables.iter().zip(&alternative.variables) {
                let (first, own) = (first.0 as usize, own.0 as usize);
                let cause = Cause::Alternative(self.tree.variables[first].span);
                let span = self.tree.variables[own].span;
                self.expect(
                    self.findings.variables[first],
                    self.findings.variables[own],
                    span,
                    cause,
                );
            }
        }
    }

    /// The type that a constructor pattern matches, and those of its fields.
    fn infer_constructor(
        &mut self,
        id: EntityId,
        patterns: Option<&[Pattern]>,
        site: SiteId,
        span: Span,
    ) -> (Ty, Vec<Ty>) {
        let ty = self.infer_global(id, site, span);
        let declared = self.fields_of(id).map(<[_]>::len);
        if let Node::Broken = self.store.view(ty) {
            return (BROKEN, Vec::new());
        }
        if declared != patterns.map(<[_]>::len) {
            let name = &self.entity(id).name;
            let message = match declared {
                Some(count) => format!("the constructor `{name}` has {}", count_of(count, "field")),
                None => format!("the constructor `{name}` is declared without parentheses"),
            };
            let help = format!("match it as `{}`", self.show_constructor(id));
            self.faults
                .diagnostics
                .push(Diagnostic::new(Code::Type, span, message).with_help(help));
            self.store.poison(&[ty]);
            return (BROKEN, Vec::new());
        }
        match declared {
            Some(count) => {
                let parts = self.store.arguments(ty);
                (parts[count], parts[..count].to_vec())
            }
            None => (ty, Vec::new()),
        }
    }
}
