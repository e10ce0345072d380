//! Prints calls of C functions.

use super::code::{Code, Operand, pieces};
use super::globals::global_name;
use crate::base::Name;
use crate::layout::c_convention::{ArgumentRegisters, classify};
use crate::layout::shape::{Scalar, Shape};

impl Code<'_> {
    /// Each call brings its own types, since a program may declare one symbol in several ways.
    pub fn c_function(&mut self, symbol: &Name) -> Operand {
        let name = global_name(symbol);
        if self.globals.introduce(symbol) {
            self.globals.declarations += &format!("declare void {name}(...) nounwind\n");
            self.globals.c_symbols.push(symbol.clone());
        }
        Operand::new(Scalar::Pointer, name)
    }

    /// Every call is variadic, which only adds the count of float registers that `printf` needs.
    pub fn call_c(
        &mut self,
        callee: &Operand,
        args: &[(Shape, Vec<Operand>)],
        result: &Shape,
    ) -> Vec<Operand> {
        let Some(halves) = classify(result) else {
            let out = self.slot(result.size);
            let rest = self.c_arguments(callee, vec![out.typed()], args, result);
            self.call("call ", &[], &rest);
            let value = self.load(result, &out, 0);
            self.clear_pointers(result, &out);
            return value;
        };
        let rest = self.c_arguments(callee, Vec::new(), args, result);
        let scalars: Vec<Scalar> = halves.iter().map(|half| half.scalar).collect();
        let operands = self.call("call ", &scalars, &rest);
        self.gather(&result.parts, 0, &pieces(&halves, 0, &operands))
    }

    fn c_arguments(
        &mut self,
        callee: &Operand,
        mut words: Vec<String>,
        args: &[(Shape, Vec<Operand>)],
        result: &Shape,
    ) -> String {
        let mut registers = ArgumentRegisters::new(result);
        for (shape, value) in args {
            if let Some(halves) = registers.take(shape) {
                let operands = self.gather(&halves, 0, &pieces(&shape.parts, 0, value));
                words.extend(operands.iter().map(Operand::typed));
                continue;
            }
            let copy = self.slot(shape.size);
            self.store(shape, value, &copy, 0);
            let size = shape.size;
            words.push(format!("ptr byval([{size} x i8]) align 8 {}", copy.text));
        }
        format!("(...) {}({})", callee.text, words.join(", "))
    }
}
