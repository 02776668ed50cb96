//! CMake's own RunCMake suite, run in place under kiln and under CMake.
//!
//! The real CMake drives each directory's cases for both sides, and its answers are kept from run to run. A case counts
//! when it ends under CMake as the suite expects. `KILN_RUNCMAKE=list,GenEx-*` chooses directories. Cases that build or test are
//! left out unless `KILN_RUNCMAKE_BUILDS=1`.

mod answer;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::{CommandExt, in_parallel};
use crate::world::{self, Side, World};
use answer::Answer;

pub(super) const SUITES: &[Suite] =
    &[Suite { name: "runcmake", about: "CMake's RunCMake cases give the same diagnostics, messages and builds", run }];

/// How many cases must agree, in a whole run and in a quick one. Raise them as kiln improves.
const FLOOR: usize = 1080;
const QUICK_FLOOR: usize = 800;

const QUICK: &str = "Syntax,block,cmake_language,cmake_parse_arguments,cmake_path,configure_file,continue,\
                     execute_process,file-STRINGS,foreach,function,get_filename_component,if,include,list,math,\
                     message,option,return,separate_arguments,set,string,variable_watch,while";

/// Directories and cases that reach for a network host.
const NETWORK_DIRECTORIES: &str = "Android*,CMP0135,CMP0150,CMakeRelease,CPack_NuGet,CTestCommandLine,ExternalData,\
                                   ExternalProject,RunCPack,VsNuget*,ctest_memcheck,ctest_submit,ctest_upload,\
                                   file-DOWNLOAD";
const NETWORK_CASES: &str = "DOWNLOAD|UPLOAD|Drop|[Ss]ubmit";

/// What the suite's own CMakeLists.txt would tell the directories about this machine.
const FACTS: &str = "RunCMake_GENERATOR=Ninja RunCMake_GENERATOR_IS_MULTI_CONFIG=0 CMAKE_SYSTEM_NAME=Linux \
                     CMAKE_C_COMPILER_ID=GNU CMAKE_CXX_COMPILER_ID=GNU CMAKE_EXECUTABLE_FORMAT=ELF \
                     CMAKE_SHARED_LIBRARY_PREFIX=lib CMAKE_SHARED_LIBRARY_SUFFIX=.so";

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(',').any(|it| it.strip_suffix('*').map_or(it == name, |prefix| name.starts_with(prefix)))
}

struct Runner<'a> {
    world: &'a World,
    suite: PathBuf,
    work: PathBuf,
    module_root: String,
    builds: bool,
}

fn run(world: &World, quick: bool) -> Result<String> {
    let (chosen, builds) = (std::env::var("KILN_RUNCMAKE").ok(), std::env::var_os("KILN_RUNCMAKE_BUILDS").is_some());
    let module_root = world.program(Side::Peer, "cmake").canonicalize()?.with_file_name("../share/cmake-4.5");
    let runner = Runner {
        world,
        suite: world.corpus.join("cmake/Tests/RunCMake"),
        work: world.directory(if builds { "runcmake-builds" } else { "runcmake" })?,
        module_root: fs_err::canonicalize(module_root)?.display().to_string(),
        builds,
    };
    let patterns = chosen.as_deref().unwrap_or(if quick { QUICK } else { "*" });
    let mut names: Vec<String> =
        fs_err::read_dir(&runner.suite)?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| is_among(patterns, name) && !is_among(NETWORK_DIRECTORIES, name));
    names.retain(|name| runner.suite.join(name).join("RunCMakeTest.cmake").exists());
    names.sort();
    let counts = in_parallel(&names, |name| runner.compare(name)).into_iter().collect::<Result<Vec<_>>>()?;
    let (agreeing, total) = counts.iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    let summary =
        format!("{agreeing} of {total} cases agree; the rest are in {}", runner.work.join("report").display());
    let floor = if chosen.is_some() { 0 } else { [FLOOR, QUICK_FLOOR][usize::from(quick)] };
    ensure!(agreeing >= floor, "{summary}; at least {floor} must agree");
    Ok(summary)
}

impl Runner<'_> {
    /// How many of a directory's cases agree, and how many count. Writes the differences to its report.
    fn compare(&self, directory: &str) -> Result<(usize, usize)> {
        let expected = self.answers(Side::Peer, directory)?;
        let total = expected.iter().filter(|answer| answer.applies).count();
        let mut found = if total > 0 { self.answers(Side::Kiln, directory)? } else { Vec::new() };
        let mut differences = Vec::new();
        for expected in &expected {
            let found = found.iter().position(|answer| answer.name == expected.name).map(|index| found.remove(index));
            if expected.applies {
                let difference =
                    found.map_or(Some("never ran".into()), |found| expected.difference(&found, self.world));
                differences.extend(difference.map(|text| format!("== {directory}/{}: {text}\n", expected.name)));
            }
        }
        let agreeing = total - differences.len();
        fs_err::create_dir_all(self.work.join("report"))?;
        let report = format!("{agreeing} of {total} agree\n{}", differences.concat());
        fs_err::write(self.work.join("report").join(directory), report)?;
        if agreeing < total {
            println!("      {directory}: {agreeing} of {total}");
        }
        Ok((agreeing, total))
    }

    fn answers(&self, side: Side, directory: &str) -> Result<Vec<Answer>> {
        let answers = self.work.join(side.name()).join(directory);
        if side == Side::Kiln || !answers.join("complete").exists() {
            world::empty(&answers)?;
            self.drive(side, directory, &answers)?;
            fs_err::write(answers.join("complete"), "")?;
        }
        (1..).map(|number| answers.join(number.to_string())).take_while(|it| it.exists()).map(Answer::read).collect()
    }

    fn drive(&self, side: Side, directory: &str, answers: &Path) -> Result<()> {
        // Both sides work at one path, so that what they print and write can be compared as it is.
        let (source, binary) = (self.suite.join(directory), self.work.join("run").join(directory));
        world::empty(&binary)?;
        let wrapper = world::repository().join("xtask/src/conform/runcmake");
        let tools = self.world.program(side, "cmake");
        let tools = if side == Side::Peer { tools.canonicalize()? } else { tools };
        let mut driver = self.world.command(side, self.world.program(Side::Peer, "cmake"));
        driver.args(FACTS.split(' ').map(|fact| format!("-D{fact}"))).args([
            format!("-DCMAKE_MODULE_PATH={};{}", wrapper.display(), self.suite.display()),
            format!("-DRunCMake_SOURCE_DIR={}", source.display()),
            format!("-DRunCMake_BINARY_DIR={}", binary.display()),
            format!("-DSUITE={}", self.suite.display()),
            format!("-DTOOLS={}", tools.parent().unwrap_or(&tools).display()),
            format!("-DANSWERS={}", answers.display()),
            format!("-DNETWORK_CASES={NETWORK_CASES}"),
            format!("-DBUILDS={}", self.builds),
        ]);
        driver.arg("-P").arg(source.join("RunCMakeTest.cmake")).current_dir(&binary);
        driver.env("KILN_CMAKE_ROOT", &self.module_root).env("HOME", &binary).env_remove("CC").env_remove("CXX");
        let log = std::fs::File::create(answers.join("driver.log"))?;
        // A directory that stops early has still answered for the cases before that point.
        let _ = driver.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).run();
        Ok(())
    }
}
