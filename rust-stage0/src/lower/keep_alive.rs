//! Says what the collector must see, with `-O`. The twin gives the contract.

use std::collections::HashMap;

use super::ir::{Body, Statement, Value};
use super::no_gc_loops::{accessed_element, find_no_gc_loops};
use crate::layout::shape::{Scalar, scalar_shape, unit_shape};
use crate::specialize::op::{Annotation, Annotation::*, Op, Place};

#[derive(Default)]
struct Annotator {
    body: Body,
    containers: HashMap<u32, u64>,
    assumed: HashMap<u32, Value>,
    statements: Vec<Value>,
}

impl Annotator {
    fn annotate(&mut self, annotation: Annotation, args: Vec<Value>, place: Place) -> Value {
        let shape = match annotation {
            Pin | Header | AssumeReadable(_) => scalar_shape(Scalar::Pointer),
            _ => unit_shape(),
        };
        let value = self.body.add(place, Op::Annotate(annotation), shape, args);
        self.statements.push(value);
        value
    }

    fn assume_readable(&mut self, value: Value) {
        if let Some(&size) = self.containers.get(&value.0) {
            let place = self.body.value(value).place;
            let assumed = self.annotate(AssumeReadable(size), vec![value], place);
            self.assumed.insert(value.0, assumed);
        }
    }

    fn operand(&mut self, value: Value, place: Place) -> Value {
        let Statement { op, args, .. } = self.body.value(value);
        match op {
            Op::Element(_) => self.annotate(Pin, vec![value, args[1]], place),
            _ => *self.assumed.get(&value.0).unwrap_or(&value),
        }
    }

    fn rewrite(&mut self, value: Value, defers: bool) {
        let statement = self.body.value(value);
        let (place, element) = (statement.place, accessed_element(&self.body, statement));
        for index in 0..statement.args.len() - usize::from(element.is_some()) {
            let operand = self.operand(self.body.value(value).args[index], place);
            self.body.values[value.0 as usize].args[index] = operand;
        }
        if accesses_header(&self.body, self.body.value(value)) {
            let address = self.body.values[value.0 as usize].args.pop();
            let header = self.annotate(Header, Vec::from_iter(address), place);
            self.body.values[value.0 as usize].args.push(header);
        }
        self.statements.push(value);
        if let Some(address) = element {
            let deferred = defers.then_some(DeferKeepAlive(value.0));
            let base = self.body.value(address).args[1];
            self.annotate(deferred.unwrap_or(KeepAlive), vec![base], place);
        }
        self.assume_readable(value);
    }
}

fn accesses_header(body: &Body, it: &Statement) -> bool {
    let (shape, address) = match it.op {
        Op::Load(_) => (&it.shape, it.args[0]),
        Op::Store(_) => (&body.value(it.args[0]).shape, it.args[1]),
        _ => return false,
    };
    shape.is_header && !matches!(body.value(address).op, Op::Slot(_))
}

pub fn keep_alive(body: Body) -> Body {
    let is_concerned = |it: &Statement| matches!(it.op, Op::Element(_)) || it.shape.is_header;
    if !body.values.iter().any(is_concerned) {
        return body;
    }
    let (loops, mut it) = (find_no_gc_loops(&body), Annotator::default());
    (it.body, it.containers) = (body, loops.containers);
    for (label, mut block) in std::mem::take(&mut it.body.blocks).into_iter().enumerate() {
        for &access in &loops.deferred[label] {
            let place = it.body.value(access).place;
            it.annotate(KeepDeferred(access.0), Vec::new(), place);
        }
        block.params.iter().for_each(|&at| it.assume_readable(at));
        for &value in &block.statements {
            it.rewrite(value, loops.inside[label]);
        }
        for arg in &mut block.exit.args {
            *arg = it.operand(*arg, block.exit.place);
        }
        block.statements = std::mem::take(&mut it.statements);
        it.body.blocks.push(block);
    }
    it.body
}
