//! Calls of llrl code, and the jumps out of it.

use core::arch::naked_asm;
use core::ffi::c_void;

use super::local::find_word;
use super::{CATCHER, Code, Entry, MACRO_CALLER};

/// Makes a frame of 176 bytes with all that a function must preserve. The word at 160 is free.
macro_rules! save_registers {
    () => {
        "stp x29, x30, [sp, #-176]!; mov x29, sp
         .cfi_def_cfa x29, 176; .cfi_offset x29, -176; .cfi_offset x30, -168
         stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]
         stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]
         stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]
         stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]"
    };
}
pub(super) use save_registers;

/// Undoes [`save_registers`], whose frame is at the stack pointer.
macro_rules! restore_registers {
    () => {
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]
         ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]
         ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]
         ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
         ldp x29, x30, [sp], #176"
    };
}
pub(super) use restore_registers;

/// Calls a macro, which [`leave_macro`] may end early.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter_macro(
    result: *mut c_void,
    call: *const c_void,
    entry: Entry,
) {
    naked_asm!(
        ".cfi_startproc",
        save_registers!(),
        "adrp x16, {caller}; str x29, [x16, :lo12:{caller}]",
        "blr x2",
        "b {leave}",
        ".cfi_endproc",
        caller = sym MACRO_CALLER,
        leave = sym leave_macro,
    )
}

/// Returns from [`enter_macro`], from any depth.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn leave_macro() -> ! {
    naked_asm!(
        "adrp x16, {caller}; ldr x17, [x16, :lo12:{caller}]; mov sp, x17",
        "str xzr, [x16, :lo12:{caller}]",
        restore_registers!(),
        "ret",
        caller = sym MACRO_CALLER,
    )
}

/// LLVM's code for a closure takes the environment in `x0`, and that of chibi in `x9`. With no
/// argument on the stack, `tailcc` pops nothing, so this needs no frame.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_closure(environment: *mut c_void, code: Code) {
    naked_asm!("mov x9, x0; br x1")
}

/// Calls a closure, which [`resume`] may end early.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn attempt(environment: *mut c_void, code: Code) {
    naked_asm!(
        ".cfi_startproc",
        save_registers!(),
        find_word!(),
        "ldr x16, [x16]; ldr x17, [x16, #{catcher}]; stp x17, xzr, [sp, #160]",
        "str x29, [x16, #{catcher}]",
        "bl {call_closure}",
        "b {resume}",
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
        find_word!(),
        "ldr x16, [x16]; ldr x17, [x16, #{catcher}]; mov sp, x17",
        "ldr x17, [sp, #160]; str x17, [x16, #{catcher}]",
        restore_registers!(),
        "ret",
        catcher = const CATCHER,
    )
}
