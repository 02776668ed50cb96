//! Deciding which programs get a server, and handing commands to them.

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};

use crate::server::{Filter, Identity, Request, Server, StreamKind};
use crate::{Child, Inputs, Spawn};

/// A server costs about two normal starts, so a program gets one only when it has been started this often.
const USES_BEFORE_SERVING: usize = 3;
/// Bounds the memory that idle servers hold. The program that has gone unused for longest loses its servers.
const MOST_PROGRAMS: usize = 48;
/// One server forks about as fast as this many cores run short commands.
const CORES_PER_SERVER: usize = 4;

/// The fork servers of one process. Dropping it ends them, but not their forks.
#[derive(Default)]
pub struct Servers {
    /// The most recently used is last.
    programs: Mutex<Vec<Arc<Program>>>,
    varying: Option<&'static str>,
}

pub struct Filtered {
    pub child: Child,
    /// Receives the calls that the seccomp program reports.
    pub listener: OwnedFd,
    /// What the program read before it was forked, which the listener therefore does not see.
    pub inputs: Arc<Inputs>,
}

struct Program {
    identity: Identity,
    uses: AtomicUsize,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    servers: Vec<Arc<Mutex<Server>>>,
    /// Stays set when a start is refused, so that none is tried again.
    is_starting: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Servers {
    pub fn new() -> Servers {
        Servers::default()
    }

    /// Lets commands share a server though they differ in one environment variable, unless it is read before `main`.
    pub fn with_varying(name: &'static str) -> Servers {
        Servers { varying: Some(name), ..Servers::default() }
    }

    /// Starts a command: as a fork if its program has a server, else normally.
    pub fn spawn(&self, spawn: &Spawn) -> io::Result<Child> {
        self.program(spawn)
            .and_then(|program| program.fork(spawn, None))
            .map_or_else(|| spawn.start(), |(child, _)| Ok(child))
    }

    /// Forks a command that runs under a seccomp program, which must allow `sendmsg` and `close`. If the program has
    /// no server, starts nothing.
    pub fn fork_filtered(&self, spawn: &Spawn, program: &[u8]) -> Option<Filtered> {
        let (ours, theirs) = UnixStream::pair().ok()?;
        let (child, inputs) = self.program(spawn)?.fork(spawn, Some(Filter { program, reply: theirs.as_fd() }))?;
        drop(theirs);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut rights = RecvAncillaryBuffer::new(&mut space);
        _ = rustix::net::recvmsg(ours, &mut [IoSliceMut::new(&mut [0])], &mut rights, RecvFlags::CMSG_CLOEXEC);
        if let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = rights.drain().next()
            && let Some(listener) = descriptors.next()
        {
            return Some(Filtered { child, listener, inputs });
        }
        child.kill();
        None
    }

    /// Starts a server for commands like `spawn` at once. The error says why there can be none.
    pub fn serve(&self, spawn: &Spawn) -> io::Result<()> {
        self.program(spawn).ok_or(io::ErrorKind::InvalidInput)?.add_server()
    }

    fn program(&self, spawn: &Spawn) -> Option<Arc<Program>> {
        if spawn.arguments.is_empty() || spawn.program.is_relative() {
            return None;
        }
        let stderr = StreamKind::of(spawn.streams[2]);
        let mut programs = lock(&self.programs);
        let program = match programs.iter().rposition(|program| program.identity.covers(spawn, stderr)) {
            Some(index) => programs.remove(index),
            None => Arc::new(Program {
                identity: Identity::of(spawn, stderr, self.varying),
                uses: 0.into(),
                pool: Mutex::default(),
            }),
        };
        if programs.len() == MOST_PROGRAMS {
            programs.remove(0);
        }
        programs.push(program.clone());
        Some(program)
    }
}

impl Program {
    fn fork(self: &Arc<Self>, spawn: &Spawn, filter: Option<Filter>) -> Option<(Child, Arc<Inputs>)> {
        let shared = self.choose_server()?;
        let request = Request::new(spawn, &self.identity, filter)?;
        let mut server = lock(&shared);
        let child = server.inputs.are_unchanged().then(|| server.fork(&request).ok()).flatten();
        if child.is_none() {
            lock(&self.pool).servers.retain(|other| !Arc::ptr_eq(other, &shared));
            self.uses.store(0, Ordering::Relaxed);
        }
        Some((child?, server.inputs.clone()))
    }

    /// An idle server if there is one. Asks for another if there is not.
    fn choose_server(self: &Arc<Self>) -> Option<Arc<Mutex<Server>>> {
        let uses = self.uses.fetch_add(1, Ordering::Relaxed) + 1;
        let mut pool = lock(&self.pool);
        if let Some(idle) = pool.servers.iter().find(|server| Arc::strong_count(server) == 1) {
            return Some(idle.clone());
        }
        static CORES: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if uses >= USES_BEFORE_SERVING && !pool.is_starting && pool.servers.len() * CORES_PER_SERVER < *CORES {
            // On a thread, so that no command waits for a start-up that may never end.
            let program = self.clone();
            pool.is_starting = std::thread::Builder::new().spawn(move || program.add_server()).is_ok();
        }
        pool.servers.get(uses.checked_rem(pool.servers.len())?).cloned()
    }

    fn add_server(&self) -> io::Result<()> {
        let server = Server::start(&self.identity)?;
        let mut pool = lock(&self.pool);
        pool.servers.push(Arc::new(Mutex::new(server)));
        pool.is_starting = false;
        Ok(())
    }
}
