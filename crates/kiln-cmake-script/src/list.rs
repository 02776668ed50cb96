//! `list`.

use std::borrow::Cow;

use kiln_base::{Str, cat, join};
use kiln_cmake_base::list_ops::{self, Action, Selector, Sort, Transform};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{list, text, truth};
use kiln_cmake_lang::{Interpreter, Result, Stop, bail};

use crate::{misuse, number};

const FORMS: &[&str] = &[
    "APPEND|PREPEND <list> <element>...",
    "FILTER <list> INCLUDE|EXCLUDE REGEX|PREDICATE <test>",
    "FIND <list> <value> <variable>",
    "GET <list> <index>... <variable>",
    "INSERT <list> <index> <element>...",
    "JOIN <list> <glue> <variable>",
    "LENGTH <list> <variable>",
    "POP_BACK|POP_FRONT <list> <variable>...",
    "REMOVE_AT <list> <index>...",
    "REMOVE_DUPLICATES|REVERSE <list>",
    "REMOVE_ITEM <list> <value>...",
    "SORT <list> [COMPARE <method> | COMPARATOR <function>] [CASE <case>] [ORDER <order>]",
    "SUBLIST <list> <begin> <length> <variable>",
    "TRANSFORM <list> <action> [<selector>] [OUTPUT_VARIABLE <variable>]",
];

/// The variable through which a user's function answers.
const ANSWER: &str = "_cmake_list_answer_";

pub(crate) fn list(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [mode, name, rest @ ..] = arguments else { return Err(misuse("list", arguments.first(), FORMS)) };
    match (mode.as_bytes(), rest) {
        (b"APPEND" | b"PREPEND" | b"REMOVE_ITEM", []) => {}
        (b"APPEND", [first, others @ ..]) => interp.modify(name, |list| {
            list::append(list, first);
            for item in others {
                list.push(";");
                list.push(item);
            }
        }),
        (b"PREPEND", _) => {
            let (new, old) = (list::join_slice(rest), interp.value(name));
            interp.set(name, if old.is_empty() { new } else { cat!(new, ";", old) });
        }
        (b"LENGTH", [output]) => interp.set(output, number(list::all_items(&interp.value(name)).count())),
        (b"FIND", [wanted, output]) => {
            let position = list::all_items(&interp.value(name)).position(|item| *wanted == item);
            interp.set(output, position.map_or(Str::from_static("-1"), number));
        }
        (b"JOIN", [glue, output]) => interp.set(output, join(list::all_items(&interp.value(name)), glue)),
        (b"GET", [indices @ .., output]) if !indices.is_empty() => {
            let found = get(interp, name, indices)?;
            interp.set(output, found);
        }
        (b"SUBLIST", [_, _, output]) => {
            let (items, range) = (items(interp, name).unwrap_or_default(), indices(interp, &rest[..2]));
            interp.set(output, list::join_slice(list_ops::sublist(&items, &range[0], &range[1])?));
        }
        (b"INSERT", [_, new @ ..]) if !new.is_empty() => {
            let mut items = items(interp, name).unwrap_or_default();
            list_ops::insert(&mut items, &indices(interp, &rest[..1])[0], new.iter().cloned())?;
            interp.set(name, list::join_slice(&items));
        }
        (b"REMOVE_AT", [_, ..]) => {
            let mut items = items(interp, name).unwrap_or_default();
            list_ops::remove_at(&mut items, &indices(interp, rest))?;
            interp.set(name, list::join_slice(&items));
        }
        (b"POP_BACK", _) => pop(interp, name, rest, true),
        (b"POP_FRONT", _) => pop(interp, name, rest, false),
        (b"REMOVE_ITEM", _) => edit(interp, name, |items| list_ops::remove_items(items, rest)),
        (b"REMOVE_DUPLICATES", []) => edit(interp, name, list_ops::remove_duplicates),
        (b"REVERSE", []) => edit(interp, name, |items| items.reverse()),
        (b"FILTER", [action, kind, test]) if *action == "INCLUDE" || *action == "EXCLUDE" => {
            filter(interp, name, *action == "INCLUDE", kind, test)?;
        }
        (b"SORT", _) if rest.len().is_multiple_of(2) => sort(interp, name, rest)?,
        (b"TRANSFORM", [_, ..]) => transform(interp, name, rest)?,
        _ => return Err(misuse("list", Some(mode), FORMS)),
    }
    Ok(())
}

fn items(interp: &Interpreter, name: &Str) -> Option<Vec<Str>> {
    interp.get(name).map(|value| list::split_all(value).collect())
}

/// Changes the items of a list that is defined.
fn edit(interp: &mut Interpreter, name: &Str, change: impl FnOnce(&mut Vec<Str>)) {
    if let Some(mut items) = items(interp, name) {
        change(&mut items);
        interp.set(name, list::join_slice(&items));
    }
}

/// Before CMP0121, an index is whatever number it starts with.
fn indices<'a>(interp: &mut Interpreter, words: &'a [Str]) -> Cow<'a, [Str]> {
    let mut indices = Cow::Borrowed(words);
    for (position, word) in words.iter().enumerate() {
        if list_ops::parse_index(word).is_err() && !interp.policy_or_warn(121, format!("\"{word}\" is not an index.")) {
            indices.to_mut()[position] = number(text::leading_number(word));
        }
    }
    indices
}

fn get(interp: &mut Interpreter, name: &Str, words: &[Str]) -> Result<Str> {
    let Some(value) = interp.get(name).cloned() else { return Ok(Str::from_static("NOTFOUND")) };
    if let [index] = words
        && let Some(item) = index.parse().and_then(|index| list::all_items(&value).nth(index))
    {
        return Ok(value.share(&item));
    }
    let items: Vec<Str> = list::split_all(&value).collect();
    Ok(list::join_slice(&list_ops::get(&items, &indices(interp, words))?))
}

fn pop(interp: &mut Interpreter, name: &Str, outputs: &[Str], from_back: bool) {
    let value = interp.value(name);
    let mut items = std::collections::VecDeque::from_iter(list::split_all(&value));
    let mut take = || if from_back { items.pop_back() } else { items.pop_front() };
    if outputs.is_empty() {
        take();
    }
    let taken: Vec<Option<Str>> = outputs.iter().map(|_| take()).collect();
    outputs.iter().zip(taken).for_each(|(output, item)| interp.assign(output, item));
    if !value.is_empty() {
        interp.set(name, list::join(items));
    }
}

fn require_function(interp: &Interpreter, function: &Str) -> Result {
    match (interp.is_function(function), interp.has_command(function)) {
        (true, _) => Ok(()),
        (false, true) => bail!("\"{function}\" must be a function, not a macro or a command of CMake."),
        (false, false) => bail!("There is no function \"{function}\"."),
    }
}

/// Calls a user's function with `inputs` and the name of a variable, and returns what it put there.
fn ask(interp: &mut Interpreter, function: &Str, inputs: &[&Str]) -> Result<Str> {
    let outer = interp.get(ANSWER).cloned();
    interp.unset(ANSWER);
    interp.call(function, &inputs.iter().copied().cloned().chain([ANSWER.into()]).collect::<Vec<_>>())?;
    let answer = interp.get(ANSWER).cloned();
    interp.assign(ANSWER, outer);
    answer.ok_or_else(|| format!("{function}() did not set the variable that its last argument names.").into())
}

fn filter(interp: &mut Interpreter, name: &Str, keeps_matches: bool, kind: &Str, test: &Str) -> Result {
    let Some(items) = items(interp, name) else { return Ok(()) };
    let regex = match kind.as_bytes() {
        b"REGEX" => Some(Regex::new(test)?),
        b"PREDICATE" => require_function(interp, test).map(|()| None)?,
        _ => bail!("FILTER tests by REGEX or PREDICATE, not by \"{kind}\"."),
    };
    let mut kept = Vec::new();
    for item in items {
        let matches = match &regex {
            Some(regex) => regex.is_match(&item),
            None => truth::is_on(&ask(interp, test, &[&item])?),
        };
        kept.extend((matches == keeps_matches).then_some(item));
    }
    interp.set(name, list::join_slice(&kept));
    Ok(())
}

fn sort(interp: &mut Interpreter, name: &Str, options: &[Str]) -> Result {
    let sort = Sort::parse(options.chunks(2).map(|pair| (&pair[0][..], &pair[1][..])))?;
    let Some(mut items) = items(interp, name) else { return Ok(()) };
    if let Some(function) = &sort.comparator {
        require_function(interp, function)?;
        items = merge_sort(&items, &mut |left, right| {
            let [left, right] = if sort.is_descending { [right, left] } else { [left, right] }
                .map(|item| if sort.ignores_case { item.to_lower() } else { item.clone() });
            let is_before = truth::is_on(&ask(interp, function, &[&left, &right])?);
            if is_before && truth::is_on(&ask(interp, function, &[&right, &left])?) {
                bail!("{function}() is no ordering: it puts each of \"{left}\" and \"{right}\" before the other.");
            }
            Ok(is_before)
        })?;
    } else {
        sort.apply(&mut items);
    }
    interp.set(name, list::join_slice(&items));
    Ok(())
}

/// The standard sort may panic on an inconsistent order, and cannot stop at an error.
fn merge_sort(items: &[Str], is_before: &mut impl FnMut(&Str, &Str) -> Result<bool>) -> Result<Vec<Str>> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (mut merged, left) = (Vec::new(), merge_sort(left, is_before)?);
    let mut right = merge_sort(right, is_before)?.into_iter().peekable();
    for item in left {
        while right.peek().map_or(Ok(false), |other| is_before(other, &item))? {
            merged.extend(right.next());
        }
        merged.push(item);
    }
    merged.extend(right);
    Ok(merged)
}

fn transform(interp: &mut Interpreter, name: &Str, words: &[Str]) -> Result {
    let (transform, rest) = Transform::parse(words, interp.policies().is_new(186))?;
    let output = match rest {
        [] => name,
        [keyword, output] if *keyword == "OUTPUT_VARIABLE" => output,
        [unexpected, ..] => bail!("After the action and one selector, \"{unexpected}\" is not expected like this."),
    };
    if let Action::Apply(function) = &transform.action {
        require_function(interp, function)?;
    }
    if let Selector::Predicate(function) = &transform.selector {
        require_function(interp, function)?;
    }
    let mut items = items(interp, name);
    if let Some(items) = &mut items {
        transform.apply::<Stop>(items, &mut |function, item| ask(interp, function, &[item]))?;
    }
    interp.set(output, list::join_slice(&items.unwrap_or_default()));
    Ok(())
}
