//! The digits of a number, without allocation.

/// The two digits of each number below 100.
static PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

pub(crate) fn decimal_length(value: u64) -> usize {
    value.checked_ilog10().unwrap_or(0) as usize + 1
}

/// Fills `target` with the last digits of the value, after zeros if it has too few.
#[inline(always)]
pub(crate) fn write_decimal(mut value: u64, target: &mut [u8]) {
    let (odd, pairs) = target.as_rchunks_mut();
    for pair in pairs.iter_mut().rev() {
        *pair = PAIRS[(value % 100) as usize];
        value /= 100;
    }
    if let [digit] = odd {
        *digit = b'0' + (value % 10) as u8;
    }
}

pub(crate) struct Digits {
    buffer: [u8; 64],
    start: usize,
}

impl Digits {
    pub fn decimal(value: u64) -> Self {
        Self::new(10, value)
    }

    #[inline(always)]
    pub fn new(radix: u64, mut value: u64) -> Self {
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
