//! Which steps are still to run, what each waits for, and which goes next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use kiln_base::{HashSet, Id, IdVec};
use kiln_graph::{FileId, Graph, PoolId, Step, StepId};

use crate::scan::Scan;

/// That a step waits for a file.
#[derive(Clone, Copy)]
struct Link {
    user: StepId,
    file: FileId,
    is_trigger: bool,
    /// Links from before the user was last planned no longer count.
    revision: u32,
}

#[derive(Clone, Default)]
struct Planned {
    /// How often it has been planned, which a dyndep file can bring about again.
    revision: u32,
    is_released: bool,
    awaited: u32,
    dirty_triggers: u32,
    /// In milliseconds, if it has a command to run.
    expected: Option<u32>,
    /// The expected length of the longest chain that starts with it.
    priority: u64,
    users: Vec<Link>,
}

/// The longest chain first, and then the order of the manifest.
type Queue = BinaryHeap<(u64, Reverse<StepId>)>;

struct Pool {
    room: u32,
    delayed: Queue,
}

pub(crate) struct Plan<'g> {
    graph: &'g Graph,
    steps: IdVec<StepId, Planned>,
    /// Each step after those that it needs; if more than once, the last counts.
    order: Vec<StepId>,
    queue: Queue,
    pools: IdVec<PoolId, Pool>,
    /// Steps that have nothing to wait for and nothing to run.
    passing: Vec<StepId>,
    /// The commands of the whole build, and their expected milliseconds.
    pub total: usize,
    pub total_time: u64,
    /// Whether any of those times is from a log.
    pub is_timed: bool,
}

impl<'g> Plan<'g> {
    pub(crate) fn new(scan: &mut Scan<'g>) -> Plan<'g> {
        let graph = scan.tree.graph;
        let pool = |depth| Pool { room: if depth == 0 { u32::MAX } else { depth }, delayed: Queue::new() };
        let mut plan = Plan {
            graph,
            steps: vec![Planned::default(); if scan.unready.is_empty() { 0 } else { scan.steps.len() }].into(),
            order: Vec::new(),
            queue: Queue::new(),
            pools: graph.pool_depths().map(pool).collect(),
            passing: Vec::new(),
            total: 0,
            total_time: 0,
            is_timed: false,
        };
        plan.extend(scan);
        plan
    }

    /// Takes in the steps that the scan has newly found not ready.
    fn extend(&mut self, scan: &mut Scan<'g>) {
        let (graph, added) = (self.graph, std::mem::take(&mut scan.unready));
        let recorded = |&id: &StepId| {
            let entry = scan.logs.commands.get(scan.tree.name(graph.step(id)))?;
            Some(entry.end.saturating_sub(entry.start).max(1))
        };
        let times = Vec::from_iter(added.iter().map(recorded));
        let (count, sum) =
            times.iter().flatten().fold((0, 0), |(count, sum), &time| (count + 1, sum + u64::from(time)));
        let usual = sum.checked_div(count).unwrap_or(1) as u32;
        self.is_timed |= count > 0;
        for (&id, time) in added.iter().zip(times) {
            let step = graph.step(id);
            self.link(scan, step);
            if scan.steps[id].reason.is_some() && !step.is_phony() && self.steps[id].expected.is_none() {
                self.total += 1;
                self.total_time += u64::from(*self.steps[id].expected.insert(time.unwrap_or(usual)));
            }
        }
        for &id in added.iter().rev() {
            let longest = self.users(id).map(|link| self.steps[link.user].priority).max().unwrap_or(0);
            self.steps[id].priority = longest + u64::from(self.expected(id));
        }
        added.iter().for_each(|&id| self.release_if_free(id));
        self.order.extend(added);
    }

    fn link(&mut self, scan: &Scan<'g>, step: Step<'g>) {
        let (revision, mut awaited, mut dirty_triggers) = (self.steps[step.id].revision + 1, 0, 0);
        let triggers = scan.tree.triggers(step);
        for (inputs, is_trigger) in [(&*triggers, true), (scan.discovered(step.id), true), (step.order_only(), false)] {
            for &file in inputs {
                dirty_triggers += u32::from(is_trigger && scan.files[file].is_dirty);
                if let Some(producer) = scan.tree.producer(file).filter(|&producer| !scan.steps[producer].is_ready) {
                    self.steps[producer].users.push(Link { user: step.id, file, is_trigger, revision });
                    awaited += 1;
                }
            }
        }
        let planned = &mut self.steps[step.id];
        (planned.revision, planned.awaited, planned.dirty_triggers) = (revision, awaited, dirty_triggers);
    }

    fn users(&self, id: StepId) -> impl Iterator<Item = Link> {
        self.steps[id].users.iter().copied().filter(|link| link.revision == self.steps[link.user].revision)
    }

    pub(crate) fn expected(&self, id: StepId) -> u32 {
        self.steps[id].expected.unwrap_or(0)
    }

    /// The expected milliseconds of the longest chain that starts with this step.
    pub(crate) fn chain_time(&self, id: StepId) -> u64 {
        self.steps[id].priority
    }

    fn release_if_free(&mut self, id: StepId) {
        let planned = &mut self.steps[id];
        if planned.awaited == 0 && !std::mem::replace(&mut planned.is_released, true) {
            match planned.expected {
                Some(_) => self.queue.push((planned.priority, Reverse(id))),
                None => self.passing.push(id),
            }
        }
    }

    /// Completes the steps that need no command. Says whether that leaves none to run.
    pub(crate) fn is_idle(&mut self, scan: &mut Scan<'g>) -> Result<bool> {
        while let Some(id) = self.passing.pop() {
            self.complete(scan, self.graph.step(id))?;
        }
        Ok(self.total == 0)
    }

    pub(crate) fn is_complete(&self, scan: &Scan) -> bool {
        self.order.iter().all(|&id| scan.steps[id].is_ready)
    }

    /// The most urgent step that may start, given a place in its pool.
    pub(crate) fn next(&mut self, scan: &mut Scan<'g>) -> Result<Option<Step<'g>>> {
        self.is_idle(scan)?;
        while let Some(entry) = self.queue.pop() {
            let step = self.graph.step(entry.1.0);
            let pool = &mut self.pools[step.pool()];
            if pool.room > 0 {
                pool.room -= 1;
                return Ok(Some(step));
            }
            pool.delayed.push(entry);
        }
        Ok(None)
    }

    /// Takes back a step from [`Plan::next`] that did not start.
    pub(crate) fn put_back(&mut self, step: Step) {
        self.leave_pool(step);
        self.queue.push((self.steps[step.id].priority, Reverse(step.id)));
    }

    pub(crate) fn leave_pool(&mut self, step: Step) {
        let pool = &mut self.pools[step.pool()];
        pool.room += 1;
        self.queue.extend(pool.delayed.pop());
    }

    /// Stops counting a step's command.
    pub(crate) fn discount(&mut self, id: StepId) {
        if let Some(expected) = self.steps[id].expected.take() {
            self.total -= 1;
            self.total_time -= u64::from(expected);
        }
    }

    /// Notes that a step left these outputs as they were, and drops the steps that were to run only for their sake.
    pub(crate) fn prune(&mut self, scan: &mut Scan<'g>, id: StepId, unchanged: &[FileId]) {
        unchanged.iter().for_each(|&file| scan.files[file].is_dirty = false);
        let mut cleaned = vec![id];
        while let Some(id) = cleaned.pop() {
            for link in Vec::from_iter(self.users(id).filter(|link| link.is_trigger && !scan.files[link.file].is_dirty))
            {
                self.steps[link.user].dirty_triggers -= 1;
                let user = self.graph.step(link.user);
                if self.steps[user.id].dirty_triggers > 0 {
                    continue;
                }
                scan.steps[user.id].reason = scan.judge(user);
                if scan.steps[user.id].reason.is_none() {
                    scan.tree.outputs(user).iter().for_each(|&output| scan.files[output].is_dirty = false);
                    self.discount(user.id);
                    cleaned.push(user.id);
                }
            }
        }
    }

    /// Notes that a step's outputs are up to date, and reads those that are dyndep files.
    pub(crate) fn complete(&mut self, scan: &mut Scan<'g>, step: Step<'g>) -> Result<()> {
        scan.steps[step.id].is_ready = true;
        for &output in &*scan.tree.outputs(step) {
            // In a dry run the file may not be there.
            if scan.tree.is_unread_dyndep(output) && (!scan.is_dry || scan.files[output].exists) {
                let extended = scan.read_dyndep(output)?;
                self.revise(scan, extended)?;
            }
        }
        for position in 0..self.steps[step.id].users.len() {
            let link = self.steps[step.id].users[position];
            if link.revision == self.steps[link.user].revision {
                self.steps[link.user].awaited -= 1;
                self.release_if_free(link.user);
            }
        }
        Ok(())
    }

    /// Judges and plans again the steps that a dyndep file extended, and all that wait for them.
    fn revise(&mut self, scan: &mut Scan<'g>, mut affected: Vec<StepId>) -> Result<()> {
        let graph = self.graph;
        let taken = scan.mistaken_sources(&affected);
        if !taken.is_empty() {
            affected.extend(self.order.iter().filter(|&&id| {
                let step = graph.step(id);
                [&scan.tree.triggers(step), scan.discovered(id), step.order_only()]
                    .into_iter()
                    .flatten()
                    .any(|it| taken.contains(it))
            }));
        }
        let (mut seen, mut targets) = (HashSet::default(), Vec::new());
        while let Some(id) = affected.pop() {
            if self.steps[id].revision > 0 && !self.steps[id].is_released && seen.insert(id) {
                scan.forget(id);
                targets.push(graph.step(id).all_outputs()[0]);
                affected.extend(self.users(id).map(|link| link.user));
            }
        }
        scan.visit(&targets)?;
        // Those that now have nothing to wait for still have users to release.
        let freed = Vec::from_iter(seen.into_iter().filter(|&id| scan.steps[id].is_ready));
        for &id in &freed {
            (self.steps[id].revision, self.steps[id].awaited) = (self.steps[id].revision + 1, 0);
        }
        self.extend(scan);
        freed.into_iter().for_each(|id| self.release_if_free(id));
        Ok(())
    }

    /// The chain of steps, each needing the one before, whose times add up to the most.
    pub(crate) fn longest_chain(&self, time: impl Fn(StepId) -> u64) -> Vec<StepId> {
        let mut chains = vec![None; self.steps.len()];
        for &id in self.order.iter().rev() {
            let rest = self
                .users(id)
                .filter_map(|link| chains[link.user.index()].map(|(length, _)| (length, link.user)))
                .max();
            chains[id.index()]
                .get_or_insert((time(id) + rest.map_or(0, |(length, _)| length), rest.map(|(_, next)| next)));
        }
        let first = self.order.iter().copied().max_by_key(|id| chains[id.index()]);
        std::iter::successors(first, |id| chains[id.index()]?.1).collect()
    }
}
