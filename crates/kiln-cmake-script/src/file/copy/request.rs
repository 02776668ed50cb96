//! The options of `file(COPY)` and `file(INSTALL)`.

use std::rc::Rc;

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};
use kiln_os::environment;

use crate::{glob, permissions};

const KEYWORDS: Keywords = Keywords {
    flags: "USE_SOURCE_PERMISSIONS NO_SOURCE_PERMISSIONS FOLLOW_SYMLINK_CHAIN FILES_MATCHING EXCLUDE OPTIONAL \
            MESSAGE_ALWAYS MESSAGE_LAZY MESSAGE_NEVER",
    single: "DESTINATION FILES_FROM_DIR PATTERN REGEX TYPE RENAME",
    multi: "FILES PERMISSIONS FILE_PERMISSIONS DIR_PERMISSIONS DIRECTORY_PERMISSIONS",
};

pub(super) struct Request {
    /// Each source with its name under the destination. An empty source only makes the destination.
    pub(super) files: Vec<(Str, Str)>,
    /// With `DESTDIR`.
    pub(super) destination: Str,
    /// The length of `DESTDIR`, which manifests leave out.
    pub(super) root_length: usize,
    pub(super) is_directory_type: bool,
    pub(super) is_optional: bool,
    pub(super) follows_links: bool,
    pub(super) only_matching: bool,
    pub(super) rules: Vec<Rule>,
    /// `None` takes the source's.
    pub(super) file_mode: Option<u32>,
    pub(super) directory_mode: Option<u32>,
    /// For the directories above the destination.
    pub(super) parent_mode: Option<u32>,
    /// Whether to announce what is up to date, and what is not.
    pub(super) announces: [bool; 2],
    pub(super) method: Method,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Method {
    /// `CMAKE_INSTALL_ALWAYS`.
    pub(super) ignores_times: bool,
    /// `CMAKE_INSTALL_MODE` asks for links: whether they are relative, and whether a copy may stand in.
    pub(super) links: Option<(bool, bool)>,
}

pub(super) struct Rule {
    matcher: Matcher,
    pub(super) excludes: bool,
    pub(super) mode: u32,
}

enum Matcher {
    Pattern(Str),
    Regex(Rc<Regex>),
}

impl Rule {
    pub(super) fn matches(&self, file: &[u8]) -> bool {
        match &self.matcher {
            Matcher::Regex(regex) => regex.is_match(file),
            Matcher::Pattern(pattern) => {
                let mut names = file.rsplit_str("/");
                pattern.rsplit_str("/").all(|part| names.next().is_some_and(|name| glob::matches(part, name)))
            }
        }
    }
}

impl Request {
    pub(super) fn parse(interp: &Interpreter, arguments: &[Str], installs: bool) -> Result<Request> {
        let parsed = KEYWORDS.parse(arguments);
        parsed.reject(&parsed.stray)?;
        let (mut rules, mut file_mode, mut directory_mode) = (Vec::<Rule>::new(), None, None);
        let mut uses_source_modes = !installs;
        for &(keyword, values) in parsed.in_order() {
            let mut add = |matcher| rules.push(Rule { matcher, excludes: false, mode: 0 });
            match (keyword.as_bytes(), values) {
                (b"PATTERN", [pattern]) => add(Matcher::Pattern(pattern.clone())),
                (b"REGEX", [regex]) => add(Matcher::Regex(Regex::new(regex)?)),
                (word, _) => match (word, rules.last_mut()) {
                    (b"EXCLUDE", Some(rule)) => rule.excludes = true,
                    (b"PERMISSIONS", Some(rule)) => rule.mode |= permissions::parse(values)?,
                    (b"FOLLOW_SYMLINK_CHAIN", _) => {}
                    (_, Some(_)) => bail!("{keyword} must come before any PATTERN or REGEX."),
                    (b"EXCLUDE", None) => bail!("EXCLUDE must follow a PATTERN or REGEX."),
                    (b"PERMISSIONS" | b"TYPE" | b"RENAME" | b"OPTIONAL", _) if !installs => {
                        bail!("file(COPY) does not take {keyword} here.")
                    }
                    (b"PERMISSIONS" | b"FILE_PERMISSIONS", _) => {
                        *file_mode.get_or_insert(0) |= permissions::parse(values)?
                    }
                    (b"DIR_PERMISSIONS" | b"DIRECTORY_PERMISSIONS", _) => {
                        *directory_mode.get_or_insert(0) |= permissions::parse(values)?
                    }
                    (b"USE_SOURCE_PERMISSIONS", _) => uses_source_modes = true,
                    (b"NO_SOURCE_PERMISSIONS", _) => uses_source_modes = false,
                    _ => {}
                },
            }
        }
        let kind = parsed.one("TYPE").map_or(&b"FILE"[..], |kind| kind);
        let is_executable = match kind {
            b"EXECUTABLE" | b"PROGRAM" => true,
            b"SHARED_LIBRARY" | b"MODULE" => !interp.is_on("CMAKE_INSTALL_SO_NO_EXE"),
            b"FILE" | b"STATIC_LIBRARY" | b"DIRECTORY" => false,
            _ => bail!("There is no TYPE \"{}\".", kind.as_bstr()),
        };
        let names = [parsed.leading, &parsed.many("FILES")].concat();
        let (new_name, base) = (parsed.one("RENAME").filter(|name| !name.is_empty()), parsed.one("FILES_FROM_DIR"));
        if new_name.is_some() && (names.len() > 1 || base.is_some() || !matches!(kind, b"FILE" | b"PROGRAM")) {
            bail!("RENAME is for a single FILE or PROGRAM, without FILES_FROM_DIR.");
        }
        let mut files = Vec::new();
        for name in names {
            let source = match base {
                Some(_) if path::is_absolute(&name) => bail!("With FILES_FROM_DIR, {name} must be relative."),
                Some(base) => path::join(&interp.source_path(base), &name),
                None if name.is_empty() && kind == b"DIRECTORY" => Str::EMPTY,
                None if name.is_empty() && installs => bail!("A file's name cannot be empty."),
                None if name.is_empty() => continue,
                None => path::join(&interp.directory().source_dir, &name),
            };
            let own_name = if base.is_some() { name.clone() } else { path::file_name(&name).into() };
            files.push((source, new_name.cloned().unwrap_or(own_name)));
        }
        let levels = ["MESSAGE_ALWAYS", "MESSAGE_LAZY", "MESSAGE_NEVER"].map(|level| parsed.has(level));
        if levels.iter().filter(|is_given| **is_given).count() > 1 {
            bail!("Only one of MESSAGE_ALWAYS, MESSAGE_LAZY and MESSAGE_NEVER may be given.");
        }
        let announces = installs && !levels[2];
        let root =
            environment::get("DESTDIR").filter(|_| installs).map_or(Str::EMPTY, |root| path::tidy_slashes(&root));
        let root = if root == "/" { Str::EMPTY } else { root };
        let parent_words = interp.list("CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS");
        let or_default =
            |mode: Option<u32>, default| mode.filter(|mode| *mode != 0).or((!uses_source_modes).then_some(default));
        Ok(Request {
            files,
            destination: cat!(root, path::join(&interp.directory().binary_dir, parsed.required("DESTINATION")?)),
            root_length: root.len(),
            is_directory_type: kind == b"DIRECTORY",
            is_optional: parsed.has("OPTIONAL"),
            follows_links: parsed.has("FOLLOW_SYMLINK_CHAIN"),
            only_matching: parsed.has("FILES_MATCHING"),
            rules,
            file_mode: or_default(file_mode, if is_executable { 0o755 } else { 0o644 }),
            directory_mode: or_default(directory_mode, 0o755),
            parent_mode: Some(permissions::parse(&parent_words)?).filter(|mode| *mode != 0),
            announces: [announces && !levels[1], announces],
            method: if installs { Method::from_environment()? } else { Method::default() },
        })
    }
}

impl Method {
    fn from_environment() -> Result<Method> {
        let mode = environment::get("CMAKE_INSTALL_MODE").unwrap_or_default();
        let (kind, may_copy) = mode.strip_suffix(b"_OR_COPY").map_or((&*mode, false), |kind| (kind, true));
        let links = match kind {
            b"" | b"COPY" => None,
            b"ABS_SYMLINK" => Some((false, may_copy)),
            b"REL_SYMLINK" | b"SYMLINK" => Some((true, may_copy)),
            _ => bail!("The environment's CMAKE_INSTALL_MODE, \"{mode}\", is neither COPY nor a kind of SYMLINK."),
        };
        Ok(Method {
            ignores_times: environment::get("CMAKE_INSTALL_ALWAYS").is_some_and(|it| truth::is_on(&it)),
            links,
        })
    }
}
