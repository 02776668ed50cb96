//! The files of file sets and object libraries, with the names that they are installed under.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_model::TargetId;

use crate::writer::Context;

pub(crate) struct FileSetContents {
    pub(crate) base_directories: Vec<Str>,
    /// Each with its path below its base directory.
    pub(crate) files: Vec<(Str, Str)>,
}

pub(crate) fn file_set(context: &Context, id: TargetId, name: &Str) -> FileSetContents {
    let target = &context.model.targets[id];
    let source_dir = &context.model.directories[target.directory].source_dir;
    let paths = |property| -> Vec<Str> {
        let entries = target.file_sets[name].properties.entries(property);
        let lists = entries.map(|(text, origin)| context.generator.evaluate(&text, target.directory, Some(id), origin));
        lists
            .flat_map(|text| list::items(&text).map(|item| path::absolute(source_dir, &item)).collect::<Vec<_>>())
            .collect()
    };
    let base_directories = paths("BASE_DIRS");
    let with_name = |file: Str| {
        let below = base_directories.iter().find_map(|base| path::strip_directory(&file, base)).map(Str::from);
        if below.is_none() {
            context.error(format!("{file} lies outside the BASE_DIRS of the file set {name}."), &target.origin);
        }
        Some((file, below?))
    };
    FileSetContents { files: paths("SOURCES").into_iter().filter_map(with_name).collect(), base_directories }
}

/// Each object with its path below the destination.
pub(crate) fn objects(context: &Context, id: TargetId) -> Vec<(Str, Str)> {
    let target = &context.model.targets[id];
    let configuration = context.generator.configuration(target.directory);
    let directory = match configuration.is_empty() {
        _ if target.properties.is_on("INSTALL_OBJECT_ONLY_USE_DESTINATION") => Str::EMPTY,
        true => cat!("objects/", target.name, "/"),
        false => cat!("objects-", configuration, "/", target.name, "/"),
    };
    let renames = context.model.directories[target.directory]
        .sources
        .iter()
        .any(|it| it.properties.get("INSTALL_OBJECT_NAME").is_some());
    if renames || target.properties.get("INSTALL_OBJECT_NAME_STRATEGY").is_some_and(|strategy| *strategy == "SHORT") {
        let message = "kiln does not support INSTALL_OBJECT_NAME or a SHORT INSTALL_OBJECT_NAME_STRATEGY.";
        context.error(message.into(), &target.origin);
    }
    let objects = context.generator.object_files(id).into_iter();
    objects.map(|object| (object.path, cat!(directory, path::normalize(&object.name)))).collect()
}
