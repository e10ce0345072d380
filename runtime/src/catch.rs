//! Catching a panic, and what has to be undone on the way out.

use core::ffi::c_void;

use crate::arch::{self, Code, llrt_wipe_stack, this_thread};
use crate::heap::{keep_reserve, new_cell};
use crate::thread::{Cleanup, Panic};

/// Calls a closure. If that panics, this runs the cleanups that it left, and fills in `panic`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_catch(code: Code, environment: *mut c_void, panic: *mut Panic) {
    let thread = this_thread();
    let (outer, isolation) = (thread.innermost_cleanup.get(), thread.isolation.get());
    keep_reserve();
    arch::attempt(environment, code);
    if let Some(caught) = thread.caught.take() {
        *panic = caught;
        llrt_wipe_stack();
        while thread.innermost_cleanup.get() != outer {
            llrt_run_cleanup();
        }
        thread.isolation.set(isolation);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_push_cleanup(code: Code, environment: *mut c_void) {
    let innermost = &this_thread().innermost_cleanup;
    innermost.set(new_cell(Cleanup {
        code,
        environment,
        outer: innermost.get(),
    }));
}

pub(crate) unsafe fn take_cleanup() -> Cleanup {
    let innermost = &this_thread().innermost_cleanup;
    let cleanup = innermost.get().read();
    innermost.set(cleanup.outer);
    cleanup
}

/// Forgets the innermost cleanup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_pop_cleanup() {
    take_cleanup();
}

/// Forgets the innermost cleanup, and runs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_run_cleanup() {
    let cleanup = take_cleanup();
    arch::call_closure(cleanup.environment, cleanup.code);
}
