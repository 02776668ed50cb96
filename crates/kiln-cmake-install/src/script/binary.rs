//! Installing programs and libraries: their links, search paths and stripping.

use kiln_base::{IndexSet, Str, cat, path};
use kiln_cmake_base::truth;
use kiln_cmake_gen::Tree;
use kiln_cmake_model::{TargetId, TargetKind};

use super::rule::Rule;
use crate::code::{Code, literal, live, put};

impl Rule<'_, '_> {
    pub(super) fn binary(&self, id: TargetId, code: &mut Code) {
        let (target, generator) = (&self.context.model.targets[id], self.context.generator);
        let artifact = generator.artifact(id);
        let (kind, link) = match target.kind {
            TargetKind::Executable => ("EXECUTABLE", Some(&artifact.name)),
            TargetKind::SharedLibrary => ("SHARED_LIBRARY", artifact.soname.as_ref()),
            TargetKind::ModuleLibrary => ("MODULE", None),
            _ => ("STATIC_LIBRARY", None),
        };
        let names = [&artifact.real_name].into_iter().chain(link.filter(|link| **link != artifact.real_name));
        let files: Vec<Str> = names.map(|name| path::join(&artifact.directory, name)).collect();
        if target.is_imported || target.kind == TargetKind::StaticLibrary {
            return self.with_hooks(id, code, |code| self.copy(kind, &files, None, &[], code));
        }
        let file = self.installed(&artifact.real_name);
        let is_real = cat!("EXISTS ", file, " AND NOT IS_SYMLINK ", file);
        let [old, new] = [Tree::Build, Tree::Install].map(|tree| generator.rpath(id, tree));
        // Before CMP0095, projects escaped `${ORIGIN}` for this script themselves.
        let new_argument = if target.policies.is_new(95) { literal(&new) } else { live(&new) };
        let rewrites = generator.rewrites_rpath(id);
        self.with_hooks(id, code, |code| {
            if rewrites {
                code.block("if", &is_real, |code| {
                    put!(code, "file(RPATH_CHECK FILE ", file, " RPATH ", new_argument, ")")
                });
            }
            self.copy(kind, &files, None, &[], code);
            if rewrites && old != new {
                let property = "INSTALL_REMOVE_ENVIRONMENT_RPATH";
                let flag = if target.properties.is_on(property) { cat!(" ", property) } else { Str::EMPTY };
                code.block("if", &is_real, |code| {
                    put!(
                        code,
                        "file(RPATH_CHANGE FILE ",
                        file,
                        " OLD_RPATH ",
                        literal(&old),
                        " NEW_RPATH ",
                        new_argument,
                        flag,
                        ")"
                    );
                });
            }
            let strip = self.context.variable(target.directory, "CMAKE_STRIP");
            if !truth::is_off(&strip) {
                code.block("if", cat!("CMAKE_INSTALL_DO_STRIP AND ", is_real), |code| {
                    put!(code, "execute_process(COMMAND ", literal(&strip), " ", file, ")");
                });
            }
        });
    }

    /// Runs the scripts that two old properties name around `body`.
    fn with_hooks(&self, id: TargetId, code: &mut Code, body: impl FnOnce(&mut Code)) {
        let hook = |code: &mut Code, property| {
            if let Some(script) = self.context.model.targets[id].properties.get(property) {
                put!(code, "include(", live(script), ")");
            }
        };
        hook(code, "PRE_INSTALL_SCRIPT");
        body(code);
        hook(code, "POST_INSTALL_SCRIPT");
    }

    pub(super) fn name_link(&self, id: TargetId, code: &mut Code) {
        let artifact = self.context.generator.artifact(id);
        if artifact.name != artifact.real_name && artifact.soname.as_ref() != Some(&artifact.name) {
            self.copy("SHARED_LIBRARY", &[artifact.path()], None, &[], code);
        }
    }

    pub(super) fn needed_libraries(&self, users: &[TargetId], code: &mut Code) {
        self.shared_libraries(users).into_iter().filter(|id| !users.contains(id)).for_each(|id| self.binary(id, code));
    }

    /// The project's shared libraries that `users` link, and those that these link in turn.
    pub(super) fn shared_libraries(&self, users: &[TargetId]) -> IndexSet<TargetId> {
        let targets = &self.context.model.targets;
        let (mut found, mut pending) = (IndexSet::default(), users.to_vec());
        pending.retain(|&id| !targets[id].is_imported);
        while let Some(user) = pending.pop() {
            let linked = self.context.generator.linked_targets(user).into_iter();
            let shared = linked.filter(|&id| targets[id].kind == TargetKind::SharedLibrary && !targets[id].is_imported);
            pending.extend(shared.filter(|&id| found.insert(id)));
        }
        found
    }
}
