//! Expressions on linking.

use kiln_base::{Str, cat};
use kiln_cmake_base::list;

use super::evaluation::{Evaluation, Value};
use super::parse::Pieces;
use super::table::Action::{Lazy, Text, Values};
use super::table::{ANY, Operator, row};
use super::{Purpose, toolchain};
use crate::resolve::{Pass, Usage};

pub(super) const ROWS: &[Operator] = &[
    row("LINK_ONLY", 1..=ANY, Lazy(|it, arguments| only_for(it, Usage::Link, arguments))),
    row("COMPILE_ONLY", 1..=ANY, Lazy(|it, arguments| only_for(it, Usage::Compile, arguments))),
    row("LINK_LANGUAGE", 0..=ANY, Values(|it, wanted| toolchain::value_or_test(&link_language(it)?, wanted))),
    row("LINK_LANG_AND_ID", 2..=ANY, Values(link_language_and_id)),
    row("LINK_LIBRARY", 1..=ANY, Values(|it, values| with_feature(it, LIBRARY, values))),
    row("LINK_GROUP", 1..=ANY, Values(|it, values| with_feature(it, GROUP, values))),
    row("HOST_LINK", 1..=1, Text(|it, options| require_link_options(it).map(|()| options))),
    row("DEVICE_LINK", 1..=1, Text(|it, _| require_link_options(it).map(|()| Str::EMPTY))),
];

const LIBRARY: &str = "LINK_LIBRARY:";
const GROUP: &str = "LINK_GROUP:";

/// What `LINK_LIBRARY` and `LINK_GROUP` put around their items.
pub(crate) enum Marker<'a> {
    Feature(&'a [u8]),
    FeatureEnd,
    Group(&'a [u8]),
    GroupEnd,
}

impl Marker<'_> {
    pub(crate) fn parse(item: &[u8]) -> Option<Marker<'_>> {
        let inside = item.strip_prefix(b"<")?.strip_suffix(b">")?;
        let (is_end, inside) = inside.strip_prefix(b"/").map_or((false, inside), |rest| (true, rest));
        match inside.strip_prefix(LIBRARY.as_bytes()) {
            Some(feature) => Some(if is_end { Marker::FeatureEnd } else { Marker::Feature(feature) }),
            None => inside
                .strip_prefix(GROUP.as_bytes())
                .map(|it| if is_end { Marker::GroupEnd } else { Marker::Group(it) }),
        }
    }
}

fn usage(evaluation: &Evaluation) -> Value<Usage> {
    match evaluation.scope.purpose {
        Purpose::Libraries(usage, _) => Ok(usage),
        _ => Err("This has a meaning only in a list of libraries to link.".into()),
    }
}

fn require_link_options(evaluation: &Evaluation) -> Value<()> {
    if evaluation.scope.purpose == Purpose::Linking {
        Ok(())
    } else {
        Err("This has a meaning only in link options.".into())
    }
}

fn only_for(evaluation: &mut Evaluation, wanted: Usage, arguments: &[Pieces]) -> Value {
    if usage(evaluation)? == wanted { evaluation.joined(arguments) } else { Ok(Str::EMPTY) }
}

fn link_language(evaluation: &mut Evaluation) -> Value {
    let consumer = evaluation.consumer()?;
    evaluation.outcome.asks_link_language = true;
    match evaluation.scope.purpose {
        Purpose::General => {
            Err("This has a meaning only in link libraries, options, directories and dependencies.".into())
        }
        Purpose::Libraries(_, Pass::Early) => Ok(Str::EMPTY),
        _ => Ok(consumer.link_language().clone()),
    }
}

fn link_language_and_id(evaluation: &mut Evaluation, wanted: &[Str]) -> Value {
    let language = link_language(evaluation)?;
    toolchain::language_and_id(evaluation, &language, wanted)
}

fn with_feature(evaluation: &mut Evaluation, kind: &str, values: &[Str]) -> Value {
    usage(evaluation)?;
    let mut items = values.iter().flat_map(list::split);
    let feature = items.next().ok_or("The name of a feature must come first.")?;
    if !feature.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(format!("\"{feature}\" cannot be the name of a feature.").into());
    }
    let mut kept = vec![cat!("<", kind, feature, ">")];
    for item in items {
        match Marker::parse(&item) {
            Some(Marker::Group(_)) => return Err("LINK_GROUP cannot stand inside this.".into()),
            Some(Marker::Feature(inner)) if kind == LIBRARY && feature != inner => {
                return Err("LINK_LIBRARY cannot hold another with a different feature.".into());
            }
            Some(_) if kind == LIBRARY => {}
            _ => kept.push(item),
        }
    }
    kept.push(cat!("</", kind, feature, ">"));
    Ok(if kept.len() == 2 { Str::EMPTY } else { list::join(kept) })
}
