//! Conditions, comparisons and escapes.

use kiln_base::Str;
use kiln_cmake_base::{truth, version};

use super::Scope;
use super::evaluation::{Evaluation, Value, flag};
use super::parse::Pieces;
use super::table::Action::{Lazy, Text, Values};
use super::table::{ANY, Operator, row};

pub(super) const ROWS: &[Operator] = &[
    row("0", 1..=ANY, Lazy(|_, _| Ok(Str::EMPTY))),
    row("1", 1..=1, Text(|_, text| Ok(text))),
    row("IF", 3..=3, Lazy(choose)),
    row("AND", 1..=ANY, Lazy(|it, conditions| flag(!any_is(it, conditions, false)?))),
    row("OR", 1..=ANY, Lazy(|it, conditions| flag(any_is(it, conditions, true)?))),
    row("NOT", 1..=1, Lazy(|it, conditions| flag(!it.condition(&conditions[0])?))),
    row("BOOL", 1..=1, Values(|_, values| flag(!truth::is_off(&values[0])))),
    row("EQUAL", 2..=2, Values(|_, values| flag(integer(&values[0])? == integer(&values[1])?))),
    row("STREQUAL", 2..=2, Values(|_, values| flag(values[0] == values[1]))),
    row("STRLESS", 2..=2, Values(|_, values| flag(values[0] < values[1]))),
    row("STRLESS_EQUAL", 2..=2, Values(|_, values| flag(values[0] <= values[1]))),
    row("STRGREATER", 2..=2, Values(|_, values| flag(values[0] > values[1]))),
    row("STRGREATER_EQUAL", 2..=2, Values(|_, values| flag(values[0] >= values[1]))),
    row("VERSION_EQUAL", 2..=2, Values(|_, it| flag(version::compare(&it[0], &it[1]).is_eq()))),
    row("VERSION_LESS", 2..=2, Values(|_, it| flag(version::compare(&it[0], &it[1]).is_lt()))),
    row("VERSION_LESS_EQUAL", 2..=2, Values(|_, it| flag(version::compare(&it[0], &it[1]).is_le()))),
    row("VERSION_GREATER", 2..=2, Values(|_, it| flag(version::compare(&it[0], &it[1]).is_gt()))),
    row("VERSION_GREATER_EQUAL", 2..=2, Values(|_, it| flag(version::compare(&it[0], &it[1]).is_ge()))),
    row("ANGLE-R", 0..=ANY, Values(|_, _| Ok(">".into()))),
    row("COMMA", 0..=ANY, Values(|_, _| Ok(",".into()))),
    row("SEMICOLON", 0..=ANY, Values(|_, _| Ok(";".into()))),
    row("QUOTE", 0..=ANY, Values(|_, _| Ok("\"".into()))),
    row("ARGS", 1..=1, Text(|_, list| Ok(list))),
    row("_0", 0..=0, Values(|it, _| operand(it, 0))),
    row("_1", 0..=0, Values(|it, _| operand(it, 1))),
    row("BUILD_INTERFACE", 1..=1, Text(|_, text| Ok(text))),
    row("BUILD_LOCAL_INTERFACE", 1..=1, Text(|_, text| Ok(text))),
    row("INSTALL_INTERFACE", 1..=ANY, Lazy(|_, _| Ok(Str::EMPTY))),
    row("INSTALL_PREFIX", 0..=0, Values(|_, _| Err("This has a value only in what is installed or exported.".into()))),
    row("OUTPUT_CONFIG", 1..=1, Text(|_, text| Ok(text))),
    row("COMMAND_CONFIG", 1..=1, Text(|_, text| Ok(text))),
    row("GENEX_EVAL", 1..=1, Text(|it, text| it.text(&text))),
    row("TARGET_GENEX_EVAL", 2..=ANY, Lazy(evaluate_for_target)),
];

fn choose(evaluation: &mut Evaluation, arguments: &[Pieces]) -> Value {
    let branch = if evaluation.condition(&arguments[0])? { 1 } else { 2 };
    evaluation.pieces(&arguments[branch])
}

/// Stops at the first condition with the wanted value.
fn any_is(evaluation: &mut Evaluation, conditions: &[Pieces], wanted: bool) -> Value<bool> {
    for condition in conditions {
        for value in evaluation.values(std::slice::from_ref(condition))? {
            if evaluation.condition(&[super::parse::Piece::Text(value)])? == wanted {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A number as C writes it, or binary after `0b`.
fn integer(text: &Str) -> Value<i128> {
    let lower = text.to_lower().to_string();
    let unsigned = lower.trim_start().trim_start_matches(['+', '-']);
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, if unsigned.starts_with('0') { 8 } else { 10 }),
    };
    let size = u64::from_str_radix(digits, radix).map_err(|_| format!("\"{text}\" is not an integer."))?;
    Ok(if lower.contains('-') { -i128::from(size) } else { size.into() })
}

fn operand(evaluation: &Evaluation, index: usize) -> Value {
    let value = evaluation.operands.get(index).cloned();
    value.ok_or_else(|| "This has a value only inside an APPLY, PREDICATE or COMPARATOR that binds it.".into())
}

fn evaluate_for_target(evaluation: &mut Evaluation, arguments: &[Pieces]) -> Value {
    let name = evaluation.pieces(&arguments[0])?;
    let (target, text) = (evaluation.target(&name)?, evaluation.joined(&arguments[1..])?);
    let scope = Scope { directory: target.directory, ..evaluation.scope }.for_target(target.id);
    evaluation.text_in(scope, &text)
}
