//! The command line, and the order of the passes.

pub mod back_end;
