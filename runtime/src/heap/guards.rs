//! Keeps the heap away from the multiples of 4 GB.
//!
//! When code stores a small 32-bit number over the low half of a stale pointer, the whole word
//! looks like an address near such a multiple. Nearly every stack has such words, so an object
//! there would never be collected. A *guard* is a mapping that takes those addresses first.
//! An array that is too large to lie between two guards still crosses a multiple.

use crate::{Global, libc};

const FOUR_GB: usize = 1 << 32;
/// How far a guard reaches to each side of its multiple, since the stored number may be negative.
const REACH: usize = 64 << 10;
/// The heap may start just above the first guard, and then grow by nearly 4 GB at once.
const FIRST_GUARDS: usize = 2;
/// The heap has gaps and can double at once, so the guards must be well ahead of its size.
const HEAP_PER_GUARD: usize = FOUR_GB / 4;

/// The multiple that has the first guard. Mappings go downwards, and so do the later guards.
static HIGHEST: Global<usize> = Global::new(0);
/// How many multiples have a guard, or were taken by another mapping.
static COUNT: Global<usize> = Global::new(0);

/// Call it before the collector maps its first heap.
pub(super) unsafe fn start_guarding() {
    if let Some(next_mapping) = libc::map_fresh(REACH) {
        libc::munmap(next_mapping, REACH);
        HIGHEST.set(next_mapping / FOUR_GB * FOUR_GB);
        note_growth(0);
    }
}

/// Call it after each growth of the heap.
pub(super) unsafe fn note_growth(heap_size: usize) {
    while COUNT.get() < FIRST_GUARDS + heap_size / HEAP_PER_GUARD {
        if let Some(start) = HIGHEST.get().checked_sub(COUNT.get() * FOUR_GB + REACH) {
            reserve_if_free(start, 2 * REACH);
        }
        COUNT.set(COUNT.get() + 1);
    }
}

/// Without `MAP_FIXED` the address is a hint: the system picks another if that one is taken.
unsafe fn reserve_if_free(start: usize, size: usize) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    if let Ok(mapped) = usize::try_from(libc::mmap(start, size, libc::PROT_NONE, flags, -1, 0))
        && mapped != start
    {
        libc::munmap(mapped, size);
    }
}
