//! Type aliases. Each use is replaced by a copy of the body, so later passes never meet one.

use std::collections::HashMap;

use super::resolver::{Declaration, Resolver};
use crate::base::components::components;
use crate::base::diagnostic::{Code, Diagnostic, count_of};
use crate::base::span::Span;
use crate::model::tree::*;
use crate::syntax::form::Form;

/// How many parts one use may have. Aliases of aliases can double at each step.
const MOST_PARTS: usize = 10_000;

/// The copying of one use.
struct Copy<'a> {
    params: &'a [ParamDecl],
    args: &'a [TypeExpr],
    /// The place of the use, which the parts of the body get; `None` within an argument.
    span: Option<Span>,
}

/// `None` once `budget` has run out.
fn copy(ty: &TypeExpr, with: &Copy, budget: &mut usize) -> Option<TypeExpr> {
    *budget = budget.checked_sub(1)?;
    let form = match &ty.form {
        TypeExprForm::Param(id) if with.span.is_some() => {
            let index = with.params.iter().position(|param| param.id == *id)?;
            return copy(
                &with.args[index],
                &Copy {
                    span: None,
                    ..*with
                },
                budget,
            );
        }
        TypeExprForm::Apply(head, args) => {
            let head = copy(head, with, budget)?;
            let args = args.iter().map(|arg| copy(arg, with, budget));
            TypeExprForm::Apply(head.into(), args.collect::<Option<_>>()?)
        }
        leaf => leaf.clone(),
    };
    let span = with.span.unwrap_or(ty.span);
    Some(TypeExpr { span, form })
}

impl Resolver<'_> {
    /// Lists the positions of the aliases that `form` names.
    fn note_aliases(&self, form: &Form, all: &HashMap<EntityId, usize>, found: &mut Vec<usize>) {
        found.extend(self.find_entity(form).and_then(|id| all.get(&id)));
        for item in form.items() {
            self.note_aliases(item, all, found);
        }
    }

    /// Each comes after those that it mentions. Those on a cycle are reported and left out.
    pub fn order_aliases<'d, 'f>(
        &mut self,
        aliases: &'d [Declaration<'f>],
    ) -> Vec<&'d Declaration<'f>> {
        let all = aliases.iter().map(|it| it.id).zip(0..).collect();
        let mut edges = vec![Vec::new(); aliases.len()];
        for (alias, found) in aliases.iter().zip(&mut edges) {
            if let [head, body] = alias.form.operands() {
                // A parameter hides an alias. Its faults are reported when the alias is defined.
                let reported = self.diagnostics.len();
                self.type_params(head.operands());
                self.diagnostics.truncate(reported);
                self.note_aliases(body, &all, found);
                self.locals.leave(0);
            }
        }
        let mut ordered = Vec::new();
        for members in components(&edges) {
            let first = members[0];
            if members.len() == 1 && !edges[first].contains(&first) {
                ordered.push(&aliases[first]);
                continue;
            }
            let entity = self.entity(aliases[first].id);
            let message = format!("the alias `{}` contains itself", entity.name);
            let fault = Diagnostic::new(Code::Type, entity.span, message);
            let help = "a recursive type is declared with `data`";
            self.diagnostics.push(fault.with_help(help));
        }
        ordered
    }

    pub fn alias(&mut self, head: &Form, body: &Form) -> Option<EntityKind> {
        let params = self.type_params(head.operands());
        let body = self.type_expr(body);
        (!matches!(body.form, TypeExprForm::Invalid))
            .then_some(EntityKind::Alias(Alias { params, body }))
    }

    pub fn alias_with_params(&self, name: &Form) -> Option<EntityId> {
        self.find_entity(name).filter(
            |&id| matches!(&self.entity(id).kind, EntityKind::Alias(it) if !it.params.is_empty()),
        )
    }

    /// The type that a name stands for. Only an alias has `operands` here.
    pub fn named_type(
        &mut self,
        id: EntityId,
        operands: &[Form],
        span: Span,
    ) -> Option<TypeExprForm> {
        let args = &self.type_exprs(operands);
        let entity = self.entity(id);
        let EntityKind::Alias(Alias { params, body }) = &entity.kind else {
            return Some(TypeExprForm::Con(TypeCon::Declared(id)));
        };
        if params.len() != args.len() {
            let (name, count) = (&entity.name, count_of(params.len(), "type argument"));
            let message = format!("`{name}` takes {count}, but is given {}", args.len());
            self.report(Code::Kind, span, message);
            return None;
        }
        let with = Copy {
            params,
            args,
            span: Some(span),
        };
        let copied = copy(body, &with, &mut { MOST_PARTS });
        if copied.is_none() {
            let message = format!("this alias stands for a type of over {MOST_PARTS} parts");
            self.report(Code::Limit, span, message);
        }
        Some(copied?.form)
    }
}
