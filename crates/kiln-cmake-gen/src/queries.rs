//! What install scripts, export files and `try_compile` ask about a project.

use kiln_base::Str;
use kiln_cmake_base::Trace;
use kiln_cmake_model::{DirectoryId, TargetId};

use crate::genex::Scope;
use crate::resolve::{Pass, Usage};
use crate::{Artifact, Generator, ObjectFile, Tree};

impl Generator<'_> {
    /// The text with its generator expressions evaluated.
    pub fn evaluate(&self, text: &Str, directory: DirectoryId, target: Option<TargetId>, origin: &Trace) -> Str {
        let scope = Scope::new(self, directory, origin);
        target.map_or(scope, |target| scope.for_target(target)).evaluate(text)
    }

    /// The file that a target makes, or that an imported one stands for.
    pub fn artifact(&self, target: TargetId) -> &Artifact {
        self.view(target).artifact()
    }

    pub fn object_files(&self, target: TargetId) -> Vec<ObjectFile> {
        self.view(target).object_files()
    }

    /// The search path as it stands in the binary, the build tree's padding included.
    pub fn rpath(&self, target: TargetId, tree: Tree) -> Str {
        let target = self.view(target);
        if target.is_linked() && !target.is_imported { target.link_line().rpath(target, tree) } else { Str::EMPTY }
    }

    /// Whether installing must change the search path in the binary.
    pub fn rewrites_rpath(&self, target: TargetId) -> bool {
        self.view(target).rewrites_rpath()
    }

    /// The languages of a target's objects, sorted.
    pub fn languages(&self, target: TargetId) -> &[Str] {
        self.view(target).languages()
    }

    /// The shared libraries that a target needs but does not hand on to its users.
    pub fn private_shared_libraries(&self, target: TargetId) -> Vec<TargetId> {
        let target = self.view(target);
        target.private_shared_libraries(target).iter().filter_map(|item| item.target).collect()
    }

    /// Every target that linking this one brings in.
    pub fn linked_targets(&self, target: TargetId) -> Vec<TargetId> {
        self.view(target).closure(Usage::Link, Pass::Final).to_vec()
    }
}
