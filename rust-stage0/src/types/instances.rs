//! The visible instances of each class, indexed, and the check that no two overlap.
//!
//! The index is by path (Stickel, "The path-indexing method for indexing terms"). It lists the
//! instances by what their heads have at each position, and a query takes the position that leaves
//! the fewest. Positions are hashed; a collision only adds candidates.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::{Checker, Goal, Poly};
use super::store::{BROKEN, Node, Ty};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::resolve::tree::{EntityId, EntityKind, TypeCon};

/// Positions below this depth are not indexed.
const INDEXED_DEPTH: u32 = 6;
const VARIABLE: u64 = 1;

#[derive(Default)]
pub struct Instances {
    visible: Vec<EntityId>,
    /// Made when the class is first needed.
    index: Option<Rc<Index>>,
}

#[derive(Default)]
pub struct Index {
    pub entries: Vec<(EntityId, Rc<Poly>)>,
    by_position: HashMap<u64, Vec<usize>>,
    /// Whether a faulty instance was left out.
    pub incomplete: bool,
}

/// The search for the position of a query that leaves the fewest candidates.
struct Query<'i> {
    index: &'i Index,
    /// Whether the variables of the query may be bound.
    flexible: bool,
    /// For the current position and each around it, the instances that have a variable there.
    open: Vec<&'i [usize]>,
    best: Vec<&'i [usize]>,
    fewest: usize,
}

fn step(path: u64, choice: u64) -> u64 {
    let mixed = (path ^ choice).wrapping_mul(0x2545_f491_4f6c_dd1d);
    mixed ^ (mixed >> 32)
}

fn symbol(con: TypeCon) -> u64 {
    match con {
        TypeCon::Tuple(count) => 0x100 + u64::from(count),
        TypeCon::Function(count) => 0x200 + u64::from(count),
        TypeCon::Declared(id) => ((u64::from(id.module.0) + 1) << 32) + u64::from(id.index),
    }
}

fn child(path: u64, position: usize) -> u64 {
    step(path, 2 + position as u64)
}

impl Index {
    fn at(&self, path: u64, symbol: u64) -> &[usize] {
        self.by_position
            .get(&step(path, symbol))
            .map_or(&[], |entries| entries)
    }
}

impl Checker<'_> {
    pub fn register_instances(&mut self, visible: &[EntityId]) {
        for &id in visible {
            if let EntityKind::Instance(instance) = &self.entity(id).kind {
                let class = self.instances.entry(instance.head.class).or_default();
                class.visible.push(id);
            }
        }
    }

    /// Lists the next entry of `index` under each position of `types`.
    fn index_types(&mut self, index: &mut Index, path: u64, depth: u32, types: &[Ty]) {
        for (position, &ty) in types.iter().enumerate() {
            let path = child(path, position);
            let head = self.store.head(ty);
            let key = step(path, head.map_or(VARIABLE, symbol));
            index
                .by_position
                .entry(key)
                .or_default()
                .push(index.entries.len());
            if head.is_some() && depth < INDEXED_DEPTH {
                let args = self.store.arguments(ty);
                self.index_types(index, path, depth + 1, &args);
            }
        }
    }

    fn narrow(&mut self, query: &mut Query, path: u64, depth: u32, types: &[Ty]) {
        for (position, &ty) in types.iter().enumerate() {
            let head = self.store.head(ty);
            if query.fewest <= 1 || (head.is_none() && query.flexible) {
                continue;
            }
            let path = child(path, position);
            let exact = head.map_or(&[][..], |con| query.index.at(path, symbol(con)));
            query.open.push(query.index.at(path, VARIABLE));
            let count = exact.len() + query.open.iter().map(|list| list.len()).sum::<usize>();
            if count < query.fewest {
                query.fewest = count;
                query.best = [&query.open[..], &[exact]].concat();
            }
            if head.is_some() && depth < INDEXED_DEPTH {
                let args = self.store.arguments(ty);
                self.narrow(query, path, depth + 1, &args);
            }
            query.open.pop();
        }
    }

    /// The entries that may match `args`, or unify with them if `flexible`; in ascending order.
    pub fn candidates(&mut self, index: &Index, args: &[Ty], flexible: bool) -> Vec<usize> {
        let mut query = Query {
            index,
            flexible,
            open: Vec::new(),
            best: Vec::new(),
            fewest: index.entries.len(),
        };
        self.narrow(&mut query, 0, 0, args);
        if query.best.is_empty() {
            return (0..index.entries.len()).collect();
        }
        let mut candidates = query.best.concat();
        candidates.sort_unstable();
        candidates
    }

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
        self.unify_all(&heads[0], &heads[1]).is_ok()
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
        for candidate in self.candidates(index, &poly.head, true) {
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
                self.diagnostics.push(diagnostic);
                return;
            }
        }
    }

    /// The first call for a class checks it for overlap.
    pub fn index_of(&mut self, class: EntityId, needed_at: Span) -> Rc<Index> {
        let instances = self.instances.entry(class).or_default();
        if let Some(index) = &instances.index {
            return Rc::clone(index);
        }
        let mut visible = std::mem::take(&mut instances.visible);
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
            self.index_types(&mut index, 0, 0, &poly.head);
            index.entries.push((id, poly));
        }
        let index = Rc::new(index);
        self.instances.entry(class).or_default().index = Some(Rc::clone(&index));
        index
    }
}
