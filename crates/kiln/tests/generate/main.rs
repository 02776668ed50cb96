//! The builds that `kiln cmake` generates. Most cases print their steps with `steps.py`, under CMake and under kiln.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn cases() {
    support::run_cases("generate/cases");
}
