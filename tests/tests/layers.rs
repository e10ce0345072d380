//! The rules of `docs/architecture.md` on which source may know which.

use std::collections::{BTreeMap, BTreeSet};

use llrl_bootstrap::files;
use llrl_tests::root;

/// The layers of both twins. Each may use only itself and those before it.
const ORDER: &str = "base os read model modules syntax resolve types lint layout specialize lower ir \
                     abi llvm chibi link cache codegen macros driver main";

/// What may touch the world outside: whole layers, and single files.
const IMPURE: &str = "os modules/loader llvm/api llvm/library llvm/workers link/jit \
                      cache codegen macros driver main";

/// Texts that show an effect, with commas between them.
const LLRL_EFFECTS: &str = "(import \"std/io,(import \"std/fs,(import \"std/posix,\
                            (import \"std/system,(import \"std/net,(import \"std/internal/os,\
                            /compiler/os,\n(c-function,(print!,(println!,(eprint";
const RUST_EFFECTS: &str = "std::fs,std::io,std::env,std::process,std::thread,std::time,libc::,\
                            print!(,println!(,inkwell";

/// The texts by their paths, less the folder and the extension.
type Sources = BTreeMap<String, String>;

fn sources(folder: &str) -> Sources {
    let folder = root().join(folder);
    let mut found = Sources::new();
    for file in files::list(&folder).unwrap() {
        if file
            .extension()
            .is_some_and(|it| it == "rs" || it == "llrl")
        {
            let name = file.strip_prefix(&folder).unwrap().with_extension("");
            let text = std::fs::read_to_string(&file).unwrap();
            let is_code = |line: &&str| !line.trim_start().starts_with([';', '/']);
            let code: Vec<_> = text.lines().filter(is_code).collect();
            found.insert(name.display().to_string(), code.join("\n"));
        }
    }
    assert!(found.len() > 10, "{}", folder.display());
    found
}

fn layer(path: &str) -> &str {
    path.split('/').next().unwrap()
}

/// The paths after each `prefix`, which may be followed by several in braces.
fn paths_after(prefix: &str, text: &str) -> Vec<String> {
    let path = |text: &str| {
        let text = text.trim_start().replace("::", "/");
        let end = text.find(|it: char| !it.is_alphanumeric() && !"_/".contains(it));
        text[..end.unwrap_or(text.len())].to_owned()
    };
    let mut found = Vec::new();
    for rest in text.split(prefix).skip(1) {
        let rest = rest.split([';', '"']).next().unwrap();
        match rest.strip_prefix('{') {
            Some(list) => found.extend(list.split(',').map(path)),
            None => found.push(path(rest)),
        }
    }
    found
}

struct Twin {
    folder: &'static str,
    import: &'static str,
    effects: &'static str,
    /// How it would use `driver/link`, and the file system.
    planted: [&'static str; 2],
}

const TWINS: [Twin; 2] = [
    Twin {
        folder: "rust-stage0/src",
        import: "crate::",
        effects: RUST_EFFECTS,
        planted: ["use crate::driver::link;", "use std::fs::File;"],
    },
    Twin {
        folder: "llrl-src/compiler",
        import: "\"~/compiler/",
        effects: LLRL_EFFECTS,
        planted: [
            "(import \"~/compiler/driver/link\" _)",
            "(import \"std/fs\" _)",
        ],
    },
];

fn faults(twin: &Twin, sources: &Sources) -> Vec<String> {
    let rank = |path: &str| {
        let position = ORDER.split(' ').position(|it| it == layer(path));
        position.unwrap_or_else(|| panic!("`{path}` is in no layer"))
    };
    let mut faults = Vec::new();
    for (path, text) in sources.iter().filter(|(path, _)| *path != "lib") {
        // `ir` only gathers what `lower` itself works on.
        let is_allowed =
            |used: &str| rank(used) <= rank(path) || (used, layer(path)) == ("ir", "lower");
        for used in paths_after(twin.import, text) {
            if !is_allowed(&used) {
                faults.push(format!("{path} uses {used}"));
            }
        }
        if !IMPURE.split(' ').any(|it| it == path || it == layer(path)) {
            let effects = twin.effects.split(',').filter(|it| text.contains(it));
            faults.extend(effects.map(|effect| format!("{path} has {effect}")));
        }
    }
    faults
}

#[test]
fn layers_use_only_earlier_ones_and_passes_do_no_io() {
    for twin in &TWINS {
        assert_eq!(faults(twin, &sources(twin.folder)), [""; 0]);
    }
}

#[test]
fn a_planted_import_is_found() {
    for twin in &TWINS {
        for (line, says) in twin.planted.iter().zip(["uses driver/link", "has "]) {
            let mut sources = sources(twin.folder);
            sources.get_mut("lower/fold").unwrap().insert_str(0, line);
            let found = faults(twin, &sources);
            assert_eq!(found.len(), 1, "{found:?}");
            assert!(
                found[0].starts_with(&format!("lower/fold {says}")),
                "{found:?}"
            );
        }
    }
}

#[test]
fn tools_know_the_compiler_only_through_the_query_interface() {
    let interface = [
        "query/command",
        "query/program",
        "query/session",
        "query/source",
    ];
    for (path, text) in sources("llrl-src/tools") {
        for used in paths_after("(import \"~/", &text) {
            let is_allowed = layer(&used) == "tools" || interface.contains(&&*used);
            assert!(is_allowed, "tools/{path} imports {used}");
        }
    }
}

/// The imports of a processor's folder from outside it, other than by the table of targets.
fn uses_of_a_processor(sources: &Sources) -> Vec<String> {
    // Each folder within `chibi` is that of a processor.
    let processor = |path: &str| {
        let (folder, _) = path.strip_prefix("chibi/")?.split_once('/')?;
        Some(folder.to_owned())
    };
    let mut faults = Vec::new();
    for (path, text) in sources.iter().filter(|it| it.0 != "compiler/chibi/targets") {
        let own = path.strip_prefix("compiler/").and_then(processor);
        for used in paths_after("\"~/compiler/", text) {
            if processor(&used).is_some_and(|it| Some(it) != own) {
                faults.push(format!("{path} uses {used}"));
            }
        }
    }
    faults
}

#[test]
fn only_the_table_of_targets_imports_a_processor() {
    let mut sources = sources("llrl-src");
    sources.retain(|path, _| layer(path) != "tests");
    assert_eq!(uses_of_a_processor(&sources), [""; 0]);
    for (path, used) in [
        ("compiler/chibi/emit", "chibi/x86_64/moves"),
        ("compiler/link/layout", "chibi/aarch64/machine"),
        ("compiler/chibi/aarch64/moves", "chibi/x86_64/moves"),
        ("compiler/chibi/x86_64/moves", "chibi/aarch64/moves"),
    ] {
        let import = format!("(import \"~/compiler/{used}\" _)");
        let planted = Sources::from([(path.to_owned(), import)]);
        let expected = format!("{path} uses {used}");
        assert_eq!(uses_of_a_processor(&planted), [expected]);
    }
}

/// The folder of each processor, and how its name starts in code, in lower case.
const PROCESSORS: [(&str, &str); 2] = [("x86_64", "x86"), ("aarch64", "aarch64")];

/// The files whose code names a processor, other than the tables and that processor's own folder.
fn mentions_of_a_processor(sources: &Sources) -> Vec<String> {
    let tables = ["layout/targets", "chibi/targets", "arch/mod"];
    let is_table = |path: &str| tables.iter().any(|table| path.ends_with(table));
    let mut faults = Vec::new();
    for (path, text) in sources.iter().filter(|(path, _)| !is_table(path)) {
        // A comment may give a processor as a reason.
        let is_named = |name: &str| {
            let mut code = text.lines().map(|line| line.split(" ; ").next().unwrap());
            code.any(|line| line.to_lowercase().contains(name))
        };
        for (folder, name) in PROCESSORS {
            if is_named(name) && !path.split('/').any(|part| part == folder) {
                faults.push(format!("{path} names {folder}"));
            }
        }
    }
    faults
}

#[test]
fn only_the_table_of_targets_names_a_processor() {
    for folder in ["llrl-src", "rust-stage0/src", "runtime/src"] {
        let mut sources = sources(folder);
        sources.retain(|path, _| layer(path) != "tests");
        assert_eq!(mentions_of_a_processor(&sources), [""; 0], "{folder}");
    }
    for (path, code, named) in [
        ("llvm/call", "(= target aarch64-linux)", "aarch64"),
        ("heap/pages", "cfg!(target_arch = \"x86_64\")", "x86_64"),
        ("chibi/x86_64/machine", "EM_AARCH64", "aarch64"),
    ] {
        let planted = Sources::from([(path.to_owned(), code.to_owned())]);
        let expected = format!("{path} names {named}");
        assert_eq!(mentions_of_a_processor(&planted), [expected]);
    }
}

/// The files that are on a circle of imports, or lead to one. llrl refuses these by itself.
fn circle(sources: &Sources) -> Vec<&str> {
    let file = |path: &str| {
        let is_in = |name: &&String| format!("{path}/").starts_with(&format!("{name}/"));
        let module = sources.get_key_value(&format!("{}/mod", layer(path)));
        let found = sources.keys().find(is_in).or(module.map(|it| it.0));
        found.map(String::as_str)
    };
    let mut uses = BTreeMap::new();
    // The children of a `mod.rs` share its items.
    for (path, text) in sources {
        let beside = format!("{}/", layer(path));
        let siblings = paths_after("super::", text).into_iter();
        let siblings = siblings.filter_map(|it| file(&(beside.clone() + &it)));
        let others = paths_after("crate::", text).into_iter();
        let mut used: BTreeSet<_> = others.filter_map(|it| file(&it)).collect();
        used.extend(siblings.filter(|it| !it.ends_with("/mod")));
        if path.ends_with("/mod") {
            let children = paths_after("pub use ", text).into_iter();
            used.extend(children.filter_map(|it| file(&(beside.clone() + &it))));
        }
        used.remove(path.as_str());
        uses.insert(path.as_str(), used);
    }
    while let Some((&leaf, _)) = uses.iter().find(|(_, used)| used.is_empty()) {
        uses.remove(leaf);
        uses.values_mut().for_each(|used| _ = used.remove(leaf));
    }
    uses.into_keys().collect()
}

#[test]
fn no_rust_files_import_each_other() {
    for folder in ["runtime/src", "bootstrap/src", "rust-stage0/src"] {
        assert_eq!(circle(&sources(folder)), [""; 0], "{folder}");
    }
    let mut planted = sources("runtime/src");
    *planted.get_mut("slice").unwrap() += "use crate::heap::llrt_alloc;";
    assert!(circle(&planted).contains(&"heap/mod"));
}
