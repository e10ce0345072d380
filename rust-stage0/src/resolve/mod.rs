//! Resolve scopes, the first lowering pass: every name becomes an entity or a local.

mod alias;
pub mod declare;
mod defaults;
mod define;
mod expr;
pub mod hidden;
mod labels;
mod literal;
mod pattern;
mod resolver;
mod scheme;
