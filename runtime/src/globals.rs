//! The values of `define`. Each has a static word, which is null or points to the value.
//!
//! Macros have values of their own, which start afresh with each module. Otherwise an expansion
//! would depend on which modules the cache had.

use core::ffi::c_void;
use core::iter::successors;
use core::ptr::null_mut;

use crate::catch::{has_cleanup_for, llrt_pop_cleanup, llrt_push_cleanup};
use crate::heap::new_cell;
use crate::{Global, escape};

/// It keeps the cell alive, since the collector does not scan the words of a JIT.
struct Value {
    word: *mut *mut c_void,
    cell: *mut c_void,
    older: *mut Value,
}

static OF_PROGRAM: Global<*mut Value> = Global::new(null_mut());
static OF_MACROS: Global<*mut Value> = Global::new(null_mut());

/// Comes before the evaluation. Gives false if that is under way already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_begin_global(word: *mut *mut c_void) -> bool {
    // After a caught panic the mark is gone, so the next use tries again.
    unsafe extern "C" fn mark(_: *mut c_void) {}
    let is_fresh = !has_cleanup_for(word.cast());
    llrt_push_cleanup(mark, word.cast());
    is_fresh
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_end_global(word: *mut *mut c_void, cell: *mut c_void) {
    llrt_pop_cleanup();
    let list = values(escape::is_in_macro());
    let older = list.get();
    list.set(new_cell(Value { word, cell, older }));
    *word = cell;
}

fn values(of_macros: bool) -> &'static Global<*mut Value> {
    if of_macros { &OF_MACROS } else { &OF_PROGRAM }
}

/// Sets the words for macros, or for the program. In the REPL the two share their code.
pub(crate) unsafe fn switch(to_macros: bool) {
    let all = |list: &Global<*mut Value>| successors(list.get().as_ref(), |it| it.older.as_ref());
    all(values(!to_macros)).for_each(|value| *value.word = null_mut());
    all(values(to_macros)).for_each(|value| *value.word = value.cell);
}

pub(crate) fn forget_those_of_macros() {
    OF_MACROS.set(null_mut());
}
