//! Calls that a keyword or a macro takes from a value of the same name.
//!
//! That is an error if the value is a function. For a variable only its type tells, so its binder
//! keeps the call for inference and for specialisation.

use super::resolver::{Meaning, Resolver};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{Binder, EntityKind};
use crate::syntax::form::Form;

const KEYWORDS: [&str; 10] = [
    ":", "begin", "if", "while", "let", "match", "return", "annotate", "quote", "capture",
];

pub fn hidden_function(name: &str, call: Span, binder: Span) -> Diagnostic {
    let hider = match KEYWORDS.contains(&name) {
        true => "keyword",
        false => "macro",
    };
    let message = format!("the {hider} `{name}` hides a function of that name");
    Diagnostic::new(Code::Unresolved, call, message)
        .with_related(binder, "the function is named here")
        .with_help("rename the function")
}

impl Binder {
    /// The fault that there is if the variable is a function.
    pub fn hidden_fault(&self) -> Option<Diagnostic> {
        Some(hidden_function(&self.name, self.hidden_at?, self.span))
    }
}

impl Resolver<'_> {
    pub fn note_hidden_calls(&mut self, form: &Form) {
        for (name, span) in &form.macro_heads {
            self.note_hidden_call(name, *span);
        }
        let keyword = form.keyword();
        if KEYWORDS.contains(&keyword) {
            self.note_hidden_call(keyword, form.items()[0].span);
        }
    }

    /// What a macro made, or sugar such as `'x`, is not meant to call the user's function.
    fn note_hidden_call(&mut self, name: &str, span: Span) {
        match self.find(name).filter(|_| self.spelling(span) == name) {
            Some(Meaning::Variable(id)) => {
                let binder = &mut self.tree.variables[id.0 as usize];
                binder.hidden_at.get_or_insert(span);
            }
            Some(Meaning::Function(_)) => {
                let binder = self.locals.find(name).expect("it is a local").1;
                self.diagnostics.push(hidden_function(name, span, binder));
            }
            Some(Meaning::Entity(id)) => self.hidden_entities.push((id, span)),
            Some(Meaning::Param(_)) | None => {}
        }
    }

    /// Comes last, when the module's own entities are defined.
    pub fn report_hidden_entities(&mut self) {
        for (id, span) in std::mem::take(&mut self.hidden_entities) {
            let entity = self.entity(id);
            let is_function = match &entity.kind {
                EntityKind::Function(_)
                | EntityKind::Method { .. }
                | EntityKind::CFunction { .. }
                | EntityKind::BuiltinOp { .. } => true,
                EntityKind::Constructor(constructor) => constructor.fields.is_some(),
                _ => false,
            };
            if is_function {
                let fault = hidden_function(self.spelling(span), span, entity.span);
                self.diagnostics.push(fault);
            }
        }
    }
}
