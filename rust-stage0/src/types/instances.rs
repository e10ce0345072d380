//! The instances of each class: those in scope, of which no two may overlap, and those that other
//! modules export.

use std::collections::HashSet;
use std::rc::Rc;

use super::context::Checker;
use super::index::Index;
use super::poly::{Goal, Poly};
use super::store::{BROKEN, Node};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{EntityId, ModuleId, TypeCon};

impl Checker<'_> {
    pub fn register_instances(&mut self, visible: &[(EntityId, EntityId)]) {
        for &(id, class) in visible {
            self.instances.visible.entry(class).or_default().push(id);
        }
    }

    /// Heads that unify only if an application is split do not overlap.
    fn overlap(&mut self, left: &Poly, right: &Poly) -> bool {
        let mut heads = Vec::new();
        for poly in [left, right] {
            let fresh = |&param| {
                self.store
                    .add(Node::Unsolved(0, self.param(param).kind.clone()))
            };
            let variables: Vec<_> = poly.params.iter().map(fresh).collect();
            self.store.replace(&poly.params, &variables);
            heads.push(self.store.substitute_all(&poly.head));
        }
        let splits = self.store.splits;
        self.unify_all(&heads[0], &heads[1]).is_ok() && self.store.splits == splits
    }

    /// Reports the first entry of `index` that overlaps the instance `id`.
    fn check_overlap(&mut self, index: &Index, class: EntityId, id: EntityId, needed_at: Span) {
        // Instances of one module have been compared there.
        let own = id.module == self.module;
        if !own
            && index
                .entries
                .first()
                .is_none_or(|first| first.0.module == id.module)
        {
            return;
        }
        let poly = self.declaration(id);
        for candidate in index.candidates(&mut self.store, &poly.head, true) {
            let (other, earlier) = &index.entries[candidate];
            if (own || other.module != id.module) && self.overlap(earlier, &poly) {
                let (first, second) = (self.entity(*other), self.entity(id));
                let message = format!(
                    "the instances `{}` and `{}` overlap",
                    first.name, second.name
                );
                let span = if own { second.span } else { needed_at };
                let mut diagnostic = Diagnostic::new(Code::Instance, span, message);
                for (entity, poly) in [(first, earlier), (second, &poly)] {
                    let args = Rc::clone(&poly.head);
                    let head = self.show_goal(&Goal { class, args });
                    let text = format!("`{}` is an instance of `{head}`", entity.name);
                    diagnostic = if entity.span == span {
                        diagnostic.with_label(text)
                    } else {
                        diagnostic.with_related(entity.span, text)
                    };
                }
                self.faults.diagnostics.push(diagnostic);
                return;
            }
        }
    }

    /// The first call for a class checks it for overlap.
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
            self.check_overlap(&index, class, id, needed_at);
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
