//! Build arguments: which exist, their defaults, and overrides that met no declaration.

use std::collections::BTreeMap;
use std::sync::Mutex;

use kiln_base::Str;
use kiln_gn_model::{Data, Members, Value};
use kiln_gn_syntax::{Error, Result, Span};

use crate::session::{Context, lock};

/// A declared build argument.
pub struct Argument {
    pub name: Str,
    pub default: Value,
    pub overridden: Option<Value>,
}

/// An argument's default in each toolchain that declared it; the default toolchain goes by an empty label.
type Defaults = BTreeMap<Str, (Value, Span)>;

#[derive(Default)]
pub(crate) struct Arguments {
    declared: Mutex<BTreeMap<Str, Defaults>>,
}

/// The arguments that exist before any file runs.
pub(crate) fn built_in() -> impl Iterator<Item = (Str, Value)> {
    let cpu = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64",
        "loongarch64" => "loong64",
        other => other,
    };
    let os = match std::env::consts::OS {
        "macos" => "mac",
        "windows" => "win",
        other => other,
    };
    let unset = ["current_cpu", "current_os", "target_cpu", "target_os"].map(|name| (name, ""));
    let all = [("host_cpu", cpu), ("host_os", os)].into_iter().chain(unset);
    all.map(|(name, text)| (name.into(), Data::String(text.into()).at(Span::BUILT_IN)))
}

impl Arguments {
    /// Records the declaration at `place`, and gives the value that the argument takes.
    pub(crate) fn declare(&self, context: &Context, name: &Str, default: Value, place: Span) -> Result<Value> {
        let is_default = context.toolchain == context.layout.default_toolchain;
        let toolchain = if is_default { Str::EMPTY } else { context.toolchain.text().clone() };
        let mut declared = lock(&self.declared);
        let (first, first_place) =
            declared.entry(name.clone()).or_default().entry(toolchain).or_insert((default.clone(), place));
        if *first_place != place {
            return Err(Error::at(default.origin, format!("The build argument {name} is declared twice."))
                .see(first.origin, "The other declaration is here.")
                .help("To use it in several files, declare it in a .gni file that they import."));
        }
        Ok(context.overrides.get(name).cloned().unwrap_or(default))
    }

    /// A complaint for each override of an argument that nothing declared.
    pub(crate) fn undeclared<'a>(&self, overrides: impl Iterator<Item = &'a Members>) -> Vec<Error> {
        let declared = lock(&self.declared);
        let unknown: BTreeMap<_, _> = overrides.flatten().filter(|(name, _)| !declared.contains_key(*name)).collect();
        let complain = |(name, value): (&Str, &Value)| {
            Error::at(value.origin, "Build argument has no effect.")
                .help(format!("No declare_args() block declares {name}; `gn args OUT --list` shows what can be set."))
                .suggest(name, declared.keys())
        };
        unknown.into_iter().map(complain).collect()
    }

    pub(crate) fn list(&self, overrides: &Members) -> Vec<Argument> {
        let declared = lock(&self.declared);
        let defaults = declared.iter().filter_map(|(name, defaults)| Some((name, &defaults.values().next()?.0)));
        defaults
            .map(|(name, default)| Argument {
                name: name.clone(),
                default: default.clone(),
                overridden: overrides.get(name).cloned(),
            })
            .collect()
    }
}
