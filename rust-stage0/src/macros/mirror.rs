//! The builtin `(Syntax Sexp)`, laid out as generated code has it.
//!
//! The llrl compiler has no twin of this file or of `marshal`: it works on these very values.

use std::mem::offset_of;

use llrl_runtime::string::Str;

/// What a `(Syntax Sexp)` points to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Node {
    pub location: [u32; 2],
    pub sexp: Sexp,
}

/// `repr(C, u8)` is a struct of the tag and of a union with one struct for each variant.
#[repr(C, u8)]
#[derive(Clone, Copy)]
pub enum Sexp {
    Integer { signed: bool, bits: u64 },
    Float(f64),
    Bool(bool),
    Symbol(Str),
    String(Str),
    Char(u32),
    Cons(*const Node, *const Node),
    Nil,
    Use { module: u64, index: u64 },
}

/// `(Result (Syntax Sexp) String)`
#[repr(C, u8)]
#[derive(Clone, Copy)]
pub enum MacroResult {
    Err(Str),
    Ok(*const Node),
}

const _: () = {
    assert!(size_of::<Sexp>() == 24 && align_of::<Sexp>() == 8);
    assert!(size_of::<Node>() == 32 && offset_of!(Node, sexp) == 8);
    assert!(size_of::<MacroResult>() == 24);
};
