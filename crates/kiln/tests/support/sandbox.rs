//! A temporary directory in which programs run with a known environment.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

const KILN: &str = env!("CARGO_BIN_EXE_kiln");
const SHARED: &str = env!("CARGO_TARGET_TMPDIR");

/// Holds a link to kiln for each tool.
static LINKS: LazyLock<PathBuf> = LazyLock::new(|| {
    let links = Path::new(SHARED).join("bin");
    assert!(Command::new(KILN).arg("link").arg(&links).status().unwrap().success());
    // Fetches the module library now, so that no case sees the message about it.
    let mut fetch = Command::new(KILN);
    fetch.args(["cmake", "--help-policy-list"]).env("KILN_CACHE_DIR", Path::new(SHARED).join("cache"));
    assert!(fetch.stdout(Stdio::null()).status().unwrap().success());
    links
});

static PATH: LazyLock<OsString> = LazyLock::new(|| {
    let mut directories = if super::under_reference() { reference_tools() } else { vec![LINKS.clone()] };
    directories.push(Path::new(KILN).parent().unwrap().to_owned());
    directories.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    std::env::join_paths(directories).unwrap()
});

fn reference_tools() -> Vec<PathBuf> {
    let variable = |name| std::env::var(name).expect("source the corpus's env.sh to run the reference tools");
    let (corpus, llvm, scripts) = (variable("KILN_CORPUS"), variable("LLVM_BIN"), Path::new(SHARED).join("reference"));
    let lit = format!("{corpus}/venv/bin/python {corpus}/llvm-22/llvm/utils/lit/lit.py");
    let from_llvm = ["FileCheck", "not", "count", "split-file"].map(|name| (name, format!("{llvm}/{name}")));
    for (name, program) in from_llvm.into_iter().chain([("lit", lit.clone()), ("llvm-lit", lit)]) {
        write(&scripts.join(name), format!("#!/bin/sh\nexec {program} \"$@\"\n").as_bytes());
    }
    vec![variable("PEERS").into(), scripts]
}

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    if content.starts_with(b"#!") {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// The name in a line of the form `-- NAME --`.
pub(super) fn file_header(line: &str) -> Option<&str> {
    line.trim_end_matches('\n').strip_prefix("-- ")?.strip_suffix(" --")
}

pub(crate) struct Sandbox {
    path: PathBuf,
    _guard: tempfile::TempDir,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// Standard output and error as they interleaved, with `<DIR>` for the sandbox and `\xNN` for unprintable bytes.
    pub output: String,
    pub code: i32,
}

impl Sandbox {
    /// A directory with the files of `archive`, each after a line `-- NAME --`. Those starting `#!` are executable.
    pub(crate) fn new(archive: &str) -> Sandbox {
        let guard = tempfile::Builder::new().prefix("kiln").tempdir().unwrap();
        let sandbox = Sandbox { path: guard.path().canonicalize().unwrap(), _guard: guard };
        let mut lines = archive.split_inclusive('\n').peekable();
        while let Some(name) = lines.find_map(file_header) {
            let content: String = std::iter::from_fn(|| lines.next_if(|line| file_header(line).is_none())).collect();
            sandbox.write(name, content);
        }
        sandbox
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.path.join(name), content.as_ref());
    }

    pub(crate) fn read(&self, name: &str) -> String {
        self.normalize(&fs::read(self.path.join(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}")))
    }

    /// Any program, set to run here. Of the caller's environment it gets only what fetching kiln's data needs.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let is_kept = |name: &str| {
            matches!(name, "HOME" | "KILN_CMAKE_ROOT" | "SSL_CERT_FILE" | "REQUESTS_CA_BUNDLE")
                || name.starts_with("PIP_")
                || name.to_lowercase().ends_with("_proxy")
        };
        let mut command = Command::new(program);
        command.current_dir(&self.path).stdin(Stdio::null()).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)));
        command.env("PATH", &*PATH).env("LC_ALL", "C").env("KILN_CACHE_DIR", Path::new(SHARED).join("cache"));
        command.env("KILN_TESTS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
        command
    }

    /// Runs a shell command. One that hangs is ended, with code 124.
    pub(crate) fn run(&self, script: &str) -> Outcome {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut command = self.command("timeout");
        command.args(["-k5", "300", "sh", "-c", script]).stdout(writer.try_clone().unwrap()).stderr(writer);
        let mut child = command.spawn().unwrap();
        drop(command);
        let mut output = Vec::new();
        reader.read_to_end(&mut output).unwrap();
        Outcome { output: self.normalize(&output), code: child.wait().unwrap().code().unwrap_or(-1) }
    }

    /// Runs a shell command that must succeed, and returns its output.
    #[track_caller]
    pub(crate) fn succeed(&self, script: &str) -> String {
        let Outcome { output, code } = self.run(script);
        assert_eq!(code, 0, "`{script}` failed:\n{output}");
        output
    }

    fn normalize(&self, output: &[u8]) -> String {
        let mut text = String::new();
        for chunk in output.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\0'..='\x08' | '\x0b'..='\x1f' => text += &format!("\\x{:02x}", character as u8),
                    _ => text.push(character),
                }
            }
            text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
        }
        text.replace(self.path.to_str().unwrap(), "<DIR>").replace(LINKS.to_str().unwrap(), "<BIN>")
    }
}
