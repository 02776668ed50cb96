//! Static analysers that run beside the compiler, such as `CXX_CLANG_TIDY`.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::{list, truth};

use crate::resolve::Unit;
use crate::shell::Line;
use crate::view::View;

/// Each tool's property and its option.
const TOOLS: [(&str, &str); 6] = [
    ("_INCLUDE_WHAT_YOU_USE", "--iwyu="),
    ("_CLANG_TIDY", "--tidy="),
    ("_CPPLINT", "--cpplint="),
    ("_CPPCHECK", "--cppcheck="),
    ("_ICSTAT", "--icstat="),
    ("_PVS_STUDIO", "--pvs-studio="),
];

impl<'g> View<'g> {
    /// The analysers of a language, each as its option and its command.
    pub(super) fn analysers(self, language: &'g Str) -> Vec<(&'static str, Str)> {
        let scope = self.scope().compiling(language);
        let command =
            |(property, option)| Some((option, scope.property(&self.target.properties, cat!(language, property))?));
        TOOLS.into_iter().filter_map(command).filter(|(_, command)| !command.is_empty()).collect()
    }

    /// What stands before the compiler: its launcher, inside the analysers' driver if there are any.
    pub(super) fn compiler_prefix(self, unit: &Unit, launcher: &[Str], analysers: &[(&str, Str)]) -> Line {
        let skips = || {
            unit.source
                .property(self, "SKIP_LINTING")
                .or(self.property("SKIP_LINTING"))
                .is_some_and(|it| truth::is_on(it))
        };
        if analysers.is_empty() || skips() {
            return Line::of(launcher);
        }
        let mut line = Line::of([&**self.variable("CMAKE_COMMAND"), b"-E", b"__run_co_compile"]);
        if !launcher.is_empty() {
            line.prefixed("--launcher=", list::join(launcher));
        }
        let mode = if unit.language.ends_with(b"CXX") { "--driver-mode=g++" } else { "--driver-mode=gcc" };
        for (option, command) in analysers {
            let command = match *option {
                "--iwyu=" if !list::items(command).any(|it| it.starts_with(b"--driver-mode=")) => {
                    cat!(command, ";", mode)
                }
                "--tidy=" => cat!(command, ";--extra-arg-before=", mode, self.fixes_option(unit)),
                _ => command.clone(),
            };
            line.prefixed(option, command);
        }
        if analysers.iter().any(|(option, _)| *option != "--iwyu=") {
            line.prefixed("--source=", &unit.source.path);
        }
        line.text("--");
        line
    }

    fn fixes_option(self, unit: &Unit) -> Str {
        let Some(directory) =
            self.property(cat!(unit.language, "_CLANG_TIDY_EXPORT_FIXES_DIR")).filter(|it| !it.is_empty())
        else {
            return Str::EMPTY;
        };
        let object = self.generator.node(&unit.object);
        cat!(
            ";--export-fixes=",
            path::absolute(&self.home().binary_dir, directory),
            "/",
            path::split_extension(&object).0,
            ".yaml"
        )
    }
}
