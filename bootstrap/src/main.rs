//! The command line of `cargo xtask`, which is `llrl-bootstrap` when installed.

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use llrl_bootstrap::manifest::Manifest;
use llrl_bootstrap::stages::{BuildFailure, Builder, Options};
use llrl_bootstrap::tree::Tree;
use llrl_bootstrap::{Outcome, bench, explain, parity, release, reproduce, scaling, setup, test};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Builds the llrl compiler in stages and verifies the fixpoint.
#[derive(Parser)]
#[command(
    version,
    after_help = "Status: 0 verified, 1 a mismatch or a failed build, 2 a usage or set-up fault."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The source tree [default: the nearest one at or above the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Name missing packages and stop, instead of installing them
    #[arg(long, global = true)]
    no_install: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Set up, build the stages, verify the fixpoint and write the manifest
    Bootstrap(Options),
    /// Set up, lint, bootstrap, and run every test on both compilers
    Test,
    /// Say what is installed and what is missing
    Doctor,
    /// Compare the dumps and diagnostics of the two compilers
    Parity(ParityOptions),
    /// Bootstrap a copy of the tree under other conditions, and compare the stages
    Repro(Options),
    /// Rebuild, and check the hashes in someone else's manifest
    Verify {
        manifest: PathBuf,
        /// Start from this llrl0 or llrl, and do not run cargo
        #[arg(long, value_name = "PATH")]
        stage0: Option<PathBuf>,
    },
    /// Say where two stages differ
    Explain {
        /// A stage's number, or the path of a compiler
        a: PathBuf,
        /// A stage's number, or the path of a compiler
        b: PathBuf,
    },
    /// Time the bootstrap, builds and programs, each against C
    Bench {
        /// The parts or single programs to measure [default: all]
        #[arg(value_parser = PossibleValuesParser::new(bench::names()))]
        names: Vec<String>,
        /// Instead, compare builds of programs of SIZE parts with ones of ten times as many
        #[arg(long, value_name = "SIZE", num_args = 0..=1, default_missing_value = "2000")]
        #[arg(conflicts_with = "names")]
        scaling: Option<NonZeroUsize>,
        /// The compiler to use [default: stage 1, built if need be]
        #[arg(long, value_name = "PATH")]
        llrl: Option<PathBuf>,
    },
    /// Bootstrap, and write a reproducible archive with the compiler and its source
    Dist {
        /// The folder for the archive and SHA256SUMS
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Bootstrap, and install the verified compiler
    Install {
        /// The compiler goes to DIR/bin/llrl
        #[arg(long, value_name = "DIR")]
        prefix: PathBuf,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
struct ParityOptions {
    /// Programs, folders of cases, or parts of llrl-src [default: llrl-src and tests/cases]
    paths: Vec<PathBuf>,
    /// The dumps to compare, with commas between them
    #[arg(long, value_delimiter = ',', default_values = parity::OWN_PHASES, value_parser = parity::PHASES)]
    phase: Vec<String>,
    /// The first compiler [default: stage 0, built if need be]
    #[arg(long, value_name = "PATH")]
    stage0: Option<PathBuf>,
    /// The second compiler [default: stage 1, built if need be]
    #[arg(long, value_name = "PATH")]
    llrl: Option<PathBuf>,
    /// Programs to compare at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    if let Command::Doctor = arguments.command {
        return setup::doctor();
    }
    let tree = &Tree::find(arguments.source.as_deref())?;
    let prepare = || setup::prepare(!arguments.no_install);
    let builder = |options: &Options| Builder::new(tree, prepare()?, options);
    match &arguments.command {
        Command::Doctor => unreachable!("doctor has returned"),
        Command::Bootstrap(options) => builder(options)?.bootstrap(),
        Command::Test => {
            let toolchain = prepare()?;
            setup::prepare_test_tools(!arguments.no_install)?;
            test::test(tree, toolchain)
        }
        Command::Parity(options) => {
            let (stage0, llrl) = match (&options.stage0, &options.llrl) {
                (Some(stage0), Some(llrl)) => (given_compiler(stage0)?, given_compiler(llrl)?),
                (stage0, llrl) => {
                    let mut builder = builder(&Options {
                        stage0: stage0.clone(),
                        ..Options::default()
                    })?;
                    let stage0 = builder.build_stage0()?;
                    let llrl = match llrl {
                        Some(llrl) => given_compiler(llrl)?,
                        None => tree.path(builder.build_stage(&stage0)?.path),
                    };
                    (tree.path(stage0.path), llrl)
                }
            };
            let everything = ["llrl-src", "tests/cases"].map(|path| tree.path(path));
            let paths = if options.paths.is_empty() {
                &everything[..]
            } else {
                &options.paths
            };
            let phases: Vec<&str> = options.phase.iter().map(String::as_str).collect();
            let jobs = options
                .jobs
                .unwrap_or(std::thread::available_parallelism()?);
            parity::parity(tree, [&stage0, &llrl], paths, &phases, jobs.get())
        }
        Command::Repro(options) => reproduce::repro(tree, prepare()?, options),
        Command::Verify { manifest, stage0 } => {
            let manifest = Manifest::load(manifest)?;
            reproduce::verify(tree, prepare()?, stage0.clone(), &manifest)
        }
        Command::Explain { a, b } => {
            let _lock = tree.lock()?;
            explain::explain(
                tree,
                &explain::resolve(tree, a)?,
                &explain::resolve(tree, b)?,
            )
        }
        Command::Bench {
            names,
            scaling,
            llrl,
        } => {
            let compiler = match llrl {
                Some(llrl) => given_compiler(llrl)?,
                None => {
                    let mut builder = builder(&Options::default())?;
                    let stage0 = builder.build_stage0()?;
                    tree.path(builder.build_stage(&stage0)?.path)
                }
            };
            if let Some(size) = scaling {
                let stage0 = tree.path(builder(&Options::default())?.build_stage0()?.path);
                return scaling::scaling([("llrl0", &stage0), ("llrl", &compiler)], size.get());
            }
            let force = Options {
                force: true,
                ..Options::default()
            };
            bench::bench(tree, &compiler, names, || builder(&force))
        }
        Command::Dist { out, options } => release::dist(builder(options)?, out),
        Command::Install { prefix, options } => release::install(builder(options)?, prefix),
    }
}

fn given_compiler(path: &Path) -> Result<PathBuf> {
    ensure!(path.is_file(), "{}: no such compiler", path.display());
    Ok(std::path::absolute(path)?)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let (output, status) = match run(&arguments) {
        Ok(outcome) => {
            let failure = if let Command::Doctor = arguments.command {
                2
            } else {
                1
            };
            let output = if arguments.json {
                format!("{:#}\n", outcome.json)
            } else {
                outcome.text
            };
            (output, if outcome.success { 0 } else { failure })
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            let json = serde_json::json!({ "error": format!("{error:#}") });
            let output = if arguments.json {
                format!("{json:#}\n")
            } else {
                String::new()
            };
            (output, if error.is::<BuildFailure>() { 1 } else { 2 })
        }
    };
    match std::io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the result: {error}");
            ExitCode::from(2)
        }
        _ => ExitCode::from(status),
    }
}
