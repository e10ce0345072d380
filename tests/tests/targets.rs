//! `--target`. The first tests need no tool of another target. The later ones build and run for the
//! target under test, which `cargo xtask test --target NAME` sets.

use llrl_bootstrap::target::Target;
use llrl_bootstrap::{files, tree};
use llrl_tests::property::agreed;
use llrl_tests::{Run, Scratch, Twin, llrl, root, target, twins};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

const HELLO: (&str, &str) = ("main.llrl", "(println! \"hello\")");

/// A target that is not the host, and the word that chooses it.
fn other() -> (Target, String) {
    let other = Target::ALL.into_iter().find(|it| !it.is_host()).unwrap();
    (other, other.flags().concat())
}

#[test]
fn the_twins_print_the_same_code_for_each_target() {
    let source = files::read(&root().join("tests/cases/runtime/stack-arguments.llrl")).unwrap();
    let scratch = Scratch::default();
    scratch.write("main.llrl", source);
    for target in Target::ALL {
        let words = [
            &format!("--target={target}"),
            "-O",
            "--emit=llvm-ir",
            "main",
        ];
        let run = agreed(&scratch, &words).unwrap();
        assert!(run.succeeds().contains(&target.rust_triple()));
        let has_trampoline = run.stdout.contains("llrt_trampoline");
        assert_eq!(has_trampoline, target == Target::Aarch64);
    }
}

#[test]
fn a_target_or_a_processor_that_does_not_fit_is_refused() {
    let (scratch, (_, flag)) = (Scratch::with(&[HELLO]), other());
    for twin in twins() {
        let run = |words: &[&str]| scratch.compile(&twin, &[words, &["--check", "main"]].concat());
        run(&["--target=arm"]).fails(1, "takes x86_64-linux or aarch64-linux, not `arm`");
        run(&["--target-cpu=native", &flag]).fails(1, "means this machine");
        run(&["--target-cpu=znver4", "--target=aarch64-linux"]).fails(1, ", not `znver4`");
        run(&["--target-cpu=neoverse-n1", "--target=aarch64-linux"]).succeeds();
    }
}

#[test]
fn no_processor_of_aarch64_fuses_a_product_with_a_sum() {
    let source = r#"(import "std/system" time) (println! (+ (* (time) (time)) (time)))"#;
    let (scratch, target) = (
        Scratch::with(&[("main.llrl", source)]),
        "--target=aarch64-linux",
    );
    let refusal = scratch.compile(&llrl(), &[target, "--target-cpu=?", "main"]);
    let names = refusal.stderr.split("one of native, ").nth(1).unwrap();
    for name in names.split(", not").next().unwrap().split(", ") {
        let words = [target, "-O", "--target-cpu", name, "--emit=asm", "main"];
        let run = scratch.compile(&llrl(), &words);
        assert_eq!(run.stderr, "", "{name}");
        assert!(
            run.stdout.contains("fmul") && !run.stdout.contains("fmadd"),
            "{name}"
        );
    }
}

#[test]
fn a_runtime_that_is_missing_or_does_not_fit_is_named() {
    let (other, flag) = other();
    let own = root().join(tree::RUNTIME).display().to_string();
    for twin in twins() {
        let scratch = Scratch::with(&[HELLO]);
        Run::of(
            scratch
                .command("install")
                .arg("-D")
                .arg(twin.path)
                .arg("bin/llrl"),
        )
        .succeeds();
        let build = |words: &[&str]| {
            let mut command = scratch.command(scratch.path("bin/llrl"));
            Run::of(command.args([&flag, "main", "-o", "app"]).args(words))
        };
        build(&[]).fails(1, &format!("install --prefix DIR --with-target {other}`"));
        build(&[]).fails(1, &format!("/work/{}`", other.runtime_path()));
        build(&["--runtime", &own]).fails(1, &format!("is for {}, not for {other}", Target::HOST));
        let older = format!("!<arch>\nllrlfrom {other} 0123456789abcdef\n");
        for archive in ["", &older] {
            scratch.write(&other.runtime_path(), archive);
            build(&[]).fails(1, "does not belong to this compiler");
        }
        assert!(!scratch.path("app").exists());
        build(&["--emit=asm"]).succeeds();
    }
}

#[test]
fn macros_run_on_the_host_and_the_cache_keeps_targets_apart() {
    // `file-status` reads a `struct stat`, whose layout differs between the targets.
    let probe = r#"(import "std/posix" _) (export verdict folder?)
        (function (folder? path) {(-> String Bool)}
          (is? (some file-kind:folder) (option/map file-status/kind (file-status path))))
        (macro (verdict s) (ok (if (folder? ".") '"a folder" '"something else")))"#;
    let main = r#"(import "~/probe" _) (println! (verdict) " " (folder? "."))"#;
    let scratch = Scratch::with(&[("probe.llrl", probe), ("main.llrl", main)]);
    let object = |target: Target, cache: &[&str]| {
        let words = [
            &format!("--target={target}"),
            "--emit=obj",
            "-o",
            "main.o",
            "main",
        ];
        scratch
            .compile(&llrl(), &[&words, cache].concat())
            .succeeds();
        scratch.read("main.o")
    };
    for target in [Target::ALL, Target::ALL].concat() {
        let cached = object(target, &[]);
        assert_eq!(Target::of_executable(&cached), Some(target));
        assert!(cached == object(target, &["--no-cache"]));
    }
    let dump = agreed(&scratch, &[&other().1, "--emit=llvm-ir", "main"]).unwrap();
    assert!(dump.succeeds().contains("a folder"));
    for (twin, flag) in builds() {
        let run = scratch.compile_for_target(&twin, &[flag, "main"]);
        assert_eq!(run.succeeds(), "a folder #t\n");
    }
}

/// Each compiler with a word that chooses its back end.
fn builds() -> [(Twin, &'static str); 3] {
    let first = twins().remove(0);
    [(first, "-bllvm"), (llrl(), "-bchibi"), (llrl(), "-O")]
}

#[test]
fn a_package_keeps_the_program_of_each_target_apart() {
    let scratch = Scratch::default();
    scratch.compile(&llrl(), &["new", "app"]).succeeds();
    let tool = |name: &str, flags: Vec<String>| {
        let mut command = scratch.command(llrl().path);
        let run = Run::of(
            command
                .current_dir(scratch.path("app"))
                .arg(name)
                .args(flags),
        );
        run.succeeds().to_owned()
    };
    tool("build", Vec::new());
    tool("build", target().flags());
    let target_of = |path: &str| Target::of_executable(&scratch.read(path));
    assert_eq!(target_of("app/build/app"), Some(Target::HOST));
    if !target().is_host() {
        assert_eq!(
            target_of(&format!("app/build/{}/app", target())),
            Some(target())
        );
    }
    assert_eq!(tool("run", target().flags()), tool("run", Vec::new()));
    assert!(tool("test", target().flags()).ends_with(" passed, 0 failed\n"));
}

#[test]
fn a_build_without_optimisation_runs_no_other_program() {
    let scratch = Scratch::with(&[HELLO]);
    let mut command = scratch.command(llrl().path);
    command.env("PATH", "").args(target().flags());
    Run::of(command.args(["-o", "app", "main"])).succeeds();
    assert_eq!(Run::of(&mut scratch.on_target("app")).succeeds(), "hello\n");
}

#[test]
fn a_backtrace_has_each_caller_and_its_line() {
    let source = "(function (inner n) {(-> I32 I32)}\n  (if (= n 0) (assert #f \"deep\") n))\n\
                  (function (outer n) {(-> I32 I32)}\n  (+ (inner n) 1))\n(println! (outer 0))";
    let scratch = Scratch::with(&[("main.llrl", source)]);
    for (twin, flag) in builds().into_iter().filter(|it| it.1 != "-O") {
        let words = [flag, "-g", "-o", "app", "main"];
        scratch.compile_for_target(&twin, &words).succeeds();
        let run = Run::of(scratch.on_target("app").env("LLRL_BACKTRACE", "1"));
        run.fails(101, "~/main:outer at main.llrl:4\n");
        run.fails(101, " at main.llrl:5\n");
    }
}

#[test]
fn only_a_closed_standard_stream_ends_the_program() {
    let source = r#"(c-function pipe {(-> (Ptr (: I32 I32)) I32)} "pipe")
        (c-function close {(-> I32 I32)} "close")
        (c-function write {(-> I32 (Ptr U8) U64 I64)} "write")
        (import "std/memory" _)
        (let1 ends (ptr:non-null (: 0 0))
          (pipe ends)
          @with1 (: (let reader) (let writer)) (ptr/load ends)
          (close reader)
          (eprintln! (write writer (string/c-compatible-ptr "x") 1)))
        (while #t (println! "more"))"#;
    let scratch = Scratch::with(&[("main.llrl", source)]);
    scratch
        .compile_for_target(&llrl(), &["-o", "app", "main"])
        .succeeds();
    let mut command = scratch.on_target("app");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGPIPE));
    assert_eq!(output.stderr, b"-1\n");
}
