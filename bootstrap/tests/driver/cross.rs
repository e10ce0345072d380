//! `--target` and `--with-target`, with stand-ins for the cross toolchain and the emulator.

use crate::{COMPILER, Sandbox, with_hook};
use llrl_bootstrap::release::{archive, list};
use llrl_bootstrap::stages::manifest::Manifest;
use llrl_bootstrap::target::Target;
use llrl_bootstrap::tree::{self, Tree};

const OTHER: Target = match Target::HOST {
    Target::X86_64 => Target::Aarch64,
    Target::Aarch64 => Target::X86_64,
};

/// `emulator` runs before the program that the stand-in emulator is given.
fn sandbox(source: &str, emulator: &str) -> Sandbox {
    let tree = Sandbox::new(source);
    tree.script("bin/llrl0", source);
    tree.tool(&OTHER.cc(), "echo /cross/1.0");
    tree.tool(
        "rustc",
        r#"[ $1 = --print ] && echo "${0%/*}" || echo rustc 1.0"#,
    );
    let body = format!("[ $1 = -L ] || exec echo 1.0\nshift 2\n{emulator}\nexec \"$@\"");
    tree.tool(&OTHER.emulator(), &body);
    for (name, stamp) in [("libgc", "libgc"), ("llvm", "LLVM 22.1.0")] {
        tree.write(&format!("target/cross/{OTHER}/{name}/stamp"), stamp);
    }
    tree
}

fn place(name: &str) -> String {
    format!("target/bootstrap/{OTHER}/{name}")
}

fn bootstrap(tree: &Sandbox) -> crate::Run {
    tree.run(&format!("bootstrap --target {OTHER}"))
}

#[test]
fn the_emulator_builds_stage_2_and_the_host_must_agree() {
    let tree = sandbox(COMPILER, r#"echo "$1" >> "${0%/*}/../emulated.log""#);
    bootstrap(&tree).concludes(0, "fixpoint verified: stage 1 = stage 2 = the host's build");
    let first = tree.read("emulated.log").lines().next().unwrap().to_owned();
    assert!(first.ends_with(&place("stage1/llrl")), "{first}");
    let manifest = Manifest::load(&tree.path(&place("manifest.json"))).unwrap();
    assert_eq!(manifest.target, OTHER);
    assert_eq!(manifest.stage(2).unwrap().path, place("stage2/llrl"));
    assert_eq!(manifest.from_host.unwrap().built_by, tree::stage_path(2));
    assert_eq!(tree.manifest()["target"], Target::HOST.to_string());
    for prefix in ["target", "target/bootstrap"] {
        assert!(tree.path(prefix).join(OTHER.runtime_path()).is_file());
    }
    tree.take_builders();
    bootstrap(&tree).concludes(0, "fixpoint verified");
    assert_eq!(tree.take_builders(), [""; 0]);
}

#[test]
fn a_stage_that_differs_fails() {
    let only_there = with_hook("after", r#"[ -z "$EMULATED" ] || echo : >> "$output""#);
    bootstrap(&sandbox(&only_there, "export EMULATED=1")).ends(
        1,
        &[
            "failed: the compiler depends on its host",
            "LLVM IR is the same",
        ],
    );
    let hook = r#"case $output in */from-host/*) generator=other ;; esac"#;
    bootstrap(&sandbox(&with_hook("before", hook), ""))
        .ends(1, &["failed: the twins disagree", "LLVM IR differs"]);
}

#[test]
fn without_an_emulator_nothing_is_verified_or_delivered() {
    let tree = sandbox(COMPILER, "");
    bootstrap(&tree).ends(0, &[]);
    tree.tool(&OTHER.emulator(), "exit 127");
    bootstrap(&tree)
        .ends(0, &["apt-get install qemu-user"])
        .concludes(
            0,
            "unverified: stage 1 = the host's build, but without qemu-",
        );
    assert!(!tree.path(&place("stage2/llrl")).exists());
    assert!(
        !Manifest::load(&tree.path(&place("manifest.json")))
            .unwrap()
            .is_verified()
    );
    tree.run(&format!("dist --target {OTHER} --out out"))
        .concludes(1, "nothing was written");
}

#[test]
fn a_missing_tool_is_named_before_anything_is_built() {
    let tree = sandbox(COMPILER, "");
    tree.tool(&OTHER.cc(), "exit 127");
    bootstrap(&tree).ends(2, &[OTHER.gcc_package()]);
    assert_eq!(tree.take_builders(), [""; 0]);
}

#[test]
fn each_file_of_dist_names_its_target_and_verifies() {
    let (tree, top) = (sandbox(COMPILER, ""), archive::top(OTHER));
    tree.run("dist --out out").ends(0, &[]);
    tree.run(&format!("dist --target {OTHER} --out out"))
        .ends(0, &[&top]);
    assert_eq!(tree.read("out/SHA256SUMS").lines().count(), 2);
    tree.write("theirs.json", &tree.read(&place("manifest.json")));
    for file in [
        &format!("out/{top}.tar.gz"),
        &format!("out/{top}.intoto.json"),
        "theirs.json",
    ] {
        tree.run(&format!("verify {file}"))
            .ends(0, &[&format!("for {OTHER}")])
            .concludes(0, "verified");
    }
    let mut forged: serde_json::Value = serde_json::from_str(&tree.read("theirs.json")).unwrap();
    forged["from_host"]["sha256"] = "0".repeat(64).into();
    tree.write("theirs.json", &forged.to_string());
    tree.run("verify theirs.json")
        .ends(1, &["the host's build differs"]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "releases are listed on x86-64")]
fn the_list_of_releases_has_the_code_hash_of_each_target() {
    let sandbox = sandbox(COMPILER, "");
    bootstrap(&sandbox).ends(0, &[]);
    let tree = Tree {
        root: sandbox.path(""),
    };
    let mut built = Manifest::load(&tree.path(tree::MANIFEST)).unwrap();
    built.identity.pinned = true;
    let code = built.code_sha256().unwrap().to_owned();
    for (code_sha256, status, text) in [
        (code, 0, "matches release 9.0.0"),
        ("0".repeat(64), 1, "the code hash differs"),
    ] {
        sandbox.write(list::PATH, "[]");
        let targets = [(OTHER, list::OtherTarget { code_sha256 })];
        list::add(&tree, "9.0.0", None, &built, targets.into()).unwrap();
        bootstrap(&sandbox).ends(status, &[text]);
    }
}

#[test]
fn install_adds_a_runtime_and_later_keeps_it_in_step() {
    let (tree, runtime) = (
        sandbox(COMPILER, "exit 1"),
        format!("prefix/{}", OTHER.runtime_path()),
    );
    tree.run("install --prefix prefix").ends(0, &[]);
    assert!(!tree.path(&runtime).exists());
    let compiler = tree.read("prefix/bin/llrl");
    tree.run(&format!("install --prefix prefix --with-target {OTHER}"))
        .ends(0, &[&runtime]);
    assert_eq!(tree.read("prefix/bin/llrl"), compiler);
    tree.write("runtime/lib.rs", "newer");
    tree.run("install --prefix prefix").ends(0, &[]);
    assert_eq!(tree.read(&runtime), "newer");
}
