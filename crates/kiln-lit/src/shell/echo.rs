//! lit's `echo`, which is used when it is not in a pipeline.

use std::io::Write;

use super::stage::{self, Errors};
use super::syntax::{Redirect, Word};
use super::{Abort, Shell, words};
use crate::launch::Finished;

pub(super) fn echo(shell: &Shell, arguments: &[Word], redirects: &[Redirect]) -> Result<Finished, Abort> {
    let streams = stage::open_streams(redirects, &shell.directory)?;
    if streams.input.is_some() || !matches!(streams.errors, Errors::Captured) {
        return Err(Abort::Refused("of echo's streams, only its output can be redirected".into()));
    }
    let arguments = arguments.iter().map(|word| words::plain("echo", word)).collect::<Result<Vec<_>, _>>()?;
    let (options, texts) = arguments.split_at(arguments.iter().take_while(|text| ["-e", "-n"].contains(text)).count());
    let texts = texts.iter().map(|&text| if options.contains(&"-e") { unescape(text) } else { Ok(text.into()) });
    let text = texts.collect::<Result<Vec<_>, _>>()?.join(" ") + if options.contains(&"-n") { "" } else { "\n" };
    match streams.output {
        Some(mut file) => Ok(file.write_all(text.as_bytes()).map(|()| Finished::default())?),
        None => Ok(Finished { stdout: text.into(), ..Finished::default() }),
    }
}

/// The escapes of a Python string. As in lit, each stands for a character, and so does each byte of the text.
fn unescape(text: &str) -> Result<String, Abort> {
    let malformed = || Abort::Unresolved(format!("echo -e: '{text}' has an unfinished escape"));
    let number =
        |digits: Option<&[u8]>, radix| char::from_u32(u32::from_str_radix(str::from_utf8(digits?).ok()?, radix).ok()?);
    let (mut result, mut rest) = (String::new(), text.as_bytes());
    while !rest.is_empty() {
        let (character, length) = match *rest {
            [b'\\'] => return Err(malformed()),
            [b'\\', b'0'..=b'7', ..] => {
                let digits = rest[1..].iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                (number(rest.get(1..=digits), 8), 1 + digits)
            }
            [b'\\', b'x', ..] => (number(rest.get(2..4), 16), 4),
            [b'\\', b'u', ..] => (number(rest.get(2..6), 16), 6),
            [b'\\', b'U', ..] => (number(rest.get(2..10), 16), 10),
            [b'\\', letter, ..] if let Some(index) = memchr::memchr(letter, br#"\'"abfnrtv"#) => {
                (Some(b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index].into()), 2)
            }
            _ => (Some(rest[0].into()), 1),
        };
        result.push(character.ok_or_else(malformed)?);
        rest = &rest[length..];
    }
    Ok(result)
}
