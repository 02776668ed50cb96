//! FileCheck's exit status against the reference's, on real tests with damaged input and on generated check files.

mod generate;
pub(crate) mod samples;

use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::in_parallel;
use crate::world::{Side, World};
use generate::Random;

pub(super) const SUITES: &[Suite] = &[
    Suite { name: "filecheck-mutations", about: "20,000 real check files, on damaged input", run: mutations },
    Suite { name: "filecheck-generated", about: "random directives, options and input", run: generated },
];

/// Both sides' exit codes, `None` for a crash.
type Statuses = [Option<i32>; 2];

/// Where the reference crashes it has no verdict, and any will do.
fn agree([peer, kiln]: Statuses) -> bool {
    kiln.is_some() && (peer == kiln || peer.is_none())
}

/// The input is kept only if the two sides disagree.
fn compare(world: &World, arguments: &[String], input: &[u8], path: &Path) -> Result<Statuses> {
    fs_err::write(path, input)?;
    let mut statuses = [None; 2];
    for (side, status) in Side::BOTH.into_iter().zip(&mut statuses) {
        let mut command = world.tool(side, "FileCheck");
        command.args(arguments).stdin(std::fs::File::open(path)?).stdout(Stdio::null()).stderr(Stdio::null());
        *status = command.status()?.code();
    }
    if agree(statuses) {
        fs_err::remove_file(path)?;
    } else {
        println!("{statuses:?} from FileCheck '{}' < {}", arguments.join("' '"), path.display());
    }
    Ok(statuses)
}

fn summary(results: Vec<Result<Statuses>>) -> Result<String> {
    let results = results.into_iter().collect::<Result<Vec<_>>>()?;
    let differing = results.iter().filter(|&&statuses| !agree(statuses)).count();
    ensure!(differing == 0, "{differing} of {} exit statuses differ", results.len());
    let [passes, mismatches, faults] =
        [0, 1, 2].map(|code| results.iter().filter(|both| both[0] == Some(code)).count());
    ensure!(passes > 0 && mismatches > 0, "the runs do not include both verdicts");
    let crashes = results.len() - passes - mismatches - faults;
    Ok(format!(
        "{passes} passes, {mismatches} mismatches and {faults} refusals agree; the reference crashed {crashes} times"
    ))
}

fn mutations(world: &World, quick: bool) -> Result<String> {
    let count = if quick { 300 } else { 20_000 };
    let (samples, scratch) = (samples::samples(world, count)?, world.scratch("filecheck-mutations")?);
    ensure!(samples.len() == count, "the corpus gave only {} samples", samples.len());
    let results = in_parallel(&samples, |sample| {
        let name = sample.input.file_stem().unwrap_or_default();
        let mut random = Random(samples::hash(name));
        let real = std::fs::read(&sample.input).unwrap_or_default();
        let inputs = [("first", mutate(&real, &mut random)), ("second", mutate(&real, &mut random))];
        inputs
            .map(|(label, input)| compare(world, &sample.arguments, &input, &scratch.join(name).with_extension(label)))
    });
    Ok(format!("{count} check files, {}", summary(results.into_iter().flatten().collect())?))
}

/// Drops, swaps or repeats a line, or changes a token.
fn mutate(input: &[u8], random: &mut Random) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = input.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect();
    let (line, other) = (random.below(lines.len()), random.below(lines.len()));
    match random.below(5) {
        0 => drop(lines.remove(line)),
        1 => lines.swap(line, other),
        2 => lines.swap(line, line.saturating_sub(1)),
        3 => lines.insert(line, lines[line].clone()),
        _ => {
            let tokens = |line: &[u8]| {
                let same_kind = |left: &u8, right: &u8| left.is_ascii_alphanumeric() == right.is_ascii_alphanumeric();
                line.chunk_by(same_kind).map(Vec::from).collect::<Vec<_>>()
            };
            let (mut changed, donors) = (tokens(&lines[line]), tokens(&lines[other]));
            let index = random.below(changed.len());
            changed[index] = donors[random.below(donors.len())].clone();
            lines[line] = changed.concat();
        }
    }
    lines.concat()
}

fn generated(world: &World, quick: bool) -> Result<String> {
    let scratch = world.scratch("filecheck-generated")?;
    let seeds: Vec<u64> = (0..if quick { 3_000 } else { 30_000 }).collect();
    summary(in_parallel(&seeds, |&seed| {
        let (checks, input) = (scratch.join(format!("{seed}.checks")), scratch.join(format!("{seed}.input")));
        let mut case = generate::case(&mut Random(samples::hash(seed)));
        fs_err::write(&checks, case.checks)?;
        case.arguments.push(checks.display().to_string());
        let statuses = compare(world, &case.arguments, case.input.as_bytes(), &input)?;
        if !input.exists() {
            fs_err::remove_file(checks)?;
        }
        Ok(statuses)
    }))
}
