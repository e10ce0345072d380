//! The command line of `cargo xtask`, which is `llrl-bootstrap` when installed.

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use llrl_bootstrap::bench::{self, scaling};
use llrl_bootstrap::bootstrap::bootstrap;
use llrl_bootstrap::parity::coverage::Counting;
use llrl_bootstrap::setup::{self, Toolchain, Wishes};
use llrl_bootstrap::stages::{BuildFailure, Builder, Options};
use llrl_bootstrap::target::Target;
use llrl_bootstrap::tree::Tree;
use llrl_bootstrap::{
    Outcome, bisect, compare, dev, explain, parity, release, repro, test, verify,
};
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
    /// Use the locked toolchain from conda-forge, which gives the same file on any Linux
    #[arg(long, global = true)]
    pinned: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Set up, build the stages, verify the fixpoint and write the manifest
    Bootstrap(Options),
    /// Build target/dev/llrl with a kept compiler, run cases on it, and list what is left to port
    Dev(dev::Options),
    /// Set up, lint, bootstrap, and run every test on both compilers
    Test {
        /// Instead, bootstrap this system's compiler, and run the tests of its programs under QEMU
        #[arg(long, value_name = "NAME")]
        target: Option<Target>,
    },
    /// Say what is installed and what is missing
    Doctor,
    /// Compare the dumps and diagnostics of the two compilers
    Parity(ParityOptions),
    /// Compare the output and the speed of the tree's compiler with those of a commit's
    Compare(compare::Options),
    /// Find the commit that broke the fixpoint or a case
    Bisect(bisect::Options),
    /// What `bisect` has git run for each commit
    #[command(hide = true)]
    BisectStep(bisect::Question),
    /// Bootstrap a copy of the tree under other conditions, and compare the stages
    Repro(Options),
    /// Rebuild this tree, and compare it with someone else's manifest, archive, statement or executable
    Verify {
        file: PathBuf,
        /// Start from this llrl0 or llrl; the tree's own stage 0 then checks the result
        #[arg(long, value_name = "PATH")]
        stage0: Option<PathBuf>,
        /// Accept the file only if the .sig beside it is by a key in this allowed_signers file
        #[arg(long, value_name = "FILE")]
        signers: Option<PathBuf>,
    },
    /// Say where two stages differ
    Explain {
        /// A stage's number, or the path of a compiler
        #[arg(default_value = "1", requires = "b")]
        a: PathBuf,
        /// The same
        #[arg(default_value = "2")]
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
        /// Sign each file with this SSH key, as FILE.sig
        #[arg(long, value_name = "KEY")]
        sign: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Bootstrap afresh with the pinned toolchain, and add the hashes to the list of releases
    AddRelease,
    /// Bootstrap, and install the verified compiler
    Install {
        /// The compiler goes to DIR/bin/llrl
        #[arg(long, value_name = "DIR")]
        prefix: PathBuf,
        /// Also install the runtime that `llrl --target NAME` needs
        #[arg(long, value_name = "NAME")]
        with_target: Vec<Target>,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
struct ParityOptions {
    /// Programs, folders of cases, or parts of llrl-src [default: llrl-src, tests/cases, and
    /// random programs]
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
    /// How many random programs to add [default: 20 without paths, else 0]
    #[arg(long, value_name = "N")]
    generated: Option<u64>,
    /// Also say how much of stage 0's back end the programs run
    #[arg(long, conflicts_with = "stage0")]
    coverage: bool,
    /// Programs to compare at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// The toolchain, for a command whose own children need it too.
fn exported(toolchain: Toolchain) -> Toolchain {
    // SAFETY: no thread is left from the set-up, and the commands have started none yet.
    unsafe { toolchain.export() };
    toolchain
}

fn run_parity(tree: &Tree, wishes: Wishes, options: &ParityOptions) -> Result<Outcome> {
    let prepare = || Toolchain::prepare(tree, wishes).map(exported);
    let (mut stage0, llrl) = match (&options.stage0, &options.llrl) {
        (Some(stage0), Some(llrl)) => (given_compiler(stage0)?, given_compiler(llrl)?),
        (stage0, llrl) => {
            let start = Options {
                stage0: stage0.clone(),
                ..Options::default()
            };
            let mut builder = Builder::new(tree, prepare()?, &start)?;
            let stage0 = builder.build_stage0()?;
            let llrl = match llrl {
                Some(llrl) => given_compiler(llrl)?,
                None => tree.path(builder.build_stage(&stage0)?.path),
            };
            (tree.path(stage0.path), llrl)
        }
    };
    let mut coverage = None;
    if options.coverage {
        let toolchain = prepare()?;
        let counting = Counting::build(tree, &toolchain)?;
        let (name, value) = counting.variable();
        // SAFETY: as in `exported`.
        unsafe { std::env::set_var(name, value) };
        stage0 = counting.compiler.clone();
        coverage = Some((counting, toolchain));
    }
    let everything = ["llrl-src", "tests/cases"].map(|path| tree.path(path));
    let (paths, generated) = match &options.paths[..] {
        [] => (&everything[..], 20),
        paths => (paths, 0),
    };
    let generated = options.generated.unwrap_or(generated);
    let phases: Vec<&str> = options.phase.iter().map(String::as_str).collect();
    let jobs = options
        .jobs
        .unwrap_or(std::thread::available_parallelism()?);
    let mut outcome = parity::parity(
        tree,
        [&stage0, &llrl],
        paths,
        generated,
        &phases,
        jobs.get(),
    )?;
    if let Some((counting, toolchain)) = coverage {
        let report = counting.report(tree, &toolchain)?;
        outcome.text += &report.text;
        outcome.json["coverage"] = report.json;
    }
    Ok(outcome)
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    if let Command::Doctor = arguments.command {
        return setup::doctor();
    }
    let tree = &Tree::find(arguments.source.as_deref())?;
    let wishes = Wishes {
        pinned: arguments.pinned,
        may_install: !arguments.no_install,
    };
    let prepare = || Toolchain::prepare(tree, wishes);
    let builder = |options: &Options| Builder::new(tree, prepare()?, options);
    match &arguments.command {
        Command::Doctor => unreachable!("doctor has returned"),
        Command::Bootstrap(options) => bootstrap(&mut builder(options)?),
        Command::Dev(options) => {
            let toolchain = exported(prepare()?);
            match options.watch {
                true => dev::watch(tree, &toolchain, options, |outcome| {
                    show(arguments, outcome)
                }),
                false => dev::dev(tree, &toolchain, options),
            }
        }
        Command::Test {
            target: Some(target),
        } if !target.is_host() => test::test_target(tree, exported(prepare()?), *target),
        Command::Test { .. } => {
            let mut toolchain = prepare()?;
            toolchain.add_test_tools(tree, wishes.may_install)?;
            test::test(tree, exported(toolchain))
        }
        Command::Parity(options) => run_parity(tree, wishes, options),
        Command::Compare(options) => compare::compare(tree, &prepare()?, options),
        Command::Bisect(options) => bisect::bisect(tree, &exported(prepare()?), options),
        Command::BisectStep(question) => {
            let step = |toolchain| bisect::step(tree, &exported(toolchain), question);
            // Git would take our own status for a fault, 2, as a bad commit.
            let status = prepare().and_then(step).unwrap_or_else(|error| {
                eprintln!("error: {error:#}");
                bisect::ABORT
            });
            std::process::exit(status.into())
        }
        Command::Repro(options) => repro::repro(tree, prepare()?, options),
        Command::Verify {
            file,
            stage0,
            signers,
        } => {
            let request = verify::Request {
                tree,
                wishes,
                stage0: stage0.clone(),
                signers: signers.clone(),
            };
            verify::verify(&request, file)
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
                    let mut builder =
                        Builder::new(tree, exported(prepare()?), &Options::default())?;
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
        Command::Dist { out, sign, options } => {
            release::dist(builder(options)?, out, sign.as_deref())
        }
        Command::AddRelease => {
            let pinned = Wishes {
                pinned: true,
                ..wishes
            };
            let afresh = Options {
                force: true,
                force_stage0: true,
                ..Options::default()
            };
            release::add_release(Builder::new(
                tree,
                Toolchain::prepare(tree, pinned)?,
                &afresh,
            )?)
        }
        Command::Install {
            prefix,
            with_target,
            options,
        } => release::install(builder(options)?, prefix, with_target),
    }
}

fn given_compiler(path: &Path) -> Result<PathBuf> {
    ensure!(path.is_file(), "{}: no such compiler", path.display());
    Ok(std::path::absolute(path)?)
}

fn show(arguments: &Arguments, outcome: &Outcome) -> Result<()> {
    let output = match arguments.json {
        true => &format!("{:#}\n", outcome.json),
        false => &outcome.text,
    };
    match std::io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let (outcome, status) = match run(&arguments) {
        Ok(outcome) if outcome.success => (outcome, 0),
        Ok(outcome) if matches!(arguments.command, Command::Doctor) => (outcome, 2),
        Ok(outcome) => (outcome, 1),
        Err(error) => {
            eprintln!("error: {error:#}");
            let outcome = Outcome {
                success: false,
                text: String::new(),
                json: serde_json::json!({ "error": format!("{error:#}") }),
            };
            (outcome, if error.is::<BuildFailure>() { 1 } else { 2 })
        }
    };
    match show(&arguments, &outcome) {
        Ok(()) => ExitCode::from(status),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
