//! Shrinks a failing program with `llrl reduce`, while a function of ours judges each candidate.
//!
//! The command that `llrl reduce` runs only passes the question on, through a socket.

use crate::judge::TIME_LIMIT;
use crate::process;
use anyhow::{Context, Result, ensure};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The descriptor on which `RELAY` finds the socket.
const SOCKET: i32 = 3;
/// Sends the folder that it runs in, and exits with the answer.
const RELAY: &str = r#"pwd >&3 && read -r status <&3 && exit "$status""#;
/// After this time, the smallest program so far has to do.
const PATIENCE: Duration = Duration::from_secs(120);

/// A program to shrink: `entry` is a path below `folder`, and `arguments` build it from there.
pub struct Program<'a> {
    pub folder: &'a Path,
    pub entry: &'a str,
    pub arguments: &'a [String],
}

/// The kind of a fault: the first line of its message, without the numbers that move with the code.
pub fn kind_of(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    line.replace(|it: char| it.is_ascii_digit(), "")
}

/// The smallest text found for the entry. `still_fails` is given a folder that stands for the
/// program's own, with a candidate as the entry.
pub fn reduce(
    llrl: &Path,
    program: &Program,
    mut still_fails: impl FnMut(&Path) -> bool,
) -> Result<String> {
    // Most candidates have a type error, which llrl with a cache finds far sooner than both twins.
    let cache = tempfile::tempdir()?;
    let check = |folder: &Path| {
        let mut command = Command::new(llrl);
        command.arg("--check").args(program.arguments);
        command.current_dir(folder).env("LLRL_CACHE", cache.path());
        process::capture(&mut command, b"", TIME_LIMIT)
            .ok()
            .map(|output| output.status)
    };
    let checked = check(program.folder);

    let (ours, theirs) = UnixStream::pair()?;
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(llrl);
    command.args(["reduce", "--timeout", "0", &format!("./{}", program.entry)]);
    command
        .args(["--", "sh", "-c", RELAY])
        .current_dir(program.folder);
    command
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let descriptor = theirs.as_raw_fd();
    // SAFETY: both are plain system calls. `dup2` leaves a descriptor as it is if it is `SOCKET`.
    unsafe {
        command.pre_exec(move || match libc::dup2(descriptor, SOCKET) {
            -1 => Err(io::Error::last_os_error()),
            _ => {
                libc::fcntl(SOCKET, libc::F_SETFD, 0);
                Ok(())
            }
        })
    };
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {}", llrl.display()))?;
    drop(theirs);

    let (start, mut has_failed) = (Instant::now(), false);
    for folder in BufReader::new(&ours).lines().map_while(Result::ok) {
        if start.elapsed() > PATIENCE {
            // SAFETY: `kill` takes no pointers, and the child has not been waited for.
            unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
            break;
        }
        let fails = check(folder.as_ref()) == checked && still_fails(folder.as_ref());
        has_failed |= fails;
        writeln!(&ours, "{}", u8::from(!fails))?;
    }
    let status = child.wait()?;
    let text = |file| process::contents(file).map(|it| String::from_utf8_lossy(&it).into_owned());
    ensure!(
        has_failed && (status.success() || start.elapsed() > PATIENCE),
        "`llrl reduce` ended with {status}\n{}",
        text(errors)?.trim_end()
    );
    Ok(text(output)?)
}
