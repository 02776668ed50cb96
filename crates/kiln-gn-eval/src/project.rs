//! Finding a project, and what its dotfile says.

use std::path::{Path, PathBuf};

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_gn_model::{Data, File, Label, LabelPattern, Layout, Members, ToolchainLabel, Value};
use kiln_gn_syntax::{Error, Result, Source, Span, bail};

use crate::interpreter::{Interpreter, Mode};
use crate::session::{Context, Session};

/// What the command line says about the project.
#[derive(Clone, Default)]
pub struct Options {
    pub root: Option<PathBuf>,
    pub dotfile: Option<PathBuf>,
    pub root_target: Option<Str>,
    pub root_patterns: Vec<Str>,
    pub script_executable: Option<Str>,
}

/// Which targets `gn check` looks at.
pub enum CheckTargets {
    Only(Vec<LabelPattern>),
    AllBut(Vec<LabelPattern>),
}

pub struct Project {
    pub layout: Layout,
    /// The working directory, as build files would name it.
    pub current_dir: Str,
    /// The dotfile's system path.
    pub dotfile: Str,
    pub check_targets: CheckTargets,
    pub check_system_includes: bool,
    pub export_compile_commands: Vec<LabelPattern>,
    pub arg_file_template: Option<Str>,
    pub ninja_required_version: Option<Str>,
    pub(crate) build_config: File,
    /// The directory of the first build file.
    pub(crate) root_dir: File,
    pub(crate) root_patterns: Vec<LabelPattern>,
    pub(crate) build_file_name: Str,
    pub(crate) default_arguments: Members,
    pub(crate) session: Session,
}

/// A value from the command line, with a source of its own for errors to show.
fn switch(name: &str, text: &Str) -> Value {
    Data::String(text.clone()).at(Span::new(Source::new(name, "", text.to_vec()), 0..text.len()))
}

fn real_directory(directory: &Path) -> Result<Str> {
    Ok(path::join(&Str::from(fs_err::canonicalize(directory)?), b""))
}

/// Like [`real_directory`], for one whose last components may not exist yet.
fn future_directory(directory: &[u8]) -> Result<Str> {
    let normal = path::normalize(directory);
    let existing = normal.as_path().ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("/"));
    let rest = path::strip_directory(&normal, &Str::from(existing)).unwrap_or_default();
    Ok(path::join(&cat!(real_directory(existing)?, rest), b""))
}

impl Project {
    /// Finds the source root and runs its dotfile.
    pub fn open(options: &Options, build_dir: &Str) -> Result<Project> {
        let current = std::env::current_dir()?;
        let root = match &options.root {
            Some(root) => root,
            None => current.ancestors().find(|directory| directory.join(".gn").is_file()).ok_or_else(|| {
                Error::new(format!("There is no .gn file in {} or above it.", current.display()))
                    .help("Run this inside a GN project, or name one with --root.")
            })?,
        };
        let dotfile = Str::from(fs_err::canonicalize(options.dotfile.clone().unwrap_or_else(|| root.join(".gn")))?);
        let root = real_directory(root)?;
        let mut layout =
            Layout { root, build_dir: "//".into(), default_toolchain: ToolchainLabel::UNSET, stamp_files: false };
        let current_dir = layout.from_system(&real_directory(&current)?);
        let named = layout.system(&layout.resolve_directory(&current_dir, build_dir));
        layout.build_dir = layout.from_system(&future_directory(&named)?);

        let source = Source::new(layout.from_system(&dotfile), &dotfile, fs_err::read(dotfile.as_path())?);
        let context = Context::new(layout.clone(), ToolchainLabel::UNSET, Members::new());
        let session = Session::default();
        let settings = Interpreter::new(&session, &context, Mode::Settings, "//".into()).run_to_members(source)?;
        Settings { settings, options, source }.into_project(layout, current_dir)
    }

    /// The interpreter of scripts; empty when they run by themselves.
    pub fn script_executable(&self) -> &Str {
        &self.session.script_executable
    }

    /// The system path of a file in the build directory.
    pub fn build_file(&self, name: impl AsRef<[u8]>) -> Str {
        path::join(&self.layout.system(&self.layout.build_dir), name.as_ref())
    }
}

struct Settings<'a> {
    settings: Members,
    options: &'a Options,
    source: &'static Source,
}

impl Settings<'_> {
    fn read<T>(&mut self, name: &str, convert: impl FnOnce(&Value) -> Result<T>) -> Result<Option<T>> {
        self.settings.remove(name.as_bytes()).as_ref().map(convert).transpose()
    }

    fn into_project(mut self, mut layout: Layout, current_dir: Str) -> Result<Project> {
        layout.stamp_files = self.read("no_stamp_files", Value::boolean)? == Some(false);
        let text = |value: &Value| value.string().cloned();
        let file = |value: &Value| layout.file(b"//", value);
        let pattern = |value: &Value| LabelPattern::parse(&layout, b"//", value);
        let patterns = |value: &Value| value.each(pattern);
        let root_dir = |value: &Value| {
            let path = match value.string()?.as_bytes() {
                b"//:" | b"//" => "//".into(),
                _ => Label::parse(&layout, b"//", ToolchainLabel::UNSET, value)?.directory(),
            };
            Ok(File { path, origin: value.origin })
        };

        let Some(build_config) =
            self.read("buildconfig", |value| Ok(File { path: file(value)?, origin: value.origin }))?
        else {
            bail!("{} does not set buildconfig, which names the build config file.", self.source.path);
        };
        let check_targets = match (self.read("check_targets", patterns)?, self.read("no_check_targets", patterns)?) {
            (Some(_), Some(_)) => bail!("{} sets both check_targets and no_check_targets.", self.source.path),
            (Some(only), None) => CheckTargets::Only(only),
            (None, but) => CheckTargets::AllBut(but.unwrap_or_default()),
        };
        let build_file_name = self.read("build_file_extension", |value| match value.string()? {
            extension if extension.contains_str("/") => bail!(value.origin, "An extension cannot hold a slash."),
            extension if extension.is_empty() => Ok("BUILD.gn".into()),
            extension => Ok(cat!("BUILD.", extension, ".gn")),
        })?;
        let root = self.read("root", root_dir)?;
        let root_target = self.options.root_target.as_ref().map(|label| root_dir(&switch("--root-target", label)));
        let root_patterns = self.read("root_patterns", patterns)?.unwrap_or_default();
        let root_patterns = match &self.options.root_patterns[..] {
            [] => root_patterns,
            given => given.iter().map(|text| pattern(&switch("--root-pattern", text))).collect::<Result<_>>()?,
        };

        let mut session = Session::default();
        session.files.depend_on(self.source.path.clone());
        session.files.secondary_source = self.read("secondary_source", |value| layout.directory(b"//", value))?;
        let script_executable = self.options.script_executable.clone().or(self.read("script_executable", text)?);
        session.script_executable = script_executable.unwrap_or_else(|| "python".into());
        let old_spelling = self.read("exec_script_whitelist", |value| value.each(file))?;
        session.exec_script_allowlist = self.read("exec_script_allowlist", |value| value.each(file))?.or(old_spelling);

        Ok(Project {
            current_dir,
            dotfile: self.source.path.clone(),
            check_targets,
            check_system_includes: self.read("check_system_includes", Value::boolean)?.unwrap_or(false),
            export_compile_commands: self.read("export_compile_commands", patterns)?.unwrap_or_default(),
            arg_file_template: self.read("arg_file_template", file)?,
            ninja_required_version: self.read("ninja_required_version", text)?,
            build_config,
            root_dir: root_target.transpose()?.or(root).unwrap_or(File { path: "//".into(), origin: Span::BUILT_IN }),
            root_patterns,
            build_file_name: build_file_name.unwrap_or_else(|| "BUILD.gn".into()),
            default_arguments: self
                .read("default_args", |value| Ok(Members::clone(value.scope()?)))?
                .unwrap_or_default(),
            session,
            layout,
        })
    }
}
