//! Allocation on the collected heap.
//!
//! With interior pointers, the collector pads each object by a byte, and its normal kind skips the
//! last word. Cells have exact sizes, so they are of a kind of our own that is scanned to its end.
//! Arrays keep the byte, so that a pointer one past their end holds them. Only scanned objects go
//! on our free lists: the links of a pointer-free list would not be traced.

use core::arch::naked_asm;
use core::ffi::c_int;
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use crate::escape::{Failure, stop_any_macro};
use crate::panic::fail;
use crate::{Global, libc};

const GRANULE: usize = 16;
const PAGE: usize = 4096;
const LARGEST_LISTED: usize = 256;
const FIRST_HEAP: usize = 32 << 20;

/// The free cells of `16 * index` bytes. Each is zero but for its first word, which is the link.
#[unsafe(export_name = "llrt_free_lists")]
pub static FREE_LISTS: [Global<*mut u8>; LARGEST_LISTED / GRANULE + 1] =
    [const { Global::new(null_mut()) }; LARGEST_LISTED / GRANULE + 1];

/// What has been allocated since the stack was last wiped.
static UNWIPED_BYTES: Global<usize> = Global::new(0);
/// Where all empty arrays are.
static NO_ELEMENTS: Global<u128> = Global::new(0);
static EXACT_KIND: Global<c_int> = Global::new(0);
static MODE: Global<Mode> = Global::new(Mode::Normal);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Normal,
    Stressed,
    Abandoned,
}

pub(crate) unsafe fn start_collector() {
    gc::GC_set_all_interior_pointers(1);
    gc::GC_set_handle_fork(1);
    gc::GC_set_warn_proc(gc::GC_ignore_warn_proc);
    // By default it takes over `SIGXCPU` and `SIGPWR`, to stop threads that we do not have.
    gc::GC_set_suspend_signal(libc::__libc_current_sigrtmin() + 6);
    gc::GC_set_thr_restart_signal(libc::__libc_current_sigrtmin() + 5);
    // Its `GC_` variables are meant for other programs, and some would undo what we rely on.
    let environment = (&raw mut libc::environ).replace(null_mut());
    gc::GC_init();
    libc::environ = environment;
    gc::GC_set_on_heap_resize(ask_for_huge_pages);
    gc::GC_expand_hp(FIRST_HEAP);
    gc::GC_set_min_bytes_allocd(FIRST_HEAP / 2);
    // A heap that cannot grow is collected before an allocation fails.
    gc::GC_set_max_retries(1);
    // Between collections a program allocates about as much as it keeps.
    gc::GC_set_free_space_divisor(2);
    EXACT_KIND.set(gc::GC_new_kind(gc::GC_new_free_list(), gc::GC_DS_LENGTH, 1, 1) as c_int);
}

/// Huge pages save most page faults and misses of the TLB. The collector only tells bounds that
/// hold the heap, so the advice may reach other mappings too, whose meaning it does not change.
unsafe extern "C" fn ask_for_huge_pages(_: usize) {
    let start = gc::GC_least_plausible_heap_addr as usize / PAGE * PAGE;
    let end = gc::GC_greatest_plausible_heap_addr as usize;
    libc::madvise(start, end - start, libc::MADV_HUGEPAGE);
}

/// Lets the heap grow by that many bytes from now on or, for `None`, without end.
pub(crate) unsafe fn limit_growth(bytes: Option<usize>) {
    let limit = |bytes| gc::GC_get_heap_size() + gc::GC_get_unmapped_bytes() + bytes;
    gc::GC_set_max_heap_size(bytes.map_or(0, limit));
}

/// Never enters the collector again, because a macro may have been stopped in the middle of it.
pub(crate) fn abandon_collector() {
    set_mode(Mode::Abandoned);
}

/// From now on, each allocation collects first. This is for tests of code that holds pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stress_collector() {
    set_mode(Mode::Stressed);
}

fn set_mode(mode: Mode) {
    MODE.set(mode);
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
        return alloc_padded(size, true);
    };
    if !prepare_collector() {
        return checked(libc::calloc(size, 1).cast());
    }
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + PAGE);
    gc::GC_generic_malloc_many(size, EXACT_KIND.get(), list.0.as_ptr().cast());
    checked(list.get());
    let cell = pop(list);
    if MODE.get() == Mode::Stressed {
        list.set(null_mut());
    }
    cell
}

/// Whether the collector may be used.
unsafe fn prepare_collector() -> bool {
    if MODE.get() == Mode::Stressed {
        gc::GC_gcollect();
    }
    MODE.get() != Mode::Abandoned
}

/// An object that a pointer one past its end keeps alive. It is zeroed if it is scanned.
pub(crate) unsafe fn alloc_padded(size: usize, scanned: bool) -> *mut u8 {
    UNWIPED_BYTES.set(UNWIPED_BYTES.get() + size);
    let object = match (prepare_collector(), scanned) {
        (false, _) => libc::calloc(size.max(1), 1),
        (true, true) => gc::GC_malloc(size),
        (true, false) => gc::GC_malloc_atomic(size),
    };
    checked(object.cast())
}

fn checked(object: *mut u8) -> *mut u8 {
    if object.is_null() {
        // SAFETY: no frame between here and the call of a macro has anything to drop.
        unsafe { stop_any_macro(Failure::Memory) };
        fail("out of memory");
    }
    object
}

fn array_size(count: usize, element_size: usize) -> usize {
    match count.checked_mul(element_size) {
        Some(size) if size < 1 << 47 => size,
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
        alloc_padded(size, true)
    }
}

/// Zeroed elements that hold no pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_alloc_plain_array(count: usize, element_size: usize) -> *mut u8 {
    let size = array_size(count, element_size);
    // To scan one granule costs less than the collector's own way to allocate it.
    if size < GRANULE {
        return llrt_alloc_array(count, element_size);
    }
    let elements = alloc_padded(size, false);
    elements.write_bytes(0, size);
    elements
}

/// Zeroes the 8 KiB below the caller's frame, where finished calls have left stale pointers. It
/// does so once for every 256 KiB of allocation, and changes no register but `r11`.
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub unsafe extern "C" fn llrt_wipe_stack() {
    naked_asm!(
        "cmp qword ptr [rip + {unwiped}], 262144",
        "jb 3f",
        "mov qword ptr [rip + {unwiped}], 0",
        "mov r11d, 1024",
        "2: push 0; dec r11d; jnz 2b",
        "add rsp, 8192",
        "3: ret",
        unwiped = sym UNWIPED_BYTES,
    )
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
