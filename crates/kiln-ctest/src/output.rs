//! Where what a run prints goes: the terminal, and the file of `--output-log`.

use std::io::{self, Write};

use kiln_testing::Progress;

use crate::options::Options;

/// A closed pipe is the reader's choice, and no reason to stop the tests.
pub(crate) fn write(text: &[u8]) {
    _ = io::stdout().write_all(text);
}

pub(crate) struct Output {
    is_quiet: bool,
    log: Option<fs_err::File>,
    /// While there is one, text goes above it.
    pub bar: Option<Progress>,
}

impl Output {
    pub(crate) fn new(options: &Options) -> io::Result<Output> {
        let log = options.log.as_ref().map(|file| fs_err::File::create(file.as_path())).transpose()?;
        Ok(Output { is_quiet: options.is_quiet, log, bar: None })
    }

    pub(crate) fn print(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.write_all(text)) {
            eprintln!("kiln ctest: {error}");
            self.log = None;
        }
        match &mut self.bar {
            _ if self.is_quiet => {}
            Some(bar) => bar.print(&String::from_utf8_lossy(text)),
            None => write(text),
        }
    }
}
