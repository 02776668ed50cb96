//! `kiln drift` on LLVM, with faults put into a copy of its GN files.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Suite;
use crate::gn_trees::{GN_FILES, Llvm, NVPTX_AND_X86};
use crate::process::{CommandExt, tail};
use crate::projects::{self, Project};
use crate::world::{Side, World};

pub(super) const SUITES: &[Suite] =
    &[Suite { name: "drift", about: "a source, then a whole back end, removed from LLVM's GN build", run }];

const ALIKE: Project = Project {
    options: &["-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_PROJECTS=clang;lld", "-DLLVM_TARGETS_TO_BUILD=NVPTX;X86"],
    ..projects::ROCM
};

/// With `quick`, CMake's build directory is the only one.
fn run(world: &World, quick: bool) -> Result<String> {
    let mut baselines = Vec::new();
    for side in Side::BOTH.into_iter().take(if quick { 1 } else { 2 }) {
        let name = format!("drift-cmake-{}", side.name());
        let cmake = if side == Side::Peer { world.directory(&name)? } else { world.scratch(&name)? };
        if !cmake.join("build.ninja").exists() {
            ALIKE.configure(world, side, &cmake).read()?;
        }
        baselines.push(faults(world, &cmake).with_context(|| format!("against {}", cmake.display()))?);
    }
    ensure!(
        baselines.iter().all(|baseline| *baseline == baselines[0]),
        "the findings depend on who configured the CMake build"
    );
    Ok(format!("each fault adds just its own findings to the {} of the untouched tree", baselines[0].len()))
}

/// Gives the findings of the untouched tree.
fn faults(world: &World, cmake: &Path) -> Result<BTreeSet<String>> {
    let tree = Llvm::mirror(world, &world.path("ROCM_SOURCE"), world.scratch("drift")?)?;
    tree.generate(Side::Kiln, NVPTX_AND_X86).read()?;
    let drift = |switches: &[&str]| {
        let output = world
            .command(Side::Kiln, &world.kiln)
            .current_dir(&tree.root)
            .args(["drift", "--json"])
            .arg(tree.out(Side::Kiln))
            .arg(cmake)
            .args(switches)
            .output()?;
        let report: Value = serde_json::from_slice(&output.stdout).with_context(|| tail(&output.stderr))?;
        let findings = report["findings"].as_array().context("no findings")?;
        ensure!(output.status.code() == Some(i32::from(!findings.is_empty())), "drift ended with {}", output.status);
        let describe = |finding: &Value| {
            ["kind", "only_in", "target", "item"].map(|key| finding[key].as_str().unwrap_or("-")).join(" ")
        };
        Ok((findings.iter().map(describe).collect::<BTreeSet<String>>(), output.stdout))
    };
    let (untouched, report) = drift(&[])?;
    fs_err::write(tree.root.join("baseline.json"), report)?;
    let expect = |expected: &[&str]| {
        let new: Vec<String> = drift(&[])?.0.difference(&untouched).cloned().collect();
        ensure!(new == expected, "expected {expected:#?}, but the new findings are {new:#?}");
        Ok(())
    };

    let targets = tree.root.join(GN_FILES).join("secondary/llvm/lib/Target");
    let build_file = targets.join("NVPTX/BUILD.gn");
    let whole = fs_err::read_to_string(&build_file)?;
    fs_err::write(&build_file, whole.replace("    \"NVPTXLowerArgs.cpp\",\n", ""))?;
    expect(&["source cmake //llvm/lib/Target/NVPTX:LLVMNVPTXCodeGen NVPTXLowerArgs.cpp"])?;
    ensure!(drift(&["--fix", "--baseline", "baseline.json"])?.0.is_empty(), "--fix left drift");
    ensure!(fs_err::read_to_string(&build_file)? == whole, "--fix did not restore the file");

    fs_err::remove_dir_all(targets.join("NVPTX"))?;
    fs_err::write(
        targets.join("targets.gni"),
        fs_err::read_to_string(targets.join("targets.gni"))?.replace("  \"NVPTX\",\n", ""),
    )?;
    tree.generate(Side::Kiln, r#"llvm_targets_to_build=["X86"]"#).read()?;
    expect(&[
        "target cmake - lib/libLLVMNVPTXCodeGen.a",
        "target cmake - lib/libLLVMNVPTXDesc.a",
        "target cmake - lib/libLLVMNVPTXInfo.a",
    ])?;
    Ok(untouched)
}
