//! The files that are written while generating: those of `generated_file` targets, and lists of runtime deps.

use kiln_base::{ByteSlice, Str, cat, strip_bom};
use kiln_gn_eval::Project;
use kiln_gn_model::{Build, Contents, Data, Label, TargetId, Tree, Walker};
use kiln_gn_syntax::{Error, Result};
use rayon::prelude::*;

use crate::CommandLine;
use crate::command_line::typed;

/// A system path and its content.
pub(super) type SideFile = (Str, Vec<u8>);

pub(super) fn collect(project: &Project, build: &Build, line: &CommandLine) -> Result<Vec<SideFile>> {
    let mut walker = Walker::new(build);
    let mut files = Vec::new();
    for (id, target) in build.targets.entries() {
        files.extend(target.write_runtime_deps.iter().map(|file| (build.layout.system(file), runtime_deps(build, id))));
        let Some(generated) = &target.generated_file else { continue };
        let value = match &generated.contents {
            Contents::Value(value) => value.clone(),
            Contents::Metadata(walk) => {
                let starts: Vec<TargetId> = target.deps.iter().map(|dependency| dependency.target).collect();
                Data::list(walk.collect(build, &starts, &mut walker)?.0).at(target.origin)
            }
        };
        files.push((project.build_file(&target.outputs[0]), value.convert(generated.conversion)?));
    }
    let list =
        line.value("runtime-deps-list-file").map(|list| fs_err::read(list.as_path())).transpose()?.unwrap_or_default();
    for text in strip_bom(&list).lines().map(|text| Str::from(text.trim_ascii())).filter(|text| !text.is_empty()) {
        let label = Label::parse(&build.layout, b"//", build.layout.default_toolchain, &typed(&text))?;
        let id = build
            .target(&label)
            .ok_or_else(|| Error::new(format!("--runtime-deps-list-file names {text}, which is no target.")))?;
        let target = &build.targets[id];
        let stem = match target.kind.linker() {
            Some(_) => target.outputs[0].clone(),
            None => cat!(build.layout.mirror(label.toolchain, Tree::Objects, &label.directory()), "/", label.name()),
        };
        files.push((project.build_file(cat!(stem, ".runtime_deps")), runtime_deps(build, id)));
    }
    Ok(files)
}

fn runtime_deps(build: &Build, target: TargetId) -> Vec<u8> {
    build.runtime_deps(target).iter().flat_map(|(file, _)| file.iter().chain(b"\n")).copied().collect()
}

pub(super) fn write(files: &[SideFile]) -> std::io::Result<()> {
    files
        .par_iter()
        .try_for_each(|(path, content)| kiln_os::atomic::write_if_changed(path.as_path(), content).map(drop))
}
