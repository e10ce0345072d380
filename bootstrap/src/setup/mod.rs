//! What a build needs from the machine: finding it, installing it, and saying exactly what it is.

mod apt;
mod cargo;
mod cargo_settings;
mod crates;
mod cross;
mod environment;
mod fingerprint;
mod lock;
mod pinned;
mod registry;
mod survey;

use crate::target::Target;
use crate::tree::Tree;
use crate::{Outcome, files};
use anyhow::{Context, Result, ensure};
use environment::{Environment, LLVM_PREFIX};
use lock::Lock;
use pinned::{HOW_TO_GET_MICROMAMBA, Pinned, micromamba_version};
use registry::Registry;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use survey::{Part, missing_packages};
use xshell::{Shell, cmd};

pub use cargo::Cargo;
pub use pinned::{RUN_PATH, installer};

/// The file that `llrl` loads when a build needs LLVM, as `llvm/library.llrl` names it.
const LLVM_LIBRARY: &str = "libLLVM.so.22.1";

/// What decides the bytes of a stage, beside the sources. It is a part of the manifest.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    #[serde(default)]
    pub pinned: bool,
    #[serde(rename = "toolchain")]
    pub versions: BTreeMap<String, String>,
    #[serde(default, rename = "toolchain_sha256")]
    pub files: BTreeMap<String, String>,
    #[serde(default, rename = "environment")]
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct Toolchain {
    pub identity: Identity,
    environment: Environment,
    /// The folder of the pinned libraries.
    libraries: Option<PathBuf>,
    may_install: bool,
    /// What it builds for.
    pub target: Target,
    emulation: Option<cross::Emulation>,
}

#[derive(Clone, Copy)]
pub struct Wishes {
    pub pinned: bool,
    pub may_install: bool,
}

fn versions_of(parts: Vec<Part>) -> BTreeMap<String, String> {
    let hashed = parts.into_iter().filter(|part| part.name != "pkg-config");
    hashed
        .map(|part| (part.name.to_owned(), part.version.unwrap_or("none".into())))
        .collect()
}

impl Toolchain {
    /// Installs what is missing. Where apt cannot, the pinned toolchain stands in.
    pub fn prepare(tree: &Tree, wishes: Wishes) -> Result<Toolchain> {
        let may_install = wishes.may_install;
        if wishes.pinned {
            return Toolchain::pinned(tree, may_install);
        }
        let environment = Environment::of_machine()?;
        check_settings(&environment)?;
        // Whoever has it has been here before, and need not wait for apt to fail again.
        let has_pinned = Pinned::of(tree).is_ok_and(|pinned| pinned.is_installed());
        match apt::provide(
            &environment,
            survey::build_tools,
            may_install && !has_pinned,
        ) {
            Ok(parts) => Toolchain::of_machine(tree, environment, parts, may_install),
            Err(error) if Target::HOST != pinned::HOST => Err(error),
            Err(error) if has_pinned || (may_install && micromamba_version().is_some()) => {
                eprintln!("{error:#}\nusing the pinned toolchain instead");
                Toolchain::pinned(tree, may_install)
            }
            Err(error) => anyhow::bail!(
                "{error:#}\nhelp: on any Linux, --pinned takes the toolchain from conda-forge. \
                 {HOW_TO_GET_MICROMAMBA}"
            ),
        }
    }

    fn of_machine(
        tree: &Tree,
        mut environment: Environment,
        parts: Vec<Part>,
        may_install: bool,
    ) -> Result<Self> {
        let identity = Identity {
            pinned: false,
            versions: versions_of(parts),
            files: fingerprint::hashes(&environment)?,
            settings: environment.settings(),
        };
        environment.route_cc(&tree.path("target/bootstrap/cc"))?;
        Ok(Toolchain {
            identity,
            environment,
            libraries: None,
            may_install,
            target: Target::HOST,
            emulation: None,
        })
    }

    fn pinned(tree: &Tree, may_install: bool) -> Result<Toolchain> {
        ensure!(
            Target::HOST == pinned::HOST,
            "the pinned toolchain is for {} only, and this machine is {}; \
             leave out --pinned to use the machine's own",
            pinned::HOST,
            Target::HOST
        );
        let pinned = Pinned::of(tree)?;
        pinned.provide(may_install)?;
        let (environment, lock) = (pinned.environment()?, &pinned.lock);
        let mut versions = versions_of(survey::compilers(&environment));
        let (glibc, collector) = (lock.version_of("sysroot_linux-64")?, &lock.collector);
        versions.insert("libc".into(), format!("glibc {glibc}"));
        let libgc = format!("from {} {}", collector.name, collector.version);
        versions.insert("libgc".into(), libgc);
        let mut files = fingerprint::hashes(&environment)?;
        // Conda writes their place into these. The lock has the hashes of their packages.
        files.retain(|role, _| !["cc", "collect2", "ld", "ar", "nm"].contains(&role.as_str()));
        files.insert("pinned.lock".into(), lock.sha256.clone());
        Ok(Toolchain {
            identity: Identity {
                pinned: true,
                versions,
                files,
                settings: BTreeMap::new(),
            },
            environment,
            libraries: Some(pinned.prefix().join("lib")),
            may_install,
            target: Target::HOST,
            emulation: None,
        })
    }

    /// A command that sees only what is allowed to reach a build.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.environment.command(program)
    }

    /// All that cargo builds for the stages lies here. Each toolchain keeps its own dependencies.
    pub fn cargo_folder(&self, tree: &Tree) -> PathBuf {
        if !self.target.is_host() {
            return tree.path(format!("target/bootstrap/{}/cargo", self.target));
        }
        tree.path(match self.identity.pinned {
            true => "target/pinned/cargo",
            false => "target/bootstrap/cargo",
        })
    }

    /// A cargo that no setting from outside the tree reaches. The caller holds the tree's lock.
    pub fn cargo<'a>(&'a self, tree: &'a Tree) -> Result<Cargo<'a>> {
        Cargo::new(tree, &self.environment, self.cargo_folder(tree))
    }

    /// The crates that `tree` needs with either toolchain, as a folder that cargo can build from.
    pub fn vendored_crates(&self, tree: &Tree) -> Result<Registry> {
        let mut crates = crates::of_cargo_lock(tree, &self.environment)?;
        if tree.path(lock::PATH).exists() {
            crates.push(crates::collector(
                tree,
                &self.environment,
                &Lock::load(tree)?,
            )?);
        }
        registry::of(crates)
    }

    /// Gives this toolchain to all that the driver starts, for commands that record no hashes.
    ///
    /// # Safety
    /// No other thread may run.
    pub unsafe fn export(&self) {
        let variables = self.environment.variables().iter();
        // The rest only keep something out of a stage.
        let leads_to_tools = |name: &str| name != "LC_ALL" && !name.starts_with("RUSTC");
        for (name, value) in variables.filter(|(name, _)| leads_to_tools(name)) {
            // SAFETY: the caller's promise.
            unsafe { std::env::set_var(name, value) };
        }
        if let Some(folder) = &self.libraries {
            // Tests copy compilers away from the place where they find LLVM.
            // SAFETY: as above.
            unsafe { std::env::set_var("LD_LIBRARY_PATH", folder) };
        }
    }

    /// The words that let a compiler find the pinned LLVM.
    pub fn link_words(&self) -> Vec<String> {
        let run_path = |_| format!("-c-Wl,-rpath,{RUN_PATH}");
        self.libraries.iter().map(run_path).collect()
    }

    pub fn libraries(&self) -> Option<&Path> {
        self.libraries.as_deref()
    }

    /// Lets the compilers in the folders below `parent` find the pinned LLVM.
    pub fn lend_libraries(&self, parent: &Path) -> Result<()> {
        match &self.libraries {
            Some(folder) => files::link(folder, &parent.join("lib/llrl")),
            None => Ok(()),
        }
    }

    /// The pinned LLVM and the pinned libraries that it needs, by the names that they are loaded by.
    pub fn llvm_libraries(&self) -> Result<Vec<PathBuf>> {
        let Some(folder) = self.libraries() else {
            return Ok(Vec::new());
        };
        let (llvm, folder) = (folder.join(LLVM_LIBRARY), folder.canonicalize()?);
        let mut loaded = fingerprint::loaded_libraries(&self.environment, &llvm);
        ensure!(
            !loaded.is_empty(),
            "ldd cannot list what {} needs",
            llvm.display()
        );
        loaded.retain(|file| file.canonicalize().is_ok_and(|it| it.starts_with(&folder)));
        loaded.push(llvm);
        Ok(loaded)
    }

    /// A program that comes with LLVM.
    pub fn llvm_tool(&self, name: &str) -> Result<PathBuf> {
        let folder = survey::ask_llvm(&self.environment, "--bindir").context("LLVM is missing")?;
        let names = [name.to_owned(), format!("{name}-22")];
        let mut paths = names.iter().map(|name| Path::new(&folder).join(name));
        let found = paths.find(|path| path.is_file());
        found.with_context(|| format!("{folder} has no {name}"))
    }

    /// Installs what the lints and tests need and is missing.
    pub fn add_test_tools(&mut self, tree: &Tree, may_install: bool) -> Result<()> {
        if self.identity.pinned {
            let pinned = Pinned::of(tree)?;
            let mut path = self.environment.get("PATH").unwrap_or_default().to_owned();
            path.extend([":".as_ref(), pinned.test_tools().join("bin").as_os_str()]);
            self.environment.set("PATH", path);
            for name in ["CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"] {
                let earlier = self
                    .environment
                    .get(name)
                    .into_iter()
                    .flat_map(std::env::split_paths);
                let folders = std::env::join_paths(earlier.chain([pinned.test_libraries()]))?;
                self.environment.set(name, folders);
            }
            let missing = missing_packages(&survey::test_tools(&self.environment)).join(" ");
            if missing.is_empty() {
                return Ok(());
            }
            ensure!(may_install, "the tests need: {missing}");
            return pinned.install_test_tools();
        }
        let sh = Shell::new()?;
        let parts = apt::provide(&self.environment, survey::test_tools, may_install)?;
        for Part { name, .. } in parts.iter().filter(|part| part.version.is_none()) {
            let advice = format!("{name} is missing; install it with: rustup component add {name}");
            ensure!(may_install, advice);
            let command = cmd!(sh, "rustup component add {name}");
            command.run().context(advice)?;
        }
        Ok(())
    }
}

/// No package would mend these.
fn check_settings(environment: &Environment) -> Result<()> {
    if let Some(prefix) = environment.get(LLVM_PREFIX) {
        ensure!(
            survey::llvm_version(environment).is_some(),
            "{LLVM_PREFIX} is {}, which has no LLVM 22. Correct it, or unset it to use llvm-22-dev",
            prefix.display()
        );
    }
    if let Some(cc) = environment.get("CC") {
        environment.cc()?;
        ensure!(
            environment.ask_cc("--version").is_some(),
            "CC is {}, which does not run. Correct it, or unset it to use cc",
            cc.display()
        );
    }
    Ok(())
}

pub fn doctor() -> Result<Outcome> {
    let environment = Environment::of_machine()?;
    let parts = survey::build_tools(&environment);
    let test_tools = survey::test_tools(&environment);
    let micromamba = [Part {
        name: "micromamba",
        version: micromamba_version(),
        package: None,
    }];
    let mut text = String::new();
    for (group, absent) in [
        (&parts[..], "missing"),
        (&test_tools, "missing (only `test` needs it)"),
        (&micromamba, "missing (only --pinned needs it)"),
    ] {
        for Part { name, version, .. } in group {
            text += &format!("{name:12}{}\n", version.as_deref().unwrap_or(absent));
        }
    }
    let missing = missing_packages(&parts);
    if !missing.is_empty() {
        text += &format!("\nTo install: apt-get install {}\n", missing.join(" "));
        if Target::HOST == pinned::HOST {
            text += "Or, on any Linux, give --pinned to take the toolchain from conda-forge.\n";
        }
    }
    let [Part { version, .. }] = micromamba;
    if version.is_none() {
        text += &format!("\n{HOW_TO_GET_MICROMAMBA}.\n");
    }
    let success = parts.iter().all(|part| part.version.is_some());
    let json = json!({
        "ready": success, "parts": parts, "test_tools": test_tools, "install": missing,
        "micromamba": version,
    });
    Ok(Outcome {
        success,
        text,
        json,
    })
}
