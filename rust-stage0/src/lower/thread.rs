//! Jump threading, with `-O`.
//!
//! In and out: a compact body. Inlining leaves *dispatchers*: blocks that only ask which of several
//! results arrived, such as `some` or `none`. A jump that brings a known answer is sent straight to
//! its case, so a chain of iterators or of `!` loses its tags before LLVM has to read them.

use super::builder::{Builder, Join};
use super::compact::compact;
use super::ir::{Block, Body, ExitKind, Label, Value};
use crate::specialize::op::{Op, Place};

/// Finding dominators is not linear, so a body with more blocks is left as it is.
const MOST_BLOCKS: usize = 4000;
const MOST_STATEMENTS: usize = 8;

struct Threader<'a> {
    body: &'a Body,
    builder: Builder,
    /// These three are by block.
    dispatchers: Vec<bool>,
    only_sources: Vec<Option<usize>>,
    joins: Vec<Join>,
    copies: Vec<Value>,
}

fn only_asks(body: &Body, block: &Block) -> bool {
    let is_question = |&value: &Value| {
        let op = &body.value(value).op;
        matches!(op, Op::Bits(_) | Op::Extract(_) | Op::Compare(..))
    };
    matches!(block.exit.kind, ExitKind::Branch | ExitKind::Switch(_))
        && !block.params.is_empty()
        && block.statements.len() <= MOST_STATEMENTS
        && block.statements.iter().all(is_question)
}

/// For each block, its immediate dominator, and the block that jumps to it if there is one jump.
fn dominators(body: &Body) -> (Vec<usize>, Vec<Option<usize>>) {
    let mut dominators = vec![usize::MAX; body.blocks.len()];
    let mut only_sources = vec![None; body.blocks.len()];
    for (index, block) in body.blocks.iter().enumerate() {
        for target in block.exit.targets.iter().map(|label| label.0 as usize) {
            let is_first = dominators[target] == usize::MAX;
            only_sources[target] = is_first.then_some(index);
            let (mut common, mut other) =
                (index, if is_first { index } else { dominators[target] });
            while common != other {
                (common, other) = (common.min(other), dominators[common.max(other)]);
            }
            dominators[target] = common;
        }
    }
    (dominators, only_sources)
}

/// Each case gets its own copy of a dispatcher's values, so none may be used where cases meet.
fn keep_separable(
    body: &Body,
    dominators: &[usize],
    only_sources: &[Option<usize>],
    dispatchers: &mut [bool],
) {
    let mut owners = vec![0; body.values.len()];
    for (index, block) in body.blocks.iter().enumerate() {
        for value in block.params.iter().chain(&block.statements) {
            owners[value.0 as usize] = index;
        }
        let operands = block
            .statements
            .iter()
            .flat_map(|&value| &body.value(value).args);
        for operand in operands.chain(&block.exit.args) {
            let owner = owners[operand.0 as usize];
            if dispatchers[owner] && owner != index {
                let mut case = index;
                while dominators[case] != owner {
                    case = dominators[case];
                }
                dispatchers[owner] = only_sources[case].is_some();
            }
        }
    }
}

pub fn thread_jumps(body: Body, place: Place) -> Body {
    let headers = body.loop_headers();
    let is_candidate =
        |index: usize| index > 0 && !headers[index] && only_asks(&body, &body.blocks[index]);
    let mut dispatchers: Vec<bool> = (0..headers.len()).map(is_candidate).collect();
    if headers.len() > MOST_BLOCKS || !dispatchers.contains(&true) {
        return body;
    }
    let (dominators, only_sources) = dominators(&body);
    keep_separable(&body, &dominators, &only_sources, &mut dispatchers);
    let mut builder = Builder::new(place);
    let joins: Vec<Join> = headers.iter().map(|_| builder.join()).collect();
    let params = builder.parameters_like(&body);
    builder.jump(joins[0], params);
    let mut threader = Threader {
        body: &body,
        builder,
        dispatchers,
        only_sources,
        joins,
        copies: vec![Value(0); body.values.len()],
    };
    for (index, &is_header) in headers.iter().enumerate() {
        if let Some(arrived) = threader.builder.arrive(threader.joins[index], is_header) {
            threader.copy_block(index, &arrived);
        }
    }
    compact(threader.builder.body)
}

impl Threader<'_> {
    fn copied(&self, values: &[Value]) -> Vec<Value> {
        values
            .iter()
            .map(|value| self.copies[value.0 as usize])
            .collect()
    }

    /// The dispatcher whose arguments a block gets.
    fn dispatcher_of(&self, index: usize) -> Option<usize> {
        self.only_sources[index].filter(|&source| self.dispatchers[source])
    }

    fn copy_values(&mut self, index: usize, args: &[Value]) {
        let (body, block) = (self.body, &self.body.blocks[index]);
        for (&param, &arg) in block.params.iter().zip(args) {
            self.builder.stand_for(arg, body, param, &mut self.copies);
        }
        for &value in &block.statements {
            let statement = body.value(value);
            let operands = self.copied(&statement.args);
            let (op, operands) = self.builder.resolve_call(statement.op.clone(), operands);
            self.builder.place = statement.place;
            let copy = self.builder.emit(op, statement.shape.clone(), operands);
            self.builder.stand_for(copy, body, value, &mut self.copies);
        }
    }

    fn copy_block(&mut self, index: usize, arrived: &[Value]) {
        if let Some(dispatcher) = self.dispatcher_of(index) {
            self.copy_values(dispatcher, arrived);
        }
        self.copy_values(index, arrived);
        let exit = &self.body.blocks[index].exit;
        let args = self.copied(&exit.args);
        self.builder.place = exit.place;
        match &exit.kind {
            ExitKind::Goto => self.goto(exit.targets[0].0 as usize, args),
            ExitKind::Branch | ExitKind::Switch(_) => {
                let edges: Vec<Join> = exit.targets.iter().map(|_| self.builder.join()).collect();
                self.builder.fork(exit.kind.clone(), args[0], &edges);
                for (edge, &target) in edges.into_iter().zip(&exit.targets) {
                    if self.builder.land(edge).is_some() {
                        self.enter_case(target, arrived);
                    }
                }
            }
            kind => self.builder.finish(kind.clone(), args, Vec::new()),
        }
    }

    fn enter_case(&mut self, target: Label, args: &[Value]) {
        let index = target.0 as usize;
        let passed = if self.dispatcher_of(index).is_some() {
            args
        } else {
            &[]
        };
        self.builder.jump(self.joins[index], passed.to_vec());
    }

    fn goto(&mut self, target: usize, args: Vec<Value>) {
        if self.dispatchers[target] {
            self.copy_values(target, &args);
            let exit = &self.body.blocks[target].exit;
            if let Some(bits) = self.builder.body.bits(self.copies[exit.args[0].0 as usize]) {
                return self.enter_case(exit.targets[exit.kind.choice(bits)], &args);
            }
        }
        self.builder.jump(self.joins[target], args);
    }
}
