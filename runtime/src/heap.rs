//! Allocation on the collected heap.
//!
//! With interior pointers, the collector pads each object by a byte, and its normal kind skips the
//! last word. Cells have exact sizes, so they are of a kind of our own that is scanned to its end.
//! Arrays keep the byte, so that a pointer one past their end holds them. The links of a free
//! list of pointer-free objects are not traced, so those lists are dropped at each collection.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use crate::arch::{PAGE, UNWIPED_BYTES, WIPE_INTERVAL};
use crate::escape::{Failure, probe_stack, stop_any_macro};
use crate::panic::fail;
use crate::{Global, ceiling, libc, signal};

/// The collector's unit of size and alignment.
const GRANULE: usize = 16;
/// What the collector gives for one refill of a free list.
const BLOCK: usize = 4096;
/// Objects up to this size come from our own free lists, without a call of the collector.
const LARGEST_LISTED: usize = 256;
/// The least that is allocated between collections. It fits in a processor's second cache.
const NURSERY: usize = 2 << 20;
/// A smaller heap would be mostly rounding.
const LEAST_FOR_HUGE_PAGES: usize = 4 << 20;
/// From this size on, the heap grows more slowly.
const LARGE_HEAP: usize = 128 << 20;
/// From this size on, an array gets fresh pages, which cost nothing until they are used.
const HUGE_ARRAY: usize = 16 << 20;
const RESERVE_BYTES: usize = 64 << 10;
/// What Linux gives a process on x86-64. No array is as large, so adding its padding cannot wrap.
const ADDRESS_SPACE: usize = 1 << 47;

/// The free cells of `16 * index` bytes. Each is zero but for its first word, which is the link.
#[unsafe(export_name = "llrt_free_lists")]
pub static FREE_LISTS: [Global<*mut u8>; LARGEST_LISTED / GRANULE + 1] =
    [const { Global::new(null_mut()) }; LARGEST_LISTED / GRANULE + 1];

/// As [`FREE_LISTS`], for objects without pointers. These are not zeroed.
static PLAIN_LISTS: [Global<*mut u8>; LARGEST_LISTED / GRANULE + 1] =
    [const { Global::new(null_mut()) }; LARGEST_LISTED / GRANULE + 1];

/// The addresses of the latest huge arrays. Their bits are flipped, which hides them from the
/// collector.
static HUGE_ARRAYS: Global<[usize; 3]> = Global::new([0; 3]);

/// Where all empty arrays are.
static NO_ELEMENTS: Global<u128> = Global::new(0);
/// The collector's number for the kind of our cells.
static EXACT_KIND: Global<c_int> = Global::new(0);
static MODE: Global<Mode> = Global::new(Mode::Normal);
/// Memory that is given back when the heap is full, for the code that catches the panic.
static RESERVE: Global<*mut c_void> = Global::new(null_mut());

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Normal,
    /// Each allocation collects first.
    Stressed,
    /// The allocation after that many more fails.
    FailingAfter(usize),
    /// The collector's state may be broken, so memory comes from `calloc`.
    Abandoned,
}

/// Whether the collector has to look for pointers in an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Scanned,
    Plain,
}

pub(crate) unsafe fn start_collector() {
    gc::GC_set_all_interior_pointers(1);
    gc::GC_set_handle_fork(1);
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
    gc::GC_set_on_heap_resize(on_heap_resize);
    gc::GC_set_start_callback(drop_plain_lists);
    gc::GC_expand_hp(NURSERY);
    gc::GC_set_min_bytes_allocd(NURSERY * 3 / 4);
    gc::GC_set_free_space_divisor(1);
    EXACT_KIND.set(gc::GC_new_kind(gc::GC_new_free_list(), gc::GC_DS_LENGTH, 1, 1) as c_int);
}

/// Between collections a program allocates twice what it keeps or, once the heap is large, as much.
///
/// Huge pages save most page faults and misses of the TLB. The collector only tells bounds that
/// hold the heap, so the advice may reach other mappings too, whose meaning it does not change.
unsafe extern "C" fn on_heap_resize(heap_size: usize) {
    gc::GC_set_free_space_divisor(if heap_size < LARGE_HEAP { 1 } else { 2 });
    if heap_size < LEAST_FOR_HUGE_PAGES {
        return;
    }
    ceiling::note_growth(heap_size);
    let start = gc::GC_least_plausible_heap_addr as usize / PAGE * PAGE;
    let end = gc::GC_greatest_plausible_heap_addr as usize;
    libc::madvise(start, end - start, libc::MADV_HUGEPAGE);
}

extern "C" fn drop_plain_lists() {
    PLAIN_LISTS.iter().for_each(|list| list.set(null_mut()));
}

/// Never enters the collector again, because a macro may have been stopped in the middle of it.
pub(crate) fn abandon_collector() {
    set_mode(Mode::Abandoned);
}

/// Of all that the collector has handed out so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_allocated_bytes() -> usize {
    gc::GC_get_total_bytes()
}

/// From now on, each allocation collects first. This is for tests of code that holds pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stress_collector() {
    set_mode(Mode::Stressed);
}

/// Makes the `nth` allocation from now panic as if the heap were full, or none for 0. This is for
/// tests of code that must stay sound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_fail_allocation(nth: usize) {
    set_mode(nth.checked_sub(1).map_or(Mode::Normal, Mode::FailingAfter));
}

fn set_mode(mode: Mode) {
    MODE.set(mode);
    drop_plain_lists();
    for list in &FREE_LISTS {
        list.set(null_mut());
    }
}

/// A scanned, zeroed cell. `size` is a positive multiple of 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc(size: usize) -> *mut u8 {
    match FREE_LISTS.get(size / GRANULE) {
        Some(list) if !list.get().is_null() => pop(list),
        _ => alloc_slowly(size),
    }
}

/// Moves a value of the runtime's own to the heap.
pub(crate) unsafe fn new_cell<T>(value: T) -> *mut T {
    let cell = llrt_alloc(size_of::<T>().next_multiple_of(GRANULE)).cast::<T>();
    cell.write(value);
    cell
}

unsafe fn pop(list: &Global<*mut u8>) -> *mut u8 {
    let cell = list.get();
    // A link left in the padding of a cell would keep its neighbours alive.
    list.set(cell.cast::<*mut u8>().replace(null_mut()));
    cell
}

#[cold]
#[inline(never)]
unsafe fn alloc_slowly(size: usize) -> *mut u8 {
    let Some(list) = FREE_LISTS.get(size / GRANULE) else {
        return alloc_padded(size, Contents::Scanned);
    };
    probe_stack();
    if !prepare_collector() {
        return checked(libc::calloc(size, 1).cast());
    }
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + BLOCK);
    refill(list, size, EXACT_KIND.get());
    let cell = pop(list);
    if MODE.get() != Mode::Normal {
        list.set(null_mut());
    }
    cell
}

unsafe fn refill(list: &Global<*mut u8>, size: usize, kind: c_int) {
    allocate_or_fail(|| {
        gc::GC_generic_malloc_many(size, kind, list.0.as_ptr().cast());
        list.get()
    });
}

/// A heap that cannot grow is collected before an allocation fails. The collector's own retries
/// will not do: a failure uses them up, and the next allocation would fail on a heap of garbage.
unsafe fn allocate_or_fail(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let object = allocate();
    if !object.is_null() {
        return object;
    }
    ceiling::note_failure();
    gc::GC_gcollect();
    checked(allocate())
}

/// Sets memory aside for the code that follows a caught "out of memory", if there is any to spare.
pub(crate) unsafe fn keep_reserve() {
    if RESERVE.get().is_null() && MODE.get() == Mode::Normal {
        probe_stack();
        RESERVE.set(gc::GC_malloc_atomic(RESERVE_BYTES));
    }
}

/// Whether the collector may be used.
unsafe fn prepare_collector() -> bool {
    match MODE.get() {
        Mode::Stressed => gc::GC_gcollect(),
        Mode::FailingAfter(0) => {
            MODE.set(Mode::Normal);
            fail("out of memory");
        }
        Mode::FailingAfter(count) => MODE.set(Mode::FailingAfter(count - 1)),
        Mode::Normal | Mode::Abandoned => {}
    }
    MODE.get() != Mode::Abandoned
}

/// An object that a pointer one past its end keeps alive. It is zeroed if it is scanned.
pub(crate) unsafe fn alloc_padded(size: usize, contents: Contents) -> *mut u8 {
    match PLAIN_LISTS.get(size / GRANULE + 1) {
        Some(list) if contents == Contents::Plain && !list.get().is_null() => pop(list),
        list => alloc_padded_slowly(size, contents, list),
    }
}

#[inline(never)]
unsafe fn alloc_padded_slowly(
    size: usize,
    contents: Contents,
    list: Option<&Global<*mut u8>>,
) -> *mut u8 {
    probe_stack();
    if let Some(list) = list.filter(|_| contents == Contents::Plain && MODE.get() == Mode::Normal) {
        UNWIPED_BYTES.set(UNWIPED_BYTES.get() + BLOCK);
        let bytes = (size + 1).next_multiple_of(GRANULE);
        refill(list, bytes, gc::GC_I_PTRFREE);
        return pop(list);
    }
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + size);
    let is_huge = size >= HUGE_ARRAY && MODE.get() == Mode::Normal;
    if is_huge && size >= gc::GC_get_heap_size() / 4 {
        release_huge_arrays();
    }
    let object = match (prepare_collector(), contents) {
        (false, _) => checked(libc::calloc(size.max(1), 1).cast()),
        (true, Contents::Scanned) => allocate_or_fail(|| gc::GC_malloc(size).cast()),
        (true, Contents::Plain) => allocate_or_fail(|| gc::GC_malloc_atomic(size).cast()),
    };
    if is_huge {
        let [_, second, third] = HUGE_ARRAYS.get();
        HUGE_ARRAYS.set([second, third, !(object as usize)]);
    }
    object
}

/// Gives the pages of dead huge arrays back to the system. The storage that a growing vector leaves
/// behind is too small for its next step, and the collector would keep it for several collections.
unsafe fn release_huge_arrays() {
    let sizes = HUGE_ARRAYS.get().map(|hidden| allocated_size(hidden));
    gc::GC_gcollect();
    for (hidden, size) in HUGE_ARRAYS.get().into_iter().zip(sizes) {
        if size >= HUGE_ARRAY && allocated_size(hidden) == 0 {
            let (start, end) = ((!hidden).next_multiple_of(PAGE), !hidden + size);
            libc::madvise(start, end / PAGE * PAGE - start, libc::MADV_DONTNEED);
        }
    }
}

/// 0 unless an object starts there. It is not inlined, so that no register keeps the address.
#[inline(never)]
unsafe fn allocated_size(hidden: usize) -> usize {
    let start = !hidden as *mut c_void;
    match gc::GC_base(start) == start {
        true => gc::GC_size(start),
        false => 0,
    }
}

/// Panics with "out of memory" if an allocation gave null.
fn checked(object: *mut u8) -> *mut u8 {
    if object.is_null() {
        // SAFETY: no frame between here and the call of a macro has anything to drop.
        unsafe { stop_any_macro(Failure::Memory) };
        if MODE.get() != Mode::Abandoned {
            // SAFETY: nothing else knows the reserve, and the collector ignores a null.
            unsafe { gc::GC_free(RESERVE.0.replace(null_mut())) };
        }
        // The frames that the panic leaves may be all that holds what has filled the heap.
        UNWIPED_BYTES.set(WIPE_INTERVAL);
        fail("out of memory");
    }
    object
}

fn array_size(count: usize, element_size: usize) -> usize {
    match count.checked_mul(element_size) {
        Some(size) if size < ADDRESS_SPACE => size,
        _ => fail("out of memory"),
    }
}

/// Zeroed elements that may hold pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc_array(count: usize, element_size: usize) -> *mut u8 {
    let size = array_size(count, element_size);
    if size == 0 {
        NO_ELEMENTS.0.as_ptr().cast()
    } else if size < LARGEST_LISTED {
        llrt_alloc((size + 1).next_multiple_of(GRANULE))
    } else {
        alloc_padded(size, Contents::Scanned)
    }
}

/// Zeroed elements that hold no pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc_plain_array(count: usize, element_size: usize) -> *mut u8 {
    let size = array_size(count, element_size);
    if size == 0 {
        return llrt_alloc_array(count, element_size);
    }
    let elements = alloc_padded(size, Contents::Plain);
    // Pages that are given back read as zero, and cost nothing until they are used.
    let head = elements.align_offset(PAGE);
    let pages = size.saturating_sub(head) / PAGE * PAGE;
    if size >= HUGE_ARRAY
        && libc::madvise(elements as usize + head, pages, libc::MADV_DONTNEED) == 0
    {
        elements.write_bytes(0, head);
        elements
            .add(head + pages)
            .write_bytes(0, size - head - pages);
    } else {
        elements.write_bytes(0, size);
    }
    elements
}

/// Keeps objects alive for Rust code, whose heap the collector does not scan. It must be made and
/// used on the thread that started the collector.
pub struct Root {
    /// An uncollectable word that points to a list of `[object, rest]`.
    list: *mut *const u8,
}

impl Root {
    pub unsafe fn new() -> Self {
        let list = gc::GC_malloc_uncollectable(size_of::<usize>());
        Self {
            list: checked(list.cast()).cast(),
        }
    }

    pub fn clear(&mut self) {
        // SAFETY: only this value knows the word.
        unsafe { *self.list = null_mut() }
    }

    /// While the link is allocated, `object` is on the stack or in a register.
    pub unsafe fn keep(&mut self, object: *const u8) {
        let link = llrt_alloc(GRANULE);
        link.cast::<[*const u8; 2]>().write([object, *self.list]);
        *self.list = link;
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        if MODE.get() != Mode::Abandoned {
            // SAFETY: only this value knows the word.
            unsafe { gc::GC_free(self.list.cast()) }
        }
    }
}
