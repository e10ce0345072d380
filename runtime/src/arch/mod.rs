//! All of the runtime's assembly, and what else it knows of a processor.
//!
//! Each processor has a folder that exports the same names. This file has what their assembly
//! shares with the rest of the runtime.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::*;
#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

use core::ffi::c_void;
use core::mem::offset_of;

use crate::Global;
use crate::thread::Thread;

/// A compiled macro: it takes the place for its `Result`, and the call.
pub type Entry = unsafe extern "C" fn(result: *mut c_void, call: *const c_void);

/// The code of an llrl closure of type `(-> unit)`, or a C function.
pub type Code = unsafe extern "C" fn(environment: *mut c_void);

/// What [`switch_stack`] calls.
pub(crate) type Runner = unsafe extern "C" fn(Code, *mut c_void, usize, usize);

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Closure {
    pub(crate) code: usize,
    pub(crate) environment: usize,
}

/// Finds the callback that C has called.
pub(crate) trait Dispatcher {
    /// Puts the function of this thunk in the frame, and gives the code of its adapter.
    unsafe extern "C" fn prepare(frame: *mut Frame, thunk: usize) -> usize;
}

/// The stack pointer that [`leave_macro`] jumps back to, or 0 outside a macro.
pub(crate) static MACRO_CALLER: Global<usize> = Global::new(0);

pub(crate) const WIPE_INTERVAL: usize = 256 << 10;
/// The fields of a thread that assembly uses.
const CATCHER: usize = offset_of!(Thread, catcher);
const UNWIPED_BYTES: usize = offset_of!(Thread, unwiped_bytes);

// A thread-local pointer to the thread's record. Stable Rust has no such variable without `std`.
core::arch::global_asm!(
    ".pushsection .tbss, \"awT\", @nobits",
    ".balign 8; .globl llrl_thread; .hidden llrl_thread; .type llrl_thread, @tls_object",
    "llrl_thread: .zero 8",
    ".size llrl_thread, 8; .popsection",
);

/// `None` on a thread that C has started.
pub(crate) unsafe fn known_thread() -> Option<&'static Thread> {
    thread_pointer().as_ref()
}

#[inline(always)]
pub(crate) unsafe fn this_thread() -> &'static Thread {
    &*thread_pointer()
}

/// Wipes the stack below the caller's frame, however little has been allocated since the last wipe.
/// It is inlined, since a frame of its own would stay unwiped.
#[inline(always)]
pub(crate) unsafe fn wipe_stack_now() {
    this_thread().count_unwiped(WIPE_INTERVAL);
    llrt_wipe_stack();
}

/// Lets the processor run the code that has just been written there.
pub(crate) unsafe fn flush_instructions(start: usize, size: usize) {
    unsafe extern "C" {
        /// Of libgcc. It does nothing where the caches of data and instructions are coherent.
        fn __clear_cache(start: usize, end: usize);
    }
    __clear_cache(start, start + size);
}
