//! `llrl lsp`: the editor that the tests play, and the files that it opens.

mod diagnostics;
mod fields;
mod files_and_folders;
mod imports;
mod macros;
mod neovim;
mod protocol;
mod questions;
mod refactoring;

use llrl_bootstrap::lsp_client::{Client, position_after};
use llrl_tests::{Scratch, twins};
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
