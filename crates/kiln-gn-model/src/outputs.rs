//! What placeholders stand for, and the names of the files that a target makes.

use kiln_base::{Str, cat, path};

use crate::{
    Build, Flag, Layout, Pattern, Placeholder, PrecompiledStyle, Target, TargetKind, Tool, ToolKind, ToolchainLabel,
    Tree, directory_of, without_slash,
};

/// What a binary target does with one of its sources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Compiled(ToolKind),
    Header,
    Object,
    /// The exports of a Windows library.
    Definition,
}

impl FileKind {
    pub fn of(file: &[u8]) -> Option<FileKind> {
        Some(match path::split_extension(file).1 {
            b".cc" | b".cpp" | b".cxx" | b".c++" => Self::Compiled(ToolKind::Cxx),
            b".h" | b".hpp" | b".hxx" | b".hh" | b".inc" | b".ipp" | b".inl" => Self::Header,
            b".c" => Self::Compiled(ToolKind::Cc),
            b".m" => Self::Compiled(ToolKind::Objc),
            b".mm" => Self::Compiled(ToolKind::Objcxx),
            b".rc" => Self::Compiled(ToolKind::Rc),
            b".S" | b".s" | b".asm" => Self::Compiled(ToolKind::Asm),
            b".o" | b".obj" => Self::Object,
            b".def" => Self::Definition,
            _ => return None,
        })
    }
}

/// Gives the placeholders of a source file their values.
#[derive(Clone, Copy)]
pub struct Substitutions<'a> {
    pub layout: &'a Layout,
    pub toolchain: ToolchainLabel,
    /// The directory of the target.
    pub directory: &'a [u8],
}

impl Substitutions<'_> {
    /// The value as build files see it.
    pub fn absolute(self, placeholder: Placeholder, source: &Str) -> Str {
        let directory = || directory_of(source);
        match placeholder {
            Placeholder::SourceNamePart => source.share(path::split_extension(path::file_name(source)).0),
            Placeholder::SourceFilePart => source.share(path::file_name(source)),
            Placeholder::SourceDir => without_slash(directory()),
            Placeholder::SourceRootRelativeDir => without_slash(directory().strip_prefix(b"//").unwrap_or(directory())),
            Placeholder::SourceGenDir => self.layout.mirror_path(self.toolchain, Tree::Generated, directory()),
            Placeholder::SourceOutDir => self.layout.mirror_path(self.toolchain, Tree::Objects, directory()),
            Placeholder::SourceTargetRelative => self.layout.rebase(source, self.directory),
            _ => source.clone(),
        }
    }

    /// The value as commands see it.
    pub fn in_build(self, placeholder: Placeholder, source: &Str) -> Str {
        match placeholder {
            Placeholder::Source => self.layout.in_build(source),
            Placeholder::SourceDir => without_slash(&self.layout.in_build(directory_of(source))),
            Placeholder::SourceGenDir => self.layout.mirror(self.toolchain, Tree::Generated, directory_of(source)),
            Placeholder::SourceOutDir => self.layout.mirror(self.toolchain, Tree::Objects, directory_of(source)),
            _ => self.absolute(placeholder, source),
        }
    }

    /// The file that an output pattern names for a source.
    pub fn file(self, pattern: &Pattern, source: &Str) -> Str {
        self.layout.resolve(self.directory, &pattern.expand(|placeholder| self.absolute(placeholder, source)))
    }
}

impl Target {
    /// The outputs of a target that lists them itself, as build files see them.
    pub fn declared_outputs(&self, layout: &Layout) -> Vec<Str> {
        let directory = self.label.directory();
        let substitutions = Substitutions { layout, toolchain: self.label.toolchain, directory: &directory };
        let of = |source| self.output_patterns.iter().map(move |pattern| substitutions.file(pattern, source));
        match self.kind {
            TargetKind::ActionForeach | TargetKind::Copy => {
                self.sources.iter().flat_map(|file| of(&file.path)).collect()
            }
            _ => of(&directory).collect(),
        }
    }

    /// What stands for a set of files in the manifest: the target's own outputs, or its inputs when there is a suffix.
    pub fn marker(&self, layout: &Layout, suffix: &str) -> Str {
        let (tree, extension) = if layout.stamp_files { (Tree::Objects, ".stamp") } else { (Tree::Phony, "") };
        let directory = layout.mirror(self.label.toolchain, tree, &self.label.directory());
        cat!(directory, "/", self.label.name(), suffix, extension)
    }
}

/// A precompiled header for one language of a target.
pub struct Precompiled<'a> {
    pub tool: &'a Tool,
    pub header: &'a Str,
    pub source: &'a Str,
    pub output: Str,
}

impl ToolKind {
    /// The placeholder for this language's own flags.
    pub fn language_flags(self) -> Option<Placeholder> {
        match self {
            Self::Cc => Some(Placeholder::CflagsC),
            Self::Cxx => Some(Placeholder::CflagsCc),
            Self::Objc => Some(Placeholder::CflagsObjc),
            Self::Objcxx => Some(Placeholder::CflagsObjcc),
            _ => None,
        }
    }

    /// What tells the precompiled headers of the languages apart.
    pub fn language_suffix(self) -> &'static str {
        match self {
            Self::Cc => "c",
            Self::Objc => "m",
            Self::Objcxx => "mm",
            _ => "cc",
        }
    }
}

impl Build {
    /// The value of a placeholder that depends on the target alone.
    pub fn target_value(&self, target: &Target, placeholder: Placeholder) -> Str {
        let (layout, label) = (&self.layout, &target.label);
        let linker = || self.linker(target);
        match placeholder {
            Placeholder::Label => label.display(layout),
            Placeholder::LabelName => label.text().share(label.name()),
            Placeholder::LabelNoToolchain => label.text().clone(),
            Placeholder::RootGenDir => layout.mirror(label.toolchain, Tree::Generated, b"//"),
            Placeholder::RootOutDir => without_slash(&layout.toolchain_dir(label.toolchain)),
            Placeholder::TargetGenDir => layout.mirror(label.toolchain, Tree::Generated, &label.directory()),
            Placeholder::TargetOutDir => layout.mirror(label.toolchain, Tree::Objects, &label.directory()),
            Placeholder::TargetOutputName => {
                let name = target.output_name.as_deref().unwrap_or(label.name());
                let prefix = linker().filter(|_| !target.output_prefix_override).map(|tool| &tool.output_prefix);
                prefix
                    .filter(|prefix| !name.starts_with(prefix))
                    .map_or_else(|| name.into(), |prefix| cat!(prefix, name))
            }
            Placeholder::OutputDir => match (&target.output_dir, linker()) {
                (Some(directory), _) => without_slash(&layout.in_build(directory)),
                (None, Some(tool)) => tool.default_output_dir.expand(|inner| self.target_value(target, inner)),
                (None, None) => Str::EMPTY,
            },
            Placeholder::OutputExtension => match &target.output_extension {
                Some(extension) if extension.is_empty() => Str::EMPTY,
                Some(extension) => cat!(".", extension),
                None => linker().map(|tool| tool.default_output_extension.clone()).unwrap_or_default(),
            },
            _ => Str::EMPTY,
        }
    }

    /// The value of a placeholder in a step that works on `source`, as the command sees it.
    pub fn source_value(&self, target: &Target, placeholder: Placeholder, source: &Str) -> Str {
        if !placeholder.is_of_source() {
            return self.target_value(target, placeholder);
        }
        let needs_directory = placeholder == Placeholder::SourceTargetRelative;
        let directory = if needs_directory { target.label.directory() } else { Str::EMPTY };
        Substitutions { layout: &self.layout, toolchain: target.label.toolchain, directory: &directory }
            .in_build(placeholder, source)
    }

    /// The tool that compiles a source. A source whose tool the toolchain lacks is left alone.
    pub fn compiler(&self, target: &Target, source: &[u8]) -> Option<&Tool> {
        if let FileKind::Compiled(kind) = FileKind::of(source)? { self.tool(target, kind) } else { None }
    }

    /// The files that a compiler makes from a source; the first is the object.
    pub fn compiled<'a>(&'a self, target: &'a Target, tool: &'a Tool, source: &'a Str) -> impl Iterator<Item = Str> {
        tool.outputs.iter().map(|pattern| pattern.expand(|placeholder| self.source_value(target, placeholder, source)))
    }

    /// What a target makes from one of its sources alone.
    pub fn source_outputs(&self, target: &Target, index: usize) -> Vec<Str> {
        let source = &target.sources[index].path;
        match target.kind {
            TargetKind::ActionForeach | TargetKind::Copy => {
                let count = target.output_patterns.len();
                target.outputs[index * count..][..count].to_vec()
            }
            _ if !target.kind.is_binary() => target.outputs.clone(),
            _ if FileKind::of(source) == Some(FileKind::Object) => vec![self.layout.in_build(source)],
            _ => self.compiler(target, source).map_or(Vec::new(), |tool| self.compiled(target, tool, source).collect()),
        }
    }

    pub fn precompiled_headers<'a>(&'a self, target: &'a Target) -> Vec<Precompiled<'a>> {
        let first = |flag| self.values(target, flag).next();
        let Some(source) = first(Flag::PrecompiledSource) else { return Vec::new() };
        let header = first(Flag::PrecompiledHeader).unwrap_or(source);
        let is_used =
            |kind| target.sources.iter().any(|file| FileKind::of(&file.path) == Some(FileKind::Compiled(kind)));
        let languages = [ToolKind::Cc, ToolKind::Cxx, ToolKind::Objc, ToolKind::Objcxx];
        let precompile = |tool: &'a Tool| {
            let object = self.compiled(target, tool, source).next()?;
            let (stem, extension) = path::split_extension(&object);
            let language = tool.kind.language_suffix();
            let output = match tool.precompiled_style {
                PrecompiledStyle::None => return None,
                PrecompiledStyle::Gcc => cat!(stem, ".h-", language, ".gch"),
                PrecompiledStyle::Msvc => cat!(stem, ".", language, extension),
            };
            Some(Precompiled { tool, header, source, output })
        };
        languages
            .into_iter()
            .filter(|&kind| is_used(kind))
            .filter_map(|kind| precompile(self.tool(target, kind)?))
            .collect()
    }

    /// The files that stand for a target in answers to queries.
    pub fn visible_outputs<'a>(&self, target: &'a Target) -> &'a [Str] {
        if target.outputs.is_empty() { target.dependency_output.as_slice() } else { &target.outputs }
    }
}
