//! The report of a fault in C or in unchecked code.

use core::ffi::{CStr, c_char, c_int};

use crate::arch::Context;
use crate::backtrace::{self, write_parts};
use crate::digits::Digits;
use crate::image::Image;
use crate::libc::{self, SignalInfo};
use crate::{output, signal};

pub const FAULTS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "used an invalid address (SIGSEGV)"),
    (libc::SIGBUS, "used an invalid address (SIGBUS)"),
    (libc::SIGILL, "ran an illegal instruction (SIGILL)"),
    (libc::SIGTRAP, "ran into a trap (SIGTRAP)"),
    (libc::SIGFPE, "made an arithmetic fault (SIGFPE)"),
    (libc::SIGABRT, "aborted (SIGABRT)"),
];

pub fn describe(number: c_int) -> &'static [u8] {
    let fault = FAULTS.iter().find(|fault| fault.0 == number);
    fault.map_or("faulted", |fault| fault.1).as_bytes()
}

/// Says what happened and where, unless another process sent the signal, and lets that end us.
pub unsafe fn report_and_die(number: c_int, info: &SignalInfo, context: &Context) {
    if info.code > 0 || info.sender() == libc::getpid() {
        output::flush_all();
        write_parts(&[b"fault: the program ", describe(number)]);
        if matches!(number, libc::SIGSEGV | libc::SIGBUS) && info.code > 0 {
            let address = Digits::new(16, info.address as u64);
            write_parts(&[b", 0x", address.as_slice()]);
        }
        write_parts(&[b"\n"]);
        if let Some(image) = Image::open() {
            write_culprits(&image, context);
        }
    }
    signal::die_of(number);
}

unsafe fn write_culprits(image: &Image, context: &Context) {
    let address = context.instruction_pointer;
    let write_llrl = |opening: &[u8], address| backtrace::write_frame(opening, image, address);
    if write_llrl(b"  in ", address).is_none() {
        let Some(name) = image.function_at(address).or_else(|| in_library(address)) else {
            // After a call of a bad pointer nothing can be unwound, but its return address is left.
            let caller = context.return_address();
            write_llrl(b"  in a call from ", caller.wrapping_sub(1));
            return;
        };
        write_parts(&[b"  in C, ", name, b"\n"]);
        backtrace::callers(Some(address)).find_map(|it| write_llrl(b"  called from ", it));
    }
    backtrace::report(Some(address));
}

/// The function if its library exports it, and otherwise the library.
unsafe fn in_library(address: usize) -> Option<&'static [u8]> {
    let mut found = [0; 4];
    libc::dladdr(address, &mut found);
    let [library, _, function, _] = found;
    let name = [function, library].into_iter().find(|&it| it != 0)?;
    Some(CStr::from_ptr(name as *const c_char).to_bytes())
}
