//! Splits values into scalars. The twin gives the contract.

use super::demand::{Words, demanded_words};
use super::ir::{Body, Statement, Value};
use super::splitter::Splitter;
use crate::layout::shape::{Scalar, Shape, environment_parts, is_own_environment, scalar_shape};
use crate::layout::targets::Target;
use crate::model::tree::ModuleId;
use crate::specialize::op::{Contents, Op, Place};

pub fn split_values(target: &Target, old: Body) -> Body {
    let (module, demanded) = (ModuleId(0), demanded_words(&old));
    let nowhere = Place { module, line: 0 };
    let mut it = Splitter {
        old: &old,
        new: Body::default(),
        scalars: vec![Vec::new(); old.values.len()],
        pieces: Vec::new(),
        statements: Vec::new(),
        place: nowhere,
    };
    for mut block in old.blocks.iter().cloned() {
        block.params = match it.new.blocks[..] {
            [] => it.enter(&block.params, &demanded),
            _ => it.split_params(&block.params),
        };
        for index in block.statements.iter().map(|value| value.0 as usize) {
            let statement = &old.values[index];
            let is_hidden = statement.op.is_for_debugger();
            it.place = if is_hidden { nowhere } else { statement.place };
            it.scalars[index] = it.statement(statement, demanded[index], target);
        }
        block.exit.args = it.flatten(&block.exit.args);
        block.statements = std::mem::take(&mut it.statements);
        it.new.blocks.push(block);
    }
    it.new
}

impl Splitter<'_> {
    fn enter(&mut self, params: &[Value], demanded: &[Words]) -> Vec<Value> {
        self.new.values = Vec::from_iter(params.iter().map(|&it| self.old.value(it).clone()));
        let wholes = Vec::from_iter((0..params.len() as u32).map(Value));
        for (param, &whole) in params.iter().zip(&wholes) {
            self.scalars[param.0 as usize] = self.take_apart(whole, demanded[param.0 as usize]);
        }
        wholes
    }

    fn split_params(&mut self, params: &[Value]) -> Vec<Value> {
        for &param in params {
            let mut statement = self.old.value(param).clone();
            for scalar in statement.shape.registers() {
                statement.shape = scalar_shape(scalar);
                self.scalars[param.0 as usize].push(Value(self.new.values.len() as u32));
                self.new.values.push(statement.clone());
            }
        }
        self.flatten(params)
    }

    pub fn flatten(&self, values: &[Value]) -> Vec<Value> {
        values.iter().flat_map(|&it| self.scalars_of(it)).collect()
    }

    fn keep(&mut self, it: &Statement, args: Vec<Value>) -> Value {
        self.place = it.place;
        let value = self.add(it.op.clone(), it.shape.clone(), args);
        self.new.values[value.0 as usize].name = it.name.clone();
        value
    }

    fn statement(&mut self, it: &Statement, demanded: Words, target: &Target) -> Vec<Value> {
        let (old, shape, args, scalars) = (self.old, &it.shape, &it.args, self.flatten(&it.args));
        let first = || &old.value(args[0]).shape;
        let are_plain = args.iter().all(|&arg| old.value(arg).shape.is_plain());
        let single = match &it.op {
            Op::Bits(_) if shape.size == 0 => return Vec::new(),
            &Op::Bits(bits) if !shape.is_plain() => self.constant(shape.parts[0].scalar, bits),
            Op::Text(bytes) if !shape.is_plain() => {
                let address = self.add_scalar(it.op.clone(), Scalar::Pointer, Vec::new());
                return vec![address, self.constant(Scalar::I64, bytes.len() as u64)];
            }
            Op::Pack(offsets) => return self.pack(offsets, args, shape),
            Op::Extract(offset) => return self.extract(args[0], *offset, shape, demanded),
            Op::Reinterpret if first().boxed || shape.boxed => {
                let slot = self.fill(Op::Slot, first().size.max(shape.size), &[0], args);
                return self.load(shape, slot, 0, demanded);
            }
            Op::Reinterpret => return self.extract(args[0], 0, shape, demanded),
            Op::Cell(cell) if !are_plain => self.fill(Op::Cell, cell.size, &cell.offsets, args),
            Op::Slot(slot) if !are_plain => self.fill(Op::Slot, slot.size, &slot.offsets, args),
            &Op::Load(at) if !shape.is_plain() => {
                return self.load(shape, scalars[0], at, demanded);
            }
            Op::Store(offset) if !are_plain => {
                self.store(first(), &scalars, scalars[scalars.len() - 1], *offset);
                return Vec::new();
            }
            Op::Closure(_) => {
                let environment = self.environment(scalars);
                let code = self.add_scalar(it.op.clone(), Scalar::Pointer, Vec::new());
                return vec![code, environment];
            }
            Op::CallC(_) | Op::CallCAddress => return self.call_c(it, demanded, target),
            Op::Declare(_) => {
                let slot = self.fill(Op::Slot, first().size, &[0], args);
                self.keep(it, vec![slot])
            }
            _ => self.keep(it, scalars),
        };
        self.take_apart(single, demanded)
    }

    fn pack(&mut self, offsets: &[u64], fields: &[Value], shape: &Shape) -> Vec<Value> {
        if shape.boxed {
            return vec![self.fill(Op::Cell, shape.size, offsets, fields)];
        }
        for (&field, &offset) in fields.iter().zip(offsets) {
            self.add_value_pieces(field, offset);
        }
        self.gather(&shape.parts, 0)
    }

    fn extract(&mut self, whole: Value, offset: u64, shape: &Shape, demanded: Words) -> Vec<Value> {
        if shape.boxed {
            return vec![self.offset(self.scalars_of(whole)[0], offset)];
        } else if self.old.value(whole).shape.boxed {
            return self.load(shape, self.scalars_of(whole)[0], offset, demanded);
        }
        self.add_value_pieces(whole, 0);
        self.gather(&shape.parts, offset)
    }

    fn environment(&mut self, captures: Vec<Value>) -> Value {
        let scalar = |&it: &Value| self.new.value(it).shape.parts[0].scalar;
        let scalars = Vec::from_iter(captures.iter().map(scalar));
        if captures.is_empty() {
            return self.constant(Scalar::Pointer, 0);
        } else if is_own_environment(&scalars) {
            return captures[0];
        }
        let (size, parts) = (8 * scalars.len() as u64, environment_parts(&scalars));
        let offsets = parts.iter().map(|part| part.offset).collect();
        let cell = Op::Cell(Contents { size, offsets });
        self.add_scalar(cell, Scalar::Pointer, captures)
    }
}
