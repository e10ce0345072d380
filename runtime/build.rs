//! Builds the archive that programs are linked with: this crate as one object, and the collector.
//!
//! Its last member is all of that as `cc` links it, which llrl's own linker adds programs to.
//!
//! The flags are fixed and the paths remapped, so its bytes depend on neither cargo's profile nor
//! the place of the source tree.

use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    let bindings = PathBuf::from(variable("DEP_GC_BINDINGS"));
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=NOTICE");
    println!("cargo::rerun-if-changed={}", bindings.display());
    println!("cargo::rustc-check-cfg=cfg(archive)");

    run(rustc("boehm_gc_sys", &bindings, &out).arg("--crate-type=rlib"));
    // Without `link`, rustc leaves `core` out of the object.
    let source = Path::new(&variable("CARGO_MANIFEST_DIR")).join("src/lib.rs");
    run(rustc("llrl_runtime", &source, &out)
        .args(["--crate-type=staticlib", "--emit=obj,link", "-Clto=fat"])
        .args(["--cfg=archive", "--extern=boehm_gc_sys", "-L"])
        .arg(&out));

    let archive = out.join("libllrt.a");
    std::fs::copy(variable("DEP_GC_ARCHIVE"), &archive).expect("libgc.a can be copied");
    run(Command::new("ar")
        .arg("rsD")
        .arg(&archive)
        .arg(out.join("llrl_runtime.o")));
    add_linked_runtime(&archive, &out.join("linked"));
}

/// `llrl-src/compiler/link/runtime.llrl` reads it. The mark keeps other linkers away.
fn add_linked_runtime(archive: &Path, member: &Path) {
    // Some versions of glibc have these only in their static part.
    let from_libc = "atexit at_quick_exit pthread_atfork stat fstat lstat fstatat \
                     stat64 fstat64 lstat64 fstatat64 mknod mknodat";
    run(Command::new("cc")
        .args(["-pie", "-Wl,--defsym=main=llrt_main,--whole-archive"])
        .arg(archive)
        .arg("-Wl,--no-whole-archive,--build-id=none,--strip-debug,--hash-style=gnu")
        .arg("-Wl,-z,now,-z,nopack-relative-relocs,-z,max-page-size=4096")
        // Not every `cc` passes these by itself.
        .arg("-Wl,--eh-frame-hdr,--as-needed")
        .args(from_libc.split(' ').map(|name| format!("-Wl,-u,{name}")))
        .args(["-lm", "-o"])
        .arg(member));
    let linked = std::fs::read(member).expect("cc has written its output");
    std::fs::write(member, [b"llrlbase", &linked[..]].concat()).expect("OUT_DIR can be written");
    run(Command::new("ar").arg("rsD").arg(archive).arg(member));
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn rustc(name: &str, source: &Path, out: &Path) -> Command {
    let folder = source.parent().expect("a source file is in a folder");
    let mut command = Command::new(variable("RUSTC"));
    command
        .args(["--edition=2024", "-Copt-level=3", "-Cpanic=abort"])
        .args(["-Ccodegen-units=1", "--crate-name", name])
        .arg(format!("--remap-path-prefix={}={name}", folder.display()))
        .current_dir(folder)
        .arg("lib.rs")
        .arg("--out-dir")
        .arg(out);
    command
}

fn run(command: &mut Command) {
    let status = command.status();
    assert!(
        status.as_ref().is_ok_and(|status| status.success()),
        "{command:?} failed: {status:?}"
    );
}
