//! Real projects, configured by CMake and by kiln, must be the same build.

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::CommandExt;
use crate::projects::{self, Compiler, Project};
use crate::world::{Side, World};

pub(super) const SUITES: &[Suite] = &[
    Suite {
        name: "cmake-rocm",
        about: "the ROCm distribution of LLVM",
        run: |world, _| compare(world, &projects::ROCM),
    },
    Suite {
        name: "cmake-rocm-tests",
        about: "the same with LLVM's tests turned on before -C",
        run: |world, _| compare(world, &projects::ROCM_WITH_TESTS),
    },
    Suite {
        name: "cmake-llvm-debug",
        about: "plain LLVM with GCC, in Debug, with shared libraries",
        run: |world, _| compare(world, &projects::LLVM_DEBUG),
    },
    Suite { name: "cmake-runtimes", about: "LLVM's runtimes", run: |world, _| compare(world, &projects::RUNTIMES) },
    Suite { name: "cmake-projects", about: "the corpus's other projects, with GCC and with Clang", run: others },
    Suite { name: "cmake-hexagon", about: "examples/dsp, cross-compiled for three Hexagon DSPs", run: hexagon },
];

/// Compares a new directory, and then the same one configured again.
fn compare(world: &World, project: &Project) -> Result<String> {
    let scratch = world.scratch("cmake")?;
    let [peer, kiln] = Side::BOTH.map(|side| scratch.join(side.name()));
    let configure_both = || {
        project.configure(world, Side::Peer, &peer).read()?;
        project.configure(world, Side::Kiln, &kiln).read()?;
        world.same_build(&peer, &kiln)
    };
    configure_both().and_then(|_| configure_both())
}

fn others(world: &World, quick: bool) -> Result<String> {
    let compilers: &[Compiler] = if quick { &[Compiler::Gcc] } else { &[Compiler::Gcc, Compiler::Clang] };
    let (mut count, mut failures) = (0, String::new());
    for project in projects::OTHERS.iter().step_by(if quick { 4 } else { 1 }) {
        for &compiler in compilers {
            count += 1;
            if let Err(error) = compare(world, &Project { compiler, ..*project }) {
                failures += &format!("\n{} with {compiler:?}: {error:#}", project.source);
            }
        }
    }
    ensure!(failures.is_empty(), failures);
    Ok(format!("{count} configurations are the same build"))
}

fn hexagon(world: &World, _quick: bool) -> Result<String> {
    let toolchain = world.input("hexagon-toolchain.cmake")?;
    for version in ["v73", "v75", "v79"] {
        let scratch = world.scratch("cmake")?;
        let [peer, kiln] = Side::BOTH.map(|side| scratch.join(side.name()));
        for (side, build) in [(Side::Peer, &peer), (Side::Kiln, &kiln)] {
            let mut command = projects::DSP.configure(world, side, build);
            command.arg("--toolchain").arg(&toolchain).arg(format!("-DDSP_VERSION={version}")).read()?;
        }
        world.same_build(&peer, &kiln)?;
        world.tool(Side::Kiln, "ninja").arg("-C").arg(&kiln).read()?;
        let code =
            world.tool(Side::Peer, "llvm-objdump").args(["-d", "--mattr=+hvx"]).arg(kiln.join("libdsp.so")).read()?;
        ensure!(
            code.contains("elf32-hexagon") && code.contains("vadd"),
            "no HVX instruction for {version} in:\n{code}"
        );
    }
    Ok("the same build for v73, v75 and v79, each linked with HVX instructions".into())
}
