//! Builds a linear body, for `linearize`, `inline` and `thread`.
//!
//! It folds what it can see through, and it makes a block with parameters only where different
//! values really meet. That is what lets a closure be recognised far from where it was made.
//! The twin has the reasons.

use super::fold::{known_bits, known_value};
use super::ir::{Block, Body, Exit, ExitKind, Label, Value};
use crate::base::Name;
use crate::layout::shape::{Shape, unit_shape};
use crate::specialize::op::{Named, Op, Place};

#[derive(Clone, Copy, Debug)]
pub struct Join(usize);

#[derive(Default)]
struct JoinState {
    /// The blocks that jump here, which stay open until the join is reached.
    incoming: Vec<(Label, Vec<Value>)>,
    /// Set once a loop has begun here.
    header: Option<Label>,
}

#[derive(Clone, Copy, Debug)]
pub enum Destination {
    Return,
    ReturnUnit,
    Join(Join),
    /// It is a condition: where to go if it is true, and if it is false.
    Test(Join, Join),
}

pub struct Builder {
    pub body: Body,
    /// The place of what is emitted next.
    pub place: Place,
    current: Label,
    joins: Vec<JoinState>,
    /// The scope of what is emitted next, for a debugger.
    pub scope: u32,
    scope_count: u32,
    marked: Option<(u32, u32)>,
}

impl Builder {
    pub fn new(place: Place) -> Self {
        let mut builder = Self {
            body: Body::default(),
            place,
            current: Label(0),
            joins: Vec::new(),
            scope: 0,
            scope_count: 0,
            marked: None,
        };
        builder.new_block();
        builder
    }

    /// A block ends in `Unreachable` until it is given another exit.
    fn new_block(&mut self) -> Label {
        let exit = Exit {
            place: self.place,
            kind: ExitKind::Unreachable,
            args: Vec::new(),
            targets: Vec::new(),
        };
        self.body.blocks.push(Block {
            params: Vec::new(),
            statements: Vec::new(),
            exit,
        });
        Label(self.body.blocks.len() as u32 - 1)
    }

    fn block(&mut self) -> &mut Block {
        &mut self.body.blocks[self.current.0 as usize]
    }

    fn define(&mut self, op: Op, shape: Shape, args: Vec<Value>) -> Value {
        self.body.add(self.place, op, shape, args)
    }

    pub fn parameter(&mut self, shape: Shape) -> Value {
        let value = self.define(Op::Parameter, shape, Vec::new());
        self.block().params.push(value);
        value
    }

    pub fn name(&mut self, value: Value, name: &Name) {
        let statement = &mut self.body.values[value.0 as usize];
        statement.name.get_or_insert_with(|| name.clone());
    }

    pub fn parameters_like(&mut self, body: &Body) -> Vec<Value> {
        let like = |&param: &Value| self.parameter(body.value(param).shape.clone());
        body.blocks[0].params.iter().map(like).collect()
    }

    pub fn stand_for(&mut self, copy: Value, body: &Body, value: Value, copies: &mut [Value]) {
        if let Some(name) = &body.value(value).name {
            self.name(copy, name);
        }
        copies[value.0 as usize] = copy;
    }

    fn mark_scope(&mut self) {
        let mark = Some((self.current.0, self.scope));
        if self.scope_count > 0 && self.marked != mark {
            self.marked = mark;
            let value = self.define(Op::Scope(self.scope), unit_shape(), Vec::new());
            self.block().statements.push(value);
        }
    }

    pub fn declare(&mut self, mut named: Named, args: Vec<Value>) -> Value {
        if named.is_parameter {
            return self.emit(Op::Declare(named.into()), unit_shape(), args);
        }
        let scope = self.scope_count + 1;
        (named.scope, named.outer) = (scope, self.scope);
        let value = self.emit(Op::Declare(named.into()), unit_shape(), args);
        (self.scope_count, self.scope) = (scope, scope);
        value
    }

    pub fn emit(&mut self, op: Op, shape: Shape, args: Vec<Value>) -> Value {
        self.mark_scope();
        if let Some(value) = known_value(&self.body, &op, &shape, &args) {
            return value;
        }
        let value = match known_bits(&self.body, &op, &shape, &args) {
            Some(bits) => self.define(Op::Bits(bits), shape, Vec::new()),
            None => self.define(op, shape, args),
        };
        self.block().statements.push(value);
        value
    }

    pub fn resolve_call(&self, op: Op, args: Vec<Value>) -> (Op, Vec<Value>) {
        if let (Op::CallClosure, Some((&closure, rest))) = (&op, args.split_last())
            && let source = self.body.value(closure)
            && let Op::Closure(id) = source.op
        {
            return (Op::Call(id), [&source.args, rest].concat());
        }
        (op, args)
    }

    pub fn finish(&mut self, kind: ExitKind, args: Vec<Value>, targets: Vec<Label>) {
        self.mark_scope();
        self.block().exit = Exit {
            place: self.place,
            kind,
            args,
            targets,
        };
    }

    pub fn join(&mut self) -> Join {
        self.joins.push(JoinState::default());
        Join(self.joins.len() - 1)
    }

    pub fn jump(&mut self, join: Join, args: Vec<Value>) {
        match self.joins[join.0].header {
            Some(header) => self.finish(ExitKind::Goto, args, vec![header]),
            None => {
                self.finish(ExitKind::Unreachable, Vec::new(), Vec::new());
                self.joins[join.0].incoming.push((self.current, args));
            }
        }
    }

    pub fn land(&mut self, join: Join) -> Option<Vec<Value>> {
        if self.joins[join.0].incoming.len() == 1 {
            let (label, args) = self.joins[join.0].incoming.remove(0);
            self.current = label;
            return Some(args);
        }
        self.merge(join, false)
    }

    /// Like `land`, for a join that later code may jump back to.
    pub fn begin_loop(&mut self, join: Join) -> Option<Vec<Value>> {
        let values = self.merge(join, true)?;
        self.joins[join.0].header = Some(self.current);
        Some(values)
    }

    pub fn arrive(&mut self, join: Join, is_loop: bool) -> Option<Vec<Value>> {
        if is_loop {
            self.begin_loop(join)
        } else {
            self.land(join)
        }
    }

    fn merge(&mut self, join: Join, is_loop: bool) -> Option<Vec<Value>> {
        let incoming = std::mem::take(&mut self.joins[join.0].incoming);
        let mut values = incoming.first()?.1.clone();
        self.current = self.new_block();
        let mut varying = Vec::new();
        for (index, value) in values.iter_mut().enumerate() {
            if is_loop || incoming.iter().any(|(_, args)| args[index] != *value) {
                *value = self.parameter(self.body.value(*value).shape.clone());
                varying.push(index);
            }
        }
        for (label, args) in incoming {
            let exit = &mut self.body.blocks[label.0 as usize].exit;
            exit.kind = ExitKind::Goto;
            exit.args = varying.iter().map(|&index| args[index]).collect();
            exit.targets = vec![self.current];
        }
        Some(values)
    }

    pub fn fork(&mut self, kind: ExitKind, subject: Value, joins: &[Join]) {
        if let Some(bits) = self.body.bits(subject) {
            return self.jump(joins[kind.choice(bits)], Vec::new());
        }
        let targets: Vec<Label> = joins.iter().map(|_| self.new_block()).collect();
        self.finish(kind, vec![subject], targets.clone());
        for (label, &join) in targets.into_iter().zip(joins) {
            self.current = label;
            self.jump(join, Vec::new());
        }
    }

    pub fn deliver_unit(&mut self, destination: Destination) {
        let unit = self.emit(Op::Bits(0), unit_shape(), Vec::new());
        self.deliver(unit, destination);
    }

    pub fn deliver(&mut self, value: Value, destination: Destination) {
        match destination {
            Destination::Return => self.finish(ExitKind::Return, vec![value], Vec::new()),
            Destination::ReturnUnit => self.deliver_unit(Destination::Return),
            Destination::Join(join) => self.jump(join, vec![value]),
            Destination::Test(yes, no) => self.fork(ExitKind::Branch, value, &[yes, no]),
        }
    }
}
