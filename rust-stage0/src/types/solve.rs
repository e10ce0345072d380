//! Proves a constraint from the givens and the visible instances, without backtracking.

use std::rc::Rc;

use super::context::{Arguments, Checker, Goal, Poly, Proof};
use super::store::Ty;
use crate::base::span::Span;
use crate::resolve::tree::EntityId;

/// How deep instances may need other instances.
pub const DEEPEST_SEARCH: usize = 20;
/// How many instances the proof of one constraint may use.
pub const LARGEST_PROOF: u32 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NoInstance,
    TooDeep,
    TooLong,
    TooLarge,
    /// It follows from a fault that has been reported.
    Excused,
}

pub struct Failure {
    pub obstacle: Obstacle,
    pub goal: Goal,
    /// The instances that led to `goal`, each with the goal that it matched; innermost first.
    pub chain: Vec<(EntityId, Goal)>,
}

impl Checker<'_> {
    /// A variable to stand for the rigid `param` at the use at `span`.
    pub fn fresh_for(&mut self, param: Ty, span: Span) -> Ty {
        self.fresh_of_kind(self.param(param).kind.clone(), span)
    }

    /// What the head says about each parameter of the instance, if it matches.
    pub fn match_instance(&mut self, instance: &Poly, args: &[Ty]) -> Option<Vec<Option<Ty>>> {
        let mut found = vec![None; instance.params.len()];
        self.store.begin();
        if self.match_all(&instance.params, &mut found, &instance.head, args) {
            return Some(found);
        }
        self.store.undo();
        None
    }

    pub fn solve(&mut self, goal: &Goal, span: Span) -> Result<Proof, Failure> {
        let mut budget = LARGEST_PROOF;
        self.search(goal, span, 0, &mut budget)
    }

    fn search(
        &mut self,
        goal: &Goal,
        span: Span,
        depth: usize,
        budget: &mut u32,
    ) -> Result<Proof, Failure> {
        let fail = |obstacle| {
            let (goal, chain) = (goal.clone(), Vec::new());
            Err(Failure {
                obstacle,
                goal,
                chain,
            })
        };
        let survey = self.store.survey(&goal.args);
        if survey.broken {
            return fail(Obstacle::Excused);
        } else if survey.too_large {
            return fail(Obstacle::TooLarge);
        } else if depth > DEEPEST_SEARCH {
            return fail(Obstacle::TooDeep);
        } else if *budget == 0 {
            return fail(Obstacle::TooLong);
        }
        *budget -= 1;
        for (given, proof) in self.givens.iter().rev() {
            if given.class == goal.class && self.store.equal_all(&given.args, &goal.args) {
                return Ok(proof.clone());
            }
        }
        let index = self.index_of(goal.class, span);
        for candidate in self.candidates(&index, &goal.args, false) {
            let (id, instance) = &index.entries[candidate];
            let Some(found) = self.match_instance(instance, &goal.args) else {
                continue;
            };
            let mut arguments = Arguments::default();
            for (&param, found) in instance.params.iter().zip(found) {
                arguments
                    .types
                    .push(found.unwrap_or_else(|| self.fresh_for(param, span)));
            }
            for premise in &instance.premises {
                self.store.replace(&instance.params, &arguments.types);
                let needed = self.substitute_goal(&premise.goal);
                match self.search(&needed, span, depth + 1, budget) {
                    Ok(proof) => arguments.proofs.push(proof),
                    Err(mut failure) => {
                        failure.chain.push((*id, goal.clone()));
                        return Err(failure);
                    }
                }
            }
            return Ok(Proof::Instance(*id, Rc::new(arguments)));
        }
        if index.incomplete || self.lacks_superclasses || self.lacks_givens {
            return fail(Obstacle::Excused);
        }
        fail(Obstacle::NoInstance)
    }
}
