//! `llrl repl`: how the tests start it and replay a session, and the sessions of the manual.

mod commands;
mod definitions;
mod dialogue;
mod input;
mod values;

use llrl_bootstrap::{files, process};
use llrl_tests::{Run, Scratch, TIME_LIMIT, root, twins};
use std::process::Command;

fn repl(scratch: &Scratch) -> Command {
    let mut command = scratch.command(twins().pop().unwrap().path);
    command.arg("repl").env("LLRL_HISTORY", "history");
    // Each test would otherwise check the prelude anew.
    command.env("LLRL_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/repl"));
    command
}

fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let output = process::capture(command, input.as_ref(), TIME_LIMIT);
    output.unwrap().into()
}

/// Replays a session. Inputs follow the prompts. A line that starts with `! ` is part of the next
/// errors, and the other lines are the whole output.
#[track_caller]
fn replay(command: &mut Command, transcript: &str) {
    let (mut input, mut output, mut errors) = (String::new(), String::new(), Vec::new());
    for line in transcript.trim_start().lines() {
        if let Some(typed) = line.strip_prefix("llrl> ").or(line.strip_prefix("  ... ")) {
            input += &format!("{typed}\n");
        } else if let Some(error) = line.strip_prefix("! ") {
            errors.push(error);
        } else {
            output += &format!("{line}\n");
        }
    }
    let run = feed(command, input);
    assert_eq!(run.stdout, output, "{}", run.stderr);
    assert_eq!(
        run.status,
        Some(i32::from(!errors.is_empty())),
        "{}",
        run.stderr
    );
    let diagnostics = errors.iter().filter(|error| error.starts_with("error["));
    let reported = run.stderr.matches("error[").count();
    assert_eq!(reported, diagnostics.count(), "{}", run.stderr);
    assert_eq!(errors.is_empty(), run.stderr.is_empty(), "{}", run.stderr);
    let mut rest = run.stderr.as_str();
    for error in errors {
        let found = rest.split_once(error);
        rest = found
            .unwrap_or_else(|| panic!("no {error:?} in:\n{rest}"))
            .1;
    }
}

#[track_caller]
fn session(transcript: &str) {
    replay(&mut repl(&Scratch::default()), transcript);
}

#[test]
fn the_sessions_in_the_manual_are_true() {
    let page = String::from_utf8(files::read(&root().join("docs/repl.md")).unwrap()).unwrap();
    let blocks = page.split("```text\n").skip(1);
    let sessions: Vec<_> = blocks.map(|rest| rest.split("```").next()).collect();
    assert!(sessions.len() > 1);
    sessions.into_iter().flatten().for_each(session);
}
