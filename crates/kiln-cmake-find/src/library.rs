//! The file names of libraries, and the directories for the target's word size.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_lang::Interpreter;
use kiln_cmake_project::ProjectAccess;

/// The files that a library may be, best first.
pub(crate) fn file_names(interp: &Interpreter, name: &Str) -> Vec<Str> {
    let affixes = |variable: &str, default: &str| {
        let value = interp.get(variable).cloned().unwrap_or_else(|| default.into());
        if value.is_empty() { vec![value] } else { list::split_all(&value).collect() }
    };
    let prefixes = affixes("CMAKE_FIND_LIBRARY_PREFIXES", "lib");
    let suffixes = affixes("CMAKE_FIND_LIBRARY_SUFFIXES", ".so;.a");
    let has_suffix = |suffix: &Str| name.len() > suffix.len() && cat!(name, ".").contains_str(cat!(suffix, "."));
    let mut names = Vec::from_iter(suffixes.iter().any(has_suffix).then(|| name.clone()));
    if !name.contains(&b'/') {
        names.extend(prefixes.iter().flat_map(|prefix| suffixes.iter().map(move |suffix| cat!(prefix, name, suffix))));
    }
    names
}

/// What follows `lib` in the names of this target's own directories, where the platform has such.
pub(crate) fn word_size_suffix(interp: &Interpreter) -> Option<Str> {
    let (suffix, property) = match interp.value("CMAKE_SIZEOF_VOID_P").as_bytes() {
        _ if interp.value("CMAKE_INTERNAL_PLATFORM_ABI") == "ELF X32" => ("x32", "FIND_LIBRARY_USE_LIBX32_PATHS"),
        b"8" => ("64", "FIND_LIBRARY_USE_LIB64_PATHS"),
        b"4" => ("32", "FIND_LIBRARY_USE_LIB32_PATHS"),
        _ => return None,
    };
    interp.model().properties.is_on(property).then(|| suffix.into())
}

/// Each directory that exists, after its variants with `lib64` for `lib` and with `64` below it.
pub(crate) fn with_word_size(interp: &Interpreter, directories: Vec<Str>) -> Vec<Str> {
    let custom = interp.get("CMAKE_FIND_LIBRARY_CUSTOM_LIB_SUFFIX").cloned();
    let Some(suffix) = custom.or_else(|| word_size_suffix(interp)) else { return directories };
    // A variant that is only a link to the plain directory adds nothing.
    let existing = |variant: Str, plain: Str| {
        let is_alias = || variant.as_path().canonicalize().ok() == plain.as_path().canonicalize().ok();
        let has_variant = variant.as_path().is_dir() && !is_alias();
        let has_plain = plain.as_path().is_dir();
        [has_variant.then_some(variant), has_plain.then_some(plain)].into_iter().flatten()
    };
    let mut all = Vec::new();
    for directory in directories {
        let directory = cat!(directory, "/");
        let mut pieces: Vec<&[u8]> = directory.split_str("lib/").collect();
        let tail = pieces.pop().unwrap_or_default();
        let mut heads = vec![Str::EMPTY];
        for piece in pieces {
            let variants = |head| existing(cat!(head, piece, "lib", suffix, "/"), cat!(head, piece, "lib/"));
            heads = heads.iter().flat_map(variants).collect();
        }
        all.extend(heads.iter().flat_map(|head| existing(cat!(head, tail, suffix), cat!(head, tail))));
    }
    all
}
