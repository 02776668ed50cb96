//! Entering directories.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{Category, Diagnostic, Trace, list};
use kiln_cmake_lang::{Interpreter, Keywords, Result, Stop, bail, usage};
use kiln_cmake_model::DirectoryId;

use crate::{ProjectAccess, languages, project};

const INHERITED_PROPERTIES: [&str; 10] = [
    "COMPILE_DEFINITIONS",
    "COMPILE_OPTIONS",
    "IMPLICIT_DEPENDS_INCLUDE_TRANSFORM",
    "INCLUDE_DIRECTORIES",
    "INCLUDE_REGULAR_EXPRESSION",
    "LABELS",
    "LINK_DIRECTORIES",
    "LINK_LIBRARIES",
    "LINK_OPTIONS",
    "SYSTEM",
];

/// Runs a whole project, from its top `CMakeLists.txt`.
pub fn run_top_directory(interp: &mut Interpreter) -> Result {
    let file = list_file(interp, &interp.directory().source_dir);
    if !interp.file_calls(&file, "cmake_minimum_required")? {
        let error = Diagnostic::error("No cmake_minimum_required command is present.").at(&Trace::file(file.clone()));
        interp.report(error.hint("start the file with a line such as cmake_minimum_required(VERSION 3.20)"));
    }
    if !interp.file_calls(&file, "project")? {
        let warning = "No project() command is present, so project(Project) is assumed, which enables C and CXX.";
        interp.report(Diagnostic::of(Category::Author, warning).at(&Trace::file(file.clone())));
        project::declare(interp, &["Project".into()])?;
    }
    run_current(interp, &file)
}

fn list_file(interp: &Interpreter, source_dir: &[u8]) -> Str {
    let chosen = path::join(source_dir, &interp.project().list_file_name);
    if chosen.ends_with(b"/CMakeLists.txt") || chosen.as_path().exists() {
        chosen
    } else {
        path::join(source_dir, b"CMakeLists.txt")
    }
}

fn run_current(interp: &mut Interpreter, file: &Str) -> Result {
    interp.current_mut().origin = Trace::file(file.clone());
    let mut result = interp.run_directory_file(file).and_then(|()| languages::adopt_from_inner_scopes(interp));
    let current = interp.project().current;
    let late: Vec<_> = interp.project_mut().late_directories.extract_if(.., |(parent, _)| *parent == current).collect();
    for (_, child) in late {
        result = result.and_then(|()| run_child(interp, child));
    }
    end_directory(interp);
    result
}

/// Records the current directory's variables and policies for the generator.
pub fn end_directory(interp: &mut Interpreter) {
    let (end, policies) = (interp.variables.record_moment(), *interp.policies());
    let directory = interp.current_mut();
    (directory.end, directory.policies) = (end, policies);
}

pub(crate) fn add_subdirectory(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [source, rest @ ..] = arguments else { return Err(usage("add_subdirectory(<source> [<binary>] ...)")) };
    let parsed = Keywords { flags: "EXCLUDE_FROM_ALL SYSTEM", single: "", multi: "" }.parse(rest);
    parsed.reject(parsed.unparsed().skip(1))?;
    let flags = ["EXCLUDE_FROM_ALL", "SYSTEM"].into_iter().filter(|flag| parsed.has(flag));
    let child = create_child(interp, source, parsed.unparsed().next().filter(|binary| !binary.is_empty()), flags)?;
    run_child(interp, child)?;
    languages::adopt_from_inner_scopes(interp)
}

/// Like `add_subdirectory`, but the directories run after the current one.
pub(crate) fn subdirs(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let mut flag = None;
    for argument in arguments {
        match &**argument {
            b"EXCLUDE_FROM_ALL" => flag = Some("EXCLUDE_FROM_ALL"),
            b"PREORDER" => {}
            source => {
                let binary = path::is_absolute(source).then(|| path::file_name(source).into());
                let (parent, child) =
                    (interp.project().current, create_child(interp, argument, binary.as_ref(), flag)?);
                interp.project_mut().late_directories.push((parent, child));
            }
        }
    }
    Ok(())
}

fn create_child(
    interp: &mut Interpreter,
    source: &Str,
    binary: Option<&Str>,
    flags: impl IntoIterator<Item = &'static str>,
) -> Result<DirectoryId> {
    if interp.directory().is_ending {
        bail!("A deferred call cannot add a subdirectory.");
    }
    let source_dir = interp.source_path(source);
    if !source_dir.as_path().is_dir() {
        bail!("There is no directory \"{source}\" in {}.", interp.directory().source_dir);
    }
    let Some(binary) = binary.map(Str::as_bytes).or(path::strip_directory(&source_dir, &interp.directory().source_dir))
    else {
        bail!(
            "{source_dir} is outside the current source directory, so it needs a binary directory as a second argument."
        );
    };
    let binary_dir = interp.binary_path(binary);
    if interp.project().binary_dirs.contains(&binary_dir) {
        bail!("The binary directory {binary_dir} is already in use; give {source_dir} another.");
    }
    fs_err::create_dir_all(binary_dir.as_path())?;
    let (origin, project) = (interp.trace(), interp.project_mut());
    let child = project.add_directory(&source_dir, &binary_dir);
    project.model.directories[project.current].children.push(child);
    let directory = &mut project.model.directories[child];
    directory.parent = Some(project.current);
    flags.into_iter().for_each(|flag| directory.properties.set(flag, "TRUE", &origin));
    Ok(child)
}

fn run_child(interp: &mut Interpreter, child: DirectoryId) -> Result {
    let project = interp.project_mut();
    let parent_id = std::mem::replace(&mut project.current, child);
    let mut directory = std::mem::take(&mut project.model.directories[child]);
    let parent = &project.model.directories[parent_id];
    for name in INHERITED_PROPERTIES {
        if let Some(property) = parent.properties.property(name).filter(|_| directory.properties.get(name).is_none()) {
            directory.properties.insert(Str::from_static(name), property.clone());
        }
    }
    directory.project_name = parent.project_name.clone();
    directory.definition_flags = parent.definition_flags.clone();
    directory.system_includes = parent.system_includes.clone();
    directory.local_names = parent.local_names.clone();
    let (source_dir, binary_dir) = (directory.source_dir.clone(), directory.binary_dir.clone());
    project.model.directories[child] = directory;

    let file = list_file(interp, &source_dir);
    let result = match file.as_path().is_file() {
        true => interp.in_directory(source_dir, binary_dir, |interp| run_current(interp, &file)),
        false => Err(Stop::from(format!("The directory {source_dir} has no CMakeLists.txt."))),
    };
    interp.project_mut().current = parent_id;
    result
}

pub(crate) fn aux_source_directory(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const EXTENSIONS: [&str; 15] =
        ["c", "C", "c++", "cc", "cpp", "cxx", "cu", "mpp", "m", "M", "mm", "ixx", "cppm", "ccm", "cxxm"];
    let [directory, variable] = arguments else { return Err(usage("aux_source_directory(<directory> <variable>)")) };
    let entries = interp.source_path(directory).as_path().read_dir().into_iter().flatten().flatten();
    let is_source = |name: &Str| match path::split_extension(name) {
        ([_, ..], [_, extension @ ..]) => EXTENSIONS.iter().any(|known| known.as_bytes() == extension),
        _ => false,
    };
    let mut names: Vec<Str> = entries.map(|entry| entry.file_name().into()).filter(is_source).collect();
    names.sort();
    interp.modify(variable, |files| names.iter().for_each(|name| list::append(files, &cat!(directory, "/", name))));
    Ok(())
}
