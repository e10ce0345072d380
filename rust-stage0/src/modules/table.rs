//! The one namespace of a module, and its imports and exports.

use std::collections::{HashMap, HashSet};

use super::header::{Header, Item};
use super::path::{PRELUDE, split_package};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::similar::nearest_name;
use crate::base::span::Span;
use crate::model::tree::EntityId;

/// A search for a near name goes through a whole table, so later errors go without.
pub const MAX_SUGGESTIONS: usize = 50;

/// How firmly an entry holds its name, in ascending order. The first three come of patterns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Std,
    Library,
    Package,
    Named,
}

struct Provenance {
    /// The item or declaration that put the name into the table.
    span: Span,
    rank: Rank,
    /// Further meanings of the same rank, each with its item. They make the name ambiguous.
    rivals: Vec<(EntityId, Span)>,
}

pub struct Entry {
    pub name: Name,
    pub entity: EntityId,
    /// `None` for the prelude, whose names give way to any other.
    origin: Option<Provenance>,
}

impl Entry {
    pub fn rank(&self) -> Rank {
        self.origin.as_ref().map_or(Rank::Std, |it| it.rank)
    }

    fn rivals(&self) -> &[(EntityId, Span)] {
        self.origin.as_ref().map_or(&[], |it| &it.rivals)
    }

    pub fn is_ambiguous(&self) -> bool {
        !self.rivals().is_empty()
    }

    pub fn meanings(&self) -> impl Iterator<Item = EntityId> {
        std::iter::once(self.entity).chain(self.rivals().iter().map(|&(rival, _)| rival))
    }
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
    /// The meanings that gave way, the prelude's if it has one.
    pub displaced: HashMap<Name, EntityId>,
}

impl Table {
    pub fn find(&self, name: &str) -> Option<EntityId> {
        self.indices
            .get(name)
            .map(|&index| self.entries[index].entity)
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        Some(&self.entries[*self.indices.get(name)?])
    }

    /// Like `find`, but an ambiguous name means nothing.
    pub fn find_sole(&self, name: &str) -> Option<EntityId> {
        Some(self.entry(name).filter(|it| !it.is_ambiguous())?.entity)
    }

    pub fn is_from_prelude(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|it| it.origin.is_none())
    }

    /// Whether the name is there only by a pattern or the prelude.
    pub fn gives_way(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|it| it.rank() < Rank::Named)
    }

    pub fn find_ambiguous(&self, name: &str) -> Option<&Entry> {
        self.entry(name).filter(|it| it.is_ambiguous())
    }

    pub fn names(&self) -> Vec<Name> {
        self.entries
            .iter()
            .map(|entry| entry.name.clone())
            .collect()
    }

    fn push(&mut self, name: Name, entity: EntityId, origin: Option<Provenance>) {
        self.indices.insert(name.clone(), self.entries.len());
        self.entries.push(Entry {
            name,
            entity,
            origin,
        });
    }

    pub fn declare(
        &mut self,
        name: Name,
        entity: EntityId,
        span: Span,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        self.add(name, entity, span, Rank::Named, "declared", diagnostics);
    }

    /// `verb` says, for a duplicate, what was being done to the name.
    fn add(
        &mut self,
        name: Name,
        entity: EntityId,
        span: Span,
        rank: Rank,
        verb: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let rivals = Vec::new();
        let origin = Some(Provenance { span, rank, rivals });
        let Some(&index) = self.indices.get(&name) else {
            return self.push(name, entity, origin);
        };
        let earlier = &mut self.entries[index];
        let is_known = earlier.meanings().any(|id| id == entity);
        match earlier.origin.as_mut().filter(|held| held.rank >= rank) {
            Some(_) if is_known => {}
            Some(held) if held.rank == Rank::Named && rank >= Rank::Package => {
                let message = format!("`{name}` cannot be {verb}: the name is taken");
                let fault = Diagnostic::new(Code::Duplicate, span, message);
                diagnostics.push(fault.with_related(held.span, "it got another meaning here"));
                self.lost.insert(name);
            }
            Some(held) if held.rank == rank => held.rivals.push((entity, span)),
            Some(_) => {}
            None => {
                if earlier.entity != entity {
                    self.displaced.entry(name).or_insert(earlier.entity);
                }
                (earlier.entity, earlier.origin) = (entity, origin);
            }
        }
    }

    /// Adds what `item` selects from `source`. Returns false if that is a name which is not there.
    /// What a pattern selects keeps its rank, up to `highest`. It passes over what `prelude` has.
    fn select(
        &mut self,
        source: &Table,
        item: &Item,
        highest: Rank,
        prelude: Option<&Table>,
        verb: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> bool {
        let mut take = |name: &Name, entry: &Entry, rank| {
            for entity in entry.meanings() {
                self.add(name.clone(), entity, item.span, rank, verb, diagnostics);
            }
        };
        if item.is_pattern() {
            for entry in &source.entries {
                if let Some(name) = item.rename(&entry.name)
                    && prelude.and_then(|it| it.find(&name)) != Some(entry.entity)
                {
                    take(&name, entry, entry.rank().min(highest));
                }
            }
            return true;
        }
        match source.entry(&item.old) {
            Some(entry) if entry.is_ambiguous() => take(&item.new, entry, entry.rank()),
            Some(entry) => take(&item.new, entry, Rank::Named),
            None => return false,
        }
        true
    }
}

/// The rank of what a pattern of the module `importer` selects from the module `path`.
fn pattern_rank(importer: &str, path: &str) -> Rank {
    match split_package(path).0 {
        package if package == split_package(importer).0 => Rank::Package,
        "std" | "builtin" => Rank::Std,
        _ => Rank::Library,
    }
}

/// The table of the module `path` before its own declarations. `exports` has those of all that it
/// imports.
pub fn import_names(
    path: &str,
    header: &Header,
    exports: &HashMap<Name, Table>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Table {
    let mut table = Table::default();
    let prelude = header.has_prelude().then(|| &exports[PRELUDE]);
    for entry in prelude.iter().flat_map(|it| &it.entries) {
        table.push(entry.name.clone(), entry.entity, None);
    }
    for import in &header.imports {
        let source = &exports[&import.path];
        let rank = pattern_rank(path, &import.path);
        for item in &import.items {
            if !table.select(source, item, rank, prelude, "imported", diagnostics) {
                let message = format!("`{}` does not export `{}`", import.path, item.old);
                diagnostics.push(missing_item(source, item, message, diagnostics.len()));
                table.lost.insert(item.new.clone());
            }
        }
    }
    table
}

pub fn export_names(header: &Header, table: &Table, diagnostics: &mut Vec<Diagnostic>) -> Table {
    let mut exports = Table::default();
    for item in &header.exports {
        if !item.is_pattern()
            && let Some(entry) = table.find_ambiguous(&item.old)
        {
            diagnostics.push(ambiguous_name(entry, item.span));
        }
        let found = exports.select(table, item, Rank::Named, None, "exported", diagnostics);
        if !found && !table.incomplete && !table.lost.contains(&item.old) {
            let message = format!("cannot export the unknown name `{}`", item.old);
            diagnostics.push(missing_item(table, item, message, diagnostics.len()));
        }
    }
    exports
}

/// The fault of using the name of `entry`, which has rivals, at `span`.
pub fn ambiguous_name(entry: &Entry, span: Span) -> Diagnostic {
    let origin = entry.origin.as_ref().expect("rivals are part of an origin");
    let (first, (_, second)) = (origin.span, origin.rivals[0]);
    let message = format!("`{}` has more than one meaning", entry.name);
    let fault = Diagnostic::new(Code::Duplicate, span, message)
        .with_help("add a last import that names it, from the module that you mean");
    if first == second {
        return fault.with_related(first, "the module that this imports passes on several");
    }
    fault
        .with_related(first, "this brings one")
        .with_related(second, "this brings another")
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
