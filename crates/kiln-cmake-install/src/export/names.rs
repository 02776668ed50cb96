//! What a target is called in the project that imports it.

use std::cell::RefCell;

use kiln_base::{ByteSlice, HashMap, Id, IndexSet, Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_gen::Tree;
use kiln_cmake_model::{DirectoryId, ExportFile, InstallAction, Model, TargetId};

use super::{member_ids, text};
use crate::writer::Context;

/// The files that export each target, for the build tree and for the install tree.
pub(crate) struct Exporters<'m>([HashMap<TargetId, Vec<&'m ExportFile>>; 2]);

impl<'m> Exporters<'m> {
    pub(crate) fn new(model: &'m Model) -> Exporters<'m> {
        let rules = model.directories.iter().flat_map(|directory| &directory.install_rules);
        let installed =
            rules.filter_map(|rule| if let InstallAction::Export(file) = &rule.action { Some(file) } else { None });
        Exporters([model.build_exports.iter().collect::<Vec<_>>(), installed.collect()].map(|files| {
            let mut by_target: HashMap<_, Vec<_>> = HashMap::default();
            for file in files {
                member_ids(model, file).into_iter().for_each(|id| by_target.entry(id).or_default().push(file));
            }
            by_target
        }))
    }
}

pub(super) struct Names<'a, 'm> {
    pub(super) context: &'a Context<'a, 'm>,
    pub(super) export: &'a ExportFile,
    pub(super) tree: Tree,
    /// The targets mentioned so far that other export files define.
    pub(super) foreign: RefCell<IndexSet<Str>>,
}

impl Names<'_, '_> {
    pub(super) fn member(&self, id: TargetId) -> Str {
        self.in_file(id, self.export)
    }

    fn in_file(&self, id: TargetId, export: &ExportFile) -> Str {
        let target = &self.context.model.targets[id];
        let chosen = target.properties.get("EXPORT_NAME").filter(|name| !name.is_empty());
        if let Some(name) =
            chosen.filter(|name| !name.iter().all(|it| it.is_ascii_alphanumeric() || b"_.:+-".contains(it)))
        {
            self.context
                .error(format!("The EXPORT_NAME \"{name}\" of {} is no valid name.", target.name), &target.origin);
        }
        cat!(export.namespace, chosen.unwrap_or(&target.name))
    }

    /// The name of a target that the member `user` mentions.
    pub(super) fn mentioned(&self, id: TargetId, user: TargetId) -> Str {
        let targets = &self.context.model.targets;
        let files =
            self.context.exporters.0[usize::from(self.tree == Tree::Install)].get(&id).map_or(&[][..], Vec::as_slice);
        if targets[id].is_imported {
            return targets[id].name.clone();
        } else if files.iter().any(|file| std::ptr::eq(*file, self.export)) {
            return self.member(id);
        }
        let problem = match files {
            [] => "no export has it",
            [first, others @ ..]
                if others.iter().all(|it| it.namespace == first.namespace && it.members == first.members) =>
            {
                let name = self.in_file(id, first);
                self.foreign.borrow_mut().insert(name.clone());
                return name;
            }
            _ => "several other exports have it, under names that may differ",
        };
        let (file, user, needed) = (&self.export.file, &targets[user].name, &targets[id].name);
        self.context.error(format!("{file} exports {user}, which needs {needed}, but {problem}."), &self.export.origin);
        needed.clone()
    }

    /// A property's value with the targets that it mentions renamed. In a list of libraries, plain items count too.
    pub(super) fn in_value(&self, value: &Str, user: TargetId, lists_libraries: bool) -> Str {
        let home = self.context.model.targets[user].directory;
        if !lists_libraries {
            return self.in_expressions(value, user, home);
        }
        let (mut directory, mut items) = (home, Vec::new());
        for item in text::items(value) {
            if let Some(marker) = item.strip_prefix(b"::@") {
                let index = Str::from(marker.trim_with(|it| it == '(' || it == ')')).parse();
                directory =
                    index.filter(|index| *index < self.context.model.directories.len()).map_or(home, DirectoryId::new);
            } else {
                items.push(
                    self.rename(item, user, directory).unwrap_or_else(|| self.in_expressions(item, user, directory)),
                );
            }
        }
        list::join(items)
    }

    fn rename(&self, name: &[u8], user: TargetId, directory: DirectoryId) -> Option<Str> {
        self.context.model.find_target(directory, name).map(|id| self.mentioned(id, user))
    }

    fn in_expressions(&self, value: &[u8], user: TargetId, directory: DirectoryId) -> Str {
        let (mut done, mut rest) = (Str::EMPTY, value);
        while let Some(start) = rest.find("$<") {
            let (operator, after) = rest[start..].split_once_str(":").unwrap_or_default();
            let (name, tail) = after.split_at(after.find_byteset(",>").unwrap_or(0));
            let renamed = match (operator, tail.first()) {
                (b"$<TARGET_PROPERTY", Some(b',')) | (b"$<LINK_ONLY" | b"$<COMPILE_ONLY", Some(b'>')) => {
                    self.rename(name, user, directory).map(|name| (cat!(operator, ":", name), tail))
                }
                (b"$<TARGET_NAME", Some(b'>')) => {
                    let renamed = self.rename(name, user, directory);
                    if renamed.is_none() {
                        let message =
                            format!("$<TARGET_NAME> needs a target's literal name, not \"{}\".", name.as_bstr());
                        self.context.error(message, &self.export.origin);
                    }
                    renamed.map(|name| (name, &tail[1..]))
                }
                _ => None,
            };
            let (replacement, tail) = renamed.unwrap_or_else(|| ("$<".into(), &rest[start + 2..]));
            done.push(cat!(&rest[..start], replacement));
            rest = tail;
        }
        cat!(done, rest)
    }
}
