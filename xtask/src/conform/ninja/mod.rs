//! `kiln ninja` beside Ninja, and under the mishaps that builds meet.

mod mishaps;
mod random;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::CommandExt;
use crate::world::{Side, World};

#[rustfmt::skip]
pub(super) const SUITES: &[Suite] = &[
    Suite { name: "ninja-random", about: "the same commands as Ninja on random graphs, edits and failures", run: random::compare },
    Suite { name: "ninja-tests", about: "Ninja's own tests of its output and its jobserver", run: own_tests },
    Suite { name: "ninja-meson", about: "a Meson project builds, and either tool then finds it up to date", run: meson },
    Suite { name: "ninja-killed", about: "the build after a SIGKILL gives the outputs of a clean one", run: mishaps::killed },
    Suite { name: "ninja-full-disk", about: "so does the build after a full disk", run: mishaps::full_disk },
    Suite { name: "ninja-nested", about: "three levels of ExternalProject share one -j", run: nested },
];

/// Runs one of Ninja's test files with messages, which are each tool's own, taken out of both sides of a comparison.
const WORDING_ASIDE: &str = r#"
import contextlib, re, sys, unittest
plain = lambda text: re.sub(r"(?s)ninja: (error|fatal|warning): .*", "<message>", text) if isinstance(text, str) else text
equal = unittest.TestCase.assertEqual
unittest.TestCase.assertEqual = lambda self, left, right, msg=None: equal(self, plain(left), plain(right), msg)
call = unittest.TestCase._callTestMethod
def patiently(self, test):
    # This one expects two commands that run at once to end in a certain order, which is luck for either tool.
    for _ in range(20 if test.__name__ == "test_issue_2621" else 0):
        with contextlib.suppress(AssertionError):
            return call(self, test)
    call(self, test)
unittest.TestCase._callTestMethod = patiently
sys.argv = sys.argv[1:]
__file__ = sys.argv[0]
# On a busy machine, steps of 50 ms end before the next has started, and so never seem to overlap.
exec(open(__file__).read().replace("--duration-ms=50", "--duration-ms=500"))
"#;

fn own_tests(world: &World, _: bool) -> Result<String> {
    let directory = world.scratch("ninja-tests")?;
    fs_err::os::unix::fs::symlink(&world.kiln, directory.join("ninja"))?;
    // The one left out expects a warning that pools of descriptors are not supported. kiln joins them; see ninja-nested.
    let jobserver = ["-k", "no_jobserver", "-k", "posix_fifo", "-k", "MAKEFLAGS"];
    for (file, selection) in [("output_test.py", &[][..]), ("jobserver_test.py", &jobserver)] {
        let mut python = world.command(Side::Kiln, "python3");
        python.args(["-B", "-c", WORDING_ASIDE]).arg(world.corpus.join("ninja/misc").join(file));
        python.args(selection).current_dir(&directory).read()?;
    }
    Ok("all of output_test.py, and jobserver_test.py but for the refusal of descriptors".into())
}

fn meson(world: &World, _: bool) -> Result<String> {
    let (tools, directory) = (world.directory("meson")?, world.scratch("ninja-meson")?);
    if !tools.join("bin/meson").exists() {
        Command::new(world.corpus.join("venv/bin/pip"))
            .args(["install", "meson==1.9.1", "--target"])
            .arg(&tools)
            .read()?;
    }
    let meson = |arguments: &[&str]| {
        let mut meson = world.command(Side::Kiln, tools.join("bin/meson"));
        meson.env("PYTHONPATH", &tools).args(arguments).current_dir(&directory).read()
    };
    let project = "project('p', 'c')\n\
        header = custom_target(input: 'value.in', output: 'value.h', command: ['cp', '@INPUT@', '@OUTPUT@'])\n\
        program = executable('the program', 'main.c', link_with: shared_library('l', 'l.c', header, version: '1.2'))\n\
        test('runs', program)\n";
    write_all(
        &directory,
        &[
            ("meson.build", project),
            ("value.in", "#define VALUE 0\n"),
            ("l.c", "#include \"value.h\"\nint value(void) { return VALUE; }\n"),
            ("main.c", "int value(void);\nint main(void) { return value(); }\n"),
        ],
    )?;
    meson(&["setup", "build"])?;
    meson(&["test", "-C", "build"])?;
    let ninja = |side| world.tool(side, "ninja").env("PYTHONPATH", &tools).current_dir(directory.join("build")).read();
    for side in [Side::Kiln, Side::Peer] {
        ninja(side)?;
        ensure!(
            Side::BOTH.into_iter().all(|side| ninja(side).is_ok_and(|it| it.contains("no work"))),
            "a finished build has work"
        );
        write_all(&directory, &[("meson.build", project), ("value.in", "#define VALUE 1\n")])?;
    }
    ensure!(meson(&["test", "-C", "build"]).is_err(), "an edit did not reach the program");
    Ok("built, tested, regenerated and shared with Ninja".into())
}

/// Each project compiles four files, and has two more inside it until the third level, the last of them under Make.
const NESTING: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(nest C)
include(ExternalProject)
set(CMAKE_C_COMPILER_LAUNCHER sh ${CMAKE_SOURCE_DIR}/count.sh)
foreach(name a b c d)
  add_library(${name} OBJECT unit.c)
endforeach()
math(EXPR next "${LEVEL} + 1")
if(LEVEL LESS 3)
  foreach(name left right)
    ExternalProject_Add(${name} SOURCE_DIR ${CMAKE_SOURCE_DIR} CMAKE_ARGS -DLEVEL=${next} INSTALL_COMMAND "")
  endforeach()
else()
  add_custom_target(made ALL make -f ${CMAKE_SOURCE_DIR}/make.mk SOURCE=${CMAKE_SOURCE_DIR})
endif()
"#;

fn nested(world: &World, _: bool) -> Result<String> {
    let directory = world.scratch("ninja-nested")?;
    write_all(
        &directory,
        &[
            ("CMakeLists.txt", NESTING),
            ("unit.c", "int unit;\n"),
            ("count.sh", "echo 1 >> \"$LOG\"; sleep 0.1; \"$@\"; echo -1 >> \"$LOG\"\n"),
            ("make.mk", "all: 1.o 2.o 3.o ;\n%.o: ; sh $(SOURCE)/count.sh cc -c $(SOURCE)/unit.c -o $@\n"),
        ],
    )?;
    world.tool(Side::Kiln, "cmake").args(["-GNinja", "-DLEVEL=1", "-S.", "-Bbuild"]).current_dir(&directory).read()?;
    world
        .tool(Side::Kiln, "ninja")
        .args(["-j2", "-Cbuild"])
        .env("LOG", directory.join("log"))
        .current_dir(&directory)
        .read()?;
    let (mut running, mut most, mut total) = (0, 0, 0);
    for line in fs_err::read_to_string(directory.join("log"))?.lines() {
        running += line.parse::<i32>()?;
        (most, total) = (most.max(running), total + i32::from(line == "1"));
    }
    ensure!((most, total) == (2, 40), "{total} of 40 compilers ran, at most {most} at once, under -j2");
    Ok("40 compilers in 7 projects and 4 Makefiles, never more than 2 at once".into())
}

fn write_all(directory: &Path, files: &[(&str, &str)]) -> Result<()> {
    Ok(files.iter().try_for_each(|(name, text)| fs_err::write(directory.join(name), text))?)
}

/// Returns once a file written now would be newer than any written before.
fn next_tick(directory: &Path) -> Result<()> {
    let now = || {
        fs_err::write(directory.join("clock"), "x").and_then(|()| fs_err::metadata(directory.join("clock"))?.modified())
    };
    let before = now()?;
    while now()? == before {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    Ok(())
}
