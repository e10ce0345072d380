//! The systems that the compilers build for, with the names of each one's tools.

use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::process::Command;

/// The default is for the files of releases that knew no other.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
pub enum Target {
    #[default]
    #[serde(rename = "x86_64-linux")]
    #[value(name = "x86_64-linux")]
    X86_64,
    #[serde(rename = "aarch64-linux")]
    #[value(name = "aarch64-linux")]
    Aarch64,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}-linux", self.processor())
    }
}

impl Target {
    pub const ALL: [Target; 2] = [Target::X86_64, Target::Aarch64];
    pub const HOST: Target = match cfg!(target_arch = "aarch64") {
        true => Target::Aarch64,
        false => Target::X86_64,
    };

    pub fn is_host(self) -> bool {
        self == Target::HOST
    }

    fn processor(self) -> &'static str {
        match self {
            Target::X86_64 => "x86_64",
            Target::Aarch64 => "aarch64",
        }
    }

    pub fn debian_architecture(self) -> &'static str {
        match self {
            Target::X86_64 => "amd64",
            Target::Aarch64 => "arm64",
        }
    }

    pub fn gcc_package(self) -> &'static str {
        match self {
            Target::X86_64 => "gcc-x86-64-linux-gnu",
            Target::Aarch64 => "gcc-aarch64-linux-gnu",
        }
    }

    pub fn libc_package(self) -> &'static str {
        match self {
            Target::X86_64 => "libc6-dev-amd64-cross",
            Target::Aarch64 => "libc6-dev-arm64-cross",
        }
    }

    pub fn rust_triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.processor())
    }

    /// It starts the names of the cross tools, and names the folders of libraries.
    pub fn gnu_triple(self) -> String {
        format!("{}-linux-gnu", self.processor())
    }

    pub fn cc(self) -> String {
        match self.is_host() {
            true => "cc".into(),
            false => format!("{}-gcc", self.gnu_triple()),
        }
    }

    pub fn emulator(self) -> String {
        format!("qemu-{}", self.processor())
    }

    /// The words that make a compiler of the host build for this target.
    pub fn flags(self) -> Vec<String> {
        Vec::from_iter((!self.is_host()).then(|| format!("--target={self}")))
    }

    /// Where a compiler looks for this target's runtime, from the folder above its own.
    pub fn runtime_path(self) -> String {
        format!("lib/llrl-{self}/libllrt.a")
    }

    /// A command that runs a program of this target. `new` makes one for a program of the host.
    pub fn command(self, program: impl AsRef<OsStr>, new: impl Fn(&OsStr) -> Command) -> Command {
        if self.is_host() {
            return new(program.as_ref());
        }
        let mut command = new(self.emulator().as_ref());
        command
            .args(["-L", &format!("/usr/{}", self.gnu_triple())])
            .arg(program);
        command
    }

    /// The target that an ELF file is for.
    pub fn of_executable(bytes: &[u8]) -> Option<Target> {
        use object::{Architecture, Object};
        match object::File::parse(bytes).ok()?.architecture() {
            Architecture::X86_64 => Some(Target::X86_64),
            Architecture::Aarch64 => Some(Target::Aarch64),
            _ => None,
        }
    }
}
