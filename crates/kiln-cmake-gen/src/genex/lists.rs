//! Expressions on lists.

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::list;
use kiln_cmake_base::list_ops::{self, Sort, Transform};
use kiln_cmake_base::regex::Regex;

use super::evaluation::{Evaluation, Value, flag};
use super::parse::Pieces;
use super::table::Action::{Lazy, Values};
use super::table::{ANY, Operator, row};

pub(super) const ROWS: &[Operator] = &[
    row("IN_LIST", 2..=2, Values(in_list)),
    row("JOIN", 2..=ANY, Values(|_, it| Ok(kiln_base::join(list::items(&it[0]), kiln_base::join(&it[1..], ","))))),
    row("REMOVE_DUPLICATES", 1..=1, Values(|it, values| operate(it, b"REMOVE_DUPLICATES", values, &[]))),
    row("FILTER", 3..=3, Values(|it, values| operate(it, b"FILTER", values, &[]))),
    row("LIST", 2..=ANY, Lazy(list)),
];

fn in_list(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let keeps_empty = evaluation.is_new(85);
    let is_listed = list::contains(&values[1], &values[0]) || values[0] == values[1];
    flag(is_listed && (keeps_empty || !values[0].is_empty()))
}

fn list(evaluation: &mut Evaluation, arguments: &[Pieces]) -> Value {
    let operation = evaluation.pieces(&arguments[0])?;
    let takes_bodies = matches!(&*operation, b"FILTER" | b"TRANSFORM" | b"SORT");
    // A body is evaluated once per item, so among the values its place in `bodies` stands for it.
    let (mut values, mut bodies) = (Vec::<Str>::new(), Vec::new());
    for argument in &arguments[1..] {
        if takes_bodies
            && matches!(&values[..], [_, .., last] if matches!(&**last, b"APPLY" | b"PREDICATE" | b"COMPARATOR"))
        {
            values.push(Str::display(bodies.len()));
            bodies.push(argument);
        } else {
            values.extend(evaluation.values(std::slice::from_ref(argument))?);
        }
    }
    operate(evaluation, &operation, &values, &bodies)
}

fn operate(evaluation: &mut Evaluation, operation: &[u8], values: &[Str], bodies: &[&Pieces]) -> Value {
    let (whole, arguments) = values.split_first().ok_or("The list is missing.")?;
    let mut items: Vec<Str> = list::split_all(whole).collect();
    let spread = || arguments.iter().flat_map(list::split).collect::<Vec<_>>();
    let body = |place: &Str| place.parse().and_then(|place: usize| bodies.get(place)).ok_or("A body is missing.");
    match (operation, arguments) {
        (b"LENGTH", []) => return Ok(Str::display(items.len())),
        (b"FIND", [item]) => return Ok(items.iter().position(|it| it == item).map_or("-1".into(), Str::display)),
        (b"JOIN", [glue]) => return Ok(kiln_base::join(items, glue)),
        (b"GET", [_, ..]) => items = list_ops::get(&items, &spread())?,
        (b"SUBLIST", [_, _]) if items.is_empty() => {}
        (b"SUBLIST", [begin, length]) => items = list_ops::sublist(&items, begin, length)?.to_vec(),
        (b"APPEND", [_, ..]) => items.extend_from_slice(arguments),
        (b"PREPEND", [_, ..]) => drop(items.splice(..0, arguments.iter().cloned())),
        (b"INSERT", [index, new @ ..]) if !new.is_empty() => list_ops::insert(&mut items, index, new.iter().cloned())?,
        (b"POP_BACK", []) => drop(items.pop()),
        (b"POP_FRONT", []) => drop(items.drain(..items.len().min(1))),
        (b"REMOVE_ITEM", [_, ..]) => {
            let unwanted: Vec<Str> = arguments
                .iter()
                .flat_map(|it| list::split_all(it).chain(it.is_empty().then_some(Str::EMPTY)))
                .collect();
            list_ops::remove_items(&mut items, &unwanted);
        }
        (b"REMOVE_AT", [_, ..]) => list_ops::remove_at(&mut items, &spread())?,
        (b"REMOVE_DUPLICATES", []) => list_ops::remove_duplicates(&mut items),
        (b"REVERSE", []) => items.reverse(),
        (b"FILTER", [mode, test @ ..]) if matches!(&**mode, b"INCLUDE" | b"EXCLUDE") => {
            for item in std::mem::take(&mut items) {
                let passes = match test {
                    [pattern] => Regex::new(pattern)?.is_match(&item),
                    [kind, pattern] if *kind == "REGEX" => Regex::new(pattern)?.is_match(&item),
                    [kind, place] if *kind == "PREDICATE" => {
                        let body = body(place)?;
                        evaluation.bound(vec![item.clone()], |it| it.condition(body))?
                    }
                    _ => return Err("FILTER takes a regular expression, or PREDICATE and a body.".into()),
                };
                items.extend((passes == (*mode == "INCLUDE")).then_some(item));
            }
        }
        (b"TRANSFORM", _) => {
            let selector = arguments.iter().position(|it| *it == "AT").map_or(arguments.len(), |at| at + 1);
            let indices = arguments[selector..].iter().flat_map(list::split);
            let words: Vec<Str> = arguments[..selector].iter().cloned().chain(indices).collect();
            let (transform, []) = Transform::parse(&words, evaluation.is_new(186))? else {
                return Err("TRANSFORM has arguments after its action and selector.".into());
            };
            if !items.is_empty() {
                transform.apply(&mut items, &mut |place, item| {
                    let body = body(place)?;
                    evaluation.bound(vec![item.clone()], |it| it.pieces(body))
                })?;
            }
        }
        (b"SORT", _) => {
            let (mut options, mut rest) = (Vec::new(), arguments.iter());
            while let Some(option) = rest.next() {
                options.push(option.split_once_str(":").unwrap_or_else(|| (option, rest.next().map_or(&[], |it| it))));
            }
            let sort = Sort::parse(options)?;
            match &sort.comparator {
                Some(place) => items = sort_by_body(evaluation, items, &sort, body(place)?)?,
                None => sort.apply(&mut items),
            }
        }
        _ => return Err(format!("LIST has no operation {} that takes these arguments.", operation.as_bstr()).into()),
    }
    Ok(list::join_slice(&items))
}

/// A binary insertion sort, since the standard one may panic on a comparison that contradicts itself.
fn sort_by_body(evaluation: &mut Evaluation, items: Vec<Str>, sort: &Sort, body: &Pieces) -> Value<Vec<Str>> {
    let (mut sorted, mut fault) = (Vec::<Str>::with_capacity(items.len()), None);
    let key = |item: &Str| if sort.ignores_case { item.to_lower() } else { item.clone() };
    for item in items {
        let place = sorted.partition_point(|other| {
            let operands = if sort.is_descending { vec![key(other), key(&item)] } else { vec![key(&item), key(other)] };
            !evaluation.bound(operands, |it| it.condition(body)).map_err(|it| fault = Some(it)).unwrap_or(false)
        });
        sorted.insert(place, item);
    }
    fault.map_or(Ok(sorted), Err)
}
