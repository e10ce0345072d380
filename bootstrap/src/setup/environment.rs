//! The variables that a build sees. All others are kept from it, since any may change its bytes.

use super::cargo_settings;
use crate::{files, process};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LLVM_PREFIX: &str = "LLVM_SYS_221_PREFIX";

/// Where cargo runs for a build. No folder has fewer settings files above it.
pub const CARGO_WORKING_FOLDER: &str = "/";

/// These lead to tools, whose files are hashed, or to downloads, which are checked against a lock.
const PLACES: [&str; 8] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "RUSTUP_AUTO_INSTALL",
    "CURL_CA_BUNDLE",
];
const NETWORK_PREFIXES: [&str; 4] = ["CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTR", "SSL_CERT_"];

/// These choose parts of the machine's toolchain, so their values are inputs of a stage.
const SETTINGS: [&str; 8] = [
    "CC",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "LLRL_LIBGC",
    LLVM_PREFIX,
    "PKG_CONFIG_LIBDIR",
    "PKG_CONFIG_PATH",
    "PKG_CONFIG_SYSROOT_DIR",
];

#[derive(Clone)]
pub struct Environment {
    variables: BTreeMap<String, OsString>,
}

impl Environment {
    fn inheriting(settings: &[&str]) -> Environment {
        let is_allowed = |name: &str| {
            PLACES.contains(&name)
                || settings.contains(&name)
                || NETWORK_PREFIXES.iter().any(|it| name.starts_with(it))
                || name.to_lowercase().ends_with("_proxy")
        };
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .filter(|(name, value)| is_allowed(name) && !value.is_empty())
            .collect();
        let mut environment = Environment { variables };
        environment.set("LC_ALL", "C");
        // These overrule cargo's own settings, so that the rustc that was hashed does the work.
        environment.set("RUSTC", "rustc");
        environment.set("RUSTC_WRAPPER", "");
        environment.set("RUSTC_WORKSPACE_WRAPPER", "");
        environment
    }

    pub fn without_settings() -> Environment {
        Environment::inheriting(&[])
    }

    /// For the machine's own toolchain.
    pub fn of_machine() -> Result<Environment> {
        let mut environment = Environment::inheriting(&SETTINGS);
        environment.forget_cargo_variables()?;
        environment.forget_cargo_run()?;
        Ok(environment)
    }

    /// `cargo run` hands the `[env]` of its settings to the driver, as if the user had set them.
    fn forget_cargo_variables(&mut self) -> Result<()> {
        if std::env::var_os("CARGO").is_none() {
            return Ok(());
        }
        for file in cargo_settings::read(&std::env::current_dir()?, cargo_settings::cargo_home())? {
            for name in SETTINGS {
                if file
                    .variable(name)
                    .is_some_and(|value| self.get(name) == Some(&value))
                {
                    let path = file.path.display();
                    eprintln!("note: {name} is ignored, since it comes from {path}");
                    self.variables.remove(name);
                }
            }
        }
        Ok(())
    }

    /// `cargo run` adds its own folders to the loader's path. They are no choice of the user's.
    fn forget_cargo_run(&mut self) -> Result<()> {
        let Some(list) = self.variables.remove("LD_LIBRARY_PATH") else {
            return Ok(());
        };
        let driver = std::env::current_exe()?;
        let is_cargos = |folder: &Path| {
            driver.parent().is_some_and(|own| folder.starts_with(own))
                || folder.join("rustlib").is_dir()
                || folder.iter().any(|part| part == "rustlib")
        };
        let kept: Vec<PathBuf> = std::env::split_paths(&list)
            .filter(|folder| !is_cargos(folder))
            .collect();
        if !kept.is_empty() {
            self.set("LD_LIBRARY_PATH", std::env::join_paths(kept)?);
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(name).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    pub fn variables(&self) -> &BTreeMap<String, OsString> {
        &self.variables
    }

    /// The variables that are inputs.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let entry = |name: &str| Some((name.to_owned(), self.get(name)?.display().to_string()));
        SETTINGS.into_iter().filter_map(entry).collect()
    }

    fn path(&self) -> &OsStr {
        self.get("PATH").unwrap_or_default()
    }

    pub fn put_first_on_path(&mut self, folder: &Path) -> Result<()> {
        let folders = [folder.to_owned()].into_iter();
        let path = std::env::join_paths(folders.chain(std::env::split_paths(self.path())))
            .with_context(|| format!("{} cannot stand in PATH", folder.display()))?;
        self.set("PATH", path);
        Ok(())
    }

    /// The file that runs as `program`.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        if program.contains('/') {
            return std::path::absolute(program).ok();
        }
        std::env::split_paths(self.path())
            .map(|folder| folder.join(program))
            .find(|file| file.is_file())
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables);
        command
    }

    /// The first line that a tool prints, if it is there and succeeds.
    pub fn ask(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
        process::first_line(self.command(program).args(arguments))
    }

    /// The same for rustc. rustup chooses a toolchain by the folder, so it runs where cargo does.
    pub fn ask_rustc(&self, arguments: &[&str]) -> Option<String> {
        let mut rustc = self.command("rustc");
        process::first_line(rustc.args(arguments).current_dir(CARGO_WORKING_FOLDER))
    }

    pub fn ask_rustup(&self, arguments: &[&str]) -> Option<String> {
        let mut rustup = self.command("rustup");
        process::first_line(rustup.args(arguments).current_dir(CARGO_WORKING_FOLDER))
    }

    /// The words that run the C compiler.
    pub fn cc(&self) -> Result<Vec<String>> {
        let text = self.get("CC").map_or(Some("cc"), OsStr::to_str);
        text.and_then(shlex::split)
            .filter(|words| !words.is_empty())
            .context("CC is not a command: it is blank, is not UTF-8, or has an unclosed quote")
    }

    pub fn ask_cc(&self, question: &str) -> Option<String> {
        let words = self.cc().ok()?;
        process::first_line(self.command(&words[0]).args(&words[1..]).arg(question))
    }

    /// Makes `cc` mean `CC`, since rustc and the stages know it by that name alone.
    pub fn route_cc(&mut self, scripts: &Path) -> Result<()> {
        if self.get("CC").is_none() {
            return Ok(());
        }
        let words = self.cc()?;
        let program = self.find(&words[0]).context("CC names no program")?;
        let arguments = words[1..].iter().map(String::as_bytes);
        let command = [program.as_os_str().as_bytes()]
            .into_iter()
            .chain(arguments);
        // With the old PATH, a wrapper that runs `cc` does not come back here.
        let script = [
            &b"#!/bin/sh\nexport PATH="[..],
            &shlex::bytes::try_quote(self.path().as_bytes())?,
            b"\nexec ",
            &shlex::bytes::try_join(command)?,
            b" \"$@\"\n",
        ]
        .concat();
        let folder = scripts.join(&files::sha256(&script)[..16]);
        files::write_atomically(&folder.join("cc"), &script, 0o755)?;
        self.variables.remove("CC");
        self.put_first_on_path(&folder)
    }
}
