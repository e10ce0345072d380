//! Where a call of C has its arguments and its result. The twin explains the types and the rules.

use crate::layout::shape::{Part, Scalar, Shape, round_up, scalar_shape};

/// Parts of a value, each with the index of its register.
pub type InRegisters = Vec<(Part, u64)>;

pub enum CLocation {
    Registers(InRegisters),
    Stack(u64),
    Reference(Box<CLocation>),
}

pub struct CLocations {
    pub arguments: Vec<CLocation>,
    pub result: Option<InRegisters>,
    pub stack_size: u64,
}

/// What the arguments so far have taken of the registers and of the stack.
#[derive(Default)]
struct Usage {
    integer_limit: u64,
    integers: u64,
    floats: u64,
    stack_size: u64,
}

const FLOAT_REGISTERS: u64 = 8;
const SYSTEM_V_INTEGER_ARGUMENTS: u64 = 6;
const SYSTEM_V_INTEGER_RESULTS: u64 = 2;
const AAPCS64_INTEGER_REGISTERS: u64 = 8;

impl Usage {
    fn new(integer_limit: u64) -> Self {
        Self {
            integer_limit,
            ..Self::default()
        }
    }

    fn take_registers(&mut self, parts: &[Part]) -> Option<InRegisters> {
        let (mut integers, mut floats) = (self.integers, self.floats);
        let mut taken = Vec::new();
        for &part in parts {
            let is_float = part.scalar.is_float();
            let count = if is_float { &mut floats } else { &mut integers };
            taken.push((part, *count));
            *count += 1;
        }
        if integers > self.integer_limit || floats > FLOAT_REGISTERS {
            return None;
        }
        (self.integers, self.floats) = (integers, floats);
        Some(taken)
    }

    fn take_stack(&mut self, shape: &Shape) -> CLocation {
        let offset = self.stack_size;
        self.stack_size += round_up(shape.size, 8);
        CLocation::Stack(offset)
    }
}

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

pub fn system_v_locations(params: &[Shape], result: &Shape) -> CLocations {
    let registers = |shape, usage: &mut Usage| usage.take_registers(&eightbytes(shape)?);
    let result = registers(result, &mut Usage::new(SYSTEM_V_INTEGER_RESULTS));
    let mut usage = Usage::new(SYSTEM_V_INTEGER_ARGUMENTS);
    if result.is_none() {
        usage.integers = 1;
    }
    let locate = |shape| match registers(shape, &mut usage) {
        Some(registers) => CLocation::Registers(registers),
        None => usage.take_stack(shape),
    };
    CLocations {
        arguments: params.iter().map(locate).collect(),
        result,
        stack_size: usage.stack_size,
    }
}

fn aapcs64_parts(shape: &Shape) -> Option<Vec<Part>> {
    let all = |scalar| shape.parts.iter().all(|part| part.scalar == scalar);
    if (1..=4).contains(&shape.parts.len()) && (all(Scalar::F32) || all(Scalar::F64)) {
        return Some(shape.parts.to_vec());
    }
    let mut parts = eightbytes(shape)?;
    for part in parts.iter_mut().filter(|part| part.scalar.is_float()) {
        part.scalar = Scalar::integer(part.scalar.size());
    }
    Some(parts)
}

pub fn aapcs64_locations(params: &[Shape], result: &Shape) -> CLocations {
    let mut usage = Usage::new(AAPCS64_INTEGER_REGISTERS);
    let locate = |shape| aapcs64_locate(shape, &mut usage);
    let returned = |parts: Vec<Part>| Usage::new(AAPCS64_INTEGER_REGISTERS).take_registers(&parts);
    CLocations {
        arguments: params.iter().map(locate).collect(),
        result: aapcs64_parts(result).and_then(returned),
        stack_size: usage.stack_size,
    }
}

fn aapcs64_locate(shape: &Shape, usage: &mut Usage) -> CLocation {
    let Some(parts) = aapcs64_parts(shape) else {
        let address = aapcs64_locate(&scalar_shape(Scalar::Pointer), usage);
        return CLocation::Reference(address.into());
    };
    if let Some(registers) = usage.take_registers(&parts) {
        return CLocation::Registers(registers);
    }
    if parts[0].scalar.is_float() {
        usage.floats = FLOAT_REGISTERS;
    } else {
        usage.integers = usage.integer_limit;
    }
    usage.take_stack(shape)
}
