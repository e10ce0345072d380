//! The line tables of `-g`. The twin has the reasons.

use crate::lower::dump::quoted_bytes;
use crate::lower::ir::Function;
use crate::model::program::Program;
use crate::model::tree::ModuleId;
use crate::specialize::callee::is_in_std;
use crate::specialize::op::{Place, debugger_file};

pub const FIRST_SCOPE: usize = 3;

pub fn users_modules(program: &Program) -> Vec<ModuleId> {
    let after_builtin = (1..program.next_id().0).map(ModuleId);
    after_builtin
        .filter(|&id| !is_in_std(program, id))
        .collect()
}

pub fn unit_records(modules: &[ModuleId], program: &Program) -> String {
    let imported = |&module: &ModuleId| {
        let name = quoted_bytes(program.module(module).path.as_bytes());
        let file = file_record(program, Place { module, line: 1 });
        format!(
            "!DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, \
             entity: !DIModule(scope: !0, name: {name}), file: {file}, line: 1)"
        )
    };
    let imports = Vec::from_iter(modules.iter().map(imported)).join(", ");
    format!(
        "!llvm.dbg.cu = !{{!0}}\n\
         !llvm.module.flags = !{{!1, !2}}\n\
         !0 = distinct !DICompileUnit(language: DW_LANG_C99, producer: \"llrl\", \
         emissionKind: FullDebug, file: !DIFile(filename: \"llrl\", directory: \"\"), \
         imports: !{{{imports}}})\n\
         !1 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n\
         !2 = !{{i32 7, !\"Dwarf Version\", i32 4}}\n"
    )
}

pub fn file_record(program: &Program, place: Place) -> String {
    let name = quoted_bytes(debugger_file(place, program).as_bytes());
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

pub fn location(program: &Program, function: &Function, scope: usize, place: Place) -> String {
    let mut scope = format!("!{scope}");
    if place.module != function.place.module {
        let file = file_record(program, place);
        scope = format!("!DILexicalBlockFile(scope: {scope}, file: {file}, discriminator: 0)");
    }
    format!(", !dbg !DILocation(line: {}, scope: {scope})", place.line)
}
