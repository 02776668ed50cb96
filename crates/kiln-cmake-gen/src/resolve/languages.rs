//! The languages of a target's objects, and the one whose driver links them.

use std::collections::BTreeSet;

use kiln_base::{Str, cat};
use kiln_cmake_model::TargetKind;

use super::{Pass, Usage};
use crate::view::View;

#[derive(Default)]
pub(super) struct LinkLanguages {
    driver: Str,
    all: Vec<Str>,
}

impl<'g> View<'g> {
    /// The languages that went into its objects, sorted.
    pub(crate) fn languages(self) -> &'g [Str] {
        let find = || {
            let mut languages = BTreeSet::new();
            if self.is_imported {
                languages.extend(self.imported_list("IMPORTED_LINK_INTERFACE_LANGUAGES"));
            } else {
                languages.extend(self.sources().iter().filter_map(|source| source.language.clone()));
                let imported = self
                    .direct_targets(Usage::Compile, Pass::Early)
                    .filter(|it| it.is_imported && it.kind == TargetKind::ObjectLibrary);
                let suppliers = self.object_suppliers().map(|id| self.other(id)).chain(imported);
                languages.extend(suppliers.flat_map(|supplier| supplier.languages().iter().cloned()));
            }
            languages.extend(self.is_on("HAS_CXX").then(|| "CXX".into()));
            Vec::from_iter(languages)
        };
        self.remember("languages", |it| &it.languages, find).as_slice()
    }

    /// Empty when nothing says which.
    pub(crate) fn link_language(self) -> &'g Str {
        match self.property("LINKER_LANGUAGE").filter(|chosen| !chosen.is_empty()) {
            Some(chosen) => chosen,
            None => &self.link_languages().driver,
        }
    }

    /// The languages of its own objects and of the archives that it links.
    pub(crate) fn linked_languages(self) -> &'g [Str] {
        &self.link_languages().all
    }

    fn link_languages(self) -> &'g LinkLanguages {
        self.remember("link language", |it| &it.link_languages, || self.choose_link_language())
    }

    fn choose_link_language(self) -> LinkLanguages {
        let libraries = self.closure(Usage::Link, Pass::Early).iter().map(|&id| self.other(id));
        let archives = libraries.filter(|it| it.kind == TargetKind::StaticLibrary);
        let all: BTreeSet<&Str> = archives.flat_map(View::languages).chain(self.languages()).collect();
        let counts = |language: &&Str| {
            self.languages().contains(language)
                || self.variable_is_on(cat!("CMAKE_", language, "_LINKER_PREFERENCE_PROPAGATES"))
        };
        let preference =
            |language: &Str| self.generator.model.languages.get(language).map_or(0, |it| it.linker_preference);
        let candidates: Vec<&Str> = all.iter().copied().filter(counts).collect();
        let highest = candidates.iter().map(|it| preference(it)).max();
        let best: Vec<&Str> = candidates.into_iter().filter(|it| Some(preference(it)) == highest).collect();
        if best.len() > 1 && self.property("LINKER_LANGUAGE").is_none() {
            let names = kiln_base::join(&best, " or ");
            self.error(format!("\"{}\" could be linked as {names}; set its LINKER_LANGUAGE.", self.name));
        }
        LinkLanguages {
            driver: best.first().copied().cloned().unwrap_or_default(),
            all: all.into_iter().cloned().collect(),
        }
    }
}
