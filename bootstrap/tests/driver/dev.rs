//! `dev`.

use crate::{COMPILER, ENTRY, Run, Sandbox, drifting, with_hook};
use llrl_bootstrap::tree;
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

const VERIFIED: &str = "built target/dev/llrl with target/dev/kept/verified-";
const UNVERIFIED: &str = "built target/dev/llrl with target/dev/kept/unverified-";
const STAGE0: &str = "built target/dev/llrl with stage 0";
const CHAR: &str = "llrl-src/std/char.llrl";

/// A tree after a verified bootstrap, with these files.
fn verified(source: &str, files: &[(&str, &str)]) -> Sandbox {
    let tree = Sandbox::new(source);
    tree.script("bin/llrl0", source);
    files.iter().for_each(|(name, text)| tree.write(name, text));
    tree.run("bootstrap").ends(0, &["fixpoint verified"]);
    tree
}

/// The kept compiler that `dev` builds with.
fn builder(tree: &Sandbox) -> String {
    let report = tree.run("dev --json").ends(0, &[]).json();
    report["built_by"].as_str().unwrap().to_owned()
}

#[test]
fn a_form_is_added_in_one_run_and_used_in_the_next() {
    let tree = Sandbox::new(&knowing("unless"));
    tree.script("bin/llrl0", &knowing(""));
    tree.run("dev")
        .ends(0, &["built target/dev/llrl with stage 0"]);
    tree.write(ENTRY, &(knowing("unless") + "# uses-unless\n"));
    tree.run("dev")
        .ends(0, &[UNVERIFIED, "stage 0 cannot: unknown form unless"]);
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
fn it_builds_with_the_verified_compiler_while_that_can() {
    let tree = verified(COMPILER, &[]);
    let first = builder(&tree);
    tree.write(ENTRY, &with_hook("after", "# edited"));
    tree.run("dev").ends(0, &[VERIFIED]);
    assert_eq!(builder(&tree), first);
    tree.run("bootstrap").ends(0, &[]);
    let second = builder(&tree);
    assert_eq!(
        tree.read(&second),
        tree.read("target/bootstrap/stage2/llrl")
    );

    // That one is verified, but for an edit that is now taken back.
    tree.write(ENTRY, COMPILER);
    assert_eq!(builder(&tree), first);
    tree.script(&first, "#!/bin/sh\necho damaged");
    tree.run("dev")
        .ends(0, &[STAGE0, "main.llrl that was reverted"]);
}

#[test]
fn git_tells_of_an_edit_that_the_first_bootstrap_held() {
    let tree = Sandbox::new(COMPILER);
    tree.write(CHAR, "right");
    tree.commit("Start");
    tree.write(CHAR, "wrong");
    tree.run("bootstrap").ends(0, &[]);
    tree.write(CHAR, "right");
    tree.run("dev")
        .ends(0, &[STAGE0, "std/char.llrl that was reverted"]);
}

#[test]
fn a_reverted_edit_does_not_live_on_where_a_new_form_is_used() {
    let tree = verified(&knowing(""), &[(CHAR, "right")]);
    let version = |mark: &str| format!("{}# uses-unless\n# {mark}\n", knowing("unless"));
    tree.write(ENTRY, &knowing("unless"));
    tree.run("dev").ends(0, &[VERIFIED]);
    tree.write(CHAR, "wrong");
    for round in 0..5 {
        tree.write(ENTRY, &version(&format!("tainted {round}")));
        tree.run("dev").ends(0, &[UNVERIFIED]);
    }
    tree.write(CHAR, "right");
    tree.write(ENTRY, &version("mended"));
    assert!(!tree.read(&builder(&tree)).contains("# tainted"));
}

#[test]
fn a_form_that_came_with_a_reverted_edit_is_built_anew() {
    let tree = verified(&knowing(""), &[(CHAR, "right")]);
    let (adding, using) = (knowing("unless"), knowing("unless") + "# uses-unless\n");
    tree.write(CHAR, "wrong");
    tree.write(ENTRY, &adding);
    tree.run("dev").ends(0, &[VERIFIED]);
    tree.write(ENTRY, &using);
    let tainted = builder(&tree);
    tree.write(CHAR, "right");
    let refusal = ["std/char.llrl that was reverted", "run `dev` once without"];
    tree.run("dev").ends(1, &refusal);
    // What such a compiler builds is no better.
    tree.run(&format!("dev --from {tainted}"))
        .ends(0, &[UNVERIFIED]);
    tree.run("dev").ends(1, &refusal);
    tree.write(ENTRY, &adding);
    tree.run("dev").ends(0, &[VERIFIED]);
    tree.write(ENTRY, &using);
    tree.run("dev").ends(0, &[UNVERIFIED]);
}

#[test]
fn the_oldest_kept_compiler_stays_while_it_is_the_builder() {
    let tree = verified(&knowing(""), &[]);
    tree.write(ENTRY, &knowing("unless"));
    tree.run("dev").ends(0, &[VERIFIED]);
    let edit = |round| {
        tree.write(
            ENTRY,
            &format!("{}# uses-unless\n# {round}\n", knowing("unless")),
        );
    };
    let builders = [0, 1, 2].map(|round| {
        edit(round);
        builder(&tree)
    });
    edit(3);
    tree.run(&format!("dev --from {}", builders[1]))
        .ends(0, &[UNVERIFIED]);
    assert!(tree.path(&builders[1]).exists() && !tree.path(&builders[2]).exists());
}

#[test]
fn from_builds_with_the_compiler_of_a_commit() {
    let tree = Sandbox::new(&drifting());
    tree.commit("Another generator");
    tree.write(ENTRY, COMPILER);
    tree.run("dev --from HEAD")
        .ends(0, &["with the compiler of ", " Another generator\n"]);
    assert!(
        tree.read("target/dev/llrl")
            .contains("\n# translated by changed\n")
    );
    tree.run("dev --from absent")
        .ends(2, &["absent: no such commit"]);
}

#[test]
fn a_typo_is_shown_without_trying_every_compiler() {
    let tree = verified(&knowing(""), &[]);
    for edit in ["# one\n", "# two\n", "# three\n"] {
        tree.write(ENTRY, &(knowing("") + edit));
        tree.run("dev").ends(0, &[]);
    }
    tree.write(ENTRY, &(knowing("") + "# uses-typo\n"));
    tree.write(CHAR, "edited");
    let run = tree.run("dev");
    run.ends(1, &["unknown form typo"]);
    assert_eq!(
        run.stderr.matches("building with").count(),
        2,
        "{}",
        run.stderr
    );
    assert!(!run.stderr.contains("stage 0"), "{}", run.stderr);

    // A stage 0 that has changed may know the form.
    tree.script("rust-stage0/main", &knowing("typo"));
    tree.run("dev").ends(0, &[STAGE0]);
}

#[test]
fn macros_never_meet_a_runtime_with_other_signatures() {
    let function = |text: &str| format!("pub extern \"C\" fn llrt_show{text}\n");
    let file = "runtime/src/number.rs";
    let tree = verified(
        COMPILER,
        &[(file, &function("(radix: u8, width: u8) { 1 }"))],
    );
    let harmless =
        "(\n  radix: u8, // Up to 36.\n  width: u8,\n) { 2 } extern \"C\" fn llrt_new() {}";
    tree.write(file, &function(harmless));
    tree.run("dev").ends(0, &[VERIFIED]);
    tree.write(file, &function("(width: u8, radix: u8) { 1 }"));
    tree.run("dev")
        .ends(0, &[STAGE0, "it has another `llrt_show`"]);
}

#[test]
fn a_change_of_sexp_has_to_be_ported_first() {
    let (builtin, mirror) = ("llrl-src/builtin.llrl", "rust-stage0/src/macros/mirror.rs");
    let sexp = |middle: &str| format!("(value-data Sexp (sexp:bool Bool) {middle} sexp:nil)");
    let rust = |middle: &str| format!("enum Sexp {{ Bool(bool), {middle} Nil }}");
    let tree = verified(COMPILER, &[(builtin, &sexp("")), (mirror, &rust(""))]);
    let refusal = ["it has another `Sexp`", "port that change first", mirror];
    tree.write(builtin, &sexp("").replace("Bool)", "U64)"));
    tree.run("dev").ends(1, &refusal);
    tree.write(builtin, &sexp("(sexp:byte U8)"));
    tree.run("dev").ends(1, &refusal);
    tree.write(mirror, "enum Sexp { Bool(bool), Nil, Byte(u8) }");
    tree.run("dev").ends(1, &refusal);
    tree.write(mirror, &rust("Byte(u8),"));
    tree.run("dev").ends(0, &[STAGE0]);
}

#[test]
fn it_shows_warnings_and_what_defeats_the_cache() {
    let report = "warning[unused]: idle\n\n  1.0 ms  2.0 MB  read\n  \
                  callers of `when` are not cached: it can reach the C function `llrt_new`\n";
    let hook = r#"[ "$phase" = nothing ] && [ -e report ] && cat report >&2"#;
    let tree = verified(&with_hook("before", hook), &[]);
    assert!(!tree.run("dev").stdout.contains("note:"));
    tree.write("report", report);
    tree.run("dev").ends(
        0,
        &[
            "warning[unused]: idle\nnote: `cargo xtask test` fails on these",
            "can reach the C function `llrt_new`\n",
            "list it in llrl-src/compiler/cache/effects.llrl",
        ],
    );
}

#[test]
fn it_runs_snapshots() {
    let tree = Sandbox::new(COMPILER);
    tree.write("tests/snapshots/typed/one.llrl", "");
    tree.write("tests/snapshots/typed/one.expected", "other\n");
    tree.run("dev typed/one").ends(1, &["-other\n+typed\n"]);
    Run::of(tree.command("dev typed/one").env("LLRL_BLESS", "1")).ends(0, &["1 passed"]);
    assert_eq!(tree.read("tests/snapshots/typed/one.expected"), "typed\n");
}

#[test]
fn the_pass_in_which_the_twins_differ_is_the_first_to_port() {
    let modules = ["resolve/pattern", "lower/late", "lower/early"];
    let files = modules.map(tree::twin_files);
    let empty: Vec<_> = files.iter().flatten().map(|it| (it.as_str(), "")).collect();
    let tree = verified(COMPILER, &empty);
    tree.write("tests/cases/one.llrl", "#!/bin/sh\nexit\n;; exit: 0\n");
    tree.write(&files[2][1], "edited");
    tree.run("dev one")
        .ends(0, &["the twins agree on these cases", "early.llrl -> "]);

    // Files that only one twin has are never named.
    tree.write("llrl-src/compiler/resolve/state.llrl", "edited");
    tree.write("rust-stage0/src/resolve/mod.rs", "edited");

    // Both of these files have been touched, but the port is wrong.
    files[1].iter().for_each(|file| tree.write(file, "edited"));
    tree.write(ENTRY, &drifting());
    let [rust, llrl] = &files[1];
    let first =
        format!("still to port to stage 0:\n  {llrl} -> {rust}\n  llrl-src/compiler/lower/early");
    tree.run("dev one").ends(
        0,
        &[
            "differ on tests/cases/one.llrl",
            "first in pass late",
            &first,
        ],
    );

    let refusal = r#"[ "$entry" = one.llrl ] && { echo 'error[syntax]: new' >&2; exit 1; }"#;
    tree.script("rust-stage0/main", &with_hook("before", refusal));
    tree.write(&files[0][1], "edited");
    let first = "still to port to stage 0:\n  llrl-src/compiler/resolve/pattern.llrl";
    let run = tree.run("dev one");
    run.ends(0, &["first in pass resolved", first]);
    assert!(!run.stdout.contains("/state.") && !run.stdout.contains("/mod."));

    // An error with a code of `resolve` may come from a later pass, as for an unknown builtin op.
    let refusal = r#"case $entry:$phase in one.llrl:late | one.llrl:lowered | one.llrl:llvm-ir)
                       echo 'error[unresolved]: no such op' >&2; exit 1 ;; esac"#;
    tree.script("rust-stage0/main", &with_hook("before", refusal));
    tree.run("dev one")
        .ends(0, &["the diagnostics differ\n  first in pass late"]);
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
    tree.write(
        "llrl-src/compiler/lower/alone.llrl",
        "; A table for the cache. It has\n; no twin.\n",
    );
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
