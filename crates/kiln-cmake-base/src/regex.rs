//! CMake's regex dialect, translated for `regex-automata`.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashMap, Str};
use regex_automata::nfa::thompson::{self, backtrack};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input, meta};
use regex_syntax::hir::{Capture, Class, ClassBytes, ClassBytesRange, Dot, Hir, HirKind, Look, Repetition};

/// Groups are numbered 1 to 9 in variables and replacements; more may be written but not read.
pub const GROUPS: usize = 10;
const MOST_GROUPS_WRITTEN: u32 = 31;
/// Most patterns meet a few short strings, where building the fast engine costs more than it saves.
const BYTES_BEFORE_OPTIMISING: usize = 8192;
const MOST_CACHED: usize = 20_000;

pub struct Regex {
    hir: Hir,
    backtracker: OnceCell<Option<(backtrack::BoundedBacktracker, RefCell<backtrack::Cache>)>>,
    optimised: OnceCell<(meta::Regex, RefCell<meta::Cache>)>,
    bytes_searched: Cell<usize>,
    nonempty: OnceCell<meta::Regex>,
}

/// Where a match and its groups lie in the searched text.
#[derive(Clone, Debug)]
pub struct Match([Option<NonMaxUsize>; 2 * GROUPS]);

impl Match {
    pub fn range(&self) -> Range<usize> {
        self.group(0).unwrap_or_default()
    }

    /// The range of a group that took part; group 0 is the whole match.
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        Some((*self.0.get(2 * number)?)?.get()..self.0[2 * number + 1]?.get())
    }
}

impl Regex {
    /// Compiles `pattern`, or takes it from this thread's cache. The error is a whole sentence.
    pub fn new(pattern: &[u8]) -> Result<Rc<Regex>, String> {
        thread_local!(static CACHE: RefCell<HashMap<Str, Rc<Regex>>> = RefCell::default());
        CACHE.with_borrow_mut(|cache| {
            if let Some(regex) = cache.get(pattern) {
                return Ok(regex.clone());
            }
            let hir = translate(pattern)
                .map_err(|cause| format!("\"{}\" is not a valid regular expression: {cause}.", pattern.as_bstr()))?;
            let regex = Rc::new(Regex {
                hir,
                backtracker: OnceCell::new(),
                optimised: OnceCell::new(),
                bytes_searched: Cell::new(0),
                nonempty: OnceCell::new(),
            });
            if cache.len() == MOST_CACHED {
                cache.clear();
            }
            cache.insert(pattern.into(), regex.clone());
            Ok(regex)
        })
    }

    pub fn group_count(&self) -> usize {
        self.hir.properties().explicit_captures_len()
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        self.find(text).is_some()
    }

    pub fn find(&self, text: &[u8]) -> Option<Match> {
        self.find_at(text, 0)
    }

    /// The first match at or after `start`; `^` still means the start of `text`.
    pub fn find_at(&self, text: &[u8], start: usize) -> Option<Match> {
        let mut slots = [None; 2 * GROUPS];
        if let HirKind::Literal(literal) = self.hir.kind() {
            let at = start + text[start..].find(&literal.0)?;
            (slots[0], slots[1]) = (NonMaxUsize::new(at), NonMaxUsize::new(at + literal.0.len()));
            return Some(Match(slots));
        }
        let input = Input::new(text).range(start..);
        let used = &mut slots[..2 * GROUPS.min(self.hir.properties().explicit_captures_len() + 1)];
        self.bytes_searched.set(self.bytes_searched.get().saturating_add(text.len() - start + 8));
        if self.bytes_searched.get() < BYTES_BEFORE_OPTIMISING
            && let Some((engine, cache)) = self.backtracker.get_or_init(|| self.build_backtracker())
            && let Ok(found) = engine.try_search_slots(&mut cache.borrow_mut(), &input, used)
        {
            return found.map(|_| Match(slots));
        }
        let (engine, cache) = self.optimised.get_or_init(|| self.build_optimised());
        engine.search_slots_with(&mut cache.borrow_mut(), &input, used).map(|_| Match(slots))
    }

    /// A match of at least one byte that starts at `start`, which a repeated search tries after an empty one.
    pub fn find_nonempty(&self, text: &[u8], start: usize) -> Option<Match> {
        let (mut slots, input) = ([None; 2 * GROUPS], Input::new(text).range(start..).anchored(Anchored::Yes));
        let engine = self.nonempty.get_or_init(|| optimise(&restrict(&self.hir, true)));
        engine.search_slots(&input, &mut slots).map(|_| Match(slots))
    }

    fn build_backtracker(&self) -> Option<(backtrack::BoundedBacktracker, RefCell<backtrack::Cache>)> {
        // A compiler's tables cost more to allocate than a small pattern does to compile.
        thread_local!(static COMPILER: thompson::Compiler = {
            let mut compiler = thompson::Compiler::new();
            compiler.configure(thompson::Config::new().utf8(false));
            compiler
        });
        let nfa = COMPILER.with(|compiler| compiler.build_from_hir(&self.hir).ok())?;
        let engine = backtrack::BoundedBacktracker::new_from_nfa(nfa).ok()?;
        let cache = engine.create_cache().into();
        Some((engine, cache))
    }

    fn build_optimised(&self) -> (meta::Regex, RefCell<meta::Cache>) {
        let engine = optimise(&self.hir);
        let cache = engine.create_cache().into();
        (engine, cache)
    }
}

fn optimise(hir: &Hir) -> meta::Regex {
    let config = meta::Config::new().utf8_empty(false).nfa_size_limit(None).dfa(false);
    meta::Builder::new().configure(config).build_from_hir(hir).expect("no size limit is set")
}

/// The pattern with only those matches that take some bytes, or only those that take none.
fn restrict(hir: &Hir, takes_bytes: bool) -> Hir {
    let (same, empty) = (|part| restrict(part, takes_bytes), |part| restrict(part, false));
    match hir.kind() {
        _ if hir.properties().minimum_len() != Some(0) && takes_bytes => hir.clone(),
        _ if hir.properties().minimum_len() != Some(0) => Hir::fail(),
        HirKind::Capture(group) => Hir::capture(Capture { sub: Box::new(same(&group.sub)), ..group.clone() }),
        HirKind::Alternation(branches) => Hir::alternation(branches.iter().map(same).collect()),
        HirKind::Repetition(repeated) if takes_bytes => {
            Hir::repetition(Repetition { min: 1, ..repeated.with(same(&repeated.sub)) })
        }
        HirKind::Repetition(_) => Hir::empty(),
        HirKind::Concat(parts) if takes_bytes => {
            let from = |first: usize| {
                let before = parts[..first].iter().map(empty);
                Hir::concat(before.chain([same(&parts[first])]).chain(parts[first + 1..].iter().cloned()).collect())
            };
            Hir::alternation((0..parts.len()).map(from).collect())
        }
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(empty).collect()),
        _ if takes_bytes => Hir::fail(),
        _ => hir.clone(),
    }
}

fn translate(pattern: &[u8]) -> Result<Hir, &'static str> {
    let mut parser = Parser { rest: pattern, groups: 0 };
    let hir = parser.alternatives()?;
    if parser.rest.is_empty() { Ok(hir) } else { Err("a \")\" has no \"(\"") }
}

struct Parser<'a> {
    rest: &'a [u8],
    groups: u32,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.next().is_some()
    }

    fn alternatives(&mut self) -> Result<Hir, &'static str> {
        let mut branches = Vec::new();
        loop {
            let mut pieces = Vec::new();
            while !matches!(self.rest, [] | [b'|' | b')', ..]) {
                pieces.push(self.piece()?);
            }
            branches.push(Hir::concat(pieces));
            if !self.eat(b'|') {
                return Ok(Hir::alternation(branches));
            }
        }
    }

    fn piece(&mut self) -> Result<Hir, &'static str> {
        let atom = self.atom()?;
        let (min, max) = match self.rest.first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => return Ok(atom),
        };
        self.next();
        if max.is_none() && atom.properties().minimum_len() == Some(0) {
            return Err("\"*\" or \"+\" follows something that can match nothing");
        }
        Ok(Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(atom) }))
    }

    fn atom(&mut self) -> Result<Hir, &'static str> {
        Ok(match self.next().ok_or("it ends too early")? {
            b'^' => Hir::look(Look::Start),
            b'$' => Hir::look(Look::End),
            b'.' => Hir::dot(Dot::AnyByte),
            b'[' => self.class()?,
            b'(' if self.groups == MOST_GROUPS_WRITTEN => return Err("it has more than 31 groups"),
            b'(' => {
                self.groups += 1;
                let (index, sub) = (self.groups, Box::new(self.alternatives()?));
                if !self.eat(b')') {
                    return Err("a \"(\" is never closed");
                }
                Hir::capture(Capture { index, name: None, sub })
            }
            b'*' | b'+' | b'?' => return Err("\"*\", \"+\" or \"?\" has nothing to repeat"),
            b'\\' => Hir::literal([self.next().ok_or("it ends in a backslash")?]),
            byte => Hir::literal([byte]),
        })
    }

    fn class(&mut self) -> Result<Hir, &'static str> {
        let negated = self.eat(b'^');
        let mut ranges: Vec<ClassBytesRange> = Vec::new();
        loop {
            let byte = self.next().ok_or("a \"[\" is never closed")?;
            match (byte, ranges.last().map(ClassBytesRange::end), self.rest.first()) {
                (b']', Some(_), _) => break,
                (b'-', Some(low), Some(&high)) if high != b']' => {
                    if low > high {
                        return Err("a range in \"[]\" runs backwards");
                    }
                    self.next();
                    ranges.push(ClassBytesRange::new(low, high));
                }
                _ => ranges.push(ClassBytesRange::new(byte, byte)),
            }
        }
        let mut class = ClassBytes::new(ranges);
        if negated {
            class.negate();
        }
        Ok(Hir::class(Class::Bytes(class)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn matches_as_cmake_does() {
        let cases =
            [(r"\d+", "1dd", "dd"), ("a{2}", "aa a{2}", "a{2}"), (r"[]\]+", r"a\]", r"\]"), ("a|ab", "ab", "a")];
        for (pattern, text, expected) in cases {
            let found = Regex::new(pattern.as_bytes()).unwrap().find(text.as_bytes()).unwrap();
            assert_eq!(&text[found.range()], expected);
        }
        for invalid in ["(a", "a)", "[a", "a**", "(a*)+", "[z-a]", "\\"] {
            assert!(Regex::new(invalid.as_bytes()).is_err(), "{invalid}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn both_engines_agree(pattern in r"([ab.^$|]|[ab.][*+?]|\([ab|]{1,3}\)[*?]?|\[\^?a\]){0,5}", text in "[ab]{0,8}") {
            if let Ok(regex) = Regex::new(pattern.as_bytes()) {
                let search = |searched| {
                    regex.bytes_searched.set(searched);
                    regex.find(text.as_bytes()).map(|found| found.0)
                };
                prop_assert_eq!(search(0), search(BYTES_BEFORE_OPTIMISING));
            }
        }
    }
}
