//! Normal variables: one slot per name, and per scope a log of what to undo, so that a call copies nothing.

use kiln_base::Str;
use kiln_cmake_base::{History, Moment};

use crate::Name;

#[derive(Clone, Default)]
struct Binding {
    value: Option<Str>,
    /// The scope that made this binding.
    depth: u32,
    /// Where that scope's log holds the binding that this one hides.
    position: u32,
}

#[derive(Clone, Default)]
struct Slot {
    binding: Binding,
    changed_since_moment: bool,
}

#[derive(Default)]
pub struct Variables {
    slots: Vec<Slot>,
    /// The log of scope N is at N - 1; the outermost scope needs none. Logs past `depth` are empty and reused.
    logs: Vec<Vec<(Name, Binding)>>,
    depth: u32,
    changed: Vec<Name>,
    history: History,
}

impl Variables {
    #[inline]
    pub fn get(&self, name: Name) -> Option<&Str> {
        self.slots.get(name.index())?.binding.value.as_ref()
    }

    /// The value as the enclosing scope at `depth` sees it.
    pub fn get_at(&self, name: Name, depth: u32) -> Option<&Str> {
        let mut binding = &self.slots.get(name.index())?.binding;
        while binding.depth > depth {
            binding = &self.logs[binding.depth as usize - 1][binding.position as usize].1;
        }
        binding.value.as_ref()
    }

    #[inline]
    pub fn set(&mut self, name: Name, value: Option<Str>) {
        if value.is_some() || self.get(name).is_some() {
            self.own(name, |_| None).value = value;
        }
    }

    /// The current scope's own copy of a variable, to change in place.
    pub fn get_mut(&mut self, name: Name) -> &mut Option<Str> {
        &mut self.own(name, Option::clone).value
    }

    /// Sets a variable in the enclosing scope and leaves this scope's view alone. False when there is none.
    pub fn set_in_parent(&mut self, name: Name, value: Option<Str>) -> bool {
        let Some(parent) = self.depth.checked_sub(1) else { return false };
        let position = self.own(name, Option::clone).position;
        let (outer_logs, logs) = self.logs.split_at_mut(parent as usize);
        let hidden = &mut logs[0][position as usize].1;
        if let Some(log) = outer_logs.last_mut().filter(|_| hidden.depth != parent) {
            let fresh = Binding { value: None, depth: parent, position: log.len() as u32 };
            log.push((name, std::mem::replace(hidden, fresh)));
        }
        hidden.value = value;
        true
    }

    /// Makes the current scope the owner of the binding, which starts from `first_value` if it was not.
    #[inline]
    fn own(&mut self, name: Name, first_value: impl FnOnce(&Option<Str>) -> Option<Str>) -> &mut Binding {
        if name.index() >= self.slots.len() {
            self.slots.resize(name.index() + 64, Slot::default());
        }
        let slot = &mut self.slots[name.index()];
        if !std::mem::replace(&mut slot.changed_since_moment, true) {
            self.changed.push(name);
        }
        if slot.binding.depth != self.depth {
            let log = &mut self.logs[self.depth as usize - 1];
            let fresh =
                Binding { value: first_value(&slot.binding.value), depth: self.depth, position: log.len() as u32 };
            log.push((name, std::mem::replace(&mut slot.binding, fresh)));
        }
        &mut slot.binding
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn push_scope(&mut self) {
        self.depth += 1;
        if self.logs.len() < self.depth as usize {
            self.logs.push(Vec::new());
        }
    }

    pub fn pop_scope(&mut self) {
        self.depth -= 1;
        for (name, binding) in self.logs[self.depth as usize].drain(..) {
            let slot = &mut self.slots[name.index()];
            slot.binding = binding;
            if !std::mem::replace(&mut slot.changed_since_moment, true) {
                self.changed.push(name);
            }
        }
    }

    /// The defined variables, in no order.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        (0..self.slots.len()).map(Name::from_index).filter(|&name| self.get(name).is_some())
    }

    /// Remembers every variable as it is now.
    pub fn record_moment(&mut self) -> Moment {
        self.changed.iter().for_each(|name| self.slots[name.index()].changed_since_moment = false);
        let values = self.changed.drain(..).map(|name| (name.text(), self.slots[name.index()].binding.value.as_ref()));
        self.history.record(values)
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn take_history(&mut self) -> History {
        std::mem::take(&mut self.history)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn acts_like_copying_every_scope(steps in prop::collection::vec((0..6_u8, 0..3_usize, any::<Option<u8>>()), 0..80)) {
            let names = [b"a", b"b", b"c"].map(|text| Name::new(text));
            let (mut variables, mut copies, mut moments) = (Variables::default(), vec![[None, None, None]], Vec::new());
            for (step, which, value) in steps {
                let (value, top) = (value.map(Str::display), copies.len() - 1);
                match step {
                    0 => { variables.push_scope(); copies.push(copies[top].clone()) }
                    1 if top > 0 => { variables.pop_scope(); copies.pop(); }
                    2 if top > 0 => { variables.set_in_parent(names[which], value.clone()); copies[top - 1][which] = value }
                    3 => moments.push((variables.record_moment(), copies[top].clone())),
                    _ => { variables.set(names[which], value.clone()); copies[top][which] = value }
                }
                for (depth, copy) in copies.iter().enumerate() {
                    prop_assert_eq!(&names.map(|name| variables.get_at(name, depth as u32).cloned()), copy);
                }
            }
            for (moment, copy) in moments {
                prop_assert_eq!(names.map(|name| variables.history().get(name.text(), moment).cloned()), copy);
            }
        }
    }
}
