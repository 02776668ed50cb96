//! Properties of the parser and formatter, on generated files.

use proptest::prelude::*;

use crate::lexer::{Lexer, Token};
use crate::{Source, Span, format, parse};

/// `~` marks a gap between tokens.
fn expression() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        "v[a-z]{0,30}",
        r#""[a-z/:]{0,50}""#,
        Just(r#""$a ${b.c} \" #""#.into()),
        "[1-9]",
        Just("a~.~b".into())
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        let several = || prop::collection::vec(inner.clone(), 0..3).prop_map(|items| items.join("~,~"));
        prop_oneof![
            several().prop_map(|items| format!("[~{items}~]")),
            several().prop_map(|items| format!("f~(~{items}~)")),
            (inner.clone(), r"\+|-|==|<|&&|\|\|", inner.clone())
                .prop_map(|(left, operator, right)| format!("(~{left}~{operator}~{right}~)")),
            inner.clone().prop_map(|operand| format!("!~{operand}")),
            inner.clone().prop_map(|index| format!("a~[~{index}~]")),
            inner.prop_map(|value| format!("{{~a~=~{value}~}}")),
        ]
    })
}

/// A valid file, with blanks or comments in every gap.
fn file() -> impl Strategy<Value = String> {
    let statement = (0..4, expression()).prop_map(|(form, value)| match form {
        0 => format!("a~=~{value}~"),
        1 => format!("deps~+=~[~{value}~,~\"b\"~,~\"a\"~]~"),
        2 => format!("if~(~{value}~)~{{~}}~else~{{~import~(~\"b\"~)~import~(~\"a\"~)~}}~"),
        _ => format!("t~(~{value}~)~{{~}}~"),
    });
    let gap = prop_oneof![12 => Just(" "), 2 => Just("\n"), 1 => Just("\n\n"), 1 => Just(" # c\n"), 1 => Just("\n# c\n"), 1 => Just("\n# c\n\n")];
    (prop::collection::vec(statement, 0..4), prop::collection::vec(gap, 64)).prop_map(|(statements, gaps)| {
        statements.concat().split('~').zip(gaps.iter().cycle()).flat_map(|(token, gap)| [token, gap]).collect()
    })
}

/// The sorted tokens, without the commas and parentheses that formatting adds or drops, and the number of comments.
fn content(text: &[u8]) -> (Vec<&'static [u8]>, usize) {
    let mut lexer = Lexer::new(Span::new(Source::new("", "", text.to_vec()), 0..text.len()));
    lexer.comments = Some(Vec::new());
    let tokens = std::iter::from_fn(|| Some(lexer.next().unwrap()).filter(|(token, _)| *token != Token::End));
    let mut tokens: Vec<_> =
        tokens.map(|(_, span)| span.text()).filter(|text| !matches!(*text, b"," | b"(" | b")")).collect();
    tokens.sort();
    (tokens, lexer.comments.unwrap().iter().filter(|comment| comment.text().contains(&b'c')).count())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_bytes_give_a_tree_or_an_error_that_can_be_shown(text in r#"[a1"$\\{}\[\]().,=+!#é\n -]{0,40}"#) {
        if let Err(error) = parse(Source::new("file", "", text.into_bytes())) {
            prop_assert!(error.to_string().starts_with("ERROR at file:"));
        }
    }

    #[test]
    fn formatting_keeps_every_token_and_comment(text in file()) {
        let formatted = format(Source::new("", "", text.clone().into_bytes())).unwrap();
        prop_assert_eq!(content(&formatted), content(text.as_bytes()));
        prop_assert!(parse(Source::new("", "", formatted)).is_ok());
    }
}

#[test]
fn formatting_keeps_the_parentheses_that_matter() {
    let text = "a = (b - (c + d)) - e == (f == g) && !(h || i)\n";
    assert_eq!(format(Source::new("", "", text.into())).unwrap(), b"a = b - (c + d) - e == (f == g) && !(h || i)\n");
}
