//! String and numeric variables: their names while parsing, and their values while matching.

use kiln_base::{ByteSlice, IndexMap};
use num_bigint::BigInt;

use crate::numeric::{Block, Format};
use crate::text::{Cursor, is_word};
use crate::{Result, fail};

#[derive(Default)]
pub(crate) struct Variables<'a> {
    pub strings: IndexMap<&'a [u8], StringVariable<'a>>,
    pub numbers: IndexMap<&'a [u8], NumericVariable>,
    /// The local strings that have a value, so that a label need not visit every variable of the file.
    set_strings: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct StringVariable<'a> {
    pub value: Option<&'a [u8]>,
    is_defined: bool,
}

#[derive(Default)]
pub(crate) struct NumericVariable {
    pub value: Option<BigInt>,
    pub format: Format,
    /// The line on which the variable first appears, if it appears there as a definition.
    first_defined_on: Option<usize>,
}

/// Takes a name from the front of `text`. It may start with `$`, which makes it global, or with `@`.
pub(crate) fn eat_name<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let sigil = usize::from(matches!(text, [b'$' | b'@', ..]));
    let word = (&text[sigil..]).eat_while(is_word);
    (!word.first()?.is_ascii_digit()).then(|| text.advance(sigil + word.len()))
}

fn check_definable(name: &[u8]) -> Result<'_, ()> {
    let mut rest = name;
    if eat_name(&mut rest).is_some() && rest.is_empty() && name[0] != b'@' {
        return Ok(());
    }
    fail(name, format!("'{}' cannot be the name of a variable", name.as_bstr()))
}

impl<'a> Variables<'a> {
    pub(crate) fn use_string(&mut self, name: &'a [u8]) -> usize {
        let entry = self.strings.entry(name);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub(crate) fn define_string(&mut self, name: &'a [u8]) -> Result<'a, usize> {
        check_definable(name)?;
        if self.numbers.contains_key(name) {
            return fail(name, format!("'{}' is already a numeric variable", name.as_bstr()));
        }
        let index = self.use_string(name);
        self.strings[index].is_defined = true;
        Ok(index)
    }

    pub(crate) fn set_string(&mut self, index: usize, value: &'a [u8]) {
        let (name, variable) = self.strings.get_index_mut(index).expect("the index came from this table");
        if variable.value.replace(value).is_none() && name[0] != b'$' {
            self.set_strings.push(index);
        }
    }

    pub(crate) fn use_number(&mut self, name: &'a [u8], line: Option<usize>) -> Result<'a, usize> {
        let entry = self.numbers.entry(name);
        let index = entry.index();
        if entry.or_default().first_defined_on.is_some_and(|defined| Some(defined) == line) {
            return fail(name, format!("'{}' cannot be used in the directive that defines it", name.as_bstr()));
        }
        Ok(index)
    }

    pub(crate) fn define_number(&mut self, name: &'a [u8], format: Format, line: Option<usize>) -> Result<'a, usize> {
        check_definable(name)?;
        if self.strings.get(name).is_some_and(|string| string.is_defined) {
            return fail(name, format!("'{}' is already a string variable", name.as_bstr()));
        }
        let entry = self.numbers.entry(name);
        let index = entry.index();
        let earlier = entry.or_insert(NumericVariable { value: None, format, first_defined_on: line }).format;
        if earlier == format {
            return Ok(index);
        }
        fail(name, format!("'{}' has the format {format} here but {earlier} earlier", name.as_bstr()))
    }

    /// Applies the value of one `-D` option.
    pub(crate) fn define_from_option(&mut self, definition: &'a [u8]) -> Result<'a, ()> {
        let Some((mut name, value)) = definition.split_once_str("=") else {
            return fail(definition, "a definition must have the form -DNAME=VALUE");
        };
        if !name.eat("#") {
            let index = self.define_string(name)?;
            self.set_string(index, value);
            return Ok(());
        }
        let (format, name) = Block::split_format(name);
        let block = Block::from_parts(format, Some(name), value, self, None)?;
        let Some((expression, index)) = block.expression.zip(block.defines) else {
            return fail(definition, "a numeric definition needs a value");
        };
        self.numbers[index].value = Some(expression.evaluate(self).or_else(|problem| fail(value, problem))?);
        Ok(())
    }

    pub(crate) fn forget_locals(&mut self) {
        self.set_strings.drain(..).for_each(|index| self.strings[index].value = None);
        self.numbers.iter_mut().filter(|(name, _)| name[0] != b'$').for_each(|(_, number)| number.value = None);
    }
}
