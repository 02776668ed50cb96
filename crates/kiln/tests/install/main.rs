//! Finding, installing, exporting and packaging, held to CMake's recorded answers.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("install/cases")
}
