//! Walks over dependencies: which libraries reach a target.
//!
//! These are found on demand. Kept for each target, they would take memory by the square of the build's depth.

use kiln_base::{Id, IndexSet, Str};

use crate::{Build, DependencyKind, Flag, FlagOwner, Target, TargetId, TargetKind};

/// Scratch space for walks, which costs nothing to reset.
pub struct Walker {
    /// For each target, the last walk that met it.
    marks: Vec<u32>,
    walk: u32,
    pending: Vec<TargetId>,
}

impl Walker {
    pub fn new(build: &Build) -> Walker {
        Walker { marks: vec![0; build.targets.len()], walk: 0, pending: Vec::new() }
    }

    /// Forgets what has been met.
    pub fn restart(&mut self) {
        self.walk += 1;
    }

    /// Says whether this is the first meeting since [`Self::restart`].
    pub fn meet(&mut self, target: TargetId) -> bool {
        std::mem::replace(&mut self.marks[target.index()], self.walk) != self.walk
    }

    /// Visits each target once, depth first. `visit` adds the targets to go on to, in order.
    pub fn walk(
        &mut self,
        starts: impl IntoIterator<Item = TargetId>,
        mut visit: impl FnMut(TargetId, &mut Vec<TargetId>),
    ) {
        self.restart();
        self.pending.extend(starts);
        self.pending.reverse();
        while let Some(target) = self.pending.pop() {
            if self.meet(target) {
                let before = self.pending.len();
                visit(target, &mut self.pending);
                self.pending[before..].reverse();
            }
        }
    }
}

fn linked(target: &Target) -> impl Iterator<Item = TargetId> {
    target.deps.iter().take_while(|dependency| dependency.kind != DependencyKind::Data).map(|linked| linked.target)
}

fn public(target: &Target) -> impl Iterator<Item = TargetId> {
    target.deps.iter().take_while(|dependency| dependency.kind == DependencyKind::Public).map(|public| public.target)
}

impl Build {
    /// The source sets and libraries that reach a target, in link order.
    pub fn inherited_libraries(&self, target: &Target, walker: &mut Walker) -> Vec<TargetId> {
        self.libraries_along(target, linked, walker)
    }

    fn libraries_along<'a, Edges: Iterator<Item = TargetId>>(
        &'a self,
        target: &'a Target,
        edges: impl Fn(&'a Target) -> Edges,
        walker: &mut Walker,
    ) -> Vec<TargetId> {
        let mut libraries = Vec::new();
        walker.walk(edges(target), |id, next| {
            let dependency = &self.targets[id];
            if matches!(dependency.kind, TargetKind::StaticLibrary | TargetKind::SharedLibrary | TargetKind::SourceSet)
            {
                libraries.push(id);
            }
            if dependency.is_final() {
                next.extend(&dependency.forwarded_libraries);
            } else {
                next.extend(edges(dependency));
            }
        });
        libraries
    }

    /// A shared library passes on the shared libraries that it depends on in public.
    /// A complete static library passes on all that it cannot absorb.
    pub(crate) fn libraries_to_forward(&self, target: &Target, walker: &mut Walker) -> Vec<TargetId> {
        if target.kind == TargetKind::SharedLibrary && public(target).next().is_some() {
            let mut exposed = self.libraries_along(target, public, walker);
            exposed.retain(|&id| self.targets[id].kind == TargetKind::SharedLibrary);
            let mut libraries = self.inherited_libraries(target, walker);
            walker.restart();
            for id in exposed {
                walker.meet(id);
            }
            libraries.retain(|&id| !walker.meet(id));
            libraries
        } else if target.complete_static_lib {
            let mut libraries = self.inherited_libraries(target, walker);
            libraries.retain(|&id| self.targets[id].is_final());
            libraries
        } else {
            Vec::new()
        }
    }

    /// The distinct values of one of [`Flag::INHERITED`], from the target and what it links.
    pub fn inherited_values(&self, target: &Target, flag: Flag) -> IndexSet<&Str> {
        let flags = target.link_settings.iter().map(|owner| match *owner {
            FlagOwner::Target(id) => &self.targets[id].flags,
            FlagOwner::Config(id) => &self.configs[id].flags,
        });
        flags.flat_map(|flags| flags.get(flag)).collect()
    }
}
