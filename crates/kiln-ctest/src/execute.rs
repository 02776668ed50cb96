//! Running one test once.

use std::io::{self, IsTerminal, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use kiln_base::Str;
use kiln_cmake_base::environment::Changes;
use kiln_cmake_base::regex::Regex;
use kiln_os::interrupt::Signal;
use kiln_os::{process, wait};
use kiln_testing::Watch;

use crate::options::Options;
use crate::test::Test;
use crate::verdict::Verdict;

/// How long to go on reading after a test has ended, while something that it started still holds its output.
const LINGER: Duration = Duration::from_secs(1);
const MOST_OUTPUT: usize = 1 << 30;

pub(crate) struct Execution<'a> {
    pub test: &'a Test,
    pub options: &'a Options,
    pub timeout: Option<Duration>,
    pub watch: &'a Watch<'a>,
    pub output: Vec<u8>,
}

impl Execution<'_> {
    /// `echo` is given the output so far whenever there is more. The error says why the test could not run.
    pub(crate) fn run(&mut self, echo: impl FnMut(&[u8])) -> Result<Verdict, String> {
        let (command, clock) = (self.command()?, Clock::new(self.test, self.timeout)?);
        let program = command.get_program().to_owned();
        let (child, reader) = start(command).map_err(|error| format!("Cannot start {}: {error}", program.display()))?;
        self.watch.adopt(child);
        let timed_out = self.follow(child, reader, clock, echo).inspect_err(|_| self.watch.kill());
        match (self.watch.wait(child), timed_out) {
            (Ok(_), Ok(true)) => Ok(Verdict::TimedOut),
            (Ok(status), Ok(false)) => Verdict::of(self.test, status, &self.output),
            (Err(error), _) | (_, Err(error)) => Err(error.to_string()),
        }
    }

    fn command(&self) -> Result<Command, String> {
        let (test, directory) = (self.test, self.test.working_directory());
        if test.command[0] == "NOT_AVAILABLE" {
            return Err("The test does not exist in this configuration; choose one with -C".into());
        }
        if !directory.as_path().is_dir() {
            return Err(format!("The working directory {directory} does not exist"));
        }
        let is_missing = |file: &Str| !directory.as_path().join(file.as_path()).exists();
        if let Some(file) = test.list("REQUIRED_FILES").into_iter().find(is_missing) {
            return Err(format!("The required file {file} does not exist"));
        }
        let words =
            test.resolved_command(self.options).ok_or_else(|| format!("There is no program {}", test.command[0]))?;
        let mut changes = Changes::default();
        test.list("ENVIRONMENT").iter().for_each(|entry| changes.assign(entry));
        test.list("ENVIRONMENT_MODIFICATION").iter().try_for_each(|entry| changes.modify(entry))?;
        let mut command = Command::new(words[0].as_path());
        command.args(words[1..].iter().map(Str::as_path)).current_dir(directory.as_path()).process_group(0);
        // Outside the terminal's process group, reading the terminal would stop the test for ever.
        command.stdin(if io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() });
        changes.apply(&mut command);
        Ok(command)
    }

    /// Collects the output until the test is over. Says whether it ran out of time.
    fn follow(
        &mut self,
        child: u32,
        reader: PipeReader,
        mut clock: Clock,
        mut echo: impl FnMut(&[u8]),
    ) -> io::Result<bool> {
        let (mut reader, mut running, mut timed_out) = (Some(reader), Some(process::watch(child)?), false);
        let mut buffer = [0; 16 * 1024];
        while reader.is_some() || running.is_some() {
            let awaited: Vec<_> = reader.iter().map(AsFd::as_fd).chain(running.iter().map(AsFd::as_fd)).collect();
            wait::until_readable(&awaited, clock.deadline.map(|end| end.saturating_duration_since(Instant::now())));
            if let Some(pipe) = reader.as_mut().filter(|pipe| wait::is_readable(pipe.as_fd())) {
                let length = pipe.read(&mut buffer)?;
                self.output.extend_from_slice(&buffer[..length.min(MOST_OUTPUT - self.output.len())]);
                reader = reader.filter(|_| length > 0);
                echo(&self.output);
                clock.notice(&self.output);
            }
            if running.take_if(|process| wait::is_readable(process.as_fd())).is_some() {
                (clock.deadline, clock.after_match) = (Some(Instant::now() + LINGER), None);
            } else if clock.deadline.take_if(|end| *end <= Instant::now()).is_some() {
                if running.is_none() {
                    break;
                }
                (timed_out, clock.after_match) = (true, None);
                match clock.warning.take() {
                    Some((signal, grace)) => {
                        process::signal(child, signal);
                        clock.deadline = Instant::now().checked_add(grace);
                    }
                    None => self.watch.kill(),
                }
            }
        }
        if timed_out {
            self.watch.kill();
        }
        Ok(timed_out)
    }
}

/// Consumes the command, whose copies of the pipe would keep it from ending.
fn start(mut command: Command) -> io::Result<(u32, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    let child = kiln_os::pipeline::spawn(command.stdout(writer.try_clone()?).stderr(writer))?;
    Ok((child.id(), reader))
}

/// When a test's time is up, and what happens then.
struct Clock {
    deadline: Option<Instant>,
    /// Output that restarts the clock, and the time that is left after it.
    after_match: Option<(std::rc::Rc<Regex>, Duration)>,
    /// A signal to send first, and how long to wait before killing.
    warning: Option<(Signal, Duration)>,
}

impl Clock {
    fn new(test: &Test, timeout: Option<Duration>) -> Result<Clock, String> {
        const SIGNALS: [(&str, Signal); 5] = [
            ("SIGINT", Signal::INT),
            ("SIGQUIT", Signal::QUIT),
            ("SIGTERM", Signal::TERM),
            ("SIGUSR1", Signal::USR1),
            ("SIGUSR2", Signal::USR2),
        ];
        let after_match = match &test.list("TIMEOUT_AFTER_MATCH")[..] {
            [] => None,
            [seconds, pattern] if let Some(Ok(left)) = seconds.parse().map(Duration::try_from_secs_f64) => {
                Some((Regex::new(pattern)?, left))
            }
            _ => return Err("TIMEOUT_AFTER_MATCH takes seconds and a regular expression".into()),
        };
        let warning = |name: &Str| {
            let known = SIGNALS.iter().find(|(known, _)| *name == *known);
            let (_, signal) = known.ok_or_else(|| format!("TIMEOUT_SIGNAL_NAME cannot be {name}"))?;
            Ok::<_, String>((*signal, test.seconds("TIMEOUT_SIGNAL_GRACE_PERIOD").unwrap_or(Duration::from_secs(1))))
        };
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Ok(Clock { deadline, after_match, warning: test.get("TIMEOUT_SIGNAL_NAME").map(warning).transpose()? })
    }

    fn notice(&mut self, output: &[u8]) {
        if let Some((_, left)) = self.after_match.take_if(|(pattern, _)| pattern.is_match(output)) {
            self.deadline = Instant::now().checked_add(left);
        }
    }
}
