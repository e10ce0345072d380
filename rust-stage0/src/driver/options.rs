//! The command line. It is parsed by hand, so that both compilers refuse the same words in the
//! same way.

use std::ffi::OsString;

use super::library::read_library;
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
    Types,
    DumpAfter,
    Lowered,
    LlvmIr,
    Assembly,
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
    /// In place of those that the compiler carries.
    pub library: Option<Vec<LibraryFile>>,
    pub runtime: Option<Vec<u8>>,
    /// Where those two were read from.
    pub files_read: Vec<String>,
    /// `None` for the generic x86-64.
    pub cpu: Option<&'static str>,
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
    library: None,
    runtime: None,
    files_read: Vec::new(),
    cpu: None,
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

/// LLVM's names. It would end the process on one that it does not know.
const CPUS: &str = "native x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nehalem sandybridge haswell broadwell \
                    skylake skylake-avx512 cascadelake icelake-server alderlake sapphirerapids znver1 \
                    znver2 znver3 znver4 znver5";

fn takes_value(name: &str) -> bool {
    const NAMES: &str = "-o --output -p --package -f --feature -c --clang-option -b --backend -j \
                         --root --emit --error-format --dep-file --macro-timeout --std --runtime \
                         --dump-after --target-cpu";
    NAMES.split(' ').any(|known| known == name)
}

fn set_goal(options: &mut Options, goal: Goal) -> Parsed<()> {
    if options.goal != Goal::Executable && options.goal != goal {
        return Err("only one `--check` or `--emit` may be given".to_string());
    }
    options.goal = goal;
    Ok(())
}

fn set_flag(options: &mut Options, name: &str) -> Parsed<()> {
    match name {
        "-h" | "--help" => options.goal = Goal::Help,
        "-V" | "--version" => options.goal = Goal::Version,
        "--list-passes" => options.goal = Goal::ListPasses,
        "-r" | "--run" => options.run = true,
        "-O" | "--optimize" => options.optimize = true,
        "-v" | "--verbose" => options.verbose = true,
        "-g" => options.debug_info = true,
        "--check" => set_goal(options, Goal::Check)?,
        "--emit-all" => options.emit_all = true,
        "--timings" => options.timings = true,
        "--no-cache" | "--no-warnings" => {}
        "--deny-warnings" => return Err("stage 0 looks for no warnings; use `llrl`".into()),
        _ => return Err(format!("unknown option `{name}`")),
    }
    Ok(())
}

fn bad_value<T>(name: &str, value: &str, expected: &str) -> Parsed<T> {
    Err(format!("`{name}` takes {expected}, not `{value}`"))
}

fn parse_phase(value: &str) -> Parsed<Goal> {
    Ok(match value {
        "read" => Goal::Read,
        "expanded" => Goal::Expanded,
        "types" => Goal::Types,
        "lowered" => Goal::Lowered,
        "llvm-ir" => Goal::LlvmIr,
        "asm" => Goal::Assembly,
        "obj" => Goal::Object,
        _ => {
            return bad_value(
                "--emit",
                value,
                "read, expanded, types, lowered, llvm-ir, asm or obj",
            );
        }
    })
}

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

fn set_once(slot: &mut Option<String>, name: &str, value: &str) -> Parsed<()> {
    match slot.replace(value.to_string()) {
        Some(_) => Err(format!("`{name}` may be given only once")),
        None => Ok(()),
    }
}

fn set_value(options: &mut Options, name: &str, value: &str) -> Parsed<()> {
    match name {
        _ if value.is_empty() => return Err(format!("`{name}` needs a value")),
        "-o" | "--output" => set_once(&mut options.output, name, value)?,
        "--dep-file" => set_once(&mut options.dep_file, name, value)?,
        "-p" | "--package" => add_package(options, value)?,
        "-f" | "--feature" => options.features.push(value.to_string()),
        "-c" | "--clang-option" => options.link_words.push(value.to_string()),
        "-b" | "--backend" => match value {
            "default" | "llvm" | "chibi" => options.chibi = value == "chibi",
            _ => return bad_value(name, value, "default, llvm or chibi"),
        },
        "-j" => options.jobs = parse_number(name, value, 1)?,
        "--target-cpu" => match CPUS.split(' ').find(|&known| known == value) {
            None => return bad_value(name, value, &format!("one of {}", CPUS.replace(' ', ", "))),
            known => options.cpu = known,
        },
        "--root" => options.root = value.to_string(),
        "--std" => set_library(options, value)?,
        "--runtime" => {
            options.runtime = Some(read_file(value).map_err(|fault| fault.message)?);
            options.files_read.push(value.to_string());
        }
        "--dump-after" => set_pass(options, value)?,
        "--emit" => set_goal(options, parse_phase(value)?)?,
        "--error-format" => match value {
            "human" | "json" => options.json_errors = value == "json",
            _ => return bad_value(name, value, "human or json"),
        },
        _ => options.macro_timeout = parse_number(name, value, 0)?,
    }
    Ok(())
}

/// Handles `--name` or `--name=value`. Gives the option whose value is the next word.
fn parse_long(options: &mut Options, word: &str) -> Parsed<Option<String>> {
    match word.split_once('=') {
        None if takes_value(word) => return Ok(Some(word.to_string())),
        None => set_flag(options, word)?,
        Some((name, value)) if takes_value(name) => set_value(options, name, value)?,
        Some((name, _)) => {
            set_flag(options, name)?;
            return Err(format!("`{name}` takes no value"));
        }
    }
    Ok(None)
}

/// Handles a run of letters such as `-Or` or `-Oofile`. The result is as for [`parse_long`].
fn parse_short(options: &mut Options, word: &str) -> Parsed<Option<String>> {
    for (index, letter) in word.char_indices().skip(1) {
        let name = format!("-{letter}");
        if takes_value(&name) {
            let rest = &word[index + 1..];
            if rest.is_empty() {
                return Ok(Some(name));
            }
            set_value(options, &name, rest.strip_prefix('=').unwrap_or(rest))?;
            break;
        }
        set_flag(options, &name)?;
    }
    Ok(None)
}

fn finish(mut options: Options) -> Parsed<Options> {
    if options.entries.is_empty() {
        return Err("no source file was given".to_string());
    }
    options.run |= !options.arguments.is_empty();
    if options.goal == Goal::Executable {
        options.run |= options.output.is_none();
    } else if options.run {
        return Err("there is no program to run after `--check` or `--emit`".to_string());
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
