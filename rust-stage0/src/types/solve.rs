//! Proves a constraint without backtracking: from a given, or else an instance in scope, or else
//! one that the module of the class or of a type exports.

use std::rc::Rc;

use super::context::Checker;
use super::improve::Strength;
use super::poly::{Arguments, Goal, Poly, Proof};
use super::store::{Node, Ty};
use crate::base::span::Span;
use crate::model::tree::EntityId;

/// How deep instances may need other instances.
pub const DEEPEST_SEARCH: usize = 20;
/// How many instances the proof of one constraint may use.
pub const LARGEST_PROOF: u32 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NoInstance,
    /// Both fit, and neither comes first.
    Rivals(EntityId, EntityId),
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

/// Which instances a search may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// For a constraint that may yet pass to a caller, who may have an instance in scope.
    InScope,
    Exported,
}

struct Search {
    span: Span,
    reach: Reach,
    budget: u32,
}

/// An instance whose head matches, and what that says about each parameter.
type Match = (EntityId, Rc<Poly>, Vec<Option<Ty>>);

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

    /// Like `match_instance`, but no application may be split.
    fn match_whole(&mut self, instance: &Poly, args: &[Ty]) -> Option<Vec<Option<Ty>>> {
        let splits = self.store.splits;
        let found = self.match_instance(instance, args)?;
        if self.store.splits == splits {
            return Some(found);
        }
        self.store.undo();
        None
    }

    /// Whether an instance in scope fits only by solving a variable, as `(Conv A A)` fits
    /// `(Conv _ F64)`.
    pub fn guesses(&mut self, goal: &Goal, span: Span) -> bool {
        let before = self.unsolved_in(&goal.args);
        if goal.args.len() < 2 || before.is_empty() {
            return false;
        }
        let index = self.index_of(goal.class, span);
        for candidate in index.candidates(&mut self.store, &goal.args, false) {
            if self
                .match_whole(&index.entries[candidate].1, &goal.args)
                .is_some()
            {
                let solved = before
                    .iter()
                    .any(|&it| matches!(self.store.node(it), Node::Link(_)));
                self.store.undo();
                return solved;
            }
        }
        false
    }

    fn lost_givens(&self) -> bool {
        self.faults.lacks_superclasses || self.faults.lacks_givens
    }

    fn choose_instance(&mut self, goal: &Goal, search: &Search) -> Result<Match, Obstacle> {
        let index = self.index_of(goal.class, search.span);
        for candidate in index.candidates(&mut self.store, &goal.args, false) {
            let (id, instance) = &index.entries[candidate];
            if let Some(found) = self.match_whole(instance, &goal.args) {
                return Ok((*id, Rc::clone(instance), found));
            }
        }
        if index.incomplete || self.lost_givens() {
            return Err(Obstacle::Excused);
        }
        match search.reach {
            Reach::InScope => Err(Obstacle::NoInstance),
            Reach::Exported => match self.exported_instance(goal) {
                Err(Obstacle::NoInstance) => self.splitting_instance(goal, search.span),
                outcome => outcome,
            },
        }
    }

    fn exported_instance(&mut self, goal: &Goal) -> Result<Match, Obstacle> {
        let mut instances = Vec::new();
        for home in self.homes(goal) {
            let index = self.exported_index(goal.class, home);
            let candidates = index.candidates(&mut self.store, &goal.args, false);
            instances.extend(candidates.iter().map(|&it| index.entries[it].clone()));
        }
        self.sole_instance(Self::match_whole, instances, goal)
    }

    fn splitting_instance(&mut self, goal: &Goal, span: Span) -> Result<Match, Obstacle> {
        let instances = self.reachable_instances(goal, span);
        self.sole_instance(Self::match_instance, instances, goal)
    }

    /// The one of `instances` whose head `matches` the goal.
    fn sole_instance(
        &mut self,
        matches: impl Fn(&mut Self, &Poly, &[Ty]) -> Option<Vec<Option<Ty>>>,
        instances: Vec<(EntityId, Rc<Poly>)>,
        goal: &Goal,
    ) -> Result<Match, Obstacle> {
        let mut chosen = None;
        for (id, instance) in instances {
            if matches(self, &instance, &goal.args).is_some() {
                self.store.undo();
                match chosen.replace(id) {
                    Some(first) if first != id => return Err(Obstacle::Rivals(first, id)),
                    _ => {}
                }
            }
        }
        let id = chosen.ok_or(Obstacle::NoInstance)?;
        let instance = self.declaration(id);
        let found = matches(self, &instance, &goal.args);
        Ok((id, instance, found.expect("it has just matched")))
    }

    pub fn solve(&mut self, goal: &Goal, span: Span, reach: Reach) -> Result<Proof, Failure> {
        let budget = LARGEST_PROOF;
        self.search(
            goal,
            0,
            &mut Search {
                span,
                reach,
                budget,
            },
        )
    }

    fn search(&mut self, goal: &Goal, depth: usize, search: &mut Search) -> Result<Proof, Failure> {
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
        } else if search.budget == 0 {
            return fail(Obstacle::TooLong);
        }
        search.budget -= 1;
        for (given, proof) in self.scopes.givens.iter().rev() {
            if given.class == goal.class && self.store.equal_all(&given.args, &goal.args) {
                return Ok(proof.clone());
            }
        }
        if self.is_share_goal(goal) {
            return match self.share_proof(goal.args[0]) {
                Some(proof) => Ok(proof),
                None if self.lost_givens() => fail(Obstacle::Excused),
                None => fail(Obstacle::NoInstance),
            };
        }
        if let Some(proof) = self
            .packed_proof(goal)
            .or_else(|| self.identity_proof(goal))
        {
            return Ok(proof);
        }
        if let Some(needed) = self.packing_goal(goal) {
            return self.search(&needed, depth + 1, search);
        }
        let (id, instance, found) = match self.choose_instance(goal, search) {
            Ok(chosen) => chosen,
            Err(obstacle) => return fail(obstacle),
        };
        let mut arguments = Arguments::default();
        for (&param, found) in instance.params.iter().zip(&found) {
            let ty = found.unwrap_or_else(|| self.fresh_for(param, search.span));
            arguments.types.push(ty);
        }
        // A parameter that is not in the head may be decided by a premise.
        if found.contains(&None) {
            self.store.replace(&instance.params, &arguments.types);
            let premises = instance.premises.iter();
            let goals: Vec<_> = premises
                .map(|it| (self.substitute_goal(&it.goal), search.span))
                .collect();
            let strength = match search.reach {
                Reach::InScope => Strength::Strict,
                Reach::Exported => Strength::WeakToo,
            };
            self.improve(&goals, strength);
        }
        for premise in &instance.premises {
            self.store.replace(&instance.params, &arguments.types);
            let needed = self.substitute_goal(&premise.goal);
            match self.search(&needed, depth + 1, search) {
                Ok(proof) => arguments.proofs.push(proof),
                Err(mut failure) => {
                    if let Some(other) = self.fallback_goal(goal) {
                        return self.search(&other, depth, search);
                    }
                    failure.chain.push((id, goal.clone()));
                    return Err(failure);
                }
            }
        }
        Ok(Proof::Instance(id, Rc::new(arguments)))
    }
}
