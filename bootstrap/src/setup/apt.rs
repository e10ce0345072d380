//! Installing Debian's packages.

use super::environment::Environment;
use super::survey::{Part, missing_packages};
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, IsTerminal};
use xshell::{Shell, cmd};

/// Installs the parts that `survey` misses, and gives all of them.
pub fn provide(
    environment: &Environment,
    survey: fn(&Environment) -> Vec<Part>,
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

fn confirm(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
