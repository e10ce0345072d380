//! `repro`.

use crate::{COMPILER, Sandbox, with_hook};

#[test]
fn repro_passes_a_compiler_that_ignores_its_surroundings() {
    Sandbox::new(COMPILER)
        .build("repro")
        .ends(0, &["reproduced"]);
}

#[test]
fn repro_catches_each_leak_of_the_surroundings() {
    for leak in [
        "$PWD",
        "$HOME",
        "$(umask)",
        "$(stat -c %Y \"$entry\")",
        "$jobs",
        "$(echo $(ls -U llrl-src/std))",
    ] {
        let compiler = with_hook("before", &format!("generator={leak}"))
            .replace("    -o)", "    -j*) jobs=$1 ;;\n    -o)");
        let tree = Sandbox::new(&compiler);
        tree.script("bin/llrl0", &compiler);
        for name in 'a'..='p' {
            tree.write(&format!("llrl-src/std/{name}.llrl"), "");
        }
        tree.build("repro")
            .ends(1, &["fixpoint verified", "mismatch: stage 1 differs"]);
    }
}

/// Its hash is in each archive and in the list of releases.
#[test]
fn repro_catches_a_leak_into_the_compiler_that_chibi_builds() {
    let leak = r##"case $output in */default-path/llrl*) echo "# $PWD" >> $output ;; esac"##;
    Sandbox::new(&with_hook("after", leak)).build("repro").ends(
        1,
        &["fixpoint verified", "mismatch: chibi's compiler differs"],
    );
}
