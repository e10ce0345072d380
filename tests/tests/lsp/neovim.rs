//! A session in Neovim, which `neovim.lua` leads.

use super::{SHAPES, command, llrl};
use llrl_tests::{Run, Scratch, root};

#[test]
fn neovim_edits_a_project_with_the_documented_set_up() {
    let page = std::fs::read_to_string(root().join("docs/editors.md")).unwrap();
    let (_, block) = page.split_once("```lua\n").unwrap();
    let main = "\u{feff}(import \"~/größe 1\" _)\r\n(function (half whole)   (/ whole 2))\r\n\
                (println! \"é😀\" (aera 2) (option/unwrap 0 none))\r\n";
    let scratch = Scratch::with(&[
        ("init.lua", block.split_once("```").unwrap().0),
        ("my café/main.llrl", main),
        ("my café/größe 1.llrl", SHAPES),
    ]);
    std::os::unix::fs::symlink(llrl(), scratch.path("llrl")).unwrap();
    let path = format!(
        "{}:{}",
        scratch.path("").display(),
        std::env::var("PATH").unwrap()
    );
    let mut neovim = command(&scratch, "nvim");
    neovim
        .current_dir(scratch.path("my café"))
        .env("PATH", path);
    for folder in ["CONFIG", "DATA", "STATE", "CACHE"] {
        neovim.env(format!("XDG_{folder}_HOME"), scratch.path("home"));
    }
    neovim.args([
        "--headless",
        "-n",
        "-u",
        "../init.lua",
        "--cmd",
        "set hidden",
        "-S",
    ]);
    let run = Run::of(neovim.arg(root().join("tests/tests/lsp/neovim.lua")));
    assert_eq!(run.succeeds(), "edited\n");
    let formatted = main.replace("aera", "room").replace("   ", " ");
    assert_eq!(scratch.read("my café/main.llrl"), formatted.as_bytes());
}
