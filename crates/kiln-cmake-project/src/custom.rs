//! `add_custom_command` and `add_custom_target`.

use kiln_base::{ByteSlice, Str, path};
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};
use kiln_cmake_model::{BuildEvent, CustomCommand, TargetKind};

use crate::{ProjectAccess, properties, targets};

const COMMAND_KEYWORDS: Keywords = Keywords {
    flags: "APPEND CODEGEN COMMAND_EXPAND_LISTS DEPENDS_EXPLICIT_ONLY POST_BUILD PRE_BUILD PRE_LINK USES_TERMINAL VERBATIM",
    single: "",
    multi: "ARGS BYPRODUCTS COMMAND COMMENT DEPENDS DEPFILE IMPLICIT_DEPENDS JOB_POOL JOB_SERVER_AWARE MAIN_DEPENDENCY
            OUTPUT OUTPUTS SOURCE TARGET WORKING_DIRECTORY",
};

const TARGET_KEYWORDS: Keywords = Keywords {
    flags: "COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM",
    single: "",
    multi: "BYPRODUCTS COMMAND COMMENT DEPENDS JOB_POOL JOB_SERVER_AWARE SOURCES WORKING_DIRECTORY",
};

fn output_paths(interp: &Interpreter, names: Vec<Str>) -> Result<Vec<Str>> {
    let resolve = |name: Str| match name.contains_str("$<") {
        true => Ok(name),
        false if name.find_byteset("<>").is_some() => {
            bail!("The output \"{name}\" cannot have \"<\" or \">\" in its name.")
        }
        false => Ok(interp.binary_path(&name)),
    };
    names.into_iter().map(resolve).collect()
}

/// Reads the arguments that both commands take. In `add_custom_command`, a flag or `ARGS` does not end the values of
/// the keyword before it.
fn read(interp: &Interpreter, parsed: &Parsed) -> Result<(CustomCommand, Vec<(Str, Str)>)> {
    let mut command =
        CustomCommand { policies: *interp.policies(), origin: interp.trace(), ..CustomCommand::default() };
    let (mut others, mut taking) = (Vec::new(), Str::from("COMMAND"));
    command.lines.push(parsed.leading.to_vec());
    for (keyword, values) in parsed.with_following() {
        match &**keyword {
            b"VERBATIM" => command.verbatim = true,
            b"USES_TERMINAL" => command.uses_terminal = true,
            b"COMMAND_EXPAND_LISTS" => command.expand_lists = true,
            b"CODEGEN" => command.codegen = true,
            b"DEPENDS_EXPLICIT_ONLY" => command.depends_explicit_only = true,
            b"ARGS" | b"APPEND" | b"PRE_BUILD" | b"PRE_LINK" | b"POST_BUILD" => {}
            _ => taking = keyword.clone(),
        }
        if *keyword == "COMMAND" {
            command.lines.push(Vec::new());
        }
        for value in values.iter().cloned() {
            match &*taking {
                b"COMMAND" => command.lines.last_mut().into_iter().for_each(|line| line.push(value.clone())),
                b"OUTPUT" => command.outputs.push(value),
                b"BYPRODUCTS" => command.byproducts.push(value),
                b"DEPENDS" => command.depends.push(value),
                b"MAIN_DEPENDENCY" => command.main_dependency = Some(value).filter(|file| !file.is_empty()),
                b"WORKING_DIRECTORY" => command.working_directory = Some(value).filter(|path| !path.is_empty()),
                b"COMMENT" => command.comment = Some(value),
                b"DEPFILE" => command.depfile = Some(value).filter(|file| !file.is_empty()),
                b"JOB_POOL" => command.job_pool = Some(value).filter(|pool| !pool.is_empty()),
                _ => others.push((taking.clone(), value)),
            }
        }
    }
    if command.uses_terminal && command.job_pool.is_some() {
        bail!("USES_TERMINAL puts a command in the console pool, so JOB_POOL cannot be given too.");
    }
    command.lines.retain(|line| !line.is_empty());
    command.outputs = output_paths(interp, command.outputs)?;
    command.byproducts = output_paths(interp, command.byproducts)?;
    Ok((command, others))
}

fn mark_generated(interp: &mut Interpreter, command: &CustomCommand, directory: kiln_cmake_model::DirectoryId) {
    for file in command.outputs.iter().chain(&command.byproducts).filter(|file| !file.contains_str("$<")) {
        properties::mark_generated(interp.model_mut(), directory, file, &command.origin);
    }
}

pub(crate) fn add_custom_command(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let parsed = COMMAND_KEYWORDS.parse(arguments);
    parsed.reject(parsed.leading)?;
    if parsed.has("SOURCE") || parsed.has("OUTPUTS") {
        bail!("The form of add_custom_command with SOURCE and OUTPUTS was removed in CMake 4.0.");
    }
    let (mut command, others) = read(interp, &parsed)?;
    command.depends_explicit_only |= interp.is_on("CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY");
    match (others.iter().rfind(|(keyword, _)| *keyword == "TARGET"), command.outputs.is_empty()) {
        (Some((_, target)), true) => add_event(interp, target, command, &parsed),
        (None, false) => add_rule(interp, command, parsed.has("APPEND")),
        _ => bail!("add_custom_command needs either OUTPUT files or a TARGET."),
    }
}

fn add_rule(interp: &mut Interpreter, command: CustomCommand, is_appended: bool) -> Result {
    let (current, output) = (interp.project().current, command.outputs[0].clone());
    match interp.project().commands_by_output.get(&(current, output.clone())).copied() {
        Some(index) if is_appended => {
            let earlier = &mut interp.current_mut().commands[index];
            earlier.lines.extend(command.lines);
            earlier.depends.extend(command.depends);
        }
        None if is_appended => bail!("No custom command in this directory has the output {output} to APPEND to."),
        Some(index) if interp.current().commands[index].outputs[0] == output => {
            let earlier = &interp.current().commands[index];
            if earlier.lines != command.lines {
                let place = earlier.origin.sites().next().map(|site| format!("{}:{}", site.source.path, site.line));
                let error = Diagnostic::error(format!("The output {output} already has a custom command."));
                return Err(error.hint(format!("it was added at {}", place.unwrap_or_default())).into());
            }
        }
        _ => {
            mark_generated(interp, &command, current);
            let index = interp.current().commands.len();
            interp
                .project_mut()
                .commands_by_output
                .extend(command.outputs.iter().map(|it| ((current, it.clone()), index)));
            interp.current_mut().commands.push(command);
        }
    }
    Ok(())
}

fn add_event(interp: &mut Interpreter, name: &Str, command: CustomCommand, parsed: &Parsed) -> Result {
    let events =
        [("PRE_BUILD", BuildEvent::PreBuild), ("PRE_LINK", BuildEvent::PreLink), ("POST_BUILD", BuildEvent::PostBuild)];
    let event = parsed.in_order().iter().rev().find_map(|(word, _)| events.iter().find(|(name, _)| *word == name));
    let misplaced =
        ["DEPENDS", "DEPFILE", "IMPLICIT_DEPENDS", "JOB_POOL", "MAIN_DEPENDENCY"].into_iter().find(|it| parsed.has(it));
    let problem = match (misplaced, event) {
        (Some(keyword), _) => Some(format!("{keyword} has no meaning with TARGET.")),
        (_, None) => Some("one of PRE_BUILD, PRE_LINK and POST_BUILD should be given.".into()),
        _ => None,
    };
    if let Some(problem) = problem.filter(|problem| interp.policy_or_warn(175, problem)) {
        bail!("In add_custom_command, {problem}");
    }
    let (id, current) = (interp.require_target(name)?, interp.project().current);
    let target = &interp.model().targets[id];
    if target.is_imported || target.directory != current {
        bail!("\"{name}\" is not built in this directory, so commands cannot be added to it here.");
    }
    if matches!(target.kind, TargetKind::ObjectLibrary | TargetKind::InterfaceLibrary) {
        bail!("\"{name}\" has the type {}, which is never linked and so has no build events.", target.kind.name());
    }
    mark_generated(interp, &command, current);
    interp.model_mut().targets[id].events.push((event.map_or(BuildEvent::PostBuild, |(_, event)| *event), command));
    Ok(())
}

pub(crate) fn add_custom_target(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (name, is_in_all, rest) = match arguments {
        [name, all, rest @ ..] if *all == "ALL" => (name, true, rest),
        [name, rest @ ..] => (name, false, rest),
        [] => return Err(usage("add_custom_target(<name> [ALL] ...)")),
    };
    let (command, others) = read(interp, &TARGET_KEYWORDS.parse(rest))?;
    if command.lines.is_empty() && (command.uses_terminal || command.expand_lists || !command.byproducts.is_empty()) {
        bail!("BYPRODUCTS, USES_TERMINAL and COMMAND_EXPAND_LISTS need a COMMAND.");
    }
    let id = targets::create(interp, name, TargetKind::Utility, false, false)?;
    mark_generated(interp, &command, interp.project().current);
    let sources =
        others.iter().filter(|(keyword, _)| *keyword == "SOURCES").map(|(_, source)| path::tidy_slashes(source));
    let target = &mut interp.model_mut().targets[id];
    target.properties.append("SOURCES", &list::join(sources), &command.origin);
    if !is_in_all {
        target.properties.set("EXCLUDE_FROM_ALL", "TRUE", &command.origin);
    }
    target.utility = Some(Box::new(command));
    Ok(())
}
