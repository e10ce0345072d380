//! Finds the few instances of a class that may fit a goal. Twin of types/index.llrl, which gives
//! the reasons.

use std::collections::HashMap;
use std::rc::Rc;

use super::poly::Poly;
use super::store::{Store, Ty};
use crate::model::tree::{EntityId, TypeCon};

/// Positions below this depth are not indexed.
const INDEXED_DEPTH: u32 = 6;
const VARIABLE: u64 = 1;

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
        TypeCon::Declared(id) | TypeCon::Dyn(id) => {
            ((u64::from(id.module.0) + 1) << 32) + u64::from(id.index)
        }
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

    pub fn add(&mut self, store: &mut Store, id: EntityId, poly: Rc<Poly>) {
        self.index_types(store, 0, 0, &poly.head);
        self.entries.push((id, poly));
    }

    /// Lists the next entry under each position of `types`.
    fn index_types(&mut self, store: &mut Store, path: u64, depth: u32, types: &[Ty]) {
        for (position, &ty) in types.iter().enumerate() {
            let path = child(path, position);
            let head = store.head(ty);
            let key = step(path, head.map_or(VARIABLE, symbol));
            self.by_position
                .entry(key)
                .or_default()
                .push(self.entries.len());
            if head.is_some() && depth < INDEXED_DEPTH {
                let args = store.arguments(ty);
                self.index_types(store, path, depth + 1, &args);
            }
        }
    }

    fn narrow(store: &mut Store, query: &mut Query, path: u64, depth: u32, types: &[Ty]) {
        for (position, &ty) in types.iter().enumerate() {
            let head = store.head(ty);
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
                let args = store.arguments(ty);
                Self::narrow(store, query, path, depth + 1, &args);
            }
            query.open.pop();
        }
    }

    /// The entries that may match `args`, or unify with them if `flexible`; in ascending order.
    pub fn candidates(&self, store: &mut Store, args: &[Ty], flexible: bool) -> Vec<usize> {
        let mut query = Query {
            index: self,
            flexible,
            open: Vec::new(),
            best: Vec::new(),
            fewest: self.entries.len(),
        };
        Self::narrow(store, &mut query, 0, 0, args);
        if query.best.is_empty() {
            return (0..self.entries.len()).collect();
        }
        let mut candidates = query.best.concat();
        candidates.sort_unstable();
        candidates
    }
}
