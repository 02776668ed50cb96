//! A preset ready for use: its macros, environment and condition.

use kiln_base::{Str, path};
use kiln_cmake_base::regex::Regex;
use serde_json::Value;

use crate::files::{Library, fill, strings};
use crate::{Kind, Result};

pub(crate) struct Resolved {
    pub kind: Kind,
    pub name: String,
    /// Macros are still in them; see [`Resolved::expand`].
    pub fields: Value,
    pub source_dir: Str,
    file_dir: String,
    configure: Option<Box<Resolved>>,
}

pub(crate) fn each_string(value: &mut Value, change: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(members) => members.values_mut().for_each(|member| each_string(member, change)),
        _ => {}
    }
}

/// Expands the macros that an `include` can hold.
pub(crate) fn in_include(text: &str, source_dir: &Str, file_dir: &str) -> Result<String> {
    let (source_dir, file_dir) = (source_dir.clone(), file_dir.into());
    Resolved {
        kind: Kind::Configure,
        name: "include".into(),
        fields: Value::Null,
        source_dir,
        file_dir,
        configure: None,
    }
    .expand(text)
}

impl Resolved {
    fn new(library: &Library, kind: Kind, name: &str) -> Result<Resolved> {
        let (mut fields, file_dir) = library.merged(kind, name)?;
        let configure = match (kind, fields["configurePreset"].as_str()) {
            (Kind::Configure | Kind::Workflow, _) => None,
            (_, Some(name)) => Some(Box::new(Resolved::new(library, Kind::Configure, name)?)),
            (_, None) => return Err(format!("The {} preset \"{name}\" names no configurePreset.", kind.name())),
        };
        if let Some(configure) = configure.as_ref().filter(|_| fields["inheritConfigureEnvironment"] != false)
            && let Value::Object(fields) = &mut fields
        {
            fill(fields, "environment", &configure.fields["environment"]);
        }
        Ok(Resolved {
            kind,
            name: name.into(),
            fields,
            source_dir: library.source_dir.clone(),
            file_dir: file_dir.into(),
            configure,
        })
    }

    pub(crate) fn for_use(library: &Library, kind: Kind, name: &str) -> Result<Resolved> {
        let preset = Resolved::new(library, kind, name)?;
        if preset.fields["hidden"] == true {
            return Err(format!("The preset \"{name}\" is hidden: it can only be inherited from."));
        }
        for it in [&preset].into_iter().chain(preset.configure.as_deref()) {
            if !it.holds(&it.fields["condition"])? {
                return Err(format!("The preset \"{}\" is turned off by its condition.", it.name));
            }
        }
        Ok(preset)
    }

    fn configure(&self) -> &Resolved {
        self.configure.as_deref().unwrap_or(self)
    }

    /// Where the configure preset builds; the working directory if it does not say.
    pub(crate) fn binary_dir(&self) -> Result<Str> {
        Ok(match self.configure().fields["binaryDir"].as_str() {
            Some(directory) => path::absolute(&self.source_dir, self.configure().expand(directory)?.as_bytes()),
            None => kiln_os::environment::working_directory(),
        })
    }

    /// The variables to set, or with no value to remove.
    pub(crate) fn environment(&self) -> Result<Vec<(&String, Option<String>)>> {
        let variables = self.fields["environment"].as_object().into_iter().flatten();
        variables
            .map(|(name, value)| Ok((name, value.as_str().map(|text| self.expand_within(text, &[name])).transpose()?)))
            .collect()
    }

    pub(crate) fn expand(&self, text: &str) -> Result<String> {
        self.expand_within(text, &[])
    }

    /// `variables` are the environment variables whose values are being worked out.
    fn expand_within(&self, mut text: &str, variables: &[&str]) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            expanded += before;
            text = after;
            match after.split_once('{').filter(|(space, _)| ["", "env", "penv", "vendor"].contains(space)) {
                Some((space, rest)) => {
                    let (name, rest) = rest
                        .split_once('}')
                        .ok_or(format!("A macro in the preset \"{}\" has no \"}}\".", self.name))?;
                    expanded += &self.value_of(space, name, variables)?;
                    text = rest;
                }
                None => expanded.push('$'),
            }
        }
        Ok(expanded + text)
    }

    fn value_of(&self, space: &str, name: &str, variables: &[&str]) -> Result<String> {
        Ok(match (space, name) {
            ("", "sourceDir") => self.source_dir.to_string(),
            ("", "sourceParentDir") => Str::from(path::parent(&self.source_dir)).to_string(),
            ("", "sourceDirName") => Str::from(path::file_name(&self.source_dir)).to_string(),
            ("", "presetName") => self.name.clone(),
            ("", "configurePresetName") => self.configure().name.clone(),
            ("", "generator") => self.configure().fields["generator"].as_str().unwrap_or_default().into(),
            ("", "hostSystemName") => "Linux".into(),
            ("", "fileDir") => self.file_dir.clone(),
            ("", "dollar") => "$".into(),
            ("", "pathListSep") => ":".into(),
            ("env", _) if variables.contains(&name) => {
                return Err(format!(
                    "In the preset \"{}\", {name} depends on itself; $penv{{{name}}} is its outer value.",
                    self.name
                ));
            }
            ("env", _) if let Some(text) = self.fields["environment"][name].as_str() => {
                self.expand_within(text, &[variables, &[name]].concat())?
            }
            ("env" | "penv", _) => kiln_os::environment::get(name).unwrap_or_default().to_string(),
            _ => return Err(format!("The preset \"{}\" uses the unknown macro ${space}{{{name}}}.", self.name)),
        })
    }

    fn holds(&self, condition: &Value) -> Result<bool> {
        let invalid = || format!("The preset \"{}\" has an invalid condition: {condition}.", self.name);
        let text = |key: &str| self.expand(condition[key].as_str().ok_or_else(invalid)?);
        let verdicts = || -> Result<Vec<bool>> {
            condition["conditions"].as_array().ok_or_else(invalid)?.iter().map(|it| self.holds(it)).collect()
        };
        let kind = match condition {
            Value::Null => return Ok(true),
            Value::Bool(value) => return Ok(*value),
            _ => condition["type"].as_str().ok_or_else(invalid)?,
        };
        let verdict = match kind {
            "const" => condition["value"].as_bool().ok_or_else(invalid)?,
            "equals" | "notEquals" => text("lhs")? == text("rhs")?,
            "inList" | "notInList" => strings(&condition["list"])
                .map(|item| self.expand(item))
                .collect::<Result<Vec<_>>>()?
                .contains(&text("string")?),
            "matches" | "notMatches" => Regex::new(text("regex")?.as_bytes())?.is_match(text("string")?.as_bytes()),
            "anyOf" => verdicts()?.contains(&true),
            "allOf" => !verdicts()?.contains(&false),
            "not" => self.holds(&condition["condition"])?,
            _ => return Err(invalid()),
        };
        Ok(verdict != kind.starts_with("not"))
    }
}
