//! `message`.

use kiln_base::{ByteSlice, Str, cat, join};
use kiln_cmake_base::{Category, Diagnostic, truth};

use crate::{Interpreter, LogLevel, Result, Stop, name, usage};

pub(super) fn message(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [mode, rest @ ..] = arguments else { return Err(usage("message([<mode>] <text>...)")) };
    let level = match &**mode {
        b"FATAL_ERROR" | b"SEND_ERROR" | b"CONFIGURE_LOG" => LogLevel::Error,
        b"WARNING" | b"AUTHOR_WARNING" | b"DEPRECATION" => LogLevel::Warning,
        b"STATUS" | b"CHECK_START" | b"CHECK_PASS" | b"CHECK_FAIL" => LogLevel::Status,
        b"VERBOSE" => LogLevel::Verbose,
        b"DEBUG" => LogLevel::Debug,
        b"TRACE" => LogLevel::Trace,
        _ => LogLevel::Notice,
    };
    if level > interp.current_log_level() {
        return Ok(());
    }
    let text = Str::from(if level == LogLevel::Notice && *mode != "NOTICE" { arguments } else { rest }.concat());
    match &**mode {
        b"FATAL_ERROR" => return Err(Stop::from(Diagnostic::error(text)).fatal()),
        b"SEND_ERROR" => interp.report(Diagnostic::error(text)),
        b"WARNING" => interp.report(Diagnostic::warning(text)),
        b"AUTHOR_WARNING" => interp.warn(text),
        b"DEPRECATION" => return deprecation(interp, Diagnostic::of(Category::Deprecated, text)),
        b"CONFIGURE_LOG" => interp.log_event("message-v1", &Interpreter::log_block("message", &text, 4)),
        b"CHECK_START" => {
            interp.status(indented(interp, &text));
            interp.pending_checks.push(text);
        }
        b"CHECK_PASS" | b"CHECK_FAIL" => match interp.pending_checks.pop() {
            Some(check) => interp.status(indented(interp, &cat!(check, " - ", text))),
            None => interp.warn(format!("{mode} has no CHECK_START to answer.")),
        },
        _ if level == LogLevel::Notice => interp.print_error(&cat!(indented(interp, &text), "\n")),
        _ => interp.status(indented(interp, &text)),
    }
    Ok(())
}

/// Reports a deprecation as the variables before CMP0218 ask.
pub(super) fn deprecation(interp: &Interpreter, diagnostic: Diagnostic) -> Result {
    if !interp.policies().is_new(218) {
        if interp.is_on("CMAKE_ERROR_DEPRECATED") {
            return Err(Stop::from(Diagnostic::error(diagnostic.message)).fatal());
        }
        if interp.get("CMAKE_WARN_DEPRECATED").is_some_and(|value| !value.is_empty() && !truth::is_on(value)) {
            return Ok(());
        }
    }
    interp.report(diagnostic);
    Ok(())
}

/// The text with the current context and indentation before each line.
fn indented(interp: &Interpreter, text: &Str) -> Str {
    let mut margin = Str::from(interp.list(name!("CMAKE_MESSAGE_INDENT")).concat());
    if interp.show_context || interp.is_on(name!("CMAKE_MESSAGE_CONTEXT_SHOW")) {
        let context = join(interp.list("CMAKE_MESSAGE_CONTEXT"), ".");
        if !context.is_empty() {
            margin = cat!("[", context, "] ", margin);
        }
    }
    cat!(margin, text.replace("\n", cat!("\n", margin)))
}
