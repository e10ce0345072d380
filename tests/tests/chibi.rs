//! llrl's own back end and linker: what they make, what they need, and that they are a second
//! witness of the compiler.

use anyhow::ensure;
use fastrand::Rng;
use llrl_bootstrap::{files, tree};
use llrl_tests::property::{for_each_seed, pick};
use llrl_tests::{Run, Scratch, llrl, root, target, twins};
use std::path::Path;
use std::process::Command;

fn built(source: &str, flags: &[&str]) -> Scratch {
    let scratch = Scratch::with(&[("main.llrl", source)]);
    let words = [flags, &["-o", "app", "main.llrl"]].concat();
    scratch.compile(&llrl(), &words).succeeds();
    scratch
}

fn tool(scratch: &Scratch, name: &str, words: &[&str]) -> String {
    Run::of(scratch.command(name).args(words))
        .succeeds()
        .to_owned()
}

#[test]
fn the_compiler_that_chibi_builds_builds_itself_and_the_last_stage() {
    let manifest = files::read(&root().join(tree::MANIFEST)).unwrap();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    let stage = manifest["stages"].as_array().unwrap().last().unwrap();
    let words = stage["command"].as_array().unwrap()[1..].iter();
    let words: Vec<_> = words.map(|word| word.as_str().unwrap()).collect();
    let stage = stage["path"].as_str().unwrap();

    let scratch = Scratch::default();
    let build = |builder: &Path, optimize: bool, name: &str| {
        let mut command = scratch.command(builder);
        command.current_dir(root()).env_remove("LLRL_VERIFY");
        for &word in words.iter().filter(|&&word| optimize || word != "-O") {
            match word == stage {
                true => command.arg(scratch.path(name)),
                false => command.arg(word),
            };
        }
        Run::of(&mut command).succeeds();
        scratch.read(name)
    };
    let first = build(&root().join(stage), false, "first");
    assert!(build(&scratch.path("first"), false, "second") == first);
    let optimized = build(&scratch.path("first"), true, "optimized");
    assert!(optimized == files::read(&root().join(stage)).unwrap());
}

#[test]
fn nothing_but_libc_is_needed_and_llvm_is_asked_for_by_name() {
    let scratch = Scratch::with(&[
        ("main.llrl", "(import \"~/word\" _) (println! (word))"),
        (
            "word.llrl",
            "(export word) (macro (word s) (ok '\"hello\"))",
        ),
    ]);
    Run::of(scratch.command("install").arg(llrl().path).arg("llrl")).succeeds();
    let libraries = tool(&scratch, "ldd", &["llrl"]);
    for path in libraries.split_whitespace() {
        let Some(inner) = path.strip_prefix('/') else {
            continue;
        };
        // Before glibc 2.34, it came in more parts.
        let parts = ["ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."];
        let name = path.rsplit('/').next().unwrap();
        assert!(parts.iter().any(|it| name.starts_with(it)), "{libraries}");
        Run::of(scratch.command("install").args(["-D", path, inner])).succeeds();
    }
    let inside = |words: &[&str]| {
        // SAFETY: it has no precondition.
        let is_root = unsafe { libc::geteuid() } == 0;
        let mut command = Command::new("unshare");
        command.args((!is_root).then_some("--map-root-user"));
        command.arg("--root").arg(scratch.path("")).args(words);
        Run::of(command.env_remove("TMPDIR").env_remove("LD_LIBRARY_PATH"))
    };
    assert_eq!(inside(&["/llrl", "main.llrl"]).succeeds(), "hello\n");
    inside(&["/llrl", "-o", "app", "main.llrl"]).succeeds();
    assert_eq!(inside(&["/app"]).succeeds(), "hello\n");
    inside(&["/llrl", "-O", "main.llrl"]).fails(1, "`libllvm22`");
}

#[test]
fn an_executable_is_position_independent_and_has_no_writable_code() {
    let scratch = built("(println! '(a b))", &[]);
    let headers = tool(&scratch, "readelf", &["-lW", "app"]);
    assert!(headers.contains("type is DYN") && headers.contains("GNU_RELRO"));
    assert!(!headers.contains("RWE"), "{headers}");
    let stack = headers.lines().find(|line| line.contains("GNU_STACK"));
    assert!(stack.unwrap().contains(" RW "));
    let everything = Run::of(scratch.command("readelf").args(["-aW", "-wf", "app"]));
    assert_eq!(everything.stderr, "");
}

#[test]
fn imports_have_the_versions_that_ld_would_choose() {
    let source = r#"(import "std/math" _) (import "std/posix" real-path) (import "std/system" time)
        (println! (pow (time) 0.0) (debug (real-path "/")))"#;
    let versions = |flags: &[&str]| {
        let symbols = tool(
            &built(source, flags),
            "readelf",
            &["--dyn-syms", "-W", "app"],
        );
        let is_wanted = |word: &&str| word.starts_with("pow@") || word.starts_with("realpath@");
        let mut found: Vec<_> = symbols
            .split(' ')
            .filter(is_wanted)
            .map(String::from)
            .collect();
        found.sort();
        found.dedup();
        found
    };
    let own = versions(&[]);
    assert_eq!(own.len(), 2);
    assert_eq!(own, versions(&["-c-lm"]));
}

#[test]
fn every_function_of_libm_can_be_imported() {
    let scratch = Scratch::with(&[]);
    let libm = tool(&scratch, "cc", &["-print-file-name=libm.so.6"]);
    let words = [
        "-DP",
        "--defined-only",
        "--with-symbol-versions",
        libm.trim_end(),
    ];
    let symbols = tool(&scratch, "nm", &words);
    let symbols: Vec<_> = (symbols
        .lines()
        .map(|line| line.split(' ').collect::<Vec<_>>()))
    .filter(|words| ["T", "W", "i"].contains(&words[1]) && !words[0].ends_with("PRIVATE"))
    .filter_map(|words| words[0].split_once("@@"))
    .collect();
    assert!(symbols.len() > 300);
    let mut source = String::from("(import \"std/system\" args)\n");
    for (index, (name, _)) in symbols.iter().enumerate() {
        source += &format!("(c-function f{index} {{(-> unit)}} \"{name}\")\n");
        source += &format!("(when (> (array/length (args)) 1) (f{index}))\n");
    }
    let scratch = built(&source, &[]);
    // The loader binds every import at the start.
    Run::of(&mut scratch.command(scratch.path("app"))).succeeds();
    let imported = tool(&scratch, "readelf", &["--dyn-syms", "-W", "app"]);
    for (name, version) in symbols {
        assert!(imported.contains(&format!(" {name}@{version} ")), "{name}");
    }
}

#[test]
fn an_unknown_c_function_is_a_link_error() {
    let scratch = Scratch::with(&[("main.llrl", "(c-function f {(-> I32)} \"no_such\") (f)")]);
    let run = scratch.compile(&llrl(), &["-o", "app", "main.llrl"]);
    run.fails(1, "error[link]: the C function `no_such` does not exist");
    assert!(!scratch.path("app").exists());
}

#[test]
fn an_address_has_its_symbol_and_with_g_its_line() {
    let source = "\n\n(function (twice x) {(-> I32 I32)}\n  (+ x x))\n(println! (twice 1))";
    for flags in [&["-g"][..], &["-g", "-c-lm"]] {
        let scratch = built(source, flags);
        let symbols = tool(&scratch, "nm", &["app"]);
        let line = symbols.lines().find(|it| it.ends_with(" ~/main:twice"));
        let place = tool(&scratch, "addr2line", &["-e", "app", &line.unwrap()[..16]]);
        assert!(place.ends_with("main.llrl:3\n"), "{place}");
    }
}

/// A type in llrl and in C, and how to reach each scalar in it.
struct CType {
    llrl: String,
    c: String,
    members: Vec<(String, &'static str)>,
}

const SCALARS: [(&str, &str); 8] = [
    ("I8", "signed char"),
    ("U8", "unsigned char"),
    ("I16", "short"),
    ("U32", "unsigned"),
    ("I64", "long"),
    ("F32", "float"),
    ("F32", "float"),
    ("F64", "double"),
];

/// The sources of one program and its C file. Both sides print every scalar that they are given.
#[derive(Default)]
struct Pair {
    llrl: String,
    c: String,
    expected: String,
    types: usize,
}

/// An expression or a pattern, from those of its scalars.
fn built_from(of: &CType, parts: Vec<String>) -> String {
    match of.members[0].0.is_empty() {
        true => parts.concat(),
        false => format!("({}: {})", of.llrl, parts.join(" ")),
    }
}

/// An expression that prints each scalar of a value.
fn printed(of: &CType, value: &str) -> String {
    let indices = || 0..of.members.len();
    let pattern = built_from(of, indices().map(|it| format!("(let r{it})")).collect());
    let show = |it| format!(" (println! (conv-to I64 r{it}))");
    let shown: String = indices().map(show).collect();
    format!("(match {value} [{pattern}{shown}])")
}

impl Pair {
    fn some_type(&mut self, random: &mut Rng) -> CType {
        if random.bool() {
            let (llrl, c) = *pick(random, &SCALARS);
            let members = vec![(String::new(), llrl)];
            let (llrl, c) = (llrl.into(), c.into());
            return CType { llrl, c, members };
        }
        self.types += 1;
        let name = format!("S{}", self.types);
        let count = *pick(random, &[1, 2, 2, 3, 3, 4, 6, 16]);
        // AArch64 passes a struct of floats of one type in a register each.
        let choices = *pick(
            random,
            &[&SCALARS[..], &SCALARS, &SCALARS[6..7], &SCALARS[7..]],
        );
        let fields: Vec<_> = (0..count).map(|_| *pick(random, choices)).collect();
        let declare = |(index, field): (usize, &(_, &str))| format!("{} m{index}; ", field.1);
        let members: String = fields.iter().enumerate().map(declare).collect();
        self.c += &format!("typedef struct {{ {members}}} {name};\n");
        let types: Vec<_> = fields.iter().map(|field| field.0).collect();
        self.llrl += &format!("(c-data {name} ({name}: {}))\n", types.join(" "));
        let reach = |(index, scalar)| (format!(".m{index}"), scalar);
        CType {
            members: types.into_iter().enumerate().map(reach).collect(),
            llrl: name.clone(),
            c: name,
        }
    }

    /// The scalars of a value, each also noted as a line of the output.
    fn some_numbers(&mut self, of: &CType, random: &mut Rng) -> Vec<String> {
        let draw = |(_, scalar): &(_, &str)| match scalar.starts_with('U') {
            true => random.i32(128..256).to_string(),
            false => random.i32(-128..128).to_string(),
        };
        let numbers: Vec<_> = of.members.iter().map(draw).collect();
        self.expected += &(numbers.join("\n") + "\n");
        numbers
    }

    /// C calls a closure with random arguments, and prints its result.
    fn add_callback(&mut self, name: &str, random: &mut Rng) {
        let (mut types, mut parameters, mut arguments) = (String::new(), vec![], vec![]);
        let (mut names, mut body) = (String::new(), String::new());
        for index in 0..random.usize(1..14) {
            let of = self.some_type(random);
            arguments.push(format!(
                "({}){{{}}}",
                of.c,
                self.some_numbers(&of, random).join(", ")
            ));
            types += &format!("{} ", of.llrl);
            names += &format!(" a{index}");
            body += &printed(&of, &format!("a{index}"));
            parameters.push(of.c);
        }
        let result = self.some_type(random);
        let value = built_from(&result, self.some_numbers(&result, random));
        let show = |(member, _): &(String, _)| format!("printf(\"%ld\\n\", (long)r{member}); ");
        let shown: String = result.members.iter().map(show).collect();
        let (c, parameters, arguments) = (&result.c, parameters.join(", "), arguments.join(", "));
        self.c +=
            &format!("void {name}({c} f({parameters})) {{ {c} r = f({arguments}); {shown}}}\n");
        self.llrl += &format!(
            "(c-function {name} {{(-> (-> {types}{}) unit)}} \"{name}\")\n\
             ({name} (lambda ({names}) {body} {value}))\n",
            result.llrl
        );
    }

    fn add_function(&mut self, name: &str, random: &mut Rng) {
        let (mut types, mut parameters, mut arguments) = (String::new(), vec![], String::new());
        let mut body = String::new();
        for index in 0..random.usize(1..14) {
            let of = self.some_type(random);
            arguments += &format!(" {}", built_from(&of, self.some_numbers(&of, random)));
            types += &format!("{} ", of.llrl);
            parameters.push(format!("{} a{index}", of.c));
            for (member, _) in &of.members {
                body += &format!("printf(\"%ld\\n\", (long)a{index}{member}); ");
            }
        }
        let result = self.some_type(random);
        let numbers = self.some_numbers(&result, random).join(", ");
        let (c, parameters) = (&result.c, parameters.join(", "));
        self.c += &format!("{c} {name}({parameters}) {{ {body}return ({c}){{{numbers}}}; }}\n");
        self.llrl += &format!(
            "(c-function {name} {{(-> {types}{})}} \"{name}\")\n{}\n",
            result.llrl,
            printed(&result, &format!("({name}{arguments})"))
        );
    }
}

#[test]
fn c_gets_and_gives_the_values_of_random_signatures() {
    for_each_seed(2, |random, scratch| {
        let mut pair = Pair::default();
        (0..40).for_each(|index| pair.add_function(&format!("f{index}"), random));
        (0..20).for_each(|index| pair.add_callback(&format!("g{index}"), random));
        scratch.write("main.llrl", &pair.llrl);
        scratch.write("f.c", format!("#include <stdio.h>\n{}", pair.c));
        Run::of(scratch.command(target().cc()).args(["-O1", "-c", "f.c"])).succeeds();
        let optimized = [(llrl(), "-O")];
        for (twin, flag) in twins().into_iter().map(|it| (it, "-r")).chain(optimized) {
            let run = scratch.compile_for_target(&twin, &[flag, "-cf.o", "main.llrl"]);
            ensure!(run.stdout == pair.expected, "{}: {}", twin.name, run.stderr);
        }
        Ok(())
    });
}
