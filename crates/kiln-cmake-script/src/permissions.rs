//! Permissions as scripts name them.

use kiln_base::Str;
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{Interpreter, Parsed, Result, bail};

/// In the order of their bits, lowest first.
const NAMES: [&str; 12] = [
    "WORLD_EXECUTE",
    "WORLD_WRITE",
    "WORLD_READ",
    "GROUP_EXECUTE",
    "GROUP_WRITE",
    "GROUP_READ",
    "OWNER_EXECUTE",
    "OWNER_WRITE",
    "OWNER_READ",
    "",
    "SETGID",
    "SETUID",
];

/// The bit that a word such as `OWNER_READ` names.
pub fn bit(word: &[u8]) -> Option<u32> {
    NAMES.iter().position(|name| !word.is_empty() && name.as_bytes() == word).map(|position| 1 << position)
}

pub fn parse(words: &[Str]) -> Result<u32> {
    words.iter().try_fold(0, |mode, word| {
        let unknown = || Diagnostic::error(format!("\"{word}\" is not a permission.")).suggest(word, NAMES);
        Ok(mode | bit(word).ok_or_else(unknown)?)
    })
}

/// The mode that `NO_SOURCE_PERMISSIONS`, `USE_SOURCE_PERMISSIONS` or `FILE_PERMISSIONS` asks for; `None` for that of
/// the source.
pub fn chosen(parsed: &Parsed) -> Result<Option<u32>> {
    match ["NO_SOURCE_PERMISSIONS", "USE_SOURCE_PERMISSIONS", "FILE_PERMISSIONS"].map(|keyword| parsed.has(keyword)) {
        [false, _, false] => Ok(None),
        [true, false, false] => Ok(Some(0o644)),
        [false, false, true] => match parse(&parsed.many("FILE_PERMISSIONS"))? {
            0 => bail!("FILE_PERMISSIONS must be followed by permissions."),
            mode => Ok(Some(mode)),
        },
        _ => bail!("Only one of NO_SOURCE_PERMISSIONS, USE_SOURCE_PERMISSIONS and FILE_PERMISSIONS may be given."),
    }
}

/// Refuses to change the source tree when `CMAKE_DISABLE_SOURCE_CHANGES` is on.
pub(crate) fn check_may_write(interp: &Interpreter, file: &Str) -> Result {
    let (top, is_under) = (&interp.directories[0], |root| kiln_base::path::strip_directory(file, root).is_some());
    if interp.is_on(kiln_cmake_lang::name!("CMAKE_DISABLE_SOURCE_CHANGES"))
        && if top.source_dir == top.binary_dir {
            interp.is_on("CMAKE_DISABLE_IN_SOURCE_BUILD")
        } else {
            is_under(&top.source_dir) && !is_under(&top.binary_dir)
        }
    {
        kiln_cmake_lang::abort!("{file} is in the source tree, which CMAKE_DISABLE_SOURCE_CHANGES protects.");
    }
    Ok(())
}
