//! The run-time search path.

use kiln_base::{IndexSet, Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_model::TargetKind;

use super::LinkLine;
use crate::Tree;
use crate::resolve::Usage;
use crate::shell::Line;
use crate::view::View;

impl<'g> View<'g> {
    /// Whether installing edits the path in place, for which the build tree's must leave room.
    pub(crate) fn rewrites_rpath(self) -> bool {
        self.is_linked()
            && self.is_installed
            && !self.is_on("BUILD_WITH_INSTALL_RPATH")
            && !self.variable_is_on("CMAKE_SKIP_RPATH")
            && !self.variable_is_on("CMAKE_NO_BUILTIN_CHRPATH")
            && !self.variable(cat!("CMAKE_SHARED_LIBRARY_RUNTIME_", self.link_language(), "_FLAG_SEP")).is_empty()
            && *self.variable("CMAKE_EXECUTABLE_FORMAT") == "ELF"
    }

    fn rpath_variable(self, which: &str, ending: &str) -> &'g Str {
        let kind = if self.kind == TargetKind::Executable { "EXECUTABLE" } else { "SHARED_LIBRARY" };
        self.variable(cat!("CMAKE_", kind, "_", which, "_", self.link_language(), ending))
    }

    /// A directory as the machine that runs the binary sees it, if that differs.
    fn on_running_machine(self, directory: &Str) -> Option<Str> {
        let root = self.defined_variable("CMAKE_SYSROOT_LINK").unwrap_or(self.variable("CMAKE_SYSROOT"));
        let inside = |prefix: &Str| path::strip_directory(directory, prefix).filter(|_| !prefix.is_empty());
        let staged = || {
            Some(path::absolute(self.variable("CMAKE_INSTALL_PREFIX"), inside(self.variable("CMAKE_STAGING_PREFIX"))?))
        };
        inside(root).map(|rest| cat!("/", rest)).or_else(staged)
    }

    fn seen_from_origin(self, directory: &Str) -> Option<Str> {
        let (token, own) = (self.variable("CMAKE_SHARED_LIBRARY_RPATH_ORIGIN_TOKEN"), &self.artifact().directory);
        let is_built = |it: &Str| path::strip_directory(it, &self.generator.model.root().binary_dir).is_some();
        let applies = self.is_on("BUILD_RPATH_USE_ORIGIN") && !token.is_empty() && is_built(own) && is_built(directory);
        applies
            .then(|| path::relative(own, directory))
            .map(|way| if way.is_empty() { token.clone() } else { cat!(token, "/", way) })
    }
}

impl LinkLine {
    pub(crate) fn rpath(&self, target: View, tree: Tree) -> Str {
        let separator = target.rpath_variable("RUNTIME", "_FLAG_SEP");
        let mut text = kiln_base::join(self.rpath_directories(target, tree), separator);
        if tree == Tree::Build && target.rewrites_rpath() {
            // The trailing separator stops the linker from sharing the string's end with a symbol's name.
            if !text.is_empty() {
                text.push(separator);
            }
            let room = self.rpath(target, Tree::Install).len().saturating_sub(text.len());
            text.push(separator.repeat(room.div_ceil(separator.len().max(1))));
        }
        text
    }

    /// The search paths and libraries, as they end a link command.
    pub(crate) fn text(&self, target: View) -> Line {
        let (mut line, language) = (Line::default(), target.link_language());
        let standard = target.tool_list(language, "STANDARD_LINK_DIRECTORIES");
        for directory in self.link_directories.iter().cloned().chain(standard) {
            line.prefixed(
                target.link_variable("LIBRARY_PATH_FLAG"),
                cat!(directory, target.link_variable("LIBRARY_PATH_TERMINATOR")),
            );
        }
        let flag = target.rpath_variable("RUNTIME", "_FLAG");
        let paths = match target.rpath_variable("RUNTIME", "_FLAG_SEP").is_empty() {
            true => self.rpath_directories(target, Tree::Build).into_iter().collect(),
            false => vec![self.rpath(target, Tree::Build)],
        };
        paths.iter().filter(|it| !it.is_empty()).for_each(|it| _ = line.prefixed(flag, it));
        line.text(&self.libraries);
        let flag = target.rpath_variable("RPATH_LINK", "_FLAG");
        if !flag.is_empty() && !self.needed_directories.is_empty() {
            line.prefixed(flag, kiln_base::join(&self.needed_directories, ":"));
        }
        line.manifest_text(target.tool_variable(language, "STANDARD_LIBRARIES"));
        line
    }

    fn rpath_directories(&self, target: View, tree: Tree) -> IndexSet<Str> {
        let mut directories = IndexSet::default();
        let is_wanted =
            !target.variable_is_on("CMAKE_SKIP_RPATH") && !target.rpath_variable("RUNTIME", "_FLAG").is_empty();
        let is_for_install = tree == Tree::Install || target.is_on("BUILD_WITH_INSTALL_RPATH");
        let (properties, root) = (&target.target.properties, target.generator.model.root());
        if is_wanted && is_for_install && !target.variable_is_on("CMAKE_SKIP_INSTALL_RPATH") {
            directories.extend(target.scope().list(properties, "INSTALL_RPATH"));
            let is_outside = |it: &&Str| {
                [&root.source_dir, &root.binary_dir].iter().all(|top| path::strip_directory(it, top).is_none())
            };
            let linked = self
                .runtime_directories
                .iter()
                .filter(|_| target.is_on("INSTALL_RPATH_USE_LINK_PATH"))
                .filter(is_outside);
            directories.extend(linked.map(|it| target.on_running_machine(it).unwrap_or_else(|| it.clone())));
        } else if is_wanted && !is_for_install && !target.is_on("SKIP_BUILD_RPATH") {
            directories.extend(target.scope().list(properties, "BUILD_RPATH"));
            if !directories.is_empty() || !target.direct_libraries(Usage::Link).is_empty() {
                let spelling = |it: &Str| {
                    target.on_running_machine(it).or_else(|| target.seen_from_origin(it)).unwrap_or_else(|| it.clone())
                };
                directories.extend(self.runtime_directories.iter().map(spelling));
            }
        }
        for language in target.linked_languages() {
            if target.variable_is_on(cat!("CMAKE_", language, "_USE_IMPLICIT_LINK_DIRECTORIES_IN_RUNTIME_PATH")) {
                directories.extend(target.tool_list(language, "IMPLICIT_LINK_DIRECTORIES"));
            }
        }
        directories.extend(list::split(target.variable("CMAKE_PLATFORM_REQUIRED_RUNTIME_PATH")));
        directories
    }
}
