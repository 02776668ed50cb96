//! Reads the variables of a declaration's block.

use kiln_base::{ByteSlice, Str};
use kiln_gn_model::{
    Declaration, Definition, File, Flag, Flags, Label, LabelPattern, Layout, Named, Pattern, Placeholder, Reference,
    Role, Value, Visibility,
};
use kiln_gn_syntax::ast::{Block, Call};
use kiln_gn_syntax::{Error, Result, Span, bail};

use crate::interpreter::{Interpreter, Mode};

pub(super) struct Reader<'a, 'b> {
    pub interpreter: &'a mut Interpreter<'b>,
    pub call: Span,
    pub references: Vec<Reference>,
    /// The names that were looked for, to suggest in place of a misspelt one.
    asked: Vec<&'static str>,
}

/// Runs the block of a declaration, and records what `define` reads from it.
pub(super) fn declare(
    interpreter: &mut Interpreter,
    name: &Value,
    call: &Call,
    block: &Block,
    kind: &[u8],
    define: impl FnOnce(&mut Reader, Label) -> Result<Definition>,
) -> Result<()> {
    if interpreter.mode != Mode::BuildFile {
        bail!(call.head, "Only a build file can declare a {}. Here, put it in a template.", kind.as_bstr());
    }
    interpreter.enter_declaration(kind, name, call, block)?;
    let label = Label::new(&interpreter.directory, name.string()?, interpreter.context.toolchain);
    let (definition, references) = Reader::read(interpreter, call, |reader| define(reader, label.clone()))?;
    let label = if let Definition::Toolchain(toolchain) = &definition { toolchain.label.label() } else { label };
    interpreter.declarations.push(Declaration { label, definition, references });
    Ok(())
}

impl<'a, 'b> Reader<'a, 'b> {
    /// Lets `read` read the innermost frame, then pops it and checks that nothing in it went unused.
    pub(super) fn read<T>(
        interpreter: &'a mut Interpreter<'b>,
        call: &Call,
        read: impl FnOnce(&mut Reader) -> Result<T>,
    ) -> Result<(T, Vec<Reference>)> {
        let mut reader = Reader { interpreter, call: call.head, references: Vec::new(), asked: Vec::with_capacity(64) };
        let locate = |error: Error| {
            if call.span().contains(error.span()) { error } else { error.see(call.head, "For this declaration.") }
        };
        let result = read(&mut reader).map_err(locate)?;
        reader.interpreter.leave().scope.require_all_used(|| reader.asked).map_err(locate)?;
        Ok((result, reader.references))
    }

    pub(super) fn layout(&self) -> &'b Layout {
        self.interpreter.layout()
    }

    pub(super) fn get(&mut self, name: &'static str) -> Option<Value> {
        self.asked.push(name);
        self.interpreter.read(self.interpreter.top(), name.as_bytes()).cloned()
    }

    pub(super) fn required(&mut self, name: &'static str) -> Result<Value> {
        self.get(name).ok_or_else(|| Error::at(self.call, format!("This declaration must set {name}.")))
    }

    /// Converts a variable, if it is set.
    pub(super) fn with<T>(
        &mut self,
        name: &'static str,
        convert: impl FnOnce(&Self, &Value) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(|value| convert(self, &value)).transpose()
    }

    /// Converts the items of a list, which need not be set.
    pub(super) fn each<T>(
        &mut self,
        name: &'static str,
        convert: impl Fn(&Self, &Value) -> Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.with(name, |reader, list| list.each(|item| convert(reader, item)))?.unwrap_or_default())
    }

    pub(super) fn boolean(&mut self, name: &'static str) -> Result<Option<bool>> {
        self.with(name, |_, value| value.boolean())
    }

    pub(super) fn string(&mut self, name: &'static str) -> Result<Option<Str>> {
        self.with(name, |_, value| value.string().cloned())
    }

    pub(super) fn path(&self, value: &Value) -> Result<Str> {
        self.layout().file(&self.interpreter.directory, value)
    }

    pub(super) fn file(&self, value: &Value) -> Result<File> {
        Ok(File { path: self.path(value)?, origin: value.origin })
    }

    pub(super) fn directory(&self, value: &Value) -> Result<Str> {
        self.layout().directory(&self.interpreter.directory, value)
    }

    pub(super) fn pattern(&mut self, name: &'static str, allows: impl Fn(Placeholder) -> bool) -> Result<Pattern> {
        Ok(self.with(name, |_, value| Pattern::parse(value, allows))?.unwrap_or_default())
    }

    pub(super) fn patterns(
        &mut self,
        name: &'static str,
        allows: impl Fn(Placeholder) -> bool,
    ) -> Result<Vec<Pattern>> {
        self.each(name, |_, value| Pattern::parse(value, &allows))
    }

    pub(super) fn label_patterns(&mut self, name: &'static str) -> Result<Vec<LabelPattern>> {
        Ok(self.with(name, |reader, list| reader.interpreter.label_patterns(list))?.unwrap_or_default())
    }

    pub(super) fn visibility(&mut self) -> Result<Visibility> {
        self.with("visibility", |reader, list| Ok((reader.interpreter.label_patterns(list)?, list.origin)))
            .map(Visibility)
    }

    pub(super) fn refer(&mut self, value: &Value, role: Role) -> Result<()> {
        self.references.push(Reference { label: self.interpreter.label(value)?, role, origin: value.origin });
        Ok(())
    }

    /// Reads a list of labels.
    pub(super) fn references(&mut self, name: &'static str, role: Role) -> Result<()> {
        let Some(list) = self.get(name) else { return Ok(()) };
        self.references.reserve_exact(list.list()?.len());
        list.list()?.iter().try_for_each(|label| self.refer(label, role))
    }

    /// Reads a list of labels, each of which may stand in it only once.
    pub(super) fn unique_references(&mut self, name: &'static str, role: Role) -> Result<()> {
        let start = self.references.len();
        self.references(name, role)?;
        let mut sorted: Vec<&Reference> = self.references[start..].iter().collect();
        sorted.sort_by_key(|reference| reference.label.text());
        match sorted.windows(2).find(|pair| pair[0].label == pair[1].label) {
            Some([first, again]) => Err(Error::at(again.origin, format!("{} is in {name} twice.", again.label.text()))
                .see(first.origin, "It is first added here.")),
            _ => Ok(()),
        }
    }

    pub(super) fn flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::default();
        for &flag in Flag::ALL {
            let Some(value) = self.get(flag.name()) else { continue };
            let values = match flag {
                Flag::PrecompiledHeader => vec![value.string()?.clone()],
                Flag::PrecompiledSource => vec![self.path(&value)?],
                _ => value.each(|item| self.flag_value(flag, item))?,
            };
            flags.append(flag, values);
        }
        // Only Rust targets would use it, and those are refused.
        self.get("externs");
        Ok(flags)
    }

    fn flag_value(&self, flag: Flag, item: &Value) -> Result<Str> {
        let text = item.string()?;
        match flag {
            _ if flag.holds_directories() => self.directory(item),
            Flag::Inputs => self.path(item),
            Flag::Libs if text.contains(&b'/') => self.path(item),
            Flag::Frameworks | Flag::WeakFrameworks if !text.ends_with(b".framework") || text.contains(&b'/') => {
                bail!(item.origin, "A framework is named like Name.framework, without a directory.")
            }
            _ => Ok(text.clone()),
        }
    }
}
