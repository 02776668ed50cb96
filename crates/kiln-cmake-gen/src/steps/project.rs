//! What the graph says once: pools, regeneration, `clean` and `help`.

use std::collections::BTreeSet;

use kiln_base::{ByteSlice, HashSet, Str, cat, path};
use kiln_cmake_base::{Diagnostic, list, truth};
use kiln_graph::{Fragment, Text};

use super::{Part, Plan, custom};
use crate::files::{SideFile, script_word};
use crate::genex::Scope;
use crate::shell::Line;
use crate::view::View;

impl Plan<'_> {
    pub(super) fn preamble(&self) -> Fragment {
        let (model, mut fragment) = (self.generator.model, Fragment::default());
        fragment.comment("Written by kiln, which replaces it whenever the project is configured.");
        fragment.variable("ninja_required_version", "1.10");
        let pools = model.properties.get("JOB_POOLS").unwrap_or(self.generator.top_variable("CMAKE_JOB_POOLS"));
        let mut declared = HashSet::default();
        for pool in list::split(pools) {
            match pool.split_once_str("=").and_then(|(name, depth)| Some((name, Str::from(depth).parse()?))) {
                Some((name, depth)) if declared.insert(Str::from(name)) => fragment.pool(name, depth),
                _ => self
                    .generator
                    .report(Diagnostic::error(format!("In JOB_POOLS, \"{pool}\" is not a new NAME=NUMBER."))),
            }
        }
        fragment
            .rule(custom::RULE)
            .bind("command", Text::new().raw("$COMMAND"))
            .bind("description", Text::new().raw("$DESC"));
        fragment
    }

    pub(super) fn write_maintenance(&self, targets: &[View], custom_outputs: &HashSet<&Str>, part: &mut Part) {
        if !truth::is_on(self.generator.top_variable("CMAKE_SUPPRESS_REGENERATION")) {
            self.write_regeneration(custom_outputs, &mut part.fragment);
        }
        let extra = self.write_additional_cleaning(targets, part);
        let tool = |arguments| Line::of([self.generator.top_variable("CMAKE_MAKE_PROGRAM")]).text(arguments).clone();
        part.fragment
            .step(custom::RULE)
            .output("clean")
            .inputs(extra)
            .bind("COMMAND", tool("-t clean"))
            .bind("DESC", "Cleaning all built files...");
        part.fragment
            .step(custom::RULE)
            .output("help")
            .bind("COMMAND", tool("-t targets"))
            .bind("DESC", "All primary targets available:");
    }

    fn write_regeneration(&self, custom_outputs: &HashSet<&Str>, fragment: &mut Fragment) {
        let model = self.generator.model;
        fragment
            .rule("GENERATOR")
            .bind("command", Text::new().raw("$COMMAND"))
            .bind("description", Text::new().raw("$DESC"))
            .bind("generator", "1")
            .bind("pool", "console");
        if let Some((script, stamp)) = &model.glob_check {
            let always = cat!(script, "_force");
            fragment.step("phony").output(&always);
            let command = Line::of([&**self.generator.top_variable("CMAKE_COMMAND"), b"-P", script]);
            fragment
                .step("GENERATOR")
                .output(stamp)
                .implicit([always])
                .bind("COMMAND", command)
                .bind("DESC", "Re-checking globbed directories...")
                .bind("restat", "1");
        }
        let inputs = model.configure_inputs.iter().cloned().chain(self.generator.generated_file_inputs());
        let inputs: BTreeSet<Str> = inputs.map(|it| self.node(&it)).chain(["CMakeCache.txt".into()]).collect();
        let mut step = fragment.step("GENERATOR");
        step.output("build.ninja").inputs(model.glob_check.iter().map(|(_, stamp)| stamp)).implicit(&inputs);
        step.bind("COMMAND", self.regeneration_command()).bind("DESC", "Re-running CMake...");
        drop(step);
        // An input that has been removed calls for configuring again, not for an error.
        fragment.step("phony").outputs(inputs.iter().filter(|it| !custom_outputs.contains(it)));
    }

    fn write_additional_cleaning(&self, targets: &[View], part: &mut Part) -> Option<&'static str> {
        const PROPERTY: &str = "ADDITIONAL_CLEAN_FILES";
        let (generator, model) = (self.generator, self.generator.model);
        let of_targets = targets.iter().map(|it| (it.scope(), &it.target.properties));
        let of_directories =
            model.directories.entries().map(|(id, it)| (Scope::new(generator, id, &it.origin), &it.properties));
        let mut script = Str::EMPTY;
        for (scope, properties) in of_targets.chain(of_directories) {
            for file in scope.list(properties, PROPERTY) {
                let file = path::absolute(&model.directories[scope.directory].binary_dir, &file);
                script.push(cat!("file(REMOVE_RECURSE ", script_word(&file), ")\n"));
            }
        }
        if script.is_empty() {
            return None;
        }
        let (file, node) = ("CMakeFiles/clean_additional.cmake", "CMakeFiles/clean.additional");
        part.files.push(SideFile::new(cat!(model.root().binary_dir, "/", file), script));
        let mut command = Line::of([generator.top_variable("CMAKE_COMMAND")]);
        command.text(cat!("-DCONFIG=", generator.top_variable("CMAKE_BUILD_TYPE"), " -P ", file));
        part.fragment
            .step(custom::RULE)
            .output(node)
            .bind("COMMAND", command)
            .bind("DESC", "Cleaning additional files...");
        Some(node)
    }
}
