//! Signals as events: the handler of a watched signal only writes a byte to that signal's pipe.

use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicI32, Ordering};

use crate::arch::Context;
use crate::futex::Lock;
use crate::libc::{self, SignalAction, SignalInfo};
use crate::signal;

/// The numbers below those of the real-time signals.
const STANDARD_SIGNALS: usize = 32;

// A pipe is never closed, since a handler on another thread may be about to write to it. An end is
// 0 until the pipe is made.
static WRITE_ENDS: [AtomicI32; STANDARD_SIGNALS] = [const { AtomicI32::new(0) }; STANDARD_SIGNALS];

struct Slot {
    is_watched: bool,
    read_end: c_int,
    earlier_action: SignalAction,
}

// SAFETY: zeros are a slot that has never been used.
static SLOTS: Lock<[Slot; STANDARD_SIGNALS]> = Lock::new(unsafe { core::mem::zeroed() });

unsafe fn with_slot<T>(number: c_int, work: impl FnOnce(&mut Slot) -> T) -> T {
    SLOTS.with(|slots| work(&mut slots[number as usize]))
}

unsafe extern "C" fn on_signal(number: c_int, _: &SignalInfo, _: &mut Context) {
    if let Some(end) = WRITE_ENDS.get(number as usize) {
        libc::keeping_errno(|| libc::write(end.load(Ordering::Acquire), c"".as_ptr().cast(), 1));
    }
}

/// Gives a descriptor that does not block and has a byte for each arrival of the standard signal,
/// or a negated `errno`: `EEXIST` if the signal is watched already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_watch_signal(number: c_int) -> c_int {
    let Some(write_end) = WRITE_ENDS.get(number as usize) else {
        return -libc::EINVAL;
    };
    with_slot(number, |slot| {
        if slot.is_watched {
            return -libc::EEXIST;
        }
        if write_end.load(Ordering::Acquire) == 0 {
            let mut ends = [-1; 2];
            if libc::pipe2(&mut ends, libc::O_CLOEXEC | libc::O_NONBLOCK) != 0 {
                return -libc::errno();
            }
            slot.read_end = ends[0];
            write_end.store(ends[1], Ordering::Release);
        }
        // What an earlier watch left unread is no event of this one.
        let mut unread = [0u8; 256];
        while libc::read(slot.read_end, unread.as_mut_ptr().cast(), unread.len()) > 0 {}
        slot.is_watched = true;
        slot.earlier_action = signal::action_of(number);
        signal::handle(number, on_signal);
        slot.read_end
    })
}

/// Gives a watched signal its earlier action back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_unwatch_signal(number: c_int) {
    with_slot(number, |slot| {
        libc::sigaction(number, &slot.earlier_action, null_mut());
        slot.is_watched = false;
    });
}
