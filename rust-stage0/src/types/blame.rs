//! Keeps one mistake from being reported several times.
//!
//! A fault blames a type at a place, and a later fault about that very type at an overlapping place
//! is dropped. A number that meets a type such as `String` is only *suspected*: unification goes on,
//! since the constraint may end up in the scheme of a function that nobody calls. The diagnostic is
//! made where the two meet, which says most, and is reported once some fault follows from it.

use super::context::Checker;
use super::store::{Node, Ty};
use crate::base::diagnostic::Diagnostic;
use crate::base::span::Span;
use crate::resolve::tree::{ModuleId, TypeCon};

/// Each fault is compared with all that are kept.
const MOST_BLAMED: usize = 1_000;

pub struct Blame {
    ty: Ty,
    span: Span,
    suspected: bool,
    /// The suspicion, until it is reported.
    pending: Option<Diagnostic>,
}

/// The sort of fault that may follow from an earlier one.
#[derive(Clone, Copy)]
pub enum Sequel {
    Clash,
    Instance,
    Literal,
}

fn overlap(first: Span, second: Span) -> bool {
    first.start < second.end && second.start < first.end
}

impl Checker<'_> {
    /// Whether this is the type of a number, and nothing has decided it yet.
    pub fn is_number_variable(&mut self, ty: Ty) -> bool {
        matches!(self.store.view(ty), Node::Unsolved(..))
            && self.numbers.contains(&self.store.find(ty).0)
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

    /// The type that the latest unification gave to a number, if it can never be one.
    pub fn misfit_number(&mut self) -> Option<Ty> {
        for index in 0..self.store.trail.len() {
            if let (ty, Node::Unsolved(..)) = self.store.trail[index]
                && self.numbers.contains(&ty.0)
                && let Node::Link(other) = *self.store.node(ty)
                && self.is_never_number(other)
            {
                return Some(other);
            }
        }
        None
    }

    pub fn blame(&mut self, ty: Ty, span: Span, suspicion: Option<Diagnostic>) {
        if self.blamed.len() < MOST_BLAMED {
            self.blamed.push(Blame {
                ty,
                span,
                suspected: suspicion.is_some(),
                pending: suspicion,
            });
        }
    }

    /// Whether a fault about `types` at `span` follows from others. Those that were only suspected
    /// are reported now.
    pub fn explained(&mut self, sequel: Sequel, types: &[Ty], span: Span) -> bool {
        self.store.survey(types);
        let mut found = false;
        for blame in &mut self.blamed {
            let related = match sequel {
                Sequel::Clash => blame.suspected && overlap(blame.span, span),
                Sequel::Instance => overlap(blame.span, span),
                Sequel::Literal => blame.suspected || overlap(blame.span, span),
            };
            let ty = self.store.find(blame.ty);
            if related && self.store.was_seen(ty) {
                found = true;
                self.diagnostics.extend(blame.pending.take());
            }
        }
        found
    }
}
