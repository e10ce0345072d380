//! Copies S-expressions to the collected heap for a macro, and its result back.
//!
//! Nodes never change, so each is copied once and the pair remembered. Nested calls then cost only
//! what is new in them, and a result that shares its parts stays small. Neither direction recurses.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ptr::null;
use std::rc::Rc;

use llrl_runtime::heap::{Root, llrt_alloc};
use llrl_runtime::string::Str;

use super::mirror;
use crate::read::sexp::{CapturedUse, Location, Node, Sexp, Syntax};
use crate::syntax::expand::MAX_EXPANSION_SIZE;
use crate::syntax::host::MacroFailure;

/// How many pairs are remembered from one call to the next.
const MOST_PAIRS: usize = 1 << 20;

#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only addresses are hashed");
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type ByAddress<K, V> = HashMap<*const K, V, BuildHasherDefault<AddressHasher>>;

pub struct Marshaller {
    /// Each key is kept alive by `originals`.
    copies: ByAddress<Node, *const mirror::Node>,
    /// Each key is reachable from `root`, since the collector does not see these tables.
    originals: ByAddress<mirror::Node, Syntax>,
    root: Root,
}

impl Marshaller {
    /// # Safety
    ///
    /// The runtime has started on this thread.
    pub unsafe fn new() -> Self {
        Self {
            copies: ByAddress::default(),
            originals: ByAddress::default(),
            root: unsafe { Root::new() },
        }
    }

    pub fn forget(&mut self) {
        self.copies = ByAddress::default();
        self.originals = ByAddress::default();
        self.root.clear();
    }

    fn remember(&mut self, syntax: Syntax, node: *const mirror::Node) {
        self.copies.insert(Rc::as_ptr(&syntax), node);
        self.originals.insert(node, syntax);
    }

    /// The copy stays valid until the next call of this method, or of `forget`.
    pub fn copy_in(&mut self, form: &Syntax) -> *const mirror::Node {
        if self.copies.len() > MOST_PAIRS {
            self.forget();
        }
        let mut pending = Vec::new();
        let top = self.reserve(form, &mut pending);
        // SAFETY: the runtime has started, as `new` demands.
        unsafe { self.root.keep(top.cast()) };
        while let Some((syntax, node)) = pending.pop() {
            // SAFETY: `node` is a cell of the right size, reachable from `top`. A new cell or
            // string is stored in it before the next allocation.
            unsafe {
                (*node).sexp = match &syntax.sexp {
                    &Sexp::Integer { signed, bits } => mirror::Sexp::Integer { signed, bits },
                    &Sexp::Float(value) => mirror::Sexp::Float(value),
                    &Sexp::Bool(value) => mirror::Sexp::Bool(value),
                    Sexp::Symbol(name) => mirror::Sexp::Symbol(Str::join(&[name.as_bytes()])),
                    Sexp::String(bytes) => mirror::Sexp::String(Str::join(&[bytes])),
                    &Sexp::Char(value) => mirror::Sexp::Char(value),
                    Sexp::Cons(head, tail) => {
                        let tail = self.reserve(tail, &mut pending);
                        (&raw mut (*node).sexp).write_volatile(mirror::Sexp::Cons(null(), tail));
                        mirror::Sexp::Cons(self.reserve(head, &mut pending), tail)
                    }
                    Sexp::Nil => mirror::Sexp::Nil,
                    &Sexp::Use(CapturedUse { module, index }) => {
                        mirror::Sexp::Use { module, index }
                    }
                };
            }
        }
        top
    }

    /// The known copy of `syntax`, or a new cell that `pending` will fill.
    fn reserve<'a>(
        &mut self,
        syntax: &'a Syntax,
        pending: &mut Vec<(&'a Syntax, *mut mirror::Node)>,
    ) -> *const mirror::Node {
        if let Some(&node) = self.copies.get(&Rc::as_ptr(syntax)) {
            return node;
        }
        // SAFETY: the runtime has started on this thread, and the cell has the size of a node.
        let node = unsafe {
            let node = llrt_alloc(size_of::<mirror::Node>()).cast::<mirror::Node>();
            (*node).location = [syntax.location.start, syntax.location.end];
            node
        };
        self.remember(syntax.clone(), node);
        pending.push((syntax, node));
        node
    }

    /// # Safety
    ///
    /// `top` is a `(Syntax Sexp)`, and no collection has happened since it was last on the stack.
    pub unsafe fn copy_out(&mut self, top: *const mirror::Node) -> Result<Syntax, MacroFailure> {
        unsafe { self.root.keep(top.cast()) };
        let mut pending = vec![top];
        while let Some(&node) = pending.last() {
            if self.originals.contains_key(&node) {
                pending.pop();
                continue;
            }
            // Only a path that is too long in any case, as round a cycle, leaves so many pending.
            if pending.len() > 2 * MAX_EXPANSION_SIZE + 2 {
                // SAFETY: as below.
                let nested = pending[pending.len() - 2..]
                    .iter()
                    .all(|&it| unsafe { ends(it) });
                return Err(MacroFailure::Endless { nested });
            }
            // SAFETY: every node and string below `top` is valid, and nothing here collects.
            let (
                mirror::Node {
                    location: [start, end],
                    sexp,
                },
                bytes,
            ) = unsafe { (*node, |text: Str| text.as_slice()) };
            let sexp = match sexp {
                mirror::Sexp::Integer { signed, bits } => Sexp::Integer { signed, bits },
                mirror::Sexp::Float(value) => Sexp::Float(value),
                mirror::Sexp::Bool(value) => Sexp::Bool(value),
                mirror::Sexp::Symbol(name) => {
                    Sexp::Symbol(String::from_utf8_lossy(bytes(name)).into())
                }
                mirror::Sexp::String(text) => Sexp::String(bytes(text).into()),
                mirror::Sexp::Char(value) => Sexp::Char(value),
                mirror::Sexp::Cons(head, tail) => {
                    match (self.originals.get(&head), self.originals.get(&tail)) {
                        (Some(head), Some(tail)) => Sexp::Cons(head.clone(), tail.clone()),
                        _ => {
                            pending.extend([tail, head]);
                            continue;
                        }
                    }
                }
                mirror::Sexp::Nil => Sexp::Nil,
                mirror::Sexp::Use { module, index } => Sexp::Use(CapturedUse { module, index }),
            };
            let location = Location { start, end };
            self.remember(Rc::new(Node { location, sexp }), node);
            pending.pop();
        }
        Ok(self.originals[&top].clone())
    }
}

/// Whether the chain of tails is short enough for a list.
unsafe fn ends(mut node: *const mirror::Node) -> bool {
    for _ in 0..MAX_EXPANSION_SIZE {
        // SAFETY: the caller gives a valid node.
        match unsafe { (*node).sexp } {
            mirror::Sexp::Cons(_, tail) => node = tail,
            _ => return true,
        }
    }
    false
}
