//! What the build needs from the machine: finding it, installing it, and naming its versions.

use crate::Outcome;
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use xshell::{Cmd, Shell, cmd};

/// The version of each part that stage hashes depend on.
pub type Toolchain = BTreeMap<String, String>;

const LLVM_PREFIX: &str = "LLVM_SYS_221_PREFIX";

#[derive(Serialize)]
struct Part {
    name: &'static str,
    /// Absent when the part is missing.
    version: Option<String>,
    /// The Debian package that has it; rustup installs the others.
    package: Option<&'static str>,
}

fn first_line(command: Cmd) -> Option<String> {
    let output = command
        .env("LC_ALL", "C")
        .quiet()
        .ignore_stderr()
        .read()
        .ok()?;
    output.lines().next().map(str::to_owned)
}

/// Asks for LLVM 22 by name, as llvm-sys does, so another LLVM on PATH does not matter.
fn llvm_version(sh: &Shell) -> Option<String> {
    let config = match sh.var_os(LLVM_PREFIX) {
        Some(prefix) => PathBuf::from(prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-22"),
    };
    // Debian ships llvm-config in llvm-22, which can be installed without the headers.
    let headers = PathBuf::from(first_line(cmd!(sh, "{config} --includedir"))?);
    let version = first_line(cmd!(sh, "{config} --version"))?;
    (version.starts_with("22.") && headers.join("llvm-c/Core.h").exists()).then_some(version)
}

/// The runtime needs the static library, and functions that came with version 8.2.
fn libgc_version(sh: &Shell) -> Option<String> {
    let folder = PathBuf::from(first_line(cmd!(sh, "pkg-config --variable=libdir bdw-gc"))?);
    let version = first_line(cmd!(sh, "pkg-config --modversion bdw-gc"))?;
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    let is_recent = (numbers.next()??, numbers.next()??) >= (8, 2);
    (is_recent && folder.join("libgc.a").is_file()).then_some(version)
}

fn survey(sh: &Shell) -> Vec<Part> {
    let part = |name, version, package| Part {
        name,
        version,
        package,
    };
    vec![
        part("rustc", first_line(cmd!(sh, "rustc --version")), None),
        part("cc", first_line(cmd!(sh, "cc --version")), Some("gcc")),
        part(
            "linker",
            first_line(cmd!(sh, "ld --version")),
            Some("binutils"),
        ),
        part(
            "libc",
            first_line(cmd!(sh, "getconf GNU_LIBC_VERSION")),
            Some("libc-bin"),
        ),
        part("llvm", llvm_version(sh), Some("llvm-22-dev")),
        part(
            "pkg-config",
            first_line(cmd!(sh, "pkg-config --version")),
            Some("pkg-config"),
        ),
        part("libgc", libgc_version(sh), Some("libgc-dev")),
    ]
}

/// What only `test` needs.
fn survey_test_tools(sh: &Shell) -> Vec<Part> {
    let part = |name, version, package| Part {
        name,
        version,
        package,
    };
    vec![
        part("rustfmt", first_line(cmd!(sh, "cargo fmt --version")), None),
        part(
            "clippy",
            first_line(cmd!(sh, "cargo clippy --version")),
            None,
        ),
        part("make", first_line(cmd!(sh, "make --version")), Some("make")),
        part(
            "neovim",
            first_line(cmd!(sh, "nvim --version")),
            Some("neovim"),
        ),
    ]
}

fn missing_packages(parts: &[Part]) -> Vec<&'static str> {
    parts
        .iter()
        .filter(|part| part.version.is_none())
        .filter_map(|part| part.package)
        .collect()
}

pub fn doctor() -> Result<Outcome> {
    let sh = Shell::new()?;
    let (parts, test_tools) = (survey(&sh), survey_test_tools(&sh));
    let mut text = String::new();
    for (group, absent) in [
        (&parts, "missing"),
        (&test_tools, "missing (only `test` needs it)"),
    ] {
        for part in group {
            text += &format!(
                "{:12}{}\n",
                part.name,
                part.version.as_deref().unwrap_or(absent)
            );
        }
    }
    let missing = missing_packages(&parts);
    if !missing.is_empty() {
        text += &format!("\nTo install: apt-get install {}\n", missing.join(" "));
    }
    let success = parts.iter().all(|part| part.version.is_some());
    let json =
        json!({ "ready": success, "parts": parts, "test_tools": test_tools, "install": missing });
    Ok(Outcome {
        success,
        text,
        json,
    })
}

/// Installs what a bootstrap needs and is missing.
pub fn prepare(may_install: bool) -> Result<Toolchain> {
    let sh = Shell::new()?;
    // No package would help.
    if let Some(prefix) = sh.var_os(LLVM_PREFIX) {
        ensure!(
            llvm_version(&sh).is_some(),
            "{LLVM_PREFIX} is {}, which has no LLVM 22. Correct it, or unset it to use llvm-22-dev",
            prefix.display()
        );
    }
    let parts = provide(&sh, survey, may_install)?;
    let hashed = parts.into_iter().filter(|part| part.name != "pkg-config");
    Ok(hashed
        .map(|part| (part.name.to_owned(), part.version.unwrap_or("none".into())))
        .collect())
}

/// Installs what the lints and tests need and is missing.
pub fn prepare_test_tools(may_install: bool) -> Result<()> {
    let sh = Shell::new()?;
    for part in provide(&sh, survey_test_tools, may_install)? {
        if let Part {
            name,
            version: None,
            ..
        } = part
        {
            let advice = format!("{name} is missing; install it with: rustup component add {name}");
            ensure!(may_install, advice);
            cmd!(sh, "rustup component add {name}")
                .run()
                .context(advice)?;
        }
    }
    Ok(())
}

fn provide(sh: &Shell, survey: fn(&Shell) -> Vec<Part>, may_install: bool) -> Result<Vec<Part>> {
    let parts = survey(sh);
    let missing = missing_packages(&parts);
    if missing.is_empty() {
        return Ok(parts);
    }
    install(sh, &missing, may_install)?;
    let parts = survey(sh);
    let missing = missing_packages(&parts).join(" ");
    ensure!(
        missing.is_empty(),
        "still not found after installing: {missing}"
    );
    Ok(parts)
}

fn install(sh: &Shell, packages: &[&str], may_install: bool) -> Result<()> {
    let names = packages.join(" ");
    let advice = format!("missing packages. On Debian, run as root: apt-get install {names}");
    if !may_install || first_line(cmd!(sh, "apt-get --version")).is_none() {
        bail!(advice);
    }
    let is_root = first_line(cmd!(sh, "id -u")).as_deref() == Some("0");
    if !is_root && !confirm(&format!("Install {names} with sudo apt-get?"))? {
        bail!(advice);
    }
    let apt_get = |arguments: &[&str]| {
        let mut command = std::process::Command::new(if is_root { "apt-get" } else { "sudo" });
        command
            .args((!is_root).then_some("apt-get"))
            .args(arguments);
        // Standard output is kept for the verdict.
        command
            .env("DEBIAN_FRONTEND", "noninteractive")
            .stdout(io::stderr())
            .status()
    };
    eprintln!("installing {names}");
    // One unreachable source fails the update, though the others may have all that we need.
    apt_get(&["update", "-qq"]).context(advice.clone())?;
    let options = ["install", "-y", "-qq", "--no-install-recommends"];
    let status = apt_get(&[&options, packages].concat())?;
    ensure!(
        status.success(),
        "apt-get could not install {names} ({status})"
    );
    Ok(())
}

fn confirm(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
