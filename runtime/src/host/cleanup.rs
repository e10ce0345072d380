//! Leaving nothing behind: temporary files and children go with the compiler, also on a signal.

use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

use crate::arch::Context;
use crate::libc::{self, SignalInfo};
use crate::panic::fail;
use crate::process::wait_for;
use crate::{Global, signal};

struct Temporary {
    path: *mut c_char,
    older: *mut Temporary,
}

static NEWEST: Global<*mut Temporary> = Global::new(null_mut());
/// The process that made the temporaries; its forked workers leave them alone.
static OWNER: Global<c_int> = Global::new(0);
static AWAITED_CHILD: Global<c_int> = Global::new(0);
/// In place of the id of a child that may exist already.
const STARTING: c_int = -1;
static POSTPONED_SIGNAL: Global<c_int> = Global::new(0);
/// Whether the child is the user's program, which decides for itself what a signal does.
static STANDING_IN: Global<bool> = Global::new(false);
/// The signals that came while standing in: bit N - 1 for signal N.
static RECEIVED_SIGNALS: Global<u64> = Global::new(0);

pub(crate) unsafe fn handle_interrupts() {
    OWNER.set(libc::getpid());
    handle_unless_ignored([libc::SIGHUP, libc::SIGINT, libc::SIGTERM]);
    // Unlike ignoring the signal, a handler is not inherited by the program that we run.
    signal::handle(libc::SIGXFSZ, let_write_fail);
    signal::handle(libc::SIGPIPE, let_write_fail);
}

/// A signal that was ignored, as under `nohup`, stays so.
unsafe fn handle_unless_ignored(numbers: impl IntoIterator<Item = c_int>) {
    for number in numbers {
        if signal::action_of(number).handler != libc::SIG_IGN {
            signal::handle(number, on_interrupt);
        }
    }
}

unsafe extern "C" fn let_write_fail(_: c_int, _: &SignalInfo, _: &mut Context) {}

unsafe extern "C" fn on_interrupt(number: c_int, info: &SignalInfo, _: &mut Context) {
    if AWAITED_CHILD.get() == STARTING && libc::getpid() == OWNER.get() {
        return POSTPONED_SIGNAL.set(number);
    }
    if AWAITED_CHILD.get() > 0 && STANDING_IN.get() {
        return relay(number, info, AWAITED_CHILD.get());
    }
    if AWAITED_CHILD.get() > 0 {
        // A child that leads a group takes its own children along.
        if libc::kill(-AWAITED_CHILD.get(), number) != 0 {
            libc::kill(AWAITED_CHILD.get(), number);
        }
        wait_for(AWAITED_CHILD.get());
    }
    llrt_remove_temporaries();
    signal::die_of(number);
}

/// A terminal sends its keys to the whole group, as the program does with `kill(0, ...)`. The
/// program must not get those twice.
unsafe fn relay(number: c_int, info: &SignalInfo, program: c_int) {
    RECEIVED_SIGNALS.set(RECEIVED_SIGNALS.get() | 1 << (number - 1));
    let has_it = if info.code > 0 {
        matches!(number, libc::SIGINT | libc::SIGQUIT)
    } else {
        info.sender() == program
    };
    if !has_it {
        libc::kill(program, number);
    }
}

/// Has a file or folder removed when the compiler ends. Name a folder before its files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_add_temporary(path: *const c_char) {
    let temporary = libc::calloc(1, size_of::<Temporary>()).cast::<Temporary>();
    let (path, older) = (libc::strdup(path), NEWEST.get());
    if temporary.is_null() || path.is_null() {
        fail("out of memory");
    }
    temporary.write_volatile(Temporary { path, older });
    NEWEST.0.as_ptr().write_volatile(temporary);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_remove_temporaries() {
    if libc::getpid() != OWNER.get() {
        return;
    }
    while let Some(temporary) = NEWEST.get().as_ref() {
        libc::remove(temporary.path);
        NEWEST.set(temporary.older);
    }
}

/// Says that the next child is the user's program. Signals then go on to it, and end the compiler
/// only if they end the program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stand_in_for_program() {
    STANDING_IN.set(true);
    handle_unless_ignored([libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM]);
    handle_unless_ignored(libc::__libc_current_sigrtmin()..=libc::__libc_current_sigrtmax());
}

/// Comes before the start of a child, and postpones interrupts until [`llrt_supervise`] knows its
/// id. If the start fails, that must be called with 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_expect_child() {
    AWAITED_CHILD.0.as_ptr().write_volatile(STARTING);
}

/// Waits for a child, and passes on to it any signal that ends us. Returns its exit status, or 128
/// and its signal, or -1 if it is no child.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_supervise(pid: c_int) -> c_int {
    AWAITED_CHILD.0.as_ptr().write_volatile(pid.max(0));
    let postponed = POSTPONED_SIGNAL.0.as_ptr().read_volatile();
    if postponed != 0 {
        libc::raise(postponed);
    }
    let status = if pid > 0 { wait_for(pid) } else { None };
    AWAITED_CHILD.set(0);
    match status {
        Some(status) if status & 0x7f == 0 => status >> 8,
        Some(status) => {
            let number = status & 0x7f;
            // A shell breaks its loop at Ctrl-C only if the command has died of that signal.
            if RECEIVED_SIGNALS.0.as_ptr().read_volatile() & 1 << (number - 1) != 0 {
                llrt_remove_temporaries();
                signal::die_of(number);
            }
            128 + number
        }
        None => -1,
    }
}
