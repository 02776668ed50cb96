//! Configuring and building the project of one check.

use std::hash::BuildHasher;
use std::path::PathBuf;

use kiln_base::{HashMap, Str, cat, path};
use kiln_cmake_lang::{Cache, CacheKind, Interpreter, Mode, Result, abort, bail};
use kiln_cmake_project::{ProjectAccess, run_top_directory};

use super::request::{Request, Source, Subject};
use super::{probing, remembered, source_project};
use crate::generator_choice::GeneratorChoice;
use crate::session::Session;
use crate::settings::{self, Setting};
use crate::{configure, generate};

/// What a check must know of the platform, beyond what the compiler's own file says.
const PLATFORM_VARIABLES: &str =
    "CMAKE_CUDA_ARCHITECTURES CMAKE_CUDA_RUNTIME_LIBRARY CMAKE_CXX_COMPILER_CLANG_SCAN_DEPS
    CMAKE_CXX_STDLIB_MODULES_JSON CMAKE_ENABLE_EXPORTS CMAKE_EXECUTABLE_ENABLE_EXPORTS CMAKE_HIP_ARCHITECTURES
    CMAKE_HIP_PLATFORM CMAKE_HIP_RUNTIME_LIBRARY CMAKE_LINKER_TYPE CMAKE_LINK_SEARCH_END_STATIC
    CMAKE_LINK_SEARCH_START_STATIC CMAKE_MSVC_DEBUG_INFORMATION_FORMAT CMAKE_MSVC_RUNTIME_LIBRARY
    CMAKE_OSX_ARCHITECTURES CMAKE_OSX_DEPLOYMENT_TARGET CMAKE_OSX_SYSROOT CMAKE_POSITION_INDEPENDENT_CODE
    CMAKE_SHARED_LIBRARY_ENABLE_EXPORTS CMAKE_SYSROOT CMAKE_SYSROOT_COMPILE CMAKE_SYSROOT_LINK";
/// The same for each language, after `CMAKE_<LANG>_`.
const LANGUAGE_VARIABLES: [&str; 4] =
    ["COMPILER_EXTERNAL_TOOLCHAIN", "COMPILER_TARGET", "LINK_PIE_SUPPORTED", "LINK_NO_PIE_SUPPORTED"];

pub(super) struct Outcome {
    pub succeeded: bool,
    pub output: Str,
    /// What a check of sources built. It lasts as long as this outcome.
    pub artifact: Option<Str>,
    _directory: CheckDirectory,
}

struct CheckDirectory {
    path: Str,
    is_temporary: bool,
}

impl CheckDirectory {
    fn create(interp: &Interpreter, request: &Request, keep: bool) -> Result<CheckDirectory> {
        let is_project = matches!(request.subject, Subject::Project { .. });
        let path: PathBuf = match request.binary_dir {
            Some(directory) if path::normalize(directory) == interp.model().root().binary_dir && is_project => {
                bail!("A check cannot be built in the project's own build directory.")
            }
            Some(directory) if is_project => path::normalize(directory).as_path().into(),
            Some(directory) => path::absolute(directory, b"CMakeFiles/CMakeTmp").as_path().into(),
            None => {
                let scratch = path::join(&interp.model().root().binary_dir, b"CMakeFiles/CMakeScratch");
                fs_err::create_dir_all(scratch.as_path())?;
                tempfile::Builder::new().prefix("TryCompile-").tempdir_in(scratch.as_path())?.keep()
            }
        };
        fs_err::create_dir_all(&path)?;
        Ok(CheckDirectory { path: path.into(), is_temporary: !keep && !is_project })
    }
}

impl Drop for CheckDirectory {
    fn drop(&mut self) {
        if self.is_temporary {
            let _ = std::fs::remove_dir_all(self.path.as_path());
        }
    }
}

pub(super) fn build(outer: &mut Interpreter, request: &Request) -> Result<Outcome> {
    let session = Session::current();
    let directory = CheckDirectory::create(outer, request, session.keep_checks)?;
    let source_dir = match request.subject {
        Subject::Project { source_dir, .. } => outer.source_path(source_dir),
        Subject::Sources(_) => directory.path.clone(),
    };
    let mut cache = initial_cache(outer, request, &session, [&source_dir, &directory.path])?;
    configure::describe_build(&mut cache, &session, &source_dir, &directory.path, GeneratorChoice::Ninja);
    let mut inner = session.interpreter(Mode::Project, &source_dir, &directory.path, cache);
    inner.is_quiet = true;
    inner.set_warning_levels(*outer.warning_levels());
    inner.project_mut().facts_dir = outer.project().facts_dir.clone();
    inner.model_mut().is_try_compile = true;

    let (target, result) = match &request.subject {
        Subject::Project { target, .. } => (target.cloned(), run_top_directory(&mut inner)),
        Subject::Sources(sources) => {
            let name = Str::from(format!(
                "cmTC_{:05x}",
                HashMap::<(), ()>::default().hasher().hash_one(request.variable) % 0x10_0000
            ));
            let files = write_sources(outer, sources, &directory.path)?;
            if probing::is_scout() {
                inner.model_mut().generated.extend(files.iter().cloned());
            }
            source_project::declare(&mut inner, outer, &request.options, &name, &files)?;
            kiln_cmake_project::end_directory(&mut inner);
            (Some(name), Ok(()))
        }
    };
    let built = settings::finish(&inner, result).and_then(|()| {
        let built = generate::build_in_memory(&mut inner, target.as_ref(), |manifest, artifact| {
            remembered::build(outer, request, &directory.path, manifest, artifact)
        });
        built.map_err(|stop| settings::finish(&inner, Err(stop)).err().unwrap_or(kiln_cmake_lang::Stop::Aborted))
    });
    let Ok(built) = built else { abort!("The project of this check could not be configured.") };
    let output = cat!(
        "Change Dir: '",
        directory.path,
        "'\n\nRun Build Command(s): ",
        session.tool("ninja"),
        " -v ",
        target.unwrap_or("all".into()),
        "\n",
        built.output,
        "\n"
    );
    if session.keep_checks {
        outer.status(cat!("The check for ", request.variable, " was built in ", directory.path));
    }
    Ok(Outcome { succeeded: built.succeeded, output, artifact: built.artifact, _directory: directory })
}

fn write_sources(outer: &mut Interpreter, sources: &[Source], directory: &Str) -> Result<Vec<Str>> {
    let write = |source: &Source| match source {
        Source::Existing(file) => {
            if path::strip_directory(file, directory).is_none() {
                outer.inputs.insert(file.clone());
            }
            Ok(file.clone())
        }
        Source::Written(name, content) => {
            let file = path::join(directory, name);
            if !probing::is_scout() {
                fs_err::write(file.as_path(), content)?;
            }
            Ok(file)
        }
    };
    sources.iter().map(write).collect()
}

fn initial_cache(outer: &Interpreter, request: &Request, session: &Session, directories: [&Str; 2]) -> Result<Cache> {
    let mut cache = Cache::default();
    if let Some(configuration) = outer.get("CMAKE_TRY_COMPILE_CONFIGURATION").filter(|it| !it.is_empty()) {
        cache.set("CMAKE_BUILD_TYPE", configuration, CacheKind::String, Str::EMPTY);
    }
    let (flags, mut settings) = (request.options.many("CMAKE_FLAGS"), Vec::new());
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let value =
            if flag.len() == 2 { flags.next().cloned().unwrap_or_default() } else { flag.slice(flag.len().min(2)..) };
        match flag.get(..2) {
            Some(b"-D") => settings.push(Setting::define(&value)?),
            Some(b"-U") => settings.push(Setting::Remove(value)),
            Some(b"-C") => settings.push(Setting::Preload(value)),
            _ => {}
        }
    }
    settings::apply(session, &settings, &mut cache, directories, &mut Default::default())?;

    let is_project = matches!(request.subject, Subject::Project { .. });
    let mut names: Vec<Str> = vec!["CMAKE_MAXIMUM_RECURSION_DEPTH".into()];
    if !outer.is_on("CMAKE_TRY_COMPILE_NO_PLATFORM_VARIABLES") && (!is_project || outer.policies().is_new(137)) {
        names.extend(PLATFORM_VARIABLES.split_ascii_whitespace().map(Str::from_static));
        for language in outer.model().languages.keys() {
            let linkers = outer.list("CMAKE_LINKER_TYPE").into_iter().map(|linker| cat!("USING_LINKER_", linker));
            names.extend(
                LANGUAGE_VARIABLES
                    .map(Str::from_static)
                    .into_iter()
                    .chain(linkers)
                    .map(|it| cat!("CMAKE_", language, "_", it)),
            );
        }
        names.extend(outer.list("CMAKE_TRY_COMPILE_PLATFORM_VARIABLES"));
    }
    if is_project && outer.model().properties.is_on("PROPAGATE_TOP_LEVEL_INCLUDES_TO_TRY_COMPILE") {
        names.push("CMAKE_PROJECT_TOP_LEVEL_INCLUDES".into());
    }
    for (name, value) in names.iter().filter_map(|name| Some((name, outer.get(name)?))) {
        cache.set(name, value, CacheKind::Uninitialized, Str::EMPTY);
    }
    Ok(cache)
}
