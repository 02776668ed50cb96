//! Configuring a project: from the command line and the old cache to a model and a new cache.

use std::time::Instant;

use kiln_base::{Str, cat, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{CMAKE_VERSION, Category, Diagnostic};
use kiln_cmake_lang::{Cache, CacheKind, Interpreter, Mode, Result, Stop, bail};
use kiln_cmake_project::{ProjectAccess, run_top_directory};
use kiln_cmake_record::Origin;
use kiln_os::environment;

use crate::generator_choice::{self, GeneratorChoice};
use crate::options::{Listing, Options};
use crate::provenance::Recorder;
use crate::session::{Session, TOOLS};
use crate::settings::{self, Setting};
use crate::{cache_file, generate};

/// Entries that a new cache takes from the environment variable of the same name.
const FROM_ENVIRONMENT: [(&str, CacheKind); 7] = [
    ("CMAKE_BUILD_TYPE", CacheKind::String),
    ("CMAKE_CROSSCOMPILING_EMULATOR", CacheKind::String),
    ("CMAKE_DISABLE_PRECOMPILE_HEADERS", CacheKind::Bool),
    ("CMAKE_INTERMEDIATE_DIR_STRATEGY", CacheKind::String),
    ("CMAKE_POLICY_VERSION_MINIMUM", CacheKind::String),
    ("CMAKE_TEST_LAUNCHER", CacheKind::String),
    ("CMAKE_TOOLCHAIN_FILE", CacheKind::FilePath),
];

struct Directories {
    source: Str,
    binary: Str,
}

pub(crate) fn run(options: &Options) -> Result {
    let directories = Directories::choose(options)?;
    if options.only_view {
        return list_cache(&cache_file::read(&directories.binary)?.unwrap_or_default(), options.listing.as_ref());
    }
    let mut cache = if options.is_fresh { None } else { cache_file::read(&directories.binary)? }.unwrap_or_default();
    directories.check(&cache, options)?;
    let generator = GeneratorChoice::choose(options.generator.as_ref(), &cache)?;
    if options.is_fresh {
        directories.forget()?;
    }
    let session = Session::for_project(options, &directories.binary)?;
    let is_new = cache.entry("CMAKE_HOME_DIRECTORY").is_none();
    let mut recorder = if is_new { Recorder::default() } else { Recorder::continuing(&directories.binary) };
    let preloads = [&directories.source, &directories.binary].map(|directory| path::join(directory, b"PreLoad.cmake"));
    let preloads: Vec<_> = preloads.into_iter().filter(|file| file.as_path().exists()).map(Setting::Preload).collect();
    settings::apply(
        &session,
        options.settings.iter().chain(&preloads),
        &mut cache,
        [&directories.source, &directories.binary],
        &mut recorder,
    )?;
    for (name, kind) in FROM_ENVIRONMENT.into_iter().filter(|_| is_new) {
        if let Some(value) = environment::get(name).filter(|value| !value.is_empty() && cache.entry(name).is_none()) {
            recorder.set(name.as_bytes(), &value, Origin::Environment);
            cache.set(name, value, kind, "Taken from the environment");
        }
    }

    let started = Instant::now();
    let (mut interp, mut result) = evaluate(&session, options, &directories, generator, cache);
    if !interp.project().changed_compilers.is_empty() {
        let cache = restart_cache(&interp, &directories)?;
        (interp, result) = evaluate(&session, options, &directories, generator, cache);
    }
    interp.observer = None;
    write_log(&interp, &directories.binary)?;
    let result = match result {
        Ok(()) => {
            interp.status(format!("Configuring done ({:.1}s)", started.elapsed().as_secs_f64()));
            generate_build(&mut interp, options, &session, generator)
        }
        Err(stop) => {
            interp.status("Configuring incomplete, errors occurred!");
            Err(stop)
        }
    };
    if result.is_ok() || save_after_failure(&interp, options, &directories.binary)? {
        recorder.finish(&mut interp)?;
    }
    list_cache(&interp.cache, options.listing.as_ref())?;
    // The process is about to end, which frees everything at once.
    std::mem::forget(interp);
    result
}

impl Directories {
    fn choose(options: &Options) -> Result<Directories> {
        let here = environment::working_directory();
        let absolute = |directory: &Option<Str>| directory.as_ref().map(|directory| path::absolute(&here, directory));
        let (mut source, mut binary) = (absolute(&options.source_dir), absolute(&options.binary_dir));
        let home_of = |binary: &Str| -> Result<Option<Str>> {
            Ok(cache_file::read(binary)?.and_then(|it| it.get("CMAKE_HOME_DIRECTORY").cloned()))
        };
        if let Some(mut given) = absolute(&options.path) {
            if given.as_path().is_file() {
                given = path::parent(&given).into();
            }
            match home_of(&given)?.filter(|_| binary.is_none()) {
                Some(home) => (source, binary) = (source.or(Some(home)), Some(given)),
                None if source.is_none() || given.as_path().join("CMakeLists.txt").exists() => source = Some(given),
                None if binary.is_none() => binary = Some(given),
                None => crate::print_diagnostic(&Diagnostic::warning(format!("Ignoring the extra path \"{given}\"."))),
            }
        }
        let binary = binary.unwrap_or_else(|| here.clone());
        let source = match source {
            Some(source) => source,
            None => home_of(&binary)?.unwrap_or(here),
        };
        Ok(Directories { source, binary })
    }

    fn check(&self, cache: &Cache, options: &Options) -> Result {
        let list_file = list_file_name(options, cache);
        if !self.source.as_path().is_dir() {
            bail!("The source directory \"{}\" does not exist.", self.source);
        }
        if !path::join(&self.source, &list_file).as_path().is_file() {
            let error = Diagnostic::error(format!("The source directory \"{}\" has no {list_file}.", self.source));
            return Err(error.hint("name the project's top directory with -S").into());
        }
        let is_same = |left: &Str, right: &Str| {
            left == right
                || left
                    .as_path()
                    .canonicalize()
                    .is_ok_and(|left| right.as_path().canonicalize().is_ok_and(|right| left == right))
        };
        for (entry, what, now) in
            [("CMAKE_CACHEFILE_DIR", "in", &self.binary), ("CMAKE_HOME_DIRECTORY", "for the sources in", &self.source)]
        {
            if let Some(then) = cache.get(entry).filter(|then| !is_same(then, now)) {
                let error = Diagnostic::error(format!(
                    "{} was made {what} {then}, not {now}.",
                    cache_file::path_in(&self.binary)
                ));
                return Err(error.hint("add --fresh to start again, or use another build directory").into());
            }
        }
        Ok(())
    }

    /// Removes what earlier runs learned.
    fn forget(&self) -> Result {
        let (cache, files) = (cache_file::path_in(&self.binary), path::join(&self.binary, b"CMakeFiles"));
        if cache.as_path().exists() {
            fs_err::remove_file(cache.as_path())?;
        }
        if files.as_path().exists() {
            fs_err::remove_dir_all(files.as_path())?;
        }
        Ok(())
    }
}

fn list_file_name(options: &Options, cache: &Cache) -> Str {
    options.list_file_name.as_ref().or(cache.get("CMAKE_LIST_FILE_NAME")).cloned().unwrap_or("CMakeLists.txt".into())
}

/// Puts into the cache what every project expects to find there.
pub(crate) fn describe_build(
    cache: &mut Cache,
    session: &Session,
    source_dir: &Str,
    binary_dir: &Str,
    generator: GeneratorChoice,
) {
    let parts = ["CMAKE_CACHE_MAJOR_VERSION", "CMAKE_CACHE_MINOR_VERSION", "CMAKE_CACHE_PATCH_VERSION"];
    let unused =
        ["CMAKE_EXTRA_GENERATOR", "CMAKE_GENERATOR_INSTANCE", "CMAKE_GENERATOR_PLATFORM", "CMAKE_GENERATOR_TOOLSET"];
    let entries = [
        ("CMAKE_HOME_DIRECTORY", source_dir.clone()),
        ("CMAKE_CACHEFILE_DIR", binary_dir.clone()),
        ("CMAKE_GENERATOR", generator.name().into()),
        ("CMAKE_ROOT", session.module_root.clone().unwrap_or_default()),
    ];
    let versions = parts.into_iter().zip(CMAKE_VERSION.split('.').map(Str::from));
    let tools = TOOLS.map(|(name, variable)| (variable, session.tool(name)));
    for (name, value) in entries.into_iter().chain(versions).chain(tools).chain(unused.map(|name| (name, Str::EMPTY))) {
        cache.set(name, value, CacheKind::Internal, Str::EMPTY);
    }
    let redirects = path::join(binary_dir, b"CMakeFiles/pkgRedirects");
    cache.set("CMAKE_FIND_PACKAGE_REDIRECTS_DIR", redirects, CacheKind::Static, "Where find_package() looks first");
    let levels = settings::warning_levels(cache);
    settings::save_warning_levels(cache, &levels);
}

fn evaluate(
    session: &Session,
    options: &Options,
    directories: &Directories,
    generator: GeneratorChoice,
    mut cache: Cache,
) -> (Interpreter, Result) {
    let list_file = list_file_name(options, &cache);
    cache.set("CMAKE_LIST_FILE_NAME", &list_file, CacheKind::Internal, Str::EMPTY);
    describe_build(&mut cache, session, &directories.source, &directories.binary, generator);
    let mut interp = session.interpreter(Mode::Project, &directories.source, &directories.binary, cache);
    interp.project_mut().list_file_name = list_file;
    interp.journal = Some(Box::default());
    if generator == GeneratorChoice::Makefiles {
        // Scripts must write commands for the engine that will run them, not for make.
        interp.set("CMAKE_GENERATOR", GeneratorChoice::Ninja.name());
        interp.set("CMAKE_MAKE_PROGRAM", session.tool("ninja"));
    }
    let result = options.observing.observer().and_then(|observer| {
        interp.observer = observer;
        // Redirects and checks of an earlier run must not be mistaken for this one's.
        for stale in ["pkgRedirects", "CMakeScratch"].map(|name| cat!(directories.binary, "/CMakeFiles/", name)) {
            let _ = std::fs::remove_dir_all(stale.as_path());
            fs_err::create_dir_all(stale.as_path())?;
        }
        crate::checks::probing::with_prober(session, || run_top_directory(&mut interp))
    });
    let result = settings::finish(&interp, result);
    (interp, result)
}

/// The cache to start again with after a compiler changed, since every check was of the old one.
fn restart_cache(interp: &Interpreter, directories: &Directories) -> Result<Cache> {
    let (changed, mut cache) = (&interp.project().changed_compilers, Cache::default());
    let names = kiln_base::join(changed.iter().map(|(name, value)| cat!("\n  ", name, "=", value)), "");
    interp.report(Diagnostic::warning(format!(
        "A compiler has changed, so the cache is emptied and configuring starts again:{names}"
    )));
    for (name, value) in changed {
        cache.set(name, value, CacheKind::Uninitialized, Str::EMPTY);
    }
    fs_err::remove_file(cache_file::path_in(&directories.binary).as_path())?;
    Ok(cache)
}

fn generate_build(
    interp: &mut Interpreter,
    options: &Options,
    session: &Session,
    generator: GeneratorChoice,
) -> Result {
    let started = Instant::now();
    let result = generate::write_build(interp, options.is_during_build);
    settings::finish(interp, result).inspect_err(|_| {
        interp.print_error(b"CMake Generate step failed.  Build files cannot be regenerated correctly.\n")
    })?;
    if generator == GeneratorChoice::Makefiles {
        generator_choice::write_makefiles(interp.model(), &session.tool("ninja"))?;
    }
    interp.status(format!("Generating done ({:.1}s)", started.elapsed().as_secs_f64()));
    warn_of_unused(interp, options);
    if path::join(&interp.model().root().binary_dir, b".cmake/api/v1/query").as_path().exists() {
        interp.report(Diagnostic::warning(
            "kiln does not support the file API, so the query in .cmake/api gets no reply.",
        ));
    }
    interp.status(cat!("Build files have been written to: ", interp.model().root().binary_dir));
    if interp.error_count() > 0 { Err(Stop::Aborted) } else { Ok(()) }
}

fn warn_of_unused(interp: &Interpreter, options: &Options) {
    // The generator reads CMAKE_ variables without leaving a mark.
    let is_unused =
        |name: &&Str| !name.starts_with(b"CMAKE_") && interp.cache.entry(*name).is_some_and(|entry| !entry.used.get());
    let given = options
        .settings
        .iter()
        .filter_map(|setting| if let Setting::Define(name, ..) = setting { Some(name) } else { None });
    let unused: std::collections::BTreeSet<&Str> = given.filter(is_unused).collect();
    let used = || interp.cache.iter().filter(|(_, entry)| entry.used.get()).map(|(name, _)| name);
    let describe = |name: &&Str| match kiln_base::diagnostic::nearest(name, used()) {
        Some(meant) => cat!("\n  ", name, " (did you mean ", meant, "?)"),
        None => cat!("\n  ", name),
    };
    if !unused.is_empty() {
        let names = kiln_base::join(unused.iter().map(describe), "");
        interp.report(Diagnostic::of(
            Category::UnusedCli,
            cat!("Manually-specified variables were not used by the project:\n", names),
        ));
    }
}

/// A directory that already builds keeps the cache that its manifest was made from. Says whether it saved.
fn save_after_failure(interp: &Interpreter, options: &Options, binary_dir: &Str) -> Result<bool> {
    let is_usable = [&cache_file::path_in(binary_dir), &path::join(binary_dir, b"build.ninja")]
        .iter()
        .all(|file| file.as_path().exists());
    if !is_usable {
        cache_file::write(binary_dir, &interp.cache)?;
    } else if !options.settings.is_empty() {
        interp.status("The previous configuration is unchanged; give this run's -D, -U and -C again next time.");
    }
    Ok(!is_usable)
}

fn write_log(interp: &Interpreter, binary_dir: &Str) -> Result {
    if !interp.configure_log.is_empty() {
        let file = path::join(binary_dir, b"CMakeFiles/CMakeConfigureLog.yaml");
        let earlier = std::fs::read(file.as_path()).unwrap_or_default();
        kiln_os::atomic::write(file.as_path(), &cat!(earlier, "\n---\nevents:\n", interp.configure_log, "...\n"))?;
    }
    Ok(())
}

fn list_cache(cache: &Cache, listing: Option<&Listing>) -> Result {
    let Some(listing) = listing else { return Ok(()) };
    let (pattern, mut text) =
        (listing.pattern.as_ref().map(|pattern| Regex::new(pattern)).transpose()?, Str::from("-- Cache values\n"));
    for (name, entry) in cache.sorted() {
        let is_listed = !matches!(entry.kind, CacheKind::Internal | CacheKind::Static | CacheKind::Uninitialized)
            && (listing.with_advanced || entry.advanced.is_none())
            && pattern.as_ref().is_none_or(|pattern| pattern.is_match(name));
        let line = cat!(name, ":", entry.kind.name(), "=", entry.value, "\n");
        if is_listed {
            text.push(if listing.with_help { cat!("// ", entry.help, "\n", line, "\n") } else { line });
        }
    }
    crate::print(text)
}
