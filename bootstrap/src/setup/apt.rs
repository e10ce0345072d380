//! Installing Debian's packages.

use super::environment::Environment;
use super::survey::{Part, missing_packages};
use crate::target::Target;
use crate::{files, process};
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, IsTerminal};
use std::path::Path;
use xshell::{Shell, cmd};

/// Installs the parts that `survey` misses, and gives all of them.
pub fn provide(
    environment: &Environment,
    survey: impl Fn(&Environment) -> Vec<Part>,
    may_install: bool,
) -> Result<Vec<Part>> {
    let parts = survey(environment);
    let missing = missing_packages(&parts);
    if missing.is_empty() {
        return Ok(parts);
    }
    install(&missing, may_install)?;
    let parts = survey(environment);
    let missing = missing_packages(&parts).join(" ");
    ensure!(
        missing.is_empty(),
        "still not found after installing: {missing}"
    );
    Ok(parts)
}

fn install(packages: &[&str], may_install: bool) -> Result<()> {
    let sh = Shell::new()?;
    let names = packages.join(" ");
    let advice = format!("missing packages. On Debian, run as root: apt-get install {names}");
    if !may_install || cmd!(sh, "apt-get --version").output().is_err() {
        bail!(advice);
    }
    let is_root = cmd!(sh, "id -u").read().is_ok_and(|user| user == "0");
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

/// Unpacks into `root` the packages of another target that `apt-get WORDS` downloads. apt gets a
/// state of its own, so this needs no root and installs nothing.
pub fn unpack(
    environment: &Environment,
    target: Target,
    words: &[&str],
    root: &Path,
) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (state, architecture) = (scratch.path().display(), target.debian_architecture());
    let archives = scratch.path().join("archives");
    files::create_folder(&archives.join("partial"))?;
    files::create_folder(&scratch.path().join("lists/partial"))?;
    let settings = [
        format!("Dir::State={state}"),
        format!("Dir::Cache={state}"),
        "Dir::State::status=/dev/null".into(),
        format!("APT::Architecture={architecture}"),
        format!("APT::Architectures={architecture}"),
        "APT::Install-Recommends=false".into(),
        "Acquire::Languages=none".into(),
        "Debug::NoLocking=true".into(),
    ];
    let apt_get = |words: &[&str]| {
        let mut command = environment.command("apt-get");
        command.args(settings.iter().flat_map(|it| ["-o", it]));
        process::succeed(command.arg("-qq").args(words).current_dir(&archives))
    };
    // One unreachable source fails the update, though the others may have all that we need.
    let updated = apt_get(&["update"]);
    apt_get(words).or_else(|error| updated.and(Err(error)))?;
    for file in files::list(&archives)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        // The C library has to be the one that the cross `cc` links with.
        if name.ends_with(".deb") && !name.starts_with("libc6_") {
            let mut extract = environment.command("dpkg-deb");
            process::succeed(extract.arg("--extract").arg(&file).arg(root))?;
        }
    }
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
