//! Paths as bytes with `/` between components. Everything here is lexical: symlinks are not followed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::{Str, cat};

pub fn from_bytes(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path))
}

pub fn is_absolute(path: &[u8]) -> bool {
    path.starts_with(b"/")
}

/// What stands before the last `/`: empty when there is none, and `/` for a child of the root.
pub fn parent(path: &[u8]) -> &[u8] {
    path.rfind_byte(b'/').map_or(&[], |slash| &path[..slash.max(1)])
}

/// What stands after the last `/`.
pub fn file_name(path: &[u8]) -> &[u8] {
    path.rfind_byte(b'/').map_or(path, |slash| &path[slash + 1..])
}

/// The path without its last extension, and that extension with its dot.
pub fn split_extension(path: &[u8]) -> (&[u8], &[u8]) {
    let name = file_name(path);
    path.split_at(path.len() - name.rfind_byte(b'.').map_or(0, |dot| name.len() - dot))
}

/// `path` under `base`, or `path` alone when it is absolute.
pub fn join(base: &[u8], path: &[u8]) -> Str {
    match base {
        _ if is_absolute(path) => path.into(),
        [] | [.., b'/'] => cat!(base, path),
        _ => cat!(base, "/", path),
    }
}

/// `path` under `base`, normalized.
pub fn absolute(base: &[u8], path: &[u8]) -> Str {
    let joined = join(base, path);
    if is_normal(&joined) { joined } else { normalize(&joined) }
}

fn is_normal(path: &[u8]) -> bool {
    let mut before = if path.starts_with(b".") { return false } else { 0 };
    for &byte in path {
        if before == b'/' && matches!(byte, b'/' | b'.') {
            return false;
        }
        before = byte;
    }
    !matches!(before, 0 | b'/')
}

/// Drops `.`, repeated and trailing slashes, and each `..` with the component before it. Nothing left is `.`.
pub fn normalize(path: &[u8]) -> Str {
    if is_normal(path) {
        return path.into();
    }
    let mut kept: Vec<&[u8]> = Vec::new();
    for component in components(path) {
        match (component, kept.last()) {
            (b"..", Some(last)) if *last != b".." => drop(kept.pop()),
            (b"..", None) if is_absolute(path) => {}
            _ => kept.push(component),
        }
    }
    match kept[..] {
        _ if is_absolute(path) => cat!("/", kept.join(&b'/')),
        [] => ".".into(),
        _ => kept.join(&b'/').into(),
    }
}

/// Turns backslashes into slashes, and drops repeated and trailing ones.
pub fn tidy_slashes(path: &[u8]) -> Str {
    let mut path = path.replace("\\", "/");
    path.dedup_by(|right, left| (*left, *right) == (b'/', b'/'));
    if path.len() > 1 && path.ends_with(b"/") {
        path.pop();
    }
    path.into()
}

/// The names between slashes, without `.` and empty ones.
pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    path.split(|&byte| byte == b'/').filter(|component| !matches!(*component, b"" | b"."))
}

/// What follows `directory` in `path`, when `path` is that directory or lies under it.
pub fn strip_directory<'a>(path: &'a [u8], directory: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(directory)? {
        rest if rest.is_empty() || directory.ends_with(b"/") => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

/// The way from the directory `from` to `to`, both normalized; empty when they are the same.
pub fn relative(from: &[u8], to: &[u8]) -> Str {
    if let Some(rest) = strip_directory(to, from) {
        return rest.into();
    }
    let shared = components(from).zip(components(to)).take_while(|(left, right)| left == right).count();
    let up = components(from).skip(shared).map(|_| &b".."[..]);
    crate::join(up.chain(components(to).skip(shared)), "/")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn normalizes() {
        let cases = [("a/./b//c/", "a/b/c"), ("/../a/..", "/"), ("../../a/../b", "../../b"), ("a/..", "."), ("", ".")];
        for (path, expected) in cases {
            assert_eq!(normalize(path.as_bytes()), expected);
        }
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_not_inside() {
        assert_eq!(strip_directory(b"/ab/c", b"/a"), None);
        assert_eq!(strip_directory(b"/a/c", b"/a"), Some(&b"c"[..]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn relative_leads_to_its_goal(from in "/[ab./]{0,12}", to in "/[ab./]{0,12}") {
            let (from, to) = (normalize(from.as_bytes()), normalize(to.as_bytes()));
            prop_assert_eq!(absolute(&from, &relative(&from, &to)), to);
        }
    }
}
