//! Reading a pattern into pieces.

use std::ops::Range;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashMap};

use super::{Pattern, Piece, Target};
use crate::numeric::Block;
use crate::regex::{self, Node};
use crate::text::{Cursor, is_blank};
use crate::variables::{Variables, eat_name};
use crate::{Error, Options, Result, fail};

/// The reference cannot refer back to a later group, and a check file should mean the same under both.
const LAST_REFERABLE_GROUP: usize = 9;

/// What the patterns of one file share while they are parsed.
pub(crate) struct PatternParser<'a> {
    options: &'a Options,
    pub variables: Variables<'a>,
    /// Generated tests repeat a few expressions thousands of times.
    regexes: HashMap<Vec<u8>, Rc<Node>>,
    pattern: Pattern<'a>,
    /// The pieces of each group of the current pattern. `None` for one that is open, repeated or an alternative.
    groups: Vec<Option<Range<usize>>>,
}

impl<'a> PatternParser<'a> {
    pub(crate) fn new(options: &'a Options, variables: Variables<'a>) -> PatternParser<'a> {
        PatternParser {
            options,
            variables,
            regexes: HashMap::default(),
            pattern: Pattern::default(),
            groups: Vec::new(),
        }
    }

    pub(crate) fn parse(&mut self, source: &'a [u8], line: Option<usize>, whole_line: bool) -> Result<'a, Pattern<'a>> {
        self.groups.clear();
        let strict = self.options.strict_whitespace;
        if whole_line {
            self.add_regex(if strict { b"^" } else { b"^ *" }, source)?;
        }
        let mut rest = source;
        while let Some(start) = next_block(rest) {
            self.add_text(rest.advance(start));
            let opening = rest.advance(2);
            if opening == b"[[" {
                let block = rest.advance(block_length(opening, rest)?);
                self.add_variable(block, line)?;
            } else {
                let Some(length) = rest.find("}}") else { return fail(opening, "this '{{' has no '}}'") };
                let regex = rest.advance(length);
                if regex.contains(&b'|') {
                    self.group(|parser| parser.add_regex(regex, regex))?;
                } else {
                    self.add_regex(regex, regex)?;
                }
            }
            rest.advance(2);
        }
        self.add_text(rest);
        if whole_line {
            self.add_regex(if strict { b"$" } else { b" *$" }, source)?;
        }
        Ok(std::mem::take(&mut self.pattern))
    }

    fn add_text(&mut self, text: &'a [u8]) {
        self.pattern.pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    }

    fn add_regex(&mut self, source: &[u8], at: &'a [u8]) -> Result<'a, ()> {
        if let Some(node) = self.regexes.get(source) {
            return self.add_node(&node.clone(), at);
        }
        let node = regex::parse(source, self.options.ignore_case);
        let node = node.or_else(|problem| fail(at, format!("invalid regular expression: {problem}")))?;
        self.regexes.insert(source.to_vec(), node.clone());
        self.add_node(&node, at)
    }

    /// Adds each part of a sequence as a piece of its own, since each in turn takes as much text as it can.
    fn add_node(&mut self, node: &Rc<Node>, at: &'a [u8]) -> Result<'a, ()> {
        const UNSUPPORTED: &str = "a back-reference and its group cannot be in a repetition or an alternative";
        match &**node {
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.add_node(node, at))?,
            Node::Group(inner) => _ = self.group(|parser| parser.add_node(inner, at))?,
            Node::Backreference(number) => match self.groups[number - 1].clone() {
                Some(pieces) => self.pattern.pieces.push(Piece::Again(pieces)),
                None => return fail(at, UNSUPPORTED),
            },
            _ if node.count(|node| matches!(node, Node::Backreference(_))) > 0 => return fail(at, UNSUPPORTED),
            _ => {
                self.groups.extend(std::iter::repeat_n(None, node.count(|node| matches!(node, Node::Group(_)))));
                self.pattern.pieces.push(Piece::Node(node.clone()));
            }
        }
        Ok(())
    }

    /// Returns the pieces that `fill` added, and the group's number.
    fn group(&mut self, fill: impl FnOnce(&mut Self) -> Result<'a, ()>) -> Result<'a, (Range<usize>, usize)> {
        let (index, start) = (self.groups.len(), self.pattern.pieces.len());
        self.groups.push(None);
        fill(self)?;
        self.groups[index] = Some(start..self.pattern.pieces.len());
        Ok((start..self.pattern.pieces.len(), index + 1))
    }

    fn define(&mut self, target: Target, fill: impl FnOnce(&mut Self) -> Result<'a, ()>) -> Result<'a, ()> {
        let (pieces, number) = self.group(fill)?;
        self.pattern.definitions.push((target, pieces, number));
        Ok(())
    }

    fn add_variable(&mut self, block: &'a [u8], line: Option<usize>) -> Result<'a, ()> {
        if let Some(source) = block.strip_prefix(b"#") {
            let number = Block::parse(source, &mut self.variables, line)?;
            return self.add_number(number, block);
        }
        let mut rest = block;
        match (eat_name(&mut rest), rest) {
            (Some(name), [b':', regex @ ..]) => {
                let target = Target::String(self.variables.define_string(name)?);
                self.define(target, |parser| if regex.is_empty() { Ok(()) } else { parser.add_regex(regex, regex) })
            }
            (Some([b'@', ..]), _) => self.add_number(Block::parse_line_offset(block, line)?, block),
            (Some(name), []) => {
                let index = self.variables.use_string(name);
                let piece = match self.pattern.definitions.iter().rfind(|(target, ..)| *target == Target::String(index))
                {
                    Some((_, pieces, ..=LAST_REFERABLE_GROUP)) => Piece::Again(pieces.clone()),
                    Some(_) => {
                        return fail(name, "only a directive's first 9 variables and groups can be used again in it");
                    }
                    None => Piece::String(index),
                };
                self.pattern.pieces.push(piece);
                Ok(())
            }
            _ if block.iter().any(|&byte| is_blank(byte)) => fail(block, "a variable's name cannot contain spaces"),
            _ => fail(block, "expected [[NAME]] or [[NAME:REGEX]]; to match '[[' itself, use {LITERAL}"),
        }
    }

    fn add_number(&mut self, block: Block, at: &'a [u8]) -> Result<'a, ()> {
        let fill = |parser: &mut Self| match block.expression {
            Some(expression) => {
                parser.pattern.pieces.push(Piece::Number(at, block.format, expression.into()));
                Ok(())
            }
            None => parser.add_regex(block.format.wildcard().as_bytes(), at),
        };
        match block.defines {
            Some(index) => self.define(Target::Number(index), fill),
            None => fill(self),
        }
    }
}

/// Where the next `{{` or `[[` is. Of three or more `[`, the last two count.
fn next_block(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text)
        .find(|&at| text.get(at + 1) == Some(&text[at]) && !text[at..].starts_with(b"[[["))
}

/// The length of a block up to its `]]`, which may come after nested brackets.
fn block_length<'a>(opening: &'a [u8], text: &'a [u8]) -> Result<'a, usize> {
    let (mut at, mut depth) = (0, 0);
    while at < text.len() {
        match text[at..] {
            [b']', b']', ..] if depth == 0 => return Ok(at),
            [b']', ..] if depth == 0 => {
                return Err(Error { at: &text[at..=at], message: "this ']' has no '['".into(), status: 1 });
            }
            [b']', ..] => depth -= 1,
            [b'[', ..] => depth += 1,
            [b'\\', ..] => at += 1,
            _ => {}
        }
        at += 1;
    }
    fail(opening, "this '[[' has no ']]'")
}
