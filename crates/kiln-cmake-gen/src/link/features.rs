//! The features of `$<LINK_LIBRARY>` and `$<LINK_GROUP>`.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::{Category, Diagnostic, list, truth};

use crate::resolve::Item;
use crate::shell::Line;
use crate::view::View;

/// How a feature is spelled: shell text around a run of libraries, and a pattern for each.
#[derive(Default)]
pub(super) struct Spelling {
    pub prefix: Str,
    pub suffix: Str,
    for_path: Str,
    for_name: Str,
}

impl Spelling {
    /// `library` is a path or a bare name, and `linked` what would stand on the line without the feature.
    pub(super) fn apply(&self, is_path: bool, library: &[u8], written: &[u8], linked: &[u8]) -> Str {
        let pattern = if is_path { &self.for_path } else { &self.for_name };
        pattern.replace("<LIBRARY>", library).replace("<LIB_ITEM>", written).replace("<LINK_ITEM>", linked).into()
    }
}

impl View<'_> {
    /// The feature that applies to an item, after the target's overrides.
    pub(super) fn feature_of(self, item: &Item) -> Option<Str> {
        let feature = self.feature_override(item).or_else(|| item.feature.clone()).filter(|it| *it != "DEFAULT")?;
        let kind = item.target.map(|id| self.other(id).kind.name().trim_end_matches("_LIBRARY"));
        let fits = |types: Str| {
            kind.is_none_or(|kind| kind == "UNKNOWN" || types.split_str(",").any(|it| it == kind.as_bytes()))
        };
        if matches!(kind, Some("OBJECT" | "INTERFACE"))
            || !self.feature_attribute(&feature, "LIBRARY_TYPE").is_none_or(fits)
        {
            let message =
                format!("The feature {feature} does not apply to a library such as \"{}\", and is ignored.", item.name);
            self.generator.report(Diagnostic::of(Category::Author, message).at(&item.origin));
            return None;
        }
        Some(feature)
    }

    /// The feature of a library that was named twice, with different ones.
    pub(super) fn prevailing_feature(self, earlier: &Item, later: &Item) -> Option<Str> {
        let [first, second] = [earlier, later].map(|item| self.feature_of(item).unwrap_or_else(|| "DEFAULT".into()));
        let overrides = |winner: &Str, loser: &Str| {
            self.feature_attribute(winner, "OVERRIDE").is_some_and(|all| all.split_str(",").any(|it| loser == it))
        };
        if overrides(&second, &first) {
            return later.feature.clone();
        }
        if first != second && !overrides(&first, &second) {
            let message =
                format!("\"{}\" links \"{}\" with both the features {first} and {second}.", self.name, later.name);
            self.generator
                .report(Diagnostic::error(message).at(&later.origin).hint("choose one with LINK_LIBRARY_OVERRIDE"));
        }
        earlier.feature.clone()
    }

    /// Whether a library with this feature is needed only once, if the feature says.
    pub(super) fn feature_deduplicates(self, feature: &Str) -> Option<bool> {
        self.feature_attribute(feature, "DEDUPLICATION").filter(|it| *it != "DEFAULT").map(|it| it == "YES")
    }

    /// `kind` is `LIBRARY` or `GROUP`.
    pub(super) fn spelling(self, kind: &str, feature: &Str, item: &Item) -> Spelling {
        let language = self.link_language();
        let names = [
            cat!("CMAKE_", language, "_LINK_", kind, "_USING_", feature),
            cat!("CMAKE_LINK_", kind, "_USING_", feature),
        ];
        let supported = names.iter().find_map(|name| Some((name, self.defined_variable(cat!(name, "_SUPPORTED"))?)));
        let parts: Vec<Str> = supported
            .filter(|it| truth::is_on(it.1))
            .map_or_else(Vec::new, |it| list::split_all(self.variable(it.0)).collect());
        let (prefix, pattern, suffix) = match (kind, &parts[..]) {
            ("LIBRARY", [pattern]) => (&Str::EMPTY, pattern, &Str::EMPTY),
            ("LIBRARY", [prefix, pattern, suffix]) => (prefix, pattern, suffix),
            ("GROUP", [prefix, suffix]) => (prefix, &Str::EMPTY, suffix),
            _ => {
                let error = Diagnostic::error(format!("LINK_{kind} has no feature {feature} for linking {language}."));
                self.generator.report(
                    error.at(&item.origin).hint(format!("it would be defined by {} and its _SUPPORTED", names[0])),
                );
                return Spelling::default();
            }
        };
        let expand = |text: &Str| match text.starts_with(b"LINKER:") {
            true => {
                self.linker_words(text).iter().fold(&mut Line::default(), |line, word| line.text(word)).clone().into()
            }
            false => text.clone(),
        };
        let choose = |kept: &str, dropped: &str| {
            let resolve = |text: Str, wrapper: &str, keeps: bool| match text.split_once_str(wrapper) {
                Some((before, rest)) => {
                    let (inside, after) = rest.split_once_str("}").unwrap_or((rest, b""));
                    cat!(before, if keeps { inside } else { b"" }, after)
                }
                None => text,
            };
            expand(&resolve(resolve(pattern.clone(), kept, true), dropped, false))
        };
        Spelling {
            prefix: expand(prefix),
            suffix: expand(suffix),
            for_path: choose("PATH{", "NAME{"),
            for_name: choose("NAME{", "PATH{"),
        }
    }

    fn feature_override(self, item: &Item) -> Option<Str> {
        let scope = crate::genex::Scope { purpose: crate::genex::Purpose::Linking, ..self.scope() };
        scope.property(&self.target.properties, cat!("LINK_LIBRARY_OVERRIDE_", item.name)).or_else(|| {
            let all = scope.property(&self.target.properties, "LINK_LIBRARY_OVERRIDE")?;
            let mut words = all.split(|byte| matches!(byte, b',' | b';'));
            let feature = words.next()?;
            words.any(|name| item.name == name).then(|| feature.into())
        })
    }

    fn feature_attribute(self, feature: &Str, attribute: &str) -> Option<Str> {
        let name = cat!("LINK_LIBRARY_", feature, "_ATTRIBUTES");
        let all = self
            .defined_variable(cat!("CMAKE_", self.link_language(), "_", name))
            .or_else(|| self.defined_variable(cat!("CMAKE_", name)))?;
        list::items(all).find_map(|it| it.strip_prefix(attribute.as_bytes())?.strip_prefix(b"=").map(Str::from))
    }
}
