//! Escape analysis. The twin gives the contract.

use super::ir::Body;
use crate::specialize::op::Op;

const LARGEST_SLOT: u64 = 256;

pub fn promote_cells(mut body: Body) -> Body {
    let mut escapes = vec![false; body.values.len()];
    let kept = body.values.iter().flat_map(|statement| match statement.op {
        Op::Load(_) => &[],
        Op::Store(_) => &statement.args[..1],
        _ => &statement.args[..],
    });
    for value in kept.chain(body.blocks.iter().flat_map(|block| &block.exit.args)) {
        escapes[value.0 as usize] = true;
    }
    for (statement, escapes) in body.values.iter_mut().zip(escapes) {
        if let Op::Cell(contents) = &statement.op
            && !escapes
            && contents.size <= LARGEST_SLOT
        {
            statement.op = Op::Slot(contents.clone());
        }
    }
    body
}
