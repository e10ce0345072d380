//! Linearise, the fourth lowering pass. The twin has the reasons.

use std::collections::HashMap;

use super::builder::{Builder, Destination, Join};
use super::ir::{self, ExitKind, Value};
use crate::layout::shape::{Shape, unit_shape};
use crate::specialize::op::{FuncId, Op};
use crate::specialize::tree::{Batch, Form, Function, Node, Var};

pub struct Linearizer<'a> {
    pub builder: Builder,
    batch: &'a Batch,
    id: FuncId,
    start: Join,
    keeps_frame: bool,
    pub variables: HashMap<Var, Value>,
    blocks: HashMap<u32, Destination>,
    loops: HashMap<u64, Loop>,
    pub jump_tables: bool,
}

struct Loop {
    start: Join,
    end: Join,
}

fn has_slot(node: &Node) -> bool {
    matches!(node.form, Form::Apply(Op::Slot(_), _)) || node.children.iter().any(has_slot)
}

pub fn linearize(
    batch: &Batch,
    id: FuncId,
    function: &Function,
    jump_tables: bool,
) -> ir::Function {
    let mut builder = Builder::new(function.place);
    let start = builder.join();
    let mut params = Vec::new();
    for var in &function.params {
        let variable = &batch.variables[var.0 as usize];
        let value = builder.parameter(variable.shape.clone());
        builder.name(value, &variable.name);
        params.push(value);
    }
    builder.jump(start, params);
    let params = builder.begin_loop(start).expect("the entry jumps here");
    let mut linearizer = Linearizer {
        builder,
        batch,
        id,
        start,
        keeps_frame: id.0 == batch.first || has_slot(&function.body),
        variables: HashMap::new(),
        blocks: HashMap::new(),
        loops: HashMap::new(),
        jump_tables,
    };
    for (&var, value) in function.params.iter().zip(params) {
        linearizer.bind(var, value);
    }
    linearizer.node(&function.body, Destination::Return);
    ir::Function {
        symbol: function.symbol.clone(),
        place: function.place,
        captures: function.captures,
        result: function.result.clone(),
        body: linearizer.builder.body,
    }
}

impl Linearizer<'_> {
    pub fn bind(&mut self, var: Var, value: Value) {
        self.builder
            .name(value, &self.batch.variables[var.0 as usize].name);
        self.variables.insert(var, value);
    }

    fn value(&mut self, node: &Node) -> Option<Value> {
        match &node.form {
            Form::Variable(var) => Some(self.variables[var]),
            Form::Apply(op, shape) => {
                let (op, args) = self.operands(op, node)?;
                Some(match op {
                    Op::Declare(named) => self.builder.declare((*named).clone(), args),
                    _ => self.builder.emit(op, shape.clone(), args),
                })
            }
            _ => {
                let join = self.builder.join();
                self.node(node, Destination::Join(join));
                Some(self.builder.land(join)?[0])
            }
        }
    }

    fn operands(&mut self, op: &Op, node: &Node) -> Option<(Op, Vec<Value>)> {
        let values = node.children.iter().map(|child| self.value(child));
        let args = values.collect::<Option<_>>()?;
        self.builder.place = node.place;
        Some(self.builder.resolve_call(op.clone(), args))
    }

    pub fn node(&mut self, node: &Node, destination: Destination) {
        let children = &node.children[..];
        match &node.form {
            Form::Variable(var) => {
                self.builder.place = node.place;
                self.builder.deliver(self.variables[var], destination);
            }
            Form::Bind(var) => {
                if let Some(value) = self.value(&children[0]) {
                    self.bind(*var, value);
                    self.builder.deliver_unit(destination);
                }
            }
            Form::Apply(op, shape) => {
                if let Some((op, args)) = self.operands(op, node) {
                    self.apply(op, shape, args, destination);
                }
            }
            Form::Sequence => {
                let scope = self.builder.scope;
                self.sequence(children, destination);
                self.builder.scope = scope;
            }
            Form::If => {
                let (yes, no) = self.test(&children[0]);
                for (join, branch) in [(yes, &children[1]), (no, &children[2])] {
                    if self.builder.land(join).is_some() {
                        self.node(branch, destination);
                    }
                }
            }
            Form::While(number) => {
                self.while_loop(*number, &children[0], &children[1], destination)
            }
            Form::Break(number) => {
                self.builder.place = node.place;
                self.builder.jump(self.loops[number].end, Vec::new());
            }
            Form::Continue(number) => {
                self.builder.place = node.place;
                self.builder.jump(self.loops[number].start, Vec::new());
            }
            Form::Match(patterns) => {
                if let Some(subject) = self.value(&children[0]) {
                    self.match_clauses(subject, patterns, node, destination);
                }
            }
            Form::Guard => unreachable!("a guard is the body of a clause"),
            Form::Block(number) => {
                self.blocks.insert(*number, destination);
                self.node(&children[0], destination);
            }
            Form::Leave(number) => self.node(&children[0], self.blocks[number]),
            Form::Unreachable => {}
        }
    }

    fn sequence(&mut self, steps: &[Node], destination: Destination) {
        let (last, steps, destination) = match (steps, destination) {
            ([steps @ .., last, unit], Destination::Return | Destination::ReturnUnit)
                if unit.is_unit() =>
            {
                (last, steps, Destination::ReturnUnit)
            }
            ([steps @ .., last], _) => (last, steps, destination),
            ([], _) => unreachable!("a sequence is not empty"),
        };
        if steps.iter().all(|step| self.value(step).is_some()) {
            self.node(last, destination);
        }
    }

    fn apply(&mut self, op: Op, shape: &Shape, args: Vec<Value>, destination: Destination) {
        let is_tail = !self.keeps_frame
            && match destination {
                Destination::Return => true,
                Destination::ReturnUnit => *shape == unit_shape(),
                Destination::Join(_) | Destination::Test(..) => false,
            };
        match op {
            Op::Declare(named) => {
                let value = self.builder.declare((*named).clone(), args);
                self.builder.deliver(value, destination);
            }
            Op::Call(id) if is_tail && id == self.id => self.builder.jump(self.start, args),
            Op::Call(_) | Op::CallClosure if is_tail => {
                self.builder
                    .finish(ExitKind::TailCall(op), args, Vec::new());
            }
            _ => {
                let value = self.builder.emit(op, shape.clone(), args);
                self.builder.deliver(value, destination);
            }
        }
    }

    fn test(&mut self, condition: &Node) -> (Join, Join) {
        let (yes, no) = (self.builder.join(), self.builder.join());
        self.node(condition, Destination::Test(yes, no));
        (yes, no)
    }

    pub fn clause_body(&mut self, body: &Node, destination: Destination) -> bool {
        if !matches!(body.form, Form::Guard) {
            self.node(body, destination);
            return false;
        }
        let (yes, no) = self.test(&body.children[0]);
        if self.builder.land(yes).is_some() {
            self.node(&body.children[1], destination);
        }
        self.builder.land(no).is_some()
    }

    fn while_loop(&mut self, number: u64, condition: &Node, body: &Node, destination: Destination) {
        let start = self.builder.join();
        self.builder.jump(start, Vec::new());
        self.builder.begin_loop(start);
        let (yes, no) = (self.builder.join(), self.builder.join());
        self.loops.insert(number, Loop { start, end: no });
        self.node(condition, Destination::Test(yes, no));
        if self.builder.land(yes).is_some() && self.value(body).is_some() {
            self.builder.jump(start, Vec::new());
        }
        if self.builder.land(no).is_some() {
            self.builder.deliver_unit(destination);
        }
    }
}
