//! Packages: `llrl new`, the manifest, and dependencies by path and by git.

use llrl_bootstrap::{files, process};
use llrl_tests::{Run, Scratch, TIME_LIMIT, llrl, root};
use std::process::Command;

fn command(scratch: &Scratch, folder: &str, words: &str) -> Command {
    let mut command = scratch.command(llrl().path);
    command.env(
        "LLRL_CACHE",
        concat!(env!("CARGO_TARGET_TMPDIR"), "/packages"),
    );
    command
        .current_dir(scratch.path(folder))
        .args(words.split(' '));
    command
}

fn run_in(scratch: &Scratch, folder: &str, words: &str) -> Run {
    Run::of(&mut command(scratch, folder, words))
}

/// Commits all that the folder holds, and gives the commit.
fn commit(scratch: &Scratch, folder: &str) -> String {
    let git = |words: &str| {
        let mut git = scratch.command("git");
        git.args([
            "-C",
            folder,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]);
        Run::of(git.args(words.split(' ')))
            .succeeds()
            .trim()
            .to_owned()
    };
    git("init -q");
    git("add -A");
    git("commit -q -m change");
    git("rev-parse HEAD")
}

#[test]
fn a_new_package_works_with_every_tool_from_a_folder_below() {
    let scratch = Scratch::default();
    run_in(&scratch, "", "new greeter").succeeds();
    scratch.write("greeter/a/b/notes.txt", "");
    scratch.write("greeter/nested/llrl.package", "(package nested)");
    scratch.write("greeter/nested/broken.llrl", "(");
    let run = |words| run_in(&scratch, "greeter/a/b", words);
    assert_eq!(
        run("run --deny-warnings -- Ada").succeeds(),
        "Hello, Ada!\n"
    );
    run("build").succeeds();
    assert_eq!(
        scratch.run("greeter/build/greeter", &[]).stdout,
        "Hello, world!\n"
    );
    assert!(
        run("test --deny-warnings")
            .succeeds()
            .ends_with("1 passed, 0 failed\n")
    );
    run("doc --check").succeeds();
    run("doc").succeeds();
    assert!(scratch.path("greeter/build/doc/index.html").exists());
    run("fmt --check ../../main.llrl ../../greeting.llrl").succeeds();
    let mut repl = command(&scratch, "greeter/a/b", "repl");
    let shown = process::capture(
        &mut repl,
        b"(import \"~/greeting\" _) (greet \"\")",
        TIME_LIMIT,
    );
    assert_eq!(Run::from(shown.unwrap()).stdout, "\"Hello, !\" {String}\n");

    run_in(&scratch, "", "new greeter").fails(1, "cannot make `greeter`");
    run_in(&scratch, "", "new 2fast").fails(1, "the name of a package is a letter");
    run_in(&scratch, "", "build").fails(1, "there is no `llrl.package` here or above");
}

#[test]
fn the_manifest_gives_features_c_and_dependencies_of_dependencies() {
    let app = "\u{feff}(package app ; A comment.\r\n\t(entry \"src/start\") (features \"loud\")\r\n\
               (dependency geo (path \"../geo lib\")))";
    let scratch = Scratch::with(&[
        ("app/llrl.package", app),
        (
            "app/src/start.llrl",
            "(import \"geo\" _) (println! (area) ($feature \"loud\"))",
        ),
        (
            "geo lib/llrl.package",
            "(package geo (dependency side (path \"side\")) (c-files \"a.c\") (c-libraries \"m\"))",
        ),
        (
            "geo lib/prelude.llrl",
            "(import \"side\" _) (export area) (c-function cube {(-> I32 I32)} \"cube\") (function (area) (cube side))",
        ),
        ("geo lib/a.c", "int cube(int n) { return n * n * n; }"),
        ("geo lib/side/prelude.llrl", "(export side) (define side 3)"),
    ]);
    assert_eq!(run_in(&scratch, "app/src", "run").succeeds(), "27#t\n");
    scratch.write("app/llrl.package", app.replace("loud", "calm"));
    assert_eq!(run_in(&scratch, "", "run --root app").succeeds(), "27#f\n");
    run_in(&scratch, "geo lib", "build").succeeds();
    run_in(&scratch, "geo lib", "run").fails(1, "the package has no program");
}

#[test]
fn a_fault_in_a_manifest_has_its_place() {
    let scratch = Scratch::with(&[("a/llrl.package", "(package a (dependency b (path \".\")))")]);
    for (clauses, says) in [
        (
            "(entri \"x\")",
            "no clause of a package\n --> llrl.package:1:14",
        ),
        ("(entry \"a\") (entry \"b\")", "given twice"),
        ("(c-libraries m)", "expected a string"),
        ("(dependency std (path \"a\"))", "is the compiler's"),
        (
            "(dependency a (path \"gone\"))",
            "there is no folder `gone`",
        ),
        (
            "(dependency a (git \"url\" \"main\"))",
            "the whole hash of a commit",
        ),
        (
            "(dependency a (git \"--upload-pack=x\" \"1\"))",
            "may not start with `-`",
        ),
        (
            "(dependency a (path \"a\")) (dependency b (path \".\"))",
            "two different packages are named `b`",
        ),
        (") (", "a manifest is one form"),
        ("(", "error[read]"),
    ] {
        scratch.write("llrl.package", format!("(package app {clauses})"));
        run_in(&scratch, "", "build").fails(1, says);
    }
}

#[test]
fn a_git_dependency_is_its_commit_and_then_needs_no_origin() {
    let origin = "geo; $(touch x)";
    let source = |number| format!("(export version) (function version {number})");
    let scratch = Scratch::with(&[("app/main.llrl", "(import \"geo\" _) (println! version)")]);
    let [first, second] = [1, 2].map(|number| {
        scratch.write(&format!("{origin}/prelude.llrl"), source(number));
        commit(&scratch, origin)
    });
    let run = |commit: &str| {
        let url = format!("file://{}", scratch.path(origin).display());
        let manifest = format!("(package app (dependency geo (git {url:?} {commit:?})))");
        scratch.write("app/llrl.package", manifest);
        run_in(&scratch, "app", "run")
    };
    assert_eq!(run(&first).succeeds(), "1\n");
    run(&"0".repeat(40)).fails(1, "it has no such commit");
    files::remove(&scratch.path(origin)).unwrap();
    assert_eq!(run(&first).succeeds(), "1\n");
    run(&second).fails(1, &format!("cannot fetch {second}"));
    for entry in scratch.path("app/.dependencies").read_dir().unwrap() {
        assert_eq!(entry.unwrap().path().file_stem().unwrap(), &*first);
    }
    scratch.write(
        &format!("app/.dependencies/{first}/prelude.llrl"),
        source(3),
    );
    run(&first).fails(1, "no longer those of their commit");
}

#[test]
fn the_examples_are_packages_that_pass_their_tests() {
    let scratch = Scratch::default();
    for (name, words, says) in [
        ("sqlite", "run", "2. fig: 3"),
        ("parser", "run", "2*(3+4)-5 = 9"),
        ("kv-server", "run -- --help", "Stores JSON"),
        ("duplicates", "run -- --help", "equal contents"),
        (
            "log-analyser",
            "run -- -n1 main.stdin",
            "943.0 ms      3 requests      1 errors",
        ),
    ] {
        let folder = root().join("examples").join(name);
        let run = |words: &str| Run::of(command(&scratch, "", words).current_dir(&folder));
        assert!(run(words).succeeds().contains(says));
        run("test --deny-warnings").succeeds();
        run("doc --check").succeeds();
    }
}
