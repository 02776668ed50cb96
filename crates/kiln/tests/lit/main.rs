//! `kiln lit` from the command line.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    // The lit package is fetched on first use, with a message that no case should depend on.
    support::Sandbox::new("-- lit.cfg --\n").run("lit .");
    support::run_cases("lit/cases");
}
