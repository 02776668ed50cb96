//! Properties on which a target and its libraries must agree.

use kiln_base::{Str, cat};
use kiln_cmake_base::{list, text, truth};

use super::{Pass, Usage};
use crate::genex::Scope;
use crate::view::View;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Agreement {
    Truth,
    Text,
    Least,
    Greatest,
}

const LISTINGS: [(&str, Agreement); 4] = [
    ("COMPATIBLE_INTERFACE_BOOL", Agreement::Truth),
    ("COMPATIBLE_INTERFACE_STRING", Agreement::Text),
    ("COMPATIBLE_INTERFACE_NUMBER_MIN", Agreement::Least),
    ("COMPATIBLE_INTERFACE_NUMBER_MAX", Agreement::Greatest),
];

impl<'g> View<'g> {
    /// `None` when neither the target nor its libraries say.
    pub(crate) fn is_position_independent(self) -> Option<bool> {
        self.agreed(b"POSITION_INDEPENDENT_CODE", Agreement::Truth).map(|value| truth::is_on(&value))
    }

    /// The value of a property that a library declared compatible.
    pub(crate) fn compatible_value(self, property: &[u8]) -> Option<Str> {
        let (_, agreement) = self.compatible_properties().find(|(name, _)| name == property)?;
        let value = self.agreed(property, agreement).unwrap_or_default();
        Some(if agreement == Agreement::Truth { Str::display(u8::from(truth::is_on(&value))) } else { value })
    }

    pub(crate) fn check_compatibility(self) {
        self.compatible_properties().for_each(|(name, agreement)| drop(self.agreed(&name, agreement)));
    }

    fn compatible_properties(self) -> impl Iterator<Item = (Str, Agreement)> + 'g {
        let in_use = LISTINGS
            .into_iter()
            .filter(move |(listing, _)| !self.is_imported && self.generator.any_target_has(listing));
        in_use.flat_map(move |(listing, agreement)| {
            let lists = self
                .closure(Usage::Compile, Pass::Early)
                .iter()
                .filter_map(move |&id| self.other(id).property(listing));
            lists.flat_map(list::split).map(move |name| (name, agreement))
        })
    }

    fn agreed(self, property: &[u8], agreement: Agreement) -> Option<Str> {
        let (mut value, interface) = (self.property(property).cloned(), cat!("INTERFACE_", property));
        if !self.generator.any_target_has(&interface.to_string()) {
            return value;
        }
        for library in self.closure(Usage::Compile, Pass::Early).iter().map(|&id| self.other(id)) {
            let scope = Scope { owner: Some(library.id), ..self.scope() };
            let Some(asked) = scope.property(&library.target.properties, &interface) else { continue };
            let current = value.get_or_insert_with(|| asked.clone());
            let order = text::leading_number(&asked).cmp(&text::leading_number(current));
            match agreement {
                Agreement::Truth if truth::is_on(current) == truth::is_on(&asked) => {}
                Agreement::Text if *current == asked => {}
                Agreement::Least if order.is_lt() => *current = asked,
                Agreement::Greatest if order.is_gt() => *current = asked,
                Agreement::Least | Agreement::Greatest => {}
                _ => self.error(format!(
                    "\"{}\" has {interface} \"{asked}\", but for \"{}\" the value is already \"{current}\".",
                    library.name, self.name
                )),
            }
        }
        value
    }
}
