//! Kinds, types, constraints and schemes.

use super::resolver::{Meaning, Resolver, Sort};
use crate::base::diagnostic::Code;
use crate::model::tree::*;
use crate::model::well_known::{WellKnown, well_known};
use crate::syntax::form::Form;
use crate::syntax::position::Position;

impl Resolver<'_> {
    fn kind(&mut self, form: &Form) -> Option<Kind> {
        if form.is_symbol("*") {
            return Some(Kind::Star);
        }
        if form.keyword() == "->" && !form.operands().is_empty() {
            let mut kinds = Vec::new();
            for operand in form.operands() {
                kinds.push(self.kind(operand)?);
            }
            let result = kinds.pop()?;
            return Some(if kinds.is_empty() {
                result
            } else {
                Kind::Arrow(kinds.into(), result.into())
            });
        }
        match form.symbol().map_or("", |name| name) {
            name @ ("Constraint" | "Satisfaction" | "Value" | "Macro") => {
                self.report(
                    Code::Kind,
                    form.span,
                    format!("a type parameter cannot have the kind `{name}`"),
                );
            }
            _ => self.expected(form, "a kind, which is `*` or `(-> kind ... kind)`"),
        }
        None
    }

    /// Binds the parameters, as one group.
    pub fn type_params(&mut self, forms: &[Form]) -> Vec<ParamDecl> {
        let group = self.locals.mark();
        let mut params = Vec::new();
        for form in forms {
            let (name, kind) = match form.items() {
                [name, kind] => {
                    let kind = self.kind(kind);
                    self.damaged |= kind.is_none();
                    (name, kind)
                }
                _ => (form, None),
            };
            let Some(binder) = self.binder(name, "a type parameter") else {
                continue;
            };
            let id = self.new_param();
            self.bind(group, &binder, Meaning::Param(id));
            params.push(ParamDecl {
                id,
                name: binder.name,
                span: binder.span,
                kind,
            });
        }
        params
    }

    pub fn type_expr(&mut self, form: &Form) -> TypeExpr {
        let resolved = self.type_form(form).unwrap_or(TypeExprForm::Invalid);
        TypeExpr {
            span: form.span,
            form: resolved,
        }
    }

    pub fn type_exprs(&mut self, forms: &[Form]) -> Vec<TypeExpr> {
        forms.iter().map(|form| self.type_expr(form)).collect()
    }

    fn type_form(&mut self, form: &Form) -> Option<TypeExprForm> {
        let Some((head, operands)) = form.items().split_first() else {
            if form.is_symbol("unit") {
                return Some(TypeExprForm::Con(TypeCon::Tuple(0)));
            }
            if self.holes && self.is_keyword("_", form, Sort::Type) {
                return Some(TypeExprForm::Hole(ParamDecl {
                    id: self.new_param(),
                    name: "_".into(),
                    span: form.span,
                    kind: None,
                }));
            }
            return match self.look_up(form, Sort::Type)? {
                Meaning::Param(id) => Some(TypeExprForm::Param(id)),
                Meaning::Entity(id) if self.is_dyn(id) => self.dyn_type(form),
                Meaning::Entity(id) => self.named_type(id, &[], form.span),
                Meaning::Variable(_) | Meaning::Function(_) => None,
            };
        };
        let count = operands.len();
        let head_form = match form.keyword() {
            ":" if !self.check_arity(form.span, count, "elements") => return None,
            ":" => TypeExprForm::Con(TypeCon::Tuple(count as u8)),
            "->" if count == 0 => {
                self.malformed(form, "(-> parameter ... result)");
                return None;
            }
            "->" if !self.check_arity(form.span, count - 1, "parameters") => return None,
            "->" => TypeExprForm::Con(TypeCon::Function(count as u8 - 1)),
            _ if self.find_entity(head).is_some_and(|id| self.is_dyn(id)) => {
                return self.dyn_type(form);
            }
            _ => match self.alias_with_params(head) {
                Some(id) => return self.named_type(id, operands, form.span),
                None => self.type_expr(head).form,
            },
        };
        if count == 0 {
            return Some(head_form);
        }
        let head = TypeExpr {
            span: head.span,
            form: head_form,
        };
        Some(TypeExprForm::Apply(head.into(), self.type_exprs(operands)))
    }

    fn is_dyn(&self, id: EntityId) -> bool {
        (id.module.0 as usize) < self.program.modules.len()
            && well_known(self.program, id) == Some(WellKnown::Dyn)
    }

    fn dyn_type(&mut self, form: &Form) -> Option<TypeExprForm> {
        let [_, class] = form.items() else {
            let message = "`Dyn` takes one class, as in `(Dyn Display)`";
            self.report(Code::Kind, form.span, message);
            return None;
        };
        let class = self.look_up_entity(class, Sort::Class)?;
        Some(TypeExprForm::Con(TypeCon::Dyn(class)))
    }

    pub fn constraint(&mut self, form: &Form) -> Option<ConstraintExpr> {
        let class = self.look_up_entity(form.items().first().unwrap_or(form), Sort::Class);
        let args = self.type_exprs(form.operands());
        self.damaged |= class.is_none();
        Some(ConstraintExpr {
            span: form.span,
            class: class?,
            args,
        })
    }

    pub fn constraints(&mut self, forms: &[Form]) -> Vec<ConstraintExpr> {
        forms
            .iter()
            .filter_map(|form| self.constraint(form))
            .collect()
    }

    /// The scheme in an `annotate` form. Its parameters stay bound.
    pub fn scheme(&mut self, annotation: &Form) -> SchemeExpr {
        let span = annotation.span;
        let mut parts = annotation.operands().get(1..).unwrap_or_default();
        let params = self.type_params(take_clause(&mut parts, Position::Forall));
        let mut context = Vec::new();
        if let Some((last, rest)) = parts.split_last()
            && last.position == Position::Where
        {
            context = self.constraints(last.operands());
            parts = rest;
        }
        let body = match parts {
            [body] => self.type_expr(body),
            _ => {
                let message =
                    "an annotation holds exactly one type: `{(forall ...) type (where ...)}`";
                self.report(
                    Code::Syntax,
                    parts.get(1).map_or(span, |extra| extra.span),
                    message,
                );
                TypeExpr {
                    span,
                    form: TypeExprForm::Invalid,
                }
            }
        };
        SchemeExpr {
            span,
            params,
            body,
            context,
        }
    }

    /// The type in an `annotate` form, where `what` cannot be polymorphic.
    pub fn monomorphic_type(&mut self, annotation: &Form, what: &str) -> TypeExpr {
        let mark = self.locals.mark();
        self.holes = true;
        let scheme = self.scheme(annotation);
        self.holes = false;
        self.locals.leave(mark);
        if scheme.params.is_empty() && scheme.context.is_empty() {
            return scheme.body;
        }
        self.report(
            Code::Type,
            scheme.span,
            format!("the type of {what} cannot have a `forall` or a `where`"),
        );
        TypeExpr {
            span: scheme.span,
            form: TypeExprForm::Invalid,
        }
    }
}

/// Removes a leading `forall` or `where` from `forms`, and returns its operands.
pub fn take_clause<'a>(forms: &mut &'a [Form], position: Position) -> &'a [Form] {
    match forms.split_first() {
        Some((first, rest)) if first.position == position => {
            *forms = rest;
            first.operands()
        }
        _ => &[],
    }
}
