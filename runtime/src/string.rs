//! The ops on strings.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::digits::Digits;
use crate::heap::{Contents, alloc_padded};
pub use crate::slice::Str;
use crate::{bytes, escape};

impl Str {
    /// A new string on the collected heap.
    pub unsafe fn join(parts: &[&[u8]]) -> Self {
        let length = parts.iter().map(|part| part.len()).sum();
        let start = alloc_padded(length, Contents::Plain);
        let mut end = start;
        for part in parts {
            bytes::copy(part, end);
            end = end.add(part.len());
        }
        Self {
            bytes: start,
            length,
        }
    }

    pub(crate) unsafe fn copy_c_string(text: *const c_char) -> Self {
        Self::join(&[CStr::from_ptr(text).to_bytes()])
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_eq(left: Str, right: Str) -> i32 {
    i32::from(bytes::are_equal(left.as_slice(), right.as_slice()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_cmp(left: Str, right: Str) -> i32 {
    bytes::compare(left.as_slice(), right.as_slice()) as i32
}

/// The offset of the part's first occurrence, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_find(part: Str, whole: Str) -> i64 {
    bytes::find(part.as_slice(), whole.as_slice()).map_or(-1, |offset| offset as i64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_concat(left: Str, right: Str) -> Str {
    match (left.length, right.length) {
        (0, _) => right,
        (_, 0) => left,
        _ => Str::join(&[left.as_slice(), right.as_slice()]),
    }
}

/// In a macro, the count of the draw is followed by all 20 digits of the module's hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_genid() -> Str {
    static DRAWS: AtomicU64 = AtomicU64::new(0);
    if !escape::is_in_macro() {
        return Str::join(&[
            b"@",
            Digits::decimal(DRAWS.fetch_add(1, Relaxed) + 1).as_slice(),
        ]);
    }
    let draw = Digits::decimal(escape::SYMBOL_DRAWS.increment());
    let module = Digits::decimal(escape::MODULE_HASH.get());
    let padding = &[b'0'; 20][module.as_slice().len()..];
    Str::join(&[b"@", draw.as_slice(), padding, module.as_slice()])
}
