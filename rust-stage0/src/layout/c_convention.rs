//! Where a call of C has its arguments and its result. The twin explains the types and the rules.

use crate::layout::shape::{Part, Scalar, Shape, round_up};

/// Parts of a value, each with the index of its register.
pub type InRegisters = Vec<(Part, u64)>;

pub enum CLocation {
    Registers(InRegisters),
    Stack(u64),
}

pub struct CLocations {
    pub arguments: Vec<CLocation>,
    pub result: Option<InRegisters>,
}

const INTEGER_REGISTERS: u64 = 6;
const FLOAT_REGISTERS: u64 = 8;

fn eightbytes(shape: &Shape) -> Option<Vec<Part>> {
    let mut found: Vec<Part> = Vec::new();
    for part in &shape.parts {
        match found.last_mut() {
            Some(first) if first.offset == part.offset / 8 * 8 => {
                let is_float = first.scalar.is_float() && part.scalar.is_float();
                first.scalar = if is_float { Scalar::F64 } else { Scalar::I64 };
            }
            _ => found.push(*part),
        }
    }
    (shape.size <= 16).then_some(found)
}

/// `used` counts the integer registers and the float registers.
fn take_registers(shape: &Shape, used: &mut [u64; 2]) -> Option<InRegisters> {
    let (mut counts, mut taken) = (*used, Vec::new());
    for part in eightbytes(shape)? {
        let count = &mut counts[usize::from(part.scalar.is_float())];
        taken.push((part, *count));
        *count += 1;
    }
    (counts[0] <= INTEGER_REGISTERS && counts[1] <= FLOAT_REGISTERS).then(|| *used = counts)?;
    Some(taken)
}

pub fn system_v_locations(params: &[Shape], result: &Shape) -> CLocations {
    let result = take_registers(result, &mut [0, 0]);
    let (mut used, mut stack_size) = ([u64::from(result.is_none()), 0], 0);
    let locate = |shape| match take_registers(shape, &mut used) {
        Some(registers) => CLocation::Registers(registers),
        None => {
            let end = stack_size + round_up(shape.size, 8);
            CLocation::Stack(std::mem::replace(&mut stack_size, end))
        }
    };
    let arguments = params.iter().map(locate).collect();
    CLocations { arguments, result }
}
