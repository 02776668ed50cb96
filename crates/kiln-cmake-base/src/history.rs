//! The values that variables had at chosen moments.
//!
//! The generator reads each directory's variables as they stood at its end. Keeping only the changes between
//! moments makes that cost what the scripts changed, not directories times variables.

use kiln_base::{HashMap, Str};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u32);

#[derive(Debug, Default)]
pub struct History {
    changes: HashMap<Str, Vec<(Moment, Option<Str>)>>,
    now: Moment,
}

impl History {
    /// Starts a moment at which the given variables have these values and all others are as before.
    pub fn record<'a>(&mut self, values: impl Iterator<Item = (&'a [u8], Option<&'a Str>)>) -> Moment {
        self.now.0 += 1;
        for (name, value) in values {
            match self.changes.get_mut(name) {
                Some(changes) if changes.last().is_some_and(|(_, last)| last.as_ref() == value) => {}
                Some(changes) => changes.push((self.now, value.cloned())),
                None if value.is_none() => {}
                None => drop(self.changes.insert(name.into(), vec![(self.now, value.cloned())])),
            }
        }
        self.now
    }

    pub fn get(&self, name: &[u8], moment: Moment) -> Option<&Str> {
        let changes = self.changes.get(name)?;
        changes[..changes.partition_point(|(when, _)| *when <= moment)].last()?.1.as_ref()
    }

    /// The names that were defined at `moment`, in no order.
    pub fn names(&self, moment: Moment) -> impl Iterator<Item = &Str> {
        self.changes.keys().filter(move |name| self.get(name, moment).is_some())
    }
}
