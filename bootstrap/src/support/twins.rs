//! Which twin files have changed since the twins were last in step.

use crate::commits::git;
use crate::files;
use crate::tree::{self, Tree};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const SNAPSHOT: &str = "target/bootstrap/twins.json";
const FOLDERS: [&str; 2] = ["llrl-src/compiler", "rust-stage0/src"];

fn hashes(tree: &Tree) -> Result<BTreeMap<String, String>> {
    let mut hashes = BTreeMap::new();
    for file in tree.files_of(&FOLDERS)? {
        let hash = files::sha256_of_file(&tree.path(&file))?;
        hashes.insert(file.display().to_string(), hash);
    }
    Ok(hashes)
}

pub fn note_in_step(tree: &Tree) -> Result<()> {
    let bytes = serde_json::to_vec(&hashes(tree)?)?;
    files::write_atomically(&tree.path(SNAPSHOT), &bytes, 0o644)
}

fn changed_since_fixpoint(tree: &Tree) -> Result<BTreeSet<String>> {
    let bytes = std::fs::read(tree.path(SNAPSHOT)).unwrap_or_default();
    let Ok(then) = serde_json::from_slice::<BTreeMap<String, String>>(&bytes) else {
        return Ok(BTreeSet::new());
    };
    let mut now = hashes(tree)?;
    now.retain(|name, hash| then.get(name) != Some(hash));
    Ok(now.into_keys().collect())
}

/// A form that the compiler does not use yet leaves the fixpoint standing, so git is asked too.
fn changed_since_commit(tree: &Tree) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    if !tree.path(".git").exists() {
        return changed;
    }
    for words in [
        "diff --name-only -z HEAD",
        "ls-files --others --exclude-standard -z",
    ] {
        let words = Vec::from_iter(words.split(' ').chain(["--"]).chain(FOLDERS));
        let names = git::ask(&tree.root, &words).unwrap_or_default();
        changed.extend(names.split_terminator('\0').map(str::to_owned));
    }
    changed
}

/// The module, such as `lower/fold`, of a file of either twin.
fn module_of(file: &str) -> Option<&str> {
    let inside = FOLDERS.iter().find_map(|it| file.strip_prefix(it))?;
    let inside = inside.strip_prefix('/')?;
    inside.strip_suffix(".llrl").or(inside.strip_suffix(".rs"))
}

/// The pairs of a Rust file and its llrl twin of which either has changed.
pub fn changed_pairs(tree: &Tree) -> BTreeSet<[String; 2]> {
    let mut changed = changed_since_fixpoint(tree).unwrap_or_default();
    changed.extend(changed_since_commit(tree));
    let modules = changed.iter().filter_map(|file| module_of(file));
    let twinned = modules.filter(|module| is_in_both_twins(tree, module));
    twinned.map(tree::twin_files).collect()
}

/// Narrows the pairs of files that make up a pass, the likeliest first, to those that have changed.
/// Any file in the folder of the first counts as a part of the pass. If none has changed, all stay.
pub fn suspects(tree: &Tree, pass: &[[String; 2]]) -> Vec<[String; 2]> {
    let changed = changed_pairs(tree);
    let folder = |[rust, _]: &[String; 2]| Path::new(rust).parent().map(Path::to_owned);
    let home = pass.first().and_then(folder);
    let listed = pass.iter().filter(|pair| changed.contains(*pair));
    // `lower` holds several passes, and their table lists the files of each.
    let home = home.filter(|home| !home.ends_with("lower"));
    let beside = changed
        .iter()
        .filter(|it| !pass.contains(it) && folder(it) == home);
    let found: Vec<_> = listed.chain(beside).cloned().collect();
    if found.is_empty() {
        pass.to_vec()
    } else {
        found
    }
}

/// The llrl files that have changed while their Rust twins have not, each with its twin.
pub fn unported(tree: &Tree) -> Result<BTreeSet<[String; 2]>> {
    let changes = [changed_since_fixpoint(tree)?, changed_since_commit(tree)];
    let mut pairs = BTreeSet::new();
    for changed in &changes {
        for module in changed.iter().filter_map(|file| module_of(file)) {
            let [rust, llrl] = tree::twin_files(module);
            if is_in_both_twins(tree, module) && !changed.contains(&rust) {
                pairs.insert([llrl, rust]);
            }
        }
    }
    Ok(pairs)
}

/// Whether stage 0 has this module of the compiler, or should have it because it is new in a pass.
fn is_in_both_twins(tree: &Tree, module: &str) -> bool {
    /// Both twins have these folders, but llrl has files of its own in them.
    const PARTLY_TWINNED: [&str; 5] = ["base", "driver", "llvm", "macros", "os"];
    /// In any folder, files with these names are in one twin alone.
    const UNTWINNED: [&str; 3] = ["lib", "mod", "state"];
    let (folder, name) = module.split_once('/').unwrap_or(("", module));
    let [rust, llrl] = tree::twin_files(module);
    let is_in_a_pass = !folder.is_empty()
        && !PARTLY_TWINNED.contains(&folder)
        && tree.path(FOLDERS[1]).join(folder).is_dir();
    !UNTWINNED.contains(&name)
        && (tree.path(rust).exists() || is_in_a_pass && !disclaims_twin(&tree.path(llrl)))
}

/// Whether the opening comment of an llrl file says that stage 0 needs no copy of it.
fn disclaims_twin(file: &Path) -> bool {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let comment = text.lines().map_while(|line| line.strip_prefix(';'));
    comment.collect::<String>().contains("It has no twin.")
}
