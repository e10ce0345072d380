//! Words the fault of a value that threads may not share. Twin of types/unshareable.llrl.

use super::context::{Capture, Checker};
use super::store::{Node, Ty};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::sharing::Hazard;
use crate::model::tree::{EntityId, EntityKind, Kind, TypeCon};

/// How many fields are shown on the way to a hazard.
const LONGEST_PATH: usize = 4;

fn refusal(what: &str, span: Span) -> Diagnostic {
    let message = format!("`{what}` cannot be shared between threads");
    Diagnostic::new(Code::Share, span, message)
}

impl Checker<'_> {
    fn head_name(&self, head: TypeCon) -> String {
        match head {
            TypeCon::Declared(id) => format!("`{}`", self.entity(id).name),
            TypeCon::Dyn(_) => "a `Dyn`".into(),
            TypeCon::Function(_) | TypeCon::Tuple(_) => "a function".into(),
        }
    }

    fn describe_field(&self, constructor: EntityId, position: usize) -> String {
        let entity = self.entity(constructor);
        match &entity.kind {
            EntityKind::Constructor(it) if position < it.labels.len() => {
                format!("the field `{}`", it.labels[position])
            }
            _ => format!("field {} of `{}`", position + 1, entity.name),
        }
    }

    fn explain_hazard(&mut self, mut head: TypeCon, mut diagnostic: Diagnostic) -> Diagnostic {
        let (mut named, mut steps) = (head, 0);
        loop {
            let name = self.head_name(named);
            let hiding = |what| match head == named {
                true => format!("{name} may hide mutable data"),
                false => format!("{name} holds {what}, which may hide mutable data"),
            };
            let hazard = self.shares.sharing.summary(head).hazard;
            let (note, help) = match hazard.expect("the fields lead to a hazard") {
                Hazard::Field(constructor, position, inner) => {
                    if head == named && steps < LONGEST_PATH && !self.is_in_library(constructor) {
                        let held = self.head_name(inner);
                        let field = self.describe_field(constructor, position);
                        diagnostic =
                            diagnostic.with_note(format!("{name} holds {held} in {field}"));
                        (named, steps) = (inner, steps + 1);
                    }
                    head = inner;
                    continue;
                }
                Hazard::Mutable => (
                    format!("{name} can be changed in place"),
                    "make it inside `lock/new`, or share the copy that `frozen/collect` gives",
                ),
                Hazard::Function => (
                    hiding("a function"),
                    "a function can be shared as a `Shared`, which `(shared (lambda ...))` makes",
                ),
                Hazard::Dyn => (
                    hiding("a `Dyn`"),
                    "share the value before it is packed, or its text",
                ),
            };
            return diagnostic.with_note(note).with_help(help);
        }
    }

    fn explain_sharing(&mut self, ty: Ty, diagnostic: Diagnostic) -> Diagnostic {
        let Some(culprit) = self.culprit(ty) else {
            return diagnostic;
        };
        if let Some(head) = self.store.head(culprit) {
            return self.explain_hazard(head, diagnostic);
        }
        let needed = match self.store.view(culprit) {
            Node::Rigid(_, param) if param.kind == Kind::Star => culprit,
            _ => ty,
        };
        let goal = self.show_goal(&self.share_goal(needed));
        diagnostic
            .with_note(format!("`{}` may be mutable", self.show(culprit)))
            .with_help(format!("add `{goal}` to the `where` of the signature"))
    }

    pub fn unshareable_type(&mut self, ty: Ty, span: Span) -> Diagnostic {
        let label = format!("this needs `{}`", self.show_goal(&self.share_goal(ty)));
        let diagnostic = refusal(&self.show(ty), span).with_label(label);
        self.explain_sharing(ty, diagnostic)
    }

    pub fn unshareable_capture(&mut self, capture: Capture) -> Diagnostic {
        let label = format!("a shared function uses this `{}`", self.show(capture.ty));
        let mut diagnostic = refusal(capture.name, capture.span).with_label(label);
        if let Some(place) = capture.through {
            diagnostic = diagnostic.with_related(place, "it does so through this function");
        }
        self.explain_sharing(capture.ty, diagnostic)
    }
}
