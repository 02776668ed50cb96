//! Paths as `cmake_path()` and `$<PATH:>` see them: pure syntax, in which a trailing slash counts.

use kiln_base::path::is_absolute;
use kiln_base::{ByteSlice, Str, cat, join};

pub use kiln_base::path::file_name;

/// The root, the names, and an empty name for a trailing slash. Two paths are equal when these are.
pub fn parts(path: &[u8]) -> Vec<&[u8]> {
    let root = is_absolute(path).then_some(&b"/"[..]);
    let names = path.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
    let trailing = (path.ends_with(b"/") && !relative_part(path).is_empty()).then_some(&b""[..]);
    root.into_iter().chain(names).chain(trailing).collect()
}

/// The component that `GET` names, such as `STEM`; `None` for a word that names none.
pub fn component<'a>(path: &'a [u8], name: &[u8], last_only: bool) -> Option<&'a [u8]> {
    Some(match name {
        b"ROOT_NAME" => b"",
        b"ROOT_DIRECTORY" | b"ROOT_PATH" => &path[..usize::from(is_absolute(path))],
        b"FILENAME" => file_name(path),
        b"EXTENSION" => extension(path, last_only),
        b"STEM" => file_name(remove_extension(path, last_only)),
        b"RELATIVE_PART" => relative_part(path),
        b"PARENT_PATH" => parent(path),
        _ => return None,
    })
}

pub fn relative_part(path: &[u8]) -> &[u8] {
    &path[path.iter().take_while(|&&byte| byte == b'/').count()..]
}

pub fn parent(path: &[u8]) -> &[u8] {
    if relative_part(path).is_empty() {
        return path;
    }
    let directory = remove_file_name(path);
    &directory[..directory.rfind_not_byteset("/").map_or(directory.len().min(1), |last| last + 1)]
}

/// A dot that starts the name starts no extension.
pub fn extension(path: &[u8], last_only: bool) -> &[u8] {
    match file_name(path) {
        b".." | [] => b"",
        [_, rest @ ..] => {
            &rest[if last_only { rest.rfind_byte(b'.') } else { rest.find_byte(b'.') }.unwrap_or(rest.len())..]
        }
    }
}

pub fn remove_extension(path: &[u8], last_only: bool) -> &[u8] {
    &path[..path.len() - extension(path, last_only).len()]
}

pub fn replace_extension(path: &[u8], new: &[u8], last_only: bool) -> Str {
    cat!(remove_extension(path, last_only), if matches!(new, [] | [b'.', ..]) { "" } else { "." }, new)
}

pub fn remove_file_name(path: &[u8]) -> &[u8] {
    &path[..path.len() - file_name(path).len()]
}

/// A path without a file name stays as it is.
pub fn replace_file_name(path: &[u8], new: &[u8]) -> Str {
    if file_name(path).is_empty() { path.into() } else { kiln_base::path::join(remove_file_name(path), new) }
}

/// `tail` under `path`, or `tail` alone when it is absolute.
pub fn append(path: &[u8], tail: &[u8]) -> Str {
    generic(&kiln_base::path::join(path, tail))
}

/// The path with single slashes, as results are given.
pub fn generic(path: &[u8]) -> Str {
    let mut path = path.to_vec();
    path.dedup_by(|right, left| (*left, *right) == (b'/', b'/'));
    path.into()
}

pub fn normal(path: &[u8]) -> Str {
    if path.is_empty() {
        return Str::EMPTY;
    }
    let normal = kiln_base::path::normalize(path);
    let keeps_slash = match file_name(&normal) {
        b"" | b"." => false,
        b".." => path.ends_with(b"/"),
        _ => matches!(file_name(path), b"" | b"." | b".."),
    };
    if keeps_slash { cat!(normal, "/") } else { normal }
}

/// The way from `base` to `path`; empty when there is none.
pub fn relative(path: &[u8], base: &[u8]) -> Str {
    let (to, from) = (parts(path), parts(base));
    let shared = to.iter().zip(&from).take_while(|(left, right)| left == right).count();
    let step = |name: &&[u8]| match *name {
        b"" | b"." => 0,
        b".." => -1,
        _ => 1,
    };
    match usize::try_from(from[shared..].iter().map(step).sum::<isize>()) {
        _ if is_absolute(path) != is_absolute(base) => Str::EMPTY,
        Ok(0) if to.get(shared).is_none_or(|name| name.is_empty()) => ".".into(),
        Ok(depth) => join(std::iter::repeat_n(&b".."[..], depth).chain(to[shared..].iter().copied()), "/"),
        Err(_) => Str::EMPTY,
    }
}

/// An empty `prefix` is a prefix of everything here; CMP0223 is the caller's to apply.
pub fn is_prefix(prefix: &[u8], path: &[u8]) -> bool {
    match (&parts(prefix)[..], parts(path)) {
        ([directories @ .., b""], whole) => whole.len() > directories.len() && whole.starts_with(directories),
        (prefix, whole) => whole.starts_with(prefix),
    }
}

/// A path as older commands tidy it: forward slashes, none repeated or trailing, and `~` made `home`.
pub fn tidy(path: &[u8], home: impl FnOnce() -> Option<Str>) -> Str {
    let path = path.replace("\\", "/");
    // Two leading slashes can name a host.
    let mut tidy = if path.starts_with(b"//") { cat!("/", generic(&path)) } else { generic(&path) };
    if let [b'~'] | [b'~', b'/', ..] = tidy[..]
        && let Some(home) = home()
    {
        tidy = cat!(home, tidy[1..]);
    }
    match tidy[..] {
        [_, b':', b'/'] => tidy,
        [_, .., b'/'] => tidy.slice(..tidy.len() - 1),
        _ => tidy,
    }
}
