//! GN's paths. One that starts with `//` lies under the source root; any other is absolute on the system.
//! A directory ends in a slash.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_gn_syntax::{Result, bail};

use crate::{ToolchainLabel, Value};

/// Where the sources and the build lie.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The source root on the system, with a slash at its end.
    pub root: Str,
    pub build_dir: Str,
    /// Unset until the build config file has named it.
    pub default_toolchain: ToolchainLabel,
    /// Whether targets without an output of their own get a stamp file, rather than a phony name.
    pub stamp_files: bool,
}

/// The trees in a toolchain's directory that mirror the source tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Tree {
    Generated,
    Objects,
    Phony,
}

/// The part of a path up to its last slash, with that slash.
pub fn directory_of(path: &[u8]) -> &[u8] {
    &path[..path.rfind_byte(b'/').map_or(0, |slash| slash + 1)]
}

/// A directory in the form to which `/name` can be appended.
pub fn without_slash(directory: &[u8]) -> Str {
    match directory {
        b"" | b"/" | b"//" => cat!(directory, "."),
        _ => directory.strip_suffix(b"/").unwrap_or(directory).into(),
    }
}

/// Whether each component after the first `skip` bytes is a plain name.
fn is_plain(text: &[u8], skip: usize) -> bool {
    let [first, rest @ ..] = &text[skip..] else { return true };
    // No early exit, so that the loop is vectorised.
    let is_odd = |before: u8, byte: u8| (byte == b'\\') | ((before == b'/') & ((byte == b'/') | (byte == b'.')));
    !text[skip..].iter().zip(rest).fold(is_odd(b'/', *first), |found, (&before, &byte)| found | is_odd(before, byte))
}

impl Layout {
    /// The normal form of `text` as written in `directory`. It ends in a slash when `text` can only be a directory.
    pub fn resolve(&self, directory: &[u8], text: &Str) -> Str {
        match &text[..] {
            [b'/', b'/', ..] if is_plain(text, 2) => text.clone(),
            _ if directory.starts_with(b"//") && is_plain(text, 0) => cat!(directory, text),
            _ => {
                let text = text.replace("\\", "/");
                let joined =
                    if text.starts_with(b"/") { self.system(&text) } else { cat!(self.system(directory), text) };
                let mut normal = path::normalize(&joined);
                let is_directory = matches!(path::file_name(&joined), b"" | b"." | b"..");
                if is_directory && normal != "/" {
                    normal.push("/");
                }
                self.from_system(&normal)
            }
        }
    }

    pub fn resolve_directory(&self, directory: &[u8], text: &Str) -> Str {
        let resolved = self.resolve(directory, text);
        if resolved.ends_with(b"/") { resolved } else { cat!(resolved, "/") }
    }

    /// Resolves a value that must name a file.
    pub fn file(&self, directory: &[u8], value: &Value) -> Result<Str> {
        match value.string()? {
            text if text.is_empty() => bail!(value.origin, "A file name cannot be empty."),
            text if text.ends_with(b"/") => bail!(value.origin, "Expected a file, but \"{text}\" ends in a slash."),
            text => Ok(self.resolve(directory, text)),
        }
    }

    /// Resolves a value that must name a directory.
    pub fn directory(&self, directory: &[u8], value: &Value) -> Result<Str> {
        match value.string()? {
            text if text.is_empty() => bail!(value.origin, "A directory name cannot be empty; this one is \".\"."),
            text => Ok(self.resolve_directory(directory, text)),
        }
    }

    /// Resolves a value that must name a file in the build directory.
    pub fn output_file(&self, directory: &[u8], value: &Value) -> Result<Str> {
        let file = self.file(directory, value)?;
        self.require_in_build(&file, value)?;
        Ok(file)
    }

    pub fn require_in_build(&self, path: &[u8], value: &Value) -> Result<()> {
        if !path.starts_with(&self.build_dir) {
            bail!(value.origin, "{} is outside the build directory, {}.", path.as_bstr(), self.build_dir);
        }
        Ok(())
    }

    /// The path that the operating system understands.
    pub fn system(&self, path: &[u8]) -> Str {
        path.strip_prefix(b"//").map_or_else(|| path.into(), |rest| cat!(self.root, rest))
    }

    pub fn from_system(&self, path: &[u8]) -> Str {
        let root = &self.root[..self.root.len() - 1];
        path::strip_directory(path, root).map_or_else(|| path.into(), |rest| cat!("//", rest))
    }

    /// The way from `directory` to `path`, which ends in a slash when `path` does.
    pub fn rebase(&self, path: &[u8], directory: &[u8]) -> Str {
        if path.starts_with(b"//") == directory.starts_with(b"//") {
            way(path, directory)
        } else {
            way(&self.system(path), &self.system(directory))
        }
    }

    /// A path as commands see it, which run in the build directory.
    pub fn in_build(&self, path: &[u8]) -> Str {
        if path.starts_with(b"//") || path.starts_with(&self.build_dir) {
            self.rebase(path, &self.build_dir)
        } else {
            path.into()
        }
    }

    /// Undoes [`Self::in_build`].
    pub fn from_build(&self, path: &Str) -> Str {
        self.resolve(&self.build_dir, path)
    }

    /// A toolchain's directory, from the build directory: empty for the default toolchain.
    pub fn toolchain_dir(&self, toolchain: ToolchainLabel) -> Str {
        if toolchain == self.default_toolchain { Str::EMPTY } else { cat!(toolchain.name(), "/") }
    }

    /// What mirrors `directory` in a tree, from the build directory and without a slash at its end.
    pub fn mirror(&self, toolchain: ToolchainLabel, tree: Tree, directory: &[u8]) -> Str {
        let tree = match tree {
            Tree::Generated => "gen",
            Tree::Objects => "obj",
            Tree::Phony => "phony",
        };
        let (area, rest) = match directory.strip_prefix(&self.build_dir[..]) {
            Some(rest) if self.build_dir != "//" => (
                if directory.starts_with(b"//") { "/BUILD_DIR" } else { "" },
                &directory[directory.len() - rest.len() - 1..],
            ),
            _ if directory.starts_with(b"//") => ("", &directory[1..]),
            _ => ("/ABS_PATH", directory),
        };
        cat!(self.toolchain_dir(toolchain), tree, area, &rest[..rest.len() - 1])
    }

    /// [`Self::mirror`] as build files see it.
    pub fn mirror_path(&self, toolchain: ToolchainLabel, tree: Tree, directory: &[u8]) -> Str {
        cat!(self.build_dir, self.mirror(toolchain, tree, directory))
    }

    pub fn root_out_dir(&self, toolchain: ToolchainLabel) -> Str {
        without_slash(&cat!(self.build_dir, self.toolchain_dir(toolchain)))
    }
}

fn way(path: &[u8], directory: &[u8]) -> Str {
    let shared = path.iter().zip(directory).take_while(|(left, right)| left == right).count();
    let ups = |from: usize| directory[from..].iter().filter(|&&byte| byte == b'/').count();
    if shared == path.len() && !path.ends_with(b"/") && directory.get(shared) == Some(&b'/') {
        return without_slash("../".repeat(ups(shared + 1)).as_bytes());
    }
    let shared = directory_of(&path[..shared]).len();
    const LADDER: &str = "../../../../../../../../";
    match (ups(shared) * 3, &path[shared..]) {
        (0, []) => "./".into(),
        (length, rest) if length <= LADDER.len() => cat!(LADDER[..length], rest),
        (length, rest) => cat!("../".repeat(length / 3), rest),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_rebased_path_leads_back(path in "/{0,2}([ab.]{1,2}/){0,5}[ab]", directory in "/{1,2}([ab.]{1,2}/){0,5}") {
            let layout = Layout {
                root: "/a/b/".into(),
                build_dir: "//out/".into(),
                default_toolchain: ToolchainLabel::UNSET,
                stamp_files: false,
            };
            let directory = layout.resolve_directory(b"//", &directory.into());
            let path = layout.resolve_directory(b"//a/", &path.into());
            prop_assert_eq!(layout.resolve_directory(&directory, &layout.rebase(&path, &directory)), path);
        }
    }
}
