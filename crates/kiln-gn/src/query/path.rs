//! `gn path`: breadth-first searches along ever weaker kinds of dependency.

use std::process::ExitCode;

use kiln_base::{HashMap, HashSet};
use kiln_gn_model::{Build, DependencyKind, TargetId};
use kiln_gn_syntax::{Result, bail};

use super::Selection;
use crate::{CommandLine, Output, open};

pub(crate) fn path(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let (kinds, adjective) = match (line.has("public"), line.has("with-data")) {
        (true, true) => bail!("--public does not go with --with-data."),
        (true, _) => (1, "public "),
        (_, false) => (2, "non-data "),
        (_, true) => (3, ""),
    };
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let target = |index: usize| {
        let word = &line.words[index..=index];
        Selection::new(&project, build, line, word)?.require_targets(word).map(|targets| targets[0])
    };
    let (first, second) = (target(1)?, target(2)?);
    let mut search =
        Search { build, output, prints_all: line.has("all"), leads_there: HashMap::default(), total: 0, public: 0 };
    for (from, to) in [(first, second), (second, first)] {
        if search.total == 0 {
            let all = [DependencyKind::Public, DependencyKind::Private, DependencyKind::Data];
            all[..kinds].iter().for_each(|&weakest| search.run(from, to, weakest));
        }
    }
    let Search { total, public, prints_all, .. } = search;
    let publicity = match total {
        _ if line.has("public") => String::new(),
        1 => format!(" It is {}public.", if public == 1 { "" } else { "not " }),
        _ => format!(" {public} of them are public."),
    };
    output.line(match total {
        0 => format!("No {adjective}paths found between these two targets."),
        1 => format!("1 {adjective}path found.{publicity}"),
        _ if prints_all => format!("{total} \"interesting\" {adjective}paths found.{publicity}"),
        _ => format!(
            "Showing one of {total} \"interesting\" {adjective}paths.{publicity}\nUse --all to print all paths."
        ),
    });
    Ok(ExitCode::SUCCESS)
}

struct Search<'a> {
    build: &'a Build,
    output: &'a mut Output,
    prints_all: bool,
    /// The targets on the paths found so far, each with the weakest link of the first such path.
    leads_there: HashMap<TargetId, DependencyKind>,
    /// How many paths passed a new target.
    total: usize,
    public: usize,
}

/// The last link of a path, and the index of the path that it extends.
#[derive(Clone, Copy)]
struct Link {
    target: TargetId,
    kind: DependencyKind,
    previous: Option<usize>,
}

fn name(kind: DependencyKind) -> &'static str {
    match kind {
        DependencyKind::Public => "public",
        DependencyKind::Private => "private",
        DependencyKind::Data => "data",
    }
}

impl Search<'_> {
    fn run(&mut self, from: TargetId, to: TargetId, weakest: DependencyKind) {
        let mut links = vec![Link { target: from, kind: DependencyKind::Public, previous: None }];
        let mut expanded = HashSet::default();
        let mut index = 0;
        while let Some(&link) = links.get(index) {
            let known = self.leads_there.get(&link.target).copied().filter(|_| link.target != to);
            if link.target == to || known.is_some() {
                let mut path: Vec<Link> =
                    std::iter::successors(Some(link), |link| Some(links[link.previous?])).collect();
                path.reverse();
                self.found(&path, known);
            } else if expanded.insert(link.target) {
                let followed =
                    self.build.targets[link.target].deps.iter().filter(|dependency| dependency.kind <= weakest);
                links.extend(followed.map(|next| Link { target: next.target, kind: next.kind, previous: Some(index) }));
            }
            index += 1;
        }
    }

    /// Takes a path to the goal, or to a target from which a chain of the kind `rest` leads there.
    fn found(&mut self, path: &[Link], rest: Option<DependencyKind>) {
        if self.prints_all || (self.total == 0 && rest.is_none()) {
            for pair in path.windows(2) {
                self.output.line(format!("{} --[{}]-->", self.build.name(pair[0].target), name(pair[1].kind)));
            }
            let onwards = rest.map_or(String::new(), |kind| format!(" --> see {} chain printed above...", name(kind)));
            self.output.line(format!("{}{onwards}\n", self.build.name(path[path.len() - 1].target)));
        }
        let weakest = path.iter().map(|link| link.kind).chain(rest).max().unwrap_or(DependencyKind::Public);
        let known_before = self.leads_there.len();
        for link in &path[1..] {
            self.leads_there.entry(link.target).or_insert(weakest);
        }
        if self.leads_there.len() > known_before {
            self.total += 1;
            self.public += usize::from(weakest == DependencyKind::Public);
        }
    }
}
