//! Expressions on strings.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{hash, list_ops, text, volatile};

use super::evaluation::{Evaluation, Value};
use super::table::Action::{Text, Values};
use super::table::{ANY, Operator, row};

pub(super) const ROWS: &[Operator] = &[
    row("LOWER_CASE", 1..=1, Text(|_, text| Ok(text.to_lower()))),
    row("UPPER_CASE", 1..=1, Text(|_, text| Ok(text.to_upper()))),
    row("MAKE_C_IDENTIFIER", 1..=1, Text(|_, it| Ok(text::c_identifier(&it)))),
    row("STRING", 1..=ANY, Values(string)),
];

fn string(evaluation: &mut Evaluation, arguments: &[Str]) -> Value {
    let (operation, arguments) = (&arguments[0], &arguments[1..]);
    let anchors_once = evaluation.is_new(186);
    let position = |found: Option<usize>| found.map_or("-1".into(), Str::display);
    Ok(match (&**operation, arguments) {
        (b"LENGTH", [text]) => Str::display(text.len()),
        (b"SUBSTRING", [whole, begin, length]) => {
            text::substring(whole, list_ops::parse_index(begin)?, list_ops::parse_index(length)?)?
        }
        (b"FIND", [text, part]) => position(text.find(part)),
        (b"FIND", [text, from, part]) if *from == "FROM:BEGIN" => position(text.find(part)),
        (b"FIND", [text, from, part]) if *from == "FROM:END" => position(text.rfind(part)),
        (b"MATCH", [text, pattern]) => first_match(text, pattern)?,
        (b"MATCH", [text, seek, pattern]) if *seek == "SEEK:ONCE" => first_match(text, pattern)?,
        (b"MATCH", [whole, seek, pattern]) if *seek == "SEEK:ALL" => {
            text::regex_match_all(&*Regex::new(pattern)?, whole, anchors_once).0
        }
        (b"JOIN", [glue, parts @ ..]) if !parts.is_empty() => kiln_base::join(parts, glue),
        (b"ASCII", [_, ..]) => text::ascii(arguments)?,
        (b"TIMESTAMP", [] | [_] | [_, _]) => {
            let format = arguments.iter().find(|it| **it != "UTC").map_or(&[][..], |it| it);
            volatile::timestamp(volatile::now()?, format, arguments.iter().any(|it| *it == "UTC"))
        }
        (b"RANDOM", _) => {
            let [length, alphabet, seed] = options(arguments, ["LENGTH", "ALPHABET", "RANDOM_SEED"])?;
            let number = |text: Str| text.parse::<u32>().ok_or_else(|| format!("\"{text}\" is not a natural number."));
            let (length, seed) = (length.map_or(Ok(5), number)?, seed.map(number).transpose()?);
            volatile::random(length as usize, alphabet.as_deref().filter(|it| !it.is_empty()), seed.map(u64::from))
        }
        (b"UUID", _) => {
            let [namespace, name, kind, case] =
                options(arguments, ["NAMESPACE", "NAME", "TYPE", "CASE"])?.map(Option::unwrap_or_default);
            let uuid = hash::uuid(&namespace, &name, &kind)?;
            match &*case {
                b"UPPER" => uuid.to_upper(),
                b"LOWER" | b"" => uuid,
                _ => return Err(format!("CASE is LOWER or UPPER, not \"{case}\".").into()),
            }
        }
        (b"REPLACE", [whole, old, new]) => text::replace(whole, old, new),
        (b"REPLACE", [kind, whole, old, new]) if *kind == "STRING" => text::replace(whole, old, new),
        (b"REPLACE", [kind, whole, old, new]) if *kind == "REGEX" => {
            text::Replacement::new(old, new, anchors_once)?.apply(whole)?.0
        }
        (b"APPEND", [_, _, ..]) => kiln_base::join(arguments, ""),
        (b"PREPEND", [text, parts @ ..]) if !parts.is_empty() => cat!(kiln_base::join(parts, ""), text),
        (b"TOLOWER", [text]) => text.to_lower(),
        (b"TOUPPER", [text]) => text.to_upper(),
        (b"STRIP", [kind, whole]) if *kind == "SPACES" => text::strip(whole),
        (b"QUOTE", [kind, whole]) if *kind == "REGEX" => text::regex_quote(whole),
        (b"HEX", [whole]) => text::hex(whole),
        (b"HASH", [text, algorithm]) => {
            let hasher = algorithm.strip_prefix(b"ALGORITHM:").and_then(hash::Hasher::named);
            hasher.ok_or_else(|| format!("\"{algorithm}\" is not ALGORITHM: and the name of a hash."))?.of(text)
        }
        (b"MAKE_C_IDENTIFIER", [whole]) => text::c_identifier(whole),
        _ => return Err(format!("STRING has no operation {operation} that takes these arguments.").into()),
    })
}

fn first_match(text: &Str, pattern: &Str) -> Value {
    Ok(Regex::new(pattern)?.find(text).map(|found| text.slice(found.range())).unwrap_or_default())
}

/// The values of arguments such as `NAME:value`, in the order of `names`.
pub(super) fn options<const N: usize>(arguments: &[Str], names: [&str; N]) -> Value<[Option<Str>; N]> {
    let mut values = [const { None }; N];
    for argument in arguments {
        let (name, value) = argument.split_once_str(":").unwrap_or_default();
        let index = names.iter().position(|known| known.as_bytes() == name);
        let index = index.ok_or_else(|| format!("\"{argument}\" does not start with {}:.", names.join(": or ")))?;
        values[index] = Some(argument.share(value));
    }
    Ok(values)
}
