//! Kinds, Hindley-Milner inference with classes, and coverage of `match`.
//!
//! In: the core tree of a module. Out: its `Typing`, and all its independent faults.

mod captures;
mod check;
mod columns;
mod context;
mod conversion;
mod coverage;
mod declare;
mod defaults;
mod dependencies;
pub mod dump;
mod dynamic;
mod export;
mod expr;
mod faults;
mod functions;
mod improve;
mod index;
mod instances;
mod intervals;
mod kinds;
pub mod literal;
mod numbers;
mod poly;
mod print;
mod report;
mod scope;
mod share;
mod solve;
mod store;
mod unify;
mod unshareable;
mod unsolved;

pub use check::check_module;
