//! The source tree: where it is, which files belong to it, and the lock on its stages.

use crate::files;
use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub const STAGE0: &str = "target/release/llrl0";
pub const RUNTIME: &str = "target/bootstrap/runtime/libllrt.a";
/// The compiler of another target, as the host's stage 2 builds it.
pub const FROM_HOST: &str = "target/bootstrap/from-host/llrl";
pub const MANIFEST: &str = "target/bootstrap/manifest.json";
pub const COMPILER_ENTRY: &str = "llrl-src/compiler/main.llrl";

pub const CARGO_SETTINGS: &str = ".cargo/config.toml";
/// Where the tree of an archive has its packed crates.
pub const VENDOR: &str = "vendor";
/// What `dist` adds to cargo's settings. It only says where the crates are, and so is no source.
pub const USE_VENDOR: &str = "\n[source.crates-io]\nreplace-with = \"vendored\"\n\n\
                              [source.vendored]\nlocal-registry = \"vendor\"\n";

/// What the stages are built from, beside the driver.
const BUILD_INPUTS: [&str; 6] = [
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "llrl-src",
    "runtime",
    "rust-stage0",
];
/// The parts of those that stage 0 is not built from.
const LLRL_COMPILER: [&str; 3] = ["llrl-src/compiler", "llrl-src/query", "llrl-src/tools"];
/// The driver decides bytes too: it chooses the toolchain, the flags and the variables.
const DRIVER: [&str; 3] = [
    "bootstrap/Cargo.toml",
    "bootstrap/pinned.lock",
    "bootstrap/src",
];
/// What decides how cargo runs.
const CARGO_SETUP: [&str; 3] = [
    ".cargo",
    "bootstrap/src/setup",
    "bootstrap/src/stages/cargo.rs",
];
/// The rest of a whole source tree.
const OTHER_PARTS: [&str; 10] = [
    ".ci",
    ".gitignore",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "README.md",
    "bootstrap",
    "docs",
    "examples",
    "tests",
];

/// Whether `llrl build`, `llrl doc` or npm has written the file.
fn is_built(file: &Path) -> bool {
    let is_output = |it: &Path| it.ends_with("build") && it.with_file_name("llrl.package").exists();
    let is_from_npm = |it: &Path| it.ends_with("node_modules") || it.ends_with("llrl.vsix");
    file.ancestors().any(|it| is_output(it) || is_from_npm(it))
}

/// The path of an llrl stage (1 and up), from the root of the tree.
pub fn stage_path(stage: u32) -> String {
    format!("target/bootstrap/stage{stage}/llrl")
}

/// The same for the stages that check those of a given stage 0.
pub fn witness_path(stage: u32) -> String {
    format!("target/bootstrap/witness{stage}/llrl")
}

/// The Rust file and the llrl file of a module such as `lower/fold`.
pub fn twin_files(module: &str) -> [String; 2] {
    // Stage 0 needs more files to run macros, as it must convert its data for them.
    let in_llrl = match module {
        "macros/marshal" | "macros/mirror" => "macros/runner",
        "macros/compile" => "macros/linker",
        _ => module,
    };
    [
        format!("rust-stage0/src/{module}.rs"),
        format!("llrl-src/compiler/{in_llrl}.llrl"),
    ]
}

pub struct Tree {
    pub root: PathBuf,
}

impl Tree {
    /// The tree at `source`, or the nearest one at or above the working directory.
    pub fn find(source: Option<&Path>) -> Result<Tree> {
        let is_root = |folder: &Path| folder.join("llrl-src").is_dir();
        let root = match source {
            Some(folder) => {
                let name = folder.display();
                ensure!(
                    is_root(folder),
                    "{name} is not an llrl source tree: it has no llrl-src"
                );
                folder.canonicalize()?
            }
            None => std::env::current_dir()?
                .ancestors()
                .find(|folder| is_root(folder))
                .context("no llrl source tree here or above; give one with --source DIR")?
                .to_owned(),
        };
        Ok(Tree { root })
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// How to name `path` in a command that runs at the root.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.components().count() > 1 => inside.display().to_string(),
            _ => path.display().to_string(),
        }
    }

    /// Every file of the tree, from the root, in sorted order.
    pub fn source_files(&self) -> Result<Vec<PathBuf>> {
        self.files_of(&[&BUILD_INPUTS[..], &OTHER_PARTS[..]].concat())
    }

    /// A hash of the names and contents of all that the stages are built from.
    pub fn source_sha256(&self) -> Result<String> {
        self.sha256_of(self.files_of(&[&BUILD_INPUTS[..], &DRIVER[..]].concat())?)
    }

    pub fn source_sha256_without_driver(&self) -> Result<String> {
        self.sha256_of(self.files_of(&BUILD_INPUTS)?)
    }

    /// The same as a manifest of that format has it. Before format 3 it left the driver out.
    pub fn source_sha256_in_format(&self, format: u64) -> Result<String> {
        match format {
            ..=2 => self.source_sha256_without_driver(),
            _ => self.source_sha256(),
        }
    }

    /// The same for stage 0 alone.
    pub fn stage0_source_sha256(&self) -> Result<String> {
        let mut inputs = self.files_of(&BUILD_INPUTS)?;
        inputs.retain(|file| !LLRL_COMPILER.iter().any(|part| file.starts_with(part)));
        self.sha256_of(inputs)
    }

    /// The same for the runtime.
    pub fn runtime_source_sha256(&self) -> Result<String> {
        self.sha256_of(self.files_of(&[".cargo", "Cargo.lock", "Cargo.toml", "runtime"])?)
    }

    /// The same for the way that cargo is run.
    pub fn cargo_setup_sha256(&self) -> Result<String> {
        self.sha256_of(self.files_of(&CARGO_SETUP)?)
    }

    /// The contents of a source file.
    pub fn read(&self, file: &Path) -> Result<Vec<u8>> {
        let mut bytes = files::read(&self.path(file))?;
        // The archives of manifest format 2 have their crates unpacked.
        let unpacked = USE_VENDOR.replace("local-registry", "directory");
        for added in [USE_VENDOR, &unpacked] {
            if file == Path::new(CARGO_SETTINGS) && bytes.ends_with(added.as_bytes()) {
                bytes.truncate(bytes.len() - added.len());
                break;
            }
        }
        Ok(bytes)
    }

    fn sha256_of(&self, inputs: Vec<PathBuf>) -> Result<String> {
        let mut hasher = Sha256::new();
        for file in inputs {
            hasher.update(file.as_os_str().as_bytes());
            hasher.update([0]);
            hasher.update(files::sha256(&self.read(&file)?));
        }
        Ok(format!("{:x}", hasher.finalize()))
    }

    pub fn files_of(&self, parts: &[&str]) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for part in parts
            .iter()
            .map(|part| self.path(part))
            .filter(|part| part.exists())
        {
            for file in files::list(&part)?.iter().filter(|file| !is_built(file)) {
                found.push(file.strip_prefix(&self.root)?.to_owned());
            }
        }
        found.sort();
        Ok(found)
    }

    /// Waits until no other run uses the stages.
    pub fn lock(&self) -> Result<File> {
        files::lock(&self.path("target/bootstrap/lock"))
    }
}
