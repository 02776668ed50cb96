//! Reads a CMake build from its graph, by the shape of its steps alone, so that it does not matter who wrote it.

use std::collections::BTreeSet;
use std::path::Path;

use kiln_base::{ByteSlice, HashMap, HashSet, Str, path};
use kiln_gn_model::FileKind;
use kiln_gn_syntax::{Error, Result, bail};
use kiln_graph::{FileId, Graph, Step, StepId};

use super::side::{Generator, Owners, RealPaths, Side, Unit};

pub(super) fn read(directory: &Path, paths: &mut RealPaths) -> Result<Side> {
    if let Some(absent) = ["CMakeCache.txt", "build.ninja"].into_iter().find(|name| !directory.join(name).is_file()) {
        bail!(
            "{} has no {absent}. The second directory must be configured with `cmake -G Ninja`.",
            directory.display()
        );
    }
    let graph = Graph::read(directory, b"build.ninja").map_err(|error| Error::new(error.to_string()))?;
    let reader = Reader { graph: &graph, directory: fs_err::canonicalize(directory)?.into() };
    let links: Vec<Step> =
        graph.steps().filter(|step| !step.is_phony() && reader.compiles(*step).next().is_some()).collect();
    let numbers: HashMap<StepId, usize> = links.iter().enumerate().map(|(number, link)| (link.id, number)).collect();

    let (mut side, mut owners) = (Side::default(), Owners::new());
    for (number, &link) in links.iter().enumerate() {
        side.units.push(reader.unit(link, &numbers, paths));
        let awaited: Vec<_> =
            reader.awaited(link).into_iter().map(|step| (step.id, path::parent(reader.output(step)))).collect();
        let object = reader.compiles(link).next().map_or(&b""[..], |compile| reader.output(compile));
        owners.add(number, object.split_once_str("CMakeFiles/").map_or(b"", |(directory, _)| directory), &awaited);
    }
    close_over_archives(&mut side.units);
    let names = |step: Step| {
        step.explicit_outputs().iter().map(|&file| Str::from(path::file_name(graph.path(file)))).collect::<Vec<_>>()
    };
    side.generators = owners
        .into_sorted()
        .into_iter()
        .map(|(step, owner)| Generator { names: names(graph.step(step)), owner })
        .collect();
    graph.steps().filter(|step| !step.is_phony()).flat_map(names).for_each(|name| side.add_generated(&name));
    add_names_on_disk(directory, &mut side)?;
    Ok(side)
}

struct Reader<'a> {
    graph: &'a Graph,
    directory: Str,
}

fn is_program(output: &[u8]) -> bool {
    let mut extensions = path::file_name(output).split_str(".").skip(1);
    !extensions.any(|extension| matches!(extension, b"a" | b"so" | b"dylib" | b"lib" | b"dll"))
}

impl<'a> Reader<'a> {
    fn output(&self, step: Step) -> &'a [u8] {
        self.graph.path(step.all_outputs()[0])
    }

    fn producer(&self, file: FileId) -> Option<Step<'a>> {
        self.graph.producer(file).map(|step| self.graph.step(step))
    }

    /// The steps that compile the objects that a step takes in.
    fn compiles(&self, step: Step<'a>) -> impl Iterator<Item = Step<'a>> {
        let objects = step
            .explicit_inputs()
            .iter()
            .filter(|&&file| FileKind::of(self.graph.path(file)) == Some(FileKind::Object));
        objects.filter_map(|&object| self.producer(object)).filter(|compile| !compile.is_phony())
    }

    fn unit(&self, link: Step<'a>, numbers: &HashMap<StepId, usize>, paths: &mut RealPaths) -> Unit {
        let sources = self.compiles(link).filter_map(|compile| compile.explicit_inputs().first());
        let sources = sources.map(|&source| paths.file(&path::absolute(&self.directory, self.graph.path(source))));
        let library = |&file: &FileId| {
            // A shared library may be reached through the step that makes its symlinks.
            let step = self.producer(file).filter(|_| !is_program(self.graph.path(file)))?;
            numbers
                .get(&step.id)
                .or_else(|| numbers.get(&self.graph.producer(*step.explicit_inputs().first()?)?))
                .copied()
        };
        // What a program or shared library only waits for, it does not link.
        let inputs = if self.output(link).ends_with(b".a") { link.all_inputs() } else { link.triggers() };
        Unit {
            output: self.output(link).into(),
            is_program: is_program(self.output(link)),
            sources: sources.filter(|source| path::strip_directory(source, &self.directory).is_none()).collect(),
            libraries: inputs.iter().filter_map(library).collect(),
        }
    }

    /// The steps that generate the sources and headers for which a link's objects wait.
    fn awaited(&self, link: Step<'a>) -> Vec<Step<'a>> {
        let mut pending: Vec<FileId> = self.compiles(link).flat_map(|compile| compile.all_inputs()).copied().collect();
        let (mut seen, mut generators) = (HashSet::default(), Vec::new());
        while let Some(file) = pending.pop() {
            match self.producer(file).filter(|step| seen.insert(step.id)) {
                Some(step) if step.is_phony() => pending.extend(step.all_inputs()),
                Some(step) if FileKind::of(self.output(step)).is_some_and(|kind| kind != FileKind::Object) => {
                    generators.push(step)
                }
                _ => {}
            }
        }
        generators
    }
}

/// Adds to each unit what its static libraries pass on.
fn close_over_archives(units: &mut [Unit]) {
    for number in 0..units.len() {
        let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(units[number].libraries.iter().copied()));
        while let Some(library) = pending.pop() {
            if library != number && all.insert(library) && units[library].output.ends_with(b".a") {
                pending.extend(units[library].libraries.iter().filter(|next| !all.contains(next)));
            }
        }
        units[number].libraries = all;
    }
}

/// CMake writes some headers while it configures, which no step then mentions.
fn add_names_on_disk(directory: &Path, side: &mut Side) -> Result<()> {
    for entry in fs_err::read_dir(directory)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            side.add_generated(entry.file_name().as_encoded_bytes());
        } else if entry.file_name() != "CMakeFiles" {
            add_names_on_disk(&entry.path(), side)?;
        }
    }
    Ok(())
}
