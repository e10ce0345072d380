//! Sleeping until a word changes, and the lock that guards the runtime's own data.

use core::cell::UnsafeCell;
use core::hint::spin_loop;
use core::ptr::{from_ref, null};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::libc::{self, PreciseTime};
use crate::thread::ARE_SEVERAL;

/// How often a thread looks at a word before it sleeps. That takes less time than two system calls.
const SPINS: usize = 100;

/// Sleeps if the word holds `expected`, for at most so many nanoseconds. It may wake early.
pub(crate) unsafe fn wait(word: &AtomicU32, expected: u32, nanoseconds: Option<u64>) {
    let timeout = nanoseconds.map(PreciseTime::from_nanoseconds);
    let timeout = timeout.as_ref().map_or(null(), from_ref);
    libc::keeping_errno(|| {
        let operation = libc::FUTEX_WAIT_PRIVATE;
        libc::syscall(libc::SYS_futex, word.as_ptr(), operation, expected, timeout)
    });
}

/// Wakes a thread that sleeps on the word. Its memory need not exist any more.
pub(crate) unsafe fn wake_one(word: *const AtomicU32) {
    libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE_PRIVATE, 1);
}

/// Asks the kernel, which reports an address that it cannot read, and does not fault. The question
/// is a wait that ends at once, whatever the word holds.
pub(crate) unsafe fn is_readable(address: usize) -> bool {
    let (unlikely, no_time) = (0x5a5a_a5a5_u32, PreciseTime::default());
    libc::keeping_errno(|| {
        let operation = libc::FUTEX_WAIT_PRIVATE;
        libc::syscall(libc::SYS_futex, address, operation, unlikely, &no_time) == 0
            || libc::errno() != libc::EFAULT
    })
}

/// The mutex of Drepper's "Futexes Are Tricky". Zeros are an unlocked one.
#[repr(transparent)]
pub struct Mutex(AtomicU32);

const UNLOCKED: u32 = 0;
const LOCKED: u32 = 1;
/// Locked, and a thread may be asleep on it.
const CONTENDED: u32 = 2;

impl Mutex {
    /// `sleep` does as [`wait`] does. The mutexes of llrl code also look for a deadlock there.
    pub(crate) fn lock_with(&self, sleep: impl Fn(&AtomicU32, u32)) {
        let try_lock = || self.0.compare_exchange(UNLOCKED, LOCKED, Acquire, Relaxed);
        for _ in 0..SPINS {
            if self.0.load(Relaxed) == UNLOCKED && try_lock().is_ok() {
                return;
            }
            spin_loop();
        }
        while self.0.swap(CONTENDED, Acquire) != UNLOCKED {
            sleep(&self.0, CONTENDED);
        }
    }

    pub(crate) unsafe fn unlock(&self) {
        if self.0.swap(UNLOCKED, Release) == CONTENDED {
            wake_one(&self.0);
        }
    }
}

/// A value that all threads use.
#[repr(C)]
pub(crate) struct Lock<T> {
    mutex: Mutex,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder of the mutex reaches the value.
unsafe impl<T> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self {
            mutex: Mutex(AtomicU32::new(UNLOCKED)),
            value: UnsafeCell::new(value),
        }
    }

    /// `work` must neither panic nor allocate on the collected heap, or the lock could stay held.
    pub unsafe fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        if !ARE_SEVERAL.get() {
            return work(&mut *self.value.get());
        }
        self.mutex.lock_with(|word, held| wait(word, held, None));
        let result = work(&mut *self.value.get());
        self.mutex.unlock();
        result
    }
}
