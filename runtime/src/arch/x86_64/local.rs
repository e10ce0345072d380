//! The thread-local word `llrl_thread`, at its fixed distance from the thread pointer.

use core::arch::asm;

use super::Thread;

#[inline(always)]
pub(crate) unsafe fn thread_pointer() -> *const Thread {
    let thread: usize;
    asm!("mov {}, qword ptr fs:[llrl_thread@TPOFF]", out(reg) thread, options(pure, readonly, nostack, preserves_flags));
    thread as *const Thread
}

pub(crate) unsafe fn set_this_thread(thread: *const Thread) {
    asm!("mov qword ptr fs:[llrl_thread@TPOFF], {}", in(reg) thread, options(nostack));
}
