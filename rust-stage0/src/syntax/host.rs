//! What expansion asks of whoever runs macros.

use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::program::Program;
use crate::model::tree::EntityId;
use crate::read::sexp::Syntax;

#[derive(Clone, Debug)]
pub struct MacroCall {
    pub entity: EntityId,
    /// The name by which the caller knows the macro.
    pub name: Name,
    /// The whole call, with its head.
    pub form: Syntax,
    pub span: Span,
}

#[derive(Debug)]
pub enum MacroFailure {
    /// The macro returned `err` with this text.
    Refused(String),
    /// Its result cannot be copied: a list in it never ends or, if `nested`, holds itself.
    Endless { nested: bool },
    /// The macro could not be run. The compilation ends.
    Fatal(Box<Diagnostic>),
}

pub trait MacroHost {
    /// Comes before the calls of each module.
    fn begin_module(&mut self, path: &str);

    fn expand(&mut self, program: &Program, call: &MacroCall) -> Result<Syntax, MacroFailure>;
}

/// Says at the call that the macro did `what`.
pub fn macro_error(call: &MacroCall, what: &str) -> Diagnostic {
    let message = format!("the macro `{}` {what}", call.name);
    Diagnostic::new(Code::Macro, call.span, message)
}
