//! The modules that have been analysed so far.

use std::collections::HashMap;

use crate::base::Name;
use crate::base::hash::stable_hash;
use crate::base::span::{FileId, Sources};
use crate::model::tree::{Entity, EntityId, ModuleId, Tree};
use crate::model::typing::{EntityType, Typing};
use crate::read::sexp::CapturedUse;

#[derive(Debug)]
pub struct Module {
    /// The logical path, such as `~/app/main`, `std/prelude` or `builtin`.
    pub path: Name,
    pub file: FileId,
    pub tree: Tree,
    pub typing: Typing,
    /// The instances that it exports, each with its class.
    pub instances: Vec<(EntityId, EntityId)>,
}

#[derive(Debug, Default)]
pub struct Program {
    pub sources: Sources,
    /// In the order of initialisation: each module comes after all that it imports. `builtin` is
    /// the first.
    pub modules: Vec<Module>,
    /// The modules by the hash of their path, as captured uses know them.
    pub by_hash: HashMap<u64, ModuleId>,
    /// With `-g`, the name of each other package, and the way to it from the root of the current one.
    pub package_folders: Vec<(String, String)>,
}

impl Program {
    /// The id that the next module will have.
    pub fn next_id(&self) -> ModuleId {
        ModuleId(self.modules.len() as u32)
    }

    pub fn add_module(&mut self, module: Module) {
        self.by_hash
            .insert(stable_hash(module.path.as_bytes()), self.next_id());
        self.modules.push(module);
    }

    /// `None` if the use is of a local name, or was forged.
    pub fn captured_entity(&self, captured: CapturedUse) -> Option<EntityId> {
        let module = *self.by_hash.get(&captured.module)?;
        let index = captured.index as u32;
        let exists = captured.index < self.module(module).tree.entities.len() as u64;
        exists.then_some(EntityId { module, index })
    }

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
