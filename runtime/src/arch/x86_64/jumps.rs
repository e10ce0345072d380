//! Calls of llrl code, and the jumps out of it.

use core::arch::naked_asm;
use core::ffi::c_void;

use super::{CATCHER, Code, Entry, MACRO_CALLER};

/// Calls a macro, which [`leave_macro`] may end early.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter_macro(
    result: *mut c_void,
    call: *const c_void,
    entry: Entry,
) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rip + {caller}], rsp",
        "call rdx",
        "jmp {leave}",
        caller = sym MACRO_CALLER,
        leave = sym leave_macro,
    )
}

/// Returns from [`enter_macro`], from any depth.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn leave_macro() -> ! {
    naked_asm!(
        "mov rsp, [rip + {caller}]",
        "mov qword ptr [rip + {caller}], 0",
        "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        caller = sym MACRO_CALLER,
    )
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

/// Calls a closure, which [`resume`] may end early.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn attempt(environment: *mut c_void, code: Code) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "mov rax, qword ptr fs:[llrl_thread@TPOFF]",
        "push rbx; push r12; push r13; push r14; push r15; push qword ptr [rax + {catcher}]",
        "mov [rax + {catcher}], rsp",
        "call {call_closure}",
        "jmp {resume}",
        ".cfi_endproc",
        catcher = const CATCHER,
        call_closure = sym call_closure,
        resume = sym resume,
    )
}

/// Returns from the innermost [`attempt`], from any depth.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn resume() -> ! {
    naked_asm!(
        "mov rax, qword ptr fs:[llrl_thread@TPOFF]",
        "mov rsp, [rax + {catcher}]",
        "pop qword ptr [rax + {catcher}]; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        catcher = const CATCHER,
    )
}
