//! What every pass shares: source text, spans and diagnostics.

pub mod components;
pub mod diagnostic;
pub mod excerpt;
pub mod hash;
pub mod render;
pub mod scope;
pub mod similar;
pub mod span;

/// The spelling of a symbol, or other shared text.
pub type Name = std::rc::Rc<str>;
