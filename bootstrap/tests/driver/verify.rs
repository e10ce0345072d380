//! `verify`.

use crate::TOP;
use crate::{COMPILER, ENTRY, Run, Sandbox, with_hook};
use llrl_bootstrap::default_path::operations::TABLE;
use llrl_bootstrap::release::archive;
use llrl_bootstrap::target::Target;
use llrl_bootstrap::tree::Tree;
use serde_json::{Value, json};
use std::process::Command;

/// Written by a real bootstrap of the first release. Never regenerate it.
const FORMAT_1: &str = include_str!("../fixtures/manifest-format-1.json");

/// The same, of release 0.1.0.
const FORMAT_2: &str = include_str!("../fixtures/manifest-format-2.json");

/// A tree, and the manifest of its bootstrap.
struct Built(Sandbox, Value);

impl Built {
    fn new() -> Built {
        let tree = Sandbox::new(COMPILER);
        tree.write("bootstrap/src/main.rs", "a driver");
        tree.build("bootstrap").ends(0, &[]);
        let manifest = tree.manifest();
        Built(tree, manifest)
    }

    fn verify_altered(&self, alter: impl FnOnce(&mut Value)) -> Run {
        let mut manifest = self.1.clone();
        alter(&mut manifest);
        self.0.write("theirs.json", &manifest.to_string());
        self.0.build("verify theirs.json")
    }

    /// Takes a fixture to `verified`. Each verdict quotes a field of it, which then gets our value.
    fn walk(&self, fixture: &str, format: u64, steps: &[(&str, &str)]) {
        let Built(tree, ours) = self;
        let mut ours = ours.clone();
        let sources = Tree {
            root: tree.path(""),
        }
        .source_sha256_in_format(format);
        ours["source_sha256"] = sources.unwrap().into();
        let mut theirs: Value = serde_json::from_str(fixture).unwrap();
        let verify = |theirs: &Value| {
            let saved = format!("\u{feff}{theirs:#}").replace('\n', "\r\n");
            tree.write("theirs.json", &saved);
            tree.build("verify theirs.json")
        };
        for (verdict, pointers) in steps {
            let run = verify(&theirs);
            let first = pointers.split(' ').next().unwrap();
            let there = theirs.pointer(first).unwrap().as_str().unwrap();
            run.concludes(1, verdict).ends(1, &[there]);
            for pointer in pointers.split(' ') {
                *theirs.pointer_mut(pointer).unwrap() = ours.pointer(pointer).unwrap().clone();
            }
        }
        tree.take_builders();
        verify(&theirs).concludes(0, "verified: every llrl stage");
        assert_eq!(tree.take_builders(), ["bin", "stage1"]);
    }
}

const STAGES: &str = "/stages/1/sha256 /stages/2/sha256 /stages/1/bytes /stages/2/bytes";

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "that format is of x86-64")]
fn verify_reads_format_1_and_rebuilds_without_reuse() {
    let steps = [
        ("other sources", "/source_sha256"),
        ("another toolchain", "/toolchain/llvm /toolchain"),
        ("mismatch", STAGES),
    ];
    Built::new().walk(FORMAT_1, 1, &steps);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "that format is of x86-64")]
fn verify_reads_format_2() {
    let steps = [
        (
            "other sources: the file names those of release 0.1.0",
            "/source_sha256",
        ),
        ("mismatch", "/stages/2/code_sha256 /stages/1/code_sha256"),
        (
            "another toolchain",
            "/toolchain_sha256/cc /toolchain_sha256 /toolchain",
        ),
        ("mismatch", STAGES),
        ("mismatch", "/runtime_sha256"),
    ];
    Built::new().walk(FORMAT_2, 2, &steps);
}

#[test]
fn what_this_driver_cannot_repeat_is_left_to_the_tree_s_own() {
    let built = Built::new();
    let (tree, mut theirs) = (&built.0, built.1.clone());
    tree.write(ENTRY, &with_hook("before", "echo unknown option; exit 1"));
    let sources = Tree {
        root: tree.path(""),
    }
    .source_sha256_in_format(2);
    theirs["source_sha256"] = sources.unwrap().into();
    theirs["format"] = json!(2);
    // The tree of an archive of that format is the same sources.
    let vendored = "\n[source.crates-io]\nreplace-with = \"vendored\"\n\n\
                    [source.vendored]\ndirectory = \"vendor\"\n";
    let manifest = theirs.to_string().into_bytes();
    let packed = archive::pack(
        &[(archive::MANIFEST.into(), manifest.clone())].into(),
        Target::HOST,
    )
    .unwrap();
    for (bytes, settings) in [(manifest, ""), (packed, vendored)] {
        tree.write(".cargo/config.toml", settings);
        std::fs::write(tree.path("theirs"), bytes).unwrap();
        let command = format!(
            "run `cargo xtask verify '{}'`",
            tree.path("theirs").display()
        );
        tree.run("verify theirs")
            .concludes(1, "another driver")
            .ends(1, &[&command]);
    }
}

/// Else a later release would answer "other sources" to every earlier manifest.
#[test]
fn the_hash_of_the_sources_is_that_of_format_1() {
    let tree = Sandbox::new("(main)\n");
    for file in [
        "runtime/NOTICE",
        ".cargo/config.toml",
        TABLE,
        "llrl-src/std/prelude.llrl",
    ] {
        std::fs::remove_file(tree.path(file)).unwrap();
    }
    tree.write("runtime/lib.rs", "");
    tree.write("docs/guide.md", "no input");
    tree.write("bootstrap/src/main.rs", "no input then");
    let root = tree.path("");
    assert_eq!(
        Tree { root }.source_sha256_in_format(1).unwrap(),
        "99b02ae6a38dfb0d4b1aecfcb23ab30e5dd14e1206ac63740d3e7267dedaf6bb"
    );
}

#[test]
fn no_changed_claim_of_a_manifest_is_verified() {
    let built = Built::new();
    let hash = json!("0".repeat(64));
    let same_inputs = "mismatch: same sources and toolchain, but";
    for (pointer, value, verdict, cause) in [
        ("/source_sha256", &hash, "other sources", "another tree"),
        (
            "/toolchain/libgc",
            &json!("7\nverified"),
            "another toolchain",
            "7?verified",
        ),
        (
            "/toolchain_sha256/cc",
            &hash,
            "another toolchain",
            "the hash of cc differs",
        ),
        (
            "/environment",
            &json!({ "CC": "x" }),
            "another toolchain",
            "$CC differs",
        ),
        ("/runtime_sha256", &hash, same_inputs, "the runtime differs"),
        (
            "/runtime_sha256",
            &Value::Null,
            same_inputs,
            "the runtime differs",
        ),
        (
            "/stages/1/code_sha256",
            &hash,
            same_inputs,
            "the code hash of stage 1 differs",
        ),
        (
            "/stages/2/sha256",
            &hash,
            same_inputs,
            "but stage 2 differs",
        ),
        (
            "/stages/2/bytes",
            &json!(1),
            same_inputs,
            "the size of stage 2 differs",
        ),
        (
            "/default_path/sha256",
            &hash,
            same_inputs,
            "but chibi's compiler differs",
        ),
        (
            "/default_path",
            &Value::Null,
            same_inputs,
            "chibi's compiler differs",
        ),
        (
            "/fixpoint",
            &json!("failed"),
            same_inputs,
            "the fixpoint differs",
        ),
    ] {
        let run = built.verify_altered(|it| *it.pointer_mut(pointer).unwrap() = value.clone());
        run.concludes(1, verdict).ends(1, &[cause]);
    }
}

#[test]
fn across_toolchains_the_code_hash_is_a_claim_that_can_only_be_refuted() {
    let built = Built::new();
    let other = |theirs: &mut Value| {
        theirs["toolchain"]["libgc"] = json!("7.6");
        theirs["stages"][2]["sha256"] = json!("0".repeat(64));
    };
    built
        .verify_altered(other)
        .concludes(1, "another toolchain: libgc differs")
        .ends(
            1,
            &["claims the code hash of this tree", "nothing is verified\n"],
        );
    let run = built.verify_altered(|theirs| {
        other(theirs);
        theirs["stages"][2]["code_sha256"] = json!("0".repeat(64));
    });
    run.concludes(1, "mismatch: the code hash differs");
}

#[test]
fn a_changed_executable_never_passes_for_an_honest_one() {
    // The stand-in's last stage has to be ELF here, so it is C that runs the script.
    let wrap = r#"case $output in */stage?/llrl) cp wrapper "$output" ;; esac"#;
    let compiler = with_hook("after", wrap);
    let tree = Sandbox::new(&compiler);
    tree.script("bin/llrl0", &compiler);
    let code = format!("{compiler}# translated by original\n");
    let label = format!(
        "llrl code_sha256 {}",
        llrl_bootstrap::files::sha256(code.as_bytes())
    );
    let link = |name: &str, more: &str| {
        let script = tree.path("bin/llrl0");
        let source = format!(
            "#include <unistd.h>\nconst char label[] = \"{label}\\n\"; {more}\n\
             int main(int count, char **words) {{ return execv({script:?}, words); }}"
        );
        tree.write("wrapper.c", &source);
        let mut cc = Command::new("cc");
        Run::of(
            cc.args(["wrapper.c", "-o", name])
                .current_dir(tree.path("")),
        )
        .ends(0, &[]);
        std::fs::read(tree.path(name)).unwrap()
    };
    let verify = |bytes: &[u8]| {
        std::fs::write(tree.path("theirs"), bytes).unwrap();
        tree.run("verify theirs")
    };
    let mut bytes = link("wrapper", "");
    verify(&bytes).concludes(0, "verified: this tree gives the same executable");
    for (text, count) in [("bin/llrl0", 1), ("GCC: ", 2)] {
        let at = memchr::memmem::find(&bytes, text.as_bytes()).unwrap();
        bytes[at] ^= 1;
        let verdict = format!("mismatch: the executable differs, in {count} of its");
        verify(&bytes)
            .concludes(1, &verdict)
            .ends(1, &["claims the code hash"]);
    }
    let other = link(
        "other",
        r#"__asm__(".ident \"a compiler of another make\"");"#,
    );
    verify(&other)
        .concludes(1, "another toolchain")
        .ends(1, &["nothing is verified\n"]);
}

#[test]
fn a_statement_is_verified_only_as_dist_wrote_it() {
    let tree = Sandbox::new(COMPILER);
    tree.run("dist --out out").ends(0, &[]);
    let name = format!("out/{TOP}.intoto.json");
    tree.run(&format!("verify {name}"))
        .concludes(0, "verified: this tree gives the same statement")
        .ends(0, &[&tree.read("out/SHA256SUMS")[..64]]);
    let honest: Value = serde_json::from_str(&tree.read(&name)).unwrap();
    let verify = |pointer: &str| {
        let mut theirs = honest.clone();
        *theirs.pointer_mut(pointer).unwrap() = json!("0".repeat(64));
        tree.write("theirs", &theirs.to_string());
        tree.run("verify theirs")
    };
    let dependencies = "/predicate/buildDefinition/resolvedDependencies";
    verify(&format!("{dependencies}/0/digest/sha256")).concludes(1, "other sources");
    verify(&format!("{dependencies}/1/digest/sha256")).concludes(1, "another toolchain");
    verify(dependencies).ends(2, &["theirs is a damaged statement"]);
    for pointer in [
        "/subject/0/digest/sha256",
        "/predicate/runDetails/byproducts/0/name",
    ] {
        verify(pointer).concludes(1, "mismatch").ends(1, &[pointer]);
    }
}

#[test]
fn a_damaged_or_later_manifest_is_a_fault() {
    let built = Built::new();
    let verify_altered = |alter: fn(&mut Value)| built.verify_altered(alter);
    verify_altered(|theirs| *theirs = json!({ "format": 4 }))
        .ends(2, &["format 4", "later release"]);
    verify_altered(|theirs| *theirs = json!([])).ends(2, &["damaged"]);
    verify_altered(|theirs| theirs["stages"] = json!([]))
        .ends(2, &["damaged", "stage 1 is missing"]);
    verify_altered(|theirs| theirs["stages"][1]["sha256"] = json!("")).ends(2, &["damaged"]);
    verify_altered(|theirs| theirs["stages"][1]["stage"] = json!(2)).ends(2, &["repeated"]);
    let tree = Sandbox::new(COMPILER);
    tree.write("cut.json", &FORMAT_1[..100]);
    tree.build("verify cut.json")
        .ends(2, &["cut.json is a damaged manifest"]);
    for (contents, said) in [
        ("", "is empty"),
        ("<html>Not found</html>", "is of another kind"),
    ] {
        tree.write("download.tar.gz", contents);
        tree.build("verify download.tar.gz")
            .ends(2, &[said, "`verify` takes"]);
    }
}

#[test]
fn verify_takes_no_command_or_path_from_a_manifest() {
    let run = Built::new().verify_altered(|theirs| {
        for stage in theirs["stages"].as_array_mut().unwrap() {
            stage["command"] = json!(["false"]);
            stage["path"] = json!("absent");
            stage["built_by"] = json!("false");
        }
    });
    run.concludes(0, "verified: every llrl stage")
        .ends(0, &["not checked: stage 0"]);
}

#[test]
fn an_archive_that_unpacks_to_other_files_is_not_said_to_agree() {
    let tree = Sandbox::new(COMPILER);
    tree.run("dist --out out").ends(0, &[]);
    let verify = |change: &str, names: &str| {
        let script = format!(
            "rm -rf {TOP} && tar xf out/{TOP}.tar.gz && {change} && \
             tar czf theirs --hard-dereference {names}"
        );
        let mut shell = Command::new("sh");
        Run::of(shell.args(["-c", &script]).current_dir(tree.path(""))).ends(0, &[]);
        tree.run("verify theirs")
    };
    verify("true", TOP).concludes(1, "mismatch: the files agree");
    let compiler = format!("{TOP}/bin/llrl");
    for (change, names, cause) in [
        (
            format!("ln -s llrl {TOP}/bin/cc"),
            TOP.to_owned(),
            "neither a file nor a folder",
        ),
        (
            format!("install -D {compiler} other/bin/llrl && echo >> {compiler}"),
            format!("{TOP} other"),
            "another top folder",
        ),
        ("true".to_owned(), format!("{TOP} {compiler}"), "twice"),
    ] {
        verify(&change, &names)
            .concludes(1, "mismatch: this is no whole archive")
            .ends(1, &[cause]);
    }
}
