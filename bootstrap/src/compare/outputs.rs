//! Whether the two compilers give the same output: executables, IR, diagnostics and status.

use super::Side;
use super::functions::{self, Changed};
use super::programs::{Group, Program};
use crate::difference::Difference;
use crate::explain::elf::{self, Parts};
use crate::judge::TIME_LIMIT;
use crate::progress::Progress;
use crate::{files, parallel, process};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Mutex;

const SHOWN_ERROR_LINES: usize = 12;

/// The options of each build of a program.
fn builds_of(program: &Program) -> &'static [&'static str] {
    const WITH_LLVM: &str = "-g -b llvm --emit llvm-ir";
    match program.group {
        _ if program.may_be_rejected => &["", "--error-format json"],
        // LLVM and `cc` would take most of the time here. The other programs show what they make of
        // the IR.
        Group::Cases => &["", "-g", "-O --emit llvm-ir", WITH_LLVM],
        _ => &["", "-g", "-O", WITH_LLVM],
    }
}

#[derive(Serialize)]
pub struct Finding {
    pub program: String,
    pub options: &'static str,
    pub problem: String,
    pub both_built: bool,
    /// The functions whose code changed.
    pub functions: Vec<Changed>,
    /// A diff, or a compiler's errors.
    pub details: String,
}

/// All that a build gives.
struct Output {
    status: ExitStatus,
    messages: Vec<u8>,
    file: Vec<u8>,
}

impl Output {
    fn of(side: &Side, program: &Program, options: &str) -> Result<Output> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("output");
        let options: Vec<&str> = options.split_whitespace().collect();
        let mut command = side.build(program, &options);
        let output = process::capture(command.arg("-o").arg(&path), b"", TIME_LIMIT)?;
        Ok(Output {
            status: output.status,
            messages: [output.stdout, output.stderr].concat(),
            file: match output.status.success() {
                true => files::read(&path)?,
                false => Vec::new(),
            },
        })
    }

    fn sha256(&self) -> String {
        let [messages, file] = [&self.messages, &self.file].map(|bytes| files::sha256(bytes));
        files::sha256(format!("{} {messages} {file}", self.status).as_bytes())
    }

    /// Two equal crashes, or two refusals of a valid program, would show nothing.
    fn is_fault(&self, program: &Program) -> bool {
        let is_rejection = self.status.code() == Some(1) && program.may_be_rejected;
        !self.status.success() && !is_rejection
    }
}

/// The hashes of what a kept compiler has given, by program and options. They save the commit's
/// builds from the second run on. The tree's compiler always builds.
struct Remembered {
    path: Option<PathBuf>,
    hashes: Mutex<BTreeMap<String, String>>,
}

impl Remembered {
    fn load(side: &Side) -> Remembered {
        let path = side.kept.as_ref().map(|it| it.folder.join("outputs.json"));
        let read = |path| serde_json::from_slice(&std::fs::read(path).ok()?).ok();
        let hashes = Mutex::new(path.as_ref().and_then(read).unwrap_or_default());
        Remembered { path, hashes }
    }

    fn key(program: &Program, options: &str) -> Option<String> {
        Some(format!(
            "{} {} {options}",
            program.name,
            program.sha256.as_ref()?
        ))
    }

    fn get(&self, program: &Program, options: &str) -> Option<String> {
        let hashes = self.hashes.lock().expect("no worker panics");
        hashes.get(&Remembered::key(program, options)?).cloned()
    }

    fn add(&self, program: &Program, options: &str, output: &Output) -> String {
        let hash = output.sha256();
        let entry = Remembered::key(program, options).map(|key| (key, hash.clone()));
        self.hashes.lock().expect("no worker panics").extend(entry);
        hash
    }

    fn save(&self) -> Result<()> {
        match &self.path {
            Some(path) => files::write_atomically(path, &serde_json::to_vec(&self.hashes)?, 0o644),
            None => Ok(()),
        }
    }
}

/// One finding for each build that differs.
pub fn compare(sides: &[Side; 2], programs: &[Program], jobs: usize) -> Result<Vec<Finding>> {
    let remembered = sides.each_ref().map(Remembered::load);
    let progress = Progress::counting("comparing the output", programs.len());
    let findings = parallel::map(programs, jobs, |program| {
        let mut findings = Vec::new();
        for options in builds_of(program) {
            let finding = |problem: String| Finding {
                program: program.name.clone(),
                options,
                problem,
                both_built: false,
                functions: Vec::new(),
                details: String::new(),
            };
            findings.push(match build_both(sides, &remembered, program, options) {
                Ok(None) => continue,
                Ok(Some(outputs)) => describe(sides, program, &outputs, finding(String::new())),
                Err(error) => finding(format!("{error:#}")),
            });
            // The other builds would show the same errors.
            if findings.iter().any(|finding| !finding.both_built) {
                break;
            }
        }
        progress.advance();
        findings
    });
    remembered.iter().try_for_each(Remembered::save)?;
    Ok(findings.into_iter().flatten().collect())
}

/// Both outputs, unless they are sound and the same.
fn build_both(
    sides: &[Side; 2],
    remembered: &[Remembered; 2],
    program: &Program,
    options: &str,
) -> Result<Option<[Output; 2]>> {
    let known = remembered[0].get(program, options);
    let new = Output::of(&sides[1], program, options)?;
    let (hash, is_sound) = (
        remembered[1].add(program, options, &new),
        !new.is_fault(program),
    );
    if is_sound && known.as_ref() == Some(&hash) {
        return Ok(None);
    }
    let old = Output::of(&sides[0], program, options)?;
    let is_same = remembered[0].add(program, options, &old) == hash;
    Ok((!is_sound || !is_same).then_some([old, new]))
}

fn describe(
    sides: &[Side; 2],
    program: &Program,
    outputs: &[Output; 2],
    mut finding: Finding,
) -> Finding {
    let [old, new] = outputs;
    finding.both_built = old.status.success() && new.status.success();
    if let Some(at) = outputs.iter().rposition(|output| output.is_fault(program)) {
        let who = match old.status == new.status {
            true => "both compilers".into(),
            false => format!("the compiler of {}", sides[at].name),
        };
        finding.problem = format!("{who} ended with {}", outputs[at].status);
        let messages = String::from_utf8_lossy(&outputs[at].messages);
        finding.details = messages
            .split_inclusive('\n')
            .take(SHOWN_ERROR_LINES)
            .collect();
    } else if let Some(difference) = Difference::between(&old.messages, &new.messages) {
        finding.problem = "the diagnostics differ".into();
        finding.details = difference.diff;
    } else if old.status != new.status {
        finding.problem = format!(
            "one ended with {}, the other with {}",
            old.status, new.status
        );
    } else if finding.options.contains("llvm-ir") {
        let texts = [old, new].map(|output| String::from_utf8_lossy(&output.file));
        finding.problem = "the IR differs".into();
        finding.functions = functions::in_ir([&texts[0], &texts[1]]);
        let difference = Difference::between(&old.file, &new.file);
        finding.details = difference.map(|it| it.render()).unwrap_or_default();
    } else {
        let (before, after) = (old.file.len(), new.file.len());
        finding.problem = format!("the executables differ, of {before} and {after} bytes");
        finding.functions = functions::in_executables([&old.file, &new.file]);
        if let (Ok(old), Ok(new)) = (Parts::of(&old.file), Parts::of(&new.file)) {
            let sections = elf::differing(&old.sections, &new.sections);
            finding.details = format!("  in the sections {}\n", sections.join(" "));
        }
    }
    finding
}
