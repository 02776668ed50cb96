//! `file(GLOB)` and `file(GLOB_RECURSE)`, and noticing at build time that their answers have changed.

use std::io;

use kiln_base::{ByteSlice, Str, cat, join, path};
use kiln_cmake_base::{list, truth};
use kiln_cmake_lang::{Interpreter, Mode, Result, abort, bail};

use super::{in_source, paths};
use crate::glob::Glob;
use crate::path_names::full_path;

/// An option acts on the patterns after it.
pub(super) fn glob(interp: &mut Interpreter, mode: &Str, output: &Str, mut words: &[Str]) -> Result {
    let is_recursive = *mode == "GLOB_RECURSE";
    let mut glob = Glob { is_recursive, lists_directories: !is_recursive, ..Glob::default() };
    let (mut base, mut is_checked, mut all) = (None, false, Vec::new());
    while let Some(word) = words.split_off_first() {
        match word.as_bytes() {
            b"LIST_DIRECTORIES" => match words.split_off_first() {
                Some(value) if truth::is_on(value) || truth::is_off(value) => {
                    glob.lists_directories = truth::is_on(value)
                }
                _ => bail!("LIST_DIRECTORIES must be followed by true or false."),
            },
            b"FOLLOW_SYMLINKS" if !is_recursive => {}
            b"FOLLOW_SYMLINKS" | b"CONFIGURE_DEPENDS" if words.is_empty() => {
                bail!("{word} must be followed by a pattern.")
            }
            b"FOLLOW_SYMLINKS" => glob.follows_symlinks = true,
            b"RELATIVE" if words.len() < 2 => bail!("RELATIVE must be followed by a directory and a pattern."),
            b"RELATIVE" => base = words.split_off_first().filter(|base| !base.is_empty()),
            b"CONFIGURE_DEPENDS" if interp.mode == Mode::Script => {
                abort!("CONFIGURE_DEPENDS has no meaning in a script.")
            }
            b"CONFIGURE_DEPENDS" => {
                if !all.is_empty() {
                    interp.warn("CONFIGURE_DEPENDS does not cover the patterns before it.");
                }
                is_checked = true;
            }
            _ => {
                let pattern = in_source(interp, word);
                let found = search(interp, &mut glob, &pattern, base);
                if is_checked {
                    let answer = list::join_slice(&found);
                    // No later answer could equal both, so the build would configure again without end.
                    if *interp.glob_checks.entry(command(mode, &glob, &pattern, base)).or_insert(answer.clone())
                        != answer
                    {
                        abort!(
                            "{pattern} now finds other files than it did earlier in this run, so CONFIGURE_DEPENDS cannot check it."
                        );
                    }
                }
                all.push(found);
            }
        }
    }
    let mut all = all.concat();
    all.sort();
    all.dedup();
    interp.set(output, list::join_slice(&all));
    Ok(())
}

fn search(interp: &Interpreter, glob: &mut Glob, pattern: &Str, base: Option<&Str>) -> Vec<Str> {
    glob.search(pattern);
    for link in glob.cycles.drain(..) {
        interp.warn(format!("The symlink {link} leads in a circle, and is not followed."));
    }
    let mut found = std::mem::take(&mut glob.found);
    if let Some(base) = base {
        let from = path::is_absolute(base).then(|| full_path(b"", base));
        let relative = |file: &Str| from.as_ref().map(|from| paths::relative(from, &path::normalize(file)));
        found.iter_mut().for_each(|file| *file = relative(file).unwrap_or_default());
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn quoted(text: &[u8]) -> Str {
    cat!("\"", text.replace("\\", "\\\\").replace("\"", "\\\"").replace("$", "\\$"), "\"")
}

/// A command that repeats one search.
fn command(mode: &Str, glob: &Glob, pattern: &Str, base: Option<&Str>) -> Str {
    let follow = if glob.follows_symlinks { " FOLLOW_SYMLINKS" } else { "" };
    let base = base.map(|base| cat!(" RELATIVE ", quoted(base))).unwrap_or_default();
    let options = cat!(follow, " LIST_DIRECTORIES ", truth::word(glob.lists_directories), base);
    cat!("file(", mode, " found", options, " ", quoted(pattern), ")\n")
}

/// Writes `CMakeFiles/VerifyGlobs.cmake`, which touches `CMakeFiles/cmake.verify_globs` when a `CONFIGURE_DEPENDS` glob
/// would find something else. Returns those two paths, or `None` when there is no such glob.
pub fn write_glob_checks(interp: &Interpreter) -> io::Result<Option<(Str, Str)>> {
    if interp.glob_checks.is_empty() {
        return Ok(None);
    }
    let in_build = |name| cat!(interp.directories[0].binary_dir, "/CMakeFiles/", name);
    let (script, stamp) = (in_build("VerifyGlobs.cmake"), in_build("cmake.verify_globs"));
    let check = |(command, answer): (&Str, &Str)| {
        cat!(command, "if(NOT found STREQUAL ", quoted(answer), ")\n  set(changed TRUE)\nendif()\n")
    };
    let ending = cat!("if(changed)\n  message(\"-- GLOB mismatch!\")\n  file(TOUCH ", quoted(&stamp), ")\nendif()\n");
    kiln_os::atomic::write_if_changed(script.as_path(), &cat!(join(interp.glob_checks.iter().map(check), ""), ending))?;
    kiln_os::files::touch(stamp.as_path(), true)?;
    Ok(Some((script, stamp)))
}
