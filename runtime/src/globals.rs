//! The values of `define`. Each has a static word, which is null or points to the value.
//!
//! A value that threads cannot share is the main thread's, outside `isolated`. Once there is other
//! code, the word of such a value is *hidden*: its sign bit is set, so that each use comes here.
//!
//! Macros have values of their own, which start afresh with each module. Otherwise an expansion
//! would depend on which modules the cache had.

use core::ffi::c_void;
use core::iter::successors;
use core::ptr::null_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Release};

use crate::Global;
use crate::arch::this_thread;
use crate::catch::{llrt_pop_cleanup, llrt_push_cleanup, take_cleanup};
use crate::escape::{self, probe_stack};
use crate::futex::Lock;
use crate::heap::new_cell;
use crate::panic::fail;
use crate::thread::Thread;
use crate::waiting::{Condition, DEADLOCK};

const HIDDEN: usize = 1 << 63;

/// The value of a `define`. It keeps the cell alive, since the collector does not scan the words of a JIT.
struct Value {
    word: *const AtomicUsize,
    is_shareable: bool,
    /// The thread that computes it.
    owner: *const Thread,
    cell: *mut c_void,
    older: *mut Value,
}

struct Values {
    under_way: *mut Value,
    of_program: *mut Value,
    of_macros: *mut Value,
}

static VALUES: Lock<Values> = Lock::new(Values {
    under_way: null_mut(),
    of_program: null_mut(),
    of_macros: null_mut(),
});
/// An evaluation has ended, with a value or a panic.
static ENDED: Condition = Condition::new();
static IS_HIDING: Global<bool> = Global::new(false);

/// What [`llrt_begin_global`] finds. `std/internal/once` has the same numbers.
#[repr(u8)]
#[derive(PartialEq)]
pub enum Start {
    Ready = 0,
    /// The caller has to compute the value, and give it to [`llrt_end_global`].
    Evaluate = 1,
    Cycle = 2,
    NotShareable = 3,
}

unsafe fn list<'a>(newest: *mut Value) -> impl Iterator<Item = &'a Value> {
    successors(newest.as_ref(), |value| value.older.as_ref())
}

impl Value {
    unsafe fn publish(&self) {
        let is_hidden = !self.is_shareable && IS_HIDING.get();
        let mark = if is_hidden { HIDDEN } else { 0 };
        (*self.word).store(self.cell as usize | mark, Release);
    }
}

impl Values {
    fn finished(&mut self, of_macros: bool) -> &mut *mut Value {
        match of_macros {
            true => &mut self.of_macros,
            false => &mut self.of_program,
        }
    }

    unsafe fn owner_of(&self, word: *const AtomicUsize) -> Option<&'static Thread> {
        let value = list(self.under_way).find(|value| value.word == word)?;
        value.owner.as_ref()
    }

    /// Gives `None` if the caller has to wait for another thread.
    unsafe fn try_begin(&mut self, value: *mut Value) -> Option<Start> {
        let (thread, word) = (this_thread(), (*value).word);
        thread.awaited_global.set(null_mut());
        if (*word).load(Acquire) != 0 {
            return Some(Start::Ready);
        }
        let Some(owner) = self.owner_of(word) else {
            (*value).older = core::mem::replace(&mut self.under_way, value);
            return Some(Start::Evaluate);
        };
        let mut awaited = successors(Some(owner), |it| self.owner_of(it.awaited_global.get()));
        if awaited.any(|it| core::ptr::eq(it, thread)) {
            return Some(Start::Cycle);
        }
        thread.awaited_global.set(word);
        None
    }

    unsafe fn remove_under_way(&mut self, value: *mut Value) {
        let mut link = &raw mut self.under_way;
        while !(*link).is_null() && *link != value {
            link = &raw mut (**link).older;
        }
        if *link == value {
            *link = (*value).older;
        }
    }
}

/// Comes before the use of a word that is null or hidden. It waits while another thread computes
/// the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_begin_global(word: &AtomicUsize, is_shareable: bool) -> Start {
    let thread = this_thread();
    if !is_shareable && (!thread.is_main() || thread.isolation.get() > 0) {
        return Start::NotShareable;
    }
    if word.load(Acquire) != 0 {
        return Start::Ready;
    }
    probe_stack();
    let value = new_cell(Value {
        word,
        is_shareable,
        owner: thread,
        cell: null_mut(),
        older: null_mut(),
    });
    llrt_push_cleanup(abandon, value.cast());
    let mut start = None;
    while start.is_none() {
        // Trying from within the queue, it cannot miss the end of an evaluation.
        let has_to_wait = || {
            start = VALUES.with(|values| values.try_begin(value));
            start.is_none()
        };
        if ENDED.wait_if(None, has_to_wait).is_err() {
            fail(DEADLOCK);
        }
    }
    if start != Some(Start::Evaluate) {
        llrt_pop_cleanup();
    }
    start.unwrap_or(Start::Ready)
}

/// After a caught panic, the next use tries again.
unsafe extern "C" fn abandon(value: *mut c_void) {
    VALUES.with(|values| {
        this_thread().awaited_global.set(null_mut());
        values.remove_under_way(value.cast());
    });
    ENDED.broadcast();
}

/// Ends the innermost evaluation of this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_end_global(cell: *mut c_void) {
    let value = take_cleanup().environment.cast::<Value>();
    VALUES.with(|values| {
        values.remove_under_way(value);
        (*value).cell = cell;
        (*value).older = core::mem::replace(values.finished(escape::is_in_macro()), value);
        (*value).publish();
    });
    ENDED.broadcast();
}

/// The cell of a word that is ready, hidden or not.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_global_cell(word: &AtomicUsize) -> usize {
    word.load(Acquire) & !HIDDEN
}

/// Enters `isolated` for a step of 1, and leaves it for -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_isolate(step: isize) {
    if !IS_HIDING.get() {
        hide_unshareable();
    }
    this_thread().isolation.update(|depth| depth + step);
}

/// Call it while there is still one thread.
#[cold]
pub(crate) unsafe fn hide_unshareable() {
    probe_stack();
    IS_HIDING.set(true);
    VALUES.with(|values| list(*values.finished(escape::is_in_macro())).for_each(|it| it.publish()));
}

/// Sets the words for macros, or for the program. In the REPL the two share their code.
pub(crate) unsafe fn switch(to_macros: bool) {
    VALUES.with(|values| {
        list(*values.finished(!to_macros)).for_each(|value| (*value.word).store(0, Release));
        list(*values.finished(to_macros)).for_each(|value| value.publish());
    });
}

pub(crate) unsafe fn forget_those_of_macros() {
    VALUES.with(|values| values.of_macros = null_mut());
}
