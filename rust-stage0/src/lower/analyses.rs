//! Order, predecessors, dominators, loops and users. The twin explains them. Blocks go by index.

use std::collections::BTreeSet;

use super::ir::{Body, Label, Value};

pub fn reverse_postorder(body: &Body) -> Vec<Label> {
    fn visit(body: &Body, label: Label, seen: &mut [bool], order: &mut Vec<Label>) {
        if !std::mem::replace(&mut seen[label.0 as usize], true) {
            for &target in body.block(label).exit.targets.iter().rev() {
                visit(body, target, seen, order);
            }
            order.push(label);
        }
    }
    let (mut seen, mut order) = (vec![false; body.blocks.len()], Vec::new());
    visit(body, Label(0), &mut seen, &mut order);
    order.reverse();
    order
}

pub struct Cfg {
    pub order: Vec<usize>,
    pub predecessors: Vec<Vec<usize>>,
    pub dominators: Vec<usize>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let order = Vec::from_iter(reverse_postorder(body).iter().map(|it| it.0 as usize));
        let mut ranks = vec![0; body.blocks.len()];
        let (mut predecessors, mut dominators) = (vec![Vec::new(); ranks.len()], ranks.clone());
        for (rank, &label) in order.iter().enumerate() {
            ranks[label] = rank;
            for target in body.targets(label) {
                if predecessors[target].is_empty() && target != 0 {
                    dominators[target] = label;
                }
                predecessors[target].push(label);
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &label in &order[1..] {
                let common = |mut first: usize, mut second: usize| {
                    while first != second {
                        match ranks[first] > ranks[second] {
                            true => first = dominators[first],
                            false => second = dominators[second],
                        }
                    }
                    first
                };
                let found = predecessors[label].iter().copied().rev().reduce(common);
                let found = found.expect("the entry reaches it");
                changed |= std::mem::replace(&mut dominators[label], found) != found;
            }
        }
        Self {
            order,
            predecessors,
            dominators,
        }
    }

    pub fn only_predecessor(&self, label: usize) -> Option<usize> {
        (self.predecessors[label].len() == 1).then(|| self.predecessors[label][0])
    }
}

pub fn loop_ends(body: &Body) -> Vec<Option<usize>> {
    let mut ends = vec![None; body.blocks.len()];
    for label in 0..ends.len() {
        for target in body.targets(label).filter(|&target| target <= label) {
            ends[target] = Some(label);
        }
    }
    ends
}

pub fn loop_members(body: &Body, header: usize, end: usize) -> BTreeSet<usize> {
    let mut members = BTreeSet::from([header]);
    for label in (header..=end).rev() {
        if body.targets(label).any(|target| members.contains(&target)) {
            members.insert(label);
        }
    }
    members
}

pub fn find_users(body: &Body) -> Vec<Vec<Option<Value>>> {
    let mut users = vec![Vec::new(); body.values.len()];
    for block in &body.blocks {
        for &value in &block.statements {
            for arg in &body.value(value).args {
                users[arg.0 as usize].push(Some(value));
            }
        }
        for arg in &block.exit.args {
            users[arg.0 as usize].push(None);
        }
    }
    users
}
