//! Variables for a debugger, with `-g` and no `-O`. Each has a slot of its own.

use std::rc::Rc;

use super::debug::file_record;
use super::globals::Globals;
use super::printer::Printer;
use crate::layout::debug_type::{DebugType, Encoding, Slot};
use crate::lower::dump::quoted_bytes;
use crate::specialize::op::Named;

fn type_record(ty: &Rc<DebugType>, globals: &mut Globals) -> usize {
    if let Some(&known) = globals.types.get(ty) {
        return known;
    }
    let quoted = |name: &str| quoted_bytes(name.as_bytes());
    let composite = |sort: &str, name, size: u64, elements: Vec<String>| {
        let (name, size, elements) = (quoted(name), 8 * size, elements.join(", "));
        format!("!DICompositeType({sort}, name: {name}, size: {size}, elements: !{{{elements}}})")
    };
    let contents = match &**ty {
        DebugType::Number(name, size, encoding) => {
            let (name, size, encoding) = (quoted(name), 8 * size, *encoding as u8);
            format!("!DIBasicType(name: {name}, size: {size}, encoding: {encoding})")
        }
        DebugType::Enumeration(name, size, names) => {
            let enumerator = |(value, name): (usize, &String)| {
                let name = quoted(name);
                format!("!DIEnumerator(name: {name}, value: {value}, isUnsigned: true)")
            };
            let elements = names.iter().enumerate().map(enumerator).collect();
            let base = DebugType::Number("tag".into(), *size, Encoding::Unsigned);
            let base = type_record(&base.into(), globals);
            let sort = format!("tag: DW_TAG_enumeration_type, baseType: !{base}");
            composite(&sort, name, *size, elements)
        }
        DebugType::Struct(name, size, slots) => {
            let member = |slot: &Slot| {
                let (name, ty) = (quoted(&slot.name), type_record(&slot.ty, globals));
                let rest = format!("baseType: !{ty}, offset: {}", 8 * slot.offset);
                format!("!DIDerivedType(tag: DW_TAG_member, name: {name}, {rest})")
            };
            let members = slots.iter().map(member).collect();
            composite("tag: DW_TAG_structure_type", name, *size, members)
        }
        DebugType::Pointer(target) => {
            let target = type_record(target, globals);
            format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{target}, size: 64)")
        }
    };
    let number = globals.record(&contents);
    globals.types.insert(ty.clone(), number);
    number
}

impl Printer<'_> {
    pub fn enter_scope(&mut self, scope: u32) {
        self.scope = self.scopes[&scope];
    }

    pub fn declare_variable(&mut self, named: &Named, slot: &str, line: u32) {
        let file = file_record(self.build.program, self.function.place);
        let mut argument = String::new();
        if named.is_parameter {
            self.parameter_count += 1;
            argument = format!(", arg: {}", self.parameter_count);
        } else {
            let outer = self.scopes[&named.outer];
            let block = format!("distinct !DILexicalBlock(scope: !{outer}, file: {file})");
            self.scopes
                .insert(named.scope, self.code.globals.record(&block));
        }
        let name = quoted_bytes(named.name.as_bytes());
        let place = format!("line: {line}, scope: !{}", self.scopes[&named.scope]);
        let ty = type_record(&named.ty, self.code.globals);
        self.code.text += &format!(
            "    #dbg_declare(ptr {slot}, !DILocalVariable(name: {name}{argument}, file: {file}, \
             {place}, type: !{ty}), !DIExpression(), !DILocation({place}))\n"
        );
    }
}
