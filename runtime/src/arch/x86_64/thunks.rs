//! The way from C into a callback: a thunk, and then the code that saves C's arguments.

use core::arch::naked_asm;

use super::{Closure, Dispatcher};

/// The size of a thunk.
pub(crate) const THUNK: usize = 16;

/// What [`enter_callback`] keeps below `rbp`. `specialize/callback` has the same offsets. The
/// first two registers of each sort also take the result.
#[repr(C)]
pub(crate) struct Frame {
    integers: [u64; 6],
    floats: [u64; 8],
    pub(crate) function: Closure,
    scratch: [u64; 2],
}

/// A thunk that lies `offset` bytes after a word with the address of [`enter_callback`]. It jumps
/// there with its own address in `r10`.
pub(crate) fn thunk_code(offset: usize) -> [u8; THUNK] {
    // lea r10, [rip - 7]; jmp [rip + distance]; int3; int3; int3
    let mut code = *b"\x4c\x8d\x15\xf9\xff\xff\xff\xff\x25....\xcc\xcc\xcc";
    code[9..13].copy_from_slice(&(-13 - offset as i32).to_le_bytes());
    code
}

/// Saves the arguments in a [`Frame`], calls the adapter with it, and returns its results to C.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter_callback<D: Dispatcher>() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "sub rsp, {size}",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "movq [rsp + 48], xmm0; movq [rsp + 56], xmm1; movq [rsp + 64], xmm2",
        "movq [rsp + 72], xmm3; movq [rsp + 80], xmm4; movq [rsp + 88], xmm5",
        "movq [rsp + 96], xmm6; movq [rsp + 104], xmm7",
        "mov rdi, rsp; mov rsi, r10; call {prepare}",
        // The argument of a closure is in `rdi` for chibi, and in `rsi` for LLVM.
        "mov rdi, rsp; mov rsi, rsp; sub rsp, 16; call rax",
        "lea rcx, [rbp - {size}]",
        "mov rax, [rcx]; mov rdx, [rcx + 8]; movq xmm0, [rcx + 48]; movq xmm1, [rcx + 56]",
        "leave; .cfi_def_cfa rsp, 8; ret",
        ".cfi_endproc",
        size = const size_of::<Frame>(),
        prepare = sym D::prepare,
    )
}
