//! The mutexes and atomic integers of llrl code, and its condition variables.

use core::ffi::c_void;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::SeqCst;

use crate::arch::{self, Code};
use crate::escape::probe_stack;
use crate::futex::Mutex;
use crate::heap;
use crate::panic::fail;
use crate::waiting::{self, Condition, DEADLOCK};

/// It panics, without the mutex, in a deadlock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_lock(mutex: &Mutex) {
    mutex.lock_with(|word, held| {
        if waiting::sleep(word, held).is_err() {
            fail(DEADLOCK);
        }
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_unlock(mutex: &Mutex) {
    mutex.unlock();
}

/// Gives up the mutex until the condition is signalled, or for so many nanoseconds unless that is
/// negative. It panics, with the mutex, in a deadlock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_await(nanoseconds: i64, mutex: &Mutex, condition: &Condition) {
    probe_stack();
    let outcome = condition.wait_if(nanoseconds.try_into().ok(), || {
        mutex.unlock();
        true
    });
    llrt_lock(mutex);
    if outcome.is_err() {
        fail(DEADLOCK);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_signal(condition: &Condition) {
    condition.signal();
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_broadcast(condition: &Condition) {
    condition.broadcast();
}

/// Calls a closure that only waits in C. Collections meanwhile need not stop this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_block(code: Code, environment: *mut c_void) {
    probe_stack();
    heap::outside_collector(|| arch::call_closure(environment, code));
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_atomic_load(atomic: &AtomicI64) -> i64 {
    atomic.load(SeqCst)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_atomic_store(value: i64, atomic: &AtomicI64) {
    atomic.store(value, SeqCst);
}

/// Gives the old value.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_atomic_add(value: i64, atomic: &AtomicI64) -> i64 {
    atomic.fetch_add(value, SeqCst)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_atomic_compare_and_set(old: i64, new: i64, atomic: &AtomicI64) -> bool {
    atomic.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
}
