//! The `String` of llrl, as far as it needs no heap.

/// Bytes that are UTF-8 by convention. If there are none, the pointer may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str {
    pub bytes: *const u8,
    pub length: usize,
}

impl Str {
    pub const EMPTY: Self = Self::borrow(b"");

    pub const fn borrow(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.as_ptr(),
            length: bytes.len(),
        }
    }

    pub unsafe fn as_slice<'a>(self) -> &'a [u8] {
        if self.length == 0 {
            return &[];
        }
        core::slice::from_raw_parts(self.bytes, self.length)
    }
}
