//! `count N`: succeeds if standard input has exactly N lines.

use crate::{Failure, Invocation};

const USAGE: &str = "Usage: count N\n\nSucceeds if standard input has exactly N lines.\n";

pub fn count(invocation: Invocation) -> u8 {
    invocation.run("count", |invocation| {
        let expected = match invocation.arguments {
            [flag] if flag == "--help" => return invocation.print(USAGE),
            [number] => number.to_str().and_then(|number| number.trim_start().parse::<i128>().ok()),
            _ => None,
        };
        let expected = expected.ok_or_else(|| Failure(2, "give one number: how many lines to expect".into()))?;
        let input = invocation.read("-".as_ref()).map_err(|error| Failure(3, error.to_string()))?;
        match memchr::memchr_iter(b'\n', &input).count() {
            lines if lines as i128 == expected => Ok(0),
            lines => Err(Failure(1, format!("the input's line count is {lines}, not {expected}"))),
        }
    })
}
