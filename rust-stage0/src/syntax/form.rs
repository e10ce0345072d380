//! Forms: S-expressions that are fully expanded, with a span on every node.

use super::position::Position;
use crate::base::Name;
use crate::base::span::Span;
use crate::read::print::describe;
use crate::read::sexp::{Sexp, Syntax, symbol_name};

#[derive(Debug)]
pub struct Form {
    pub span: Span,
    pub position: Position,
    pub shape: Shape,
    /// The names, as they were written, of the macros whose calls became this form.
    pub macro_heads: Vec<(Name, Span)>,
}

#[derive(Debug)]
pub enum Shape {
    /// An atom, an improper list, or whatever is quoted.
    Datum(Syntax),
    List(Vec<Form>),
    /// A macro call whose failure has been reported.
    Failed,
}

impl Form {
    pub fn sexp(&self) -> Option<&Sexp> {
        match &self.shape {
            Shape::Datum(syntax) => Some(&syntax.sexp),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Option<&Name> {
        match &self.shape {
            Shape::Datum(syntax) => symbol_name(syntax),
            _ => None,
        }
    }

    pub fn is_symbol(&self, name: &str) -> bool {
        self.symbol().is_some_and(|symbol| &**symbol == name)
    }

    /// Whether this is a symbol or a captured use.
    pub fn is_reference(&self) -> bool {
        matches!(self.sexp(), Some(Sexp::Symbol(_) | Sexp::Use(_)))
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Form] {
        match &self.shape {
            Shape::List(items) => items,
            _ => &[],
        }
    }

    /// The symbol at the head of a list, or else the empty text.
    pub fn keyword(&self) -> &str {
        self.items()
            .first()
            .and_then(Form::symbol)
            .map_or("", |name| name)
    }

    /// The items after the first.
    pub fn operands(&self) -> &[Form] {
        self.items().get(1..).unwrap_or_default()
    }

    /// What sort of form this is, for a message.
    pub fn describe(&self) -> String {
        match &self.shape {
            Shape::Datum(syntax) => describe(syntax),
            Shape::List(items) if items.is_empty() => "`()`".into(),
            _ if self.keyword() == "annotate" => "an annotation".into(),
            _ => "a list".into(),
        }
    }
}
