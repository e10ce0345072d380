//! Whether an integer literal or a range fits its type. Specialisation asks again for generic code.

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{Entity, EntityKind, Literal, TypeForm};

/// The width of an integer type, and whether it is signed.
pub fn integer_format(ty: &Entity) -> Option<(u32, bool)> {
    let EntityKind::Type(declaration) = &ty.kind else {
        return None;
    };
    let TypeForm::Builtin(representation) = &declaration.form else {
        return None;
    };
    let width = match &**representation {
        "i8" | "u8" => 8,
        "i16" | "u16" => 16,
        "i32" | "u32" => 32,
        "i64" | "u64" => 64,
        _ => return None,
    };
    Some((width, representation.starts_with('i')))
}

/// The least and the greatest value.
pub fn integer_bounds(width: u32, is_signed: bool) -> (i128, i128) {
    let highest = i128::from(u64::MAX >> (64 - width + u32::from(is_signed)));
    (if is_signed { !highest } else { 0 }, highest)
}

/// The narrowest type of those that are wider than `width` and hold the value.
fn wider_type(width: u32, bits: u64, is_negative: bool) -> &'static str {
    let magnitude = if is_negative { !bits } else { bits };
    match magnitude {
        ..0x8000 if width < 16 => "I16",
        ..0x8000_0000 if width < 32 => "I32",
        ..0x8000_0000_0000_0000 => "I64",
        _ => "U64",
    }
}

/// A decimal must be a value of the type. Any other may give its bits, as signed or as unsigned.
pub fn literal_fault(literal: &Literal, ty: &Entity, span: Span) -> Option<Diagnostic> {
    let &Literal::Integer {
        signed,
        bits,
        decimal,
    } = literal
    else {
        return None;
    };
    let (width, is_signed) = integer_format(ty)?;
    let highest = u64::MAX >> (64 - width + u32::from(decimal && is_signed));
    let lowest = i64::MIN >> (64 - width);
    let is_negative = signed && (bits as i64) < 0;
    let limit = match is_negative {
        true if (bits as i64) < lowest => format!("at least {lowest}"),
        false if bits > highest => format!("at most {highest}"),
        _ => return None,
    };
    let (name, wider) = (&ty.name, wider_type(width, bits, is_negative));
    let message = format!("this literal does not fit in `{name}`");
    let fault = Diagnostic::new(Code::Type, span, message)
        .with_note(format!("such a literal of `{name}` is {limit}"))
        .with_help(format!(
            "it fits in `{wider}`: write `{{{wider}}}` after it"
        ));
    Some(fault)
}

pub fn range_fault(low: &Literal, high: &Literal, ty: &Entity, span: Span) -> Option<Diagnostic> {
    if let Literal::Char(_) = low {
        return None;
    }
    let name = &ty.name;
    let Some((width, is_signed)) = integer_format(ty) else {
        let fault = Diagnostic::new(Code::Type, span, format!("a range cannot match `{name}`"))
            .with_note("ranges are for integers and characters")
            .with_help("compare in a guard, as in `[(let x) :when (<= 1 x 9) ...]`");
        return Some(fault);
    };
    let (least, greatest) = integer_bounds(width, is_signed);
    (low.value() < least || high.value() > greatest).then(|| {
        Diagnostic::new(
            Code::Type,
            span,
            format!("this range does not fit in `{name}`"),
        )
        .with_note(format!(
            "the values of `{name}` go from {least} to {greatest}"
        ))
    })
}
