//! Finding and renaming the fields of records, and labels.

use super::{Editor, NONE, covered, words};
use serde_json::{Value, json};

const STOCK: &str = r#"(export Stock stock: stock/_ Shape circle box)
(derive (Eq) record Stock
  [item String]
  ; How many there are.
  [count U64 :mutable])
(data Shape (circle :radius I32) (box :width I32 :count I32))
(function (stock/spare? stock) (> (stock/count stock) 1))
"#;

const FRONT: &str = r#"(import "~/stock" stock: [amount stock/count] stock/set-count!)
(export [make stock:] amount stock/set-count!)
"#;

/// It reaches the constructor only under another name.
const FAR: &str = r#"(import "~/front" _)
(export figs)
(function figs
  @let1 made (make :count 2 :item "fig")
  (stock/set-count! (+ (amount made) 1) made)
  made)
"#;

const MAIN: &str = r#"(import "~/far" figs)
(import "~/stock" _)
(function (size shape)
  (match shape [(| (circle :radius (let width)) (box :width)) width]))
(with1 (stock: :item :count) (stock/set-count 7 figs)
  (println! count item (stock/count figs) (stock/spare? figs)))
(println! (size (box :count 1 :width 4)) (size (circle :radius 5)))
"#;

const FILES: [(&str, &str); 5] = [
    ("llrl.package", "(package app)"),
    ("stock.llrl", STOCK),
    ("front.llrl", FRONT),
    ("far.llrl", FAR),
    ("main.llrl", MAIN),
];

fn package() -> Editor {
    let mut editor = Editor::with(&FILES, &[]);
    assert_eq!(editor.check("main.llrl", MAIN), NONE);
    editor
}

/// A package with this `main.llrl`, and the other files.
fn program(main: &str, others: &[(&str, &str)]) -> Editor {
    Editor::with(&[&[FILES[0], ("main.llrl", main)], others].concat(), &[])
}

impl Editor {
    #[track_caller]
    fn renames(&mut self, marked: &str, new: &str) {
        let response = self.rename(marked, new);
        assert!(response["error"].is_null(), "{response}");
        self.apply(&response["result"]);
    }

    #[track_caller]
    fn refuses(&mut self, marked: &str, new: &str, says: &str) {
        let response = self.rename(marked, new);
        let message = response["error"]["message"].as_str().unwrap_or_default();
        assert!(message.contains(says), "{marked}: {response}");
    }

    /// The file, the line and the text of a `Location`.
    fn describe(&self, location: &Value) -> String {
        let name = self.name_of(words(&location["uri"]));
        let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
        let text = covered(&self.text(&name), &location["range"]);
        format!("{}:{line} {text}", name.trim_end_matches(".llrl"))
    }

    fn references(&mut self, marked: &str, declaration: bool) -> Vec<String> {
        let context = json!({ "context": { "includeDeclaration": declaration } });
        let response = self.respond("references", marked, context);
        let found = response["result"].as_array().unwrap().iter();
        let mut places: Vec<_> = found.map(|it| self.describe(it)).collect();
        places.sort();
        places
    }
}

#[test]
fn the_references_of_a_field_are_its_labels_and_its_accessors() {
    let mut editor = package();
    assert_eq!(
        editor.references(":item ‸:count", true),
        [
            "far:4 count",
            "far:5 amount",
            "far:5 stock/set-count!",
            "front:1 amount",
            "front:1 stock/count",
            "front:1 stock/set-count!",
            "front:2 amount",
            "front:2 stock/set-count!",
            "main:5 count",
            "main:5 stock/set-count",
            "main:6 stock/count",
            "stock:5 count",
            "stock:7 stock/count",
        ]
    );
    let variable = editor.references(":item :co‸unt", true);
    assert_eq!(variable, ["main:5 count", "main:6 count"]);
    let namesake = editor.references("(box :co‸unt", true);
    assert_eq!(namesake, ["main:7 count", "stock:6 count"]);
    let uses = editor.references("1 :w‸idth", false);
    assert_eq!(uses, ["main:4 width", "main:7 width"]);
}

#[test]
fn a_label_leads_to_its_declaration() {
    let mut editor = package();
    for (marked, place) in [
        (":item ‸:count", "stock:5 count"),
        ("(box :co‸unt", "stock:6 count"),
    ] {
        let found = editor.at("definition", MAIN, marked);
        assert_eq!(editor.describe(&found), place);
    }
    assert_eq!(
        editor.hover(MAIN, ":item ‸:count"),
        "(constructor stock: {(-> String U64 Stock)})\nHow many there are."
    );
    assert_eq!(editor.hover(MAIN, ":item :co‸unt"), "count {U64}");
}

#[test]
fn a_renamed_field_takes_its_labels_and_accessors_along() {
    let mut editor = package();
    let output = editor.output();
    editor.renames(":item ‸:count", "total");
    let stock = STOCK
        .replace("[count", "[total")
        .replace("/count", "/total");
    assert_eq!(editor.text("stock.llrl"), stock);
    assert_eq!(editor.text("front.llrl"), FRONT.replace("count", "total"));
    assert_eq!(editor.text("far.llrl"), FAR.replace("count", "total"));
    let main = MAIN.replace(":item :count", ":item :total (let count)");
    let main = main.replace("/count", "/total").replace("-count", "-total");
    assert_eq!(editor.text("main.llrl"), main);
    assert_eq!(editor.output(), output);

    // An accessor stands for its field.
    editor.renames("(stock/set-‸total 7", "stock/set-sum");
    editor.renames("(‸stock/sum figs", "count");
    for (name, text) in FILES {
        assert_eq!(editor.text(name), text);
    }
}

#[test]
fn a_renamed_label_leaves_variables_and_namesakes_alone() {
    let mut editor = package();
    let output = editor.output();
    editor.renames("1 :w‸idth", ":across");
    editor.renames("(circle :‸radius 5", "width");
    editor.renames("(box :‸count", "depth");
    let shapes = "(data Shape (circle :width I32) (box :across I32 :depth I32))";
    assert_eq!(editor.text("stock.llrl").lines().nth(5), Some(shapes));
    let main = editor.text("main.llrl");
    let clause = "[(| (circle :width) (box :across (let width))) width]";
    assert!(
        main.contains(clause) && main.contains(":item :count"),
        "{main}"
    );
    assert_eq!(editor.output(), output);
}

#[test]
fn a_field_is_renamed_from_its_declaration_in_every_copy() {
    let main = "($for1 $Type (Left Right) (record $Type [size I32]))
(function (size) 1)
(println! (left/size (left: :size (size))) (right/size (right: :size 2)))";
    let mut editor = program(main, &[]);
    editor.renames("[‸size", "span");
    let renamed = main.replace("size", "span").replace("(span)", "(size)");
    assert_eq!(editor.text("main.llrl"), renamed);

    // Nor does a field stand in the way of a function of its name.
    editor.renames("(‸size)", "span");
    editor.renames("(‸span)", "unit-size");
    assert_eq!(editor.output(), "12\n");
}

#[test]
fn a_field_keeps_its_name_if_the_program_would_change() {
    let mut editor = package();
    for (marked, new, says) in [
        (":item ‸:count", "item", "declared twice"),
        (":item ‸:count", "spare?", "the name is taken"),
        (":item ‸:count", "a b", "is not a name"),
        ("(box :‸count", "width", "given twice"),
        ("(‸stock/count", "other/count", "must be `stock/NAME`"),
    ] {
        editor.refuses(marked, new, says);
    }
    let makes_a_label = r#"(export label)
(macro (label s) (s/match s [(_ ,f) (ok `(,f ,(s:symbol ":radius") 1))] [_ (err "")]))"#;
    editor.scratch.write("label.llrl", makes_a_label);
    for (more, says) in [
        (
            "($when ($feature \"off\") (circle :radius 1))",
            "user.llrl:2",
        ),
        ("(macro (dot _) (ok '(circle :radius 0)))", "user.llrl:2"),
        ("(circle :radius \"\")", "errors"),
        (
            "(import \"~/label\" _) (label circle)",
            "no field `:radius`",
        ),
    ] {
        let user = format!("(import \"~/stock\" circle)\n{more}");
        editor.scratch.write("user.llrl", user);
        editor.refuses("(circle :‸radius 5", "size", says);
    }
}

#[test]
fn a_label_that_a_macro_makes_is_checked_where_nothing_is_imported() {
    let home = r#"(export dot) (data Shape (circle :radius I32))
(function (size shape) (with1 (circle :radius (let r)) shape r))
(macro (dot _) (ok `(,\circle ,(s:symbol ":radius") 0)))"#;
    let mut editor = program(home, &[("user.llrl", "(import \"~/main\" dot) (dot)")]);
    editor.refuses("Shape (circle :‸radius", "span", "user.llrl");
}

#[test]
fn a_name_that_json_holds_is_kept_and_one_that_debug_shows_is_not() {
    let main = r#"(import "std/json/convert" _)
(derive (ToJson) record Saved [key I32])
(derive (FromJson) data Mode quiet loud)
(derive (DebugDisplay) record Shown [text String])
(println! (debug (shown: "a")))"#;
    let mut editor = program(main, &[]);
    editor.refuses("[‸key", "id", "`derive/ToJson` makes data of that name");
    editor.refuses("‸quiet", "calm", "`derive/FromJson` makes data");
    editor.renames("[‸text", "words");
    assert_eq!(editor.output(), "(shown: :words \"a\")\n");
}

#[test]
fn a_field_of_a_dependency_is_found_but_not_renamed() {
    let main = "(import \"lib\" _) (println! (pair/first (pair: :first 1)))";
    let manifest = "(package app (dependency lib (path \"lib\")))";
    let files = [
        ("llrl.package", manifest),
        ("lib/llrl.package", "(package lib)"),
        ("lib/prelude.llrl", "(export _) (record Pair [first I32])"),
        ("main.llrl", main),
    ];
    let mut editor = Editor::with(&files, &[]);
    let found = editor.references(":‸first", true);
    assert_eq!(found, ["main:1 first", "main:1 pair/first"]);
    let declared = editor.at("definition", main, ":‸first");
    assert_eq!(editor.describe(&declared), "lib/prelude:1 first");
    editor.refuses(":‸first", "one", "outside this package");
    editor.refuses("(‸pair/first", "one", "outside this package");
}
