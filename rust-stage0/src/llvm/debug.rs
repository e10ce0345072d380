//! The line tables of `-g`. Files go by their logical paths.

use crate::lower::dump::quoted_bytes;
use crate::lower::ir::Function;
use crate::model::program::Program;
use crate::specialize::op::{Place, logical_file};

/// The records of functions follow those of the unit.
pub const FIRST_SCOPE: usize = 3;

pub const UNIT_RECORDS: &str = "\
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, producer: \"llrl\", \
emissionKind: FullDebug, file: !DIFile(filename: \"llrl\", directory: \"\"))
!1 = !{i32 2, !\"Debug Info Version\", i32 3}
!2 = !{i32 7, !\"Dwarf Version\", i32 4}
";

pub fn file_record(program: &Program, place: Place) -> String {
    let name = quoted_bytes(logical_file(&program.module(place.module).path).as_bytes());
    format!("!DIFile(filename: {name}, directory: \"\")")
}

pub fn function_record(program: &Program, function: &Function, scope: usize) -> String {
    let name = quoted_bytes(function.symbol.as_bytes());
    let (file, line) = (file_record(program, function.place), function.place.line);
    format!(
        "!{scope} = distinct !DISubprogram(name: {name}, file: {file}, line: {line}, \
         scopeLine: {line}, type: !DISubroutineType(types: !{{}}), \
         spFlags: DISPFlagDefinition, unit: !0)\n"
    )
}

/// What ends an instruction at `place`.
pub fn location(program: &Program, function: &Function, scope: usize, place: Place) -> String {
    let mut scope = format!("!{scope}");
    if place.module != function.place.module {
        let file = file_record(program, place);
        scope = format!("!DILexicalBlockFile(scope: {scope}, file: {file}, discriminator: 0)");
    }
    format!(", !dbg !DILocation(line: {}, scope: {scope})", place.line)
}
