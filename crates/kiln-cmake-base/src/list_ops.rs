//! What `list()` and `$<LIST:>` both do to the items of a list. Errors are whole sentences.

use std::cmp::Ordering;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashSet, Str, cat, path};

use crate::regex::Regex;
use crate::text::{self, Replacement};

/// A whole number, which may follow spaces.
pub fn parse_index(word: &Str) -> Result<i64, String> {
    let number = str::from_utf8(word.trim_ascii_start()).ok().and_then(|word| word.parse().ok());
    number.ok_or_else(|| format!("The index \"{word}\" is not a whole number."))
}

/// The position that an index names among `length` items; a negative index counts from the end.
pub fn position(index: i64, length: usize) -> Result<usize, String> {
    let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
    position.ok().filter(|position| *position < length).ok_or_else(|| out_of_range(index, length))
}

fn out_of_range(index: i64, length: usize) -> String {
    format!("The index {index} is out of range for a list of length {length}.")
}

fn positions(indices: &[Str], length: usize) -> Result<Vec<usize>, String> {
    indices.iter().map(|index| position(parse_index(index)?, length)).collect()
}

pub fn get(items: &[Str], indices: &[Str]) -> Result<Vec<Str>, String> {
    Ok(positions(indices, items.len())?.into_iter().map(|position| items[position].clone()).collect())
}

/// A `length` of -1 takes all the rest.
pub fn sublist<'a>(items: &'a [Str], begin: &Str, length: &Str) -> Result<&'a [Str], String> {
    let (begin, length) = (parse_index(begin)?, parse_index(length)?);
    if items.is_empty() {
        return Ok(items);
    }
    let rest = usize::try_from(begin).ok().and_then(|begin| items.get(begin..)).filter(|rest| !rest.is_empty());
    let rest = rest.ok_or_else(|| out_of_range(begin, items.len()))?;
    match length {
        ..-1 => Err(format!("The length {length} must be -1 or more.")),
        -1 => Ok(rest),
        _ => Ok(&rest[..rest.len().min(length as usize)]),
    }
}

pub fn insert(items: &mut Vec<Str>, index: &Str, new: impl IntoIterator<Item = Str>) -> Result<(), String> {
    let index = parse_index(index)?;
    let at = if index == items.len() as i64 { items.len() } else { position(index, items.len())? };
    items.splice(at..at, new);
    Ok(())
}

pub fn remove_at(items: &mut Vec<Str>, indices: &[Str]) -> Result<(), String> {
    let mut is_kept = vec![true; items.len()];
    positions(indices, items.len())?.into_iter().for_each(|position| is_kept[position] = false);
    let mut is_kept = is_kept.into_iter();
    items.retain(|_| is_kept.next() == Some(true));
    Ok(())
}

pub fn remove_items(items: &mut Vec<Str>, unwanted: &[Str]) {
    if let [only] = unwanted {
        return items.retain(|item| item != only);
    }
    let unwanted: HashSet<&Str> = unwanted.iter().collect();
    items.retain(|item| !unwanted.contains(item));
}

pub fn remove_duplicates(items: &mut Vec<Str>) {
    let mut seen = HashSet::with_capacity_and_hasher(items.len(), Default::default());
    items.retain(|item| seen.insert(item.clone()));
}

/// The options of a sort.
#[derive(Default)]
pub struct Sort {
    by_file_name: bool,
    is_natural: bool,
    pub ignores_case: bool,
    pub is_descending: bool,
    /// The user's function, which the caller must run in place of [`Sort::apply`].
    pub comparator: Option<Str>,
}

impl Sort {
    /// Reads pairs such as `CASE` and `INSENSITIVE`.
    pub fn parse<'a>(options: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> Result<Sort, String> {
        let (mut sort, mut seen) = (Sort::default(), Vec::new());
        for (option, value) in options {
            let kind = if option == b"COMPARATOR" { b"COMPARE" } else { option };
            if seen.contains(&kind) {
                return Err(format!("{} conflicts with an earlier option of the sort.", option.as_bstr()));
            }
            seen.push(kind);
            match (option, value) {
                (b"COMPARE", b"STRING") | (b"CASE", b"SENSITIVE") | (b"ORDER", b"ASCENDING") => {}
                (b"COMPARE", b"FILE_BASENAME") => sort.by_file_name = true,
                (b"COMPARE", b"NATURAL") => sort.is_natural = true,
                (b"COMPARATOR", function) => sort.comparator = Some(function.into()),
                (b"CASE", b"INSENSITIVE") => sort.ignores_case = true,
                (b"ORDER", b"DESCENDING") => sort.is_descending = true,
                _ => return Err(format!("\"{} {}\" is not a way to sort.", option.as_bstr(), value.as_bstr())),
            }
        }
        Ok(sort)
    }

    pub fn apply(&self, items: &mut [Str]) {
        let key = |item: &Str| {
            let key = if self.by_file_name { item.share(path::file_name(item)) } else { item.clone() };
            if self.ignores_case { key.to_lower() } else { key }
        };
        let mut keyed: Vec<(Str, Str)> = items.iter().map(|item| (key(item), item.clone())).collect();
        keyed.sort_by(|(left, _), (right, _)| {
            let order = if self.is_natural { compare_naturally(left, right) } else { left.cmp(right) };
            if self.is_descending { order.reverse() } else { order }
        });
        items.iter_mut().zip(keyed).for_each(|(slot, (_, item))| *slot = item);
    }
}

/// The order of `strverscmp(3)`: runs of digits compare as numbers, or as fractions when they start with zero.
pub fn compare_naturally(left: &[u8], right: &[u8]) -> Ordering {
    let shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let start = shared - left[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let digits = |text: &[u8]| text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let zeros = |text: &[u8]| text[start..start + digits(text) - 1].iter().take_while(|&&byte| byte == b'0').count();
    let by_number = match (digits(left), digits(right)) {
        (0, _) | (_, 0) => Ordering::Equal,
        (ours, theirs) if zeros(left) + zeros(right) == 0 => ours.cmp(&theirs),
        _ => zeros(right).cmp(&zeros(left)),
    };
    by_number.then_with(|| left[shared..].cmp(&right[shared..]))
}

pub enum Action {
    Append(Str),
    Prepend(Str),
    Convert(fn(&Str) -> Str),
    Replace(Replacement),
    /// Calls the user's function.
    Apply(Str),
}

pub enum Selector {
    All,
    At(Vec<i64>),
    For {
        start: i64,
        stop: i64,
        step: usize,
    },
    Matching(Rc<Regex>),
    /// Asks the user's function.
    Predicate(Str),
}

/// A change to some of a list's items.
pub struct Transform {
    pub action: Action,
    pub selector: Selector,
}

/// How a transform calls the user's function on an item.
pub type Caller<'a, E> = &'a mut dyn FnMut(&Str, &Str) -> Result<Str, E>;

impl Transform {
    /// Reads an action and a selector, and returns the words after them. `anchors_once` is CMP0186.
    pub fn parse(words: &[Str], anchors_once: bool) -> Result<(Transform, &[Str]), String> {
        let [name, rest @ ..] = words else { return Err("TRANSFORM needs an action.".into()) };
        let (action, rest) = match (name.as_bytes(), rest) {
            (b"APPEND", [text, rest @ ..]) => (Action::Append(text.clone()), rest),
            (b"PREPEND", [text, rest @ ..]) => (Action::Prepend(text.clone()), rest),
            (b"TOLOWER", _) => (Action::Convert(Str::to_lower), rest),
            (b"TOUPPER", _) => (Action::Convert(Str::to_upper), rest),
            (b"STRIP", _) => (Action::Convert(text::strip), rest),
            (b"GENEX_STRIP", _) => (Action::Convert(text::genex_strip), rest),
            (b"REPLACE", [pattern, with, rest @ ..]) => {
                (Action::Replace(Replacement::new(pattern, with, anchors_once)?), rest)
            }
            (b"APPLY", [function, rest @ ..]) => (Action::Apply(function.clone()), rest),
            (b"APPEND" | b"PREPEND" | b"REPLACE" | b"APPLY", _) => return Err(format!("{name} lacks an argument.")),
            _ => return Err(format!("\"{name}\" is not an action of TRANSFORM.")),
        };
        let (selector, rest) = Selector::parse(rest)?;
        Ok((Transform { action, selector }, rest))
    }

    pub fn apply<E: From<String>>(&self, items: &mut [Str], call: Caller<E>) -> Result<(), E> {
        let length = items.len();
        let positions: Vec<usize> = match self.selector {
            Selector::At(ref indices) => indices.iter().map(|&it| position(it, length)).collect::<Result<_, _>>()?,
            Selector::For { start, stop, step } => match (position(start, length)?, position(stop, length)?) {
                (start, stop) if start <= stop => (start..=stop).step_by(step).collect(),
                _ => return Err(format!("FOR starts at {start}, which is after its end at {stop}.").into()),
            },
            _ => (0..length).collect(),
        };
        for position in positions {
            let item = &items[position];
            items[position] = match (&self.selector, &self.action) {
                (Selector::Matching(regex), _) if !regex.is_match(item) => continue,
                (Selector::Predicate(function), _) if !crate::truth::is_on(&call(function, item)?) => continue,
                (_, Action::Append(text)) => cat!(item, text),
                (_, Action::Prepend(text)) => cat!(text, item),
                (_, Action::Convert(convert)) => convert(item),
                (_, Action::Replace(replacement)) => replacement.apply(item)?.0,
                (_, Action::Apply(function)) => call(function, item)?,
            };
        }
        Ok(())
    }
}

impl Selector {
    fn parse(words: &[Str]) -> Result<(Selector, &[Str]), String> {
        let [name, rest @ ..] = words else { return Ok((Selector::All, words)) };
        let numbers: Vec<i64> = rest.iter().map_while(|word| parse_index(word).ok()).collect();
        let (selector, taken) = match (name.as_bytes(), rest, &numbers[..]) {
            (b"REGEX", [pattern, ..], _) => (Selector::Matching(Regex::new(pattern)?), 1),
            (b"PREDICATE", [function, ..], _) => (Selector::Predicate(function.clone()), 1),
            (b"AT", _, [_, ..]) => (Selector::At(numbers.clone()), numbers.len()),
            (b"FOR", _, &[start, stop]) => (Selector::For { start, stop, step: 1 }, 2),
            (b"FOR", _, &[start, stop, step]) if step > 0 => (Selector::For { start, stop, step: step as usize }, 3),
            (b"FOR", ..) => return Err("FOR takes a start, a stop and perhaps a positive step.".into()),
            (b"REGEX" | b"PREDICATE" | b"AT", ..) => return Err(format!("{name} lacks its argument.")),
            _ => return Ok((Selector::All, words)),
        };
        Ok((selector, &rest[taken..]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn natural_order_is_that_of_the_c_library() {
        let sorted = ["000", "00", "01", "010", "09", "0", "1", "9", "10", "a2", "a10"];
        assert!(sorted.is_sorted_by(|left, right| compare_naturally(left.as_bytes(), right.as_bytes()).is_lt()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn natural_order_is_total(mut words in prop::collection::vec("[019a.]{0,4}", 0..30)) {
            words.sort_by(|left, right| compare_naturally(left.as_bytes(), right.as_bytes()));
            for (index, left) in words.iter().enumerate() {
                prop_assert!(words[index..].iter().all(|right| compare_naturally(left.as_bytes(), right.as_bytes()).is_le()));
            }
        }
    }
}
