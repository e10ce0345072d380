//! Completion of the paths of modules, and of names that are not imported yet.

use super::{Editor, NONE, range, words};
use serde_json::{Value, json};

const SERVER: &str = r#"(export HTTPServer2Go http-server2-go: http-server2-go/_ [zest hidden] zeal)
(derive (Eq) record HTTPServer2Go [port U16 :mutable] [host String])
(function (hidden) 1)
(function (zero) 0)
; Never too much.
(define zeal 9)
"#;

const FILES: [(&str, &str); 11] = [
    (
        "llrl.package",
        "(package app (dependency geo (path \"geo\")))",
    ),
    ("net/server.llrl", SERVER),
    ("front.llrl", "(import \"~/net/server\" zeal) (export zeal)"),
    ("user.llrl", "(import \"~/main\")"),
    (
        "far.llrl",
        "(import \"~/user\") (export zebra) (define zebra 1)",
    ),
    (".old/server.llrl", SERVER),
    ("inner/llrl.package", "(package inner)"),
    ("inner/server.llrl", SERVER),
    ("geo/llrl.package", "(package geo)"),
    ("geo/prelude.llrl", "(import \"~/sky\" zen_) (export _)"),
    (
        "geo/sky.llrl",
        "(export _) (define zenith 90) (define zephyr 3)",
    ),
];

fn package() -> Editor {
    Editor::with(&FILES, &[])
}

impl Editor {
    /// The answer at the `‸`, for that text as `main.llrl`.
    fn completions(&mut self, marked: &str) -> Value {
        let text = marked.replace('‸', "");
        self.scratch.write("main.llrl", &text);
        self.show("main.llrl", &text);
        self.at("completion", &text, marked)
    }

    /// The imports that are offered for the names that start with `prefix`, sorted.
    fn imports(&mut self, marked: &str, prefix: &str) -> Vec<String> {
        let answer = self.completions(marked);
        let items = answer["items"].as_array().unwrap().iter();
        let wanted = items.filter(|it| words(&it["label"]).starts_with(prefix));
        let details = wanted.map(|it| words(&it["detail"]).to_owned());
        let mut found: Vec<_> = details.filter(|it| it.starts_with("(import")).collect();
        found.sort();
        found
    }

    /// Takes the one offer of `label`, and gives the new text.
    fn accept(&mut self, marked: &str, label: &str) -> String {
        let answer = self.completions(marked);
        let items = answer["items"].as_array().unwrap().iter();
        let found: Vec<_> = items.filter(|it| it["label"] == label).collect();
        assert_eq!(found.len(), 1, "{label}: {answer}");
        let more = found[0]["additionalTextEdits"].as_array();
        let mut edits = more.cloned().unwrap_or_default();
        edits.push(found[0]["textEdit"].clone());
        self.apply(&json!({ "changes": { self.uri("main.llrl"): edits } }));
        self.text("main.llrl")
    }
}

#[test]
fn an_import_is_offered_the_paths_of_modules() {
    let mut editor = package();
    let all = editor.complete("(import \"‸\")");
    let (std, others): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.starts_with("std"));
    let expected = [
        "geo",
        "geo/sky",
        "~/far",
        "~/front",
        "~/net/server",
        "~/user",
    ];
    assert_eq!(others, expected);
    for path in ["std", "std/json", "std/json/convert"] {
        assert!(std.iter().any(|it| *it == path), "{path}");
    }
    let hidden = ["std/internal/", "std/boot/", "std/prelude"];
    assert!(
        !hidden.iter().any(|it| all.concat().contains(it)),
        "{all:?}"
    );

    for unfinished in [
        "(import \"~/n‸",
        "; \"\n(import \"~/n‸\n(println! \"a\")",
        "($when #t\n  (import \"~/n‸\" _))",
    ] {
        assert_eq!(editor.complete(unfinished)[0], "~/net/server");
    }
    let edit = editor.completions("(import \"~/n‸\")")["items"][0]["textEdit"].take();
    assert_eq!(edit["range"], range(0, 9, 12));
    for elsewhere in ["(println! \"~/n‸\")", "; (import \"~/n‸"] {
        assert_eq!(editor.complete(elsewhere), [""; 0]);
    }
}

#[test]
fn a_typed_quote_brings_up_only_paths() {
    let mut editor = package();
    for (text, has_items) in [("(import \"", true), ("(println! \"a\"", false)] {
        editor.show("main.llrl", text);
        let mut params = editor.place(text);
        params["context"] = json!({ "triggerKind": 2, "triggerCharacter": "\"" });
        let answer = editor.request("textDocument/completion", params).unwrap();
        assert_eq!(answer["items"] != json!([]), has_items, "{text}");
    }
}

/// `zero` is private, `zebra` would need a cycle of imports, and `~/front` only passes `zeal` on.
#[test]
fn a_name_is_offered_from_its_best_source() {
    let mut editor = package();
    assert_eq!(
        editor.imports("(println! ze‸)", "ze"),
        [
            "(import \"geo\" zenith)",
            "(import \"geo/sky\" zephyr)",
            "(import \"~/net/server\" zeal)",
            "(import \"~/net/server\" zest)",
        ]
    );
    let in_scope = "(import \"geo\" _) (let1 zest 1 (let1 zeal 2 ze‸))";
    let expected = ["(import \"geo/sky\" zephyr)"];
    assert_eq!(editor.imports(in_scope, "ze"), expected);
    let parse = editor.imports("(json/pa‸", "json/parse");
    assert_eq!(parse, ["(import \"std/json\" json/parse)"]);
    let item = editor.completions("(println! zeal‸)")["items"][0].take();
    assert_eq!(item["documentation"]["value"], "Never too much.");

    editor.show("user.llrl", "(export zeta) (define zeta 1) (oops)");
    assert_eq!(editor.imports("zet‸", "zet"), ["(import \"~/user\" zeta)"]);
}

/// No macro runs to find them, so this holds the server to what `record` really declares.
#[test]
fn the_names_of_a_record_are_offered_as_it_declares_them() {
    let mut editor = package();
    let offered = editor.imports("(http-server2‸)", "http-server2");
    let real = editor.complete("(import \"~/net/server\" http-server2‸)");
    let form = |name| format!("(import \"~/net/server\" {name})");
    let mut expected: Vec<_> = real.iter().map(form).collect();
    expected.sort();
    assert_eq!((offered.len(), offered), (6, expected));
}

#[test]
fn accepting_a_name_imports_it() {
    let mut editor = package();
    for (marked, label, expected) in [
        (
            "; About.\n\n(println! zeni‸)",
            "zenith",
            "; About.\n\n(import \"geo\" zenith)\n\n(println! zenith)",
        ),
        (
            "(import \"geo\" _) ; So.\r\n(println! zenith zea‸)",
            "zeal",
            "(import \"geo\" _) ; So.\r\n(import \"~/net/server\" zeal)\r\n(println! zenith zeal)",
        ),
        (
            "(import \"std/math\" pi)\n(println! \"😀\" (sq‸ pi {F64}))",
            "sqrt",
            "(import \"std/math\" pi sqrt)\n(println! \"😀\" (sqrt pi {F64}))",
        ),
        ("zep‸", "zephyr", "(import \"geo/sky\" zephyr)\n\nzephyr"),
    ] {
        let text = editor.accept(marked, label);
        assert_eq!(text, expected);
        assert_eq!(editor.check("main.llrl", &text), NONE);
    }
}

#[test]
fn a_long_list_is_cut_short_and_asked_for_again() {
    let mut editor = package();
    let many: String = (0..300).map(|n| format!("(define zq{n} 0)")).collect();
    editor.scratch.write("many.llrl", many + "(export _)");
    for (marked, count, is_incomplete) in [
        ("(f ‸)", 0, true),
        ("(f zq‸)", 100, true),
        ("(f zq299‸)", 1, false),
    ] {
        assert_eq!(editor.imports(marked, "zq").len(), count);
        assert_eq!(editor.completions(marked)["isIncomplete"], is_incomplete);
    }
}
