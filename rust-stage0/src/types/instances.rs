//! The instances of each class: those in scope, of which no two may overlap, and those that other
//! modules export.

use std::collections::HashSet;
use std::rc::Rc;

use super::context::Checker;
use super::dependencies::only_deciders;
use super::index::Index;
use super::poly::{Goal, Poly};
use super::store::{BROKEN, Node, Ty};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{EntityId, ModuleId, TypeCon};

impl Checker<'_> {
    pub fn register_instances(&mut self, visible: &[(EntityId, EntityId)]) {
        for &(id, class) in visible {
            self.instances.visible.entry(class).or_default().push(id);
        }
    }

    fn fresh_head(&mut self, poly: &Poly) -> Rc<[Ty]> {
        let fresh = |&param| {
            self.store
                .add(Node::Unsolved(0, self.param(param).kind.clone()))
        };
        let variables: Vec<_> = poly.params.iter().map(fresh).collect();
        self.store.replace(&poly.params, &variables);
        self.store.substitute_all(&poly.head)
    }

    /// Heads that unify only if an application is split do not overlap.
    fn overlap(&mut self, left: &Poly, right: &Poly) -> bool {
        let splits = self.store.splits;
        let (left, right) = (self.fresh_head(left), self.fresh_head(right));
        self.unify_all(&left, &right).is_ok() && self.store.splits == splits
    }

    /// Reports the first entry of `index` that overlaps the instance `id`, or else that contradicts
    /// it about a dependency.
    fn check_conflicts(&mut self, index: &Index, class: EntityId, id: EntityId, needed_at: Span) {
        // Instances of one module have been compared there.
        let own = id.module == self.module;
        let unchecked = |other: EntityId| own || other.module != id.module;
        if !index
            .entries
            .first()
            .is_some_and(|first| unchecked(first.0))
        {
            return;
        }
        let poly = self.declaration(id);
        for candidate in index.candidates(&mut self.store, &poly.head, true) {
            let (other, earlier) = &index.entries[candidate];
            if unchecked(*other) && self.overlap(earlier, &poly) {
                return self.report_conflict("overlap", class, *other, id, needed_at);
            }
        }
        for dependency in self.strict_dependencies(class) {
            let query = only_deciders(dependency, &poly.head);
            for candidate in index.candidates(&mut self.store, &query, true) {
                let (other, earlier) = &index.entries[candidate];
                let (left, right) = (self.fresh_head(earlier), self.fresh_head(&poly));
                if unchecked(*other) && self.contradicts(dependency, &left, &right) {
                    let shown = self.show_dependency(class, dependency);
                    let verb = format!("disagree about the dependency `{shown}`");
                    return self.report_conflict(&verb, class, *other, id, needed_at);
                }
            }
        }
    }

    fn report_conflict(
        &mut self,
        verb: &str,
        class: EntityId,
        earlier: EntityId,
        later: EntityId,
        needed_at: Span,
    ) {
        let (first, second) = (self.entity(earlier), self.entity(later));
        let span = if later.module == self.module {
            second.span
        } else {
            needed_at
        };
        let message = format!(
            "the instances `{}` and `{}` {verb}",
            first.name, second.name
        );
        let mut diagnostic = Diagnostic::new(Code::Instance, span, message);
        for (entity, id) in [(first, earlier), (second, later)] {
            let args = Rc::clone(&self.declaration(id).head);
            let head = self.show_goal(&Goal { class, args });
            let text = format!("`{}` is an instance of `{head}`", entity.name);
            diagnostic = if entity.span == span {
                diagnostic.with_label(text)
            } else {
                diagnostic.with_related(entity.span, text)
            };
        }
        self.faults.diagnostics.push(diagnostic);
    }

    /// The first call for a class checks it for conflicts.
    pub fn index_of(&mut self, class: EntityId, needed_at: Span) -> Rc<Index> {
        if let Some(index) = self.instances.indexes.get(&(class, None)) {
            return Rc::clone(index);
        }
        let mut visible = self
            .instances
            .visible
            .get(&class)
            .cloned()
            .unwrap_or_default();
        visible.sort_unstable();
        visible.dedup();
        let mut index = Index::default();
        for id in visible {
            let poly = self.declaration(id);
            if poly.body == BROKEN {
                index.incomplete = true;
                continue;
            }
            self.check_conflicts(&index, class, id, needed_at);
            index.add(&mut self.store, id, poly);
        }
        let index = Rc::new(index);
        self.instances
            .indexes
            .insert((class, None), Rc::clone(&index));
        index
    }

    /// The instances of `class` that `module` exports.
    pub fn exported_index(&mut self, class: EntityId, module: ModuleId) -> Rc<Index> {
        let key = (class, Some(module));
        if !self.instances.indexes.contains_key(&key) {
            let mut index = Index::default();
            for &(id, of) in &self.program.module(module).instances {
                if of == class {
                    let poly = self.declaration(id);
                    index.add(&mut self.store, id, poly);
                }
            }
            self.instances.indexes.insert(key, Rc::new(index));
        }
        Rc::clone(&self.instances.indexes[&key])
    }

    /// The other modules that declare the class, or the constructor at the head of an argument.
    pub fn homes(&mut self, goal: &Goal) -> Vec<ModuleId> {
        let mut homes = vec![goal.class.module];
        for &arg in goal.args.iter() {
            if let Some(TypeCon::Declared(id) | TypeCon::Dyn(id)) = self.store.head(arg) {
                homes.push(id.module);
            }
        }
        homes.retain(|&module| module != self.module);
        homes
    }

    /// The sound instances whose heads may unify with the goal, each once: first those in scope,
    /// and then those of its `homes`.
    pub fn reachable_instances(&mut self, goal: &Goal, span: Span) -> Vec<(EntityId, Rc<Poly>)> {
        let mut indexes = vec![self.index_of(goal.class, span)];
        for home in self.homes(goal) {
            indexes.push(self.exported_index(goal.class, home));
        }
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for index in indexes {
            for candidate in index.candidates(&mut self.store, &goal.args, true) {
                let (id, poly) = &index.entries[candidate];
                if poly.body != BROKEN && seen.insert(*id) {
                    found.push((*id, Rc::clone(poly)));
                }
            }
        }
        found
    }
}
