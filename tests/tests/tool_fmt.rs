//! `llrl fmt` as a command. The layout itself is tested in `llrl-src/tests/tools/fmt.llrl`.

use llrl_bootstrap::process;
use llrl_tests::{Run, Scratch, TIME_LIMIT, llrl};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

const UNTIDY: &str = "( f  a\n\tb )";
const TIDY: &str = "(f a\n  b)\n";

fn fmt(scratch: &Scratch, words: &[&str]) -> Run {
    scratch.compile(&llrl(), &[&["fmt"], words].concat())
}

#[test]
fn a_folder_stands_for_its_visible_sources() {
    let passed_over = ["src/notes.txt", "src/.git/a.llrl", "other/a.llrl"];
    let scratch = Scratch::with(&[("src/z.llrl", UNTIDY), ("src/a b/é.llrl", UNTIDY)]);
    scratch.write("src/tidy.llrl", TIDY);
    for name in passed_over {
        scratch.write(name, UNTIDY);
    }
    symlink("../other", scratch.path("src/link")).unwrap();
    symlink(".", scratch.path("src/loop")).unwrap();

    let check = fmt(&scratch, &["--check", "src"]);
    assert_eq!(check.stdout, "src/a b/é.llrl\nsrc/z.llrl\n");
    assert_eq!(check.status, Some(1));
    assert_eq!(scratch.read("src/z.llrl"), UNTIDY.as_bytes());

    assert_eq!(fmt(&scratch, &["src"]).succeeds(), "");
    assert_eq!(scratch.read("src/a b/é.llrl"), TIDY.as_bytes());
    assert_eq!(fmt(&scratch, &["--check", "src"]).succeeds(), "");
    for name in passed_over {
        assert_eq!(scratch.read(name), UNTIDY.as_bytes(), "{name}");
    }
}

#[test]
fn a_file_is_replaced_with_its_mode_and_links_and_only_if_it_changes() {
    let scratch = Scratch::with(&[("script", UNTIDY), ("tidy.llrl", TIDY)]);
    fs::set_permissions(scratch.path("script"), Permissions::from_mode(0o773)).unwrap();
    symlink("script", scratch.path("link.llrl")).unwrap();
    let status = |name| fs::symlink_metadata(scratch.path(name)).unwrap();
    let before = [status("script").ino(), status("tidy.llrl").ino()];
    fmt(&scratch, &["."]).succeeds();
    assert_eq!(scratch.read("script"), TIDY.as_bytes());
    assert_eq!(status("script").mode() & 0o7777, 0o773);
    assert!(status("link.llrl").is_symlink());
    assert_ne!(status("script").ino(), before[0]);
    assert_eq!(status("tidy.llrl").ino(), before[1]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let source = UNTIDY.repeat(1000);
    let scratch = Scratch::with(&[("a.llrl", &source)]);
    let mut command = scratch.command("sh");
    command.args(["-c", "ulimit -f 1; exec \"$0\" fmt a.llrl"]);
    Run::of(command.arg(llrl().path)).fails(1, "cannot write `a.llrl`");
    assert_eq!(scratch.read("a.llrl"), source.as_bytes());
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_faulty_file_is_left_alone_and_the_others_are_formatted() {
    let scratch = Scratch::with(&[("a.llrl", "\n  (f  a"), ("c.llrl", UNTIDY)]);
    scratch.write("b.llrl", b"  \"\xff\"");
    let run = fmt(&scratch, &["missing", "."]);
    for fault in ["cannot read `missing`", "a.llrl:2:3", "not UTF-8"] {
        run.fails(1, fault);
    }
    assert_eq!(scratch.read("a.llrl"), b"\n  (f  a");
    assert_eq!(scratch.read("b.llrl"), b"  \"\xff\"");
    assert_eq!(scratch.read("c.llrl"), TIDY.as_bytes());
}

#[test]
fn a_dash_is_standard_input() {
    let scratch = Scratch::default();
    let pipe = |input: &str| -> Run {
        let mut command = scratch.command(llrl().path);
        let output = process::capture(command.args(["fmt", "-"]), input.as_bytes(), TIME_LIMIT);
        output.unwrap().into()
    };
    assert_eq!(pipe(UNTIDY).succeeds(), TIDY);
    let faulty = pipe("a )");
    faulty.fails(1, "<stdin>:1:3");
    assert_eq!(faulty.stdout, "");
}

#[test]
fn the_command_line_is_explained() {
    let scratch = Scratch::default();
    fmt(&scratch, &[]).fails(1, "no file or folder was given");
    fmt(&scratch, &["--chek", "."]).fails(1, "unknown option `--chek`");
    let help = scratch.compile(&llrl(), &["--help"]);
    let (_, tools) = help.succeeds().rsplit_once("\n\n").unwrap();
    assert!(tools.contains("  fmt "), "{tools}");
    for tool in tools
        .lines()
        .filter_map(|row| row.split_whitespace().next())
    {
        let usage = scratch.compile(&llrl(), &[tool, "--help"]);
        let (usage, _) = usage.succeeds().split_once("\n\n").unwrap();
        assert!(usage.starts_with("usage: ") && usage.contains(&format!(" llrl {tool} ")));
    }
}
