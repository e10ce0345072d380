//! The digits of a number, without allocation.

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
