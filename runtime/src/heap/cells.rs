//! Hands out objects, and fails when the heap is full.
//!
//! With interior pointers, the collector pads each object by a byte. Cells come from free lists of
//! each thread, and have exact sizes. Arrays keep the byte, so that a pointer one past their end
//! holds them.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::SeqCst;

use boehm_gc_sys as gc;

use super::{BLOCK, GRANULE, kinds, lists, pacing, pages};
use crate::arch::{WIPE_INTERVAL, this_thread, wipe_stack_now};
use crate::escape::{Failure, probe_stack, stop_any_macro};
use crate::panic::fail;
use crate::thread::{ARE_SEVERAL, Allocation, FREE_LISTS, FreeList, MOST_BLOCKS};
use crate::{ceiling, libc};

/// Objects up to this size come from our own free lists, without a call of the collector.
pub(super) const LARGEST_LISTED: usize = (FREE_LISTS - 1) * GRANULE;
/// An array of this size is worth a collection, or fresh pages.
pub(super) const HUGE_ARRAY: usize = 16 << 20;
const RESERVE_BYTES: usize = 64 << 10;

/// Memory that is given back when the heap is full, for the code that catches the panic.
static RESERVE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// Whether the collector has to look for pointers in an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Scanned,
    Plain,
}

/// Never enters the collector again, because a macro may have been stopped in the middle of it.
pub(crate) unsafe fn abandon_collector() {
    set_mode(Allocation::Abandoned);
}

pub(super) unsafe fn is_collector_abandoned() -> bool {
    this_thread().allocation.get() == Allocation::Abandoned
}

/// Of all that the collector has handed out so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_allocated_bytes() -> usize {
    gc::GC_get_total_bytes()
}

/// From now on, each allocation of this thread and of those that it starts collects first. This is
/// for tests of code that holds pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stress_collector() {
    set_mode(Allocation::Stressed);
}

/// Makes the `nth` allocation of this thread from now panic as if the heap were full, or none for
/// 0. This is for tests of code that must stay sound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_fail_allocation(nth: usize) {
    set_mode(
        nth.checked_sub(1)
            .map_or(Allocation::Normal, Allocation::FailingAfter),
    );
}

unsafe fn set_mode(mode: Allocation) {
    this_thread().allocation.set(mode);
    this_thread().lists().for_each(FreeList::clear);
}

/// A scanned, zeroed cell. `size` is a positive multiple of 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc(size: usize) -> *mut u8 {
    match this_thread().free_lists.get(size / GRANULE) {
        Some(list) if !list.is_empty() => list.pop(),
        _ => alloc_slowly(size),
    }
}

/// Moves a value of the runtime's own to the heap.
pub(crate) unsafe fn new_cell<T>(value: T) -> *mut T {
    let cell = llrt_alloc(size_of::<T>().next_multiple_of(GRANULE)).cast::<T>();
    cell.write(value);
    cell
}

#[cold]
#[inline(never)]
unsafe fn alloc_slowly(size: usize) -> *mut u8 {
    let Some(list) = this_thread().free_lists.get(size / GRANULE) else {
        return alloc_padded(size, Contents::Scanned);
    };
    probe_stack();
    if !prepare_collector() {
        return checked(libc::calloc(size, 1).cast());
    }
    this_thread().count_unwiped(BLOCK);
    refill(list, size, kinds::cell_kind(size));
    let cell = list.pop();
    if this_thread().allocation.get() != Allocation::Normal {
        list.clear();
    }
    cell
}

unsafe fn refill(list: &FreeList, size: usize, kind: c_int) {
    pacing::grow_if_due();
    if ARE_SEVERAL.get() && this_thread().allocation.get() == Allocation::Normal {
        libc::keeping_errno(|| list.refill_among_threads(size, kind));
    }
    if list.is_empty() {
        allocate_or_fail(|| {
            list.take_block(size, kind);
            list.first.get().cast()
        });
    }
}

/// A heap that cannot grow is collected before an allocation fails. The collector's own retries
/// will not do: a failure uses them up, and the next allocation would fail on a heap of garbage.
unsafe fn allocate_or_fail(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let object = libc::keeping_errno(&allocate);
    if !object.is_null() {
        return object;
    }
    ceiling::note_failure();
    gc::GC_gcollect();
    checked(allocate())
}

/// Sets memory aside for the code that follows a caught "out of memory", if there is any to spare.
pub(crate) unsafe fn keep_reserve() {
    if RESERVE.load(SeqCst).is_null() && this_thread().allocation.get() == Allocation::Normal {
        probe_stack();
        RESERVE.store(gc::GC_malloc_atomic(RESERVE_BYTES), SeqCst);
    }
}

/// Whether the collector may be used.
unsafe fn prepare_collector() -> bool {
    match this_thread().allocation.get() {
        Allocation::Stressed => gc::GC_gcollect(),
        Allocation::FailingAfter(0) => {
            this_thread().allocation.set(Allocation::Normal);
            fail("out of memory");
        }
        Allocation::FailingAfter(count) => this_thread()
            .allocation
            .set(Allocation::FailingAfter(count - 1)),
        Allocation::Normal | Allocation::Abandoned => {}
    }
    this_thread().allocation.get() != Allocation::Abandoned
}

/// An object that a pointer one past its end keeps alive. It is zeroed if it is scanned.
pub(crate) unsafe fn alloc_padded(size: usize, contents: Contents) -> *mut u8 {
    match this_thread().plain_lists.get(size / GRANULE + 1) {
        Some(list) if contents == Contents::Plain && !list.is_empty() => list.pop(),
        list => alloc_padded_slowly(size, contents, list),
    }
}

#[inline(never)]
unsafe fn alloc_padded_slowly(size: usize, contents: Contents, list: Option<&FreeList>) -> *mut u8 {
    probe_stack();
    if let Some(list) = list.filter(|_| {
        contents == Contents::Plain && this_thread().allocation.get() == Allocation::Normal
    }) {
        this_thread().count_unwiped(BLOCK);
        let bytes = (size + 1).next_multiple_of(GRANULE);
        refill(list, bytes, kinds::plain_cell_kind());
        return list.pop();
    }
    if ARE_SEVERAL.get()
        && size < MOST_BLOCKS * BLOCK
        && this_thread().allocation.get() == Allocation::Normal
    {
        return alloc_by_class(size + 1, contents);
    }
    if !prepare_collector() {
        return checked(libc::calloc(size.max(1), 1).cast());
    }
    if size >= pages::LARGE_ARRAY {
        // The collector's frames would cover the address that an earlier array has left there.
        wipe_stack_now();
    }
    // The new array counts towards the next wipe, which must erase its own address.
    this_thread().count_unwiped(size);
    let old_heap = gc::GC_get_heap_size();
    // Whatever the budget, the heap should not grow by this much while a dead array could make room.
    if size >= HUGE_ARRAY && size >= old_heap / 4 {
        gc::GC_gcollect();
    }
    let kind = match contents {
        Contents::Scanned => kinds::general_kind(),
        Contents::Plain => gc::GC_I_PTRFREE,
    };
    let object = allocate_or_fail(|| gc::GC_malloc_kind(size, kind).cast());
    if size >= pages::LARGE_ARRAY {
        pages::note_large_array(object, size, old_heap);
    }
    object
}

/// A call of the collector for each object would have threads queue for its lock.
unsafe fn alloc_by_class(size: usize, contents: Contents) -> *mut u8 {
    let (thread, (class, size)) = (this_thread(), lists::size_class(size));
    let (list, kind) = match contents {
        Contents::Scanned => (&thread.large_lists[class], kinds::general_kind()),
        Contents::Plain => (&thread.large_plain_lists[class], kinds::plain_cell_kind()),
    };
    thread.count_unwiped(size);
    if list.is_empty() {
        refill(list, size, kind);
    }
    list.pop()
}

/// Panics with "out of memory" if an allocation gave null.
pub(super) unsafe fn checked(object: *mut u8) -> *mut u8 {
    if object.is_null() {
        stop_any_macro(Failure::Memory);
        if !is_collector_abandoned() {
            gc::GC_free(RESERVE.swap(null_mut(), SeqCst));
        }
        // The frames that the panic leaves may be all that holds what has filled the heap.
        this_thread().count_unwiped(WIPE_INTERVAL);
        fail("out of memory");
    }
    object
}
