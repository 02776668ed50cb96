//! The process that runs a configure's checks: the one that is asked for at once, and suggested ones on idle cores.
//!
//! It is a process of its own so that the configure has no threads to upset its scouts, and no half-started children
//! to hold its files open.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Instant;

use kiln_base::{ByteSlice, HashSet, path};
use kiln_os::jobserver::Jobserver;
use rustix::net::RecvFlags;

use crate::message::{self, Reply, Request};
use crate::perform::{Performance, perform};
use crate::question::{Key, Question};
use crate::store::Store;
use crate::watch::Watcher;

struct Service {
    store: Store,
    watcher: Watcher,
    state: Mutex<State>,
    changed: Condvar,
    cores: usize,
    log: Option<std::fs::File>,
    started: Instant,
}

#[derive(Default)]
struct State {
    asked: Option<Question>,
    suggested: VecDeque<(Key, Question)>,
    running: HashSet<Key>,
    jobserver: Option<Jobserver>,
    is_over: bool,
}

impl State {
    /// Holds the tokens for so many more checks than are running, and says whether it could.
    fn reserve(&mut self, more: usize) -> bool {
        self.jobserver.as_mut().is_none_or(|jobserver| jobserver.hold_for(self.running.len() + more))
    }
}

/// Serves the socket that is standard input, until it closes.
pub fn serve() -> ExitCode {
    // Out of the terminal's reach, so that after Ctrl-C this lives to stop the checks and tidy up.
    _ = rustix::process::setsid();
    let Ok(store) = Store::open() else { return ExitCode::FAILURE };
    let log = std::env::var_os("KILN_CHECK_LOG")
        .and_then(|file| std::fs::File::options().create(true).append(true).open(file).ok());
    let state = Mutex::new(State { jobserver: Jobserver::join().and_then(Result::ok), ..State::default() });
    let (cores, started) = (crate::client::cores(), Instant::now());
    let service = &Service { store, watcher: Watcher::new(), state, changed: Condvar::new(), cores, log, started };
    std::thread::scope(|scope| {
        scope.spawn(|| service.answer_questions());
        let mut workers = 0;
        while let Ok(request) = message::receive(io::stdin(), RecvFlags::empty()) {
            let mut state = service.lock();
            match request {
                Request::Ask(question) => state.asked = Some(question),
                Request::Forget => state.suggested.clear(),
                Request::Suggest(question) => state.suggested.push_back((question.key(), question)),
            }
            if workers < cores && !state.suggested.is_empty() {
                scope.spawn(|| service.follow_suggestions());
                workers += 1;
            }
            service.changed.notify_all();
        }
        service.lock().is_over = true;
        service.watcher.is_cancelled.store(true, Ordering::Relaxed);
        service.changed.notify_all();
    });
    ExitCode::SUCCESS
}

impl Service {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a panic ends the service")
    }

    /// Waits until `take` gives something. `None` once the configure has ended.
    fn wait_for<T>(&self, mut take: impl FnMut(&mut State) -> Option<T>) -> Option<T> {
        let mut state = self.lock();
        while !state.is_over {
            if let Some(taken) = take(&mut state) {
                return Some(taken);
            }
            state = self.changed.wait(state).expect("a panic ends the service");
        }
        None
    }

    fn finish(&self, key: &Key) {
        let mut state = self.lock();
        state.running.remove(key);
        state.reserve(0);
        self.changed.notify_all();
    }

    fn answer_questions(&self) {
        while let Some(question) = self.wait_for(|state| state.asked.take()) {
            let key = question.key();
            self.lock().suggested.retain(|(suggested, _)| *suggested != key);
            if self
                .wait_for(|state| {
                    (!state.running.contains(&key) && state.reserve(1)).then(|| state.running.insert(key))
                })
                .is_none()
            {
                return;
            }
            let reply = match self.store.recall(&key, &question) {
                Some(_) => Reply::Stored,
                None => {
                    self.perform(&question, "asked").map_or(Reply::Declined, |done| Reply::Ran(done.answer.outcomes))
                }
            };
            self.finish(&key);
            _ = message::send(io::stdin(), &reply).or_else(|_| message::send(io::stdin(), &Reply::Declined));
        }
    }

    fn follow_suggestions(&self) {
        let take = |state: &mut State| {
            state.suggested.retain(|(key, _)| !state.running.contains(key));
            let has_room = !state.suggested.is_empty() && state.running.len() < self.cores && state.reserve(1);
            state.suggested.pop_front_if(|_| has_room).inspect(|(key, _)| _ = state.running.insert(*key))
        };
        while let Some((key, question)) = self.wait_for(take) {
            _ = self.run_ahead(&key, question);
            self.finish(&key);
        }
    }

    fn run_ahead(&self, key: &Key, question: Question) -> io::Result<()> {
        if question.files.is_none() {
            return self.perform(&question, "ahead").map(drop);
        }
        let parent = path::from_bytes(path::parent(&question.directory));
        let directory = tempfile::Builder::new().prefix("TryCompile-").tempdir_in(parent)?;
        let question = question.moved_to(directory.path());
        question.files.iter().flatten().try_for_each(|file| file.write_in(directory.path()))?;
        if self.store.recall(key, &question).is_none() {
            self.perform(&question, "ahead")?;
        }
        Ok(())
    }

    fn perform(&self, question: &Question, origin: &str) -> io::Result<Performance> {
        let start = self.started.elapsed().as_secs_f64();
        let result = perform(question, &self.watcher, &self.store);
        if let Some(mut log) = self.log.as_ref() {
            let (verdict, fate) = match &result {
                Err(reason) => ("stopped", reason.to_string()),
                Ok(Performance { answer, storing }) => (
                    if answer.succeeded() { "passed" } else { "failed" },
                    storing.as_ref().map_or_else(|reason| format!("not stored: {reason}"), |()| "stored".into()),
                ),
            };
            let command = kiln_base::shell::command_line(question.commands.first().into_iter().flatten());
            let end = self.started.elapsed().as_secs_f64();
            _ = log.write_all(
                format!("{start:.4}\t{end:.4}\t{origin}\t{verdict}\t{fate}\t{}\n", command.as_bstr()).as_bytes(),
            );
        }
        result
    }
}
