//! The dependency file, in the syntax that Make and Ninja share.

use std::collections::HashSet;

use super::link::run_cc;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::layout::targets::Target;
use crate::os::files::{exists, folder_of, follow_links, make_scratch_folder, read_file};

/// What changes when a missing file appears: the nearest folder on its way that exists.
pub fn witness(missing: &str) -> String {
    let mut path = follow_links(missing);
    while !path.is_empty() && !exists(&path) {
        path = folder_of(&path).trim_end_matches('/').to_string();
    }
    match &*path {
        "" if missing.starts_with('/') => "/".into(),
        "" => ".".into(),
        _ => path,
    }
}

fn is_c_source(word: &str) -> bool {
    let extensions = [".c", ".cc", ".cpp", ".cxx", ".S"];
    extensions.iter().any(|it| word.ends_with(it)) && exists(word)
}

/// The headers, other than the system's, that the C files among the words for `cc` include.
pub fn included_headers(link_words: &[String], target: &Target) -> Fallible<Vec<String>> {
    let (sources, mut words): (Vec<_>, Vec<_>) =
        link_words.iter().cloned().partition(|it| is_c_source(it));
    words.extend(["-MM", "-MT", "target", "-w"].map(String::from));
    let mut headers = Vec::new();
    for source in sources {
        let (rule, _) = run_cc(
            &make_scratch_folder()?,
            &[&words, &[source][..]].concat(),
            target,
        )?;
        let rule = String::from_utf8_lossy(&read_file(&rule)?).replace("\\\n", "");
        // No path holds a NUL, so that can stand for an escaped space.
        let rule = rule.replace("\\ ", "\0").replace("\\#", "#");
        let rule = rule.replace("$$", "$").replace('\n', " ");
        let paths = rule.split(' ').skip(1).filter(|path| !path.is_empty());
        headers.extend(paths.map(|path| path.replace('\0', " ")));
    }
    Ok(headers)
}

fn refuse(path: &str, what: &str) -> Fallible<String> {
    let message = format!("a dependency file cannot name a path that has {what}");
    let note = format!("the path is `{path}`");
    Err(Diagnostic::unplaced(Code::Io, message)
        .with_note(note)
        .into())
}

/// Refuses what Make reads as syntax, where no escape also suits Ninja.
fn escape_path(path: &str) -> Fallible<String> {
    if path.contains(['\n', '\r']) {
        return refuse(path, "a line break");
    }
    if path.contains(['=', ';', '|']) {
        return refuse(path, "`=`, `;` or `|`");
    }
    if path.ends_with(['\\', ')']) {
        return refuse(path, "`\\` or `)` at its end");
    }
    let mut text = String::new();
    let mut backslashes = 0;
    for letter in path.chars() {
        match letter {
            ' ' | '\t' | '#' | ':' => text += &"\\".repeat(backslashes + 1),
            '$' => text.push('$'),
            _ => {}
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
        text.push(letter);
    }
    Ok(text)
}

/// Each input also gets an empty rule, so that Make goes on when one has been deleted.
pub fn print_dependencies(target: &str, inputs: &[String]) -> Fallible<String> {
    if target.contains('%') {
        return refuse(target, "`%` as its target");
    }
    let mut rule = escape_path(target)? + ":";
    let mut empty_rules = String::new();
    let mut seen = HashSet::new();
    for input in inputs.iter().filter(|&input| seen.insert(input)) {
        let input = escape_path(input)?;
        rule += &format!(" \\\n  {input}");
        empty_rules += &format!("\n{input}:\n");
    }
    Ok(rule + "\n" + &empty_rules)
}
