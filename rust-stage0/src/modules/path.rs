//! Module paths. The canonical path of a module is `builtin`, or a package and at least one part.

use crate::base::Name;

pub const BUILTIN: &str = "builtin";
pub const PRELUDE: &str = "std/prelude";
pub const CURRENT_PACKAGE: &str = "~";

/// Whether `name` may be a part of a path, or name a package other than the current one.
pub fn is_package_name(name: &str) -> bool {
    !matches!(name, "" | "." | ".." | "~") && !name.contains(['/', '\0'])
}

/// The package of a canonical path, and the rest.
pub fn split_package(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

/// The canonical form of a path that is written in `importer`, if it is valid.
pub fn canonical_path(written: &str, importer: &str) -> Option<Name> {
    let (package, rest) = written.split_once('/').unwrap_or((written, "prelude"));
    let package = match package {
        CURRENT_PACKAGE => split_package(importer).0,
        _ if is_package_name(package) => package,
        _ => return None,
    };
    if package == BUILTIN && rest == "prelude" {
        return Some(BUILTIN.into());
    }
    rest.split('/')
        .all(is_package_name)
        .then(|| format!("{package}/{rest}").into())
}
