//! Specialisation: from generic, typed declarations to monomorphic trees over machine shapes.

mod builtin;
mod builtin_table;
mod c_values;
mod callback;
pub mod callee;
mod construct;
mod context;
mod describe;
mod dynamic;
mod expr;
pub mod functions;
mod layout;
pub mod op;
pub mod operators;
pub mod packing;
mod pattern;
pub mod symbol;
mod term;
pub mod tree;
