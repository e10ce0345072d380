//! S-expressions, in the shape of the builtin `(Syntax Sexp)`.

use std::rc::Rc;

use crate::base::Name;
use crate::base::span::{FileId, Span};

/// Byte offsets in the file of the module that is being read or expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub start: u32,
    pub end: u32,
}

impl Location {
    /// The location of whatever a macro made itself.
    pub const GENERATED: Self = Self { start: 0, end: 0 };

    /// In place of the location of a quoted integer that was written as a decimal.
    pub const DECIMAL: Self = Self { start: 1, end: 0 };

    pub fn in_file(self, file: FileId) -> Span {
        Span {
            file,
            start: self.start,
            end: self.end,
            expansion: None,
        }
    }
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

pub fn node(location: Location, sexp: Sexp) -> Syntax {
    Rc::new(Node { location, sexp })
}

/// The `items` before `tail`. Each new cell is at `location`.
pub fn dotted_list(location: Location, items: Vec<Syntax>, tail: Syntax) -> Syntax {
    let cons = |rest, item| node(location, Sexp::Cons(item, rest));
    items.into_iter().rev().fold(tail, cons)
}

pub fn proper_list(location: Location, items: Vec<Syntax>) -> Syntax {
    dotted_list(location, items, node(location, Sexp::Nil))
}

/// The elements of a chain of cells, and the node that ends it.
pub fn split_list(mut syntax: &Syntax) -> (Vec<&Syntax>, &Syntax) {
    let mut items = Vec::new();
    while let Sexp::Cons(item, rest) = &syntax.sexp {
        items.push(item);
        syntax = rest;
    }
    (items, syntax)
}

/// The elements of a proper list.
pub fn list_items(syntax: &Syntax) -> Option<Vec<&Syntax>> {
    let (items, tail) = split_list(syntax);
    matches!(tail.sexp, Sexp::Nil).then_some(items)
}

pub fn symbol_name(syntax: &Syntax) -> Option<&Name> {
    match &syntax.sexp {
        Sexp::Symbol(name) => Some(name),
        _ => None,
    }
}

/// The derived drop would recurse on the length of a list, and on the depth that a macro gave it.
impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        let mut next = Some(std::mem::replace(&mut self.sexp, Sexp::Nil));
        while let Some(Sexp::Cons(item, rest)) = next {
            for mut owned in [rest, item].into_iter().filter_map(Rc::into_inner) {
                if let Sexp::Cons(..) = owned.sexp {
                    pending.push(std::mem::replace(&mut owned.sexp, Sexp::Nil));
                }
            }
            next = pending.pop();
        }
    }
}
