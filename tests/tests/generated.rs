//! Random well-typed programs. The twins must give the same IR, and `-O` the same output as none,
//! also with a collection at every allocation, and so must chibi.

use anyhow::ensure;
use llrl_bootstrap::generate;
use llrl_tests::property::{agreed, for_each_seed};
use llrl_tests::{Run, judge, llrl, twins};

#[test]
fn programs_mean_the_same_on_both_twins_and_with_optimisation() {
    for_each_seed(2, |random, scratch| {
        scratch.write("main.llrl", generate::program(random));
        let mut outputs = Vec::new();
        for words in [&["main"][..], &["main", "-O"], &["main", "-O", "-fstress"]] {
            let dump = agreed(scratch, &[words, &["--emit", "llvm-ir"]].concat())?;
            ensure!(dump.status == Some(0), "{:.2000}", dump.stderr);
            let run = Run::try_of(scratch.command(&twins()[0].path).args(words))?;
            ensure!(run.status == Some(0), "{:?} {}", run.status, run.stderr);
            ensure!(
                run.stdout.lines().count() == generate::LINES,
                "lines are lost"
            );
            outputs.push(run.stdout);
        }
        let [plain, optimized, stressed] = [0, 1, 2].map(|index| outputs[index].as_bytes());
        for words in [&["main"][..], &["main", "-fstress"]] {
            let run = Run::try_of(scratch.command(llrl().path).args(words))?;
            ensure!(run.status == Some(0), "{:?} {}", run.status, run.stderr);
            judge::same(plain, run.stdout.as_bytes(), "chibi changes the output")?;
        }
        judge::same(plain, optimized, "`-O` changes the output")?;
        judge::same(plain, stressed, "collections change the output")
    });
}
