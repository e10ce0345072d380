//! How the collector stops other threads, and what it finds of them then.
//!
//! libgc stops a thread by a signal, and scans its stack from the handler on. A stack that is about
//! to overflow has no room for a handler, so ours runs on the stack for handlers. libgc then scans
//! only that, and we add the thread's own stack.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

use boehm_gc_sys as gc;

use crate::arch::{self, Context};
use crate::libc::{self, SignalAction, SignalInfo};
use crate::{Global, futex, signal, thread};

/// A function of x86-64 may use this much below its stack pointer.
const RED_ZONE: usize = 128;
const SMALLEST_PAGE: usize = 4096;

/// What libgc wants to be done on the signals of [`signals`].
static ACTIONS: Global<MaybeUninit<[SignalAction; 2]>> = Global::new(MaybeUninit::uninit());
/// libgc's own function, which adds the stacks that it knows to the roots.
static PUSH_STACKS: Global<Option<unsafe extern "C" fn()>> = Global::new(None);

/// The signal that suspends a thread, and the one that restarts it. They are libgc's own choice
/// where it uses real-time signals, which `std/signal` does not offer.
unsafe fn signals() -> [c_int; 2] {
    [6, 5].map(|offset| libc::__libc_current_sigrtmin() + offset)
}

/// Calls `init`, in which libgc takes over two signals. Those get their actions back, for as long
/// as there is one thread.
pub(super) unsafe fn keeping_signals(init: impl FnOnce()) {
    let [suspend, restart] = signals();
    gc::GC_set_suspend_signal(suspend);
    gc::GC_set_thr_restart_signal(restart);
    let earlier = signals().map(|number| signal::action_of(number));
    init();
    ACTIONS.set(MaybeUninit::new(signals().map(|it| signal::action_of(it))));
    set_actions(earlier);
}

unsafe fn set_actions(actions: [SignalAction; 2]) {
    for (number, action) in signals().into_iter().zip(actions) {
        libc::sigaction(number, &action, null_mut());
    }
}

/// Gives libgc its two signals, with our handler round its own.
pub(super) unsafe fn allow_stopping() {
    let [mut suspend, mut restart] = ACTIONS.get().assume_init();
    suspend.handler = on_suspend as *const () as usize;
    suspend.flags |= libc::SA_ONSTACK | libc::SA_SIGINFO;
    restart.flags |= libc::SA_ONSTACK;
    set_actions([suspend, restart]);
    PUSH_STACKS.set(gc::GC_get_push_other_roots());
    gc::GC_set_push_other_roots(push_stacks);
}

unsafe extern "C" fn on_suspend(number: c_int, info: &SignalInfo, context: &mut Context) {
    let [action, _] = (*ACTIONS.0.as_ptr()).assume_init_ref();
    let suspend: signal::Handler = core::mem::transmute(action.handler);
    // `stack_top` is set already if this has interrupted another handler.
    match arch::known_thread() {
        Some(thread) if thread.defers_suspension.load(Relaxed) => {
            thread.is_suspension_due.store(true, Relaxed);
        }
        Some(thread) if thread.stack_top.load(SeqCst) == 0 => {
            thread.stack_top.store(stack_top(context), SeqCst);
            suspend(number, info, context);
            thread.stack_top.store(0, SeqCst);
        }
        _ => suspend(number, info, context),
    }
}

/// A collection waits until `work` is done, which must be brief and take no lock.
pub(super) unsafe fn without_suspension<R>(work: impl FnOnce() -> R) -> R {
    let thread = arch::this_thread();
    thread.defers_suspension.store(true, Relaxed);
    compiler_fence(SeqCst);
    let result = work();
    compiler_fence(SeqCst);
    thread.defers_suspension.store(false, Relaxed);
    compiler_fence(SeqCst);
    if thread.is_suspension_due.load(Relaxed) {
        thread.is_suspension_due.store(false, Relaxed);
        libc::raise(signals()[0]);
    }
    result
}

/// For the handler of a fault, before it reports that. The report needs locks of libc, which a
/// suspended thread may hold until this one has been suspended too.
pub(crate) unsafe fn allow_suspension_in_handler(context: &Context) {
    if let Some(thread) = arch::known_thread()
        && thread::ARE_SEVERAL.get()
    {
        thread.stack_top.store(stack_top(context), SeqCst);
        signal::unblock(signals()[0]);
    }
}

/// In an overflow, the stack pointer is beyond the end of the stack.
unsafe fn stack_top(context: &Context) -> usize {
    let mut top = (context.stack_pointer - RED_ZONE) / size_of::<usize>() * size_of::<usize>();
    while !futex::is_readable(top) {
        top = (top + 1).next_multiple_of(SMALLEST_PAGE);
    }
    top
}

unsafe extern "C" fn push_stacks() {
    if let Some(push_theirs) = PUSH_STACKS.get() {
        push_theirs();
    }
    for thread in thread::all() {
        let (top, bottom) = (thread.stack_top.load(SeqCst), thread.stack_bottom.get());
        if top != 0 {
            gc::GC_push_all_eager(top as *mut c_void, bottom as *mut c_void);
        }
    }
}

/// No collection runs meanwhile, and no other thread changes the collector's state. `work` may call
/// only those functions of libgc that take no lock.
pub(crate) unsafe fn with_collector_lock<R>(work: impl FnOnce() -> R) -> R {
    gc::GC_alloc_lock();
    let result = work();
    gc::GC_alloc_unlock();
    result
}

/// Calls `wait`, which must not use the collected heap but to write bytes. The collector scans the
/// callers' frames meanwhile, and sends this thread no signal.
pub(crate) unsafe fn outside_collector<F: FnMut()>(mut wait: F) {
    unsafe extern "C" fn call<F: FnMut()>(wait: *mut c_void) -> *mut c_void {
        (*wait.cast::<F>())();
        libc::errno() as usize as *mut c_void
    }
    if !thread::ARE_SEVERAL.get() {
        return wait();
    }
    *libc::__errno_location() = gc::GC_do_blocking(call::<F>, (&raw mut wait).cast()) as c_int;
}
