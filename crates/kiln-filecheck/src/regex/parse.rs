//! The syntax of extended regular expressions, as LLVM reads them: a backslash only quotes.

use std::rc::Rc;

use super::{Anchor, ByteSet, Node};
use crate::text::Cursor;

const MOST_REPEATS: usize = 255;
const MOST_NESTING: usize = 200;

type Result<T> = std::result::Result<T, &'static str>;

/// With `ignore_case` the result is for matching text that has been put in lower case.
pub(crate) fn parse(source: &[u8], ignore_case: bool) -> Result<Rc<Node>> {
    let mut parser = Parser { rest: source, ignore_case, closed_groups: Vec::new() };
    let node = parser.choice(0)?;
    if parser.rest.is_empty() { Ok(node) } else { Err("a ')' has no '('") }
}

struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    closed_groups: Vec<bool>,
}

impl Parser<'_> {
    fn choice(&mut self, depth: usize) -> Result<Rc<Node>> {
        let mut branches = vec![self.sequence(depth)?];
        while self.rest.eat("|") {
            branches.push(self.sequence(depth)?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Rc::new(Node::Choice(branches)) })
    }

    fn sequence(&mut self, depth: usize) -> Result<Rc<Node>> {
        let mut nodes = Vec::new();
        while !matches!(self.rest, [] | [b'|' | b')', ..]) {
            let atom = Rc::new(self.atom(depth)?);
            nodes.push(match self.repetition()? {
                None => atom,
                Some(_) if matches!(*atom, Node::Anchor(Anchor::LineStart)) => return Err("'^' cannot be repeated"),
                Some((min, max)) => Rc::new(Node::Repeat { node: atom, min, max }),
            });
        }
        if nodes.is_empty() {
            Err("it is empty, or has an empty alternative")
        } else {
            Ok(Rc::new(Node::Sequence(nodes)))
        }
    }

    fn repetition(&mut self) -> Result<Option<(usize, Option<usize>)>> {
        let bounds = match self.rest {
            [b'*', ..] => (0, None),
            [b'+', ..] => (1, None),
            [b'?', ..] => (0, Some(1)),
            [b'{', b'0'..=b'9', ..] => {
                self.rest.advance(1);
                let min = self.count()?;
                let max = match self.rest.eat(",") {
                    true => self.rest.first().is_some_and(u8::is_ascii_digit).then(|| self.count()).transpose()?,
                    false => Some(min),
                };
                if max.is_some_and(|max| max < min) {
                    return Err("a repetition's bounds are in the wrong order");
                }
                if !self.rest.starts_with(b"}") {
                    return Err("a repetition has no '}'; next to the closing '}}', put it in parentheses");
                }
                (min, max)
            }
            _ => return Ok(None),
        };
        self.rest.advance(1);
        Ok(Some(bounds))
    }

    fn count(&mut self) -> Result<usize> {
        self.rest.eat_number().filter(|&count| count <= MOST_REPEATS).ok_or("a repetition count is over 255")
    }

    fn atom(&mut self, depth: usize) -> Result<Node> {
        Ok(match (self.rest.advance(1)[0], self.rest) {
            (b'*' | b'+' | b'?', _) | (b'{', [b'0'..=b'9', ..]) => return Err("a repetition has nothing to repeat"),
            (b'(', _) if depth == MOST_NESTING => return Err("groups are nested more than 200 deep"),
            (b'(', rest) => {
                let index = self.closed_groups.len();
                self.closed_groups.push(false);
                let inner =
                    if rest.starts_with(b")") { Node::Sequence(Vec::new()).into() } else { self.choice(depth + 1)? };
                self.closed_groups[index] = true;
                if self.rest.eat(")") { Node::Group(inner) } else { return Err("a '(' has no ')'") }
            }
            (b'^', _) => Node::Anchor(Anchor::LineStart),
            (b'$', _) => Node::Anchor(Anchor::LineEnd),
            (b'.', _) => Node::Byte(ByteSet::NONE.negated()),
            (b'[', _) if self.rest.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            (b'[', _) if self.rest.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            (b'[', _) => Node::Byte(self.bracket()?),
            (b'\\', []) => return Err("it ends in a backslash"),
            (b'\\', _) => match self.rest.advance(1)[0] {
                digit @ b'1'..=b'9' => match self.closed_groups.get(usize::from(digit - b'1')) {
                    Some(true) => Node::Backreference(usize::from(digit - b'0')),
                    _ => return Err("a back-reference names a group that does not come before it"),
                },
                byte => Node::Byte(self.folded(ByteSet::NONE.with([byte]))),
            },
            (byte, _) => Node::Byte(self.folded(ByteSet::NONE.with([byte]))),
        })
    }

    fn folded(&self, set: ByteSet) -> ByteSet {
        if !self.ignore_case {
            return set;
        }
        set.with((b'a'..=b'z').filter(|letter| set.contains(letter.to_ascii_uppercase())))
    }

    fn bracket(&mut self) -> Result<ByteSet> {
        let is_negated = self.rest.eat("^");
        let mut set = ByteSet::NONE.with([b']', b'-'].into_iter().find(|&byte| self.rest.eat([byte])));
        while !self.rest.eat("]") {
            set = match self.rest {
                [b'-', b']', ..] => set.with([self.rest.advance(1)[0]]),
                [b'-', ..] => return Err("a '-' in a class must be first, last or in a range"),
                [b'[', b':', ..] => set.or(self.named_class()?),
                [b'[', b'=', byte, b'=', b']', ..] if !b"-]".contains(byte) => set.with([self.rest.advance(5)[2]]),
                [b'[', b'=', ..] => return Err("'[=' must enclose one character"),
                _ => {
                    let first = self.class_member()?;
                    let is_range = !self.rest.starts_with(b"-]") && self.rest.eat("-");
                    let last = if is_range { self.class_member()? } else { first };
                    if first <= last { set.with(first..=last) } else { return Err("a range runs backwards") }
                }
            };
        }
        Ok(if is_negated { self.folded(set).negated() } else { self.folded(set) })
    }

    fn class_member(&mut self) -> Result<u8> {
        match self.rest {
            [] => Err("a '[' has no ']'"),
            [b'[', b'.', _, b'.', b']', ..] => Ok(self.rest.advance(5)[2]),
            [b'[', b'.', ..] => Err("'[.' must enclose one character; names of characters are not supported"),
            _ => Ok(self.rest.advance(1)[0]),
        }
    }

    fn named_class(&mut self) -> Result<ByteSet> {
        self.rest.advance(2);
        let test: fn(&u8) -> bool = match self.rest.eat_while(|byte| byte.is_ascii_alphabetic()) {
            b"alnum" => u8::is_ascii_alphanumeric,
            b"alpha" => u8::is_ascii_alphabetic,
            b"blank" => |byte| b" \t".contains(byte),
            b"cntrl" => |byte| byte.is_ascii_control() && *byte != 0,
            b"digit" => u8::is_ascii_digit,
            b"graph" => u8::is_ascii_graphic,
            b"lower" => u8::is_ascii_lowercase,
            b"print" => |byte| matches!(byte, b' '..=b'~'),
            b"punct" => u8::is_ascii_punctuation,
            b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
            b"upper" => u8::is_ascii_uppercase,
            b"xdigit" => u8::is_ascii_hexdigit,
            _ => return Err("there is no character class of that name"),
        };
        if self.rest.eat(":]") { Ok(ByteSet::NONE.with((0..128).filter(test))) } else { Err("a '[:' has no ':]'") }
    }
}
