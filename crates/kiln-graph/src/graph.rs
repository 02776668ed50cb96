//! The graph as the engine sees it: files, steps, rules and pools with dense ids.

use bytemuck::{Pod, Zeroable};
use kiln_base::{Id, define_id};

use crate::strings::{Column, Span, Strings};

define_id!(#[derive(Pod, Zeroable)] #[repr(transparent)] pub struct FileId);
define_id!(#[derive(Pod, Zeroable)] #[repr(transparent)] pub struct StepId);
define_id!(#[derive(Pod, Zeroable)] #[repr(transparent)] pub struct RuleId);
define_id!(#[derive(Pod, Zeroable)] #[repr(transparent)] pub struct PoolId);

impl RuleId {
    pub const PHONY: RuleId = RuleId(0);
}

impl PoolId {
    /// The pool of steps that name none, which has no limit.
    pub const DEFAULT: PoolId = PoolId(0);
    pub const CONSOLE: PoolId = PoolId(1);
}

/// Stands for no step, file or scope.
pub(crate) const NONE: u32 = u32::MAX;

/// A name and a value, both numbers in [`Graph::words`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Binding {
    pub name: u32,
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StepRecord {
    pub rule: RuleId,
    pub pool: PoolId,
    pub scope: u32,
    pub dyndep: u32,
    pub bindings: Span,
    /// Where outputs, implicit outputs, inputs, implicit inputs, order-only inputs and validations start in
    /// [`Graph::mentions`], and where the last end.
    pub bounds: [u32; 7],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rule {
    pub name: u32,
    pub scope: u32,
    /// For each [`Key`](crate::Key), a run of [`Graph::pieces`] that starts at [`NONE`] if the rule does not bind it.
    pub templates: [Span; crate::expand::KEYS.len()],
}

/// Part of a rule's value: a word, and whether it names a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Piece {
    pub word: u32,
    pub is_variable: u32,
}

/// The variables of one file and its includes, as they stood at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scope {
    pub parent: u32,
    /// Sorted by name.
    pub bindings: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pool {
    pub name: u32,
    pub depth: u32,
}

/// A manifest file that was read, and its identity then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Source {
    pub path: u64,
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Graph {
    /// Normalized, numbered by [`FileId`].
    pub(crate) paths: Strings,
    /// Names and values, each stored once. The first are the names of [`Key`](crate::Key)s.
    pub(crate) words: Strings,
    pub(crate) producers: Column<u32>,
    pub(crate) mentions: Column<FileId>,
    pub(crate) steps: Column<StepRecord>,
    pub(crate) bindings: Column<Binding>,
    pub(crate) rules: Column<Rule>,
    pub(crate) pieces: Column<Piece>,
    pub(crate) scopes: Column<Scope>,
    pub(crate) pools: Column<Pool>,
    pub(crate) defaults: Column<FileId>,
    pub(crate) self_references: Column<FileId>,
    pub(crate) sources: Column<Source>,
}

impl Graph {
    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.producers.len() as u32).map(FileId)
    }

    #[inline]
    pub fn path(&self, file: FileId) -> &[u8] {
        self.paths.get(file.0)
    }

    /// The file with this normalized path.
    #[inline]
    pub fn file(&self, path: &[u8]) -> Option<FileId> {
        self.paths.find(path).map(FileId)
    }

    #[inline]
    pub fn producer(&self, file: FileId) -> Option<StepId> {
        self.producers.get(file.index()).filter(|&&step| step != NONE).map(|&step| StepId(step))
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> {
        (0..self.steps.len() as u32).map(|step| self.step(StepId(step)))
    }

    #[inline]
    pub fn step(&self, id: StepId) -> Step<'_> {
        Step { id, graph: self, record: &self.steps[id.index()] }
    }

    /// The rules that the top file can use.
    pub fn top_level_rules(&self) -> impl Iterator<Item = RuleId> {
        (0..).zip(self.rules.iter()).filter(|(_, rule)| rule.scope == 0).map(|(id, _)| RuleId(id))
    }

    pub fn rule_name(&self, rule: RuleId) -> &[u8] {
        self.words.get(self.rules[rule.index()].name)
    }

    /// How many steps of each pool may run at once, by [`PoolId`]; 0 is no limit.
    pub fn pool_depths(&self) -> impl Iterator<Item = u32> {
        self.pools.iter().map(|pool| pool.depth)
    }

    /// The targets of `default` statements.
    pub fn defaults(&self) -> &[FileId] {
        &self.defaults
    }

    /// The outputs that no step has as an input.
    pub fn roots(&self) -> Vec<FileId> {
        let mut is_used = vec![false; self.producers.len()];
        self.steps().flat_map(|step| step.all_inputs()).for_each(|input| is_used[input.index()] = true);
        let outputs = self.steps().flat_map(|step| step.all_outputs().iter().copied());
        outputs.filter(|output| !is_used[output.index()] && !self.self_references.contains(output)).collect()
    }

    /// Phony targets that named themselves as an input, as old CMakes wrote. Those inputs have been dropped.
    pub fn self_references(&self) -> &[FileId] {
        &self.self_references
    }
}

/// One `build` statement.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub id: StepId,
    pub(crate) graph: &'a Graph,
    pub(crate) record: &'a StepRecord,
}

impl<'a> Step<'a> {
    #[inline]
    fn parts(self, first: usize, last: usize) -> &'a [FileId] {
        &self.graph.mentions[self.record.bounds[first] as usize..self.record.bounds[last + 1] as usize]
    }

    /// The files of `$out`.
    pub fn explicit_outputs(self) -> &'a [FileId] {
        self.parts(0, 0)
    }

    /// Never empty.
    #[inline]
    pub fn all_outputs(self) -> &'a [FileId] {
        self.parts(0, 1)
    }

    /// The files of `$in`.
    pub fn explicit_inputs(self) -> &'a [FileId] {
        self.parts(2, 2)
    }

    pub fn implicit_inputs(self) -> &'a [FileId] {
        self.parts(3, 3)
    }

    /// The explicit and implicit inputs: those whose changes make the step run.
    #[inline]
    pub fn triggers(self) -> &'a [FileId] {
        self.parts(2, 3)
    }

    #[inline]
    pub fn order_only(self) -> &'a [FileId] {
        self.parts(4, 4)
    }

    #[inline]
    pub fn all_inputs(self) -> &'a [FileId] {
        self.parts(2, 4)
    }

    #[inline]
    pub fn validations(self) -> &'a [FileId] {
        self.parts(5, 5)
    }

    pub fn rule(self) -> RuleId {
        self.record.rule
    }

    #[inline]
    pub fn is_phony(self) -> bool {
        self.record.rule == RuleId::PHONY
    }

    pub fn pool(self) -> PoolId {
        self.record.pool
    }

    pub fn dyndep(self) -> Option<FileId> {
        (self.record.dyndep != NONE).then_some(FileId(self.record.dyndep))
    }
}
