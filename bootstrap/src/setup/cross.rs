//! The toolchain for another target: Debian's cross `cc` and emulator, Rust's standard library, and
//! the target's own libgc and LLVM. The last two are unpacked in `target/cross`, and not installed.

use super::environment::Environment;
use super::pinned::{self, HOW_TO_GET_MICROMAMBA, micromamba_version};
use super::survey::{self, Part};
use super::{Identity, LLVM_LIBRARY, Toolchain, apt, fingerprint};
use crate::progress::Progress;
use crate::target::Target;
use crate::tree::Tree;
use crate::{files, process};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The version that conda-forge has with a standard library for each target.
const RUST_VERSION: &str = "1.94.0";

/// What a compiler of the target needs when it runs under the emulator.
#[derive(Clone)]
pub struct Emulation {
    /// It holds a `cc` that is the cross compiler.
    tools: PathBuf,
    /// The folders of LLVM and of the libraries that it needs.
    libraries: Vec<PathBuf>,
}

struct Cross<'a> {
    tree: &'a Tree,
    target: Target,
    environment: Environment,
    may_install: bool,
}

impl Toolchain {
    /// The toolchain that builds the runtime of `target` and links its programs.
    pub fn for_target(&self, tree: &Tree, target: Target) -> Result<Toolchain> {
        let environment = match self.identity.pinned {
            true => Environment::of_machine()?,
            false => self.environment.clone(),
        };
        let mut cross = Cross {
            tree,
            target,
            environment,
            may_install: self.may_install,
        };
        let survey = |environment: &Environment| survey::cross_tools(environment, target);
        let parts = apt::provide(&cross.environment, survey, cross.may_install)?;
        cross.provide_rust()?;
        let libgc = cross.provide_libgc()?;
        cross.environment.set("LLRL_LIBGC", libgc);
        Ok(Toolchain {
            identity: cross.identity(&self.identity, parts)?,
            environment: cross.environment,
            libraries: None,
            may_install: self.may_install,
            target,
            emulation: None,
        })
    }

    /// Lets it run compilers of its target. Gives the reason if there is no emulator to be had.
    pub fn add_emulator(&mut self, tree: &Tree) -> Result<Option<String>> {
        let (target, may_install) = (self.target, self.may_install);
        let survey = |environment: &Environment| survey::emulator(environment, target);
        if let Err(error) = apt::provide(&self.environment, survey, may_install) {
            return Ok(Some(format!("{error:#}")));
        }
        let cross = Cross {
            tree,
            target,
            environment: self.environment.clone(),
            may_install,
        };
        let cc = self.environment.find(&target.cc());
        files::link(cc.context("the cross cc is gone")?, &cross.path("bin/cc"))?;
        self.emulation = Some(Emulation {
            tools: cross.path("bin"),
            libraries: cross.provide_llvm()?,
        });
        Ok(None)
    }

    /// Gives the folder of the C libraries that cases link with, as built for `target`.
    pub fn test_libraries_for(&self, tree: &Tree, target: Target) -> Result<PathBuf> {
        let cross = Cross {
            tree,
            target,
            environment: self.environment.clone(),
            may_install: self.may_install,
        };
        let root = cross.provided("sqlite", "SQLite", |root| {
            let words = ["download", "libsqlite3-0", "libsqlite3-dev"];
            apt::unpack(&self.environment, target, &words, root)
        })?;
        Ok(root.join("usr/lib").join(target.gnu_triple()))
    }

    /// A command that runs a program of this toolchain's target.
    pub fn command_on_target(&self, program: &Path) -> Result<Command> {
        let mut environment = self.environment.clone();
        if let Some(Emulation { tools, libraries }) = &self.emulation {
            environment.put_first_on_path(tools)?;
            // The host's programs get it too. Their loader skips the files of another processor.
            environment.set("LD_LIBRARY_PATH", std::env::join_paths(libraries)?);
        }
        Ok(self.target.command(program, |it| environment.command(it)))
    }
}

impl Cross<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.tree
            .path(format!("target/cross/{}/{name}", self.target))
    }

    /// The folder `name`, which `fill` makes unless it has done so for the same `recipe`.
    fn provided(
        &self,
        name: &str,
        recipe: &str,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let (folder, target) = (self.path(name), self.target);
        let stamp = folder.join("stamp");
        if std::fs::read_to_string(&stamp).is_ok_and(|it| it == recipe) {
            return Ok(folder);
        }
        ensure!(
            self.may_install,
            "{recipe} for {target} is not installed, and --no-install forbids that"
        );
        let _progress = Progress::start(&format!("installing {recipe} for {target}"));
        files::remove(&stamp)?;
        files::remove(&folder)?;
        files::create_folder(&folder)?;
        fill(&folder).with_context(|| format!("cannot install {recipe} for {target}"))?;
        files::write_atomically(&stamp, recipe.as_bytes(), 0o644)?;
        Ok(folder)
    }

    fn has_rust(&self) -> bool {
        let triple = self.target.rust_triple();
        let question = ["--print", "target-libdir", "--target", &triple];
        let folder = self.environment.ask_rustc(&question);
        folder.is_some_and(|folder| Path::new(&folder).is_dir())
    }

    /// Takes rustup's standard library if it can be had, and otherwise a whole Rust of conda-forge.
    fn provide_rust(&mut self) -> Result<()> {
        let triple = self.target.rust_triple();
        if !self.has_rust() && self.may_install && !self.path("rust/stamp").exists() {
            // Whether that has worked is seen below.
            self.environment.ask_rustup(&["target", "add", &triple]);
        }
        if self.has_rust() {
            return Ok(());
        }
        let prefix = self.provided("rust", &format!("Rust {RUST_VERSION}"), |prefix| {
            ensure!(
                micromamba_version().is_some(),
                "`rustup target add {triple}` fails, and conda-forge's Rust needs micromamba\n\
                 help: {HOW_TO_GET_MICROMAMBA}"
            );
            let scratch = tempfile::tempdir_in(self.path(""))?;
            let downloads = &pinned::downloads(scratch.path())[0];
            let libraries = Target::ALL.map(|it| format!("rust-std-{}", it.rust_triple()));
            let packages = libraries.iter().map(String::as_str).chain(["rust"]);
            let mut install = pinned::installer(scratch.path(), prefix, downloads)?;
            install.args(packages.map(|name| format!("{name}=={RUST_VERSION}")));
            process::succeed(install.arg("--no-deps")).map(drop)
        })?;
        self.environment.put_first_on_path(&prefix.join("bin"))
    }

    /// Gives the folder of `libgc.a`.
    fn provide_libgc(&self) -> Result<PathBuf> {
        let root = self.provided("libgc", "libgc", |root| {
            apt::unpack(
                &self.environment,
                self.target,
                &["download", "libgc-dev"],
                root,
            )
        })?;
        Ok(root.join("usr/lib").join(self.target.gnu_triple()))
    }

    /// Gives the folders of the libraries. Another version than the host's could give other bytes.
    fn provide_llvm(&self) -> Result<Vec<PathBuf>> {
        let version = survey::llvm_version(&self.environment).context("LLVM is missing")?;
        let folders = ["usr/lib", "lib"].map(|it| Path::new(it).join(self.target.gnu_triple()));
        let root = self.provided("llvm", &format!("LLVM {version}"), |root| {
            let package = format!("?narrow(?exact-name(libllvm22),?version(:{version}-))");
            let words = ["install", "--download-only", &package];
            apt::unpack(&self.environment, self.target, &words, root)?;
            ensure!(
                root.join(&folders[0]).join(LLVM_LIBRARY).exists(),
                "apt has no libllvm22 of that version; upgrade llvm-22-dev to the one that it has"
            );
            Ok(())
        })?;
        Ok(folders.map(|folder| root.join(folder)).into())
    }

    /// That of the host, whose compilers take part, and the parts for the target.
    fn identity(&self, host: &Identity, parts: Vec<Part>) -> Result<Identity> {
        let mut identity = host.clone();
        identity.versions.extend(super::versions_of(parts));
        let rustc = self.environment.ask_rustc(&["--version"]);
        let rustc = rustc.context("the rustc for the target does not run")?;
        identity.versions.insert("cross rustc".into(), rustc);
        let hashes = fingerprint::hashes_for(&self.environment, self.target)?;
        let named = |(role, hash)| (format!("cross {role}"), hash);
        identity.files.extend(hashes.into_iter().map(named));
        Ok(identity)
    }
}
