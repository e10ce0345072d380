//! The files of a toolchain that decide the bytes of a stage, and their hashes.

use super::environment::Environment;
use super::survey::{ask_llvm, libgc_archive};
use crate::files;
use crate::target::Target;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What `cc` gives the linker, beside our objects.
const LINKED: [&str; 12] = [
    "crt1.o",
    "Scrt1.o",
    "crti.o",
    "crtn.o",
    "crtbegin.o",
    "crtbeginS.o",
    "crtend.o",
    "crtendS.o",
    "libgcc.a",
    "libc.so.6",
    "libc_nonshared.a",
    "libm.so.6",
];

/// The rest of glibc. `runtime/build.rs` puts the list of their symbols into the runtime.
const LISTED: [&str; 5] = [
    "libdl.so.2",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
    "libanl.so.1",
];

/// A part's role, and its file if this toolchain has one.
type Found = (&'static str, Option<PathBuf>);

fn rust_files(environment: &Environment, target: Target) -> Vec<Found> {
    let starting = |folder: &Path, start: &str, extension: &str| {
        let paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        let matches = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(start) && name.contains(extension)
        };
        paths.filter(matches).min()
    };
    let triple = target.rust_triple();
    let folder = |what| environment.ask_rustc(&["--print", what, "--target", &triple]);
    let (Some(root), Some(libraries)) = (folder("sysroot"), folder("target-libdir")) else {
        return Vec::new();
    };
    let (shared, libraries) = (Path::new(&root).join("lib"), Path::new(&libraries));
    vec![
        ("rustc", starting(&shared, "librustc_driver-", ".so")),
        ("rustc's LLVM", starting(&shared, "libLLVM.so.", "-rust-")),
        ("libcore", starting(libraries, "libcore-", ".rlib")),
        (
            "libcompiler_builtins",
            starting(libraries, "libcompiler_builtins-", ".rlib"),
        ),
    ]
}

fn c_files(environment: &Environment, target: Target) -> Result<Vec<Found>> {
    let (cc, prefix) = match target.is_host() {
        true => (environment.cc()?, String::new()),
        false => (vec![target.cc()], target.gnu_triple() + "-"),
    };
    let ask_cc = |question: &str| {
        let words = cc[1..].iter().map(String::as_str).chain([question]);
        environment.ask(&cc[0], &Vec::from_iter(words))
    };
    let helper = |name| environment.find(&ask_cc(&format!("-print-prog-name={name}"))?);
    let linker = helper("ld");
    // Debian keeps most of the linker in this library.
    let libraries = linker
        .iter()
        .flat_map(|it| loaded_libraries(environment, it));
    let bfd = { libraries }.find(|file| file.to_string_lossy().contains("/libbfd"));
    let mut found = vec![
        ("cc", environment.find(&cc[0])),
        ("collect2", helper("collect2")),
        ("ar", environment.find(&format!("{prefix}ar"))),
        ("nm", environment.find(&format!("{prefix}nm"))),
        ("libbfd", bfd),
        ("ld", linker),
    ];
    for name in LINKED.into_iter().chain(LISTED) {
        let answer = ask_cc(&format!("-print-file-name={name}"));
        let file = answer.map(PathBuf::from);
        found.push((name, file.filter(|file| file.is_absolute())));
    }
    Ok(found)
}

/// The shared libraries that the loader gives `program`.
pub fn loaded_libraries(environment: &Environment, program: &Path) -> Vec<PathBuf> {
    let listing = environment.command("ldd").arg(program).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let file = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0.into());
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(file)
        .collect()
}

pub fn hashes(environment: &Environment) -> Result<BTreeMap<String, String>> {
    let llvm = ask_llvm(environment, "--libdir").map(|it| Path::new(&it).join("libLLVM-22.so"));
    let mut hashes = hashes_for(environment, Target::HOST)?;
    if let Some(llvm) = llvm.filter(|file| file.is_file()) {
        hashes.insert("libLLVM".into(), files::sha256_of_file(&llvm)?);
    }
    Ok(hashes)
}

/// Those of the files that each target has of its own.
pub fn hashes_for(environment: &Environment, target: Target) -> Result<BTreeMap<String, String>> {
    let mut found = vec![("libgc.a", libgc_archive(environment))];
    found.extend(rust_files(environment, target));
    found.extend(c_files(environment, target)?);
    let mut hashes = BTreeMap::new();
    for (role, file) in found {
        if let Some(file) = file.filter(|file| file.is_file()) {
            hashes.insert(role.to_owned(), files::sha256_of_file(&file)?);
        }
    }
    Ok(hashes)
}
