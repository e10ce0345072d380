//! Running macros: they are compiled on first use, linked into this process, and called under the
//! runtime's guard.

mod compile;
pub mod marshal;
pub mod mirror;
pub mod runner;
