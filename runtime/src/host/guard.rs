//! The guarded call of a macro.
//!
//! A macro that panics, faults, exits, or uses up its stack, memory or time is left by a jump back
//! to its caller, who gets a description. It may have been inside the collector, so the collector
//! is never used again: the compiler reports the failure and ends.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

pub use crate::arch::Entry;
use crate::arch::{Context, enter_macro, this_thread};
use crate::ceiling::limit_growth;
use crate::digits::Digits;
use crate::escape::*;
use crate::heap::abandon_collector;
use crate::libc::{self, SignalInfo, Time, Timer};
use crate::number::llrt_i64_to_string;
use crate::panic::describe_panic;
use crate::string::Str;
use crate::system::llrt_time;
use crate::{Global, fault, globals, signal};

/// How far one call may grow the heap.
const MOST_BYTES: usize = 512 << 20;

/// For how many ticks past its time a macro may go on while it is inside a library.
const TICKS_OF_GRACE: u64 = 100;

static LATE_TICKS: Global<u64> = Global::new(0);
/// When the timer was last set, in seconds.
static TIMER_SET: Global<f64> = Global::new(0.0);
/// Calls that start within this many microseconds share the timer, which allows for that.
const TIMER_SHARED: i64 = 10_000;
static REAL_OUTPUT: Global<c_int> = Global::new(-1);

/// Until [`llrt_end_macros`], standard output goes to standard error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_begin_macros() {
    COMPILER_PID.set(libc::getpid());
    signal::handle(libc::SIGPROF, on_tick);
    libc::fflush(libc::stdout);
    REAL_OUTPUT.set(libc::fcntl(1, libc::F_DUPFD_CLOEXEC, 3));
    libc::dup2(2, 1);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_end_macros() {
    set_timer(0);
    TIMER_SET.set(0.0);
    libc::dup2(REAL_OUTPUT.get(), 1);
    libc::close(REAL_OUTPUT.get());
}

/// Restarts the counters and the globals of macros, for the module whose path has this hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_begin_module(hash: u64) {
    MODULE_HASH.set(hash);
    SYMBOL_DRAWS.set(0);
    SEED_DRAWS.set(0);
    globals::forget_those_of_macros();
}

/// Calls a macro, with `seconds` of CPU time or, for 0, no limit. Returns an empty string if the
/// macro returned, and otherwise what it did instead, in words that follow its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_call_macro(
    entry: Entry,
    result: *mut c_void,
    call: *const c_void,
    seconds: u32,
) -> Str {
    FAILURE.set(None);
    LATE_TICKS.set(0);
    limit_growth(Some(MOST_BYTES));
    let now = llrt_time();
    if !(0.0..TIMER_SHARED as f64 / 1e6).contains(&(now - TIMER_SET.get())) {
        set_timer(seconds);
        TIMER_SET.set(now);
    }
    let thread = this_thread();
    let (catcher, isolation) = (thread.catcher.take(), thread.isolation.take());
    globals::switch(true);
    enter_macro(result, call, entry);
    globals::switch(false);
    thread.catcher.set(catcher);
    thread.isolation.set(isolation);
    limit_growth(None);
    libc::fflush(libc::stdout);
    match FAILURE.get() {
        None => Str::EMPTY,
        Some(failure) => {
            abandon_collector();
            describe(failure, seconds)
        }
    }
}

unsafe fn set_timer(seconds: u32) {
    let timer = Timer {
        interval: Time {
            seconds: 0,
            microseconds: 1000,
        },
        first: Time {
            seconds: seconds.into(),
            microseconds: if seconds == 0 { 0 } else { TIMER_SHARED },
        },
    };
    libc::setitimer(libc::ITIMER_PROF, &timer, null_mut());
}

/// Prefers to stop a late macro in its own code, where it holds no lock of libc.
unsafe extern "C" fn on_tick(_: c_int, _: &SignalInfo, context: &mut Context) {
    let in_library = || libc::dladdr(context.instruction_pointer, &mut [0; 4]) != 0;
    if is_in_macro() && (!in_library() || LATE_TICKS.increment() > TICKS_OF_GRACE) {
        stop_macro_after_signal(Failure::Timeout, context);
    }
}

unsafe fn describe(failure: Failure, seconds: u32) -> Str {
    match failure {
        Failure::Panic(message, site) => {
            let [start, site, colon, message] = describe_panic(message, site);
            Str::join(&[b"ended in a ", start, site, colon, message])
        }
        Failure::Exit(status) => {
            let status = llrt_i64_to_string(10, status.into());
            Str::join(&[b"tried to exit with status ", status.as_slice()])
        }
        Failure::Fault(number) => Str::borrow(fault::describe(number)),
        Failure::Overflow => Str::borrow(b"overflowed its stack"),
        Failure::Memory => Str::borrow(b"ran out of memory; one call may take 512 MiB"),
        Failure::Timeout => Str::join(&[
            b"used over ",
            Digits::decimal(seconds.into()).as_slice(),
            b" s of CPU time, the limit that `--macro-timeout` sets",
        ]),
    }
}
