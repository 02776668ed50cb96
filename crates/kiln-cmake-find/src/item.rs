//! `find_program`, `find_library`, `find_path` and `find_file`.

use kiln_base::{Str, cat, join, path};
use kiln_cmake_base::{Diagnostic, truth};
use kiln_cmake_lang::{CacheKind, Interpreter, Key, Keywords, Parsed, Result, Stop, bail, usage};
use kiln_cmake_project::ProjectAccess;
use kiln_os::access::{Permission, is_allowed};

use crate::library;
use crate::places::{self, Family, Places, with_search_flags};
use crate::result::ResultVariable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Program,
    Library,
    Path,
    File,
}

const KEYWORDS: Keywords = Keywords {
    flags: with_search_flags!("NAMES_PER_DIR REQUIRED OPTIONAL"),
    single: "REGISTRY_VIEW VALIDATOR",
    multi: "NAMES HINTS PATHS PATH_SUFFIXES",
};

/// With none of these, the words after the first name are directories.
const LONG_FORM: [&str; 7] = ["NAMES", "HINTS", "PATHS", "PATH_SUFFIXES", "NAMES_PER_DIR", "REQUIRED", "OPTIONAL"];

pub(crate) fn find(interp: &mut Interpreter, arguments: &[Str], kind: Kind) -> Result {
    let [variable, words @ ..] = arguments else { return Err(usage("(<variable> <name> [<directory>...])")) };
    if words.is_empty() {
        bail!("A name to look for must follow the variable.");
    }
    let noun = ["program", "library", "file", "file"][kind as usize];
    let mut result = ResultVariable {
        name: variable.intern(),
        kind: if kind == Kind::Path { CacheKind::Path } else { CacheKind::FilePath },
        help: cat!("Path to a ", noun, "."),
        is_cached: true,
    };
    let words = take_inline_options(words, &mut result);
    if result.keeps_answer(interp) {
        return Ok(());
    }
    let parsed = KEYWORDS.parse(&words);
    let is_required = places::is_required(interp, &parsed)?;
    if parsed.has("NAMES_PER_DIR") && matches!(kind, Kind::Path | Kind::File) {
        bail!("Only find_program() and find_library() take NAMES_PER_DIR.");
    }
    let validator = parsed.one("VALIDATOR");
    if let Some(validator) = validator.filter(|name| !interp.is_function(name)) {
        bail!("The VALIDATOR \"{validator}\" is not a function.");
    }
    let (mut names, mut guesses) = ([parsed.leading, &parsed.many("NAMES")].concat(), parsed.many("PATHS"));
    if !LONG_FORM.iter().any(|keyword| parsed.has(keyword)) && !names.is_empty() {
        guesses = names.split_off(1);
    }
    let directories = directories(interp, &parsed, kind, guesses);
    let mut search = Search { kind, validator, tried: Vec::new() };
    let found = search.run(interp, &names, &directories, parsed.has("NAMES_PER_DIR"))?;
    if places::is_explaining(interp) || interp.project().searches.explained_variables.contains(variable) {
        places::explain(interp, variable, &search.tried, found.as_ref());
    }
    let is_missing = found.is_none();
    result.store(interp, found, interp.policies().is_new(125));
    if is_missing && is_required {
        let error =
            Diagnostic::error(format!("Could not find {variable}: no {noun} is named {}.", join(names, " or ")));
        let hint = format!("set {variable} or CMAKE_PREFIX_PATH; --debug-find-var={variable} lists the places tried");
        return Err(Stop::from(error.hint(hint)).fatal());
    }
    Ok(())
}

/// Handles the options that may stand in the middle of any list of values, and returns the other words.
fn take_inline_options(mut words: &[Str], result: &mut ResultVariable) -> Vec<Str> {
    let mut others = Vec::new();
    while let [word, rest @ ..] = words {
        words = rest;
        match (word.as_bytes(), rest) {
            (b"NO_CACHE", _) => result.is_cached = false,
            (b"DOC", [help, rest @ ..]) => {
                words = rest;
                if !help.is_empty() {
                    result.help = help.clone();
                }
            }
            (b"ENV", [name, rest @ ..]) => {
                words = rest;
                others.extend(places::from_environment(name));
            }
            (b"NO_SYSTEM_PATH", _) => others.push("NO_DEFAULT_PATH".into()),
            _ => others.push(word.clone()),
        }
    }
    others
}

fn directories(interp: &Interpreter, parsed: &Parsed, kind: Kind, guesses: Vec<Str>) -> Vec<Str> {
    let family = [Family::Program, Family::Library, Family::Include, Family::Include][kind as usize];
    let mut places = Places::new(interp, parsed, family, b"");
    places.add(parsed.many("HINTS"));
    places.add_system_environment();
    places.add_platform();
    places.add(guesses);
    let directories = places.finish(&places::suffixes(&parsed.many("PATH_SUFFIXES")));
    if kind == Kind::Library { library::with_word_size(interp, directories) } else { directories }
}

struct Search<'a> {
    kind: Kind,
    validator: Option<&'a Str>,
    tried: Vec<Str>,
}

impl Search<'_> {
    fn run(&mut self, interp: &mut Interpreter, names: &[Str], places: &[Str], per_place: bool) -> Result<Option<Str>> {
        for names in names.chunks(if per_place { names.len().max(1) } else { 1 }) {
            let mut files = names.to_vec();
            if self.kind == Kind::Library {
                files = names.iter().flat_map(|name| library::file_names(interp, name)).collect();
            } else if self.kind == Kind::Program {
                for name in names.iter().filter(|name| name.contains(&b'/')) {
                    let file = places::from_working_directory(name);
                    if self.accepts(interp, &file, &file)? {
                        return Ok(Some(file));
                    }
                }
            }
            for (directory, name) in places.iter().flat_map(|place| files.iter().map(move |name| (place, name))) {
                let file =
                    if self.kind == Kind::Program { path::join(directory, name) } else { cat!(directory, "/", name) };
                let answer = path::normalize(if self.kind == Kind::Path { directory } else { &file });
                if self.accepts(interp, &file, &answer)? {
                    return Ok(Some(answer));
                }
            }
        }
        Ok(None)
    }

    fn accepts(&mut self, interp: &mut Interpreter, file: &Str, answer: &Str) -> Result<bool> {
        self.tried.push(file.clone());
        let fits = match self.kind {
            Kind::Path | Kind::File => is_allowed(file.as_path(), Permission::Read),
            Kind::Library => file.as_path().is_file(),
            Kind::Program => is_program(interp, file),
        };
        let Some(validator) = self.validator.filter(|_| fits) else { return Ok(fits) };
        let verdict = Str::from("CMAKE_FIND_VALIDATOR_STATUS");
        let answer = if self.kind == Kind::Path { path::join(answer, b"") } else { answer.clone() };
        let mut is_accepted = false;
        interp.in_variable_scope(|interp| {
            interp.set(&verdict, truth::word(true));
            interp.call(validator, &[verdict.clone(), answer])?;
            is_accepted = interp.is_on(&verdict);
            Ok(())
        })?;
        Ok(is_accepted)
    }
}

fn is_program(interp: &mut Interpreter, file: &Str) -> bool {
    if !file.as_path().metadata().is_ok_and(|facts| !facts.is_dir()) {
        return false;
    }
    let can_run = is_allowed(file.as_path(), Permission::Execute);
    if interp.policies().is_new(109) || can_run == is_allowed(file.as_path(), Permission::Read) {
        return can_run;
    }
    let state = if can_run { "executable but not readable" } else { "readable but not executable" };
    interp.policy_or_warn(109, format_args!("{file} is {state}, and only being readable counts."));
    !can_run
}
