//! The declarations of std that decide layouts. Twin of model/well_known.llrl, which explains them.

use super::program::Program;
use super::tree::EntityId;

#[derive(Clone, Copy, PartialEq)]
pub enum WellKnown {
    Header,
    RevealsLayout,
    Option,
}

/// Whether it is of std or `builtin`.
pub fn in_library(program: &Program, id: EntityId) -> bool {
    let path = &*program.module(id.module).path;
    path == "builtin" || path.starts_with("std/")
}

pub fn well_known(program: &Program, id: EntityId) -> Option<WellKnown> {
    match (&*program.module(id.module).path, &*program.entity(id).name) {
        ("std/hash-map", "<Header>") => Some(WellKnown::Header),
        ("std/vector", "<Header>") => Some(WellKnown::Header),
        ("std/array", "array/bytearray") => Some(WellKnown::RevealsLayout),
        ("std/array", "array/unsafe-temporary-bytearray") => Some(WellKnown::RevealsLayout),
        ("std/memory", _) => Some(WellKnown::RevealsLayout),
        ("builtin", "Option") => Some(WellKnown::Option),
        _ => None,
    }
}
