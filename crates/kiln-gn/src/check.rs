//! `gn check`: whether each `#include` of a known header follows the dependencies.

use std::process::ExitCode;

use kiln_base::{HashMap, HashSet, Str};
use kiln_gn_eval::{CheckTargets, Project};
use kiln_gn_model::{
    Build, DependencyKind, File, FileKind, Flag, LabelPattern, Target, TargetId, ToolKind, Walker, directory_of,
};
use kiln_gn_syntax::{Error, Result, Source, Span};
use rayon::prelude::*;

use crate::includes::{self, Include};
use crate::query::Selection;
use crate::{CommandLine, Output, open};

pub(crate) fn run(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let targets = match &line.words[1..] {
        [] => chosen_by_dotfile(&project, build),
        patterns => Selection::new(&project, build, line, patterns)?.require_targets(patterns)?,
    };
    let passed = check(&project, build, &targets, line, output);
    if passed && !line.has("q") {
        if line.words.len() == 1 && targets.len() < build.targets.len() {
            output.line(format!(
                "{} of {} targets were checked, as the dotfile asks.",
                targets.len(),
                build.targets.len()
            ));
        }
        output.line("Header dependency check OK");
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub(crate) fn chosen_by_dotfile(project: &Project, build: &Build) -> Vec<TargetId> {
    let is_chosen = |&id: &TargetId| match &project.check_targets {
        CheckTargets::Only(patterns) => LabelPattern::any_matches(patterns, &build.targets[id].label),
        CheckTargets::AllBut(patterns) => !LabelPattern::any_matches(patterns, &build.targets[id].label),
    };
    build.targets.ids().filter(is_chosen).collect()
}

/// Prints the faults, and says whether there were none.
pub(crate) fn check(
    project: &Project,
    build: &Build,
    targets: &[TargetId],
    line: &CommandLine,
    output: &mut Output,
) -> bool {
    let checker = Checker {
        build,
        owners: owners(build),
        checks_generated: line.has("check-generated"),
        checks_system: project.check_system_includes
            || line.has("check-system")
            || line.value("check").is_some_and(|what| what == "system"),
    };
    let is_checked = |&&id: &&TargetId| {
        build.targets[id].kind.is_binary() && (build.targets[id].check_includes || line.has("force"))
    };
    let faults =
        targets.par_iter().filter(is_checked).map_init(|| Walker::new(build), |walker, &id| checker.target(id, walker));
    let faults: Vec<Error> = faults.flatten_iter().collect();
    let reports: Vec<String> = faults.iter().map(|fault| fault.render("ERROR")).collect();
    output.0.extend(reports.join("\n").bytes());
    faults.is_empty()
}

struct Owner {
    target: TargetId,
    is_public: bool,
    is_generated: bool,
}

fn owners(build: &Build) -> HashMap<Str, Vec<Owner>> {
    let mut owners: HashMap<Str, Vec<Owner>> = HashMap::default();
    for (id, target) in build.targets.entries() {
        let mut add = |file: Str, is_public, is_generated| {
            owners.entry(file).or_default().push(Owner { target: id, is_public, is_generated })
        };
        target.sources.iter().for_each(|file| add(file.path.clone(), target.public.is_none(), false));
        target.public.iter().flatten().for_each(|file| add(file.path.clone(), true, false));
        target.declared_outputs(&build.layout).into_iter().for_each(|file| add(file, true, true));
    }
    owners
}

struct Checker<'a> {
    build: &'a Build,
    owners: HashMap<Str, Vec<Owner>>,
    checks_generated: bool,
    checks_system: bool,
}

/// A target under check, with what it can reach.
struct Includer<'a> {
    id: TargetId,
    target: &'a Target,
    include_dirs: Vec<&'a Str>,
    /// Its direct dependencies, and what they pass on in public.
    permitted: HashSet<TargetId>,
}

impl Checker<'_> {
    fn reachable(&self, target: &Target, weakest: DependencyKind, walker: &mut Walker) -> HashSet<TargetId> {
        let mut found = HashSet::default();
        walker.walk(target.linked_deps().iter().map(|dependency| dependency.target), |id, next| {
            found.insert(id);
            next.extend(
                self.build.targets[id]
                    .deps
                    .iter()
                    .filter(|dependency| dependency.kind <= weakest)
                    .map(|dependency| dependency.target),
            );
        });
        found
    }

    fn target(&self, id: TargetId, walker: &mut Walker) -> Vec<Error> {
        let (build, target) = (self.build, &self.build.targets[id]);
        let include_dirs = build.values(target, Flag::IncludeDirs).collect();
        let includer =
            Includer { id, target, include_dirs, permitted: self.reachable(target, DependencyKind::Public, walker) };
        let mut seen = HashSet::default();
        let files = target.sources.iter().chain(target.public.iter().flatten()).filter(|file| seen.insert(&file.path));
        files.flat_map(|file| self.file(&includer, file, walker).unwrap_or_else(|error| vec![error])).collect()
    }

    fn file(&self, includer: &Includer, file: &File, walker: &mut Walker) -> Result<Vec<Error>> {
        let layout = &self.build.layout;
        let is_c_family = match FileKind::of(&file.path) {
            Some(FileKind::Compiled(tool)) => tool != ToolKind::Asm,
            kind => kind == Some(FileKind::Header),
        };
        let is_in_build = file.path.starts_with(&layout.build_dir);
        let is_generated = is_in_build || self.owners[&file.path].iter().any(|owner| owner.is_generated);
        if !is_c_family || (is_generated && !self.checks_generated) {
            return Ok(Vec::new());
        }
        let path = layout.system(&file.path);
        let includes = match includes::scan(&path) {
            Ok(includes) => includes,
            Err(_) if is_generated => Vec::new(),
            Err(error) => {
                let help = format!("{} lists {}: {error}.", self.build.name(includer.id), file.path);
                return Err(Error::at(file.origin, "Source file not found.").help(help));
            }
        };
        let includes = includes.into_iter().filter(|include| self.checks_system || !include.is_system);
        let faults: Vec<_> = includes
            .filter_map(|include| Some((self.judge(includer, file, &include, walker)?, include.range)))
            .collect();
        if faults.is_empty() {
            return Ok(Vec::new());
        }
        let source = Source::new(&file.path, &path, fs_err::read(path.as_path())?);
        Ok(faults
            .into_iter()
            .map(|((title, help), range)| Error::at(Span::new(source, range), title).help(help))
            .collect())
    }

    /// What is wrong with an include, in a title and an explanation.
    fn judge(
        &self,
        includer: &Includer,
        file: &File,
        include: &Include,
        walker: &mut Walker,
    ) -> Option<(&'static str, String)> {
        let (build, label) = (self.build, &includer.target.label);
        let own_directory = (!include.is_system).then(|| directory_of(&file.path));
        let mut directories =
            own_directory.into_iter().chain(includer.include_dirs.iter().map(|directory| &directory[..]));
        let owners =
            directories.find_map(|directory| self.owners.get(&build.layout.resolve(directory, &include.name)))?;
        let is_allowed = |owner: &Owner| {
            let target = &build.targets[owner.target];
            let is_open = owner.is_public || LabelPattern::any_matches(&target.friends, label);
            owner.target == includer.id
                || (is_open && includer.permitted.contains(&owner.target))
                || target.allow_circular_includes_from.contains(&includer.id)
        };
        let in_toolchain =
            || owners.iter().filter(|owner| build.targets[owner.target].toolchain == includer.target.toolchain);
        if owners.iter().any(is_allowed) || in_toolchain().next().is_none() {
            return None;
        }
        let name = build.name(includer.id);
        let reachable = self.reachable(includer.target, DependencyKind::Private, walker);
        Some(match owners.iter().rfind(|owner| reachable.contains(&owner.target)) {
            Some(Owner { target, is_public: false, .. })
                if !LabelPattern::any_matches(&build.targets[*target].friends, label) =>
            {
                (
                    "Including a private header.",
                    format!("{} does not list it in public, nor {name} as a friend.", build.name(*target)),
                )
            }
            Some(Owner { target, .. }) => (
                "Can't include this header from here.",
                format!(
                    "It belongs to {}, which {name} reaches only through a private dependency of another target.",
                    build.name(*target)
                ),
            ),
            None => {
                let owners = kiln_base::join(in_toolchain().map(|owner| build.name(owner.target)), " or ");
                ("Include not allowed.", format!("It belongs to {owners}, on which {name} does not depend."))
            }
        })
    }
}
