//! The CMake language, its scripting commands and `cmake -E`.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn language() {
    support::run_cases("script/cases/language");
}

#[test]
fn commands() {
    support::run_cases("script/cases/commands");
}

#[test]
fn tool() {
    support::run_cases("script/cases/tool");
}
