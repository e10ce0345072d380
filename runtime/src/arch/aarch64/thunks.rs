//! The way from C into a callback: a thunk, and then the code that saves C's arguments.

use core::arch::naked_asm;

use super::{Closure, Dispatcher};

/// The size of a thunk.
pub(crate) const THUNK: usize = 16;

/// What [`enter_callback`] keeps below `x29`. `layout/targets` has the same offsets. The first two
/// integer registers and the first four float registers also take the result.
#[repr(C, align(16))]
pub(crate) struct Frame {
    integers: [u64; 8],
    floats: [u64; 8],
    /// `x8`
    result_address: u64,
    pub(crate) function: Closure,
    scratch: [u64; 4],
}

/// A thunk that lies `offset` bytes after a word with the address of [`enter_callback`]. It jumps
/// there with its own address in `x17`.
pub(crate) fn thunk_code(offset: usize) -> [u8; THUNK] {
    const ADR_X17_HERE: u32 = 0x1000_0011;
    const LDR_X16_LITERAL: u32 = 0x5800_0010;
    const BR_X16: u32 = 0xd61f_0200;
    const BRK: u32 = 0xd420_0000;
    // In instructions, from the `ldr`.
    let imm19 = (offset as u32 / 4 + 1).wrapping_neg() % (1 << 19);
    let words = [ADR_X17_HERE, LDR_X16_LITERAL | imm19 << 5, BR_X16, BRK];
    core::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}

/// Saves the arguments in a [`Frame`], calls the adapter with it, and returns its results to C.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter_callback<D: Dispatcher>() {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!; mov x29, sp",
        ".cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8",
        "sub sp, sp, #{size}",
        "stp x0, x1, [sp]; stp x2, x3, [sp, #16]; stp x4, x5, [sp, #32]; stp x6, x7, [sp, #48]",
        "stp d0, d1, [sp, #64]; stp d2, d3, [sp, #80]; stp d4, d5, [sp, #96]",
        "stp d6, d7, [sp, #112]; str x8, [sp, #128]",
        "mov x0, sp; mov x1, x17; bl {prepare}",
        // The argument of a closure is in `x0` for chibi, and in `x1` for LLVM.
        "mov x16, x0; mov x0, sp; mov x1, sp; blr x16",
        "ldp x0, x1, [sp]; ldp d0, d1, [sp, #64]; ldp d2, d3, [sp, #80]",
        "mov sp, x29; ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30",
        "ret",
        ".cfi_endproc",
        size = const size_of::<Frame>(),
        prepare = sym D::prepare,
    )
}
