//! The functional dependencies of classes, and the two conditions that they put on instances.

use std::collections::HashSet;
use std::rc::Rc;

use super::context::Checker;
use super::poly::{Goal, Poly, Premise};
use super::store::{BROKEN, Ty};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::print::print_dependency;
use crate::model::tree::{Dependency, EntityId, EntityKind};

pub fn deciding_types(dependency: &Dependency, args: &[Ty]) -> Vec<Ty> {
    dependency.deciders.iter().map(|&it| args[it]).collect()
}

/// For a query of an index, which then goes by the deciding types alone.
pub fn only_deciders(dependency: &Dependency, args: &[Ty]) -> Rc<[Ty]> {
    let mut query = vec![BROKEN; args.len()];
    for &position in &dependency.deciders {
        query[position] = args[position];
    }
    query.into()
}

impl<'p> Checker<'p> {
    /// A class inherits a dependency of a superclass if it passes its own parameters at those
    /// positions.
    pub fn dependencies_of(&mut self, class: EntityId) -> Rc<[Dependency]> {
        if let Some(all) = self.instances.dependencies.get(&class) {
            return Rc::clone(all);
        }
        let EntityKind::Class(decl) = &self.entity(class).kind else {
            return Rc::default();
        };
        let (poly, mut all) = (self.declaration(class), decl.dependencies.clone());
        for Premise { goal, .. } in &poly.premises {
            let position =
                |&index: &usize| poly.params.iter().position(|&it| it == goal.args[index]);
            for dependency in self.dependencies_of(goal.class).iter() {
                if let Some(deciders) = dependency.deciders.iter().map(position).collect()
                    && let Some(decided) = position(&dependency.decided)
                {
                    let inherited = Dependency {
                        weak: dependency.weak,
                        deciders,
                        decided,
                    };
                    if !all.contains(&inherited) {
                        all.push(inherited);
                    }
                }
            }
        }
        Rc::clone(
            self.instances
                .dependencies
                .entry(class)
                .or_insert(all.into()),
        )
    }

    /// Those that the class itself declares with `->`, and that its instances must keep to.
    pub fn strict_dependencies(&self, class: EntityId) -> Vec<&'p Dependency> {
        let declared = self.entity(class).kind.dependencies().iter();
        declared.filter(|dependency| !dependency.weak).collect()
    }

    pub fn variables_in(&mut self, types: &[Ty]) -> Vec<Ty> {
        self.store.survey(types).variables
    }

    pub fn show_dependency(&mut self, class: EntityId, dependency: &Dependency) -> String {
        let class = self.declaration(class);
        print_dependency(dependency, |position| {
            self.param(class.params[position]).name.to_string()
        })
    }

    /// Whether two heads, with fresh variables, can agree in the deciding types and not in the
    /// decided.
    pub fn contradicts(&mut self, dependency: &Dependency, left: &[Ty], right: &[Ty]) -> bool {
        self.unify_all(
            &deciding_types(dependency, left),
            &deciding_types(dependency, right),
        )
        .is_ok()
            && !self
                .store
                .equal(left[dependency.decided], right[dependency.decided])
    }

    /// The variables of `types`, and those that they decide through the dependencies of `context`.
    fn decided_by(&mut self, types: &[Ty], context: &[Premise]) -> HashSet<u32> {
        let mut known: HashSet<_> = self.variables_in(types).iter().map(|it| it.0).collect();
        loop {
            let before = known.len();
            for Premise { goal, .. } in context {
                for dependency in self.dependencies_of(goal.class).iter() {
                    let deciders = self.variables_in(&deciding_types(dependency, &goal.args));
                    if !dependency.weak && deciders.iter().all(|it| known.contains(&it.0)) {
                        let decided = self.variables_in(&[goal.args[dependency.decided]]);
                        known.extend(decided.iter().map(|it| it.0));
                    }
                }
            }
            if known.len() == before {
                return known;
            }
        }
    }

    /// Each variable of a decided type must follow from the deciding types.
    pub fn check_coverage_condition(&mut self, class: EntityId, instance: &Poly, span: Span) {
        for dependency in self.strict_dependencies(class) {
            let args = Rc::clone(&instance.head);
            let known = self.decided_by(&deciding_types(dependency, &args), &instance.premises);
            let variables = self.variables_in(&[args[dependency.decided]]);
            if let Some(&free) = variables.iter().find(|it| !known.contains(&it.0)) {
                let message = format!(
                    "this instance does not keep to the dependency `{}` of `{}`",
                    self.show_dependency(class, dependency),
                    self.entity(class).name
                );
                let (free, head) = (self.show(free), self.show_goal(&Goal { class, args }));
                self.faults.diagnostics.push(
                    Diagnostic::new(Code::Instance, span, message)
                        .with_label(format!("nothing decides `{free}` in `{head}`"))
                        .with_help(
                            "put a type in its place, or decide it by a constraint in the `where`",
                        ),
                );
            }
        }
    }
}
