//! What the words of a query name: targets, configs or files.

use kiln_base::{IndexSet, Str};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, ConfigId, File, Flag, Item, Label, LabelPattern, Target, TargetId};
use kiln_gn_syntax::{Error, Result};

use crate::CommandLine;
use crate::command_line::typed;

pub(crate) struct Selection<'a> {
    build: &'a Build,
    pub targets: IndexSet<TargetId>,
    pub configs: IndexSet<ConfigId>,
    /// The words that are no label of this build.
    pub files: IndexSet<Str>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(project: &Project, build: &'a Build, line: &CommandLine, words: &[Str]) -> Result<Self> {
        let (layout, directory) = (&build.layout, &project.current_dir);
        let mut selection =
            Selection { build, targets: IndexSet::default(), configs: IndexSet::default(), files: IndexSet::default() };
        for word in words {
            if word.contains(&b'*') {
                let mut pattern = LabelPattern::parse(layout, directory, &typed(word))?;
                pattern.toolchain =
                    pattern.toolchain.or(line.has("default-toolchain").then_some(layout.default_toolchain));
                selection.targets.extend(build.targets.ids().filter(|&id| pattern.matches(&build.targets[id].label)));
                continue;
            }
            let label = Label::parse(layout, directory, layout.default_toolchain, &typed(word)).ok();
            match label.and_then(|label| build.items.get(&label)) {
                Some(Item::Target(target)) => selection.targets.insert(*target),
                Some(Item::Config(config)) => selection.configs.insert(*config),
                _ => selection.files.insert(layout.file(directory, &typed(word))?),
            };
        }
        Ok(selection)
    }

    /// The targets, when `words` named some and nothing else.
    pub(crate) fn require_targets(self, words: &[Str]) -> Result<Vec<TargetId>> {
        if self.targets.is_empty() || !self.files.is_empty() || !self.configs.is_empty() {
            return Err(self.no_match(words));
        }
        Ok(self.targets.into_iter().collect())
    }

    pub(crate) fn no_match(&self, words: &[Str]) -> Error {
        let word = self.files.first().or(words.first()).cloned().unwrap_or_default();
        Error::new(format!("No target matches {word}."))
            .suggest(&word, self.build.targets.iter().map(|target| target.label.text()))
    }
}

/// How a target lists a file.
pub(super) enum Mention {
    /// At this index of its sources.
    Source(usize),
    Input,
    Other,
}

pub(super) fn mentions<'a>(build: &'a Build, file: &'a Str) -> impl Iterator<Item = (TargetId, Mention)> {
    let output = build.layout.in_build(file);
    build.targets.entries().filter_map(move |(id, target)| Some((id, mention(build, target, file, &output)?)))
}

fn mention(build: &Build, target: &Target, file: &Str, as_output: &Str) -> Option<Mention> {
    let is_it = |listed: &File| listed.path == *file;
    if let Some(index) = target.sources.iter().position(is_it) {
        return Some(Mention::Source(index));
    }
    if build.values(target, Flag::Inputs).any(|input| input == file) {
        return Some(Mention::Input);
    }
    let is_listed = target.public.iter().flatten().any(is_it)
        || target.data.iter().any(|data| data == file || (data.ends_with(b"/") && file.starts_with(data)))
        || target.action.as_ref().is_some_and(|action| action.script == *file)
        || target.outputs.iter().any(|output| output.strip_prefix(b"./").unwrap_or(output) == &as_output[..]);
    is_listed.then_some(Mention::Other)
}
