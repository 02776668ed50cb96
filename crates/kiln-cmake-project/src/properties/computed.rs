//! Properties that are worked out when asked for.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{list, truth};
use kiln_cmake_lang::{Interpreter, Mode};
use kiln_cmake_model::{DirectoryId, TargetId};

use crate::ProjectAccess;

/// The compile features of each language, and of each standard that brought some.
const FEATURES: [(&str, &str, &str); 10] = [
    ("C", "", "std_90 std_99 std_11 std_17 std_23"),
    ("C", "90", "function_prototypes"),
    ("C", "99", "restrict variadic_macros"),
    ("C", "11", "static_assert"),
    ("CXX", "", "std_98 std_11 std_14 std_17 std_20 std_23 std_26"),
    ("CXX", "98", "template_template_parameters"),
    (
        "CXX",
        "11",
        "alias_templates alignas alignof attributes auto_type constexpr decltype decltype_incomplete_return_types
         default_function_template_args defaulted_functions defaulted_move_initializers delegating_constructors
         deleted_functions enum_forward_declarations explicit_conversions extended_friend_declarations extern_templates
         final func_identifier generalized_initializers inheriting_constructors inline_namespaces lambdas
         local_type_template_args long_long_type noexcept nonstatic_member_init nullptr override range_for
         raw_string_literals reference_qualified_functions right_angle_brackets rvalue_references sizeof_member
         static_assert strong_enums thread_local trailing_return_types unicode_literals uniform_initialization
         unrestricted_unions user_literals variadic_macros variadic_templates",
    ),
    (
        "CXX",
        "14",
        "aggregate_default_initializers attribute_deprecated binary_literals contextual_conversions decltype_auto
         digit_separators generic_lambdas lambda_init_captures relaxed_constexpr return_type_deduction
         variable_templates",
    ),
    ("CUDA", "", "std_03 std_11 std_14 std_17 std_20 std_23 std_26"),
    ("HIP", "", "std_98 std_11 std_14 std_17 std_20 std_23 std_26"),
];

/// The compile features of a language such as `CXX`, or of one standard such as `CXX14`.
pub(crate) fn known_features(subject: &Str) -> impl Iterator<Item = Str> {
    let rows =
        FEATURES.iter().filter(move |(language, level, _)| subject == language || *subject == cat!(language, level));
    rows.flat_map(|(language, _, names)| {
        names.split_ascii_whitespace().map(move |name| cat!(language.to_lowercase(), "_", name))
    })
}

fn sorted<T: AsRef<[u8]> + Ord>(names: impl Iterator<Item = T>) -> Str {
    let mut names: Vec<T> = names.collect();
    names.sort_unstable();
    list::join(names)
}

fn cache_names(interp: &Interpreter) -> impl Iterator<Item = &'static [u8]> {
    interp.cache.iter().map(|(name, _)| name)
}

pub(super) fn global(interp: &Interpreter, name: &[u8]) -> Option<Str> {
    Some(match name {
        b"CACHE_VARIABLES" => sorted(cache_names(interp)),
        b"COMPONENTS" => {
            let components = interp.model().install_needs.iter().map(|need| &need.component);
            list::join(components.collect::<std::collections::BTreeSet<_>>())
        }
        b"COMMANDS" => sorted(interp.command_names()),
        b"ENABLED_LANGUAGES" => {
            match interp.model().languages.is_empty() && interp.get("CMAKE_SYSTEM_LOADED").is_some() {
                true => "NONE".into(),
                false => sorted(interp.model().languages.keys()),
            }
        }
        b"IN_TRY_COMPILE" => truth::digit(interp.model().is_try_compile),
        b"GENERATOR_IS_MULTI_CONFIG" => truth::digit(false),
        b"CMAKE_ROLE" => if interp.mode == Mode::Script { "SCRIPT" } else { "PROJECT" }.into(),
        _ => list::join(known_features(&name.strip_prefix(b"CMAKE_")?.strip_suffix(b"_KNOWN_FEATURES")?.into())),
    })
}

pub(super) fn directory(interp: &Interpreter, id: DirectoryId, name: &[u8]) -> Option<Str> {
    let (model, directory) = (interp.model(), &interp.model().directories[id]);
    let names = |targets: &[TargetId]| list::join(targets.iter().map(|&id| &model.targets[id].name));
    Some(match name {
        b"SOURCE_DIR" => directory.source_dir.clone(),
        b"BINARY_DIR" => directory.binary_dir.clone(),
        b"PARENT_DIRECTORY" => directory.parent.map(|id| model.directories[id].source_dir.clone()).unwrap_or_default(),
        b"SUBDIRECTORIES" => list::join(directory.children.iter().map(|&id| &model.directories[id].source_dir)),
        b"BUILDSYSTEM_TARGETS" => names(&directory.targets),
        b"IMPORTED_TARGETS" => names(&directory.imported_targets),
        b"TESTS" => list::join(directory.tests.keys()),
        b"CACHE_VARIABLES" => sorted(cache_names(interp)),
        b"LISTFILE_STACK" => list::join(interp.file_stack()),
        b"MACROS" if !interp.policies().is_new(217) => sorted(interp.macro_names()),
        b"VARIABLES" if id == interp.project().current => {
            sorted(interp.variables.names().map(|it| it.text()).chain(cache_names(interp)))
        }
        b"VARIABLES" => sorted(
            interp
                .variables
                .history()
                .names(directory.end)
                .map(Str::as_bytes)
                .chain(cache_names(interp).map(|it| it as &[u8])),
        ),
        b"INCLUDE_DIRECTORIES"
        | b"COMPILE_DEFINITIONS"
        | b"COMPILE_OPTIONS"
        | b"LINK_OPTIONS"
        | b"LINK_DIRECTORIES" => directory.properties.get(name).cloned().unwrap_or_default(),
        _ => return None,
    })
}

/// A variable as a directory sees it: now if it is being processed, else at its end.
pub(super) fn directory_variable(interp: &Interpreter, id: DirectoryId, name: &Str) -> Option<Str> {
    let directory = &interp.model().directories[id];
    let normal = match interp.directories.iter().position(|scope| scope.binary_dir == directory.binary_dir) {
        Some(index) => {
            let depth = interp.directories.get(index + 1).map_or(interp.variables.depth(), |inner| inner.depth - 1);
            interp.variables.get_at(kiln_cmake_lang::Name::new(name), depth)
        }
        None => interp.variables.history().get(name, directory.end),
    };
    normal.or_else(|| interp.cache.get(name)).cloned()
}

pub(super) fn source(interp: &Interpreter, id: DirectoryId, file: &Str, name: &[u8]) -> Option<Str> {
    let (model, directory) = (interp.model(), &interp.model().directories[id]);
    let known = directory.sources.get(file);
    let is_marked = known.is_some_and(|file| file.properties.is_on("GENERATED"));
    let location = || {
        let file = known.map_or(file, |known| &known.path);
        let [in_source, in_binary] =
            [&directory.source_dir, &directory.binary_dir].map(|root| path::absolute(root, file));
        if is_marked || (!in_source.as_path().exists() && in_binary.as_path().exists()) { in_binary } else { in_source }
    };
    match name {
        b"LOCATION" => Some(location()),
        b"GENERATED" => {
            let is_visible = interp.policies().is_new(163) || (known.is_some() && interp.policies().is_new(118));
            let is_marked_anywhere = || model.generated.contains(&path::absolute(&directory.binary_dir, file));
            Some(truth::digit(is_marked || (is_visible && is_marked_anywhere())))
        }
        b"LANGUAGE" if known.is_none_or(|file| file.properties.get(name).is_none()) => {
            let extension = path::split_extension(file).1.get(1..)?;
            let mut languages = model.languages.iter();
            languages
                .rfind(|(_, it)| it.source_extensions.iter().any(|known| *known == extension))
                .map(|(name, _)| name.clone())
        }
        _ => None,
    }
}
