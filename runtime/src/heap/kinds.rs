//! Our *kinds* of objects. A kind tells the collector how to scan an object, and whether to zero it.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::{BLOCK, GRANULE};
use crate::Global;
use crate::thread::ARE_SEVERAL;

/// Objects up to this size have a kind for each size, whose descriptor saves looking the size up.
/// The collector has room for only 16 kinds.
const LARGEST_WITH_OWN_KIND: usize = 96;

#[derive(Clone, Copy)]
struct Kind {
    number: c_int,
    /// The collector's own free lists for it, by size, up to half a block.
    free_lists: *mut *mut c_void,
}

const NO_KIND: Kind = Kind {
    number: 0,
    free_lists: null_mut(),
};

/// The kind for scanned objects of `16 * index` bytes. The first is for any size.
static SCANNED: [Global<Kind>; LARGEST_WITH_OWN_KIND / GRANULE + 1] =
    [const { Global::new(NO_KIND) }; _];
/// As `GC_I_PTRFREE`, whose free lists we cannot reach.
static PLAIN: Global<Kind> = Global::new(NO_KIND);

unsafe fn new_kind(descriptor: usize) -> Kind {
    let (adds_size, clears_objects) = (false, descriptor != gc::GC_DS_LENGTH);
    let free_lists = gc::GC_new_free_list();
    let number = gc::GC_new_kind(
        free_lists,
        descriptor,
        adds_size.into(),
        clears_objects.into(),
    );
    Kind {
        number: number as c_int,
        free_lists,
    }
}

/// `procedure` is the index of the mark procedure.
pub(super) unsafe fn register_scanned(procedure: usize) {
    for (index, kind) in SCANNED.iter().enumerate() {
        kind.set(new_kind(gc::GC_MAKE_PROC(procedure, index * GRANULE)));
    }
}

/// Only a program with threads needs it.
pub(super) unsafe fn register_plain() {
    PLAIN.set(new_kind(gc::GC_DS_LENGTH));
}

/// The kind for cells of exactly `size` bytes. They are zeroed, and scanned to their end.
pub(super) fn cell_kind(size: usize) -> c_int {
    SCANNED
        .get(size / GRANULE)
        .unwrap_or(&SCANNED[0])
        .get()
        .number
}

/// The same for objects of any size.
pub(super) fn general_kind() -> c_int {
    SCANNED[0].get().number
}

/// The kind for the cells of a free list that hold no pointers.
pub(super) fn plain_cell_kind() -> c_int {
    if ARE_SEVERAL.get() {
        PLAIN.get().number
    } else {
        gc::GC_I_PTRFREE
    }
}

/// The collector may have the rest of a block that a thread has filled. After marking it would walk
/// those cells and clear their marks, though the block may have been recycled.
pub(super) unsafe fn drop_collectors_lists() {
    for kind in SCANNED.iter().chain([&PLAIN]) {
        kind.get()
            .free_lists
            .write_bytes(0, BLOCK / 2 / GRANULE + 1);
    }
}
