//! The modules that have been analysed so far.

use crate::base::Name;
use crate::base::span::{FileId, Sources};
use crate::resolve::tree::{Entity, EntityId, ModuleId, Tree};
use crate::types::typing::{EntityType, Typing};

#[derive(Debug)]
pub struct Module {
    /// The logical path, such as `~/app/main`, `std/prelude` or `builtin`.
    pub path: Name,
    pub file: FileId,
    pub tree: Tree,
    pub typing: Typing,
}

#[derive(Debug, Default)]
pub struct Program {
    pub sources: Sources,
    /// In the order of initialisation: each module comes after all that it imports. `builtin` is
    /// the first.
    pub modules: Vec<Module>,
}

impl Program {
    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0 as usize]
    }

    pub fn entity(&self, id: EntityId) -> &Entity {
        &self.module(id.module).tree.entities[id.index as usize]
    }

    pub fn entity_type(&self, id: EntityId) -> &EntityType {
        &self.module(id.module).typing.entities[id.index as usize]
    }
}
