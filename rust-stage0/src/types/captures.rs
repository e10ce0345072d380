//! Checks `(shared function)`: all that the function takes from around it must be shareable. Twin
//! of types/captures.llrl, which gives the reasons.

use std::collections::HashSet;

use super::context::{Capture, Checker, FunctionType};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{
    EntityId, EntityKind, Expr, ExprForm, Function, FunctionId, Manner, Pattern, PatternForm,
    SiteId, VariableId,
};

/// What one function binds, and its mentions of variables, local functions and globals.
#[derive(Default)]
struct Uses<'p> {
    variables: HashSet<VariableId>,
    functions: HashSet<FunctionId>,
    names: Vec<&'p Expr>,
}

impl<'p> Uses<'p> {
    fn note_function(&mut self, function: &'p Function) {
        self.functions.insert(function.id);
        self.variables.extend(function.params.iter().flatten());
        function.body.iter().for_each(|body| self.note_expr(body));
    }

    fn note_expr(&mut self, expr: &'p Expr) {
        match &expr.form {
            ExprForm::Variable(_) | ExprForm::LocalFunction(..) | ExprForm::Global(..) => {
                self.names.push(expr)
            }
            ExprForm::Let(functions, definitions, _) => {
                functions.iter().for_each(|it| self.note_function(it));
                self.variables
                    .extend(definitions.iter().map(|it| it.variable));
            }
            ExprForm::Match(_, clauses) => {
                clauses.iter().for_each(|it| self.note_pattern(&it.pattern))
            }
            _ => {}
        }
        expr.for_each_child(|child| self.note_expr(child));
    }

    fn note_pattern(&mut self, pattern: &Pattern) {
        match &pattern.form {
            PatternForm::Bind(id, inner) => {
                self.variables.insert(*id);
                self.note_pattern(inner);
            }
            PatternForm::Prefix(_, inner) => self.note_pattern(inner),
            PatternForm::Constructor(_, Some(parts), _)
            | PatternForm::Tuple(parts, _)
            | PatternForm::Array(_, parts, ..)
            | PatternForm::Invalid(parts) => parts.iter().for_each(|it| self.note_pattern(it)),
            PatternForm::Alternatives(all) => {
                all.iter().for_each(|it| self.note_pattern(&it.pattern))
            }
            PatternForm::Wildcard
            | PatternForm::Literal(..)
            | PatternForm::Constructor(_, None, _)
            | PatternForm::Range(..) => {}
        }
    }
}

impl<'p> Checker<'p> {
    pub fn is_shared(&self, id: EntityId) -> bool {
        self.share_names.is_some_and(|names| names.function == id)
    }

    pub fn note_local_functions(&mut self, functions: &'p [Function]) {
        self.shares
            .locals
            .extend(functions.iter().map(|it| (it.id, it)));
    }

    pub fn refuse_loose_shared(&mut self, span: Span) {
        let message = "`shared` can only be called, with one operand";
        self.faults.diagnostics.push(
            Diagnostic::new(Code::Share, span, message)
                .with_note("each call is checked for what its function captures"),
        );
    }

    fn check_captures(&mut self, root: FunctionId, site: SiteId) {
        let mut pending = vec![(root, None)];
        let (mut reached, mut captured) = (HashSet::from([root]), HashSet::new());
        while let Some((function, through)) = pending.pop() {
            let mut uses = Uses::default();
            uses.note_function(self.shares.locals[&function]);
            for &&Expr { span, ref form } in &uses.names {
                match *form {
                    ExprForm::Variable(id)
                        if !uses.variables.contains(&id) && captured.insert(id) =>
                    {
                        let name = &self.tree.variables[id.0 as usize].name;
                        let ty = self.findings.variables[id.0 as usize];
                        self.check_capture(
                            Capture {
                                name,
                                ty,
                                span,
                                through,
                            },
                            site,
                        );
                    }
                    ExprForm::LocalFunction(id, _)
                        if !uses.functions.contains(&id) && reached.insert(id) =>
                    {
                        pending.push((id, through.or(Some(span))))
                    }
                    ExprForm::Global(id, _) => self.shares.globals.push((id, span, through)),
                    _ => {}
                }
            }
        }
    }

    fn check_capture(&mut self, capture: Capture<'p>, site: SiteId) {
        if !self.refuse_hazard(capture) {
            let slot = self.findings.sites[site.0 as usize].proofs.len();
            self.shares.captures.insert((site, slot), capture);
            self.want(self.share_goal(capture.ty), site, capture.span, false);
        }
    }

    /// Says whether the captured value has a hazard.
    fn refuse_hazard(&mut self, capture: Capture<'p>) -> bool {
        if !self
            .culprit(capture.ty)
            .is_some_and(|it| self.is_hazardous(it))
        {
            return false;
        }
        if self
            .shares
            .refused
            .insert((capture.name, capture.span.start))
        {
            let diagnostic = self.unshareable_capture(capture);
            self.faults.diagnostics.push(diagnostic);
        }
        true
    }

    /// Whether a mention of the entity gives a function without running any code.
    fn is_plain_function(&self, id: EntityId) -> bool {
        match &self.entity(id).kind {
            EntityKind::Function(function) | EntityKind::Method { function, .. } => {
                function.params.is_some()
            }
            EntityKind::Constructor(constructor) => constructor.fields.is_some(),
            _ => true,
        }
    }

    /// `operand` has been inferred, and `site` is that of the mention of `shared`.
    pub fn check_shared(&mut self, operand: &Expr, site: SiteId) {
        match &operand.form {
            ExprForm::Annotate(inner, _) => self.check_shared(inner, site),
            ExprForm::Let(_, variables, inner) if variables.is_empty() => {
                self.check_shared(inner, site)
            }
            ExprForm::LocalFunction(id, _) => self.check_captures(*id, site),
            ExprForm::Global(id, _) if self.is_plain_function(*id) => {}
            ExprForm::Invalid => {}
            _ => {
                let message = "only a `lambda` or the name of a function can be shared";
                let help = "make a `Shared` with `(shared (lambda ...))`, pass that on, and call it \
                    as `(~f ...)`";
                self.faults.diagnostics.push(
                    Diagnostic::new(Code::Share, operand.span, message)
                        .with_label("nothing shows what this value has captured")
                        .with_help(help),
                );
            }
        }
    }

    pub fn check_shared_globals(&mut self) {
        for (id, span, through) in std::mem::take(&mut self.shares.globals) {
            let entity = self.entity(id);
            if let EntityKind::Function(function) = &entity.kind
                && function.manner == Manner::Monomorphic
            {
                let ty = match self.findings.functions.get(function.id.0 as usize) {
                    Some(FunctionType::Known(poly)) if id.module == self.module => poly.body,
                    _ => self.declaration(id).body,
                };
                let name = &entity.name;
                self.refuse_hazard(Capture {
                    name,
                    ty,
                    span,
                    through,
                });
            }
        }
    }
}
