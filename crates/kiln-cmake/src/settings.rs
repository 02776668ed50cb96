//! `-D`, `-U`, `-C` and `-W`: what the command line does to the cache before the project runs.

use kiln_base::{ByteSlice, HashMap, Str, cat, path};
use kiln_cmake_base::{Action, Category, Diagnostic, Trace, WarningLevels, list};
use kiln_cmake_lang::{
    Cache, CacheEntry, CacheKind, FileScope, Interpreter, Journal, Mode, Name, Offer, Result, Stop, bail,
};
use kiln_cmake_record::Origin;

use crate::cache_file;
use crate::provenance::Recorder;
use crate::session::Session;

const SAVED_LEVELS: &str = "CMAKE_DIAGNOSTIC_INIT";

pub(crate) enum Setting {
    Define(Str, CacheKind, Str),
    /// A glob of names.
    Remove(Str),
    Preload(Str),
    /// Keeps a category's action between the two bounds.
    Warning(Category, Action, Action),
}

impl Setting {
    pub(crate) fn define(text: &[u8]) -> Result<Setting> {
        match cache_file::parse_entry(text) {
            Some((name, kind, value)) => Ok(Setting::Define(name, kind, value)),
            None => bail!("\"-D{}\" is not of the form -DNAME=VALUE or -DNAME:TYPE=VALUE.", text.as_bstr()),
        }
    }

    /// From what follows `-W`.
    pub(crate) fn warning(text: &[u8]) -> Result<Setting> {
        let forms = [
            ("no-error=", Action::Ignore, Action::Warn),
            ("error=", Action::SendError, Action::FatalError),
            ("no-", Action::Ignore, Action::Ignore),
            ("", Action::Warn, Action::FatalError),
        ];
        let (name, lowest, highest) = forms
            .into_iter()
            .find_map(|(prefix, lowest, highest)| Some((text.strip_prefix(prefix.as_bytes())?, lowest, highest)))
            .expect("the empty prefix always matches");
        let name = if name == b"dev" { b"author" } else { name };
        match Category::all().find(|category| category.flag().as_bytes() == name) {
            Some(category) => Ok(Setting::Warning(category, lowest, highest)),
            None => {
                let error =
                    Diagnostic::error(format!("There is no category of warnings named \"{}\".", name.as_bstr()));
                Err(error.suggest(name, Category::all().map(Category::flag)).into())
            }
        }
    }
}

/// Applies the settings in order. `directories` are the project's, for `-C` scripts to see.
pub(crate) fn apply<'a>(
    session: &Session,
    settings: impl IntoIterator<Item = &'a Setting>,
    cache: &mut Cache,
    directories: [&Str; 2],
    recorder: &mut Recorder,
) -> Result {
    let mut early_reads = HashMap::<Name, Trace>::default();
    for setting in settings {
        match setting {
            Setting::Define(name, kind, value) => {
                if let Some(reader) = early_reads.get(&Name::new(name)) {
                    let note =
                        format!("-D{name} comes after the -C script, which has already read {name} here without it.");
                    print_note(Diagnostic::note(note).at(reader).hint(format!("put -D{name} before -C")));
                }
                recorder.set(name, value, Origin::Flag);
                let is_unchanged = cache.entry(name).is_some_and(|entry| entry.value == value);
                cache
                    .set(name, value, *kind, "No help, variable specified on the command line.")
                    .used
                    .set(is_unchanged);
            }
            Setting::Remove(glob) => {
                let matches = |(name, entry): &(&[u8], &CacheEntry)| {
                    entry.kind != CacheKind::Static && kiln_cmake_script::glob::matches(glob, name)
                };
                for name in cache.iter().filter(matches).map(|(name, _)| name).collect::<Vec<_>>() {
                    cache.remove(name);
                }
            }
            Setting::Preload(file) => early_reads.extend(preload(session, file, cache, directories, recorder)?),
            &Setting::Warning(category, lowest, highest) => {
                let mut levels = warning_levels(cache);
                // Asking for warnings in general does not turn on the kinds that are off by default.
                let is_opt_in = |member| member != category && WarningLevels::default().get(member) == Action::Ignore;
                for member in category.family().filter(|&member| lowest == Action::Ignore || !is_opt_in(member)) {
                    levels.set(member, levels.get(member).clamp(lowest, highest));
                }
                save_warning_levels(cache, &levels);
            }
        }
    }
    Ok(())
}

/// Runs a `-C` script, and gives the variables that it read while they had no value.
fn preload(
    session: &Session,
    file: &Str,
    cache: &mut Cache,
    [source_dir, binary_dir]: [&Str; 2],
    recorder: &mut Recorder,
) -> Result<HashMap<Name, Trace>> {
    crate::print(cat!("loading initial cache file ", file, "\n"))?;
    let here = kiln_os::environment::working_directory();
    let mut interp = session.interpreter(Mode::Project, &here, &here, cache.clone());
    interp.set("CMAKE_SOURCE_DIR", source_dir);
    interp.set("CMAKE_BINARY_DIR", binary_dir);
    interp.journal = Some(Box::new(Journal { early_reads: Some(Default::default()), ..Journal::default() }));
    let result = interp.run_file(&path::absolute(&here, file), FileScope::SHARED);
    finish(&interp, result)?;
    let journal = interp.journal.take().unwrap_or_default();
    for offer in journal.offers.iter().filter(|offer| !offer.was_taken && recorder.was_preloaded(offer.name.text())) {
        let is_repeat = |other: &Offer| other.name == offer.name && !std::ptr::eq(other, offer);
        if let Some(old) = cache.get(offer.name).filter(|_| !journal.offers.iter().any(is_repeat)) {
            let name = offer.name.text().as_bstr();
            let note = format!(
                "This now gives {name} the value \"{}\", but the cache keeps \"{old}\" from before.",
                offer.value
            );
            print_note(Diagnostic::note(note).at(&offer.trace).hint(format!("put -U{name} before -C, or add --fresh")));
        }
    }
    recorder.add_offers(&journal.offers, Origin::Preload);
    *cache = interp.cache;
    Ok(journal.early_reads.unwrap_or_default().into_inner())
}

fn print_note(note: Diagnostic) {
    // Standard output, because a note is no warning and must not trip scripts that treat any error text as one.
    let _ = crate::print(note.render(&kiln_os::environment::working_directory()));
}

/// Reports what ended a run, and fails if anything in it was an error.
pub(crate) fn finish(interp: &Interpreter, result: Result) -> Result {
    match interp.settle(result) {
        Err(Stop::Exit(code)) => Err(Stop::Exit(code)),
        _ if interp.error_count() > 0 => Err(Stop::Aborted),
        _ => Ok(()),
    }
}

/// The levels that `-W` flags chose, in this run or an earlier one.
pub(crate) fn warning_levels(cache: &Cache) -> WarningLevels {
    let mut levels = WarningLevels::default();
    for pair in cache.get(SAVED_LEVELS).into_iter().flat_map(|saved| list::items(saved)) {
        if let Some((name, action)) = pair.split_once_str("=")
            && let Some(category) = Category::parse(name)
            && let Some(action) = Action::ALL.into_iter().find(|known| known.name().as_bytes() == action)
        {
            levels.set(category, action);
        }
    }
    levels
}

pub(crate) fn save_warning_levels(cache: &mut Cache, levels: &WarningLevels) {
    let pairs = Category::all().map(|category| format!("{}={}", category.identifier(), levels.get(category).name()));
    cache.set(SAVED_LEVELS, list::join(pairs), CacheKind::Internal, "What -W flags chose");
    let deprecated = levels.get(Category::Deprecated);
    for (name, is_on) in
        [("CMAKE_WARN_DEPRECATED", deprecated > Action::Ignore), ("CMAKE_ERROR_DEPRECATED", deprecated > Action::Warn)]
    {
        if cache.entry(name).is_none_or(|entry| entry.kind == CacheKind::Internal) {
            cache.set(
                name,
                if is_on { "ON" } else { "OFF" },
                CacheKind::Internal,
                "Follows the -W flags for deprecated",
            );
        }
    }
}
