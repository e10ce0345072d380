//! Macros can call every function that the runtime gives to programs.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::process::Command;

use llrl_runtime::host::linkage::llrt_macro_symbol;

/// Only the code of a whole program calls these.
const FOR_PROGRAMS: [&str; 4] = ["llrt_main", "llrt_program", "llrt_start", "llrt_wipe_stack"];

fn exports() -> BTreeSet<String> {
    let archive = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&archive, llrl_runtime::ARCHIVE).unwrap();
    let mut nm = Command::new("nm");
    let listing = nm.args(["-g", "--defined-only"]).arg(archive.path());
    let listing = String::from_utf8(listing.output().unwrap().stdout).unwrap();
    let names = listing.split_whitespace().map(str::to_owned);
    names.filter(|name| name.starts_with("llrt_")).collect()
}

#[test]
fn the_table_of_symbols_has_each_export_but_the_compilers_own() {
    // SAFETY: the table is static, and its names are C strings.
    let name = |index| unsafe { Some(CStr::from_ptr(llrt_macro_symbol(index)?.name)) };
    let listed = (0..)
        .map_while(name)
        .map(|it| it.to_str().unwrap().to_owned());
    let listed: BTreeSet<_> = listed.filter(|it| it.starts_with("llrt_")).collect();
    let host = concat!(env!("CARGO_MANIFEST_DIR"), "/../runtime/src/host");
    let read = |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry?.path());
    let host: String = std::fs::read_dir(host)
        .unwrap()
        .map(|it| read(it).unwrap())
        .collect();

    let mut wanted = exports();
    wanted.retain(|name| {
        let is_hosts = host.contains(&format!("fn {name}(")) && !listed.contains(name);
        !is_hosts && !FOR_PROGRAMS.contains(&&**name)
    });
    assert_eq!(listed, wanted);
}
