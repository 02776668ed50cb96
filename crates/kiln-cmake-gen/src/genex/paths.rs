//! Expressions on paths.

use kiln_base::{Str, path};
use kiln_cmake_base::{list, pure_path};

use super::evaluation::{Evaluation, Value, flag};
use super::table::Action::Values;
use super::table::{ANY, Operator, row};

pub(super) const ROWS: &[Operator] = &[
    row("PATH", 2..=ANY, Values(operate)),
    row("PATH_EQUAL", 2..=2, Values(|_, it| flag(pure_path::parts(&it[0]) == pure_path::parts(&it[1])))),
    row("SHELL_PATH", 1..=1, Values(shell_path)),
];

fn shell_path(_: &mut Evaluation, values: &[Str]) -> Value {
    if values[0].is_empty() || !list::items(&values[0]).all(|it| path::is_absolute(&it)) {
        return Err(format!("\"{}\" is not a list of absolute paths.", values[0]).into());
    }
    Ok(kiln_base::join(list::items(&values[0]), ":"))
}

fn operate(evaluation: &mut Evaluation, values: &[Str]) -> Value {
    let operation = &values[0];
    let unknown = || format!("PATH has no operation {operation} that takes these arguments.");
    let option = match &**operation {
        b"GET_EXTENSION" | b"GET_STEM" | b"REMOVE_EXTENSION" | b"REPLACE_EXTENSION" => Some("LAST_ONLY"),
        b"IS_PREFIX" | b"CMAKE_PATH" | b"NATIVE_PATH" | b"ABSOLUTE_PATH" => Some("NORMALIZE"),
        _ => None,
    };
    let has_option = option.is_some_and(|option| values[1] == option);
    let (paths, arguments) = values[1 + usize::from(has_option)..].split_first().ok_or_else(unknown)?;
    let normal = |path: Str| if has_option { pure_path::normal(&path) } else { path };
    let each = |change: &dyn Fn(&[u8]) -> Str| Ok(list::join(list::items(paths).map(|path| change(&path))));
    match (&**operation, arguments) {
        ([b'H', b'A', b'S', b'_', name @ ..], []) => {
            flag(!pure_path::component(paths, name, false).ok_or_else(unknown)?.is_empty())
        }
        ([b'G', b'E', b'T', b'_', name @ ..], []) if pure_path::component(b"", name, false).is_some() => {
            each(&|path| pure_path::component(path, name, has_option).unwrap_or_default().into())
        }
        (b"IS_ABSOLUTE", []) => flag(path::is_absolute(paths)),
        (b"IS_RELATIVE", []) => flag(!path::is_absolute(paths)),
        (b"IS_PREFIX", [_]) if paths.is_empty() => flag(!evaluation.is_new(223)),
        (b"IS_PREFIX", [whole]) => flag(pure_path::is_prefix(&normal(paths.clone()), &normal(whole.clone()))),
        (b"CMAKE_PATH", []) => each(&|path| normal(pure_path::generic(path))),
        (b"NATIVE_PATH", []) => each(&|path| normal(path.into())),
        (b"APPEND", _) => each(&|path| arguments.iter().fold(path.into(), |path, tail| pure_path::append(&path, tail))),
        (b"REMOVE_FILENAME", []) => each(&|path| pure_path::remove_file_name(path).into()),
        (b"REPLACE_FILENAME", [new]) => each(&|path| pure_path::replace_file_name(path, new)),
        (b"REMOVE_EXTENSION", []) => each(&|path| pure_path::remove_extension(path, has_option).into()),
        (b"REPLACE_EXTENSION", [new]) => each(&|path| pure_path::replace_extension(path, new, has_option)),
        (b"NORMAL_PATH", []) => each(&pure_path::normal),
        (b"RELATIVE_PATH", [base]) => each(&|path| pure_path::relative(path, base)),
        (b"ABSOLUTE_PATH", [base]) => each(&|path| normal(pure_path::append(base, path))),
        _ => Err(unknown().into()),
    }
}
