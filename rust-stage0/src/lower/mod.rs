//! Lowering: from specialised trees to blocks and gotos.

pub mod analyze;
mod builder;
pub mod closure_convert;
pub mod compact;
pub mod dump;
mod fold;
pub mod inline;
pub mod ir;
pub mod linearize;
mod matching;
mod spread;
mod thread;
pub mod verify;
