//! Catching a panic, and what has to be undone on the way out.

use core::ffi::c_void;
use core::iter::successors;
use core::ptr::null_mut;

use crate::Global;
use crate::arch::{self, Code, llrt_wipe_stack};
use crate::escape::{CAUGHT, Panic};
use crate::heap::{keep_reserve, new_cell};

struct Cleanup {
    code: Code,
    environment: *mut c_void,
    outer: *mut Cleanup,
}

static INNERMOST: Global<*mut Cleanup> = Global::new(null_mut());

/// Calls a closure. If that panics, this runs the cleanups that it left, and fills in `panic`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_catch(code: Code, environment: *mut c_void, panic: *mut Panic) {
    let outer = INNERMOST.get();
    keep_reserve();
    arch::attempt(environment, code);
    if let Some(caught) = CAUGHT.0.take() {
        *panic = caught;
        llrt_wipe_stack();
        while INNERMOST.get() != outer {
            llrt_run_cleanup();
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_push_cleanup(code: Code, environment: *mut c_void) {
    INNERMOST.set(new_cell(Cleanup {
        code,
        environment,
        outer: INNERMOST.get(),
    }));
}

/// Forgets the innermost cleanup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_pop_cleanup() {
    INNERMOST.set((*INNERMOST.get()).outer);
}

/// Forgets the innermost cleanup, and runs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_run_cleanup() {
    let cleanup = INNERMOST.get().read();
    INNERMOST.set(cleanup.outer);
    arch::call_closure(cleanup.environment, cleanup.code);
}

pub(crate) unsafe fn has_cleanup_for(environment: *mut c_void) -> bool {
    successors(INNERMOST.get().as_ref(), |cleanup| cleanup.outer.as_ref())
        .any(|cleanup| cleanup.environment == environment)
}
