//! The steps of one directory: its custom commands, `all`, and the targets that every directory has.

use std::collections::BTreeMap;

use kiln_base::{IdVec, Str, cat, path};
use kiln_cmake_base::{list, truth};
use kiln_cmake_model::{DirectoryId, Model, TargetId};

use super::{Part, Plan, custom};
use crate::shell::{self, Line};
use crate::view::View;

/// A target such as `install`, which every directory has.
struct Chore {
    name: &'static str,
    description: &'static str,
    command: Line,
    needs_all: bool,
    /// Whether it runs in the top directory, wherever it was asked for.
    is_global: bool,
}

impl<'g> Plan<'g> {
    /// The targets that each directory's `all` names itself.
    pub(super) fn folders(&self, targets: &[View]) -> IdVec<DirectoryId, Vec<TargetId>> {
        let model = self.generator.model;
        let mut folders: IdVec<DirectoryId, Vec<TargetId>> = model.directories.ids().map(|_| Vec::new()).collect();
        for target in targets {
            match target.evaluated("EXCLUDE_FROM_ALL").map(|it| truth::is_on(&it)) {
                Some(true) => {}
                // Saying so outright overrides an excluded directory.
                Some(false) => model.ancestry(target.directory).for_each(|id| folders[id].push(target.id)),
                None => folders[target.directory].push(target.id),
            }
        }
        folders
    }

    pub(super) fn directory_part(
        &self,
        id: DirectoryId,
        users: &BTreeMap<usize, Vec<TargetId>>,
        folder: &[TargetId],
    ) -> Part {
        let (model, mut part) = (self.generator.model, Part::default());
        let directory = &model.directories[id];
        part.fragment.comment(&directory.source_dir);
        let mut codegen = Vec::new();
        for (&index, users) in users {
            let (written, command) = (&directory.commands[index], self.generator.command(id, index));
            self.write_command(written, command, &command.outputs, users, &mut part);
            if written.codegen && users.iter().any(|user| folder.contains(user)) {
                codegen.extend(command.outputs.iter().map(|it| self.node(it)));
            }
        }
        let included =
            directory.children.iter().filter(|&&child| !model.directories[child].properties.is_on("EXCLUDE_FROM_ALL"));
        let below = |name| included.clone().map(move |&child| self.in_directory(child, name));
        part.fragment
            .step("phony")
            .output(self.in_directory(id, "all"))
            .inputs(folder.iter().map(|&it| &self.goals[it]))
            .inputs(below("all"));
        if model.is_try_compile {
            return part;
        }
        if model.root().policies.is_new(171) {
            part.fragment
                .step("phony")
                .output(self.in_directory(id, "codegen"))
                .inputs(codegen)
                .inputs(below("codegen"));
        }
        if self.has_install_rules() {
            part.fragment.step("phony").output(self.in_directory(id, "list_install_components"));
        }
        self.chores().into_iter().for_each(|chore| self.write_chore(id, chore, &mut part));
        part.files.extend(self.generator.test_file(id));
        part
    }

    fn in_directory(&self, id: DirectoryId, name: &str) -> Str {
        self.node(&path::join(&self.generator.model.directories[id].binary_dir, name.as_bytes()))
    }

    pub(super) fn has_install_rules(&self) -> bool {
        !self.generator.model.install_needs.is_empty()
            && !truth::is_on(self.generator.top_variable("CMAKE_SKIP_INSTALL_RULES"))
    }

    pub(super) fn regeneration_command(&self) -> Line {
        let (generator, root) = (self.generator, self.generator.model.root());
        let mut line = Line::of([&**generator.top_variable("CMAKE_COMMAND"), b"--regenerate-during-build"]);
        for (variable, flag) in
            [("KILN_COMPILE_NO_WARNING_AS_ERROR", "--compile"), ("KILN_LINK_NO_WARNING_AS_ERROR", "--link")]
        {
            line.words(truth::is_on(generator.top_variable(variable)).then(|| cat!(flag, "-no-warning-as-error")));
        }
        line.prefixed("-S", &root.source_dir).prefixed("-B", &root.binary_dir);
        line
    }

    fn chores(&self) -> Vec<Chore> {
        let generator = self.generator;
        let variable = |name| generator.top_variable(name);
        let chore = |name, description, tool, arguments: &str, needs_all| {
            let mut command = Line::of([variable(tool)]);
            command.text(arguments);
            Chore { name, description, command, needs_all, is_global: tool == "CMAKE_CPACK_COMMAND" }
        };
        let mut chores = vec![
            chore(
                "edit_cache",
                "Looking for a cache editor...",
                "CMAKE_COMMAND",
                "-E echo Edit CMakeCache.txt, or use -D.",
                false,
            ),
            Chore {
                command: self.regeneration_command(),
                ..chore("rebuild_cache", "Configuring again...", "CMAKE_COMMAND", "", false)
            },
        ];
        if truth::is_on(variable("CMAKE_TESTING_ENABLED")) {
            let skips_all = generator.model.variable(Model::root_id(), "CMAKE_SKIP_TEST_ALL_DEPENDENCY");
            let mut test = chore(
                "test",
                "Running tests...",
                "CMAKE_CTEST_COMMAND",
                "",
                skips_all.is_some_and(|it| truth::is_off(it)),
            );
            test.command.words(list::items(variable("CMAKE_CTEST_ARGUMENTS")));
            chores.push(test);
        }
        if self.has_install_rules() {
            let needs_all = !truth::is_on(variable("CMAKE_SKIP_INSTALL_ALL_DEPENDENCY"));
            let install =
                |name, description, arguments| chore(name, description, "CMAKE_COMMAND", arguments, needs_all);
            chores.push(install("install", "Install the project...", "-P cmake_install.cmake"));
            chores.push(install(
                "install/local",
                "Installing only the local directory...",
                "-DCMAKE_INSTALL_LOCAL_ONLY=1 -P cmake_install.cmake",
            ));
            if generator
                .model
                .variable(Model::root_id(), "CMAKE_STRIP")
                .is_some_and(|it| !it.is_empty() && !truth::is_not_found(it))
            {
                chores.push(install(
                    "install/strip",
                    "Installing the project stripped...",
                    "-DCMAKE_INSTALL_DO_STRIP=1 -P cmake_install.cmake",
                ));
            }
        }
        let is_configured =
            |file: &str| generator.exists(&path::join(&generator.model.root().binary_dir, file.as_bytes()));
        if is_configured("CPackConfig.cmake") {
            let needs_all = !truth::is_on(variable("CMAKE_SKIP_PACKAGE_ALL_DEPENDENCY"));
            chores.push(chore(
                "package",
                "Packaging...",
                "CMAKE_CPACK_COMMAND",
                "--config ./CPackConfig.cmake",
                needs_all,
            ));
        }
        if is_configured("CPackSourceConfig.cmake") {
            chores.push(chore(
                "package_source",
                "Packaging the sources...",
                "CMAKE_CPACK_COMMAND",
                "--config ./CPackSourceConfig.cmake",
                false,
            ));
        }
        chores
    }

    fn write_chore(&self, id: DirectoryId, chore: Chore, part: &mut Part) {
        let directory = &self.generator.model.directories[id];
        let place = if chore.is_global { self.generator.model.root() } else { directory };
        let node = self.node(&cat!(directory.binary_dir, "/CMakeFiles/", chore.name, ".util"));
        let command = cat!(
            "cd ",
            shell::quote(&place.binary_dir),
            " && ",
            self.custom_launcher(id, &Default::default()),
            chore.command
        );
        let mut step = part.fragment.step(custom::RULE);
        step.output(&node).inputs(chore.needs_all.then(|| self.in_directory(id, "all")));
        step.bind("COMMAND", command).bind("DESC", chore.description).bind("pool", "console").bind("restat", "1");
        drop(step);
        part.fragment.step("phony").output(self.in_directory(id, chore.name)).input(node);
    }
}
