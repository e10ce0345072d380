//! The driver's own logic, tried with stand-in compilers and tools, so that every verdict is seen.
//! Only `real` uses the real ones.

mod bisect;
mod bootstrap;
mod compare;
mod cross;
mod default_path;
mod dev;
mod outside;
mod parity;
mod real;
mod release;
mod releases;
mod reproduce;
mod setup;
mod trust;
mod verify;

use llrl_bootstrap::default_path::operations;
use llrl_bootstrap::files;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const COMPILER: &str = include_str!("../fixtures/compiler.sh");
const CARGO: &str = include_str!("../fixtures/cargo.sh");
const TOP: &str = match cfg!(target_arch = "aarch64") {
    true => concat!("llrl-", env!("CARGO_PKG_VERSION"), "-aarch64-linux"),
    false => concat!("llrl-", env!("CARGO_PKG_VERSION"), "-x86_64-linux"),
};
const ENTRY: &str = "llrl-src/compiler/main.llrl";

/// The stand-in compiler with another code generator.
fn drifting() -> String {
    COMPILER.replace("generator=original", "generator=changed")
}

/// The stand-in compiler, with `code` in place of its `# before` or `# after` line.
fn with_hook(hook: &str, code: &str) -> String {
    COMPILER.replace(&format!("# {hook}\n"), &format!("{code}\n"))
}

/// Runs git without the settings of this machine.
fn git(folder: &Path, words: &[&str]) -> String {
    let mut git = llrl_bootstrap::commits::git::command(folder);
    git.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    Run::of(git.args(words)).ends(0, &[]).stdout.clone()
}

/// Commits all files of `folder`, which becomes a repository if it is none.
fn commit(folder: &Path, subject: &str) {
    git(folder, &["init", "--quiet"]);
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--quiet", "--message", subject]);
}

/// A source tree, with a stand-in stage 0 and a stand-in toolchain in `bin/`.
struct Sandbox {
    folder: TempDir,
}

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn new(source: &str) -> Sandbox {
        let sandbox = Sandbox {
            folder: tempfile::Builder::new()
                .prefix("a tree ")
                .tempdir()
                .unwrap(),
        };
        sandbox.write(ENTRY, source);
        sandbox.write(operations::TABLE, r#"["not" (: "bb" recipe:not)]"#);
        sandbox.write("llrl-src/std/prelude.llrl", "");
        sandbox.script("bin/llrl0", COMPILER);
        sandbox.script("bin/cargo", CARGO);
        for file in ["runtime/lib.rs", "runtime/NOTICE", ".cargo/config.toml"] {
            sandbox.write(file, "");
        }
        sandbox.write("include/llvm-c/Core.h", "");
        for tool in ["rustc", "cc", "ld", "getconf"] {
            sandbox.tool(tool, &format!("echo {tool} 1.0"));
        }
        sandbox.tool(
            "llvm-config-22",
            r#"[ $1 = --version ] && echo 22.1.0 || echo "${0%/*}/../include""#,
        );
        sandbox.write("lib/libgc.a", "");
        sandbox.libgc("8.2.6");
        // So that no test can reach the machine's own.
        sandbox.tool("apt-get", "exit 127");
        sandbox.tool("sudo", "exit 127");
        sandbox.tool("micromamba", "exit 127");
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        files::write_atomically(&self.path(name), text.as_bytes(), 0o644).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Another process writes the script: if we did, a fork on another thread could keep it busy.
    fn script(&self, name: &str, text: &str) {
        self.write("script.txt", text);
        let status = Command::new("install")
            .arg("-D")
            .arg(self.path("script.txt"))
            .arg(self.path(name))
            .status();
        assert!(status.unwrap().success());
    }

    fn tool(&self, name: &str, body: &str) {
        self.script(&format!("bin/{name}"), &format!("#!/bin/sh\n{body}\n"));
    }

    fn libgc(&self, version: &str) {
        let folder = r#""${0%/*}/../lib""#;
        let body = format!("case $1 in --variable=*) echo {folder} ;; *) echo {version} ;; esac");
        self.tool("pkg-config", &body);
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_llrl-bootstrap"));
        let path = std::env::join_paths([self.path("bin"), "/usr/bin".into(), "/bin".into()]);
        command
            .args(words.split(' '))
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", path.unwrap())
            .env("TMPDIR", self.path(""));
        command
    }

    fn run(&self, words: &str) -> Run {
        Run::of(&mut self.command(words))
    }

    /// Runs a command that builds stages, starting from the stand-in.
    fn build(&self, words: &str) -> Run {
        self.run(&format!("{words} --stage0 bin/llrl0"))
    }

    fn git(&self, words: &str) -> String {
        git(&self.path(""), &words.split(' ').collect::<Vec<_>>())
    }

    fn commit(&self, subject: &str) {
        self.write(".gitignore", "/target\n/bin\n*.log\n");
        commit(&self.path(""), subject);
    }

    fn manifest(&self) -> Value {
        serde_json::from_str(&self.read("target/bootstrap/manifest.json")).unwrap()
    }

    /// The compiler of each build since the last call, as `bin`, `stage1`...
    fn take_builders(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.path("builds.log")).unwrap_or_default();
        self.write("builds.log", "");
        let folder = |line: &str| {
            line.split("/llrl")
                .next()?
                .rsplit('/')
                .next()
                .map(str::to_owned)
        };
        let root = self.folder.path().to_str().unwrap();
        log.replace(root, "").lines().filter_map(folder).collect()
    }
}

impl Run {
    fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Asserts the status, and that each text is in the result or, after a fault, in the error.
    #[track_caller]
    fn ends(&self, status: i32, texts: &[&str]) -> &Run {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        let output = if self.stdout.is_empty() {
            &self.stderr
        } else {
            &self.stdout
        };
        for text in texts {
            assert!(output.contains(text), "no {text:?} in:\n{output}");
        }
        self
    }

    /// Asserts the status, and how the last line starts.
    #[track_caller]
    fn concludes(&self, status: i32, verdict: &str) -> &Run {
        let last = self.ends(status, &[]).stdout.lines().last();
        assert!(
            last.is_some_and(|it| it.starts_with(verdict)),
            "{}",
            self.stdout
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
