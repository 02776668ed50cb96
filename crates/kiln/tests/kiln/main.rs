//! The `kiln` program's own commands.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("kiln/cases");
}
