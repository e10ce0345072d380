//! Numbers to text, and back.

use core::ffi::{CStr, c_char};

use crate::libc;
use crate::panic::fail;
use crate::string::Str;

#[repr(C)]
pub struct Parsed<T> {
    pub ok: i32,
    pub value: T,
}

impl<T: Default> From<Option<T>> for Parsed<T> {
    fn from(value: Option<T>) -> Self {
        Self {
            ok: i32::from(value.is_some()),
            value: value.unwrap_or_default(),
        }
    }
}

/// The digits of a number, without allocation.
pub(crate) struct Digits {
    buffer: [u8; 64],
    start: usize,
}

impl Digits {
    pub fn decimal(value: u64) -> Self {
        Self::new(10, value)
    }

    #[inline(always)]
    fn new(radix: u64, mut value: u64) -> Self {
        let (mut buffer, mut start) = ([0; 64], 64);
        loop {
            start -= 1;
            buffer[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(value % radix) as usize];
            value /= radix;
            if value == 0 {
                return Self { buffer, start };
            }
        }
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}

unsafe fn format_integer(radix: u8, sign: &[u8], magnitude: u64) -> Str {
    let digits = match radix {
        // Dividing by a constant is several times faster.
        10 => Digits::decimal(magnitude),
        2..=36 => Digits::new(radix.into(), magnitude),
        _ => fail("a radix must be from 2 to 36"),
    };
    Str::join(&[sign, digits.as_slice()])
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_i64_to_string(radix: u8, value: i64) -> Str {
    let sign: &[u8] = if value < 0 { b"-" } else { b"" };
    format_integer(radix, sign, value.unsigned_abs())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_u64_to_string(radix: u8, value: u64) -> Str {
    format_integer(radix, b"", value)
}

fn parse_magnitude(radix: u8, digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |value, &byte| {
        let digit = char::from(byte).to_digit(36)?;
        if digit >= radix.into() {
            return None;
        }
        value.checked_mul(radix.into())?.checked_add(digit.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_i64(radix: u8, text: Str) -> Parsed<i64> {
    match text.as_slice() {
        [b'-', rest @ ..] => {
            parse_magnitude(radix, rest).and_then(|n| 0i64.checked_sub_unsigned(n))
        }
        digits => parse_magnitude(radix, digits).and_then(|n| i64::try_from(n).ok()),
    }
    .into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_u64(radix: u8, text: Str) -> Parsed<u64> {
    parse_magnitude(radix, text.as_slice()).into()
}

unsafe fn format_float(format: &CStr, value: f64) -> Str {
    let mut buffer = [0; 32];
    libc::snprintf(buffer.as_mut_ptr(), buffer.len(), format.as_ptr(), value);
    Str::copy_c_string(buffer.as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f32_to_string(value: f32) -> Str {
    format_float(c"%.8g", value.into())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f64_to_string(value: f64) -> Str {
    format_float(c"%.16g", value)
}

unsafe fn parse_float<T>(
    text: &[u8],
    parse: unsafe extern "C" fn(*const c_char, *mut *const c_char) -> T,
) -> Option<T> {
    let mut buffer = [0u8; 64];
    if text.is_empty() || text.len() >= buffer.len() {
        return None;
    }
    buffer[..text.len()].copy_from_slice(text);
    let start = buffer.as_ptr().cast();
    let mut end = start;
    libc::clear_errno();
    let value = parse(start, &mut end);
    (end == start.add(text.len()) && libc::errno() != libc::ERANGE).then_some(value)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_f32(text: Str) -> Parsed<f32> {
    parse_float(text.as_slice(), libc::strtof).into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_f64(text: Str) -> Parsed<f64> {
    match text.as_slice() {
        [b'0', b'0'..=b'9' | b'x' | b'X', ..] => None,
        text => parse_float(text, libc::strtod),
    }
    .into()
}
