//! Which file an answer is about: those that are not open, links, scripts, dependencies, and the
//! folders of the workspace.

use super::{Editor, SHAPES, command, llrl, range, words};
use llrl_bootstrap::lsp_client::position_after;
use serde_json::{Value, json};
use std::os::unix::fs::symlink;
use std::path::Path;

const CALLER: &str = "(import \"~/shapes\" area)\n(println! (area 2))\n";
const APP: (&str, &str) = ("llrl.package", "(package app)");

impl Editor {
    fn about(&self, name: &str, before: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position_after(before) })
    }

    /// The files that a rename edits, once it is applied.
    fn renamed_files(&mut self, marked: &str, new: &str) -> Vec<String> {
        let response = self.rename(marked, new);
        let changes = response["result"]["changes"].as_object();
        let uris = changes.unwrap_or_else(|| panic!("{response}")).keys();
        let mut names: Vec<_> = uris.map(|uri| self.name_of(uri)).collect();
        self.apply(&response["result"]);
        names.sort();
        names
    }

    fn symbol_names(&mut self) -> Vec<String> {
        let found = self.request("workspace/symbol", json!({ "query": "" }));
        let symbols = found.unwrap().as_array().unwrap().clone();
        let mut names: Vec<_> = symbols.iter().map(|it| words(&it["name"]).into()).collect();
        names.sort();
        names
    }
}

#[test]
fn a_file_that_is_not_open_is_read_for_each_question() {
    let mut editor = Editor::with(&[("folder/a", "")], &[]);
    let place = editor.about("main.llrl", "(define ");
    for (text, says) in [
        ("(define x #t)", "Bool"),
        ("\u{feff}(define x \"\")\r\n", "String"),
    ] {
        editor.scratch.write("main.llrl", text);
        let hover = editor.request("textDocument/hover", place.clone()).unwrap();
        assert!(words(&hover["contents"]["value"]).contains(says), "{hover}");
        assert_eq!(hover["range"], range(0, 8, 9));
    }
    editor.scratch.write("main.llrl", "(a  b)");
    let edits = editor.request("textDocument/formatting", place).unwrap();
    assert_eq!(edits[0]["newText"], "(a b)\n");

    editor.scratch.write("latin.llrl", b"; \xe9");
    for name in ["latin.llrl", "gone.llrl", "folder"] {
        let place = editor.about(name, "");
        assert_eq!(editor.refusal("textDocument/formatting", place), -32602);
    }
}

#[test]
fn a_uri_has_no_dot_segments_and_leads_to_the_file() {
    let manifest = "(package app (dependency geo (path \"./../geo\")))";
    let files = [
        ("real/app/llrl.package", manifest),
        ("real/app/main.llrl", "(import \"geo\" area)\n(area 1)"),
        ("real/geo/prelude.llrl", SHAPES),
    ];
    let mut editor = Editor::with(&files, &[]);
    symlink("real/app", editor.scratch.path("link")).unwrap();
    for folder in ["real/app", "link", "real/geo/../app"] {
        let place = editor.about(&format!("{folder}/main.llrl"), "\n(");
        let found = editor.request("textDocument/definition", place).unwrap();
        assert_eq!(found["uri"], editor.uri("real/geo/prelude.llrl"));
    }
}

#[test]
fn every_folder_of_the_workspace_is_searched_with_its_own_options() {
    let files = [
        ("a/llrl.package", "(package a (features \"on\"))"),
        ("a/main.llrl", "($when ($feature \"on\") (define a 1))"),
        (
            "b/main.llrl",
            "(define b 1) ($when ($feature \"on\") (define no 1))",
        ),
        ("b/inner/llrl.package", "(package inner)"),
        ("b/inner/main.llrl", "(define inner 1)"),
        ("c/main.llrl", "(define c 1)"),
        ("faulty/llrl.package", "("),
    ];
    let mut editor = Editor::uninitialized(&files, &[]);
    let [a, b, c, faulty] =
        ["a", "b/", "c", "faulty"].map(|name| json!({ "uri": editor.uri(name), "name": name }));
    let start = json!({ "rootUri": c["uri"], "workspaceFolders": [faulty, a, b] });
    editor.initialize(start).unwrap();
    assert_eq!(editor.symbol_names(), ["a", "b", "inner"]);
    editor.show("a/main.llrl", "(define edited 1)");
    let change = json!({ "event": { "added": [c], "removed": [b] } });
    editor
        .notify("workspace/didChangeWorkspaceFolders", change)
        .unwrap();
    assert_eq!(editor.symbol_names(), ["c", "edited"]);

    let mut editor = Editor::uninitialized(&files, &[]);
    let start = json!({ "rootUri": null, "rootPath": editor.scratch.path("c") });
    editor.initialize(start).unwrap();
    assert_eq!(editor.symbol_names(), ["c"]);
}

#[test]
fn a_file_with_several_names_is_edited_and_listed_once() {
    let other = CALLER.replace("~/shapes", "~/alias");
    let files = [
        APP,
        ("shapes.llrl", SHAPES),
        ("main.llrl", CALLER),
        ("other.llrl", &other),
    ];
    let mut editor = Editor::with(&files, &[]);
    let path = |name| editor.scratch.path(name);
    symlink("shapes.llrl", path("alias.llrl")).unwrap();
    std::fs::hard_link(path("main.llrl"), path("hard.llrl")).unwrap();
    editor.show("main.llrl", CALLER);
    assert_eq!(editor.symbol_names(), ["area"]);
    let places = editor.respond("references", "(‸area 2", json!({}));
    assert_eq!(places["result"].as_array().unwrap().len(), 3, "{places}");
    assert_eq!(
        editor.renamed_files("(‸area 2", "room"),
        ["main.llrl", "other.llrl", "shapes.llrl"]
    );
    assert_eq!(editor.text("other.llrl"), other.replace("area", "room"));
    assert_eq!(editor.output(), "4\n");
}

#[test]
fn a_rename_reaches_an_entry_that_is_a_script_or_hidden() {
    for entry in ["bin/launch", ".hidden/start.llrl"] {
        let manifest = format!("(package app (entry {entry:?}))");
        let files = [
            ("llrl.package", &*manifest),
            ("shapes.llrl", SHAPES),
            ("main.llrl", CALLER),
            (entry, &format!("#!/usr/bin/env llrl\n{CALLER}")),
        ];
        let mut editor = Editor::with(&files, &[]);
        let all = [entry, "main.llrl", "shapes.llrl"];
        assert_eq!(editor.renamed_files("(‸area 2", "room"), all);
        // Where it is open, the buffer counts.
        let longer = editor.text(entry) + "(println! (room 3))\n";
        editor.show(entry, &longer);
        let response = editor.rename("(‸room 2", "size");
        editor.scratch.write(entry, longer);
        editor.apply(&response["result"]);
        assert_eq!(editor.output(), "4\n9\n");
    }
}

#[test]
fn a_rename_never_edits_a_fetched_dependency() {
    let inside = |name| format!(".dependencies/{}/{name}", "0".repeat(40));
    let (manifest, shapes) = (inside("llrl.package"), inside("shapes.llrl"));
    let files = [
        APP,
        ("main.llrl", CALLER),
        (&manifest, "(package geo)"),
        (&shapes, SHAPES),
    ];
    let mut editor = Editor::with(&files, &[]);
    symlink(&shapes, editor.scratch.path("shapes.llrl")).unwrap();
    let head = &SHAPES[..SHAPES.find("area side").unwrap()];
    for (name, before) in [
        ("main.llrl", "\n(println! ("),
        (&shapes, head),
        (&shapes, &format!("{head}area ")),
    ] {
        for method in ["textDocument/prepareRename", "textDocument/rename"] {
            let mut params = editor.about(name, before);
            params["newName"] = "room".into();
            let refusal = editor.request(method, params).unwrap_err().to_string();
            assert!(refusal.contains("a fetched dependency"), "{refusal}");
        }
    }
}

#[test]
fn a_dependency_without_a_manifest_is_checked_in_its_own_folder() {
    let embed = r#"(import "std/fs" read-file!) (export embed)
(macro (embed _call) (ok (s:string (result/context "data.txt" (read-file! "data.txt"))!)))"#;
    let library = "(import \"~/embed\" embed) (export contents) (define contents (embed))";
    let files = [
        ("geo/embed.llrl", embed),
        ("geo/library.llrl", library),
        ("geo/data.txt", "geo"),
    ];
    let mut editor = Editor::with(&files, &[]);
    let run = |program: &Path, folder: &str, words: &str| {
        let mut command = command(&editor.scratch, program);
        command.current_dir(editor.scratch.path(folder));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = command.args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let git = |words| run(Path::new("git"), "geo", words);
    git("init");
    git("add .");
    git("-c user.name=test -c user.email=test@example.com commit -m first");
    let commit = git("rev-parse HEAD").trim().to_owned();
    let manifest = format!("(package app (dependency geo (git \"../geo\" \"{commit}\")))");
    editor.scratch.write("app/llrl.package", manifest);
    editor.scratch.write("app/main.llrl", "");
    run(&llrl(), "app", "build");

    for folder in ["geo", &format!("app/.dependencies/{commit}")] {
        let diagnostics = editor.check(&format!("{folder}/library.llrl"), library);
        assert!(diagnostics.is_empty(), "{folder}: {diagnostics:?}");
    }
}

#[test]
fn a_fetched_dependency_is_checked_without_its_test_dependencies() {
    let inside = |name| format!(".dependencies/{}/{name}", "0".repeat(40));
    let (manifest, file) = (inside("llrl.package"), inside("library.llrl"));
    let library = r#"(import "std/test" test) ($when ($feature "test") (import "kit" sample))
(test "it is positive" (assert (> sample 0)))"#;
    let files = [
        APP,
        (
            &manifest,
            "(package geo (test-dependency kit (path \"../kit\")))",
        ),
        (&file, library),
    ];
    let diagnostics = Editor::with(&files, &[]).check(&file, library);
    assert!(diagnostics.is_empty(), "{diagnostics:?}");
}
