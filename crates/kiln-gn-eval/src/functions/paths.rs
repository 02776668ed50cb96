//! Functions on paths and labels.

use kiln_base::{Str, path};
use kiln_gn_model::{
    Data, Definition, Label, LabelPattern, Named, Pattern, Placeholder, Substitutions, Tree, Value, directory_of,
    named_enum, without_slash,
};
use kiln_gn_syntax::ast::Call;
use kiln_gn_syntax::{Result, bail};

use super::Outcome;
use crate::interpreter::Interpreter;

impl Interpreter<'_> {
    pub(crate) fn label(&self, value: &Value) -> Result<Label> {
        Label::parse(self.layout(), &self.directory, self.context.toolchain, value)
    }

    pub(crate) fn label_patterns(&self, list: &Value) -> Result<Vec<LabelPattern>> {
        list.each(|pattern| LabelPattern::parse(self.layout(), &self.directory, pattern))
    }
}

/// Converts a string, or each string of a list.
fn one_or_each(input: &Value, convert: impl Fn(&Value) -> Result<Str>) -> Outcome {
    Ok(Some(match &input.data {
        Data::String(_) => Data::String(convert(input)?),
        Data::List(_) => Data::list(input.each(|item| Ok(Data::String(convert(item)?).at(item.origin)))?),
        _ => return Err(input.wrong_type("a string or a list of strings")),
    }))
}

pub(super) fn rebase_path(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let layout = interpreter.layout();
    let directory = |value| layout.directory(&interpreter.directory, value);
    let is_empty = |value: &&Value| value.string().is_ok_and(|text| text.is_empty());
    let new_base = arguments.get(1).filter(|base| !is_empty(base)).map(directory).transpose()?;
    let current_base = arguments.get(2).map_or_else(|| Ok(interpreter.directory.clone()), directory)?;
    one_or_each(&arguments[0], |input| {
        let text = input.string()?;
        if text.is_empty() {
            bail!(input.origin, "An empty path cannot be rebased; the current directory is \".\".");
        }
        let resolved = layout.resolve(&current_base, text);
        let rebased = new_base.as_ref().map_or_else(|| layout.system(&resolved), |base| layout.rebase(&resolved, base));
        let has_new_slash = rebased.ends_with(b"/") && !matches!(text.last(), Some(b'/' | b'\\'));
        Ok(if has_new_slash { without_slash(&rebased) } else { rebased })
    })
}

named_enum! {
    enum PathPart {
        File = "file",
        Name = "name",
        Extension = "extension",
        Dir = "dir",
        OutDir = "out_dir",
        GenDir = "gen_dir",
        Absolute = "abspath",
    }
}

pub(super) fn get_path_info(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let (layout, part) = (interpreter.layout(), arguments[1].choice()?);
    one_or_each(&arguments[0], |input| {
        let text = input.string()?;
        if text.is_empty() {
            bail!(input.origin, "An empty path has no parts.");
        }
        let name_start = text.iter().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |slash| slash + 1);
        let (directory, file) = text.split_at(name_start);
        let resolved = || layout.resolve(&interpreter.directory, text);
        let mirror = |tree| layout.mirror_path(interpreter.context.toolchain, tree, directory_of(&resolved()));
        Ok(match part {
            PathPart::File => text.share(file),
            PathPart::Name => text.share(path::split_extension(file).0),
            PathPart::Extension => text.share(path::split_extension(file).1.get(1..).unwrap_or_default()),
            PathPart::Dir if directory.ends_with(b"\\") => text.slice(..name_start - 1),
            PathPart::Dir => without_slash(directory),
            PathPart::OutDir => mirror(Tree::Objects),
            PathPart::GenDir => mirror(Tree::Generated),
            PathPart::Absolute => resolved(),
        })
    })
}

named_enum! {
    enum LabelPart {
        Name = "name",
        Dir = "dir",
        TargetGenDir = "target_gen_dir",
        RootGenDir = "root_gen_dir",
        TargetOutDir = "target_out_dir",
        RootOutDir = "root_out_dir",
        WithoutToolchain = "label_no_toolchain",
        WithToolchain = "label_with_toolchain",
        Toolchain = "toolchain",
    }
}

pub(super) fn get_label_info(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let (layout, label) = (interpreter.layout(), interpreter.label(&arguments[0])?);
    Ok(Some(Data::String(match arguments[1].choice()? {
        LabelPart::Name => label.name().into(),
        LabelPart::Dir => without_slash(&label.directory()),
        LabelPart::TargetGenDir => layout.mirror_path(label.toolchain, Tree::Generated, &label.directory()),
        LabelPart::RootGenDir => layout.mirror_path(label.toolchain, Tree::Generated, b"//"),
        LabelPart::TargetOutDir => layout.mirror_path(label.toolchain, Tree::Objects, &label.directory()),
        LabelPart::RootOutDir => layout.root_out_dir(label.toolchain),
        LabelPart::WithoutToolchain => label.text().clone(),
        LabelPart::WithToolchain => label.with_toolchain(),
        LabelPart::Toolchain => label.toolchain.text().clone(),
    })))
}

pub(super) fn label_matches(interpreter: &mut Interpreter, _: &Call, arguments: &[Value]) -> Outcome {
    let (label, patterns) = (interpreter.label(&arguments[0])?, interpreter.label_patterns(&arguments[1])?);
    Ok(Some(Data::Boolean(LabelPattern::any_matches(&patterns, &label))))
}

pub(super) fn filter_labels<const KEEP_MATCHES: bool>(
    interpreter: &mut Interpreter,
    _: &Call,
    arguments: &[Value],
) -> Outcome {
    let patterns = interpreter.label_patterns(&arguments[1])?;
    let judged = arguments[0].each(|item| {
        Ok((LabelPattern::any_matches(&patterns, &interpreter.label(item)?) == KEEP_MATCHES).then(|| item.clone()))
    })?;
    Ok(Some(Data::list(judged.into_iter().flatten().collect())))
}

pub(super) fn get_target_outputs(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let (label, origin) = (interpreter.label(&arguments[0])?, arguments[0].origin);
    let declared = interpreter.declarations.iter().rfind(|declaration| declaration.label == label);
    let Some(Definition::Target(target)) = declared.map(|declaration| &declaration.definition) else {
        bail!(origin, "This file has declared no target {} so far.", label.text());
    };
    if !target.kind.generates_files() {
        bail!(origin, "{} is a {}, whose outputs depend on the toolchain.", label.text(), target.kind.name());
    }
    Ok(Some(Data::strings(target.declared_outputs(interpreter.layout()), call.head)))
}

pub(super) fn process_file_template(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let (layout, directory) = (interpreter.layout(), &interpreter.directory);
    let allows =
        |placeholder: Placeholder| placeholder.is_of_source() && placeholder != Placeholder::SourceTargetRelative;
    let patterns = match &arguments[1].data {
        Data::String(_) => vec![Pattern::parse(&arguments[1], allows)?],
        _ => arguments[1].each(|pattern| Pattern::parse(pattern, allows))?,
    };
    let substitutions = Substitutions { layout, toolchain: interpreter.context.toolchain, directory };
    let files = arguments[0].each(|file| layout.file(directory, file))?;
    let filled = files.iter().flat_map(|file| {
        patterns.iter().map(move |pattern| pattern.expand(|placeholder| substitutions.absolute(placeholder, file)))
    });
    Ok(Some(Data::strings(filled, call.head)))
}
