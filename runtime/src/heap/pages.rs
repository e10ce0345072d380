//! Tells the system which pages of the heap should be huge, and which it can have back.

use core::ffi::c_void;

use boehm_gc_sys as gc;

use super::pacing::budget;
use super::world::with_collector_lock;
use super::{BLOCK, HUGE_PAGE};
use crate::arch::{PAGE, this_thread};
use crate::{Global, libc};

/// From this size on, the pages of an array are worth a system call.
pub(super) const LARGE_ARRAY: usize = 256 << 10;

/// The start and size of the latest large arrays. The bits of the start are flipped, which hides it
/// from the collector.
static LARGE_ARRAYS: Global<[(usize, usize); 16]> = Global::new([(!0, 0); 16]);

/// Call it after each growth of the heap.
pub(super) unsafe fn note_growth() {
    release_dead_arrays();
    // With a smaller budget, most of a huge page would stay unused.
    if budget() >= HUGE_PAGE {
        // The collector only tells bounds that hold the heap, so the advice may reach other
        // mappings too, whose meaning it does not change.
        let start = gc::GC_least_plausible_heap_addr as usize;
        let end = gc::GC_greatest_plausible_heap_addr as usize;
        advise(start, end, libc::MADV_HUGEPAGE);
    }
}

/// The heap had the size `old_heap` before the array was allocated.
pub(super) unsafe fn note_large_array(array: *mut u8, size: usize, old_heap: usize) {
    let is_fresh = gc::GC_get_heap_size() > old_heap;
    this_thread().fresh_array_size.set(is_fresh.then_some(size));
    with_collector_lock(|| {
        let mut arrays = LARGE_ARRAYS.get();
        arrays.rotate_left(1);
        arrays[arrays.len() - 1] = (!(array as usize), size);
        LARGE_ARRAYS.set(arrays);
    });
    if size >= 2 * HUGE_PAGE {
        advise(array as usize, array as usize + size, libc::MADV_HUGEPAGE);
    }
}

/// Zeroes memory by giving its pages back, so that they cost nothing until they are used.
pub(super) unsafe fn zero_lazily(start: *mut u8, size: usize) {
    let (first, end) = (start as usize, start as usize + size);
    if advise(first, end, libc::MADV_DONTNEED) {
        start.write_bytes(0, start.align_offset(PAGE));
        start.add(size - end % PAGE).write_bytes(0, end % PAGE);
    } else {
        start.write_bytes(0, size);
    }
}

/// If the heap had to grow, what dead arrays have left is too small to be of use: a growing vector
/// leaves such storage behind. The collector would keep its pages for several collections.
/// The caller holds the collector's lock, or another thread could take a block that was seen free.
pub(super) unsafe fn release_dead_arrays() {
    for (hidden, size) in LARGE_ARRAYS.get() {
        let (mut free_from, end) = (!hidden, !hidden + size / BLOCK * BLOCK);
        // Other objects may have taken some of the blocks. A block in use starts inside an object.
        for block in (free_from..end).step_by(BLOCK) {
            if !gc::GC_base(block as *mut c_void).is_null() {
                advise(free_from, block, libc::MADV_DONTNEED);
                free_from = block + BLOCK;
            }
        }
        advise(free_from, end, libc::MADV_DONTNEED);
    }
}

/// Advises on the whole pages between two addresses. Gives whether there were any, and it worked.
unsafe fn advise(start: usize, end: usize, advice: i32) -> bool {
    let (start, end) = (start.next_multiple_of(PAGE), end / PAGE * PAGE);
    start < end && libc::madvise(start, end - start, advice) == 0
}
