//! From a finished model to a build.

use kiln_base::{Str, path};
use kiln_cmake_gen::Generator;
use kiln_cmake_install::Scripts;
use kiln_cmake_lang::{Interpreter, Result, Stop};
use kiln_cmake_model::Model;
use kiln_cmake_project::ProjectAccess;
use kiln_ninja::{Direct, Tidy};

use crate::cache_file;

/// Applies `CMAKE_INCLUDE_CURRENT_DIR_IN_INTERFACE`, which counts as it stood at the end of each directory.
fn add_current_directories(model: &mut Model) {
    for id in model.directories.ids() {
        if model
            .variable(id, "CMAKE_INCLUDE_CURRENT_DIR_IN_INTERFACE")
            .is_some_and(|it| kiln_cmake_base::truth::is_on(it))
        {
            let directory = &model.directories[id];
            let entry = kiln_base::cat!("$<BUILD_INTERFACE:", directory.binary_dir, ";", directory.source_dir, ">");
            for &target in &directory.targets {
                model.targets[target].properties.append("INTERFACE_INCLUDE_DIRECTORIES", &entry, &directory.origin);
            }
        }
    }
}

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
    add_current_directories(model);
    if !model.is_try_compile {
        // A file that a script wrote, used and removed must not make every build configure again.
        let is_lasting =
            |file: &Str| path::strip_directory(file, &model.root().binary_dir).is_none() || file.as_path().exists();
        let [inputs, outputs] = [inputs, outputs].map(|files| files.into_iter().filter(is_lasting).collect());
        (model.configure_inputs, model.configure_outputs) = (inputs, outputs);
    }
}

/// Reports what the generator found wrong, and fails if any of it was an error.
fn report(interp: &Interpreter, generator: &Generator) -> Result {
    generator.take_diagnostics().into_iter().for_each(|diagnostic| interp.report(diagnostic));
    if interp.error_count() > 0 { Err(Stop::Aborted) } else { Ok(()) }
}

/// Writes all but the manifest, unless there were errors.
fn write_rest(interp: &Interpreter, generator: &Generator, files: &kiln_cmake_gen::SideFiles) -> Result {
    let mut scripts = Scripts::new(interp.model(), generator);
    scripts.diagnostics.drain(..).for_each(|diagnostic| interp.report(diagnostic));
    report(interp, generator)?;
    files.write()?;
    scripts.write()?;
    Ok(cache_file::write(&interp.model().root().binary_dir, &interp.cache)?)
}

/// Writes the files that go with the manifest, then the cache, and last the manifest, which must be the newest.
pub(crate) fn write_build(interp: &mut Interpreter, is_during_build: bool) -> Result {
    interp.model_mut().glob_check = kiln_cmake_script::write_glob_checks(interp)?;
    freeze(interp);
    let (generator, binary_dir) = (Generator::new(interp.model()), &interp.model().root().binary_dir);
    let manifest = path::join(binary_dir, b"build.ninja");
    let mut outcome = Ok(());
    // The old manifest is replaced last, and only if all else went well.
    let written = kiln_graph::Manifest::stream(manifest.as_path(), |emit| {
        let files = generator.generate_into(|fragment| emit(&fragment))?;
        outcome = write_rest(interp, &generator, &files);
        if outcome.is_ok() { Ok(()) } else { Err(std::io::ErrorKind::Other.into()) }
    });
    outcome?;
    written?;
    // It must be no older than the cache, or the first build would configure again.
    kiln_os::files::touch(manifest.as_path(), false)?;
    // The process is about to end, which frees everything at once.
    std::mem::forget(generator);
    // A logged time would make the new manifest look stale. Reading the graph back is otherwise left to the first build.
    if !is_during_build && kiln_ninja::has_built(binary_dir.as_path(), "build.ninja") {
        kiln_ninja::after_generating(
            binary_dir.as_path(),
            &Tidy { restat: &["build.ninja".into()], clean_dead: false },
        )?;
    }
    Ok(())
}

pub(crate) struct Built {
    pub succeeded: bool,
    pub output: Vec<u8>,
    /// The file of the target that was asked for.
    pub artifact: Option<Str>,
}

/// Builds the project of a check, with no manifest on disk. `shortcut` may build the target's file without the engine.
pub(crate) fn build_in_memory(
    interp: &mut Interpreter,
    target: Option<&Str>,
    shortcut: impl FnOnce(&kiln_graph::Manifest, &Str) -> Option<kiln_ninja::Transcript>,
) -> Result<Built> {
    freeze(interp);
    let (model, generator) = (interp.model(), Generator::new(interp.model()));
    let generated = generator.generate();
    report(interp, &generator)?;
    generated.write_files()?;
    let goals = Vec::from_iter(target.map(Str::as_bytes));
    let id = target.and_then(|name| model.find_target(Model::root_id(), name));
    let artifact = id.filter(|&id| model.targets[id].kind.compiles_sources()).map(|id| generator.artifact(id).path());
    let built = match artifact.as_ref().and_then(|artifact| shortcut(&generated.graph, artifact)) {
        Some(built) => built,
        None => kiln_ninja::build_in_memory(&generated.graph, model.root().binary_dir.as_path(), &goals, &Direct)?,
    };
    Ok(Built { succeeded: built.succeeded, output: built.output, artifact })
}
