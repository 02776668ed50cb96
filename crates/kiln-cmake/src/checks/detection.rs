//! Remembering the commands with which CMake's own modules identify compilers and linkers.

use std::process::Command;

use kiln_base::{Str, cat, path};
use kiln_cmake_lang::{FileScope, Interpreter, Result};
use kiln_cmake_project::ProjectAccess;
use kiln_os::{confined, environment};
use kiln_probe::{File, Foresight, Keep, Question};

use super::probing;
use crate::session::Session;

/// How the names of those modules start. A project's own commands are never remembered.
const MODULES: [&str; 4] = ["CMakeDetermine", "Internal/CMakeDetermineLinkerId", "Compiler/", "Platform/Linker/"];

pub(crate) fn execute_process(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    kiln_cmake_script::execute_process_with(interp, arguments, recall)
}

fn recall(interp: &mut Interpreter, command: &Command, is_merged: bool) -> Option<(i32, [Vec<u8>; 2])> {
    let (file, root) = (interp.file_stack().pop()?, Session::current().module_root?);
    let module = path::strip_directory(&file, &path::join(&root, b"Modules"))?;
    let is_detection = MODULES.iter().any(|start| module.starts_with(start.as_bytes()));
    if !is_detection || !probing::is_enabled() || command.get_envs().len() > 0 {
        return None;
    }
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words: Vec<Vec<u8>> = words.map(|word| word.as_encoded_bytes().into()).collect();
    let here = environment::working_directory();
    let directory = command.get_current_dir().map_or(here, |given| Str::from(given.to_path_buf()));
    if !path::is_absolute(&words[0]) || !path::is_absolute(&directory) {
        return None;
    }
    // A compiler is identified in a directory that is made for the purpose.
    let is_own = path::parent(&directory) == &*interp.value("CMAKE_PLATFORM_INFO_DIR");
    let was_scout = probing::is_scout();
    let list = || if was_scout { Ok(probing::unwritten(&directory)) } else { File::list(directory.as_path()) };
    let files = is_own.then(list).transpose().ok()?;
    let mut question = Question::new(&directory, files, vec![words]);
    (question.merges_streams, question.keep) = (is_merged, if is_own { Keep::All } else { Keep::Nothing });
    let next_language = interp.project().next_language.clone().filter(|_| is_own);
    let foresight = probing::ask(interp, &question, next_language.is_some());
    if is_own && probing::is_scout() {
        // What a compiler says of itself cannot be guessed, but the next language's compiler can be asked meanwhile.
        _ = next_language.filter(|_| !was_scout).map(|language| begin_language(interp, &language));
        confined::exit();
    }
    let Foresight::Answered(mut answer) = foresight else { return None };
    answer.outcomes.pop().map(|outcome| (outcome.code, [outcome.stdout, outcome.stderr]))
}

/// In a scout: skips the rest of this language's detection, but for its effect on the environment.
fn begin_language(interp: &mut Interpreter, language: &Str) -> Result {
    if interp.value("lang") == "C" && !interp.policies().is_new(132) {
        environment::set(b"CC", Some(&interp.value("CMAKE_C_COMPILER")))?;
    }
    let module = interp.find_module(&cat!("CMakeDetermine", language, "Compiler.cmake"))?;
    module.map_or(Ok(()), |module| interp.run_file(&module, FileScope::SHARED))
}
