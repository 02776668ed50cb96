//! Remembering compiler checks and running them ahead must never change an answer.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use support::Sandbox;

#[test]
fn cases() {
    support::run_cases("checks/cases");
}

/// Each is a shell command that changes the world, and one that changes it back. The file `env` sets variables.
const CHANGES: &[[&str; 2]] = &[
    ["echo >late/optional.h", "rm late/optional.h"],
    ["echo '#define VALUE 2' >early/value.h", "rm early/value.h"],
    ["mkdir -p absent && echo '#define VALUE 3' >absent/value.h", "rm -r absent"],
    ["rewrite late/inner.h '#define INNER 2'", "rewrite late/inner.h '#define INNER 1'"],
    ["ln -sfn two linked", "ln -sfn one linked"],
    ["mv late/value.h late/moved.h", "mv late/moved.h late/value.h"],
    ["library early 5", "rm early/libnumber.a"],
    ["library late 6", "rm late/libnumber.a"],
    ["echo 'export CPATH=$PWD/extra' >>env", "sed -i /CPATH/d env"],
    ["echo 'export LIBRARY_PATH=$PWD/extra' >>env", "sed -i /LIBRARY_PATH/d env"],
    ["ln -sfn ../wrapper bin/cc", "ln -sfn \"$(command -v gcc)\" bin/cc"],
    ["ln -sfn ../loud bin/target", "ln -sfn \"$(command -v gcc)\" bin/target"],
    ["cp picky-linker tools/ld", "rm tools/ld"],
    ["cp picky-assembler tools/as", "rm tools/as"],
    ["printf '*cpp:\\n+ -DSPECS=7\\n' >tools/specs", "rm tools/specs"],
    ["rewrite flags -DFLAG=2", "rewrite flags -DFLAG=1"],
    ["sed -i s/SOURCE=1/SOURCE=2/ CMakeLists.txt", "sed -i s/SOURCE=2/SOURCE=1/ CMakeLists.txt"],
    ["rewrite probe.c 'broken main();'", "rewrite probe.c 'int main() {  }'"],
    ["for f in cache/checks/*; do truncate -s -9 $f; done", "for f in cache/checks/*; do echo >>$f; done"],
];

/// What the checks found, and how many had to be run.
fn configure(world: &Sandbox, build: &str, mode: &str) -> (String, usize) {
    world.write("log", "");
    let found = world.succeed(&format!(
        ". ./env; KILN_CHECKS={mode} KILN_CHECK_LOG=$PWD/log cmake -S . -B {build} -G Ninja >output 2>&1 || cat output
        grep '^found' output"
    ));
    (found, world.read("log").lines().count())
}

/// `KILN_TEST_SEEDS=N` tries more orders.
#[test]
fn a_changed_world_gives_what_a_plain_run_gives() {
    for seed in 0..std::env::var("KILN_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap()) {
        let world = Sandbox::new(include_str!("world.txt"));
        world.succeed(". ./setup");
        let first = configure(&world, "first", "plain").0;
        assert_eq!(configure(&world, "cold", "").0, first);
        assert_eq!(configure(&world, "warm", ""), (first.clone(), 0), "an unchanged world needs no compiler");

        let mut order: Vec<usize> = (0..2 * CHANGES.len()).collect();
        order.sort_by_key(|&turn| BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, turn)));
        let (mut is_changed, mut outcomes) = (vec![false; CHANGES.len()], BTreeSet::from([first]));
        for (round, index) in order.into_iter().map(|turn| turn / 2).enumerate() {
            let change = CHANGES[index][usize::from(is_changed[index])];
            is_changed[index] ^= true;
            world.succeed(&format!(". ./functions; {change}"));
            // Answers that a script had a part in are kept only for the same directory, so use one again too.
            let build = if round % 3 == 0 { format!("new{round}") } else { "cold --fresh".into() };
            let remembered = configure(&world, &build, "").0;
            assert_eq!(remembered, configure(&world, "first --fresh", "plain").0, "seed {seed}, after `{change}`");
            outcomes.insert(remembered);
        }
        assert!(outcomes.len() > CHANGES.len() / 2, "the changes hardly mattered: {outcomes:?}");
    }
}
