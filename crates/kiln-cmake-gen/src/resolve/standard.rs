//! Language standards: the one that a target needs, and the option that selects it.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::{list, truth};

use super::Requirement;
use crate::view::View;

/// A language's standards, oldest first.
fn levels(language: &[u8]) -> &'static [&'static str] {
    match language {
        b"C" | b"OBJC" => &["90", "99", "11", "17", "23"],
        b"CXX" | b"OBJCXX" | b"HIP" => &["98", "11", "14", "17", "20", "23", "26"],
        b"CUDA" => &["03", "11", "14", "17", "20", "23", "26"],
        _ => &[],
    }
}

fn rank(language: &[u8], level: &[u8]) -> Option<usize> {
    let level = if language == b"CUDA" && level == b"98" { b"03" } else { level };
    levels(language).iter().position(|known| known.as_bytes() == level)
}

fn feature_language(feature: &[u8]) -> Result<Str, String> {
    let language = Str::from(feature.split_once_str("_").unwrap_or_default().0).to_upper();
    if levels(&language).is_empty() {
        Err(format!("\"{}\" is not a compile feature.", feature.as_bstr()))
    } else {
        Ok(language)
    }
}

impl<'g> View<'g> {
    /// Whether the compiler has a feature in the standard that this target uses, or could use.
    pub(crate) fn has_feature(self, feature: &Str, may_raise: bool) -> Result<bool, String> {
        let language = feature_language(feature)?;
        if !list::contains(self.tool_variable(&language, "COMPILE_FEATURES"), feature) {
            return Ok(false);
        }
        let default = rank(&language, self.tool_variable(&language, "STANDARD_DEFAULT"));
        Ok(may_raise || default.is_none() || self.standard(&language).or(default) >= self.rank_with(&language, feature))
    }

    /// Whether the target asks for at least this standard.
    pub(crate) fn asks_for_standard(self, language: &Str, level: &str) -> bool {
        let needed = self.required_rank(language).max(self.written_standard(language));
        needed >= rank(language, level.as_bytes())
    }

    /// The options that select the standard; none where the compiler's default will do.
    pub(crate) fn standard_options(self, language: &Str) -> impl Iterator<Item = Str> + 'g {
        self.standard_option(language).into_iter().flat_map(list::split)
    }

    fn standard_option(self, language: &Str) -> Option<&'g Str> {
        let default = rank(language, self.tool_variable(language, "STANDARD_DEFAULT"))?;
        let is_precise = self.home().policies.is_new(128);
        let extends_by_default = truth::is_on(self.tool_variable(language, "EXTENSIONS_DEFAULT"));
        let extends = self
            .standard_property(language, "_EXTENSIONS")
            .map_or(extends_by_default || !is_precise, |it| truth::is_on(it));
        let dialect = if extends { "_EXTENSION" } else { "_STANDARD" };
        let option = |rank: usize| {
            self.defined_variable(cat!("CMAKE_", language, levels(language)[rank], dialect, "_COMPILE_OPTION"))
        };
        let Some(wanted) = self.standard(language) else {
            return match is_precise {
                true => option(default).filter(|_| extends != extends_by_default),
                false => {
                    self.defined_variable(cat!("CMAKE_", language, "_EXTENSION_COMPILE_OPTION")).filter(|_| extends)
                }
            };
        };
        if self.standard_property(language, "_STANDARD_REQUIRED").is_some_and(|it| truth::is_on(it)) {
            if option(wanted).is_none() {
                let level = levels(language)[wanted];
                self.error(format!(
                    "\"{}\" requires {language}{level}, which the compiler is not known to support.",
                    self.name
                ));
            }
            return option(wanted);
        }
        if wanted == default && is_precise && extends == extends_by_default {
            return None;
        }
        (wanted.min(default)..=wanted).rev().find_map(option)
    }

    /// Objective-C, CUDA and HIP fall back on the properties of the language that they extend.
    fn standard_property(self, language: &Str, ending: &str) -> Option<&'g Str> {
        let base = match &**language {
            b"OBJC" => "C",
            b"OBJCXX" | b"CUDA" | b"HIP" => "CXX",
            _ => return self.property(cat!(language, ending)),
        };
        self.property(cat!(language, ending)).or_else(|| self.property(cat!(base, ending)))
    }

    fn written_standard(self, language: &Str) -> Option<usize> {
        let written = self.standard_property(language, "_STANDARD")?;
        let found = rank(language, written);
        if found.is_none() {
            let known = levels(language).join(", ");
            self.error(format!("The {language}_STANDARD of \"{}\" is \"{written}\", not one of {known}.", self.name));
        }
        found
    }

    /// The standard that was asked for, raised as far as the compile features need.
    fn standard(self, language: &Str) -> Option<usize> {
        let written = self.written_standard(language);
        let otherwise = written.or(rank(language, self.tool_variable(language, "STANDARD_DEFAULT")));
        self.required_rank(language).filter(|&needed| Some(needed) > otherwise).or(written)
    }

    fn required_rank(self, language: &Str) -> Option<usize> {
        let features = self.requirement(Requirement::Features, None);
        let is_ours =
            |feature: &&Str| feature_language(feature).map_err(|it| self.error(it)).is_ok_and(|it| it == *language);
        let rank = |feature: &Str| {
            if !list::contains(self.tool_variable(language, "COMPILE_FEATURES"), feature) {
                self.error(format!(
                    "\"{}\" needs the feature {feature}, which the compiler is not known to have.",
                    self.name
                ));
            }
            self.rank_with(language, feature)
        };
        features.iter().filter(is_ours).filter_map(rank).max()
    }

    /// The standard that brings a feature.
    fn rank_with(self, language: &Str, feature: &Str) -> Option<usize> {
        let has_it =
            |level: &&str| list::contains(self.variable(cat!("CMAKE_", language, level, "_COMPILE_FEATURES")), feature);
        levels(language).iter().rposition(has_it)
    }
}
