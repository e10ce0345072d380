//! Decides how much a program allocates between two collections: its *budget*.
//!
//! A larger budget costs memory, and saves time only where collections take much of it. So each
//! collection is timed, and the budget is what would make them a fixed share of the time. Limits
//! that follow the live data keep the heap in proportion to it.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use boehm_gc_sys as gc;

use super::HUGE_PAGE;
use super::marking::take_traced_bytes;
use super::world::with_collector_lock;
use crate::thread::ARE_SEVERAL;
use crate::{Global, ceiling, libc};

/// The aim: the program runs this many times as long as its collections.
const RUNNING_PER_COLLECTING: u64 = 4;
/// The same with threads, which all stand still while one collects.
const RUNNING_PER_PAUSE: u64 = 20;
/// The first heap. It fits in a processor's second cache.
const FIRST_HEAP: usize = 768 << 10;
/// The budget may always reach this for each core, since a deep stack or a large library takes
/// time to scan too.
const ALWAYS_AFFORDABLE: usize = 8 << 20;
/// From this budget on, it is no larger than the live data.
const LARGE_BUDGET: usize = 96 << 20;

static LEAST_BUDGET: Global<usize> = Global::new(FIRST_HEAP * 3 / 4);
/// How many processors the program uses.
static CORES: Global<usize> = Global::new(1);
static BUDGET: Global<usize> = Global::new(0);
/// What the latest collection traced. Objects without pointers are not counted.
static LIVE: Global<usize> = Global::new(0);
static IS_GROWTH_DUE: AtomicBool = AtomicBool::new(false);
/// The budget that the previous collection asked for.
static LAST_WISH: Global<usize> = Global::new(usize::MAX);

/// The time at which the latest collection started, and at which it ended.
static STARTED: Global<u64> = Global::new(0);
static ENDED: Global<u64> = Global::new(0);
/// What was allocated before the running collection, since the one before it.
static ALLOCATED: Global<usize> = Global::new(0);

pub(super) unsafe fn start_pacing() {
    gc::GC_expand_hp(FIRST_HEAP);
    // The heap grows by this fraction of its size. The collector also allows twice this fraction
    // of the live data, which is our lower limit.
    gc::GC_set_free_space_divisor(8);
    set_budget(0);
}

/// Call it once there are several threads, which have another clock.
pub(super) unsafe fn pace_for_threads(cores: usize) {
    CORES.set(cores);
    ENDED.set(now());
}

/// For a program that prefers speed: the budget is at least `bytes`, and at least the live data.
pub(crate) unsafe fn collect_seldom(bytes: usize) {
    LEAST_BUDGET.set(bytes);
    gc::GC_set_free_space_divisor(2);
    set_budget(0);
}

pub(super) fn budget() -> usize {
    BUDGET.get()
}

/// Call it when the heap may have become too small for the budget. The collector's lock may be held.
pub(super) fn note_growth_due() {
    IS_GROWTH_DUE.store(true, Relaxed);
}

/// Makes room for the budget at once. The collector would grow the heap in many small mappings,
/// and the ends of a mapping get no huge pages.
pub(super) unsafe fn grow_if_due() {
    if IS_GROWTH_DUE.load(Relaxed) && IS_GROWTH_DUE.swap(false, Relaxed) {
        let wanted = with_collector_lock(|| LIVE.get() + BUDGET.get());
        let missing = wanted.saturating_sub(ceiling::whole_heap_size());
        let huge_pages = (missing + HUGE_PAGE / 2) / HUGE_PAGE;
        if huge_pages > 0 {
            ceiling::grow_aligned(huge_pages * HUGE_PAGE, HUGE_PAGE);
        }
    }
}

unsafe fn set_budget(bytes: usize) {
    BUDGET.set(bytes.max(LEAST_BUDGET.get()));
    gc::GC_set_min_bytes_allocd(BUDGET.get());
}

pub(super) unsafe fn note_start() {
    STARTED.set(now());
    ALLOCATED.set(gc::GC_get_bytes_since_gc());
}

pub(super) unsafe fn note_end() {
    let now = now();
    // The clock starts again in the child of a fork.
    let running = STARTED.get().saturating_sub(ENDED.0.replace(now));
    LIVE.set(take_traced_bytes());
    let wish = wished_budget(ALLOCATED.get(), running, now - STARTED.get());
    let wish = wish.min(most_budget(LIVE.get()));
    // One costly collection may be chance, and the heap would never shrink again.
    set_budget(wish.min(LAST_WISH.0.replace(wish)));
    note_growth_due();
}

/// The budget that meets the aim, if the program goes on as it did.
fn wished_budget(allocated: usize, running: u64, collecting: u64) -> usize {
    let ratio = if ARE_SEVERAL.get() {
        RUNNING_PER_PAUSE
    } else {
        RUNNING_PER_COLLECTING
    };
    (allocated as f64 * (collecting * ratio) as f64 / running.max(1) as f64) as usize
}

fn most_budget(live: usize) -> usize {
    (live * 2)
        .clamp(ALWAYS_AFFORDABLE * CORES.get(), LARGE_BUDGET)
        .max(live)
}

/// In nanoseconds. A lone thread's processor time does not depend on other processes. Several
/// threads lose all the time that passes while they are stopped.
unsafe fn now() -> u64 {
    let clock = if ARE_SEVERAL.get() {
        libc::CLOCK_MONOTONIC
    } else {
        libc::CLOCK_THREAD_CPUTIME_ID
    };
    let mut time = libc::PreciseTime::default();
    libc::clock_gettime(clock, &mut time);
    time.seconds as u64 * 1_000_000_000 + time.nanoseconds as u64
}
