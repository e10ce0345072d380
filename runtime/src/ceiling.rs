//! Stops the heap short of the end of the address space, as `ulimit -v` sets it.
//!
//! The collector maps memory for its own tables too. If that fails it loses blocks or crashes, even
//! once the heap is free again. So we hold a spare region, and give it up when space runs out:
//!
//! | room for the tables | a page that stays | the last section of the heap | a page that stays |

use boehm_gc_sys as gc;

use crate::arch::PAGE;
use crate::{Global, libc};

const ROOM_FOR_TABLES: usize = 2 << 20;
/// The least by which the collector grows the heap.
const LAST_SECTION: usize = 64 << 10;
const SPARE: usize = ROOM_FOR_TABLES + PAGE + LAST_SECTION + PAGE;

#[derive(Clone, Copy)]
enum State {
    WithoutSpare,
    Growing {
        spare: usize,
    },
    /// The address is that of the last page, since one in the last section would keep a cell alive.
    Stopped {
        last_page: Option<usize>,
    },
}

static STATE: Global<State> = Global::new(State::WithoutSpare);

/// Call it after each growth of the heap.
pub(crate) unsafe fn note_growth(heap_size: usize) {
    match STATE.get() {
        State::WithoutSpare => {
            if let Some(spare) = map(SPARE) {
                STATE.set(State::Growing { spare });
            }
        }
        State::Growing { spare } if !can_map(ROOM_FOR_TABLES) => {
            gc::GC_set_max_heap_size(heap_size);
            libc::munmap(spare, ROOM_FOR_TABLES);
            let last_page = Some(spare + SPARE - PAGE);
            STATE.set(State::Stopped { last_page });
        }
        State::Growing { .. } | State::Stopped { .. } => {}
    }
}

/// Call it after an allocation has failed, and before the collection that may save it.
pub(crate) unsafe fn note_failure() {
    let State::Stopped { last_page } = STATE.get() else {
        return;
    };
    // The collector keeps the end of its latest mapping in a variable that it scans. Mappings go
    // downwards, so that is the address of a cell, which keeps a whole list alive until the next
    // mapping. The last section therefore ends at a page that has no cells.
    if let Some(end) = last_page {
        STATE.set(State::Stopped { last_page: None });
        libc::munmap(end - LAST_SECTION, LAST_SECTION);
        let heap_size = gc::GC_get_heap_size() + gc::GC_get_unmapped_bytes();
        gc::GC_set_max_heap_size(heap_size + LAST_SECTION);
        gc::GC_expand_hp(LAST_SECTION);
    }
    // C code may have freed what stood in the way.
    if can_map(4 * SPARE) {
        STATE.set(State::WithoutSpare);
        gc::GC_set_max_heap_size(0);
    }
}

/// Writable, so that it counts against every kind of limit. Its pages are never touched.
unsafe fn map(size: usize) -> Option<usize> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    libc::mmap(0, size, access, flags, -1, 0).try_into().ok()
}

unsafe fn can_map(size: usize) -> bool {
    map(size).is_some_and(|start| libc::munmap(start, size) == 0)
}
