//! `compile_commands.json`.

use kiln_base::{ByteSlice, HashMap, Str, path, shell};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, Label, LabelPattern, Placeholder, Target, ToolKind};
use kiln_gn_syntax::Result;
use rayon::prelude::*;

use super::{flags, with_dependencies};
use crate::command_line::typed;
use crate::{CommandLine, json};

pub(super) fn write(project: &Project, build: &Build, line: &CommandLine) -> Result<()> {
    let mut patterns = project.export_compile_commands.clone();
    for text in line.values("add-export-compile-commands") {
        patterns.push(LabelPattern::parse(&build.layout, b"//", &typed(text))?);
    }
    let names = line.value("export-compile-commands");
    if patterns.is_empty() && names.is_none() {
        return Ok(());
    }
    let is_named = |label: &Label| {
        names
            .is_some_and(|names| names.is_empty() || names.split_str(",").any(|name| name.trim_ascii() == label.name()))
    };
    let targets = with_dependencies(build, |label| is_named(label) || LabelPattern::any_matches(&patterns, label));
    let directory = json::text(path::normalize(&project.build_file(""))).to_string();
    let entries: Vec<String> =
        targets.par_iter().flat_map_iter(|&id| entries(build, &build.targets[id], &directory)).collect();
    let text = format!("[\n{}\n]\n", entries.join(",\n"));
    Ok(kiln_os::atomic::write_if_changed(project.build_file("compile_commands.json").as_path(), text.as_bytes())
        .map(drop)?)
}

fn entries(build: &Build, target: &Target, directory: &str) -> Vec<String> {
    let precompiled = build.precompiled_headers(target);
    let mut known: HashMap<Placeholder, Str> = HashMap::default();
    let entry = |source: &Str| {
        let tool = build.compiler(target, source).filter(|tool| !matches!(tool.kind, ToolKind::Asm | ToolKind::Rc))?;
        let file = build.layout.in_build(source);
        let command = tool.command.expand(|placeholder| match placeholder {
            Placeholder::Source => shell::command_line([&file]).into(),
            Placeholder::Output => shell::command_line(build.compiled(target, tool, source)).into(),
            _ if placeholder.is_of_compiler() => known
                .entry(placeholder)
                .or_insert_with(|| flags::compiling(build, target, placeholder, &precompiled).into())
                .clone(),
            _ => build.source_value(target, placeholder, source),
        });
        let (file, command) = (json::text(file), json::text(command));
        Some(format!("  {{\n    \"file\": {file},\n    \"directory\": {directory},\n    \"command\": {command}\n  }}"))
    };
    target.sources.iter().filter(|_| target.kind.is_binary()).map(|source| &source.path).filter_map(entry).collect()
}
