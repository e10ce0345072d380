//! The bootstrap: build the stages, compare their hashes, check the default path, and write the
//! manifest.

use crate::default_path::{self, Checks};
use crate::progress::Progress;
use crate::release::list::{self, Release};
use crate::stages::manifest::{DefaultPath, Fixpoint, Manifest, Stage};
use crate::stages::{BuildFailure, Builder, Options, cargo};
use crate::{Outcome, dev, explain, files, tree, twins};
use anyhow::{Result, ensure};

const CHECKING: &str = "default path: checking chibi, the linker and std";

/// A result, and the words for it.
struct Verdict {
    fixpoint: Fixpoint,
    words: String,
}

impl Verdict {
    fn new(fixpoint: Fixpoint, words: impl Into<String>) -> Verdict {
        let words = words.into();
        Verdict { fixpoint, words }
    }
}

pub fn bootstrap(builder: &mut Builder) -> Result<Outcome> {
    let release = list::release_of(builder.tree)?;
    let mut verdict = match build_and_judge(builder) {
        Ok(verdict) => verdict,
        Err(error) => Verdict::new(
            Fixpoint::Failed,
            error.downcast::<BuildFailure>()?.to_string(),
        ),
    };
    let mut report = builder.manifest.table() + "\n";
    let mut matched = None;
    if verdict.fixpoint.is_verified() {
        report += "default path: chibi's compiler builds itself and stage 2's code, std \
                   type-checks, and programs run as with LLVM\n";
        match release.map(|release| (compare_with(&release, &builder.manifest), release)) {
            Some((Ok(line), release)) => {
                report += &line;
                matched = Some(release.version);
            }
            Some((Err(cause), _)) => {
                verdict = Verdict::new(Fixpoint::Failed, format!("{}, but {cause}", verdict.words));
            }
            None => {}
        }
    }
    if verdict.fixpoint.is_verified() {
        dev::keep_verified(builder)?;
    }
    let Verdict { fixpoint, words } = verdict;
    let (manifest, words) = (&mut builder.manifest, words.trim_end());
    manifest.fixpoint = fixpoint;
    manifest.reason = (fixpoint == Fixpoint::Unverified).then(|| words.to_owned());
    let verdict = match fixpoint {
        Fixpoint::Identical => format!("fixpoint verified: {words}"),
        Fixpoint::Converged => format!("converged: {words}"),
        Fixpoint::Unverified => format!("unverified: {words}"),
        Fixpoint::Failed => format!("failed: {words}"),
    };
    let path = builder.tree.path(tree::MANIFEST);
    files::write_atomically(&path, manifest.to_json().as_bytes(), 0o644)?;
    if fixpoint == Fixpoint::Identical && builder.options.stage0.is_none() {
        twins::note_in_step(builder.tree)?;
    }
    let mut json = serde_json::to_value(&manifest)?;
    json["verdict"] = verdict.as_str().into();
    json["release"] = matched.into();
    Ok(Outcome {
        success: fixpoint != Fixpoint::Failed,
        text: format!("{report}{verdict}\n"),
        json,
    })
}

/// The line that says how a build of a release's sources matches it, or else how it does not.
fn compare_with(release: &Release, built: &Manifest) -> Result<String, String> {
    let (version, differences) = (&release.version, release.differences(built));
    if !differences.is_empty() {
        return Err(format!(
            "these are the sources of release {version}, and the build does not match it\n\
             {differences}"
        ));
    }
    Ok(match built.identity.pinned {
        true => format!("matches release {version}: its sources, its code and its files\n"),
        false => format!(
            "matches release {version}: its sources and its code; --pinned compares files too\n"
        ),
    })
}

fn build_and_judge(builder: &mut Builder) -> Result<Verdict> {
    // Stage 0 is the compiler written in Rust: the one that needs no llrl to build.
    let stage0 = builder.build_stage0()?;
    // Stage 1 is the compiler written in llrl, as stage 0 translates it.
    let stage1 = builder.build_stage(&stage0)?;
    // Stage 2 is the same source as it translates itself. Equal bytes mean the twins agree.
    // They are equal as a rule, so a free core checks the default path on stage 1 meanwhile.
    let checks = Checks::new(builder)?;
    let (stage2, checked_early) = std::thread::scope(|scope| {
        let early = is_worth_checking_early(builder).then(|| scope.spawn(|| checks.run(&stage1)));
        let stage2 = builder.build_stage(&stage1);
        let checked = early.map(|early| {
            let _progress = Progress::start(CHECKING);
            early.join().expect("the checks do not panic")
        });
        (stage2, checked)
    });
    let stage2 = match stage2 {
        Ok(stage2) => stage2,
        Err(error) if builder.tree.source_sha256()? != builder.manifest.source_sha256 => {
            return Err(error);
        }
        Err(error) => return Ok(refusal(builder, &error.downcast()?, [&stage0, &stage1])),
    };
    let identical = stage1.sha256 == stage2.sha256;
    let kept = builder.options.keep_stage;
    // Stage 3 tells a difference between the twins from a compiler that never settles.
    let stage3 = if builder.options.stages == Some(3) || (!identical && kept.is_none()) {
        match builder.build_stage(&stage2) {
            // Stage 2 was miscompiled, so what it says about the source is false.
            Err(error) if !identical && error.is::<BuildFailure>() => {
                let words =
                    "the twins disagree (stage 1 ≠ stage 2), and stage 2 cannot build stage 3";
                let help = "help: stage 1 accepts this source, so do not trust the errors of stage 2 \
                            in target/bootstrap/stage3/build.log";
                return Ok(mismatch(builder, words, [&stage1, &stage2], help));
            }
            built => Some(built?),
        }
    } else {
        None
    };
    let verdict = match (kept, stage3) {
        (Some(kept), _) => {
            let relation = if identical { "are identical" } else { "differ" };
            let words = format!("stages up to {kept} were kept; stages 1 and 2 {relation}");
            return Ok(Verdict::new(Fixpoint::Unverified, words));
        }
        (None, Some(stage3)) if stage3.sha256 != stage2.sha256 => {
            let words = "the compiler is unstable (stage 2 ≠ stage 3)";
            return Ok(mismatch(builder, words, [&stage2, &stage3], ""));
        }
        (None, Some(_)) if identical => {
            Verdict::new(Fixpoint::Identical, "stage 1 = stage 2 = stage 3")
        }
        _ if identical => Verdict::new(Fixpoint::Identical, "stage 1 = stage 2"),
        _ if builder.options.allow_drift => {
            Verdict::new(Fixpoint::Converged, "stage 1 ≠ stage 2 = stage 3")
        }
        _ => {
            let words = "the twins disagree (stage 1 ≠ stage 2 = stage 3)";
            let help = "help: if stage 0 is meant to lag behind llrl-src, give --allow-drift";
            return Ok(mismatch(builder, words, [&stage1, &stage2], help));
        }
    };
    let verdict = match builder.options.stage0 {
        Some(_) => witnessed(builder, verdict, &stage0, &stage2)?,
        None => verdict,
    };
    if !verdict.fixpoint.is_verified() {
        return Ok(verdict);
    }
    let checked = checked_early.filter(|_| identical).unwrap_or_else(|| {
        let _progress = Progress::start(CHECKING);
        checks.run(&stage2)
    });
    match checked.and_then(|checked| confirm(builder, checked, &stage2)) {
        Ok(()) => Ok(verdict),
        Err(error) => {
            let cause = format!("{error:#}");
            let words = format!(
                "{}, but the default path is broken: {}\nhelp: the files of this check are in {}",
                verdict.words,
                cause.trim_end(),
                default_path::FOLDER
            );
            Ok(Verdict::new(Fixpoint::Failed, words))
        }
    }
}

/// Whether a second core may be used, and the result can be a verified one.
fn is_worth_checking_early(builder: &Builder) -> bool {
    let Options {
        jobs, keep_stage, ..
    } = builder.options;
    jobs != Some(1) && keep_stage.is_none() && builder.without_cargo.is_none()
}

/// Ties the checks of the default path to stage 2, and records them.
fn confirm(builder: &mut Builder, checked: DefaultPath, stage2: &Stage) -> Result<()> {
    let expected = stage2.code_sha256.as_deref().unwrap_or("(none)");
    ensure!(
        checked.code_sha256 == expected,
        "the compiler that chibi built generates other code than stage 2 has\n  \
         code.ll: {}\n  stage 2: {expected}",
        checked.code_sha256
    );
    builder.manifest.default_path = Some(checked);
    Ok(())
}

/// A given compiler can put something into each compiler that it builds, and so reach a fixpoint
/// that no source explains. So the tree's own stage 0 has to lead to the same bytes.
fn witnessed(
    builder: &mut Builder,
    verdict: Verdict,
    given: &Stage,
    last: &Stage,
) -> Result<Verdict> {
    let Verdict { fixpoint, words } = &verdict;
    let unverified = |cause: &str| {
        let words = format!("{words}, but nothing shows that they hold only this tree: {cause}");
        Ok(Verdict::new(Fixpoint::Unverified, words))
    };
    if let Some(cause) = &builder.without_cargo {
        return unverified(&format!(
            "without cargo, they have the runtime of --stage0\n{cause}"
        ));
    }
    let witness = match last_witness(builder, given, last) {
        Ok(None) => return Ok(verdict),
        Ok(Some(witness)) => witness,
        Err(error) => {
            let failure = error.downcast::<BuildFailure>()?;
            return unverified(&format!("its own stage 0 cannot check them\n{failure}"));
        }
    };
    if witness.sha256 == last.sha256 {
        let words = format!("{words}, and the tree's own stage 0 leads to the same bytes");
        return Ok(Verdict::new(*fixpoint, words));
    }
    let words = "--stage0 has put something into the stages that the tree's sources do not give \
                 (stage 2 ≠ witness 2)";
    Ok(mismatch(builder, words, [&witness, last], ""))
}

/// None is needed if the given stage 0 is the tree's own.
fn last_witness(builder: &mut Builder, given: &Stage, last: &Stage) -> Result<Option<Stage>> {
    let own = builder.build_with_cargo(&cargo::STAGE0)?;
    if own.sha256 == given.sha256 {
        return Ok(None);
    }
    let first = builder.build_witness(&own)?;
    if first.sha256 == last.sha256 {
        return Ok(Some(first));
    }
    builder.build_witness(&first).map(Some)
}

/// Stage 0 has built the source that stage 1 cannot, so only the first error is shown.
fn refusal(builder: &Builder, failure: &BuildFailure, stages: [&Stage; 2]) -> Verdict {
    let [a, b] = stages.map(|stage| builder.tree.path(&stage.path));
    let explanation = explain::explain_refusal(builder.tree, [&a, &b])
        .unwrap_or_else(|error| format!("cannot explain the difference: {error:#}\n"));
    let failure = failure.to_string();
    let start = failure.split("\n\n").next().unwrap_or_default().trim_end();
    let words =
        format!("{start}\n\nstage 0 builds this source, so the errors of stage 1 may be false");
    Verdict::new(Fixpoint::Failed, format!("{words}\n{explanation}"))
}

fn mismatch(builder: &Builder, words: &str, stages: [&Stage; 2], help: &str) -> Verdict {
    let [a, b] = stages.map(|stage| builder.tree.path(&stage.path));
    let explanation = match explain::explain(builder.tree, &a, &b) {
        Ok(outcome) => outcome.text,
        Err(error) => format!("cannot explain the difference: {error:#}\n"),
    };
    Verdict::new(Fixpoint::Failed, format!("{words}\n{explanation}{help}"))
}
