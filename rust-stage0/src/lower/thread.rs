//! Jump threading, with `-O`. The twin gives the contract.

use super::analyses::{Cfg, loop_ends};
use super::builder::{Builder, Join};
use super::compact::compact;
use super::escape::promote_cells;
use super::ir::{Block, Body, ExitKind, Label, Value, look_up_all};
use crate::specialize::op::{Op, Place};

const MOST_BLOCKS: usize = 4000;
const MOST_STATEMENTS: usize = 8;

struct Threader<'a> {
    body: &'a Body,
    builder: Builder,
    threadable: Vec<bool>,
    cfg: Cfg,
    joins: Vec<Join>,
    copies: Vec<Value>,
}

fn only_tests(body: &Body, block: &Block) -> bool {
    let is_testing = |&value: &Value| {
        let op = &body.value(value).op;
        matches!(op, Op::Bits(_) | Op::Extract(_) | Op::Compare(..))
    };
    matches!(block.exit.kind, ExitKind::Branch | ExitKind::Switch(_))
        && !block.params.is_empty()
        && block.statements.len() <= MOST_STATEMENTS
        && block.statements.iter().all(is_testing)
}

fn keep_separable(body: &Body, cfg: &Cfg, threadable: &mut [bool]) {
    let mut owners = vec![0; body.values.len()];
    for (index, block) in body.blocks.iter().enumerate() {
        for value in block.params.iter().chain(&block.statements) {
            owners[value.0 as usize] = index;
        }
        let operands = body.statements(block).flat_map(|it| &it.args);
        for operand in operands.chain(&block.exit.args) {
            let owner = owners[operand.0 as usize];
            if threadable[owner] && owner != index {
                let mut case = index;
                while cfg.dominators[case] != owner {
                    case = cfg.dominators[case];
                }
                threadable[owner] = cfg.only_predecessor(case).is_some();
            }
        }
    }
}

pub fn thread_jumps(body: Body, place: Place) -> Body {
    let ends = loop_ends(&body);
    let is_candidate =
        |index: usize| index > 0 && ends[index].is_none() && only_tests(&body, &body.blocks[index]);
    let mut threadable: Vec<bool> = (0..ends.len()).map(is_candidate).collect();
    if ends.len() > MOST_BLOCKS || !threadable.contains(&true) {
        return body;
    }
    let cfg = Cfg::new(&body);
    keep_separable(&body, &cfg, &mut threadable);
    let mut builder = Builder::new(place);
    let joins: Vec<Join> = ends.iter().map(|_| builder.join()).collect();
    let params = builder.parameters_like(&body);
    builder.jump(joins[0], params);
    let mut threader = Threader {
        body: &body,
        builder,
        threadable,
        cfg,
        joins,
        copies: vec![Value(0); body.values.len()],
    };
    for (index, end) in ends.iter().enumerate() {
        if let Some(arrived) = threader
            .builder
            .arrive(threader.joins[index], end.is_some())
        {
            threader.copy_block(index, &arrived);
        }
    }
    promote_cells(compact(threader.builder.body))
}

impl Threader<'_> {
    fn copied(&self, values: &[Value]) -> Vec<Value> {
        look_up_all(&self.copies, values)
    }

    fn threadable_source(&self, index: usize) -> Option<usize> {
        let source = self.cfg.only_predecessor(index);
        source.filter(|&source| self.threadable[source])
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
        if let Some(source) = self.threadable_source(index) {
            self.copy_values(source, arrived);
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
        let passed = self.threadable_source(index).map_or(&[][..], |_| args);
        self.builder.jump(self.joins[index], passed.to_vec());
    }

    fn goto(&mut self, target: usize, args: Vec<Value>) {
        if self.threadable[target] {
            self.copy_values(target, &args);
            let exit = &self.body.blocks[target].exit;
            if let Some(bits) = self.builder.body.bits(self.copies[exit.args[0].0 as usize]) {
                return self.enter_case(exit.targets[exit.kind.choice(bits)], &args);
            }
        }
        self.builder.jump(self.joins[target], args);
    }
}
