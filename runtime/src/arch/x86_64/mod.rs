//! x86-64, with the System V calling convention.

mod context;
mod jumps;
mod local;
mod sha256;
mod stack;
mod system;
mod thunks;

use super::*;

pub use context::Context;
pub(crate) use jumps::{attempt, call_closure, enter_macro, leave_macro, resume};
pub(crate) use local::set_this_thread;
pub(super) use local::thread_pointer;
pub(crate) use sha256::compress_sha256;
pub use stack::llrt_wipe_stack;
pub(crate) use stack::{switch_stack, touch_stack_below};
pub use system::{SYS_futex, SYS_getrandom, Status};
pub(crate) use thunks::{Frame, THUNK, enter_callback, thunk_code};

/// The largest page that the kernel may use. What `madvise` gets must be a multiple of it.
pub(crate) const PAGE: usize = 4096;

/// Starts to load the memory at `address` into the cache. It never faults.
#[inline(always)]
pub(crate) unsafe fn prefetch(address: *const usize) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    _mm_prefetch::<_MM_HINT_T0>(address.cast());
}
