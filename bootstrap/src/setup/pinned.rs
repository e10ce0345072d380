//! The pinned toolchain: conda-forge's builds and a libgc from source, all in `target/pinned`.

use super::environment::{Environment, LLVM_PREFIX};
use super::lock::Lock;
use crate::progress::Progress;
use crate::tree::Tree;
use crate::{files, process};
use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const HOW_TO_GET_MICROMAMBA: &str = "micromamba is one file, and needs no root: take \
    bin/micromamba from conda-forge's package `micromamba`, or from your distribution, and put it on PATH";

/// Where a pinned compiler looks for LLVM first. No path of this machine may get into it.
pub const RUN_PATH: &str = "$ORIGIN/../lib/llrl";

const TARGET: &str = "x86_64-conda-linux-gnu";
const COLLECTOR: &str = include_str!("collector.c");

/// Replaces gcc's own, which writes the place of the toolchain into each program. glibc 2.17 keeps
/// `dlsym` and the threads in libraries of their own.
const SPECS: &str = "*lib:\n+ --push-state --as-needed -ldl -lpthread -lrt --pop-state\n\n";

/// llvm-sys splits these flags at spaces, so they name the headers from gcc's sysroot.
const LLVM_CONFIG: &str = "#!/bin/sh\n\
    if [ \"$1\" = --cflags ]; then echo -I=/../../include; else exec \"$0-original\" \"$@\"; fi\n";

pub struct Pinned {
    pub lock: Lock,
    folder: PathBuf,
}

pub fn micromamba_version() -> Option<String> {
    process::first_line(Command::new("micromamba").arg("--version"))
}

impl Pinned {
    pub fn of(tree: &Tree) -> Result<Pinned> {
        Ok(Pinned {
            lock: Lock::load(tree)?,
            folder: tree.path("target/pinned"),
        })
    }

    pub fn prefix(&self) -> PathBuf {
        self.folder.join("toolchain")
    }

    /// It names the place too, since conda writes that into some files.
    fn stamp(&self) -> String {
        let recipe = files::sha256([SPECS, LLVM_CONFIG, COLLECTOR].concat().as_bytes());
        format!("{} {recipe} {}\n", self.lock.sha256, self.folder.display())
    }

    pub fn is_installed(&self) -> bool {
        std::fs::read_to_string(self.prefix().join("stamp")).is_ok_and(|it| it == self.stamp())
    }

    pub fn environment(&self) -> Result<Environment> {
        let (mut environment, prefix) = (Environment::without_settings(), self.prefix());
        environment.put_first_on_path(&prefix.join("bin"))?;
        environment.set(LLVM_PREFIX, &prefix);
        environment.set("LIBRARY_PATH", prefix.join("lib"));
        environment.set("LLRL_LIBGC", prefix.join("libgc"));
        Ok(environment)
    }

    pub fn provide(&self, may_install: bool) -> Result<()> {
        let _lock = files::lock(&self.folder.join("lock"))?;
        if self.is_installed() {
            return Ok(());
        }
        ensure!(
            may_install,
            "the pinned toolchain is not installed, and --no-install forbids that"
        );
        let _progress = Progress::start("installing the pinned toolchain in target/pinned");
        files::remove(&self.prefix())?;
        self.install_packages()?;
        self.adapt_c_tools()?;
        self.build_collector()?;
        files::write_atomically(&self.prefix().join("stamp"), self.stamp().as_bytes(), 0o644)
    }

    /// Packages are unpacked into `cache`, and linked from there into `prefix`.
    fn create(&self, prefix: &Path, cache: &Path) -> Result<Command> {
        ensure!(
            micromamba_version().is_some(),
            "the pinned toolchain is installed by micromamba, which is missing.\n\
             help: {HOW_TO_GET_MICROMAMBA}"
        );
        let mut command = Command::new("micromamba");
        command
            .args(["create", "--yes", "--quiet", "--prefix"])
            .arg(prefix)
            .args(["--override-channels", "--channel", "conda-forge"])
            .env("MAMBA_ROOT_PREFIX", self.folder.join("micromamba"))
            .env("MAMBA_REGISTER_ENVS", "false")
            .env("CONDA_PKGS_DIRS", cache);
        Ok(command)
    }

    fn downloads(&self) -> PathBuf {
        let shared = std::env::var("CONDA_PKGS_DIRS").unwrap_or_default();
        let first = shared.split(',').find(|folder| !folder.is_empty());
        first.map_or(self.folder.join("downloads"), PathBuf::from)
    }

    /// Only files that have the lock's hashes are installed, and they are unpacked anew.
    fn install_packages(&self) -> Result<()> {
        let (packages, downloads) = (&self.lock.packages, self.downloads());
        let unpacked = tempfile::tempdir_in(&self.folder)?;
        let mut download = self.create(&unpacked.path().join("unused"), &downloads)?;
        download.args(["--no-deps", "--download-only"]);
        let mut install = self.create(&self.prefix(), unpacked.path())?;
        for it in packages {
            download.arg(format!("{}=={}={}", it.name, it.version, it.build));
        }
        process::succeed(&mut download)?;
        for it in packages {
            let name = format!("{}-{}-{}.conda", it.name, it.version, it.build);
            install.arg(it.checked_file(&downloads, &name)?);
        }
        process::succeed(&mut install)?;
        files::remove(&self.folder.join("downloads"))
    }

    fn adapt_c_tools(&self) -> Result<()> {
        let (prefix, version) = (self.prefix(), self.lock.version_of("gcc_impl_linux-64")?);
        for tool in ["cc", "gcc", "ar", "as", "ld", "nm", "objdump", "readelf"] {
            files::link(format!("{TARGET}-{tool}"), &prefix.join("bin").join(tool))?;
        }
        let config = prefix.join("bin/llvm-config");
        std::fs::rename(&config, prefix.join("bin/llvm-config-original"))?;
        files::write_atomically(&config, LLVM_CONFIG.as_bytes(), 0o755)?;
        let specs = prefix.join(format!("lib/gcc/{TARGET}/{version}/specs"));
        files::write_atomically(&specs, SPECS.as_bytes(), 0o644)
    }

    fn build_collector(&self) -> Result<()> {
        let (environment, package) = (self.environment()?, &self.lock.collector);
        let scratch = tempfile::tempdir()?;
        // This downloads a crate without building it. Outside the tree, no vendored source hides it.
        let mut download = environment.command("cargo");
        download.args(["info", &format!("{}@{}", package.name, package.version)]);
        process::succeed(download.current_dir(scratch.path()))?;
        let home = match environment.get("CARGO_HOME") {
            Some(home) => PathBuf::from(home),
            None => std::env::home_dir()
                .context("HOME is not set")?
                .join(".cargo"),
        };
        let name = format!("{}-{}", package.name, package.version);
        let file = package.checked_file(&home.join("registry/cache"), &format!("{name}.crate"))?;
        tar::Archive::new(GzDecoder::new(&files::read(&file)?[..])).unpack(scratch.path())?;

        let source = scratch.path().join(name).join("vendor/bdwgc");
        std::fs::write(source.join("collector.c"), COLLECTOR)?;
        for (tool, words) in [
            ("cc", "-c -O2 -fPIC -Iinclude collector.c"),
            ("ar", "rcsD libgc.a collector.o"),
        ] {
            let mut command = environment.command(tool);
            process::succeed(command.args(words.split(' ')).current_dir(&source))?;
        }
        let archive = self.prefix().join("libgc/libgc.a");
        files::copy(&source.join("libgc.a"), &archive)
    }

    /// Where the tools are that only tests need. They change no hash, and so are not pinned.
    pub fn test_tools(&self) -> PathBuf {
        self.folder.join("test-tools")
    }

    pub fn install_test_tools(&self) -> Result<()> {
        let _progress = Progress::start("installing the tools for tests in target/pinned");
        files::remove(&self.test_tools())?;
        let mut install = self.create(&self.test_tools(), &self.downloads())?;
        process::succeed(install.args(["make", "nvim", "git", "gdb", "libsqlite"]))?;
        // Of all their libraries, only this one is for `cc` and its programs to find.
        for name in ["libsqlite3.so", "libsqlite3.so.0"] {
            let library = self.test_tools().join("lib").join(name);
            files::link(library, &self.test_libraries().join(name))?;
        }
        Ok(())
    }

    pub fn test_libraries(&self) -> PathBuf {
        self.test_tools().join("for-cc")
    }
}
