//! Starts the collector.

use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::{cells, marking, pacing, pages};
use crate::{ceiling, libc, signal};

/// A smaller heap has few tables, and needs no room kept for them.
const LEAST_FOR_CEILING: usize = 4 << 20;

pub(crate) unsafe fn start_collector() {
    gc::GC_set_all_interior_pointers(1);
    gc::GC_set_handle_fork(1);
    gc::GC_set_markers_count(1);
    gc::GC_set_warn_proc(gc::GC_ignore_warn_proc);
    // It takes over two signals, to stop threads that we do not have. They get their actions back.
    let [suspend, restart] = [6, 5].map(|offset| libc::__libc_current_sigrtmin() + offset);
    gc::GC_set_suspend_signal(suspend);
    gc::GC_set_thr_restart_signal(restart);
    let actions = [suspend, restart].map(|number| (number, signal::action_of(number)));
    // Its `GC_` variables are meant for other programs, and some would undo what we rely on.
    let environment = (&raw mut libc::environ).replace(null_mut());
    gc::GC_init();
    libc::environ = environment;
    for (number, action) in actions {
        libc::sigaction(number, &action, null_mut());
    }
    marking::register_kinds();
    gc::GC_set_start_callback(cells::drop_plain_lists);
    gc::GC_set_on_heap_resize(on_heap_resize);
    pacing::start_pacing();
}

unsafe extern "C" fn on_heap_resize(heap_size: usize) {
    pacing::note_growth_due();
    pages::note_growth();
    if heap_size >= LEAST_FOR_CEILING {
        ceiling::note_growth(heap_size);
    }
}
