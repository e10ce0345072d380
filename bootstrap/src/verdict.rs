//! How a bootstrap ends, for the host or for another target: the verdict and the manifest.

use crate::release::list::{self, Release};
use crate::stages::manifest::{DefaultPath, Fixpoint, Manifest, Stage};
use crate::stages::{BuildFailure, Builder};
use crate::target::Target;
use crate::{Outcome, default_path, files, tree};
use anyhow::{Result, ensure};

pub const CHECKING: &str = "default path: checking chibi, the linker and std";

/// A result, and the words for it.
pub struct Verdict {
    pub fixpoint: Fixpoint,
    pub words: String,
}

impl Verdict {
    pub fn new(fixpoint: Fixpoint, words: impl Into<String>) -> Verdict {
        let words = words.into();
        Verdict { fixpoint, words }
    }
}

/// Gets the verdict, compares with the list of releases, and writes the manifest.
pub fn conclude(
    builder: &mut Builder,
    build_and_judge: impl FnOnce(&mut Builder) -> Result<Verdict>,
) -> Result<Outcome> {
    let target = builder.manifest.target;
    let release = list::release_of(builder.tree)?.filter(|release| release.covers(target));
    let path = builder.tree.path(builder.place(tree::MANIFEST));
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
    files::write_atomically(&path, manifest.to_json().as_bytes(), 0o644)?;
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
        false if built.target != Target::X86_64 => {
            format!("matches release {version}: its sources and its code\n")
        }
        false => format!(
            "matches release {version}: its sources and its code; --pinned compares files too\n"
        ),
    })
}

/// A `verdict` that is verified stays so only if the checks have passed.
pub fn check_default_path(
    builder: &mut Builder,
    verdict: Verdict,
    stage2: &Stage,
    checked: Result<DefaultPath>,
) -> Result<Verdict> {
    match checked.and_then(|checked| confirm(builder, checked, stage2)) {
        Ok(()) => Ok(verdict),
        Err(error) => {
            let cause = format!("{error:#}");
            let words = format!(
                "{}, but the default path is broken: {}\nhelp: the files of this check are in {}",
                verdict.words,
                cause.trim_end(),
                builder.place(default_path::FOLDER)
            );
            Ok(Verdict::new(Fixpoint::Failed, words))
        }
    }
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
