//! From the linear IR to LLVM's text, and from that to machine code.

mod c_call;
mod call;
mod code;
mod convention;
mod debug;
pub mod entries;
pub mod function;
mod globals;
mod operation;
pub mod unit;
