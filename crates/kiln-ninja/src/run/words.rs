//! Recognising the command lines that are only programs and their arguments, joined by `&&`.

use kiln_base::Str;

/// Words to which dash, bash or BusyBox gives a meaning of its own at the start of a command.
const BUILT_IN: &str = ". alias bg bind break builtin caller case cd chdir command compgen complete compopt continue \
    coproc declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function \
    getopts hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly \
    return select set shift shopt source suspend test then time times trap type typeset ulimit umask unalias \
    unset until wait while";

/// The words of each command, or `None` if anything in the line needs a shell.
pub(super) fn simple_commands(line: &[u8]) -> Option<Vec<Vec<Str>>> {
    let (mut commands, mut rest) = (vec![Vec::new()], line);
    loop {
        match rest {
            [] => break,
            [b' ' | b'\t', tail @ ..] => rest = tail,
            [b'&', b'&', tail @ ..] => {
                commands.push(Vec::new());
                rest = tail;
            }
            [b'#' | b'~' | b'&', ..] => return None,
            _ => commands.last_mut()?.push(take_word(&mut rest)?),
        }
    }
    let needs_shell =
        |name: &Str| name.contains(&b'=') || name.starts_with(b"%") || BUILT_IN.split(' ').any(|word| *name == word);
    if commands.iter().any(|words| words.first().is_none_or(needs_shell)) {
        return None;
    }
    commands.retain(|words| words[0] != ":" && words[0] != "true");
    Some(commands)
}

fn take_word(rest: &mut &[u8]) -> Option<Str> {
    let (mut word, mut quote) = (Vec::new(), None);
    loop {
        let mut length = 1;
        match (quote, *rest) {
            (None, [] | [b' ' | b'\t' | b'&', ..]) => return Some(word.into()),
            (_, [] | [b'\n', ..] | [b'\\', b'\n', ..] | [b'\\']) => return None,
            (None, [mark @ (b'\'' | b'"'), ..]) => quote = Some(*mark),
            (Some(mark), [byte, ..]) if *byte == mark => quote = None,
            (None, [b'\\', byte, ..]) | (Some(b'"'), [b'\\', byte @ (b'"' | b'\\' | b'$' | b'`'), ..]) => {
                word.push(*byte);
                length = 2;
            }
            (None | Some(b'"'), [b'$' | b'`', ..]) => return None,
            (
                None,
                [b'|' | b';' | b'<' | b'>' | b'(' | b')' | b'*' | b'?' | b'[' | b']' | b'{' | b'}' | b'!' | b'~', ..],
            ) => return None,
            (_, [byte, ..]) => word.push(*byte),
        }
        *rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn chains_need_no_shell_but_built_ins_do() {
        let commands = simple_commands(br#": && cc -DA=\"b\" "c d"&&ar && :"#).unwrap();
        assert_eq!(commands, [&["cc", "-DA=\"b\"", "c d"][..], &["ar"]]);
        for line in ["cd a && cc", "A=1 cc", "cc > a", "cc &", "cc &&", "", "echo a", "cc *.c", "cc $A"] {
            assert_eq!(simple_commands(line.as_bytes()), None, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

        #[test]
        fn words_are_those_of_the_shell(arguments in r#"([a=é#~%\t  \\'"]|"a b"|'\$'|\\\$|\\"){0,8}"#) {
            if let Some(commands) = simple_commands(format!("program x {arguments}").as_bytes()) {
                let printed = Command::new("/bin/sh").arg("-c").arg(format!("printf '%s|' x {arguments}")).output().unwrap();
                prop_assert_eq!(Str::from(printed.stdout), kiln_base::cat!(kiln_base::join(&commands[0][1..], "|"), "|"));
            }
        }
    }
}
