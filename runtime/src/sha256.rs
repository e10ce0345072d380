//! SHA-256 on processors that have instructions for it. `std/internal/sha256-blocks` has the rest.

use crate::arch;
use crate::slice::Str;

/// Updates `state` with the whole blocks. It does nothing, and gives false, if the processor cannot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_compress_sha256(
    blocks: Str,
    constants: &[u32; 64],
    state: &mut [u32; 8],
) -> bool {
    arch::compress_sha256(blocks.as_slice().as_chunks().0, constants, state)
}
