//! `cmake_minimum_required`, `cmake_policy` and `cmake_diagnostic`.

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::{Action, CMAKE_VERSION, Category, Diagnostic, Policies, Policy, PolicyStatus, version};

use super::message::deprecation;
use crate::settings::Layer;
use crate::{Interpreter, Keywords, Result, Stop, abort, bail, usage};

/// The last policy whose old behaviour draws a warning when it is asked for.
const LAST_DEPRECATED: Policy = Policy(161);

pub(super) fn cmake_minimum_required(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let parsed = Keywords { flags: "FATAL_ERROR", single: "VERSION", multi: "" }.parse_strictly(arguments)?;
    let Some(range) = parsed.one("VERSION") else { return Ok(()) };
    let lowest = range.split_once_str("...").map_or(&**range, |(lowest, _)| lowest);
    interp.set("CMAKE_MINIMUM_REQUIRED_VERSION", lowest);
    set_policy_version(interp, range)
}

/// Makes new every policy up to a version or to the top of a range, and unsets the later ones.
pub fn set_policy_version(interp: &mut Interpreter, range: &[u8]) -> Result {
    let (lowest, highest) = range.split_once_str("...").unwrap_or((range, range));
    let parse = |text: &[u8]| match version::components(text)[..] {
        [major, minor, ..] => Ok([major, minor]),
        _ => Err(Stop::from(format!("\"{}\" is not a version such as 3.20 or 3.20...4.0.", range.as_bstr())).fatal()),
    };
    parse(lowest)?;
    let mut chosen = parse(highest)?;
    if version::compare(lowest, CMAKE_VERSION.as_bytes()).is_gt() {
        abort!("CMake {} or higher is required. kiln stands in for version {CMAKE_VERSION}.", lowest.as_bstr());
    }
    if version::compare(lowest, highest).is_gt() {
        abort!("The range \"{}\" runs backwards.", range.as_bstr());
    }
    if let Some(floor) = interp.get("CMAKE_POLICY_VERSION_MINIMUM").filter(|floor| !floor.is_empty()) {
        chosen = chosen.max(parse(floor)?);
    }
    if chosen < [3, 5] {
        let error = Diagnostic::error("The behaviour of CMake before 3.5 is no longer available.");
        return Err(Stop::from(error.hint("raise the version, or try -DCMAKE_POLICY_VERSION_MINIMUM=3.5")).fatal());
    }
    if chosen < [3, 10] && !interp.is_quiet {
        let warning =
            Diagnostic::of(Category::Deprecated, "The behaviour of CMake before 3.10 is going to be removed.");
        deprecation(interp, warning.hint("raise the version, or name the newest one that works, as in 3.5...4.0"))?;
    }
    let mut policies = Policies::default();
    for (policy, release) in Policy::with_a_choice() {
        let status = if release <= chosen { PolicyStatus::New } else { default_status(interp, policy)? };
        policies.set(policy.0, status);
    }
    interp.policies.change(|current| *current = policies);
    if policies.is_new(198) && interp.get("CMAKE_PARENT_LIST_FILE") == interp.get("CMAKE_CURRENT_LIST_FILE") {
        interp.unset("CMAKE_PARENT_LIST_FILE");
    }
    Ok(())
}

fn default_status(interp: &Interpreter, policy: Policy) -> Result<PolicyStatus> {
    let variable = format!("CMAKE_POLICY_DEFAULT_{policy}");
    match &*interp.value(&variable) {
        b"" => Ok(PolicyStatus::Unset),
        b"OLD" => Ok(PolicyStatus::Old),
        b"NEW" => Ok(PolicyStatus::New),
        other => bail!("{variable} is \"{}\", but must be OLD, NEW or empty.", other.as_bstr()),
    }
}

pub(super) fn cmake_policy(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let policy =
        |name: &Str| Policy::parse(name).ok_or_else(|| format!("CMake {CMAKE_VERSION} has no policy \"{name}\"."));
    match (arguments.first().map_or(&[][..], |mode| mode), arguments.get(1..).unwrap_or_default()) {
        (b"VERSION", [range]) => set_policy_version(interp, range)?,
        (b"PUSH", []) => interp.policies.open(Layer::Manual),
        (b"POP", []) if interp.policies.pop_manual() => {}
        (b"POP", []) => bail!("cmake_policy(POP) has no matching cmake_policy(PUSH)."),
        (b"SET", [name, status]) => match (policy(name)?, &**status) {
            (policy, b"NEW") => interp.set_policy(policy.0, PolicyStatus::New),
            (policy, b"OLD") if policy < Policy::FIRST_WITH_A_CHOICE => {
                bail!("The OLD behaviour of {policy} was removed in CMake 4.0; the project must work with NEW.")
            }
            (policy, b"OLD") => {
                if policy <= LAST_DEPRECATED && !interp.is_quiet {
                    let warning = format!("The OLD behaviour of {policy} is going to be removed.");
                    deprecation(interp, Diagnostic::of(Category::Deprecated, warning))?;
                }
                interp.set_policy(policy.0, PolicyStatus::Old);
            }
            _ => bail!("A policy is OLD or NEW, not \"{status}\"."),
        },
        (b"GET", [name, variable, scope @ ..]) if scope.len() < 2 => {
            let policies = if scope.is_empty() { interp.policies() } else { interp.policies.enclosing() };
            let status = ["", "OLD", "NEW"][policies.status(policy(name)?.0) as usize];
            interp.set(variable, Str::from_static(status));
        }
        (b"GET_WARNING", [name, variable]) => {
            let (policy, help) = (policy(name)?, "Choose its behaviour with cmake_policy().");
            interp.set(
                variable,
                format!("Policy {policy} is not set. {help} `cmake --help-policy {policy}` explains it."),
            );
        }
        (b"ISSUE_WARNING", [name, details @ ..]) => {
            let details = details.iter().filter(|word| **word != "PRE" && **word != "POST");
            interp.report(Diagnostic::policy(policy(name)?.0, kiln_base::join(details, "")));
        }
        _ => return Err(usage("cmake_policy(VERSION | SET | GET | PUSH | POP ...)")),
    }
    Ok(())
}

pub(super) fn cmake_diagnostic(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let category = |name: &Str| {
        let unknown = || Diagnostic::error(format!("There is no diagnostic category \"{name}\"."));
        Category::parse(name).ok_or_else(|| unknown().suggest(name, Category::all().map(Category::identifier)))
    };
    match (arguments.first().map_or(&[][..], |mode| mode), arguments.get(1..).unwrap_or_default()) {
        (b"PUSH", []) => interp.warnings.open(Layer::Manual),
        (b"POP", []) if interp.warnings.pop_manual() => {}
        (b"POP", []) => bail!("cmake_diagnostic(POP) has no matching cmake_diagnostic(PUSH)."),
        (b"GET", [name, variable]) => interp.set(variable, interp.warning_levels().get(category(name)?).name()),
        (mode @ (b"SET" | b"PROMOTE" | b"DEMOTE"), [name, action, reach @ ..]) => {
            let Some(action) = Action::ALL.into_iter().find(|known| *action == known.name()) else {
                bail!("\"{action}\" is none of IGNORE, WARN, SEND_ERROR and FATAL_ERROR.");
            };
            let is_recursive = match reach {
                [] => mode != b"SET",
                [word] if *word == "RECURSE" || *word == "NO_RECURSE" => *word == "RECURSE",
                _ => bail!("Only RECURSE or NO_RECURSE may follow the action."),
            };
            let category = category(name)?;
            for member in category.family().filter(|member| is_recursive || *member == category) {
                let current = interp.warning_levels().get(member);
                let action = match mode {
                    b"PROMOTE" => action.max(current),
                    b"DEMOTE" => action.min(current),
                    _ => action,
                };
                interp.warnings.change(|levels| levels.set(member, action));
            }
        }
        _ => return Err(usage("cmake_diagnostic(SET | PROMOTE | DEMOTE | GET | PUSH | POP ...)")),
    }
    Ok(())
}
