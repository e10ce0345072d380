//! The conversion of errors by `!`, which stands for `(return (err error))`.

use std::rc::Rc;

use super::context::{Checker, Wanted};
use super::index::Index;
use super::poly::{Arguments, Goal, Proof};
use super::store::{BROKEN, Node, Ty};
use crate::base::span::Span;
use crate::model::tree::{Expr, ExprForm, SiteId, TypeCon};
use crate::model::well_known::{WellKnown, library_entity};

impl<'p> Checker<'p> {
    /// The callee, the argument and the site of `(err error)`; `None` if the program has no
    /// conversions.
    pub fn failure_parts(&self, value: &'p Expr) -> Option<(&'p Expr, &'p Expr, SiteId)> {
        self.builtins.from_error?;
        let ExprForm::Call(callee, args, site) = &value.form else {
            return None;
        };
        match (&callee.form, &args[..]) {
            (&ExprForm::Global(id, _), [error]) if id == self.builtins.err => {
                Some((callee, error, *site))
            }
            _ => None,
        }
    }

    pub fn conversion_goal(&self, target: Ty, source: Ty) -> Goal {
        Goal {
            class: self
                .builtins
                .from_error
                .expect("the program has conversions"),
            args: [target, source].into(),
        }
    }

    /// The target and the source, if the goal is a conversion.
    fn conversion(&self, goal: &Goal) -> Option<(Ty, Ty)> {
        (Some(goal.class) == self.builtins.from_error).then(|| (goal.args[0], goal.args[1]))
    }

    fn head_role(&mut self, ty: Ty) -> Option<WellKnown> {
        match self.store.head(ty)? {
            TypeCon::Declared(id) => self.role_of(id),
            _ => None,
        }
    }

    /// What the innermost function fails with, as far as that is known.
    fn error_type(&mut self) -> Option<Ty> {
        let result = self.scopes.result.0;
        if self.store.head(result) != self.store.head(self.builtins.macro_result) {
            return None;
        }
        self.store.arguments(result).get(1).copied()
    }

    /// The error type of the innermost function, if the `!` at `span` converts to it.
    pub fn conversion_target(&mut self, span: Span) -> Option<Ty> {
        if !self.scopes.is_stated {
            return None;
        }
        let target = self.error_type()?;
        for (given, _) in &self.scopes.givens {
            if let Some((other, _)) = self.conversion(given)
                && self.store.equal(other, target)
            {
                return Some(target);
            }
        }
        let (head, goal) = (
            self.store.head(target)?,
            self.conversion_goal(target, BROKEN),
        );
        let any_fits = |checker: &mut Self, index: Rc<Index>| {
            let mut candidates = index
                .candidates(&mut checker.store, &goal.args, true)
                .into_iter();
            candidates.any(|it| checker.store.head(index.entries[it].1.head[0]) == Some(head))
        };
        let in_scope = self.index_of(goal.class, span);
        let converts = any_fits(self, in_scope)
            || self.homes(&goal).into_iter().any(|home| {
                let exported = self.exported_index(goal.class, home);
                any_fits(self, exported)
            });
        converts.then_some(target)
    }

    /// The error type of the innermost function, if it is the `Error` of std.
    pub fn traced_error(&mut self) -> Option<Ty> {
        let ty = self.error_type()?;
        (self.head_role(ty) == Some(WellKnown::Error)).then_some(ty)
    }

    /// The errors of a test take the type of the first where they can.
    pub fn share_test_errors(&mut self, local: &[(Wanted, Vec<Ty>)]) {
        let mut first = None;
        for (wanted, _) in local {
            if let Some((target, source)) = self.conversion(&wanted.goal)
                && self.head_role(target) == Some(WellKnown::TestError)
                && (!matches!(self.store.view(source), Node::Unsolved(..))
                    || self.is_number_variable(source))
                && let first = *first.get_or_insert(source)
                && !self.store.equal(source, first)
            {
                self.store.begin();
                if self.unify(source, first).is_err()
                    || self.non_number().is_some()
                    || local.iter().any(|(Wanted { goal, .. }, _)| {
                        goal.class == self.builtins.fp_number && self.is_never_float(goal.args[0])
                    })
                {
                    self.store.undo();
                }
            }
        }
    }

    /// An error type that nothing has decided becomes that of the first `!` which has one, or else
    /// the function's own.
    pub fn default_errors(&mut self, local: &[(Wanted, Vec<Ty>)]) {
        let is_unknown =
            |checker: &mut Self, ty| matches!(checker.store.view(ty), Node::Unsolved(..));
        let mut first_known = None;
        for (wanted, open) in local {
            if let Some((target, source)) = self.conversion(&wanted.goal)
                && !is_unknown(self, source)
            {
                if !open.is_empty() {
                    self.try_unify(source, target);
                }
                first_known.get_or_insert(source);
            }
        }
        for (wanted, _) in local {
            if let Some((target, source)) = self.conversion(&wanted.goal)
                && is_unknown(self, source)
            {
                self.try_unify(source, first_known.unwrap_or(target));
            }
        }
    }

    /// Each type converts to itself, by an instance that would overlap the others if it were in
    /// scope.
    pub fn identity_proof(&mut self, goal: &Goal) -> Option<Proof> {
        let (target, source) = self.conversion(goal)?;
        if !self.store.equal(target, source) || self.head_role(target) == Some(WellKnown::Error) {
            return None;
        }
        let id = library_entity(self.program, "std/internal/from-error", "FromError.Same")?;
        let (types, proofs) = (vec![target], Vec::new());
        Some(Proof::Instance(id, Rc::new(Arguments { types, proofs })))
    }

    /// A test shows an error in its debug form if it has one, and otherwise in its plain form.
    pub fn fallback_goal(&mut self, goal: &Goal) -> Option<Goal> {
        let (target, source) = self.conversion(goal)?;
        if self.head_role(target) != Some(WellKnown::TestError) {
            return None;
        }
        let plain = self.store.arguments(target)[0];
        Some(self.conversion_goal(plain, source))
    }
}
