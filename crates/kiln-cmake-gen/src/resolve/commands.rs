//! Custom commands with their generator expressions evaluated, and which command makes which file.

use kiln_base::{HashMap, Str, cat, path};
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_model::{CustomCommand, DirectoryId, TargetId, TargetKind};

use crate::Generator;
use crate::genex::{self, Scope};
use crate::memo::Memo;
use crate::view::View;

#[derive(Default)]
pub(crate) struct Command {
    /// Absolute, as are the byproducts.
    pub outputs: Vec<Str>,
    pub byproducts: Vec<Str>,
    /// Targets and files.
    pub depends: Vec<Str>,
    pub lines: Vec<Vec<Str>>,
    /// The targets that the lines run or name.
    pub needs: Vec<TargetId>,
    pub working_directory: Str,
    pub comment: Option<Str>,
    pub depfile: Option<Str>,
}

#[derive(Clone, Copy)]
pub(crate) enum Producer {
    /// A place among the directory's commands.
    Command(usize),
    /// A command that makes the file in passing. Needing the file does not bring the command into a target.
    Byproduct(usize),
    /// A custom target, or a target with a build event.
    Target(TargetId),
}

#[derive(Default)]
pub(super) struct Producers {
    by_output: HashMap<Str, Producer>,
    by_main_dependency: HashMap<Str, usize>,
}

impl Generator<'_> {
    /// The command at a place among a directory's.
    pub(crate) fn command(&self, directory: DirectoryId, index: usize) -> &Command {
        let written = &self.model.directories[directory].commands;
        let memos =
            self.directories[directory].commands.get(|| written.iter().map(|_| Memo::default()).collect(), || ());
        memos[index].get(|| self.evaluate_command(&written[index], directory), || ())
    }

    pub(crate) fn producer(&self, directory: DirectoryId, file: &[u8]) -> Option<Producer> {
        self.producers(directory).by_output.get(file).copied()
    }

    /// What makes a file that was named by the end of its path.
    pub(crate) fn producer_by_ending(&self, directory: DirectoryId, name: &[u8]) -> Option<(&Str, Producer)> {
        let ending = cat!("/", name);
        let outputs = self.producers(directory).by_output.iter().filter(|(output, _)| output.ends_with(&ending));
        outputs.min_by_key(|(output, _)| *output).map(|(output, producer)| (output, *producer))
    }

    /// The command that has this file as its `MAIN_DEPENDENCY`.
    pub(crate) fn attached_command(&self, directory: DirectoryId, file: &[u8]) -> Option<usize> {
        self.producers(directory).by_main_dependency.get(file).copied()
    }

    pub(crate) fn evaluate_command(&self, written: &CustomCommand, directory: DirectoryId) -> Command {
        let scope = Scope::new(self, directory, &written.origin);
        let binary_dir = &self.model.directories[directory].binary_dir;
        let mut needs = Vec::new();
        let mut lines = Vec::new();
        for line in &written.lines {
            let mut words = Vec::with_capacity(line.len());
            for word in line {
                let word = if genex::has_expression(word) {
                    let outcome = scope.outcome(word);
                    needs.extend(outcome.needs.into_iter().chain(outcome.objects_of));
                    outcome.value
                } else {
                    word.clone()
                };
                if written.expand_lists { words.extend(list::split(&word)) } else { words.push(word) }
            }
            let program =
                words.first().and_then(|name| self.model.find_target(directory, name)).map(|id| self.view(id));
            if let Some(program) = program.filter(|it| it.kind == TargetKind::Executable) {
                needs.push(program.id);
                words.splice(..1, program.invocation());
            }
            lines.extend(words.first().is_some_and(|program| !program.is_empty()).then_some(words));
        }
        let tidy = |name: Str| if path::is_absolute(&name) { path::normalize(&name) } else { name };
        let evaluated = |text: &Option<Str>| text.as_ref().map(|text| scope.evaluate(text));
        let depends = written.main_dependency.iter().chain(&written.depends);
        Command {
            outputs: self.output_paths(&written.outputs, scope),
            byproducts: self.output_paths(&written.byproducts, scope),
            depends: depends.flat_map(|it| list::split(&scope.evaluate(it)).collect::<Vec<_>>()).map(tidy).collect(),
            lines,
            needs,
            working_directory: path::absolute(binary_dir, &evaluated(&written.working_directory).unwrap_or_default()),
            comment: evaluated(&written.comment),
            depfile: evaluated(&written.depfile).filter(|it| !it.is_empty()).map(|it| path::absolute(binary_dir, &it)),
        }
    }

    /// The file that a command's dependency stands for; none for a target that has no file.
    pub(crate) fn dependency_file(&self, directory: DirectoryId, name: &Str) -> Option<Str> {
        if let Some(target) = self.dependency_target(directory, name) {
            return target.has_artifact().then(|| target.artifact().real_path());
        }
        let home = &self.model.directories[directory];
        if path::is_absolute(name) {
            return Some(name.clone());
        }
        let [in_source, in_binary] = [&home.source_dir, &home.binary_dir].map(|root| path::absolute(root, name));
        Some(match home.sources.get(name) {
            Some(known) if path::is_absolute(&known.path) => known.path.clone(),
            Some(known) if known.properties.is_on("GENERATED") => in_binary,
            _ if in_source.as_path().exists() => in_source,
            _ => in_binary,
        })
    }

    /// The target that a dependency names, or whose file it names.
    pub(crate) fn dependency_target(&self, directory: DirectoryId, name: &Str) -> Option<View<'_>> {
        let last = path::file_name(name);
        let keeps_extension = self.model.directories[directory].policies.is_new(212);
        let last = last.strip_suffix(b".exe").filter(|_| !keeps_extension).unwrap_or(last);
        let target = self.view(self.model.find_target(directory, last)?);
        let is_its_file = || target.has_artifact() && target.artifact().directory == path::parent(name);
        (!path::is_absolute(name) || is_its_file()).then_some(target)
    }

    fn output_paths(&self, names: &[Str], scope: Scope) -> Vec<Str> {
        let binary_dir = &self.model.directories[scope.directory].binary_dir;
        let paths = |name: &Str| match genex::has_expression(name) {
            true => list::items(&scope.evaluate(name)).map(|it| path::absolute(binary_dir, &it)).collect(),
            false => vec![name.clone()],
        };
        names.iter().flat_map(paths).collect()
    }

    fn producers(&self, directory: DirectoryId) -> &Producers {
        let home = &self.model.directories[directory];
        let find = || {
            let mut producers = Producers::default();
            let files = |names: &[Str], command: &CustomCommand| {
                self.output_paths(names, Scope::new(self, directory, &command.origin))
            };
            for &id in &home.targets {
                let target = &self.model.targets[id];
                for command in target.utility.as_deref().into_iter().chain(target.events.iter().map(|(_, it)| it)) {
                    producers
                        .by_output
                        .extend(files(&command.byproducts, command).into_iter().map(|it| (it, Producer::Target(id))));
                }
            }
            for (index, command) in home.commands.iter().enumerate() {
                for file in files(&command.byproducts, command) {
                    producers.by_output.entry(file).or_insert(Producer::Byproduct(index));
                }
                producers
                    .by_output
                    .extend(files(&command.outputs, command).into_iter().map(|it| (it, Producer::Command(index))));
                if let Some(file) = command.main_dependency.as_ref().and_then(|it| self.dependency_file(directory, it))
                {
                    producers.by_main_dependency.entry(file).or_insert(index);
                }
            }
            producers
        };
        let on_cycle = || {
            self.report(Diagnostic::error("The outputs of custom commands here depend on themselves.").at(&home.origin))
        };
        self.directories[directory].producers.get(find, on_cycle)
    }
}

impl View<'_> {
    /// The words that run an executable from a custom command.
    fn invocation(self) -> Vec<Str> {
        if self.is_imported || !self.variable_is_on("CMAKE_CROSSCOMPILING") {
            return vec![self.artifact().path()];
        }
        let mut words = self.scope().list(&self.target.properties, "CROSSCOMPILING_EMULATOR");
        // What was built for another machine cannot run here, so its bare name is looked for on the PATH.
        words.push(if words.is_empty() { self.name.clone() } else { self.artifact().path() });
        words
    }
}
