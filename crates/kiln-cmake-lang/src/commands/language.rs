//! `cmake_language`, as far as it needs no project.

use std::rc::Rc;

use kiln_base::{Str, cat};
use kiln_cmake_base::list;

use crate::call::BLOCK_WORDS;
use crate::syntax::Call;
use crate::{Interpreter, Key, Keywords, Mode, Result, Stop, abort, usage};

pub fn cmake_language(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    match (arguments.first().map_or(&[][..], |mode| mode), arguments.get(1..).unwrap_or_default()) {
        (b"CALL", [command, arguments @ ..]) => {
            check_callable(command)?;
            interp.call(command, arguments)
        }
        (b"EVAL", [keyword, code @ ..]) if *keyword == "CODE" => {
            let place = interp.current_call().map(|call| format!("{}:{}", call.site.source.path, call.site.line));
            interp.run_text(cat!(place.unwrap_or_default(), ":EVAL"), &code.join(&b' '))
        }
        (b"DEFER", options) => defer(interp, options).map_err(Stop::fatal),
        (b"GET_MESSAGE_LOG_LEVEL", [variable]) => {
            interp.set(variable, interp.current_log_level().name());
            Ok(())
        }
        (b"EXIT", [_]) if interp.mode != Mode::Script => {
            abort!("cmake_language(EXIT) works only in a script run by -P.")
        }
        (b"EXIT", [code]) if let Some(code) = code.parse() => Err(Stop::Exit(code)),
        (b"EXIT", _) => Err(usage("cmake_language(EXIT <integer>)").fatal()),
        _ => Err(usage("cmake_language(CALL | EVAL CODE | DEFER | GET_MESSAGE_LOG_LEVEL | EXIT | TRACE ...)").fatal()),
    }
}

fn check_callable(command: &Str) -> Result {
    if BLOCK_WORDS.iter().any(|word| command.eq_ignore_ascii_case(word.as_bytes())) {
        abort!("{command}() opens or closes a block, so cmake_language cannot call it.");
    }
    Ok(())
}

fn defer(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const ACTIONS: [&str; 4] = ["CALL", "GET_CALL_IDS", "GET_CALL", "CANCEL_CALL"];
    let form = || usage("cmake_language(DEFER [DIRECTORY <dir>] CALL | GET_CALL_IDS | GET_CALL | CANCEL_CALL ...)");
    let split = arguments.iter().position(|word| ACTIONS.iter().any(|action| word == action)).ok_or_else(form)?;
    let options =
        Keywords { flags: "", single: "DIRECTORY ID ID_VAR", multi: "" }.parse_strictly(&arguments[..split])?;
    let is_repeated = ["DIRECTORY", "ID", "ID_VAR"].iter().any(|option| options.groups(option).count() > 1);
    let is_misplaced = arguments[split] != "CALL" && (options.has("ID") || options.has("ID_VAR"));
    if is_repeated || is_misplaced || options.in_order().iter().any(|(_, values)| values[0].is_empty()) {
        return Err(form());
    }
    let is_id = |word: &Str| word.first().is_some_and(|first| !first.is_ascii_uppercase());
    let wanted = interp.source_path(options.one("DIRECTORY").map_or(&b"."[..], |directory| directory));
    let index = interp.directories.iter().rposition(|it| it.source_dir == wanted || it.binary_dir == wanted);
    let Some((index, mut queue)) = index.and_then(|index| Some((index, interp.directories[index].deferred.clone()?)))
    else {
        abort!("Calls can be deferred only to a project directory that is being processed, and {wanted} is not one.");
    };
    match (&*arguments[split], &arguments[split + 1..]) {
        (b"CALL", [command, ..]) if command.eq_ignore_ascii_case(b"return") => abort!("return() cannot be deferred."),
        (b"CALL", [command, ..]) => {
            check_callable(command)?;
            let id = match options.one("ID") {
                Some(id) if !is_id(id) => {
                    abort!("An id cannot be empty or start with A-Z.")
                }
                Some(id) => id.clone(),
                None => cat!("__", interp.deferred_count.to_string()),
            };
            interp.deferred_count += usize::from(!options.has("ID"));
            queue.push_back((id.clone(), deferred_call(interp, command, split + 3)?));
            if let Some(variable) = options.one("ID_VAR") {
                interp.set(variable, id);
            }
        }
        (b"GET_CALL_IDS", [variable]) => interp.set(variable, list::join(queue.iter().map(|(id, _)| id))),
        (b"GET_CALL", [wanted, variable]) if is_id(wanted) => {
            let call = queue.iter().find(|(id, _)| id == wanted).map(|(_, call)| call);
            let words = call.map(|call| [call.name.text()].into_iter().chain(call.raw_arguments().map(Str::as_bytes)));
            interp.set(variable, list::join(words.into_iter().flatten()));
        }
        (b"CANCEL_CALL", ids) if !ids.iter().any(|id| !id.is_empty() && !is_id(id)) => {
            queue.retain(|(id, _)| !ids.contains(id))
        }
        _ => return Err(form()),
    }
    interp.directories[index].deferred = Some(queue);
    Ok(())
}

/// The current call from its argument number `first` on, unexpanded, as a call of `command`.
fn deferred_call(interp: &Interpreter, command: &Str, first: usize) -> Result<Rc<Call>> {
    let Some(call) = interp.current_call() else { abort!("DEFER cannot be reached through cmake_language(CALL).") };
    let (mut rest, mut seen) = (&call.arguments[..], 0);
    while seen < first
        && let Some(argument) = rest.split_off_first()
    {
        interp.expand(argument, |_| seen += 1)?;
    }
    if seen > first {
        abort!("The deferred command's arguments must be written out, not come from the list that names it.");
    }
    Ok(Rc::new(Call { name: command.to_lower().intern(), arguments: rest.to_vec(), site: call.site.clone() }))
}
