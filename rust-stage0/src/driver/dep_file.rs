//! The dependency file, in the syntax that Make and Ninja share.

use std::collections::HashSet;

use crate::base::diagnostic::{Checked, Code, Diagnostic};

fn escape_path(path: &str) -> Checked<String> {
    if path.contains(['\n', '\r']) {
        let message = "a dependency file cannot name a path that has a line break";
        return Err(Box::new(Diagnostic::unplaced(Code::Io, message)));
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
pub fn print_dependencies(target: &str, inputs: &[String]) -> Checked<String> {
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
