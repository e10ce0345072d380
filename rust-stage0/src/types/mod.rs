//! Kinds, Hindley-Milner inference with classes, and coverage of `match`.
//!
//! In: the core tree of a module. Out: its `Typing`, and all its independent faults.

mod blame;
mod check;
mod context;
mod coverage;
mod declare;
pub mod dump;
mod export;
mod expr;
mod functions;
mod instances;
mod kinds;
pub mod literal;
mod print;
mod report;
mod scope;
mod solve;
mod store;
pub mod typing;
mod unify;

pub use check::check_module;
