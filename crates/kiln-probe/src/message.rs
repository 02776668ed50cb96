//! What a configure and its scouts say to the service that runs their checks.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::question::{Outcome, Question};

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// The question's directory is ready. Gets a [`Reply`].
    Ask(Question),
    /// The question will probably be asked. A directory of its own does not exist.
    Suggest(Question),
    /// Suggestions that have not been started are no longer likely.
    Forget,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// The commands ran in the question's directory.
    Ran(Vec<Outcome>),
    /// The answer is in the store now.
    Stored,
    /// The caller must run the commands itself.
    Declined,
}

/// Packets, so that several processes can share an end and one can be killed at any point.
pub(crate) fn channel() -> io::Result<(OwnedFd, OwnedFd)> {
    let (left, right) =
        rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    // The system caps this. A message that does not fit is not sent, and its check runs as usual.
    [&left, &right]
        .map(|end| rustix::net::sockopt::set_socket_send_buffer_size(end, 4 << 20))
        .into_iter()
        .collect::<Result<(), _>>()?;
    Ok((left, right))
}

pub(crate) fn send(socket: impl AsFd, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok(rustix::io::retry_on_intr(|| rustix::net::send(&socket, &bytes, SendFlags::NOSIGNAL)).map(drop)?)
}

/// Fails when the other end has closed, or with `RecvFlags::DONTWAIT` when nothing is waiting.
pub(crate) fn receive<T: DeserializeOwned>(socket: impl AsFd, flags: RecvFlags) -> io::Result<T> {
    let peek = || rustix::net::recv(&socket, &mut [0u8; 0], flags | RecvFlags::PEEK | RecvFlags::TRUNC);
    let mut bytes = vec![0; rustix::io::retry_on_intr(peek)?.1];
    rustix::net::recv(&socket, &mut bytes[..], flags)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
