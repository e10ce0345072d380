//! The pinned toolchain: conda-forge's builds and a libgc from source, all in `target/pinned`.

use super::crates;
use super::environment::{Environment, LLVM_PREFIX};
use super::lock::Lock;
use crate::progress::Progress;
use crate::target::Target;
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

/// The one system that the lock has packages for.
pub const HOST: Target = Target::X86_64;
const TARGET: &str = "x86_64-conda-linux-gnu";
const COLLECTOR: &str = "bootstrap/src/setup/collector.c";

/// The tests by which this libgc aborts after a few tries to make room for an object. New blocks can
/// be unusable more often than that, if stray words point to them. Without the tests it goes on
/// until the heap cannot grow, as 8.2 does.
const RETRY_LIMITS: [(&str, &str); 2] = [
    ("alloc.c", "retry_cnt > MAX_ALLOCOBJ_RETRIES"),
    ("malloc.c", "retry_cnt > MAX_ALLOCLARGE_RETRIES"),
];

/// Replaces gcc's own, which writes the place of the toolchain into each program. glibc 2.17 keeps
/// `dlsym` and the threads in libraries of their own.
const SPECS: &str = "*lib:\n+ --push-state --as-needed -ldl -lpthread -lrt --pop-state\n\n";

/// llvm-sys splits these flags at spaces, so they name the headers from gcc's sysroot.
const LLVM_CONFIG: &str = "#!/bin/sh\n\
    if [ \"$1\" = --cflags ]; then echo -I=/../../include; else exec \"$0-original\" \"$@\"; fi\n";

pub struct Pinned<'a> {
    pub lock: Lock,
    tree: &'a Tree,
    folder: PathBuf,
}

pub fn micromamba_version() -> Option<String> {
    process::first_line(Command::new("micromamba").arg("--version"))
}

/// Makes `prefix` an empty environment, and gives the command that installs packages in it.
/// They are unpacked into `cache`, and linked from there. micromamba's own files go in `folder`.
pub fn installer(folder: &Path, prefix: &Path, cache: &Path) -> Result<Command> {
    ensure!(
        micromamba_version().is_some(),
        "the pinned toolchain is installed by micromamba, which is missing.\n\
         help: {HOW_TO_GET_MICROMAMBA}"
    );
    // `micromamba create` would list the environment in the user's ~/.conda/environments.txt.
    files::create_folder(&prefix.join("conda-meta"))?;
    let mut command = Command::new("micromamba");
    // With `--quiet` it would not say why it fails.
    command
        .args(["install", "--yes", "--prefix"])
        .arg(prefix)
        // The user's settings may ask for symbolic links, but `cache` does not last.
        .args(["--no-always-softlink", "--no-allow-softlinks"])
        .args(["--override-channels", "--channel", "conda-forge"])
        .env("MAMBA_ROOT_PREFIX", folder.join("micromamba"))
        .env("CONDA_PKGS_DIRS", cache);
    Ok(command)
}

/// The folders that may hold packages. New ones go to the first.
pub fn downloads(folder: &Path) -> Vec<PathBuf> {
    let shared = std::env::var("CONDA_PKGS_DIRS").unwrap_or_default();
    let shared = shared.split(',').filter(|folder| !folder.is_empty());
    shared
        .map(PathBuf::from)
        .chain([folder.join("downloads")])
        .collect()
}

impl<'a> Pinned<'a> {
    pub fn of(tree: &'a Tree) -> Result<Pinned<'a>> {
        Ok(Pinned {
            lock: Lock::load(tree)?,
            tree,
            folder: tree.path("target/pinned"),
        })
    }

    pub fn prefix(&self) -> PathBuf {
        self.folder.join("toolchain")
    }

    /// It names the place too, since conda writes that into some files.
    fn stamp(&self) -> Result<Vec<u8>> {
        let collector = files::read(&self.tree.path(COLLECTOR))?;
        let recipe =
            files::sha256(&[SPECS.as_bytes(), LLVM_CONFIG.as_bytes(), &collector].concat());
        Ok(format!("{} {recipe} {}\n", self.lock.sha256, self.folder.display()).into_bytes())
    }

    pub fn is_installed(&self) -> bool {
        let found = std::fs::read(self.prefix().join("stamp"));
        found.is_ok_and(|found| self.stamp().is_ok_and(|stamp| stamp == found))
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
        files::write_atomically(&self.prefix().join("stamp"), &self.stamp()?, 0o644)
    }

    /// Only files that have the lock's hashes are installed, and they are unpacked anew. If all are
    /// at hand, this needs no network.
    fn install_packages(&self) -> Result<()> {
        let (packages, downloads) = (&self.lock.packages, downloads(&self.folder));
        let unpacked = tempfile::tempdir_in(&self.folder)?;
        let missing: Vec<String> = (packages.iter())
            .filter(|it| it.checked_file(&downloads).is_err())
            .map(|it| format!("{}=={}={}", it.name, it.version, it.build))
            .collect();
        if !missing.is_empty() {
            let mut download =
                installer(&self.folder, &unpacked.path().join("unused"), &downloads[0])?;
            process::succeed(
                download
                    .args(["--no-deps", "--download-only"])
                    .args(&missing),
            )
            .with_context(|| format!("cannot download {}", missing.join(", ")))?;
        }
        let mut install = installer(&self.folder, &self.prefix(), unpacked.path())?;
        install.arg("--offline");
        for package in packages {
            install.arg(package.checked_file(&downloads)?);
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
        let (environment, scratch) = (self.environment()?, tempfile::tempdir()?);
        let packed = crates::collector(self.tree, &environment, &self.lock)?;
        tar::Archive::new(GzDecoder::new(&packed.bytes[..])).unpack(scratch.path())?;

        let source = scratch.path().join(packed.stem()).join("vendor/bdwgc");
        for (file, limit) in RETRY_LIMITS {
            let text = String::from_utf8(files::read(&source.join(file))?)?;
            ensure!(text.contains(limit), "libgc's {file} lacks `{limit}`");
            let text = text.replace(limit, "0");
            files::write_atomically(&source.join(file), text.as_bytes(), 0o644)?;
        }
        files::copy(&self.tree.path(COLLECTOR), &source.join("collector.c"))?;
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
        let mut install = installer(
            &self.folder,
            &self.test_tools(),
            &downloads(&self.folder)[0],
        )?;
        let packages = "make nvim git gdb curl python openssh libsqlite binutils elfutils";
        process::succeed(install.args(packages.split(' ')))?;
        let header = self.test_tools().join("include/dwarf.h");
        files::link(header, &self.test_libraries().join("dwarf.h"))?;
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
