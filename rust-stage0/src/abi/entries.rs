//! Decides which machine functions a program needs, and how each is called.
//!
//! A lowered function has up to two entries: a direct one, which takes its captures as arguments,
//! and one for closures, which takes them from an environment. The twin has the reasons.

use crate::base::components::components;
use crate::lower::ir::{ExitKind, Function, Lowered};
use crate::specialize::op::{FuncId, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: FuncId,
    pub is_closure: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct State {
    direct: bool,
    closure: bool,
    /// Whether it can start an endless chain of tail calls, once that is known.
    chains: Option<bool>,
    /// The same for functions that call each other, once `find_cycles` has run.
    cycle: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Entries {
    states: Vec<State>,
}

impl Entry {
    pub fn direct(id: FuncId) -> Self {
        let is_closure = false;
        Self { id, is_closure }
    }

    pub fn closure(id: FuncId) -> Self {
        let is_closure = true;
        Self { id, is_closure }
    }

    pub fn symbol(self, lowered: &Lowered) -> String {
        let suffix = if self.is_closure { "'closure" } else { "" };
        format!("{}{suffix}", lowered.function(self.id).symbol)
    }
}

impl Entries {
    pub fn reach(&mut self, lowered: &Lowered, root: FuncId) -> Vec<Entry> {
        self.states
            .resize(lowered.functions.len(), State::default());
        let mut found = Vec::new();
        let mut work = vec![Entry::direct(root)];
        while let Some(entry) = work.pop() {
            let state = &mut self.states[entry.id.0 as usize];
            let seen = match entry.is_closure {
                true => &mut state.closure,
                false => &mut state.direct,
            };
            if std::mem::replace(seen, true) {
                continue;
            }
            found.push(entry);
            self.find_chains(lowered, entry.id);
            for op in lowered.function(entry.id).body.ops() {
                match op {
                    Op::Call(id) => work.push(Entry::direct(*id)),
                    Op::Closure(id) => work.push(Entry::closure(*id)),
                    _ => {}
                }
            }
        }
        found.sort_by_cached_key(|entry| entry.symbol(lowered));
        found
    }

    fn find_chains(&mut self, lowered: &Lowered, id: FuncId) -> bool {
        if let Some(chains) = self.states[id.0 as usize].chains {
            return chains;
        }
        self.states[id.0 as usize].chains = Some(true);
        let mut chains = false;
        for block in &lowered.function(id).body.blocks {
            if let ExitKind::TailCall(op) = &block.exit.kind {
                let callee = op.function();
                chains |= callee.is_none_or(|callee| self.find_chains(lowered, callee));
            }
        }
        self.states[id.0 as usize].chains = Some(chains);
        chains
    }

    pub fn find_cycles(&mut self, lowered: &Lowered) {
        let callees = |function: &Function| {
            let called = function.body.ops().into_iter().filter_map(Op::function);
            called.map(|id| id.0 as usize).collect()
        };
        let edges: Vec<Vec<usize>> = lowered.functions.iter().map(callees).collect();
        for (index, members) in components(&edges).into_iter().enumerate() {
            for member in members {
                self.states[member].cycle = Some(index);
            }
        }
    }

    pub fn is_recursion(&self, caller: FuncId, callee: FuncId) -> bool {
        let cycle = |id: FuncId| self.states[id.0 as usize].cycle;
        cycle(caller).is_some() && cycle(caller) == cycle(callee)
    }

    pub fn is_tail_callable(&self, entry: Entry) -> bool {
        entry.is_closure || self.states[entry.id.0 as usize].chains == Some(true)
    }

    pub fn forwards(&self, entry: Entry) -> bool {
        entry.is_closure && self.states[entry.id.0 as usize].direct
    }
}
