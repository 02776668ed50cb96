//! `--ide=json`: a description of every target and toolchain.

use std::collections::BTreeSet;
use std::process::Command;

use kiln_base::{ByteSlice, Str, path};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, LabelPattern, Named, Pattern, Target, TargetKind, Tool, Walker};
use kiln_gn_syntax::{Result, bail};
use rayon::prelude::*;
use serde_json::json;

use super::with_dependencies;
use crate::CommandLine;
use crate::command_line::typed;
use crate::json::{self, Json, Object};
use crate::query::Describer;

/// `inputs` are the system paths of the files that the build was generated from.
pub(super) fn write(project: &Project, build: &Build, inputs: &[Str], line: &CommandLine) -> Result<()> {
    let layout = &build.layout;
    let filters = line.values("filters").flat_map(|filters| filters.split_str(";")).filter(|filter| !filter.is_empty());
    let filters: Vec<_> =
        filters.map(|filter| LabelPattern::parse(layout, b"//", &typed(&filter.into()))).collect::<Result<_>>()?;
    let targets = with_dependencies(build, |label| filters.is_empty() || LabelPattern::any_matches(&filters, label));
    let describe =
        |walker: &mut Walker, &id: &_| (build.name(id).to_string(), describe(build, &build.targets[id], walker));
    let described: Vec<(String, Json)> = targets.par_iter().map_init(|| Walker::new(build), describe).collect();
    let used: BTreeSet<_> = targets.iter().map(|&id| build.targets[id].toolchain).collect();
    let toolchains = used.into_iter().map(|id| &build.toolchains[id]).map(|toolchain| {
        let tools = toolchain.tools.iter().map(|found| (found.kind.name(), tool(found)));
        (toolchain.label.text().to_string(), tools.collect::<Json>())
    });
    let settings = json!({
        "build_dir": json::text(&layout.build_dir),
        "default_toolchain": json::text(layout.default_toolchain.text()),
        "gen_input_files": json::list(inputs.iter().map(|input| layout.from_system(input)).collect::<BTreeSet<_>>()),
        "root_path": json::text(path::normalize(&layout.root)),
    });
    let parts = [
        ("build_settings", settings),
        ("targets", described.into_iter().collect()),
        ("toolchains", toolchains.collect()),
    ];
    let file = project.build_file(line.value("json-file-name").map_or(&b"project.json"[..], |name| name));
    let is_new = kiln_os::atomic::write_if_changed(
        file.as_path(),
        (json::render(&parts.into_iter().collect()) + "\n").as_bytes(),
    )?;
    line.value("json-ide-script").filter(|_| is_new).map_or(Ok(()), |script| run_script(project, script, &file, line))
}

fn describe(build: &Build, target: &Target, walker: &mut Walker) -> Json {
    let mut properties = Describer::plain(build).target(target, walker);
    let per_source = target.kind.is_binary() || matches!(target.kind, TargetKind::ActionForeach | TargetKind::Copy);
    let sources = target.sources.iter().enumerate().filter(|_| per_source);
    let outputs = sources
        .map(|(index, source)| (source, build.source_outputs(target, index)))
        .filter(|(_, outputs)| !outputs.is_empty());
    let outputs: Object = outputs.map(|(source, outputs)| (source.path.to_string(), json::list(outputs))).collect();
    properties.extend((!outputs.is_empty()).then(|| ("source_outputs".into(), outputs.into())));
    properties.into()
}

fn tool(tool: &Tool) -> Json {
    let mut texts = vec![
        ("command", tool.command.text()),
        ("command_launcher", tool.command_launcher.clone()),
        ("default_output_dir", tool.default_output_dir.text()),
        ("default_output_extension", tool.default_output_extension.clone()),
        ("depfile", tool.depfile.text()),
        ("description", tool.description.text()),
        ("output_prefix", tool.output_prefix.clone()),
    ];
    if tool.kind.is_compiler() || tool.kind.is_linker() {
        texts.extend([
            ("framework_dir_switch", tool.framework_dir_switch.clone()),
            ("framework_switch", tool.framework_switch.clone()),
            ("lib_dir_switch", tool.lib_dir_switch.clone()),
            ("lib_switch", tool.lib_switch.clone()),
            ("weak_framework_switch", tool.weak_framework_switch.clone()),
        ]);
    }
    let lists = [("outputs", &tool.outputs), ("runtime_outputs", &tool.runtime_outputs)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty());
    let texts = texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, json::text(text)));
    texts.chain(lists.map(|(name, list)| (name, json::list(list.iter().map(Pattern::text))))).collect()
}

fn run_script(project: &Project, script: &Str, file: &Str, line: &CommandLine) -> Result<()> {
    let script = project.layout.system(&project.layout.from_build(script));
    let words = [project.script_executable(), &script, file].into_iter().chain(line.value("json-ide-script-args"));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).map(Str::as_path).collect();
    let status = Command::new(words[0]).args(&words[1..]).current_dir(project.build_file("").as_path()).status()?;
    if !status.success() {
        bail!("{script} failed with {status}.");
    }
    Ok(())
}
