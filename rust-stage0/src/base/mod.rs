//! What every pass shares: source text, spans and diagnostics.

pub mod diagnostic;
pub mod hash;
pub mod span;

/// The spelling of a symbol, or other shared text.
pub type Name = std::rc::Rc<str>;
