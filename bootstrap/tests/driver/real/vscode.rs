//! The extension for VS Code. Its tests are in `docs/vscode/test`.

use super::release::Verified;
use super::{command, copy, original, read, scratch};
use crate::Run;
use llrl_bootstrap::setup::installer;
use llrl_bootstrap::tree;

#[test]
fn the_lock_file_of_the_extension_names_no_registry() {
    let lock = read(&original(), "docs/vscode/package-lock.json");
    assert!(lock.contains("\"integrity\"") && !lock.contains("\"resolved\""));
}

#[test]
#[ignore = "release check"]
fn the_extension_is_packaged_and_its_grammar_agrees_with_the_lexer() {
    let (verified, tree, tools) = (Verified::new(), copy("vscode"), scratch("vscode-tools"));
    let (prefix, cache) = (
        tools.join("node"),
        original().path("target/tmp/driver/packages"),
    );
    // Debian's Node.js is too old for vsce.
    let mut micromamba = installer(&tools, &prefix, &cache).unwrap();
    Run::of(micromamba.args(["nodejs=24", "unzip"])).ends(0, &[]);

    let inherited = std::env::var_os("PATH").unwrap();
    let folders = [prefix.join("bin")].into_iter();
    let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();
    let npm = |words| {
        let mut npm = command(&tree.path("docs/vscode"), prefix.join("bin/npm"), words);
        npm.env("LLRL", verified.tree.path(tree::stage_path(2)));
        Run::of(
            npm.env("PATH", &path)
                .env("LLRL_CACHE", tools.join("cache")),
        )
    };
    npm("ci").ends(0, &[]);
    npm("run package").ends(0, &["Packaged: llrl.vsix"]);
    npm("test").ends(0, &["pass 4", "fail 0"]);
}
