//! Finds the innermost loops in which the collector cannot run. The twin says why.

use std::collections::{BTreeSet, HashMap};

use super::analyses::{loop_ends, loop_members};
use super::ir::{Body, ExitKind, Statement, Value};
use crate::specialize::op::Op;

pub struct NoGcLoops {
    pub inside: Vec<bool>,
    pub containers: HashMap<u32, u64>,
    pub deferred: Vec<Vec<Value>>,
}

const MOST_EXITS: usize = 4;

fn may_collect(Statement { op, shape, .. }: &Statement) -> bool {
    let calls_c = matches!(op, Op::Runtime(_) | Op::CallC(_) | Op::CallCAddress);
    let allocates = matches!(op, Op::Cell(_) | Op::Closure(_)) || shape.boxed;
    calls_c || allocates || matches!(op, Op::Call(_) | Op::CallClosure)
}

pub fn accessed_element(body: &Body, statement: &Statement) -> Option<Value> {
    matches!(statement.op, Op::Load(_) | Op::Store(_)).then_some(())?;
    let address = *statement.args.last()?;
    matches!(body.value(address).op, Op::Element(_)).then_some(address)
}

pub fn find_no_gc_loops(body: &Body) -> NoGcLoops {
    let (ends, count) = (loop_ends(body), body.blocks.len());
    let mut found = NoGcLoops {
        inside: vec![false; count],
        containers: HashMap::new(),
        deferred: vec![Vec::new(); count],
    };
    for header in 0..count {
        if let Some(end) = ends[header]
            && ends[header + 1..=end].iter().all(Option::is_none)
        {
            consider(body, loop_members(body, header, end), &mut found);
        }
    }
    found
}

fn consider(body: &Body, members: BTreeSet<usize>, found: &mut NoGcLoops) {
    let values = || members.iter().flat_map(|&it| &body.blocks[it].statements);
    let panics = |target: usize| matches!(body.blocks[target].exit.kind, ExitKind::Unreachable);
    let targets = members.iter().flat_map(|&label| body.targets(label));
    let exits = Vec::from_iter(targets.filter(|&it| !members.contains(&it) && !panics(it)));
    if values().any(|&it| may_collect(body.value(it))) || !(1..=MOST_EXITS).contains(&exits.len()) {
        return;
    }
    members.iter().for_each(|&label| found.inside[label] = true);
    for load in values().map(|&it| body.value(it)) {
        if matches!(load.op, Op::Load(0))
            && load.shape.is_header
            && !matches!(body.value(load.args[0]).op, Op::Slot(_) | Op::Element(_))
        {
            found.containers.insert(load.args[0].0, load.shape.size);
        }
    }
    let is_access = |it: &&Value| accessed_element(body, body.value(**it)).is_some();
    for target in exits {
        found.deferred[target].extend(values().filter(is_access));
    }
}
