//! Whether a macro is running, and the jump out of it. `host::guard` makes the call.

use core::arch::naked_asm;
use core::ffi::{c_char, c_int, c_void};

use crate::Global;
use crate::libc::{self, Context};
use crate::slice::Str;

/// A compiled macro: it takes the place for its `Result`, and the call.
pub type Entry = unsafe extern "C" fn(result: *mut c_void, call: *const c_void);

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

/// The stack pointer to jump back to, or 0 outside a macro.
static CALLER: Global<usize> = Global::new(0);
pub(crate) static FAILURE: Global<Option<Failure>> = Global::new(None);
pub(crate) static COMPILER_PID: Global<c_int> = Global::new(0);

pub(crate) fn is_in_macro() -> bool {
    CALLER.get() != 0
}

pub(crate) fn has_failed() -> bool {
    FAILURE.get().is_some()
}

#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter(result: *mut c_void, call: *const c_void, entry: Entry) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rip + {caller}], rsp",
        "call rdx",
        "jmp {leave}",
        caller = sym CALLER,
        leave = sym leave,
    )
}

/// Returns from [`enter`], from any depth.
#[unsafe(naked)]
unsafe extern "C" fn leave() -> ! {
    naked_asm!(
        "mov rsp, [rip + {caller}]",
        "mov qword ptr [rip + {caller}], 0",
        "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        caller = sym CALLER,
    )
}

/// Returns only outside a macro, or in a process that a macro has forked.
pub(crate) unsafe fn stop_any_macro(failure: Failure) {
    if is_in_macro() && libc::getpid() == COMPILER_PID.get() {
        FAILURE.set(Some(failure));
        leave();
    }
}

/// Makes the return from a signal handler leave the macro.
pub(crate) unsafe fn stop_macro_after_signal(failure: Failure, context: &mut Context) {
    FAILURE.set(Some(failure));
    context.instruction_pointer = leave as *const () as usize;
}
