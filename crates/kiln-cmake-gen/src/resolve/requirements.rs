//! Usage requirements: a target's own values, and then those that its libraries hand on.

use std::borrow::Cow;

use kiln_base::{IndexSet, Str, path};
use kiln_cmake_base::{Diagnostic, Trace, list, truth};
use kiln_cmake_model::Properties;

use super::{Pass, Usage};
use crate::genex::{self, Purpose, Scope};
use crate::view::View;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Requirement {
    Definitions,
    Features,
    Options,
    Includes,
    SystemIncludes,
    PrecompiledHeaders,
    Sources,
    CompileWrappers,
    LinkOptions,
    LinkDirectories,
    LinkDepends,
    LinkWrappers,
}

/// In the order of the enum, with the property that hands each on.
const TABLE: [(Requirement, &str); 12] = [
    (Requirement::Definitions, "INTERFACE_COMPILE_DEFINITIONS"),
    (Requirement::Features, "INTERFACE_COMPILE_FEATURES"),
    (Requirement::Options, "INTERFACE_COMPILE_OPTIONS"),
    (Requirement::Includes, "INTERFACE_INCLUDE_DIRECTORIES"),
    (Requirement::SystemIncludes, "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES"),
    (Requirement::PrecompiledHeaders, "INTERFACE_PRECOMPILE_HEADERS"),
    (Requirement::Sources, "INTERFACE_SOURCES"),
    (Requirement::CompileWrappers, "INTERFACE_COMPILE_WRAPPERS"),
    (Requirement::LinkOptions, "INTERFACE_LINK_OPTIONS"),
    (Requirement::LinkDirectories, "INTERFACE_LINK_DIRECTORIES"),
    (Requirement::LinkDepends, "INTERFACE_LINK_DEPENDS"),
    (Requirement::LinkWrappers, "INTERFACE_LINK_WRAPPERS"),
];

impl Requirement {
    pub(super) const COUNT: usize = TABLE.len();

    pub(crate) fn named(property: &[u8]) -> Option<Requirement> {
        TABLE.iter().map(|row| row.0).find(|it| it.property().as_bytes() == property)
    }

    pub(crate) fn purpose(self) -> Purpose {
        if self as usize >= Requirement::LinkOptions as usize { Purpose::Linking } else { Purpose::General }
    }

    pub(crate) fn usage(self, consumer: View) -> Usage {
        if self.purpose() == Purpose::Linking && consumer.policies.is_new(99) { Usage::Link } else { Usage::Compile }
    }

    fn interface_property(self) -> &'static str {
        TABLE[self as usize].1
    }

    fn property(self) -> &'static str {
        &self.interface_property()["INTERFACE_".len()..]
    }
}

impl<'g> View<'g> {
    /// The values in order, each once.
    pub(crate) fn requirement(self, requirement: Requirement, language: Option<&'g Str>) -> IndexSet<Str> {
        let scope = Scope { language, purpose: requirement.purpose(), ..self.scope() };
        let own = |properties| {
            self.values(requirement, properties, requirement.property(), |entry, origin| {
                Some(scope.at(origin).evaluate(entry))
            })
        };
        let mut values: IndexSet<Str> = own(&self.target.properties).into_iter().flatten().collect();
        if requirement == Requirement::Definitions {
            values.extend(own(&self.home().properties).into_iter().flatten());
        }
        let pass = if requirement == Requirement::Sources { Pass::Early } else { Pass::Final };
        for &library in self.closure(requirement.usage(self), pass) {
            for value in self.other(library).handed_on(requirement, scope).iter() {
                if !values.contains(value) {
                    values.insert(value.clone());
                }
            }
        }
        values
    }

    /// What this target itself adds for the consumer of `scope`.
    pub(crate) fn handed_on(self, requirement: Requirement, scope: Scope) -> Cow<'g, [Str]> {
        let (properties, name) = (&self.target.properties, requirement.interface_property());
        let for_any_consumer = || {
            let scope = Scope { purpose: requirement.purpose(), ..self.scope() };
            self.values(requirement, properties, name, |entry, origin| scope.at(origin).for_any_consumer(entry))
        };
        match self.remember(name, |it| &it.handed_on[requirement as usize], for_any_consumer) {
            Some(values) => values.into(),
            None => {
                let scope = Scope { owner: Some(self.id), ..scope };
                let evaluate = |entry: &Str, origin: &Trace| Some(scope.at(origin).evaluate(entry));
                self.values(requirement, properties, name, evaluate).unwrap_or_default().into()
            }
        }
    }

    /// How a property that a project made transitive is handed on.
    pub(crate) fn custom_transitive_usage(self, property: &[u8]) -> Option<Usage> {
        let kinds = [("TRANSITIVE_LINK_PROPERTIES", Usage::Link), ("TRANSITIVE_COMPILE_PROPERTIES", Usage::Compile)];
        let is_listed = |&(listing, usage): &(&str, Usage)| {
            let lists = |id| {
                self.other(id).property(listing).is_some_and(|names| {
                    list::items(names).any(|it| it.strip_prefix(b"INTERFACE_").unwrap_or(&it) == property)
                })
            };
            self.generator.any_target_has(listing)
                && (self.closure(usage, Pass::Final).iter().copied().any(lists)
                    || self.walk([self.id], usage, Pass::Final).0.into_iter().any(lists))
        };
        kinds.into_iter().find(is_listed).map(|(_, usage)| usage)
    }

    fn values(
        self,
        requirement: Requirement,
        properties: &Properties,
        name: &str,
        evaluate: impl Fn(&Str, &Trace) -> Option<Str>,
    ) -> Option<Vec<Str>> {
        let mut values = Vec::new();
        for (entry, origin) in properties.property(name).into_iter().flat_map(genex::whole_entries) {
            let entry = if genex::has_expression(&entry) { evaluate(&entry, origin)? } else { entry };
            values.extend(list::split(&entry).map(|value| self.checked(requirement, name, value, origin)));
        }
        Some(values)
    }

    fn checked(self, requirement: Requirement, property: &str, value: Str, origin: &Trace) -> Str {
        let is_handed_on = property.starts_with("INTERFACE_");
        let must_be_absolute = match requirement {
            Requirement::Includes => true,
            Requirement::LinkDirectories => is_handed_on || self.policies.is_new(81),
            Requirement::Sources => is_handed_on,
            Requirement::SystemIncludes => false,
            _ => return value,
        };
        let problem = if truth::is_not_found(&value) && requirement == Requirement::Includes {
            Some("was not found when configuring")
        } else if must_be_absolute && !path::is_absolute(&value) {
            Some("is not an absolute path")
        } else if self.is_imported && requirement == Requirement::Includes && !value.as_path().exists() {
            Some("does not exist")
        } else {
            None
        };
        if let Some(problem) = problem {
            let message = format!("\"{value}\", in the {property} of \"{}\", {problem}.", self.name);
            self.generator.report(Diagnostic::error(message).at(origin));
        }
        let is_tidy = !value.ends_with(b"/") && !value.contains(&b'\\') && !value.windows(2).any(|pair| pair == b"//");
        if is_tidy { value } else { path::tidy_slashes(&value) }
    }
}
