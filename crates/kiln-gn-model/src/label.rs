//! Labels, which name targets, configs, pools and toolchains, and patterns that match them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_gn_syntax::{Result, Span, bail};

use crate::{Layout, Value};

/// The label of a toolchain. A build has few, so each is stored once and compared by address.
#[derive(Clone, Copy, Debug)]
pub struct ToolchainLabel(&'static Str);

static UNSET: Str = Str::EMPTY;

impl ToolchainLabel {
    pub const UNSET: ToolchainLabel = ToolchainLabel(&UNSET);

    pub fn new(label: &Label) -> ToolchainLabel {
        static KNOWN: Mutex<Vec<&'static Str>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().expect("nothing panics under this lock");
        let index = known.iter().position(|text| **text == label.text).unwrap_or_else(|| {
            known.push(Box::leak(Box::new(label.text.clone())));
            known.len() - 1
        });
        ToolchainLabel(known[index])
    }

    pub fn text(self) -> &'static Str {
        self.0
    }

    pub fn name(self) -> &'static [u8] {
        &self.0[self.0.rfind_byte(b':').map_or(0, |colon| colon + 1)..]
    }

    /// The label of the toolchain's definition, which belongs to no toolchain.
    pub fn label(self) -> Label {
        Label { text: self.0.clone(), colon: (self.0.len() - self.name().len() - 1) as u32, toolchain: Self::UNSET }
    }
}

impl PartialEq for ToolchainLabel {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for ToolchainLabel {}

impl Hash for ToolchainLabel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// `//directory:name`
    text: Str,
    colon: u32,
    pub toolchain: ToolchainLabel,
}

impl Label {
    pub fn new(directory: &[u8], name: &[u8], toolchain: ToolchainLabel) -> Label {
        let directory = if matches!(directory, b"/" | b"//") { directory } else { &directory[..directory.len() - 1] };
        Label { text: cat!(directory, ":", name), colon: directory.len() as u32, toolchain }
    }

    /// Reads a label as written in `directory` for `toolchain`.
    pub fn parse(layout: &Layout, directory: &[u8], toolchain: ToolchainLabel, value: &Value) -> Result<Label> {
        let (text, named_toolchain) = split_toolchain(layout, directory, value)?;
        let toolchain = named_toolchain.unwrap_or(toolchain);
        let colon = text.find_byte(b':');
        let (location, name) = colon.map_or((&text[..], &[][..]), |colon| (&text[..colon], &text[colon + 1..]));
        if location.is_empty() && !name.is_empty() {
            return Ok(Label::new(directory, name, toolchain));
        }
        if location.is_empty() {
            bail!(value.origin, "A label needs a directory or a name.");
        }
        let resolved = layout.resolve(directory, &text.share(location));
        let is_root = matches!(&resolved[..], b"/" | b"//");
        let resolved = if is_root { &resolved[..] } else { resolved.strip_suffix(b"/").unwrap_or(&resolved) };
        let text = match name {
            [] if is_root => bail!(value.origin, "A label in the root directory needs a name."),
            [] => cat!(resolved, ":", path::file_name(resolved)),
            _ if resolved == location => text.clone(),
            _ => cat!(resolved, ":", name),
        };
        Ok(Label { text, colon: resolved.len() as u32, toolchain })
    }

    /// The label without its toolchain.
    pub fn text(&self) -> &Str {
        &self.text
    }

    pub fn name(&self) -> &[u8] {
        &self.text[self.colon as usize + 1..]
    }

    /// What stands before the colon.
    pub fn location(&self) -> &[u8] {
        &self.text[..self.colon as usize]
    }

    fn slash(&self) -> &'static [u8] {
        if self.location().ends_with(b"/") { b"" } else { b"/" }
    }

    pub fn directory(&self) -> Str {
        cat!(self.location(), self.slash())
    }

    pub fn with_toolchain(&self) -> Str {
        cat!(self.text, "(", self.toolchain.0, ")")
    }

    /// Names the toolchain only when it is not the default.
    pub fn display(&self, layout: &Layout) -> Str {
        self.display_in(layout.default_toolchain)
    }

    /// Names the toolchain only when it is not this one.
    pub fn display_in(&self, toolchain: ToolchainLabel) -> Str {
        let is_implied = [toolchain, ToolchainLabel::UNSET].contains(&self.toolchain);
        if is_implied { self.text.clone() } else { self.with_toolchain() }
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Label) -> Ordering {
        let (left, right) = (self.location(), other.location());
        let shared = left.len().min(right.len());
        let directories = left[..shared]
            .cmp(&right[..shared])
            .then_with(|| left[shared..].iter().chain(self.slash()).cmp(right[shared..].iter().chain(other.slash())));
        directories.then_with(|| (self.name(), self.toolchain.0).cmp(&(other.name(), other.toolchain.0)))
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Label) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn split_toolchain(layout: &Layout, directory: &[u8], value: &Value) -> Result<(Str, Option<ToolchainLabel>)> {
    let text = value.string()?;
    let Some(open) = text.find_byte(b'(') else { return Ok((text.clone(), None)) };
    let inside = match text[open + 1..].strip_suffix(b")") {
        Some([]) => return Ok((text.slice(..open), None)),
        Some(inside) if inside.find_byteset(b"(*").is_none() => crate::Data::String(text.share(inside)),
        _ => bail!(value.origin, "In \"{text}\", one toolchain must stand in the parentheses, at the end."),
    };
    let toolchain = Label::parse(layout, directory, ToolchainLabel::UNSET, &inside.at(value.origin))?;
    Ok((text.slice(..open), Some(ToolchainLabel::new(&toolchain))))
}

#[derive(Clone, Debug)]
pub struct LabelPattern {
    reach: Reach,
    pub toolchain: Option<ToolchainLabel>,
    pub origin: Span,
}

#[derive(Clone, Debug)]
enum Reach {
    Label(Str),
    Directory(Str),
    /// A directory with all under it. When empty, everything.
    Tree(Str),
}

impl LabelPattern {
    pub fn parse(layout: &Layout, directory: &[u8], value: &Value) -> Result<LabelPattern> {
        let (text, toolchain) = split_toolchain(layout, directory, value)?;
        let resolve = |text: &[u8]| layout.resolve_directory(directory, &text.into());
        let reach = match (text.find_byte(b'*'), &text[..]) {
            (None, _) => Reach::Label(Label::parse(layout, directory, ToolchainLabel::UNSET, value)?.text),
            (Some(star), [location @ .., b':', b'*']) if star > location.len() => Reach::Directory(resolve(location)),
            (Some(0), b"*" | b"*:*") => Reach::Tree(Str::EMPTY),
            (Some(star), _) if text[..star].ends_with(b"/") && matches!(&text[star..], b"*" | b"*:*") => {
                Reach::Tree(resolve(&text[..star]))
            }
            _ => bail!(value.origin, "In the label pattern \"{text}\", * can only stand last, after / or :."),
        };
        Ok(LabelPattern { reach, toolchain, origin: value.origin })
    }

    pub fn matches(&self, label: &Label) -> bool {
        self.toolchain.is_none_or(|toolchain| toolchain == label.toolchain)
            && match &self.reach {
                Reach::Label(text) => *text == label.text,
                Reach::Directory(directory) => directory.strip_prefix(label.location()) == Some(label.slash()),
                Reach::Tree(directory) => label.directory().starts_with(directory),
            }
    }

    pub fn any_matches(patterns: &[LabelPattern], label: &Label) -> bool {
        patterns.iter().any(|pattern| pattern.matches(label))
    }
}

impl fmt::Display for LabelPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.reach {
            Reach::Label(text) => write!(formatter, "{text}"),
            Reach::Directory(directory) => {
                write!(formatter, "{}", Label::new(directory, b"*", ToolchainLabel::UNSET).text)
            }
            Reach::Tree(directory) => write!(formatter, "{directory}*"),
        }?;
        self.toolchain.map_or(Ok(()), |toolchain| write!(formatter, "({})", toolchain.0))
    }
}

/// Who may use a target or config. Without patterns, anyone.
#[derive(Clone, Debug, Default)]
pub struct Visibility(pub Option<(Vec<LabelPattern>, Span)>);

impl Visibility {
    pub fn admits(&self, user: &Label) -> bool {
        self.0.as_ref().is_none_or(|(patterns, _)| LabelPattern::any_matches(patterns, user))
    }
}
