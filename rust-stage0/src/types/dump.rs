//! The `types` dump: a line for each declaration of a module, with its scheme.

use crate::model::print::Printer;
use crate::model::program::Program;
use crate::model::tree::{EntityId, EntityKind, Manner};
use crate::model::typing::{EntityType, Given, Param};

fn keyword(kind: &EntityKind) -> &'static str {
    match kind {
        EntityKind::Function(function) if function.manner == Manner::Monomorphic => "define",
        EntityKind::Function(_) => "function",
        EntityKind::Macro(_) => "macro",
        EntityKind::CFunction { .. } => "c-function",
        EntityKind::BuiltinOp { .. } => "builtin-op",
        EntityKind::Type(_) => "type",
        EntityKind::Alias(_) => "type-alias",
        EntityKind::Constructor(_) => "constructor",
        EntityKind::Class(_) => "class",
        EntityKind::Method { .. } => "method",
        EntityKind::Instance(_) => "instance",
        EntityKind::Invalid => "invalid",
    }
}

pub fn dump_declaration(program: &Program, id: EntityId) -> String {
    let entity = program.entity(id);
    let (name, entity_type) = (&*entity.name, program.entity_type(id));
    let params: &[Param] = match entity_type {
        EntityType::Value(scheme) => &scheme.params,
        EntityType::Type(params) => params,
        EntityType::Class(class) => &class.params,
        EntityType::Instance(instance) => &instance.params,
        EntityType::Invalid => &[],
    };
    let printer = Printer {
        entity_name: &|id| program.entity(id).name.to_string(),
        param_name: &|id| {
            let param = params.iter().find(|param| param.id == id);
            param.map_or("_", |param| &param.name).into()
        },
        limit: usize::MAX,
    };
    let qualify = |body: String, givens: &[Given]| {
        let context: Vec<_> = givens.iter().map(|it| it.constraint.clone()).collect();
        printer.qualify(params, &body, &context)
    };
    let rest = match entity_type {
        EntityType::Value(it) => {
            format!(
                "{name} {{{}}}",
                qualify(printer.print_type(&it.body), &it.givens)
            )
        }
        EntityType::Type(_) => printer.print_head(name, params),
        EntityType::Class(it) => printer.print_class(name, it, entity.kind.dependencies()),
        EntityType::Instance(it) => {
            format!(
                "{name} {}",
                qualify(printer.print_constraint(&it.head), &it.givens)
            )
        }
        EntityType::Invalid => format!("{name} {{_}}"),
    };
    format!("({} {rest})", keyword(&entity.kind))
}
