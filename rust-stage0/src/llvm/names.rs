//! What LLVM calls our scalars, operators and conventions.

use crate::layout::shape::Scalar;
use crate::specialize::operators::{Arithmetic, Conversion, Domain, Intrinsic, Relation};

pub fn scalar_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => scalar.name(),
    }
}

pub fn scalar_list(scalars: &[Scalar]) -> String {
    Vec::from_iter(scalars.iter().copied().map(scalar_type)).join(", ")
}

pub fn result_type(scalars: &[Scalar]) -> String {
    match scalars {
        [] => "void".into(),
        [scalar] => scalar_type(*scalar).into(),
        _ => format!("{{{}}}", scalar_list(scalars)),
    }
}

pub fn convention_keyword(is_tail_callable: bool) -> &'static str {
    if is_tail_callable { "tailcc " } else { "" }
}

pub fn arithmetic_instruction(operator: Arithmetic) -> &'static str {
    match operator {
        Arithmetic::Add => "add",
        Arithmetic::Sub => "sub",
        Arithmetic::Mul => "mul",
        Arithmetic::SignedDiv => "sdiv",
        Arithmetic::UnsignedDiv => "udiv",
        Arithmetic::SignedRem => "srem",
        Arithmetic::UnsignedRem => "urem",
        Arithmetic::And => "and",
        Arithmetic::Or => "or",
        Arithmetic::Xor => "xor",
        Arithmetic::ShiftLeft => "shl",
        Arithmetic::SignedShiftRight => "ashr",
        Arithmetic::UnsignedShiftRight => "lshr",
        Arithmetic::FloatAdd => "fadd",
        Arithmetic::FloatSub => "fsub",
        Arithmetic::FloatMul => "fmul",
        Arithmetic::FloatDiv => "fdiv",
        Arithmetic::FloatRem => "frem",
    }
}

pub fn compare_instruction(relation: Relation, domain: Domain) -> String {
    let prefix = match (domain, relation) {
        (Domain::Float, _) => "fcmp o",
        (_, Relation::Eq | Relation::Ne) => "icmp ",
        (Domain::Signed, _) => "icmp s",
        (Domain::Unsigned, _) => "icmp u",
    };
    format!("{prefix}{}", relation.name())
}

pub fn cast_instruction(operator: Conversion) -> &'static str {
    match operator {
        Conversion::ZeroExtend => "zext",
        Conversion::SignExtend => "sext",
        Conversion::Truncate => "trunc",
        Conversion::FloatWiden => "fpext",
        Conversion::FloatNarrow => "fptrunc",
        Conversion::SignedToFloat => "sitofp",
        Conversion::UnsignedToFloat => "uitofp",
    }
}

pub fn intrinsic_function(operator: Intrinsic) -> &'static str {
    match operator {
        Intrinsic::Popcount => "ctpop",
        Intrinsic::FloatToSigned => "fptosi.sat",
        Intrinsic::FloatToUnsigned => "fptoui.sat",
        _ => operator.name(),
    }
}
