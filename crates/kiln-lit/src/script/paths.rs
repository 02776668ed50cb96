//! Where a test's files are, and the standard substitutions that name them.

use std::path::{Path, PathBuf};

use crate::config::Test;
use crate::discovery::real_path;

pub(crate) struct Paths {
    pub source: PathBuf,
    /// Where its commands start.
    pub directory: PathBuf,
    /// The directory of its temporary files.
    pub output: PathBuf,
    name: String,
    /// The major version of the `lit` package, since some substitutions came or went with one.
    version: u32,
}

impl Paths {
    pub(crate) fn new(test: &Test, version: u32) -> Paths {
        let mut directory = test.suite.exec_root.join(test.path());
        let name = directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
        directory.pop();
        Paths { source: test.source_path(), output: directory.join("Output"), directory, name, version }
    }

    /// A file of this test's own, such as `tmp` for `%t`.
    pub(crate) fn temporary(&self, extension: &str) -> PathBuf {
        self.output.join(format!("{}.{extension}", self.name))
    }

    /// The value of the standard substitution that `text`, which follows a `%`, starts with, and its length there.
    pub(super) fn substitute(&self, text: &str) -> Option<(String, usize)> {
        if let Some(inner) = text.strip_prefix('{') {
            let name = inner.split_once('}')?.0;
            return Some((self.braced(name)?, name.len() + 2));
        }
        if text.starts_with("basename_t") {
            return Some((self.name.clone(), "basename_t".len()));
        }
        let (style, rest) = text.split_at(usize::from(text.starts_with(['/', ':'])));
        let path = text_of(&self.path(rest.get(..1)?)?);
        let path = match style {
            "/" => path.replace('\\', "/"),
            ":" => path.strip_prefix('/').unwrap_or(&path).to_owned(),
            _ => path,
        };
        Some((path, style.len() + 1))
    }

    fn path(&self, letter: &str) -> Option<PathBuf> {
        Some(match letter {
            "s" => self.source.clone(),
            "S" | "p" => self.source.parent()?.to_owned(),
            "t" => self.temporary("tmp"),
            "T" if self.version < 22 => self.output.clone(),
            _ => return None,
        })
    }

    fn braced(&self, name: &str) -> Option<String> {
        Some(match name {
            "pathsep" => ":".into(),
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => "/".into(),
            "s:basename" | "t:stem" => self.name.clone(),
            "s:stem" if self.version >= 23 => self.source.file_stem()?.to_string_lossy().into_owned(),
            _ => {
                let (letter, form) = name.split_once(':')?;
                let path = self.path(letter.strip_prefix('/').unwrap_or(letter))?;
                match (letter.starts_with('/'), form) {
                    (false, "real") => text_of(&real_path(&path)),
                    (true, "real") => text_of(&real_path(&path)).replace('\\', "/"),
                    (true, "regex_replacement") => {
                        text_of(&path).replace('\\', "/").replace('@', r"\@").replace('&', r"\&")
                    }
                    _ => return None,
                }
            }
        })
    }
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
