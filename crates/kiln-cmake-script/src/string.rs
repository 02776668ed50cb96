//! `string`.

use kiln_base::{ByteSlice, Str, cat, join};
use kiln_cmake_base::hash::{self, Hasher};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::text::{self, Replacement, leading_number};
use kiln_cmake_base::{truth, volatile};
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail};

use crate::{Template, concat, misuse, number};

const FORMS: &[&str] = &[
    "APPEND|PREPEND|CONCAT <variable> <input>...",
    "ASCII <number>... <variable>",
    "COMPARE <comparison> <string> <string> <variable>",
    "CONFIGURE <string> <variable> [@ONLY] [ESCAPE_QUOTES]",
    "FIND <string> <substring> <variable> [REVERSE]",
    "JOIN <glue> <variable> <input>...",
    "JSON <variable> [ERROR_VARIABLE <variable>] <operation> <json>...",
    "MD5|SHA1|SHA224|SHA256|SHA384|SHA512|SHA3_224|SHA3_256|SHA3_384|SHA3_512 <variable> <input>",
    "RANDOM [LENGTH <length>] [ALPHABET <alphabet>] [RANDOM_SEED <seed>] <variable>",
    "REGEX {MATCH <regex> | MATCHALL <regex> | REPLACE <regex> <replacement> | QUOTE} <variable> <input>...",
    "REPEAT <string> <count> <variable>",
    "REPLACE <old> <new> <variable> <input>...",
    "SUBSTRING <string> <begin> <length> <variable>",
    "TIMESTAMP <variable> [<format>] [UTC]",
    "TOLOWER|TOUPPER|LENGTH|STRIP|GENEX_STRIP|HEX|MAKE_C_IDENTIFIER <string> <variable>",
    "UUID <variable> NAMESPACE <uuid> NAME <name> TYPE MD5|SHA1 [UPPER]",
];

/// Far above real use, and below what would exhaust memory.
const LONGEST_MADE_STRING: usize = 1 << 31;

pub(crate) fn string(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [mode, rest @ ..] = arguments else { return Err(misuse("string", None, FORMS)) };
    let (output, value) = match (mode.as_bytes(), rest) {
        (b"APPEND" | b"PREPEND", [_]) => return Ok(()),
        (b"APPEND", [name, inputs @ ..]) => {
            interp.modify(name, |value| inputs.iter().for_each(|input| value.push(input)));
            return Ok(());
        }
        (b"PREPEND", [name, inputs @ ..]) => (name, cat!(concat(inputs), interp.value(name))),
        (b"REGEX", [kind, rest @ ..]) => regex(interp, kind, rest)?,
        (b"REPLACE", [old, new, output, _, ..]) => (output, text::replace(&concat(&rest[3..]), old, new)),
        (b"TOLOWER", [input, output, ..]) => (output, input.to_lower()),
        (b"TOUPPER", [input, output, ..]) => (output, input.to_upper()),
        (b"LENGTH", [input, output]) => (output, number(input.len())),
        (b"STRIP", [input, output]) => (output, text::strip(input)),
        (b"GENEX_STRIP", [input, output]) => (output, text::genex_strip(input)),
        (b"HEX", [input, output]) => (output, text::hex(input)),
        (b"MAKE_C_IDENTIFIER", [input, output]) => (output, text::c_identifier(input)),
        (b"CONCAT", [output, inputs @ ..]) => (output, concat(inputs)),
        (b"JOIN", [glue, output, inputs @ ..]) => (output, join(inputs, glue)),
        (b"ASCII", [_, .., output]) => (output, text::ascii(&rest[..rest.len() - 1])?),
        (b"FIND", [input, wanted, output]) => (output, position(input.find(wanted))),
        (b"FIND", [input, wanted, output, way]) if *way == "REVERSE" => (output, position(input.rfind(wanted))),
        (b"SUBSTRING", [input, begin, length, output]) => {
            (output, text::substring(input, leading_number(begin), leading_number(length))?)
        }
        (b"COMPARE", [comparison, left, right, output, ..]) => (output, compare(comparison, left, right)?),
        (b"REPEAT", [input, count, output]) => (output, input.repeat(checked_count(count, input.len())?).into()),
        (b"CONFIGURE", [input, output, options @ ..]) => {
            let parsed = Keywords { flags: "@ONLY ESCAPE_QUOTES", ..Keywords::default() }.parse_strictly(options)?;
            (output, Template::from_options(&parsed).fill(interp, input)?)
        }
        (b"TIMESTAMP", [output, options @ ..]) => (output, timestamp(volatile::now()?, options)?),
        (b"RANDOM", [options @ .., output]) if options.len() != 1 && options.len() != 3 => (output, random(options)?),
        (b"JSON", [output, rest @ ..]) => return crate::json::json(interp, output, rest),
        (b"UUID", [output, options @ ..]) => (output, uuid(options)?),
        (_, [output, input]) if let Some(mut hasher) = Hasher::named(mode) => (output, hasher.of(input)),
        _ => return Err(misuse("string", Some(mode), FORMS)),
    };
    interp.set(output, value);
    Ok(())
}

fn position(found: Option<usize>) -> Str {
    found.map_or(Str::from_static("-1"), number)
}

fn regex<'a>(interp: &mut Interpreter, kind: &Str, arguments: &'a [Str]) -> Result<(&'a Str, Str)> {
    let anchors_once = interp.policies().is_new(186);
    let (output, (value, last)) = match (kind.as_bytes(), arguments) {
        (b"QUOTE", [output, _, ..]) => return Ok((output, text::regex_quote(&concat(&arguments[1..])))),
        (b"MATCH", [pattern, output, _, ..]) => {
            let input = concat(&arguments[2..]);
            let found = Regex::new(pattern)?.find(&input);
            (output, found.map_or((Str::EMPTY, None), |found| (input.slice(found.range()), Some((input, found)))))
        }
        (b"MATCHALL", [pattern, output, _, ..]) => {
            (output, text::regex_match_all(&*Regex::new(pattern)?, &concat(&arguments[2..]), anchors_once))
        }
        (b"REPLACE", [pattern, with, output, _, ..]) => {
            (output, Replacement::new(pattern, with, anchors_once)?.apply(&concat(&arguments[3..]))?)
        }
        _ => return Err(misuse("string", Some(&"REGEX".into()), FORMS)),
    };
    interp.clear_matches();
    if let Some((input, found)) = last {
        interp.store_matches(&input, &found);
    }
    Ok((output, value))
}

fn compare(comparison: &Str, left: &Str, right: &Str) -> Result<Str> {
    Ok(truth::digit(match comparison.as_bytes() {
        b"LESS" => left < right,
        b"LESS_EQUAL" => left <= right,
        b"GREATER" => left > right,
        b"GREATER_EQUAL" => left >= right,
        b"EQUAL" => left == right,
        b"NOTEQUAL" => left != right,
        _ => bail!("\"{comparison}\" is not a comparison of strings."),
    }))
}

/// How many times to write `unit` bytes.
fn checked_count(word: &Str, unit: usize) -> Result<usize> {
    match word.parse::<usize>() {
        Some(count) if count.saturating_mul(unit) <= LONGEST_MADE_STRING => Ok(count),
        Some(_) => bail!("The string would be longer than 2 GiB."),
        None => bail!("The count \"{word}\" is not a whole number of zero or more."),
    }
}

pub(crate) fn timestamp(time: std::time::SystemTime, options: &[Str]) -> Result<Str> {
    Ok(match options {
        [] => volatile::timestamp(time, b"", false),
        [zone] if *zone == "UTC" => volatile::timestamp(time, b"", true),
        [format] => volatile::timestamp(time, format, false),
        [format, zone] if *zone == "UTC" => volatile::timestamp(time, format, true),
        _ => bail!("TIMESTAMP takes only a format and then UTC."),
    })
}

fn random(options: &[Str]) -> Result<Str> {
    let value = |keyword: &str| options.windows(2).rfind(|pair| pair[0] == keyword).map(|pair| &pair[1]);
    let length = checked_count(&number(value("LENGTH").map_or(5, |length| leading_number(length))), 1)?;
    if length == 0 {
        bail!("LENGTH must be at least 1.");
    }
    let seed = value("RANDOM_SEED").map(|seed| leading_number(seed) as u64);
    Ok(volatile::random(length, value("ALPHABET").map(Str::as_bytes), seed))
}

fn uuid(options: &[Str]) -> Result<Str> {
    let parsed = Keywords { flags: "UPPER", single: "NAMESPACE NAME TYPE", multi: "" }.parse_strictly(options)?;
    let name = parsed.one("NAME").cloned().unwrap_or_default();
    let uuid = hash::uuid(parsed.required("NAMESPACE")?, &name, parsed.required("TYPE")?)?;
    Ok(if parsed.has("UPPER") { uuid.to_upper() } else { uuid })
}
