//! The steps of `action` and `action_foreach`.

use kiln_base::{Str, cat, shell};
use kiln_gn_model::{Pattern, Piece, Placeholder, TargetKind, ToolKind};

use super::flags::{self, Words};
use super::rules::{ACTION, identifier, pool_name};
use super::steps::Steps;

impl Steps<'_, '_> {
    pub(super) fn action(&mut self) {
        let target = self.target;
        if target.kind == TargetKind::Action {
            let prerequisites = self.prerequisites(1);
            self.run(None, &target.outputs, &prerequisites);
        } else {
            let prerequisites = self.prerequisites(target.sources.len());
            for (index, outputs) in target.outputs.chunks(target.output_patterns.len()).enumerate() {
                self.run(Some(index), outputs, &prerequisites);
            }
        }
        self.finish(&target.outputs, None::<Str>);
    }

    /// One run of the script, for the source at `index` if it runs for each.
    fn run(&mut self, index: Option<usize>, outputs: &[Str], prerequisites: &[Str]) {
        let (project, build, target) = (self.common.project, self.build, self.target);
        let Some(action) = &target.action else { return };
        let source = index.map(|index| &target.sources[index].path);
        let label = target.label.with_toolchain();
        let number =
            [if target.sources.is_empty() { "" } else { "." }, &index.map_or(String::new(), |index| index.to_string())]
                .concat();
        let response_file =
            (!action.response_file.is_empty()).then(|| cat!(identifier(&label), "_rule", number, ".rsp"));

        let mut command = Words::default();
        command.escape(project.script_executable()).start("").escape(&build.layout.in_build(&action.script));
        self.expand(&mut command, &action.arguments, source, response_file.as_ref());
        let mut responses = Words::default();
        self.expand(&mut responses, &action.response_file, source, response_file.as_ref());

        let data = self.outputs_of(target.data_deps());
        let mut step = self.fragment.step(ACTION);
        step.outputs(outputs)
            .inputs(source.map(|source| build.layout.in_build(source)))
            .implicit(prerequisites)
            .order_only(data);
        step.bind("line", command.0)
            .bind("description", cat!(action.mnemonic.as_deref().unwrap_or(b"ACTION"), " ", label));
        if let Some(name) = response_file {
            step.bind("rspfile", name).bind("rspfile_content", responses.0);
        }
        if !action.depfile.is_empty() {
            let directory = target.label.directory();
            let substitutions = kiln_gn_model::Substitutions {
                layout: &build.layout,
                toolchain: target.label.toolchain,
                directory: &directory,
            };
            step.bind(
                "depfile",
                build.layout.in_build(&substitutions.file(&action.depfile, source.unwrap_or(&directory))),
            );
            // Older releases of Ninja cannot log the dependencies of a step with several outputs.
            if project.ninja_required_version.as_ref().is_some_and(|version| numbers(version) >= vec![1, 9]) {
                step.bind("deps", "gcc");
            }
        }
        if let Some(pool) = target.pool.or_else(|| build.tool(target, ToolKind::Action)?.pool) {
            step.bind("pool", pool_name(build, pool));
        }
    }

    fn expand(&self, words: &mut Words, patterns: &[Pattern], source: Option<&Str>, response_file: Option<&Str>) {
        let (build, target) = (self.build, self.target);
        for pattern in patterns {
            words.start("");
            for piece in &pattern.0 {
                match (piece, source) {
                    (Piece::Text(text), _) => _ = words.escape(text),
                    (Piece::Placeholder(Placeholder::ResponseFileName), _) => {
                        words.0.extend(response_file.iter().flat_map(|name| name.iter()))
                    }
                    (Piece::Placeholder(Placeholder::Source), Some(source)) => {
                        shell::quote_into(&mut words.0, &build.layout.in_build(source))
                    }
                    (Piece::Placeholder(placeholder), Some(source)) if placeholder.is_of_source() => {
                        words.escape(&build.source_value(target, *placeholder, source));
                    }
                    (Piece::Placeholder(placeholder), _) => words.0.extend(flags::plain(build, target, *placeholder).0),
                }
            }
        }
    }
}

fn numbers(version: &Str) -> Vec<u32> {
    version.split(|&byte| byte == b'.').map_while(|part| Str::from(part).parse()).collect()
}
