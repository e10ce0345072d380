//! Nested bindings with shadowing, in which every operation takes constant time.

use std::collections::HashMap;

use super::Name;

struct Entry<T> {
    name: Name,
    value: T,
    /// The index of the entry that this one hides.
    shadowed: Option<usize>,
}

pub struct Scope<T> {
    entries: Vec<Entry<T>>,
    innermost: HashMap<Name, usize>,
}

impl<T> Default for Scope<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            innermost: HashMap::new(),
        }
    }
}

impl<T> Scope<T> {
    /// The number of bindings, which `leave` can return to.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn bind(&mut self, name: Name, value: T) {
        let shadowed = self.innermost.insert(name.clone(), self.entries.len());
        self.entries.push(Entry {
            name,
            value,
            shadowed,
        });
    }

    /// Undoes the bindings made since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for entry in self.entries.drain(mark..).rev() {
            match entry.shadowed {
                Some(index) => self.innermost.insert(entry.name, index),
                None => self.innermost.remove(&entry.name),
            };
        }
    }

    pub fn find(&self, name: &str) -> Option<&T> {
        self.find_since(0, name)
    }

    /// Looks only at the bindings made since `mark`.
    pub fn find_since(&self, mark: usize, name: &str) -> Option<&T> {
        let index = *self.innermost.get(name)?;
        (index >= mark).then(|| &self.entries[index].value)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.entries.iter().map(|entry| &entry.name)
    }
}
