//! The ways in which llrl code ends early. In a macro, each ends only the call.

use core::ffi::{CStr, c_char};
use core::ptr::{from_ref, null, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use crate::arch::this_thread;
use crate::escape::{self, Failure};
use crate::slice::Str;
use crate::thread::{Panic, Thread};
use crate::{backtrace, libc, output};

pub(crate) const PANIC_STATUS: i32 = 101;

/// `site` is `file:line` in the user's code, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_panic_at(message: Str, site: *const c_char) -> ! {
    escape::throw(Panic { message, site });
    escape::stop_any_macro(Failure::Panic(message, site));
    claim_exit();
    output::flush_all();
    backtrace::write_parts(&describe_panic(message, site));
    write_error(b"\n");
    backtrace::report(None);
    libc::exit(PANIC_STATUS)
}

pub(crate) unsafe fn describe_panic<'a>(message: Str, site: *const c_char) -> [&'a [u8]; 4] {
    let colon: &[u8] = if message.length == 0 { b"" } else { b": " };
    if site.is_null() {
        return [b"panic", b"", colon, message.as_slice()];
    }
    let site = CStr::from_ptr(site).to_bytes();
    [b"panic at ", site, colon, message.as_slice()]
}

pub(crate) unsafe fn write_error(bytes: &[u8]) {
    backtrace::write_parts(&[bytes]);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_panic(message: Str) -> ! {
    llrt_panic_at(message, null())
}

/// A panic that the runtime raises itself.
#[cold]
pub(crate) fn fail(message: &'static str) -> ! {
    // SAFETY: the message is static.
    unsafe { llrt_panic(Str::borrow(message.as_bytes())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_exit(status: i32) -> ! {
    escape::stop_any_macro(Failure::Exit(status));
    claim_exit();
    libc::exit(status)
}

/// Returns on the first thread that calls it, and on no other. Two must not be in `exit` at once.
pub(crate) unsafe fn claim_exit() {
    static EXITING: AtomicPtr<Thread> = AtomicPtr::new(null_mut());
    let thread = from_ref(this_thread()).cast_mut();
    let first = EXITING.compare_exchange(null_mut(), thread, SeqCst, SeqCst);
    if first.is_err_and(|first| first != thread) {
        loop {
            libc::pause();
        }
    }
}
