//! Applies the target's C convention to a call. The twin gives the contract.

use super::demand::Words;
use super::ir::{Statement, Value};
use super::splitter::Splitter;
use crate::layout::c_convention::{CLocation, InRegisters};
use crate::layout::shape::{Part, Scalar, Shape, scalar_shape, struct_shape};
use crate::layout::targets::Target;
use crate::specialize::op::Op;

fn parts_of(registers: InRegisters) -> Vec<Part> {
    registers.into_iter().map(|(part, _)| part).collect()
}

impl Splitter<'_> {
    pub fn call_c(&mut self, call: &Statement, demanded: Words, target: &Target) -> Vec<Value> {
        let is_indirect = matches!(call.op, Op::CallCAddress);
        let ((code, args), result) = (call.args.split_at(is_indirect.into()), &call.shape);
        let shapes = Vec::from_iter(args.iter().map(|&arg| self.old.value(arg).shape.clone()));
        let it = (target.c_convention)(&shapes, result);
        let mut area = |op| self.add_scalar(op, Scalar::Pointer, Vec::new());
        let out = it.result.is_none().then(|| area(Op::CResult(result.size)));
        let stack = (it.stack_size > 0).then(|| area(Op::CStack(it.stack_size)));
        let mut ins = Vec::from_iter(self.flatten(code).into_iter().chain(out));
        for ((shape, &arg), location) in shapes.iter().zip(args).zip(it.arguments) {
            ins.extend(self.argument(shape, &self.scalars_of(arg), location, stack));
        }
        ins.extend(stack);
        let parts = parts_of(it.result.unwrap_or_default());
        let registers = Vec::from_iter(parts.iter().map(|part| scalar_shape(part.scalar)));
        let whole = self.add(call.op.clone(), struct_shape(&registers).0, ins);
        let Some(address) = out else {
            let scalars = self.take_apart(whole, Words::MAX);
            self.add_pieces(&parts, 0, &scalars);
            return self.gather(&result.parts, 0);
        };
        let scalars = self.load(result, address, 0, demanded);
        for part in (result.parts.iter()).filter(|it| it.scalar == Scalar::Pointer) {
            let null = self.constant(part.scalar, 0);
            self.store(&scalar_shape(part.scalar), &[null], address, part.offset);
        }
        scalars
    }

    fn argument(
        &mut self,
        shape: &Shape,
        scalars: &[Value],
        location: CLocation,
        stack: Option<Value>,
    ) -> Vec<Value> {
        match location {
            CLocation::Registers(registers) => {
                self.add_pieces(&shape.parts, 0, scalars);
                self.gather(&parts_of(registers), 0)
            }
            CLocation::Stack(offset) => {
                self.store(shape, scalars, stack.expect("the stack has a size"), offset);
                Vec::new()
            }
            CLocation::Reference(inner) => {
                let copy = self.fill(Op::Slot, shape.size, &[], &[]);
                self.store(shape, scalars, copy, 0);
                self.argument(&scalar_shape(Scalar::Pointer), &[copy], *inner, stack)
            }
        }
    }
}
