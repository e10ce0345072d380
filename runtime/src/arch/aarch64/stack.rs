//! Moves of the stack pointer.

use core::arch::{asm, naked_asm};
use core::ffi::c_void;

use super::jumps::{restore_registers, save_registers};
use super::local::find_word;
use super::{Code, Runner, UNWIPED_BYTES, WIPE_INTERVAL};

/// Reads the stack 64 KiB below the caller's frame, and so faults if it does not reach that far.
#[inline]
pub(crate) unsafe fn touch_stack_below() {
    asm!("sub sp, sp, #65536; ldr xzr, [sp]; add sp, sp, #65536");
}

/// Zeroes the 8 KiB below the caller's frame, where finished calls have left stale pointers. It
/// does so once for every 256 KiB of allocation, and changes no register but `x16` and `x17`.
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub unsafe extern "C" fn llrt_wipe_stack() {
    naked_asm!(
        find_word!(),
        "ldr x16, [x16]; ldr x17, [x16, #{unwiped}]",
        "cmp x17, #{interval}",
        "b.lo 3f",
        "str xzr, [x16, #{unwiped}]",
        "mov x17, #512",
        "2: stp xzr, xzr, [sp, #-16]!; subs x17, x17, #1; b.ne 2b",
        "add sp, sp, #8192",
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
        ".cfi_startproc",
        save_registers!(),
        "mov sp, x3",
        "mov x3, x29",
        "blr x4",
        "mov sp, x29",
        restore_registers!(),
        "ret",
        ".cfi_endproc",
    )
}
