//! The compilers as commands: options, entries, outputs, processes and signals.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use llrl_tests::{Run, Scratch, Twin, twins};

/// A program without std, which builds quickly.
fn bare(body: &str) -> String {
    format!(
        r#"(no-implicit-std)
(import "builtin" _)
(c-function puts {{(-> String I32)}} "puts")
(c-function fflush {{(-> U64 I32)}} "fflush")
(c-function raise {{(-> I32 I32)}} "raise")
(c-function pause {{(-> I32)}} "pause")
(c-function exit {{(-> I32 unit)}} "exit")
{body}
"#
    )
}

fn says(text: &str) -> String {
    bare(&format!("(puts \"{text}\")"))
}

/// Runs `check` for each twin, in a new folder whose `main.llrl` prints `hello`.
fn for_each_twin(check: impl Fn(&Twin, &Scratch)) {
    for twin in twins() {
        check(&twin, &Scratch::with(&[("main.llrl", &says("hello"))]));
    }
}

fn names_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// The compiler, with its temporary files in the folder `tmp`.
fn with_own_tmp(twin: &Twin, scratch: &Scratch) -> Command {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(&twin.path);
    command.env("TMPDIR", scratch.path("tmp"));
    command
}

#[test]
fn help_and_version() {
    for_each_twin(|twin, scratch| {
        let version = scratch.compile(twin, &["-V"]);
        let expected = format!(" {}\n", env!("CARGO_PKG_VERSION"));
        assert!(version.succeeds().ends_with(&expected), "{version:?}");
        assert!(
            scratch
                .compile(twin, &["main", "--help"])
                .succeeds()
                .contains("--dep-file FILE")
        );
    });
}

#[test]
fn bad_command_lines_are_explained() {
    let faults = [
        ("", "no source file was given"),
        ("main --fast", "unknown option `--fast`"),
        ("main -Oé", "unknown option `-é`"),
        ("main -o", "`-o` needs a value"),
        ("main --output=", "`--output` needs a value"),
        ("main -c -lz", "as in `-c=-lz`"),
        ("main -o a -o b", "`-o` may be given only once"),
        ("main --check=yes", "`--check` takes no value"),
        ("main --emit all", "`--emit` takes read, expanded,"),
        ("main --check --emit read", "only one `--check` or `--emit`"),
        ("main --check -- x", "there is no program to run"),
        ("main -j0", "`-j` takes a whole number from 1, not `0`"),
        (
            "main --macro-timeout 1.5",
            "a whole number from 0, not `1.5`",
        ),
        ("main --macro-timeout=4294967296", "a whole number from 0"),
        ("main -b gcc", "default, llvm or chibi, not `gcc`"),
        ("main --error-format xml", "human or json, not `xml`"),
        ("main -p a:b:c", "DIR or NAME:DIR"),
        ("main -p ..", "`..` cannot name a package"),
        ("main -p std:x", "already a package named `std`"),
        ("main -p x/geo/ -p geo:y", "already a package named `geo`"),
        ("app/", "`app/` is not the name of a source file"),
        (
            "main ../other",
            "`../other` is outside the package of `main`",
        ),
    ];
    for_each_twin(|twin, scratch| {
        for (line, message) in faults {
            let words: Vec<_> = line.split_whitespace().collect();
            scratch.compile(twin, &words).fails(1, message);
        }
    });
}

#[test]
fn values_may_be_attached_and_flags_joined() {
    for_each_twin(|twin, scratch| {
        assert_eq!(
            scratch.compile(twin, &["-Orofirst", "main"]).succeeds(),
            "hello\n"
        );
        assert_eq!(
            scratch
                .compile(twin, &["main", "-O", "--output=second"])
                .succeeds(),
            ""
        );
        assert!(scratch.read("first") == scratch.read("second"));
    });
}

#[test]
fn chibi_is_unoptimised_and_stage_0_says_that_it_lacks_it() {
    for_each_twin(|twin, scratch| {
        let run = scratch.compile(twin, &["-O", "-bchibi", "main", "-oa"]);
        run.succeeds();
        assert_eq!(run.stderr.contains("unoptimised"), twin.name == "llrl0");
        scratch.compile(twin, &["main", "-ob"]).succeeds();
        assert!(scratch.read("a") == scratch.read("b"));
    });
}

#[test]
fn each_processor_that_is_offered_is_known_to_llvm() {
    for_each_twin(|twin, scratch| {
        let refusal = scratch.compile(twin, &["--target-cpu", "pentium9", "main"]);
        refusal.fails(1, ", not `pentium9`");
        let names = refusal.stderr.split("one of ").nth(1).unwrap();
        for name in names.split(", not").next().unwrap().split(", ") {
            let run = scratch.compile(
                twin,
                &["-bllvm", "--target-cpu", name, "--emit=asm", "main"],
            );
            assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{name}");
        }
    });
}

#[test]
fn a_loop_over_vectors_is_vectorised_for_the_processor() {
    for_each_twin(|twin, scratch| {
        let source = r#"(import "std/system" args)
            (function (scale! to from count) {(-> (Vector F32) (Vector F32) U64 unit)}
              (for i (iterator/range 0 count 1) (set! to[i] (* (get from[i]) 3))))
            (let* ([count (array/length (args))] [to (vector/new 1 count)])
              (scale! to (vector/new 2 count) count)
              (println! (debug to)))"#;
        scratch.write("loop.llrl", source);
        let product = |cpu: &str| {
            let run = scratch.compile(
                twin,
                &[
                    "-O",
                    "--target=x86_64-linux",
                    "--target-cpu",
                    cpu,
                    "--emit=asm",
                    "loop",
                ],
            );
            let line = run.succeeds().lines().find(|line| line.contains("mulps"));
            line.unwrap().to_owned()
        };
        assert!(product("x86-64").contains("%xmm"));
        assert!(product("x86-64-v3").contains("%ymm"));
    });
}

#[test]
fn entries_as_people_type_them() {
    for_each_twin(|twin, scratch| {
        scratch.write("my app/größe v1.2.llrl", bare("(import \"~/main\")"));
        scratch.write("my app/main.llrl", says("inner"));
        let absolute = scratch.path("my app/größe v1.2.llrl");
        let output = |folder: &str, words: &[&str]| {
            let mut command = scratch.command(&twin.path);
            Run::of(command.current_dir(scratch.path(folder)).args(words))
                .succeeds()
                .to_string()
        };
        for entry in [
            "my app/größe v1.2",
            "./my app//größe v1.2.llrl",
            "../work/my app/größe v1.2",
            absolute.to_str().unwrap(),
        ] {
            assert_eq!(output("", &[entry]), "hello\n", "{entry}");
        }
        // Outside the root, the entry's own folder becomes the root.
        fs::create_dir(scratch.path("elsewhere")).unwrap();
        assert_eq!(output("elsewhere", &["../my app/größe v1.2"]), "inner\n");
        assert_eq!(
            output("elsewhere", &["--root", "..", "../my app/größe v1.2"]),
            "hello\n"
        );
        assert_eq!(
            output("elsewhere", &["--root", "..", "my app/größe v1.2"]),
            "hello\n"
        );
        assert_eq!(
            output("", &["my app/main", "main", "./main.llrl"]),
            "inner\nhello\n"
        );
        scratch
            .compile(twin, &["absent"])
            .fails(1, "`absent.llrl` does not exist");
    });
}

#[test]
fn a_script_needs_no_extension() {
    for_each_twin(|twin, scratch| {
        scratch.write("tool", format!("#!/usr/bin/env llrl\n{}", says("script")));
        assert_eq!(scratch.compile(twin, &["./tool"]).succeeds(), "script\n");
        scratch
            .compile(twin, &["tool", "-o", "tool"])
            .fails(1, "it is a source file");
    });
}

#[test]
fn the_program_gives_the_status_and_gets_the_arguments() {
    for_each_twin(|twin, scratch| {
        scratch.write("exits.llrl", bare("(exit 7)"));
        assert_eq!(scratch.compile(twin, &["exits"]).status, Some(7));
        scratch.write("dies.llrl", bare("(raise 9)"));
        assert_eq!(scratch.compile(twin, &["dies"]).status, Some(128 + 9));
        scratch.write(
            "echo.llrl",
            "(import \"std/system\" args) (println! (debug (args)))",
        );
        let run = scratch.compile(twin, &["echo", "-o", "echo", "--", "-o", "$x y", ""]);
        assert_eq!(run.succeeds(), "(array \"-o\" \"$x y\" \"\")\n");
    });
}

#[test]
fn faults_of_the_surroundings_are_clear_errors() {
    for_each_twin(|twin, scratch| {
        let missing = "error[io]: cannot write `absent/a`: No such file or directory\n";
        scratch
            .compile(twin, &["main", "-o", "absent/a"])
            .fails(1, missing);
        scratch
            .compile(twin, &["main", "-o", "."])
            .fails(1, "`.`: Is a directory\n");
        let compile_with = |name, value| {
            Run::of(
                scratch
                    .command(&twin.path)
                    .args(["-bllvm", "main"])
                    .env(name, value),
            )
        };
        compile_with("PATH", "absent").fails(1, "error[link]: cannot run `cc`: No such file");
        compile_with("TMPDIR", "absent")
            .fails(1, "folder in `absent`: No such file or directory\n");
        assert_eq!(names_in(scratch, ""), ["main.llrl"]);
    });
}

#[test]
fn a_write_that_fails_leaves_the_old_output() {
    for_each_twin(|twin, scratch| {
        scratch.write("main.llrl", says(&"long ".repeat(1000)));
        scratch.write("dump", "old");
        let mut limited = scratch.command("sh");
        limited.args(["-c", "ulimit -f 1; exec \"$0\" --emit read main -o dump"]);
        Run::of(limited.arg(&twin.path)).fails(1, "cannot write `dump`: File too large");
        assert_eq!(scratch.read("dump"), b"old");
        assert_eq!(names_in(scratch, ""), ["dump", "main.llrl"]);
    });
}

#[test]
fn sources_are_never_overwritten() {
    for_each_twin(|twin, scratch| {
        scratch.write("unused.llrl", "");
        scratch.write("extra.c", "");
        symlink("main.llrl", scratch.path("link")).unwrap();
        for output in [
            "-omain.llrl",
            "-olink",
            "-ounused.llrl",
            "-o./extra.c",
            "--dep-file=link",
        ] {
            scratch
                .compile(twin, &["main", "-cextra.c", output])
                .fails(1, "it is a source file");
        }
        assert_eq!(scratch.read("main.llrl"), says("hello").as_bytes());
    });
}

#[test]
fn c_sources_are_linked_in() {
    for_each_twin(|twin, scratch| {
        scratch.write("my code.c", "int answer(void) { return ANSWER; }");
        scratch.write(
            "main.llrl",
            bare("(c-function answer {I32} \"answer\") (exit answer)"),
        );
        let run = scratch.compile(twin, &["main", "-c", "my code.c", "-c-DANSWER=42"]);
        assert_eq!(run.status, Some(42), "{run:?}");
    });
}

#[test]
fn nothing_stays_behind() {
    for_each_twin(|twin, scratch| {
        Run::of(with_own_tmp(twin, scratch).arg("main")).succeeds();
        Run::of(with_own_tmp(twin, scratch).args(["main", "-oa", "-c-labsent"]))
            .fails(1, "error[link]");
        assert_eq!(names_in(scratch, "tmp"), [""; 0]);
        assert_eq!(names_in(scratch, ""), ["main.llrl", "tmp"]);
    });
}

#[test]
fn a_signal_ends_the_children_and_removes_the_temporary_files() {
    for_each_twin(|twin, scratch| {
        scratch.write("main.llrl", bare("(puts \"waiting\") (fflush 0) (pause)"));
        // A linker that tells us when it runs, through a pipe that the compiler leaves alone.
        scratch.write("bin/cc", "#!/bin/sh\necho waiting >&3\nexec sleep 600\n");
        fs::set_permissions(scratch.path("bin/cc"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(scratch.path("tmp")).unwrap();
        for start in ["", "PATH=bin:$PATH"] {
            let mut command = scratch.command("sh");
            let script = format!("{start} TMPDIR=tmp exec \"$0\" main 3>&1");
            command
                .args(["-c", &script])
                .arg(&twin.path)
                .stdout(Stdio::piped());
            let mut compiler = command.spawn().unwrap();
            let mut lines = BufReader::new(compiler.stdout.take().unwrap()).lines();
            assert_eq!(lines.next().unwrap().unwrap(), "waiting");
            assert_eq!(names_in(scratch, "tmp").len(), 1);

            let pid = compiler.id().to_string();
            Run::of(Command::new("sh").args(["-c", "kill -TERM $0", &pid])).succeeds();
            assert_eq!(compiler.wait().unwrap().signal(), Some(15));
            assert_eq!(names_in(scratch, "tmp"), [""; 0]);
            // The pipe ends only when no child holds it any more.
            let (sender, receiver) = std::sync::mpsc::channel();
            std::thread::spawn(move || sender.send(lines.next().is_none()));
            assert_eq!(receiver.recv_timeout(llrl_tests::TIME_LIMIT), Ok(true));
        }
    });
}

const READING_MACRO: &str = r#"(import "std/io" with-file!)
(export file-text)
(macro (file-text s)
  (println! "reading")
  (ok (s:string (result/force (with-file! "a $b #c.txt" "r" read-string-to-end!)))))
"#;

fn write_reading_program(scratch: &Scratch) {
    scratch.write("my lib/read.llrl", READING_MACRO);
    scratch.write("a $b #c.txt", "first");
    scratch.write("main.llrl", "(import \"lib/read\" _) (print! (file-text))");
}

#[test]
fn a_dump_has_none_of_what_macros_print() {
    for_each_twin(|twin, scratch| {
        write_reading_program(scratch);
        let run = scratch.compile(twin, &["-plib:my lib", "--emit", "expanded", "main"]);
        assert!(run.succeeds().contains("\"first\"") && !run.stdout.contains("reading"));
        assert_eq!(run.stderr, "reading\n");
    });
}

#[test]
fn make_follows_the_dependency_file() {
    for_each_twin(|twin, scratch| {
        write_reading_program(scratch);
        let recipe = "\"$$LLRL\" '-plib:my lib' main -o app --dep-file app.d";
        scratch.write("Makefile", format!("app:\n\t{recipe}\n-include app.d\n"));
        let make =
            |words: &[&str]| Run::of(scratch.command("make").env("LLRL", &twin.path).args(words));
        make(&[]).succeeds();
        assert_eq!(scratch.run("app", &[]).succeeds(), "first");
        for input in ["main.llrl", "my lib/read.llrl", "a $b #c.txt"] {
            let file = fs::File::open(scratch.path(input)).unwrap();
            assert_eq!(make(&["--question"]).status, Some(0), "before {input}");
            file.set_modified(SystemTime::now() + Duration::from_secs(3600))
                .unwrap();
            assert_eq!(make(&["--question"]).status, Some(1), "after {input}");
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(3600))
                .unwrap();
        }
    });
}

#[test]
fn the_number_of_workers_never_changes_the_output() {
    for_each_twin(|twin, scratch| {
        let function =
            |n| format!("(function (f{n}) (puts \"{n}\") (puts \"a\") (puts \"b\")) (f{n})\n");
        scratch.write(
            "main.llrl",
            bare(&(0..4000).map(function).collect::<String>()),
        );
        let text = scratch.compile(twin, &["main", "--emit", "llvm-ir"]);
        assert!(
            text.succeeds().contains("; unit-3\n"),
            "too few units to share out"
        );
        scratch.compile(twin, &["main", "-j1", "-oone"]).succeeds();
        scratch
            .compile(twin, &["main", "-j3", "-othree"])
            .succeeds();
        assert!(scratch.read("one") == scratch.read("three"));
    });
}

#[test]
fn timings_go_to_standard_error() {
    for_each_twin(|twin, scratch| {
        for flag in ["--timings", "-v"] {
            let run = scratch.compile(twin, &["main", flag]);
            assert_eq!(run.succeeds(), "hello\n");
            assert!(run.stderr.contains(" MB  link\n") && run.stderr.ends_with(" MB  total\n"));
        }
    });
}

#[test]
fn timings_give_each_pass_its_time_and_allocation() {
    for_each_twin(|twin, scratch| {
        scratch.write("main.llrl", "(println! (* 6 7))");
        let words = [
            "main",
            "-O",
            "--no-cache",
            "--timings",
            "--error-format=json",
        ];
        let run = scratch.compile(twin, &words);
        run.succeeds();
        let parse = |line| serde_json::from_str(line).unwrap();
        let mut rows: Vec<serde_json::Value> = run.stderr.lines().map(parse).collect();
        let total = rows.pop().unwrap();
        let sum: u64 = rows.iter().map(|row| row["bytes"].as_u64().unwrap()).sum();
        assert_eq!(
            (&total["pass"], &total["bytes"]),
            (&"total".into(), &sum.into())
        );
        for pass in [
            "read",
            "expand",
            "resolve",
            "types",
            "compile macros",
            "specialize",
            "inline",
        ] {
            let row = rows.iter().find(|row| row["pass"] == pass).expect(pass);
            assert!(row["nanoseconds"].as_u64() > Some(0), "{row}");
        }
        let types = rows.iter().find(|row| row["pass"] == "types").unwrap();
        assert!(types["bytes"].as_u64() > Some(10_000), "{types}");
    });
}
