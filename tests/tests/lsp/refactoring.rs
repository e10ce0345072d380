//! What concerns a whole package, or changes it: references, renaming and the code actions.

use super::{Editor, llrl};
use llrl_bootstrap::lsp_client::position_after;
use llrl_tests::Run;
use serde_json::{Value, json};

const GEOMETRY: &str = "\u{feff}(import \"std/test\" test)\r
(export shape/_ Point point: point/_ Sized size double)\r
(record Point [x I32])\r
(class (Sized A) (function (size thing) {(-> A I32)}))\r
(function (shape/area side) {(-> I32 I32)} (* side side))\r
(macro (double s) (s/match s [(_ ,e) (ok `(+ (,\\shape/area 0) ,e ,e))] [_ (err \"\")]))\r
(test \"é😀\" (assert (= (shape/area 2) 4)))\r
";

const FRONT: &str = "(import \"~/geometry\" shape/area [extent shape/area])
(export shape/area)
(println! (extent 1))
";

const MAIN: &str = r#"(import "~/geometry" [geo/_ _] Point point: point/x)
(import "~/lib/front" shape/area)
(instance Sized.Point (geo/Sized Point) (function (size point) (point/x point)))
(function (total point more) {(-> Point (Either I32 I32) I32)}
  @with1 (point: :x) point
  (match more [(| (left (let n)) (right (let n))) (geo/double (+ x n (shape/area n)))]))
(println! (total (point: 1) (left 2)) " " (geo/shape/area (geo/size (point: 3))))
"#;

const FILES: [(&str, &str); 4] = [
    ("llrl.package", "(package app)"),
    ("geometry.llrl", GEOMETRY),
    ("lib/front.llrl", FRONT),
    ("main.llrl", MAIN),
];

/// The offset of a position, in a text whose byte-order mark the editor has taken off.
fn offset(text: &str, position: &Value) -> usize {
    let mark = text.len() - text.trim_start_matches('\u{feff}').len();
    let is_it =
        |&at: &usize| text.is_char_boundary(at) && position_after(&text[mark..at]) == *position;
    (mark..=text.len()).find(is_it).unwrap()
}

impl Editor {
    fn package() -> Editor {
        let mut editor = Editor::with(&FILES, &[]);
        assert_eq!(editor.check("main.llrl", MAIN), [Value::Null; 0]);
        editor
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.scratch.read(name)).unwrap()
    }

    pub fn name_of(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap().into()
    }

    /// The whole response, for the `‸` in `marked`, which is a part of `main.llrl`.
    pub fn respond(&mut self, method: &str, marked: &str, more: Value) -> Value {
        let (text, (before, after)) = (self.text("main.llrl"), marked.split_once('‸').unwrap());
        let start = text.find(&format!("{before}{after}")).expect(marked);
        let mut params = self.place(&text[..start + before.len()]);
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        params
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        let id = self.ask(&format!("textDocument/{method}"), params).unwrap();
        self.receive(|message| message["id"] == id).unwrap()
    }

    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().expect("an edit") {
            let (name, mut text) = (self.name_of(uri), self.text(&self.name_of(uri)));
            for edit in edits.as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|it| offset(&text, &edit["range"][it]));
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.scratch.write(&name, text);
        }
        self.show("main.llrl", &self.text("main.llrl"));
    }

    pub fn rename(&mut self, marked: &str, new: &str) -> Value {
        self.respond("rename", marked, json!({ "newName": new }))
    }

    pub fn output(&self) -> String {
        let mut command = super::command(&self.scratch, llrl());
        Run::of(command.arg("run")).succeeds().into()
    }
}

#[test]
fn references_go_through_lists_aliases_and_macros() {
    let mut editor = Editor::package();
    let mut places = |marked, declared: bool| {
        let context = json!({ "context": { "includeDeclaration": declared } });
        let found = editor.respond("references", marked, context);
        let place = |it: &Value| {
            let name = editor.name_of(it["uri"].as_str().unwrap());
            format!(
                "{}{}",
                &name[..1],
                it["range"]["start"]["line"].as_u64().unwrap() + 1
            )
        };
        let places: Vec<_> = found["result"]
            .as_array()
            .unwrap()
            .iter()
            .map(place)
            .collect();
        places.join(" ")
    };
    assert_eq!(
        places("(shape/‸area n)", true),
        "g5 g6 g7 l1 l1 l1 l2 l3 m2 m6 m7"
    );
    assert_eq!(places("(geo/‸size", false), "g2 m3 m7");
    assert_eq!(places("(+ x ‸n", true), "m6 m6 m6 m6");
    assert_eq!(places("(geo/‸double", true), "g2 g6 m6");
    assert_eq!(places("\" ‸\"", true), "");
}

#[test]
fn a_renamed_program_does_the_same() {
    let mut editor = Editor::package();
    let output = editor.output();
    for (marked, new, file, has) in [
        (
            "(shape/‸area n)",
            "square",
            "geometry.llrl",
            "(export shape/_ square Point",
        ),
        (
            "(‸square n)",
            "shape/surface",
            "lib/front.llrl",
            " shape/surface [extent shape/surface])",
        ),
        (
            "(function (‸size",
            "volume",
            "main.llrl",
            "(geo/volume (point: 3))",
        ),
        ("(+ ‸x", "across", "main.llrl", "(point: :x (let across))"),
        ("(right (let ‸n", "count", "main.llrl", "(left (let count))"),
        ("{(-> ‸Point", "Spot", "main.llrl", "(spot/x point)"),
    ] {
        let response = editor.rename(marked, new);
        assert!(response["error"].is_null(), "{response}");
        editor.apply(&response["result"]);
        assert!(editor.text(file).contains(has), "{}", editor.text(file));
        assert_eq!(editor.output(), output);
    }
}

#[test]
fn renaming_refuses_to_change_a_meaning() {
    let mut editor = Editor::package();
    let refuses = |editor: &mut Editor, marked, new, says: &str| {
        let response = editor.rename(marked, new);
        let message = response["error"]["message"].as_str().unwrap_or_default();
        assert!(message.contains(says), "{marked}: {response}");
    };
    for (marked, new, says) in [
        ("(+ x ‸n", "x", "would mean another thing"),
        ("(shape/‸area n)", "total", "the name is taken"),
        ("(‸total point", "left", "would change the program"),
        ("(‸total point", "a b", "is not a name"),
        ("(‸total point", "$total", "would change the program"),
        ("(‸left 2)", "port", "outside this package"),
        ("(‸point: 1)", "spot:", "a macro has made"),
        ("(geo/‸size", "volume", "another name for `size`"),
    ] {
        refuses(&mut editor, marked, new, says);
    }
    for (more, says) in [
        ("($when ($feature \"off\") (shape/area 1))", "front.llrl:4"),
        ("(+ 1 \"two\")", "errors"),
    ] {
        editor.check("lib/front.llrl", &format!("{FRONT}{more}"));
        refuses(&mut editor, "(shape/‸area n)", "square", says);
    }
}

#[test]
fn a_rename_reaches_the_rests_of_arrays_and_strings() {
    let main = "(function (f all) (match all
  [(| (array _ (let tail ..)) (let tail (array))) (println! (debug tail))]))
(function (g text) (when-match1 (string \"-\" (let name)) text (println! name)))";
    let mut editor = Editor::with(&[FILES[0], ("main.llrl", main)], &[]);
    editor.show("main.llrl", main);
    for (before, new) in [("_ (let ", "rest"), ("text (println! ", "word")] {
        let text = editor.text("main.llrl").to_string();
        let position = position_after(&text[..text.find(before).unwrap() + before.len()]);
        let document = json!({"uri": editor.uri("main.llrl")});
        let params = json!({"textDocument": document, "position": position, "newName": new});
        let edit = editor.request("textDocument/rename", params).unwrap();
        editor.apply(&edit);
    }
    let expected = main.replace("tail", "rest").replace("name", "word");
    assert_eq!(editor.text("main.llrl"), expected);
}

#[test]
fn a_rename_spares_a_name_that_hides_the_renamed_one() {
    let library = "(export _) (function (area side) (* side side)) (function one 1)";
    let main = "(import \"~/library\" _) (function (area n) n) (println! (area 3) one)";
    let user = "(import \"~/library\" area) (export area)";
    let files = [
        ("library.llrl", library),
        ("main.llrl", main),
        ("user.llrl", user),
    ];
    let mut editor = Editor::with(&[&FILES[..1], &files].concat(), &[]);
    editor.show("library.llrl", library);
    let position = position_after("(export _) (function (");
    let document = json!({"uri": editor.uri("library.llrl")});
    let params = json!({"textDocument": document, "position": position, "newName": "square"});
    let edit = editor.request("textDocument/rename", params).unwrap();
    editor.apply(&edit);
    assert_eq!(
        editor.text("library.llrl"),
        library.replace("area", "square")
    );
    assert_eq!(editor.text("user.llrl"), user.replace("area", "square"));
    assert_eq!(editor.text("main.llrl"), main);
}

/// Only the modules that a name reaches are checked, and `between` is not one of them.
#[test]
fn a_rename_follows_a_name_whose_spelling_changes_on_the_way() {
    let main = "(import \"~/library\" area) (import \"~/far\" four) (println! (area 3) four)";
    let far = "(import \"~/between\" two) (import \"~/front\" _)
        (export four) (function four (geo/area two))";
    let between = "(import \"~/library\" one) (export two) (function two (+ one one))";
    let files = [
        FILES[0],
        (
            "library.llrl",
            "(export _) (function (area side) (* side side)) (function one 1)",
        ),
        (
            "front.llrl",
            "(import \"~/library\" [geo/_ _]) (export geo/_)",
        ),
        ("between.llrl", between),
        ("far.llrl", far),
        ("main.llrl", main),
    ];
    let mut editor = Editor::with(&files, &[]);
    let response = editor.rename("(‸area 3)", "square");
    editor.apply(&response["result"]);
    assert_eq!(editor.text("far.llrl"), far.replace("area", "square"));
    assert_eq!(editor.output(), "94\n");

    // This module never names the function, but its pattern would select the new name.
    let bystander = "(import \"~/library\" _) (println! (max 1 one))";
    editor.scratch.write("bystander.llrl", bystander);
    let refusal = editor.rename("(‸square 3)", "max")["error"].to_string();
    assert!(refusal.contains("bystander.llrl"), "{refusal}");
}

#[test]
fn references_follow_the_disk_and_reach_a_module_with_errors() {
    let mut editor = Editor::package();
    let count = |editor: &mut Editor| {
        let found = editor.respond("references", "(shape/‸area n)", json!({}));
        found["result"].as_array().unwrap().len()
    };
    let before = count(&mut editor);
    let user = "(import \"~/geometry\" shape/_) (shape/area 1)";
    for (more, added) in [("", 1), ("(shape/area 2)", 2), ("(shape/area \"\")", 2)] {
        editor.scratch.write("user.llrl", format!("{user}{more}"));
        assert_eq!(count(&mut editor), before + added, "{more}");
    }
}

#[test]
fn a_rename_reaches_the_templates_of_format() {
    let main = r#"(import "std/format" format [fill format])
(define pad 7)
(let ([debug "fig"] [feff 1])
  (println! (format "é\"{debug:?} {{debug}} {{{debug:>5}}} {} \u{feff}{feff} {pad:3}" "{debug}"))
  (println! (let1 debug 2 (format "{debug}")) @fill "{pad}"))
"#;
    let mut editor = Editor::with(&[FILES[0], ("main.llrl", main)], &[]);
    let output = editor.output();
    for (marked, new) in [("([‸debug", "crop"), ("}{‸feff}", "one"), ("e ‸pad", "gap")] {
        let response = editor.rename(marked, new);
        assert!(response["error"].is_null(), "{response}");
        editor.apply(&response["result"]);
    }
    let renamed = r#"(import "std/format" format [fill format])
(define gap 7)
(let ([crop "fig"] [one 1])
  (println! (format "é\"{crop:?} {{debug}} {{{crop:>5}}} {} \u{feff}{one} {gap:3}" "{debug}"))
  (println! (let1 debug 2 (format "{debug}")) @fill "{gap}"))
"#;
    assert_eq!(editor.text("main.llrl"), renamed);
    assert_eq!(editor.output(), output);

    let left_out = format!("{renamed}($when ($feature \"off\") (format \"{{gap}}\"))");
    editor.show("main.llrl", &left_out);
    let refusal = editor.rename("e ‸gap", "space")["error"].to_string();
    assert!(refusal.contains("main.llrl:6"), "{refusal}");
}

#[test]
fn without_literals_a_quick_fix_is_a_command_if_the_editor_applies_edits() {
    for applies in [false, true] {
        let mut editor =
            Editor::uninitialized(&[FILES[0], ("main.llrl", "(println! (sqrt 4.0))")], &[]);
        let abilities = json!({ "capabilities": { "workspace": { "applyEdit": applies } } });
        let server = editor.initialize(abilities).unwrap();
        assert_eq!(server["capabilities"]["renameProvider"], true);
        let only = json!({ "context": { "only": ["quickfix"] } });
        let actions = editor.respond("codeAction", "‸sqrt", only)["result"].take();
        assert_eq!(actions.as_array().unwrap().len(), usize::from(applies));
        if applies {
            assert_eq!(actions[0]["command"], "llrl.edit");
            let command = actions[0].clone();
            editor.request("workspace/executeCommand", command).unwrap();
            let request = editor.receive(|it| it["method"] == "workspace/applyEdit");
            editor.apply(&request.unwrap()["params"]["edit"]);
            assert_eq!(editor.output(), "2\n");
        }
    }
}

#[test]
fn a_quick_fix_adds_an_import() {
    for (before, after) in [
        (
            "; About.\n\n; Why.\n(‸sqrt 4.0)",
            "; About.\n\n(import \"std/math\" sqrt)\n\n; Why.\n(",
        ),
        (
            "(import \"std/math\" pi)\n(‸sqrt pi {F64})",
            "(import \"std/math\" pi sqrt)\n",
        ),
        (
            "(import \"std/io\") ; So.\r\n(‸double 1)",
            "; So.\r\n(import \"~/geometry\" double)\r\n(",
        ),
    ] {
        let text = before.replace('‸', "");
        let mut editor = Editor::with(&[FILES[0], FILES[1], ("main.llrl", &text)], &[]);
        editor.show("main.llrl", &text);
        let actions = editor.respond(
            "codeAction",
            before,
            json!({ "context": { "only": ["quickfix"] } }),
        );
        assert_eq!(actions["result"].as_array().unwrap().len(), 1, "{actions}");
        editor.apply(&actions["result"][0]["edit"]);
        assert!(
            editor.text("main.llrl").contains(after),
            "{}",
            editor.text("main.llrl")
        );
        editor.output();
    }
}

#[test]
fn an_action_shows_the_expansion_of_a_call() {
    let mut editor = Editor::package();
    let action = editor.respond("codeAction", "(+ ‸x", json!({}))["result"][0].clone();
    assert_eq!(action["title"], "Show the expansion of `+`");
    let action = editor.respond("codeAction", "geo/‸double", json!({}))["result"][0].clone();
    let shown = editor.request("workspace/executeCommand", action).unwrap();
    assert!(
        shown.as_str().unwrap().contains("(\\shape/area 0)"),
        "{shown}"
    );
    let message = editor
        .receive(|it| it["method"] == "window/showMessage")
        .unwrap();
    assert_eq!(message["params"]["message"], shown);
}

#[test]
fn signature_help_knows_the_operand() {
    let mut editor = Editor::new();
    let function = "(function (mix first second) {(-> I32 String I32)} first)\n";
    for (call, wanted) in [
        ("(mix ‸", Some("first")),
        ("(mix 1‸", Some("first")),
        ("(mix (mix 1 \"\") {I32} ‸)", Some("second")),
        ("(mix 1 @string/take 1 \"a‸\")", Some("whole")),
        ("(some ‸)", Some("A")),
        ("(let1 f mix (f 1 ‸))", Some("String")),
        ("(mix 1 \"\") ‸", None),
    ] {
        let marked = format!("{function}{call}");
        let text = marked.replace('‸', "");
        editor.show("main.llrl", &text);
        let help = editor.at("signatureHelp", &text, &marked);
        let active = help["activeParameter"].as_u64().unwrap_or(0) as usize;
        let label = &help["signatures"][0]["parameters"][active]["label"];
        assert_eq!(label.as_str(), wanted, "{call}: {help}");
    }
}

#[test]
fn workspace_symbols_need_no_open_file() {
    let mut editor = Editor::with(&FILES, &[]);
    let found = editor
        .request("workspace/symbol", json!({ "query": "SHar" }))
        .unwrap();
    assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
    assert_eq!(found[0]["name"], "shape/area");
    assert_eq!(found[0]["location"]["uri"], editor.uri("geometry.llrl"));
    assert_eq!(
        found[0]["location"]["range"]["start"],
        json!({ "line": 4, "character": 11 })
    );
}

#[test]
fn the_manifest_counts_and_warnings_are_shown() {
    let manifest = "(package app (features \"on\") (dependency lib (path \"../lib\")))";
    let files = [
        ("app/llrl.package", manifest),
        ("lib/prelude.llrl", "(export n) (define n 1)"),
    ];
    let mut editor = Editor::with(&files, &[]);
    let text = "(import \"lib\" n) ($when ($feature \"on\") (let1 idle n 2))";
    let version = editor.show("app/src/main.llrl", text);
    let found = editor.diagnostics(version).unwrap();
    assert_eq!(found.len(), 1, "{found:?}");
    assert_eq!(
        (&found[0]["severity"], &found[0]["code"]),
        (&json!(2), &json!("unused"))
    );
}
