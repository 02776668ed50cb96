//! The commands that act on the interpreter itself.

mod flow;
mod include;
mod language;
mod message;
mod parse_arguments;
mod policy;
mod set;

pub use language::cmake_language;
pub use policy::set_policy_version;

use crate::Builtin;

pub(crate) const CORE: &[(&str, Builtin)] = &[
    ("break", flow::break_loop),
    ("cmake_diagnostic", policy::cmake_diagnostic),
    ("cmake_language", cmake_language),
    ("cmake_minimum_required", policy::cmake_minimum_required),
    ("cmake_parse_arguments", parse_arguments::cmake_parse_arguments),
    ("cmake_policy", policy::cmake_policy),
    ("continue", flow::continue_loop),
    ("include", include::include),
    ("include_guard", include::include_guard),
    ("mark_as_advanced", set::mark_as_advanced),
    ("message", message::message),
    ("option", set::option),
    ("return", flow::return_early),
    ("set", set::set),
    ("unset", set::unset),
    ("variable_watch", crate::watch::variable_watch),
];
