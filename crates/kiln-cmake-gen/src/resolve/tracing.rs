//! Following a target's sources to the custom commands that make them, and on to what those need.

use kiln_base::{IndexSet, Str, path};
use kiln_cmake_base::list;
use kiln_cmake_model::{BuildEvent, TargetId};

use super::{Command, Producer};
use crate::view::View;

#[derive(Default)]
pub(crate) struct Traced {
    /// Places among the directory's commands.
    pub commands: IndexSet<usize>,
    /// The targets that these commands, and its own, need.
    pub needs: IndexSet<TargetId>,
    /// A custom target's own command.
    pub own: Option<Command>,
    /// In the order of the target's.
    pub events: Vec<(BuildEvent, Command)>,
}

impl<'g> View<'g> {
    pub(crate) fn traced(self) -> &'g Traced {
        self.remember("custom commands", |it| &it.traced, || self.trace())
    }

    fn trace(self) -> Traced {
        let (generator, mut traced) = (self.generator, Traced::default());
        let evaluate = |written| generator.evaluate_command(written, self.directory);
        let own =
            self.target.utility.as_deref().filter(|it| !(it.lines.is_empty() && it.depends.is_empty())).map(evaluate);
        let events: Vec<_> = self.target.events.iter().map(|(event, written)| (*event, evaluate(written))).collect();
        for source in self.sources() {
            self.follow_file(&source.path, &mut traced);
            traced.commands.extend(generator.attached_command(self.directory, &source.path));
            for file in source.property(self, "OBJECT_DEPENDS").into_iter().flat_map(list::split) {
                self.follow_file(&file, &mut traced);
            }
        }
        for command in own.iter().chain(events.iter().map(|(_, command)| command)) {
            self.follow_command(command, &mut traced);
        }
        let mut followed = 0;
        while let Some(&index) = traced.commands.get_index(followed) {
            self.follow_command(generator.command(self.directory, index), &mut traced);
            followed += 1;
        }
        traced.needs.shift_remove(&self.id);
        Traced { own, events, ..traced }
    }

    fn follow_command(self, command: &Command, traced: &mut Traced) {
        traced.needs.extend(&command.needs);
        for name in &command.depends {
            match self.generator.dependency_target(self.directory, name) {
                Some(target) => drop(traced.needs.insert(target.id)),
                None => self.follow_file(name, traced),
            }
        }
    }

    fn follow_file(self, name: &Str, traced: &mut Traced) {
        let (generator, directory) = (self.generator, self.directory);
        let producer = match path::is_absolute(name) {
            true => generator.producer(directory, &path::normalize(name)),
            false => generator
                .producer(directory, &path::absolute(&self.home().binary_dir, name))
                .or_else(|| Some(generator.producer_by_ending(directory, name)?.1)),
        };
        match producer {
            Some(Producer::Command(index)) => drop(traced.commands.insert(index)),
            Some(Producer::Target(id)) => drop(traced.needs.insert(id)),
            Some(Producer::Byproduct(_)) | None => {}
        }
    }
}

/// The files that a target's commands make, by who must wait for them before compiling.
#[derive(Default)]
pub(crate) struct GeneratedFiles {
    /// The target and its users.
    pub public: Vec<Str>,
    /// The target alone.
    pub private: Vec<Str>,
}

impl View<'_> {
    pub(crate) fn generated_files(self) -> GeneratedFiles {
        let commands = self.traced().commands.iter().map(|&index| self.generator.command(self.directory, index));
        let files = commands.flat_map(|command| command.outputs.iter().chain(&command.byproducts)).cloned();
        if self.file_sets.is_empty() || !self.policies.is_new(154) {
            return GeneratedFiles { public: files.collect(), private: Vec::new() };
        }
        let sets: kiln_base::HashMap<_, _> =
            self.sources().iter().filter_map(|it| Some((&it.path, it.set(self)?))).collect();
        let mut generated = GeneratedFiles::default();
        for file in files {
            match sets.get(&file) {
                Some(set)
                    if set.kind == "CXX_MODULES"
                        || (set.kind != "HEADERS" && set.properties.is_on("INDEPENDENT_FILES")) => {}
                Some(set) if set.scope != "PRIVATE" => generated.public.push(file),
                _ => generated.private.push(file),
            }
        }
        generated
    }
}
