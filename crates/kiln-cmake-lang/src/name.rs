//! Names of variables and commands, interned so that a lookup is an index.

use std::cell::RefCell;

use kiln_base::{HashMap, Str};

/// Valid on the thread that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

#[derive(Default)]
struct Table {
    ids: HashMap<&'static [u8], Name>,
    texts: Vec<&'static [u8]>,
}

// Never dropped: the names are needed until the process ends, and freeing them would only delay that.
thread_local!(static TABLE: &'static RefCell<Table> = Box::leak(Box::default()));

impl Name {
    pub fn new(text: &[u8]) -> Name {
        Name::existing(text).unwrap_or_else(|| {
            TABLE.with(|table| {
                let (mut table, text) = (table.borrow_mut(), &*Box::leak(Box::from(text)));
                let name = Name(table.texts.len() as u32);
                table.texts.push(text);
                table.ids.insert(text, name);
                name
            })
        })
    }

    fn existing(text: &[u8]) -> Option<Name> {
        TABLE.with(|table| table.borrow().ids.get(text).copied())
    }

    pub fn text(self) -> &'static [u8] {
        TABLE.with(|table| table.borrow().texts[self.index()])
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn from_index(index: usize) -> Name {
        Name(index as u32)
    }
}

/// A [`Name`] for a literal, interned once. For hot paths; elsewhere pass the text.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        thread_local!(static NAME: $crate::Name = $crate::Name::new($text.as_bytes()));
        NAME.with(|name| *name)
    }};
}

/// A variable's name, interned or as text.
pub trait Key {
    fn intern(self) -> Name;
    /// `None` when nothing has ever had this name.
    fn find(self) -> Option<Name>;
}

impl Key for Name {
    #[inline]
    fn intern(self) -> Name {
        self
    }

    #[inline]
    fn find(self) -> Option<Name> {
        Some(self)
    }
}

impl<T: AsRef<[u8]> + ?Sized> Key for &T {
    #[inline]
    fn intern(self) -> Name {
        Name::new(self.as_ref())
    }

    #[inline]
    fn find(self) -> Option<Name> {
        Name::existing(self.as_ref())
    }
}

impl Key for Str {
    fn intern(self) -> Name {
        Name::new(&self)
    }

    fn find(self) -> Option<Name> {
        Name::existing(&self)
    }
}
