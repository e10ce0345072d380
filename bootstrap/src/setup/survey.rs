//! Which parts of the toolchain are there, and in which versions.

use super::environment::{Environment, LLVM_PREFIX};
use crate::target::Target;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Serialize)]
pub struct Part {
    pub name: &'static str,
    /// Absent when the part is missing.
    pub version: Option<String>,
    /// The Debian package that has it; rustup installs the others.
    pub package: Option<&'static str>,
}

fn part(name: &'static str, version: Option<String>, package: Option<&'static str>) -> Part {
    Part {
        name,
        version,
        package,
    }
}

/// Asks for LLVM 22 by name, as llvm-sys does, so another LLVM on PATH does not matter.
pub fn ask_llvm(environment: &Environment, question: &str) -> Option<String> {
    let config = match environment.get(LLVM_PREFIX) {
        Some(prefix) => PathBuf::from(prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-22"),
    };
    environment.ask(config, &[question])
}

pub fn llvm_version(environment: &Environment) -> Option<String> {
    // Debian ships llvm-config in llvm-22, which can be installed without the headers.
    let headers = PathBuf::from(ask_llvm(environment, "--includedir")?);
    let version = ask_llvm(environment, "--version")?;
    (version.starts_with("22.") && headers.join("llvm-c/Core.h").exists()).then_some(version)
}

pub fn libgc_archive(environment: &Environment) -> Option<PathBuf> {
    let folder = match environment.get("LLRL_LIBGC") {
        Some(folder) => folder.into(),
        None => PathBuf::from(environment.ask("pkg-config", &["--variable=libdir", "bdw-gc"])?),
    };
    Some(folder.join("libgc.a")).filter(|file| file.is_file())
}

/// The runtime needs the static library, and functions that came with version 8.2.
fn libgc_version(environment: &Environment) -> Option<String> {
    let version = environment.ask("pkg-config", &["--modversion", "bdw-gc"])?;
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    let is_recent = (numbers.next()??, numbers.next()??) >= (8, 2);
    (is_recent && libgc_archive(environment).is_some()).then_some(version)
}

/// The parts that are programs, and can say their own versions.
pub fn compilers(environment: &Environment) -> Vec<Part> {
    vec![
        part("rustc", environment.ask_rustc(&["--version"]), None),
        part("cc", environment.ask_cc("--version"), Some("gcc")),
        part(
            "linker",
            environment.ask("ld", &["--version"]),
            Some("binutils"),
        ),
        part("llvm", llvm_version(environment), Some("llvm-22-dev")),
    ]
}

pub fn build_tools(environment: &Environment) -> Vec<Part> {
    let libc = environment.ask("getconf", &["GNU_LIBC_VERSION"]);
    let pkg_config = environment.ask("pkg-config", &["--version"]);
    let mut parts = compilers(environment);
    parts.push(part("libc", libc, Some("libc-bin")));
    if environment.get("LLRL_LIBGC").is_some() {
        let version = libgc_archive(environment).map(|_| "from LLRL_LIBGC".into());
        parts.push(part("libgc", version, None));
        return parts;
    }
    parts.extend([
        part("pkg-config", pkg_config, Some("pkg-config")),
        part("libgc", libgc_version(environment), Some("libgc-dev")),
    ]);
    parts
}

/// What links the programs of another target.
pub fn cross_tools(environment: &Environment, target: Target) -> Vec<Part> {
    let ask = |question| environment.ask(target.cc(), &[question]);
    // For a file that it cannot find, `cc` repeats the bare name.
    let libc = ask("-print-file-name=crt1.o").filter(|path| path.contains('/'));
    let libc = libc.map(|_| "present".into());
    vec![
        part("cross cc", ask("--version"), Some(target.gcc_package())),
        part("cross libc", libc, Some(target.libc_package())),
    ]
}

pub fn emulator(environment: &Environment, target: Target) -> Vec<Part> {
    let version = environment.ask(target.emulator(), &["--version"]);
    vec![part("emulator", version, Some("qemu-user"))]
}

/// What only `test` needs.
pub fn test_tools(environment: &Environment) -> Vec<Part> {
    let version = |program| environment.ask(program, &["--version"]);
    // For a library that it cannot find, `cc` repeats the bare name.
    let sqlite = environment.ask_cc("-print-file-name=libsqlite3.so");
    let sqlite = sqlite.filter(|path| path.contains('/'));
    // It has no option that prints its version.
    let ssh_keygen = environment.find("ssh-keygen").map(|_| "present".into());
    // `-M` fails if a header is missing.
    let dwarf_header = environment.ask("cc", &["-M", "-include", "dwarf.h", "-xc", "/dev/null"]);
    let dwarf_header = dwarf_header.map(|_| "present".into());
    let of_cargo = |command| environment.ask("cargo", &[command, "--version"]);
    vec![
        part("rustfmt", of_cargo("fmt"), None),
        part("clippy", of_cargo("clippy"), None),
        part("make", version("make"), Some("make")),
        part("neovim", version("nvim"), Some("neovim")),
        part("git", version("git"), Some("git")),
        part("gdb", version("gdb"), Some("gdb")),
        part("curl", version("curl"), Some("curl")),
        part("python", version("python3"), Some("python3")),
        part("ssh-keygen", ssh_keygen, Some("openssh-client")),
        part("sqlite", sqlite, Some("libsqlite3-dev")),
        part("elfutils", version("eu-elflint"), Some("elfutils")),
        part("dwarf.h", dwarf_header, Some("libdw-dev")),
    ]
}

pub fn missing_packages(parts: &[Part]) -> Vec<&'static str> {
    parts
        .iter()
        .filter(|part| part.version.is_none())
        .filter_map(|part| part.package)
        .collect()
}
