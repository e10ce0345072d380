//! From the files on the command line to module paths and the root of the current package.

use super::options::Parsed;
use crate::os::files::{exists, folder_of, real_path};

pub struct Entries {
    /// Empty for the working directory.
    pub root: String,
    pub modules: Vec<String>,
}

fn parts(path: &str) -> Vec<&str> {
    let is_step = |part: &&str| !part.is_empty() && *part != ".";
    path.split('/').filter(is_step).collect()
}

/// The steps from `root` down to `folder` as they are written, each followed by a slash.
fn written_steps(root: &str, folder: &str) -> Option<String> {
    let folder_parts = parts(folder);
    let steps = folder_parts.strip_prefix(&parts(root)[..])?;
    if root.starts_with('/') != folder.starts_with('/') || steps.contains(&"..") {
        return None;
    }
    Some(steps.iter().flat_map(|&step| [step, "/"]).collect())
}

/// Links are followed only if the written paths do not tell, so a link below the root stays there.
fn steps(root: &str, folder: &str) -> Option<String> {
    written_steps(root, folder).or_else(|| written_steps(&real_path(root)?, &real_path(folder)?))
}

/// An entry is a path from the working directory or, failing that, from the root.
fn entry_file(root: &str, entry: &str) -> String {
    let file = format!("{}.llrl", entry.strip_suffix(".llrl").unwrap_or(entry));
    let below_root = format!("{root}/{file}");
    if !root.is_empty() && !exists(&file) && exists(&below_root) {
        below_root
    } else {
        file
    }
}

pub fn find_entries(given_root: &str, entries: &[String]) -> Parsed<Entries> {
    let mut root = given_root.to_string();
    let mut modules = Vec::new();
    for entry in entries {
        let file = entry_file(given_root, entry);
        let folder = folder_of(&file);
        let name = &file[folder.len()..file.len() - ".llrl".len()];
        if name.is_empty() || name == "." || name == ".." {
            return Err(format!("`{entry}` is not the name of a source file"));
        }
        match steps(&root, folder) {
            Some(steps) => modules.push(format!("~/{steps}{name}")),
            None if modules.is_empty() => {
                root = folder.to_string();
                modules.push(format!("~/{name}"));
            }
            None => {
                return Err(format!(
                    "`{entry}` is outside the package of `{}`; name a folder above both with `--root`",
                    entries[0]
                ));
            }
        }
    }
    Ok(Entries { root, modules })
}

/// The way from `root` to `folder`, each step followed by a slash.
pub fn folder_from_root(root: &str, folder: &str) -> Option<String> {
    let is_written =
        parts(folder).starts_with(&parts(root)) && root.starts_with('/') == folder.starts_with('/');
    let resolve = |path: &str| {
        if is_written {
            Some(path.to_string())
        } else {
            real_path(path)
        }
    };
    let (root, folder) = (resolve(root)?, resolve(folder)?);
    let (from, to) = (parts(&root), parts(&folder));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let down: String = to[shared..].iter().flat_map(|&step| [step, "/"]).collect();
    Some("../".repeat(from.len() - shared) + &down)
}
