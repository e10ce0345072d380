//! C function pointers to llrl closures.
//!
//! Each is the address of a *thunk*, which jumps to [`arch::enter_callback`] with that address. No
//! address is used twice, so a pointer that C has kept for too long never reaches another closure.
//! Thunks are made in batches, and a spent batch goes back to being reserved addresses, where a
//! call faults.

use core::ffi::c_void;
use core::iter::successors;
use core::ptr::null_mut;

use crate::Global;
use crate::arch::{self, Closure, Context, Dispatcher, Frame, PAGE, THUNK};
use crate::catch::llrt_push_cleanup;
use crate::heap::new_cell;
use crate::libc;
use crate::panic::{PANIC_STATUS, fail, write_error};

const BATCH: usize = (16usize << 10).next_multiple_of(PAGE);
const REGION: usize = 16 << 20;

/// `adapter` is the code of a closure that takes a [`Frame`], and calls the function in it.
struct Callback {
    thunk: usize,
    adapter: usize,
    function: Closure,
    older: *mut Callback,
}

struct Region {
    start: usize,
    older: *mut Region,
}

/// Some callbacks, newest first, and the thunk for the next. That is at a batch's end if none is left.
struct Pool {
    newest: Global<*mut Callback>,
    next_thunk: Global<usize>,
}

static LASTING: Pool = Pool::new();
static OPEN: Pool = Pool::new();
static REGIONS: Global<*mut Region> = Global::new(null_mut());
static UNUSED_BATCHES: Global<(usize, usize)> = Global::new((0, 0));
static THREAD: Global<usize> = Global::new(0);

impl Pool {
    const fn new() -> Self {
        Self {
            newest: Global::new(null_mut()),
            next_thunk: Global::new(0),
        }
    }

    unsafe fn callbacks(&self) -> impl Iterator<Item = &Callback> {
        successors(self.newest.get().as_ref(), |it| it.older.as_ref())
    }

    unsafe fn add(&self, adapter: usize, function: Closure) -> usize {
        let thunk = match self.next_thunk.get() {
            end if end.is_multiple_of(BATCH) => new_batch() + THUNK,
            thunk => thunk,
        };
        self.newest.set(new_cell(Callback {
            thunk,
            adapter,
            function,
            older: self.newest.get(),
        }));
        self.next_thunk.set(thunk + THUNK);
        thunk
    }
}

unsafe fn map(address: usize, size: usize, access: i32, more_flags: i32) -> usize {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | more_flags;
    match libc::mmap(address, size, access, flags, -1, 0) {
        -1 => fail("out of memory"),
        start => start as usize,
    }
}

/// Its first word is the address of [`arch::enter_callback`].
unsafe fn new_batch() -> usize {
    let (mut batch, mut end) = UNUSED_BATCHES.get();
    if batch + BATCH > end {
        let start = map(0, REGION, libc::PROT_NONE, 0);
        let older = REGIONS.get();
        REGIONS.set(new_cell(Region { start, older }));
        (batch, end) = (start.next_multiple_of(BATCH), start + REGION);
        THREAD.set(libc::pthread_self());
    }
    UNUSED_BATCHES.set((batch + BATCH, end));
    let writable = libc::PROT_READ | libc::PROT_WRITE;
    map(batch, BATCH, writable, libc::MAP_FIXED);
    *(batch as *mut usize) = arch::enter_callback::<Pools> as *const () as usize;
    for offset in (THUNK..BATCH).step_by(THUNK) {
        *((batch + offset) as *mut [u8; THUNK]) = arch::thunk_code(offset);
    }
    if libc::mprotect(batch, BATCH, libc::PROT_READ | libc::PROT_EXEC) != 0 {
        fail("the system allows no new code, which a callback needs");
    }
    arch::flush_instructions(batch, BATCH);
    batch
}

/// Gives the pointer for C, and leaves a cleanup to run after the call. `is_global` is whether the
/// function is a top-level one, whose environment can only be a constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_open_callback(
    adapter: Closure,
    function: Closure,
    is_global: usize,
) -> usize {
    unsafe extern "C" fn keep(_: *mut c_void) {}
    if is_global == 0 && function.environment != 0 {
        let thunk = OPEN.add(adapter.code, function);
        llrt_push_cleanup(close, null_mut());
        return thunk;
    }
    llrt_push_cleanup(keep, null_mut());
    let is_same = |it: &&Callback| it.function == function && it.adapter == adapter.code;
    match LASTING.callbacks().find(is_same) {
        Some(known) => known.thunk,
        None => LASTING.add(adapter.code, function),
    }
}

/// Callbacks close in the opposite order, so the oldest open one of a batch closes last.
unsafe extern "C" fn close(_: *mut c_void) {
    let closed = OPEN.newest.get().read();
    OPEN.newest.set(closed.older);
    let batch = closed.thunk / BATCH;
    let is_in_use = |thunk: usize| thunk / BATCH == batch;
    let older = closed.older.as_ref().map(|it| it.thunk);
    if !is_in_use(OPEN.next_thunk.get()) && !older.is_some_and(is_in_use) {
        map(batch * BATCH, BATCH, libc::PROT_NONE, libc::MAP_FIXED);
    }
}

struct Pools;

impl Dispatcher for Pools {
    unsafe extern "C" fn prepare(frame: *mut Frame, thunk: usize) -> usize {
        if libc::pthread_self() != THREAD.get() {
            libc::fflush(null_mut());
            write_error(b"panic: C called an llrl function on another thread\n");
            libc::_exit(PANIC_STATUS);
        }
        let mut all = LASTING.callbacks().chain(OPEN.callbacks());
        let Some(callback) = all.find(|it| it.thunk == thunk) else {
            refuse_late_call()
        };
        (*frame).function = callback.function;
        callback.adapter
    }
}

extern "C" fn refuse_late_call() -> ! {
    fail(
        "C called a closure after the end of the call that it was given to; \
         only a function that captures nothing stays valid",
    )
}

/// Whether the fault is a call into a spent batch. Then it will go on as a panic.
pub(crate) unsafe fn redirect_late_call(context: &mut Context) -> bool {
    let is_late = successors(REGIONS.get().as_ref(), |it| it.older.as_ref())
        .any(|region| (region.start..region.start + REGION).contains(&context.instruction_pointer));
    if is_late {
        context.instruction_pointer = refuse_late_call as *const () as usize;
    }
    is_late
}
