//! Moves of the stack pointer.

use core::arch::{asm, naked_asm};
use core::ffi::c_void;

use super::{Code, Runner, UNWIPED_BYTES, WIPE_INTERVAL};

/// Reads the stack 64 KiB below the caller's frame, and so faults if it does not reach that far.
#[inline]
pub(crate) unsafe fn touch_stack_below() {
    asm!("sub rsp, 65536; test [rsp], al; add rsp, 65536");
}

/// Zeroes the 8 KiB below the caller's frame, where finished calls have left stale pointers. It
/// does so once for every 256 KiB of allocation, and changes no register but `r11`.
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub unsafe extern "C" fn llrt_wipe_stack() {
    naked_asm!(
        "mov r11, qword ptr fs:[llrl_thread@TPOFF]",
        "cmp qword ptr [r11 + {unwiped}], {interval}",
        "jb 3f",
        "mov qword ptr [r11 + {unwiped}], 0",
        "mov r11d, 1024",
        "2: push 0; dec r11d; jnz 2b",
        "add rsp, 8192",
        "3: ret",
        unwiped = const UNWIPED_BYTES,
        interval = const WIPE_INTERVAL,
    )
}

/// Calls `runner` with the first three arguments and the old stack's top, on the stack that starts
/// at `bottom`. The callers' registers go on the old stack, where the collector finds them.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn switch_stack(
    _: Code,
    _: *mut c_void,
    _: usize,
    bottom: usize,
    runner: Runner,
) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov rbp, rsp",
        "mov rsp, rcx",
        "mov rcx, rbp",
        "call r8",
        "lea rsp, [rbp + 40]",
        "pop rbp",
        "ret",
    )
}
