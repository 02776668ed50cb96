//! `kiln ctest` from the command line.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("ctest/cases");
}
