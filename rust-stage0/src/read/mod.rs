//! From text to S-expressions.

pub mod preprocess;
pub mod print;
pub mod reader;
pub mod sexp;
pub mod token;
