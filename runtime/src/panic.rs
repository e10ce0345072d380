//! The ways in which llrl code ends early. In a macro, each ends only the call.

use core::ffi::{CStr, c_char};
use core::ptr::{null, null_mut};

use crate::escape::{self, Failure, Panic};
use crate::slice::Str;
use crate::{backtrace, libc};

pub(crate) const PANIC_STATUS: i32 = 101;

/// `site` is `file:line` in the user's code, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_panic_at(message: Str, site: *const c_char) -> ! {
    escape::throw(Panic { message, site });
    escape::stop_any_macro(Failure::Panic(message, site));
    libc::fflush(null_mut());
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
    libc::exit(status)
}
