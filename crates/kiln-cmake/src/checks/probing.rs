//! The configure's one [`Prober`], and how an interpreter carries on once it finds itself in a scout.

use std::cell::RefCell;
use std::process::Command;

use kiln_base::{Str, cat};
use kiln_cmake_lang::{Builtin, Interpreter, Result};
use kiln_cmake_project::ProjectAccess;
use kiln_probe::{File, Foresight, Prober, Question};

use crate::session::Session;

/// The argument with which `cmake` becomes the service that runs checks.
pub(crate) const SERVE: &str = "--kiln-serve-checks";

thread_local!(static PROBER: RefCell<Option<Prober>> = const { RefCell::new(None) });

thread_local! {
    /// The path and content of each file that a scout would have written.
    static UNWRITTEN: RefCell<kiln_base::IndexMap<Str, Vec<u8>>> = RefCell::default();
}

/// A scout cannot change anything. These commands would end it with an error for trying.
const FORGIVING: &[(&str, Builtin)] = &[("configure_file", |_, _| Ok(())), ("file", forgiving_file)];

fn forgiving_file(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    match arguments {
        [mode, file, text @ ..] if *mode == "WRITE" => {
            _ = UNWRITTEN.with_borrow_mut(|files| files.insert(file.clone(), text.concat()))
        }
        [mode, directory] if *mode == "MAKE_DIRECTORY" => {
            _ = UNWRITTEN.with_borrow_mut(|files| files.insert(cat!(directory, "/"), Vec::new()))
        }
        _ => _ = kiln_cmake_script::file(interp, arguments),
    }
    Ok(())
}

/// The files that a scout would have written in a directory since its last question.
pub(super) fn unwritten(directory: &[u8]) -> Vec<File> {
    let inside = |(file, content): (&Str, &Vec<u8>)| {
        Some(File {
            name: file.strip_prefix(directory)?.strip_prefix(b"/").filter(|name| !name.is_empty())?.into(),
            content: content.clone(),
            is_executable: false,
        })
    };
    let mut files: Vec<File> = UNWRITTEN.take().iter().filter_map(inside).collect();
    files.sort();
    files
}

/// Checks are remembered and run ahead while `evaluate` runs. No scout gets past its end.
pub(crate) fn with_prober<T>(session: &Session, evaluate: impl FnOnce() -> T) -> T {
    let mut service = Command::new(session.tool("cmake").as_path());
    service.arg(SERVE);
    // Whoever keeps a check's directory expects to find in it all that was built.
    PROBER.set(if session.keep_checks { None } else { Prober::new(service) });
    let result = evaluate();
    PROBER.take().into_iter().for_each(Prober::finish);
    result
}

pub(super) fn is_enabled() -> bool {
    PROBER.with_borrow(Option::is_some)
}

pub(super) fn is_scout() -> bool {
    PROBER.with_borrow(|prober| prober.as_ref().is_some_and(Prober::is_scout))
}

pub(super) fn ask(interp: &mut Interpreter, question: &Question, may_guess: bool) -> Foresight {
    let (was_scout, may_guess) = (is_scout(), may_guess && !interp.model().is_try_compile);
    let foresight = PROBER.with_borrow_mut(|prober| Some(prober.as_mut()?.ask(question, may_guess)));
    if is_scout() && !was_scout {
        interp.define_builtins(FORGIVING);
    }
    foresight.unwrap_or(Foresight::Declined)
}
