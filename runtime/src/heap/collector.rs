//! Starts the collector.

use core::ffi::c_int;
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::{cells, marking, pacing, pages, world};
use crate::{ceiling, libc};

/// A smaller heap has few tables, and needs no room kept for them.
const LEAST_FOR_CEILING: usize = 4 << 20;

pub(crate) unsafe fn start_collector() {
    gc::GC_set_all_interior_pointers(1);
    gc::GC_set_handle_fork(1);
    gc::GC_set_markers_count(1);
    gc::GC_set_warn_proc(gc::GC_ignore_warn_proc);
    // Its `GC_` variables are meant for other programs, and some would undo what we rely on.
    let environment = (&raw mut libc::environ).replace(null_mut());
    world::keeping_signals(|| gc::GC_init());
    libc::environ = environment;
    marking::register_kinds();
    gc::GC_set_on_collection_event(on_collection_event);
    gc::GC_set_on_heap_resize(on_heap_resize);
    pacing::start_pacing();
}

/// Call it before the second thread starts. The collector takes its lock from then on.
pub(crate) unsafe fn prepare_for_threads() {
    world::allow_stopping();
    pacing::pace_for_threads();
    gc::GC_allow_register_threads();
}

unsafe extern "C" fn on_collection_event(event: c_int) {
    match event {
        gc::GC_EVENT_START => {
            cells::drop_plain_lists();
            pacing::note_start();
        }
        gc::GC_EVENT_MARK_END => cells::mark_plain_lists(),
        gc::GC_EVENT_END => pacing::note_end(),
        _ => {}
    }
}

unsafe extern "C" fn on_heap_resize(heap_size: usize) {
    pacing::note_growth_due();
    pages::note_growth();
    if heap_size >= LEAST_FOR_CEILING {
        ceiling::note_growth(heap_size);
    }
}
