//! The rules of `(Dyn Class)`: which classes can be packed, and which instances a `Dyn` has.

use std::rc::Rc;

use super::context::Checker;
use super::poly::{Goal, Proof};
use super::store::{Node, Ty};
use crate::base::diagnostic::{Code, Diagnostic, count_of};
use crate::base::span::Span;
use crate::model::hierarchy::{Ancestor, hierarchy};
use crate::model::tree::{
    EntityId, EntityKind, Function, Kind, ParamId, TypeCon, TypeExpr, TypeExprForm,
};
use crate::model::well_known::{WellKnown, in_library};

fn is_param(param: ParamId, ty: &TypeExpr) -> bool {
    matches!(ty.form, TypeExprForm::Param(id) if id == param)
}

fn mentions(param: ParamId, ty: &TypeExpr) -> bool {
    match &ty.form {
        TypeExprForm::Apply(head, args) => {
            mentions(param, head) || args.iter().any(|arg| mentions(param, arg))
        }
        _ => is_param(param, ty),
    }
}

/// Why one function in a table could not serve all calls of the method.
fn method_obstacle(packed: ParamId, method: &Function) -> Option<String> {
    let scheme = method.scheme.as_ref()?;
    let (result, taken) = match (&method.params, &scheme.body.form) {
        (Some(_), TypeExprForm::Apply(_, parts)) => parts.split_last()?,
        _ => (&scheme.body, &[][..]),
    };
    if let Some(param) = scheme.params.first() {
        return Some(format!("has a type variable of its own, `{}`", param.name));
    }
    let subjects: Vec<_> = taken.iter().filter(|ty| mentions(packed, ty)).collect();
    let reason = match subjects[..] {
        _ if !scheme.context.is_empty() => "has a `where` of its own",
        [] => "takes no value of the packed type",
        [_, _, ..] => "takes the packed type more than once",
        [subject] if !is_param(packed, subject) => "takes the packed type inside another type",
        _ if mentions(packed, result) => "returns the packed type",
        _ => return None,
    };
    Some(reason.into())
}

impl<'p> Checker<'p> {
    fn ancestors(&self, class: EntityId) -> Vec<Ancestor<'p>> {
        hierarchy(class, |id| self.entity(id))
    }

    /// The class or method that is in the way, and the reason.
    fn obstacle(&self, ancestor: &Ancestor) -> Option<(EntityId, String)> {
        let (class, name) = (ancestor.class, &self.entity(ancestor.id).name);
        let refuse = |why: &str| Some((ancestor.id, format!("`{name}` {why}")));
        if class.sealed {
            return refuse("is sealed");
        }
        let [packed] = &class.params[..] else {
            let count = count_of(class.params.len(), "parameter");
            return refuse(&format!("has {count}, and not one"));
        };
        if let Some(Kind::Arrow(..)) = packed.kind {
            return refuse("is a class of type constructors");
        }
        for superclass in &class.superclasses {
            if !matches!(&superclass.args[..], [arg] if is_param(packed.id, arg)) {
                let needed = &self.entity(superclass.class).name;
                return refuse(&format!("needs `{needed}` of other types than its own"));
            }
        }
        for &id in &class.methods {
            let method = self.entity(id);
            if self.role_of(id) != Some(WellKnown::PackedAsText)
                && let EntityKind::Method { function, .. } = &method.kind
                && let Some(why) = method_obstacle(packed.id, function)
            {
                let method = &method.name;
                return Some((id, format!("the method `{method}` of `{name}` {why}")));
            }
        }
        None
    }

    /// Says whether the `(Dyn class)` at `span` is free of faults.
    pub fn check_packable(&mut self, class: EntityId, span: Span) -> bool {
        let ancestors = self.ancestors(class);
        let Some((culprit, reason)) = ancestors.iter().find_map(|it| self.obstacle(it)) else {
            return true;
        };
        let name = &self.entity(class).name;
        let message = format!("the class `{name}` cannot be packed: {reason}");
        let mut diagnostic = Diagnostic::new(Code::Type, span, message).with_note(
            "each method of a `Dyn` takes one packed value, and has otherwise fixed types",
        );
        if culprit.module == self.module || !in_library(self.program, culprit) {
            diagnostic = diagnostic.with_related(self.entity(culprit).span, "it is declared here");
        }
        self.faults.diagnostics.push(diagnostic);
        false
    }

    /// The class of the goal's last type, if the goal has `count` types and that one is a `Dyn`.
    fn packed_class(&mut self, count: usize, goal: &Goal) -> Option<EntityId> {
        if goal.args.len() != count {
            return None;
        }
        match self.store.view(goal.args[count - 1]) {
            Node::Con(TypeCon::Dyn(id)) => Some(id),
            _ => None,
        }
    }

    /// A `Dyn` is an instance of its class and of that one's superclasses.
    pub fn packed_proof(&mut self, goal: &Goal) -> Option<Proof> {
        let class = self.packed_class(1, goal)?;
        let has_class = self.ancestors(class).iter().any(|it| it.id == goal.class);
        has_class.then_some(Proof::Packed(class))
    }

    /// The evidence for `(Pack A (Dyn Class))` is that for `(Class A)`.
    pub fn packing_goal(&mut self, goal: &Goal) -> Option<Goal> {
        let class = self.packed_class(2, goal)?;
        let args = goal.args[..1].into();
        (self.role_of(goal.class) == Some(WellKnown::Pack)).then_some(Goal { class, args })
    }

    /// Such an instance would never be chosen.
    pub fn refuse_packed_instance(&mut self, id: EntityId, class: EntityId, head: &Rc<[Ty]>) {
        let args = Rc::clone(head);
        if let Some(Proof::Packed(packed)) = self.packed_proof(&Goal { class, args }) {
            let (packed, class) = (&self.entity(packed).name, &self.entity(class).name);
            let message = format!("`(Dyn {packed})` is already an instance of `{class}`");
            self.faults.diagnostics.push(
                Diagnostic::new(Code::Instance, self.entity(id).span, message)
                    .with_note("it has the methods of the value that was packed"),
            );
        }
    }
}
