//! `string(JSON)`.

mod value;

use std::cell::RefCell;
use std::rc::Rc;

use kiln_base::{ByteSlice, Str, cat, join};
use kiln_cmake_base::{list, text};
use kiln_cmake_lang::{Interpreter, Result, bail};
use value::{Value, quote};

use crate::number;

/// Why an operation failed, and the members and indices that led there.
struct Failure<'a>(String, &'a [Str]);

impl From<String> for Failure<'_> {
    fn from(message: String) -> Self {
        Failure(message, &[])
    }
}

pub(crate) fn json(interp: &mut Interpreter, output: &Str, arguments: &[Str]) -> Result {
    let (error_variable, arguments) = match arguments {
        [keyword, variable, rest @ ..] if *keyword == "ERROR_VARIABLE" => (Some(variable), rest),
        _ => (None, arguments),
    };
    let (value, error) = match (evaluate(arguments), error_variable) {
        (Ok(value), _) => (value, "NOTFOUND".into()),
        (Err(Failure(message, path)), Some(_)) => (join(path.iter().chain([&"NOTFOUND".into()]), "-"), message),
        (Err(Failure(message, _)), None) => bail!("string(JSON): {message}."),
    };
    error_variable.inspect(|variable| interp.set(*variable, error));
    interp.set(output, value);
    Ok(())
}

/// Scripts ask one document many questions, and usually a part of it in between, so the latest few stay parsed.
fn parse(text: &Str) -> Result<Rc<Value>, String> {
    thread_local!(static RECENT: RefCell<Vec<(Str, Rc<Value>)>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        let known = recent.iter().position(|(known, _)| std::ptr::eq(&known[..], &text[..]) || known == text);
        let value = known.map_or_else(|| Value::parse(text).map(Rc::new), |index| Ok(recent.remove(index).1))?;
        recent.insert(0, (text.clone(), value.clone()));
        recent.truncate(8);
        Ok(value)
    })
}

fn evaluate(arguments: &[Str]) -> Result<Str, Failure<'_>> {
    let [operation, text, path @ ..] = arguments else {
        return Err("an operation and its JSON must be given".to_owned().into());
    };
    let unfit =
        |value: &Value, path| Failure(format!("{operation} cannot be used on a value of type {}", value.kind()), path);
    let switch = |is_on| Str::from_static(if is_on { "ON" } else { "OFF" });
    Ok(match (operation.as_bytes(), path) {
        (b"STRING_ENCODE", _) => quote(text),
        (b"EQUAL", [other, ..]) => switch(parse(text)? == parse(other)?),
        (b"PARTIAL_EQUAL", [whole, ..]) => switch(is_within(&*parse(text)?, &*parse(whole)?)),
        (b"GET" | b"GET_RAW" | b"TYPE" | b"LENGTH" | b"ARRAY_SPLIT", _) => {
            match (operation.as_bytes(), find(&*parse(text)?, path)?) {
                (b"GET", Value::Null) => Str::EMPTY,
                (b"GET", Value::Boolean(value)) => switch(*value),
                (b"GET", Value::String(text)) => text.clone(),
                (b"GET" | b"GET_RAW", value) => value.styled(),
                (b"TYPE", value) => value.kind().into(),
                (b"LENGTH", Value::Array(items)) => number(items.len()),
                (b"LENGTH", Value::Object(members)) => number(members.len()),
                (b"ARRAY_SPLIT", Value::Array(items)) => list::join(items.iter().map(list_item)),
                (_, value) => return Err(unfit(value, path)),
            }
        }
        (b"MEMBER", [parents @ .., _]) => match find(&*parse(text)?, parents)? {
            Value::Object(members) => members.keys().nth(index(path, members.len())?).cloned().unwrap_or_default(),
            value => return Err(unfit(value, parents)),
        },
        (b"REMOVE", [parents @ .., last]) => edit(text, parents, |parent| match parent {
            Value::Object(members) => {
                members.remove(last);
                Ok(())
            }
            Value::Array(items) => index(path, items.len()).map(|index| drop(items.remove(index))),
            value => Err(unfit(value, parents)),
        })?,
        (b"SET", [parents @ .., last, new]) => edit(text, parents, |parent| {
            let new = Value::parse(new)?;
            match parent {
                Value::Object(members) => drop(members.insert(last.clone(), new)),
                Value::Array(items) => match items.get_mut(index(&path[..=parents.len()], usize::MAX)?) {
                    Some(item) => *item = new,
                    None => items.push(new),
                },
                value => return Err(unfit(value, &[])),
            }
            Ok(())
        })?,
        _ => return Err(format!("\"{operation}\" is not an operation, or lacks an argument").into()),
    })
}

/// The last step of `path` as an index below `length`.
fn index(path: &[Str], length: usize) -> Result<usize, Failure<'_>> {
    let step = &path[path.len() - 1];
    match step.parse() {
        Some(index) if index < length => Ok(index),
        Some(_) => Err(Failure(format!("expected an index less than {length} got '{step}'"), path)),
        None => Err(Failure(format!("expected an array index, got: '{step}'"), path)),
    }
}

fn find<'v, 'a>(root: &'v Value, path: &'a [Str]) -> Result<&'v Value, Failure<'a>> {
    (0..path.len()).try_fold(root, |value, step| {
        let so_far = &path[..=step];
        let missing = || Failure(format!("member '{}' not found", join(so_far, " ")), so_far);
        match value {
            Value::Array(items) => Ok(&items[index(so_far, items.len())?]),
            Value::Object(members) => members.get(&path[step]).ok_or_else(missing),
            _ => Err(missing()),
        }
    })
}

fn edit<'a>(
    text: &Str,
    path: &'a [Str],
    change: impl FnOnce(&mut Value) -> Result<(), Failure<'a>>,
) -> Result<Str, Failure<'a>> {
    let mut root = Value::parse(text)?;
    find(&root, path)?;
    let place = path.iter().try_fold(&mut root, |value, step| match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>()?),
        Value::Object(members) => members.get_mut(step),
        _ => None,
    });
    place.map_or(Ok(()), change)?;
    Ok(root.styled())
}

/// A value whose strings cannot unbalance the brackets of a list.
fn list_item(value: &Value) -> Str {
    let encode = |text: &[u8]| cat!(quote(text).replace("[", r"\u005B").replace("]", r"\u005D"));
    text::replace(&value.compact(encode), b";", br"\;")
}

fn is_within(pattern: &Value, whole: &Value) -> bool {
    match (pattern, whole) {
        (Value::Object(wanted), Value::Object(members)) => {
            wanted.iter().all(|(name, wanted)| members.get(name).is_some_and(|member| is_within(wanted, member)))
        }
        (Value::Array(wanted), Value::Array(items)) => {
            let mut unused: Vec<&Value> = items.iter().collect();
            wanted.iter().all(|wanted| {
                unused.iter().position(|item| is_within(wanted, item)).map(|it| unused.remove(it)).is_some()
            })
        }
        _ => pattern == whole,
    }
}
