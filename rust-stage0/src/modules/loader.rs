//! Finds, reads and preprocesses the modules that the entries reach. Twin of modules/loader.llrl,
//! which gives the contract and the reasons.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::header::{Header, parse_header};
use super::path::{BUILTIN, PRELUDE, split_package};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::similar::nearest_name;
use crate::base::span::{FileId, Sources, Span};
use crate::read::preprocess::preprocess;
use crate::read::reader::{check_size, read_file};
use crate::read::sexp::Syntax;

#[derive(Debug)]
pub struct Package {
    pub name: String,
    /// Empty for the working directory.
    pub root: PathBuf,
}

/// A name such as `std/prelude.llrl`, and the bytes of that file.
pub type LibraryFile = (String, Vec<u8>);

pub struct Inputs {
    /// Module paths, such as `~/app/main`.
    pub entries: Vec<String>,
    /// The current package is among them, as `~`.
    pub packages: Vec<Package>,
    pub features: Vec<String>,
    /// The files of `builtin` and std, sorted.
    pub embedded: Vec<LibraryFile>,
}

pub struct LoadedModule {
    pub path: Name,
    pub file: FileId,
    pub forms: Vec<Syntax>,
    pub header: Header,
}

#[derive(Default)]
pub struct Loaded {
    pub modules: Vec<LoadedModule>,
    pub files_read: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn load_modules(inputs: &Inputs, sources: &mut Sources) -> Loaded {
    let mut loader = Loader {
        inputs,
        sources,
        states: HashMap::new(),
        chain: Vec::new(),
        loaded: Loaded::default(),
    };
    if loader.load(&BUILTIN.into(), None) {
        for entry in &inputs.entries {
            loader.load(&entry.as_str().into(), None);
        }
    }
    loader.loaded
}

#[derive(Clone, Copy)]
enum State {
    /// Holds the module's index in the chain.
    Loading(usize),
    Loaded,
    Failed,
}

struct Loader<'a> {
    inputs: &'a Inputs,
    sources: &'a mut Sources,
    states: HashMap<Name, State>,
    /// The modules being loaded. Each imports the next.
    chain: Vec<Name>,
    loaded: Loaded,
}

impl Loader<'_> {
    /// `span` is the import that asks for the module. Returns whether it was loaded.
    fn load(&mut self, path: &Name, span: Option<Span>) -> bool {
        match self.states.get(path) {
            Some(State::Loaded) => return true,
            Some(State::Failed) => return false,
            Some(&State::Loading(index)) => {
                self.loaded
                    .diagnostics
                    .push(cycle(&self.chain[index..], span));
                return false;
            }
            None => {}
        }
        self.states
            .insert(path.clone(), State::Loading(self.chain.len()));
        self.chain.push(path.clone());
        let success = match self.read(path, span) {
            Ok((file, data)) => self.load_imports(path, file, &data),
            Err(fault) => {
                self.loaded.diagnostics.push(*fault);
                false
            }
        };
        self.chain.pop();
        self.states.insert(
            path.clone(),
            if success {
                State::Loaded
            } else {
                State::Failed
            },
        );
        success
    }

    fn load_imports(&mut self, path: &Name, file: FileId, data: &[Syntax]) -> bool {
        let diagnostics = &mut self.loaded.diagnostics;
        let before = diagnostics.len();
        let forms = preprocess(file, data, &self.inputs.features, diagnostics);
        let header = parse_header(path, file, &forms, diagnostics);
        let mut success = diagnostics.len() == before;
        for import in &header.imports {
            success &= self.load(&import.path, Some(import.span));
        }
        if header.implicit_std {
            success &= self.load(&PRELUDE.into(), None);
        }
        if success {
            self.loaded.modules.push(LoadedModule {
                path: path.clone(),
                file,
                forms,
                header,
            });
        }
        success
    }

    fn read(&mut self, path: &str, span: Option<Span>) -> Fallible<(FileId, Vec<Syntax>)> {
        let (package, rest) = split_package(path);
        let missing = placed(Code::Import, span, format!("there is no module `{path}`"));
        if package == "std" || package == BUILTIN {
            let file_name = format!("{path}.llrl");
            return match self.inputs.embedded.iter().find(|file| file.0 == file_name) {
                Some((_, bytes)) => read_file(self.sources, file_name, bytes),
                None => Err(match nearest_name(path, &embedded_modules(self.inputs)) {
                    Some(near) => missing.with_help(format!("did you mean `{near}`?")).into(),
                    None => missing.into(),
                }),
            };
        }
        let Some(found) = self.inputs.packages.iter().find(|it| it.name == package) else {
            return Err(placed(
                Code::Import,
                span,
                format!("there is no package `{package}`"),
            )
            .with_help(format!(
                "a module of this package is written `~/{}`",
                path.trim_end_matches("/prelude")
            ))
            .with_help(format!("another package is given with `-p {package}:DIR`"))
            .into());
        };
        let mut file = found.root.join(format!("{rest}.llrl"));
        // An entry may be a script without the extension.
        if span.is_none() && !file.exists() && found.root.join(rest).is_file() {
            file = found.root.join(rest);
        }
        let shown = file.display().to_string();
        check_size(&shown, file.metadata().map_or(0, |status| status.len()))?;
        match std::fs::read(&file) {
            Ok(bytes) => {
                self.loaded.files_read.push(file);
                read_file(self.sources, shown, &bytes)
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                let missing = missing.with_note(format!("the file `{shown}` does not exist"));
                Err(match rest.ends_with(".llrl") {
                    true => missing
                        .with_help("a module path does not end in `.llrl`")
                        .into(),
                    false => missing.into(),
                })
            }
            Err(error) => {
                // Rust adds the number of the error to the C library's text.
                let text = error.to_string();
                let reason = text.split(" (os error").next().unwrap_or(&text);
                Err(placed(Code::Io, span, format!("cannot read `{shown}`: {reason}")).into())
            }
        }
    }
}

pub fn embedded_modules(inputs: &Inputs) -> Vec<Name> {
    inputs
        .embedded
        .iter()
        .map(|file| file.0.trim_end_matches(".llrl").into())
        .collect()
}

fn placed(code: Code, span: Option<Span>, message: String) -> Diagnostic {
    Diagnostic {
        span,
        ..Diagnostic::unplaced(code, message)
    }
}

fn cycle(chain: &[Name], span: Option<Span>) -> Diagnostic {
    let fault = placed(
        Code::Import,
        span,
        format!("the module `{}` imports itself", chain[0]),
    );
    match chain.len() {
        1 => fault,
        _ => fault.with_note(format!(
            "the cycle is {} -> {}",
            chain.join(" -> "),
            chain[0]
        )),
    }
}
