//! `gn desc`: prints descriptions as text or JSON.

use std::process::ExitCode;

use kiln_base::Str;
use kiln_gn_model::{Label, Named, Walker};
use kiln_gn_syntax::{Error, Result, bail};

use super::listing::Listing;
use super::{Describer, Selection};
use crate::json::{self, Json, Object};
use crate::{CommandLine, Output, open};

/// The properties that come first, in this order. The rest follow by name.
const ORDER: &str = "visibility metadata testonly check_includes allow_circular_includes_from sources public inputs configs \
    public_configs all_dependent_configs script args depfile outputs arflags asmflags cflags cflags_c cflags_cc cflags_objc \
    cflags_objcc defines framework_dirs frameworks include_dirs ldflags precompiled_header precompiled_source deps libs lib_dirs \
    data_keys rebase walk_keys weak_frameworks";

const CONFIG_ORDER: &str = "arflags asmflags cflags cflags_c cflags_cc cflags_objc cflags_objcc defines framework_dirs frameworks \
    include_dirs inputs ldflags lib_dirs libs precompiled_header precompiled_source weak_frameworks";

struct Description<'a> {
    label: &'a Label,
    /// The type of target, or `config`.
    kind: &'static str,
    properties: Object,
}

pub(crate) fn desc(line: &CommandLine, output: &mut Output) -> Result<ExitCode> {
    let as_json = match line.value("format") {
        Some(format) if format != "json" => bail!("The only --format is json."),
        format => format.is_some(),
    };
    let (project, loaded) = open::generated(line, output)?;
    let build = &loaded.build;
    let selection = Selection::new(&project, build, line, &line.words[1..2])?;
    if selection.targets.is_empty() && selection.configs.is_empty() {
        return Err(selection.no_match(&line.words[1..2]));
    }
    let describer = Describer {
        build,
        blames: line.has("blame"),
        as_tree: line.has("tree"),
        is_transitive: line.has("all"),
        listing: Listing::new(line)?,
    };
    let what = line.words.get(2).map(Str::to_string);
    let mut walker = Walker::new(build);
    let targets = selection.targets.iter().map(|&id| {
        let mut properties = describer.target(&build.targets[id], &mut walker);
        properties
            .extend(what.clone().filter(|what| what == "runtime_deps").map(|what| (what, describer.runtime_deps(id))));
        Description { label: &build.targets[id].label, kind: build.targets[id].kind.name(), properties }
    });
    let configs = selection.configs.iter().map(|&id| &build.configs[id]);
    let configs = configs.map(|config| Description {
        label: &config.label,
        kind: "config",
        properties: describer.config(config),
    });
    let descriptions = targets.chain(configs);

    if as_json {
        let narrowed = descriptions.map(|Description { label, mut properties, .. }| {
            properties.retain(|key, _| {
                what.as_ref().is_none_or(|what| key == what || (what == "outputs" && key == "output_patterns"))
            });
            (label.display(&build.layout).to_string(), Json::Object(properties))
        });
        output.line(json::render(&narrowed.collect()));
        return Ok(ExitCode::SUCCESS);
    }
    for (index, description) in descriptions.enumerate() {
        output.lines((index > 0).then_some("\n"));
        match &what {
            Some(what) if selection.targets.len() > 1 => {
                let value = description.property(what)?;
                output.line(format!("Target {}", description.label.text()));
                print_section(&description.properties, what, value, &describer, output);
            }
            Some(what) => print_property(&description.properties, what, description.property(what)?, 0, output),
            None => print_all(description, &describer, output),
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Description<'_> {
    fn property(&self, name: &str) -> Result<&Json> {
        self.properties.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.properties.keys().map(String::as_str).collect();
            Error::new(format!("{} has no {name}.", self.label.text())).help(format!("It has: {}.", known.join(", ")))
        })
    }
}

fn print_all(Description { label, kind, mut properties }: Description, describer: &Describer, output: &mut Output) {
    let name = label.text();
    let toolchain = properties.remove("toolchain").as_ref().map(scalar).unwrap_or_default();
    let mut names: Vec<&str> = if kind == "config" { CONFIG_ORDER } else { ORDER }.split(' ').collect();
    if kind == "config" {
        output.line(format!("Config: {name}\ntoolchain: {toolchain}"));
        let note = "(This is a composite config, the values below are after the\nexpansion of the child configs.)";
        output.lines(properties.contains_key("configs").then_some(note));
    } else {
        output.line(format!("Target {name}\ntype: {kind}\ntoolchain: {toolchain}"));
        let is_left = |name: &&str| !names.contains(name) && !matches!(*name, "type" | "output_patterns");
        let rest: std::collections::BTreeSet<&str> = properties.keys().map(String::as_str).filter(is_left).collect();
        names.extend(rest);
    }
    for (name, value) in names.into_iter().filter_map(|name| Some((name, properties.get(name)?))) {
        print_section(&properties, name, value, describer, output);
    }
}

fn print_section(properties: &Object, name: &str, value: &Json, describer: &Describer, output: &mut Output) {
    output.line(format!("\n{}", heading(name, describer)));
    match value {
        Json::String(_) if name == "public" => output.line("  [All headers listed in the sources are public.]"),
        _ => print_property(properties, name, value, 1, output),
    }
}

fn heading(name: &str, describer: &Describer) -> String {
    match name {
        "deps" if describer.as_tree => "Dependency tree".into(),

        "deps" => "Direct dependencies (try also \"--all\", \"--tree\", or even \"--all --tree\")".into(),
        _ if name.ends_with("configs") && describer.as_tree => format!("{name} tree (in order applying)"),
        _ if name.ends_with("configs") => format!("{name} (in order applying, try also --tree)"),
        _ => name.into(),
    }
}

fn print_property(properties: &Object, name: &str, value: &Json, depth: usize, output: &mut Output) {
    let indent = "  ".repeat(depth);
    match (name, properties.get("output_patterns")) {
        ("metadata", _) => output.line(format!("{indent}{}", metadata(value, depth))),
        ("outputs", Some(patterns)) => {
            output.line(format!("{indent}Output patterns"));
            print_value(patterns, depth + 1, output);
            output.line(format!("\n{indent}Resolved output file list"));
            print_value(value, depth + 1, output);
        }
        _ => print_value(value, depth, output),
    }
}

fn scalar(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => "<null>".into(),
        _ => value.to_string(),
    }
}

fn print_value(value: &Json, depth: usize, output: &mut Output) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| print_value(item, depth, output)),
        Json::Object(members) => {
            for (name, member) in members {
                output.line(format!("{}{name}", "  ".repeat(depth)));
                print_value(member, depth + 1, output);
            }
        }
        _ => output.line(format!("{}{}", "  ".repeat(depth), scalar(value))),
    }
}

/// Metadata looks like GN code, with each item on its own line.
fn metadata(value: &Json, depth: usize) -> String {
    let (inner, outer) = ("  ".repeat(depth + 1), "  ".repeat(depth));
    let (brackets, lines): (_, Vec<String>) = match value {
        Json::Array(items) => {
            (['[', ']'], items.iter().map(|item| format!("{inner}{}", metadata(item, depth + 1))).collect())
        }
        Json::Object(members) => (
            ['{', '}'],
            members.iter().map(|(name, member)| format!("{inner}{name} = {}", metadata(member, depth + 1))).collect(),
        ),
        Json::String(text) => return format!("\"{text}\""),
        _ => return value.to_string(),
    };
    format!("{}\n{}\n{outer}{}", brackets[0], lines.join(",\n"), brackets[1])
}
