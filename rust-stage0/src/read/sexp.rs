//! S-expressions, in the shape of the builtin `(Syntax Sexp)`.

use std::rc::Rc;

use crate::base::Name;

/// Byte offsets in the file of the module that is being read or expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub start: u32,
    pub end: u32,
}

impl Location {
    /// The location of whatever a macro made itself.
    pub const GENERATED: Self = Self { start: 0, end: 0 };
}

/// What `\name` yields. It depends on no load order, so it may be compiled into code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CapturedUse {
    /// The `stable_hash` of the path of the module that declares the entity.
    pub module: u64,
    /// The entity's index in that module, or [`CapturedUse::LOCAL`].
    pub index: u64,
}

impl CapturedUse {
    /// A local name may be captured, but not used.
    pub const LOCAL: u64 = u64::MAX;
}

pub type Syntax = Rc<Node>;

#[derive(Debug)]
pub struct Node {
    pub location: Location,
    pub sexp: Sexp,
}

#[derive(Debug)]
pub enum Sexp {
    Integer {
        signed: bool,
        bits: u64,
    },
    Float(f64),
    Bool(bool),
    Symbol(Name),
    /// A macro may make a string of any bytes.
    String(Rc<[u8]>),
    Char(u32),
    Cons(Syntax, Syntax),
    Nil,
    Use(CapturedUse),
}
