//! The Python process that evaluates configs, and its forks, which run the tests of formats written in Python.

mod locate;

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};

use kiln_base::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;
use crate::options::Options;

const SOURCE: &str = include_str!("host.py");

/// Reads the host's source from its socket. Unlike a script, `-c` would let the working directory shadow modules.
const BOOTSTRAP: &str = "import sys; sys.path[:] = filter(None, sys.path); \
    exec(compile(sys.stdin.buffer.read(int(sys.argv.pop())), '<kiln lit>', 'exec')) # kiln lit";

/// Requests and replies, a line of JSON each.
pub(crate) struct Channel {
    requests: Box<dyn Write + Send>,
    replies: BufReader<Box<dyn Read + Send>>,
}

impl Channel {
    fn new(requests: impl Write + Send + 'static, replies: impl Read + Send + 'static) -> Channel {
        Channel { requests: Box::new(requests), replies: BufReader::new(Box::new(replies)) }
    }

    /// If Python is gone, it has already said why.
    fn exchange(&mut self, request: &str) -> Result<String, Error> {
        let mut reply = String::new();
        self.requests.write_all(request.as_bytes()).map_err(|_| Error::PythonEnded)?;
        self.replies.read_line(&mut reply).ok().filter(|&length| length > 0).ok_or(Error::PythonEnded)?;
        Ok(reply)
    }

    /// `request` is a method of the host and its arguments.
    pub(crate) fn call<T: DeserializeOwned>(&mut self, request: Value) -> Result<T, Error> {
        let reply = self.exchange(&format!("{request}\n"))?;
        let reply: Result<T, String> = serde_json::from_str(&reply)
            .map_err(|error| format!("a config set a value that lit does not allow: {error}"))?;
        Ok(reply?)
    }
}

/// What the host found of the `lit` package and of the build's `llvm-lit`.
#[derive(Deserialize)]
pub(crate) struct Package {
    pub version: Vec<u32>,
    /// From a config in the source tree to the site config that stands for it.
    pub config_map: HashMap<PathBuf, PathBuf>,
}

pub(crate) struct Python {
    channel: Mutex<Channel>,
    pub package: Package,
    pub interpreter: PathBuf,
    // Last, so that the channel closes before this waits.
    _process: Awaited,
}

/// Configs may have clean-up to do when Python ends.
struct Awaited(Child);

impl Drop for Awaited {
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

impl Python {
    pub(crate) fn start(options: &Options) -> Result<Python, Error> {
        let locate::Setup { interpreter, package, launcher } = locate::setup(options)?;
        let (ours, theirs) = UnixStream::pair()?;
        let process = Command::new(&interpreter)
            .args(["-c", BOOTSTRAP, &SOURCE.len().to_string()])
            .stdin(OwnedFd::from(theirs))
            .spawn()
            .map_err(|error| {
                format!("cannot start {}, which lit configs need: {error}; see --python", interpreter.display())
            })?;
        let _process = Awaited(process);
        let mut channel = Channel::new(ours.try_clone()?, ours);
        channel.exchange(SOURCE)?;
        let found: Option<Package> = channel.call(json!(["locate", package, launcher]))?;
        let is_pinned = found.is_none();
        let package = match found {
            Some(package) => package,
            None => channel.call(json!(["locate", locate::pinned_package()?, launcher]))?,
        };
        channel.call::<()>(json!(["start", lit_config_arguments(options), is_pinned]))?;
        Ok(Python { channel: Mutex::new(channel), package, interpreter, _process })
    }

    pub(crate) fn call<T: DeserializeOwned>(&self, request: Value) -> Result<T, Error> {
        self.channel.lock().unwrap_or_else(PoisonError::into_inner).call(request)
    }

    /// Starts a worker, which talks through named pipes in `directory` and ends when it is dropped.
    pub(crate) fn fork(&self, directory: &Path) -> Result<Worker, Error> {
        let pipes = tempfile::tempdir_in(directory)?;
        let (requests, replies) = (pipes.path().join("requests"), pipes.path().join("replies"));
        let process = self.call(json!(["fork", requests, replies]))?;
        let requests = fs_err::OpenOptions::new().write(true).open(requests)?;
        Ok(Worker { process, channel: Channel::new(requests, fs_err::File::open(replies)?) })
    }
}

pub(crate) struct Worker {
    /// Leads a process group.
    pub process: u32,
    pub channel: Channel,
}

fn lit_config_arguments(options: &Options) -> Value {
    json!({
        "progname": "kiln lit",
        "path": options.path,
        "diagnostic_level": options.diagnostic_level.name(),
        "quiet": options.diagnostic_level.name() == "error",
        "useValgrind": options.valgrind,
        "valgrindLeakCheck": options.valgrind_leaks,
        "valgrindArgs": options.valgrind_arguments,
        "noExecute": options.no_execute,
        "debug": options.debug,
        "isWindows": false,
        "order": options.order.name(),
        "params": options.parameters,
        "config_prefix": options.config_prefix,
        "maxRetriesPerTest": options.retries,
        "per_test_coverage": options.per_test_coverage,
        "gtest_sharding": !options.no_gtest_sharding,
        "update_tests": options.update_tests,
    })
}
