//! From a finished model to a build.

use kiln_base::{Str, path};
use kiln_cmake_lang::{Interpreter, Result, bail};
use kiln_cmake_project::ProjectAccess;

use crate::cache_file;

/// Moves into the model what the generator needs of the interpreter.
fn freeze(interp: &mut Interpreter) {
    let variables = interp.variables.take_history();
    let cache = interp.cache.iter().map(|(name, entry)| (name.into(), entry.value.clone())).collect();
    let (mut inputs, outputs) = (std::mem::take(&mut interp.inputs), std::mem::take(&mut interp.outputs));
    let model = interp.model_mut();
    for directory in model.directories.iter() {
        let extra =
            directory.properties.get("CMAKE_CONFIGURE_DEPENDS").into_iter().flat_map(kiln_cmake_base::list::split);
        inputs.extend(extra.map(|file| path::absolute(&directory.source_dir, &file)));
    }
    (model.variables, model.cache) = (variables, cache);
    if !model.is_try_compile {
        // A file that a script wrote, used and removed must not make every build configure again.
        let is_lasting =
            |file: &Str| path::strip_directory(file, &model.root().binary_dir).is_none() || file.as_path().exists();
        let [inputs, outputs] = [inputs, outputs].map(|files| files.into_iter().filter(is_lasting).collect());
        (model.configure_inputs, model.configure_outputs) = (inputs, outputs);
    }
}

/// Writes the cache, the manifest and the files that go with it.
pub(crate) fn write_build(interp: &mut Interpreter, _is_during_build: bool) -> Result {
    freeze(interp);
    cache_file::write(&interp.model().root().binary_dir, &interp.cache)?;
    bail!("kiln cannot generate a build yet.")
}

pub(crate) struct Built {
    pub succeeded: bool,
    pub output: Vec<u8>,
    /// The file of the target that was asked for.
    pub artifact: Option<Str>,
}

/// Builds the project of a check, with no manifest on disk.
pub(crate) fn build_in_memory(interp: &mut Interpreter, _target: Option<&Str>) -> Result<Built> {
    freeze(interp);
    bail!("kiln cannot generate a build yet.")
}
