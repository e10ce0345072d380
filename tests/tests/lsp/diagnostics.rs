//! Which text is checked, and where its faults are shown.

use super::{Editor, NONE, SHAPES, covered, only, range};
use llrl_bootstrap::files;
use llrl_bootstrap::lsp_client::position_after;
use serde_json::json;

#[test]
fn diagnostics_follow_the_buffer() {
    let mut editor = Editor::with(&[("main.llrl", "(on disk")], &[]);
    let uri = editor.uri("main.llrl");
    assert_eq!(editor.check("main.llrl", "(println! 1)"), NONE);
    for (text, code, says, place) in [
        (
            "\n(println! (sqrt 2.0))",
            "unresolved",
            "(import \"std/math\" sqrt)",
            "sqrt",
        ),
        ("(if \"yes\" 1 2)", "type", "`String`", "\"yes\""),
        ("(println! 1", "read", "never closed", "("),
        ("(import \"~/gone\")", "import", "no module", "\"~/gone\""),
        (
            "(import \"std/test\" _) (test \"t\" oops)",
            "unresolved",
            "oops",
            "oops",
        ),
    ] {
        let version = editor.change(&uri, text).unwrap();
        let diagnostic = only(editor.diagnostics(version).unwrap(), code, says);
        assert_eq!(covered(text, &diagnostic["range"]), place);
    }
    let twice = only(
        editor.check("main.llrl", "(data A)\n(data A)"),
        "duplicate",
        "`A`",
    );
    let first = json!({ "uri": uri, "range": range(0, 6, 7) });
    assert_eq!(twice["relatedInformation"][0]["location"], first);

    let document = json!({ "textDocument": { "uri": uri } });
    editor.notify("textDocument/didClose", document).unwrap();
    let cleared = json!({ "uri": uri, "diagnostics": [] });
    editor
        .receive(|message| message["params"] == cleared)
        .unwrap();
    editor.end();
}

#[test]
fn an_importer_follows_the_buffer_and_then_the_disk() {
    let mut editor = Editor::new();
    let main = editor.show("main.llrl", "(import \"~/shapes\" _)\n(area 1)");
    assert_eq!(editor.diagnostics(main).unwrap(), NONE);
    editor.show("shapes.llrl", &SHAPES.replace("area", "surface"));
    only(editor.diagnostics(main).unwrap(), "unresolved", "`area`");

    let shapes = editor.uri("shapes.llrl");
    editor.change(&shapes, "\noops").unwrap();
    let blame = only(
        editor.diagnostics(main).unwrap(),
        "import",
        "`~/shapes` has errors",
    );
    assert_eq!(blame["range"], range(0, 8, 18));
    let cause = json!({ "uri": shapes, "range": range(1, 0, 4) });
    assert_eq!(blame["relatedInformation"][0]["location"], cause);

    let document = json!({ "textDocument": { "uri": shapes } });
    editor.notify("textDocument/didClose", document).unwrap();
    assert_eq!(editor.diagnostics(main).unwrap(), NONE);
    files::remove(&editor.scratch.path("shapes.llrl")).unwrap();
    let event = json!({ "changes": [{ "uri": shapes, "type": 3 }] });
    editor
        .notify("workspace/didChangeWatchedFiles", event)
        .unwrap();
    only(editor.diagnostics(main).unwrap(), "import", "no module");
    editor.show("shapes.llrl", SHAPES);
    assert_eq!(editor.diagnostics(main).unwrap(), NONE);
}

#[test]
fn the_root_is_told_from_the_imports_or_given() {
    let files = [
        ("app/lib/shapes.llrl", SHAPES),
        ("geo/prelude.llrl", SHAPES),
    ];
    let nested = "(import \"~/lib/shapes\" _) (area 1)";
    let mut editor = Editor::with(&files, &["--stdio", "-p", "geo", "-f", "on"]);
    assert_eq!(editor.check("app/bin/main.llrl", nested), NONE);
    assert_eq!(editor.check("script", "(import \"geo\" _) (area 1)"), NONE);
    let version = editor.open("untitled:1", "($when ($feature \"on\") oops)");
    only(
        editor.diagnostics(version.unwrap()).unwrap(),
        "unresolved",
        "oops",
    );

    let mut editor = Editor::with(&files, &["--root", "."]);
    only(
        editor.check("app/bin/main.llrl", nested),
        "import",
        "no module",
    );
}

#[test]
fn columns_count_utf_16_however_the_file_is_saved() {
    let mut editor = Editor::new();
    let clean = "(println! \"é😀\" first)\n; 😀\n\t(println! \"😀😀\" (string/length second))\n";
    let long = clean.replace('é', &"é€😀".repeat(100));
    for text in [
        clean,
        &long,
        &clean.replace('\n', "\r\n"),
        &format!("\u{feff}{clean}"),
    ] {
        let faults = editor.check("main.llrl", text);
        let places: Vec<_> = faults
            .iter()
            .map(|fault| covered(text, &fault["range"]))
            .collect();
        assert_eq!(places, ["first", "second"]);
        for (marked, name) in [
            ("‸println! \"é", "println!"),
            ("string/length‸", "string/length"),
        ] {
            assert_eq!(
                covered(text, &editor.at("hover", text, marked)["range"]),
                name
            );
        }
    }
    let faults = editor.check("main.llrl", "1\r2\r\r\n oops");
    assert_eq!(faults[0]["range"], range(3, 1, 5));
}

#[test]
fn uris_are_decoded_and_encoded() {
    let mut editor = Editor::with(&[("é 100%/a#b.llrl", SHAPES)], &[]);
    let main = editor.uri("%C3%A9%20100%25/main.llrl");
    editor
        .open(&main, "(import \"~/a#b\" _)\n(area 1)")
        .unwrap();
    let params = json!({ "textDocument": { "uri": main }, "position": position_after("\n(") });
    let found = editor
        .request("textDocument/definition", params.clone())
        .unwrap();
    assert_eq!(found["uri"], editor.uri("%c3%a9%20100%25/a%23b.llrl"));

    // An open file is named as the editor spells it.
    let spelling = editor.uri("é%20100%25/%61%23b.llrl");
    editor.open(&spelling, &format!("\n{SHAPES}")).unwrap();
    let found = editor.request("textDocument/definition", params).unwrap();
    assert_eq!(found, json!({ "uri": spelling, "range": range(3, 11, 15) }));
}
