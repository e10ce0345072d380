//! The life of a thread other than the main one.

use core::ffi::{c_int, c_void};
use core::ptr::{from_ref, null, null_mut};

use boehm_gc_sys as gc;

use crate::arch::{self, Code, this_thread};
use crate::escape::probe_stack;
use crate::heap::{self, new_cell};
use crate::thread::{ARE_SEVERAL, Allocation, FilledBlock, MAIN, MOST_FILLED, Thread};
use crate::{Global, callback, globals, libc, output, signal};

const STACK_SIZE: usize = 8 << 20;
/// As large as the gap below the main stack. A probe of the stack must not reach past it.
const GUARD_SIZE: usize = 1 << 20;

/// A compiler runs macros and the REPL's inputs, and what it keeps for those has no locks.
pub(crate) static ARE_ALLOWED: Global<bool> = Global::new(true);

struct Work {
    code: Code,
    environment: *mut c_void,
    thread: *const Thread,
    memory: *mut Memory,
}

/// What a thread needs outside the collected heap.
#[repr(C)]
struct Memory {
    handler_stack: [u8; signal::HANDLER_STACK],
    filled: [FilledBlock; MOST_FILLED],
}

unsafe fn map_memory() -> Option<*mut Memory> {
    libc::map_fresh(size_of::<Memory>()).map(|start| start as *mut Memory)
}

/// Gives false if there is no memory for that.
unsafe fn prepare_for_threads() -> bool {
    let Some(filled) = libc::map_fresh(size_of::<[FilledBlock; MOST_FILLED]>()) else {
        return false;
    };
    MAIN.filled.set(filled as *mut FilledBlock);
    // `malloc` would reserve 64 MB of addresses for each thread that calls it.
    let mut address_space = libc::Limits::default();
    libc::getrlimit(libc::RLIMIT_AS, &mut address_space);
    if address_space.soft != u64::MAX {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    globals::hide_unshareable();
    heap::prepare_for_threads();
    true
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_threads_allowed() -> bool {
    ARE_ALLOWED.get()
}

/// A number that is not 0, and that no other running thread has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_thread_id() -> usize {
    from_ref(this_thread()) as usize
}

/// Calls a closure on a new, detached thread. Gives 0 or an `errno`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_start_thread(code: Code, environment: *mut c_void) -> c_int {
    probe_stack();
    if !ARE_SEVERAL.get() && !prepare_for_threads() {
        return libc::EAGAIN;
    }
    let thread = new_cell(Thread::new(match this_thread().allocation.get() {
        Allocation::Stressed => Allocation::Stressed,
        _ => Allocation::Normal,
    }));
    let work = new_cell(Work {
        code,
        environment,
        thread,
        memory: null_mut(),
    });
    let Some(memory) = map_memory() else {
        return libc::EAGAIN;
    };
    (*work).memory = memory;
    (*thread).filled.set((&raw mut (*memory).filled).cast());
    // It is in the list before it runs, or a wait for it would look like a deadlock.
    heap::with_collector_lock(|| (*thread).enter_list());

    let mut attributes = libc::ThreadAttributes::default();
    libc::pthread_attr_init(&mut attributes);
    libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
    libc::pthread_attr_setstacksize(&mut attributes, STACK_SIZE);
    libc::pthread_attr_setguardsize(&mut attributes, GUARD_SIZE);
    // This keeps `work` alive until the new thread's stack is scanned.
    let error = gc::GC_pthread_create(&mut 0, attributes.as_ptr().cast(), run, work.cast());
    libc::pthread_attr_destroy(&mut attributes);
    if error != 0 {
        retire(&*work);
    }
    error
}

unsafe extern "C" fn run(work: *mut c_void) -> *mut c_void {
    let work = &*work.cast::<Work>();
    let thread = &*work.thread;
    thread.stack_bottom.set(signal::stack_bottom());
    arch::set_this_thread(thread);
    signal::use_handler_stack(&raw mut (*work.memory).handler_stack as usize);

    arch::call_closure(work.environment, work.code);

    output::release_held();
    libc::free(thread.held_output.get().bytes.cast());
    libc::free(thread.line.get().cast());
    callback::give_up_thunks();
    signal::leave_handler_stack();
    arch::set_this_thread(null());
    retire(work);
    null_mut()
}

unsafe fn retire(work: &Work) {
    heap::with_collector_lock(|| (*work.thread).leave_list());
    libc::munmap(work.memory as usize, size_of::<Memory>());
}
