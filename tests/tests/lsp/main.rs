//! `llrl lsp`: its answers, its protocol, and a session in Neovim.

mod files_and_folders;
mod refactoring;

use llrl_bootstrap::files;
use llrl_bootstrap::lsp_client::{Client, frame, position_after};
use llrl_tests::{Run, Scratch, root, twins};
use serde_json::{Value, json};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const SHAPES: &str =
    "(export area)\n; Of a square.\n(function (area side) {(-> I32 I32)} (* side side))\n";

const PROGRAM: &str = r#"(import "std/record" _)
(import "~/shapes" area)

; A place.
(record Point [x I32])

(class (Sized A)
  ; How large it is.
  (function (size thing) {(-> A I32)}))

(instance Sized.Option (forall B) (Sized (Option B))
  (function (size maybe) 1))

; Applies `step` twice.
(function (twice step value)
  ; Half of the way.
  @let1 once (step value)
  @let1 (pair other) (: other once)
  (for (let area) (array "inner") (println! area))
  (step once))

(println! "é😀" (twice (lambda (number) (+ number 1)) (area (point/x (point: 2)))))
"#;

const MACROS: &str = r#"(import "std/io" stdin IoError)
(import "std/system" exit!)
(export refuse panic leave crash chatter spin doze vanish)
(c-function write {(-> I32 String I64)} "write")
(c-function length {(-> U64 U64)} "strlen")
(c-function pause {I32} "pause")
(c-function raise {(-> I32 I32)} "raise")
(macro (refuse s) (err "not today"))
(macro (panic s) (assert #f "dear me"))
(macro (leave s) (exit! 0))
(macro (crash s) (ok (s:integer #f (length 8))))
(macro (chatter s)
  (println! "Content-Length: 1")
  (write 1 "noise")
  (ok (s:string (result/unwrap "" (read-string-to-end! stdin) {(Result String IoError)}))))
(macro (spin s) (while #t) (ok s))
(macro (doze s) (while #t pause) (ok s))
(macro (vanish s) (raise 9) (ok s))
"#;

fn llrl() -> PathBuf {
    twins().pop().unwrap().path
}

/// The tests share a cache, so that std is checked once.
fn command(scratch: &Scratch, program: impl AsRef<Path>) -> Command {
    let mut command = scratch.command(program.as_ref());
    command.env(
        "LLRL_CACHE",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("lsp cache"),
    );
    command
}

/// A server, and the folder that it runs in.
struct Editor {
    client: Client,
    scratch: Scratch,
}

impl Deref for Editor {
    type Target = Client;
    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

impl Editor {
    fn uninitialized(files: &[(&str, &str)], options: &[&str]) -> Editor {
        let scratch = Scratch::with(files);
        let mut server = command(&scratch, llrl());
        let client = Client::start(server.arg("lsp").args(options).stderr(Stdio::null())).unwrap();
        Editor { client, scratch }
    }

    fn with(files: &[(&str, &str)], options: &[&str]) -> Editor {
        let mut editor = Editor::uninitialized(files, options);
        let abilities = json!({ "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "codeAction": {
                "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } },
            },
            "documentSymbol": {
                "hierarchicalDocumentSymbolSupport": true,
                "symbolKind": { "valueSet": [] },
            },
            "completion": {
                "completionItem": { "documentationFormat": ["markdown"] },
                "completionItemKind": { "valueSet": [] },
            },
        }});
        editor
            .initialize(json!({ "capabilities": abilities }))
            .unwrap();
        editor
    }

    fn new() -> Editor {
        Editor::with(&[("shapes.llrl", SHAPES), ("macros.llrl", MACROS)], &[])
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.scratch.path(name).display())
    }

    fn show(&mut self, name: &str, text: &str) -> u64 {
        let uri = self.uri(name);
        self.open(&uri, text).unwrap()
    }

    /// The errors.
    fn check(&mut self, name: &str, text: &str) -> Vec<Value> {
        let version = self.show(name, text);
        let mut found = self.diagnostics(version).unwrap();
        found.retain(|it| it["severity"] == 1);
        found
    }

    /// The parameters for the place in `main.llrl` that follows `before`.
    fn place(&self, before: &str) -> Value {
        let document = json!({ "uri": self.uri("main.llrl") });
        json!({ "textDocument": document, "position": position_after(before) })
    }

    /// Asks about `text` as `main.llrl`, at the `‸` in the one place that looks like `marked`.
    fn at(&mut self, method: &str, text: &str, marked: &str) -> Value {
        let (before, after) = marked.split_once('‸').unwrap();
        let found: Vec<_> = text.match_indices(&format!("{before}{after}")).collect();
        assert_eq!(found.len(), 1, "{marked}");
        let params = self.place(&text[..found[0].0 + before.len()]);
        self.request(&format!("textDocument/{method}"), params)
            .unwrap()
    }

    /// The signature and the comment, with a line feed between them.
    fn hover(&mut self, text: &str, marked: &str) -> String {
        let answer = self.at("hover", text, marked);
        let value = answer["contents"]["value"].as_str().unwrap_or_default();
        value
            .replace("```llrl\n", "")
            .replace("\n```\n", "")
            .replace("\n```", "")
    }

    /// The labels that are offered at the `‸`, as an editor would order them.
    fn complete(&mut self, marked: &str) -> Vec<String> {
        let text = marked.replace('‸', "");
        self.show("main.llrl", &text);
        let answer = self.at("completion", &text, marked);
        let mut items = answer["items"].as_array().unwrap().clone();
        items.sort_by_key(|item| words(&item["sortText"]).to_owned());
        items
            .iter()
            .map(|item| words(&item["label"]).to_owned())
            .collect()
    }

    fn error_of(&mut self, id: impl Into<Value>) -> i64 {
        let id = id.into();
        let response = self
            .receive(|message| message.get("id") == Some(&id))
            .unwrap();
        let code = response["error"]["code"].as_i64();
        code.unwrap_or_else(|| panic!("{response} is no error"))
    }

    fn refusal(&mut self, method: &str, params: Value) -> i64 {
        let id = self.ask(method, params).unwrap();
        self.error_of(id)
    }

    fn end(mut self) {
        assert_eq!(self.request("shutdown", Value::Null).unwrap(), Value::Null);
        self.notify("exit", Value::Null).unwrap();
        assert_eq!(self.finish().unwrap(), Some(0));
    }
}

fn path_of(uri: &str) -> String {
    let mut pieces = uri["file://".len()..].split('%');
    let mut bytes = Vec::from(pieces.next().unwrap());
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn words(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
}

fn range(line: u64, start: u64, end: u64) -> Value {
    let point = |character| json!({ "line": line, "character": character });
    json!({ "start": point(start), "end": point(end) })
}

/// The text that a range covers.
fn covered(text: &str, range: &Value) -> String {
    let units: Vec<_> = text.encode_utf16().collect();
    let offset = |point: &Value| {
        let lines = units.split_inclusive(|unit| *unit == u16::from(b'\n'));
        let before = lines.take(point["line"].as_u64().unwrap() as usize);
        before.map(<[u16]>::len).sum::<usize>() + point["character"].as_u64().unwrap() as usize
    };
    String::from_utf16(&units[offset(&range["start"])..offset(&range["end"])]).unwrap()
}

#[track_caller]
fn only(diagnostics: Vec<Value>, code: &str, says: &str) -> Value {
    let [diagnostic] = <[Value; 1]>::try_from(diagnostics).unwrap();
    assert_eq!(diagnostic["code"], code, "{diagnostic}");
    assert!(words(&diagnostic["message"]).contains(says), "{diagnostic}");
    diagnostic
}

const NONE: [Value; 0] = [];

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

fn calling(name: &str) -> String {
    format!("(import \"~/macros\" _)\n(function (f x) {{(-> Bool Bool)}} x)\n(println! ({name}))")
}

#[test]
fn a_failing_macro_costs_only_its_check() {
    let mut editor = Editor::with(&[("macros.llrl", MACROS)], &["--macro-timeout", "1"]);
    for (name, says) in [
        ("refuse", "not today"),
        ("panic", "dear me"),
        ("leave", "tried to exit"),
        ("crash", "SIGSEGV"),
        ("spin", "1 s of CPU time"),
    ] {
        let text = calling(name);
        let fault = only(editor.check("main.llrl", &text), "macro", says);
        assert_eq!(covered(&text, &fault["range"]), format!("({name})"));
        assert_eq!(editor.hover(&text, "} ‸x"), "x {Bool}");
    }
    only(
        editor.check("main.llrl", &calling("vanish")),
        "macro",
        "ended abruptly",
    );
    let place = editor.place("");
    assert_eq!(editor.refusal("textDocument/hover", place), -32803);
    assert_eq!(editor.check("main.llrl", &calling("chatter")), NONE);
    editor.end();
}

#[test]
fn an_endless_macro_holds_nothing_up() {
    let limits = ["--macro-timeout=0", "--time-limit=0"];
    let mut editor = Editor::with(&[("macros.llrl", MACROS)], &limits);
    editor.show("main.llrl", &calling("doze"));
    let place = editor.place("");
    let ids = [0; 2].map(|_| editor.ask("textDocument/hover", place.clone()).unwrap());
    for id in ids.into_iter().rev() {
        editor
            .notify("$/cancelRequest", json!({ "id": id }))
            .unwrap();
        assert_eq!(editor.error_of(id), -32800);
    }
    assert_eq!(editor.check("other.llrl", "1"), NONE);
    assert_eq!(editor.check("main.llrl", "1"), NONE);
    editor.show("main.llrl", &calling("doze"));
    editor.end();

    let mut editor = Editor::with(&[("macros.llrl", MACROS)], &["--time-limit", "1"]);
    only(
        editor.check("main.llrl", &calling("doze")),
        "macro",
        "took over 1 s",
    );
    editor.end();
}

#[test]
fn a_question_is_about_the_text_before_it() {
    let mut editor = Editor::new();
    let (uri, place) = (editor.uri("main.llrl"), editor.place("(let1 "));
    editor.show("main.llrl", "");
    let ids = ["#t", "\"\""].map(|value| {
        editor.change(&uri, &format!("(let1 x {value})")).unwrap();
        editor.ask("textDocument/hover", place.clone()).unwrap()
    });
    assert_eq!(editor.finish().unwrap(), Some(1), "there was no shutdown");
    for (id, expected) in ids.into_iter().zip(["x {Bool}", "x {String}"]) {
        let answer = editor.receive(|message| message["id"] == id).unwrap();
        assert!(words(&answer["result"]["contents"]["value"]).contains(expected));
    }
}

#[test]
fn the_stages_of_a_session_are_kept() {
    let mut editor = Editor::uninitialized(&[], &[]);
    assert_eq!(editor.refusal("shutdown", Value::Null), -32002);
    let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let result = editor.initialize(json!({ "capabilities": { "workspace": watching } }));
    assert_eq!(
        result.unwrap()["capabilities"]["positionEncoding"],
        "utf-16"
    );
    editor
        .receive(|message| message["method"] == "client/registerCapability")
        .unwrap();
    editor
        .write(&frame(br#"{"jsonrpc":"2.0","id":"watch","result":null}"#))
        .unwrap();
    assert_eq!(editor.refusal("initialize", json!({})), -32600);
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.refusal("textDocument/hover", json!({})), -32600);
    assert_eq!(editor.finish().unwrap(), Some(0));
    assert_eq!(editor.unread, NONE);
}

#[test]
fn malformed_messages_get_errors() {
    let mut editor = Editor::new();
    let deep = "[".repeat(100_000);
    for (body, id, code) in [
        (&b"{\"id\":1,"[..], Value::Null, -32700),
        (b"", Value::Null, -32700),
        (b"\"\xff\"", Value::Null, -32700),
        (deep.as_bytes(), Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"id":"a","method":"shutdown"}"#, json!("a"), -32600),
        (br#"{"jsonrpc":"2.0","id":7,"method":1}"#, json!(7), -32600),
        (
            br#"{"jsonrpc":"2.0","id":[],"method":"shutdown"}"#,
            Value::Null,
            -32600,
        ),
        (
            br#"{"jsonrpc":"2.0","id":"\"","method":"nope"}"#,
            json!("\""),
            -32601,
        ),
    ] {
        editor.write(&frame(body)).unwrap();
        assert_eq!(editor.error_of(id), code);
    }
    editor.write(b"Content-Length: many\r\n\r\n{}").unwrap();
    assert_eq!(editor.error_of(Value::Null), -32700);

    let mut place = editor.place("");
    assert_eq!(editor.refusal("textDocument/hover", place.clone()), -32602);
    editor.show("main.llrl", "none");
    place["position"] = json!({ "line": -1, "character": 0 });
    assert_eq!(editor.refusal("textDocument/hover", place.clone()), -32602);
    place["position"] = json!({ "line": 9, "character": i64::MAX });
    assert_eq!(
        editor.request("textDocument/hover", place).unwrap()["range"],
        range(0, 0, 4)
    );

    editor.notify("$/unknown", Value::Null).unwrap();
    editor.notify("textDocument/didOpen", json!({})).unwrap();
    let log = editor.receive(|message| message["method"] == "window/logMessage");
    assert!(words(&log.unwrap()["params"]["message"]).contains("`textDocument.uri`"));

    let body = r#"{"jsonrpc":"2.0","id":"é","method":"nope"}"#;
    let header = format!("Content-Type: a\r\ncontent-length:{}\r\n\r\n", body.len());
    (header + body)
        .bytes()
        .for_each(|byte| editor.write(&[byte]).unwrap());
    assert_eq!(editor.error_of("é"), -32601);
    editor.end();
}

#[test]
fn a_stream_that_cannot_be_followed_ends_the_server() {
    for start in ["Content-Length: 67108865\r\n\r\n", &"x".repeat(8192)] {
        let mut editor = Editor::uninitialized(&[], &[]);
        editor.write(start.as_bytes()).unwrap();
        assert_eq!(editor.error_of(Value::Null), -32700);
        assert_eq!(editor.finish().unwrap(), Some(1));
    }
}

/// Texts in the midst of an edit: the program cut short, and with a piece replaced.
#[test]
fn every_question_about_a_damaged_text_is_answered() {
    let (mut editor, mut random) = (Editor::new(), fastrand::Rng::with_seed(7));
    let pieces = [
        "", "(", ")", "]", "{", "\"", "#\\", "'", "@", " . ", ";", "\n(", "😀", "\r", "\0",
    ];
    let cuts: Vec<_> = PROGRAM.char_indices().map(|(offset, _)| offset).collect();
    for _ in 0..40 {
        let cut = random.usize(..cuts.len());
        let rest = cuts
            .get(cut + random.usize(..30))
            .map_or("", |end| &PROGRAM[*end..]);
        let before = PROGRAM[..cuts[cut]].to_owned() + random.choice(pieces).unwrap();
        let text = before.clone() + if random.u8(..4) == 0 { "" } else { rest };
        editor.show("main.llrl", &text);
        for method in [
            "hover",
            "definition",
            "documentSymbol",
            "formatting",
            "completion",
        ] {
            let place = editor.place(&before);
            let answer = editor.request(&format!("textDocument/{method}"), place);
            answer.unwrap_or_else(|fault| panic!("{fault}, at the end of {before:?} in {text:?}"));
        }
    }
}

#[test]
fn a_bad_command_line_is_explained() {
    let scratch = Scratch::default();
    let run = |words: &[&str]| Run::of(command(&scratch, llrl()).arg("lsp").args(words));
    assert!(run(&["--help"]).succeeds().contains("--time-limit"));
    run(&["main.llrl"]).fails(1, "unexpected `main.llrl`");
    run(&["--root", "gone"]).fails(1, "there is no folder `gone`");
    run(&["--time-limit", "soon"]).fails(1, "not `soon`");
}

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
