//! Whether an integer literal fits its type. Specialisation asks again for generic code.

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{Entity, EntityKind, Literal, TypeForm};

/// The width of an integer type, and whether it is signed.
fn integer_format(ty: &Entity) -> Option<(u32, bool)> {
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
