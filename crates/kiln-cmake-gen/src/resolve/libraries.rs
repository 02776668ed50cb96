//! What a target links, what it hands on to its users, and all that these lead to.

use std::borrow::Cow;

use kiln_base::{ByteSlice, HashSet, Id, Str};
use kiln_cmake_base::{Diagnostic, Trace, list, text};
use kiln_cmake_model::{DirectoryId, TargetId, TargetKind};

use crate::genex::{self, Marker, Purpose, Scope};
use crate::view::View;

/// Why libraries are followed. `$<LINK_ONLY>` and `$<COMPILE_ONLY>` tell the two apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Compile,
    Link,
}

/// Libraries decide the link language and may depend on it, so they are first evaluated without one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    Early,
    Final,
}

/// A target, a file, a library's name, a flag or the edge of a `LINK_GROUP`.
#[derive(Clone)]
pub(crate) struct Item {
    /// A target's own name, even if an alias was written.
    pub name: Str,
    pub target: Option<TargetId>,
    /// What `$<LINK_LIBRARY>` asked for.
    pub feature: Option<Str>,
    pub origin: Trace,
}

impl Item {
    pub(crate) fn key(&self) -> (Option<TargetId>, Str) {
        (self.target, if self.target.is_some() { Str::EMPTY } else { self.name.clone() })
    }
}

#[derive(Default)]
pub(super) struct Libraries {
    direct: Vec<Item>,
    closure: Vec<TargetId>,
    asks_link_language: bool,
}

impl<'g> View<'g> {
    /// The libraries that the target itself names.
    pub(crate) fn direct_libraries(self, usage: Usage) -> &'g [Item] {
        &self.libraries(usage, Pass::Final).direct
    }

    /// Every target that its libraries lead to, each before those that it hands on.
    pub(crate) fn closure(self, usage: Usage, pass: Pass) -> &'g [TargetId] {
        &self.libraries(usage, pass).closure
    }

    pub(crate) fn direct_targets(self, usage: Usage, pass: Pass) -> impl Iterator<Item = View<'g>> {
        self.libraries(usage, pass).direct.iter().filter_map(move |item| Some(self.other(item.target?)))
    }

    /// The libraries that this target hands on to `consumer`.
    pub(crate) fn interface(self, consumer: View<'g>, usage: Usage) -> Cow<'g, [Item]> {
        self.interface_in(consumer, usage, Pass::Final, &mut false)
    }

    /// The targets reached from `roots` with this one as their consumer, and whether the link language was asked.
    pub(crate) fn walk(
        self,
        roots: impl IntoIterator<Item = TargetId>,
        usage: Usage,
        pass: Pass,
    ) -> (Vec<TargetId>, bool) {
        let mut pending: Vec<TargetId> = roots.into_iter().collect();
        pending.reverse();
        let (mut reached, mut seen, mut asks_link_language) = (Vec::new(), HashSet::default(), false);
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                reached.push(id);
                let items = self.other(id).interface_in(self, usage, pass, &mut asks_link_language);
                pending.extend(items.iter().rev().filter_map(|item| item.target));
            }
        }
        (reached, asks_link_language)
    }

    /// The shared libraries that the loader needs for this one, though `consumer` does not link them.
    pub(crate) fn private_shared_libraries(self, consumer: View<'g>) -> Vec<Item> {
        if self.is_imported {
            let item = |name| self.item(name, self.directory, None, &self.origin);
            return self.imported_list("IMPORTED_LINK_DEPENDENT_LIBRARIES").map(item).collect();
        }
        if !matches!(self.kind, TargetKind::SharedLibrary | TargetKind::StaticLibrary) {
            return Vec::new();
        }
        let is_shared = |item: &&Item| item.target.is_some_and(|id| self.other(id).kind == TargetKind::SharedLibrary);
        let mut shared = self.direct_libraries(Usage::Link).iter().filter(is_shared).peekable();
        if shared.peek().is_none() {
            return Vec::new();
        }
        let mut seen: HashSet<_> = self.interface(consumer, Usage::Link).iter().map(|item| item.target).collect();
        shared.filter(|item| seen.insert(item.target)).cloned().collect()
    }

    fn libraries(self, usage: Usage, pass: Pass) -> &'g Libraries {
        let of_pass = |pass| {
            self.remember(
                "libraries",
                |it| &it.libraries[usage as usize][pass as usize],
                || self.find_libraries(usage, pass),
            )
        };
        let early = of_pass(Pass::Early);
        if pass == Pass::Final && early.asks_link_language { of_pass(pass) } else { early }
    }

    fn find_libraries(self, usage: Usage, pass: Pass) -> Libraries {
        let mut asks = false;
        let mut direct = self.items_for(self, "LINK_LIBRARIES", usage, pass, &mut asks);
        if let Some(item) = direct.iter().find(|item| item.target == Some(self.id)) {
            self.generator.report(Diagnostic::error(format!("\"{}\" links to itself.", self.name)).at(&item.origin));
            direct.retain(|item| item.target != Some(self.id));
        }
        if [DIRECT, DIRECT_EXCLUDE].iter().any(|property| self.generator.any_target_has(property)) {
            direct = self.with_injected(direct, usage, pass, &mut asks);
        }
        let (closure, asks_later) = self.walk(direct.iter().filter_map(|item| item.target), usage, pass);
        Libraries { direct, closure, asks_link_language: asks || asks_later }
    }

    /// Adds and removes the direct libraries that other libraries ask for.
    fn with_injected(self, written: Vec<Item>, usage: Usage, pass: Pass, asks: &mut bool) -> Vec<Item> {
        enum Task {
            Follow(Option<TargetId>),
            Inject(Item),
            Keep(Item),
        }
        let mut present: HashSet<_> = written.iter().map(Item::key).collect();
        let (mut items, mut followed, mut excluded) = (Vec::new(), HashSet::default(), HashSet::default());
        let mut tasks: Vec<Task> =
            written.into_iter().flat_map(|it| [Task::Follow(it.target), Task::Keep(it)]).rev().collect();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Keep(item) => items.push(item),
                Task::Inject(item) => items.extend(present.insert(item.key()).then_some(item)),
                Task::Follow(Some(id)) if followed.insert(id) => {
                    let library = self.other(id);
                    excluded.extend(library.items_for(self, DIRECT_EXCLUDE, usage, pass, asks).iter().map(Item::key));
                    tasks.extend(
                        library.interface_in(self, usage, pass, asks).iter().rev().map(|it| Task::Follow(it.target)),
                    );
                    let injected = library.items_for(self, DIRECT, usage, pass, asks).into_iter();
                    tasks.extend(injected.flat_map(|it| [Task::Follow(it.target), Task::Inject(it)]).rev());
                }
                Task::Follow(_) => {}
            }
        }
        items.retain(|item| !excluded.contains(&item.key()));
        items
    }

    fn interface_property(self) -> Str {
        const NAME: &str = "INTERFACE_LINK_LIBRARIES";
        if self.is_imported && self.property(NAME).is_none() {
            let legacy = "IMPORTED_LINK_INTERFACE_LIBRARIES";
            let configured = kiln_base::cat!(legacy, self.imported_suffix().unwrap_or_default());
            return if self.property(&configured).is_some() { configured } else { legacy.into() };
        }
        Str::from_static(NAME)
    }

    fn interface_in(self, consumer: View<'g>, usage: Usage, pass: Pass, asks: &mut bool) -> Cow<'g, [Item]> {
        let for_any_consumer = || {
            if self.kind == TargetKind::Executable && !self.exports_symbols() {
                return Some(Vec::new());
            }
            let scope = Scope { purpose: Purpose::Libraries(usage, Pass::Early), ..self.scope() };
            self.items(&self.interface_property(), |entry, origin| scope.at(origin).for_any_consumer(entry))
        };
        match self.remember("link interface", |it| &it.interface[usage as usize], for_any_consumer) {
            Some(items) => items.into(),
            None => self.items_for(consumer, self.interface_property(), usage, pass, asks).into(),
        }
    }

    fn items_for(
        self,
        consumer: View<'g>,
        property: impl AsRef<[u8]>,
        usage: Usage,
        pass: Pass,
        asks: &mut bool,
    ) -> Vec<Item> {
        let scope = Scope { owner: Some(self.id), purpose: Purpose::Libraries(usage, pass), ..consumer.scope() };
        let evaluate = |entry: &Str, origin: &Trace| {
            let outcome = scope.at(origin).outcome(entry);
            *asks |= outcome.asks_link_language;
            Some(outcome.value)
        };
        self.items(property.as_ref(), evaluate).unwrap_or_default()
    }

    fn items(self, property: &[u8], mut evaluate: impl FnMut(&Str, &Trace) -> Option<Str>) -> Option<Vec<Item>> {
        let (mut items, mut directory, mut feature) = (Vec::new(), self.directory, None);
        for (entry, origin) in self.properties.property(property).into_iter().flat_map(genex::whole_entries) {
            let value = if genex::has_expression(&entry) { evaluate(&entry, origin)? } else { entry };
            for name in list::split(&value) {
                match (name.strip_prefix(b"::@"), Marker::parse(&name)) {
                    (Some(mark), _) => directory = self.marked_directory(mark),
                    (_, Some(Marker::Feature(named))) => feature = Some(Str::from(named)),
                    (_, Some(Marker::FeatureEnd)) => feature = None,
                    _ => items.push(self.item(name, directory, feature.clone(), origin)),
                }
            }
        }
        Some(items)
    }

    /// The directory that `(N)` names, where the items after it were written; or else the target's own.
    fn marked_directory(self, mark: &[u8]) -> DirectoryId {
        let number = Str::from(mark.trim_with(|it| it == '(' || it == ')')).parse();
        number
            .filter(|&number| number < self.generator.model.directories.len())
            .map_or(self.directory, DirectoryId::new)
    }

    fn item(self, written: Str, directory: DirectoryId, feature: Option<Str>, origin: &Trace) -> Item {
        let name = text::strip(&written);
        if name != written {
            let message = format!("\"{}\" links to \"{written}\", which starts or ends with a space.", self.name);
            self.generator.report(Diagnostic::error(message).at(origin));
        }
        let target = self.generator.model.find_target(directory, &name).map(|id| self.other(id));
        let target = target.filter(|it| it.kind != TargetKind::Executable || it.exports_symbols());
        let name = target.map_or(name, |it| it.name.clone());
        Item { name, target: target.map(|it| it.id), feature, origin: origin.clone() }
    }
}

const DIRECT: &str = "INTERFACE_LINK_LIBRARIES_DIRECT";
const DIRECT_EXCLUDE: &str = "INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE";
