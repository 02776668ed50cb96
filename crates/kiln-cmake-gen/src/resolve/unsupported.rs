//! What would change the build and is not implemented, so that it is refused by name.

use kiln_cmake_base::truth;

use crate::Generator;
use crate::view::View;

/// Target properties that must be off.
const PROPERTIES: [&str; 11] = [
    "AUTOMOC",
    "AUTORCC",
    "AUTOUIC",
    "CUDA_CUBIN_COMPILATION",
    "CUDA_FATBIN_COMPILATION",
    "CUDA_OPTIX_COMPILATION",
    "CUDA_PTX_COMPILATION",
    "CUDA_RESOLVE_DEVICE_SYMBOLS",
    "CUDA_SEPARABLE_COMPILATION",
    "CXX_MODULE_STD",
    "EXPORT_BUILD_DATABASE",
];

const LANGUAGES: [&str; 8] = ["CSharp", "CUDA", "HIP", "ISPC", "Java", "Rust", "Swift", "SYCL"];

impl Generator<'_> {
    pub(crate) fn refuse_unsupported(&self) {
        let refuse = |what: String| {
            let error = kiln_cmake_base::Diagnostic::error(format!("kiln does not support {what}."));
            self.report(error.at(&self.model.root().origin));
        };
        if truth::is_on(self.top_variable("APPLE")) || !self.top_variable("CMAKE_IMPORT_LIBRARY_SUFFIX").is_empty() {
            refuse(format!("building for {}", self.top_variable("CMAKE_SYSTEM_NAME")));
        }
        if *self.top_variable("CMAKE_INTERMEDIATE_DIR_STRATEGY") == "SHORT" {
            refuse("CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT".into());
        }
        if !self.top_variable("CMAKE_NINJA_OUTPUT_PATH_PREFIX").is_empty() {
            refuse("CMAKE_NINJA_OUTPUT_PATH_PREFIX".into());
        }
    }
}

impl View<'_> {
    pub(crate) fn refuse_unsupported(self) {
        let properties = PROPERTIES.into_iter().filter(|name| self.is_on(name));
        let languages =
            LANGUAGES.into_iter().filter(|name| self.units().units.iter().any(|unit| unit.language == *name));
        let libraries = self.closure(super::Usage::Compile, super::Pass::Final).iter().map(|&id| self.other(id));
        let imports_modules =
            libraries.filter(|it| it.is_imported).any(|it| it.file_sets.values().any(|set| set.kind == "CXX_MODULES"));
        for name in properties.chain(languages).chain(imports_modules.then_some("the C++ modules of imported targets"))
        {
            self.error(format!("kiln does not support {name}, which \"{}\" uses.", self.name));
        }
    }
}
