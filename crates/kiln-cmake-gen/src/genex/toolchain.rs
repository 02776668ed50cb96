//! Expressions on the configuration, the platform and the compilers.

use kiln_base::{Str, cat};
use kiln_cmake_base::{list, version};

use super::evaluation::{Evaluation, Value, flag};
use super::table::Action::Values;
use super::table::{ANY, Operator, family, row};

pub(super) const ROWS: &[Operator] = &[
    row("CONFIG", 0..=ANY, Values(configuration)),
    row("CONFIGURATION", 0..=0, Values(configuration)),
    row("PLATFORM_ID", 0..=ANY, Values(|it, wanted| value_or_test(it.variable("CMAKE_SYSTEM_NAME")?, wanted))),
    row("COMPILE_LANGUAGE", 0..=ANY, Values(|it, wanted| value_or_test(&compile_language(it)?, wanted))),
    row("COMPILE_LANG_AND_ID", 2..=ANY, Values(|it, wanted| language_and_id(it, &compile_language(it)?, wanted))),
    row("COMPILE_FEATURES", 1..=ANY, Values(has_features)),
];

pub(super) fn families() -> Vec<Operator> {
    let languages = ["C", "CXX", "CUDA", "OBJC", "OBJCXX", "Fortran", "HIP", "ISPC", "SYCL"];
    let names =
        ["_COMPILER_ID", "_COMPILER_FRONTEND_VARIANT", "_COMPILER_LINKER_ID", "_COMPILER_LINKER_FRONTEND_VARIANT"];
    let mut rows = family(&languages, &names, 0..=ANY, |it, language, name, wanted| {
        value_or_test(it.variable(cat!("CMAKE_", language, name))?, wanted)
    });
    rows.extend(family(&languages, &["_COMPILER_VERSION"], 0..=1, |it, language, name, wanted| {
        let found = it.variable(cat!("CMAKE_", language, name))?;
        wanted.first().map_or(Ok(found.clone()), |wanted| flag(version::compare(found, wanted).is_eq()))
    }));
    rows
}

/// The value itself, or with arguments whether it is one of them.
pub(super) fn value_or_test(value: &Str, wanted: &[Str]) -> Value {
    if wanted.is_empty() { Ok(value.clone()) } else { flag(wanted.contains(value)) }
}

pub(super) fn language_and_id(evaluation: &Evaluation, language: &Str, wanted: &[Str]) -> Value {
    flag(
        *language == wanted[0]
            && wanted[1..].contains(evaluation.variable(cat!("CMAKE_", language, "_COMPILER_ID"))?),
    )
}

fn compile_language(evaluation: &Evaluation) -> Value {
    evaluation.varies()?;
    Ok(evaluation.scope.language.cloned().unwrap_or_default())
}

fn configuration(evaluation: &mut Evaluation, wanted: &[Str]) -> Value {
    let (generator, scope) = (evaluation.scope.generator, evaluation.scope);
    if !generator.has_one_configuration {
        evaluation.varies()?;
    }
    let current = generator.configuration(scope.directory);
    let Some(first) = wanted.first() else { return Ok(current.clone()) };
    if !first.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(format!("\"{first}\" cannot be the name of a configuration.").into());
    }
    let is_wanted = |name: &[u8]| wanted.iter().any(|it| it.eq_ignore_ascii_case(name));
    let imported = scope.owner.map(|id| generator.view(id)).filter(|owner| owner.is_imported);
    let Some((owner, suffix)) = imported.and_then(|it| Some((it, it.imported_suffix()?))) else {
        return flag(is_wanted(current));
    };
    if evaluation.is_new(199) {
        return flag(is_wanted(current) || suffix.strip_prefix(b"_").is_some_and(is_wanted));
    }
    let mapped = owner.property(cat!("MAP_IMPORTED_CONFIG_", current.to_upper()));
    flag(is_wanted(current) || mapped.is_some_and(|mapped| list::items(mapped).any(|it| is_wanted(&it))))
}

fn has_features(evaluation: &mut Evaluation, features: &[Str]) -> Value {
    let consumer = evaluation.consumer()?;
    let is_choosing_libraries = matches!(evaluation.scope.purpose, super::Purpose::Libraries(..));
    for feature in features {
        if !consumer.has_feature(feature, is_choosing_libraries)? {
            return flag(false);
        }
    }
    flag(true)
}
