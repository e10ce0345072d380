//! The declarations of std that stage 0 knows. Twin of model/well_known.llrl, which explains them.

use super::program::Program;
use super::tree::{EntityId, ModuleId};

#[derive(Clone, Copy, PartialEq)]
pub enum WellKnown {
    Header,
    RevealsLayout,
    Cell,
    Box,
    AssumedShareable,
    Pointer,
    Array,
    Vector,
    HashMap,
    OrdMap,
    Display,
    DebugDisplay,
    Store,
    Option,
    ArrayPattern,
    StringPattern,
    VectorPattern,
    FromError,
    Error,
    TestError,
    Dyn,
    Pack,
    PackedAsText,
}

/// Whether it is of std or `builtin`.
pub fn in_library(program: &Program, id: EntityId) -> bool {
    let path = &*program.module(id.module).path;
    path == "builtin" || path.starts_with("std/")
}

/// `None` if the program has not loaded that module.
pub fn library_entity(program: &Program, path: &str, name: &str) -> Option<EntityId> {
    let module = program.modules.iter().position(|it| &*it.path == path)?;
    let entities = &program.modules[module].tree.entities;
    Some(EntityId {
        module: ModuleId(module as u32),
        index: entities.iter().position(|it| &*it.name == name)? as u32,
    })
}

pub fn well_known(program: &Program, id: EntityId) -> Option<WellKnown> {
    match (&*program.module(id.module).path, &*program.entity(id).name) {
        ("std/hash-map", "<Header>") => Some(WellKnown::Header),
        ("std/vector", "<Header>") => Some(WellKnown::Header),
        ("std/ref", "Ref") => Some(WellKnown::Cell),
        ("std/box", "Box") => Some(WellKnown::Box),
        ("std/memory", "Ptr") => Some(WellKnown::Pointer),
        ("std/array", "Array") => Some(WellKnown::Array),
        ("std/vector", "Vector") => Some(WellKnown::Vector),
        ("std/hash-map", "HashMap") => Some(WellKnown::HashMap),
        ("std/persistent/hash-map", "HashMap") => Some(WellKnown::HashMap),
        ("std/ord-map", "OrdMap") => Some(WellKnown::OrdMap),
        ("std/persistent/ord-map", "OrdMap") => Some(WellKnown::OrdMap),
        ("std/display", "Display") => Some(WellKnown::Display),
        ("std/debug", "DebugDisplay") => Some(WellKnown::DebugDisplay),
        ("std/access", "Store") => Some(WellKnown::Store),
        ("std/array", "array/bytearray") => Some(WellKnown::RevealsLayout),
        ("std/array", "array/unsafe-temporary-bytearray") => Some(WellKnown::RevealsLayout),
        ("std/memory", _) => Some(WellKnown::RevealsLayout),
        ("std/array", "array") => Some(WellKnown::ArrayPattern),
        ("std/string", "string") => Some(WellKnown::StringPattern),
        ("std/vector", "vector") => Some(WellKnown::VectorPattern),
        ("builtin", "Option") => Some(WellKnown::Option),
        ("std/internal/from-error", "FromError") => Some(WellKnown::FromError),
        ("std/error", "Error") => Some(WellKnown::Error),
        ("std/internal/test-run", "Debugged") => Some(WellKnown::TestError),
        ("std/dyn", "Dyn") => Some(WellKnown::Dyn),
        ("std/dyn", "Pack") => Some(WellKnown::Pack),
        ("std/display", "display!") => Some(WellKnown::PackedAsText),
        ("std/debug", "debug-display!") => Some(WellKnown::PackedAsText),
        ("std/share", "Shared") => Some(WellKnown::AssumedShareable),
        ("std/share", "AssumeShared") => Some(WellKnown::AssumedShareable),
        _ => None,
    }
}

pub fn is_pattern_head(program: &Program, id: EntityId) -> bool {
    use WellKnown::{ArrayPattern, StringPattern, VectorPattern};
    matches!(
        well_known(program, id),
        Some(ArrayPattern | StringPattern | VectorPattern)
    )
}
