//! A mark procedure that traces objects in batches, so that their cache misses overlap.
//!
//! The collector's own loop follows one pointer at a time, and waits for memory at each. Ours is
//! called for an object that a root points to, and traces all that can be reached from it. In each
//! round it prefetches a batch of objects, marks the pointers that it found in the batch before,
//! and only then reads the new batch.
//!
//! In a program with threads, the collector shares the roots among several markers.

use core::ptr::null_mut;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use boehm_gc_sys::{self as gc, GC_ms_entry as Entry};

use super::{BLOCK, GRANULE};
use crate::arch::{known_thread, prefetch};
use crate::panic::fail;
use crate::thread::ARE_SEVERAL;
use crate::{Global, libc};

const WORD: usize = size_of::<usize>();
/// A batch is full once it has this many bytes.
const BATCH_BYTES: usize = 2048;
/// A larger object is traced in pieces of this size.
const PIECE_BYTES: usize = 512;
const MOST_WORDS: usize = (BATCH_BYTES + PIECE_BYTES) / WORD;
/// Once a collection has traced this much, the marks are unlikely to be in the processor's cache.
const BEYOND_CACHE: usize = 2 << 20;
/// It must exceed what the collector drops from a stack that overflows, which is 512 entries.
const FIRST_CAPACITY: usize = 16 << 10;

/// More would mostly wait for memory, or for each other.
pub(super) const MOST_MARKERS: usize = 8;

/// They are neither static nor on a stack, where their addresses would keep objects alive.
static MARKERS: [Global<*mut Marker>; MOST_MARKERS] = [const { Global::new(null_mut()) }; _];
static PROCEDURE: Global<usize> = Global::new(0);

struct Marker {
    is_busy: AtomicBool,
    /// Our procedure's descriptor, with an environment of 0.
    descriptor: usize,
    /// The objects that are marked but not yet traced. The first entry is unused.
    stack: *mut Entry,
    capacity: usize,
    /// The descriptors of these entries are lengths.
    batch: [Entry; MOST_WORDS],
    /// The words of a batch that may point into the heap.
    candidates: [usize; MOST_WORDS],
    traced_bytes: usize,
}

/// Makes sure that there are that many markers.
pub(super) unsafe fn make_markers(count: usize) {
    for slot in MARKERS.iter().take(count).filter(|it| it.get().is_null()) {
        let marker = libc::calloc(1, size_of::<Marker>()).cast::<Marker>();
        let stack = libc::map_fresh(FIRST_CAPACITY * size_of::<Entry>());
        let Some(stack) = stack.filter(|_| !marker.is_null()) else {
            fail("out of memory");
        };
        (*marker).descriptor = gc::GC_MAKE_PROC(PROCEDURE.get(), 0);
        (*marker).stack = stack as *mut Entry;
        (*marker).capacity = FIRST_CAPACITY;
        slot.set(marker);
    }
}

unsafe fn markers() -> impl Iterator<Item = *mut Marker> + Clone {
    MARKERS
        .iter()
        .map(Global::get)
        .take_while(|it| !it.is_null())
}

/// Gives the index of our mark procedure.
pub(super) unsafe fn register_procedure() -> usize {
    PROCEDURE.set(gc::GC_new_proc(mark) as usize);
    make_markers(1);
    PROCEDURE.get()
}

/// How much has been traced since the last call.
pub(super) unsafe fn take_traced_bytes() -> usize {
    markers()
        .map(|it| core::mem::take(&mut (*it).traced_bytes))
        .sum()
}

/// Leaves the collector's own stack as it is. `environment` is the object's size, or 0.
unsafe extern "C" fn mark(
    object: *const usize,
    collectors_top: *mut Entry,
    _collectors_limit: *mut Entry,
    environment: usize,
) -> *mut Entry {
    if !ARE_SEVERAL.get() {
        (*MARKERS[0].get()).trace(object, environment);
        return collectors_top;
    }
    // The first is left to the thread that collects, so that it stays in one processor's cache.
    let candidates = markers().cycle().skip(known_thread().is_none().into());
    for marker in candidates {
        if !(*marker).is_busy.swap(true, Acquire) {
            (*marker).trace(object, environment);
            (*marker).is_busy.store(false, Release);
            break;
        }
    }
    collectors_top
}

impl Marker {
    /// Marks all that can be reached from an object.
    unsafe fn trace(&mut self, object: *const usize, environment: usize) {
        let mut top = self.stack.add(1);
        top.write(Entry {
            mse_start: object,
            mse_descr: self.descriptor | environment << gc::ENVIRONMENT_SHIFT,
        });
        let mut candidates = 0;
        while top > self.stack || candidates > 0 {
            let objects = self.pop_batch(&mut top);
            top = self.mark_candidates(candidates, top);
            candidates = self.read_batch(objects);
            if self.traced_bytes >= BEYOND_CACHE {
                self.prefetch_marks(candidates);
            }
        }
    }

    /// Moves objects from the stack to the batch, and gives their number.
    unsafe fn pop_batch(&mut self, top: &mut *mut Entry) -> usize {
        let (mut count, mut bytes) = (0, 0);
        while bytes < BATCH_BYTES && *top > self.stack {
            let start = (**top).mse_start;
            let mut size = self.size_of(**top);
            if size > PIECE_BYTES {
                top.write(range(start.byte_add(PIECE_BYTES), size - PIECE_BYTES));
                size = PIECE_BYTES;
            } else {
                *top = top.sub(1);
            }
            prefetch(start);
            prefetch(start.byte_add(size - WORD));
            *self.batch.get_unchecked_mut(count) = range(start, size);
            count += 1;
            bytes += size;
        }
        self.traced_bytes += bytes;
        count
    }

    /// C code may have made objects with other descriptors. It is safe to scan all of such a one.
    unsafe fn size_of(&self, entry: Entry) -> usize {
        let environment = entry.mse_descr >> gc::ENVIRONMENT_SHIFT;
        let is_ours = entry.mse_descr ^ environment << gc::ENVIRONMENT_SHIFT == self.descriptor;
        if is_ours && environment != 0 {
            environment
        } else if entry.mse_descr.is_multiple_of(WORD) {
            // `GC_DS_LENGTH`, whose tag is 0.
            entry.mse_descr
        } else {
            gc::GC_size(entry.mse_start.cast())
        }
    }

    /// The collector keeps the marks of a block in its header, with a byte for each granule.
    unsafe fn prefetch_marks(&self, count: usize) {
        for &candidate in self.candidates.get_unchecked(..count) {
            let header = gc::GC_find_header(candidate);
            let marks = header.wrapping_add(gc::HB_MARKS_OFFSET);
            prefetch(header.wrapping_add(gc::HB_FLAGS_OFFSET).cast());
            prefetch(marks.wrapping_sub(WORD).cast());
            prefetch(marks.wrapping_add(candidate % BLOCK / GRANULE).cast());
        }
    }

    /// Gives the new top of the stack.
    unsafe fn mark_candidates(&mut self, count: usize, mut top: *mut Entry) -> *mut Entry {
        let depth = top.offset_from_unsigned(self.stack);
        if depth + count >= self.capacity {
            self.grow_stack();
            top = self.stack.add(depth);
        }
        let limit = self.stack.add(self.capacity);
        for candidate in self.candidates.get_unchecked(..count) {
            top = gc::GC_mark_and_push(*candidate, top, limit, candidate);
        }
        top
    }

    /// If this fails, the stack overflows. The collector then finds the dropped entries again, by
    /// tracing every marked object.
    #[cold]
    unsafe fn grow_stack(&mut self) {
        let size = self.capacity * size_of::<Entry>();
        let moved = libc::mremap(self.stack as usize, size, 2 * size, libc::MREMAP_MAYMOVE);
        if moved != -1 {
            self.stack = moved as *mut Entry;
            self.capacity *= 2;
        }
    }

    /// Finds the candidates in the first `objects` of the batch, and gives their number.
    unsafe fn read_batch(&mut self, objects: usize) -> usize {
        let least = gc::GC_least_plausible_heap_addr as usize;
        let span = gc::GC_greatest_plausible_heap_addr as usize - least;
        let mut count = 0;
        for object in self.batch.get_unchecked(..objects) {
            let (mut next, end) = (
                object.mse_start,
                object.mse_start.byte_add(object.mse_descr),
            );
            while next < end {
                // Without a branch, since no processor can predict which words are pointers.
                let word = next.read();
                *self.candidates.get_unchecked_mut(count) = word;
                count += usize::from(word.wrapping_sub(least) <= span);
                next = next.add(1);
            }
        }
        count
    }
}

fn range(start: *const usize, bytes: usize) -> Entry {
    Entry {
        mse_start: start,
        mse_descr: bytes | gc::GC_DS_LENGTH,
    }
}
