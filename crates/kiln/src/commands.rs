//! The table of commands.

use std::ffi::OsString;
use std::process::ExitCode;

pub(crate) struct Command {
    pub name: &'static str,
    /// Program names under which kiln is this command.
    pub links: &'static [&'static str],
    pub about: &'static str,
    /// Takes the arguments after the command's name.
    pub run: fn(Vec<OsString>) -> ExitCode,
}

pub(crate) const COMMANDS: &[Command] = &[
    // Configuring
    Command {
        name: "cmake",
        links: &["cmake"],
        about: "Configure a CMake project, or run a script",
        run: kiln_cmake::main,
    },
    Command { name: "gn", links: &["gn"], about: "Generate and query a GN project", run: kiln_gn::main },
    // Building
    Command { name: "ninja", links: &["ninja"], about: "Build from a Ninja manifest", run: kiln_ninja::main },
    // Testing
    Command {
        name: "ctest",
        links: &["ctest"],
        about: "Run the tests of a CMake build",
        run: |arguments| kiln_ctest::main(arguments, kiln_cmake::script_interpreter),
    },
    Command { name: "lit", links: &["lit", "llvm-lit"], about: "Run the tests of lit suites", run: kiln_lit::main },
    Command {
        name: "filecheck",
        links: &["FileCheck"],
        about: "Check a program's output against the CHECK: lines of a file",
        run: kiln_test_tools::filecheck_main,
    },
    Command { name: "not", links: &["not"], about: "Succeed if a command fails", run: kiln_test_tools::not_main },
    Command {
        name: "count",
        links: &["count"],
        about: "Succeed if the input has so many lines",
        run: kiln_test_tools::count_main,
    },
    Command {
        name: "split-file",
        links: &["split-file"],
        about: "Write the parts of a file to a directory",
        run: kiln_test_tools::split_file_main,
    },
    // kiln's own
    Command {
        name: "why",
        links: &[],
        about: "Say what gave a CMake variable its value",
        run: kiln_insight::why::main,
    },
    Command {
        name: "cache",
        links: &[],
        about: "Show, prune or clear what kiln remembers",
        run: kiln_probe::command::main,
    },
    Command {
        name: "drift",
        links: &[],
        about: "Compare a project's GN build with its CMake build",
        run: kiln_insight::drift::main,
    },
    Command {
        name: "link",
        links: &[],
        about: "Make links named cmake, ninja and so on in a directory",
        run: crate::link,
    },
];
