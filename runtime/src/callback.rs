//! C function pointers to llrl closures.
//!
//! Each is the address of a *thunk*, which jumps to [`arch::enter_callback`] with that address. No
//! address is used twice, so a pointer that C has kept for too long never reaches another closure.
//! Thunks are made in batches, and a spent batch goes back to being reserved addresses, where a
//! call faults.

use core::ffi::c_void;
use core::iter::successors;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use crate::arch::{self, Closure, Context, Dispatcher, Frame, PAGE, THUNK, this_thread};
use crate::catch::llrt_push_cleanup;
use crate::escape::probe_stack;
use crate::futex::Lock;
use crate::heap::new_cell;
use crate::panic::{PANIC_STATUS, fail, write_error};
use crate::{libc, output};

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

/// The callbacks that stay valid, newest first. They are read without a lock.
static LASTING: AtomicPtr<Callback> = AtomicPtr::new(null_mut());
static NEXT_LASTING_THUNK: Lock<usize> = Lock::new(0);
/// The handler of a fault reads them without a lock.
static REGIONS: AtomicPtr<Region> = AtomicPtr::new(null_mut());
static UNUSED_BATCHES: Lock<Range<usize>> = Lock::new(0..0);

/// The message for a panic, which has to wait until the locks are free.
type Failure = &'static str;

unsafe fn callbacks<'a>(newest: *mut Callback) -> impl Iterator<Item = &'a Callback> {
    successors(newest.as_ref(), |it| it.older.as_ref())
}

/// `next` is at the end of a batch if no thunk is left.
unsafe fn take_thunk(next: &mut usize) -> Result<usize, Failure> {
    if next.is_multiple_of(BATCH) {
        *next = new_batch()? + THUNK;
    }
    *next += THUNK;
    Ok(*next - THUNK)
}

unsafe fn map(address: usize, size: usize, access: i32, more_flags: i32) -> Result<usize, Failure> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | more_flags;
    libc::mmap(address, size, access, flags, -1, 0)
        .try_into()
        .or(Err("out of memory"))
}

unsafe fn reserve_batch(unused: &mut Range<usize>) -> Result<usize, Failure> {
    if unused.len() < BATCH {
        let region = libc::malloc(size_of::<Region>())
            .cast::<Region>()
            .as_mut()
            .ok_or("out of memory")?;
        region.start = map(0, REGION, libc::PROT_NONE, 0)?;
        region.older = REGIONS.load(Acquire);
        *unused = region.start.next_multiple_of(BATCH)..region.start + REGION;
        REGIONS.store(region, Release);
    }
    unused.start += BATCH;
    Ok(unused.start - BATCH)
}

/// Its first word is the address of [`arch::enter_callback`].
unsafe fn new_batch() -> Result<usize, Failure> {
    let batch = UNUSED_BATCHES.with(|unused| reserve_batch(unused))?;
    let writable = libc::PROT_READ | libc::PROT_WRITE;
    map(batch, BATCH, writable, libc::MAP_FIXED)?;
    *(batch as *mut usize) = arch::enter_callback::<Callbacks> as *const () as usize;
    for offset in (THUNK..BATCH).step_by(THUNK) {
        *((batch + offset) as *mut [u8; THUNK]) = arch::thunk_code(offset);
    }
    if libc::mprotect(batch, BATCH, libc::PROT_READ | libc::PROT_EXEC) != 0 {
        return Err("the system allows no new code, which a callback needs");
    }
    arch::flush_instructions(batch, BATCH);
    Ok(batch)
}

/// Makes the thunk's batch reserved addresses again. If that fails, its memory stays in use.
unsafe fn retire_batch_of(thunk: usize) {
    _ = map(
        thunk / BATCH * BATCH,
        BATCH,
        libc::PROT_NONE,
        libc::MAP_FIXED,
    );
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
    let (adapter, thread) = (adapter.code, this_thread());
    let new_callback = || {
        probe_stack();
        let (thunk, older) = (0, null_mut());
        &mut *new_cell(Callback {
            thunk,
            adapter,
            function,
            older,
        })
    };
    if is_global == 0 && function.environment != 0 {
        let callback = new_callback();
        callback.thunk = take_thunk(&mut *thread.next_thunk.as_ptr()).unwrap_or_else(|it| fail(it));
        llrt_push_cleanup(close, null_mut());
        callback.older = thread
            .open_callbacks
            .replace((&raw mut *callback).cast())
            .cast();
        return callback.thunk;
    }
    llrt_push_cleanup(keep, null_mut());
    let is_same = |it: &&Callback| it.function == function && it.adapter == adapter;
    if let Some(known) = callbacks(LASTING.load(Acquire)).find(is_same) {
        return known.thunk;
    }
    let callback = new_callback();
    let add = |next: &mut usize| {
        (callback.thunk, callback.older) = (take_thunk(next)?, LASTING.load(Acquire));
        LASTING.store(callback, Release);
        Ok(callback.thunk)
    };
    NEXT_LASTING_THUNK.with(add).unwrap_or_else(|it| fail(it))
}

/// A thread has its own batch for closures. They close in the opposite order, so the oldest open
/// one of a batch closes last.
unsafe extern "C" fn close(_: *mut c_void) {
    let thread = this_thread();
    let closed = thread.open_callbacks.get().cast::<Callback>().read();
    thread.open_callbacks.set(closed.older.cast());
    let is_in_use = |thunk: usize| thunk / BATCH == closed.thunk / BATCH;
    let older = closed.older.as_ref().map(|it| it.thunk);
    if !is_in_use(thread.next_thunk.get()) && !older.is_some_and(is_in_use) {
        retire_batch_of(closed.thunk);
    }
}

/// For a thread that ends.
pub(crate) unsafe fn give_up_thunks() {
    let next = this_thread().next_thunk.get();
    if !next.is_multiple_of(BATCH) {
        retire_batch_of(next);
    }
}

unsafe fn require_known_thread() {
    if arch::known_thread().is_none() {
        output::flush_all();
        write_error(b"panic: C called an llrl function on another thread than llrl's own\n");
        libc::_exit(PANIC_STATUS);
    }
}

struct Callbacks;

impl Dispatcher for Callbacks {
    unsafe extern "C" fn prepare(frame: *mut Frame, thunk: usize) -> usize {
        require_known_thread();
        let open = callbacks(this_thread().open_callbacks.get().cast());
        let mut all = callbacks(LASTING.load(Acquire)).chain(open);
        let Some(callback) = all.find(|it| it.thunk == thunk) else {
            refuse_late_call()
        };
        (*frame).function = callback.function;
        callback.adapter
    }
}

unsafe extern "C" fn refuse_late_call() -> ! {
    require_known_thread();
    fail(
        "C called a closure after the end of the call that it was given to, or on another \
         thread; only a function that captures nothing stays valid",
    )
}

/// Whether the fault is a call into a spent batch. Then it will go on as a panic.
pub(crate) unsafe fn redirect_late_call(context: &mut Context) -> bool {
    let is_late = successors(REGIONS.load(Acquire).as_ref(), |it| it.older.as_ref())
        .any(|region| (region.start..region.start + REGION).contains(&context.instruction_pointer));
    if is_late {
        context.instruction_pointer = refuse_late_call as *const () as usize;
    }
    is_late
}
