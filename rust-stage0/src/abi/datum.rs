//! A quoted datum as constant data: one array of `(Syntax Sexp)` nodes, in breadth-first order.
//! The twin has the reasons.

use crate::read::sexp::{Location, Sexp, Syntax};

pub const NODE_SIZE: usize = 32;

pub enum Word<'a> {
    Bits(u64),
    Bytes(&'a [u8]),
    Node(usize),
}

/// The location, the tag and two words.
pub struct DatumNode<'a> {
    pub location: u64,
    pub tag: u64,
    pub fields: [Word<'a>; 2],
}

fn fields(sexp: &Sexp, placed: usize) -> (u64, [Word<'_>; 2]) {
    use Word::{Bits, Bytes, Node};
    match sexp {
        Sexp::Integer { signed, bits } => (0, [Bits(u64::from(*signed)), Bits(*bits)]),
        Sexp::Float(value) => (1, [Bits(value.to_bits()), Bits(0)]),
        Sexp::Bool(value) => (2, [Bits(u64::from(*value)), Bits(0)]),
        Sexp::Symbol(name) => (3, [Bytes(name.as_bytes()), Bits(name.len() as u64)]),
        Sexp::String(bytes) => (4, [Bytes(bytes), Bits(bytes.len() as u64)]),
        Sexp::Char(scalar) => (5, [Bits(u64::from(*scalar)), Bits(0)]),
        Sexp::Cons(..) => (6, [Node(placed), Node(placed + 1)]),
        Sexp::Nil => (7, [Bits(0), Bits(0)]),
        Sexp::Use(captured) => (8, [Bits(captured.module), Bits(captured.index)]),
    }
}

pub fn datum_nodes(root: &Syntax) -> Vec<DatumNode<'_>> {
    let (mut queue, mut nodes) = (vec![root], Vec::new());
    while let Some(&node) = queue.get(nodes.len()) {
        let (tag, fields) = fields(&node.sexp, queue.len());
        if let Sexp::Cons(head, tail) = &node.sexp {
            queue.extend([head, tail]);
        }
        nodes.push(DatumNode {
            location: u64::from(node.location == Location::DECIMAL),
            tag,
            fields,
        });
    }
    nodes
}
