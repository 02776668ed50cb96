//! `cmake -E cmake_ninja_dyndep`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail};
use kiln_base::Str;

use crate::Arguments;
use crate::formats::{self, FORMAT_VERSION, Module, Published, Rule, Scan, TargetInfo};

/// Writes a target's dyndep file, its sources' module maps, and what it publishes to its users.
pub fn collate(words: &[Str]) -> Result<()> {
    let arguments = Arguments::parse(words)?;
    let (info, language): (TargetInfo, _) = (formats::read(arguments.required("tdi")?)?, arguments.required("lang")?);
    let is_cxx = language == "CXX";
    let (mut rules, mut modules) = (Vec::new(), BTreeMap::new());
    for file in &arguments.files {
        rules.extend(formats::read::<Scan>(file)?.rules);
    }
    for file in &info.libraries {
        modules.extend(formats::read::<Published>(file)?.modules);
    }
    modules.extend(provided(&info, &rules, is_cxx)?);

    let mut dyndep = String::from("ninja_dyndep_version = 1.0\n");
    for rule in &rules {
        let made: Vec<&Module> = rule.provides.iter().map(|name| &modules[&name.logical_name]).collect();
        let needed = needed(rule, &modules, &info, is_cxx)?;
        let list = |paths: Vec<&String>| {
            paths
                .iter()
                .enumerate()
                .map(|(at, it)| format!("{} {}", if at == 0 { " |" } else { "" }, escaped(it)))
                .collect::<String>()
        };
        let [outputs, inputs] =
            [made.iter().map(|it| &it.path).collect(), needed.values().copied().collect()].map(list);
        writeln!(dyndep, "build {}{outputs}: dyndep{inputs}", escaped(&rule.primary_output))?;
        // A compiler leaves a module untouched when it has not changed.
        dyndep.push_str(if made.is_empty() { "" } else { "  restat = 1\n" });
        if let Some(format) = arguments.options.get("modmapfmt") {
            formats::write(&format!("{}.modmap", rule.primary_output), module_map(format, rule, &made, &needed)?)?;
        }
    }
    let output = arguments.required("dd")?;
    formats::write(output, dyndep)?;
    let published = Path::new(output).with_file_name(format!("{language}Modules.json"));
    formats::write(&published.to_string_lossy(), serde_json::to_vec(&Published { version: FORMAT_VERSION, modules })?)
}

fn escaped(path: &str) -> String {
    path.replace('$', "$$").replace(' ', "$ ").replace(':', "$:")
}

fn provided(info: &TargetInfo, rules: &[Rule], is_cxx: bool) -> Result<BTreeMap<String, Module>> {
    let mut modules = BTreeMap::new();
    for rule in rules {
        let (object, in_set) = (&rule.primary_output, info.module_objects.get(&rule.primary_output));
        if in_set.is_some() && rule.provides.is_empty() {
            bail!("the source of {object} is in a CXX_MODULES file set, but declares no module");
        }
        for name in rule.provides.iter().map(|it| &it.logical_name) {
            if is_cxx && in_set.is_none() {
                bail!("the source of {object} declares the module {name}, so it must be in a CXX_MODULES file set");
            }
            let file = if is_cxx { format!("{}.pcm", name.replace(':', "-")) } else { name.clone() };
            let module = Module {
                path: Path::new(&info.module_directory).join(file).to_string_lossy().into_owned(),
                target: info.target.clone(),
                is_public: in_set.is_none_or(|is_public| *is_public),
                imports: rule.requires.iter().map(|it| it.logical_name.clone()).collect(),
            };
            if modules.insert(name.clone(), module).is_some() {
                bail!("two sources of \"{}\" declare the module {name}", info.target);
            }
        }
    }
    Ok(modules)
}

/// The paths of the modules that a source needs, by name. One that no target makes is left to the compiler to find.
fn needed<'a>(
    rule: &'a Rule,
    modules: &'a BTreeMap<String, Module>,
    info: &TargetInfo,
    is_cxx: bool,
) -> Result<BTreeMap<&'a str, &'a String>> {
    let own: BTreeSet<&String> = rule.provides.iter().map(|it| &it.logical_name).collect();
    let mut pending: Vec<&String> =
        rule.requires.iter().map(|it| &it.logical_name).filter(|it| !own.contains(it)).collect();
    for name in &pending {
        match modules.get(*name) {
            Some(module) if !module.is_public && module.target != info.target => {
                bail!("the source of {} imports {name}, which is private to \"{}\"", rule.primary_output, module.target)
            }
            None if is_cxx && matches!(name.as_str(), "std" | "std.compat") => {
                bail!("kiln does not support `import {name}`")
            }
            _ => {}
        }
    }
    let mut needed = BTreeMap::new();
    while let Some(name) = pending.pop() {
        if own.contains(name) {
            bail!("the module {name} imports itself, through other modules");
        }
        // A C++ compiler must be told of indirect imports too.
        if let Some(module) = modules.get(name).filter(|it| needed.insert(name.as_str(), &it.path).is_none() && is_cxx)
        {
            pending.extend(&module.imports);
        }
    }
    Ok(needed)
}

fn module_map(format: &str, rule: &Rule, made: &[&Module], needed: &BTreeMap<&str, &String>) -> Result<String> {
    let mut map = String::new();
    match format {
        "clang" => {
            made.iter().try_for_each(|module| writeln!(map, "-x c++-module\n-fmodule-output=\"{}\"", module.path))?;
            needed.iter().try_for_each(|(name, path)| writeln!(map, "-fmodule-file=\"{name}={path}\""))?;
        }
        "gcc" => {
            let made = rule.provides.iter().zip(made).map(|(name, module)| (name.logical_name.as_str(), &module.path));
            map.push_str("$root .\n");
            made.chain(needed.iter().map(|(name, path)| (*name, *path)))
                .try_for_each(|(name, path)| writeln!(map, "{name} {path}"))?;
        }
        _ => bail!("kiln does not support the module map format \"{format}\""),
    }
    Ok(map)
}
