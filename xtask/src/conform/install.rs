//! The main job from end to end: kiln alone configures, builds and installs part of the ROCm distribution.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Suite;
use crate::process::CommandExt;
use crate::world::{Side, World};

pub(super) const SUITES: &[Suite] = &[Suite {
    name: "rocm-install",
    about: "build and install ROCm's utilities with kiln alone; --quick keeps kiln's last build",
    run,
}];

const TARGET: &str = "install-utils-distribution";
/// The programs whose rebuilding is watched.
const TOOLS: &[&str] = &["FileCheck", "count", "not", "yaml2obj"];
/// Files to edit, each with the text to add.
const EDITS: &[(&str, &str)] = &[
    ("llvm/include/llvm/FileCheck/FileCheck.h", "// edited\n"),
    ("llvm/include/llvm/IR/Attributes.td", "// edited\n"),
    ("llvm/utils/count/CMakeLists.txt", "target_compile_definitions(count PRIVATE EDITED)\n"),
];

struct Build<'a> {
    world: &'a World,
    side: Side,
    source: PathBuf,
    directory: PathBuf,
    /// Has neither CMake nor Ninja on it.
    bare_path: &'a OsString,
}

fn run(world: &World, quick: bool) -> Result<String> {
    let own = if quick { world.directory("rocm-install/kiln")? } else { world.scratch("rocm-install/kiln")? };
    let bare_path = &path_without_peers(&world.scratch("rocm-install/path")?)?;
    // The reference never changes, so its build is kept from run to run.
    let directory = fs_err::canonicalize(world.directory("rocm-install/peer")?)?;
    let peer = Build { world, side: Side::Peer, source: world.path("ROCM_SOURCE"), directory, bare_path };
    let kiln = Build { side: Side::Kiln, source: own.join("source"), directory: own.join("build"), ..peer };
    if !kiln.source.exists() {
        Command::new("cp").args(["-a", "--link"]).arg(&peer.source).arg(&kiln.source).run()?;
    }
    peer.install()?;
    kiln.install()?;

    let installed = peer.installed()?;
    expect_equal("installed files", &installed, &kiln.installed()?)?;
    let input = own.join("check.txt");
    fs_err::write(&input, "CHECK: {{^}}works\nworks\n")?;
    Command::new(kiln.prefix().join("bin/FileCheck")).arg(&input).arg("--input-file").arg(&input).read()?;
    let headers = peer.recorded_headers()?;
    expect_equal("recorded headers", &headers, &kiln.recorded_headers()?)?;
    kiln.expect_no_work()?;

    let mut rebuilt = Vec::new();
    for (file, addition) in EDITS {
        rebuilt.push(kiln.edit_and_rebuild(file, addition)?.to_string());
    }
    for output in ["bin/FileCheck", "bin/count", "utils/count/CMakeFiles/count.dir/count.c.o"] {
        fs_err::remove_file(kiln.directory.join(output))?;
    }
    fs_err::remove_dir_all(kiln.prefix())?;
    kiln.ninja(Side::Peer).arg(TARGET).read()?;
    expect_equal("files installed by Ninja from kiln's manifest", &installed, &kiln.installed()?)?;
    Ok(format!(
        "{} installed entries and the headers of {} objects agree; the edits put {} steps out of date, as under Ninja",
        installed.len(),
        headers.len(),
        rebuilt.join(", ")
    ))
}

impl Build<'_> {
    fn prefix(&self) -> PathBuf {
        format!("{}-prefix", self.directory.display()).into()
    }

    fn tool(&self, side: Side, name: &str) -> Command {
        let mut command = self.world.tool(side, name);
        if side == Side::Kiln {
            command = self.world.command(side, &self.world.kiln);
            command.arg(name).env("PATH", self.bare_path);
        }
        let clang = self.world.path("LLVM_BIN");
        command.current_dir(&self.source).env("CC", clang.join("clang")).env("CXX", clang.join("clang++"));
        command
    }

    fn ninja(&self, side: Side) -> Command {
        let mut command = self.tool(side, "ninja");
        command.arg("-C").arg(&self.directory);
        command
    }

    fn install(&self) -> Result<()> {
        if !self.directory.join("build.ninja").exists() {
            let mut cmake = self.tool(self.side, "cmake");
            cmake.args(["-S", "llvm", "-G", "Ninja", "-C", "clang/cmake/caches/ROCm.cmake", "-B"]).arg(&self.directory);
            cmake.arg(format!("-DCMAKE_INSTALL_PREFIX={}", self.prefix().display())).read()?;
        }
        self.ninja(self.side).arg(TARGET).read().map(drop)
    }

    /// Each installed path with its kind, mode, link target, search path and needed libraries.
    fn installed(&self) -> Result<BTreeMap<String, String>> {
        let (mut entries, mut pending) = (BTreeMap::new(), vec![self.prefix()]);
        while let Some(path) = pending.pop() {
            let facts = fs_err::symlink_metadata(&path)?;
            let mut detail = String::new();
            if facts.is_dir() {
                pending.extend(fs_err::read_dir(&path)?.flatten().map(|entry| entry.path()));
            } else if facts.is_symlink() {
                detail = fs_err::read_link(&path)?.display().to_string();
            } else if fs_err::read(&path)?.starts_with(b"\x7fELF") {
                let dynamic = Command::new("readelf").arg("-d").arg(&path).read()?;
                detail.extend(dynamic.lines().filter(|line| line.contains('[')));
            } else {
                detail = meaning(&String::from_utf8_lossy(&fs_err::read(&path)?));
            }
            let name = path.strip_prefix(self.prefix())?.display().to_string();
            entries.insert(name, format!("{:o} {detail}", facts.permissions().mode()));
        }
        Ok(entries)
    }

    /// The headers that the build's log holds for each object, as Ninja reads them.
    fn recorded_headers(&self) -> Result<BTreeMap<String, String>> {
        let mut text = self.ninja(Side::Peer).args(["-t", "deps"]).read()?;
        for (directory, name) in [(&self.directory, "<build>"), (&self.source, "<source>")] {
            text = text.replace(&*directory.to_string_lossy(), name);
        }
        let records =
            text.split("\n\n").filter_map(|record| Some((record.split_once(": #deps")?.0, record.split_once('\n')?.1)));
        // Ninja lists a header once for each spelling of its path.
        let distinct = |headers: &str| headers.lines().collect::<BTreeSet<_>>().into_iter().collect::<String>();
        Ok(records.map(|(output, headers)| (output.into(), distinct(headers))).collect())
    }

    /// What one of the two engines would run to bring the tools up to date.
    fn pending(&self, side: Side) -> Result<BTreeSet<String>> {
        let text = self.ninja(side).env("NINJA_STATUS", "step: ").args(["-n", "-v"]).args(TOOLS).read()?;
        Ok(text.lines().filter(|line| line.starts_with("step: ")).map(String::from).collect())
    }

    fn expect_no_work(&self) -> Result<()> {
        for side in Side::BOTH {
            let text = self.ninja(side).args(TOOLS).read()?;
            ensure!(text.contains("ninja: no work to do."), "{} found work in a finished build:\n{text}", side.name());
        }
        Ok(())
    }

    /// Returns how many steps the edit put out of date.
    fn edit_and_rebuild(&self, file: &str, addition: &str) -> Result<usize> {
        // The copy shares its files with the corpus, so the file is replaced and never written to.
        let (path, text) = (self.source.join(file), fs_err::read(self.source.join(file))?);
        fs_err::remove_file(&path)?;
        let mut edited = fs_err::File::create_new(&path)?;
        edited.write_all(&text)?;
        edited.write_all(addition.replace("EDITED", &format!("EDITED_{}", text.len())).as_bytes())?;
        self.ninja(Side::Kiln).arg("build.ninja").read()?;
        let [expected, actual] = [self.pending(Side::Peer)?, self.pending(Side::Kiln)?];
        ensure!(!expected.is_empty(), "editing {file} changes nothing");
        let difference: Vec<_> = expected.symmetric_difference(&actual).take(3).collect();
        ensure!(difference.is_empty(), "after editing {file}, only one engine runs {difference:#?}");
        self.ninja(Side::Kiln).args(TOOLS).read()?;
        self.expect_no_work()?;
        Ok(expected.len())
    }
}

/// A file's text. Each tool words its export files in its own way, so of those only the targets and properties count.
fn meaning(text: &str) -> String {
    const HEADINGS: [&str; 3] = ["# Generated by CMake", "# Generated CMake target import", "# Written by kiln"];
    if !text.lines().take(2).any(|line| HEADINGS.iter().any(|heading| line.starts_with(heading))) {
        return text.into();
    }
    let is_fact = |line: &&str| {
        ["add_executable(", "add_library(", "set_target_properties(", "IMPORTED_", "INTERFACE_"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    text.lines().map(str::trim).filter(is_fact).collect()
}

fn expect_equal(what: &str, peer: &BTreeMap<String, String>, kiln: &BTreeMap<String, String>) -> Result<()> {
    ensure!(!peer.is_empty(), "the reference has no {what}");
    match peer.keys().chain(kiln.keys()).find(|name| peer.get(*name) != kiln.get(*name)) {
        Some(name) => anyhow::bail!("{what} differ at {name}:\n{:?}\n{:?}", peer.get(name), kiln.get(name)),
        None => Ok(()),
    }
}

/// `PATH`, with each directory that holds CMake or Ninja replaced by links to its other programs.
fn path_without_peers(scratch: &Path) -> Result<OsString> {
    const PEERS: [&str; 3] = ["cmake", "ninja", "ninja-build"];
    let mut directories: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    for (index, directory) in directories.iter_mut().enumerate() {
        if PEERS.iter().any(|name| directory.join(name).exists()) {
            let links = scratch.join(index.to_string());
            fs_err::create_dir(&links)?;
            for entry in
                fs_err::read_dir(&directory)?.flatten().filter(|it| !PEERS.iter().any(|name| it.file_name() == *name))
            {
                symlink(entry.path(), links.join(entry.file_name()))?;
            }
            *directory = links;
        }
    }
    Ok(std::env::join_paths(directories)?)
}
