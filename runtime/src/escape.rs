//! The jumps out of llrl code: to the caller of a macro, which is `host::guard`, and to `catch`.

use core::arch::{asm, naked_asm};
use core::ffi::{c_char, c_int, c_void};

use crate::Global;
use crate::libc::{self, Context};
use crate::slice::Str;

/// A compiled macro: it takes the place for its `Result`, and the call.
pub type Entry = unsafe extern "C" fn(result: *mut c_void, call: *const c_void);

/// The code of an llrl closure of type `(-> unit)`, or a C function.
pub type Code = unsafe extern "C" fn(environment: *mut c_void);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Panic {
    pub message: Str,
    pub site: *const c_char,
}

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

/// The stack pointer of the innermost [`attempt`], or 0.
pub(crate) static CATCHER: Global<usize> = Global::new(0);
pub(crate) static CAUGHT: Global<Option<Panic>> = Global::new(None);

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

/// LLVM's code for a closure is `tailcc`: it owns the words above its return address, and pops
/// some. That of chibi takes the environment in `r10`.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_closure(environment: *mut c_void, code: Code) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "sub rsp, 16; mov r10, rdi; call rsi; leave; .cfi_def_cfa rsp, 8; ret",
        ".cfi_endproc",
    )
}

/// Calls a closure, which [`throw`] may end early.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn attempt(environment: *mut c_void, code: Code) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "push rbx; push r12; push r13; push r14; push r15; push qword ptr [rip + {catcher}]",
        "mov [rip + {catcher}], rsp",
        "call {call_closure}",
        "jmp {resume}",
        ".cfi_endproc",
        catcher = sym CATCHER,
        call_closure = sym call_closure,
        resume = sym resume,
    )
}

/// Returns from the innermost [`attempt`], from any depth.
#[unsafe(naked)]
unsafe extern "C" fn resume() -> ! {
    naked_asm!(
        "mov rsp, [rip + {catcher}]",
        "pop qword ptr [rip + {catcher}]; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        catcher = sym CATCHER,
    )
}

/// Returns only if nothing catches panics.
pub(crate) unsafe fn throw(panic: Panic) {
    if CATCHER.get() != 0 {
        CAUGHT.set(Some(panic));
        resume();
    }
}

/// Makes the return from a signal handler throw. Gives whether anything catches panics.
pub(crate) fn throw_after_signal(panic: Panic, context: &mut Context) -> bool {
    if CATCHER.get() != 0 {
        CAUGHT.set(Some(panic));
        context.instruction_pointer = resume as *const () as usize;
    }
    CATCHER.get() != 0
}

/// Lets a stack that is nearly full overflow now. Inside the collector, that could not be caught.
pub(crate) unsafe fn probe_stack() {
    if CATCHER.get() != 0 {
        asm!("sub rsp, 65536; test [rsp], al; add rsp, 65536");
    }
}

/// [`probe_stack`] for a container, before a change that must not stop halfway.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_probe_stack() {
    probe_stack();
}
