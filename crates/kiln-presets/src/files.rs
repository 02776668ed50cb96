//! Reading preset files and those that they include, and merging a preset with its ancestors.

use kiln_base::{HashSet, IndexMap, Str, path, strip_bom};
use kiln_cmake_base::{CMAKE_VERSION, version};
use serde_json::{Map, Value};

use crate::{Kind, Result, expand};

const NEWEST_FORMAT: u64 = 13;
const MOST_NESTING: usize = 100;
const NOT_INHERITED: [&str; 5] = ["name", "hidden", "inherits", "description", "displayName"];

pub(crate) struct Library {
    pub source_dir: Str,
    /// By kind, then by name.
    presets: [IndexMap<String, Preset>; 5],
    files: HashSet<Str>,
}

struct Preset {
    fields: Map<String, Value>,
    file_dir: String,
}

impl Library {
    pub(crate) fn load(source_dir: Str, chosen: Option<Str>) -> Result<Library> {
        let usual = ["CMakePresets.json", "CMakeUserPresets.json"].map(|name| path::join(&source_dir, name.as_bytes()));
        let files: Vec<Str> =
            chosen.map_or_else(|| usual.into_iter().filter(|it| it.as_path().exists()).collect(), |it| vec![it]);
        if files.is_empty() {
            return Err(format!("There is no CMakePresets.json in {source_dir}."));
        }
        let mut library = Library { source_dir, presets: Default::default(), files: HashSet::default() };
        files.iter().try_for_each(|file| library.read(file, 0))?;
        Ok(library)
    }

    fn read(&mut self, file: &Str, depth: usize) -> Result<()> {
        if !self.files.insert(file.clone()) {
            return Ok(());
        }
        let fault = |cause: &dyn std::fmt::Display| format!("Cannot use {file}: {cause}.");
        let text = std::fs::read(file.as_path()).map_err(|error| fault(&error))?;
        let mut root: Value = serde_json::from_slice(strip_bom(&text)).map_err(|error| fault(&error))?;
        let Some(format @ 1..=NEWEST_FORMAT) = root["version"].as_u64() else {
            return Err(fault(&format_args!("its \"version\" must be a number from 1 to {NEWEST_FORMAT}")));
        };
        let needed = ["major", "minor", "patch"]
            .map(|part| root["cmakeMinimumRequired"][part].as_u64().unwrap_or(0).to_string())
            .join(".");
        if version::compare(needed.as_bytes(), CMAKE_VERSION.as_bytes()).is_gt() || depth > MOST_NESTING {
            return Err(fault(&format_args!("it needs CMake {needed}, or includes nest over {MOST_NESTING} deep")));
        }
        let file_dir = Str::from(path::parent(file)).to_string();
        if format >= 12 {
            // From this format on, the macro names the file that holds it, not that of the preset in use.
            expand::each_string(&mut root, &mut |text| *text = text.replace("${fileDir}", &file_dir));
        }
        for kind in Kind::ALL {
            for preset in root[format!("{}Presets", kind.name())].as_array().into_iter().flatten() {
                let (Some(fields), Some(name)) = (preset.as_object(), preset["name"].as_str()) else {
                    return Err(fault(&format_args!("a {} preset has no name", kind.name())));
                };
                let preset = Preset { fields: fields.clone(), file_dir: file_dir.clone() };
                if self.presets[kind as usize].insert(name.into(), preset).is_some() {
                    return Err(fault(&format_args!("there is already a {} preset \"{name}\"", kind.name())));
                }
            }
        }
        for included in strings(&root["include"]) {
            let included = expand::in_include(included, &self.source_dir, &file_dir)?;
            self.read(&path::absolute(file_dir.as_bytes(), included.as_bytes()), depth + 1)?;
        }
        Ok(())
    }

    pub(crate) fn names(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.presets[kind as usize].keys()
    }

    /// A preset's fields with the inherited ones filled in, and the directory of its file.
    pub(crate) fn merged(&self, kind: Kind, name: &str) -> Result<(Value, &str)> {
        let mut lineage = IndexMap::default();
        self.collect(kind, name, &mut Vec::new(), &mut lineage)?;
        let mut fields = lineage[0].fields.clone();
        for ancestor in lineage.values().skip(1) {
            let inherited = ancestor.fields.iter().filter(|(key, _)| !NOT_INHERITED.contains(&key.as_str()));
            inherited.for_each(|(key, value)| fill(&mut fields, key, value));
        }
        Ok((fields.into(), &lineage[0].file_dir))
    }

    /// Lists a preset and its ancestors, those that win first.
    fn collect<'a>(
        &'a self,
        kind: Kind,
        name: &str,
        heirs: &mut Vec<String>,
        lineage: &mut IndexMap<String, &'a Preset>,
    ) -> Result<()> {
        let Some(preset) = self.presets[kind as usize].get(name) else {
            let meant =
                kiln_base::diagnostic::nearest(name, self.names(kind)).map(|it| format!(" Did you mean \"{it}\"?"));
            return Err(format!("There is no {} preset \"{name}\".{}", kind.name(), meant.unwrap_or_default()));
        };
        if heirs.iter().any(|heir| heir == name) || heirs.len() > MOST_NESTING {
            return Err(format!("Presets inherit from each other without end: {} -> {name}.", heirs.join(" -> ")));
        }
        if lineage.insert(name.into(), preset).is_none() {
            heirs.push(name.into());
            preset
                .fields
                .get("inherits")
                .into_iter()
                .flat_map(strings)
                .try_for_each(|it| self.collect(kind, it, heirs, lineage))?;
            heirs.pop();
        }
        Ok(())
    }
}

/// Adds an inherited field where the heir has none. Groups of settings are merged member by member.
pub(crate) fn fill(fields: &mut Map<String, Value>, key: &str, inherited: &Value) {
    match (fields.get_mut(key), inherited) {
        (None, _) => drop(fields.insert(key.into(), inherited.clone())),
        (Some(Value::Object(own)), Value::Object(members)) => match key {
            "output" | "filter" | "execution" | "include" | "exclude" => {
                members.iter().for_each(|(key, it)| fill(own, key, it))
            }
            "condition" | "repeat" | "index" => {}
            _ => {
                for (key, value) in members {
                    own.entry(key).or_insert_with(|| value.clone());
                }
            }
        },
        _ => {}
    }
}

/// A string, or the strings of an array.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
