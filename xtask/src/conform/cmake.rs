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
