//! Allocation on the collected heap.

mod arrays;
mod cells;
mod collector;
mod guards;
mod kinds;
mod lists;
mod marking;
mod pacing;
mod pages;
mod root;
mod world;

use crate::thread::BLOCK;
pub use arrays::{llrt_alloc_array, llrt_alloc_plain_array, llrt_release_outgrown};
pub(crate) use cells::{Contents, abandon_collector, alloc_padded, keep_reserve, new_cell};
pub use cells::{llrt_alloc, llrt_allocated_bytes, llrt_fail_allocation, llrt_stress_collector};
pub(crate) use collector::{prepare_for_threads, start_collector};
pub(crate) use pacing::collect_seldom;
pub use root::Root;
pub(crate) use world::{allow_suspension_in_handler, outside_collector, with_collector_lock};

/// The collector's unit of size and alignment.
const GRANULE: usize = 16;
/// Huge pages save most page faults and misses of the TLB.
const HUGE_PAGE: usize = 2 << 20;
