//! The cache of `llrl`: it never changes a result, and it keeps what it may.

use llrl_bootstrap::files;
use llrl_tests::{Run, Scratch, llrl};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

const MAIN: &str = r#"(import "~/macros" _)
(import "~/shapes" _)
(import "~/bystander" _)
(println! (greeting) " " square " " (answer))
($when ($feature "loud") (println! "!"))
"#;
const MACROS: &str = r#"(export greeting)
(macro (greeting _) (ok (s:string "hello")))
"#;
const SHAPES: &str = r#"(export square Display.Shape)
(value-data Shape square)
(instance Display.Shape (Display Shape)
  (function (display! out _) (display! out "square")))
"#;
const BYSTANDER: &str = "(export answer)\n(function (answer) {(-> I32)} 42)\n";

const READS_A_FILE: &str = r#"(import "std/io" _)
(export greeting)
(macro (greeting _)
  @let1 data (result/map string/unsafe-from-array (with-file! "data" "r" read-bytes-to-end!))
  (ok (s:string (result/unwrap "nothing" data))))
"#;

fn project(macros: &str) -> Scratch {
    Scratch::with(&[
        ("main.llrl", MAIN),
        ("macros.llrl", macros),
        ("shapes.llrl", SHAPES),
        ("bystander.llrl", BYSTANDER),
    ])
}

fn command(scratch: &Scratch, words: &[&str]) -> Command {
    let mut command = scratch.command(llrl().path);
    command.args(words);
    command
}

/// What the program prints, and how many modules, and functions or LLVM's units, had to be compiled for it.
fn build(scratch: &Scratch, flags: &[&str]) -> (String, usize, usize) {
    let run = Run::of(command(scratch, flags).args(["--timings", "-o", "app", "main.llrl"]));
    run.succeeds();
    let numbers = |what: &str| {
        let line = run.stderr.lines().find(|line| line.ends_with(what))?;
        Some(line.split(' ').flat_map(str::parse).collect::<Vec<usize>>())
    };
    let missed = |what: &str| numbers(what).map(|numbers| numbers[1] - numbers[0]);
    let code = missed("units cached").unwrap_or_else(|| numbers("functions compiled").unwrap()[0]);
    let output = scratch.run("app", &[]).succeeds().to_owned();
    (output, missed("modules cached").unwrap(), code)
}

fn uncached_executable(scratch: &Scratch, flags: &[&str]) -> Vec<u8> {
    Run::of(command(scratch, flags).args(["--no-cache", "-o", "plain", "main.llrl"])).succeeds();
    scratch.read("plain")
}

fn entries(scratch: &Scratch) -> Vec<PathBuf> {
    files::list(&scratch.path("../cache/entries")).unwrap()
}

/// The compiler does not vouch for a file that changed just before it started.
fn let_files_settle() {
    std::thread::sleep(Duration::from_millis(100));
}

#[test]
fn cold_warm_and_disabled_give_the_same_bytes() {
    let scratch = project(MACROS);
    uncached_executable(&scratch, &[]);
    assert!(!scratch.path("../cache").exists());
    for flags in [&[][..], &["-O"], &["-g"], &["-bllvm"]] {
        let expected = uncached_executable(&scratch, flags);
        assert_ne!(build(&scratch, flags).2, 0, "{flags:?} is new to the cache");
        assert!(scratch.read("app") == expected);
        assert_eq!(build(&scratch, flags), ("hello square 42\n".into(), 0, 0));
        assert!(scratch.read("app") == expected);
    }
}

#[test]
fn an_edit_reaches_importers_only_through_a_macro_or_the_interface() {
    let scratch = project(MACROS);
    build(&scratch, &[]);
    scratch.write("macros.llrl", MACROS.replace("hello", "howdy"));
    assert_eq!(build(&scratch, &[]), ("howdy square 42\n".into(), 2, 0));
    scratch.write("shapes.llrl", SHAPES.replace("\"square\"", "\"circle\""));
    assert_eq!(build(&scratch, &[]), ("howdy circle 42\n".into(), 1, 1));
    scratch.write("bystander.llrl", BYSTANDER.replace("I32", "I64"));
    assert_eq!(build(&scratch, &[]).1, 2);
    scratch.write("main.llrl", format!("{MAIN}; A comment.\n"));
    assert_eq!(build(&scratch, &[]), ("howdy circle 42\n".into(), 1, 0));
    assert_eq!(build(&scratch, &["-f", "loud"]).0, "howdy circle 42\n!\n");
}

#[test]
fn an_edit_with_optimisation_leaves_most_units_alone() {
    const FUNCTIONS: usize = 120;
    let scratch = project(MACROS);
    let names = Vec::from_iter((0..FUNCTIONS).map(|number| format!("f{number}")));
    let sum = |terms: usize| " (/ 7 (+ n 1))".repeat(terms);
    let define = |name: &String| format!("(function ({name} n) {{(-> I32 I32)}} (+{}))", sum(20));
    let others = String::from_iter(names.iter().map(define));
    let main = format!(
        "(import \"~/first\" first) {others}
        (println! (it/sum (it/map (^1 (%1 6)) (array first {}))))",
        names.join(" ")
    );
    scratch.write("main.llrl", main);
    let with_terms = |terms| {
        let first = format!(
            "(export first) (function (first n) {{(-> I32 I32)}} (+{}))",
            sum(terms)
        );
        scratch.write("first.llrl", first);
        let (output, _, units) = build(&scratch, &["-O"]);
        assert_eq!(output, format!("{}\n", FUNCTIONS * 20 + terms));
        units
    };
    assert!(with_terms(2) > 4);
    // The first function in the order of symbols grows by half a unit.
    assert!(with_terms(120) <= 2);
    assert_eq!(scratch.read("app"), uncached_executable(&scratch, &["-O"]));
}

#[test]
fn an_optimised_output_is_not_up_to_date_with_another_linker() {
    let scratch = project(MACROS);
    let path = std::env::var("PATH").unwrap();
    let path = format!("{}:{path}", scratch.path("tools").display());
    let words = ["-O", "-o", "app", "main.llrl"];
    let run = || Run::of(command(&scratch, &words).env("PATH", &path));
    let_files_settle();
    run().succeeds();
    std::fs::create_dir(scratch.path("tools")).unwrap();
    std::os::unix::fs::symlink("/bin/false", scratch.path("tools/cc")).unwrap();
    assert!(run().stderr.contains("linking failed"));
}

#[test]
fn an_edit_reaches_macros_through_unchanged_modules() {
    let macros = r#"(import "~/middle" word) (export greeting) (macro (greeting _) (ok word))"#;
    let scratch = project(macros);
    scratch.write("middle.llrl", r#"(import "~/deep" word) (export word)"#);
    for word in ["one", "two", "one"] {
        scratch.write(
            "deep.llrl",
            format!("(export word) (function word '\"{word}\")"),
        );
        assert_eq!(build(&scratch, &[]).0, format!("{word} square 42\n"));
    }
}

#[test]
fn modules_are_reused_in_another_order() {
    let scratch = project(MACROS);
    build(&scratch, &[]);
    let imports = r#"(import "std/ord-map") (import "~/bystander") (import "~/shapes")"#;
    scratch.write("main.llrl", format!("{imports}\n{MAIN}"));
    build(&scratch, &["-g"]);
    assert!(scratch.read("app") == uncached_executable(&scratch, &["-g"]));
}

#[test]
fn a_file_that_a_macro_reads_or_misses_is_an_input() {
    let scratch = project(READS_A_FILE);
    for content in [None, Some("first"), Some("other"), None] {
        match content {
            Some(content) => scratch.write("data", content),
            None => files::remove(&scratch.path("data")).unwrap(),
        }
        let_files_settle();
        let expected = format!("{} square 42\n", content.unwrap_or("nothing"));
        let flags = ["--dep-file", "app.d"];
        assert_eq!(build(&scratch, &flags).0, expected);
        let dependencies = scratch.read("app.d");
        assert_eq!(build(&scratch, &flags), (expected, 0, 0));
        assert_eq!(scratch.read("app.d"), dependencies);
    }
}

#[test]
fn a_folder_that_a_macro_lists_is_an_input() {
    let scratch = project(
        r#"(import "std/io" _) (export greeting)
        (macro (greeting _)
          @let1 (join folder) (ok (string/join "+" (directory/entries! folder)))
          (ok (s:string (result/unwrap "" (with-directory! "data" join)))))"#,
    );
    for (name, listing) in [("data/a", "a"), ("data/b", "a+b")] {
        scratch.write(name, "");
        let_files_settle();
        assert_eq!(build(&scratch, &[]).0, format!("{listing} square 42\n"));
        assert_eq!(build(&scratch, &[]).1, 0);
    }
}

#[test]
fn a_macro_with_other_effects_runs_every_time() {
    let effects = [
        r#"(getenv "HOME")"#,
        "(time)",
        r#"(print! "")"#,
        r#"(with-file! "made" "w" (^1 (ok %1)))"#,
        r#"(with-file! "/dev/null" "r" read-bytes-to-end!)"#,
    ];
    let scratch = project(MACROS);
    for effect in effects {
        let imports = r#"(import "std/io" _) (import "std/system" getenv time)"#;
        let body = MACROS.replace("(ok (s:", &format!("{effect} (ok (s:"));
        scratch.write("macros.llrl", format!("{imports}\n{body}"));
        build(&scratch, &[]);
        assert_eq!(build(&scratch, &[]).1, 1, "{effect}");
    }
}

#[test]
fn an_importer_follows_a_module_that_is_never_cached() {
    let scratch =
        project(r#"(import "~/setting" _) (export greeting) (function (greeting) (word))"#);
    let setting = r#"(import "std/system" getenv) (export word)
        (macro (word s) (ok (s:string (option/force (getenv "WORD")))))"#;
    scratch.write("setting.llrl", setting);
    for word in ["one", "two", "two"] {
        let run = Run::of(command(&scratch, &["main.llrl"]).env("WORD", word));
        assert_eq!(run.succeeds(), format!("{word} square 42\n"));
    }
}

#[test]
fn diagnostics_about_cached_modules_are_the_same() {
    let scratch = Scratch::with(&[
        ("main.llrl", "(import \"~/endless\" grow)\n(grow 1)\n"),
        (
            "endless.llrl",
            "(export grow)\n(function (grow x) {(forall A) (-> A unit)}\n  (|> (some x) grow))\n",
        ),
    ]);
    let cold = scratch.compile(&llrl(), &["main.llrl"]);
    cold.fails(1, "in the expansion of `|>`");
    assert_eq!(scratch.compile(&llrl(), &["main.llrl"]), cold);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    for damage in ["a flipped bit", "half", "nothing", "the next entry"] {
        let scratch = project(MACROS);
        let cold = build(&scratch, &[]);
        let expected = scratch.read("app");
        let paths = entries(&scratch);
        let contents: Vec<_> = paths.iter().map(|it| files::read(it).unwrap()).collect();
        for (index, path) in paths.iter().enumerate() {
            let mut bytes = contents[index].clone();
            let middle = bytes.len() / 2;
            match damage {
                "a flipped bit" => bytes[middle] ^= 1,
                "half" => bytes.truncate(middle),
                "nothing" => bytes.clear(),
                _ => bytes = contents[(index + 1) % paths.len()].clone(),
            }
            std::fs::write(path, bytes).unwrap();
        }
        // `builtin` and the project's four modules have a file each. Those of std share an archive,
        // whose undamaged parts still serve.
        let missed = match damage {
            "a flipped bit" => 6..=6,
            "half" => 7..=cold.1 - 1,
            _ => cold.1..=cold.1,
        };
        let (output, modules, functions) = build(&scratch, &[]);
        assert_eq!((output, functions), (cold.0, cold.2), "{damage}");
        assert!(missed.contains(&modules), "{damage}: {modules}");
        assert!(scratch.read("app") == expected, "{damage}");
        assert_eq!(build(&scratch, &[]).1, 0, "{damage}");
    }
}

#[test]
fn another_compiler_finds_nothing() {
    let scratch = project(MACROS);
    build(&scratch, &[]);
    let other = [files::read(&llrl().path).unwrap(), vec![0]].concat();
    scratch.write("bytes", other);
    // A file that this process had open for writing could not be run yet.
    Run::of(scratch.command("install").args(["bytes", "other"])).succeeds();
    let run = scratch.run("other", &["--timings", "--check", "main.llrl"]);
    run.fails(0, " 0 of ");
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let scratch = project(MACROS);
    scratch.write("a-file", "");
    let run = Run::of(command(&scratch, &["main.llrl"]).env("LLRL_CACHE", "a-file/cache"));
    assert_eq!((run.succeeds(), &run.stderr[..]), ("hello square 42\n", ""));

    let mut full = scratch.command("prlimit");
    full.arg("--fsize=1000").arg(llrl().path);
    assert_eq!(Run::of(full.args(["--check", "main.llrl"])).succeeds(), "");
    let is_draft = |path: &PathBuf| path.extension().is_some();
    assert!(!entries(&scratch).iter().any(is_draft));
    assert_eq!(build(&scratch, &[]).0, "hello square 42\n");
}

#[test]
fn compilers_share_a_cache_while_it_is_trimmed() {
    let scratch = project(MACROS);
    let start = |number: usize| {
        let (feature, output) = (format!("f{}", number % 3), format!("app{number}"));
        command(&scratch, &["-f", &feature, "-o", &output, "main.llrl"])
            .env("LLRL_CACHE_MIB", "1")
            .stdin(Stdio::null())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..6).map(start).collect();
    let expected = uncached_executable(&scratch, &[]);
    for (number, mut child) in children.into_iter().enumerate() {
        assert!(child.wait().unwrap().success());
        assert!(scratch.read(&format!("app{number}")) == expected);
    }
}

#[test]
fn the_size_is_bounded_and_recent_entries_stay() {
    let scratch = project(MACROS);
    let check = |feature: &str| {
        let words = ["--timings", "--check", "-f", feature, "main.llrl"];
        let run = Run::of(command(&scratch, &words).env("LLRL_CACHE_MIB", "4"));
        run.succeeds();
        run.stderr.contains(" 0 of ")
    };
    assert!(check("kept"));
    for feature in ["a", "b", "c", "d", "e", "f", "g", "h"] {
        assert!(check(feature));
        assert!(!check("kept"));
        let sizes = entries(&scratch).into_iter();
        assert!(
            sizes
                .map(|path| path.metadata().unwrap().len())
                .sum::<u64>()
                <= 4 << 20
        );
    }
    assert!(check("a"));
    let run = Run::of(command(&scratch, &["main.llrl"]).env("LLRL_CACHE_MIB", "lots"));
    run.fails(1, "LLRL_CACHE_MIB must be a whole number");
}

#[test]
fn the_environment_chooses_the_folder() {
    let scratch = project(MACROS);
    let choices = [
        ("own", "base", "own"),
        ("", "base", "base/llrl"),
        ("", "", "home/.cache/llrl"),
    ];
    for (own, base, expected) in choices {
        let mut command = command(&scratch, &["--check", "main.llrl"]);
        command.envs([
            ("LLRL_CACHE", own),
            ("XDG_CACHE_HOME", base),
            ("HOME", "home"),
        ]);
        assert!(!scratch.path(expected).exists());
        Run::of(&mut command).succeeds();
        assert!(scratch.path(expected).join("entries").is_dir());
    }
}

#[test]
fn the_tool_shows_the_cache_and_clears_only_its_entries() {
    let scratch = project(MACROS);
    let tool = |words: &[&str]| scratch.compile(&llrl(), &[&["cache"], words].concat());
    assert!(tool(&[]).succeeds().contains("entries  0\n"));
    let cold = build(&scratch, &[]);
    let count = format!("entries  {}\n", entries(&scratch).len());
    assert!(tool(&[]).succeeds().contains(&count));
    scratch.write("../cache/entries/notes.txt", "mine");
    tool(&["clear"]).succeeds();
    assert_eq!(entries(&scratch).len(), 1);
    assert_eq!(scratch.read("../cache/entries/notes.txt"), b"mine");
    assert_eq!(build(&scratch, &[]), cold);
    tool(&["purge"]).fails(1, "`purge`");
}
