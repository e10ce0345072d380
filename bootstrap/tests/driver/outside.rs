//! Nothing gets in from outside the tree. These tests run the real cargo on a tiny workspace, whose
//! runtime is a line that says what its build has seen.

use crate::TOP;
use crate::{COMPILER, Run, Sandbox};
use flate2::{Compression, write::GzEncoder};
use llrl_bootstrap::{files, tree};
use std::process::Command;

const PACKED: &str = "word-1.0.0.crate";
const HONEST: &str = "honest None";

const RUNTIME_BUILD: &str = r#"fn main() {
    let seen = format!("{} {:?}", word::WORD, std::env::var("LD_RUN_PATH").ok());
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/libllrt.a", seen).unwrap();
}"#;

fn manifest(name: &str, version: &str, rest: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n{rest}")
}

/// The crate `word`, which the runtime's build uses.
fn packed(word: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (name, text) in [
        (
            "Cargo.toml",
            manifest("word", "1.0.0", "[features]\nloud = []"),
        ),
        ("src/lib.rs", format!("pub const WORD: &str = {word:?};")),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        let path = format!("word-1.0.0/{name}");
        archive
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// The source tree is `tree/`. Cargo's settings above it take the crates from `mirror/`.
fn machine() -> Sandbox {
    let machine = Sandbox::new(COMPILER);
    for tool in ["cargo", "rustc", "cc", "ld"] {
        files::remove(&machine.path(&format!("bin/{tool}"))).unwrap();
    }
    files::create_folder(&machine.path("tree")).unwrap();
    for part in [".cargo", "llrl-src", "runtime"] {
        std::fs::rename(machine.path(part), machine.path(&format!("tree/{part}"))).unwrap();
    }
    let stage0 = format!(
        "use std::os::unix::process::CommandExt;
         fn main() {{ _ = std::process::Command::new({:?}).args(std::env::args().skip(1)).exec(); }}",
        machine.path("bin/llrl0")
    );
    let library = "[lib]\npath = 'lib.rs'\n";
    let runtime =
        format!("{library}[build-dependencies]\nword = {{ version = '1', features = ['loud'] }}");
    let program = "[[bin]]\nname = 'llrl0'\npath = 'main.rs'";
    for (file, text) in [
        ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['llrl-src', 'runtime', 'runtime/gc', 'rust-stage0']".into()),
        ("llrl-src/Cargo.toml", manifest("llrl-src", "0.1.0", library)),
        ("llrl-src/lib.rs", String::new()),
        ("runtime/Cargo.toml", manifest("llrl-runtime", "0.1.0", &runtime)),
        ("runtime/build.rs", RUNTIME_BUILD.into()),
        ("runtime/gc/Cargo.toml", manifest("boehm_gc-sys", "0.1.0", library)),
        ("runtime/gc/lib.rs", String::new()),
        ("rust-stage0/Cargo.toml", manifest("llrl-stage0", "0.1.0", program)),
        ("rust-stage0/main.rs", stage0),
    ] {
        machine.write(&format!("tree/{file}"), &text);
    }
    let bytes = packed("honest");
    let entry = serde_json::json!({
        "name": "word", "vers": "1.0.0", "deps": [], "features": { "loud": [] },
        "cksum": files::sha256(&bytes),
    });
    machine.write("mirror/index/wo/rd/word", &entry.to_string());
    std::fs::write(machine.path("mirror").join(PACKED), bytes).unwrap();
    set_above(&machine, "");
    Run::of(&mut cargo(&machine, "tree", "generate-lockfile")).ends(0, &[]);
    machine
}

fn set_above(machine: &Sandbox, settings: &str) {
    let mirror = "[source]\ncrates-io.replace-with = 'mirror'\nmirror.local-registry = 'mirror'";
    machine.write(".cargo/config.toml", &format!("{settings}\n{mirror}"));
}

/// Adds the real tools, after the stand-ins, and a home for cargo. Nothing may be downloaded.
fn with_real_tools(machine: &Sandbox, mut command: Command) -> Command {
    let rust = std::path::Path::new(env!("CARGO")).parent().unwrap();
    let folders = [
        machine.path("bin"),
        rust.into(),
        "/usr/bin".into(),
        "/bin".into(),
    ];
    command
        .env("PATH", std::env::join_paths(folders).unwrap())
        .env("CARGO_HOME", machine.path("home"))
        .env("CARGO_NET_OFFLINE", "true");
    command
}

fn cargo(machine: &Sandbox, folder: &str, words: &str) -> Command {
    let mut command = Command::new("cargo");
    command
        .env_clear()
        .args(words.split(' '))
        .current_dir(machine.path(folder));
    with_real_tools(machine, command)
}

fn driver(machine: &Sandbox, words: &str) -> Run {
    Run::of(&mut with_real_tools(machine, machine.command(words)))
}

#[test]
fn cargo_s_settings_say_where_crates_come_from_and_nothing_else() {
    let machine = machine();
    set_above(&machine, "[env]\nLD_RUN_PATH = '/nowhere/lib'");
    machine.write(
        "home/config.toml",
        "[build]\nrustflags = ['--no-such-flag']",
    );
    driver(&machine, "bootstrap --source tree").ends(0, &["fixpoint verified"]);
    assert_eq!(machine.read(&format!("tree/{}", tree::RUNTIME)), HONEST);

    // The tree's own settings are sources. They count as soon as they change.
    machine.write("tree/.cargo/config.toml", "[env]\nLD_RUN_PATH = 'own'");
    driver(&machine, "bootstrap --source tree").ends(0, &["fixpoint verified"]);
    assert_eq!(
        machine.read(&format!("tree/{}", tree::RUNTIME)),
        r#"honest Some("own")"#
    );
}

#[test]
fn an_archive_builds_from_its_own_crates_and_from_no_edited_one() {
    let machine = machine();
    driver(&machine, "dist --source tree --out out").ends(0, &[]);
    let mut tar = Command::new("tar");
    tar.arg("xf").arg(format!("out/{TOP}.tar.gz"));
    Run::of(tar.current_dir(machine.path(""))).ends(0, &[]);
    for folder in ["mirror", "home", ".cargo"] {
        files::remove(&machine.path(folder)).unwrap();
    }
    let source = format!("{TOP}/src");
    let verify = format!("verify --source {source} out/{TOP}.tar.gz");
    driver(&machine, &verify).ends(0, &["gives the same archive"]);

    let vendored = machine.path(&source).join(tree::VENDOR).join(PACKED);
    std::fs::write(vendored, packed("edited")).unwrap();
    driver(&machine, &verify).ends(
        2,
        &["vendor/word-1.0.0.crate is not the crate that Cargo.lock"],
    );
    // Cargo builds the driver of `cargo xtask` from the same folder, before the driver can check.
    Run::of(&mut cargo(&machine, &source, "build")).ends(101, &["failed to verify the checksum"]);
}

#[test]
fn unpacked_crates_are_never_used() {
    let machine = machine();
    Run::of(&mut cargo(
        &machine,
        "tree",
        "vendor --respect-source-config ../unpacked",
    ))
    .ends(0, &[]);
    let settings = "[source]\ncrates-io.replace-with = 'it'\nit.directory = 'unpacked'";
    machine.write(".cargo/config.toml", settings);
    driver(&machine, "bootstrap --source tree")
        .ends(2, &[PACKED, "cannot be checked against Cargo.lock"]);

    machine.write(
        "unpacked/word/src/lib.rs",
        r#"pub const WORD: &str = "edited";"#,
    );
    let download = machine.path("home/registry/cache/a registry").join(PACKED);
    files::copy(&machine.path("mirror").join(PACKED), &download).unwrap();
    driver(&machine, "bootstrap --source tree").ends(0, &["fixpoint verified"]);
    assert_eq!(machine.read(&format!("tree/{}", tree::RUNTIME)), HONEST);
}

#[test]
fn a_variable_that_cargo_hands_to_the_driver_is_no_input() {
    let tree = Sandbox::new(COMPILER);
    tree.write("home/config.toml", "include = ['more.toml']");
    let settings = "[env]
        CC = 'cc -evil'
        LLRL_LIBGC = { value = 'gc', relative = true }
        LIBRARY_PATH = 'sen'";
    tree.write("home/more.toml", settings);
    let mut command = tree.command("bootstrap");
    command
        .env("CARGO", "cargo")
        .env("CARGO_HOME", tree.path("home"));
    command
        .env("CC", "cc -evil")
        .env("LLRL_LIBGC", tree.path("gc"));
    // Cargo leaves a variable as it is if the user has set it.
    let run = Run::of(command.env("LIBRARY_PATH", "chosen"));
    run.ends(0, &[]);
    assert!(
        run.stderr.contains("CC is ignored, since it comes from"),
        "{}",
        run.stderr
    );
    assert_eq!(
        tree.manifest()["environment"],
        serde_json::json!({ "LIBRARY_PATH": "chosen" })
    );
}

#[test]
fn the_driver_is_a_source_and_its_tests_are_not() {
    let sandbox = Sandbox::new(COMPILER);
    let tree = tree::Tree {
        root: sandbox.path(""),
    };
    for (file, is_source) in [
        ("bootstrap/Cargo.toml", true),
        ("bootstrap/pinned.lock", true),
        ("bootstrap/src/main.rs", true),
        ("bootstrap/src/setup/collector.c", true),
        ("bootstrap/tests/driver/main.rs", false),
    ] {
        let before = tree.source_sha256().unwrap();
        sandbox.write(file, "edited");
        assert_eq!(tree.source_sha256().unwrap() != before, is_source, "{file}");
    }
}
