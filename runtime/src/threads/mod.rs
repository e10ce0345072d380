//! Threads, and how they wait for each other. `std/internal/os-thread` is the llrl side of this.

pub(crate) mod start;
pub(crate) mod sync;
