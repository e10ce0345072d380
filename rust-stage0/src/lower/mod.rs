//! Lowering: from specialised trees to blocks and gotos.

mod analyses;
mod analyze;
mod builder;
mod c_call;
mod closure_convert;
mod compact;
mod demand;
pub mod dump;
pub mod dump_tree;
mod escape;
mod fold;
pub mod inline;
pub mod ir;
mod keep_alive;
mod linearize;
mod matching;
mod no_gc_loops;
pub mod passes;
mod ranges;
mod split;
mod splitter;
mod spread;
mod thread;
pub mod verify;
