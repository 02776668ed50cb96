//! Names against patterns with `*`, `?` and `[...]`.

use bstr::ByteSlice;

/// Whether `name` fits `pattern`. A wildcard matches any byte, even a slash or a leading dot.
pub fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    // What follows the latest star, and the part of the name that the star has not taken.
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        match (pattern, name) {
            ([b'*', rest @ ..], _) => (pattern, retry) = (rest, Some((rest, name))),
            ([], []) => return true,
            (_, [byte, tail @ ..]) if let Some(rest) = match_one(pattern, *byte) => (pattern, name) = (rest, tail),
            _ => match retry {
                Some((rest, [_, tail @ ..])) => (pattern, name, retry) = (rest, tail, Some((rest, tail))),
                _ => return false,
            },
        }
    }
}

/// The rest of the pattern, if its first element matches `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (&first, rest) = pattern.split_first()?;
    let is_negated = matches!(rest, [b'!' | b'^', ..]);
    let body = &rest[usize::from(is_negated)..];
    let Some(end) = body.get(1..).filter(|_| first == b'[').and_then(|tail| tail.find_byte(b']')) else {
        return (first == b'?' || first == byte).then_some(rest);
    };
    let (mut class, mut is_inside) = (&body[..=end], false);
    while let [low, b'-', high, tail @ ..] | [low @ high, tail @ ..] = class {
        is_inside |= (*low..=*high).contains(&byte);
        class = tail;
    }
    (is_inside != is_negated).then_some(&body[end + 2..])
}
