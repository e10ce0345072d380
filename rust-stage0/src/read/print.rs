//! S-expressions as text, without sugar. What the reader made reads back as the same data.

use super::sexp::{Sexp, Syntax, split_list};

pub fn print_syntax(syntax: &Syntax) -> String {
    let mut out = String::new();
    write_syntax(&mut out, syntax);
    out
}

pub fn write_syntax(out: &mut String, syntax: &Syntax) {
    match &syntax.sexp {
        Sexp::Integer {
            signed: true,
            bits: 0,
        } => *out += "-0",
        Sexp::Integer { signed: true, bits } => *out += &(*bits as i64).to_string(),
        Sexp::Integer {
            signed: false,
            bits,
        } => *out += &bits.to_string(),
        Sexp::Float(value) => *out += &print_float(*value),
        Sexp::Bool(value) => *out += if *value { "#t" } else { "#f" },
        Sexp::Symbol(name) => *out += name,
        Sexp::String(bytes) => {
            out.push('"');
            for c in String::from_utf8_lossy(bytes).chars() {
                write_escaped(out, c);
            }
            out.push('"');
        }
        Sexp::Char(code) => {
            *out += "#\\";
            write_escaped(out, char::from_u32(*code).unwrap_or('\u{fffd}'));
        }
        Sexp::Cons(..) | Sexp::Nil => {
            let (items, tail) = split_list(syntax);
            out.push('(');
            for (index, item) in items.into_iter().enumerate() {
                if index > 0 {
                    out.push(' ');
                }
                write_syntax(out, item);
            }
            if !matches!(tail.sexp, Sexp::Nil) {
                *out += " . ";
                write_syntax(out, tail);
            }
            out.push(')');
        }
        Sexp::Use(_) => *out += "#<use>",
    }
}

fn write_escaped(out: &mut String, c: char) {
    match c {
        '\n' => *out += "\\n",
        '\r' => *out += "\\r",
        '\t' => *out += "\\t",
        '"' => *out += "\\\"",
        '\\' => *out += "\\\\",
        '\0' => *out += "\\0",
        _ if c.is_control() => *out += &format!("\\u{{{:x}}}", u32::from(c)),
        _ => out.push(c),
    }
}

/// The value rounded to the fewest digits that read back as it.
pub fn print_float(value: f64) -> String {
    if value.is_nan() {
        return "nan".into();
    }
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let value = value.abs();
    if value.is_infinite() {
        return format!("{sign}inf");
    }
    let text = format!("{value:e}");
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    let digits = mantissa.replace('.', "");
    match exponent {
        -5..0 => format!("{sign}0.{}{digits}", "0".repeat((-1 - exponent) as usize)),
        0..16 => {
            let point = exponent as usize + 1;
            let digits = format!("{digits:0<0$}", point + 1);
            format!("{sign}{}.{}", &digits[..point], &digits[point..])
        }
        _ => format!("{sign}{mantissa}e{exponent}"),
    }
}

/// What sort of datum this is, for a message.
pub fn describe(syntax: &Syntax) -> String {
    match &syntax.sexp {
        Sexp::Integer { .. } | Sexp::Float(_) => "a number".into(),
        Sexp::Bool(_) => "a boolean".into(),
        Sexp::Symbol(name) => format!("`{name}`"),
        Sexp::String(_) => "a string".into(),
        Sexp::Char(_) => "a character".into(),
        Sexp::Cons(..) if matches!(split_list(syntax).1.sexp, Sexp::Nil) => "a list".into(),
        Sexp::Cons(..) => "a dotted list".into(),
        Sexp::Nil => "`()`".into(),
        Sexp::Use(_) => "a captured use".into(),
    }
}
