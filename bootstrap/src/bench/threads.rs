//! The wall time of a parallel map that allocates, on one core and on two.

use super::builds::median;
use crate::progress::Progress;
use crate::tree::Tree;
use crate::{Outcome, process};
use anyhow::{Result, ensure};
use serde_json::json;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const SOURCE: &str = "tests/bench/parallel-map.llrl";
/// They take about a second on one core.
const ITEMS: &str = "12000";
const RUNS: usize = 5;

/// The first `count` of the processors that we may use, if there are that many.
fn first_processors(count: usize) -> Option<libc::cpu_set_t> {
    // SAFETY: a set holds only integers, the pointer is to a live set, and all indices are inside it.
    unsafe {
        let [mut allowed, mut chosen]: [libc::cpu_set_t; 2] = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
        let processors =
            (0..libc::CPU_SETSIZE as usize).filter(|&it| libc::CPU_ISSET(it, &allowed));
        for processor in processors.take(count) {
            libc::CPU_SET(processor, &mut chosen);
        }
        (libc::CPU_COUNT(&chosen) as usize == count).then_some(chosen)
    }
}

/// The wall time and the output of one run.
fn run_on(processors: libc::cpu_set_t, program: &Path) -> Result<(f64, Vec<u8>)> {
    let output = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command.arg(ITEMS).stdout(output.try_clone()?);
    // SAFETY: the hook makes one system call, on a set that it owns.
    unsafe {
        command.pre_exec(move || {
            match libc::sched_setaffinity(0, size_of_val(&processors), &processors) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        })
    };
    let usage = process::measure(&mut command)?;
    ensure!(
        usage.status.success(),
        "{SOURCE} ended with {}",
        usage.status
    );
    Ok((usage.seconds, process::contents(output)?))
}

pub fn parallel_map(tree: &Tree, compiler: &Path) -> Result<Outcome> {
    let (Some(one), Some(two)) = (first_processors(1), first_processors(2)) else {
        return Ok(Outcome {
            success: true,
            text: "threads: not measured, since there is only one core\n".into(),
            json: json!(null),
        });
    };
    let _progress = Progress::start("measuring a parallel map");
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("program");
    let mut build = Command::new(compiler);
    build.args(["--no-cache", "-O", "-o"]);
    process::succeed(build.args([&program, &tree.path(SOURCE)]))?;

    // The runs alternate, so that a change in the machine's load hits both alike.
    let (mut on_one, mut on_two) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let (first, second) = (run_on(one, &program)?, run_on(two, &program)?);
        ensure!(
            first.1 == second.1,
            "{SOURCE} prints another sum on two cores"
        );
        on_one.push(first.0);
        on_two.push(second.0);
    }
    let (on_one, on_two) = (median(on_one), median(on_two));
    let speedup = on_one / on_two;
    Ok(Outcome {
        success: true,
        text: format!(
            "{:40} {:>9} {:>9} {:>7}\n{:40} {on_one:7.2} s {on_two:7.2} s {speedup:7.2}\n",
            "threads", "one core", "two cores", "speedup", "a parallel map that allocates"
        ),
        json: json!({ "one_core_seconds": on_one, "two_cores_seconds": on_two, "speedup": speedup }),
    })
}
