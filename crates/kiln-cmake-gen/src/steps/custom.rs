//! The steps of custom commands.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::hash;
use kiln_cmake_model::{BuildEvent, CustomCommand, DirectoryId, TargetId};
use kiln_graph::StepBuilder;

use super::template::fill_text;
use super::{Part, Plan};
use crate::Generator;
use crate::files::SideFile;
use crate::resolve::Command;
use crate::shell::{self, Line};
use crate::view::View;

pub(super) const RULE: &str = "CUSTOM_COMMAND";
/// Linux takes no longer argument, and a step's whole command is one argument of the shell.
pub(super) const LONGEST_COMMAND: usize = 32 * 4096;

fn sha256(data: &[u8]) -> Str {
    hash::Hasher::named(b"SHA256").expect("the algorithm exists").of(data)
}

/// The commands as one. If that is too long they go in a script, whose path starts with `stem`.
pub(super) fn join_commands(
    commands: &[Str],
    stem: impl FnOnce() -> Str,
    generator: &Generator,
    files: &mut Vec<SideFile>,
) -> Str {
    if commands.iter().map(|it| it.len()).sum::<usize>() <= LONGEST_COMMAND / 2 {
        return kiln_base::join(commands, " && ");
    }
    let (script, text) = (cat!(stem(), ".sh"), cat!("set -e\n\n", kiln_base::join(commands, "\n"), "\n"));
    // The hash changes the command whenever the script changes.
    let command =
        cat!("/bin/sh ", shell::quote(&generator.node(&script)), " ", sha256(&kiln_base::join(commands, ""))[..16]);
    files.push(SideFile::new(script, text));
    command
}

impl<'g> Plan<'g> {
    /// Compilers' depfiles name files by absolute path, so an output has that name too.
    pub(super) fn add_outputs(&self, step: &mut StepBuilder, files: &[Str]) {
        for file in files {
            let node = self.node(file);
            step.output(&node).implicit_outputs((node != *file).then_some(file));
        }
    }

    /// What `RULE_LAUNCH_CUSTOM` puts before each of a command's lines.
    pub(super) fn custom_launcher(&self, directory: DirectoryId, command: &Command) -> Str {
        fill_text(&self.generator.rule_launcher("CUSTOM", directory, None), |name| match name {
            b"OUTPUT" => {
                let relative =
                    |it: &Str| shell::quote(path::strip_directory(it, &command.working_directory).unwrap_or(it));
                kiln_base::join(command.outputs.iter().map(relative), ",")
            }
            b"ROLE" => "custom".into(),
            b"CONFIG" => self.generator.configuration(directory).clone(),
            b"TARGET_NAME" | b"TARGET_LABELS" => Str::EMPTY,
            _ => self.generator.variable_placeholder(directory, name),
        })
    }

    /// The shell commands of a custom command, starting with a change of directory; none if it has no lines.
    pub(super) fn shell_commands(
        &self,
        directory: DirectoryId,
        written: &CustomCommand,
        command: &Command,
    ) -> Vec<Str> {
        let launcher = self.custom_launcher(directory, command);
        let spell = |words: &Vec<Str>| {
            let mut line = Line::of(&words[..1]);
            for word in &words[1..] {
                _ = if written.verbatim { line.word(word) } else { line.manifest_text(word.replace(" ", "\\ ")) };
            }
            cat!(launcher, line)
        };
        let enter = (!written.lines.is_empty()).then(|| cat!("cd ", shell::quote(&command.working_directory)));
        enter.into_iter().chain(command.lines.iter().map(spell)).collect()
    }

    pub(super) fn event_commands(&self, target: View, wanted: &[BuildEvent]) -> Vec<Str> {
        let events = target.target.events.iter().zip(&target.traced().events);
        let of_kind = |kind: &BuildEvent| events.clone().filter(|((event, _), _)| event == kind).collect::<Vec<_>>();
        let chosen = wanted.iter().flat_map(of_kind);
        chosen
            .flat_map(|((_, written), (_, command))| self.shell_commands(target.directory, written, command))
            .collect()
    }

    /// Writes the step of a command that `users` need. `outputs` are its own, or a custom target's stand-in.
    pub(super) fn write_command(
        &self,
        written: &CustomCommand,
        command: &Command,
        outputs: &[Str],
        users: &[TargetId],
        part: &mut Part,
    ) {
        let (generator, directory) = (self.generator, self.generator.model.targets[users[0]].directory);
        let home = &generator.model.directories[directory];
        let Some(first) = outputs.first() else { return };
        let mut commands = self.shell_commands(directory, written, command);
        let depfile = command.depfile.as_ref().filter(|_| !commands.is_empty()).map(|depfile| {
            if !written.policies.is_new(116) {
                return written
                    .depfile
                    .clone()
                    .filter(|it| !crate::genex::has_expression(it))
                    .unwrap_or_else(|| depfile.clone());
            }
            let root = generator.model.root();
            let converted = cat!(root.binary_dir, "/CMakeFiles/d/", sha256(depfile), ".d");
            let mut line = Line::of([generator.top_variable("CMAKE_COMMAND")]);
            line.text("-E cmake_transform_depfile Ninja gccdepfile");
            line.words([&root.source_dir, &home.source_dir, &root.binary_dir, &home.binary_dir, depfile, &converted]);
            commands.push(cat!(self.custom_launcher(directory, command), line));
            self.node(&converted)
        });

        let mut step = part.fragment.step(if commands.is_empty() { "phony" } else { RULE });
        let all_outputs: Vec<Str> =
            kiln_base::IndexSet::from_iter(outputs.iter().chain(&command.byproducts).cloned()).into_iter().collect();
        self.add_outputs(&mut step, &all_outputs);
        part.outputs.extend(all_outputs.iter().map(|it| self.node(it)));
        step.inputs(
            command.depends.iter().filter_map(|it| generator.dependency_file(directory, it)).map(|it| self.node(&it)),
        );
        if written.depends_explicit_only {
            let named = command.depends.iter().filter_map(|name| generator.dependency_target(directory, name));
            step.order_only(named.filter(|it| it.is_built() && !it.has_artifact()).map(|it| &self.goals[it.id]));
        } else {
            step.order_only(self.dependencies.common_closure(users).map(|id| &self.goals[id]));
        }
        if commands.is_empty() {
            return;
        }
        let stem =
            || cat!(home.binary_dir, "/CMakeFiles/", path::file_name(first), "-", sha256(&self.node(first))[..7]);
        step.bind("COMMAND", join_commands(&commands, stem, generator, &mut part.files));
        let generating = || {
            cat!(
                "Generating ",
                kiln_base::join(command.outputs.iter().map(|it| path::relative(&home.binary_dir, it)), ", ")
            )
        };
        if let Some(description) = command.comment.clone().or_else(|| (!command.outputs.is_empty()).then(generating)) {
            step.bind("DESC", description.replace("\n", " ").replace("\r", " "));
        }
        let is_symbolic = |file: &Str| home.sources.get(file).is_some_and(|it| it.properties.is_on("SYMBOLIC"));
        if !command.outputs.is_empty() && !command.outputs.iter().any(is_symbolic)
            || !command.byproducts.is_empty() && command.outputs.is_empty()
        {
            step.bind("restat", "1");
        }
        if let Some(pool) = if written.uses_terminal { Some("console".into()) } else { written.job_pool.clone() } {
            step.bind("pool", pool);
        }
        if let Some(depfile) = depfile {
            step.bind("depfile", depfile);
            if written.policies.is_new(116) {
                step.bind("deps", "gcc");
            }
        }
    }
}
