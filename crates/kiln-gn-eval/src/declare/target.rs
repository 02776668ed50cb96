//! Reads a target.

use kiln_base::{ByteSlice, Str, path};
use kiln_gn_model::{
    Action, Contents, Conversion, Definition, DependencyKind, File, FileKind, GeneratedFile, MetadataWalk, Named,
    Pattern, Piece, Placeholder, Reference, Role, Target, TargetKind, Value,
};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Error, Result, bail};

use super::reader::{Reader, declare};
use crate::interpreter::Interpreter;

pub(crate) fn target(
    interpreter: &mut Interpreter,
    kind: TargetKind,
    name: &Value,
    call: &Call,
    block: &Block,
) -> Result<()> {
    declare(interpreter, name, call, block, kind.name().as_bytes(), |reader, label| {
        let mut target = Box::new(Target::new(label, kind, call.head));
        target.invocation = reader.interpreter.invocations().next().unwrap_or(call.head);
        reader.common(&mut target)?;
        match kind {
            TargetKind::Group => {}
            TargetKind::Action | TargetKind::ActionForeach => reader.action(&mut target)?,
            TargetKind::Copy => reader.copy(&mut target)?,
            TargetKind::GeneratedFile => reader.generated_file(&mut target)?,
            _ => reader.binary(&mut target)?,
        }
        Ok(Definition::Target(target))
    })
}

impl Reader<'_, '_> {
    fn common(&mut self, target: &mut Target) -> Result<()> {
        self.references.push(Reference {
            label: target.label.toolchain.label(),
            role: Role::Toolchain,
            origin: self.call,
        });
        self.references("public_deps", Role::Dependency(DependencyKind::Public))?;
        self.references("deps", Role::Dependency(DependencyKind::Private))?;
        self.references("data_deps", Role::Dependency(DependencyKind::Data))?;
        self.references("gen_deps", Role::Companion)?;
        self.unique_references("public_configs", Role::PublicConfig)?;
        self.unique_references("all_dependent_configs", Role::AllDependentConfig)?;
        target.visibility = self.visibility()?;
        target.testonly = self.boolean("testonly")?.unwrap_or(false);
        target.assert_no_deps = self.label_patterns("assert_no_deps")?;
        target.data = self.each("data", |reader, item| match item.string()?.ends_with(b"/") {
            true => reader.directory(item),
            false => reader.path(item),
        })?;
        target.write_runtime_deps = self.with("write_runtime_deps", |reader, value| {
            reader.layout().output_file(&reader.interpreter.directory, value)
        })?;
        // Unlike other settings, metadata is not taken from the scopes around the target.
        if self.interpreter.scope().get(b"metadata").is_some() {
            let metadata = self.required("metadata")?.scope()?.clone();
            metadata.values().try_for_each(|value| value.list().map(drop))?;
            target.metadata = Some(metadata);
        }
        Ok(())
    }

    fn sources(&mut self, target: &mut Target) -> Result<()> {
        if let Some(list) = self.get("sources") {
            (target.sources, target.sources_origin) = (list.each(|item| self.file(item))?, Some(list.origin));
        }
        Ok(())
    }

    /// What targets that run a compiler or a script share.
    fn compiling(&mut self, target: &mut Target) -> Result<()> {
        self.sources(target)?;
        self.unique_references("configs", Role::Config)?;
        target.flags = self.flags()?;
        target.public = self.with("public", |reader, list| list.each(|item| reader.file(item)))?;
        target.check_includes = self.boolean("check_includes")?.unwrap_or(true);
        self.get("pool").map_or(Ok(()), |pool| self.refer(&pool, Role::Pool))
    }

    fn binary(&mut self, target: &mut Target) -> Result<()> {
        self.compiling(target)?;
        target.sources.iter().try_for_each(require_known_kind)?;
        target.friends = self.label_patterns("friend")?;
        target.output_name = self.string("output_name")?.filter(|name| !name.is_empty());
        target.output_extension = self.string("output_extension")?;
        target.output_prefix_override = self.boolean("output_prefix_override")?.unwrap_or(false);
        if let Some(value) = self.get("output_dir").filter(|value| value.string().map_or(true, |text| !text.is_empty()))
        {
            let directory = self.directory(&value)?;
            self.layout().require_in_build(&directory, &value)?;
            target.output_dir = Some(directory);
        }
        if target.kind == TargetKind::StaticLibrary {
            target.complete_static_lib = self.boolean("complete_static_lib")?.unwrap_or(false);
        }
        let start = self.references.len();
        self.references("allow_circular_includes_from", Role::CircularIncluder)?;
        let (others, includers) = self.references.split_at(start);
        for includer in includers {
            if !others.iter().any(|other| matches!(other.role, Role::Dependency(_)) && other.label == includer.label) {
                bail!(includer.origin, "{} must also be among the target's dependencies.", includer.label.text());
            }
        }
        Ok(())
    }

    fn action(&mut self, target: &mut Target) -> Result<()> {
        self.compiling(target)?;
        let is_foreach = target.kind == TargetKind::ActionForeach;
        if is_foreach && target.sources.is_empty() {
            bail!(self.call, "An action_foreach needs at least one source.");
        }
        let script = self.required("script")?;
        let in_arguments = |placeholder: Placeholder| {
            placeholder.is_of_source() || placeholder.is_of_compiler() || placeholder == Placeholder::ResponseFileName
        };
        let action = Action {
            script: self.path(&script)?,
            arguments: self.patterns("args", in_arguments)?,
            response_file: self.patterns("response_file_contents", in_arguments)?,
            depfile: self.with("depfile", |reader, value| reader.output(value, true))?.unwrap_or_default(),
            mnemonic: self.with("mnemonic", |_, value| match value.string()? {
                text if text.iter().any(u8::is_ascii_whitespace) => bail!(value.origin, "A mnemonic is one word."),
                text => Ok(text.clone()),
            })?,
        };
        let names_file =
            action.arguments.iter().flat_map(Pattern::placeholders).any(|found| found == Placeholder::ResponseFileName);
        if names_file == action.response_file.is_empty() {
            bail!(self.call, "response_file_contents, and {{{{response_file_name}}}} in args, only work together.");
        }
        target.action = Some(Box::new(action));
        self.outputs(target, is_foreach)?;
        if is_foreach && target.output_patterns.iter().all(|pattern| pattern.placeholders().next().is_none()) {
            bail!(self.call, "The outputs must differ from source to source, as {{{{source_name_part}}}} makes them.");
        }
        Ok(())
    }

    fn copy(&mut self, target: &mut Target) -> Result<()> {
        self.sources(target)?;
        if target.sources.is_empty() {
            bail!(self.call, "A copy needs at least one source.");
        }
        self.only_output(target, true)
    }

    fn generated_file(&mut self, target: &mut Target) -> Result<()> {
        self.only_output(target, false)?;
        let contents = match (self.get("contents"), self.with("data_keys", |_, keys| keys.strings())?) {
            (Some(value), None) => Contents::Value(value),
            (None, Some(data_keys)) => Contents::Metadata(MetadataWalk {
                data_keys,
                walk_keys: self.with("walk_keys", |_, keys| keys.strings())?.unwrap_or_else(|| vec![Str::EMPTY]),
                rebase: self
                    .with("rebase", |reader, base| {
                        (!base.string()?.is_empty()).then(|| reader.directory(base)).transpose()
                    })?
                    .flatten(),
            }),
            _ => bail!(self.call, "A generated_file sets either contents or data_keys."),
        };
        let conversion = self.with("output_conversion", |_, value| value.choice())?.unwrap_or(Conversion::Default);
        target.generated_file = Some(Box::new(GeneratedFile { contents, conversion }));
        Ok(())
    }

    fn outputs(&mut self, target: &mut Target, per_source: bool) -> Result<()> {
        target.output_patterns = self.each("outputs", |reader, value| reader.output(value, per_source))?;
        if target.output_patterns.is_empty() {
            bail!(self.call, "This {} needs outputs.", target.kind.name());
        }
        Ok(())
    }

    fn only_output(&mut self, target: &mut Target, per_source: bool) -> Result<()> {
        self.outputs(target, per_source)?;
        if target.output_patterns.len() > 1 {
            bail!(self.call, "A {} has exactly one item in outputs.", target.kind.name());
        }
        Ok(())
    }

    /// Reads the name of a file in the build directory.
    fn output(&self, value: &Value, per_source: bool) -> Result<Pattern> {
        let pattern = Pattern::parse(value, |placeholder| per_source && placeholder.is_of_source())?;
        match pattern.0.first() {
            Some(Piece::Placeholder(Placeholder::SourceGenDir | Placeholder::SourceOutDir)) => {}
            Some(Piece::Text(start)) => {
                self.layout().require_in_build(&self.layout().resolve(&self.interpreter.directory, start), value)?
            }
            _ => self.layout().require_in_build(value.string()?, value)?,
        }
        Ok(pattern)
    }
}

fn require_known_kind(source: &File) -> Result<()> {
    let refused = match path::split_extension(&source.path).1 {
        _ if FileKind::of(&source.path).is_some() => return Ok(()),
        b".rs" => "Rust sources",
        b".swift" | b".swiftmodule" => "Swift sources",
        b".go" => "Go sources",
        b".modulemap" => "Clang module maps",
        _ => {
            let message = format!("{} is no source, header or object file.", path::file_name(&source.path).as_bstr());
            return Err(Error::at(source.origin, message).help("Other files belong in inputs or data."));
        }
    };
    bail!(source.origin, "kiln does not support {refused}.")
}
