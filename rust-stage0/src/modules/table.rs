//! The one namespace of a module, and its imports and exports.

use std::collections::{HashMap, HashSet};

use super::header::{Header, Item};
use super::path::PRELUDE;
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::similar::nearest_name;
use crate::base::span::Span;
use crate::model::tree::EntityId;

/// A search for a near name goes through a whole table, so later errors go without.
pub const MAX_SUGGESTIONS: usize = 50;

pub struct Entry {
    pub name: Name,
    pub entity: EntityId,
    /// What put the name here; `None` for the prelude, whose names give way to any other.
    pub span: Option<Span>,
}

#[derive(Default)]
pub struct Table {
    /// In order of arrival.
    pub entries: Vec<Entry>,
    indices: HashMap<Name, usize>,
    /// Names whose import or declaration was at fault. Their uses are not reported.
    pub lost: HashSet<Name>,
    /// Whether a fault may have cost names that we do not know.
    pub incomplete: bool,
    /// The names of the prelude that declarations have taken, with what they meant.
    pub displaced: HashMap<Name, EntityId>,
}

impl Table {
    pub fn find(&self, name: &str) -> Option<EntityId> {
        self.indices
            .get(name)
            .map(|&index| self.entries[index].entity)
    }

    pub fn is_from_prelude(&self, name: &str) -> bool {
        let index = self.indices.get(name);
        index.is_some_and(|&index| self.entries[index].span.is_none())
    }

    pub fn names(&self) -> Vec<Name> {
        self.entries
            .iter()
            .map(|entry| entry.name.clone())
            .collect()
    }

    fn push(&mut self, name: Name, entity: EntityId, span: Option<Span>) {
        self.indices.insert(name.clone(), self.entries.len());
        self.entries.push(Entry { name, entity, span });
    }

    /// `verb` says, for a duplicate, what was being done to the name.
    pub fn add(
        &mut self,
        name: Name,
        entity: EntityId,
        span: Span,
        verb: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(&index) = self.indices.get(&name) else {
            return self.push(name, entity, Some(span));
        };
        let earlier = &mut self.entries[index];
        match earlier.span {
            None => {
                self.displaced.insert(name, earlier.entity);
                (earlier.entity, earlier.span) = (entity, Some(span));
            }
            Some(_) if earlier.entity == entity => {}
            Some(first) => {
                let message = format!("`{name}` cannot be {verb}: the name is taken");
                let fault = Diagnostic::new(Code::Duplicate, span, message);
                diagnostics.push(fault.with_related(first, "it got another meaning here"));
                self.lost.insert(name);
            }
        }
    }

    /// Adds what `item` selects from `source`. Returns false if that is a name which is not there.
    /// A pattern passes over what `prelude` has, which may have grown since it was written.
    fn select(
        &mut self,
        source: &Table,
        item: &Item,
        prelude: Option<&Table>,
        verb: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> bool {
        if item.is_pattern() {
            for entry in &source.entries {
                if let Some(name) = item.rename(&entry.name)
                    && prelude.and_then(|it| it.find(&name)) != Some(entry.entity)
                {
                    self.add(name, entry.entity, item.span, verb, diagnostics);
                }
            }
            return true;
        }
        let Some(entity) = source.find(&item.old) else {
            return false;
        };
        self.add(item.new.clone(), entity, item.span, verb, diagnostics);
        true
    }
}

/// The table of a module before its own declarations. `exports` has those of all that it imports.
pub fn import_names(
    header: &Header,
    exports: &HashMap<Name, Table>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Table {
    let mut table = Table::default();
    let prelude = header.has_prelude().then(|| &exports[PRELUDE]);
    for import in &header.imports {
        let source = &exports[&import.path];
        for item in &import.items {
            if !table.select(source, item, prelude, "imported", diagnostics) {
                let message = format!("`{}` does not export `{}`", import.path, item.old);
                diagnostics.push(missing_item(source, item, message, diagnostics.len()));
                table.lost.insert(item.new.clone());
            }
        }
    }
    for entry in prelude.iter().flat_map(|it| &it.entries) {
        if table.find(&entry.name).is_none() {
            table.push(entry.name.clone(), entry.entity, None);
        }
    }
    table
}

pub fn export_names(header: &Header, table: &Table, diagnostics: &mut Vec<Diagnostic>) -> Table {
    let mut exports = Table::default();
    for item in &header.exports {
        let found = exports.select(table, item, None, "exported", diagnostics);
        if !found && !table.incomplete && !table.lost.contains(&item.old) {
            let message = format!("cannot export the unknown name `{}`", item.old);
            diagnostics.push(missing_item(table, item, message, diagnostics.len()));
        }
    }
    exports
}

fn missing_item(source: &Table, item: &Item, message: String, earlier_faults: usize) -> Diagnostic {
    let fault = Diagnostic::new(Code::Unresolved, item.span, message).with_import_hint(&*item.old);
    if item.new != item.old && source.find(&item.new).is_some() {
        return fault.with_help(format!(
            "the new name comes first: `[{} {}]`",
            item.old, item.new
        ));
    }
    if earlier_faults >= MAX_SUGGESTIONS {
        return fault;
    }
    suggest(fault, &item.old, &source.names())
}

pub fn suggest(fault: Diagnostic, name: &str, candidates: &[Name]) -> Diagnostic {
    match nearest_name(name, candidates) {
        Some(near) => fault.with_help(format!("did you mean `{near}`?")),
        None => fault,
    }
}
