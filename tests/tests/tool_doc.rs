//! `llrl doc`.

use llrl_bootstrap::files;
use llrl_tests::{Run, Scratch, llrl};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SHAPES: &str = r#"; Shapes & <script>sizes</script>.

(import "std/record" record)
(import "units" Metres)
(import "~/internal/base" _)
(export Point point: point/x Shape shape:_ Area area Area.Shape <twice> [origin centre] grow)

; A place. It is not a `Shape`.
(record Point [x Metres])

; A figure.
(data Shape
  shape:empty
  ; "Round".
  (shape:circle Point F64))

; Things with a size.
(class (Area A)
  ; The size.
  (function (area it) {(-> A F64)}))

(instance Area.Shape (Area Shape)
  (function (area it) 0.0))

; Doubles `grow`.
(function (<twice> grow) (: (area grow) grow))

; A secret.
(function (hidden) unit)

(macro (grow s) (ok s))
"#;

fn package() -> Scratch {
    Scratch::with(&[
        ("geo/shapes.llrl", SHAPES),
        ("geo/prelude.llrl", "(import \"~/shapes\" _) (export Shape)"),
        (
            "geo/a #1/é.llrl",
            "(export f)\n; See `area`.\n(function f 1)",
        ),
        (
            "geo/internal/base.llrl",
            "(export centre)\n; Nowhere.\n(function centre unit)",
        ),
        ("geo/main.llrl", "(assert #f)"),
        ("units/prelude.llrl", "(export Metres) (data Metres)"),
    ])
}

fn doc(scratch: &Scratch, words: &[&str]) -> Run {
    scratch.compile(&llrl(), &[&["doc"], words].concat())
}

fn site(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entry = |file: PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        (file.strip_prefix(folder).unwrap().to_owned(), text)
    };
    files::list(folder)
        .unwrap()
        .into_iter()
        .map(entry)
        .collect()
}

fn unescape(html: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&amp;", "&"),
    ];
    let replace = |text: String, (entity, mark)| text.replace(entity, mark);
    entities.into_iter().fold(html.to_owned(), replace)
}

/// The lines of a page's article, as a reader sees them.
fn visible(page: &str) -> Vec<String> {
    let (_, article) = page.split_once("<article>").unwrap();
    let (article, _) = article.split_once("</article>").unwrap();
    let after_tag = |piece| str::split_once(piece, '>').map_or(piece, |(_, text)| text);
    let text = unescape(&article.split('<').map(after_tag).collect::<String>());
    let lines = text.lines().filter(|line| !line.is_empty());
    lines.map(str::to_owned).collect()
}

fn attributes<'a>(page: &'a str, opening: &'a str) -> impl Iterator<Item = &'a str> {
    let values = page.split(opening).skip(1);
    values.map(|rest| rest.split_once('"').unwrap().0)
}

fn decode(address: &str) -> String {
    let mut pieces = address.split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).unwrap()
}

/// A row has a name, a sort, a module, an address and a summary.
fn search_rows(folder: &Path) -> Vec<[String; 5]> {
    let script = std::fs::read_to_string(folder.join("search-index.js")).unwrap();
    let rows = script.lines().filter_map(|line| line.strip_suffix(','));
    rows.map(|row| serde_json::from_str(row).unwrap()).collect()
}

/// Asserts that each link and each search result leads somewhere, and counts them.
fn follow_links(folder: &Path) -> usize {
    let mut targets = BTreeSet::new();
    let mut links = Vec::new();
    for (name, text) in site(folder) {
        let file = folder.join(name).canonicalize().unwrap();
        for id in attributes(&text, " id=\"").map(unescape).chain(["".into()]) {
            assert!(targets.insert((file.clone(), id.clone())), "{id} repeats");
        }
        let addresses = attributes(&text, " href=\"").chain(attributes(&text, " src=\""));
        links.extend(addresses.map(|to| (file.parent().unwrap().to_owned(), to.to_owned())));
    }
    let rows = search_rows(folder).into_iter();
    links.extend(rows.map(|[_, _, _, address, _]| (folder.to_owned(), address)));
    for (from, address) in &links {
        let (path, id) = address.split_once('#').unwrap_or((address, ""));
        let file = from.join(decode(path)).canonicalize().expect(address);
        assert!(targets.contains(&(file, decode(id))), "{address}");
    }
    links.len()
}

#[test]
fn a_page_shows_the_exports_with_types_comments_and_instances() {
    let scratch = package();
    doc(&scratch, &["geo", "-p", "units", "-o", "out/doc"]).succeeds();
    let pages = site(&scratch.path("out/doc"));
    let names: Vec<_> = pages.keys().filter_map(|name| name.to_str()).collect();
    assert_eq!(
        names[..4],
        [
            "geo/a #1/é.html",
            "geo/prelude.html",
            "geo/shapes.html",
            "index.html"
        ]
    );
    let page = &pages[Path::new("geo/shapes.html")];
    let expected = r#"geo/shapes
Shapes & <script>sizes</script>.
function origin {unit}
Nowhere.
type Point
constructor (point: :x Metres)
function (point/x whole) {(-> Point Metres)}
A place. It is not a Shape.
type Shape
constructor shape:empty
A figure.
constructor (shape:circle Point F64)
"Round".
Instances (1)
(Area Shape) Area.Shape
class (Area A)
Things with a size.
method (area it) {(forall A) (-> A F64) (where (Area A))}
The size.
Instances (1)
(Area Shape) Area.Shape
function (<twice> grow) {(forall A) (-> A (: F64 A)) (where (Area A))}
Doubles grow.
macro grow
Instances
instance Area.Shape (Area Shape)"#;
    assert_eq!(visible(page).join("\n"), expected);
    assert!(page.contains("<code><a href=\"../geo/shapes.html#Shape\">Shape</a></code>"));
    assert!(page.contains("<code>grow</code>"), "a parameter is a link");
    assert!(page.contains("<span title=\"units/prelude\">Metres</span>"));
    assert_eq!(
        visible(&pages[Path::new("geo/prelude.html")]),
        ["geo/prelude", "Re-exports", "geo/shapes (1)", "Shape"]
    );
    assert!(follow_links(&scratch.path("out/doc")) > 50);
    let rows = search_rows(&scratch.path("out/doc"));
    let row = [
        "Point",
        "type",
        "geo/shapes",
        "geo/shapes.html#Point",
        "A place.",
    ];
    assert!(rows.contains(&row.map(String::from)), "{rows:?}");
}

#[test]
fn neither_the_cache_nor_crlf_changes_the_pages() {
    let scratch = package();
    let pages = |folder| {
        doc(&scratch, &["shapes:geo", "-p", "units", "-o", folder]).succeeds();
        site(&scratch.path(folder))
    };
    let cold = pages("cold");
    assert!(cold.contains_key(Path::new("shapes/shapes.html")));
    assert_eq!(pages("warm"), cold);
    let saved_on_windows = format!("\u{feff}{}", SHAPES.replace('\n', "\r\n"));
    scratch.write("geo/shapes.llrl", saved_on_windows);
    assert_eq!(pages("crlf"), cold);
}

#[test]
fn every_export_of_std_is_documented_and_every_link_leads_somewhere() {
    let scratch = Scratch::default();
    doc(&scratch, &["std", "--check"]).succeeds();
    doc(&scratch, &["std", "-o", "out"]).succeeds();
    assert!(follow_links(&scratch.path("out")) > 10_000);
    let rows = search_rows(&scratch.path("out"));
    for [name, sort, _, _, summary] in &rows {
        let needs_one = sort != "constructor" && sort != "instance";
        assert!(!needs_one || !summary.is_empty(), "{name} has no summary");
    }
    let home = |name| &rows.iter().find(|row| row[0] == name).unwrap()[2];
    assert_eq!(home("Option"), "std/option");
    assert_eq!(home("println!"), "std/io");
}

#[test]
fn faults_are_explained_and_nothing_is_written() {
    let scratch = package();
    let check = doc(&scratch, &["geo", "-p", "units", "--check"]);
    check.fails(1, "`grow` is exported without a doc comment");
    check.fails(1, "geo/shapes.llrl:31:9");
    assert_eq!(check.stderr.matches("error[").count(), 1);

    doc(&scratch, &["geo", "-o", "out"]).fails(1, "there is no package `units`");
    doc(&scratch, &["geo"]).fails(1, "give either `-o DIR` or `--check`");
    doc(&scratch, &["-o", "out"]).fails(1, "name one package");
    doc(&scratch, &["missing", "-o", "out"]).fails(1, "`missing` is not a folder");
    scratch.write("app/main.llrl", "(println! 1)");
    doc(&scratch, &["app", "-o", "out"]).fails(1, "`app` exports nothing");
    assert!(!scratch.path("out").exists());
    doc(&scratch, &["units", "-o", "app/main.llrl"]).fails(1, "Not a directory");
}

#[test]
fn a_pattern_of_exports_does_not_document_the_prelude() {
    let all = "(import \"std/math\" sqrt) (export _) (function one 1)";
    let scratch = Scratch::with(&[
        ("lib/all.llrl", all),
        ("lib/empty.llrl", "(export _ vector/_)"),
        ("lib/named.llrl", "(export vector/push!)"),
    ]);
    // The second time, the modules come from the cache.
    for _ in 0..2 {
        doc(&scratch, &["lib", "-o", "out"]).succeeds();
        let rows = search_rows(&scratch.path("out"));
        let names: Vec<_> = rows.iter().map(|[name, ..]| name).collect();
        assert_eq!(
            names,
            ["lib/all", "sqrt", "one", "lib/named", "vector/push!"]
        );
    }
}

#[test]
fn the_page_of_a_module_that_is_gone_is_removed_and_nothing_else() {
    let module = "(export one) (function one 1)";
    let names = ["kept", "edited", "replaced", "gone", "deep/er/a & b"];
    let scratch = Scratch::with(&[("other/gone.llrl", module)]);
    for name in names {
        scratch.write(&format!("lib/{name}.llrl"), module);
    }
    doc(&scratch, &["other", "-o", "out"]).succeeds();
    doc(&scratch, &["lib", "-o", "out"]).succeeds();
    scratch.write("out/lib/copy.html", scratch.read("out/lib/gone.html"));
    scratch.write("out/lib/replaced.html", "<!DOCTYPE html>\nMine.");
    let edited = [scratch.read("out/lib/edited.html"), b"Mine.".into()].concat();
    scratch.write("out/lib/edited.html", edited);
    for name in &names[1..] {
        files::remove(&scratch.path(format!("lib/{name}.llrl"))).unwrap();
    }
    doc(&scratch, &["lib", "-o", "out"]).succeeds();
    let left: Vec<_> = site(&scratch.path("out/lib")).into_keys().collect();
    let wanted = ["copy.html", "edited.html", "kept.html", "replaced.html"];
    assert_eq!(left, wanted.map(PathBuf::from));
    assert!(!scratch.path("out/lib/deep").exists());
    assert!(scratch.path("out/other/gone.html").exists());
}

#[test]
fn a_page_does_not_grow_with_the_number_of_modules() {
    let scratch = Scratch::with(&[("many/first.llrl", "(export one) (function one 1)")]);
    doc(&scratch, &["many", "-o", "out"]).succeeds();
    let alone = scratch.read("out/many/first.html");
    for number in 0..20 {
        scratch.write(
            &format!("many/m{number}.llrl"),
            "(export two) (function two 2)",
        );
    }
    doc(&scratch, &["many", "-o", "out"]).succeeds();
    assert_eq!(scratch.read("out/many/first.html"), alone);
    let rows = search_rows(&scratch.path("out"));
    assert_eq!(rows.iter().filter(|row| row[1] == "module").count(), 21);
}
