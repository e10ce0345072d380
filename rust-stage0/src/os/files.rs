//! The files that the driver writes. An output appears whole or not at all, and temporary files go
//! when the compiler ends, also on a signal.

use std::ffi::CString;
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::SystemTime;

use llrl_runtime::host::cleanup::llrt_add_temporary;

use crate::base::diagnostic::{Code, Diagnostic, Fallible};

pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub fn exists(path: &str) -> bool {
    fs::metadata(path).is_ok()
}

/// Up to and with the last slash; empty for a file in the working directory.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Absolute and without links. The empty path is the working directory.
pub fn real_path(path: &str) -> Option<String> {
    let real = fs::canonicalize(if path.is_empty() { "." } else { path }).ok()?;
    real.into_os_string().into_string().ok()
}

/// Where a link at the end of the path leads, also if nothing is there. It gives up on a loop.
pub fn follow_links(path: &str) -> String {
    let mut path = path.to_string();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        let whole = Path::new(folder_of(&path)).join(target);
        path = whole.display().to_string();
    }
    path
}

/// "cannot `action`", with the system's words for the cause.
pub fn system_error(code: Code, action: &str, error: &io::Error) -> Box<Diagnostic> {
    let text = error.to_string();
    let cause = text.split(" (os error").next().unwrap_or(&text);
    Box::new(Diagnostic::unplaced(
        code,
        format!("cannot {action}: {cause}"),
    ))
}

fn add_temporary(path: &str) {
    let path = CString::new(path).expect("a path from the system has no NUL");
    // SAFETY: the runtime copies the path.
    unsafe { llrt_add_temporary(path.as_ptr()) };
}

/// A new folder for the files of one build, with a slash at its end.
pub fn make_scratch_folder() -> Fallible<String> {
    let parent = std::env::var("TMPDIR")
        .ok()
        .filter(|parent| !parent.is_empty());
    let parent = parent.unwrap_or("/tmp".to_string());
    let make = |path: &Path| DirBuilder::new().mode(0o700).create(path);
    let mut builder = tempfile::Builder::new();
    let made = builder
        .prefix("llrl-")
        .disable_cleanup(true)
        .make_in(&parent, make);
    let action = format!("make a temporary folder in `{parent}`");
    let made = made.map_err(|error| system_error(Code::Io, &action, &error))?;
    let folder = format!("{}/", made.path().display());
    add_temporary(&folder);
    Ok(folder)
}

pub fn scratch_path(scratch: &str, name: &str) -> String {
    let path = format!("{scratch}{name}");
    add_temporary(&path);
    path
}

fn write_file(path: &str, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(true).mode(mode);
    options.open(path)?.write_all(bytes)
}

pub fn write_scratch_file(scratch: &str, name: &str, bytes: &[u8]) -> Fallible<String> {
    let path = scratch_path(scratch, name);
    write_file(&path, bytes, PLAIN)
        .map_err(|error| system_error(Code::Io, &format!("write `{path}`"), &error))?;
    Ok(path)
}

pub fn read_file(path: &str) -> Fallible<Vec<u8>> {
    fs::read(path).map_err(|error| system_error(Code::Io, &format!("read `{path}`"), &error))
}

/// Refuses an output that would replace one of `inputs`, or any llrl source.
pub fn protect_inputs(output: &str, inputs: &[String]) -> Fallible<()> {
    let Some(real) = real_path(output) else {
        return Ok(());
    };
    let is_output = |input: &String| real_path(input).as_ref() == Some(&real);
    if real.ends_with(".llrl") || inputs.iter().any(is_output) {
        let message = format!("cannot write `{output}`: it is a source file");
        return Err(Box::new(Diagnostic::unplaced(Code::Io, message)));
    }
    Ok(())
}

fn replace_file(path: &str, bytes: &[u8], mode: u32) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return write_file(path, bytes, mode),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let real = follow_links(path);
    let draft = scratch_path(
        folder_of(&real),
        &format!(".llrl-{}.tmp", std::process::id()),
    );
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(mode);
    let mut file = options.open(&draft)?;
    file.write_all(bytes)?;
    fs::rename(draft, real)?;
    // The output must not look older than its folder, which a dependency file may list.
    _ = file.set_modified(SystemTime::now());
    Ok(())
}

/// Replaces a file in one step. A device or a pipe is written to, and a link is followed.
pub fn write_output(path: &str, bytes: &[u8], mode: u32) -> Fallible<()> {
    replace_file(path, bytes, mode)
        .map_err(|error| system_error(Code::Io, &format!("write `{path}`"), &error))
}

/// A reader that has gone, as `head` does, is no error.
pub fn write_standard_output(bytes: &[u8]) -> Fallible<()> {
    let mut output = io::stdout();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(system_error(Code::Io, "write to standard output", &error))
        }
        _ => Ok(()),
    }
}

pub fn write_standard_error(text: &str) {
    // There is nowhere left to report a failure.
    _ = io::stderr().write_all(text.as_bytes());
}
