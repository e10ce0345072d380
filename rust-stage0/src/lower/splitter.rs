//! The state of `split`, and the statements that move whole values. The twin explains them.

use super::demand::{Words, has};
use super::ir::{Body, Value};
use crate::layout::shape::{Part, Scalar, Shape, scalar_shape, unit_shape};
use crate::specialize::op::{Contents, Op, Place};
use crate::specialize::operators::Arithmetic;

pub struct Splitter<'a> {
    pub old: &'a Body,
    pub new: Body,
    pub scalars: Vec<Vec<Value>>,
    pub pieces: Vec<(Part, Value)>,
    pub statements: Vec<Value>,
    pub place: Place,
}

type Make = fn(Contents) -> Op;

const UNDEMANDED: Value = Value(u32::MAX);

impl Splitter<'_> {
    pub fn add(&mut self, op: Op, shape: Shape, args: Vec<Value>) -> Value {
        let value = self.new.add(self.place, op, shape, args);
        self.statements.push(value);
        value
    }

    pub fn add_scalar(&mut self, op: Op, scalar: Scalar, args: Vec<Value>) -> Value {
        self.add(op, scalar_shape(scalar), args)
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.add_scalar(Op::Bits(bits), scalar, Vec::new())
    }

    pub fn scalars_of(&self, value: Value) -> Vec<Value> {
        self.scalars[value.0 as usize].clone()
    }

    pub fn add_pieces(&mut self, parts: &[Part], start: u64, scalars: &[Value]) {
        for (&(mut part), &value) in parts.iter().zip(scalars) {
            part.offset += start;
            self.pieces.push((part, value));
        }
    }

    pub fn add_value_pieces(&mut self, value: Value, offset: u64) {
        let parts = &self.old.value(value).shape.parts;
        self.add_pieces(parts, offset, &self.scalars_of(value));
    }

    pub fn gather(&mut self, parts: &[Part], offset: u64) -> Vec<Value> {
        let pieces = std::mem::take(&mut self.pieces);
        let gather = |part: &Part| self.gather_part(offset + part.offset, part.scalar, &pieces);
        parts.iter().map(gather).collect()
    }

    fn gather_part(&mut self, start: u64, scalar: Scalar, pieces: &[(Part, Value)]) -> Value {
        let (end, mut sum) = (start + scalar.size(), None);
        for &(part, mut value) in pieces {
            if part.offset < end && start < part.end() {
                if part.offset < start {
                    value = self.shift(Arithmetic::UnsignedShiftRight, value, start - part.offset);
                } else if part.offset > start {
                    value = self.shift(Arithmetic::ShiftLeft, value, part.offset - start);
                }
                sum = Some(sum.map_or(value, |low| self.on_words(Arithmetic::Or, low, value)));
            }
        }
        let whole = sum.unwrap_or_else(|| self.constant(scalar, 0));
        self.reinterpret(whole, scalar)
    }

    fn reinterpret(&mut self, value: Value, to: Scalar) -> Value {
        if self.new.value(value).shape.scalar() == Some(to) {
            return value;
        }
        self.add_scalar(Op::Reinterpret, to, vec![value])
    }

    fn on_words(&mut self, operator: Arithmetic, left: Value, right: Value) -> Value {
        let args = [left, right].map(|value| self.reinterpret(value, Scalar::I64));
        self.add_scalar(Op::Arithmetic(operator), Scalar::I64, args.into())
    }

    fn shift(&mut self, operator: Arithmetic, value: Value, bytes: u64) -> Value {
        let count = self.constant(Scalar::I64, 8 * bytes);
        self.on_words(operator, value, count)
    }

    pub fn offset(&mut self, address: Value, offset: u64) -> Value {
        if offset == 0 {
            return address;
        }
        let index = self.constant(Scalar::I64, offset);
        self.add_scalar(Op::Element(1), Scalar::Pointer, vec![index, address])
    }

    fn copy(&mut self, shape: &Shape, source: Value, target: Value) {
        let (size, overlap, count) = (1, false, self.constant(Scalar::I64, shape.size));
        let args = vec![source, count, target];
        self.add(Op::Copy { size, overlap }, unit_shape(), args);
    }

    pub fn load(&mut self, shape: &Shape, address: Value, at: u64, demanded: Words) -> Vec<Value> {
        if shape.boxed {
            let copy = self.fill(Op::Cell, shape.size, &[], &[]);
            let source = self.offset(address, at);
            self.copy(shape, source, copy);
            return vec![copy];
        }
        let load = |part: &Part| match has(demanded, part) {
            true => self.add_scalar(Op::Load(at + part.offset), part.scalar, vec![address]),
            false => UNDEMANDED,
        };
        shape.parts.iter().map(load).collect()
    }

    pub fn store(&mut self, shape: &Shape, scalars: &[Value], address: Value, offset: u64) {
        if shape.boxed {
            let target = self.offset(address, offset);
            self.copy(shape, scalars[0], target);
        }
        for (part, &value) in shape.parts.iter().zip(scalars) {
            let store = Op::Store(offset + part.offset);
            self.add(store, unit_shape(), vec![value, address]);
        }
    }

    pub fn fill(&mut self, make: Make, size: u64, starts: &[u64], fields: &[Value]) -> Value {
        let (old, placed) = (self.old, fields.iter().zip(starts));
        for (&field, &start) in placed.clone() {
            self.add_value_pieces(field, start);
        }
        let offsets = self.pieces.iter().map(|(part, _)| part.offset).collect();
        let args = self.pieces.drain(..).map(|(_, value)| value).collect();
        let address = self.add_scalar(make(Contents { size, offsets }), Scalar::Pointer, args);
        for (&it, &start) in placed.filter(|(it, _)| old.value(**it).shape.boxed) {
            self.store(&old.value(it).shape, &self.scalars_of(it), address, start);
        }
        address
    }

    pub fn take_apart(&mut self, whole: Value, demanded: Words) -> Vec<Value> {
        let shape = self.new.value(whole).shape.clone();
        if shape.is_plain() {
            return vec![whole];
        }
        let take = |(index, scalar)| match shape.boxed || has(demanded, &shape.parts[index]) {
            true => self.add_scalar(Op::Part(index), scalar, vec![whole]),
            false => UNDEMANDED,
        };
        Vec::from_iter(shape.registers().into_iter().enumerate().map(take))
    }
}
