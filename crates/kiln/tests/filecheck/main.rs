//! `FileCheck`, `not`, `count` and `split-file`.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("filecheck/cases");
}
