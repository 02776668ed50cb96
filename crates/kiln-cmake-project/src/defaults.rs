//! The properties that a new target takes from `CMAKE_<PROPERTY>` variables.

use kiln_base::{Str, cat};
use kiln_cmake_base::Trace;
use kiln_cmake_lang::{Interpreter, Name};
use kiln_cmake_model::{Property, Target, TargetKind};

use crate::ProjectAccess;

#[derive(Clone, Copy)]
enum Takers {
    All,
    Built,
    Compiled,
    /// Compiled, and not an object library.
    Linked,
    Executables,
    Libraries,
    NotUtilities,
}

/// `NAME=VALUE` gives a default. `<LANG>` stands for each language and `<CONFIG>` for the build type.
const TABLE: &[(Takers, &str)] = &[
    (Takers::All, "FOLDER LINK_LIBRARIES_ONLY_TARGETS LINK_LIBRARIES_STRATEGY"),
    (Takers::Built, "EXPORT_FIND_PACKAGE_NAME VERIFY_INTERFACE_HEADER_SETS VERIFY_PRIVATE_HEADER_SETS"),
    (Takers::NotUtilities, "MAP_IMPORTED_CONFIG_<CONFIG>"),
    (
        Takers::Compiled,
        "ARCHIVE_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY PDB_OUTPUT_DIRECTORY
         ARCHIVE_OUTPUT_DIRECTORY_<CONFIG> LIBRARY_OUTPUT_DIRECTORY_<CONFIG> RUNTIME_OUTPUT_DIRECTORY_<CONFIG>
         AUTOMOC AUTORCC AUTOUIC BUILD_RPATH BUILD_RPATH_USE_ORIGIN BUILD_WITH_INSTALL_NAME_DIR
         BUILD_WITH_INSTALL_RPATH=OFF COMPILE_WARNING_AS_ERROR CUDA_ARCHITECTURES CUDA_RESOLVE_DEVICE_SYMBOLS
         CUDA_RUNTIME_LIBRARY CUDA_SEPARABLE_COMPILATION CXX_MODULE_STD CXX_SCAN_FOR_MODULES DISABLE_PRECOMPILE_HEADERS
         EXPORT_BUILD_DATABASE EXPORT_COMPILE_COMMANDS Fortran_FORMAT Fortran_MODULE_DIRECTORY Fortran_PREPROCESS
         HIP_ARCHITECTURES INSTALL_NAME_DIR INSTALL_OBJECT_NAME_STRATEGY INSTALL_OBJECT_ONLY_USE_DESTINATION
         INSTALL_REMOVE_ENVIRONMENT_RPATH INSTALL_RPATH= INSTALL_RPATH_USE_LINK_PATH=OFF INTERPROCEDURAL_OPTIMIZATION
         INTERPROCEDURAL_OPTIMIZATION_<CONFIG> JOB_POOL_COMPILE JOB_POOL_LINK JOB_POOL_PRECOMPILE_HEADER LINKER_TYPE
         LINK_DEPENDS_NO_SHARED LINK_INTERFACE_LIBRARIES LINK_SEARCH_END_STATIC LINK_SEARCH_START_STATIC
         LINK_WARNING_AS_ERROR LINK_WHAT_YOU_USE MACOSX_BUNDLE MACOSX_RPATH NO_SYSTEM_FROM_IMPORTED
         OPTIMIZE_DEPENDENCIES PCH_INSTANTIATE_TEMPLATES=ON PCH_WARN_INVALID=ON POSITION_INDEPENDENT_CODE
         SKIP_BUILD_RPATH=OFF SKIP_LINTING UNITY_BUILD UNITY_BUILD_BATCH_SIZE=8 UNITY_BUILD_MODE=BATCH
         UNITY_BUILD_RELOCATABLE UNITY_BUILD_UNIQUE_ID VISIBILITY_INLINES_HIDDEN WIN32_EXECUTABLE
         <LANG>_CLANG_TIDY <LANG>_CLANG_TIDY_EXPORT_FIXES_DIR <LANG>_COMPILER_LAUNCHER <LANG>_CPPCHECK <LANG>_CPPLINT
         <LANG>_EXTENSIONS <LANG>_ICSTAT <LANG>_INCLUDE_WHAT_YOU_USE <LANG>_LINKER_LAUNCHER <LANG>_PVS_STUDIO
         <LANG>_STANDARD <LANG>_STANDARD_REQUIRED <LANG>_VISIBILITY_PRESET",
    ),
    (Takers::Linked, "WINDOWS_EXPORT_ALL_SYMBOLS"),
    (Takers::Executables, "CROSSCOMPILING_EMULATOR ENABLE_EXPORTS TEST_LAUNCHER"),
    (Takers::Libraries, "<CONFIG>_POSTFIX"),
];

const LANGUAGES: [&str; 7] = ["C", "CXX", "OBJC", "OBJCXX", "CUDA", "HIP", "Fortran"];

struct Row {
    takers: Takers,
    property: Str,
    variable: Name,
    default: Option<Str>,
}

/// The table spelled out for one build type, so that a new target costs one index per row.
#[derive(Default)]
pub(crate) struct Defaults {
    build_type: Option<Str>,
    rows: Vec<Row>,
}

impl Defaults {
    fn new(build_type: Str) -> Defaults {
        let (mut rows, config) = (Vec::new(), build_type.to_upper().to_string());
        for &(takers, names) in TABLE {
            for entry in
                names.split_ascii_whitespace().filter(|entry| !(config.is_empty() && entry.contains("<CONFIG>")))
            {
                let (name, default) = entry.split_once('=').map_or((entry, None), |(name, value)| (name, Some(value)));
                let mut add = |property: Str| {
                    let variable = Name::new(&cat!("CMAKE_", property));
                    rows.push(Row { takers, property, variable, default: default.map(Str::from_static) });
                };
                match name.strip_prefix("<LANG>") {
                    Some(rest) => LANGUAGES.iter().for_each(|language| add(cat!(language, rest))),
                    None if name.contains('<') => add(name.replace("<CONFIG>", &config).into()),
                    None => add(Str::from_static(name)),
                }
            }
        }
        Defaults { build_type: Some(build_type), rows }
    }
}

impl Takers {
    fn include(self, target: &Target) -> bool {
        let is_compiled = !target.is_imported && target.kind.compiles_sources();
        match self {
            Takers::All => true,
            Takers::Built => !target.is_imported,
            Takers::NotUtilities => target.kind != TargetKind::Utility,
            Takers::Compiled => is_compiled,
            Takers::Linked => is_compiled && target.kind != TargetKind::ObjectLibrary,
            Takers::Executables => is_compiled && target.kind == TargetKind::Executable,
            Takers::Libraries => is_compiled && target.kind != TargetKind::Executable,
        }
    }
}

pub(crate) fn initialize(interp: &mut Interpreter, target: &mut Target, origin: &Trace) {
    let build_type = interp.value(kiln_cmake_lang::name!("CMAKE_BUILD_TYPE"));
    if interp.project().defaults.build_type.as_ref() != Some(&build_type) {
        interp.project_mut().defaults = Defaults::new(build_type);
    }
    for row in &interp.project().defaults.rows {
        if let Some(value) = interp.get(row.variable).or(row.default.as_ref()).filter(|_| row.takers.include(target)) {
            target.properties.insert(row.property.clone(), Property::new(value.clone(), origin));
        }
    }
    for (property, definition) in &interp.project().definitions.targets {
        if let Some(value) = definition.initialize_from.as_ref().and_then(|variable| interp.get(variable)) {
            target.properties.set(property, value, origin);
        }
    }
    if target.is_imported {
        return;
    }
    let exports = match target.kind {
        TargetKind::Executable => interp.get("CMAKE_EXECUTABLE_ENABLE_EXPORTS"),
        TargetKind::SharedLibrary => interp.get("CMAKE_SHARED_LIBRARY_ENABLE_EXPORTS"),
        _ => None,
    };
    if let Some(exports) = exports {
        target.properties.set("ENABLE_EXPORTS", exports, origin);
    }
    if matches!(target.kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary) {
        target.properties.set("POSITION_INDEPENDENT_CODE", "True", origin);
    }
}
