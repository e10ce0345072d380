//! Modules and packages: paths, loading, imports and exports.

pub mod program;
