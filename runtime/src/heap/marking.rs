//! A mark procedure that traces objects in batches, so that their cache misses overlap.
//!
//! The collector's own loop follows one pointer at a time, and waits for memory at each. Ours is
//! called for an object that a root points to, and traces all that can be reached from it. In each
//! round it prefetches a batch of objects, marks the pointers that it found in the batch before,
//! and only then reads the new batch.
//!
//! It has one stack, so the collector must not mark on several threads.

use core::ffi::c_int;
use core::ptr::null_mut;

use boehm_gc_sys::{self as gc, GC_ms_entry as Entry};

use super::{BLOCK, GRANULE};
use crate::arch::prefetch;
use crate::panic::fail;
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

/// Objects up to this size have a kind for each size, whose descriptor saves looking the size up.
/// The collector has room for only 16 kinds.
const LARGEST_WITH_OWN_KIND: usize = 96;

/// The kind for objects of `16 * index` bytes. The first is for any size.
static KINDS: [Global<c_int>; LARGEST_WITH_OWN_KIND / GRANULE + 1] =
    [const { Global::new(0) }; LARGEST_WITH_OWN_KIND / GRANULE + 1];

/// It is neither static nor on the stack, where its addresses would keep objects alive.
static MARKER: Global<*mut Marker> = Global::new(null_mut());

struct Marker {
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

/// Makes the kinds of the objects that may hold pointers.
pub(super) unsafe fn register_kinds() {
    let marker = libc::calloc(1, size_of::<Marker>()).cast::<Marker>();
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    let stack = libc::mmap(0, FIRST_CAPACITY * size_of::<Entry>(), access, flags, -1, 0);
    if marker.is_null() || stack == -1 {
        fail("out of memory");
    }
    let procedure = gc::GC_new_proc(mark) as usize;
    (*marker).descriptor = gc::GC_MAKE_PROC(procedure, 0);
    (*marker).stack = stack as *mut Entry;
    (*marker).capacity = FIRST_CAPACITY;
    MARKER.set(marker);
    for (index, kind) in KINDS.iter().enumerate() {
        let descriptor = gc::GC_MAKE_PROC(procedure, index * GRANULE);
        let (adds_size, clears_objects) = (false.into(), true.into());
        let free_list = gc::GC_new_free_list();
        kind.set(gc::GC_new_kind(free_list, descriptor, adds_size, clears_objects) as c_int);
    }
}

/// The kind for cells of exactly `size` bytes. They are zeroed, and scanned to their end.
pub(super) fn cell_kind(size: usize) -> c_int {
    KINDS.get(size / GRANULE).unwrap_or(&KINDS[0]).get()
}

/// The same for objects of any size.
pub(super) fn general_kind() -> c_int {
    KINDS[0].get()
}

/// How much has been traced since the last call.
pub(super) unsafe fn take_traced_bytes() -> usize {
    core::mem::take(&mut (*MARKER.get()).traced_bytes)
}

/// Leaves the collector's own stack as it is. `environment` is the object's size, or 0.
unsafe extern "C" fn mark(
    object: *const usize,
    collectors_top: *mut Entry,
    _collectors_limit: *mut Entry,
    environment: usize,
) -> *mut Entry {
    let marker = &mut *MARKER.get();
    let mut top = marker.stack.add(1);
    top.write(Entry {
        mse_start: object,
        mse_descr: marker.descriptor | environment << gc::ENVIRONMENT_SHIFT,
    });
    let mut candidates = 0;
    while top > marker.stack || candidates > 0 {
        let objects = marker.pop_batch(&mut top);
        top = marker.mark_candidates(candidates, top);
        candidates = marker.read_batch(objects);
        if marker.traced_bytes >= BEYOND_CACHE {
            marker.prefetch_marks(candidates);
        }
    }
    collectors_top
}

impl Marker {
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
