//! Finding and installing packages, on a PATH that holds only stand-ins.

use crate::{COMPILER, Run, Sandbox};

/// A machine without LLVM 22, where the stand-in apt-get can supply it.
fn without_llvm(user_id: u32) -> Sandbox {
    let tree = Sandbox::new(COMPILER);
    std::fs::rename(tree.path("bin/llvm-config-22"), tree.path("packaged")).unwrap();
    tree.tool("llvm-config", "echo 14.0.6");
    tree.tool("id", &format!("echo {user_id}"));
    let install = "[ $1 != install ] || /bin/mv packaged bin/llvm-config-22";
    tree.tool(
        "apt-get",
        &format!("[ $1 = --version ] && echo apt && exit\necho $* >> apt.log\n{install}"),
    );
    tree.script(
        "bin/llrl0",
        &COMPILER.replace(
            "generator=original",
            "generator=original PATH=/usr/bin:/bin",
        ),
    );
    let cargo = crate::CARGO.replace("out=target/", "PATH=/usr/bin:/bin out=target/");
    tree.script("bin/cargo", &cargo);
    tree.write(crate::ENTRY, &tree.read("bin/llrl0"));
    tree
}

fn run(tree: &Sandbox, words: &str) -> Run {
    Run::of(tree.command(words).env("PATH", tree.path("bin")))
}

const BOOTSTRAP: &str = "bootstrap --stage0 bin/llrl0";

#[test]
fn root_installs_only_what_is_missing() {
    let tree = without_llvm(0);
    run(&tree, "doctor").ends(2, &["llvm        missing", "apt-get install llvm-22-dev\n"]);
    assert_eq!(
        run(&tree, &format!("{BOOTSTRAP} --json")).json()["fixpoint"],
        "identical"
    );
    assert_eq!(
        tree.read("apt.log"),
        "update -qq\ninstall -y -qq --no-install-recommends llvm-22-dev\n"
    );
    run(&tree, "doctor").ends(0, &["llvm        22.1.0"]);
}

#[test]
fn nothing_is_installed_without_leave() {
    let advice = ["apt-get install llvm-22-dev"];
    let (root, user) = (without_llvm(0), without_llvm(1000));
    run(&root, &format!("{BOOTSTRAP} --no-install")).ends(2, &advice);
    run(&user, BOOTSTRAP).ends(2, &advice);
    assert!(!root.path("apt.log").exists() && !user.path("apt.log").exists());
    std::fs::remove_file(root.path("bin/apt-get")).unwrap();
    run(&root, BOOTSTRAP).ends(2, &advice);
}

#[test]
fn an_installation_that_does_not_help_is_a_fault() {
    let tree = without_llvm(0);
    tree.tool("apt-get", "echo apt; [ $1 != install ]");
    run(&tree, BOOTSTRAP).ends(2, &["could not install llvm-22-dev"]);
    tree.tool("apt-get", "echo apt");
    run(&tree, BOOTSTRAP).ends(2, &["still not found after installing: llvm-22-dev"]);
}

#[test]
fn a_wrong_llvm_prefix_is_named_and_nothing_is_installed() {
    let tree = without_llvm(0);
    Run::of(tree.command(BOOTSTRAP).env("LLVM_SYS_221_PREFIX", "absent"))
        .ends(2, &["LLVM_SYS_221_PREFIX is absent, which has no LLVM 22"]);
    assert!(!tree.path("apt.log").exists());
}

#[test]
fn an_old_libgc_or_one_without_its_archive_is_missing() {
    let tree = Sandbox::new(COMPILER);
    let missing = ["libgc       missing", "apt-get install libgc-dev"];
    tree.libgc("8.0.4");
    run(&tree, "doctor").ends(2, &missing);
    tree.libgc("8.10.0");
    run(&tree, "doctor").ends(0, &["libgc       8.10.0"]);
    std::fs::remove_file(tree.path("lib/libgc.a")).unwrap();
    run(&tree, "doctor").ends(2, &missing);
}

#[test]
fn llvm_without_its_headers_is_missing() {
    let tree = Sandbox::new(COMPILER);
    std::fs::remove_file(tree.path("include/llvm-c/Core.h")).unwrap();
    assert_eq!(
        run(&tree, "doctor --json").json()["install"][0],
        "llvm-22-dev"
    );
}

/// A lock of one package, and a micromamba whose download of it holds `contents`.
fn with_micromamba(tree: &Sandbox, contents: &str) {
    let hash = llrl_bootstrap::files::sha256(b"true\n");
    let lock = format!("\u{feff}# note\r\nconda\trust 1.0 h0 {hash}\r\ncrate gc 1.0 - {hash}\r\n");
    tree.write("bootstrap/pinned.lock", &lock);
    let body = format!(
        r#"[ $1 = --version ] && echo 2.9.0 && exit
           echo "$*" >> micromamba.log
           /bin/mkdir -p "$CONDA_PKGS_DIRS" && echo {contents} > "$CONDA_PKGS_DIRS/rust-1.0-h0.conda""#
    );
    tree.tool("micromamba", &body);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn a_package_with_another_hash_is_not_installed() {
    let tree = Sandbox::new(COMPILER);
    with_micromamba(&tree, "false");
    run(&tree, "bootstrap --pinned").ends(2, &["rust-1.0-h0.conda is not the package"]);
    let log = tree.read("micromamba.log");
    assert!(log.ends_with("--download-only rust==1.0=h0\n"), "{log}");
    assert_eq!(log.lines().count(), 1);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn packages_at_hand_are_installed_offline_and_never_as_links() {
    let tree = Sandbox::new(COMPILER);
    with_micromamba(&tree, "true");
    tree.write("second/rust-1.0-h0.conda", "true\n");
    let mut command = tree.command("bootstrap --pinned");
    // The stand-in installs nothing, so the run ends after this step.
    Run::of(command.env("CONDA_PKGS_DIRS", "first,second")).ends(2, &["lacks gcc"]);
    let log = tree.read("micromamba.log");
    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(
        log.ends_with("--offline second/rust-1.0-h0.conda\n"),
        "{log}"
    );
    assert!(log.contains("--no-always-softlink"), "{log}");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn a_failure_of_micromamba_is_shown_with_its_cause() {
    let tree = Sandbox::new(COMPILER);
    with_micromamba(&tree, "true");
    // Like the real one, it keeps its errors to itself when it is told to be quiet.
    let body =
        "case $* in --version) echo 2.9.0; exit ;; *--quiet*) ;; *) echo no route >&2 ;; esac";
    tree.tool("micromamba", &format!("{body}\nexit 1"));
    run(&tree, "bootstrap --pinned").ends(2, &["cannot download rust==1.0=h0", "no route"]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn the_pinned_toolchain_stands_in_where_apt_cannot_serve() {
    let tree = without_llvm(0);
    tree.tool("apt-get", "echo apt; [ $1 != install ]");
    run(&tree, "doctor").ends(2, &["--pinned", "micromamba is one file"]);
    run(&tree, BOOTSTRAP).ends(2, &["--pinned", "micromamba is one file"]);
    with_micromamba(&tree, "false");
    for words in ["bootstrap --no-install", "bootstrap --no-install --pinned"] {
        run(&tree, words).ends(2, &[]);
        assert!(!tree.path("micromamba.log").exists());
    }
    run(&tree, BOOTSTRAP).ends(2, &["using the pinned toolchain instead"]);
    assert!(tree.path("micromamba.log").exists());
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn a_damaged_lock_is_named_with_its_line() {
    let tree = Sandbox::new(COMPILER);
    tree.write("bootstrap/pinned.lock", "# note\nconda rust 1.0\n");
    run(&tree, "bootstrap --pinned").ends(2, &["bootstrap/pinned.lock:2: expected"]);
}

/// `micromamba create` lists each environment in the user's home. `install` does not, but it needs
/// the folder `conda-meta`.
#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no toolchain is pinned here")]
fn no_environment_is_listed_in_the_user_s_home() {
    let tree = Sandbox::new(COMPILER);
    with_micromamba(&tree, "true");
    run(&tree, "bootstrap --pinned").ends(2, &["lacks gcc"]);
    let log = tree.read("micromamba.log");
    let verbs: Vec<_> = log.lines().filter_map(|it| it.split(' ').next()).collect();
    assert_eq!(verbs, ["install", "install"]);
    assert!(tree.path("target/pinned/toolchain/conda-meta").is_dir());
}

#[test]
fn each_library_whose_symbols_the_runtime_lists_is_hashed() {
    let tree = Sandbox::new(COMPILER);
    let answer = r#"-print-file-name=*) echo "${0%/*}/../lib/libgc.a" ;; *) echo cc 1.0"#;
    tree.tool("cc", &format!("case $1 in {answer} ;; esac"));
    tree.run("bootstrap").ends(0, &[]);
    let hashes = &tree.manifest()["toolchain_sha256"];
    let words = include_str!("../../../runtime/build.rs").split([' ', '"']);
    let libraries: Vec<_> = words.filter(|word| word.contains(".so.")).collect();
    assert!(libraries.contains(&"libc.so.6"));
    for library in libraries {
        assert!(hashes[library].is_string(), "{library}");
    }
}
