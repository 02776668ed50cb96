//! The directories below a prefix in which a package may keep its description.

use kiln_base::{HashMap, Str, cat, path};
use kiln_cmake_base::list_ops::compare_naturally;
use kiln_cmake_lang::Interpreter;

use crate::library::word_size_suffix;

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A directory whose name starts with the package's, in any case.
    Named,
    /// `cmake` in any case.
    AnyCMake,
    /// `lib/<arch>`, `lib64`, `lib` or `share`.
    Shelf,
    Exactly(&'static str),
}
use Step::*;

pub(super) const SCRIPT_LAYOUTS: &[&[Step]] = &[
    &[],
    &[AnyCMake],
    &[Named],
    &[Named, AnyCMake],
    &[Named, AnyCMake, Named],
    &[Shelf, Exactly("cmake"), Named],
    &[Shelf, Named],
    &[Shelf, Named, AnyCMake],
    &[Named, Shelf, Exactly("cmake"), Named],
    &[Named, Shelf, Named],
    &[Named, Shelf, Named, AnyCMake],
];

pub(super) const CPS_LAYOUTS: &[&[Step]] = &[
    &[Named, Exactly("cps")],
    &[Exactly("cps"), Named],
    &[Exactly("cps")],
    &[Shelf, Exactly("cps"), Named],
    &[Shelf, Exactly("cps")],
];

/// Reads each directory at most once.
pub(super) struct Walker {
    /// In lower case.
    names: Vec<Str>,
    shelves: Vec<Str>,
    order: Str,
    is_ascending: bool,
    /// The entries of each directory that a step could want.
    listings: HashMap<Str, Vec<Str>>,
}

impl Walker {
    pub(super) fn new(interp: &Interpreter, names: &[Str]) -> Walker {
        let architecture = interp.get("CMAKE_LIBRARY_ARCHITECTURE").filter(|name| !name.is_empty());
        let special = [architecture.map(|name| cat!("lib/", name)), word_size_suffix(interp).map(|it| cat!("lib", it))];
        Walker {
            names: names.iter().map(Str::to_lower).collect(),
            shelves: special.into_iter().flatten().chain(["lib", "share"].map(Str::from)).collect(),
            order: interp.value("CMAKE_FIND_PACKAGE_SORT_ORDER"),
            is_ascending: interp.value("CMAKE_FIND_PACKAGE_SORT_DIRECTION") == "ASC",
            listings: HashMap::default(),
        }
    }

    /// The existing directories that a layout names, in search order.
    pub(super) fn directories(&mut self, prefix: &Str, layout: &[Step]) -> Vec<Str> {
        layout.iter().fold(vec![prefix.clone()], |parents, step| {
            parents.iter().flat_map(|parent| self.children(parent, *step)).collect()
        })
    }

    fn children(&mut self, parent: &Str, step: Step) -> Vec<Str> {
        let names = match step {
            Exactly(name) => vec![name.into()],
            Shelf => self.shelves.clone(),
            AnyCMake => self.listing(parent).into_iter().filter(|name| name.eq_ignore_ascii_case(b"cmake")).collect(),
            Named => self.listing(parent).into_iter().filter(|name| self.is_named(name)).collect(),
        };
        names.iter().map(|name| path::join(parent, name)).filter(|child| child.as_path().is_dir()).collect()
    }

    fn is_named(&self, entry: &[u8]) -> bool {
        self.names.iter().any(|name| entry.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))
    }

    fn listing(&mut self, directory: &Str) -> Vec<Str> {
        if let Some(known) = self.listings.get(directory) {
            return known.clone();
        }
        let entries = directory.as_path().read_dir().into_iter().flatten().flatten();
        let names = entries.map(|entry| Str::from(entry.file_name().as_os_str()));
        let mut names: Vec<Str> = names.filter(|it| self.is_named(it) || it.eq_ignore_ascii_case(b"cmake")).collect();
        if self.order != "NONE" {
            names.sort_by(
                |left, right| if self.order == "NAME" { left.cmp(right) } else { compare_naturally(left, right) },
            );
            if !self.is_ascending {
                names.reverse();
            }
        }
        self.listings.insert(directory.clone(), names.clone());
        names
    }
}
