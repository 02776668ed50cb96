//! Suites that hold kiln's results against the reference tools' on the corpus. Each tool has a file of them.

mod cmake;
mod drift;
pub(crate) mod filecheck;
mod gn;
mod install;
pub(crate) mod lit;
mod ninja;
mod runcmake;

use anyhow::{Result, ensure};

use crate::Options;
use crate::world::World;

#[rustfmt::skip]
const SUITES: &[&[Suite]] = &[
    cmake::SUITES,
    drift::SUITES,
    filecheck::SUITES,
    ninja::SUITES,
    lit::SUITES,
    install::SUITES,
    gn::SUITES,
    runcmake::SUITES,
];

pub(crate) struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    /// Returns a line that says how much agreed, or fails with what did not. `quick` asks for a slice.
    pub run: fn(world: &World, quick: bool) -> Result<String>,
}

pub(crate) fn main(options: &Options) -> Result<()> {
    let suites = options.select(SUITES, |suite| suite.name)?;
    if options.list {
        suites.iter().for_each(|suite| println!("{:<28}{}", suite.name, suite.about));
        return Ok(());
    }
    let world = World::new(options.kiln.as_deref())?;
    let mut failed = Vec::new();
    for suite in suites {
        match (suite.run)(&world, options.quick) {
            Ok(summary) => println!("ok    {}: {summary}", suite.name),
            Err(error) => {
                println!("FAIL  {}: {error:#}", suite.name);
                failed.push(suite.name);
            }
        }
    }
    ensure!(failed.is_empty(), "these suites failed: {}", failed.join(", "));
    Ok(())
}
