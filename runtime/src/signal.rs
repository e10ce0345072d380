//! Signal handlers, on a stack of their own so that they also run when the usual one is full.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use crate::arch::Context;
use crate::libc::{self, SignalAction, SignalInfo, SignalStack};

pub type Handler = unsafe extern "C" fn(c_int, &SignalInfo, &mut Context);

pub const HANDLER_STACK: usize = 128 << 10;
/// Code may touch this much below the stack pointer before it moves the pointer.
const PROBE_REACH: usize = 64 << 10;

/// Gives this thread its stack for handlers.
pub unsafe fn use_handler_stack(start: usize) {
    let (start, size) = (start as *mut c_void, HANDLER_STACK);
    gc::GC_register_altstack(null_mut(), 0, start, size);
    libc::sigaltstack(
        &SignalStack {
            start,
            flags: 0,
            size,
        },
        null_mut(),
    );
}

pub unsafe fn leave_handler_stack() {
    let (start, flags) = (null_mut(), libc::SS_DISABLE);
    libc::sigaltstack(
        &SignalStack {
            start,
            flags,
            size: 0,
        },
        null_mut(),
    );
}

/// Other signals wait while the handler runs.
pub unsafe fn handle(signal: c_int, handler: Handler) {
    let action = SignalAction {
        handler: handler as usize,
        mask: [u64::MAX; 16],
        flags: libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART,
        restorer: 0,
    };
    libc::sigaction(signal, &action, null_mut());
    unblock(signal);
}

pub unsafe fn unblock(signal: c_int) {
    libc::sigprocmask(libc::SIG_UNBLOCK, &set_of(signal), null_mut());
}

pub unsafe fn action_of(signal: c_int) -> SignalAction {
    let mut action = core::mem::zeroed();
    libc::sigaction(signal, core::ptr::null(), &mut action);
    action
}

fn set_of(signal: c_int) -> [u64; 16] {
    let mut set = [0; 16];
    set[0] = 1 << (signal - 1);
    set
}

/// Lets the signal end the process as soon as its handler returns.
pub unsafe fn die_of(signal: c_int) {
    libc::signal(signal, libc::SIG_DFL);
    libc::raise(signal);
}

pub unsafe fn stack_bottom() -> usize {
    let mut bottom = gc::GC_stack_base {
        mem_base: null_mut(),
    };
    gc::GC_get_my_stackbottom(&mut bottom);
    bottom.mem_base as usize
}

/// A fault in the part of the stack that is in use can only mean that the stack has run out.
pub fn is_stack_overflow(info: &SignalInfo, context: &Context, bottom: usize) -> bool {
    (context.stack_pointer.saturating_sub(PROBE_REACH)..bottom).contains(&info.address)
}
