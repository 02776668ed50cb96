//! Builds that are cut short, after which the next must give what a clean build by Ninja gives.

use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::next_tick;
use crate::process::CommandExt;
use crate::world::{Side, World};

const STEPS: usize = 12;

/// Steps of each kind that write their outputs piecemeal, behind enough comment for there to be a snapshot.
fn manifest(flag: usize) -> String {
    let mut text = "# padding\n".repeat(7000);
    text += "rule run\n  command = echo $flag > $out && $report sleep 0.005 && cat $in $header | cksum >> $out && \
        head -c 3000 /dev/zero >> $out\n";
    for step in 0..STEPS {
        let input = if step < 3 { format!("s{step}") } else { format!("o{} o{}", step - 3, step / 2) };
        _ = writeln!(text, "build o{step}: run {input}\n  flag = {}", if step % 5 == 0 { flag } else { 0 });
        let report = format!(
            "  header = s3\n  depfile = o{step}.d\n  report = printf o{step} > o{step}.d && sleep 0.002 && echo : s3 >> o{step}.d &&\n"
        );
        text += &[String::new(), report.clone() + "  deps = gcc\n", report, "  restat = 1\n".into()][step % 4];
    }
    text
}

fn set_up(directory: &Path) -> Result<()> {
    fs_err::write(directory.join("build.ninja"), manifest(0))?;
    Ok((0..4).try_for_each(|source| fs_err::write(directory.join(format!("s{source}")), "0"))?)
}

fn outputs(directory: &Path) -> Result<Vec<Vec<u8>>> {
    (0..STEPS).map(|step| Ok(fs_err::read(directory.join(format!("o{step}")))?)).collect()
}

fn ensure_as_if_clean(world: &World, directory: &Path, what: &str) -> Result<()> {
    let clean = world.scratch("ninja-clean")?;
    for name in ["build.ninja", "s0", "s1", "s2", "s3"] {
        fs_err::copy(directory.join(name), clean.join(name))?;
    }
    world.tool(Side::Peer, "ninja").current_dir(&clean).read()?;
    ensure!(outputs(directory)? == outputs(&clean)?, "{what}, {} differs from a clean build", directory.display());
    Ok(())
}

pub(super) fn killed(world: &World, quick: bool) -> Result<String> {
    let (directory, rng, kills) =
        (world.scratch("ninja-killed")?, &mut Rng::with_seed(1), if quick { 20 } else { 200 });
    set_up(&directory)?;
    let ninja = |hashes: bool| {
        let mut ninja = world.tool(Side::Kiln, "ninja");
        ninja.current_dir(&directory).args(hashes.then_some("--content-hash"));
        ninja
    };
    let (start, mut landed, mut flag) = (Instant::now(), 0, 0);
    ninja(false).read()?;
    let whole = start.elapsed();
    while landed < kills {
        next_tick(&directory)?;
        let (before, hashes) = (flag, rng.bool());
        match rng.usize(..3) {
            0 => fs_err::write(directory.join(format!("s{}", rng.usize(..4))), rng.usize(..3).to_string())?,
            1 => fs_err::remove_file(directory.join(format!("o{}", rng.usize(..STEPS))))?,
            _ => flag += 1,
        }
        fs_err::write(directory.join("build.ninja"), manifest(flag))?;
        let mut child = ninja(hashes).stdout(Stdio::null()).spawn()?;
        std::thread::sleep(whole.mul_f64(rng.f64()));
        child.kill()?;
        landed += usize::from(child.wait()?.code().is_none());
        // Going back to the command in the log is what would hide a half-written output from Ninja.
        if rng.bool() {
            flag = before;
            fs_err::write(directory.join("build.ninja"), manifest(flag))?;
        }
        ninja(hashes).read()?;
        ensure_as_if_clean(world, &directory, &format!("after {landed} kills"))?;
    }
    Ok(format!("{kills} kills"))
}

/// Runs in a mount namespace of its own: builds, deletes outputs, fills all but `$1` pages, builds, frees, builds.
const FILL: &str = r#"set -e
mount -t tmpfs -o size=1m none small; cp build.ninja s? small; cd small
if [ $2 = again ]; then ninja; rm -r o0 o1 o2 o7 .kiln; rm -f o5 o6; touch build.ninja; fi
cat /dev/zero > filler || truncate -s -$(($1 * 4))k filler
ninja -k0 || echo the disk was full
rm filler; ninja; cp o? o?? .."#;

pub(super) fn full_disk(world: &World, quick: bool) -> Result<String> {
    let (directory, mut failures) = (world.scratch("ninja-full-disk")?, 0);
    set_up(&directory)?;
    fs_err::create_dir(directory.join("small"))?;
    for (pages, state) in
        (0..22).step_by(if quick { 4 } else { 1 }).flat_map(|pages| [(pages, "new"), (pages, "again")])
    {
        let mut unshare = world.command(Side::Kiln, "unshare");
        unshare.args(["-rm", "sh", "-c", FILL, "sh", &pages.to_string(), state]).current_dir(&directory);
        failures += usize::from(unshare.read()?.contains("the disk was full"));
        ensure_as_if_clean(world, &directory, &format!("with {pages} pages free"))?;
    }
    ensure!(failures > 0, "the disk never filled");
    Ok(format!("{failures} builds that ran out of room at different points"))
}
