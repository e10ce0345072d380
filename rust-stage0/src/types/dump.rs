//! The `types` dump: a line for each declaration of a module, with its scheme.

use std::rc::Rc;

use super::context::{Checker, Goal};
use crate::modules::program::Program;
use crate::resolve::tree::{EntityId, EntityKind, ModuleId, Tree};

fn keyword(kind: &EntityKind) -> &'static str {
    match kind {
        EntityKind::Function(_) => "function",
        EntityKind::Macro(_) => "macro",
        EntityKind::CFunction { .. } => "c-function",
        EntityKind::BuiltinOp { .. } => "builtin-op",
        EntityKind::Type(_) => "type",
        EntityKind::Constructor(_) => "constructor",
        EntityKind::Class(_) => "class",
        EntityKind::Method { .. } => "method",
        EntityKind::Instance(_) => "instance",
        EntityKind::Invalid => "invalid",
    }
}

pub fn dump_types(program: &Program, module: ModuleId) -> String {
    // The schemes are printed as an empty module after the last would see them.
    let (empty, next) = (Tree::default(), ModuleId(program.modules.len() as u32));
    let mut checker = Checker::new(program, next, &empty);
    let mut out = String::new();
    for (entity, index) in program.module(module).tree.entities.iter().zip(0..) {
        let poly = checker.declaration(EntityId { module, index });
        out.push_str(&format!("({} ", keyword(&entity.kind)));
        match &entity.kind {
            EntityKind::Type(_) | EntityKind::Class(_) => {
                out.push_str(&format!("({}", entity.name));
                checker.write_params(&mut out, &poly.params);
                out.push(')');
                checker.write_where(&mut out, usize::MAX, &poly);
            }
            EntityKind::Instance(instance) => {
                out.push_str(&format!("{} ", entity.name));
                checker.write_forall(&mut out, &poly);
                let (class, args) = (instance.head.class, Rc::clone(&poly.head));
                checker.write_goal(&mut out, usize::MAX, &Goal { class, args });
                checker.write_where(&mut out, usize::MAX, &poly);
            }
            _ => {
                out.push_str(&format!("{} ", entity.name));
                checker.write_scheme(&mut out, usize::MAX, &poly);
            }
        }
        out.push_str(")\n");
    }
    out
}
