//! The command line. It is parsed by hand, so that both compilers refuse the same words in the
//! same way.

use std::ffi::OsString;

use self::Action::{Flag, Value};
use super::library::read_library;
use super::selection::Selection;
use crate::layout::targets::{HOST_TARGET, TARGETS, Target};
use crate::lower::passes::{PASSES, Pass};
use crate::modules::loader::{LibraryFile, Package};
use crate::modules::path::is_package_name;
use crate::os::files::read_file;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Help,
    Version,
    ListPasses,
    Check,
    Read,
    Expanded,
    Resolved,
    Types,
    Typed,
    DumpAfter,
    Lowered,
    LlvmIr,
    Steps,
    Allocation,
    Assembly,
    Page,
    Object,
    Executable,
}

pub struct Options {
    pub goal: Goal,
    pub entries: Vec<String>,
    /// For the program.
    pub arguments: Vec<OsString>,
    pub output: Option<String>,
    pub dep_file: Option<String>,
    /// Empty for the working directory.
    pub root: String,
    pub packages: Vec<Package>,
    pub features: Vec<String>,
    pub link_words: Vec<String>,
    /// For `Goal::DumpAfter`.
    pub pass: Option<&'static Pass>,
    pub only: Option<String>,
    /// In place of those that the compiler carries.
    pub library: Option<Vec<LibraryFile>>,
    pub runtime: Option<Vec<u8>>,
    /// Where those two were read from.
    pub files_read: Vec<String>,
    pub target: &'static Target,
    pub cpu: String,
    pub run: bool,
    pub optimize: bool,
    pub debug_info: bool,
    pub chibi: bool,
    pub emit_all: bool,
    pub json_errors: bool,
    pub timings: bool,
    pub verbose: bool,
    /// 0 for one on each processor.
    pub jobs: u32,
    pub macro_timeout: u32,
}

/// The error says what is wrong with the command line.
pub type Parsed<T> = Result<T, String>;

const DEFAULTS: Options = Options {
    goal: Goal::Executable,
    entries: Vec::new(),
    arguments: Vec::new(),
    output: None,
    dep_file: None,
    root: String::new(),
    packages: Vec::new(),
    features: Vec::new(),
    link_words: Vec::new(),
    pass: None,
    only: None,
    library: None,
    runtime: None,
    files_read: Vec::new(),
    target: HOST_TARGET,
    cpu: String::new(),
    run: false,
    optimize: false,
    debug_info: false,
    chibi: false,
    emit_all: false,
    json_errors: false,
    timings: false,
    verbose: false,
    jobs: 0,
    macro_timeout: 10,
};

impl Options {
    pub fn selection(&self) -> Selection<'_> {
        Selection {
            only: self.only.as_deref(),
            all: self.emit_all,
        }
    }
}

fn set_goal(options: &mut Options, goal: Goal) -> Parsed<()> {
    if options.goal != Goal::Executable && options.goal != goal {
        return Err("only one `--check` or `--emit` may be given".to_string());
    }
    options.goal = goal;
    Ok(())
}

fn bad_value<T>(name: &str, value: &str, expected: &str) -> Parsed<T> {
    Err(format!("`{name}` takes {expected}, not `{value}`"))
}

/// What `value` stands for among the `choices`.
fn choose<T: Copy>(name: &str, value: &str, choices: &[(&str, T)]) -> Parsed<T> {
    if let Some(&(_, choice)) = choices.iter().find(|(word, _)| *word == value) {
        return Ok(choice);
    }
    let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
    let (last, others) = words.split_last().expect("there are choices");
    bad_value(name, value, &format!("{} or {last}", others.join(", ")))
}

const PHASES: &[(&str, Goal)] = &[
    ("read", Goal::Read),
    ("expanded", Goal::Expanded),
    ("resolved", Goal::Resolved),
    ("types", Goal::Types),
    ("typed", Goal::Typed),
    ("lowered", Goal::Lowered),
    ("llvm-ir", Goal::LlvmIr),
    ("steps", Goal::Steps),
    ("allocation", Goal::Allocation),
    ("asm", Goal::Assembly),
    ("html", Goal::Page),
    ("obj", Goal::Object),
];

/// Each with whether it is chibi.
const BACKENDS: &[(&str, bool)] = &[("default", false), ("llvm", false), ("chibi", true)];

fn parse_number(name: &str, value: &str, least: u32) -> Parsed<u32> {
    match value.parse() {
        Ok(number) if number >= least && !value.starts_with('+') => Ok(number),
        _ => bad_value(name, value, &format!("a whole number from {least}")),
    }
}

fn add_package(options: &mut Options, value: &str) -> Parsed<()> {
    let (name, root) = match value.split(':').collect::<Vec<_>>()[..] {
        [root] => (
            root.split('/').rfind(|part| !part.is_empty()).unwrap_or(""),
            root,
        ),
        [name, root] => (name, root),
        _ => return bad_value("--package", value, "DIR or NAME:DIR"),
    };
    if !is_package_name(name) {
        return Err(format!(
            "`{name}` cannot name a package; give a name as in `-p NAME:DIR`"
        ));
    }
    if name == "std" || name == "builtin" || options.packages.iter().any(|old| old.name == name) {
        return Err(format!("there is already a package named `{name}`"));
    }
    options.packages.push(Package {
        name: name.to_string(),
        root: root.into(),
    });
    Ok(())
}

fn set_pass(options: &mut Options, value: &str) -> Parsed<()> {
    options.pass = PASSES.iter().find(|pass| pass.name == value);
    if options.pass.is_none() {
        let names = PASSES.map(|pass| pass.name).join(", ");
        return bad_value("--dump-after", value, &format!("one of {names}"));
    }
    set_goal(options, Goal::DumpAfter)
}

fn set_library(options: &mut Options, folder: &str) -> Parsed<()> {
    let files = read_library(folder)?;
    let paths = files.iter().map(|(name, _)| format!("{folder}/{name}"));
    options.files_read.extend(paths);
    options.library = Some(files);
    Ok(())
}

fn set_runtime(options: &mut Options, path: &str) -> Parsed<()> {
    options.runtime = Some(read_file(path).map_err(|fault| fault.message)?);
    options.files_read.push(path.to_string());
    Ok(())
}

fn set_once(slot: &mut Option<String>, name: &str, value: &str) -> Parsed<()> {
    match slot.replace(value.to_string()) {
        Some(_) => Err(format!("`{name}` may be given only once")),
        None => Ok(()),
    }
}

fn set_target(options: &mut Options, name: &str, value: &str) -> Parsed<()> {
    options.target = choose(name, value, &TARGETS.map(|target| (target.name, target)))?;
    Ok(())
}

fn settle_cpu(options: &mut Options) -> Parsed<()> {
    let (target, cpu) = (options.target, &mut options.cpu);
    if cpu.is_empty() {
        *cpu = target.generic_cpu.into();
    } else if !target.cpus.split(' ').any(|known| known == cpu) {
        let expected = format!("one of {}", target.cpus.replace(' ', ", "));
        return bad_value("--target-cpu", cpu, &expected);
    } else if cpu == "native" && !target.is_host() {
        return Err(format!(
            "`--target-cpu native` means this machine, which is not {}",
            target.name
        ));
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Action {
    Flag(fn(&mut Options) -> Parsed<()>),
    /// It gets the option's name as it was written, and then the value.
    Value(fn(&mut Options, &str, &str) -> Parsed<()>),
}

/// Every option, with each of its spellings. `usage.txt` describes them.
#[rustfmt::skip]
#[allow(clippy::unit_arg, reason = "`Ok(assignment)` keeps each row on one line")]
const KNOWN_OPTIONS: &[(&str, Action)] = &[
    ("-o --output", Value(|it, name, value| set_once(&mut it.output, name, value))),
    ("-r --run", Flag(|it| Ok(it.run = true))),
    ("-O --optimize", Flag(|it| Ok(it.optimize = true))),
    ("-g", Flag(|it| Ok(it.debug_info = true))),
    ("-p --package", Value(|it, _, value| add_package(it, value))),
    ("-f --feature", Value(|it, _, value| Ok(it.features.push(value.into())))),
    ("-c --clang-option", Value(|it, _, value| Ok(it.link_words.push(value.into())))),
    ("-b --backend", Value(|it, name, value| Ok(it.chibi = choose(name, value, BACKENDS)?))),
    ("--target", Value(set_target)),
    ("--target-cpu", Value(|it, _, value| Ok(it.cpu = value.into()))),
    ("-j", Value(|it, name, value| Ok(it.jobs = parse_number(name, value, 1)?))),
    ("--root", Value(|it, _, value| Ok(it.root = value.into()))),
    ("--std", Value(|it, _, value| set_library(it, value))),
    ("--runtime", Value(|it, _, value| set_runtime(it, value))),
    ("--check", Flag(|it| set_goal(it, Goal::Check))),
    ("--emit", Value(|it, name, value| set_goal(it, choose(name, value, PHASES)?))),
    ("--dump-after", Value(|it, _, value| set_pass(it, value))),
    ("--list-passes", Flag(|it| Ok(it.goal = Goal::ListPasses))),
    ("--emit-all", Flag(|it| Ok(it.emit_all = true))),
    ("--only", Value(|it, name, value| set_once(&mut it.only, name, value))),
    ("--error-format", Value(|it, name, value| {
        Ok(it.json_errors = choose(name, value, &[("human", false), ("json", true)])?)
    })),
    ("--deny-warnings", Flag(|_| Err("stage 0 looks for no warnings; use `llrl`".into()))),
    ("--no-warnings", Flag(|_| Ok(()))),
    ("--dep-file", Value(|it, name, value| set_once(&mut it.dep_file, name, value))),
    ("--macro-timeout", Value(|it, name, value| {
        Ok(it.macro_timeout = parse_number(name, value, 0)?)
    })),
    ("--no-cache", Flag(|_| Ok(()))),
    ("--timings", Flag(|it| Ok(it.timings = true))),
    ("-v --verbose", Flag(|it| Ok(it.verbose = true))),
    ("-h --help", Flag(|it| Ok(it.goal = Goal::Help))),
    ("-V --version", Flag(|it| Ok(it.goal = Goal::Version))),
];

fn find_action(name: &str) -> Parsed<Action> {
    let is_named = |names: &str| names.split(' ').any(|known| known == name);
    match KNOWN_OPTIONS.iter().find(|(names, _)| is_named(names)) {
        Some(&(_, action)) => Ok(action),
        None => Err(format!("unknown option `{name}`")),
    }
}

fn set_value(options: &mut Options, name: &str, value: &str) -> Parsed<()> {
    match find_action(name)? {
        Flag(_) => Err(format!("`{name}` takes no value")),
        Value(_) if value.is_empty() => Err(format!("`{name}` needs a value")),
        Value(apply) => apply(options, name, value),
    }
}

/// Handles `--name` or `--name=value`. Gives the option whose value is the next word.
fn parse_long(options: &mut Options, word: &str) -> Parsed<Option<String>> {
    if let Some((name, value)) = word.split_once('=') {
        set_value(options, name, value)?;
        return Ok(None);
    }
    match find_action(word)? {
        Flag(apply) => apply(options).map(|()| None),
        Value(_) => Ok(Some(word.to_string())),
    }
}

/// Handles a run of letters such as `-Or` or `-Oofile`. The result is as for [`parse_long`].
fn parse_short(options: &mut Options, word: &str) -> Parsed<Option<String>> {
    for (index, letter) in word.char_indices().skip(1) {
        let name = format!("-{letter}");
        match find_action(&name)? {
            Flag(apply) => apply(options)?,
            Value(_) => {
                let rest = &word[index + 1..];
                if rest.is_empty() {
                    return Ok(Some(name));
                }
                set_value(options, &name, rest.strip_prefix('=').unwrap_or(rest))?;
                break;
            }
        }
    }
    Ok(None)
}

fn finish(mut options: Options) -> Parsed<Options> {
    settle_cpu(&mut options)?;
    if options.entries.is_empty() {
        return Err("no source file was given".to_string());
    }
    options.run |= !options.arguments.is_empty();
    if options.goal == Goal::Executable {
        options.run |= options.output.is_none();
    } else if options.run {
        return Err("there is no program to run after `--check` or `--emit`".to_string());
    }
    if options.only.is_some()
        && matches!(options.goal, Goal::Check | Goal::Object | Goal::Executable)
    {
        return Err(
            "`--only` limits a dump in text, so it needs `--emit` or `--dump-after`".into(),
        );
    }
    if matches!(options.goal, Goal::Steps | Goal::Allocation) {
        return Err("that dump is of chibi, which stage 0 lacks; use `llrl`".into());
    }
    if options.goal == Goal::Page {
        return Err("stage 0 writes no page; use `llrl`".into());
    }
    options.optimize &= !options.chibi;
    if let Some(pass) = options.pass.filter(|it| it.optimizes && !options.optimize) {
        return Err(format!("the pass `{}` runs only with `-O`", pass.name));
    }
    options.timings |= options.verbose;
    Ok(options)
}

pub fn parse_options(words: &[OsString]) -> Parsed<Options> {
    let mut options = DEFAULTS;
    let mut waiting: Option<String> = None;
    for (index, word) in words.iter().enumerate() {
        let Some(word) = word.to_str() else {
            return Err(format!(
                "word {} of the command line is not UTF-8",
                index + 1
            ));
        };
        let is_option = word.len() > 1 && word.starts_with('-');
        match waiting.take() {
            Some(name) if is_option => {
                return Err(format!(
                    "`{name}` needs a value; one that starts with `-` is attached, as in `{name}={word}`"
                ));
            }
            Some(name) => set_value(&mut options, &name, word)?,
            None if word == "--" => {
                options.arguments = words[index + 1..].to_vec();
                break;
            }
            None if word.starts_with("--") => waiting = parse_long(&mut options, word)?,
            None if is_option => waiting = parse_short(&mut options, word)?,
            None => options.entries.push(word.to_string()),
        }
        if matches!(options.goal, Goal::Help | Goal::Version | Goal::ListPasses) {
            return Ok(options);
        }
    }
    match waiting {
        Some(name) => Err(format!("`{name}` needs a value")),
        None => finish(options),
    }
}
