//! Finds the runtime that a program is linked with. The twin has the reasons.

use super::options::Options;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::os::files::{exists, folder_of, read_file, real_path};

/// The file beside the compiler, if the build takes its runtime from there. It may not exist.
pub fn runtime_file(options: &Options) -> Option<String> {
    (options.runtime.is_none() && !options.target.is_host()).then(|| {
        let compiler = real_path("/proc/self/exe").unwrap_or_default();
        let prefix = folder_of(folder_of(&compiler).trim_end_matches('/'));
        format!("{prefix}lib/llrl-{}/libllrt.a", options.target.name)
    })
}

/// The target of an archive and the hash of its sources, as `runtime/build.rs` wrote them.
fn origin(archive: &[u8]) -> Option<(&str, &str)> {
    const MARK: &[u8] = b"llrlfrom ";
    let start = archive.windows(MARK.len()).position(|it| it == MARK)? + MARK.len();
    let line = archive[start..].split(|&byte| byte == b'\n').next()?;
    str::from_utf8(line).ok()?.split_once(' ')
}

pub fn find_runtime(options: &Options) -> Fallible<Vec<u8>> {
    let name = options.target.name;
    if let Some(path) = runtime_file(options) {
        return read_installed(&path, name);
    }
    let archive = options.runtime.as_deref().unwrap_or(llrl_runtime::ARCHIVE);
    match origin(archive) {
        Some((other, _)) if other != name => {
            let message = format!("the runtime is for {other}, not for {name}");
            Err(Diagnostic::unplaced(Code::Link, message).into())
        }
        _ => Ok(archive.to_vec()),
    }
}

fn read_installed(path: &str, name: &str) -> Fallible<Vec<u8>> {
    let refuse = |problem| {
        let command = format!("cargo xtask install --prefix DIR --with-target {name}");
        let error = Diagnostic::unplaced(Code::Link, format!("the runtime for {name} {problem}"))
            .with_note(format!("its place is `{path}`"))
            .with_help(format!("in llrl's sources, run `{command}`"));
        Err(error.into())
    };
    if !exists(path) {
        return refuse("is not installed");
    }
    let archive = read_file(path)?;
    let wanted = origin(llrl_runtime::ARCHIVE).map(|(_, hash)| (name, hash));
    match origin(&archive) == wanted {
        true => Ok(archive),
        false => refuse("does not belong to this compiler"),
    }
}
