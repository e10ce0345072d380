//! What a dump covers, by `--only` and `--emit-all`.

use std::collections::HashSet;

use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::similar::nearest_name;
use crate::model::program::{Module, Program};
use crate::model::tree::{Entity, EntityKind};
use crate::specialize::op::Place;
use crate::specialize::symbol::{head_symbol, symbol_names};

#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// `NAME` or `MODULE:NAME`.
    pub only: Option<&'a str>,
    /// Whether to cover other packages than the current one.
    pub all: bool,
}

impl Selection<'_> {
    pub fn covers(self, path: &str) -> bool {
        self.all || path.starts_with("~/")
    }

    /// Whether to show a part of the module at `path` that declares these `names`.
    pub fn shows(self, path: &str, names: &[Name]) -> bool {
        let has = |only| {
            names
                .iter()
                .any(|it| only == &**it || only == format!("{path}:{it}"))
        };
        self.covers(path) && self.only.is_none_or(has)
    }

    /// Checks `only` against the names that each module has `declared`. A name that the current
    /// package lacks is looked for in the others.
    pub fn settle(self, declared: &[(&str, Vec<Name>)]) -> Fallible<Self> {
        let Some(only) = self.only else {
            return Ok(self);
        };
        for tried in [self, Self { all: true, ..self }] {
            if declared
                .iter()
                .any(|(path, names)| tried.shows(path, names))
            {
                return Ok(tried);
            }
        }
        let mut candidates = Vec::new();
        for (path, names) in declared {
            for name in names {
                candidates.extend([name.clone(), format!("{path}:{name}").into()]);
            }
        }
        let help = match nearest_name(only, &candidates) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "`--emit types` lists the declarations".into(),
        };
        let message = format!("`--only`: nothing is named `{only}`");
        Err(Box::new(
            Diagnostic::unplaced(Code::Unresolved, message).with_help(help),
        ))
    }

    /// For each specialised function, given by its symbol and place, whether to show it.
    pub fn functions(self, program: &Program, functions: &[(&str, Place)]) -> Fallible<Vec<bool>> {
        let path_of = |place: Place| &*program.module(place.module).path;
        let Some(only) = self.only else {
            return Ok(functions
                .iter()
                .map(|it| self.covers(path_of(it.1)))
                .collect());
        };
        let declared = Vec::from_iter(program.modules.iter().map(declared_in));
        let settled = self.settle(&declared)?;
        let selected = Vec::from_iter(declared.iter().map(|(path, names)| {
            let is_selected = |name: &&Name| settled.shows(path, std::slice::from_ref(name));
            Vec::from_iter(names.iter().filter(is_selected))
        }));
        let mut heads = HashSet::new();
        for &(symbol, place) in functions {
            let index = place.module.0 as usize;
            let (path, names) = &declared[index];
            if selected[index]
                .iter()
                .any(|it| symbol_names(path, it, symbol))
                && head_symbol(symbol) == symbol
                && settled.shows(path, &origin(symbol, path, names))
            {
                heads.insert(symbol);
            }
        }
        if heads.is_empty() {
            let message = format!("`--only`: `{only}` has no code");
            let note = "a function gets code if the program uses it and it is not transparent";
            return Err(Box::new(
                Diagnostic::unplaced(Code::Unresolved, message).with_note(note),
            ));
        }
        Ok(functions
            .iter()
            .map(|it| heads.contains(head_symbol(it.0)))
            .collect())
    }
}

/// Its name and, for an instance, those of its methods.
pub fn declared_by(entity: &Entity) -> Vec<Name> {
    let mut names = vec![entity.name.clone()];
    if let EntityKind::Instance(instance) = &entity.kind {
        names.extend(instance.methods.iter().map(|(_, it)| it.name.clone()));
    }
    names
}

fn declared_in(module: &Module) -> (&str, Vec<Name>) {
    (
        &module.path,
        module.tree.entities.iter().flat_map(declared_by).collect(),
    )
}

/// Which of a module's `names` a function is a copy of.
fn origin(symbol: &str, path: &str, names: &[Name]) -> Vec<Name> {
    let mut fitting = Vec::from_iter(
        names
            .iter()
            .filter(|it| symbol_names(path, it, symbol))
            .cloned(),
    );
    let longest = fitting.iter().map(|it| it.len()).max();
    fitting.retain(|it| Some(it.len()) == longest);
    fitting
}
