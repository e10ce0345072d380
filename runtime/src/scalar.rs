//! Operations for which not every processor has an instruction. LLVM writes them out; chibi
//! calls these.

#[unsafe(no_mangle)]
pub extern "C" fn llrt_popcount(bits: u64) -> u64 {
    bits.count_ones().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_u64_to_f32(number: u64) -> f32 {
    number as f32
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_u64_to_f64(number: u64) -> f64 {
    number as f64
}

/// Saturates at an integer of that many bits. NaN gives 0.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_float_to_signed(number: f64, bits: u32) -> i64 {
    let most = i64::MAX >> (64 - bits);
    (number as i64).min(most).max(!most)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_float_to_unsigned(number: f64, bits: u32) -> u64 {
    (number as u64).min(u64::MAX >> (64 - bits))
}
