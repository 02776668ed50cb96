//! Choosing among the configurations of an imported target.

use kiln_base::{Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_model::{Model, Target, TargetId, TargetKind};

use crate::view::View;

/// An imported target's file in a configuration. The model need not be finished.
pub fn imported_location(model: &Model, target: TargetId, configuration: &[u8]) -> Option<Str> {
    let target = &model.targets[target];
    let found = suffix(target, configuration).and_then(|suffix| property(target, &suffix, "IMPORTED_LOCATION"));
    Some(found.cloned().unwrap_or_else(|| cat!(target.name, "-NOTFOUND")))
}

fn property<'a>(target: &'a Target, suffix: &[u8], name: &str) -> Option<&'a Str> {
    target.properties.get(cat!(name, suffix)).or_else(|| target.properties.get(name))
}

/// What follows the names of the properties that apply, such as `_RELEASE`. `None` when no configuration fits.
fn suffix(target: &Target, configuration: &[u8]) -> Option<Str> {
    let as_suffix = |name: &[u8]| if name.is_empty() { Str::EMPTY } else { cat!("_", name).to_upper() };
    let wanted = as_suffix(if configuration.is_empty() { b"NOCONFIG" } else { configuration });
    let suffixes =
        |name: Str| target.properties.get(name).map(|it| list::all_items(it).map(|it| as_suffix(&it)).collect());
    let mapped: Option<Vec<Str>> = suffixes(cat!("MAP_IMPORTED_CONFIG", wanted));
    let mapped = mapped.map(|mapped| if mapped.is_empty() { vec![Str::EMPTY] } else { mapped });
    let offered: Vec<Str> = suffixes("IMPORTED_CONFIGURATIONS".into()).unwrap_or_default();
    let is_interface = target.kind == TargetKind::InterfaceLibrary;
    let location = match target.kind {
        TargetKind::InterfaceLibrary => "IMPORTED_LIBNAME",
        TargetKind::ObjectLibrary => "IMPORTED_OBJECTS",
        _ => "IMPORTED_LOCATION",
    };
    let is_located =
        |suffix: &Str| [location, "IMPORTED_IMPLIB"].iter().any(|it| target.properties.get(cat!(it, suffix)).is_some());
    if target.policies.is_new(200) {
        let is_usable = |suffix: &Str| match offered[..] {
            [] => is_interface || is_located(suffix) || is_located(&Str::EMPTY),
            _ => offered.contains(suffix) || (suffix.is_empty() && is_located(suffix)),
        };
        return match mapped {
            Some(mapped) => mapped.into_iter().find(is_usable),
            None => Some(wanted).filter(is_usable).or(offered.first().cloned()),
        };
    }
    match mapped {
        Some(mapped) => mapped.into_iter().find(is_located).or(is_interface.then_some(wanted)),
        None => {
            let last = is_interface.then(|| offered.last().cloned().unwrap_or_default());
            [wanted, Str::EMPTY].into_iter().chain(offered).find(is_located).or(last)
        }
    }
}

impl<'g> View<'g> {
    pub(crate) fn imported_suffix(self) -> Option<Str> {
        suffix(self.target, self.configuration())
    }

    /// An `IMPORTED_*` property in the chosen configuration.
    pub(crate) fn imported(self, name: &str) -> Option<&'g Str> {
        property(self.target, &self.imported_suffix()?, name)
    }

    pub(crate) fn imported_list(self, name: &str) -> impl Iterator<Item = Str> + 'g {
        self.imported(name).into_iter().flat_map(list::split)
    }
}
