//! The progress display of builds and test runs: a status line, and under it the time left and what is running.

use std::io::Write;
use std::time::{Duration, Instant};

use kiln_base::ByteSlice;

use crate::terminal;

/// How often to call [`Progress::show_running`]. A run shorter than this shows only its status line.
pub const REFRESH: Duration = Duration::from_millis(250);
const MOST_RUNNING: usize = 8;

/// Owns standard output for a run. Write errors are ignored: a closed pipe is no reason to abandon the work.
pub struct Progress {
    redraws: bool,
    /// The line that the cursor is on, while it can still be replaced.
    status: Option<Vec<u8>>,
    rows: Vec<Vec<u8>>,
    rows_drawn: bool,
    refreshed: Instant,
    /// Whether printed text stopped in the middle of a line.
    mid_line: bool,
}

impl Progress {
    /// Redraws only if `may_redraw` and on a terminal. Otherwise each status is a plain line.
    pub fn new(may_redraw: bool) -> Progress {
        let redraws = may_redraw && terminal::is_interactive();
        Progress {
            redraws,
            status: None,
            rows: Vec::new(),
            rows_drawn: false,
            refreshed: Instant::now(),
            mid_line: false,
        }
    }

    pub fn redraws(&self) -> bool {
        self.redraws
    }

    /// Whether there is a status line that can still be replaced.
    pub fn has_status(&self) -> bool {
        self.status.is_some()
    }

    /// Replaces the status line.
    pub fn status(&mut self, line: &[u8]) {
        if self.redraws {
            self.status = Some(line.replace("\n", " "));
            self.draw();
        } else {
            self.print(&[line, b"\n"].concat());
        }
    }

    /// Whether it is time for [`Progress::show_running`].
    pub fn is_due(&self) -> bool {
        self.redraws && self.refreshed.elapsed() >= REFRESH
    }

    /// Lists what is running, with how long each has run, under the status line.
    pub fn show_running<T: AsRef<[u8]>>(&mut self, mut running: Vec<(Duration, T)>, left: Option<Duration>) {
        self.refreshed = Instant::now();
        let Some((_, height)) = terminal::size().filter(|_| self.redraws) else { return };
        running.sort_by_key(|(elapsed, _)| std::cmp::Reverse(*elapsed));
        let left = left.map(|left| format!(", about {} left", clock(left))).unwrap_or_default();
        let row = |(elapsed, name): &(Duration, T)| {
            [format!("  {:>6}  ", clock(*elapsed)).as_bytes(), &name.as_ref().replace("\n", " ")].concat()
        };
        self.rows = vec![format!("  {} running{left}", running.len()).into_bytes()];
        self.rows.extend(running.iter().take(MOST_RUNNING).map(row));
        self.rows.truncate(height / 2);
        self.draw();
    }

    /// Writes lasting text on a new line. The status line stays above it, as its heading.
    pub fn print(&mut self, text: &[u8]) {
        let erase = if std::mem::take(&mut self.rows_drawn) { "\x1b[J" } else { "" };
        let newline = if self.status.take().is_some() || self.mid_line { "\n" } else { "" };
        self.mid_line = text.last().is_some_and(|&last| last != b'\n');
        write(&[newline.as_bytes(), erase.as_bytes(), text].concat());
    }

    /// Erases the status line and the rows under it.
    pub fn clear(&mut self) {
        if self.status.take().is_some() {
            self.rows_drawn = false;
            write(b"\r\x1b[J");
        }
    }

    /// Keeps the status line and leaves the cursor on an empty one, for whoever writes next.
    pub fn release(&mut self) {
        self.rows.clear();
        self.print(b"");
    }

    fn draw(&mut self) {
        let columns = terminal::size().map_or(usize::MAX, |(columns, _)| columns - 1);
        let mut screen = Vec::from(if std::mem::take(&mut self.mid_line) { "\n" } else { "" });
        if !self.rows.is_empty() {
            for row in &self.rows {
                screen.extend([b"\n\r", &*terminal::elide(row, columns), b"\x1b[K"].concat());
            }
            screen.extend(format!("\x1b[J\x1b[{}A", self.rows.len()).bytes());
            self.rows_drawn = true;
        }
        screen.extend([b"\r", &*terminal::elide(self.status.get_or_insert_default(), columns), b"\x1b[K"].concat());
        write(&screen);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.release();
    }
}

fn write(bytes: &[u8]) {
    let mut output = std::io::stdout().lock();
    _ = output.write_all(bytes).and_then(|()| output.flush());
}

/// A duration as `mm:ss`, or `h:mm:ss` from an hour up.
pub fn clock(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..3600 => format!("{:02}:{:02}", seconds / 60, seconds % 60),
        seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}
