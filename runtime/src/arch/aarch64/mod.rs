//! AArch64, with the calling convention AAPCS64.

mod context;
mod jumps;
mod local;
mod stack;
mod system;
mod thunks;

use super::*;

pub use context::Context;
pub(crate) use jumps::{attempt, call_closure, enter_macro, leave_macro, resume};
pub(crate) use local::set_this_thread;
pub(super) use local::thread_pointer;
pub use stack::llrt_wipe_stack;
pub(crate) use stack::{switch_stack, touch_stack_below};
pub use system::{SYS_futex, SYS_getrandom, Status};
pub(crate) use thunks::{Frame, THUNK, enter_callback, thunk_code};

/// The largest page that the kernel may use. What `madvise` gets must be a multiple of it.
pub(crate) const PAGE: usize = 64 << 10;

/// Starts to load the memory at `address` into the cache. It never faults.
#[inline(always)]
pub(crate) unsafe fn prefetch(address: *const usize) {
    core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
}

/// The processor's instructions for SHA-256 are not used, so std does the work itself.
pub(crate) unsafe fn compress_sha256(_: &[[u8; 64]], _: &[u32; 64], _: &mut [u32; 8]) -> bool {
    false
}
