//! `cmake -P`.

use kiln_base::{Str, path};
use kiln_cmake_lang::{Cache, FileScope, Interpreter, Mode, Result};

use crate::options::Options;
use crate::session::Session;
use crate::settings;

/// An interpreter with all that a script may use, for the tools that read scripts of their own.
pub fn interpreter(directory: &Str) -> Result<Interpreter> {
    Ok(Session::for_script(&Options::default())?.interpreter(Mode::Script, directory, directory, Cache::default()))
}

pub(crate) fn run(file: &Str, options: &Options, arguments: &[Str]) -> Result {
    let (session, here) = (Session::for_script(options)?, kiln_os::environment::working_directory());
    let (file, mut cache) = (path::absolute(&here, file), Cache::default());
    settings::apply(&session, &options.settings, &mut cache, [&here, &here], &mut Default::default())?;
    let mut interp = session.interpreter(Mode::Script, &here, &here, cache);
    interp.set("CMAKE_SCRIPT_MODE_FILE", &file);
    interp.set("CMAKE_ARGC", Str::display(arguments.len() + 1));
    for (index, argument) in [&session.tool("cmake")].into_iter().chain(arguments).enumerate() {
        interp.set(&format!("CMAKE_ARGV{index}"), argument);
    }
    interp.observer = options.observing.observer()?;
    let result = interp.run_file(&file, FileScope::SHARED);
    let result = settings::finish(&interp, result);
    interp.observer = None;
    // The process is about to end, which frees everything at once.
    std::mem::forget(interp);
    result
}
