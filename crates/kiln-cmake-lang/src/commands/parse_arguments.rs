//! `cmake_parse_arguments`.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::{list, truth};

use crate::{Interpreter, Result, abort, name, usage};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arity {
    Flag,
    Single,
    Multi,
}

struct Keyword {
    name: Str,
    arity: Arity,
    is_present: bool,
    lacks_value: bool,
    values: Vec<Str>,
}

pub(super) fn cmake_parse_arguments(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let count = |name| interp.get(name).and_then(Str::parse::<usize>);
    let (skipped, prefix, groups) = match arguments {
        [mode, skipped, prefix, groups @ ..] if *mode == "PARSE_ARGV" && groups.len() == 3 => {
            let Some(skipped) = skipped.parse() else { abort!("PARSE_ARGV needs a count, not \"{skipped}\".") };
            (Some(skipped), prefix, groups)
        }
        [mode, prefix, groups @ ..] if *mode == "PARSE_ARGN" && groups.len() == 3 => {
            let named = count(name!("ARGC")).unwrap_or(0).saturating_sub(count(name!("ARGNC")).unwrap_or(0));
            (Some(named), prefix, groups)
        }
        [prefix, groups @ ..] if groups.len() >= 3 && *prefix != "PARSE_ARGV" && *prefix != "PARSE_ARGN" => {
            (None, prefix, groups)
        }
        _ => {
            let form = "cmake_parse_arguments([PARSE_ARGV <n>] <prefix> <options> <one-value> <multi-value> ...)";
            return Err(if arguments.len() < 4 { usage(form) } else { usage(form).fatal() });
        }
    };
    let words: Vec<Str> = match (skipped, count(name!("ARGC"))) {
        (None, _) => groups[3..].iter().flat_map(list::split).collect(),
        (Some(skipped), Some(total)) => {
            let words: Option<_> =
                (skipped..total).map(|index| interp.get(interp.argument_name(index)).cloned()).collect();
            let Some(words) = words else { abort!("ARGC is {total}, but not every ARGV<n> below that is set.") };
            words
        }
        (Some(_), None) => abort!("{} works only inside a function.", arguments[0]),
    };
    let mut keywords = declare(interp, groups);
    let unparsed = distribute(&mut keywords, words);

    let join = |values: &[Str]| match skipped {
        _ if values.is_empty() => None,
        Some(_) => Some(list::join(values.iter().map(|value| value.replace(";", "\\;")))),
        None => Some(list::join_slice(values)),
    };
    for keyword in &mut keywords {
        let value = match keyword.arity {
            Arity::Flag => Some(truth::word(keyword.is_present)),
            Arity::Multi => join(&keyword.values),
            Arity::Single => keyword.values.pop().filter(|value| !value.is_empty()).or_else(|| {
                let consequence =
                    format_args!("an empty or missing value after {} leaves its variable unset.", keyword.name);
                (keyword.is_present && skipped.is_some() && interp.policy_or_warn(174, consequence))
                    .then_some(Str::EMPTY)
            }),
        };
        interp.assign(cat!(prefix, "_", keyword.name), value);
    }
    interp.assign(cat!(prefix, "_UNPARSED_ARGUMENTS"), join(&unparsed));
    let mut lacking: Vec<Str> = keywords.into_iter().filter(|it| it.lacks_value).map(|it| it.name).collect();
    lacking.sort();
    interp.assign(cat!(prefix, "_KEYWORDS_MISSING_VALUES"), join(&lacking));
    Ok(())
}

fn declare(interp: &Interpreter, groups: &[Str]) -> Vec<Keyword> {
    let mut keywords: Vec<Keyword> = Vec::with_capacity(32);
    for (group, arity) in groups.iter().zip([Arity::Flag, Arity::Single, Arity::Multi]) {
        for name in list::split(group) {
            if keywords.iter().any(|keyword| keyword.name == name) {
                interp.warn(format!("The keyword \"{name}\" is declared more than once."));
            } else {
                keywords.push(Keyword { name, arity, is_present: false, lacks_value: false, values: Vec::new() });
            }
        }
    }
    keywords
}

/// Gives each keyword its values, and returns the words that none took.
fn distribute(keywords: &mut [Keyword], words: Vec<Str>) -> Vec<Str> {
    let (mut unparsed, mut taking, mut waiting) = (Vec::new(), None::<usize>, None::<usize>);
    for word in words {
        if let Some(index) = keywords.iter().position(|keyword| keyword.name == word) {
            waiting.inspect(|&waiting| keywords[waiting].lacks_value = true);
            keywords[index].is_present = true;
            taking = (keywords[index].arity != Arity::Flag).then_some(index);
            waiting = taking;
        } else if let Some(index) = taking {
            keywords[index].values.push(word);
            taking = taking.filter(|_| keywords[index].arity == Arity::Multi);
            waiting = None;
        } else {
            unparsed.push(word);
        }
    }
    waiting.inspect(|&waiting| keywords[waiting].lacks_value = true);
    unparsed
}
