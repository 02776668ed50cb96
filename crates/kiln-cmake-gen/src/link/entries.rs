//! Everything that a target's libraries lead to, and what must come before what.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use kiln_base::{ByteSlice, HashSet, IndexMap, Str, cat, path};
use kiln_cmake_base::{Diagnostic, truth};
use kiln_cmake_model::{TargetId, TargetKind};

use crate::genex::Marker;
use crate::resolve::{Item, Usage};
use crate::view::View;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Kind {
    Library,
    Flag,
    /// One of `$<TARGET_OBJECTS>`.
    Object,
    /// A shared library that is not linked, but that a linked one needs.
    Needed,
    /// A `LINK_GROUP`, with its members. The item's feature is the group's.
    Group(Vec<usize>),
}

pub(super) struct Entry {
    pub item: Item,
    pub kind: Kind,
}

/// Entries are numbered in the order in which a breadth-first search meets them.
pub(super) struct Entries<'g> {
    pub head: View<'g>,
    pub entries: IndexMap<(Option<TargetId>, Str), Entry>,
    /// The head's own libraries, as written.
    pub direct: Vec<usize>,
    /// For each entry, those that must come after it.
    pub later: Vec<Vec<usize>>,
    /// For a library that is no target, the others that have followed it in every list that names it.
    followers: BTreeMap<usize, BTreeSet<usize>>,
}

impl<'g> Entries<'g> {
    pub(super) fn new(head: View<'g>) -> Entries<'g> {
        let (entries, direct, later, followers) = Default::default();
        let mut all = Entries { head, entries, direct, later, followers };
        all.direct = all.add_list(head, head.direct_libraries(Usage::Link));
        let (mut needed, mut index) = (VecDeque::new(), 0);
        while let Some((_, entry)) = all.entries.get_index(index) {
            if let Some(library) = entry.item.target.map(|id| head.other(id)) {
                all.later[index] = all.add_list(library, &library.interface(head, Usage::Link));
                needed.extend(library.private_shared_libraries(head).into_iter().map(|item| (index, item)));
            }
            index += 1;
        }
        let mut followed = HashSet::default();
        while let Some((user, item)) = needed.pop_front() {
            let is_new = !all.entries.contains_key(&item.key());
            let index = all.add(&item, Kind::Needed);
            all.later[user].push(index);
            if let Some(library) = item.target.map(|id| head.other(id)).filter(|_| is_new && followed.insert(index)) {
                let items = library.interface(head, Usage::Link).into_owned();
                needed
                    .extend(items.into_iter().chain(library.private_shared_libraries(head)).map(|item| (index, item)));
            }
        }
        for (index, followers) in std::mem::take(&mut all.followers) {
            all.later[index].extend(followers);
        }
        all.stand_groups_in();
        for later in &mut all.later {
            later.sort_unstable();
            later.dedup();
        }
        all
    }

    fn add(&mut self, item: &Item, kind: Kind) -> usize {
        let slot = self.entries.entry(item.key());
        let index = slot.index();
        let entry = slot.or_insert_with(|| Entry { item: item.clone(), kind: kind.clone() });
        if kind != Kind::Needed && entry.item.feature != item.feature {
            entry.item.feature = self.head.prevailing_feature(&entry.item, item);
        }
        self.later.resize(self.entries.len(), Vec::new());
        index
    }

    fn add_list(&mut self, owner: View, items: &[Item]) -> Vec<usize> {
        let (mut indices, mut group) = (Vec::with_capacity(items.len()), None);
        let (mut named, head) = (Vec::new(), self.head);
        for item in items.iter().filter(|item| item.target.map_or(item.name != head.name, |id| id != head.id)) {
            match (item.target.is_none().then(|| Marker::parse(&item.name)).flatten(), &group) {
                (Some(Marker::Group(feature)), _) => group = Some((Str::from(feature), indices.len())),
                (Some(_), Some((feature, start))) => {
                    let members = indices.split_off(*start);
                    let name = cat!("<", feature, format!("{members:?}"));
                    let item = Item { name, feature: Some(feature.clone()), ..item.clone() };
                    indices.push(self.add(&item, Kind::Group(members)));
                    group = None;
                }
                _ => {
                    let kind = self.kind_of(owner, item);
                    let index = self.add(item, kind.clone());
                    named.extend((kind == Kind::Library && item.target.is_none()).then_some(index));
                    indices.push(index);
                }
            }
        }
        let mut seen = HashSet::default();
        for (place, &index) in named.iter().enumerate().filter(|(_, index)| seen.insert(**index)) {
            let following: BTreeSet<usize> = named[place..].iter().copied().filter(|&it| it != index).collect();
            self.followers.entry(index).and_modify(|all| all.retain(|it| following.contains(it))).or_insert(following);
        }
        indices
    }

    fn kind_of(&self, owner: View, item: &Item) -> Kind {
        let (name, generator) = (&item.name, owner.generator);
        let refuse = |problem: &str| {
            Diagnostic::error(format!("\"{}\" links to \"{name}\", which {problem}.", owner.name)).at(&item.origin)
        };
        if let Some(target) = item.target.map(|id| owner.other(id)) {
            if target.kind == TargetKind::Utility {
                generator.report(refuse("is a custom target"));
            }
            return Kind::Library;
        }
        if name.starts_with(b"LINKER:")
            || (name.starts_with(b"-") && !name.starts_with(b"-l") && !name.starts_with(b"-framework"))
        {
            return Kind::Flag;
        }
        let is_name = !name.starts_with(b"-") && name.find_byteset("/\\$`").is_none();
        if truth::is_not_found(name) {
            generator.report(refuse("was not found when configuring"));
        } else if is_name && (name.contains_str("::") || self.head.is_on("LINK_LIBRARIES_ONLY_TARGETS")) {
            let error = refuse("is not a target").hint("a find_package call may be missing, or in another directory");
            generator.report(
                error.suggest(name, generator.model.global_names.keys().chain(owner.home().local_names.keys())),
            );
        }
        if path::is_absolute(name) && generator.object_owner(name).is_some() { Kind::Object } else { Kind::Library }
    }

    /// Makes each group take the place of its members in every constraint.
    fn stand_groups_in(&mut self) {
        let mut groups_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, entry) in self.entries.values().enumerate() {
            let Kind::Group(members) = &entry.kind else { continue };
            for &member in members {
                groups_of.entry(member).or_default().push(index);
                let outside: Vec<usize> =
                    self.later[member].iter().copied().filter(|it| !members.contains(it)).collect();
                self.later[index].extend(outside);
            }
        }
        if groups_of.is_empty() {
            return;
        }
        // What the target names before it names the group stays where it was written.
        let mut named = HashSet::default();
        for index in &mut self.direct {
            named.insert(*index);
            *index = groups_of
                .get(index)
                .and_then(|groups| groups.iter().find(|it| named.contains(*it)))
                .map_or(*index, |it| *it);
        }
        for list in &mut self.later {
            *list = list
                .iter()
                .flat_map(|index| groups_of.get(index).map_or(std::slice::from_ref(index), |it| it))
                .copied()
                .collect();
        }
    }
}
