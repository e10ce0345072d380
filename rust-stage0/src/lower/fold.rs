//! What an operation gives, where that can be seen without running it. The twin has the reasons.

use super::ir::{Body, Value};
use crate::layout::shape::Shape;
use crate::specialize::op::Op;
use crate::specialize::operators::{Arithmetic, Conversion, Domain, Relation};

pub fn known_value(body: &Body, op: &Op, shape: &Shape, args: &[Value]) -> Option<Value> {
    let has_shape = |value: Value| body.value(value).shape == *shape;
    match (op, args) {
        (Op::Pack(_) | Op::Extract(_), &[whole]) if has_shape(whole) => Some(whole),
        (Op::Extract(offset), &[whole]) => {
            let source = body.value(whole);
            let Op::Pack(offsets) = &source.op else {
                return None;
            };
            let mut fields = offsets.iter().zip(&source.args);
            fields.find_map(|(at, &field)| (at == offset && has_shape(field)).then_some(field))
        }
        _ => None,
    }
}

pub fn known_bits(body: &Body, op: &Op, shape: &Shape, args: &[Value]) -> Option<u64> {
    let bits = |index: usize| body.bits(args[index]);
    let result = match op {
        Op::Convert(Conversion::ZeroExtend | Conversion::Truncate) => bits(0)?,
        Op::Arithmetic(operator) => arithmetic(*operator, bits(0)?, bits(1)?)?,
        Op::Compare(relation, domain @ (Domain::Signed | Domain::Unsigned)) => {
            let size = body.value(args[0]).shape.size;
            let sign = u64::from(*domain == Domain::Signed) << (8 * size - 1);
            holds(*relation, bits(0)? ^ sign, bits(1)? ^ sign).into()
        }
        _ => return None,
    };
    Some(shape.scalar()?.truncate(result))
}

fn arithmetic(operator: Arithmetic, left: u64, right: u64) -> Option<u64> {
    match operator {
        Arithmetic::Add => Some(left.wrapping_add(right)),
        Arithmetic::Sub => Some(left.wrapping_sub(right)),
        Arithmetic::Mul => Some(left.wrapping_mul(right)),
        Arithmetic::And => Some(left & right),
        _ => None,
    }
}

fn holds(relation: Relation, left: u64, right: u64) -> bool {
    match relation {
        Relation::Eq => left == right,
        Relation::Ne => left != right,
        Relation::Lt => left < right,
        Relation::Le => left <= right,
        Relation::Gt => left > right,
        Relation::Ge => left >= right,
    }
}
