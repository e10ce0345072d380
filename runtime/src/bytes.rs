//! Comparing, searching and copying bytes. Most strings are short, and for those a call of the C
//! library costs more than the work.

use core::cmp::Ordering;

use crate::libc;

const WORD: usize = size_of::<u64>();
/// Two words that may overlap cover this many bytes.
const SHORT: usize = 2 * WORD;

/// The first and the last `N` of `N` bytes or more.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
    bytes.first_chunk().zip(bytes.last_chunk())
}

#[inline(always)]
pub(crate) fn are_equal(left: &[u8], right: &[u8]) -> bool {
    let length = left.len();
    if length != right.len() {
        return false;
    }
    match length {
        // `memcmp` is very slow on the dangling pointer of an empty slice.
        0 => true,
        1 => left[0] == right[0],
        2..4 => ends::<2>(left) == ends(right),
        4..WORD => ends::<4>(left) == ends(right),
        WORD..=SHORT => ends::<WORD>(left) == ends(right),
        _ => left == right,
    }
}

pub(crate) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    match (left.first(), right.first()) {
        (Some(a), Some(b)) if a == b => left.cmp(right),
        (a, b) => a.cmp(&b),
    }
}

/// `target` must have room, and not overlap the source.
#[inline(always)]
pub(crate) unsafe fn copy(source: &[u8], target: *mut u8) {
    let length = source.len();
    let copy_ends = |count: usize| {
        for start in [0, length - count] {
            let piece = source.as_ptr().add(start);
            target.add(start).copy_from_nonoverlapping(piece, count);
        }
    };
    match length {
        0 => {}
        1 => copy_ends(1),
        2..4 => copy_ends(2),
        4..WORD => copy_ends(4),
        WORD..=SHORT => copy_ends(WORD),
        _ => target.copy_from_nonoverlapping(source.as_ptr(), length),
    }
}

/// The offset of the part's first occurrence, in linear time.
pub(crate) fn find(part: &[u8], whole: &[u8]) -> Option<usize> {
    // SAFETY: each call gets the address and the length of a slice.
    let found = match *part {
        [] => return Some(0),
        _ if whole.len() < part.len() => return None,
        [byte] => unsafe { libc::memchr(whole.as_ptr().cast(), byte.into(), whole.len()) },
        _ if part.len() <= SHORT => return find_short(part, whole),
        _ => unsafe {
            let (haystack, needle) = (whole.as_ptr().cast(), part.as_ptr().cast());
            libc::memmem(haystack, whole.len(), needle, part.len())
        },
    };
    (!found.is_null()).then(|| found.addr() - whole.as_ptr().addr())
}

/// Tests a word of offsets at once for the part's first and last byte. `memmem` would first fill a
/// table, which takes longer than searching a line.
fn find_short(part: &[u8], whole: &[u8]) -> Option<usize> {
    const LOW_BITS: u64 = u64::from_le_bytes([0x01; WORD]);
    const HIGH_BITS: u64 = u64::from_le_bytes([0x80; WORD]);
    let last = part.len() - 1;
    let (firsts, rest) = whole[..whole.len() - last].as_chunks::<WORD>();
    let (lasts, _) = whole[last..].as_chunks::<WORD>();
    let differ = |word: &[u8; WORD], byte| u64::from_le_bytes(*word) ^ (LOW_BITS * u64::from(byte));
    let occurs_at = |offset: usize| are_equal(&whole[offset..][..part.len()], part);
    for (index, (first_bytes, last_bytes)) in firsts.iter().zip(lasts).enumerate() {
        let misses = differ(first_bytes, part[0]) | differ(last_bytes, part[last]);
        // The high bit of each zero byte, and perhaps of some after the first.
        let mut candidates = misses.wrapping_sub(LOW_BITS) & !misses & HIGH_BITS;
        while candidates != 0 {
            let offset = index * WORD + (candidates.trailing_zeros() / u8::BITS) as usize;
            if occurs_at(offset) {
                return Some(offset);
            }
            candidates &= candidates - 1;
        }
    }
    let start = firsts.len() * WORD;
    (start..start + rest.len()).find(|&offset| whole[offset] == part[0] && occurs_at(offset))
}
