//! Default methods that call each other without end.

use std::collections::HashSet;

use super::resolver::Resolver;
use crate::base::Name;
use crate::base::components::components;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::*;

impl Resolver<'_> {
    /// For each method of a class, the positions in `methods` of those that its default is sure to
    /// call.
    pub fn sure_calls(&self, params: &[ParamDecl], methods: &[EntityId]) -> Vec<Vec<usize>> {
        let calls_of = |&id: &EntityId| {
            let caller = self.method_of(id).expect("the methods are defined");
            let mut calls = Vec::new();
            if let Some(body) = &caller.body {
                self.walk(body, &mut calls);
            }
            let position = |(callee, args)| {
                let index = methods.iter().position(|&it| it == callee)?;
                let called = self.method_of(callee)?;
                let passed = |param: &ParamDecl| passes(param.id, caller, called, args);
                params.iter().all(passed).then_some(index)
            };
            calls.into_iter().filter_map(position).collect()
        };
        methods.iter().map(calls_of).collect()
    }

    fn method_of(&self, id: EntityId) -> Option<&Function> {
        match &self.entity(id).kind {
            EntityKind::Method { function, .. } => Some(function),
            _ => None,
        }
    }

    /// Adds the calls of entities that `expr` is sure to make. Gives whether what follows is sure
    /// to run.
    fn walk<'e>(&self, expr: &'e Expr, calls: &mut Vec<(EntityId, &'e [Expr])>) -> bool {
        let mut walk = |part| self.walk(part, calls);
        match &expr.form {
            ExprForm::Call(callee, args, _) => match callee.form {
                ExprForm::Global(id, _) => {
                    let is_sure = self.is_strict(id) && args.iter().all(walk);
                    calls.extend(is_sure.then_some((id, &args[..])));
                    is_sure
                }
                _ => args.iter().all(&mut walk) && walk(callee),
            },
            ExprForm::Tuple(parts, _) | ExprForm::Begin(parts) => parts.iter().all(walk),
            ExprForm::Let(_, definitions, body) => {
                definitions.iter().all(|it| walk(&it.init)) && walk(body)
            }
            ExprForm::Annotate(inner, _) => walk(inner),
            ExprForm::If(first, ..)
            | ExprForm::While(first, _)
            | ExprForm::Match(first, _)
            | ExprForm::Return(first) => {
                walk(first);
                false
            }
            ExprForm::Forever(_) | ExprForm::Break | ExprForm::Continue | ExprForm::Invalid => {
                false
            }
            ExprForm::Literal(..)
            | ExprForm::Quote(_)
            | ExprForm::Variable(_)
            | ExprForm::LocalFunction(..)
            | ExprForm::Global(..) => true,
        }
    }

    /// Whether a call is known to evaluate its arguments.
    fn is_strict(&self, id: EntityId) -> bool {
        match &self.entity(id).kind {
            EntityKind::Function(function) | EntityKind::Method { function, .. } => {
                function.manner != Manner::Transparent
            }
            EntityKind::Invalid => false,
            _ => true,
        }
    }

    /// `defined` has the names of the methods that the instance, whose name is at `span`, defines.
    pub fn report_endless_defaults(&mut self, id: EntityId, defined: &HashSet<Name>, span: Span) {
        let EntityKind::Class(class) = &self.entity(id).kind else {
            return;
        };
        let name_of = |index: usize| &self.entity(class.methods[index]).name;
        let edges = |index| match defined.contains(name_of(index)) {
            true => Vec::new(),
            false => class.sure_calls[index].clone(),
        };
        let edges: Vec<_> = (0..class.methods.len()).map(edges).collect();
        let fault = |members: Vec<usize>| {
            let names: Vec<_> = members
                .iter()
                .map(|&it| format!("`{}`", name_of(it)))
                .collect();
            let (class_name, names) = (&self.entity(id).name, names.join(" or "));
            let message = format!("this instance of `{class_name}` must define {names}");
            Diagnostic::new(Code::Unresolved, span, message)
                .with_note("their defaults call each other, and would never return")
        };
        let cycles = components(&edges).into_iter().filter(|it| it.len() > 1);
        let faults: Vec<_> = cycles.map(fault).collect();
        self.diagnostics.extend(faults);
    }
}

/// Whether one of `args` is a parameter of `caller` that gives `callee` the caller's own `param`.
fn passes(param: ParamId, caller: &Function, callee: &Function, args: &[Expr]) -> bool {
    let variables = caller.params.as_deref().unwrap_or_default();
    args.iter().enumerate().any(|(index, arg)| {
        let is_arg = |&it: &VariableId| matches!(arg.form, ExprForm::Variable(id) if id == it);
        variables.iter().position(is_arg).is_some_and(|position| {
            type_head(caller, position) == Some(param) && type_head(callee, index) == Some(param)
        })
    })
}

/// The type variable at the head of the type of a parameter of `method`.
fn type_head(method: &Function, position: usize) -> Option<ParamId> {
    let TypeExprForm::Apply(_, parts) = &method.scheme.as_ref()?.body.form else {
        return None;
    };
    let head = match &parts.get(position)?.form {
        TypeExprForm::Apply(head, _) => &head.form,
        whole => whole,
    };
    match *head {
        TypeExprForm::Param(id) => Some(id),
        _ => None,
    }
}
