//! Loads what `-c` names into this process, for macros.

use std::ffi::{CStr, CString, c_void};

use llrl_runtime::libc;

use super::link::run_cc;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::layout::targets::HOST_TARGET;
use crate::macros::runner::runtime_symbols;
use crate::os::files::{make_scratch_folder, real_path, write_scratch_file, write_standard_error};

/// Assembly that gives C code the runtime and the collector of this process.
fn forwarders() -> String {
    let mut source = ".section .note.GNU-stack,\"\",@progbits\n.text\n".to_string();
    for (name, address) in runtime_symbols() {
        let name = name.to_string_lossy();
        if name.starts_with("llrt_") || name.starts_with("GC_") {
            let jump = HOST_TARGET
                .far_jump
                .replace("ADDRESS", &address.to_string());
            source += &format!(".weak {name}\n{name}: {jump}\n");
        }
    }
    source
}

/// What has `cc` put all that `word` names into a shared library, which finds what it needs.
fn shared_words(word: &str) -> Vec<String> {
    let folder = word.strip_prefix("-L").and_then(real_path);
    let words = match &folder {
        Some(folder) if word != "-L" => vec![word, "-Xlinker", "-rpath", "-Xlinker", folder],
        _ if word.ends_with(".a") => vec!["-Wl,--whole-archive", word, "-Wl,--no-whole-archive"],
        _ => vec![word],
    };
    words.into_iter().map(String::from).collect()
}

/// Gives the handle of one shared library that `cc` makes of the words, unless there are none.
pub fn load_c_library(words: &[String]) -> Fallible<Option<*mut c_void>> {
    if words.is_empty() {
        return Ok(None);
    }
    let scratch = make_scratch_folder()?;
    let runtime = write_scratch_file(&scratch, "runtime.s", forwarders().as_bytes())?;
    let first = [
        "-shared",
        "-fPIC",
        "-Wl,--no-as-needed,-Bsymbolic-functions",
        &runtime,
    ];
    let mut command = first.map(String::from).to_vec();
    command.extend(words.iter().flat_map(|word| shared_words(word)));
    let (library, log) = run_cc(&scratch, &command, HOST_TARGET)?;
    write_standard_error(&log);
    let path = CString::new(library).expect("a path has no NUL");
    // SAFETY: both strings end in a NUL. What the library does when it loads is up to its author.
    unsafe {
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
        if handle.is_null() {
            let cause = CStr::from_ptr(libc::dlerror()).to_string_lossy();
            return Err(Box::new(Diagnostic::unplaced(
                Code::Link,
                cause.into_owned(),
            )));
        }
        Ok(Some(handle))
    }
}
