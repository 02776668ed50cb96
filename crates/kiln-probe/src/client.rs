//! The configure's side: asking questions, and sending out scouts.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command, Stdio};

use kiln_os::confined::{self, Confined};
use rustix::net::RecvFlags;

use crate::message::{self, Reply, Request};
use crate::question::{self, Answer, Key, Question};
use crate::store::Store;

/// After this many checks in a row that cannot be watched, as with a caching wrapper, scouts stay at home.
const MOST_DECLINED: usize = 2;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub struct Prober {
    store: Store,
    /// Starts a program that calls [`crate::serve`]. Taken when it is first needed.
    launcher: Option<Command>,
    service: Option<(OwnedFd, Child)>,
    role: Role,
    /// How many questions a scout may be ahead. 0 if there is no core for it.
    reach: usize,
    declined: usize,
}

enum Role {
    Real(Option<Scout>),
    /// Tells each key to the real process on this socket, and gets leave to go one further for each that it passes.
    Scout(OwnedFd),
}

struct Scout {
    _process: Confined,
    socket: OwnedFd,
    /// The keys that it has met and the real process has not, each with its guess.
    foreseen: VecDeque<(Key, bool)>,
}

/// What became of a question.
pub enum Foresight {
    /// Its kept files are in its directory.
    Answered(Answer),
    /// The caller must run the commands.
    Declined,
    /// This process is a scout, and should go on as if the commands had succeeded or failed. It can change nothing,
    /// and must call [`Prober::finish`] before anything else that lasts.
    Guessed(bool),
}

impl Prober {
    /// `None` if `KILN_CHECKS` is `plain`, or there is no cache.
    pub fn new(launcher: Command) -> Option<Prober> {
        if std::env::var_os("KILN_CHECKS").is_some_and(|mode| mode == "plain") {
            return None;
        }
        question::identify_machine();
        let reach = if cores() > 1 { 2 * cores() } else { 0 };
        Some(Prober {
            store: Store::open().ok()?,
            launcher: Some(launcher),
            service: None,
            role: Role::Real(None),
            reach,
            declined: 0,
        })
    }

    pub fn is_scout(&self) -> bool {
        matches!(self.role, Role::Scout(_))
    }

    /// With `may_guess`, this can return twice: also in a new scout.
    pub fn ask(&mut self, question: &Question, may_guess: bool) -> Foresight {
        let key = question.key();
        let known = self.store.recall(&key, question);
        if self.is_scout() {
            return self.pass_on(key, question, known).unwrap_or_else(|_| confined::exit());
        }
        let mut guess = if may_guess { self.guess_of_scout(&key) } else { None };
        if known.is_none() && guess.is_none() && may_guess && self.reach > 0 && self.declined < MOST_DECLINED {
            _ = self.send_scout();
            if self.is_scout() {
                return Foresight::Guessed(true);
            }
            guess = Some(true);
        }
        let answer = known.or_else(|| self.consult(&key, question));
        let answer = answer.filter(|answer| answer.kept.iter().all(|file| file.write_in(question.path()).is_ok()));
        if guess.is_some_and(|guess| answer.as_ref().is_none_or(|answer| answer.succeeded() != guess)) {
            self.recall_scout();
        }
        self.declined = if answer.is_none() { self.declined + 1 } else { 0 };
        answer.map_or(Foresight::Declined, Foresight::Answered)
    }

    /// Stops all that is running ahead. A scout ends here.
    pub fn finish(mut self) {
        if self.is_scout() {
            confined::exit();
        }
        self.role = Role::Real(None);
        if let Some((socket, mut process)) = self.service {
            drop(socket);
            _ = process.wait();
        }
    }

    fn service(&mut self) -> io::Result<&OwnedFd> {
        if let Some(mut launcher) = self.launcher.take() {
            let (ours, theirs) = message::channel()?;
            self.service = Some((ours, launcher.stdin(theirs).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?));
        }
        self.service.as_ref().map(|(socket, _)| socket).ok_or(io::ErrorKind::NotConnected.into())
    }

    fn consult(&mut self, key: &Key, question: &Question) -> Option<Answer> {
        let service = self.service().ok()?;
        message::send(service, &Request::Ask(question.clone())).ok()?;
        match message::receive(service, RecvFlags::empty()).ok()? {
            Reply::Ran(outcomes) => Some(Answer { outcomes, kept: Vec::new() }),
            Reply::Stored => self.store.recall(key, question),
            Reply::Declined => None,
        }
    }

    /// What the scout guessed for this question, if it came this way.
    fn guess_of_scout(&mut self, key: &Key) -> Option<bool> {
        let Role::Real(Some(scout)) = &mut self.role else { return None };
        scout
            .foreseen
            .extend(std::iter::from_fn(|| message::receive::<(Key, bool)>(&scout.socket, RecvFlags::DONTWAIT).ok()));
        let index = scout.foreseen.iter().position(|(foreseen, _)| foreseen == key)?;
        (0..=index).for_each(|_| _ = message::send(&scout.socket, &true));
        scout.foreseen.drain(..=index).next_back().map(|(_, guess)| guess)
    }

    fn recall_scout(&mut self) {
        if let (Role::Real(Some(scout)), Some((service, _))) =
            (std::mem::replace(&mut self.role, Role::Real(None)), &self.service)
        {
            drop(scout);
            _ = message::send(service, &Request::Forget);
        }
    }

    fn send_scout(&mut self) -> io::Result<()> {
        self.recall_scout();
        let (ours, theirs) = message::channel()?;
        self.role = match confined::fork([self.service()?.as_fd(), theirs.as_fd()])? {
            Some(process) => Role::Real(Some(Scout { _process: process, socket: ours, foreseen: VecDeque::new() })),
            None => Role::Scout(theirs),
        };
        Ok(())
    }

    /// In a scout: suggests the question, then waits if it is too far ahead.
    fn pass_on(&mut self, key: Key, question: &Question, known: Option<Answer>) -> io::Result<Foresight> {
        let (Role::Scout(real), Some((service, _))) = (&self.role, &self.service) else {
            unreachable!("only scouts come here")
        };
        let guess = known.as_ref().is_none_or(Answer::succeeded);
        if known.is_none() {
            message::send(service, &Request::Suggest(question.clone()))?;
        }
        message::send(real, &(key, guess))?;
        match self.reach {
            0 | 1 => _ = message::receive::<bool>(real, RecvFlags::empty())?,
            _ => self.reach -= 1,
        }
        Ok(known.map_or(Foresight::Guessed(guess), Foresight::Answered))
    }
}
