//! Writing the graph: one fragment for each target and each directory, and a few for the whole project.

mod aliases;
mod checks;
mod compile;
mod custom;
mod directory;
mod flags;
mod link;
mod modules;
mod preparation;
mod project;
mod source_flags;
mod target;
mod template;

use std::collections::BTreeMap;

use kiln_base::{HashSet, IdVec, Str, path};
use kiln_cmake_model::{DirectoryId, TargetId};
use kiln_graph::{Fragment, Manifest};

use crate::files::{self, SideFile};
use crate::resolve::Dependencies;
use crate::view::View;
use crate::{Generated, Generator, SideFiles};

/// What the steps of one target need to know about the others.
pub(crate) struct Plan<'g> {
    generator: &'g Generator<'g>,
    dependencies: Dependencies,
    /// The node that stands for each target being up to date.
    goals: IdVec<TargetId, Str>,
}

/// What one target or directory adds to the build directory.
#[derive(Default)]
struct Part {
    fragment: Fragment,
    files: Vec<SideFile>,
    /// JSON objects, each after a comma.
    compile_commands: Vec<u8>,
    /// Sources that are marked as generated, each with the node that their compilation waits for.
    generated_sources: Vec<(Str, Str)>,
    /// The nodes that custom commands make.
    outputs: Vec<Str>,
}

/// How many targets' or directories' text is in memory at once. All of it can be a hundred times the rest.
const BATCH: usize = 96;

impl Generator<'_> {
    /// The graph and its side files. They are of no use if [`Generator::take_diagnostics`] then has an error.
    pub fn generate(&self) -> Generated {
        let mut graph = Manifest::default();
        let Ok(files) = self.generate_into(|fragment| {
            graph.push(fragment);
            Ok::<(), std::convert::Infallible>(())
        });
        Generated { graph, files }
    }

    /// Like [`Generator::generate`], but hands the graph over a fragment at a time.
    pub fn generate_into<E>(&self, mut emit: impl FnMut(Fragment) -> Result<(), E>) -> Result<SideFiles, E> {
        self.refuse_unsupported();
        let plan = Plan::new(self);
        emit(plan.preamble())?;
        let mut whole = Part::default();
        let mut absorb = |part: Part| {
            whole.files.extend(part.files);
            whole.compile_commands.extend(part.compile_commands);
            whole.generated_sources.extend(part.generated_sources);
            whole.outputs.extend(part.outputs);
            emit(part.fragment)
        };
        let targets: Vec<View> = self.model.targets.ids().map(|id| self.view(id)).filter(|it| it.is_built()).collect();
        for batch in targets.chunks(BATCH) {
            self.map(batch, |&target| plan.target_part(target)).into_iter().try_for_each(&mut absorb)?;
        }
        let mut users: IdVec<DirectoryId, BTreeMap<usize, Vec<TargetId>>> =
            self.model.directories.ids().map(|_| BTreeMap::new()).collect();
        for target in &targets {
            target
                .traced()
                .commands
                .iter()
                .for_each(|&index| users[target.directory].entry(index).or_default().push(target.id));
        }
        let folders = plan.folders(&targets);
        for batch in Vec::from_iter(self.model.directories.ids()).chunks(BATCH) {
            self.map(batch, |&id| plan.directory_part(id, &users[id], &folders[id]))
                .into_iter()
                .try_for_each(&mut absorb)?;
        }

        let outputs = std::mem::take(&mut whole.outputs);
        let outputs: HashSet<&Str> = outputs.iter().collect();
        plan.assume_generated_sources(&whole.generated_sources, &outputs, &mut whole.fragment);
        plan.write_aliases(&targets, &outputs, &mut whole.fragment);
        if !self.model.is_try_compile {
            plan.write_preparation(&users, &mut whole.fragment);
            plan.write_maintenance(&targets, &outputs, &mut whole);
        }
        whole.fragment.default_target("all");
        emit(whole.fragment)?;
        whole.files.extend(self.generated_files());
        whole.files.extend(files::compile_commands(self, whole.compile_commands));
        let directories = targets
            .iter()
            .filter(|it| it.languages().iter().any(|it| *it == "Fortran"))
            .filter_map(|it| it.fortran_module_directory())
            .collect();
        Ok(SideFiles { files: whole.files, directories })
    }
}

impl<'g> Plan<'g> {
    fn new(generator: &'g Generator<'g>) -> Plan<'g> {
        let goal = |&id: &TargetId| match generator.view(id) {
            target if !target.is_built() => Str::EMPTY,
            target if target.has_artifact() => generator.node(&target.artifact().path()),
            target => generator.node(&path::join(&target.home().binary_dir, &target.name)),
        };
        let goals = generator.map(&generator.model.targets.ids().collect::<Vec<_>>(), goal).into();
        Plan { generator, dependencies: Dependencies::new(generator), goals }
    }

    fn node(&self, file: &Str) -> Str {
        self.generator.node(file)
    }

    /// The goals of the targets that this one waits for directly.
    fn awaited(&self, target: View) -> impl Iterator<Item = &Str> {
        self.dependencies.direct(target.id).iter().map(|&id| &self.goals[id])
    }

    /// A generated source that no command claims is taken to appear once its target's dependencies are built.
    fn assume_generated_sources(&self, sources: &[(Str, Str)], outputs: &HashSet<&Str>, fragment: &mut Fragment) {
        let mut unclaimed: BTreeMap<&Str, Vec<&Str>> = BTreeMap::new();
        for (source, gate) in sources {
            if !outputs.contains(&self.node(source)) {
                unclaimed.entry(source).or_default().push(gate);
            }
        }
        for (source, gates) in unclaimed {
            let mut step = fragment.step(custom::RULE);
            step.output(source)
                .order_only(gates)
                .bind("restat", "1")
                .bind("DESC", kiln_base::cat!("Expecting ", source));
        }
    }
}
