//! One program, stopped at `main`, and the socket on which it takes requests.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::fs::{FileType, MemfdFlags, Mode, OFlags};
use rustix::net::{AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType};
use rustix::process::Pid;

use crate::protocol::{DESCRIPTORS, REQUEST_SIZE, SERVER_ARGUMENTS};
use crate::startup::{Inputs, Startup};
use crate::tracee::Tracee;
use crate::{Child, Spawn};

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));

/// All that a program may depend on before `main`, beside files. Commands that agree on it share a server.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Identity {
    program: PathBuf,
    name: OsString,
    /// With an empty value for the varying variable.
    environment: Vec<(OsString, OsString)>,
    varying: Option<&'static str>,
    stderr: StreamKind,
}

impl Identity {
    pub(crate) fn of(spawn: &Spawn, stderr: StreamKind, varying: Option<&'static str>) -> Identity {
        let (program, name) = (spawn.program.into(), spawn.arguments[0].clone());
        let mut environment = spawn.environment.to_vec();
        environment
            .iter_mut()
            .filter(|(name, _)| varying.is_some_and(|varying| name == varying))
            .for_each(|(_, value)| value.clear());
        Identity { program, name, environment, varying, stderr }
    }

    fn varies(&self, name: &OsString) -> bool {
        self.varying.is_some_and(|varying| name == varying)
    }

    pub(crate) fn covers(&self, spawn: &Spawn, stderr: StreamKind) -> bool {
        (self.program.as_os_str(), &self.name, self.stderr) == (spawn.program.as_os_str(), &spawn.arguments[0], stderr)
            && self.environment.len() == spawn.environment.len()
            && self
                .environment
                .iter()
                .zip(spawn.environment)
                .all(|(ours, theirs)| ours.0 == theirs.0 && (ours.1 == theirs.1 || self.varies(&ours.0)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamKind {
    Pipe,
    EmptyFile,
    Null,
    Other,
}

impl StreamKind {
    pub(crate) fn of(stream: BorrowedFd) -> StreamKind {
        let Ok(status) = rustix::fs::fstat(stream) else { return StreamKind::Other };
        match FileType::from_raw_mode(status.st_mode) {
            FileType::Fifo => StreamKind::Pipe,
            FileType::RegularFile if status.st_size == 0 && rustix::fs::tell(stream) == Ok(0) => StreamKind::EmptyFile,
            FileType::CharacterDevice if status.st_rdev == rustix::fs::makedev(1, 3) => StreamKind::Null,
            _ => StreamKind::Other,
        }
    }

    fn stand_in(self) -> io::Result<Stdio> {
        Ok(match self {
            StreamKind::Pipe => io::pipe()?.1.into(),
            StreamKind::EmptyFile => rustix::fs::memfd_create("stderr", MemfdFlags::CLOEXEC)?.into(),
            StreamKind::Null | StreamKind::Other => Stdio::null(),
        })
    }
}

pub(crate) struct Server {
    process: Option<Child>,
    socket: File,
    pub inputs: Arc<Inputs>,
    _shim: File,
}

impl Server {
    /// The error says why the program cannot be served.
    pub(crate) fn start(identity: &Identity) -> io::Result<Server> {
        let mut inputs = Inputs::default();
        inputs.add(&identity.program);
        check_servable(identity)?;
        let mut shim = File::from(rustix::fs::memfd_create("kiln-fork", MemfdFlags::CLOEXEC)?);
        shim.write_all(SHIM)?;
        let shim_path = PathBuf::from(format!("/proc/{}/fd/{}", std::process::id(), shim.as_raw_fd()));
        let (ours, theirs) =
            rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        let varying = identity.varying.map(|name| format!("{name}=")).unwrap_or_default();
        let mut command = Command::new(&identity.program);
        command
            .arg0(&identity.name)
            .arg("(fork server)")
            .arg(varying)
            .args([""; SERVER_ARGUMENTS - 3])
            .current_dir("/")
            .process_group(0);
        command.env_clear().envs(identity.environment.iter().cloned()).env("LD_PRELOAD", &shim_path);
        // Symbols are bound once here, not in each fork, which saves a sixth of a small `mlir-opt` run.
        command.env("LD_BIND_NOW", "1");
        command.stdin(theirs).stdout(Stdio::null()).stderr(identity.stderr.stand_in()?);
        let tracee = Tracee::start(command)?;
        let startup = Startup { inputs, shim: &shim_path, has_like_stderr: identity.stderr != StreamKind::Other };
        let inputs = startup.watch(&tracee)?;
        let mut server =
            Server { process: Some(tracee.release()?), socket: ours.into(), inputs: inputs.into(), _shim: shim };
        server.socket.read_exact(&mut [0])?;
        Ok(server)
    }

    /// Fails, having started nothing, only if the server is of no more use.
    pub(crate) fn fork(&mut self, request: &Request) -> io::Result<Child> {
        let [input, output, error] = request.spawn.streams;
        let reply = request.filter.map_or(input, |filter| filter.reply);
        let descriptors: [BorrowedFd; DESCRIPTORS] = [input, output, error, request.directory.as_fd(), reply];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(&descriptors));
        rustix::net::sendmsg(&self.socket, &[IoSlice::new(&request.bytes)], &mut rights, SendFlags::NOSIGNAL)?;
        let mut reply = [0; 4];
        self.socket.read_exact(&mut reply)?;
        let pid = Pid::from_raw(i32::from_ne_bytes(reply)).ok_or(io::ErrorKind::OutOfMemory)?;
        // The child does the same, as in a shell, so that it is in its group whichever of the two runs first.
        _ = rustix::process::setpgid(Some(pid), Pid::from_raw(request.spawn.group.id()));
        Ok(Child { pid, was_forked: true })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Child::kill);
    }
}

/// Rules out what watching the start-up would not show.
fn check_servable(identity: &Identity) -> io::Result<()> {
    let mut program = File::open(&identity.program)?;
    let mut header = [0; 5];
    program.read_exact(&mut header)?;
    let is_privileged = program.metadata()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0
        || rustix::fs::fgetxattr(&program, "security.capability", &mut [0u8; 64]).is_ok();
    let steers_loader = |name: &OsString| name.as_encoded_bytes().starts_with(b"LD_") && name != "LD_LIBRARY_PATH";
    Err(io::Error::other(match () {
        () if SHIM.is_empty() => "this system has no fork server",
        () if header != *b"\x7fELF\x02" => "it is not a 64-bit ELF program",
        () if is_privileged => "it gains privileges as it starts",
        () if identity.environment.iter().any(|(name, _)| steers_loader(name)) => "its environment steers the loader",
        () => return Ok(()),
    }))
}

/// A seccomp program for a fork to install, and where it is to send the listener.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    pub program: &'a [u8],
    pub reply: BorrowedFd<'a>,
}

/// A command in the form in which a server takes it.
pub(crate) struct Request<'a> {
    spawn: &'a Spawn<'a>,
    filter: Option<Filter<'a>>,
    bytes: Vec<u8>,
    directory: OwnedFd,
}

impl<'a> Request<'a> {
    /// `None` if only a normal start can run the command, or say what is wrong with it.
    pub(crate) fn new(spawn: &'a Spawn, identity: &Identity, filter: Option<Filter<'a>>) -> Option<Request<'a>> {
        let value = spawn.environment.iter().rfind(|(name, _)| identity.varies(name)).map(|(_, value)| value);
        let mut bytes = Vec::new();
        for argument in [value.unwrap_or(&OsString::new())].into_iter().chain(spawn.arguments) {
            bytes.extend_from_slice(Some(argument.as_encoded_bytes()).filter(|text| !text.contains(&0))?);
            bytes.push(0);
        }
        let program = filter.map_or(&[][..], |filter| filter.program);
        bytes.extend([program, &spawn.group.id().to_ne_bytes(), &(program.len() as i32).to_ne_bytes()].concat());
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = rustix::fs::open(spawn.directory, flags, Mode::empty()).ok()?;
        (bytes.len() <= REQUEST_SIZE).then_some(Request { spawn, filter, bytes, directory })
    }
}
