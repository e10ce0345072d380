//! Labelled fields: `(point: :x I32 :y I32)` declares them, and a call or a pattern names them so.

use super::resolver::{Resolver, Sort};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{EntityId, EntityKind, TypeExpr};
use crate::modules::table::suggest;
use crate::syntax::form::Form;

const MOST_LABELS: usize = 255;

/// A label, and what follows it. Only in a pattern may that be left out.
pub struct Field<'f> {
    pub label: &'f Name,
    pub span: Span,
    pub value: Option<&'f Form>,
}

impl Resolver<'_> {
    /// A label is a symbol that starts with a colon, and names nothing of the `wanted` sort.
    fn label<'f>(&self, form: &'f Form, wanted: Sort) -> Option<&'f Name> {
        let is_label = |name: &&Name| {
            name.len() > 1 && name.starts_with(':') && self.is_keyword(name, form, wanted)
        };
        form.symbol().filter(is_label)
    }

    pub fn starts_with_label(&self, forms: &[Form], wanted: Sort) -> bool {
        let first = forms.first();
        first.is_some_and(|first| self.label(first, wanted).is_some())
    }

    fn find_label<'f>(&self, forms: &'f [Form], wanted: Sort) -> Option<(&'f Name, Span)> {
        forms
            .iter()
            .find_map(|form| Some((self.label(form, wanted)?, form.span)))
    }

    /// Reports, and returns false, if there is a label among `fields`, of which the first has none.
    pub fn check_positional(&mut self, fields: &[Form], wanted: Sort) -> bool {
        let Some((label, span)) = self.find_label(fields, wanted) else {
            return true;
        };
        let message = format!("the label `{label}` follows a field without one");
        let fault = Diagnostic::new(Code::Syntax, span, message)
            .with_related(fields[0].span, "this field has no label")
            .with_help("give the fields all by label, or all by position");
        self.diagnostics.push(fault);
        false
    }

    /// Reports, and returns false, if there is a label among the `args` of what is no constructor.
    pub fn check_unlabelled(&mut self, args: &[Form]) -> bool {
        let Some((label, span)) = self.find_label(args, Sort::Value) else {
            return true;
        };
        let message = format!("`{label}` is a label, and only a constructor takes labels");
        let fault = Diagnostic::new(Code::Unresolved, span, message)
            .with_help("give the arguments of a function by position");
        self.diagnostics.push(fault);
        false
    }

    pub fn labels(&self, constructor: EntityId) -> &[Name] {
        match &self.entity(constructor).kind {
            EntityKind::Constructor(constructor) => &constructor.labels,
            _ => &[],
        }
    }

    /// The operands of `form`, each of which stands where the `wanted` sort does. `None` after a
    /// fault.
    fn fields<'f>(&mut self, form: &'f Form, wanted: Sort) -> Option<Vec<Field<'f>>> {
        let mut fields: Vec<Field> = Vec::new();
        let mut rest = form.operands().iter().peekable();
        while let Some(first) = rest.next() {
            let (Some(label), span) = (self.label(first, wanted), first.span) else {
                self.expected(first, "a label, as before the first field");
                return None;
            };
            let value = rest.next_if(|next| self.label(next, wanted).is_none());
            if value.is_none() && wanted != Sort::Constructor {
                self.report(Code::Syntax, span, format!("nothing follows `{label}`"));
                return None;
            }
            if let Some(other) = fields.iter().find(|other| other.label == label) {
                let message = format!("the field `{label}` is given twice");
                let fault = Diagnostic::new(Code::Duplicate, span, message);
                self.diagnostics
                    .push(fault.with_related(other.span, "it is first given here"));
                return None;
            }
            if fields.len() == MOST_LABELS {
                let message = format!("a constructor can have at most {MOST_LABELS} fields");
                self.report(Code::Limit, span, message);
                return None;
            }
            fields.push(Field { label, span, value });
        }
        Some(fields)
    }

    /// The labels and the types in the declaration of a constructor.
    pub fn declared_fields(&mut self, form: &Form) -> (Vec<Name>, Vec<TypeExpr>) {
        let operands = form.operands();
        if !self.starts_with_label(operands, Sort::Type) {
            if !self.check_positional(operands, Sort::Type) {
                self.damaged = true;
                return (Vec::new(), Vec::new());
            }
            let types = self.type_exprs(operands);
            self.damaged |= !self.check_arity(form.span, operands.len(), "fields");
            return (Vec::new(), types);
        }
        let fields = self.fields(form, Sort::Type);
        self.damaged |= fields.is_none();
        let declare = |field: Field| Some((field.label.clone(), self.type_expr(field.value?)));
        fields.into_iter().flatten().filter_map(declare).unzip()
    }

    /// What a call or a pattern gives for the fields that it names, each with its position.
    pub fn labelled_fields<'f>(
        &mut self,
        constructor: EntityId,
        form: &'f Form,
        wanted: Sort,
    ) -> Option<Vec<(usize, Field<'f>)>> {
        let mut fields = Vec::new();
        for field @ Field { label, span, .. } in self.fields(form, wanted)? {
            let labels = self.labels(constructor);
            let Some(index) = labels.iter().position(|other| other == label) else {
                let name = &self.entity(constructor).name;
                let message = format!("the constructor `{name}` has no field `{label}`");
                let fault = suggest(
                    Diagnostic::new(Code::Unresolved, span, message),
                    label,
                    labels,
                );
                self.diagnostics.push(fault);
                return None;
            };
            fields.push((index, field));
        }
        Some(fields)
    }

    /// Reports, and returns false, if a call leaves fields out.
    pub fn check_complete(&mut self, id: EntityId, fields: &[(usize, Field)], span: Span) -> bool {
        let labels = self.labels(id).iter().enumerate();
        let missing: Vec<_> = labels
            .filter(|(index, _)| fields.iter().all(|(given, _)| given != index))
            .map(|(_, label)| format!("`{label}`"))
            .collect();
        if !missing.is_empty() {
            let name = &self.entity(id).name;
            let message = format!("this call of `{name}` lacks {}", missing.join(", "));
            self.report(Code::Type, span, message);
        }
        missing.is_empty()
    }
}
