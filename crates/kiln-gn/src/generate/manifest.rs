//! Writes `build.ninja`: rules, then each target's steps, made in parallel, then the short names.

use std::io;
use std::sync::{Mutex, OnceLock};

use kiln_base::{Id, Str};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, TargetId, Walker};
use kiln_gn_syntax::Result;
use kiln_graph::{Fragment, Manifest};
use rayon::prelude::*;

use super::rules::Rules;
use super::steps::{Common, Steps};
use super::verify::Makers;
use super::{aliases, regeneration};
use crate::CommandLine;
use crate::open::MANIFEST;

const TARGETS_PER_FRAGMENT: usize = 16;

pub(super) fn write(project: &Project, build: &Build, makers: &Makers, line: &CommandLine) -> Result<()> {
    let mut head = Fragment::default();
    regeneration::write_step(&mut head, project, line)?;
    let common = Common {
        project,
        build,
        rules: Rules::write(build, &mut head),
        objects: build.targets.iter().map(|_| OnceLock::<Vec<Str>>::new()).collect(),
    };
    let walkers: Vec<_> = (0..rayon::current_num_threads()).map(|_| Mutex::new(Walker::new(build))).collect();
    let fragment = |start: usize| -> Result<Fragment> {
        let mut fragment = Fragment::default();
        let walker =
            &mut *walkers[rayon::current_thread_index().unwrap_or(0)].lock().expect("a panic ends the process");
        for id in (start..build.targets.len()).take(TARGETS_PER_FRAGMENT).map(TargetId::new) {
            Steps { common: &common, build, target: &build.targets[id], fragment: &mut fragment, walker }.write()?;
        }
        Ok(fragment)
    };
    let starts: Vec<usize> = (0..build.targets.len()).step_by(TARGETS_PER_FRAGMENT).collect();

    let mut fault = None;
    let written = Manifest::stream(project.build_file(MANIFEST).as_path(), |sink| {
        // One batch is written while the next is made, so the whole text is never in memory.
        let mut ready = vec![head];
        for batch in starts.chunks(4 * walkers.len()) {
            let make = || batch.par_iter().map(|&start| fragment(start)).collect::<Result<Vec<_>>>();
            let (written, made) = rayon::join(|| ready.iter().try_for_each(&mut *sink), make);
            written?;
            ready = made.map_err(|error| io::Error::other(fault.insert(error).clone()))?;
        }
        let (written, aliases) =
            rayon::join(|| ready.iter().try_for_each(&mut *sink), || aliases::write(build, makers));
        written.and_then(|()| sink(&aliases))
    });
    fault.map_or(Ok(written), Err)?.map_err(Into::into)
}
