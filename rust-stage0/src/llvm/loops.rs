//! Finds the innermost loops in which the collector cannot run.
//!
//! Each access of an element must keep its array alive, but the `asm` that does so stops LLVM from
//! vectorising. In such a loop it can wait until the loop is left.

use std::collections::{BTreeSet, HashMap};

use crate::lower::analyses::{loop_ends, loop_members};
use crate::lower::ir::{Body, ExitKind, Statement, Value};
use crate::specialize::op::Op;

/// By block.
pub struct QuietLoops {
    pub inside: Vec<bool>,
    /// By value: the addresses of the containers that they read, with the sizes.
    pub headers: HashMap<u32, u64>,
    /// For each block that one leaves to: its accesses.
    pub releases: Vec<Vec<Value>>,
}

fn collects(statement: &Statement) -> bool {
    let calls_c = matches!(
        statement.op,
        Op::Runtime(_) | Op::CallC(_) | Op::CallCAddress
    );
    let allocates = matches!(statement.op, Op::Cell(_) | Op::Closure(_)) || statement.shape.boxed;
    calls_c || allocates || matches!(statement.op, Op::Call(_) | Op::CallClosure)
}

fn accesses_element(body: &Body, statement: &Statement) -> bool {
    let is_element = |&address: &Value| matches!(body.value(address).op, Op::Element(_));
    matches!(statement.op, Op::Load(_) | Op::Store(_))
        && statement.args.last().is_some_and(is_element)
}

pub fn find_quiet_loops(body: &Body) -> QuietLoops {
    let (ends, count) = (loop_ends(body), body.blocks.len());
    let mut found = QuietLoops {
        inside: vec![false; count],
        headers: HashMap::new(),
        releases: vec![Vec::new(); count],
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

fn consider(body: &Body, members: BTreeSet<usize>, found: &mut QuietLoops) {
    let (mut accesses, mut exits) = (Vec::new(), Vec::new());
    for &label in &members {
        for &value in &body.blocks[label].statements {
            if collects(body.value(value)) {
                return;
            }
            if accesses_element(body, body.value(value)) {
                accesses.push(value);
            }
        }
        let panics = |target: usize| matches!(body.blocks[target].exit.kind, ExitKind::Unreachable);
        exits.extend(
            body.targets(label)
                .filter(|&it| !members.contains(&it) && !panics(it)),
        );
    }
    if (1..=4).contains(&exits.len()) {
        for &label in &members {
            found.inside[label] = true;
            for load in body.blocks[label]
                .statements
                .iter()
                .map(|&it| body.value(it))
            {
                if matches!(load.op, Op::Load(0))
                    && load.shape.is_header
                    && !matches!(body.value(load.args[0]).op, Op::Slot(_) | Op::Element(_))
                {
                    found.headers.insert(load.args[0].0, load.shape.size);
                }
            }
        }
        exits
            .iter()
            .for_each(|&target| found.releases[target].extend(&accesses));
    }
}
