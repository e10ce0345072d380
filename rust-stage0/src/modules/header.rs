//! The `import`, `export` and `no-implicit-std` forms at the top level of a file.

use super::path::{BUILTIN, PRELUDE, canonical_path};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::{FileId, Span};
use crate::read::sexp::{Sexp, Syntax, list_items, symbol_name};

pub struct Header {
    pub imports: Vec<Import>,
    pub exports: Vec<Item>,
    pub implicit_std: bool,
}

impl Header {
    /// Whether the module sees the whole prelude, of itself or by `(import "std" _)`.
    pub fn has_prelude(&self) -> bool {
        let takes_all = |item: &Item| &*item.old == "_" && item.new == item.old;
        let is_whole = |it: &Import| &*it.path == PRELUDE && it.items.iter().any(takes_all);
        self.implicit_std || self.imports.iter().any(is_whole)
    }
}

pub struct Import {
    /// Canonical.
    pub path: Name,
    pub span: Span,
    pub items: Vec<Item>,
}

/// A name or pattern to select, and what to call the selected.
pub struct Item {
    pub new: Name,
    pub old: Name,
    pub span: Span,
}

impl Item {
    pub fn is_pattern(&self) -> bool {
        is_pattern(&self.old)
    }

    /// The new name of `name`, if this item selects it.
    pub fn rename(&self, name: &Name) -> Option<Name> {
        if !self.is_pattern() {
            return (*name == self.old).then(|| self.new.clone());
        }
        let stem = match self.old.strip_prefix('_') {
            Some(suffix) => name.strip_suffix(suffix)?,
            None => name.strip_prefix(&self.old[..self.old.len() - 1])?,
        };
        if stem.is_empty() {
            return None;
        }
        if self.new == self.old {
            return Some(name.clone());
        }
        Some(match self.new.strip_prefix('_') {
            Some(suffix) => format!("{stem}{suffix}").into(),
            None => format!("{}{stem}", &self.new[..self.new.len() - 1]).into(),
        })
    }
}

fn is_pattern(name: &str) -> bool {
    name.starts_with('_') || name.ends_with('_')
}

/// `path` is that of the module whose `forms` these are.
pub fn parse_header(
    path: &str,
    file: FileId,
    forms: &[Syntax],
    diagnostics: &mut Vec<Diagnostic>,
) -> Header {
    let mut header = Header {
        imports: Vec::new(),
        exports: Vec::new(),
        implicit_std: path != BUILTIN,
    };
    for form in forms {
        let items = list_items(form).unwrap_or_default();
        let Some((head, operands)) = items.split_first() else {
            continue;
        };
        match symbol_name(head).map_or("", |name| name) {
            "import" => match parse_import_path(path, file, form, operands) {
                Ok(path) => header.imports.push(Import {
                    path,
                    span: operands[0].location.in_file(file),
                    items: parse_items(file, &operands[1..], diagnostics),
                }),
                Err(fault) => diagnostics.push(*fault),
            },
            "export" => header
                .exports
                .extend(parse_items(file, operands, diagnostics)),
            "no-implicit-std" => header.implicit_std = false,
            _ => {}
        }
    }
    header
}

pub fn malformed_import(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span, "the path of an import must be a string")
        .with_help("it is written `(import \"package/module\" name ...)`")
}

fn parse_import_path(
    importer: &str,
    file: FileId,
    form: &Syntax,
    operands: &[&Syntax],
) -> Fallible<Name> {
    let operand = operands.first().unwrap_or(&form);
    let span = operand.location.in_file(file);
    let Sexp::String(bytes) = &operand.sexp else {
        return Err(malformed_import(span).into());
    };
    let written = String::from_utf8_lossy(bytes);
    canonical_path(&written, importer).ok_or_else(|| {
        Diagnostic::new(
            Code::Import,
            span,
            format!("`{written}` is not a module path"),
        )
        .with_note("no part of a path may be empty, `.` or `..`, and only the first may be `~`")
        .with_help("`~/a/b` is the file `a/b.llrl` under the root of this package")
        .into()
    })
}

fn parse_items(file: FileId, forms: &[&Syntax], diagnostics: &mut Vec<Diagnostic>) -> Vec<Item> {
    let mut items = Vec::new();
    for &form in forms {
        let span = form.location.in_file(file);
        let names = match list_items(form).as_deref() {
            Some(&[new, old]) => symbol_name(new).zip(symbol_name(old)),
            _ => symbol_name(form).map(|name| (name, name)),
        };
        match names {
            Some((new, old)) if is_pattern(old) && !is_pattern(new) => {
                let message =
                    format!("`{old}` is a pattern, so its new name must start or end with `_`");
                diagnostics.push(Diagnostic::new(Code::Syntax, span, message));
            }
            Some((new, old)) => items.push(Item {
                new: new.clone(),
                old: old.clone(),
                span,
            }),
            None => diagnostics.push(Diagnostic::new(
                Code::Syntax,
                span,
                "expected a name, or `[new-name old-name]`",
            )),
        }
    }
    items
}
