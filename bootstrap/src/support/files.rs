//! Hashing, listing and atomically writing files.

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    File::open(path)
        .and_then(|mut file| io::copy(&mut file, &mut hasher))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// The files at or below `path`, sorted, without those that cargo and editors leave there.
pub fn list(path: &Path) -> Result<Vec<PathBuf>> {
    let is_cargos = |entry: &DirEntry| {
        entry.file_name() == "target" && entry.path().join("CACHEDIR.TAG").exists()
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_cargos(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && !is_editors(entry.path()) => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            // The lock of Emacs is a link that leads nowhere.
            Err(error) if error.path().is_some_and(is_editors) => {}
            Err(error) => return Err(error).context(format!("cannot list {}", path.display())),
        }
    }
    Ok(files)
}

/// Whether this is a backup, a lock or a swap file.
fn is_editors(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".#") || ["~", "#", ".swp"].iter().any(|end| name.ends_with(end))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Copies one file, and creates the folders above `to`.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    create_folder(to.parent().context("a file has a parent folder")?)?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}

/// Makes `path` a symbolic link to `target`.
pub fn link(target: impl AsRef<Path>, path: &Path) -> Result<()> {
    if fs::read_link(path).is_ok_and(|old| old == target.as_ref()) {
        return Ok(());
    }
    create_folder(path.parent().context("a link has a parent folder")?)?;
    remove(path)?;
    std::os::unix::fs::symlink(target, path)
        .with_context(|| format!("cannot create {}", path.display()))
}

/// Waits for the lock, which lasts while the file is open anywhere.
pub fn lock(path: &Path) -> Result<File> {
    create_folder(path.parent().context("a lock has a parent folder")?)?;
    let context = || format!("cannot lock {}", path.display());
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path);
    let file = file.with_context(context)?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        eprintln!("waiting for another run to release {}", path.display());
    }
    file.lock().with_context(context)?;
    Ok(file)
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Replaces `path` in one step, so that a killed run leaves the old file or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let folder = path.parent().context("a file has a parent folder")?;
    create_folder(folder)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file()
            .set_permissions(Permissions::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
