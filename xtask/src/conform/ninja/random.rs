//! Seeded random graphs, edited and built several times by both tools, which must run the same commands.
//!
//! Now and then Ninja takes a turn in kiln's directory, so each must also understand the logs that the other left.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::next_tick;
use crate::process::in_parallel;
use crate::world::{Side, World};

const SOURCES: usize = 4;
const ROUNDS: usize = 4;

pub(super) fn compare(world: &World, quick: bool) -> Result<String> {
    let seeds = Vec::from_iter(0..if quick { 300 } else { 10_200 });
    let results = in_parallel(&seeds, |&seed| compare_one(world, seed).with_context(|| format!("seed {seed}")));
    let (commands, faults): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
    let first =
        Vec::from_iter(faults.iter().filter_map(|fault| fault.as_ref().err()).take(8).map(|it| format!("{it:#}")));
    ensure!(faults.is_empty(), "{} of {} graphs differ\n{}", faults.len(), seeds.len(), first.join("\n"));
    let compared = Vec::from_iter(commands.into_iter().flatten().flatten());
    let (commands, lost) = (compared.iter().sum::<usize>(), seeds.len() - compared.len());
    Ok(format!("{} graphs, {commands} commands; on {lost} more Ninja crashed or ran a step twice", compared.len()))
}

/// The commands use only the shell's built-ins, and take orders from files that are not their inputs.
///
/// `fail.N` makes step N fail, `same.N` makes it leave its outputs alone, and `header.N` names what it includes.
const RULES: &str = "\
pool narrow
  depth = 1
rule run
  command = echo $id >> ran; : $flag; test ! -e fail.$id && $report for o in $out $also; do $
      { test -e $$o && test -e same.$id; } || printf '%b' '$text' > $$o; done
rule idle
  command = echo $id >> ran; : $flag
";

struct Graph {
    /// A statement for each step, without its `flag`.
    steps: Vec<String>,
    flags: Vec<u8>,
    outputs: Vec<String>,
}

fn generate(rng: &mut Rng) -> Graph {
    let mut graph = Graph { steps: Vec::new(), flags: Vec::new(), outputs: Vec::new() };
    let mut files = Vec::from_iter((0..SOURCES).map(|source| format!("s{source}")));
    let count = rng.usize(2..9);
    for id in 0..count {
        let some = |rng: &mut Rng, most| {
            Vec::from_iter((0..rng.usize(0..=most)).map(|_| &*files[rng.usize(..files.len())])).join(" ")
        };
        let (explicit, implicit, mut order_only) = (some(rng, 2), some(rng, 1), some(rng, 1));
        let (rule, mut outputs) =
            (["phony", "phony", "idle"].get(rng.usize(..12)).unwrap_or(&"run"), vec![format!("o{id}")]);
        let (mut bindings, mut before) = (format!("  id = {id}\n"), String::new());
        let mut head = format!("o{id}");
        if *rule == "run" {
            let generated = some(rng, 1);
            let report = format!(
                "  depfile = o{id}.d\n  report = read h < header.{id} && echo o{id}: $$h {generated} > o{id}.d &&\n"
            );
            match rng.usize(..10) {
                0 | 1 => bindings += &(report + "  deps = gcc\n"),
                2 => bindings += &report,
                3 => {
                    outputs.push(format!("p{id}"));
                    head += &format!(" {} p{id}", if rng.bool() { "|" } else { "" });
                    bindings += &format!("  also = p{id}\n");
                }
                4 => {
                    let restat = if rng.bool() { "  restat = 1\\n" } else { "" };
                    let text =
                        format!("ninja_dyndep_version = 1\\nbuild o{id} | q{id}: dyndep | {}\\n{restat}", some(rng, 2));
                    before = format!("build d{id}: run {}\n  id = d{id}\n  text = {text}\n", some(rng, 1));
                    bindings += &format!("  dyndep = d{id}\n  also = q{id}\n");
                    order_only += &format!(" d{id}");
                    graph.outputs.push(format!("d{id}"));
                }
                _ => {}
            }
            // As in real projects, a generated header is also an order-only input.
            order_only += &format!(" {generated}");
        }
        for (odds, binding) in [(3, "restat = 1"), (15, "generator = 1"), (8, "pool = narrow"), (20, "pool = console")]
        {
            if *rule != "phony" && rng.usize(..odds) == 0 {
                _ = writeln!(bindings, "  {binding}");
            }
        }
        let validation = if rng.usize(..8) == 0 { format!("o{}", rng.usize(..count)) } else { String::new() };
        graph.steps.push(format!(
            "{before}build {head}: {rule} {explicit} | {implicit} || {order_only} |@ {validation}\n{bindings}"
        ));
        graph.flags.push(0);
        files.extend(outputs.clone());
        graph.outputs.extend(outputs);
    }
    graph
}

impl Graph {
    fn manifest(&self) -> String {
        let steps = self.steps.iter().zip(&self.flags).map(|(step, flag)| format!("{step}  flag = {flag}\n"));
        RULES.to_owned() + &String::from_iter(steps)
    }

    /// A file, and its new content or `None` to delete it.
    fn edit(&mut self, rng: &mut Rng) -> (String, Option<String>) {
        let (step, source) = (rng.usize(..self.steps.len()), format!("s{}", rng.usize(..SOURCES)));
        let (output, header) = (self.outputs[rng.usize(..self.outputs.len())].clone(), format!("h{}", rng.usize(..2)));
        let or_delete = |rng: &mut Rng, odds| (rng.usize(..odds) > 0).then(String::new);
        match rng.usize(..16) {
            0..4 => (source, or_delete(rng, 12)),
            4..6 => (header, or_delete(rng, 4)),
            6..8 => (output, None),
            8 if output.starts_with('o') => (output, Some(String::new())),
            9 => (format!("fail.{step}"), or_delete(rng, 4)),
            10 => (format!("header.{step}"), Some(header + "\n")),
            11 => (
                rng.choice([format!("o{step}.d"), format!("q{step}"), ".ninja_deps".into(), ".ninja_log".into()])
                    .unwrap_or_default(),
                None,
            ),
            12..14 => {
                self.flags[step] ^= 1;
                ("build.ninja".into(), Some(self.manifest()))
            }
            _ => (format!("same.{step}"), or_delete(rng, 4)),
        }
    }
}

/// How many commands ran, unless Ninja broke down.
fn compare_one(world: &World, seed: u64) -> Result<Option<usize>> {
    let (rng, root) = (&mut Rng::with_seed(seed), world.scratch(&format!("ninja-random/{seed}"))?);
    let (mut graph, mut story, mut commands) = (generate(rng), String::new(), 0);
    let mut edits = vec![("build.ninja".to_owned(), Some(graph.manifest()))];
    edits.extend(["s0", "s1", "s2", "s3", "h0", "h1"].map(|name| (name.to_owned(), Some(String::new()))));
    for step in 0..graph.steps.len() {
        edits.push((format!("header.{step}"), Some(format!("h{}\n", rng.usize(..2)))));
        edits.extend(rng.bool().then(|| (format!("same.{step}"), Some(String::new()))));
    }
    for round in 0..ROUNDS {
        let target = (rng.usize(..4) == 0).then(|| graph.outputs[rng.usize(..graph.outputs.len())].clone());
        // Ninja can drop the validation of a step that only a dyndep file brings in. Building everything has none such.
        let target = target.filter(|_| !["dyndep = ", "|@ o"].iter().all(|word| graph.manifest().contains(word)));
        let is_swapped = rng.usize(..8) == 0;
        let mut results = Vec::new();
        for side in Side::BOTH {
            let directory = root.join(side.name());
            fs_err::create_dir_all(&directory)?;
            apply(&directory, &edits)?;
            let mut ninja = world.tool(if is_swapped { Side::Peer } else { side }, "ninja");
            let output = ninja.args(["-k0", "-j3", "--quiet"]).args(&target).current_dir(&directory).output()?;
            let mut ran = Vec::from_iter(fs_err::read_to_string(directory.join("ran"))?.lines().map(str::to_owned));
            ran.sort();
            results.push((
                output.status.code(),
                ran,
                String::from_utf8_lossy(&output.stdout).contains("missing and no known"),
            ));
        }
        let names = edits.iter().map(|(name, content)| format!("{}{name}", if content.is_some() { "" } else { "rm " }));
        _ = write!(
            story,
            "\n  {:?}, build {target:?}: {:?}",
            Vec::from_iter(names.filter(|_| round > 0)),
            results[0].1
        );
        // On a few graphs with dyndep files, Ninja runs a step twice or crashes.
        let is_broken = |(code, ran, _): &(Option<i32>, Vec<String>, _)| {
            code.is_none() || ran.windows(2).any(|pair| pair[0] == pair[1])
        };
        if is_broken(&results[1]) && is_swapped || is_broken(&results[0]) && !is_broken(&results[1]) {
            // The commands that it left running may still be writing there.
            _ = fs_err::remove_dir_all(root);
            return Ok(None);
        }
        // A dyndep file can name a missing source, and what has started by then is a matter of timing.
        if results[0].2 && results[1].2 {
            break;
        }
        ensure!(results[0] == results[1], "Ninja {:?}, kiln {:?} in {}{story}", results[0], results[1], root.display());
        commands += results[0].1.len();
        edits = Vec::from_iter((0..rng.usize(0..4)).map(|_| graph.edit(rng)));
        edits.extend(
            (0..graph.steps.len())
                .filter(|_| rng.bool())
                .map(|step| (format!("fail.{step}"), None))
                .filter(|(name, _)| root.join("peer").join(name).exists()),
        );
    }
    fs_err::remove_dir_all(root)?;
    Ok(Some(commands))
}

/// Makes the edits, each in a tick of its own, so that their order is the same in both directories.
fn apply(directory: &Path, edits: &[(String, Option<String>)]) -> Result<()> {
    let is_new = !directory.join("ran").exists();
    fs_err::write(directory.join("ran"), "")?;
    for (name, content) in edits {
        if !is_new {
            next_tick(directory)?;
        }
        match content {
            Some(content) => fs_err::write(directory.join(name), content)?,
            None => _ = fs_err::remove_file(directory.join(name)),
        }
    }
    next_tick(directory)
}
