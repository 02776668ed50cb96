//! The internal shell's language: words, redirections, pipelines, `&&`, `||` and `;`.

use std::iter::Peekable;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    pub text: String,
    /// Whether it has a `*` or `?` outside quotes.
    pub is_pattern: bool,
}

#[derive(Debug, PartialEq)]
pub(super) struct Redirect {
    /// With its number, as in `2>&`.
    pub operator: String,
    pub target: Word,
}

#[derive(Debug, PartialEq)]
pub(super) struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

/// When a pipeline runs, by the status so far. All three bind equally, from the left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

pub(super) type Sequence = Vec<(When, Vec<Command>)>;

enum Token {
    Word(Word),
    Redirect(String),
    Operator(&'static str),
}

/// Each comes before those that it starts with.
const OPERATORS: [&str; 12] = ["&&", "||", "&>", ">>", ">&", "<<", "<&", "&", "|", ";", "<", ">"];

pub(super) fn parse(line: &str) -> Result<Sequence, String> {
    let mut tokens = tokens(line)?.into_iter().peekable();
    let mut sequence = Sequence::new();
    let (mut when, mut pipeline) = (When::Always, Vec::new());
    while tokens.peek().is_some() {
        pipeline.push(command(&mut tokens)?);
        let next = match tokens.next() {
            Some(Token::Operator("&")) => return Err("the internal shell has no background jobs ('&')".into()),
            Some(Token::Operator(operator)) if tokens.peek().is_none() => {
                return Err(format!("expected a command after '{operator}'"));
            }
            Some(Token::Operator("|")) => continue,
            Some(Token::Operator("&&")) => When::AfterSuccess,
            Some(Token::Operator("||")) => When::AfterFailure,
            _ => When::Always,
        };
        sequence.push((std::mem::replace(&mut when, next), std::mem::take(&mut pipeline)));
    }
    Ok(sequence)
}

fn command(tokens: &mut Peekable<impl Iterator<Item = Token>>) -> Result<Command, String> {
    let mut command = match tokens.next() {
        Some(Token::Word(name)) => Command { words: vec![name], redirects: Vec::new() },
        Some(Token::Operator(operator)) => return Err(format!("expected a command before '{operator}'")),
        _ => return Err("expected a command before its redirections".into()),
    };
    loop {
        match tokens.next_if(|token| !matches!(token, Token::Operator(_))) {
            Some(Token::Word(word)) => command.words.push(word),
            Some(Token::Redirect(operator)) => match tokens.next() {
                Some(Token::Word(target)) => command.redirects.push(Redirect { operator, target }),
                _ => return Err(format!("expected a file after '{operator}'")),
            },
            _ => return Ok(command),
        }
    }
}

fn tokens(line: &str) -> Result<Vec<Token>, String> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() {
        let word = word(&mut rest)?;
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
        let is_number = |word: &Word| !word.text.is_empty() && word.text.bytes().all(|byte| byte.is_ascii_digit());
        let (number, word) = match word {
            Some(word) if rest.starts_with(['<', '>']) && is_number(&word) => (word.text, None),
            word => (String::new(), word),
        };
        tokens.extend(word.map(Token::Word));
        tokens.extend(operator.map(|operator| match operator.contains(['<', '>']) {
            true => Token::Redirect(number + operator),
            false => Token::Operator(operator),
        }));
        rest = rest[operator.map_or(0, str::len)..].trim_start();
    }
    Ok(tokens)
}

fn word(rest: &mut &str) -> Result<Option<Word>, String> {
    let (mut word, length) = (Word { text: String::new(), is_pattern: false }, rest.len());
    let mut characters = rest.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if character.is_whitespace() || "|&;<>".contains(character) => break,
            // As in lit, a backslash that starts a word escapes nothing.
            '\\' if rest.len() < length => word.text.extend(characters.next()),
            '\'' | '"' => loop {
                match characters.next().ok_or_else(|| format!("a quote ({character}) is never closed"))? {
                    inner if inner == character => break,
                    '\\' if character == '"' && characters.as_str().starts_with(['"', '\\', '$']) => {
                        word.text.extend(characters.next());
                    }
                    inner => word.text.push(inner),
                }
            },
            _ => {
                word.is_pattern |= matches!(character, '*' | '?');
                word.text.push(character);
            }
        }
        *rest = characters.as_str();
    }
    Ok((rest.len() < length).then_some(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_words_come_back(words in prop::collection::vec(r#"[a2 '"\\|&;<>*$é]{0,6}"#, 1..5)) {
            let line = kiln_base::shell::command_line(&words);
            let words = words.into_iter().map(|text| Word { text, is_pattern: false }).collect();
            let expected = vec![(When::Always, vec![Command { words, redirects: Vec::new() }])];
            prop_assert_eq!(parse(str::from_utf8(&line).unwrap()), Ok(expected));
        }

        #[test]
        fn no_command_is_empty(line in r#"[a2 '"\\|&;<>*é]{0,12}"#) {
            for (_, pipeline) in parse(&line).unwrap_or_default() {
                prop_assert!(!pipeline.is_empty() && pipeline.iter().all(|command| !command.words.is_empty()));
            }
        }
    }
}
