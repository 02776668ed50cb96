//! Programs that run on a thread instead of in a process.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kiln_base::ByteSlice;
use kiln_test_tools::Invocation;

use super::{cat, diff};
use crate::config::variable;

pub(super) type Tool = fn(Invocation) -> u8;

/// lit has its own of these, whatever is on `PATH`.
pub(super) fn of_the_shell(name: &OsStr) -> Option<Tool> {
    match name.to_str()? {
        "cat" => Some(|invocation| reporting("cat", invocation, cat::cat)),
        "diff" => Some(|invocation| reporting("diff", invocation, diff::diff)),
        _ => None,
    }
}

fn reporting(name: &str, mut invocation: Invocation, tool: fn(&mut Invocation) -> io::Result<u8>) -> u8 {
    tool(&mut invocation).unwrap_or_else(|error| {
        _ = writeln!(invocation.stderr, "{name}: {error}");
        1
    })
}

/// kiln's tool for `program`, if `program` is kiln or any program of that name will do.
pub(super) fn in_place_of(program: &Path, arguments: &[OsString], is_any: bool) -> Option<Tool> {
    static KILN: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());
    let tool: Tool = match program.file_name()?.to_str()? {
        "FileCheck" => kiln_test_tools::filecheck,
        "count" => kiln_test_tools::count,
        "split-file" => kiln_test_tools::split_file,
        _ => return None,
    };
    // On a thread, these would be kiln's streams and not the command's.
    let names_a_stream = |argument: &OsString| {
        ["/dev/std", "/dev/fd/", "/proc/self/"].iter().any(|path| argument.as_encoded_bytes().contains_str(path))
    };
    let is_kiln = || program.canonicalize().is_ok_and(|program| Some(program) == *KILN);
    (!arguments.iter().any(names_a_stream) && (is_any || is_kiln())).then_some(tool)
}

pub(super) fn run(
    tool: Tool,
    arguments: &[OsString],
    environment: &[(OsString, OsString)],
    directory: &Path,
    streams: [OwnedFd; 3],
) -> u8 {
    let [stdin, stdout, stderr] = &mut streams.map(File::from);
    let variable = &|name: &str| variable(environment, name).cloned();
    tool(Invocation { arguments: &arguments[1..], directory, variable, stdin, stdout, stderr })
}

/// Reads a file whole. The limit keeps a device that never ends from taking all memory.
pub(super) fn read(invocation: &mut Invocation, path: &Path) -> io::Result<Vec<u8>> {
    const MOST: usize = 1 << 31;
    let mut content = Vec::new();
    match path.to_str() {
        Some("/dev/stdin" | "/dev/fd/0") => (&mut *invocation.stdin).take(MOST as u64).read_to_end(&mut content),
        _ => fs_err::File::open(invocation.directory.join(path))?.take(MOST as u64).read_to_end(&mut content),
    }?;
    if content.len() < MOST { Ok(content) } else { Err(io::Error::other(format!("{} is over 2 GiB", path.display()))) }
}
