//! `kiln cmake` from the outside: the command line, the cache, project commands and compiler checks.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("configure/cases");
}
