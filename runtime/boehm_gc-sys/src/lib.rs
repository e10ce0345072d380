//! Bindings to the Boehm collector, version 8.2: parts of `gc.h`, `gc_mark.h` and `gc_inline.h`.

#![no_std]

use core::ffi::{c_char, c_int, c_uint, c_void};

/// A mark descriptor that says: scan this many bytes from the start of the object.
pub const GC_DS_LENGTH: usize = 0;

/// The kind of objects that hold no pointers.
pub const GC_I_PTRFREE: c_int = 0;

/// A mark descriptor that names a mark procedure, and an environment to call it with.
#[allow(non_snake_case)]
pub const fn GC_MAKE_PROC(procedure: usize, environment: usize) -> usize {
    environment << ENVIRONMENT_SHIFT | procedure << GC_DS_TAG_BITS | GC_DS_PROC
}
pub const ENVIRONMENT_SHIFT: usize = GC_LOG_MAX_MARK_PROCS + GC_DS_TAG_BITS;
const GC_DS_PROC: usize = 2;
const GC_DS_TAG_BITS: usize = 2;
const GC_LOG_MAX_MARK_PROCS: usize = 6;

/// Where `hb_flags` and `hb_marks` lie in the header of a block, in Debian's build of 8.2. Other
/// builds may differ, so these are good only for prefetching.
pub const HB_FLAGS_OFFSET: usize = 25;
pub const HB_MARKS_OFFSET: usize = 64;

pub const GC_EVENT_START: c_int = 0;
pub const GC_EVENT_MARK_START: c_int = 1;
pub const GC_EVENT_MARK_END: c_int = 2;
pub const GC_EVENT_END: c_int = 5;

/// An entry of a mark stack: an object and its mark descriptor. The public headers keep it opaque.
/// The fields are those in `private/gc_pmark.h` of 8.2, and in `private/gc_priv.h` of 8.3.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GC_ms_entry {
    pub mse_start: *const usize,
    pub mse_descr: usize,
}

#[allow(non_camel_case_types)]
pub type GC_mark_proc = unsafe extern "C" fn(
    *const usize,
    *mut GC_ms_entry,
    *mut GC_ms_entry,
    usize,
) -> *mut GC_ms_entry;

#[allow(non_camel_case_types)]
pub type GC_fn_type = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

#[repr(C)]
pub struct GC_stack_base {
    pub mem_base: *mut c_void,
}

unsafe extern "C" {
    pub static GC_least_plausible_heap_addr: *mut c_void;
    pub static GC_greatest_plausible_heap_addr: *mut c_void;

    pub fn GC_init();
    pub fn GC_set_handle_fork(enabled: c_int);
    pub fn GC_set_markers_count(count: c_uint);
    pub fn GC_set_suspend_signal(signal: c_int);
    pub fn GC_set_thr_restart_signal(signal: c_int);
    pub fn GC_set_all_interior_pointers(enabled: c_int);
    pub fn GC_set_warn_proc(handler: unsafe extern "C" fn(*mut c_char, usize));
    pub fn GC_ignore_warn_proc(format: *mut c_char, argument: usize);
    pub fn GC_set_on_heap_resize(handler: unsafe extern "C" fn(usize));
    pub fn GC_set_on_collection_event(handler: unsafe extern "C" fn(c_int));
    pub fn GC_expand_hp(bytes: usize) -> c_int;
    pub fn GC_set_max_heap_size(bytes: usize);
    pub fn GC_set_min_bytes_allocd(bytes: usize);
    pub fn GC_set_free_space_divisor(divisor: usize);

    pub fn GC_malloc(bytes: usize) -> *mut c_void;
    pub fn GC_malloc_atomic(bytes: usize) -> *mut c_void;
    pub fn GC_malloc_kind(bytes: usize, kind: c_int) -> *mut c_void;
    pub fn GC_malloc_uncollectable(bytes: usize) -> *mut c_void;
    pub fn GC_free(object: *mut c_void);
    pub fn GC_base(pointer: *mut c_void) -> *mut c_void;
    pub fn GC_get_bytes_since_gc() -> usize;
    pub fn GC_get_total_bytes() -> usize;
    pub fn GC_size(object: *const c_void) -> usize;

    pub fn GC_new_free_list() -> *mut *mut c_void;
    pub fn GC_new_kind(
        free_list: *mut *mut c_void,
        descriptor: usize,
        add_size_to_descriptor: c_int,
        clear_new_objects: c_int,
    ) -> c_uint;
    pub fn GC_new_proc(procedure: GC_mark_proc) -> c_uint;
    pub fn GC_mark_and_push(
        object: usize,
        top: *mut GC_ms_entry,
        limit: *mut GC_ms_entry,
        source: *const usize,
    ) -> *mut GC_ms_entry;
    /// From `private/gc_priv.h`. For an address outside the first block of an object, it gives a
    /// small number.
    pub fn GC_find_header(address: usize) -> *const u8;
    /// These two are from `private/gc_priv.h` too.
    pub fn GC_block_empty(header: *const u8) -> c_int;
    pub fn GC_set_hdr_marks(header: *const u8);
    /// From `private/gcconfig.h`. In a build with `USE_MMAP`, it maps pages as for the heap, or
    /// gives null.
    pub fn GC_unix_get_mem(bytes: usize) -> *mut c_void;
    pub fn GC_incr_bytes_allocd(bytes: usize);
    pub fn GC_generic_malloc_many(bytes: usize, kind: c_int, list: *mut *mut c_void);

    pub fn GC_gcollect();
    pub fn GC_set_mark_bit(object: *const c_void);
    pub fn GC_get_heap_size() -> usize;
    pub fn GC_get_unmapped_bytes() -> usize;

    pub fn GC_add_roots(start: *mut c_void, end: *mut c_void);
    pub fn GC_remove_roots(start: *mut c_void, end: *mut c_void);
    pub fn GC_get_my_stackbottom(bottom: *mut GC_stack_base) -> *mut c_void;
    pub fn GC_set_stackbottom(thread: *mut c_void, bottom: *const GC_stack_base);
    pub fn GC_alloc_lock();
    pub fn GC_alloc_unlock();

    pub fn GC_allow_register_threads();
    pub fn GC_pthread_create(
        thread: *mut usize,
        attributes: *const c_void,
        start: GC_fn_type,
        argument: *mut c_void,
    ) -> c_int;
    pub fn GC_do_blocking(function: GC_fn_type, argument: *mut c_void) -> *mut c_void;
    pub fn GC_register_altstack(
        stack: *mut c_void,
        stack_size: usize,
        altstack: *mut c_void,
        altstack_size: usize,
    );
    pub fn GC_get_push_other_roots() -> Option<unsafe extern "C" fn()>;
    pub fn GC_set_push_other_roots(push: unsafe extern "C" fn());
    pub fn GC_push_all_eager(start: *mut c_void, end: *mut c_void);
}
