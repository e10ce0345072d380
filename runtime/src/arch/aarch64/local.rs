//! The thread-local word `llrl_thread`, at its fixed distance from the thread pointer.

use core::arch::asm;

use super::Thread;

/// Puts the address of the word in `x16`.
macro_rules! find_word {
    () => {
        "mrs x16, tpidr_el0
         add x16, x16, #:tprel_hi12:llrl_thread, lsl #12
         add x16, x16, #:tprel_lo12_nc:llrl_thread"
    };
}
pub(super) use find_word;

#[inline(always)]
pub(crate) unsafe fn thread_pointer() -> *const Thread {
    let thread: usize;
    asm!(find_word!(), "ldr x16, [x16]", out("x16") thread, options(pure, readonly, nostack, preserves_flags));
    thread as *const Thread
}

pub(crate) unsafe fn set_this_thread(thread: *const Thread) {
    asm!(find_word!(), "str {}, [x16]", in(reg) thread, out("x16") _, options(nostack));
}
