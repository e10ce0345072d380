//! The ops on strings.

use core::ffi::{CStr, c_char};

use crate::Global;
use crate::digits::Digits;
use crate::escape;
use crate::heap::{Contents, alloc_padded};
pub use crate::slice::Str;

impl Str {
    /// A new string on the collected heap.
    pub unsafe fn join(parts: &[&[u8]]) -> Self {
        let length = parts.iter().map(|part| part.len()).sum();
        let bytes = alloc_padded(length, Contents::Plain);
        let mut end = bytes;
        for part in parts {
            end.copy_from_nonoverlapping(part.as_ptr(), part.len());
            end = end.add(part.len());
        }
        Self { bytes, length }
    }

    pub(crate) unsafe fn copy_c_string(text: *const c_char) -> Self {
        Self::join(&[CStr::from_ptr(text).to_bytes()])
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_eq(left: Str, right: Str) -> i32 {
    // Most strings of one length differ at once. That also keeps the dangling pointer of an empty
    // string from `memcmp`, which is slow with it.
    let (left, right) = (left.as_slice(), right.as_slice());
    let starts_alike = left.len() == right.len() && left.first() == right.first();
    i32::from(starts_alike && (left.len() <= 1 || left == right))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_cmp(left: Str, right: Str) -> i32 {
    left.as_slice().cmp(right.as_slice()) as i32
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
    static DRAWS: Global<u64> = Global::new(0);
    if !escape::is_in_macro() {
        return Str::join(&[b"@", Digits::decimal(DRAWS.increment()).as_slice()]);
    }
    let draw = Digits::decimal(escape::SYMBOL_DRAWS.increment());
    let module = Digits::decimal(escape::MODULE_HASH.get());
    let padding = &[b'0'; 20][module.as_slice().len()..];
    Str::join(&[b"@", draw.as_slice(), padding, module.as_slice()])
}
