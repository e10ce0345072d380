//! Lists the files to embed.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=std");
    let mut paths = vec!["builtin.llrl".to_string()];
    find_sources("std", &mut paths)?;
    paths.sort();

    let mut table = String::from("&[\n");
    for path in paths {
        let file = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
        _ = writeln!(table, "({path:?}, include_bytes!({file})),");
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("files.rs"), table + "]")
}

fn find_sources(folder: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().display());
        // Such as an editor's lock, which is a link that leads nowhere.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.path().is_dir() {
            find_sources(&path, paths)?;
        } else if path.ends_with(".llrl") {
            paths.push(path);
        }
    }
    Ok(())
}
