//! Waiting for another thread, and noticing a wait that can never end.
//!
//! In a deadlock all threads wait, and so does the main one. It therefore wakes now and then to
//! look at the others, who only have to say what they wait for.

use core::cell::Cell;
use core::hint::spin_loop;
use core::ptr::{from_ref, null, null_mut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;

use crate::arch::this_thread;
use crate::futex::{self, Lock};
use crate::heap::{outside_collector, with_collector_lock};
use crate::thread::{self, Thread};

pub(crate) const DEADLOCK: &str = "deadlock: every thread is waiting for another";

/// In nanoseconds: how long the main thread sleeps before its first look, and between later ones.
const FIRST_LOOK: u64 = 20_000_000;
const LATER_LOOKS: u64 = 1_000_000_000;

/// How often a waiter looks for its signal before it sleeps: about as long as waking a thread takes.
const SPINS: usize = 1000;
const WAITS_BETWEEN_SPINS: usize = 32;

/// Only the main thread gets it.
pub(crate) struct Deadlock;

/// Sleeps while the word holds `expected`, and may wake early. The caller needs it to become 0.
///
/// It must not probe the stack: a panic from here would leave a [`Waiter`] in its queue. So its
/// callers probe before they begin.
#[cold]
pub(crate) unsafe fn sleep(word: &AtomicU32, expected: u32) -> Result<(), Deadlock> {
    let thread = this_thread();
    thread.waits.fetch_add(1, SeqCst);
    thread.awaited_word.store(from_ref(word).cast_mut(), SeqCst);
    let mut timeout = thread.is_main().then_some(FIRST_LOOK);
    let outcome = loop {
        outside_collector(|| futex::wait(word, expected, timeout));
        if word.load(SeqCst) != expected || !thread.is_main() {
            break Ok(());
        }
        if is_deadlock() {
            break Err(Deadlock);
        }
        timeout = timeout.map(|last| LATER_LOOKS.min(2 * last));
    };
    thread.awaited_word.store(null_mut(), SeqCst);
    outcome
}

/// One pass could see each thread asleep at a different moment. If a second pass finds them all in
/// the same waits, there was a moment at which all were asleep.
unsafe fn is_deadlock() -> bool {
    let waits_if_asleep = |thread: &Thread| {
        let is_asleep = thread.awaited_word.load(SeqCst).as_ref()?.load(SeqCst) != 0;
        is_asleep.then(|| thread.waits.load(SeqCst))
    };
    let pass = || thread::all().map(waits_if_asleep).sum::<Option<usize>>();
    with_collector_lock(|| {
        let first = pass();
        first.is_some() && first == pass()
    })
}

/// A condition variable: a queue of waiting threads. Zeros are an empty one.
#[repr(transparent)]
pub struct Condition(Lock<Queue>);

struct Queue {
    first: *const Waiter,
    last: *const Waiter,
}

const QUEUED: u32 = 1;

/// It is on the stack of its thread.
struct Waiter {
    /// [`QUEUED`], or 0 once it has been signalled.
    word: AtomicU32,
    previous: Cell<*const Waiter>,
    next: Cell<*const Waiter>,
}

impl Waiter {
    fn is_queued(&self) -> bool {
        self.word.load(SeqCst) == QUEUED
    }

    /// Spinning pays only while the other thread has a processor, so after failures it is seldom tried.
    unsafe fn spin(&self) {
        let failures = &this_thread().failed_spins;
        if failures.get() < 2 || failures.get().is_multiple_of(WAITS_BETWEEN_SPINS) {
            for _ in (0..SPINS).take_while(|_| self.is_queued()) {
                spin_loop();
            }
        }
        failures.set(if self.is_queued() {
            failures.get() + 1
        } else {
            0
        });
    }

    unsafe fn wait(&self, timeout: Option<u64>) -> Result<(), Deadlock> {
        self.spin();
        while self.is_queued() {
            if timeout.is_some() {
                outside_collector(|| futex::wait(&self.word, QUEUED, timeout));
                break;
            }
            sleep(&self.word, QUEUED)?;
        }
        Ok(())
    }
}

impl Queue {
    unsafe fn push(&mut self, waiter: &Waiter) {
        waiter.previous.set(self.last);
        match self.last.as_ref() {
            Some(last) => last.next.set(waiter),
            None => self.first = waiter,
        }
        self.last = waiter;
    }

    /// The waiter's thread may go on at once, and so this is the last use of `waiter`.
    unsafe fn remove(&mut self, waiter: *const Waiter) -> *const AtomicU32 {
        let (previous, next) = ((*waiter).previous.get(), (*waiter).next.get());
        match previous.as_ref() {
            Some(previous) => previous.next.set(next),
            None => self.first = next,
        }
        match next.as_ref() {
            Some(next) => next.previous.set(previous),
            None => self.last = previous,
        }
        let word = &raw const (*waiter).word;
        (*word).store(0, SeqCst);
        word
    }
}

impl Condition {
    pub(crate) const fn new() -> Self {
        Self(Lock::new(Queue {
            first: null(),
            last: null(),
        }))
    }

    /// Joins the queue, and then waits for a signal if `should_wait` says so. With a timeout, in
    /// nanoseconds, it may wake early.
    pub(crate) unsafe fn wait_if(
        &self,
        timeout: Option<u64>,
        should_wait: impl FnOnce() -> bool,
    ) -> Result<(), Deadlock> {
        let waiter = Waiter {
            word: AtomicU32::new(QUEUED),
            previous: Cell::new(null()),
            next: Cell::new(null()),
        };
        self.0.with(|queue| queue.push(&waiter));
        let outcome = if should_wait() {
            waiter.wait(timeout)
        } else {
            Ok(())
        };
        if waiter.is_queued() {
            self.0
                .with(|queue| waiter.is_queued().then(|| queue.remove(&waiter)));
        }
        outcome
    }

    /// Wakes the thread that has waited longest.
    pub(crate) unsafe fn signal(&self) {
        let pop = |queue: &mut Queue| (!queue.first.is_null()).then(|| queue.remove(queue.first));
        if let Some(word) = self.0.with(pop) {
            futex::wake_one(word);
        }
    }

    pub(crate) unsafe fn broadcast(&self) {
        self.0.with(|queue| {
            while !queue.first.is_null() {
                futex::wake_one(queue.remove(queue.first));
            }
        });
    }
}
