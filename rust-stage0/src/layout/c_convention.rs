//! How C functions are called: the System V convention for x86-64, section 3.2.3.

use crate::layout::shape::{Part, Scalar, Shape};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// The scalar that carries each 8-byte half; `None` for a value that travels in memory.
pub fn classify(shape: &Shape) -> Option<Vec<Part>> {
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

/// The registers for arguments that a call has not used yet.
pub struct ArgumentRegisters {
    integers: usize,
    floats: usize,
}

impl ArgumentRegisters {
    /// The address for a result that travels in memory takes the first.
    pub fn new(result: &Shape) -> Self {
        Self {
            integers: INTEGER_REGISTERS - usize::from(classify(result).is_none()),
            floats: FLOAT_REGISTERS,
        }
    }

    /// The halves of the next argument, if it gets registers. Otherwise it goes on the stack, whole.
    pub fn take(&mut self, shape: &Shape) -> Option<Vec<Part>> {
        let halves = classify(shape)?;
        let floats = halves.iter().filter(|half| half.scalar.is_float()).count();
        *self = Self {
            integers: self.integers.checked_sub(halves.len() - floats)?,
            floats: self.floats.checked_sub(floats)?,
        };
        Some(halves)
    }
}
