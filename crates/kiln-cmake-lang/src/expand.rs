//! Replacing variable references in arguments.

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::{Action, Category, Diagnostic, list};
use smallvec::SmallVec;

use crate::syntax::{Argument, Form, Namespace, Piece, Quoting};
use crate::{Interpreter, Result, Stop};

type Buffer = SmallVec<[u8; 256]>;

impl Interpreter {
    /// Gives `emit` each value that an argument stands for: one if it is quoted, else the items of a list.
    #[inline]
    pub(crate) fn expand(&self, argument: &Argument, mut emit: impl FnMut(Str)) -> Result {
        let value = match &argument.form {
            Form::Verbatim | Form::Word(..) => {
                emit(argument.raw.clone());
                return Ok(());
            }
            Form::Pieces(pieces) => self.join_pieces(pieces),
            Form::Malformed(cause) => return Err(malformed(argument, cause)),
        };
        if argument.quoting != Quoting::Bare {
            emit(value);
        } else if value.contains(&b';') {
            list::split(&value).for_each(emit);
        } else if !value.is_empty() {
            emit(value);
        }
        Ok(())
    }

    pub(crate) fn expand_all(&self, arguments: &[Argument], values: &mut Vec<Str>) -> Result {
        arguments.iter().try_for_each(|argument| self.expand(argument, |value| values.push(value)))
    }

    pub(crate) fn join_pieces(&self, pieces: &[Piece]) -> Str {
        if let [only] = pieces {
            return self.with_piece(only, Str::clone);
        }
        let mut buffer = Buffer::new();
        self.write_pieces(pieces, &mut buffer);
        if buffer.spilled() { buffer.into_vec().into() } else { buffer.as_slice().into() }
    }

    fn write_pieces(&self, pieces: &[Piece], buffer: &mut Buffer) {
        for piece in pieces {
            self.with_piece(piece, |value| buffer.extend_from_slice(value));
        }
    }

    #[inline]
    fn with_piece<T>(&self, piece: &Piece, take: impl FnOnce(&Str) -> T) -> T {
        let from_environment;
        let value = match piece {
            Piece::Text(text) => Some(text),
            Piece::Variable(name) => self.get(*name).or_else(|| self.undefined(|| name.text())),
            Piece::Parameter(index, name) => self.macro_values.get(*index).or_else(|| self.get(*name)),
            Piece::Lookup(namespace, pieces) => {
                let mut name = Buffer::new();
                self.write_pieces(pieces, &mut name);
                match namespace {
                    Namespace::Variable => self.get(&name).or_else(|| self.undefined(|| &name)),
                    Namespace::Cache => self.cache.get(&name),
                    Namespace::Environment => {
                        from_environment = kiln_os::environment::get(&name);
                        from_environment.as_ref()
                    }
                }
            }
        };
        take(value.unwrap_or(&Str::EMPTY))
    }

    fn undefined<'a>(&self, name: impl FnOnce() -> &'a [u8]) -> Option<&Str> {
        if self.warning_levels().get(Category::Uninitialized) != Action::Ignore && !self.is_in_module_library() {
            let message = format!("The variable \"{}\" is read but not set.", name().as_bstr());
            self.report(Diagnostic::of(Category::Uninitialized, message));
        }
        None
    }
}

#[cold]
fn malformed(argument: &Argument, cause: &str) -> Stop {
    let start = argument.start as usize;
    let span = Some(start..start + argument.raw.len() + if argument.quoting == Quoting::Bare { 0 } else { 2 });
    Stop::from(Diagnostic { span, ..Diagnostic::error(format!("Syntax error in \"{}\": {cause}.", argument.raw)) })
        .fatal()
}
