//! Arranging the entries of a link line.
//!
//! The target's own libraries come first, as written. Each then leaves a debt: what it needs must still appear after
//! it. Debts are paid in topological order, and a cycle of archives is repeated so that each can see the others.

use std::collections::{BTreeMap, BTreeSet};

use kiln_base::{HashSet, Str};
use kiln_cmake_model::TargetKind;

use super::entries::{Entries, Entry, Kind};
use crate::components::{Components, post_order};

/// A component that must still appear.
struct Debt {
    component: usize,
    /// Its members that the present round has not reached.
    members: BTreeSet<usize>,
    rounds: usize,
}

struct Arrangement<'a> {
    entries: &'a Entries<'a>,
    components: Components,
    /// For each component, those that must come after it.
    later: Vec<Vec<usize>>,
    rank: Vec<usize>,
    /// By rank.
    debts: BTreeMap<usize, Debt>,
    order: Vec<usize>,
}

impl Entries<'_> {
    /// The entries in the order of the link line, with the repeats that the linker needs.
    pub(super) fn arrange(&self) -> Vec<usize> {
        let components = Components::new(&self.later);
        let count = components.members.len();
        let mut later = vec![Vec::new(); count];
        for (entry, next) in self.later.iter().enumerate() {
            let own = components.of[entry];
            later[own].extend(next.iter().map(|&it| components.of[it]).filter(|&it| it != own));
        }
        // Searching backwards keeps the written order wherever nothing constrains it.
        let mut rank = vec![0; count];
        let finished = post_order(count, (0..count).rev(), |component| later[component].iter().rev().copied());
        finished.into_iter().rev().enumerate().for_each(|(place, component)| rank[component] = place);

        let mut arrangement =
            Arrangement { entries: self, components, later, rank, debts: BTreeMap::new(), order: Vec::new() };
        let is_free = self.reorders_freely();
        for &entry in &self.direct {
            if is_free { arrangement.owe(arrangement.components.of[entry]) } else { arrangement.place(entry) }
        }
        while let Some(&entry) = arrangement.debts.values().next().and_then(|debt| debt.members.first()) {
            arrangement.place(entry);
        }
        self.without_needless_repeats(arrangement.order)
    }

    fn reorders_freely(&self) -> bool {
        match self.head.property("LINK_LIBRARIES_STRATEGY").map(Str::as_bytes) {
            None | Some(b"REORDER_MINIMALLY") => false,
            Some(b"REORDER_FREELY") => true,
            Some(_) => {
                self.head.error("LINK_LIBRARIES_STRATEGY must be REORDER_MINIMALLY or REORDER_FREELY.");
                false
            }
        }
    }

    fn without_needless_repeats(&self, mut order: Vec<usize>) -> Vec<usize> {
        let head = self.head;
        let processing: Vec<Str> = head.tool_list(head.link_language(), "LINK_LIBRARIES_PROCESSING").collect();
        let says = |setting: &str| head.policies.is_new(156) && processing.iter().any(|it| it == setting);
        let (drops_all, drops_none, is_forward) =
            (says("DEDUPLICATION=ALL"), says("DEDUPLICATION=NONE"), says("ORDER=FORWARD"));
        let is = |entry: &Entry, kind| entry.item.target.is_some_and(|id| head.other(id).kind == kind);
        let is_needed_once = |entry: &Entry| {
            let by_feature = entry.item.feature.as_ref().and_then(|feature| head.feature_deduplicates(feature));
            by_feature.unwrap_or(if drops_all {
                entry.kind == Kind::Library
            } else {
                !drops_none && is(entry, TargetKind::SharedLibrary)
            })
        };
        let keep_first = |order: &mut Vec<usize>, applies: &dyn Fn(&Entry) -> bool| {
            let mut seen = HashSet::default();
            order.retain(|&index| !applies(&self.entries[index]) || seen.insert(index));
        };
        if head.policies.is_new(156) && head.policies.is_new(179) {
            keep_first(&mut order, &|entry| is(entry, TargetKind::StaticLibrary) && is_needed_once(entry));
        }
        if !is_forward {
            order.reverse();
        }
        keep_first(&mut order, &is_needed_once);
        if !is_forward {
            order.reverse();
        }
        // Objects go first, once each, so that every library is searched for their symbols.
        let objects =
            self.entries.values().enumerate().filter(|(_, entry)| entry.kind == Kind::Object).map(|(index, _)| index);
        objects.chain(order.into_iter().filter(|&index| self.entries[index].kind != Kind::Object)).collect()
    }
}

impl Arrangement<'_> {
    fn place(&mut self, entry: usize) {
        self.order.push(entry);
        let component = self.components.of[entry];
        let rank = self.rank[component];
        if self.components.members[component].len() > 1 && !self.debts.contains_key(&rank) {
            self.owe(component);
        }
        if let Some(debt) = self.debts.get_mut(&rank) {
            debt.members.remove(&entry);
            if !debt.members.is_empty() {
                return;
            }
            debt.rounds -= 1;
            if debt.rounds > 0 {
                return debt.members.extend(&self.components.members[debt.component]);
            }
            self.debts.remove(&rank);
        }
        for index in 0..self.later[component].len() {
            self.owe(self.later[component][index]);
        }
    }

    fn owe(&mut self, component: usize) {
        let (members, rank) = (&self.components.members[component], self.rank[component]);
        if members.len() == 1 && self.debts.contains_key(&rank) {
            return;
        }
        let multiplicity = |&member: &usize| {
            let target = self.entries.head.other(self.entries.entries[member].item.target?);
            let configured = target.per_configuration("LINK_INTERFACE_MULTIPLICITY").and_then(|it| target.property(it));
            let built = configured.or(target.property("LINK_INTERFACE_MULTIPLICITY"));
            if target.is_imported { target.imported("IMPORTED_LINK_INTERFACE_MULTIPLICITY") } else { built }?
                .parse::<u8>()
        };
        let rounds =
            if members.len() == 1 { 1 } else { members.iter().filter_map(multiplicity).fold(2, u8::max).into() };
        self.debts.insert(rank, Debt { component, members: members.iter().copied().collect(), rounds });
    }
}
