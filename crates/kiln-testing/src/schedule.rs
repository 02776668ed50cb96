//! Which job may start next. Pure bookkeeping: no threads and no clock.

use std::collections::BTreeSet;

use kiln_base::IndexSet;

/// What a job must have before it starts.
#[derive(Clone, Default, Debug)]
pub struct Needs {
    /// Jobs that must have finished.
    pub after: Vec<usize>,
    /// Pools, in each of which it takes one place. A lock is a pool of one.
    pub pools: Vec<usize>,
    /// At least one is taken, and at most all, so `usize::MAX` makes a job run alone.
    pub processors: usize,
}

/// Jobs that take the same things. Only the first of them need be tried, however many wait for one lock.
#[derive(PartialEq, Eq, Hash)]
struct Demand {
    pools: Vec<usize>,
    processors: usize,
}

struct Job {
    demand: usize,
    unfinished_prerequisites: usize,
    dependents: Vec<usize>,
}

/// Jobs are numbered in order of preference.
pub struct Schedule {
    jobs: Vec<Job>,
    demands: IndexSet<Demand>,
    /// For each demand, the jobs that wait for nothing else.
    ready: Vec<BTreeSet<usize>>,
    /// The first of each set in `ready`.
    candidates: BTreeSet<usize>,
    free_places: Vec<usize>,
    processors: usize,
    free_processors: usize,
}

impl Schedule {
    /// `pools` gives the size of each. Fails with a job that can never start, because it is in or behind a cycle.
    pub fn new(needs: impl IntoIterator<Item = Needs>, pools: &[usize], processors: usize) -> Result<Schedule, usize> {
        let processors = processors.max(1);
        let (mut jobs, mut demands, mut edges) = (Vec::new(), IndexSet::default(), Vec::new());
        for (job, Needs { after, mut pools, processors: wanted }) in needs.into_iter().enumerate() {
            pools.sort_unstable();
            pools.dedup();
            let (demand, _) = demands.insert_full(Demand { pools, processors: wanted.clamp(1, processors) });
            jobs.push(Job { demand, unfinished_prerequisites: after.len(), dependents: Vec::new() });
            edges.extend(after.into_iter().map(|prerequisite| (prerequisite, job)));
        }
        edges.into_iter().for_each(|(prerequisite, job)| jobs[prerequisite].dependents.push(job));
        let mut schedule = Schedule {
            ready: vec![BTreeSet::new(); demands.len()],
            candidates: BTreeSet::new(),
            free_places: pools.iter().map(|&size| size.max(1)).collect(),
            free_processors: processors,
            jobs,
            demands,
            processors,
        };
        for job in 0..schedule.jobs.len() {
            schedule.offer(job);
        }
        schedule.never_ready().map_or(Ok(schedule), Err)
    }

    fn never_ready(&self) -> Option<usize> {
        let mut waiting: Vec<usize> = self.jobs.iter().map(|job| job.unfinished_prerequisites).collect();
        let mut ready: Vec<usize> = (0..waiting.len()).filter(|&job| waiting[job] == 0).collect();
        while let Some(job) = ready.pop() {
            for &dependent in &self.jobs[job].dependents {
                waiting[dependent] -= 1;
                ready.extend((waiting[dependent] == 0).then_some(dependent));
            }
        }
        waiting.iter().position(|&count| count > 0)
    }

    /// The most jobs that can ever run at once.
    pub fn width(&self) -> usize {
        self.processors.min(self.jobs.len())
    }

    /// Whether every job has finished.
    pub fn is_done(&self) -> bool {
        self.candidates.is_empty() && self.free_processors == self.processors
    }

    /// Takes the first job that can start now.
    pub fn start(&mut self) -> Option<usize> {
        let fits = |job: &usize| {
            let demand = &self.demands[self.jobs[*job].demand];
            demand.processors <= self.free_processors && demand.pools.iter().all(|&pool| self.free_places[pool] > 0)
        };
        let job = self.candidates.iter().copied().find(fits)?;
        self.change_ready(job, |ready| ready.remove(&job));
        let demand = &self.demands[self.jobs[job].demand];
        self.free_processors -= demand.processors;
        demand.pools.iter().for_each(|&pool| self.free_places[pool] -= 1);
        Some(job)
    }

    pub fn finish(&mut self, job: usize) {
        let demand = &self.demands[self.jobs[job].demand];
        self.free_processors += demand.processors;
        demand.pools.iter().for_each(|&pool| self.free_places[pool] += 1);
        for dependent in std::mem::take(&mut self.jobs[job].dependents) {
            self.jobs[dependent].unfinished_prerequisites -= 1;
            self.offer(dependent);
        }
    }

    fn offer(&mut self, job: usize) {
        if self.jobs[job].unfinished_prerequisites == 0 {
            self.change_ready(job, |ready| ready.insert(job));
        }
    }

    fn change_ready(&mut self, job: usize, change: impl FnOnce(&mut BTreeSet<usize>) -> bool) {
        let ready = &mut self.ready[self.jobs[job].demand];
        ready.first().map(|first| self.candidates.remove(first));
        change(ready);
        self.candidates.extend(ready.first());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const POOLS: [usize; 3] = [1, 1, 2];

    fn jobs() -> impl Strategy<Value = Vec<Needs>> {
        let job = (prop::collection::vec(0..40usize, 0..3), prop::collection::vec(0..3usize, 0..3), 0..6usize);
        prop::collection::vec(job, 0..40).prop_map(|jobs| {
            let count = jobs.len();
            let needs = |(job, (after, pools, processors)): (usize, (Vec<usize>, _, _))| {
                let after = after.into_iter().filter(|&other| job < other && other < count).collect();
                Needs { after, pools, processors }
            };
            jobs.into_iter().enumerate().map(needs).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_first_job_that_may_start_does(needs in jobs(), processors in 1..5usize, luck in 0..99usize) {
            let mut schedule = Schedule::new(needs.clone(), &POOLS, processors).unwrap();
            let (mut running, mut finished) = (Vec::<usize>::new(), Vec::new());
            while !schedule.is_done() {
                let may_start = |job: &usize| {
                    let together = || running.iter().chain([job]).map(|&job| &needs[job]);
                    !running.contains(job)
                        && !finished.contains(job)
                        && needs[*job].after.iter().all(|other| finished.contains(other))
                        && together().map(|needs| needs.processors.clamp(1, processors)).sum::<usize>() <= processors
                        && (0..3).all(|pool| together().filter(|job| job.pools.contains(&pool)).count() <= POOLS[pool])
                };
                let expected = (0..needs.len()).find(may_start);
                prop_assert_eq!(schedule.start(), expected);
                if let Some(job) = expected {
                    running.push(job);
                } else {
                    let job = running.remove(luck % running.len());
                    schedule.finish(job);
                    finished.push(job);
                }
            }
            prop_assert_eq!(finished.len(), needs.len());
        }
    }

    #[test]
    fn a_cycle_is_refused() {
        let needs = [vec![], vec![2], vec![1]].map(|after| Needs { after, ..Needs::default() });
        assert_eq!(Schedule::new(needs, &[], 2).err(), Some(1));
    }
}
