//! From the linear IR to LLVM's text, and from that to machine code.

pub mod api;
mod call;
mod code;
mod debug;
mod function;
mod globals;
mod names;
mod operation;
pub mod payload;
pub mod printer;
mod switch;
mod trampoline;
pub mod unit;
mod variables;
