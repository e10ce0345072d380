//! `compare`: sets the tree's compiler beside that of a commit, and has both build the same programs.

mod costs;
mod functions;
mod outputs;
mod programs;

use crate::Outcome;
use crate::commits::{Commit, Kept};
use crate::setup::Toolchain;
use crate::tree::Tree;
use anyhow::{Result, ensure};
use outputs::Finding;
use programs::{Group, Program};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// The text has this many; `--json` has all.
const SHOWN_PROGRAMS: usize = 8;
const SHOWN_FUNCTIONS_OF_A_BUILD: usize = 8;
const SHOWN_FUNCTIONS: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// The commit to compare with
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    /// Time nothing, and exit with 1 unless all output is the same
    #[arg(long)]
    same: bool,
    /// Only these programs, with commas between them: `compiler`, paths, or parts of the paths of
    /// cases and benchmarks
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',')]
    only: Vec<PathBuf>,
    /// How often each build is timed
    #[arg(long, value_name = "N", default_value = "5", conflicts_with = "same")]
    runs: NonZeroUsize,
    /// Take this compiler as the tree's [default: stage 1, built if need be]
    #[arg(long, value_name = "PATH")]
    llrl: Option<PathBuf>,
    /// Programs to compare at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// One of the two compilers.
struct Side<'a> {
    name: String,
    compiler: PathBuf,
    kept: Option<Kept>,
    toolchain: &'a Toolchain,
    /// It starts empty, so that every module goes through the compiler in this run.
    cache: TempDir,
}

impl<'a> Side<'a> {
    fn new(
        name: &str,
        compiler: PathBuf,
        kept: Option<Kept>,
        toolchain: &'a Toolchain,
    ) -> Result<Self> {
        Ok(Side {
            name: name.to_owned(),
            compiler,
            kept,
            toolchain,
            cache: tempfile::tempdir()?,
        })
    }

    fn build(&self, program: &Program, options: &[&str]) -> Command {
        let mut command = program.build(self.toolchain, &self.compiler, options);
        command.env("LLRL_CACHE", self.cache.path());
        command
    }
}

pub fn compare(tree: &Tree, toolchain: &Toolchain, options: &Options) -> Result<Outcome> {
    let commit = Commit::find(tree, &options.revision)?;
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().to_owned();
    commit.unpack(tree, &root)?;
    let programs = programs::choose(tree, &Tree { root }, &options.only)?;

    let new = match &options.llrl {
        Some(path) => {
            ensure!(path.is_file(), "{}: no such compiler", path.display());
            Side::new("the tree", std::path::absolute(path)?, None, toolchain)?
        }
        None => {
            let kept = Kept::of_tree(tree, toolchain)?;
            Side::new("the tree", kept.llrl(), Some(kept), toolchain)?
        }
    };
    let kept = Kept::of_commit(tree, toolchain, &commit)?;
    let sides = [
        Side::new(&options.revision, kept.llrl(), Some(kept), toolchain)?,
        new,
    ];

    let jobs = options
        .jobs
        .unwrap_or(std::thread::available_parallelism()?);
    let findings = outputs::compare(&sides, &programs, jobs.get())?;
    let mut tables = Vec::new();
    if !options.same {
        // The cases are many and small, so their time is that of reading std.
        let is_timed = |program: &&Program| {
            let has_failed = |it: &Finding| it.program == program.name && !it.both_built;
            (program.group != Group::Cases || !options.only.is_empty())
                && !program.may_be_rejected
                && !findings.iter().any(has_failed)
        };
        let timed: Vec<_> = programs.iter().filter(is_timed).collect();
        tables = costs::measure(&sides, &timed, options.runs.get())?;
    }

    let differing = BTreeSet::from_iter(findings.iter().map(|it| &it.program)).len();
    let same = programs.len() - differing;
    let mut text = format!("--- {}\n+++ the tree\n\n", commit.title);
    for table in &tables {
        text += &(table.render(sides.each_ref().map(|side| &side.name[..])) + "\n");
    }
    text += &render_findings(&findings);
    text += &render_functions(&findings);
    text += &format!("{same} the same, {differing} differ\n");
    Ok(Outcome {
        success: !options.same || findings.is_empty(),
        text,
        json: json!({
            "commit": commit.hash, "same": same, "differ": differing, "findings": findings,
            "costs": tables,
        }),
    })
}

fn and_more(count: usize, shown: usize, what: &str) -> String {
    match count.saturating_sub(shown) {
        0 => String::new(),
        more => format!("  and {more} more {what}\n"),
    }
}

/// The first build of each program that differs, and the options of the others.
fn render_findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    let programs = Vec::from_iter(findings.chunk_by(|a, b| a.program == b.program));
    for (finding, others) in programs
        .iter()
        .take(SHOWN_PROGRAMS)
        .flat_map(|it| it.split_first())
    {
        let options = match finding.options {
            "" => String::new(),
            options => format!(" ({options})"),
        };
        text += &format!("{}{options}: {}\n", finding.program, finding.problem);
        for function in finding.functions.iter().take(SHOWN_FUNCTIONS_OF_A_BUILD) {
            let [old, new] = function
                .sizes
                .map(|it| it.map_or("none".into(), |it| it.to_string()));
            text += &format!("  {old:>6} -> {new:<6} {}\n", function.name);
        }
        text += &and_more(
            finding.functions.len(),
            SHOWN_FUNCTIONS_OF_A_BUILD,
            "functions",
        );
        if finding.functions.is_empty() {
            text += &finding.details;
        }
        if !others.is_empty() {
            let options = Vec::from_iter(others.iter().map(|it| it.options));
            text += &format!("  also with {}\n", options.join("; "));
        }
    }
    text + &and_more(
        programs.len(),
        SHOWN_PROGRAMS,
        "programs, which --json lists",
    )
}

/// A change to std, to the runtime or to a pass shows in many programs. This sums it up.
fn render_functions(findings: &[Finding]) -> String {
    let mut programs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for finding in findings {
        for function in &finding.functions {
            programs
                .entry(&function.name)
                .or_default()
                .insert(&finding.program);
        }
    }
    if programs.is_empty() {
        return String::new();
    }
    let mut counts = Vec::from_iter(programs.iter().map(|(name, all)| (all.len(), name)));
    counts.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    let mut text = String::from("\nfunctions whose code changed, and in how many programs:\n");
    for (count, name) in counts.iter().take(SHOWN_FUNCTIONS) {
        text += &format!("  {count:>6} {name}\n");
    }
    text + &and_more(counts.len(), SHOWN_FUNCTIONS, "functions") + "\n"
}
