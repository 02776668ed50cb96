//! What a call of `find_package` asks for, and the variables that tell a package's scripts.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::{list, truth, version};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};

use crate::places::{self, with_search_flags};

const KEYWORDS: Keywords = Keywords {
    flags: with_search_flags!(
        "EXACT QUIET MODULE CONFIG NO_MODULE GLOBAL NO_POLICY_SCOPE BYPASS_PROVIDER UNWIND_INCLUDE \
         NO_CMAKE_PACKAGE_REGISTRY NO_CMAKE_BUILDS_PATH NO_CMAKE_SYSTEM_PACKAGE_REGISTRY"
    ),
    single: "REGISTRY_VIEW",
    multi: "REQUIRED OPTIONAL COMPONENTS OPTIONAL_COMPONENTS NAMES CONFIGS HINTS PATHS PATH_SUFFIXES",
};

/// Any other keyword rules out a find module.
const BASIC_KEYWORDS: &str = "EXACT QUIET MODULE GLOBAL NO_POLICY_SCOPE BYPASS_PROVIDER UNWIND_INCLUDE REGISTRY_VIEW \
                              REQUIRED OPTIONAL COMPONENTS OPTIONAL_COMPONENTS";

pub(super) struct Request<'a> {
    pub(super) name: &'a Str,
    pub(super) parsed: Parsed<'a>,
    pub(super) version: Version,
    pub(super) is_exact: bool,
    pub(super) is_required: bool,
    pub(super) allows_module: bool,
    /// Each with whether it is required.
    components: Vec<(Str, bool)>,
    component_list: Str,
}

/// One version, a range or, when empty, any.
#[derive(Default)]
pub(super) struct Version {
    pub(super) text: Str,
    pub(super) lowest: Str,
    /// With whether it is itself allowed.
    pub(super) highest: Option<(Str, bool)>,
}

pub(super) type Definitions = Vec<(Str, Str)>;

impl<'a> Request<'a> {
    pub(super) fn parse(interp: &Interpreter, name: &'a Str, words: &'a [Str]) -> Result<Request<'a>> {
        let parsed = KEYWORDS.parse(words);
        let is_required = places::is_required(interp, &parsed)?;
        let mut unparsed: Vec<&Str> = parsed.unparsed().collect();
        let version = unparsed.iter().position(|word| word.first().is_some_and(u8::is_ascii_digit));
        let mut version = version.map(|index| unparsed.remove(index).clone()).unwrap_or_default();
        parsed.reject(unparsed)?;

        let mut keywords = parsed.in_order().iter().map(|(keyword, _)| *keyword);
        let config_keyword = keywords.find(|word| !BASIC_KEYWORDS.split_whitespace().any(|basic| *word == basic));
        if let Some(keyword) = config_keyword.filter(|_| parsed.has("MODULE")) {
            bail!("MODULE cannot go with {keyword}, which is for package configuration files.");
        }
        let is_file_name = |config: &Str| config.ends_with(b".cmake") && config.find_byteset(":/\\").is_none();
        if let Some(config) = parsed.many("CONFIGS").iter().find(|config| !is_file_name(config)) {
            bail!("CONFIGS takes file names that end in .cmake and have no directory, unlike \"{config}\".");
        }

        let mut components: Vec<(Str, bool)> = Vec::new();
        for (keyword, names) in parsed.in_order() {
            if matches!(keyword.as_bytes(), b"REQUIRED" | b"OPTIONAL" | b"COMPONENTS" | b"OPTIONAL_COMPONENTS") {
                components.extend(names.iter().map(|name| (name.clone(), **keyword != "OPTIONAL_COMPONENTS")));
            }
        }
        if let Some((both, _)) = components.iter().find(|(name, is)| *is && components.contains(&(name.clone(), false)))
        {
            bail!("The component \"{both}\" is both required and optional.");
        }
        let mut component_list = list::join(components.iter().map(|(name, _)| name));
        let mut is_exact = parsed.has("EXACT");
        if version.is_empty() && is_exact {
            interp.warn("EXACT means nothing without a version.");
            is_exact = false;
        }
        // A find module that looks for its own package's configuration file passes on what it was asked.
        if interp.is_on(cat!(name, "_FIND_MODULE")) {
            if version.is_empty() {
                version = interp.value(cat!(name, "_FIND_VERSION_COMPLETE"));
                is_exact = interp.is_on(cat!(name, "_FIND_VERSION_EXACT"));
            }
            if components.is_empty() {
                component_list = interp.value(cat!(name, "_FIND_COMPONENTS"));
            }
        }
        let version = Version::parse(version)?;
        if is_exact && version.highest.is_some() {
            bail!("EXACT cannot go with a range of versions.");
        }
        let allows_module = config_keyword.is_none();
        Ok(Request { name, parsed, version, is_exact, is_required, allows_module, components, component_list })
    }

    /// `<name><suffix>`.
    pub(super) fn variable(&self, suffix: &str) -> Str {
        cat!(self.name, suffix)
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.parsed.has("QUIET")
    }

    /// The names that the package may have on disk.
    pub(super) fn names(&self) -> Vec<Str> {
        Some(self.parsed.many("NAMES")).filter(|names| !names.is_empty()).unwrap_or_else(|| vec![self.name.clone()])
    }

    /// The variables that a find module or a configuration file sees.
    pub(super) fn definitions(&self) -> Definitions {
        let mut all = vec![
            ("CMAKE_FIND_PACKAGE_NAME".into(), self.name.clone()),
            (self.variable("_FIND_COMPONENTS"), self.component_list.clone()),
        ];
        let flags = [("_FIND_QUIETLY", self.is_quiet()), ("_FIND_REQUIRED", self.is_required)];
        all.extend(flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| (self.variable(flag), truth::digit(true))));
        for (component, is_required) in &self.components {
            all.push((cat!(self.name, "_FIND_REQUIRED_", component), truth::digit(*is_required)));
        }
        all.extend(self.parsed.one("REGISTRY_VIEW").map(|view| (self.variable("_FIND_REGISTRY_VIEW"), view.clone())));
        if !self.version.text.is_empty() {
            all.extend(self.version.definitions(&self.variable("_FIND_VERSION")));
            all.push((self.variable("_FIND_VERSION_EXACT"), truth::digit(self.is_exact)));
        }
        all
    }
}

impl Version {
    fn parse(text: Str) -> Result<Version> {
        let (lowest, highest) = match text.split_once_str("...") {
            Some((lowest, rest)) => (lowest, Some(rest.strip_prefix(b"<").map_or((rest, true), |rest| (rest, false)))),
            None => (text.as_bytes(), None),
        };
        let is_number = |part: &[u8]| !part.is_empty() && part.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
        let is_valid = is_number(lowest) && highest.is_none_or(|(highest, _)| is_number(highest));
        if !text.is_empty() && !is_valid {
            bail!("\"{text}\" is neither a version such as 1.2 nor a range such as 1.2...<2.");
        }
        if highest.is_some_and(|(highest, is_allowed)| match version::compare(lowest, highest) {
            std::cmp::Ordering::Equal => !is_allowed,
            order => order.is_gt(),
        }) {
            bail!("No version lies in the range {text}.");
        }
        let highest = highest.map(|(highest, is_allowed)| (highest.into(), is_allowed));
        Ok(Version { lowest: lowest.into(), highest, text })
    }

    pub(super) fn definitions(&self, stem: &Str) -> Definitions {
        let mut all = version_parts(stem, &self.lowest);
        all.push((cat!(stem, "_COMPLETE"), self.text.clone()));
        if let Some((highest, is_allowed)) = &self.highest {
            all.extend(version_parts(&cat!(stem, "_MIN"), &self.lowest));
            all.extend(version_parts(&cat!(stem, "_MAX"), highest));
            all.push((cat!(stem, "_RANGE"), self.text.clone()));
            all.push((cat!(stem, "_RANGE_MIN"), "INCLUDE".into()));
            all.push((cat!(stem, "_RANGE_MAX"), if *is_allowed { "INCLUDE" } else { "EXCLUDE" }.into()));
        }
        all
    }
}

/// `<stem>` itself, `<stem>_MAJOR` and the rest.
pub(super) fn version_parts(stem: &Str, text: &Str) -> Definitions {
    let numbers = version::components(text);
    let mut all = vec![(stem.clone(), text.clone()), (cat!(stem, "_COUNT"), Str::display(numbers.len().min(4)))];
    for (index, part) in ["_MAJOR", "_MINOR", "_PATCH", "_TWEAK"].into_iter().enumerate() {
        all.push((cat!(stem, part), Str::display(numbers.get(index).unwrap_or(&0))));
    }
    all
}
