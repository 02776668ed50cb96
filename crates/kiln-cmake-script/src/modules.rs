//! Where CMake's module library is: the directory that holds `Modules`, `Templates` and `Help`.

use kiln_base::{Str, path};
use kiln_fetch::Wheel;
use kiln_os::environment;

const WHEEL: Wheel = Wheel {
    name: "cmake",
    version: kiln_cmake_base::CMAKE_VERSION,
    sha256: "5e0d6b0a0e2a1feef1d9e6d5b902cc50778adffd5f1b0117981a50da08cb01cb",
    parts: &[("cmake/data/share/cmake-4.5", ""), ("cmake/data/doc/cmake-4.5/LICENSE.rst", "LICENSE.rst")],
    purpose: "CMake's module library",
    alternative: "Or set KILN_CMAKE_ROOT to the directory that holds Modules in any copy of that release of CMake.",
};

fn has_modules(root: &Str) -> bool {
    root.as_path().join("Modules/CMake.cmake").is_file()
}

fn chosen() -> Option<Str> {
    let root = environment::get("KILN_CMAKE_ROOT").filter(|root| !root.is_empty())?;
    Some(path::absolute(&environment::working_directory(), &root))
}

/// The library, if it is here already: at `KILN_CMAKE_ROOT`, else in `share/kiln` beside the program, else in the cache.
pub fn installed() -> Option<Str> {
    let beside_program = || Some(Str::from(std::env::current_exe().ok()?.parent()?.with_file_name("share/kiln")));
    match chosen() {
        Some(root) => Some(root).filter(has_modules),
        None => beside_program().filter(has_modules).or_else(|| WHEEL.installed().map(Str::from)),
    }
}

/// The library, fetched into the cache if it is nowhere yet.
pub fn obtain() -> Result<Str, String> {
    match (installed(), chosen()) {
        (Some(root), _) => Ok(root),
        (None, Some(root)) => Err(format!(
            "KILN_CMAKE_ROOT is {root}, which has no Modules/CMake.cmake. Correct it, or unset it to have kiln fetch \
             the modules."
        )),
        (None, None) => WHEEL.obtain().map(Str::from),
    }
}
