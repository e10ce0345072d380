//! The faults so far. Keeps one mistake from being reported several times. Twin of
//! types/faults.llrl, which gives the reasons.

use super::store::{Store, Ty};
use crate::base::diagnostic::Diagnostic;
use crate::base::span::Span;

/// Each fault is compared with all that are kept.
const MOST_BLAMED: usize = 1_000;

#[derive(Default)]
pub struct Faults {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether a fault has cost some class its superclasses.
    pub lacks_superclasses: bool,
    /// Whether an enclosing function has a faulty scheme.
    pub lacks_givens: bool,
    pub reported_size: bool,
    /// In the present declaration.
    pub blamed: Vec<Blame>,
}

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

impl Faults {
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
    pub fn explained(
        &mut self,
        store: &mut Store,
        sequel: Sequel,
        types: &[Ty],
        span: Span,
    ) -> bool {
        store.survey(types);
        let mut found = false;
        for blame in &mut self.blamed {
            let related = match sequel {
                Sequel::Clash => blame.suspected && overlap(blame.span, span),
                Sequel::Instance => overlap(blame.span, span),
                Sequel::Literal => blame.suspected || overlap(blame.span, span),
            };
            let ty = store.find(blame.ty);
            if related && store.was_seen(ty) {
                found = true;
                self.diagnostics.extend(blame.pending.take());
            }
        }
        found
    }
}
