//! The limits on the heap's size: a macro's allowance, and the end of the address space, as
//! `ulimit -v` sets it. The collector has one setting for both, which only this file changes.
//!
//! The collector maps memory for its own tables too. If that fails it loses blocks or crashes, even
//! once the heap is free again. So we hold a spare region, and give it up when space runs out.

use core::ffi::c_void;

use boehm_gc_sys as gc;

use crate::arch::{PAGE, wipe_stack_now};
use crate::{Global, libc};

const ROOM_FOR_TABLES: usize = 2 << 20;
/// A stopped heap grows again only if much more is free than a new spare region would take.
const ROOM_TO_GO_ON: usize = 4 * ROOM_FOR_TABLES;

#[derive(Clone, Copy)]
enum State {
    WithoutSpare,
    Growing { spare: usize },
    Stopped,
}

static STATE: Global<State> = Global::new(State::WithoutSpare);

/// The most bytes that the address space leaves for the heap, once that is known.
static SPACE_LIMIT: Global<Option<usize>> = Global::new(None);
/// The size to which the running macro may bring the heap.
static MACRO_LIMIT: Global<Option<usize>> = Global::new(None);

/// Changes one of the limits. The lower one holds.
unsafe fn set_limit(limit: &Global<Option<usize>>, bytes: Option<usize>) {
    const UNLIMITED: usize = 0;
    limit.set(bytes);
    let lowest = SPACE_LIMIT.get().into_iter().chain(MACRO_LIMIT.get()).min();
    gc::GC_set_max_heap_size(lowest.unwrap_or(UNLIMITED));
}

/// What the collector compares with its limit: it counts the pages that it has given back, too.
pub(crate) unsafe fn whole_heap_size() -> usize {
    gc::GC_get_heap_size() + gc::GC_get_unmapped_bytes()
}

/// Lets a macro grow the heap by that many bytes from now on. `None` ends that limit.
pub(crate) unsafe fn limit_growth(bytes: Option<usize>) {
    // For a large object the collector wants this much more, to avoid false pointers into it.
    const SLACK: usize = 64 << 20;
    let limit = bytes.map(|bytes| whole_heap_size() + bytes + SLACK);
    set_limit(&MACRO_LIMIT, limit);
}

/// Grows the heap ahead of need, unless that would use much of the address space that is left.
///
/// Mappings go downwards, so while a filler is mapped, the new section ends at an aligned address.
pub(crate) unsafe fn grow_aligned(bytes: usize, alignment: usize) {
    if can_map(4 * bytes + ROOM_TO_GO_ON)
        && let Some(start) = libc::map_fresh(bytes + alignment)
    {
        let end = start + bytes + alignment;
        let filler = (end - 1) / alignment * alignment;
        libc::munmap(start, filler - start);
        gc::GC_expand_hp(bytes);
        libc::munmap(filler, end - filler);
    }
}

/// Call it after each growth of the heap.
pub(crate) unsafe fn note_growth(heap_size: usize) {
    match STATE.get() {
        State::WithoutSpare => {
            if let Some(spare) = libc::map_fresh(ROOM_FOR_TABLES) {
                STATE.set(State::Growing { spare });
            }
        }
        State::Growing { spare } if !can_map(ROOM_FOR_TABLES) => {
            set_limit(&SPACE_LIMIT, Some(heap_size));
            libc::munmap(spare, ROOM_FOR_TABLES);
            STATE.set(State::Stopped);
        }
        State::Growing { .. } | State::Stopped => {}
    }
}

/// Call it after an allocation has failed, and before the collection that may save it.
pub(crate) unsafe fn note_failure() {
    gc::GC_alloc_lock();
    clear_false_root();
    // C code may have freed what stood in the way.
    if matches!(STATE.get(), State::Stopped) && can_map(ROOM_TO_GO_ON) {
        STATE.set(State::WithoutSpare);
        set_limit(&SPACE_LIMIT, None);
    }
    gc::GC_alloc_unlock();
    // The false root has passed through the frames below.
    wipe_stack_now();
}

/// The collector keeps the end of its latest mapping in a variable that it scans. Mappings go
/// downwards, so that is often the address of a cell, which keeps a whole list alive. So we have it
/// map pages until one ends at no object. As a rule the second does, since it ends at the first.
/// If no page can be mapped, the false root stays.
#[inline(never)]
unsafe fn clear_false_root() {
    let page = gc::GC_unix_get_mem(PAGE) as usize;
    if page != 0 {
        if !gc::GC_base((page + PAGE) as *mut c_void).is_null() {
            clear_false_root();
        }
        libc::munmap(page, PAGE);
    }
}

/// The mapping is writable, so that it counts against every kind of limit.
unsafe fn can_map(size: usize) -> bool {
    libc::map_fresh(size).is_some_and(|start| libc::munmap(start, size) == 0)
}
