//! What the steps of all kinds of target share, and those of the simple kinds.

use std::sync::OnceLock;

use kiln_base::{IdVec, Str};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, Dependency, Flag, Named, Target, TargetId, TargetKind, ToolKind, Walker};
use kiln_gn_syntax::Result;
use kiln_graph::Fragment;

use super::rules::Rules;

pub(super) struct Common<'a> {
    pub project: &'a Project,
    pub build: &'a Build,
    pub rules: Rules,

    /// The object files of each target that another absorbs.
    pub objects: IdVec<TargetId, OnceLock<Vec<Str>>>,
}

/// Writes the steps of one target.
pub(super) struct Steps<'a, 'b> {
    pub common: &'a Common<'a>,
    pub build: &'a Build,
    pub target: &'a Target,
    pub fragment: &'b mut Fragment,
    pub walker: &'b mut Walker,
}

impl<'a> Steps<'a, '_> {
    pub(super) fn write(mut self) -> Result<()> {
        let target = self.target;
        match target.kind {
            TargetKind::Group | TargetKind::GeneratedFile => {
                let inputs = target.outputs.iter().chain(self.outputs_of(target.linked_deps()));
                self.finish(inputs, self.outputs_of(target.data_deps()));
            }
            TargetKind::Copy => self.copy(),
            TargetKind::Action | TargetKind::ActionForeach => self.action(),
            _ => self.binary()?,
        }
        Ok(())
    }

    pub(super) fn outputs_of(&self, dependencies: &'a [Dependency]) -> impl Iterator<Item = &'a Str> + Clone + use<'a> {
        let build = self.build;
        dependencies.iter().filter_map(move |dependency| build.targets[dependency.target].dependency_output.as_ref())
    }

    /// A step that stands for a set of files: a stamp, or a phony name.
    fn mark(
        &mut self,
        name: &Str,
        inputs: impl IntoIterator<Item: AsRef<[u8]>>,
        order_only: impl IntoIterator<Item: AsRef<[u8]>>,
    ) {
        let (build, target) = (self.build, self.target);
        let rule = build.layout.stamp_files.then(|| self.common.rules.get(target.toolchain, ToolKind::Stamp));
        let mut step = self.fragment.step(rule.map_or(&b"phony"[..], |rule| &rule.name));
        step.output(name).inputs(inputs).order_only(order_only);
        for &placeholder in rule.iter().flat_map(|rule| &rule.placeholders) {
            step.bind(placeholder.name(), build.target_value(target, placeholder));
        }
    }

    /// The step that dependents wait for, of a target that links nothing.
    pub(super) fn finish(
        &mut self,
        inputs: impl IntoIterator<Item: AsRef<[u8]>>,
        order_only: impl IntoIterator<Item: AsRef<[u8]>>,
    ) {
        if let Some(name) = &self.target.dependency_output {
            self.mark(name, inputs, order_only);
        }
    }

    /// Gives the files themselves, or one name for them when several steps would each list several.
    /// A dependency with nothing to build has no file, but counts.
    pub(super) fn gather(&mut self, suffix: &str, files: Vec<Option<Str>>, uses: usize) -> Vec<Str> {
        let is_single = files.len() == 1;
        let files: Vec<Str> = files.into_iter().flatten().collect();
        if files.is_empty() || is_single || uses == 1 {
            return files;
        }
        let name = self.target.marker(&self.build.layout, suffix);
        self.mark(&name, files, None::<Str>);
        vec![name]
    }

    /// What must exist before any of the target's `uses` steps runs.
    pub(super) fn prerequisites(&mut self, uses: usize) -> Vec<Str> {
        let (build, target) = (self.build, self.target);
        let mut files: Vec<&Str> = target.action.iter().map(|action| &action.script).collect();
        if !target.kind.is_binary() {
            files.extend(build.values(target, Flag::Inputs));
        }
        if target.kind == TargetKind::Action {
            files.extend(target.sources.iter().map(|source| &source.path));
        }
        let mut files: Vec<_> = files.into_iter().map(|file| Some(build.layout.in_build(file))).collect();
        let targets = target
            .hard_deps
            .iter()
            .chain(build.toolchains[target.toolchain].deps.iter().filter(|id| !target.hard_deps.contains(id)));
        files.extend(targets.map(|&id| build.targets[id].dependency_output.clone()));
        self.gather(".inputdeps", files, uses)
    }

    fn copy(&mut self) {
        let (build, target) = (self.build, self.target);
        let prerequisites = self.prerequisites(target.sources.len());
        let rule = self.common.rules.get(target.toolchain, ToolKind::Copy);
        let data = self.outputs_of(target.data_deps());
        for (source, output) in target.sources.iter().zip(&target.outputs) {
            let mut step = self.fragment.step(&rule.name);
            step.output(output)
                .input(build.layout.in_build(&source.path))
                .order_only(&prerequisites)
                .order_only(data.clone());
            for &placeholder in &rule.placeholders {
                step.bind(placeholder.name(), build.target_value(target, placeholder));
            }
        }
        self.finish(&target.outputs, None::<Str>);
    }
}
