//! What can be told early about the type of a numeric literal.

use super::context::Checker;
use super::store::{Node, Ty};
use crate::model::tree::{ModuleId, TypeCon};

impl Checker<'_> {
    /// Whether this is the type of a number, and nothing has decided it yet.
    pub fn is_number_variable(&mut self, ty: Ty) -> bool {
        let ty = self.store.find(ty);
        matches!(self.store.node(ty), Node::Unsolved(..)) && self.store.numbers.contains(&ty.0)
    }

    pub fn is_never_number(&mut self, ty: Ty) -> bool {
        match self.store.view(ty) {
            Node::Con(TypeCon::Declared(id)) if id.module == ModuleId(0) => !matches!(
                &*self.entity(id).name,
                "I8" | "I16" | "I32" | "I64" | "U8" | "U16" | "U32" | "U64" | "F32" | "F64"
            ),
            Node::Con(_) | Node::Apply(..) => true,
            _ => false,
        }
    }

    pub fn is_never_float(&mut self, ty: Ty) -> bool {
        match self.store.view(ty) {
            Node::Con(TypeCon::Declared(id)) if id.module == ModuleId(0) => {
                !matches!(&*self.entity(id).name, "F32" | "F64")
            }
            _ => self.is_never_number(ty),
        }
    }

    /// The type that the latest unification gave to a number, if it can never be one.
    pub fn non_number(&mut self) -> Option<Ty> {
        for index in 0..self.store.trail.len() {
            if let (ty, Node::Unsolved(..)) = self.store.trail[index]
                && self.store.numbers.contains(&ty.0)
                && let Node::Link(other) = *self.store.node(ty)
                && self.is_never_number(other)
            {
                return Some(other);
            }
        }
        None
    }
}
