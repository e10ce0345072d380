//! The stages of another target. They follow a verified bootstrap of the host.

use crate::default_path::Checks;
use crate::progress::Progress;
use crate::stages::manifest::{Fixpoint, Manifest, Stage};
use crate::stages::{Builder, cargo};
use crate::verdict::{CHECKING, Verdict, check_default_path};
use crate::{files, tree};
use anyhow::{Context, Result};

/// Builds the target's runtime, and puts it where the compilers of this tree look for it.
pub fn build_runtime(builder: &Builder) -> Result<Stage> {
    let runtime = builder.build_with_cargo(&cargo::RUNTIME)?;
    let place = builder.toolchain.target.runtime_path();
    for (prefix, to_root) in [("target", "../../.."), ("target/bootstrap", "../../../..")] {
        let link = builder.tree.path(prefix).join(&place);
        files::link(format!("{to_root}/{}", runtime.path), &link)?;
    }
    Ok(runtime)
}

/// `builder` has the target's toolchain, and `no_emulator` says why that runs nothing, if so.
pub fn build_and_judge(
    builder: &mut Builder,
    host: &Manifest,
    no_emulator: Option<String>,
) -> Result<Verdict> {
    let (target, stages) = (builder.toolchain.target, host.stage(0).zip(host.stage(2)));
    let (stage0, host_stage2) = stages.context("a verified bootstrap has its stages")?;
    builder.manifest.stages.push(stage0.clone());
    builder.manifest.runtime_sha256 = Some(build_runtime(builder)?.sha256);
    // Each twin builds the target's compiler on the host.
    let stage1 = builder.build_stage(stage0)?;
    let from_host = builder.build_from_host(host_stage2)?;
    // If the host's stage 0 is allowed to lag behind, so is the stage that it builds here.
    let (fixpoint, relation) = match (stage1.sha256 == from_host.sha256, host.fixpoint) {
        (true, _) => (Fixpoint::Identical, "="),
        (false, Fixpoint::Converged) => (Fixpoint::Converged, "≠"),
        (false, _) => {
            let words = "the twins disagree (stage 1 ≠ the host's build)";
            return Ok(mismatch(builder, words, [&stage1, &from_host]));
        }
    };
    if let Some(cause) = no_emulator {
        let stale = builder.place(&tree::stage_path(2));
        files::remove(&builder.tree.path(stale.trim_end_matches("/llrl")))?;
        let words = format!(
            "stage 1 {relation} the host's build, but without {} it cannot build stage 2: {cause}",
            target.emulator()
        );
        return Ok(Verdict::new(Fixpoint::Unverified, words));
    }
    // Stage 2 is the first that the target's own code builds.
    let stage2 = builder.build_stage(&stage1)?;
    if stage2.sha256 != from_host.sha256 {
        let words = "the compiler depends on its host (stage 2 ≠ the host's build)";
        return Ok(mismatch(builder, words, [&stage2, &from_host]));
    }
    let words = format!("stage 1 {relation} stage 2 = the host's build, for {target}");
    let _progress = Progress::start(CHECKING);
    let checked = Checks::new(builder)?.run(host_stage2);
    check_default_path(builder, Verdict::new(fixpoint, words), &stage2, checked)
}

/// `explain` cannot run these stages, so their code hashes say where to look.
fn mismatch(builder: &Builder, words: &str, [a, b]: [&Stage; 2]) -> Verdict {
    let help = match a.code_sha256 == b.code_sha256 {
        true => "their LLVM IR is the same, so LLVM or `cc` has made the difference".into(),
        false => format!(
            "their LLVM IR differs; compare what their builders print with \
             `--target {} -O --emit llvm-ir`",
            builder.toolchain.target
        ),
    };
    let (a, b) = (&a.path, &b.path);
    let words = format!("{words}\n  {a}\n  {b}\nhelp: {help}");
    Verdict::new(Fixpoint::Failed, words)
}
