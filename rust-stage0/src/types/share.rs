//! Proves `(Share A)` from the structure of the type. Twin of types/share.llrl.

use std::collections::HashSet;
use std::rc::Rc;

use super::context::Checker;
use super::poly::{Arguments, Goal, Proof};
use super::store::{BROKEN, Ty};

impl Checker<'_> {
    pub fn share_goal(&self, ty: Ty) -> Goal {
        let class = self.share_names.expect("std/share is loaded").class;
        let args = [ty].into();
        Goal { class, args }
    }

    /// A part whose head has a hazard, or else one whose head is a variable.
    fn find_culprit(
        &mut self,
        ty: Ty,
        used: &mut Vec<Proof>,
        seen: &mut HashSet<u32>,
    ) -> Option<Ty> {
        let ty = self.store.find(ty);
        if ty == BROKEN || !seen.insert(ty.0) {
            return None;
        }
        let goal = self.share_goal(ty);
        for (given, proof) in self.scopes.givens.iter().rev() {
            if given.class == goal.class && self.store.equal_all(&given.args, &goal.args) {
                used.push(proof.clone());
                return None;
            }
        }
        let summary = self
            .store
            .head(ty)
            .map(|it| self.shares.sharing.summary(it));
        let Some(summary) = summary.filter(|it| it.hazard.is_none()) else {
            return Some(ty);
        };
        let mut variable = None;
        for (position, &arg) in self.store.arguments(ty).iter().enumerate() {
            if summary.holds(position)
                && let Some(culprit) = self.find_culprit(arg, used, seen)
            {
                if self.is_hazardous(culprit) {
                    return Some(culprit);
                }
                variable.get_or_insert(culprit);
            }
        }
        variable
    }

    pub fn culprit(&mut self, ty: Ty) -> Option<Ty> {
        self.find_culprit(ty, &mut Vec::new(), &mut HashSet::new())
    }

    /// Whether the head of the type has a hazard.
    pub fn is_hazardous(&mut self, ty: Ty) -> bool {
        let head = self.store.head(ty);
        head.is_some_and(|it| self.shares.sharing.summary(it).hazard.is_some())
    }

    pub fn share_proof(&mut self, ty: Ty) -> Option<Proof> {
        let mut arguments = Arguments::default();
        let culprit = self.find_culprit(ty, &mut arguments.proofs, &mut HashSet::new());
        let proof = Proof::Instance(self.share_names?.instance, Rc::new(arguments));
        culprit.is_none().then_some(proof)
    }
}
