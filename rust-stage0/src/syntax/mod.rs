//! Macro expansion: from S-expressions to forms with no macro call left.

pub mod dump;
pub mod expand;
pub mod form;
pub mod host;
pub mod position;
