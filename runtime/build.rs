//! Builds the archive that programs are linked with: this crate as one object, and the collector.
//!
//! Two more members are for llrl's own linker: all of that as `cc` links it, which it adds programs
//! to, and the list of the symbols of the libc that `cc` took. The last names the target and the
//! sources.
//!
//! The flags are fixed and the paths remapped, so its bytes depend on neither cargo's profile nor
//! the place of the source tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    let bindings = PathBuf::from(variable("DEP_GC_BINDINGS"));
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=NOTICE");
    println!("cargo::rerun-if-changed=layout.ld");
    println!("cargo::rerun-if-changed={}", bindings.display());
    println!("cargo::rustc-check-cfg=cfg(archive)");

    list_collector_functions(&out.join("collector_functions.rs"));
    run(rustc("boehm_gc_sys", &bindings, &out).arg("--crate-type=rlib"));
    // Without `link`, rustc leaves `core` out of the object.
    let source = Path::new(&variable("CARGO_MANIFEST_DIR")).join("src/lib.rs");
    run(rustc("llrl_runtime", &source, &out)
        .args(["--crate-type=staticlib", "--emit=obj,link", "-Clto=fat"])
        .args(["--cfg=archive", "--extern=boehm_gc_sys", "-L"])
        .arg(&out));

    let archive = out.join("libllrt.a");
    std::fs::copy(variable("DEP_GC_ARCHIVE"), &archive).expect("libgc.a can be copied");
    run(tool("ar")
        .arg("rsD")
        .arg(&archive)
        .arg(out.join("llrl_runtime.o")));
    add_linked_runtime(&archive, &out.join("linked"));
    add_libc_symbols(&archive, &out.join("libc-symbols"));
    add_origin(&archive, &out.join("origin"));
}

/// `src/host/linkage.rs` includes it, so that macros reach all of the collector, as programs do.
fn list_collector_functions(file: &Path) {
    let symbols = output(
        tool("nm")
            .args(["--extern-only", "--defined-only", "--portability"])
            .arg(variable("DEP_GC_ARCHIVE")),
    );
    let functions = symbols.lines().filter_map(|line| line.split_once(" T "));
    // `GC_malloc` is in the table of `src/symbols.rs`.
    let names = functions
        .map(|(name, _)| name)
        .filter(|name| name.starts_with("GC_") && *name != "GC_malloc");
    let names = Vec::from_iter(BTreeSet::from_iter(names)).join(", ");
    std::fs::write(file, format!("c_functions![{names}]")).expect("OUT_DIR can be written");
}

/// `llrl-src/compiler/link/runtime.llrl` reads it. The mark keeps other linkers away. It also
/// names the layout: a compiler that expects another mark leaves the linking to `cc`.
fn add_linked_runtime(archive: &Path, member: &Path) {
    // Some versions of glibc have these only in their static part.
    let from_libc = "atexit at_quick_exit pthread_atfork stat fstat lstat fstatat \
                     stat64 fstat64 lstat64 fstatat64 mknod mknodat";
    run(tool("cc")
        .args(["-pie", "-Wl,--defsym=main=llrt_main,--whole-archive"])
        .arg(archive)
        .arg("-Wl,--no-whole-archive,--strip-debug,--hash-style=gnu")
        // Cargo runs this script in the crate's folder.
        .args(["-T", "layout.ld"])
        // Room for the id of each program.
        .arg(format!("-Wl,--build-id=0x{}", "00".repeat(16)))
        .arg("-Wl,-z,now")
        .arg(match &*processor() {
            // The sizes are those of `PAGE` in `src/arch`.
            "x86_64" => "-Wl,-z,max-page-size=4096,-z,nopack-relative-relocs",
            _ => "-Wl,-z,max-page-size=65536",
        })
        // Not every `cc` passes these by itself.
        .arg("-Wl,--eh-frame-hdr,--as-needed")
        .args(from_libc.split(' ').map(|name| format!("-Wl,-u,{name}")))
        .args(["-lm", "-pthread", "-o"])
        .arg(member));
    let linked = std::fs::read(member).expect("cc has written its output");
    std::fs::write(member, [b"llrlexec", &linked[..]].concat()).expect("OUT_DIR can be written");
    run(tool("ar").arg("rsD").arg(archive).arg(member));
}

/// `llrl-src/compiler/link/libc.llrl` reads it: a line `NAME LIBRARY VERSION` for each symbol, with
/// the version that `ld` would choose, sorted by name.
fn add_libc_symbols(archive: &Path, member: &Path) {
    // The first that has a name gives it. Since glibc 2.34, libc has all of those after it.
    let libraries =
        "libm.so.6 libc.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libanl.so.1";
    let mut lines = BTreeMap::new();
    for library in libraries.split(' ') {
        let file = output(tool("cc").arg(format!("-print-file-name={library}")));
        // For a library that it cannot find, `cc` repeats the bare name.
        if file.trim_end() == library {
            continue;
        }
        let symbols = output(
            tool("nm")
                .args([
                    "--dynamic",
                    "--defined-only",
                    "--with-symbol-versions",
                    "--portability",
                ])
                .arg(file.trim_end()),
        );
        // `NAME@@VERSION` is a default version. `nm` also lists each version as an absolute symbol.
        for line in symbols.lines() {
            if let [symbol, kind, ..] = line.split(' ').collect::<Vec<_>>()[..]
                && let Some((name, version)) = symbol.split_once("@@")
                && kind != "A"
                && version != "GLIBC_PRIVATE"
            {
                let line = format!("{name} {library} {version}\n");
                lines.entry(name.to_owned()).or_insert(line);
            }
        }
    }
    assert!(lines.contains_key("malloc"), "`cc` does not lead to glibc");
    let list = String::from_iter(lines.into_values());
    std::fs::write(member, format!("llrllibc{list}")).expect("OUT_DIR can be written");
    run(tool("ar").arg("rsD").arg(archive).arg(member));
}

/// `llrl-src/compiler/driver/runtime.llrl` reads it, to refuse a runtime that does not fit.
fn add_origin(archive: &Path, member: &Path) {
    const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let sources = ["build.rs", "layout.ld", "src"].map(|path| contents(Path::new(path)));
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
    let hash = sources.iter().flatten().fold(FNV_OFFSET_BASIS, mix);
    let origin = format!("llrlfrom {}-linux {hash:016x}\n", processor());
    std::fs::write(member, origin).expect("OUT_DIR can be written");
    run(tool("ar").arg("rsD").arg(archive).arg(member));
}

/// The bytes of a file, or of all Rust files below a folder in the order of their paths.
fn contents(path: &Path) -> Vec<u8> {
    let Ok(entries) = std::fs::read_dir(path) else {
        // An editor's lock may be a link that leads nowhere.
        return std::fs::read(path).unwrap_or_default();
    };
    let is_source = |it: &&PathBuf| it.is_dir() || it.extension().is_some_and(|it| it == "rs");
    let paths = BTreeSet::from_iter(entries.flatten().map(|entry| entry.path()));
    Vec::from_iter(paths.iter().filter(is_source).flat_map(|it| contents(it)))
}

fn processor() -> String {
    variable("CARGO_CFG_TARGET_ARCH")
}

/// `cc` or one of the binutils. Those for another target have the names that Debian gives them.
fn tool(name: &str) -> Command {
    if variable("TARGET") == variable("HOST") {
        return Command::new(name);
    }
    let name = if name == "cc" { "gcc" } else { name };
    Command::new(format!("{}-linux-gnu-{name}", processor()))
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
        // Backtraces pass through the runtime.
        .args(["-Cforce-unwind-tables=yes", "--target", &variable("TARGET")])
        .arg(format!("--remap-path-prefix={}={name}", folder.display()))
        .current_dir(folder)
        .arg("lib.rs")
        .arg("--out-dir")
        .arg(out);
    command
}

fn run(command: &mut Command) {
    output(command);
}

/// What a command prints. It has to succeed.
fn output(command: &mut Command) -> String {
    match command.stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).into(),
        result => panic!("{command:?} failed: {result:?}"),
    }
}
