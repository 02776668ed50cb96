//! What kiln and the shim say to each other, over a packet socket that is the server's standard input.
//!
//! The server sends one byte when it reaches `main`. Then each request gets a reply: the child's process id, or 0.

/// The server's end of the socket.
pub(crate) const CONTROL: i32 = 0;

/// A request is the varying variable's value and each argument, all with a NUL, then a seccomp program, which may
/// be empty, then two native `i32`s: the process group to join (0 for a new one) and the program's size.
pub(crate) const REQUEST_SIZE: usize = 64 * 1024;

/// A request carries standard input, output and error, the working directory, and the socket on which to send the
/// seccomp listener. Without a seccomp program the last is any descriptor.
pub(crate) const DESCRIPTORS: usize = 5;

/// A server's own `argc`: unusual, so that a saved copy can be recognised in memory. `argv[2]` is the varying
/// variable's name with `=`, or empty.
pub(crate) const SERVER_ARGUMENTS: usize = 43;
