//! The modes of `file` that answer with a path.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};

use super::conclude;
use crate::cmake_path::search_path;
use crate::path_names::{full_path, tidy};

pub(super) fn read_symlink(interp: &mut Interpreter, link: &Str, output: &Str, options: &[Str]) -> Result {
    let parsed = Keywords { single: "RESULT", ..Keywords::default() }.parse_strictly(options)?;
    let result = fs_err::read_link(link.as_path()).map(|target| interp.set(output, target));
    conclude(interp, parsed.one("RESULT"), result)
}

pub(super) fn real_path(interp: &mut Interpreter, given: &Str, output: &Str, options: &[Str]) -> Result {
    let parsed = Keywords { flags: "EXPAND_TILDE", single: "BASE_DIRECTORY", multi: "" }.parse_strictly(options)?;
    let given = match (&given[..], kiln_os::environment::get("HOME")) {
        ([b'~'] | [b'~', b'/', ..], Some(home)) if parsed.has("EXPAND_TILDE") => cat!(home, given[1..]),
        _ => given.clone(),
    };
    let joined = path::join(parsed.one("BASE_DIRECTORY").unwrap_or(&interp.directory().source_dir), &given);
    let collapsed_first = crate::real_path(&full_path(b"", &joined));
    let resolved_first =
        if joined.contains_str("..") { full_path(b"", &crate::real_path(&joined)) } else { collapsed_first.clone() };
    let consequence = format!("\"..\" is collapsed before symlinks are resolved, which gives {collapsed_first}.");
    let is_new = resolved_first == collapsed_first || interp.policy_or_warn(152, consequence);
    let real = if is_new { resolved_first } else { collapsed_first };
    if !real.as_path().exists() {
        interp.warn(format!("{real} does not exist, so its symlinks cannot be resolved."));
    }
    interp.set(output, real);
    Ok(())
}

pub(super) fn relative_path(from: &Str, to: &Str) -> Result<Str> {
    if let Some(partial) = [from, to].into_iter().find(|path| !path::is_absolute(path) && !path.starts_with(b"~")) {
        bail!("RELATIVE_PATH needs full paths, and \"{partial}\" is not one.");
    }
    Ok(relative(&full_path(b"", from), &full_path(b"", to)))
}

/// A way that only leads upwards ends in a slash.
pub(super) fn relative(from: &[u8], to: &[u8]) -> Str {
    let way = path::relative(from, to);
    if path::file_name(&way) == b".." { cat!(way, "/") } else { way }
}

pub(super) fn convert(paths: &Str, is_to_native: bool) -> Str {
    let native = |path: &[u8]| {
        let (root, rest) = path.split_at(usize::from(path.starts_with(b"//")));
        cat!(root, kiln_cmake_base::pure_path::generic(rest).replace(r"\ ", " ").replace(" ", r"\ "))
    };
    list::join(search_path(paths).map(|path| if is_to_native { native(path) } else { tidy(&path.into()) }))
}
