//! Questions about one document: hover, definitions, completion, its outline and its format.

use super::{Editor, NONE, PROGRAM, covered, llrl, path_of, range, words};
use llrl_bootstrap::lsp_client::{Client, position_after};
use llrl_tests::Scratch;
use serde_json::{Value, json};

#[test]
fn hover_shows_types_and_comments() {
    let mut editor = Editor::new();
    assert_eq!(editor.check("main.llrl", PROGRAM), NONE);
    let twice =
        "(function (twice step value) {(forall A) (-> (-> A A) A A)})\nApplies `step` twice.";
    let size = "(method (size thing) {(forall A) (-> A I32) (where (Sized A))})";
    for (marked, expected) in [
        ("(tw‸ice (lambda", twice),
        (
            "(‸area (point",
            "(function (area side) {(-> I32 I32)})\nOf a square.",
        ),
        ("(println! ‸area)", "area {String}"),
        ("(step ‸once)", "once {A}\nHalf of the way."),
        ("twice ‸step value", "step {(-> A A)}"),
        ("(‸pair", "(pair other) {(forall A2) (-> A2 (: A2 A))}"),
        ("(+ ‸number", "number {I32}"),
        ("‸maybe", "maybe {(Option B)}"),
        (
            "‸Point",
            "(type Point)\n(constructor point: {(-> I32 Point)})\nA place.",
        ),
        ("(‸Sized (Option", &format!("(class (Sized A))\n{size}")),
        ("(‸size maybe", &format!("{size}\nHow large it is.")),
        ("Applies `‸step`", ""),
        ("\"‸inner\"", ""),
    ] {
        assert_eq!(editor.hover(PROGRAM, marked), expected, "{marked}");
    }
    assert!(
        editor
            .hover(PROGRAM, "(‸for ")
            .starts_with("(macro for)\n`(for ")
    );
    assert!(
        editor
            .hover(PROGRAM, "std/‸record")
            .starts_with("(import \"std/record\")\nTypes")
    );
}

#[test]
fn hover_survives_faults_elsewhere() {
    let mut editor = Editor::new();
    for fault in [
        "(unclosed [",
        "(import \"~/gone\" _)",
        "(if 1 2)",
        "($nope)",
        "(a \"b",
    ] {
        let text = format!("{fault}\n{PROGRAM}");
        assert_ne!(editor.check("main.llrl", &text), NONE);
        assert_eq!(editor.hover(&text, "(+ ‸number"), "number {I32}", "{fault}");
    }
    let text = "(let1 lost oops (: lost))";
    editor.show("main.llrl", text);
    assert_eq!(editor.hover(text, ": ‸lost"), "lost {_}");
}

#[test]
fn definitions_are_found() {
    let mut editor = Editor::new();
    editor.show("main.llrl", PROGRAM);
    for (marked, file, place) in [
        ("(println! ‸area)", "main.llrl", range(18, 12, 16)),
        ("(tw‸ice (lambda", "main.llrl", range(14, 11, 16)),
        ("‸point/x", "main.llrl", range(4, 0, 22)),
        ("(‸area (point", "shapes.llrl", range(2, 11, 15)),
        ("~/‸shapes", "shapes.llrl", range(0, 0, 0)),
    ] {
        let expected = json!({ "uri": editor.uri(file), "range": place });
        assert_eq!(editor.at("definition", PROGRAM, marked), expected);
    }
    for (marked, name) in [("(‸for ", "for"), ("[x ‸I32]", "I32")] {
        let found = editor.at("definition", PROGRAM, marked);
        let uri = words(&found["uri"]);
        let text = std::fs::read_to_string(path_of(uri)).unwrap();
        assert_eq!(covered(&text, &found["range"]), name);
        let version = editor.open(uri, &text).unwrap();
        assert_eq!(editor.diagnostics(version).unwrap(), NONE);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_named() {
    let scratch = Scratch::with(&[("file", "")]);
    let mut server = scratch.command(llrl());
    let mut client = Client::start(server.arg("lsp").env("LLRL_CACHE", "file/cache")).unwrap();
    client.initialize(json!({})).unwrap();
    client
        .open(
            "untitled:1",
            "(no-implicit-std) (import \"builtin\" _)\nnone",
        )
        .unwrap();
    let params =
        json!({ "textDocument": { "uri": "untitled:1" }, "position": position_after("\n") });
    let fault = client
        .request("textDocument/definition", params)
        .unwrap_err();
    assert!(
        fault
            .to_string()
            .contains("cannot write `file/cache/sources/"),
        "{fault}"
    );
}

#[test]
fn completion_knows_the_scope_in_unfinished_text() {
    let mut editor = Editor::new();
    let head = "(import \"~/shapes\" _)\n(function (f arrow)\n  (let1 artless 1 artless)\n  ";
    for rest in [
        "(let1 arch 2 (println! ar‸)))\n",
        "@let1 arch 2\n  (+ ar‸\n\n(function (g arm) arm)\n",
        "(let ([arch 2]) (let ([x (ar‸]) x)))\n",
        "(match 1 [(let arch) (unknown (f) ar‸)] [(let arm) 0]))))\n(import \"~/gone\")",
    ] {
        let labels = editor.complete(&format!("{head}{rest}"));
        assert_eq!(labels[..4], ["arch", "arrow", "area", "array"], "{rest}");
    }
    let labels = editor.complete("(function (f zebra) (g) ‸");
    assert_eq!(labels[..2], ["zebra", "f"]);
    assert!(labels.contains(&"match".into()) && labels.contains(&"vector/push!".into()));
    assert_eq!(editor.complete("(import \"~/shapes\" ‸"), ["area"]);
    assert_eq!(editor.complete("(import \"std/math\" sqr‸)")[0], "sqrt");
    for silent in ["(f \"ar‸\")", "; ar‸\n", "(f 1‸)"] {
        assert_eq!(editor.complete(silent), [""; 0]);
    }

    let text = "(import \"~/shapes\" _)\n(f \"😀\" are";
    editor.show("main.llrl", text);
    let item = editor.at("completion", text, " are‸")["items"][0].take();
    assert_eq!(item["detail"], "(function (area side) {(-> I32 I32)})");
    assert_eq!(item["documentation"]["value"], "Of a square.");
    assert_eq!(
        item["textEdit"],
        json!({ "range": range(1, 8, 11), "newText": "area" })
    );
}

#[test]
fn symbols_form_an_outline() {
    fn outline(symbols: &Value) -> String {
        let entry = |symbol: &Value| {
            let (name, children) = (words(&symbol["name"]), outline(&symbol["children"]));
            format!("{name} {} [{children}]", symbol["kind"]).replace(" []", "")
        };
        let entries: Vec<_> = symbols.as_array().unwrap().iter().map(entry).collect();
        entries.join(", ")
    }
    let mut editor = Editor::new();
    let text =
        format!("{PROGRAM}(begin (data Tree leaf) (macro (grow s) (ok s)))\n(function (open");
    editor.show("main.llrl", &text);
    let symbols = editor.at("documentSymbol", &text, "‸Tree");
    assert_eq!(
        outline(&symbols),
        "Point 23 [point: 9, point/x 12, point/set-x 12], Sized 11 [size 6], \
         Sized.Option 19 [size 6], twice 12, Tree 23 [leaf 9], grow 12, open 12"
    );
    assert_eq!(covered(&text, &symbols[4]["range"]), "(data Tree leaf)");
    assert_eq!(covered(&text, &symbols[4]["selectionRange"]), "Tree");
}

#[test]
fn formatting_keeps_the_editors_line_ends() {
    let mut editor = Editor::new();
    let mut format = |text: &str| {
        editor.show("main.llrl", text);
        let params = editor.place("");
        editor.request("textDocument/formatting", params).unwrap()
    };
    for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let (old, new) = (
            format!("(when  #t{end}\"😀\" )"),
            format!("(when #t{end}  \"😀\"){end}"),
        );
        let edits = format(&format!("{mark}{old}"));
        assert_eq!(covered(&format!("{mark}{old}"), &edits[0]["range"]), old);
        assert_eq!(edits[0]["newText"], new);
        assert_eq!(format(&format!("{mark}{new}")), json!([]));
    }
    assert_eq!(format("(when  #t"), Value::Null);
    assert_eq!(format(&"(".repeat(100_000)), Value::Null);
}
