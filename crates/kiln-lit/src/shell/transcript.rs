//! The account of what a script did.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};

use kiln_base::ByteSlice;

use crate::launch::Finished;
use crate::run::{CURRENT_TEST, TEMPORARY_VARIABLES};
use crate::script::Line;

/// How much is shown of a file, and of the output of a command that succeeded.
const EXCERPT: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Transcript {
    text: String,
    failure: Option<(Vec<OsString>, Finished)>,
}

pub(crate) fn command_line<T: AsRef<OsStr>>(words: &[T]) -> String {
    let line = kiln_base::shell::command_line(words.iter().map(|word| word.as_ref().as_encoded_bytes()));
    line.to_str_lossy().into_owned()
}

/// A line for the user's shell that runs `command` where a test did, with the variables that the test changed.
pub(crate) fn command_to_paste(directory: &Path, environment: &[(OsString, OsString)], command: &str) -> String {
    let is_changed = |(name, value): &&(OsString, OsString)| {
        let is_the_runs = TEMPORARY_VARIABLES.iter().chain([&CURRENT_TEST]).any(|own| name == own);
        !is_the_runs && std::env::var_os(name).as_ref() != Some(value)
    };
    let assign = |(name, value): &(_, _)| format!(" {}={}", command_line(&[name]), command_line(&[value]));
    let variables: String = environment.iter().filter(is_changed).map(assign).collect();
    let export = if variables.is_empty() { "" } else { " && export" };
    format!("(cd {}{export}{variables} && {command})", command_line(&[directory]))
}

pub(super) fn heading(line: &Line<String>) -> String {
    if line.number == 0 { "from the suite's preamble".into() } else { format!("RUN: at line {}", line.number) }
}

impl Transcript {
    pub(super) fn remark(&mut self, text: &str) {
        self.text.extend(["# ", text, "\n"]);
    }

    pub(super) fn start_line(&mut self, line: &Line<String>) {
        self.remark(&heading(line));
        self.text.extend([&line.content, "\n"]);
    }

    /// Returns the command's status. `written` has the files that its streams went to.
    pub(super) fn record(&mut self, arguments: Vec<OsString>, finished: Finished, written: &[PathBuf]) -> i32 {
        let code = finished.code;
        self.remark(&format!("executed command: {}", command_line(&arguments)));
        let most = if code == 0 { EXCERPT } else { usize::MAX };
        self.quote("output", &finished.stdout, most);
        self.quote("errors", &finished.stderr, most);
        if code != 0 {
            for path in written.iter().filter(|path| path.is_file()) {
                let mut start = Vec::new();
                _ = std::fs::File::open(path).and_then(|file| file.take(EXCERPT as u64 + 1).read_to_end(&mut start));
                self.quote(&format!("written to {}", path.display()), &start, EXCERPT);
            }
            let signal = if code < 0 { format!(" (signal {})", -code) } else { String::new() };
            self.remark(&format!("error: command failed with exit status: {code}{signal}"));
            self.failure = Some((arguments, finished));
        }
        code
    }

    fn quote(&mut self, title: &str, content: &[u8], most: usize) {
        if content.is_empty() {
            return;
        }
        self.remark(&format!("{title}{}:", if content.len() > most { ", cut short" } else { "" }));
        for line in content[..content.len().min(most)].lines() {
            self.text.extend(["# | ", &line.to_str_lossy(), "\n"]);
        }
    }

    /// Ends with the line that failed, and `command`, which repeats it.
    pub(super) fn explain(&mut self, source: &Path, line: &Line<String>, command: &str) {
        let place = format!("{}:{}", source.display(), line.number.max(1));
        self.text += &format!("\n{place}: note: this RUN line failed. To run it again:\n{command}\n");
    }

    pub(super) fn finish(self) -> (String, Option<(Vec<OsString>, Finished)>) {
        (section("stdout", &self.text), self.failure)
    }
}

/// The framing that log viewers look for.
pub(super) fn section(stream: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("Command Output ({stream}):\n--\n{text}\n--\n") }
}
