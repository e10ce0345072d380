//! The stages of a session, and messages, texts and command lines that are at fault.

use super::{Editor, NONE, PROGRAM, command, llrl, range, words};
use llrl_bootstrap::lsp_client::frame;
use llrl_tests::{Run, Scratch};
use serde_json::{Value, json};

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
