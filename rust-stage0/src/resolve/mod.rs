//! Resolve scopes, the first lowering pass: every name becomes an entity or a local.

pub mod declare;
mod define;
mod expr;
pub mod hidden;
mod literal;
mod pattern;
mod resolver;
mod scheme;
pub mod tree;
