//! Roots for the Rust code of stage 0.

use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::GRANULE;
use super::cells::{checked, is_collector_abandoned, llrt_alloc};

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
        // SAFETY: only this value knows the word.
        unsafe {
            if !is_collector_abandoned() {
                gc::GC_free(self.list.cast());
            }
        }
    }
}
