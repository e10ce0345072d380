//! Which types threads may share. Twin of model/sharing.llrl, which gives the rule.

use std::collections::{HashMap, HashSet};

use super::program::Program;
use super::tree::{
    Entity, EntityId, EntityKind, ModuleId, ParamId, TypeCon, TypeExpr, TypeExprForm, TypeForm,
};
use super::well_known::{WellKnown, well_known};

#[derive(Clone, Copy, Debug)]
pub enum Hazard {
    Mutable,
    Function,
    Dyn,
    /// The field at this position of the constructor holds a type that has a hazard.
    Field(EntityId, usize, TypeCon),
}

#[derive(Clone)]
pub struct Summary {
    pub hazard: Option<Hazard>,
    held: Vec<bool>,
}

impl Summary {
    fn holding_all(hazard: Option<Hazard>) -> Self {
        let held = Vec::new();
        Self { hazard, held }
    }

    pub fn holds(&self, position: usize) -> bool {
        self.held.get(position) != Some(&false)
    }
}

pub struct Sharing<'p> {
    program: &'p Program,
    own: &'p [Entity],
    summaries: HashMap<EntityId, Summary>,
    readers: HashMap<EntityId, Vec<EntityId>>,
    stale: Vec<EntityId>,
    assigned: HashMap<ModuleId, HashSet<EntityId>>,
}

impl<'p> Sharing<'p> {
    pub fn new(program: &'p Program, own: &'p [Entity]) -> Self {
        Self {
            program,
            own,
            summaries: HashMap::new(),
            readers: HashMap::new(),
            stale: Vec::new(),
            assigned: HashMap::new(),
        }
    }

    pub fn summary(&mut self, head: TypeCon) -> Summary {
        self.summary_so_far(head);
        while !self.stale.is_empty() {
            let mut done = HashSet::new();
            for id in std::mem::take(&mut self.stale) {
                if done.insert(id) {
                    self.scan_fields(id);
                }
            }
        }
        self.summary_so_far(head)
    }

    fn entities_of(&self, module: ModuleId) -> &'p [Entity] {
        let found = self.program.modules.get(module.0 as usize);
        found.map_or(self.own, |found| &found.tree.entities)
    }

    fn kind_of(&self, id: EntityId) -> &'p EntityKind {
        &self.entities_of(id.module)[id.index as usize].kind
    }

    fn summary_so_far(&mut self, head: TypeCon) -> Summary {
        let id = match head {
            TypeCon::Tuple(_) => return Summary::holding_all(None),
            TypeCon::Function(_) => return Summary::holding_all(Some(Hazard::Function)),
            TypeCon::Dyn(_) => return Summary::holding_all(Some(Hazard::Dyn)),
            TypeCon::Declared(id) => id,
        };
        if let Some(known) = self.summaries.get(&id) {
            return known.clone();
        }
        let EntityKind::Type(decl) = self.kind_of(id) else {
            return Summary::holding_all(None);
        };
        let held = vec![false; decl.params.len()];
        let role = (id.module != self.program.next_id()).then(|| well_known(self.program, id));
        match (&decl.form, role.flatten()) {
            (_, Some(WellKnown::AssumedShareable)) => return Summary { hazard: None, held },
            (_, Some(WellKnown::Box)) => return Summary::holding_all(None),
            (TypeForm::Builtin(representation), _) => {
                return Summary::holding_all(match &**representation {
                    "ptr" | "array" => Some(Hazard::Mutable),
                    "fun" => Some(Hazard::Function),
                    _ => None,
                });
            }
            _ => {}
        }
        let hazard = self.is_assigned(id).then_some(Hazard::Mutable);
        self.summaries.insert(id, Summary { hazard, held });
        self.scan_fields(id);
        self.summaries[&id].clone()
    }

    fn is_assigned(&mut self, id: EntityId) -> bool {
        let owner = |entity: &Entity| match &entity.kind {
            EntityKind::BuiltinOp { scheme, op } if op.starts_with("field.store.") => {
                match spine(spine(&scheme.body).1.get(1)?).0 {
                    TypeExprForm::Con(TypeCon::Declared(owner)) => Some(*owner),
                    _ => None,
                }
            }
            _ => None,
        };
        let entities = self.entities_of(id.module);
        let find_all = || entities.iter().filter_map(owner).collect();
        let found = self.assigned.entry(id.module).or_insert_with(find_all);
        found.contains(&id)
    }

    fn scan_fields(&mut self, owner: EntityId) {
        let mut summary = self.summaries[&owner].clone();
        let (EntityKind::Type(decl), None) = (self.kind_of(owner), summary.hazard) else {
            return;
        };
        let mut params = HashSet::new();
        summary.hazard = decl.constructors.iter().find_map(|&id| {
            let EntityKind::Constructor(constructor) = self.kind_of(id) else {
                return None;
            };
            let mut fields = constructor.fields.iter().flatten().enumerate();
            fields.find_map(|(at, it)| {
                Some(Hazard::Field(id, at, self.scan(it, owner, &mut params)?))
            })
        });
        let held = decl.params.iter().map(|it| params.contains(&it.id));
        let before = std::mem::replace(&mut summary.held, held.collect());
        if summary.hazard.is_some() || summary.held != before {
            self.stale
                .extend(self.readers.remove(&owner).unwrap_or_default());
        }
        self.summaries.insert(owner, summary);
    }

    /// Adds the parameters that the type holds, until it meets a head that has a hazard.
    fn scan(
        &mut self,
        ty: &TypeExpr,
        owner: EntityId,
        params: &mut HashSet<ParamId>,
    ) -> Option<TypeCon> {
        let (head, args) = spine(ty);
        let mut summary = Summary::holding_all(None);
        match *head {
            TypeExprForm::Con(con) => {
                summary = self.summary_so_far(con);
                if summary.hazard.is_some() {
                    return Some(con);
                }
                if let TypeCon::Declared(id) = con {
                    self.readers.entry(id).or_default().push(owner);
                }
            }
            TypeExprForm::Param(param) => _ = params.insert(param),
            _ => return None,
        }
        let mut held = (0..args.len()).filter(|&position| summary.holds(position));
        held.find_map(|position| self.scan(args[position], owner, params))
    }
}

/// The head of a type, and all its arguments.
fn spine(ty: &TypeExpr) -> (&TypeExprForm, Vec<&TypeExpr>) {
    let TypeExprForm::Apply(applied, last) = &ty.form else {
        return (&ty.form, Vec::new());
    };
    let (head, mut args) = spine(applied);
    args.extend(last);
    (head, args)
}
