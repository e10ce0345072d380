//! Builds and runs programs as users do: away from the sources, with the std and the runtime that
//! the compiler holds, and with its cache.

use super::{Runner, operations};
use crate::files;
use crate::parity::source_files;
use crate::tree::Tree;
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use std::process::{Command, Output};

/// Each has its output and its status in comments, as a test case does.
pub const SMALL: [(&str, &str); 2] = [
    ("hello", include_str!("hello.llrl")),
    ("tour", include_str!("tour.llrl")),
];
const ARGUMENTS: [&str; 2] = ["a", "b c"];

/// Each failure says what does not hold, and how to see that again.
pub fn try_all(tree: &Tree, runner: &Runner, compiler: &Path, operations: &str) -> Result<()> {
    let user = User { runner, compiler };
    user.check_std(tree).context("std does not type-check")?;
    for (name, source) in SMALL {
        user.try_small(name, source)?;
    }
    user.try_package().context("a new package does not work")?;
    user.try_operations(operations)
}

pub fn operations_of(tree: &Tree) -> Result<String> {
    let table = tree.read(operations::TABLE.as_ref())?;
    operations::program(&String::from_utf8_lossy(&table))
}

struct User<'a> {
    runner: &'a Runner<'a>,
    compiler: &'a Path,
}

/// What a program did, and the command that made it.
struct Behaviour {
    made_by: String,
    output: Output,
}

impl User<'_> {
    /// The compiler, for the toolchain's target. `tool` is a subcommand, if any.
    fn compiler(&self, tool: Option<&str>) -> Command {
        let toolchain = self.runner.toolchain;
        let mut command = toolchain.command(self.compiler);
        command.args(tool).args(toolchain.target.flags());
        command
    }

    fn write(&self, name: &str, source: &str) -> Result<String> {
        let file = format!("{name}.llrl");
        files::write_atomically(&self.runner.folder.join(&file), source.as_bytes(), 0o644)?;
        Ok(file)
    }

    fn check_std(&self, tree: &Tree) -> Result<()> {
        let mut source = String::from("(no-implicit-std)\n");
        for file in source_files(&tree.path("llrl-src/std"))? {
            let module = file.strip_prefix(tree.path("llrl-src"))?.with_extension("");
            source += &format!("(import {:?})\n", module.display().to_string());
        }
        let file = self.write("all-of-std", &source)?;
        self.runner.build(self.compiler(None), &["--check", &file])
    }

    fn build_and_run(&self, file: &str, flags: &[&str]) -> Result<Behaviour> {
        // Each build has a name of its own, or the cache would find the output up to date.
        let program = (1..)
            .map(|number| file.replace(".llrl", &format!("-{number}")))
            .find(|name| !self.runner.folder.join(name).exists())
            .expect("there is always another number");
        let words = [flags, &["-o", &program, file]].concat();
        let made_by = format!("llrl {}", words.join(" "));
        self.runner.build(self.compiler(None), &words)?;
        let program = self.runner.folder.join(program);
        let command = self.runner.toolchain.command_on_target(&program)?;
        let output = self.runner.run(command, &ARGUMENTS);
        let output = output.with_context(|| format!("the program of `{made_by}` does not run"))?;
        Ok(Behaviour { made_by, output })
    }

    fn try_small(&self, name: &str, source: &str) -> Result<()> {
        let file = self.write(name, source)?;
        let words = [&[&file, "--"][..], &ARGUMENTS].concat();
        let at_once = Behaviour {
            made_by: format!("llrl {file}"),
            output: self.runner.run(self.compiler(None), &words)?,
        };
        at_once.expect_as_in(source)?;
        self.build_and_run(&file, &["-O"])?.expect_as_in(source)?;
        // A backtrace reads the tables that the linker wrote. With `-c`, `cc` links chibi's object.
        for flags in [&[][..], &["-g"]] {
            let with = |more: &[&str]| self.build_and_run(&file, &[flags, more].concat());
            let from_llvm = with(&["-b", "llvm"])?;
            from_llvm.expect_as_in(source)?;
            with(&[])?.expect_same_as(&from_llvm)?;
            with(&["-c-lm"])?.expect_same_as(&from_llvm)?;
        }
        Ok(())
    }

    fn try_package(&self) -> Result<()> {
        let compiler = self.runner.toolchain.command(self.compiler);
        self.runner.build(compiler, &["new", "package"])?;
        let inside = Runner {
            folder: self.runner.folder.join("package"),
            ..self.runner.clone()
        };
        inside.build(self.compiler(Some("run")), &[])?;
        inside.build(self.compiler(Some("test")), &[])
    }

    fn try_operations(&self, source: &str) -> Result<()> {
        let file = self.write("operations", source)?;
        let from_llvm = self.build_and_run(&file, &["-b", "llvm"])?;
        from_llvm.expect_status(0)?;
        // The second build of each kind takes all its code from the cache.
        for flags in [&[][..], &[], &["-g"]] {
            self.build_and_run(&file, flags)?
                .expect_same_as(&from_llvm)?;
        }
        Ok(())
    }
}

impl Behaviour {
    fn expect_status(&self, code: i32) -> Result<()> {
        let Output { status, stderr, .. } = &self.output;
        ensure!(
            status.code() == Some(code),
            "the program of `{}` ends with {status}, and should with {code}\n{}",
            self.made_by,
            String::from_utf8_lossy(stderr)
        );
        Ok(())
    }

    fn expect_as_in(&self, source: &str) -> Result<()> {
        let marked = |mark| source.lines().filter_map(move |it| it.strip_prefix(mark));
        self.expect_status(marked(";; exit: ").next().map_or(Ok(0), str::parse)?)?;
        let expected: String = marked(";; out: ").flat_map(|line| [line, "\n"]).collect();
        if let Some([found, expected]) = first_difference(&self.output.stdout, expected.as_bytes())
        {
            bail!(
                "the program of `{}` prints something else than it should\n  \
                 found:    {found}\n  expected: {expected}",
                self.made_by
            );
        }
        Ok(())
    }

    fn expect_same_as(&self, llvm: &Behaviour) -> Result<()> {
        let (ours, theirs) = (&self.output, &llvm.output);
        let statuses = [ours, theirs].map(|it| it.status.to_string());
        let difference = first_difference(&ours.stdout, &theirs.stdout)
            .or_else(|| first_difference(&ours.stderr, &theirs.stderr))
            .or_else(|| (ours.status != theirs.status).then(|| statuses.clone()));
        if let Some([chibi, from_llvm]) = difference {
            bail!(
                "the programs of `{}` ({}) and `{}` ({}) differ\n  \
                 chibi: {chibi}\n  LLVM:  {from_llvm}",
                self.made_by,
                statuses[0],
                llvm.made_by,
                statuses[1]
            );
        }
        Ok(())
    }
}

/// The first line that differs, as each side has it.
fn first_difference(left: &[u8], right: &[u8]) -> Option<[String; 2]> {
    let [mut left, mut right] = [left, right].map(|all| all.split(|byte| *byte == b'\n'));
    let pair = std::iter::repeat_with(|| [left.next(), right.next()])
        .take_while(|pair| *pair != [None, None])
        .find(|[left, right]| left != right)?;
    Some(pair.map(|line| match line {
        None | Some([]) => "(nothing)".to_owned(),
        Some(line) => String::from_utf8_lossy(line).into_owned(),
    }))
}
