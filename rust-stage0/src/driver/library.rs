//! The sources of `builtin` and std: those that the compiler carries, or those of a folder.

use std::fs;

use crate::base::diagnostic::Code;
use crate::modules::loader::LibraryFile;
use crate::os::files::{read_file, system_error};

pub fn embedded_library() -> Vec<LibraryFile> {
    let owned = |&(name, bytes): &(&str, &[u8])| (name.to_string(), bytes.to_vec());
    llrl_src::FILES.iter().map(owned).collect()
}

/// `builtin.llrl` and the sources below `std`, by path. Hidden names, as of an editor's locks, are
/// passed over.
pub fn read_library(folder: &str) -> Result<Vec<LibraryFile>, String> {
    let mut files = Vec::new();
    for name in ["builtin.llrl", "std"] {
        add_sources(folder, name, &mut files)?;
    }
    files.sort();
    Ok(files)
}

fn add_sources(folder: &str, name: &str, files: &mut Vec<LibraryFile>) -> Result<(), String> {
    let path = format!("{folder}/{name}");
    if name.ends_with(".llrl") {
        let bytes = read_file(&path).map_err(|fault| fault.message)?;
        files.push((name.to_string(), bytes));
        return Ok(());
    }
    let entries = match fs::read_dir(&path) {
        Ok(entries) => entries,
        Err(_) if name != "std" => return Ok(()),
        Err(error) => return Err(system_error(Code::Io, &format!("read `{path}`"), &error).message),
    };
    for entry in entries.flatten() {
        let inner = entry.file_name().display().to_string();
        if !inner.starts_with('.') {
            add_sources(folder, &format!("{name}/{inner}"), files)?;
        }
    }
    Ok(())
}
