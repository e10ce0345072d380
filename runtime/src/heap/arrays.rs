//! Allocates the elements of arrays.

use boehm_gc_sys as gc;

use super::cells::{
    Contents, HUGE_ARRAY, LARGEST_LISTED, alloc_padded, is_collector_abandoned, llrt_alloc,
};
use super::world::with_collector_lock;
use super::{GRANULE, pages};
use crate::Global;
use crate::arch::{this_thread, wipe_stack_now};
use crate::escape::probe_stack;
use crate::panic::fail;

/// More than any machine has. No array is as large, so adding its padding cannot wrap.
const TOO_LARGE: usize = 1 << 47;

/// Where all empty arrays are.
static NO_ELEMENTS: Global<u128> = Global::new(0);

fn array_size(count: usize, element_size: usize) -> usize {
    match count.checked_mul(element_size) {
        Some(size) if size < TOO_LARGE => size,
        _ => fail("out of memory"),
    }
}

/// Zeroed elements that may hold pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc_array(count: usize, element_size: usize) -> *mut u8 {
    let size = array_size(count, element_size);
    if size == 0 {
        NO_ELEMENTS.0.as_ptr().cast()
    } else if size < LARGEST_LISTED {
        llrt_alloc((size + 1).next_multiple_of(GRANULE))
    } else {
        alloc_padded(size, Contents::Scanned)
    }
}

/// Zeroed elements that hold no pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc_plain_array(count: usize, element_size: usize) -> *mut u8 {
    let size = array_size(count, element_size);
    if size == 0 {
        return llrt_alloc_array(count, element_size);
    }
    if size >= pages::LARGE_ARRAY {
        return alloc_large_plain_array(size);
    }
    let elements = alloc_padded(size, Contents::Plain);
    elements.write_bytes(0, size);
    elements
}

/// A vector may never use half of its storage, so fresh pages are left untouched. Pages that were
/// in use before are quicker to zero than to fault in again.
#[inline(never)]
unsafe fn alloc_large_plain_array(size: usize) -> *mut u8 {
    let elements = alloc_padded(size, Contents::Plain);
    if size >= HUGE_ARRAY || this_thread().fresh_array_size.get().is_some() {
        pages::zero_lazily(elements, size);
    } else {
        elements.write_bytes(0, size);
    }
    elements
}

/// A long vector calls this once it has moved. If nothing else holds its old storage, the pages of
/// that are given back before those of the new are used.
///
/// That takes a collection, so the latest large array must be much of the heap. If the heap had
/// room for it, the program is likely to need the old pages again. The array need not be this
/// vector's, so it pays for one collection only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_release_outgrown() {
    if !is_collector_abandoned()
        && this_thread()
            .fresh_array_size
            .take()
            .is_some_and(|size| size >= gc::GC_get_heap_size() / 4)
    {
        probe_stack();
        wipe_stack_now();
        gc::GC_gcollect();
        with_collector_lock(|| pages::release_dead_arrays());
    }
}
