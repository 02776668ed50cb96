//! The flags that a preset's fields stand for.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::Category;
use serde_json::Value;

use crate::expand::Resolved;
use crate::files::strings;
use crate::{Kind, Result};

/// A field, and what it adds to the command line. `{}` stands for its value, or for each value of a list.
/// `field=value` adds its flags only for that value.
type Table = &'static [(&'static str, &'static str)];

const CONFIGURE: Table = &[
    ("generator", "-G {}"),
    ("toolchainFile", "--toolchain {}"),
    ("graphviz", "--graphviz={}"),
    ("debug/tryCompile=true", "--debug-trycompile"),
    ("debug/find=true", "--debug-find"),
    ("trace/mode=on", "--trace"),
    ("trace/mode=expand", "--trace-expand"),
    ("trace/format", "--trace-format={}"),
    ("trace/source", "--trace-source={}"),
    ("trace/redirect", "--trace-redirect={}"),
    ("warnings/dev=true", "-Wauthor"),
    ("warnings/dev=false", "-Wno-author"),
    ("errors/dev=true", "-Werror=author"),
    ("errors/dev=false", "-Wno-error=author"),
];

const BUILD: Table = &[("jobs", "-j {}"), ("cleanFirst=true", "--clean-first"), ("verbose=true", "--verbose")];

const TEST: Table = &[
    ("configuration", "-C {}"),
    ("overwriteConfigurationFile", "--overwrite {}"),
    ("output/shortProgress=true", "--progress"),
    ("output/verbosity=verbose", "-V"),
    ("output/verbosity=extra", "-VV"),
    ("output/debug=true", "--debug"),
    ("output/outputOnFailure=true", "--output-on-failure"),
    ("output/quiet=true", "-Q"),
    ("output/outputLogFile", "-O {}"),
    ("output/outputJUnitFile", "--output-junit {}"),
    ("output/labelSummary=false", "--no-label-summary"),
    ("output/subprojectSummary=false", "--no-subproject-summary"),
    ("output/maxPassedTestOutputSize", "--test-output-size-passed {}"),
    ("output/maxFailedTestOutputSize", "--test-output-size-failed {}"),
    ("output/testOutputTruncation", "--test-output-truncation {}"),
    ("output/maxTestNameWidth", "--max-width {}"),
    ("filter/include/name", "-R {}"),
    ("filter/include/label", "-L {}"),
    ("filter/include/useUnion=true", "-U"),
    ("filter/include/index", "-I {}"),
    ("filter/exclude/name", "-E {}"),
    ("filter/exclude/label", "-LE {}"),
    ("filter/exclude/fixtures/any", "-FA {}"),
    ("filter/exclude/fixtures/setup", "-FS {}"),
    ("filter/exclude/fixtures/cleanup", "-FC {}"),
    ("execution/stopOnFailure=true", "--stop-on-failure"),
    ("execution/enableFailover=true", "-F"),
    ("execution/jobs", "-j{}"),
    ("execution/resourceSpecFile", "--resource-spec-file {}"),
    ("execution/testLoad", "--test-load {}"),
    ("execution/showOnly", "--show-only={}"),
    ("execution/repeat", "--repeat {}"),
    ("execution/scheduleRandom=true", "--schedule-random"),
    ("execution/timeout", "--timeout {}"),
    ("execution/noTestsAction=error", "--no-tests=error"),
    ("execution/noTestsAction=ignore", "--no-tests=ignore"),
];

const PACKAGE: Table = &[
    ("generators", "-G {}"),
    ("configurations", "-C {}"),
    ("configFile", "--config {}"),
    ("output/debug=true", "--debug"),
    ("output/verbose=true", "--verbose"),
    ("packageName", "-P {}"),
    ("packageVersion", "-R {}"),
    ("packageDirectory", "-B {}"),
    ("vendorName", "--vendor {}"),
];

/// The preset's flags, then the user's, so that the user's win.
pub(crate) fn command_line(preset: &Resolved, user: Vec<Str>) -> Result<Vec<Str>> {
    let expanded =
        |value: &Value| strings(value).map(|text| preset.expand(text).map(Str::from)).collect::<Result<Vec<_>>>();
    let (user, passed_on) = user.split_at(user.iter().position(|word| *word == "--").unwrap_or(user.len()));
    let (mut words, mut tail): (Vec<Str>, Vec<Str>) = (Vec::new(), Vec::new());
    match preset.kind {
        Kind::Configure => {
            words.extend(["-S".into(), preset.source_dir.clone(), "-B".into(), preset.binary_dir()?]);
            words.extend(from_table(preset, CONFIGURE)?.into_iter().chain(warnings(&preset.fields)));
            let prefix = expanded(&preset.fields["installDir"])?.into_iter();
            words
                .extend(prefix.map(|it| cat!("-DCMAKE_INSTALL_PREFIX:PATH=", path::absolute(&preset.source_dir, &it))));
            words.extend(definitions(preset, "cacheVariables")?);
        }
        Kind::Build => {
            words.extend(
                user.first().is_none_or(|word| word.starts_with(b"-")).then(|| preset.binary_dir()).transpose()?,
            );
            words.extend(from_table(preset, BUILD)?);
            if !user.iter().any(|word| word.starts_with(b"-t") || word.starts_with(b"--target")) {
                words.extend(expanded(&preset.fields["targets"])?.into_iter().map(|target| cat!("--target=", target)));
            }
            tail = expanded(&preset.fields["nativeToolOptions"])?;
        }
        Kind::Test => {
            words.extend(["--test-dir".into(), preset.binary_dir()?].into_iter().chain(from_table(preset, TEST)?));
            tail = expanded(&preset.fields["execution"]["testPassthroughArguments"])?;
        }
        Kind::Package | Kind::Workflow => {
            words.extend(from_table(preset, PACKAGE)?.into_iter().chain(definitions(preset, "variables")?))
        }
    }
    tail.extend(passed_on.iter().skip(1).cloned());
    words.extend(user.iter().cloned().chain((!tail.is_empty()).then(|| "--".into())).chain(tail));
    Ok(words)
}

fn texts(preset: &Resolved, field: &str, value: &Value) -> Result<Vec<String>> {
    let number = |value: &Value| value.as_i64().map(|number| number.to_string()).unwrap_or_default();
    Ok(match value {
        Value::Null => Vec::new(),
        Value::Object(_) if field.ends_with("repeat") => {
            vec![format!("{}:{}", value["mode"].as_str().unwrap_or_default(), value["count"])]
        }
        Value::Object(_) => {
            let parts = ["start", "end", "stride"]
                .map(|key| &value[key])
                .into_iter()
                .chain(value["specificTests"].as_array().into_iter().flatten());
            vec![parts.map(number).collect::<Vec<_>>().join(",")]
        }
        Value::Array(_) if preset.kind == Kind::Package => {
            vec![preset.expand(&strings(value).collect::<Vec<_>>().join(";"))?]
        }
        Value::String(_) | Value::Array(_) => strings(value).map(|text| preset.expand(text)).collect::<Result<_>>()?,
        _ => vec![value.to_string()],
    })
}

fn from_table(preset: &Resolved, table: Table) -> Result<Vec<Str>> {
    let mut words = Vec::new();
    for (field, flags) in table {
        let (field, only_for) = field.split_once('=').map_or((*field, None), |(field, value)| (field, Some(value)));
        let value = preset.fields.pointer(&format!("/{field}")).unwrap_or(&Value::Null);
        for text in texts(preset, field, value)?.iter().filter(|text| only_for.is_none_or(|wanted| wanted == *text)) {
            words.extend(flags.split(' ').map(|flag| Str::from(flag.replace("{}", text))));
        }
    }
    Ok(words)
}

fn warnings(fields: &Value) -> impl Iterator<Item = Str> {
    let camel_case = |flag: &str| {
        let capitalise =
            |(index, word): (usize, &str)| if index == 0 { word.into() } else { word[..1].to_uppercase() + &word[1..] };
        flag.split('-').enumerate().map(capitalise).collect::<String>()
    };
    [("warnings", ""), ("errors", "error=")].into_iter().flat_map(move |(group, level)| {
        Category::all().filter_map(move |category| {
            let is_on = fields[group][camel_case(category.flag())].as_bool()?;
            Some(cat!(if is_on { "-W" } else { "-Wno-" }, level, category.flag()))
        })
    })
}

fn definitions(preset: &Resolved, field: &str) -> Result<Vec<Str>> {
    let mut words = Vec::new();
    for (name, entry) in preset.fields[field].as_object().into_iter().flatten() {
        let kind = entry["type"].as_str().or(entry.is_boolean().then_some("BOOL")).map(|kind| format!(":{kind}"));
        let value = match entry.get("value").unwrap_or(entry) {
            Value::Null => continue,
            Value::Bool(value) => if *value { "TRUE" } else { "FALSE" }.into(),
            Value::String(text) => preset.expand(text)?,
            other => {
                return Err(format!(
                    "In the preset \"{}\", {name} must be a string or a boolean, not {other}.",
                    preset.name
                ));
            }
        };
        words.extend(["-D".into(), format!("{name}{}={value}", kind.unwrap_or_default()).into()]);
    }
    Ok(words)
}
