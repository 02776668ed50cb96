//! What a build says as it goes.

use std::io::Write;
use std::time::{Duration, Instant};

use kiln_base::{HashMap, Str, join};
use kiln_graph::{Graph, Key, Step, StepId};
use kiln_os::progress::Progress;
use kiln_os::terminal;

use super::Plan;
use super::pace::Pace;
use super::status_format::format;
use crate::run::Finished;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

enum Message {
    Status(Vec<u8>),
    Output(Vec<u8>),
    Explanation(String),
}

enum Sink {
    Terminal(Progress),
    Transcript(Vec<u8>),
}

pub(crate) struct Status {
    sink: Sink,
    verbosity: Verbosity,
    format: Str,
    shows_colour: bool,
    pace: Pace,
    explanations: HashMap<StepId, String>,
    /// The step that has the console, and what must wait until it is done.
    console: Option<(StepId, Vec<Message>)>,
    /// The last step named, and the total shown with it.
    shown: Option<(Vec<u8>, usize)>,
}

impl Status {
    pub(crate) fn on_terminal(verbosity: Verbosity, format: Option<Str>) -> Status {
        let status = Status::new(Sink::Terminal(Progress::new(verbosity == Verbosity::Normal)), verbosity);
        Status { format: format.unwrap_or(status.format), shows_colour: terminal::shows_colour(), ..status }
    }

    /// Keeps what `ninja -v` would print.
    pub(crate) fn in_memory() -> Status {
        Status::new(Sink::Transcript(Vec::new()), Verbosity::Verbose)
    }

    fn new(sink: Sink, verbosity: Verbosity) -> Status {
        Status {
            sink,
            verbosity,
            format: "[%f/%t] ".into(),
            shows_colour: false,
            pace: Pace::new(1),
            explanations: HashMap::default(),
            console: None,
            shown: None,
        }
    }

    pub(crate) fn into_transcript(self) -> Vec<u8> {
        if let Sink::Transcript(text) = self.sink { text } else { Vec::new() }
    }

    pub(super) fn begin(&mut self, jobs: usize) {
        self.pace = Pace::new(if jobs == usize::MAX { super::default_jobs() } else { jobs });
    }

    pub(super) fn since_start(&self, instant: Instant) -> Duration {
        instant - self.pace.began
    }

    pub(super) fn started(&mut self, plan: &Plan, step: Step, explanation: Option<String>, takes_console: bool) {
        self.pace.start(step.id);
        self.explanations.extend(explanation.map(|explanation| (step.id, explanation)));
        if takes_console || self.redraws() {
            self.announce(plan, step);
        }
        if let (true, Sink::Terminal(progress)) = (takes_console, &mut self.sink) {
            progress.release();
            self.console = Some((step.id, Vec::new()));
        }
    }

    pub(super) fn finished<'a>(
        &mut self,
        plan: &Plan,
        step: Step,
        outputs: impl Iterator<Item = &'a [u8]>,
        finished: &Finished,
    ) {
        self.pace.finish(plan, step.id);
        if self.console.as_ref().is_some_and(|(owner, _)| *owner == step.id) {
            self.free_console();
        } else {
            self.announce(plan, step);
        }
        self.pace.running.remove(&step.id);
        let mut text = Vec::new();
        if finished.code != 0 {
            let [red, plain] = if self.shows_colour { ["\x1b[31m", "\x1b[0m"] } else { ["", ""] };
            text.extend(format!("{red}FAILED: [code={}] {plain}", finished.code).bytes());
            text.extend([&*join(outputs, " "), b" \n", &step.text(Key::Command), b"\n"].concat());
        }
        text.extend(&*if self.shows_colour {
            finished.output[..].into()
        } else {
            terminal::strip_escapes(&finished.output)
        });
        if !text.is_empty() {
            self.say(Message::Output(text));
        }
    }

    /// Redraws the list of running steps, if that is due.
    pub(super) fn refresh(&mut self, plan: &Plan, graph: &Graph) {
        if self.console.is_none() && matches!(&self.sink, Sink::Terminal(progress) if progress.is_due()) {
            let running = Vec::from_iter(
                self.pace.running.iter().map(|(&step, since)| (since.elapsed(), self.describe(graph.step(step)))),
            );
            if let (left, Sink::Terminal(progress)) = (self.pace.time_left(plan), &mut self.sink) {
                progress.show_running(running, left);
            }
        }
    }

    pub(super) fn end(&mut self, plan: &Plan) {
        self.free_console();
        // The last line should not count steps that were pruned after it was drawn.
        if let (Some((name, total)), Sink::Terminal(progress)) = (self.shown.take(), &self.sink)
            && total != plan.total
            && progress.has_status()
        {
            self.say(Message::Status([self.prefix(plan), name].concat()));
        }
        if let Sink::Terminal(progress) = &mut self.sink {
            progress.release();
        }
    }

    pub(crate) fn print(&mut self, text: &[u8]) {
        self.say(Message::Output(text.into()));
    }

    /// Prints unless asked to be quiet.
    pub(crate) fn remark(&mut self, text: &str) {
        if self.verbosity != Verbosity::Quiet {
            self.print(text.as_bytes());
        }
    }

    fn redraws(&self) -> bool {
        matches!(&self.sink, Sink::Terminal(progress) if progress.redraws())
    }

    fn describe(&self, step: Step) -> Vec<u8> {
        let description = (self.verbosity != Verbosity::Verbose).then(|| step.text(Key::Description));
        description.filter(|text| !text.is_empty()).unwrap_or_else(|| step.text(Key::Command))
    }

    fn announce(&mut self, plan: &Plan, step: Step) {
        if let Some(explanation) = self.explanations.remove(&step.id) {
            self.say(Message::Explanation(explanation));
        }
        if self.verbosity != Verbosity::Quiet {
            let name = self.describe(step);
            self.say(Message::Status([&self.prefix(plan)[..], &name].concat()));
            self.shown = Some((name, plan.total));
        }
    }

    fn prefix(&self, plan: &Plan) -> Vec<u8> {
        format(&self.format, plan, &self.pace)
    }

    fn free_console(&mut self) {
        self.console.take().into_iter().flat_map(|(_, held)| held).for_each(|message| self.say(message));
    }

    fn say(&mut self, message: Message) {
        match (&mut self.console, &mut self.sink, message) {
            (Some((_, held)), _, message) => held.push(message),
            (_, Sink::Terminal(progress), Message::Status(line)) => progress.status(&line),
            (_, Sink::Terminal(progress), Message::Output(text)) => progress.print(&text),
            (_, Sink::Terminal(progress), Message::Explanation(text)) => {
                progress.print(b"");
                _ = writeln!(std::io::stderr(), "ninja explain: {text}");
            }
            (_, Sink::Transcript(transcript), Message::Status(text) | Message::Output(text)) => {
                transcript.extend(text.strip_suffix(b"\n").unwrap_or(&text));
                transcript.push(b'\n');
            }
            (_, Sink::Transcript(_), Message::Explanation(_)) => {}
        }
    }
}
