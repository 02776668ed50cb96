//! Command lines split into words, as `separate_arguments` and `SHELL:` do it.

use kiln_base::Str;

use crate::text::is_space;

/// Both kinds of quotes group, and a backslash escapes any byte, even inside quotes.
pub fn split_unix(line: &[u8]) -> Vec<Str> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = line.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                quote = quote.xor(Some(byte));
                word.get_or_insert_default();
            }
            _ if is_space(byte) && quote.is_none() => words.extend(word.take().map(Str::from)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(Str::from));
    words
}

/// Only double quotes group, and backslashes are special only before one.
pub fn split_windows(line: &[u8]) -> Vec<Str> {
    let (mut words, mut word, mut is_quoted, mut backslashes) = (Vec::new(), None::<Vec<u8>>, false, 0);
    for &byte in line {
        match byte {
            b'"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - usize::div_ceil(backslashes, 2));
                if backslashes % 2 == 1 { word.push(byte) } else { is_quoted = !is_quoted }
            }
            _ if is_space(byte) && !is_quoted => words.extend(word.take().map(Str::from)),
            _ => word.get_or_insert_default().push(byte),
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word.map(Str::from));
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn undoes_shell_quoting(words in prop::collection::vec("[a '\"$;]{0,6}", 0..5)) {
            prop_assert_eq!(split_unix(&kiln_base::shell::command_line(&words)), words);
        }
    }
}
