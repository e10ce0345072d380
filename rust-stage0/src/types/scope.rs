//! Scopes: what they are given, and what becomes of their wanted constraints when they close.
//!
//! A constraint is never simplified. It is abstracted as it stands, solved here after defaulting,
//! or left to the enclosing scope.

use std::collections::HashSet;
use std::rc::Rc;

use super::context::{Checker, Wanted};
use super::dependencies::deciding_types;
use super::improve::{Pending, Strength};
use super::poly::{Goal, Poly, Premise, Proof};
use super::solve::{Obstacle, Reach};
use super::store::{Node, Ty, UNIT};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{SiteId, TypeCon};

/// How many different constraints one scope may be given, or may abstract.
const MOST_CONSTRAINTS: usize = 1_000;

/// Where an open scope starts in `Checker::wanted` and `Checker::givens`.
pub struct Scope {
    wanted: usize,
    givens: usize,
    lambda: bool,
}

fn too_many_constraints(span: Span) -> Diagnostic {
    Diagnostic::new(
        Code::Limit,
        span,
        "this declaration has too many constraints",
    )
    .with_note(format!(
        "a scheme may have at most {MOST_CONSTRAINTS}, with their superclasses"
    ))
}

fn variable_name(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    match index / 26 {
        0 => letter.to_string(),
        round => format!("{letter}{round}"),
    }
}

impl Checker<'_> {
    pub fn record(&mut self, site: SiteId, types: Vec<Ty>, span: Span) {
        self.findings.sites[site.0 as usize].types = types;
        self.findings.site_spans[site.0 as usize] = Some(span);
    }

    pub fn want(&mut self, goal: Goal, site: SiteId, span: Span, literal: bool) {
        let proofs = &mut self.findings.sites[site.0 as usize].proofs;
        let slot = proofs.len();
        proofs.push(Proof::Missing);
        self.scopes.wanted.push(Wanted {
            goal,
            span,
            site,
            slot,
            literal,
            postponed: false,
        });
    }

    pub fn instantiate(&mut self, poly: &Poly, site: SiteId, span: Span) -> Ty {
        if poly.params.is_empty() && poly.premises.is_empty() {
            return poly.body;
        }
        let fresh = |&param| self.fresh_for(param, span);
        let types: Vec<_> = poly.params.iter().map(fresh).collect();
        self.store.replace(&poly.params, &types);
        for premise in &poly.premises {
            let goal = self.substitute_goal(&premise.goal);
            self.want(goal, site, span, false);
        }
        self.record(site, types, span);
        self.store.substitute(poly.body)
    }

    fn add_given(&mut self, scope: &Scope, goal: Goal, proof: Proof, span: Span) {
        if self.store.survey(&goal.args).too_large {
            return self.report_size(span);
        }
        let mut given = self.scopes.givens[scope.givens..].iter();
        if !given.any(|(given, _)| {
            given.class == goal.class && self.store.equal_all(&given.args, &goal.args)
        }) {
            self.scopes.givens.push((goal, proof));
        }
    }

    pub fn open_scope(&mut self, premises: &[Premise], span: Span) -> Scope {
        self.scopes.depth += 1;
        let scope = Scope {
            wanted: self.scopes.wanted.len(),
            givens: self.scopes.givens.len(),
            lambda: false,
        };
        for premise in premises {
            self.add_given(&scope, premise.goal.clone(), Proof::Given(premise.id), span);
        }
        let mut next = scope.givens;
        while next < self.scopes.givens.len() {
            if self.scopes.givens.len() - scope.givens > MOST_CONSTRAINTS {
                self.faults.diagnostics.push(too_many_constraints(span));
                self.faults.lacks_superclasses = true;
                break;
            }
            let (goal, proof) = self.scopes.givens[next].clone();
            let class = self.declaration(goal.class);
            for (index, superclass) in class.premises.iter().enumerate() {
                self.store.replace(&class.params, &goal.args);
                let implied = self.substitute_goal(&superclass.goal);
                let proof = Proof::Superclass(Rc::new(proof.clone()), index as u32);
                self.add_given(&scope, implied, proof, span);
            }
            next += 1;
        }
        scope
    }

    fn is_inner(&self, variable: Ty) -> bool {
        matches!(self.store.node(variable), Node::Unsolved(depth, _) | Node::Rigid(depth, _) if *depth >= self.scopes.depth)
    }

    /// The variables of the innermost scope that occur in every one of `types`.
    fn quantifiable(&mut self, types: &[Ty]) -> Vec<Ty> {
        let mut shared = self.store.survey(&types[..types.len().min(1)]).variables;
        shared.retain(|&variable| self.is_open(variable) && self.is_inner(variable));
        for &ty in types.iter().skip(1) {
            self.store.survey(&[ty]);
            shared.retain(|&variable| self.store.was_seen(variable));
        }
        shared
    }

    /// Hands an unsolved variable to the scope around the innermost one.
    fn release(&mut self, variable: Ty) {
        if let Node::Unsolved(depth, kind) = self.store.view(variable) {
            self.store.set(
                variable,
                Node::Unsolved(depth.min(self.scopes.depth - 1), kind),
            );
        }
    }

    /// The innermost scope is that of a lambda of type `ty`. If a constraint joins a variable that
    /// the lambda's use will decide with one that would get its default now, all wait for that use.
    pub fn defer_to_context(&mut self, scope: &mut Scope, ty: Ty) {
        scope.lambda = true;
        let all = self.scopes.wanted[scope.wanted..].iter();
        let all: Vec<_> = all.map(|wanted| wanted.goal.clone()).collect();
        let waits = |goal: &Goal| {
            let mut variables = self.unsolved_in(&goal.args);
            variables.retain(|&variable| self.is_inner(variable));
            if self.is_share_goal(goal) {
                return !variables.is_empty();
            } else if variables.len() < 2 {
                return false;
            }
            self.store.survey(&[ty]);
            let in_type = |&variable: &Ty| self.store.was_seen(variable);
            variables.iter().any(in_type) && !variables.iter().all(in_type)
        };
        if all.iter().any(waits) {
            scope.wanted += all.len();
            let mut types = vec![ty];
            types.extend(all.iter().flat_map(|goal| goal.args.iter()));
            for variable in self.unsolved_in(&types) {
                self.release(variable);
            }
        }
    }

    /// A variable that others decide joins the `params` if they are among those, and goes to the
    /// scope outside if they belong there.
    fn with_decided(&mut self, mut params: Vec<Ty>, goals: &[Pending]) -> Vec<Ty> {
        let mut quantified: HashSet<_> = params.iter().map(|param| param.0).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (goal, span) in goals {
                for dependency in self.dependencies_of(goal.class).iter() {
                    let types = deciding_types(dependency, &goal.args);
                    let deciders = self.unsolved_in(&types);
                    let mut inner = self.variables_in(&types);
                    inner.retain(|&variable| self.is_inner(variable));
                    let mut decided = self.unsolved_in(&[goal.args[dependency.decided]]);
                    decided.retain(|it| self.is_inner(*it) && !quantified.contains(&it.0));
                    let settled = match inner[..] {
                        [] => self.scopes.depth > 1,
                        _ => inner.iter().all(|it| quantified.contains(&it.0)),
                    };
                    if deciders.is_empty()
                        || decided.is_empty()
                        || !settled
                        || (dependency.weak && self.decision(dependency, goal, *span).is_some())
                    {
                        continue;
                    }
                    changed = true;
                    for variable in decided {
                        if inner.is_empty() {
                            self.release(variable);
                        } else {
                            quantified.insert(variable.0);
                            params.push(variable);
                        }
                    }
                }
            }
        }
        params
    }

    fn prove(&mut self, wanted: &Wanted, proof: Proof) {
        self.findings.sites[wanted.site.0 as usize].proofs[wanted.slot] = proof;
    }

    fn abstract_constraint(&mut self, wanted: &Wanted, premises: &mut Vec<Premise>) {
        let known = premises
            .iter()
            .find(|premise| self.same_goal(&premise.goal, &wanted.goal));
        let id = known.map(|premise| premise.id).unwrap_or_else(|| {
            let premise = self.premise(wanted.goal.clone());
            premises.push(premise);
            premises[premises.len() - 1].id
        });
        self.prove(wanted, Proof::Given(id));
    }

    /// A literal of the wrong type explains other failures, so those whose types are known go
    /// first. Leaves the other constraints.
    fn settle_literals(&mut self, local: &mut Vec<(Wanted, Vec<Ty>)>) {
        local.retain(|(wanted, _)| {
            if !wanted.literal
                || !matches!(
                    self.store.view(wanted.goal.args[0]),
                    Node::Con(_) | Node::Apply(..)
                )
            {
                return true;
            }
            match self.solve(&wanted.goal, wanted.span, Reach::Exported) {
                Ok(proof) => self.prove(wanted, proof),
                Err(failure) if failure.obstacle == Obstacle::NoInstance => {
                    self.report_literal(wanted)
                }
                Err(_) => return true,
            }
            false
        });
    }

    fn postpone(&mut self, mut wanted: Wanted) {
        wanted.postponed = true;
        self.scopes.wanted.push(wanted);
    }

    /// Whether the constraint has unsolved variables, and only ones of the scopes outside.
    fn waits_for_outside(&mut self, wanted: &Wanted) -> bool {
        let args = &wanted.goal.args;
        self.scopes.depth > 1
            && !self.unsolved_in(args).is_empty()
            && !self.variables_in(args).iter().any(|&it| self.is_inner(it))
    }

    /// Lambdas pass a postponed constraint on, and the next other scope solves it first. Gives the
    /// constraints that are left for this scope.
    fn resume_postponed(&mut self, scope: &Scope, all: Vec<Wanted>) -> Vec<Wanted> {
        let mut left = Vec::new();
        for mut wanted in all {
            if !std::mem::take(&mut wanted.postponed) {
                left.push(wanted);
            } else if scope.lambda {
                for variable in self.unsolved_in(&wanted.goal.args) {
                    self.release(variable);
                }
                self.postpone(wanted);
            } else if let Ok(proof) = self.solve(&wanted.goal, wanted.span, Reach::Exported) {
                self.prove(&wanted, proof);
            } else {
                left.push(wanted);
            }
        }
        left
    }

    fn is_premature(&mut self, scope: &Scope, wanted: &Wanted) -> bool {
        scope.lambda && self.guesses(&wanted.goal, wanted.span) && self.waits_for_outside(wanted)
    }

    fn became_unit(&self, variable: Ty) -> bool {
        matches!(self.store.node(variable), Node::Con(TypeCon::Tuple(0)))
    }

    /// Closes the innermost scope. `types` are those of the functions that it generalises. The
    /// result has their parameters and premises.
    pub fn close_scope(&mut self, scope: Scope, types: &[Ty], span: Span) -> Poly {
        let mut poly = Poly::mono(UNIT);
        let all = self.scopes.wanted.split_off(scope.wanted);
        let all = self.resume_postponed(&scope, all);
        let pending = self.pending_goals(all.iter());
        self.improve(&pending, Strength::Strict);
        let params = self.quantifiable(types);
        poly.params = self.with_decided(params, &pending);
        let quantified: HashSet<_> = poly.params.iter().map(|param| param.0).collect();
        let (mut outer, mut local) = (Vec::new(), Vec::new());
        for wanted in all {
            let survey = self.store.survey(&wanted.goal.args);
            let mut open = survey.variables;
            let is_outer =
                self.scopes.depth > 1 && !open.iter().any(|&variable| self.is_inner(variable));
            open.retain(|&variable| self.is_open(variable));
            if survey.broken {
                continue;
            } else if survey.too_large {
                self.report_size(wanted.span);
            } else if is_outer {
                outer.push(wanted);
            } else if open.is_empty()
                || !open.iter().all(|variable| quantified.contains(&variable.0))
            {
                local.push((wanted, open));
            } else if poly.premises.len() <= MOST_CONSTRAINTS {
                self.abstract_constraint(&wanted, &mut poly.premises);
            }
        }
        if poly.premises.len() > MOST_CONSTRAINTS {
            self.faults.diagnostics.push(too_many_constraints(span));
            poly.premises.clear();
        }
        for (index, &variable) in poly.params.iter().enumerate() {
            if let Node::Unsolved(depth, kind) = self.store.view(variable) {
                self.make_rigid(variable, depth, variable_name(index).into(), kind);
            }
        }
        self.share_test_errors(&local);
        self.settle_literals(&mut local);
        if !pending.is_empty() {
            self.default_deciders(&local);
        }
        self.default_variables(&local);
        for wanted in outer {
            if self.is_premature(&scope, &wanted) {
                self.postpone(wanted);
                continue;
            }
            match self.solve(&wanted.goal, wanted.span, Reach::InScope) {
                Ok(proof) => self.prove(&wanted, proof),
                Err(_) => self.scopes.wanted.push(wanted),
            }
        }
        for (wanted, defaulted) in local {
            if self.is_premature(&scope, &wanted) {
                self.postpone(wanted);
                continue;
            }
            match self.solve(&wanted.goal, wanted.span, Reach::Exported) {
                Ok(proof) => self.prove(&wanted, proof),
                Err(_)
                    if self.waits_for_outside(&wanted)
                        && !defaulted.iter().any(|&it| self.became_unit(it)) =>
                {
                    self.postpone(wanted)
                }
                Err(failure) => self.report_unsolved(&wanted, &defaulted, &failure),
            }
        }
        self.scopes.givens.truncate(scope.givens);
        self.scopes.depth -= 1;
        if self.scopes.depth == 0 {
            self.faults.blamed.clear();
        }
        // What was neither generalised nor defaulted must not pass for a variable of the next scope.
        for variable in self.store.survey(types).variables {
            if let Node::Unsolved(depth, kind) = self.store.view(variable) {
                self.store
                    .set(variable, Node::Unsolved(depth.min(self.scopes.depth), kind));
            }
        }
        poly
    }
}
