//! From text to S-expressions.

pub mod sexp;
