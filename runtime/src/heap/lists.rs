//! A thread's free lists, and their refilling from the collector, a block at a time.
//!
//! With threads, most of the cost is memory that moves between the caches of two processors. So a
//! list then has two more sources, which need no lock:
//!
//! - *Recycled* blocks. One that the thread has filled, and that a collection finds dead, stays the
//!   thread's. We mark all of its cells, so that the collector takes it for full.
//! - *Spare* blocks. A list that is much used takes a run of blocks from the collector at once.
//!
//! Each collection gives back those that have not been used.

use core::ffi::c_int;
use core::iter::successors;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::compiler_fence;

use boehm_gc_sys as gc;

use super::world::without_suspension;
use super::{GRANULE, kinds};
use crate::arch::{known_thread, prefetch, this_thread};
use crate::thread::{self, BLOCK, FreeCell, FreeList, MOST_FILLED, MOST_IN_BLOCK, Thread};

/// A run of this many blocks stays in a processor's second cache until it is used.
const MOST_SPARES: u32 = 31;

/// Some dead blocks go back to the collector, or a list that needs more than before would start the
/// next collection at once.
const RETURNED_ONE_IN: usize = 16;

/// For objects too large for a list of their exact size: the index of a list, and its cells' size.
/// They are the largest of which as many fit in a block, or else whole blocks.
pub(super) fn size_class(size: usize) -> (usize, usize) {
    match BLOCK / size.next_multiple_of(GRANULE) {
        count @ 2.. => (count, BLOCK / count / GRANULE * GRANULE),
        _ => (
            MOST_IN_BLOCK + size.div_ceil(BLOCK),
            size.next_multiple_of(BLOCK),
        ),
    }
}

impl FreeList {
    pub(super) fn is_empty(&self) -> bool {
        self.first.get().is_null()
    }

    pub(super) fn clear(&self) {
        self.first.set(null_mut());
    }

    pub(super) unsafe fn pop(&self) -> *mut u8 {
        let cell = self.first.get();
        prefetch(
            cell.wrapping_byte_add(self.prefetch_distance.get() as usize)
                .cast(),
        );
        self.first.set((*cell).next);
        // Another thread may collect at any moment, and must find the list whole.
        compiler_fence(SeqCst);
        // A link left in the padding of a cell would keep its neighbours alive.
        (*cell).next = null_mut();
        cell.cast()
    }

    /// Gives false if the heap is full. The list then stays empty.
    pub(super) unsafe fn take_block(&self, size: usize, kind: c_int) -> bool {
        if size < BLOCK {
            gc::GC_generic_malloc_many(size, kind, self.first.as_ptr().cast());
        } else if let Some(cell) = gc::GC_malloc_kind(size - 1, kind)
            .cast::<FreeCell>()
            .as_mut()
        {
            cell.next = null_mut();
            compiler_fence(SeqCst);
            self.first.set(cell);
        }
        !self.is_empty()
    }

    /// For a program with threads. The list stays empty if the heap is full.
    pub(super) unsafe fn refill_among_threads(&self, size: usize, kind: c_int) {
        if !self.use_own_block(size, kind) {
            self.take_spares(size, kind);
            self.use_own_block(size, kind);
        }
    }

    /// Moves a recycled or a spare block to the list. Gives false if there is none.
    unsafe fn use_own_block(&self, size: usize, kind: c_int) -> bool {
        without_suspension(|| {
            if let Some(block) = self.recycled.get().as_mut() {
                self.recycled.set(block.next_block);
                // The thread that collected has written that link, and so has it in its cache.
                prefetch(block.next_block.cast());
                link_cells(block, size, kind);
                self.first.set(block);
            } else if let Some(block) = self.spares.get().as_mut() {
                self.spares.set(core::mem::take(&mut block.next_block));
                self.first.set(block);
            } else {
                return false;
            }
            note_filled(self, size);
            true
        })
    }

    /// Takes a run of blocks from the collector. Each run is twice as long as the one before.
    unsafe fn take_spares(&self, size: usize, kind: c_int) {
        // What lies beyond a block may be another thread's.
        self.prefetch_distance.set(0);
        let count = if size < BLOCK {
            self.run_length.get()
        } else {
            0
        };
        self.run_length.set(MOST_SPARES.min(2 * count + 1));
        for _ in 0..=count {
            if !self.take_block(size, kind) {
                break;
            }
            without_suspension(|| {
                let block = self.first.take();
                (*block).next_block = self.spares.replace(block);
            });
        }
    }
}

/// Makes all of a dead block a list of free cells.
unsafe fn link_cells(block: *mut FreeCell, size: usize, kind: c_int) {
    if kind != kinds::plain_cell_kind() {
        block.cast::<u8>().write_bytes(0, size.max(BLOCK));
    }
    let mut next = null_mut();
    for index in (0..(BLOCK / size).max(1)).rev() {
        let cell = block.byte_add(index * size);
        (*cell).next = core::mem::replace(&mut next, cell);
    }
}

unsafe fn note_filled(list: &FreeList, size: usize) {
    let thread = this_thread();
    let count = thread.filled_count.get();
    // When it has to collect, the collector gives one cell, from a block of larger cells. That block
    // must not be cut up for this list.
    if count < MOST_FILLED && gc::GC_size(list.first.get().cast()) == size {
        let block = list.first.get() as usize / BLOCK * BLOCK;
        *thread.filled.get().add(count) = (block as *mut FreeCell, list);
        thread.filled_count.set(count + 1);
    }
}

/// Drops what can be dropped, once the other threads are stopped. They may be in `pop`.
pub(super) unsafe fn before_marking() {
    if thread::ARE_SEVERAL.get() {
        kinds::drop_collectors_lists();
    }
    if let Some(collecting) = known_thread() {
        collecting
            .lists_without_pointers()
            .for_each(FreeList::clear);
    }
    for list in thread::all().flat_map(Thread::lists) {
        list.recycled.take();
        if !list.spares.take().is_null() {
            list.run_length.set(list.run_length.get() / 4);
        }
    }
}

/// Keeps the cells of the threads' lists, and recycles the dead blocks. Gives the bytes of those.
pub(super) unsafe fn after_marking() -> usize {
    // The collector does not follow the links of cells without pointers.
    for list in thread::all().flat_map(Thread::lists_without_pointers) {
        for cell in successors(list.first.get().as_ref(), |cell| cell.next.as_ref()) {
            gc::GC_set_mark_bit(from_ref(cell).cast());
        }
    }
    let mut recycled = 0;
    for thread in thread::all() {
        let indices = (0..thread.filled_count.take()).rev();
        for index in indices.filter(|index| index % RETURNED_ONE_IN != 0) {
            let (block, list) = *thread.filled.get().add(index);
            let header = gc::GC_find_header(block as usize);
            if gc::GC_block_empty(header) != 0 {
                gc::GC_set_hdr_marks(header);
                (*block).next_block = (*list).recycled.replace(block);
                recycled += gc::GC_size(block.cast()).max(BLOCK);
            }
        }
    }
    recycled
}
