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

use crate::Global;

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
/// The stack pointer of the innermost [`attempt`], or 0.
pub(crate) static CATCHER: Global<usize> = Global::new(0);

/// What has been allocated since [`llrt_wipe_stack`] last did its work.
pub(crate) static UNWIPED_BYTES: Global<usize> = Global::new(0);
pub(crate) const WIPE_INTERVAL: usize = 256 << 10;

/// Lets the processor run the code that has just been written there.
pub(crate) unsafe fn flush_instructions(start: usize, size: usize) {
    unsafe extern "C" {
        /// Of libgcc. It does nothing where the caches of data and instructions are coherent.
        fn __clear_cache(start: usize, end: usize);
    }
    __clear_cache(start, start + size);
}
