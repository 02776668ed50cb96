//! Properties that remember which command wrote each part of their value.

use kiln_base::{HashMap, Str};
use kiln_cmake_base::{Trace, list, truth};
use smallvec::{SmallVec, smallvec};

/// A value made of entries with `;` between them. An entry is what one command added, and may itself be a list.
#[derive(Clone, Debug, Default)]
pub struct Property {
    value: Str,
    /// Where each entry starts in `value`.
    origins: SmallVec<[(u32, Trace); 1]>,
}

impl Property {
    pub fn new(value: Str, origin: &Trace) -> Property {
        Property { value, origins: smallvec![(0, origin.clone())] }
    }

    pub fn value(&self) -> &Str {
        &self.value
    }

    pub fn entries(&self) -> impl Iterator<Item = (Str, &Trace)> {
        let ends = self.origins.iter().skip(1).map(|(start, _)| *start as usize - 1).chain([self.value.len()]);
        self.origins.iter().zip(ends).map(|((start, origin), end)| (self.value.slice(*start as usize..end), origin))
    }

    fn push(&mut self, entry: &Str, origin: &Trace) {
        if self.value.is_empty() {
            *self = Property::new(entry.clone(), origin);
        } else {
            self.origins.push((self.value.len() as u32 + 1, origin.clone()));
            list::append(&mut self.value, entry);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Properties(HashMap<Str, Property>);

impl Properties {
    pub fn property(&self, name: impl AsRef<[u8]>) -> Option<&Property> {
        self.0.get(name.as_ref())
    }

    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&Str> {
        self.property(name).map(Property::value)
    }

    pub fn is_on(&self, name: impl AsRef<[u8]>) -> bool {
        self.get(name).is_some_and(|value| truth::is_on(value))
    }

    /// The property's entries with their origins; none when it is unset.
    pub fn entries(&self, name: impl AsRef<[u8]>) -> impl Iterator<Item = (Str, &Trace)> {
        self.property(name).into_iter().flat_map(Property::entries)
    }

    /// The names of all properties, in no order.
    pub fn names(&self) -> impl Iterator<Item = &Str> {
        self.0.keys()
    }

    /// Every property, sorted by name.
    pub fn sorted(&self) -> Vec<(&Str, &Property)> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_unstable_by_key(|(name, _)| *name);
        all
    }

    pub fn set(&mut self, name: impl Into<Str>, value: impl Into<Str>, origin: &Trace) {
        self.insert(name.into(), Property::new(value.into(), origin));
    }

    pub fn insert(&mut self, name: Str, property: Property) {
        self.0.insert(name, property);
    }

    pub fn remove(&mut self, name: impl AsRef<[u8]>) {
        self.0.remove(name.as_ref());
    }

    /// Adds an entry at the end. An empty one changes nothing.
    pub fn append(&mut self, name: impl Into<Str>, entry: &Str, origin: &Trace) {
        if !entry.is_empty() {
            self.0.entry(name.into()).or_default().push(entry, origin);
        }
    }

    /// Adds an entry at the start. An empty one changes nothing.
    pub fn prepend(&mut self, name: impl Into<Str>, entry: &Str, origin: &Trace) {
        if !entry.is_empty() {
            let property = self.0.entry(name.into()).or_default();
            let old = std::mem::replace(property, Property::new(entry.clone(), origin));
            old.entries().filter(|(entry, _)| !entry.is_empty()).for_each(|(entry, at)| property.push(&entry, at));
        }
    }

    /// Lengthens the last entry.
    pub fn append_string(&mut self, name: impl Into<Str>, text: &Str, origin: &Trace) {
        if !text.is_empty() {
            self.0.entry(name.into()).or_insert_with(|| Property::new(Str::EMPTY, origin)).value.push(text);
        }
    }
}
