//! Answering a question by running its commands, and deciding whether the answer may be stored.

use std::io;

use kiln_base::{ByteSlice, path};

use crate::question::{Answer, File, Keep, Question};
use crate::store::{Entry, Store};
use crate::watch::{Trace, Watcher};

/// What tools say when the machine, and not the check, is at fault.
const PASSING_TROUBLE: [&str; 15] = [
    "no space left",
    "quota exceeded",
    "cannot allocate",
    "out of memory",
    "memory exhausted",
    "bad_alloc",
    "killed",
    "terminated program",
    "terminated with signal",
    "due to signal",
    "temporarily unavailable",
    "too many open files",
    "input/output error",
    "stale file handle",
    "text file busy",
];

pub(crate) struct Performance {
    pub answer: Answer,
    /// The error says why it was not stored.
    pub storing: io::Result<()>,
}

/// After an error the question's directory is as it was.
pub(crate) fn perform(question: &Question, watcher: &Watcher, store: &Store) -> io::Result<Performance> {
    let mut trace = Trace::new(question)?;
    let answer = run(question, watcher, &mut trace).inspect_err(|_| _ = restore(question))?;
    let storing = entry(question, &answer, &mut trace).and_then(|entry| store.save(&question.key(), &entry));
    Ok(Performance { answer, storing })
}

fn run(question: &Question, watcher: &Watcher, trace: &mut Trace) -> io::Result<Answer> {
    let mut answer = Answer { outcomes: Vec::new(), kept: Vec::new() };
    for words in &question.commands {
        if answer.succeeded() {
            answer.outcomes.push(watcher.run(question, words, trace)?);
        }
    }
    Ok(answer)
}

fn restore(question: &Question) -> io::Result<()> {
    let Some(files) = &question.files else { return Ok(()) };
    for entry in std::fs::read_dir(question.path())? {
        let path = entry?.path();
        std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path))?;
    }
    files.iter().try_for_each(|file| file.write_in(question.path()))
}

fn entry(question: &Question, answer: &Answer, trace: &mut Trace) -> io::Result<Entry> {
    let refuse = |reason: &str| Err(io::Error::other(reason));
    if let Some(doubt) = &trace.doubt {
        return refuse(doubt);
    }
    if !trace.facts.iter().all(|fact| fact.holds(question.path())) {
        return refuse("a file changed while it ran");
    }
    if !answer.succeeded() && is_passing_failure(answer, trace) {
        return refuse("it may have failed for want of memory, space or the like");
    }
    let mut kept = if matches!(question.keep, Keep::Nothing) { Vec::new() } else { File::list(question.path())? };
    match (&question.keep, &question.files) {
        (Keep::One(name), _) => kept.retain(|file| file.name == *name),
        (Keep::All, Some(before)) if !before.iter().all(|file| kept.contains(file)) => {
            return refuse("it changes its input");
        }
        (_, before) => kept.retain(|file| !before.iter().flatten().any(|old| old == file)),
    }
    let Some(answer) = question.portable(Answer { kept, ..answer.clone() }) else {
        return refuse("its result holds the name of its directory");
    };
    let only_in = trace.is_local.then(|| path::parent(&question.directory).into());
    Ok(Entry { facts: std::mem::take(&mut trace.facts), only_in, answer })
}

/// The watch sees what a call asks for but not how it turns out, so this goes by what the tools said.
fn is_passing_failure(answer: &Answer, trace: &Trace) -> bool {
    let is_translated = trace.facts.iter().any(|fact| fact.path.ends_with(b".mo") && fact.exists());
    is_translated
        || answer.outcomes.iter().any(|outcome| {
            let said = [&outcome.stdout[..], &outcome.stderr].concat().to_ascii_lowercase();
            !(0..=2).contains(&outcome.code) || PASSING_TROUBLE.iter().any(|trouble| said.contains_str(trouble))
        })
}
