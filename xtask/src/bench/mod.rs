//! Jobs that time kiln beside a reference tool. Each tool has a file of them.

mod cmake;
mod ctest;
mod filecheck;
mod gn;
mod install;
mod lit;
mod measure;
mod ninja;
mod script;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::Options;
use crate::world::{Side, World};

#[rustfmt::skip]
const JOBS: &[&[Job]] = &[
    cmake::NEW_DIRECTORIES,
    cmake::JOBS,
    ctest::JOBS,
    filecheck::JOBS,
    ninja::JOBS,
    lit::JOBS,
    install::JOBS,
    script::JOBS,
    gn::JOBS,
];

pub(crate) struct Job {
    pub name: &'static str,
    pub about: &'static str,
    /// Which of kiln's caches are warm. The system's file cache always is: each side has one untimed run first.
    pub warm: &'static str,
    /// Timed runs of each side.
    pub runs: usize,
    /// The exit code that every run must have, lest a quick failure pass for speed.
    pub exit_code: i32,
    /// Called before each run, untimed. Returns the command to time.
    pub prepare: fn(&Run) -> Result<Command>,
}

/// One run of one side of a job.
pub(crate) struct Run<'a> {
    pub world: &'a World,
    pub side: Side,
    /// This side's own directory: empty before the first run, then as the last run left it.
    pub directory: PathBuf,
    /// 0 for the untimed run.
    pub index: usize,
}

impl Run<'_> {
    /// This side's version of a tool, to be run in `directory`.
    pub(crate) fn tool(&self, name: &str) -> Command {
        let mut command = self.world.tool(self.side, name);
        command.current_dir(&self.directory);
        command
    }
}

pub(crate) fn main(options: &Options) -> Result<()> {
    let jobs = options.select(JOBS, |job| job.name)?;
    if options.list {
        jobs.iter().for_each(|job| println!("{:<28}{}", job.name, job.about));
        return Ok(());
    }
    let world = World::new(options.kiln.as_deref())?;
    let json = options.json.clone().unwrap_or(world.directory("")?.join("bench.json"));
    let (mut records, mut failed) = (Vec::new(), Vec::new());
    println!("{}", measure::TABLE_HEAD);
    for job in jobs {
        match measure::compare(&world, job, options.runs.unwrap_or(job.runs)) {
            Ok(comparison) => {
                println!("{}", comparison.row());
                records.push(comparison.json());
                fs_err::write(&json, serde_json::to_string_pretty(&records)?)?;
            }
            Err(error) => {
                eprintln!("{}: {error:#}", job.name);
                failed.push(job.name);
            }
        }
    }
    ensure!(failed.is_empty(), "these jobs failed: {}", failed.join(", "));
    eprintln!("Every sample is in {}", json.display());
    Ok(())
}
