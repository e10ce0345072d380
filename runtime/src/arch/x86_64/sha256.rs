//! SHA-256's compression function on the processor's SHA extensions.

use core::arch::x86_64::*;
use core::sync::atomic::{AtomicU8, Ordering};

/// In a virtual machine `cpuid` takes many microseconds, so its answer is kept.
unsafe fn has_extensions() -> bool {
    const UNKNOWN: u8 = 2;
    /// Of ECX in leaf 1, and of EBX in leaf 7.
    const SSE4_1: u32 = 1 << 19;
    const SHA: u32 = 1 << 29;
    static ANSWER: AtomicU8 = AtomicU8::new(UNKNOWN);
    if ANSWER.load(Ordering::Relaxed) == UNKNOWN {
        let has_sha = __cpuid(0).eax >= 7 && __cpuid_count(7, 0).ebx & SHA != 0;
        let answer = has_sha && __cpuid(1).ecx & SSE4_1 != 0;
        ANSWER.store(answer.into(), Ordering::Relaxed);
    }
    ANSWER.load(Ordering::Relaxed) != 0
}

/// Updates `state` with the blocks. It does nothing, and gives false, if the processor cannot.
pub(crate) unsafe fn compress_sha256(
    blocks: &[[u8; 64]],
    constants: &[u32; 64],
    state: &mut [u32; 8],
) -> bool {
    let is_able = has_extensions();
    if is_able {
        compress(blocks, constants, state);
    }
    is_able
}

#[target_feature(enable = "sha,sse4.1")]
unsafe fn compress(blocks: &[[u8; 64]], constants: &[u32; 64], state: &mut [u32; 8]) {
    // The instructions keep the working variables in these two halves, from the highest lane down.
    let [a, b, c, d, e, f, g, h] = state.map(u32::cast_signed);
    let (mut abef, mut cdgh) = (_mm_set_epi32(a, b, e, f), _mm_set_epi32(c, d, g, h));
    let from_big_endian = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    for block in blocks {
        let (block, before) = (block.as_ptr().cast::<__m128i>(), (abef, cdgh));
        // The next sixteen words of the message schedule.
        let mut words = [_mm_setzero_si128(); 4];
        for (place, four) in words.iter_mut().enumerate() {
            *four = _mm_shuffle_epi8(block.add(place).read_unaligned(), from_big_endian);
        }
        for four_constants in constants.as_chunks::<4>().0 {
            let [first, second, third, fourth] = words;
            let input = _mm_add_epi32(first, _mm_loadu_si128(four_constants.as_ptr().cast()));
            // Two rounds turn A, B, E and F into C, D, G and H, so the halves trade places twice.
            cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
            abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
            let seven_back = _mm_alignr_epi8::<4>(fourth, third);
            let partial = _mm_add_epi32(_mm_sha256msg1_epu32(first, second), seven_back);
            words = [second, third, fourth, _mm_sha256msg2_epu32(partial, fourth)];
        }
        (abef, cdgh) = (_mm_add_epi32(abef, before.0), _mm_add_epi32(cdgh, before.1));
    }
    let [f, e, b, a, h, g, d, c] = core::mem::transmute::<[__m128i; 2], [u32; 8]>([abef, cdgh]);
    *state = [a, b, c, d, e, f, g, h];
}
