//! Builds of generated projects, beside those of the same program in Go and Zig if they are installed.

use super::builds::{median, median_of_c};
use super::memory::peak_during;
use crate::generate::{peers, project};
use crate::progress::Progress;
use crate::{Outcome, files, process};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

/// Each has a hundred lines.
pub const MEDIUM_MODULES: usize = 300;
pub const LARGE_MODULES: usize = 2000;
const RUNS: usize = 3;

type File = (String, String);

#[derive(Clone)]
pub struct Language {
    name: &'static str,
    compiler: PathBuf,
    words: &'static str,
    module: fn(usize, usize) -> File,
    main: fn(usize) -> Vec<File>,
    /// Whether its library is compiled before the clock starts. llrl's is part of an empty cache.
    has_head_start: bool,
}

pub fn llrl(compiler: &Path, words: &'static str) -> Language {
    Language {
        name: "llrl",
        compiler: compiler.into(),
        words,
        module: project::module,
        main: project::main,
        has_head_start: false,
    }
}

fn installed_peers() -> Vec<Language> {
    let peer = |name, command: &str, words, module, main| {
        process::first_line(Command::new(command).arg("version"))?;
        Some(Language {
            name,
            compiler: command.into(),
            words,
            module,
            main,
            has_head_start: true,
        })
    };
    let zig_words = "build-exe -femit-bin=program main.zig";
    let go = peer(
        "Go",
        "go",
        "build -o program",
        peers::go_module as _,
        peers::go_main as _,
    );
    let zig = peer(
        "Zig",
        "zig",
        zig_words,
        peers::zig_module as _,
        peers::zig_main as _,
    );
    go.into_iter().chain(zig).collect()
}

/// A project in a folder of its own, which also has the caches.
pub struct Project {
    language: Language,
    folder: TempDir,
}

impl Project {
    pub fn new(language: Language, count: usize) -> Result<Project> {
        let folder = tempfile::tempdir()?;
        let project = Project { language, folder };
        if project.language.has_head_start {
            project.write_all(1, 1)?;
            project.build()?;
        }
        project.write_all(count, 0)?;
        Ok(project)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn write(&self, (name, text): File) -> Result<()> {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().expect("it is in the folder"))?;
        Ok(std::fs::write(path, text)?)
    }

    fn write_all(&self, count: usize, extra: usize) -> Result<()> {
        let modules = (1..=count).map(|k| (self.language.module)(k, extra));
        let mut all = modules.chain((self.language.main)(count));
        all.try_for_each(|file| self.write(file))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.language.compiler);
        for variable in [
            "LLRL_CACHE",
            "GOCACHE",
            "ZIG_GLOBAL_CACHE_DIR",
            "ZIG_LOCAL_CACHE_DIR",
        ] {
            command.env(variable, self.path().join(".cache"));
        }
        command.current_dir(self.path());
        command
    }

    pub fn build(&self) -> Result<process::Usage> {
        let usage = process::measure(self.command().args(self.language.words.split(' ')))?;
        let name = self.language.name;
        ensure!(usage.status.success(), "{name} ended with {}", usage.status);
        Ok(usage)
    }

    /// The times with an empty cache, with nothing changed, and after an edit of the first module.
    fn times(&self) -> Result<[f64; 3]> {
        // An output does not count as up to date if a file was written just before its build.
        std::thread::sleep(Duration::from_millis(100));
        let cold = self.build()?.seconds;
        let unchanged = (0..RUNS).map(|_| Ok(self.build()?.seconds));
        let unchanged = median(unchanged.collect::<Result<_>>()?);
        let edited = (1..=RUNS).map(|round| {
            self.write((self.language.module)(1, round + 1))?;
            Ok(self.build()?.seconds)
        });
        Ok([cold, unchanged, median(edited.collect::<Result<_>>()?)])
    }

    /// The peers print to standard error.
    fn output(&self) -> Result<Vec<u8>> {
        let output = Command::new(self.path().join("program")).output()?;
        Ok([output.stdout, output.stderr].concat())
    }

    /// It takes a build of its own, since watching slows that.
    fn peak_with_empty_cache(&self) -> Result<u64> {
        files::remove(&self.path().join(".cache"))?;
        let (usage, peak) = peak_during(|| self.build());
        Ok(peak.max(usage?.peak_rss_bytes))
    }
}

/// The first of the languages is llrl. A peer whose program prints something else is a failure.
fn compare(title: &str, languages: Vec<Language>, count: usize) -> Result<Outcome> {
    const ROWS: [&str; 3] = [
        "empty cache",
        "nothing changed",
        "one body edited, which most depend on",
    ];
    let _progress = Progress::start(&format!("measuring builds of {title}"));
    let c_seconds = median_of_c(tempfile::tempdir()?.path())?;
    let mut lines = [title, ROWS[0], ROWS[1], ROWS[2]].map(|name| format!("{name:40}"));
    let mut json = json!({ "cc_seconds": c_seconds });
    let (mut outputs, mut peak) = (Vec::new(), 0);
    for (index, language) in languages.into_iter().enumerate() {
        let name = language.name;
        let project = Project::new(language, count)?;
        lines[0] += &format!(" {name:>9} {:>9}", "over cc");
        for (row, seconds) in project.times()?.into_iter().enumerate() {
            lines[row + 1] += &format!(" {seconds:7.3} s {:9.2}", seconds / c_seconds);
            match index {
                0 => json["seconds"][ROWS[row]] = json!(seconds),
                _ => json["peers"][name][ROWS[row]] = json!(seconds),
            }
        }
        outputs.push(project.output()?);
        if index == 0 {
            peak = project.peak_with_empty_cache()?;
        }
    }
    let success = outputs.iter().all(|output| *output == outputs[0]);
    let mut text = lines.join("\n");
    let name = "peak memory with workers, empty cache";
    text += &format!("\n{name:40} {:6} MB\n", peak / 1_000_000);
    text += if success { "" } else { "the outputs differ\n" };
    json["peak_rss_bytes"] = json!(peak);
    Ok(Outcome {
        success,
        text,
        json,
    })
}

pub fn default_builds(title: &str, compiler: &Path, count: usize) -> Result<Outcome> {
    let own = vec![llrl(compiler, "-o program main.llrl")];
    compare(title, [own, installed_peers()].concat(), count)
}

/// Of the peers, only Go optimises by default.
pub fn optimised_builds(compiler: &Path) -> Result<Outcome> {
    let mut languages = vec![llrl(compiler, "-O -o program main.llrl")];
    languages.extend(installed_peers().into_iter().filter(|it| it.name == "Go"));
    compare("30,000 lines with -O", languages, MEDIUM_MODULES)
}
