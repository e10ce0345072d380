//! The llrl functions on the stack, for the report of a panic or a fault.

use core::ffi::CStr;

use crate::digits::Digits;
use crate::image::Image;
use crate::lines::find_line;
use crate::{Global, libc};

const MOST_FRAMES: usize = 128;

pub static IS_POSSIBLE: Global<bool> = Global::new(true);

/// This does without C's `stderr`, which a program may have closed and set to null.
pub unsafe fn write_parts(parts: &[&[u8]]) {
    for part in parts {
        libc::write(2, part.as_ptr().cast(), part.len());
    }
}

/// An address within the current instruction of each caller, innermost first. `faulted` is the one
/// that a signal has interrupted, if any.
pub unsafe fn callers(faulted: Option<usize>) -> impl ExactSizeIterator<Item = usize> {
    let mut returns = [0; MOST_FRAMES];
    let count = libc::backtrace(returns.as_mut_ptr(), MOST_FRAMES as i32) as usize;
    let within = move |address| address - usize::from(Some(address) != faulted);
    returns.into_iter().take(count).map(within)
}

/// If the address is in llrl code, writes a line and gives the symbol. Only ours have a colon. The
/// place is known with `-g`.
pub unsafe fn write_frame(opening: &[u8], image: &Image, address: usize) -> Option<&'static [u8]> {
    let symbol = image.function_at(address).filter(|it| it.contains(&b':'))?;
    let symbol = symbol.strip_suffix(b"'closure").unwrap_or(symbol);
    let mut pieces = symbol.split(|&byte| byte == b'#');
    write_parts(&[opening, pieces.next()?]);
    for piece in pieces {
        let hash = piece.iter().take_while(|byte| byte.is_ascii_hexdigit());
        write_parts(&[&piece[hash.count()..]]);
    }
    let table = image.section(b".debug_line").unwrap_or_default();
    if let Some(line) = find_line(table, address.wrapping_sub(image.bias) as u64) {
        let slash: &[u8] = if line.folder.is_empty() { b"" } else { b"/" };
        write_parts(&[b" at ", line.folder, slash, line.file, b":"]);
        write_parts(&[Digits::decimal(line.number).as_slice()]);
    }
    write_parts(&[b"\n"]);
    Some(symbol)
}

/// Writes the backtrace if the environment asks for it, and otherwise how to ask.
pub unsafe fn report(faulted: Option<usize>) {
    if !IS_POSSIBLE.get() {
        return;
    }
    let setting = libc::getenv(c"LLRL_BACKTRACE".as_ptr());
    if setting.is_null() || matches!(CStr::from_ptr(setting).to_bytes(), b"" | b"0") {
        return write_parts(&[b"note: run with LLRL_BACKTRACE=1 to see the calls that led here\n"]);
    }
    let callers = callers(faulted);
    let count = callers.len();
    let image = Image::open().filter(|image| count > 0 && image.section(b".symtab").is_some());
    let Some(image) = image else {
        return write_parts(&[b"note: a backtrace needs symbols, /proc and libgcc_s\n"]);
    };
    write_parts(&[b"backtrace, innermost first:\n"]);
    for address in callers {
        let symbol = write_frame(b"  ", &image, address).unwrap_or_default();
        let last_part = symbol.rsplit(|&byte| byte == b'\'').next();
        if last_part.is_some_and(|it| it.starts_with(b"top-level-")) {
            return;
        }
    }
    if count == MOST_FRAMES {
        write_parts(&[b"  ...\n"]);
    }
}
