//! The bootstrap: build the stages, compare their hashes, check the default path, and write the
//! manifest.

use crate::default_path::Checks;
use crate::progress::Progress;
use crate::stages::manifest::{Fixpoint, Stage};
use crate::stages::{BuildFailure, Builder, Options, cargo};
use crate::verdict::{CHECKING, Verdict, check_default_path, conclude};
use crate::{Outcome, cross, dev, explain, files, tree, twins};
use anyhow::{Result, ensure};

/// With `--target`, `builder` ends as that target's, unless the host's stages are not verified.
pub fn bootstrap(builder: &mut Builder) -> Result<Outcome> {
    let Some(target) = builder.options.target.filter(|target| !target.is_host()) else {
        return bootstrap_host(builder);
    };
    ensure!(
        !builder.toolchain.identity.pinned,
        "no toolchain is pinned for {target}; --target needs Debian's packages, and no --pinned"
    );
    let mut other = builder.for_target(target)?;
    let no_emulator = other.toolchain.add_emulator(builder.tree)?;
    files::remove(&builder.tree.path(other.place(tree::MANIFEST)))?;
    let mut outcome = bootstrap_host(builder)?;
    if !builder.manifest.is_verified() {
        eprintln!("nothing is built for {target}: the host's compiler is not verified");
        outcome.success = false;
        return Ok(outcome);
    }
    eprintln!("the host's compiler is verified; now for {target}");
    let host = std::mem::replace(builder, other).manifest;
    conclude(builder, |builder| {
        cross::build_and_judge(builder, &host, no_emulator)
    })
}

fn bootstrap_host(builder: &mut Builder) -> Result<Outcome> {
    let outcome = conclude(builder, build_and_judge)?;
    if builder.manifest.is_verified() {
        dev::keep_verified(builder)?;
    }
    if builder.manifest.fixpoint == Fixpoint::Identical && builder.options.stage0.is_none() {
        twins::note_in_step(builder.tree)?;
    }
    Ok(outcome)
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
    check_default_path(builder, verdict, &stage2, checked)
}

/// Whether a second core may be used, and the result can be a verified one.
fn is_worth_checking_early(builder: &Builder) -> bool {
    let Options {
        jobs, keep_stage, ..
    } = builder.options;
    jobs != Some(1) && keep_stage.is_none() && builder.without_cargo.is_none()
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
