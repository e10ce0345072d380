//! What an operation gives, where that can be seen without running it.

use super::ir::{Body, Value};
use crate::specialize::op::Op;
use crate::specialize::shape::Shape;

/// The value that the operation would only repeat.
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
            fields
                .find(|&(at, &field)| at == offset && has_shape(field))
                .map(|(_, &field)| field)
        }
        _ => None,
    }
}

/// The result of an operation on constant integers.
pub fn known_bits(body: &Body, op: &Op, shape: &Shape, args: &[Value]) -> Option<u64> {
    let bits = |index: usize| body.bits(args[index]);
    let result = match op {
        Op::Convert("zext" | "trunc") => bits(0)?,
        Op::Arithmetic(name) => arithmetic(name, bits(0)?, bits(1)?)?,
        Op::Compare(name) => compare(name, bits(0)?, bits(1)?, body.value(args[0]).shape.size)?,
        _ => return None,
    };
    Some(shape.scalar()?.truncate(result))
}

fn arithmetic(name: &str, left: u64, right: u64) -> Option<u64> {
    match name {
        "add" => Some(left.wrapping_add(right)),
        "sub" => Some(left.wrapping_sub(right)),
        "mul" => Some(left.wrapping_mul(right)),
        "and" => Some(left & right),
        _ => None,
    }
}

fn compare(name: &str, left: u64, right: u64, size: u64) -> Option<u64> {
    // With their sign bits flipped, signed integers are in unsigned order.
    let sign = u64::from(name.starts_with("icmp s")) << (8 * size - 1);
    let (left, right) = (left ^ sign, right ^ sign);
    Some(u64::from(match name {
        "icmp eq" => left == right,
        "icmp ne" => left != right,
        "icmp slt" | "icmp ult" => left < right,
        "icmp sle" | "icmp ule" => left <= right,
        "icmp sgt" | "icmp ugt" => left > right,
        "icmp sge" | "icmp uge" => left >= right,
        _ => return None,
    }))
}
