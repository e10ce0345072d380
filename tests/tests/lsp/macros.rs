//! Macros that fail or never end.

use super::{Editor, MACROS, NONE, covered, only, words};
use serde_json::json;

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
