//! Defaults for the variables that a closing scope has neither solved nor generalised.

use std::collections::HashSet;

use super::context::{Checker, Wanted};
use super::improve::Strength;
use super::store::{Node, Ty};
use crate::model::tree::{Kind, TypeCon};

impl Checker<'_> {
    /// Whether `variable` is unsolved and belongs to the innermost scope. A top-level scope also
    /// takes those that earlier ones left unsolved.
    pub fn is_open(&self, variable: Ty) -> bool {
        matches!(self.store.node(variable), Node::Unsolved(depth, _) if *depth >= self.scopes.depth || self.scopes.depth == 1)
    }

    fn default_numbers(&mut self, local: &[(Wanted, Vec<Ty>)], spared: &HashSet<u32>) {
        let builtins = &self.builtins;
        for (class, ty) in [
            (builtins.fp_number, builtins.f64),
            (builtins.number, builtins.i32),
        ] {
            for (wanted, _) in local
                .iter()
                .filter(|(wanted, _)| wanted.goal.class == class)
            {
                let variable = self.store.find(wanted.goal.args[0]);
                if self.is_open(variable) && !spared.contains(&variable.0) {
                    self.store.set(variable, Node::Link(ty));
                }
            }
        }
    }

    /// Numbers that may be decided wait for the others. Weak dependencies come last.
    pub fn default_deciders(&mut self, local: &[(Wanted, Vec<Ty>)]) {
        let goals = self.pending_goals(local.iter().map(|(wanted, _)| wanted));
        let mut types = Vec::new();
        for (goal, _) in &goals {
            let dependencies = self.dependencies_of(goal.class);
            let strict = dependencies.iter().filter(|it| !it.weak);
            types.extend(strict.map(|it| goal.args[it.decided]));
        }
        let decided = self.unsolved_in(&types).iter().map(|it| it.0).collect();
        self.default_numbers(local, &decided);
        self.improve(&goals, Strength::Strict);
        self.default_numbers(local, &HashSet::new());
        self.improve(&goals, Strength::WeakToo);
    }

    pub fn default_variables(&mut self, local: &[(Wanted, Vec<Ty>)]) {
        self.default_numbers(local, &HashSet::new());
        self.default_errors(local);
        let variables = local
            .iter()
            .flat_map(|(wanted, open)| open.iter().map(|&it| (it, wanted.span)));
        for (variable, needed_at) in variables {
            match self.store.node(variable) {
                Node::Unsolved(_, Kind::Star) => {
                    self.store.set(variable, Node::Con(TypeCon::Tuple(0)))
                }
                Node::Unsolved(..) => {
                    let higher = self.findings.higher.iter();
                    let mut uses = higher.filter(|(made, _)| self.store.find(*made) == variable);
                    let span = uses.next().map_or(needed_at, |&(_, span)| span);
                    self.report_undecided(variable, span);
                }
                _ => {}
            }
        }
    }
}
