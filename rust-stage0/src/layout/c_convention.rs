//! Where a call of C has its arguments and its result. The twin explains the types and the rules.

use crate::layout::shape::{Part, Scalar, Shape, round_up, scalar_shape};

/// Parts of a value, each with the index of its register.
pub type InRegisters = Vec<(Part, u64)>;

pub enum CLocation {
    Registers(InRegisters),
    Stack(u64),
    Reference(Box<CLocation>),
}

#[derive(Default)]
pub struct CLocations {
    pub arguments: Vec<CLocation>,
    pub result: Option<InRegisters>,
    pub stack_size: u64,
}

/// `used` and `limits` count the integer registers and the float registers.
struct Usage {
    limits: [u64; 2],
    used: [u64; 2],
}

const FLOAT_REGISTERS: u64 = 8;

impl Usage {
    fn new(integer_limit: u64) -> Self {
        let (limits, used) = ([integer_limit, FLOAT_REGISTERS], [0, 0]);
        Self { limits, used }
    }

    fn take_registers(&mut self, parts: &[Part]) -> Option<InRegisters> {
        let (mut counts, mut taken) = (self.used, Vec::new());
        for &part in parts {
            let count = &mut counts[usize::from(part.scalar.is_float())];
            taken.push((part, *count));
            *count += 1;
        }
        (counts[0] <= self.limits[0] && counts[1] <= self.limits[1]).then(|| self.used = counts)?;
        Some(taken)
    }
}

impl CLocations {
    fn take_stack(&mut self, shape: &Shape) -> CLocation {
        let end = self.stack_size + round_up(shape.size, 8);
        CLocation::Stack(std::mem::replace(&mut self.stack_size, end))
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
    let (mut it, mut usage) = (CLocations::default(), Usage::new(6));
    it.result = registers(result, &mut Usage::new(2));
    usage.used[0] = it.result.is_none().into();
    let locate = |shape| match registers(shape, &mut usage) {
        Some(registers) => CLocation::Registers(registers),
        None => it.take_stack(shape),
    };
    it.arguments = params.iter().map(locate).collect();
    it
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
    let (mut it, mut usage) = (CLocations::default(), Usage::new(8));
    let locate = |shape| aapcs64_locate(shape, &mut usage, &mut it);
    it.arguments = params.iter().map(locate).collect();
    it.result = aapcs64_parts(result).and_then(|parts| Usage::new(8).take_registers(&parts));
    it
}

fn aapcs64_locate(shape: &Shape, usage: &mut Usage, all: &mut CLocations) -> CLocation {
    let Some(parts) = aapcs64_parts(shape) else {
        let address = aapcs64_locate(&scalar_shape(Scalar::Pointer), usage, all);
        return CLocation::Reference(address.into());
    };
    if let Some(registers) = usage.take_registers(&parts) {
        return CLocation::Registers(registers);
    }
    let class = usize::from(parts[0].scalar.is_float());
    usage.used[class] = usage.limits[class];
    all.take_stack(shape)
}
