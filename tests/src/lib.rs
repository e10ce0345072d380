//! What the integration tests share: the compilers under test, and scratch folders to run them in.

pub mod property;

use llrl_bootstrap::target::Target;
use llrl_bootstrap::test::TARGET_VARIABLE;
use llrl_bootstrap::{files, process, tree};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub use llrl_bootstrap::judge::{self, TIME_LIMIT, Twin};

/// The root of the source tree.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("this crate is inside the tree")
}

/// Stage 0 and stage 2, or the compilers in `LLRL_TEST_COMPILERS`, with colons between them.
pub fn twins() -> Vec<Twin> {
    let paths = match std::env::var_os("LLRL_TEST_COMPILERS") {
        Some(list) => std::env::split_paths(&list).collect(),
        None => vec![PathBuf::from(tree::STAGE0), tree::stage_path(2).into()],
    };
    let twin = |path| {
        let path = root().join(path);
        assert!(
            path.is_file(),
            "{} is missing: run `cargo xtask bootstrap`",
            path.display()
        );
        Twin {
            name: path
                .file_name()
                .expect("it is a file")
                .display()
                .to_string(),
            path,
        }
    };
    paths.into_iter().map(twin).collect()
}

/// The compiler that has the cache and the tools: the last of the twins.
pub fn llrl() -> Twin {
    twins().pop().expect("there is a compiler to test")
}

/// The host, or the target in `LLRL_TEST_TARGET`. Only the tests that ask follow it.
pub fn target() -> Target {
    let Ok(name) = std::env::var(TARGET_VARIABLE) else {
        return Target::HOST;
    };
    let known = Target::ALL.into_iter().find(|it| it.to_string() == name);
    known.unwrap_or_else(|| panic!("{TARGET_VARIABLE} is {name}, which is no target"))
}

/// A temporary working directory, with a cache of its own beside it.
pub struct Scratch {
    folder: TempDir,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let folder = tempfile::tempdir().expect("cannot make a scratch folder");
        files::create_folder(&folder.path().join("work")).expect("cannot make a scratch folder");
        Scratch { folder }
    }
}

impl Scratch {
    /// A folder that holds these files, given as name and text.
    pub fn with(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch::default();
        files
            .iter()
            .for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        files::write_atomically(&self.path(name), contents.as_ref(), 0o644).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        files::read(&self.path(name)).unwrap()
    }

    /// Leaves the folder on the disk, and gives its path.
    pub fn keep(self) -> PathBuf {
        self.folder.keep().join("work")
    }

    /// A command that runs in this folder, with the compilers' verifiers on.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("LLRL_VERIFY", "1");
        command.env("LLRL_CACHE", self.folder.path().join("cache"));
        command
    }

    pub fn compile(&self, twin: &Twin, arguments: &[&str]) -> Run {
        Run::of(self.command(&twin.path).args(arguments))
    }

    /// The same for the [`target`] under test.
    pub fn compile_for_target(&self, twin: &Twin, arguments: &[&str]) -> Run {
        Run::of(
            self.command(&twin.path)
                .args(target().flags())
                .args(arguments),
        )
    }

    /// A command that runs a program of this folder, which was built for the [`target`].
    pub fn on_target(&self, program: &str) -> Command {
        target().command(self.path(program), |it| self.command(it))
    }

    /// Runs a program of this folder.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(self.path(program)).args(arguments))
    }
}

/// How a command ended.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        Run::try_of(command).unwrap()
    }

    /// Fails if the command cannot start, or hangs.
    pub fn try_of(command: &mut Command) -> anyhow::Result<Run> {
        Ok(process::capture(command, b"", TIME_LIMIT)?.into())
    }

    /// Asserts status 0, and gives the standard output.
    #[track_caller]
    pub fn succeeds(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        &self.stdout
    }

    /// Asserts the status, and that standard error contains `text`.
    #[track_caller]
    pub fn fails(&self, status: i32, text: &str) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
    }
}

/// A test for libtest-mimic, from a check that fails with an error.
pub fn trial(
    name: String,
    check: impl FnOnce() -> anyhow::Result<()> + Send + 'static,
) -> libtest_mimic::Trial {
    libtest_mimic::Trial::test(name, || {
        check().map_err(|error| format!("{error:#}").into())
    })
}

/// Runs the trials that the command line selects.
pub fn run_trials(trials: Vec<libtest_mimic::Trial>) -> std::process::ExitCode {
    assert!(!trials.is_empty(), "no tests were found");
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
