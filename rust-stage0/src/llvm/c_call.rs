//! Calls of C functions, by the System V convention for x86-64.

use super::code::{Code, Operand, pieces};
use super::globals::symbol_name;
use crate::base::Name;
use crate::specialize::shape::{Part, Scalar, Shape};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// The scalar that carries each 8-byte half; `None` for a value that travels in memory.
fn classify(shape: &Shape) -> Option<Vec<Part>> {
    if shape.size > 16 {
        return None;
    }
    let mut halves: Vec<Part> = Vec::new();
    for part in &shape.parts {
        let offset = part.offset / 8 * 8;
        match halves.last_mut() {
            Some(half) if half.offset == offset => {
                let is_float = half.scalar.is_float() && part.scalar.is_float();
                half.scalar = if is_float { Scalar::F64 } else { Scalar::I64 };
            }
            _ => halves.push(*part),
        }
    }
    Some(halves)
}

impl Code<'_> {
    /// Each call brings its own types, since a program may declare one symbol in several ways.
    pub fn c_function(&mut self, symbol: &Name) -> Operand {
        let name = symbol_name(symbol);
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
            let rest = self.c_arguments(callee, vec![out.typed()], args);
            self.call("call ", &[], &rest);
            let value = self.load(result, &out, 0);
            self.clear_pointers(result, &out);
            return value;
        };
        let rest = self.c_arguments(callee, Vec::new(), args);
        let scalars: Vec<Scalar> = halves.iter().map(|half| half.scalar).collect();
        let operands = self.call("call ", &scalars, &rest);
        self.gather(&result.parts, 0, &pieces(&halves, 0, &operands))
    }

    fn c_arguments(
        &mut self,
        callee: &Operand,
        mut words: Vec<String>,
        args: &[(Shape, Vec<Operand>)],
    ) -> String {
        let mut integers_left = INTEGER_REGISTERS - words.len();
        let mut floats_left = FLOAT_REGISTERS;
        for (shape, value) in args {
            if let Some(halves) = classify(shape) {
                let floats = halves.iter().filter(|half| half.scalar.is_float()).count();
                let integers = halves.len() - floats;
                if integers <= integers_left && floats <= floats_left {
                    integers_left -= integers;
                    floats_left -= floats;
                    let operands = self.gather(&halves, 0, &pieces(&shape.parts, 0, value));
                    words.extend(operands.iter().map(Operand::typed));
                    continue;
                }
            }
            let copy = self.slot(shape.size);
            self.store(shape, value, &copy, 0);
            let size = shape.size;
            words.push(format!("ptr byval([{size} x i8]) align 8 {}", copy.text));
        }
        format!("(...) {}({})", callee.text, words.join(", "))
    }
}
