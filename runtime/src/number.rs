//! Numbers to text, and back. None goes through the C library, whose locale may change the point.

use core::fmt::{self, LowerExp, Write};
use core::slice;
use core::str::FromStr;

use crate::digits::{Digits, decimal_length, write_decimal};
use crate::heap::{Contents, alloc_padded};
use crate::panic::fail;
use crate::string::Str;

/// The digits, and then the letters.
const GREATEST_RADIX: u8 = 36;

/// An `Option` in the form that llrl's `c-data` can take.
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

/// `scaled / 10^precision`, with that many digits after the point. They are written in place.
#[inline(always)]
unsafe fn format_decimal(is_negative: bool, scaled: u64, precision: usize) -> Str {
    let (sign, point) = (usize::from(is_negative), usize::from(precision > 0));
    let length = sign + decimal_length(scaled).max(precision + 1) + point;
    let bytes = alloc_padded(length, Contents::Plain);
    // Without a sign, the first digit takes this place.
    bytes.write(b'-');
    let digits = slice::from_raw_parts_mut(bytes.add(sign), length - sign);
    let (whole, rest) = digits.split_at_mut(length - sign - point - precision);
    write_decimal(scaled / 10u64.pow(precision as u32), whole);
    if let [point, fraction @ ..] = rest {
        *point = b'.';
        write_decimal(scaled, fraction);
    }
    Str { bytes, length }
}

unsafe fn format_integer(radix: u8, is_negative: bool, magnitude: u64) -> Str {
    match radix {
        10 => format_decimal(is_negative, magnitude, 0),
        2..=GREATEST_RADIX => Str::join(&[
            if is_negative { b"-" } else { b"" },
            Digits::new(radix.into(), magnitude).as_slice(),
        ]),
        _ => fail("a radix must be from 2 to 36"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_i64_to_string(radix: u8, value: i64) -> Str {
    format_integer(radix, value < 0, value.unsigned_abs())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_u64_to_string(radix: u8, value: u64) -> Str {
    format_integer(radix, false, value)
}

fn parse_magnitude(radix: u8, digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    // So few digits cannot overflow.
    if radix == 10 && digits.len() <= u64::MAX.ilog10() as usize {
        return digits.iter().try_fold(0, |value, &byte| {
            Some(value * 10 + u64::from(char::from(byte).to_digit(10)?))
        });
    }
    digits.iter().try_fold(0u64, |value, &byte| {
        let digit = char::from(byte).to_digit(GREATEST_RADIX.into())?;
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

/// The text of a float, which must fit in `CAPACITY` bytes.
struct Printed<const CAPACITY: usize> {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl<const CAPACITY: usize> Printed<CAPACITY> {
    fn new(arguments: fmt::Arguments) -> Self {
        let mut printed = Self {
            bytes: [0; CAPACITY],
            length: 0,
        };
        _ = printed.write_fmt(arguments);
        printed
    }

    fn as_slice(&self) -> &[u8] {
        match &self.bytes[..self.length] {
            b"NaN" => b"nan",
            text => text,
        }
    }
}

impl<const CAPACITY: usize> Write for Printed<CAPACITY> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes[self.length..][..text.len()].copy_from_slice(text.as_bytes());
        self.length += text.len();
        Ok(())
    }
}

/// From 10 to these powers on, a float is written with an exponent. Soon after, its type can no
/// longer hold each whole number.
const F32_EXPONENT_FROM: usize = 8;
const F64_EXPONENT_FROM: usize = 16;
/// As with `%g`, `0.0001` is the least power of ten that is written without an exponent.
const MOST_PLAIN_NEGATIVE_POWER: usize = 4;

/// Lays the digits out as C's `%g` does. An exponent has at least two digits.
unsafe fn format_float(value: impl LowerExp, exponent_from: usize) -> Str {
    const ZEROS: &[u8] = &[b'0'; F64_EXPONENT_FROM];
    const LONGEST: usize = "-2.2250738585072014e-308".len();
    // The fewest digits that read back, in the form `-1.25e-7`.
    let printed = Printed::<LONGEST>::new(format_args!("{value:e}"));
    let text = printed.as_slice();
    let Some(mark) = text.iter().position(|&byte| byte == b'e') else {
        return Str::join(&[text]);
    };
    let (mantissa, exponent) = (&text[..mark], &text[mark + 1..]);
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa[0] == b'-'));
    let (minus, digits) = exponent.split_at(usize::from(exponent[0] == b'-'));
    let power = parse_magnitude(10, digits).unwrap_or(0) as usize;
    let (first, rest) = (&mantissa[..1], mantissa.get(2..).unwrap_or_default());
    let padding = &ZEROS[..usize::from(power < 10)];
    match minus {
        [] if power >= exponent_from => Str::join(&[sign, mantissa, b"e+", padding, digits]),
        [] if power >= rest.len() => Str::join(&[sign, first, rest, &ZEROS[..power - rest.len()]]),
        [] => Str::join(&[sign, first, &rest[..power], b".", &rest[power..]]),
        _ if power > MOST_PLAIN_NEGATIVE_POWER => {
            Str::join(&[sign, mantissa, b"e-", padding, digits])
        }
        _ => Str::join(&[sign, b"0.", &ZEROS[..power - 1], first, rest]),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f32_to_string(value: f32) -> Str {
    format_float(value, F32_EXPONENT_FROM)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f64_to_string(value: f64) -> Str {
    short_float(value).unwrap_or_else(|| format_float(value, F64_EXPONENT_FROM))
}

/// The common case of a value with few digits, such as a price. No two decimals of up to 15 digits
/// read as the same `f64`, so one that reads back is the shortest, once its last zeros are gone.
unsafe fn short_float(value: f64) -> Option<Str> {
    const PRECISION: usize = 6;
    const SCALE: f64 = 10u64.pow(PRECISION as u32) as f64;
    const LEAST: u64 = 10u64.pow((PRECISION - MOST_PLAIN_NEGATIVE_POWER) as u32);
    let mut scaled = (value.abs() * SCALE + 0.5) as u64;
    // Both operands are exact, so the quotient is rounded as the decimal is when it is read.
    if !(LEAST..10u64.pow(f64::DIGITS)).contains(&scaled) || scaled as f64 / SCALE != value.abs() {
        return None;
    }
    let mut precision = PRECISION;
    while precision > 0 && scaled.is_multiple_of(10) {
        (scaled, precision) = (scaled / 10, precision - 1);
    }
    Some(format_decimal(value < 0.0, scaled, precision))
}

/// The least `f64` is 2^-1074, so any later digit after the point is 0.
const MOST_FRACTION_DIGITS: u16 = 1074;

/// Those of the greatest `f64`.
const MOST_WHOLE_DIGITS: usize = f64::MAX_10_EXP as usize + 1;

/// Has room for any `f64` with all its digits.
type Exact = Printed<{ "-.".len() + MOST_WHOLE_DIGITS + MOST_FRACTION_DIGITS as usize }>;

/// As C's `%.*f`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f64_to_fixed(precision: u16, value: f64) -> Str {
    short_fixed(precision.into(), value).unwrap_or_else(|| {
        let digits = precision.min(MOST_FRACTION_DIGITS).into();
        let printed = Exact::new(format_args!("{value:.digits$}"));
        extend_fraction(printed.as_slice(), precision)
    })
}

/// As C's `%.*e`, but the exponent has no `+` and no leading zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_f64_to_scientific(precision: u16, value: f64) -> Str {
    let digits = precision.min(MOST_FRACTION_DIGITS).into();
    let printed = Exact::new(format_args!("{value:.digits$e}"));
    extend_fraction(printed.as_slice(), precision)
}

/// Adds the zeros that `precision` asks for beyond [`MOST_FRACTION_DIGITS`].
unsafe fn extend_fraction(text: &[u8], precision: u16) -> Str {
    if precision <= MOST_FRACTION_DIGITS || !text.contains(&b'.') {
        return Str::join(&[text]);
    }
    let count = usize::from(precision - MOST_FRACTION_DIGITS);
    let zeros = alloc_padded(count, Contents::Plain);
    zeros.write_bytes(b'0', count);
    let end = text.iter().position(|&byte| byte == b'e');
    let (mantissa, exponent) = text.split_at(end.unwrap_or(text.len()));
    Str::join(&[mantissa, slice::from_raw_parts(zeros, count), exponent])
}

/// The common case of `%.*f`, where the digits fit in 64 bits. The arithmetic is exact.
unsafe fn short_fixed(precision: u32, value: f64) -> Option<Str> {
    // The fields of IEEE 754's binary64.
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const EXPONENT_BIAS: u32 = f64::MAX_EXP as u32 - 1;
    const HIDDEN_BIT: u64 = 1 << FRACTION_BITS;
    const MOST_PRECISION: u32 = u64::MAX.ilog10();

    // The magnitude is `significand / 2^shift`. The test of `shift` also turns away 0, subnormal
    // numbers, the infinities and NaN.
    let biased_exponent = (value.abs().to_bits() >> FRACTION_BITS) as u32;
    let shift = (EXPONENT_BIAS + FRACTION_BITS).checked_sub(biased_exponent)?;
    if precision > MOST_PRECISION || !(1..u128::BITS).contains(&shift) {
        return None;
    }
    let significand = value.to_bits() & (HIDDEN_BIT - 1) | HIDDEN_BIT;
    let scaled = u128::from(significand) * u128::from(10u64.pow(precision));
    // A tie goes to the even neighbour.
    let rounded = (scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
    let rounded = u64::try_from(rounded).ok()?;
    Some(format_decimal(value < 0.0, rounded, precision as usize))
}

fn parse_decimal<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Digits that are too large for an `f64` give an infinity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_decimal_to_f64(text: Str) -> Parsed<f64> {
    parse_decimal(text.as_slice()).into()
}

/// Digits that are too large for the type are no number.
fn parse_float<T: FromStr + Copy + Into<f64>>(text: &[u8]) -> Option<T> {
    let value: T = parse_decimal(text.trim_ascii_start())?;
    let overflows = value.into().is_infinite() && text.iter().any(u8::is_ascii_digit);
    (!overflows).then_some(value)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_f32(text: Str) -> Parsed<f32> {
    parse_float(text.as_slice()).into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_string_to_f64(text: Str) -> Parsed<f64> {
    parse_float(text.as_slice()).into()
}
