//! Hands out objects, and fails when the heap is full.
//!
//! With interior pointers, the collector pads each object by a byte. Cells come from free lists of
//! our own, and have exact sizes. Arrays keep the byte, so that a pointer one past their end holds
//! them. The links of a free list of pointer-free objects are not traced, so those lists are
//! dropped at each collection.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::{BLOCK, GRANULE, marking, pacing, pages};
use crate::arch::{UNWIPED_BYTES, WIPE_INTERVAL, llrt_wipe_stack, prefetch};
use crate::escape::{Failure, probe_stack, stop_any_macro};
use crate::panic::fail;
use crate::{Global, ceiling, libc};

/// Objects up to this size come from our own free lists, without a call of the collector.
pub(super) const LARGEST_LISTED: usize = 256;
/// An array of this size is worth a collection, or fresh pages.
pub(super) const HUGE_ARRAY: usize = 16 << 20;
const RESERVE_BYTES: usize = 64 << 10;

/// The free cells of `16 * index` bytes. Each is zero but for its first word, which is the link.
#[unsafe(export_name = "llrt_free_lists")]
pub static FREE_LISTS: [Global<*mut u8>; LARGEST_LISTED / GRANULE + 1] =
    [const { Global::new(null_mut()) }; LARGEST_LISTED / GRANULE + 1];

/// As [`FREE_LISTS`], for objects without pointers. These are not zeroed.
static PLAIN_LISTS: [Global<*mut u8>; LARGEST_LISTED / GRANULE + 1] =
    [const { Global::new(null_mut()) }; LARGEST_LISTED / GRANULE + 1];

static MODE: Global<Mode> = Global::new(Mode::Normal);
/// Memory that is given back when the heap is full, for the code that catches the panic.
static RESERVE: Global<*mut c_void> = Global::new(null_mut());

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Normal,
    /// Each allocation collects first.
    Stressed,
    /// The allocation after that many more fails.
    FailingAfter(usize),
    /// The collector's state may be broken, so memory comes from `calloc`.
    Abandoned,
}

/// Whether the collector has to look for pointers in an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Scanned,
    Plain,
}

pub(super) extern "C" fn drop_plain_lists() {
    PLAIN_LISTS.iter().for_each(|list| list.set(null_mut()));
}

/// Never enters the collector again, because a macro may have been stopped in the middle of it.
pub(crate) fn abandon_collector() {
    set_mode(Mode::Abandoned);
}

pub(super) fn is_collector_abandoned() -> bool {
    MODE.get() == Mode::Abandoned
}

/// Of all that the collector has handed out so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_allocated_bytes() -> usize {
    gc::GC_get_total_bytes()
}

/// From now on, each allocation collects first. This is for tests of code that holds pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stress_collector() {
    set_mode(Mode::Stressed);
}

/// Makes the `nth` allocation from now panic as if the heap were full, or none for 0. This is for
/// tests of code that must stay sound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_fail_allocation(nth: usize) {
    set_mode(nth.checked_sub(1).map_or(Mode::Normal, Mode::FailingAfter));
}

fn set_mode(mode: Mode) {
    MODE.set(mode);
    drop_plain_lists();
    for list in &FREE_LISTS {
        list.set(null_mut());
    }
}

/// A scanned, zeroed cell. `size` is a positive multiple of 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc(size: usize) -> *mut u8 {
    match FREE_LISTS.get(size / GRANULE) {
        Some(list) if !list.get().is_null() => pop(list),
        _ => alloc_slowly(size),
    }
}

/// Moves a value of the runtime's own to the heap.
pub(crate) unsafe fn new_cell<T>(value: T) -> *mut T {
    let cell = llrt_alloc(size_of::<T>().next_multiple_of(GRANULE)).cast::<T>();
    cell.write(value);
    cell
}

unsafe fn pop(list: &Global<*mut u8>) -> *mut u8 {
    let cell = list.get();
    // The collector sweeps blocks in the order of their addresses, so this is likely to be next.
    prefetch(cell.wrapping_add(BLOCK).cast());
    // A link left in the padding of a cell would keep its neighbours alive.
    list.set(cell.cast::<*mut u8>().replace(null_mut()));
    cell
}

#[cold]
#[inline(never)]
unsafe fn alloc_slowly(size: usize) -> *mut u8 {
    let Some(list) = FREE_LISTS.get(size / GRANULE) else {
        return alloc_padded(size, Contents::Scanned);
    };
    probe_stack();
    if !prepare_collector() {
        return checked(libc::calloc(size, 1).cast());
    }
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + BLOCK);
    refill(list, size, marking::cell_kind(size));
    let cell = pop(list);
    if MODE.get() != Mode::Normal {
        list.set(null_mut());
    }
    cell
}

unsafe fn refill(list: &Global<*mut u8>, size: usize, kind: c_int) {
    pacing::grow_if_due();
    allocate_or_fail(|| {
        gc::GC_generic_malloc_many(size, kind, list.0.as_ptr().cast());
        list.get()
    });
}

/// A heap that cannot grow is collected before an allocation fails. The collector's own retries
/// will not do: a failure uses them up, and the next allocation would fail on a heap of garbage.
unsafe fn allocate_or_fail(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let object = allocate();
    if !object.is_null() {
        return object;
    }
    ceiling::note_failure();
    gc::GC_gcollect();
    checked(allocate())
}

/// Sets memory aside for the code that follows a caught "out of memory", if there is any to spare.
pub(crate) unsafe fn keep_reserve() {
    if RESERVE.get().is_null() && MODE.get() == Mode::Normal {
        probe_stack();
        RESERVE.set(gc::GC_malloc_atomic(RESERVE_BYTES));
    }
}

/// Whether the collector may be used.
unsafe fn prepare_collector() -> bool {
    match MODE.get() {
        Mode::Stressed => gc::GC_gcollect(),
        Mode::FailingAfter(0) => {
            MODE.set(Mode::Normal);
            fail("out of memory");
        }
        Mode::FailingAfter(count) => MODE.set(Mode::FailingAfter(count - 1)),
        Mode::Normal | Mode::Abandoned => {}
    }
    MODE.get() != Mode::Abandoned
}

/// An object that a pointer one past its end keeps alive. It is zeroed if it is scanned.
pub(crate) unsafe fn alloc_padded(size: usize, contents: Contents) -> *mut u8 {
    match PLAIN_LISTS.get(size / GRANULE + 1) {
        Some(list) if contents == Contents::Plain && !list.get().is_null() => pop(list),
        list => alloc_padded_slowly(size, contents, list),
    }
}

#[inline(never)]
unsafe fn alloc_padded_slowly(
    size: usize,
    contents: Contents,
    list: Option<&Global<*mut u8>>,
) -> *mut u8 {
    probe_stack();
    if let Some(list) = list.filter(|_| contents == Contents::Plain && MODE.get() == Mode::Normal) {
        UNWIPED_BYTES.set(UNWIPED_BYTES.get() + BLOCK);
        let bytes = (size + 1).next_multiple_of(GRANULE);
        refill(list, bytes, gc::GC_I_PTRFREE);
        return pop(list);
    }
    if !prepare_collector() {
        return checked(libc::calloc(size.max(1), 1).cast());
    }
    if size >= pages::LARGE_ARRAY {
        // The collector's frames would cover the address that an earlier array has left there.
        UNWIPED_BYTES.set(WIPE_INTERVAL);
        llrt_wipe_stack();
    }
    // The new array counts towards the next wipe, which must erase its own address.
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + size);
    let old_heap = gc::GC_get_heap_size();
    // Whatever the budget, the heap should not grow by this much while a dead array could make room.
    if size >= HUGE_ARRAY && size >= old_heap / 4 {
        gc::GC_gcollect();
    }
    let kind = match contents {
        Contents::Scanned => marking::general_kind(),
        Contents::Plain => gc::GC_I_PTRFREE,
    };
    let object = allocate_or_fail(|| gc::GC_malloc_kind(size, kind).cast());
    if size >= pages::LARGE_ARRAY {
        pages::note_large_array(object, size, old_heap);
    }
    object
}

/// Panics with "out of memory" if an allocation gave null.
pub(super) fn checked(object: *mut u8) -> *mut u8 {
    if object.is_null() {
        // SAFETY: no frame between here and the call of a macro has anything to drop.
        unsafe { stop_any_macro(Failure::Memory) };
        if MODE.get() != Mode::Abandoned {
            // SAFETY: nothing else knows the reserve, and the collector ignores a null.
            unsafe { gc::GC_free(RESERVE.0.replace(null_mut())) };
        }
        // The frames that the panic leaves may be all that holds what has filled the heap.
        UNWIPED_BYTES.set(WIPE_INTERVAL);
        fail("out of memory");
    }
    object
}
