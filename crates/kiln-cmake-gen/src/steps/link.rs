//! The steps that link or archive a target, and make its symlinks.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{list, version};
use kiln_cmake_model::{BuildEvent, TargetKind};
use kiln_graph::Text;

use super::custom::{self, LONGEST_COMMAND};
use super::{Part, Plan};
use crate::resolve::Requirement;
use crate::shell::{self, Line};
use crate::view::View;

impl<'g> Plan<'g> {
    pub(super) fn write_link(&self, target: View<'g>, objects: &[Str], part: &mut Part) {
        let language = target.link_language();
        if language.is_empty() {
            let error = kiln_cmake_base::Diagnostic::error(format!(
                "\"{}\" has no source in an enabled language.",
                target.name
            ));
            return self
                .generator
                .report(error.at(&target.origin).hint("add one, enable its language, or set LINKER_LANGUAGE"));
        }
        let artifact = target.artifact();
        let file = self.node(&artifact.real_path());
        let has_symlinks = artifact.real_name != artifact.name;
        let mut before = self.event_commands(target, &[BuildEvent::PreBuild, BuildEvent::PreLink]);
        if !before.is_empty() {
            before.push(cat!("cd ", shell::quote(&self.generator.model.root().binary_dir)));
        }
        let after = self.event_commands(target, &[BuildEvent::PostBuild]);
        let [before, after] =
            [("pre-link", before), ("post-build", after)].map(|(name, commands)| match commands[..] {
                [] => ":".into(),
                _ => custom::join_commands(
                    &commands,
                    || cat!(target.support_directory(), "/", name),
                    self.generator,
                    &mut part.files,
                ),
            });

        let rule = target.rule_name(language, "LINKER");
        self.write_link_rule(target, &rule, objects, [&before, if has_symlinks { b":" } else { &after }], part);
        let byproducts: Vec<Str> =
            target.traced().events.iter().flat_map(|(_, command)| &command.byproducts).cloned().collect();
        part.outputs.extend(byproducts.iter().map(|it| self.node(it)));
        let mut step = part.fragment.step(&rule);
        step.output(&file).inputs(objects).order_only(self.awaited(target));
        self.add_outputs(&mut step, &byproducts);
        if !byproducts.is_empty() {
            step.bind("restat", "1");
        }
        if let Some(pool) = target.property("JOB_POOL_LINK") {
            step.bind("pool", pool);
        }
        if target.is_linked() {
            let line = target.link_line();
            let depends = target.requirement(Requirement::LinkDepends, Some(language));
            let descriptions = target
                .sources()
                .iter()
                .map(|it| &it.path)
                .filter(|it| it.ends_with(b".def") || it.ends_with(b".manifest"));
            step.implicit(line.files.iter().chain(&depends).chain(descriptions).map(|it| self.node(it)));
            let versioned = line
                .shared_targets
                .iter()
                .filter(|&&id| target.other(id).artifact().real_name != target.other(id).artifact().name);
            step.order_only(versioned.map(|&id| &self.goals[id]));
        }
        drop(step);
        if has_symlinks {
            self.write_symlinks(target, &file, &after, part);
        }
    }

    fn write_link_rule(
        &self,
        target: View<'g>,
        name: &Str,
        objects: &[Str],
        [before, after]: [&[u8]; 2],
        part: &mut Part,
    ) {
        let (language, artifact) = (target.link_language(), target.artifact());
        let file = shell::quote(&self.node(&artifact.real_path()));
        let (flags, options) = (target.language_flags(language, false), target.link_options());
        let libraries = if target.is_linked() { target.link_line().text(target) } else { Line::default() };
        let length = objects.iter().map(|it| it.len() + 1).sum::<usize>()
            + [&flags, &options, &libraries].iter().map(|it| it.as_ref().len()).sum::<usize>();
        let uses_response_file =
            target.forces_response_files() || length + before.len() + after.len() + 4096 > LONGEST_COMMAND;
        let response_file = cat!("CMakeFiles/", target.name, ".rsp");
        let version_part = |index: usize| {
            let numbers = target.property("VERSION").map(|it| version::components(it)).unwrap_or_default();
            Str::display(numbers.get(index).unwrap_or(&0))
        };
        let commands = target.fill(&self.link_commands(target, &file), language, true, |name| {
            let literal = |value: &dyn AsRef<[u8]>| Some(Text::new().literal(value.as_ref()));
            match name {
                b"OBJECTS" if uses_response_file => {
                    let flag = target.defined_variable(cat!("CMAKE_", language, "_RESPONSE_FILE_LINK_FLAG"));
                    literal(&cat!(flag.map_or(&b"@"[..], |it| it), response_file))
                }
                b"OBJECTS" | b"OBJECTS_QUOTED" => Some(Text::new().variable("in")),
                b"LINK_LIBRARIES" if uses_response_file => literal(&""),
                b"LINK_LIBRARIES" => literal(&libraries),
                b"LINK_FLAGS" => literal(&options),
                b"FLAGS" if target.kind != TargetKind::Executable => literal(&""),
                b"FLAGS" | b"LANGUAGE_COMPILE_FLAGS" => literal(&flags),
                b"TARGET" => literal(&file),
                b"TARGET_QUOTED" if file.starts_with(b"\"") => literal(&file),
                b"TARGET_QUOTED" => literal(&cat!("\"", file, "\"")),
                b"TARGET_UNQUOTED" => literal(&file.trim_with(|it| it == '"')),
                b"TARGET_BASE" => literal(&path::split_extension(&file).0),
                b"TARGET_VERSION_MAJOR" => literal(&version_part(0)),
                b"TARGET_VERSION_MINOR" => literal(&version_part(1)),
                b"SONAME_FLAG" if artifact.soname.is_some() => literal(target.soname_flag()),
                b"TARGET_SONAME" => literal(&artifact.soname.as_ref().map(|it| shell::quote(it)).unwrap_or_default()),
                b"SONAME_FLAG" | b"TARGET_INSTALLNAME_DIR" | b"MANIFESTS" | b"ARCH_FLAGS" | b"TARGET_IMPLIB" => {
                    literal(&"")
                }
                _ => None,
            }
        });
        let kind = match target.kind {
            TargetKind::Executable => "executable",
            TargetKind::StaticLibrary => "static library",
            TargetKind::ModuleLibrary => "shared module",
            _ => "shared library",
        };
        let mut rule = part.fragment.rule(name);
        rule.bind("command", Text::new().literal(cat!(before, " && ")).literal(commands).literal(cat!(" && ", after)));
        rule.bind("description", cat!("Linking ", language, " ", kind, " ", file));
        if uses_response_file {
            rule.bind("rspfile", response_file)
                .bind("rspfile_content", Text::new().raw("$in_newline ").literal(libraries));
        }
        if let Some(depfile) = target.link_depfile() {
            rule.bind("depfile", depfile).bind("deps", target.tool_variable(language, "LINKER_DEPFILE_FORMAT"));
        }
    }

    /// The templates that make the file, with their launchers.
    fn link_commands(&self, target: View<'g>, file: &Str) -> Vec<Str> {
        let language = target.link_language();
        let uses_ipo = target.uses_ipo(language);
        let variable = |job: &str| {
            let plain = cat!("CMAKE_", language, "_", job);
            Some(cat!(plain, "_IPO")).filter(|it| uses_ipo && target.defined_variable(it).is_some()).unwrap_or(plain)
        };
        let mut commands = match target.kind {
            TargetKind::StaticLibrary if target.defined_variable(variable("CREATE_STATIC_LIBRARY")).is_none() => {
                let finish = list::split(target.variable(variable("ARCHIVE_FINISH")));
                ["<CMAKE_COMMAND> -E rm -f <TARGET>".into()]
                    .into_iter()
                    .chain(target.template(variable("ARCHIVE_CREATE")))
                    .chain(finish)
                    .collect()
            }
            TargetKind::StaticLibrary => target.template(variable("CREATE_STATIC_LIBRARY")),
            TargetKind::Executable => target.template(variable("LINK_EXECUTABLE")),
            _ => target.template(variable(&format!("CREATE_{}", target.platform_kind()))),
        };

        let launcher = if target.is_linked() { target.launcher("LINK", language) } else { Vec::new() };
        if let Some(first) = commands.first_mut().filter(|_| !launcher.is_empty()) {
            *first = cat!(shell::for_manifest(Line::of(launcher)), " ", first);
        }
        if target.checks_what_it_uses() {
            let mut check = Line::default();
            check.prefixed("--lwyu=", target.variable("CMAKE_LINK_WHAT_YOU_USE_CHECK")).text(cat!("--source=", file));
            commands.push(cat!("<CMAKE_COMMAND> -E __run_co_compile ", shell::for_manifest(check)));
        }
        let launcher = self.generator.rule_launcher("LINK", target.directory, Some(target));
        commands.iter().filter(|command| !command.starts_with(b":")).map(|command| cat!(launcher, command)).collect()
    }

    fn write_symlinks(&self, target: View, file: &Str, after: &Str, part: &mut Part) {
        let (artifact, goal) = (target.artifact(), &self.goals[target.id]);
        let soname = artifact.soname.as_ref().map(|it| self.node(&path::join(&artifact.directory, it)));
        let kind = if soname.is_some() { "library" } else { "executable" };
        let mut command = Line::of([target.variable("CMAKE_COMMAND")]);
        command
            .text(cat!("-E cmake_symlink_", kind))
            .text(kiln_base::shell::command_line([file].into_iter().chain(&soname).chain([goal])));
        let mut step = part.fragment.step(custom::RULE);
        step.outputs(soname.filter(|it| it != file && it != goal)).output(goal).input(file);
        step.bind("COMMAND", cat!(command, " && ", after)).bind("DESC", cat!("Creating ", kind, " symlink ", goal));
    }
}
