//! The dumps of the front end, module by module.

use super::selection::{Selection, declared_by};
use crate::base::Name;
use crate::base::diagnostic::Fallible;
use crate::model::dump::{Dumper, TreeDump};
use crate::model::program::{Module, Program};
use crate::model::tree::{EntityId, ModuleId};
use crate::read::sexp::{Syntax, list_items, symbol_name};
use crate::syntax::dump::dump_read;
use crate::types::dump::dump_declaration;

/// A module's dump in parts, with the names that each part declares. Most are never printed.
pub struct Listing<'a> {
    path: &'a str,
    names: Vec<Vec<Name>>,
    texts: Box<dyn Fn() -> Vec<String> + 'a>,
}

/// The `f` of `f`, `(f x)` and `(annotate (f x) T)`.
fn head_name(node: &Syntax) -> Option<Name> {
    let items = list_items(node).unwrap_or_default();
    match items.first().map(|head| symbol_name(head)) {
        None => symbol_name(node).cloned(),
        Some(Some(name)) if &**name == "annotate" => head_name(items.get(1)?),
        Some(name) => name.cloned(),
    }
}

/// What a top-level form declares, by the look of it.
fn form_names(form: &Syntax) -> Vec<Name> {
    let items = list_items(form).unwrap_or_default();
    let keyword = items.first().and_then(|it| symbol_name(it));
    let own = items.get(1).and_then(|it| head_name(it)).into_iter();
    let inner = |start| items.iter().skip(start).flat_map(|it| form_names(it));
    match keyword.map_or("", |it| it) {
        "function"
        | "transparent-function"
        | "macro"
        | "define"
        | "c-function"
        | "builtin-op"
        | "data"
        | "value-data"
        | "c-data"
        | "builtin-type"
        | "record"
        | "value-record"
        | "type-alias" => own.collect(),
        "class" | "sealed-class" | "instance" => own.chain(inner(2)).collect(),
        "begin" => inner(1).collect(),
        _ => Vec::new(),
    }
}

/// For `read` and `expanded`.
pub fn list_forms(modules: &[(Name, Vec<Syntax>)]) -> Vec<Listing<'_>> {
    let listings = modules.iter().map(|(path, forms)| Listing {
        path,
        names: forms.iter().map(form_names).collect(),
        texts: Box::new(|| forms.chunks(1).map(dump_read).collect()),
    });
    listings.collect()
}

fn entity_names(module: &Module) -> Vec<Vec<Name>> {
    module.tree.entities.iter().map(declared_by).collect()
}

pub fn list_types(program: &Program) -> Vec<Listing<'_>> {
    let listings = (0..)
        .map(ModuleId)
        .zip(&program.modules)
        .map(|(id, module)| {
            let line =
                move |index| dump_declaration(program, EntityId { module: id, index }) + "\n";
            Listing {
                path: &module.path,
                names: entity_names(module),
                texts: Box::new(move || (0..module.tree.entities.len() as u32).map(line).collect()),
            }
        });
    listings.collect()
}

/// For `resolved` and `typed`. The top-level expressions follow the entities, and declare nothing.
pub fn list_trees(program: &Program, kind: TreeDump) -> Vec<Listing<'_>> {
    let listings = (0..)
        .map(ModuleId)
        .zip(&program.modules)
        .map(|(id, module)| {
            let tree = &module.tree;
            let mut names = entity_names(module);
            names.extend(tree.expressions.iter().map(|_| Vec::new()));
            let texts = move || {
                let mut dumper = Dumper::new(program, id, kind);
                let mut texts =
                    Vec::from_iter((0..tree.entities.len()).map(|it| dumper.dump_entity(it)));
                texts.extend(tree.expressions.iter().map(|it| dumper.dump_expression(it)));
                texts
            };
            Listing {
                path: &module.path,
                names,
                texts: Box::new(texts),
            }
        });
    listings.collect()
}

impl Listing<'_> {
    /// The texts of the parts that a settled selection shows.
    fn shown(&self, selection: Selection) -> Vec<String> {
        let shown = Vec::from_iter(self.names.iter().map(|it| selection.shows(self.path, it)));
        if !shown.contains(&true) {
            return Vec::new();
        }
        let parts = shown.into_iter().zip((self.texts)());
        parts
            .filter_map(|(shown, text)| shown.then_some(text))
            .collect()
    }

    fn declared(&self) -> (&str, Vec<Name>) {
        (self.path, self.names.concat())
    }
}

pub fn join_listings(listings: &[Listing], selection: Selection) -> Fallible<String> {
    let settled = selection.settle(&Vec::from_iter(listings.iter().map(Listing::declared)))?;
    let mut out = String::new();
    for listing in listings {
        let texts = listing.shown(settled);
        if (settled.only.is_none() && settled.covers(listing.path)) || !texts.is_empty() {
            out += &format!("; module {}\n{}", listing.path, texts.concat());
        }
    }
    Ok(out)
}
