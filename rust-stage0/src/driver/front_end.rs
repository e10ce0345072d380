//! The front end: loads the modules, and then expands, resolves and types each in turn. Twin of
//! driver/front_end.llrl, which gives the contract and the reasons.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::program::{Module, Program};
use crate::model::tree::{EntityId, EntityKind, Tree};
use crate::modules::exporters::std_exporters;
use crate::modules::loader::{Inputs, LoadedModule, load_modules};
use crate::modules::path::PRELUDE;
use crate::modules::table::{Entry, Table, export_names, import_names};
use crate::os::timings::lap;
use crate::read::sexp::Syntax;
use crate::resolve::declare::resolve_module;
use crate::syntax::dump::to_syntax;
use crate::syntax::expand::expand_module;
use crate::syntax::host::MacroHost;
use crate::types::check_module;

const MAX_DIAGNOSTICS: usize = 1000;

/// What a dump needs. After `Read`, no pass runs. `Expanded` and `Resolved` keep each module that
/// gets that far without a fault, even if a later pass rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Read,
    Expanded,
    Resolved,
    Checked,
}

#[derive(Default)]
pub struct Analysis {
    /// Whole only if there is no diagnostic, and the passes have run.
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// For a dump, by the path of their module.
    pub forms: Vec<(Name, Vec<Syntax>)>,
    pub files_read: Vec<PathBuf>,
}

pub fn front_end(inputs: &Inputs, dumped: Option<Phase>, host: &mut dyn MacroHost) -> Analysis {
    let mut analysis = Analysis::default();
    let loaded = load_modules(inputs, &mut analysis.program.sources);
    analysis.files_read = loaded.files_read;
    analysis.diagnostics = loaded.diagnostics;
    sort_by_place(&mut analysis.diagnostics);
    lap("read");

    let mut exports = HashMap::new();
    for module in &loaded.modules {
        if dumped == Some(Phase::Read) {
            analysis
                .forms
                .push((module.path.clone(), module.forms.clone()));
        }
        if dumped == Some(Phase::Read) || !is_ready(module, &exports) {
            continue;
        }
        if !analyse(module, dumped, &mut exports, host, &mut analysis) {
            break;
        }
    }
    finish_diagnostics(inputs, &mut analysis.diagnostics);
    analysis
}

/// Whether all that the module imports has been analysed without a fault.
fn is_ready(module: &LoadedModule, exports: &HashMap<Name, Table>) -> bool {
    let mut imports = module.header.imports.iter();
    let has_std = !module.header.implicit_std || exports.contains_key(PRELUDE);
    has_std && imports.all(|import| exports.contains_key(&import.path))
}

/// Adds a module without faults to the program and to `exports`. Returns false if a macro failed
/// so badly that the compilation has to end.
fn analyse(
    module: &LoadedModule,
    dumped: Option<Phase>,
    exports: &mut HashMap<Name, Table>,
    host: &mut dyn MacroHost,
    analysis: &mut Analysis,
) -> bool {
    let program = &mut analysis.program;
    let id = program.next_id();
    // Only expansion tells what a module declares. If that turns out to be the name of an imported
    // macro which it has called, those calls were meant for the declaration.
    let mut taken = HashSet::new();
    let (table, expanded, well_expanded, resolved, mut faults) = loop {
        let mut faults = Vec::new();
        let mut table = import_names(&module.path, &module.header, exports, &mut faults);
        lap("modules");
        let expanded = expand_module(program, module, &table, &taken, host, &mut faults);
        lap("expand");
        let well_expanded = faults.is_empty();
        let forms = &expanded.forms;
        let resolved = resolve_module(program, &module.path, forms, &mut table, &mut faults);
        let is_taken = |name: &Name| !table.gives_way(name);
        if expanded.stopped || !expanded.tentative_calls.iter().any(is_taken) {
            break (table, expanded, well_expanded, resolved, faults);
        }
        taken.extend(table.displaced.keys().filter(|it| is_taken(it)).cloned());
    };
    if well_expanded && dumped == Some(Phase::Expanded) {
        let forms = expanded.forms.iter().map(|form| to_syntax(program, form));
        analysis.forms.push((module.path.clone(), forms.collect()));
    }
    drop(expanded.forms);
    let exported = export_names(&module.header, &table, &mut faults);
    lap("resolve");
    if resolved.typeable {
        let tree = resolved.tree;
        let visible = instances_in(&table, program, &tree);
        let (typing, type_faults) = check_module(program, id, &tree, &visible);
        lap("types");
        if faults.is_empty() && (type_faults.is_empty() || dumped == Some(Phase::Resolved)) {
            program.add_module(Module {
                path: module.path.clone(),
                file: module.file,
                instances: instances_in(&exported, program, &tree),
                tree,
                typing,
            });
        }
        faults.extend(type_faults);
        if faults.is_empty() {
            exports.insert(module.path.clone(), exported);
        }
    }
    sort_by_place(&mut faults);
    analysis.diagnostics.extend(faults);
    !expanded.stopped
}

/// Each with its class. `tree` is that of the next module.
fn instances_in(table: &Table, program: &Program, tree: &Tree) -> Vec<(EntityId, EntityId)> {
    let with_class = |id: EntityId| {
        let entity = match id.module == program.next_id() {
            true => &tree.entities[id.index as usize],
            false => program.entity(id),
        };
        match &entity.kind {
            EntityKind::Instance(instance) => Some((id, instance.head.class)),
            _ => None,
        }
    };
    let entities = table.entries.iter().flat_map(Entry::meanings);
    entities.filter_map(with_class).collect()
}

/// Also drops repeats: a macro that copies its operand copies the faults in it.
fn sort_by_place(diagnostics: &mut Vec<Diagnostic>) {
    let place = |it: &Diagnostic| it.span.map(|span| (span.file, span.start));
    diagnostics.sort_by_key(place);
    let mut seen = HashSet::new();
    diagnostics.retain(|it| seen.insert((place(it), it.message.clone())));
}

fn finish_diagnostics(inputs: &Inputs, diagnostics: &mut Vec<Diagnostic>) {
    if diagnostics.len() > MAX_DIAGNOSTICS {
        let message = format!(
            "only the first {MAX_DIAGNOSTICS} of {} errors are shown",
            diagnostics.len()
        );
        diagnostics.truncate(MAX_DIAGNOSTICS);
        diagnostics.push(Diagnostic::unplaced(Code::Limit, message));
    }
    if diagnostics.iter().all(|it| it.import_hint.is_none()) {
        return;
    }
    let exporters = std_exporters(inputs);
    for diagnostic in diagnostics {
        if let Some(name) = &diagnostic.import_hint
            && let Some(path) = exporters.get(name.as_str())
        {
            diagnostic.help = vec![format!("import it with `(import \"{path}\" {name})`")];
        }
    }
}
