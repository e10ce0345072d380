//! Resolve scopes, the first lowering pass: every name becomes an entity or a local.

pub mod tree;
