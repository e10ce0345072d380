//! `dev`.

use crate::{COMPILER, ENTRY, Sandbox, with_hook};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// A compiler that refuses a source with a line `# uses-NAME`, unless it knows that form.
fn knowing(forms: &str) -> String {
    let code = format!(
        r##"for form in $([ "$entry" ] && sed -n 's/^# uses-//p' "$entry"); do
              case " {forms} " in *" $form "*) ;; *) echo "unknown form $form" >&2; exit 1 ;; esac
            done"##
    );
    with_hook("before", &code)
}

#[test]
fn a_form_is_added_in_one_run_and_used_in_the_next() {
    let tree = Sandbox::new(&knowing("unless"));
    tree.script("bin/llrl0", &knowing(""));
    tree.run("dev")
        .ends(0, &["built target/dev/llrl with target/release/llrl0"]);
    tree.write(ENTRY, &(knowing("unless") + "# uses-unless\n"));
    tree.run("dev").ends(0, &["with target/dev/llrl"]);
    assert!(tree.read("target/dev/llrl").contains("\n# uses-unless\n"));
}

#[test]
fn a_bad_edit_never_strands_the_tree() {
    let source = knowing("unless") + "# uses-unless\n";
    let tree = Sandbox::new(&knowing("unless"));
    tree.script("bin/llrl0", &knowing(""));
    tree.run("dev").ends(0, &[]);
    let unable_to_build = source.replace("    chmod +x", "    exit 3; chmod +x");
    for (edit, status, text) in [
        (source.clone() + "# uses-typo\n", 1, "unknown form typo"),
        (source.replace("echo 42", "echo 41"), 1, "cannot run"),
        (unable_to_build, 0, "built"),
    ] {
        tree.write(ENTRY, &edit);
        tree.run("dev").ends(status, &[text]);
        tree.write(ENTRY, &source);
        tree.run("dev").ends(0, &["built target/dev/llrl"]);
    }
}

#[test]
fn it_starts_from_the_latest_compiler() {
    let tree = Sandbox::new(COMPILER);
    tree.run("dev").ends(0, &[]);
    tree.write(ENTRY, &with_hook("after", "# edited"));
    tree.run("bootstrap").ends(0, &[]);
    tree.run("dev")
        .ends(0, &["with target/bootstrap/stage2/llrl"]);
}

#[test]
fn it_runs_the_named_cases() {
    let tree = Sandbox::new(COMPILER);
    let case = |text: &str| format!("#!/bin/sh\necho yes; exit\n;; out: {text}\n");
    tree.write("tests/cases/forms/right.llrl", &case("yes"));
    tree.write("tests/cases/forms/wrong.llrl", &case("no"));
    tree.run("dev right").ends(0, &["1 passed, 0 failed"]);
    tree.run("dev tests/cases/forms").ends(
        1,
        &["FAILED tests/cases/forms/wrong.llrl", "1 passed, 1 failed"],
    );
    tree.run("dev absent").ends(2, &["absent: no such case"]);
}

#[test]
fn it_lists_the_twins_that_have_not_followed() {
    let tree = Sandbox::new(COMPILER);
    let (llrl, rust) = (
        "llrl-src/compiler/lower/fold.llrl",
        "rust-stage0/src/lower/fold.rs",
    );
    tree.write(llrl, "");
    tree.write(rust, "");
    tree.run("bootstrap").ends(0, &[]);
    tree.write("llrl-src/compiler/cache/store.llrl", "no twin");
    tree.run("dev").ends(0, &["nothing to port"]);
    tree.write(llrl, "edited");
    tree.run("dev").ends(0, &[&format!("{llrl} -> {rust}\n")]);
    tree.write(rust, "ported");
    tree.run("dev").ends(0, &["nothing to port"]);
}

#[test]
fn watch_builds_again_at_each_save() {
    let tree = Sandbox::new(COMPILER);
    let mut command = tree.command("dev --watch");
    let command = command.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut watcher = command.spawn().unwrap();
    let mut lines = BufReader::new(watcher.stderr.take().unwrap()).lines();
    let mut waits = || lines.any(|line| line.unwrap() == "waiting for a change");
    let first = waits();
    tree.write(ENTRY, &with_hook("after", "# saved"));
    let second = waits();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first && second && tree.read("target/dev/llrl").contains("# saved"));
}
