//! Starts the collector.

use core::ffi::{c_int, c_uint};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::{guards, kinds, lists, marking, pacing, pages, world};
use crate::cores::llrt_cores;
use crate::thread::ARE_SEVERAL;
use crate::{Global, ceiling, libc};

/// A smaller heap has few tables, and needs no room kept for them.
const LEAST_FOR_CEILING: usize = 4 << 20;

/// What the running collection has given back to the threads' lists.
static RECYCLED_BYTES: Global<usize> = Global::new(0);
/// How many threads mark, once the program has several.
static MARKERS: Global<usize> = Global::new(1);

pub(crate) unsafe fn start_collector() {
    guards::start_guarding();
    gc::GC_set_all_interior_pointers(1);
    gc::GC_set_handle_fork(1);
    MARKERS.set(llrt_cores().min(marking::MOST_MARKERS));
    // Their threads start with the second of the program.
    gc::GC_set_markers_count(MARKERS.get() as c_uint);
    gc::GC_set_warn_proc(gc::GC_ignore_warn_proc);
    // Its `GC_` variables are meant for other programs, and some would undo what we rely on.
    let environment = (&raw mut libc::environ).replace(null_mut());
    world::keeping_signals(|| gc::GC_init());
    libc::environ = environment;
    kinds::register_scanned(marking::register_procedure());
    gc::GC_set_on_collection_event(on_collection_event);
    gc::GC_set_on_heap_resize(on_heap_resize);
    pacing::start_pacing();
}

/// Call it before the second thread starts. The collector takes its lock from then on.
pub(crate) unsafe fn prepare_for_threads() {
    marking::make_markers(MARKERS.get());
    kinds::register_plain();
    ARE_SEVERAL.set(true);
    world::allow_stopping();
    pacing::pace_for_threads(MARKERS.get());
    gc::GC_allow_register_threads();
}

unsafe extern "C" fn on_collection_event(event: c_int) {
    match event {
        gc::GC_EVENT_START => pacing::note_start(),
        gc::GC_EVENT_MARK_START => lists::before_marking(),
        gc::GC_EVENT_MARK_END => RECYCLED_BYTES.set(lists::after_marking()),
        gc::GC_EVENT_END => {
            pacing::note_end();
            // Otherwise the heap would grow when one list runs out, while the others have blocks.
            gc::GC_incr_bytes_allocd(RECYCLED_BYTES.get());
        }
        _ => {}
    }
}

unsafe extern "C" fn on_heap_resize(heap_size: usize) {
    pacing::note_growth_due();
    pages::note_growth();
    guards::note_growth(heap_size);
    if heap_size >= LEAST_FOR_CEILING {
        ceiling::note_growth(heap_size);
    }
}
