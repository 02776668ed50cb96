//! Text with `{{placeholders}}`, as in tools' commands and actions' arguments.

use kiln_base::{ByteSlice, Str};
use kiln_gn_syntax::{Error, Result, bail};

use crate::{Flag, Named, Value, named_enum};

named_enum! {
    pub enum Placeholder {
        Source = "source",
        SourceNamePart = "source_name_part",
        SourceFilePart = "source_file_part",
        SourceDir = "source_dir",
        SourceRootRelativeDir = "source_root_relative_dir",
        SourceGenDir = "source_gen_dir",
        SourceOutDir = "source_out_dir",
        SourceTargetRelative = "source_target_relative",

        Label = "label",
        LabelName = "label_name",
        LabelNoToolchain = "label_no_toolchain",
        RootGenDir = "root_gen_dir",
        RootOutDir = "root_out_dir",
        TargetGenDir = "target_gen_dir",
        TargetOutDir = "target_out_dir",
        TargetOutputName = "target_output_name",
        OutputDir = "output_dir",
        OutputExtension = "output_extension",

        Asmflags = "asmflags",
        Cflags = "cflags",
        CflagsC = "cflags_c",
        CflagsCc = "cflags_cc",
        CflagsObjc = "cflags_objc",
        CflagsObjcc = "cflags_objcc",
        Defines = "defines",
        FrameworkDirs = "framework_dirs",
        IncludeDirs = "include_dirs",
        ModuleDeps = "module_deps",
        ModuleDepsNoSelf = "module_deps_no_self",
        Rustenv = "rustenv",
        Rustflags = "rustflags",
        Swiftflags = "swiftflags",

        Inputs = "inputs",
        InputsNewline = "inputs_newline",
        Ldflags = "ldflags",
        Libs = "libs",
        Solibs = "solibs",
        Rlibs = "rlibs",
        Frameworks = "frameworks",
        Swiftmodules = "swiftmodules",

        Arflags = "arflags",
        Output = "output",
        ResponseFileName = "response_file_name",
    }
}

impl Placeholder {
    pub fn is_of_source(self) -> bool {
        self <= Self::SourceTargetRelative
    }

    pub fn is_of_target(self) -> bool {
        (Self::Label..=Self::TargetOutputName).contains(&self)
    }

    /// Whether it names a part of a linker's output.
    pub fn is_of_output(self) -> bool {
        matches!(self, Self::OutputDir | Self::OutputExtension)
    }

    pub fn is_of_compiler(self) -> bool {
        (Self::Asmflags..=Self::Swiftflags).contains(&self)
    }

    pub fn is_of_linker(self) -> bool {
        (Self::Inputs..=Self::Swiftmodules).contains(&self)
    }

    /// The variable of targets and configs that it stands for.
    pub fn flag(self) -> Option<Flag> {
        Flag::from_name(self.name().as_bytes())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(Str),
    Placeholder(Placeholder),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern(pub Vec<Piece>);

impl Pattern {
    /// Reads a string in which only the placeholders that `allows` may stand.
    pub fn parse(value: &Value, allows: impl Fn(Placeholder) -> bool) -> Result<Pattern> {
        let text = value.string()?;
        let mut pieces = Vec::with_capacity(1);
        let mut rest = &text[..];
        while let Some(open) = rest.windows(2).position(|pair| pair == b"{{") {
            let Some((name, after)) = rest[open + 2..].split_once_str("}}") else {
                bail!(value.origin, "In \"{text}\", a {{{{ has no closing }}}}.");
            };
            let Some(placeholder) = Placeholder::from_name(name).filter(|&placeholder| allows(placeholder)) else {
                let allowed = Placeholder::ALL.iter().filter(|&&placeholder| allows(placeholder));
                let error = Error::at(value.origin, format!("{{{{{}}}}} is no placeholder here.", name.as_bstr()));
                return Err(error.suggest(name, allowed.map(|placeholder| placeholder.name())));
            };
            pieces.extend((open > 0).then(|| Piece::Text(text.share(&rest[..open]))));
            pieces.push(Piece::Placeholder(placeholder));
            rest = after;
        }
        pieces.extend((!rest.is_empty()).then(|| Piece::Text(text.share(rest))));
        Ok(Pattern(pieces))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn placeholders(&self) -> impl Iterator<Item = Placeholder> {
        self.0.iter().filter_map(|piece| if let Piece::Placeholder(found) = piece { Some(*found) } else { None })
    }

    pub fn expand(&self, mut value_of: impl FnMut(Placeholder) -> Str) -> Str {
        if let [Piece::Text(text)] = &self.0[..] {
            return text.clone();
        }
        let mut expanded = Vec::with_capacity(96);
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => expanded.extend_from_slice(text),
                Piece::Placeholder(placeholder) => expanded.extend_from_slice(&value_of(*placeholder)),
            }
        }
        expanded.into()
    }

    /// The pattern as it was written.
    pub fn text(&self) -> Str {
        self.expand(|placeholder| kiln_base::cat!("{{", placeholder.name(), "}}"))
    }
}
