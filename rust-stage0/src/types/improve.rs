//! Improvement: solves the variables that the dependencies of classes decide. It reports nothing.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::{Checker, Wanted};
use super::dependencies::{deciding_types, only_deciders};
use super::poly::{Goal, Poly};
use super::store::{BROKEN, Node, Ty};
use crate::base::span::Span;
use crate::model::tree::Dependency;

/// Instances may need each other without end. These bound the work for one constraint.
const DEEPEST_IMPROVEMENT: usize = 20;
const STEPS_PER_GOAL: usize = 1_000;

/// A constraint, and where it is needed.
pub type Pending = (Goal, Span);

/// Weak dependencies act only in place of a default.
#[derive(Clone, Copy, PartialEq)]
pub enum Strength {
    Strict,
    WeakToo,
}

struct Improver {
    strength: Strength,
    /// The goals so far that no given and no instance fits. They can still decide each other.
    stuck: HashMap<u32, Vec<Goal>>,
    budget: usize,
}

/// An instance at the types of a goal: its head, and its premises.
type Fit = (Rc<[Ty]>, Vec<Goal>);

impl Checker<'_> {
    pub fn unsolved_in(&mut self, types: &[Ty]) -> Vec<Ty> {
        let mut variables = self.variables_in(types);
        variables.retain(|&variable| matches!(self.store.node(variable), Node::Unsolved(..)));
        variables
    }

    /// Whether a dependency may yet decide a part of the goal.
    fn is_pending(&mut self, goal: &Goal) -> bool {
        if goal.args.len() < 2 || self.dependencies_of(goal.class).is_empty() {
            return false;
        }
        let survey = self.store.survey(&goal.args);
        let unsolved = |&variable: &Ty| matches!(self.store.node(variable), Node::Unsolved(..));
        !survey.broken && !survey.too_large && survey.variables.iter().any(unsolved)
    }

    /// The constraints among `all` of which a dependency may yet decide a part.
    pub fn pending_goals<'w>(&mut self, all: impl Iterator<Item = &'w Wanted>) -> Vec<Pending> {
        let pending = all.filter(|wanted| self.is_pending(&wanted.goal));
        pending
            .map(|wanted| (wanted.goal.clone(), wanted.span))
            .collect()
    }

    fn same_deciders(&mut self, dependency: &Dependency, left: &[Ty], right: &[Ty]) -> bool {
        self.store.equal_all(
            &deciding_types(dependency, left),
            &deciding_types(dependency, right),
        )
    }

    /// The decided types of those `others` that have the class and the deciding types of `goal`.
    fn decisions(&mut self, dependency: &Dependency, goal: &Goal, others: &[Goal]) -> Vec<Ty> {
        let alike = |other: &&Goal| {
            other.class == goal.class && self.same_deciders(dependency, &other.args, &goal.args)
        };
        others
            .iter()
            .filter(alike)
            .map(|other| other.args[dependency.decided])
            .collect()
    }

    fn given_decisions(&mut self, dependency: &Dependency, goal: &Goal) -> Vec<Ty> {
        let givens: Vec<_> = self.scopes.givens.iter().map(|it| it.0.clone()).collect();
        self.decisions(dependency, goal, &givens)
    }

    /// The instance, if its deciding types match those of `args` as they stand.
    fn fit(&mut self, dependency: &Dependency, instance: &Poly, args: &[Ty]) -> Option<Fit> {
        let mut found = vec![None; instance.params.len()];
        let patterns = deciding_types(dependency, &instance.head);
        self.store.begin();
        let matched = self.match_all(
            &instance.params,
            &mut found,
            &patterns,
            &deciding_types(dependency, args),
        );
        self.store.undo();
        if !matched {
            return None;
        }
        let mut types = Vec::new();
        for (&param, known) in instance.params.iter().zip(found) {
            let fresh = Node::Unsolved(self.scopes.depth, self.param(param).kind.clone());
            types.push(known.unwrap_or_else(|| self.store.add(fresh)));
        }
        self.store.replace(&instance.params, &types);
        let head = self.store.substitute_all(&instance.head);
        let goals = instance
            .premises
            .iter()
            .map(|it| self.substitute_goal(&it.goal))
            .collect();
        // A parameter that occurs twice may have matched only by solving a variable.
        self.same_deciders(dependency, &head, args)
            .then_some((head, goals))
    }

    fn fits(&mut self, dependency: &Dependency, goal: &Goal, span: Span) -> Vec<Fit> {
        let query = Goal {
            class: goal.class,
            args: only_deciders(dependency, &goal.args),
        };
        let instances = self.reachable_instances(&query, span);
        instances
            .iter()
            .filter_map(|(_, it)| self.fit(dependency, it, &goal.args))
            .collect()
    }

    /// The type that a given or an instance has at the decided position.
    pub fn decision(&mut self, dependency: &Dependency, goal: &Goal, span: Span) -> Option<Ty> {
        let given = self.given_decisions(dependency, goal).first().copied();
        given.or_else(|| Some(self.fits(dependency, goal, span).first()?.0[dependency.decided]))
    }

    /// Stuck goals are filed under the first variable of their deciding types.
    fn stuck_like<'i>(
        &mut self,
        dependency: &Dependency,
        goal: &Goal,
        improver: &'i mut Improver,
    ) -> &'i mut Vec<Goal> {
        let variables = self.variables_in(&deciding_types(dependency, &goal.args));
        let key = variables.first().unwrap_or(&BROKEN);
        improver.stuck.entry(key.0).or_default()
    }

    fn apply_dependency(
        &mut self,
        dependency: &Dependency,
        (goal, span): &Pending,
        level: usize,
        improver: &mut Improver,
    ) {
        let (weak, decided) = (dependency.weak, goal.args[dependency.decided]);
        if weak && improver.strength == Strength::Strict {
            return;
        }
        let givens = self.given_decisions(dependency, goal);
        let instances = self.fits(dependency, goal, *span);
        if let Some(&given) = givens.first() {
            if !weak
                || (instances.is_empty() && givens.iter().all(|&it| self.store.equal(it, given)))
            {
                self.try_unify(decided, given);
            }
        } else if let Some((head, premises)) = instances.first() {
            if (!weak || instances.len() == 1)
                && self.try_unify(decided, head[dependency.decided])
                && level < DEEPEST_IMPROVEMENT
            {
                let premises = premises.iter().map(|it| (it.clone(), *span)).collect();
                self.improve_all(premises, level + 1, improver);
            }
        } else if !weak {
            let stuck = self.stuck_like(dependency, goal, improver);
            let others = self.decisions(dependency, goal, stuck);
            for &other in &others {
                self.try_unify(other, decided);
            }
            if others.is_empty() {
                stuck.push(goal.clone());
            }
        }
    }

    /// Goes round until nothing more is learned, in alternate directions.
    fn improve_all(&mut self, mut goals: Vec<Pending>, level: usize, improver: &mut Improver) {
        loop {
            goals.retain(|(goal, _)| self.is_pending(goal));
            let types: Vec<_> = goals.iter().flat_map(|it| it.0.args.to_vec()).collect();
            let before = self.unsolved_in(&types);
            for pending in &goals {
                if improver.budget == 0 {
                    return;
                }
                improver.budget -= 1;
                for dependency in self.dependencies_of(pending.0.class).iter() {
                    self.apply_dependency(dependency, pending, level, improver);
                }
            }
            if before
                .iter()
                .all(|&it| matches!(self.store.view(it), Node::Unsolved(..)))
                && self.unsolved_in(&before).len() == before.len()
            {
                return;
            }
            goals.reverse();
        }
    }

    pub fn improve(&mut self, goals: &[Pending], strength: Strength) {
        let mut improver = Improver {
            strength,
            stuck: HashMap::new(),
            budget: STEPS_PER_GOAL * goals.len(),
        };
        self.improve_all(goals.to_vec(), 0, &mut improver);
    }
}
