//! What the runtime keeps for each thread. `arch::this_thread` finds it.
//!
//! The collector does not scan thread-local storage. So the main thread's record is static, and
//! starts a list of the others, which are on the collected heap.

use core::cell::Cell;
use core::ffi::{c_char, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

use crate::Global;
use crate::slice::Str;

/// One free list for each multiple of 16 bytes up to 256. The first is unused.
pub(crate) const FREE_LISTS: usize = 17;

/// How many objects fit in a block at most, of those that are too large for [`FREE_LISTS`].
pub(crate) const MOST_IN_BLOCK: usize = 15;
/// A larger object comes straight from the collector.
pub(crate) const MOST_BLOCKS: usize = 64;
/// One for each number of objects in a block, from 2 on, and then one for each number of blocks.
pub(crate) const SIZE_CLASSES: usize = 1 + MOST_IN_BLOCK + MOST_BLOCKS;

pub(crate) struct Thread {
    /// The free cells of `16 * index` bytes. Each is zero but for its links.
    pub free_lists: [FreeList; FREE_LISTS],
    /// The same for objects without pointers. These are not zeroed.
    pub plain_lists: [FreeList; FREE_LISTS],
    /// For larger objects, by `heap::lists::size_class`. Only a program with threads uses these.
    pub large_lists: [FreeList; SIZE_CLASSES],
    pub large_plain_lists: [FreeList; SIZE_CLASSES],
    /// The blocks that it has allocated from since the last collection, which may recycle them. The
    /// collector does not scan this array.
    pub filled: Cell<*mut FilledBlock>,
    pub filled_count: Cell<usize>,
    pub allocation: Cell<Allocation>,
    /// What has been allocated since `llrt_wipe_stack` last did its work.
    pub unwiped_bytes: Cell<usize>,
    /// The size of the latest large array, if the heap grew for it.
    pub fresh_array_size: Cell<Option<usize>>,

    /// The stack pointer of the innermost `arch::attempt`, or 0.
    pub catcher: Cell<usize>,
    pub caught: Cell<Option<Panic>>,
    pub innermost_cleanup: Cell<*mut Cleanup>,
    /// How many `isolated` forms are being evaluated.
    pub isolation: Cell<isize>,
    /// The word of the `define` that another thread is computing for this one.
    pub awaited_global: Cell<*const AtomicUsize>,

    /// The newest of the closures that C may call, and the thunk for the next.
    pub open_callbacks: Cell<*mut c_void>,
    pub next_thunk: Cell<usize>,

    /// Whether a `SIGPIPE` would now come from a child's input.
    pub is_writing_to_child: Cell<bool>,
    /// The memory that `getline` reuses, and its size.
    pub line: Cell<*mut u8>,
    pub line_capacity: Cell<usize>,
    pub held_output: Cell<HeldOutput>,

    /// Where its stack begins. It grows downwards.
    pub stack_bottom: Cell<usize>,
    /// How far its stack is in use, while a handler runs on another. Otherwise 0.
    pub stack_top: AtomicUsize,
    /// Whether the collector must not stop it now, and whether that has tried to.
    pub defers_suspension: AtomicBool,
    pub is_suspension_due: AtomicBool,
    /// While it waits with no deadline: the word that has to become 0. Otherwise null.
    pub awaited_word: AtomicPtr<AtomicU32>,
    /// How many such waits it has begun.
    pub waits: AtomicUsize,
    /// How many waits in a row have ended in sleep.
    pub failed_spins: Cell<usize>,
    /// Its neighbours in the list of all threads, which the collector's lock guards.
    previous: Cell<*const Thread>,
    next: Cell<*const Thread>,
}

// SAFETY: another thread uses only the atomics, or else holds a lock or has stopped this thread.
unsafe impl Sync for Thread {}

pub(crate) static MAIN: Thread = Thread::new(Allocation::Normal);

impl Thread {
    pub const fn new(allocation: Allocation) -> Self {
        Self {
            free_lists: [const { FreeList::new() }; FREE_LISTS],
            plain_lists: [const { FreeList::new() }; FREE_LISTS],
            large_lists: [const { FreeList::new() }; SIZE_CLASSES],
            large_plain_lists: [const { FreeList::new() }; SIZE_CLASSES],
            filled: Cell::new(null_mut()),
            filled_count: Cell::new(0),
            allocation: Cell::new(allocation),
            unwiped_bytes: Cell::new(0),
            fresh_array_size: Cell::new(None),
            catcher: Cell::new(0),
            caught: Cell::new(None),
            innermost_cleanup: Cell::new(null_mut()),
            isolation: Cell::new(0),
            awaited_global: Cell::new(null_mut()),
            open_callbacks: Cell::new(null_mut()),
            next_thunk: Cell::new(0),
            is_writing_to_child: Cell::new(false),
            line: Cell::new(null_mut()),
            line_capacity: Cell::new(0),
            held_output: Cell::new(HeldOutput {
                stream: null_mut(),
                bytes: null_mut(),
                length: 0,
            }),
            stack_bottom: Cell::new(0),
            stack_top: AtomicUsize::new(0),
            defers_suspension: AtomicBool::new(false),
            is_suspension_due: AtomicBool::new(false),
            awaited_word: AtomicPtr::new(null_mut()),
            waits: AtomicUsize::new(0),
            failed_spins: Cell::new(0),
            previous: Cell::new(null_mut()),
            next: Cell::new(null_mut()),
        }
    }

    pub fn lists(&self) -> impl Iterator<Item = &FreeList> {
        let scanned = self.free_lists.iter().chain(&self.large_lists);
        scanned.chain(self.lists_without_pointers())
    }

    pub fn lists_without_pointers(&self) -> impl Iterator<Item = &FreeList> {
        self.plain_lists.iter().chain(&self.large_plain_lists)
    }

    /// The caller of this and of the next holds the collector's lock.
    pub unsafe fn enter_list(&self) {
        self.previous.set(&MAIN);
        self.next.set(MAIN.next.replace(self));
        if let Some(next) = self.next.get().as_ref() {
            next.previous.set(self);
        }
    }

    pub unsafe fn leave_list(&self) {
        // A stale pointer to this record must not keep those of other threads alive.
        let (previous, next) = (self.previous.take(), self.next.take());
        (*previous).next.set(next);
        if let Some(next) = next.as_ref() {
            next.previous.set(previous);
        }
    }

    pub fn is_main(&self) -> bool {
        core::ptr::eq(self, &MAIN)
    }

    pub fn count_unwiped(&self, bytes: usize) {
        self.unwiped_bytes.set(self.unwiped_bytes.get() + bytes);
    }
}

/// All threads, the main one first. The caller holds the collector's lock.
pub(crate) unsafe fn all() -> impl Iterator<Item = &'static Thread> {
    core::iter::successors(Some(&MAIN), |thread| thread.next.get().as_ref())
}

/// Whether a second thread has ever been started. Until then, the runtime can do without locks.
/// It is set before that thread exists, and so needs no lock itself.
pub(crate) static ARE_SEVERAL: Global<bool> = Global::new(false);

/// The collector's unit of memory. A block holds small objects of one size, or part of a large one.
pub(crate) const BLOCK: usize = 4096;

/// The start of a block, and the list that had its cells.
pub(crate) type FilledBlock = (*mut FreeCell, *const FreeList);
/// That is 64 MB of small objects. Further blocks are not recycled.
pub(crate) const MOST_FILLED: usize = 16 << 10;

/// Free cells of one size. `heap::lists` has its methods, and says what spare and recycled mean.
pub(crate) struct FreeList {
    pub first: Cell<*mut FreeCell>,
    /// How far beyond a cell `pop` prefetches. The collector sweeps blocks in the order of their
    /// addresses, so the next block is a good guess.
    pub prefetch_distance: Cell<u32>,
    /// How many spare blocks to take next time.
    pub run_length: Cell<u32>,
    /// Two chains of blocks, each by its first cell.
    pub spares: Cell<*mut FreeCell>,
    pub recycled: Cell<*mut FreeCell>,
}

#[repr(C)]
pub(crate) struct FreeCell {
    pub next: *mut FreeCell,
    /// Only in the first cell of a spare or a recycled block.
    pub next_block: *mut FreeCell,
}

impl FreeList {
    const fn new() -> Self {
        Self {
            first: Cell::new(null_mut()),
            prefetch_distance: Cell::new(BLOCK as u32),
            run_length: Cell::new(0),
            spares: Cell::new(null_mut()),
            recycled: Cell::new(null_mut()),
        }
    }
}

/// How a thread allocates.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Allocation {
    Normal,
    /// Each allocation collects first.
    Stressed,
    /// The allocation after that many more fails.
    FailingAfter(usize),
    /// The collector's state may be broken, so memory comes from `calloc`.
    Abandoned,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Panic {
    pub message: Str,
    pub site: *const c_char,
}

/// A closure to call if a panic passes.
pub(crate) struct Cleanup {
    pub code: unsafe extern "C" fn(environment: *mut c_void),
    pub environment: *mut c_void,
    pub outer: *mut Cleanup,
}

/// The start of a print to a standard stream, which `streams` holds back until its end.
#[derive(Clone, Copy)]
pub(crate) struct HeldOutput {
    pub stream: *mut c_void,
    pub bytes: *mut u8,
    pub length: usize,
}
