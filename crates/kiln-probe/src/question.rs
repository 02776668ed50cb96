//! Questions and answers, and the forms of them that do not depend on the directory they were asked in.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kiln_base::{ByteSlice, path};
use serde::{Deserialize, Serialize};

/// Stands for a question's directory. No argument or path can hold a NUL.
const DIRECTORY: &[u8] = b"\0directory\0";
/// A directory that holds more is no scratch directory.
const MOST_BYTES: u64 = 4 << 20;

/// These differ from one shell or terminal to the next and mean nothing to a compiler. They are withheld from the
/// commands, which is what makes it sound to leave them out of the key. A `*` ends a prefix.
const SESSION_VARIABLES: &str = "_ OLDPWD PWD SHLVL MAKEFLAGS MAKELEVEL MFLAGS MAKE_TERM* CARGO_MAKEFLAGS KILN_* \
    SSH_* TMUX* STY WINDOW WINDOWID DISPLAY TERM_SESSION_ID ITERM_* KITTY_* WEZTERM_* KONSOLE_* GNOME_TERMINAL_* \
    VSCODE_* WT_SESSION XDG_SESSION_* DBUS_SESSION_BUS_ADDRESS GPG_TTY INVOCATION_ID JOURNAL_STREAM COLUMNS LINES";

/// What commands can learn of the machine without naming a file that the watch records.
static MACHINE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut processor = Vec::new();
    _ = std::fs::File::open("/proc/cpuinfo")
        .map(|file| io::Read::read_to_end(&mut io::Read::take(file, 4096), &mut processor));
    let is_model =
        |line: &&[u8]| ["model", "flags", "Features", "CPU ", "cache size"].iter().any(|it| line.starts_with_str(it));
    let processor = processor.lines().take_while(|line| !line.is_empty()).filter(is_model).collect::<Vec<_>>().concat();
    let user = (rustix::process::geteuid(), rustix::process::getegid(), rustix::process::getgroups());
    let limits = std::fs::read("/proc/self/limits").unwrap_or_default();
    [format!("{:?} {user:?}", rustix::system::uname()).into_bytes(), processor, limits].concat()
});

/// Works out the machine's part of every key now, so that a copy with other limits agrees on it.
pub(crate) fn identify_machine() {
    LazyLock::force(&MACHINE);
}

pub(crate) type Key = [u8; 32];

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    /// Where the commands run. Absolute.
    pub directory: Vec<u8>,
    /// All that the directory holds, if it is the question's own. Otherwise the commands may only read it.
    pub files: Option<Vec<File>>,
    /// Each is a program's absolute path and its arguments. They run in order until one fails.
    pub commands: Vec<Vec<Vec<u8>>>,
    /// Sends standard error to standard output.
    pub merges_streams: bool,
    pub keep: Keep,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
}

/// Which of the files that the commands make are part of the answer.
#[derive(Clone, Serialize, Deserialize)]
pub enum Keep {
    Nothing,
    /// Relative to the directory.
    One(Vec<u8>),
    All,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct File {
    /// Relative to the question's directory. That of a directory ends in a slash.
    pub name: Vec<u8>,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    /// One for each command that ran.
    pub outcomes: Vec<Outcome>,
    pub(crate) kept: Vec<File>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Answer {
    pub fn succeeded(&self) -> bool {
        self.outcomes.iter().all(|outcome| outcome.code == 0)
    }

    pub(crate) fn replace_in_output(&mut self, from: &[u8], to: &[u8]) {
        let streams = self.outcomes.iter_mut().flat_map(|outcome| [&mut outcome.stdout, &mut outcome.stderr]);
        streams.for_each(|text| *text = text.replace(from, to));
    }
}

impl File {
    /// Everything in `directory`, in order of name. Fails on links, special files and too much.
    pub fn list(directory: &Path) -> io::Result<Vec<File>> {
        let (mut files, mut pending, mut size) = (Vec::new(), vec![Vec::new()], 0);
        while let Some(parent) = pending.pop() {
            for entry in std::fs::read_dir(directory.join(path::from_bytes(&parent)))? {
                let (metadata, entry) = entry.and_then(|entry| Ok((entry.metadata()?, entry)))?;
                let mut name = [&parent, entry.file_name().as_encoded_bytes()].concat();
                size += metadata.len();
                if size > MOST_BYTES || !(metadata.is_dir() || metadata.is_file()) {
                    return Err(io::Error::other("its directory holds a link, a special file or too much"));
                }
                if metadata.is_dir() {
                    name.push(b'/');
                    pending.push(name.clone());
                }
                let content = if metadata.is_dir() { Vec::new() } else { std::fs::read(entry.path())? };
                files.push(File {
                    name,
                    content,
                    is_executable: metadata.is_file() && metadata.permissions().mode() & 0o100 != 0,
                });
            }
        }
        files.sort();
        Ok(files)
    }

    pub fn write_in(&self, directory: &Path) -> io::Result<()> {
        let target = directory.join(path::from_bytes(&self.name));
        if self.name.ends_with(b"/") {
            return fs_err::create_dir_all(target);
        }
        let mode = if self.is_executable { 0o777 } else { 0o666 };
        kiln_os::atomic::write_with(&target, mode, |file| io::Write::write_all(file, &self.content))
    }
}

impl Question {
    /// A question in this process's present environment, with merged streams and nothing kept.
    pub fn new(directory: &[u8], files: Option<Vec<File>>, commands: Vec<Vec<Vec<u8>>>) -> Question {
        let is_withheld = |name: &[u8]| {
            SESSION_VARIABLES
                .split(' ')
                .any(|it| it.strip_suffix('*').map_or(name == it.as_bytes(), |prefix| name.starts_with_str(prefix)))
        };
        let variables =
            std::env::vars_os().map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()));
        let mut environment: Vec<_> = variables.filter(|(name, _)| !is_withheld(name)).collect();
        environment.sort();
        Question {
            directory: directory.into(),
            files,
            commands,
            merges_streams: true,
            keep: Keep::Nothing,
            environment,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        path::from_bytes(&self.directory)
    }

    pub(crate) fn environment(&self) -> Vec<(std::ffi::OsString, std::ffi::OsString)> {
        self.environment
            .iter()
            .map(|(name, value)| (path::from_bytes(name).into(), path::from_bytes(value).into()))
            .collect()
    }

    pub(crate) fn temporary_directory(&self) -> PathBuf {
        let given = self.environment.iter().find(|(name, _)| name == b"TMPDIR");
        path::from_bytes(given.map_or(b"/tmp", |(_, value)| value)).into()
    }

    /// What stays the same wherever the question is asked, and what is replaced to move it. A directory with unusual
    /// characters can affect how a command is read, so a question there moves only among that directory's siblings.
    fn anchor_and_stem(&self) -> (&[u8], &[u8]) {
        let is_plain = self.directory.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte));
        self.directory.split_at(if is_plain { 0 } else { path::parent(&self.directory).len() })
    }

    fn replace(&mut self, from: &[u8], to: &[u8]) {
        let contents = self.files.iter_mut().flatten().map(|file| &mut file.content);
        self.commands.iter_mut().flatten().chain(contents).for_each(|text| *text = text.replace(from, to));
    }

    pub(crate) fn key(&self) -> Key {
        let (anchor, stem) = self.anchor_and_stem();
        let mut portable = Question { directory: anchor.into(), ..self.clone() };
        if self.files.is_some() {
            portable.replace(stem, DIRECTORY);
        }
        let bytes = postcard::to_stdvec(&portable).expect("a question is plain data");
        blake3::Hasher::new().update(&MACHINE).update(&bytes).finalize().into()
    }

    /// The same question in another directory.
    pub(crate) fn moved_to(mut self, directory: &Path) -> Question {
        let old = std::mem::replace(&mut self.directory, directory.as_os_str().as_encoded_bytes().into());
        let (anchor, stem) = (self.anchor_and_stem().0.len(), self.anchor_and_stem().1.to_vec());
        self.replace(old.get(anchor..).filter(|old| !old.is_empty()).unwrap_or(&old), &stem);
        self
    }

    /// `None` if the answer has the directory's name where it cannot be replaced.
    pub(crate) fn portable(&self, mut answer: Answer) -> Option<Answer> {
        if self.files.is_some() {
            answer.replace_in_output(self.anchor_and_stem().1, DIRECTORY);
        }
        let real = self.path().canonicalize().ok()?;
        let names = [&self.directory, real.as_os_str().as_encoded_bytes()];
        let streams = answer.outcomes.iter().flat_map(|outcome| [&outcome.stdout, &outcome.stderr]);
        let is_named = streams
            .chain(answer.kept.iter().map(|file| &file.content))
            .any(|text| names.iter().any(|name| text.contains_str(name)));
        (!is_named).then_some(answer)
    }

    pub(crate) fn localize(&self, mut answer: Answer) -> Answer {
        answer.replace_in_output(DIRECTORY, self.anchor_and_stem().1);
        answer
    }
}
