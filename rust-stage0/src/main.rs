//! `llrl0`, the stage-0 compiler.

fn main() {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    std::process::exit(llrl_stage0::driver::command::run_command(&words));
}
