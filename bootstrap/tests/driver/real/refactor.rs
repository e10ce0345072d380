//! The compiler as a package that an editor changes.

use super::release::Verified;
use super::{DRIVER, command, copy, original, read, run};
use crate::Run;
use llrl_bootstrap::tree;

#[test]
#[ignore = "release check"]
fn a_tree_in_which_neovim_has_renamed_a_function_bootstraps() {
    let verified = Verified::new();
    let (tree, script) = (copy("renamed"), "bootstrap/tests/driver/real/rename.lua");
    let mut neovim = command(&tree.root, "nvim", "--headless -n -i NONE -u NONE -S");
    neovim.arg(original().path(script));
    neovim.env("LLRL", verified.tree.path(tree::stage_path(2)));
    for name in ["LLRL_CACHE", "XDG_CACHE_HOME", "XDG_STATE_HOME"] {
        neovim.env(name, tree.path("target/home"));
    }
    Run::of(&mut neovim).ends(0, &[]);

    let files = tree.files_of(&["llrl-src"]).unwrap();
    let texts = || files.iter().map(|file| read(&tree, file.to_str().unwrap()));
    let count = |name| texts().filter(|text| text.contains(name)).count();
    assert_eq!(count("diagnostic/new"), 0);
    assert!(count("fresh-diagnostic") > 30);
    run(&tree.root, DRIVER, "bootstrap --no-install").ends(0, &["fixpoint verified"]);
}
