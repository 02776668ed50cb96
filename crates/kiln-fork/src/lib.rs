//! Starts programs faster, by starting each once, stopping it at `main` and forking it for every command.
//!
//! A fork is a process of its own and a direct child of this one, with its own arguments, directory, streams and
//! process group. A program is served only if watching its start-up shows that none of those could have mattered
//! before `main`; any other is started normally. Two differences remain: forks of one server share an address layout,
//! and a plug-in that a fork loads must have no undefined symbols, even ones that it never uses.
//!
//! Knows nothing of what the programs are for. A process that uses it must wait only for children that it names.

mod protocol;
mod server;
mod servers;
#[cfg(any())] // Compiled by build.rs, and named here for rustfmt.
mod shim;
mod spawn;
mod startup;
mod tracee;

pub use servers::{Filtered, Servers};
pub use spawn::{Child, Group, Spawn};
pub use startup::Inputs;
