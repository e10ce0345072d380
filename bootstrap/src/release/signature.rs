//! Signing files and checking their signatures, with `ssh-keygen -Y`.

use crate::{files, process};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::NamedTempFile;

/// The one that ssh-keygen's manual gives for signing files.
const NAMESPACE: &str = "file";

/// Where ssh-keygen puts the signature of `file`.
pub fn path_for(file: &Path) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(".sig");
    name.into()
}

/// The signature of each of `contents`. One run makes all, so a passphrase is asked for once.
pub fn sign(key: &Path, contents: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
    let scratch = tempfile::tempdir()?;
    let mut paths = Vec::new();
    for (number, bytes) in contents.iter().enumerate() {
        paths.push(scratch.path().join(number.to_string()));
        std::fs::write(&paths[number], bytes)?;
    }
    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]);
    command.arg(key).args(&paths).stdin(Stdio::inherit());
    process::succeed(&mut command)
        .with_context(|| format!("cannot sign with {}", key.display()))?;
    paths.iter().map(|it| files::read(&path_for(it))).collect()
}

fn copy_of(bytes: &[u8]) -> Result<NamedTempFile> {
    let copy = NamedTempFile::new()?;
    std::fs::write(&copy, bytes)?;
    Ok(copy)
}

/// Who of `signers` has signed `bytes`, which were read from `file`; or else why nobody has.
pub fn signer(signers: &Path, file: &Path, bytes: &[u8]) -> Result<Result<String, String>> {
    let (signature, list) = (path_for(file), signers.display());
    ensure!(signers.exists(), "--signers {list}: no such file");
    // The list may be a pipe, which ssh-keygen could read only once.
    let keys = copy_of(&files::read(signers)?)?;
    if !signature.is_file() {
        return Ok(Err(format!("there is no {}", signature.display())));
    }
    // The file could change after we have read it, so ssh-keygen gets our copy.
    let copy = copy_of(bytes)?;
    let ask = |words: &[&str]| -> Result<Output> {
        let mut command = Command::new("ssh-keygen");
        command.arg("-Y").args(words).arg("-f").arg(keys.path());
        command.arg("-s").arg(&signature).stdin(File::open(&copy)?);
        command.output().context("cannot run ssh-keygen")
    };
    let mut answer = ask(&["find-principals"])?;
    let principals = String::from_utf8_lossy(&answer.stdout).into_owned();
    for principal in principals.lines() {
        answer = ask(&["verify", "-n", NAMESPACE, "-I", principal])?;
        if answer.status.success() {
            return Ok(Ok(principal.to_owned()));
        }
    }
    let cause = String::from_utf8_lossy(&answer.stderr);
    let cause = cause.replace(&*keys.path().to_string_lossy(), &list.to_string());
    Ok(Err(format!(
        "{} is no signature of this file by a key in {list} ({})",
        signature.display(),
        cause.lines().collect::<Vec<_>>().join("; ")
    )))
}
