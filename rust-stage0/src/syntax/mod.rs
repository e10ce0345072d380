//! Macro expansion: from S-expressions to forms with no macro call left.

pub mod host;
