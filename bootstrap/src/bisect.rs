//! `bisect`: finds the commit that broke the fixpoint or a case.
//!
//! `git bisect run` chooses the commits, in a temporary clone, and starts the driver again to judge
//! each in the work tree of `commits`. So the user's files and repository stay as they are.

use crate::case::Case;
use crate::commits::{Checkout, Commit, Kept, git};
use crate::judge::{self, Twin};
use crate::setup::Toolchain;
use crate::stages::{BuildFailure, Builder};
use crate::tree::Tree;
use crate::{Outcome, files};
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What `git bisect run` takes a status for. 0 is good.
const BAD: u8 = 1;
const SKIP: u8 = 125;
pub const ABORT: u8 = 128;

#[derive(clap::Args)]
pub struct Options {
    /// A commit at which all was well
    good: String,
    /// The case that now fails: its path, or a part of it [default: the fixpoint]
    case: Option<PathBuf>,
    /// A commit at which it is broken
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    bad: String,
}

/// What is asked of each commit. As options, these are for the driver that git starts.
#[derive(clap::Args)]
pub struct Question {
    /// It is the same file for all commits, so it may be newer than they are.
    #[arg(long)]
    case: Option<PathBuf>,
    /// Whether stage 0 must pass the case too, and agree with llrl.
    #[arg(long)]
    twins: bool,
}

enum Verdict {
    Good,
    Bad(String),
    DoesNotBuild(String),
}

impl Question {
    fn ask(&self, tree: &Tree, toolchain: &Toolchain, commit: &Commit) -> Result<Verdict> {
        let fault = match &self.case {
            Some(case) => Kept::of_commit(tree, toolchain, commit)
                .and_then(|kept| self.fault_in_case(&kept, case)),
            None => fault_in_fixpoint(tree, toolchain, commit),
        };
        match fault {
            Ok(fault) => Ok(fault.map_or(Verdict::Good, Verdict::Bad)),
            Err(error) if error.is::<BuildFailure>() => {
                Ok(Verdict::DoesNotBuild(format!("{error:#}")))
            }
            Err(error) => Err(error),
        }
    }

    fn fault_in_case(&self, kept: &Kept, path: &Path) -> Result<Option<String>> {
        let twin = |name: &str, path| Twin {
            name: name.into(),
            path,
        };
        let mut twins = Vec::from_iter(self.twins.then(|| twin("llrl0", kept.stage0())));
        twins.push(twin("llrl", kept.llrl()));
        let (case, cache) = (one_case(Case::discover(path)?, path)?, tempfile::tempdir()?);
        let checked = judge::check_both_builds(&case, &twins, cache.path());
        Ok(checked.err().map(|fault| format!("{fault:#}")))
    }
}

fn fault_in_fixpoint(
    tree: &Tree,
    toolchain: &Toolchain,
    commit: &Commit,
) -> Result<Option<String>> {
    let checkout = Checkout::new(tree, commit)?;
    let kept = Kept::for_sources(tree, toolchain, &checkout.tree)?;
    let note = kept.folder.join("fixpoint.json");
    if let Ok(bytes) = std::fs::read(&note) {
        return Ok(serde_json::from_slice(&bytes)?);
    }
    eprintln!("building {}", commit.title);
    let mut builder = Builder::new(&checkout.tree, toolchain.clone(), &Default::default())?;
    let stage1 = kept.build(&mut builder)?;
    let fault = match builder.build_stage(&stage1) {
        Ok(stage2) => (stage1.sha256 != stage2.sha256).then(|| "stage 1 ≠ stage 2".to_owned()),
        // The source builds, since stage 0 has built it. The cause may pass, so it is not noted.
        Err(error) => return Ok(Some(error.downcast::<BuildFailure>()?.to_string())),
    };
    files::write_atomically(&note, &serde_json::to_vec(&fault)?, 0o644)?;
    Ok(fault)
}

fn one_case(mut cases: Vec<Case>, word: &Path) -> Result<Case> {
    let (name, count) = (word.display(), cases.len());
    ensure!(
        count < 2,
        "{name}: {count} cases have this name, and only one can be bisected"
    );
    cases.pop().with_context(|| format!("{name}: no such case"))
}

/// Judges the commit that git has chosen, and gives the status for `git bisect run`.
pub fn step(tree: &Tree, toolchain: &Toolchain, question: &Question) -> Result<u8> {
    let hash = git::ask(Path::new("."), &["rev-parse", "BISECT_HEAD"])?;
    let commit = Commit::find(tree, &hash)?;
    let (word, status) = match question.ask(tree, toolchain, &commit)? {
        Verdict::Good => ("good", 0),
        Verdict::Bad(_) => ("bad", BAD),
        Verdict::DoesNotBuild(_) => ("skipped, as it does not build", SKIP),
    };
    eprintln!("{word}: {}", commit.title);
    Ok(status)
}

pub fn bisect(tree: &Tree, toolchain: &Toolchain, options: &Options) -> Result<Outcome> {
    let (good, bad) = (
        Commit::find(tree, &options.good)?,
        Commit::find(tree, &options.bad)?,
    );
    let words = ["merge-base", "--is-ancestor", &good.hash, &bad.hash];
    ensure!(
        good.hash != bad.hash && git::ask(&tree.root, &words).is_ok(),
        "{} is not a commit before {}",
        options.good,
        options.bad
    );
    let mut question = Question {
        case: None,
        twins: false,
    };
    let mut subject = "the fixpoint".to_owned();
    if let Some(word) = &options.case {
        let case = one_case(Case::find(tree, &["tests/cases"], word)?, word)?;
        subject = tree.name_of(&case.path);
        question.case = Some(case.path);
    }

    // Git takes both ends on trust, and would name a commit even if nothing were broken.
    let mut verdict = question.ask(tree, toolchain, &bad)?;
    // Stage 0 is left out while it can be: it may lag behind, and fail the case at every commit.
    if matches!(verdict, Verdict::Good) && question.case.is_some() {
        question.twins = true;
        verdict = question.ask(tree, toolchain, &bad)?;
    }
    let fault = match verdict {
        Verdict::Good => bail!(
            "{subject} is not broken at {}. Changes that are not committed play no part",
            bad.title
        ),
        Verdict::Bad(fault) => fault,
        Verdict::DoesNotBuild(cause) => bail!("{cause}\nhelp: name an earlier commit with --bad"),
    };
    match question.ask(tree, toolchain, &good)? {
        Verdict::Good => {}
        Verdict::Bad(fault) => bail!("{subject} is already broken at {}: {fault}", good.title),
        Verdict::DoesNotBuild(cause) => bail!("{cause}\nhelp: name another good commit"),
    }

    let suspects = run_git(tree, toolchain, &question, [&good, &bad])?;
    let mut text = format!("at {}: {}\n", bad.title, fault.trim_end());
    text += &match &suspects[..] {
        [commit] => format!("the first commit that breaks {subject}: {}\n", commit.title),
        _ => {
            let lines: String = suspects
                .iter()
                .map(|it| format!("  {}\n", it.title))
                .collect();
            format!("one of these breaks {subject}, and only the first builds:\n{lines}")
        }
    };
    let hashes: Vec<_> = suspects.iter().map(|commit| &commit.hash).collect();
    Ok(Outcome {
        success: suspects.len() == 1,
        text,
        json: json!({ "subject": subject, "fault": fault, "commits": hashes }),
    })
}

/// The commits that may be the first bad one, the latest first. There are several only if some were
/// skipped.
fn run_git(
    tree: &Tree,
    toolchain: &Toolchain,
    question: &Question,
    [good, bad]: [&Commit; 2],
) -> Result<Vec<Commit>> {
    let clone = tempfile::tempdir()?;
    let ask = |words: &[&str]| git::ask(clone.path(), words);
    let top = git::ask(&tree.root, &["rev-parse", "--show-toplevel"])?;
    ask(&["clone", "--quiet", "--shared", "--no-checkout", &top, "."])?;
    ask(&[
        "bisect",
        "start",
        "--no-checkout",
        &bad.hash,
        &good.hash,
        "--",
    ])?;

    // What is left is read from git's references, since its messages may change.
    let suspects = || {
        ask(&[
            "rev-list",
            "refs/bisect/bad",
            "--not",
            "--glob=refs/bisect/good-*",
        ])
    };
    // With nothing between the two ends git chooses no commit, and `run` would judge the clone's HEAD.
    if suspects()?.lines().count() > 1 {
        let mut run = git::command(clone.path());
        run.args(["bisect", "run"]).stdout(Stdio::null());
        add_step(&mut run, tree, toolchain, question);
        let status = run.status().context("cannot run git")?;
        let skipped = ask(&[
            "for-each-ref",
            "--format=%(objectname)",
            "refs/bisect/skip-*",
        ])?;
        let is_finished = suspects()?
            .lines()
            .skip(1)
            .all(|hash| skipped.contains(hash));
        ensure!(is_finished, "git bisect run ended with {status}");
    }
    suspects()?
        .lines()
        .map(|hash| Commit::find(tree, hash))
        .collect()
}

fn add_step(run: &mut Command, tree: &Tree, toolchain: &Toolchain, question: &Question) {
    // This path leads to the running driver even after cargo has built a new one.
    run.arg(format!("/proc/{}/exe", std::process::id()));
    run.args(["bisect-step", "--no-install", "--source"])
        .arg(&tree.root);
    run.args(toolchain.identity.pinned.then_some("--pinned"));
    run.args(question.twins.then_some("--twins"));
    if let Some(case) = &question.case {
        run.arg("--case").arg(case);
    }
}
