//! Finds the words of each value that are read. The twin has the reasons.

use super::ir::Body;
use crate::layout::shape::Part;
use crate::specialize::op::Op;

pub type Words = u64;

fn words(offset: u64, size: u64) -> Words {
    let bit = |byte: u64| (byte / 8).min(63);
    (Words::MAX << bit(offset)) & (Words::MAX >> (63 - bit(offset + size.max(1) - 1)))
}

pub fn has(demanded: Words, part: &Part) -> bool {
    demanded & words(part.offset, 1) != 0
}

pub fn demanded_words(body: &Body) -> Vec<Words> {
    let mut demanded = vec![0; body.values.len()];
    for block in &body.blocks {
        for statement in block.statements.iter().map(|&value| body.value(value)) {
            for arg in &statement.args {
                demanded[arg.0 as usize] |= match statement.op {
                    Op::Extract(offset) => words(offset, statement.shape.size),
                    _ => Words::MAX,
                };
            }
        }
        for arg in &block.exit.args {
            demanded[arg.0 as usize] = Words::MAX;
        }
    }
    demanded
}
