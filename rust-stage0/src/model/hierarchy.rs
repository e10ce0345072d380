//! A class with all its superclasses. Their methods, in this order, make the table of a `Dyn`.

use std::collections::{HashSet, VecDeque};

use super::tree::{Class, Entity, EntityId, EntityKind};

pub struct Ancestor<'p> {
    pub id: EntityId,
    pub class: &'p Class,
    /// The position of a subclass in the hierarchy, and that of this among its superclasses.
    pub via: Option<(usize, usize)>,
}

/// Breadth first from `root`, and each class once. Faulty classes are left out.
pub fn hierarchy<'p>(root: EntityId, entity: impl Fn(EntityId) -> &'p Entity) -> Vec<Ancestor<'p>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = VecDeque::from([(root, None)]);
    while let Some((id, via)) = waiting.pop_front() {
        if seen.insert(id)
            && let EntityKind::Class(class) = &entity(id).kind
        {
            for (index, superclass) in class.superclasses.iter().enumerate() {
                waiting.push_back((superclass.class, Some((found.len(), index))));
            }
            found.push(Ancestor { id, class, via });
        }
    }
    found
}
