//! The processes that the driver starts: the C compiler that links, and the finished program.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::Command;

use llrl_runtime::host::cleanup::{llrt_expect_child, llrt_stand_in_for_program, llrt_supervise};

use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::layout::targets::Target;
use crate::os::files::{
    read_file, scratch_path, system_error, write_scratch_file, write_standard_error,
};

/// The exit status, or 128 and the signal.
fn run_to_end(command: &mut Command) -> io::Result<i32> {
    // SAFETY: only this thread starts children, and nobody else waits for them.
    unsafe {
        llrt_expect_child();
        let child = command.spawn();
        let status = llrt_supervise(child.as_ref().map_or(0, |child| child.id() as i32));
        child.map(|_| status)
    }
}

/// Runs the target's `cc` with the words, and gives the path of its output and what it said.
pub fn run_cc(scratch: &str, words: &[String], target: &Target) -> Fallible<(String, String)> {
    let output = scratch_path(scratch, "program");
    let log_path = write_scratch_file(scratch, "link.log", b"")?;
    let cc = if target.is_host() {
        "cc"
    } else {
        target.cross_cc
    };
    let start = || {
        let log = File::create(&log_path)?;
        run_to_end(
            Command::new(cc)
                .args(["-o", &output])
                .args(words)
                .stdout(log.try_clone()?)
                .stderr(log),
        )
    };
    let status = start().map_err(|error| {
        let help = format!(
            "programs are linked by a C compiler: install gcc, and have `{cc}` on the PATH"
        );
        system_error(Code::Link, &format!("run `{cc}`"), &error).with_help(help)
    })?;
    let log = String::from_utf8_lossy(&read_file(&log_path)?).replace(scratch, "");
    if status != 0 {
        let error = Diagnostic::unplaced(
            Code::Link,
            format!("linking failed: `{cc}` ended with status {status}"),
        );
        return Err(Box::new(log.lines().fold(error, Diagnostic::with_note)));
    }
    Ok((output, log))
}

fn run_linker(scratch: &str, words: &[String], target: &Target) -> Fallible<String> {
    let (output, log) = run_cc(scratch, words, target)?;
    write_standard_error(&log);
    Ok(output)
}

/// Libraries stay even if nothing calls them, for programs that use `dlsym`. That also links faster.
pub fn link_executable(
    scratch: &str,
    objects: &[String],
    runtime: &[u8],
    link_words: &[String],
    target: &Target,
) -> Fallible<String> {
    let mut words = objects.to_vec();
    words.push(write_scratch_file(scratch, "libllrt.a", runtime)?);
    words.push("-Wl,--eh-frame-hdr,--gc-sections,--no-as-needed".to_string());
    words.extend_from_slice(link_words);
    words.extend(["-lm", "-pthread"].map(String::from));
    run_linker(scratch, &words, target)
}

/// Joins the units in one object file, without the runtime.
pub fn link_object(scratch: &str, objects: &[String], target: &Target) -> Fallible<String> {
    let mut words = objects.to_vec();
    words.extend(["-r", "-nostdlib"].map(String::from));
    run_linker(scratch, &words, target)
}

fn program_command(path: &str, target: &Target) -> Command {
    let file = match path.starts_with('/') {
        true => path.to_string(),
        false => format!("./{path}"),
    };
    if target.is_host() {
        return Command::new(if path.contains('/') { path } else { &file });
    }
    let mut command = Command::new(target.emulator);
    if std::env::var_os("QEMU_LD_PREFIX").is_none() {
        command.args(["-L", target.sysroot]);
    }
    command.arg(file);
    command
}

fn explain_start(path: &str, target: &Target, error: &io::Error) -> Box<Diagnostic> {
    if target.is_host() {
        return system_error(Code::Io, &format!("run `{path}`"), error);
    }
    let help = format!(
        "a program for {} runs here only under emulation: install `qemu-user`, or only build it",
        target.name
    );
    let error = system_error(Code::Io, &format!("run `{}`", target.emulator), error);
    error.with_help(help).into()
}

pub fn run_program(path: &str, arguments: &[OsString], target: &Target) -> Fallible<i32> {
    // SAFETY: this is the runtime's thread.
    unsafe { llrt_stand_in_for_program() };
    run_to_end(program_command(path, target).args(arguments))
        .map_err(|error| explain_start(path, target, &error))
}
