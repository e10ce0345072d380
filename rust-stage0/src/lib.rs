//! The stage-0 compiler of llrl. Its twin, written in llrl, is in `llrl-src/compiler`.
//!
//! The modules are the passes; `docs/architecture.md` shows how they fit together.

pub mod abi;
pub mod base;
pub mod driver;
pub mod layout;
pub mod llvm;
pub mod lower;
pub mod macros;
pub mod model;
pub mod modules;
pub mod os;
pub mod read;
pub mod resolve;
pub mod specialize;
pub mod syntax;
pub mod types;
