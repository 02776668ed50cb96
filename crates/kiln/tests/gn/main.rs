//! `kiln gn` and `kiln drift`, run as users run them.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("gn/cases");
}
