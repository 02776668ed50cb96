//! Where things are: kiln, the reference tools, the corpus and scratch directories.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::CommandExt;

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// Whose tools to run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Side {
    Peer,
    Kiln,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::Peer, Side::Kiln];

    /// Both names have one length, as `same-build` needs of build directories.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Side::Peer => "peer",
            Side::Kiln => "kiln",
        }
    }
}

pub(crate) struct World {
    pub kiln: PathBuf,
    pub corpus: PathBuf,
    /// What the corpus's `env.sh` exports.
    variables: Vec<(String, String)>,
    work: PathBuf,
}

impl World {
    pub(crate) fn new(kiln: Option<&Path>) -> Result<World> {
        let corpus = std::env::var_os("KILN_CORPUS").map(PathBuf::from);
        let corpus = corpus.or_else(|| Some(std::env::home_dir()?.join(".cache/kiln-corpus"))).unwrap_or_default();
        let script = fs_err::read_to_string(corpus.join("env.sh")).context("run `cargo xtask corpus` first")?;
        let variables = script.split_whitespace().filter_map(|word| word.split_once('='));
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| repository().join("target"), PathBuf::from);
        if kiln.is_none() {
            Command::new(env!("CARGO")).args(["build", "--release", "-p", "kiln"]).current_dir(repository()).run()?;
        }
        let kiln = fs_err::canonicalize(kiln.unwrap_or(&target.join("release/kiln")))?;
        let world = World { kiln, corpus, variables, work: std::path::absolute(target.join("xtask"))? };
        Command::new(&world.kiln).arg("link").arg(world.links()).run()?;
        Ok(world)
    }

    /// A path that `env.sh` exports, such as `ROCM_SOURCE`, `LLVM_BIN` or `PEERS`.
    pub(crate) fn path(&self, variable: &str) -> PathBuf {
        let found = self.variables.iter().find(|(name, _)| name == variable);
        found.unwrap_or_else(|| panic!("env.sh does not set {variable}; run `cargo xtask corpus`")).1.clone().into()
    }

    /// One of the files that no package carries; see `tools/corpus`.
    pub(crate) fn input(&self, name: &str) -> Result<PathBuf> {
        let inputs = std::env::var_os("KILN_INPUTS").map_or_else(|| repository().join("../shared/inputs"), Into::into);
        ensure!(inputs.join(name).exists(), "there is no {name} in {}; set KILN_INPUTS", inputs.display());
        Ok(fs_err::canonicalize(inputs.join(name))?)
    }

    /// A directory that lasts from run to run, such as for the reference's recorded answers.
    pub(crate) fn directory(&self, name: &str) -> Result<PathBuf> {
        fs_err::create_dir_all(self.work.join(name))?;
        Ok(self.work.join(name))
    }

    /// An empty directory.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        empty(&self.work.join(name))?;
        Ok(self.work.join(name))
    }

    fn links(&self) -> PathBuf {
        self.work.join("bin")
    }

    /// The program that `side` has for `cmake`, `ninja`, `gn`, `FileCheck` and so on.
    pub(crate) fn program(&self, side: Side, name: &str) -> PathBuf {
        match side {
            Side::Kiln => self.links().join(name),
            Side::Peer if self.path("PEERS").join(name).exists() => self.path("PEERS").join(name),
            Side::Peer => self.path("LLVM_BIN").join(name),
        }
    }

    /// Runs `side`'s version of a tool, `lit` included, in the environment of [`World::command`].
    pub(crate) fn tool(&self, side: Side, name: &str) -> Command {
        if (side, name) == (Side::Peer, "lit") {
            let mut command = self.command(side, self.corpus.join("venv/bin/python"));
            command.arg(self.corpus.join("llvm-22/llvm/utils/lit/lit.py"));
            return command;
        }
        self.command(side, self.program(side, name))
    }

    /// Runs any program with the corpus's variables, `side`'s build tools first on `PATH`, and a cache of xtask's own.
    pub(crate) fn command(&self, side: Side, program: impl Into<OsString>) -> Command {
        let mut path = if side == Side::Kiln { self.links() } else { self.path("PEERS") }.into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let mut command = Command::new(program.into());
        command.envs(self.variables.iter().cloned()).env("PATH", path).env("KILN_CACHE_DIR", self.work.join("cache"));
        // Cargo points the loader at its own directories, which would slow the start of every program.
        command.env_remove("LD_LIBRARY_PATH");
        command
    }

    /// Fails, with the differences, unless two build directories mean the same. Returns the summary line.
    pub(crate) fn same_build(&self, reference: &Path, candidate: &Path) -> Result<String> {
        let mut command = Command::new(repository().join("tools/same-build"));
        Ok(command.arg(reference).arg(candidate).read()?.trim().to_owned())
    }
}

/// Makes `directory` exist and hold nothing.
pub(crate) fn empty(directory: &Path) -> Result<()> {
    if directory.exists() {
        fs_err::remove_dir_all(directory)?;
    }
    Ok(fs_err::create_dir_all(directory)?)
}
