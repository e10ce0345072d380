//! The jumps out of llrl code: to the caller of a macro, which is `host::guard`, and to `catch`.

use core::ffi::{c_char, c_int};

use crate::Global;
use crate::arch::{self, Context, MACRO_CALLER, this_thread};
use crate::libc;
use crate::slice::Str;
use crate::thread::Panic;

#[derive(Clone, Copy)]
pub(crate) enum Failure {
    Panic(Str, *const c_char),
    Exit(i32),
    Fault(c_int),
    Overflow,
    Memory,
    Timeout,
}

pub(crate) static MODULE_HASH: Global<u64> = Global::new(0);
pub(crate) static SYMBOL_DRAWS: Global<u64> = Global::new(0);
pub(crate) static SEED_DRAWS: Global<u64> = Global::new(0);

pub(crate) static FAILURE: Global<Option<Failure>> = Global::new(None);
pub(crate) static COMPILER_PID: Global<c_int> = Global::new(0);

pub(crate) fn is_in_macro() -> bool {
    MACRO_CALLER.get() != 0
}

pub(crate) fn has_failed() -> bool {
    FAILURE.get().is_some()
}

/// Returns only outside a macro, or in a process that a macro has forked.
pub(crate) unsafe fn stop_any_macro(failure: Failure) {
    if is_in_macro() && libc::getpid() == COMPILER_PID.get() {
        FAILURE.set(Some(failure));
        arch::leave_macro();
    }
}

/// Makes the return from a signal handler leave the macro.
pub(crate) unsafe fn stop_macro_after_signal(failure: Failure, context: &mut Context) {
    FAILURE.set(Some(failure));
    context.instruction_pointer = arch::leave_macro as *const () as usize;
}

/// Returns only if nothing catches panics.
pub(crate) unsafe fn throw(panic: Panic) {
    if this_thread().catcher.get() != 0 {
        this_thread().caught.set(Some(panic));
        arch::resume();
    }
}

/// Makes the return from a signal handler throw. Gives whether anything catches panics.
pub(crate) unsafe fn throw_after_signal(panic: Panic, context: &mut Context) -> bool {
    if this_thread().catcher.get() != 0 {
        this_thread().caught.set(Some(panic));
        context.instruction_pointer = arch::resume as *const () as usize;
    }
    this_thread().catcher.get() != 0
}

/// Lets a stack that is nearly full overflow now. Inside the collector, that could not be caught.
pub(crate) unsafe fn probe_stack() {
    if this_thread().catcher.get() != 0 {
        arch::touch_stack_below();
    }
}

/// [`probe_stack`] for a container, before a change that must not stop halfway.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_probe_stack() {
    probe_stack();
}
