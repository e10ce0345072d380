//! Modules and packages: paths, loading, imports and exports.

pub mod exporters;
pub mod header;
pub mod loader;
pub mod path;
pub mod table;
