//! The conditions of `if` and `while`.
//!
//! Variables are replaced first and can supply operators, so a condition has no fixed tree. It is a row of words that
//! each level of precedence shortens, from left to right and again until nothing changes.

use std::cmp::Ordering;

use kiln_base::{Str, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{Category, Policy, list, pure_path, truth, version};
use kiln_os::access::{self, Permission};
use smallvec::SmallVec;

use crate::syntax::{Argument, Form, MOST_NESTING, Quoting};
use crate::{Interpreter, Key, Name, Result, bail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keyword {
    Open,
    Close,
    Unary(Unary),
    Binary(Binary),
    Not,
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unary {
    Accessible(Permission),
    Directory,
    Symlink,
    Absolute,
    Command,
    Policy,
    Diagnostic,
    Rule,
    Target,
    Test,
    Defined,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    /// The flags say which of less, equal and greater make it true.
    Compare(Domain, [bool; 3]),
    Matches,
    NewerThan,
    InList,
    PathEqual,
    PathIsPrefix,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Number,
    Text,
    Version,
}

impl Keyword {
    pub(crate) fn parse(word: &[u8]) -> Option<Keyword> {
        Some(match word {
            b"(" => Keyword::Open,
            b")" => Keyword::Close,
            b"NOT" => Keyword::Not,
            b"AND" => Keyword::And,
            b"OR" => Keyword::Or,
            b"EXISTS" | b"IS_READABLE" => Keyword::Unary(Unary::Accessible(Permission::Read)),
            b"IS_WRITABLE" => Keyword::Unary(Unary::Accessible(Permission::Write)),
            b"IS_EXECUTABLE" => Keyword::Unary(Unary::Accessible(Permission::Execute)),
            b"IS_DIRECTORY" => Keyword::Unary(Unary::Directory),
            b"IS_SYMLINK" => Keyword::Unary(Unary::Symlink),
            b"IS_ABSOLUTE" => Keyword::Unary(Unary::Absolute),
            b"COMMAND" => Keyword::Unary(Unary::Command),
            b"POLICY" => Keyword::Unary(Unary::Policy),
            b"DIAGNOSTIC" => Keyword::Unary(Unary::Diagnostic),
            b"RULE" => Keyword::Unary(Unary::Rule),
            b"TARGET" => Keyword::Unary(Unary::Target),
            b"TEST" => Keyword::Unary(Unary::Test),
            b"DEFINED" => Keyword::Unary(Unary::Defined),
            b"MATCHES" => Keyword::Binary(Binary::Matches),
            b"IS_NEWER_THAN" => Keyword::Binary(Binary::NewerThan),
            b"IN_LIST" => Keyword::Binary(Binary::InList),
            b"PATH_EQUAL" => Keyword::Binary(Binary::PathEqual),
            b"PATH_IS_PREFIX" => Keyword::Binary(Binary::PathIsPrefix),
            _ => {
                let (domain, relation) = match (word.strip_prefix(b"STR"), word.strip_prefix(b"VERSION_")) {
                    (Some(relation), _) => (Domain::Text, relation),
                    (_, Some(relation)) => (Domain::Version, relation),
                    _ => (Domain::Number, word),
                };
                let outcomes = match relation {
                    b"LESS" => [true, false, false],
                    b"LESS_EQUAL" => [true, true, false],
                    b"EQUAL" => [false, true, false],
                    b"GREATER_EQUAL" => [false, true, true],
                    b"GREATER" => [false, false, true],
                    _ => return None,
                };
                Keyword::Binary(Binary::Compare(domain, outcomes))
            }
        })
    }
}

#[derive(Default)]
struct Word {
    text: Str,
    is_bare: bool,
    name: Option<Name>,
    keyword: Option<Keyword>,
}

impl From<bool> for Word {
    fn from(value: bool) -> Word {
        Word { text: truth::digit(value), ..Word::default() }
    }
}

type Row = SmallVec<[Word; 8]>;
/// What the words at the start of a row amount to, and how many they are.
type Reduction = Result<Option<(bool, usize)>>;

impl Interpreter {
    pub(crate) fn test(&mut self, arguments: &[Argument]) -> Result<bool> {
        let mut row = Row::new();
        for argument in arguments {
            let is_bare = argument.quoting == Quoting::Bare;
            match argument.form {
                Form::Word(name, keyword) => {
                    row.push(Word { text: argument.raw.clone(), is_bare, name: Some(name), keyword })
                }
                _ => self.expand(argument, |text| {
                    row.push(Word {
                        keyword: if is_bare { Keyword::parse(&text) } else { None },
                        text,
                        is_bare,
                        name: None,
                    })
                })?,
            }
        }
        match self.evaluate(&mut row, 0)? {
            Some(verdict) => Ok(verdict),
            None => {
                let mut words = Vec::new();
                self.expand_all(arguments, &mut words)?;
                let words = kiln_base::join(words.iter().map(|word| format!("{word:?}")), " ");
                bail!(
                    "These words do not form a condition:\n  {words}\nAn operand may be an empty or unquoted variable."
                )
            }
        }
    }

    /// `None` when words are left over.
    fn evaluate(&mut self, mut row: &mut [Word], depth: usize) -> Result<Option<bool>> {
        while row.len() > 1 || row.first().is_some_and(|word| word.keyword == Some(Keyword::Open)) {
            let before = row.len();
            for level in 0..5 {
                if row.iter().any(|word| word.keyword.is_some_and(|keyword| precedence(keyword) == level)) {
                    let length = self.reduce_fully(row, level, depth)?;
                    row = &mut row[..length];
                }
            }
            if row.len() == before {
                return Ok(None);
            }
        }
        Ok(Some(row.first().is_some_and(|word| self.is_true(word))))
    }

    /// Applies one level's operators in place and gives the row's new length.
    fn reduce_fully(&mut self, row: &mut [Word], level: u8, depth: usize) -> Result<usize> {
        let mut length = row.len();
        loop {
            let (mut read, mut written) = (0, 0);
            while read < length {
                let rest = &mut row[read..length];
                let reduction = match level {
                    0 => self.reduce_parentheses(rest, depth),
                    1 => Ok(self.reduce_unary(rest)),
                    2 => self.reduce_binary(rest),
                    _ => Ok(self.reduce_logic(rest, level)),
                };
                match reduction? {
                    Some((value, count)) => (row[written], read) = (value.into(), read + count),
                    None => {
                        row.swap(written, read);
                        read += 1;
                    }
                }
                written += 1;
            }
            if written == length || written == 1 {
                return Ok(written);
            }
            length = written;
        }
    }

    fn reduce_parentheses(&mut self, words: &mut [Word], depth: usize) -> Reduction {
        if words[0].keyword != Some(Keyword::Open) {
            return Ok(None);
        }
        let mut open = 0;
        let closing = words.iter().position(|word| {
            open += i32::from(word.keyword == Some(Keyword::Open)) - i32::from(word.keyword == Some(Keyword::Close));
            open == 0
        });
        match closing.filter(|_| depth < MOST_NESTING) {
            Some(end) => Ok(Some((self.evaluate(&mut words[1..end], depth + 1)?.unwrap_or(false), end + 1))),
            None => bail!("The parentheses in this condition do not match, or nest over 1000 deep."),
        }
    }

    fn reduce_unary(&self, words: &[Word]) -> Option<(bool, usize)> {
        let [Word { keyword: Some(Keyword::Unary(operator)), .. }, operand, ..] = words else { return None };
        let text = &operand.text;
        let braced = |prefix: &str| text.strip_prefix(prefix.as_bytes())?.strip_suffix(b"}");
        let value = match operator {
            Unary::Accessible(permission) => access::is_allowed(text.as_path(), *permission),
            Unary::Directory => text.as_path().is_dir(),
            Unary::Symlink => text.as_path().is_symlink(),
            Unary::Absolute => path::is_absolute(text) || text.starts_with(b"~"),
            Unary::Command => self.has_command(text),
            Unary::Policy => Policy::parse(text).is_some(),
            Unary::Diagnostic => Category::parse(text).is_some(),
            // `add_custom_rule` is refused, so no rule exists.
            Unary::Rule => false,
            Unary::Target => self.host.has_target(text),
            Unary::Test => self.host.has_test(text),
            Unary::Defined => match (braced("ENV{"), braced("CACHE{")) {
                (Some(name), _) => kiln_os::environment::get(name).is_some(),
                (_, Some(name)) => self.cache.get(name).is_some(),
                _ => self.variable(operand).is_some(),
            },
        };
        Some((value, 2))
    }

    fn reduce_binary(&mut self, words: &[Word]) -> Reduction {
        let (left, operator, right) = match words {
            // The left operand was an empty variable.
            [Word { keyword: Some(Keyword::Binary(Binary::Matches)), .. }, _, ..] => return Ok(Some((false, 2))),
            [left, Word { keyword: Some(Keyword::Binary(operator)), .. }, right, ..] => (left, *operator, right),
            _ => return Ok(None),
        };
        let value = match operator {
            Binary::Compare(domain, outcomes) => {
                let order = compare(domain, self.operand(left), self.operand(right));
                order.is_some_and(|order| outcomes[(order as i8 + 1) as usize])
            }
            Binary::Matches => {
                let (text, regex) = (self.operand(left).clone(), Regex::new(&right.text)?);
                self.clear_matches();
                regex.find(&text).map(|found| self.store_matches(&text, &found)).is_some()
            }
            Binary::NewerThan => {
                let time = |word: &Word| word.text.as_path().metadata().and_then(|file| file.modified()).ok();
                time(left).zip(time(right)).is_none_or(|(left, right)| left >= right)
            }
            Binary::InList => self.variable(right).is_some_and(|items| list::contains(items, self.operand(left))),
            Binary::PathEqual if self.policies().is_new(139) => {
                pure_path::parts(self.operand(left)) == pure_path::parts(self.operand(right))
            }
            Binary::PathIsPrefix if self.policies().is_new(222) => {
                let prefix = self.operand(left);
                !(prefix.is_empty() && self.policies().is_new(223)) && pure_path::is_prefix(prefix, self.operand(right))
            }
            Binary::PathEqual | Binary::PathIsPrefix => return Ok(None),
        };
        Ok(Some((value, 3)))
    }

    fn reduce_logic(&self, words: &[Word], level: u8) -> Option<(bool, usize)> {
        match (level, words) {
            (3, [Word { keyword: Some(Keyword::Not), .. }, operand, ..]) => Some((!self.is_true(operand), 2)),
            (4, [left, Word { keyword: Some(Keyword::And), .. }, right, ..]) => {
                Some((self.is_true(left) & self.is_true(right), 3))
            }
            (4, [left, Word { keyword: Some(Keyword::Or), .. }, right, ..]) => {
                Some((self.is_true(left) | self.is_true(right), 3))
            }
            _ => None,
        }
    }

    fn variable(&self, word: &Word) -> Option<&Str> {
        self.get(word.name.or_else(|| (&word.text).find())?)
    }

    /// The value of the variable that a bare word names, or else the word.
    fn operand<'a>(&'a self, word: &'a Word) -> &'a Str {
        word.is_bare.then(|| self.variable(word)).flatten().unwrap_or(&word.text)
    }

    fn is_true(&self, word: &Word) -> bool {
        match leading_number(&word.text) {
            Some((number, [])) => number != 0.0,
            _ if truth::is_on(&word.text) => true,
            _ if truth::is_off(&word.text) => false,
            _ => word.is_bare && self.variable(word).is_some_and(|value| !truth::is_off(value)),
        }
    }
}

fn precedence(keyword: Keyword) -> u8 {
    match keyword {
        Keyword::Open | Keyword::Close => 0,
        Keyword::Unary(_) => 1,
        Keyword::Binary(_) => 2,
        Keyword::Not => 3,
        Keyword::And | Keyword::Or => 4,
    }
}

fn compare(domain: Domain, left: &[u8], right: &[u8]) -> Option<Ordering> {
    match domain {
        Domain::Number => leading_number(left)?.0.partial_cmp(&leading_number(right)?.0),
        Domain::Text => Some(left.cmp(right)),
        Domain::Version => Some(version::compare(left, right)),
    }
}

/// The number at the start of `text` as C reads one, and what follows it.
fn leading_number(text: &[u8]) -> Option<(f64, &[u8])> {
    let text = text.trim_ascii_start();
    match text {
        [digit @ b'0'..=b'9'] => Some((f64::from(digit - b'0'), &[])),
        [b'0', b'x' | b'X', rest @ ..] if rest.first().is_some_and(u8::is_ascii_hexdigit) => {
            let digits = rest.iter().map_while(|&byte| char::from(byte).to_digit(16));
            Some((digits.clone().fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit)), &rest[digits.count()..]))
        }
        [b'0'..=b'9' | b'+' | b'-' | b'.' | b'i' | b'I' | b'n' | b'N', ..] => {
            fast_float2::parse_partial(text).ok().map(|(number, length)| (number, &text[length..]))
        }
        _ => None,
    }
}
