//! `CTestTestfile.cmake`.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{list, truth};
use kiln_cmake_model::{DirectoryId, TargetId, TargetKind, Test};

use super::{SideFile, script_word};
use crate::Generator;
use crate::genex::Scope;

#[derive(Default)]
pub(crate) struct TestCommand {
    words: Vec<Str>,
    /// The targets that it runs or names.
    pub needs: Vec<TargetId>,
}

impl Generator<'_> {
    pub(crate) fn test_file(&self, id: DirectoryId) -> Option<SideFile> {
        if !truth::is_on(self.variable(id, "CMAKE_TESTING_ENABLED")) {
            return None;
        }
        let directory = &self.model.directories[id];
        let scope = Scope::new(self, id, &directory.origin);
        let mut text = cat!("# Written by kiln: the tests of ", directory.source_dir, "\n");
        let specification = self.variable(id, "CTEST_RESOURCE_SPEC_FILE");
        if !specification.is_empty() {
            text.push(cat!("set(CTEST_RESOURCE_SPEC_FILE ", script_word(specification), ")\n"));
        }
        for file in
            ["TEST_INCLUDE_FILE", "TEST_INCLUDE_FILES"].iter().flat_map(|name| scope.list(&directory.properties, name))
        {
            text.push(cat!("include(", script_word(&file), ")\n"));
        }
        directory.tests.iter().for_each(|(name, test)| text.push(self.test_text(id, name, test)));
        for &child in &directory.children {
            let way = path::relative(&directory.binary_dir, &self.model.directories[child].binary_dir);
            text.push(cat!("subdirs(", script_word(&way), ")\n"));
        }
        let labels =
            directory.properties.get("LABELS").into_iter().chain(self.model.variable(id, "CMAKE_DIRECTORY_LABELS"));
        let labels = list::join(labels.filter(|it| !it.is_empty()));
        if !labels.is_empty() {
            text.push(cat!("set_directory_properties(PROPERTIES LABELS ", script_word(&labels), ")\n"));
        }
        Some(SideFile::new(cat!(directory.binary_dir, "/CTestTestfile.cmake"), text))
    }

    pub(crate) fn test_command(&self, directory: DirectoryId, test: &Test) -> TestCommand {
        let (scope, mut command) = (Scope::new(self, directory, &test.origin), TestCommand::default());
        for word in &test.command {
            let outcome = if test.is_literal {
                crate::genex::Outcome { value: word.clone(), ..Default::default() }
            } else {
                scope.outcome(word)
            };
            command.needs.extend(outcome.needs);
            if test.expand_lists {
                command.words.extend(list::split(&outcome.value))
            } else {
                command.words.push(outcome.value)
            }
        }
        let program =
            command.words.first().and_then(|name| self.model.find_target(directory, name)).map(|id| self.view(id));
        let Some(program) = program.filter(|it| it.kind == TargetKind::Executable) else { return command };
        command.needs.push(program.id);
        if !test.is_literal {
            let emulates = !test.policies.is_new(158) || program.variable_is_on("CMAKE_CROSSCOMPILING");
            let launchers = ["TEST_LAUNCHER"].into_iter().chain(emulates.then_some("CROSSCOMPILING_EMULATOR"));
            let mut words = Vec::new();
            for launcher in launchers.filter_map(|name| program.evaluated(name)) {
                words.extend(list::split_all(&launcher).filter(|word| !word.is_empty() || test.policies.is_new(178)));
            }
            command.words.splice(..1, words.into_iter().chain([program.artifact().path()]));
        }
        command
    }

    fn test_text(&self, directory: DirectoryId, name: &Str, test: &Test) -> Str {
        let (scope, command, name) =
            (Scope::new(self, directory, &test.origin), self.test_command(directory, test), script_word(name));
        let words = kiln_base::join(command.words.iter().map(|word| script_word(word)), " ");
        let mut text = cat!("add_test(", name, " ", if words.is_empty() { "\"\"".into() } else { words }, ")\n");
        text.push(cat!("set_tests_properties(", name, " PROPERTIES"));
        for (property, value) in test.properties.sorted() {
            let value = if test.is_literal { value.value().clone() } else { scope.evaluate(value.value()) };
            text.push(cat!(" ", property, " ", script_word(&value)));
        }
        let named = test.build_depends.iter().flat_map(|it| list::split(&scope.evaluate(it)).collect::<Vec<_>>());
        let files =
            command.needs.iter().map(|&id| self.view(id)).filter(|it| it.has_artifact()).map(|it| it.artifact().path());
        let files = list::join(kiln_base::IndexSet::from_iter(
            files.chain(named.filter_map(|it| self.dependency_file(directory, &it))),
        ));
        if !test.is_literal && !files.is_empty() {
            text.push(cat!(" _CMAKE_TEST_BUILD_DEPENDS ", script_word(&files)));
        }
        let sites =
            test.origin.sites().map(|site| cat!(site.source.path, ";", site.line.to_string(), ";", site.command()));
        text.push(cat!(" _BACKTRACE_TRIPLES ", script_word(&list::join(sites)), ")\n"));
        if test.configurations.is_empty() {
            return text;
        }
        let wanted = script_word(&list::join(&test.configurations).to_upper());
        cat!(
            "string(TOUPPER \"${CTEST_CONFIGURATION_TYPE}\" _configuration)\nset(_wanted ",
            wanted,
            ")\nif(_configuration IN_LIST _wanted)\n",
            text,
            "endif()\n"
        )
    }
}
