//! Symbols for specialised functions: readable, and made from structure alone.

use super::term::{TermId, Terms};
use crate::base::Name;
use crate::base::hash::stable_hash;
use crate::model::program::Program;
use crate::model::tree::{ModuleId, TypeCon};

const LONGEST_TEXT: usize = 120;

/// `module:name<arguments>`, and a hash wherever that text alone could be ambiguous.
pub fn function_symbol(program: &Program, terms: &Terms, module: ModuleId, key: TermId) -> Name {
    let path = &program.module(module).path;
    let mut text = format!("{path}:");
    write_term(program, terms, key, &mut text);
    let mut symbol = plain_text(&text);
    if symbol != text || !terms.get(key).args.is_empty() || path.contains(':') {
        symbol += &format!("#{:x}", terms.get(key).fingerprint);
    }
    symbol.into()
}

/// The symbol of a module's `ordinal`th top-level expression.
pub fn top_level_symbol(path: &str, ordinal: u32) -> Name {
    let mut symbol = plain_text(path);
    if symbol != path {
        symbol += &format!("#{:x}", stable_hash(path.as_bytes()));
    }
    format!("{symbol}:'top-level-{ordinal}").into()
}

/// The symbol of the function that is the `ordinal`th inside `parent`.
pub fn local_symbol(parent: &str, ordinal: u32, name: &str) -> Name {
    let name = if name.starts_with('@') {
        "lambda"
    } else {
        name
    };
    format!("{parent}'{ordinal}'{}", plain_text(name)).into()
}

/// That of the outermost function round a local one.
pub fn head_symbol(symbol: &str) -> &str {
    symbol.split('\'').next().unwrap_or(symbol)
}

/// Whether [`function_symbol`] could give `symbol` for a copy of the function `name`.
pub fn symbol_names(path: &str, name: &str, symbol: &str) -> bool {
    let rest = symbol.strip_prefix(&plain_text(&format!("{path}:{name}")));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', '#']))
}

pub fn term_name(program: &Program, terms: &Terms, id: TermId) -> String {
    let mut text = String::new();
    write_term(program, terms, id, &mut text);
    plain_text(&text)
}

fn write_term(program: &Program, terms: &Terms, id: TermId, text: &mut String) {
    if text.len() > LONGEST_TEXT {
        return;
    }
    let term = terms.get(id);
    let packed;
    *text += match term.head {
        TypeCon::Declared(entity) => &program.entity(entity).name,
        TypeCon::Dyn(class) => {
            packed = format!("Dyn<{}>", program.entity(class).name);
            &packed
        }
        TypeCon::Tuple(0) => "unit",
        TypeCon::Tuple(_) => "Tuple",
        TypeCon::Function(_) => "Function",
    };
    for (index, &arg) in term.args.iter().enumerate() {
        text.push(if index == 0 { '<' } else { ',' });
        write_term(program, terms, arg, text);
    }
    if !term.args.is_empty() {
        text.push('>');
    }
}

/// Cuts the text, and replaces each byte that assemblers, linkers or we give a meaning to.
fn plain_text(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_graphic() && !b"@#'\"\\".contains(&byte);
    let bytes = text.bytes().take(LONGEST_TEXT);
    bytes
        .map(|byte| if plain(byte) { byte as char } else { '_' })
        .collect()
}
