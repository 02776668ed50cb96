//! What all the interpreters of one run have in common.

use std::cell::OnceCell;
use std::io;
use std::path::Path;

use kiln_base::{Str, path};
use kiln_cmake_base::{CMAKE_VERSION, truth};
use kiln_cmake_lang::{Cache, Interpreter, LogLevel, Mode};
use kiln_cmake_project::Project;
use kiln_cmake_script::modules;
use kiln_os::{environment, links};

use crate::options::Options;
use crate::{commands, settings};

/// The links through which builds and scripts call kiln back, and the variables that name them.
pub(crate) const TOOLS: [(&str, &str); 3] =
    [("cmake", "CMAKE_COMMAND"), ("ctest", "CMAKE_CTEST_COMMAND"), ("cpack", "CMAKE_CPACK_COMMAND")];

#[derive(Clone)]
pub(crate) struct Session {
    /// Holds `cmake`, `ninja` and the other links.
    pub tools_dir: Str,
    pub module_root: Option<Str>,
    pub log_level: Option<LogLevel>,
    pub show_context: bool,
    /// `--debug-trycompile`.
    pub keep_checks: bool,
    switches: Vec<&'static str>,
}

thread_local!(static CURRENT: OnceCell<Session> = const { OnceCell::new() });

fn link_tools(directory: &Path) -> io::Result<()> {
    TOOLS
        .iter()
        .map(|(name, _)| *name)
        .chain(["ninja"])
        .try_for_each(|name| links::link_to_self(directory, name).map(drop))
}

impl Session {
    /// The links live in the build directory, so that they last as long as the manifest that names them.
    pub(crate) fn for_project(options: &Options, binary_dir: &[u8]) -> kiln_cmake_lang::Result<Session> {
        let (tools_dir, module_root) = (path::join(binary_dir, b"CMakeFiles/kiln"), modules::obtain()?);
        link_tools(tools_dir.as_path())?;
        Ok(Session::start(options, tools_dir, Some(module_root)))
    }

    /// A script uses the link that it was started through, or else links in the cache.
    pub(crate) fn for_script(options: &Options) -> io::Result<Session> {
        let program = Str::from(std::env::args_os().next().unwrap_or_default());
        let tools_dir = match environment::find_program(&program).filter(|_| path::file_name(&program) == b"cmake") {
            Some(link) => path::absolute(&environment::working_directory(), path::parent(&link)),
            None => {
                let program = std::env::current_exe()?;
                let directory = kiln_os::cache::section("links")?.join(program.strip_prefix("/").unwrap_or(&program));
                link_tools(&directory)?;
                directory.into()
            }
        };
        Ok(Session::start(options, tools_dir, modules::installed()))
    }

    fn start(options: &Options, tools_dir: Str, module_root: Option<Str>) -> Session {
        let Options { log_level, show_context, keep_checks, .. } = *options;
        let session = Session {
            tools_dir,
            module_root,
            log_level,
            show_context,
            keep_checks,
            switches: options.switches.clone(),
        };
        CURRENT.with(|current| current.get_or_init(|| session).clone())
    }

    /// For commands that start an interpreter of their own.
    pub(crate) fn current() -> Session {
        CURRENT.with(|current| current.get().cloned()).expect("a session starts before any command runs")
    }

    pub(crate) fn tool(&self, name: &str) -> Str {
        path::join(&self.tools_dir, name.as_bytes())
    }

    pub(crate) fn interpreter(&self, mode: Mode, source_dir: &Str, binary_dir: &Str, cache: Cache) -> Interpreter {
        let mut interp = Interpreter::new(mode, source_dir.clone(), binary_dir.clone());
        let mut project = Project::new(source_dir, binary_dir);
        project.make_program = self.tool("ninja");
        project.imported_location = kiln_cmake_gen::imported_location;
        interp.host = Box::new(project);
        interp.set_warning_levels(settings::warning_levels(&cache));
        (interp.cache, interp.log_level, interp.show_context) = (cache, self.log_level, self.show_context);
        commands::define(&mut interp);
        match &self.module_root {
            Some(root) => interp.set_module_root(root.clone()),
            None => interp.set_module_root_finder(modules::obtain),
        }
        let parts = ["CMAKE_MAJOR_VERSION", "CMAKE_MINOR_VERSION", "CMAKE_PATCH_VERSION", "CMAKE_TWEAK_VERSION"];
        let fixed = [
            ("CMAKE_VERSION", CMAKE_VERSION),
            ("CMAKE_FILES_DIRECTORY", "/CMakeFiles"),
            ("CMAKE_HOST_SYSTEM_NAME", "Linux"),
            ("CMAKE_HOST_EXECUTABLE_SUFFIX", ""),
        ];
        for (name, value) in parts.into_iter().zip(CMAKE_VERSION.split('.').chain(["0"])).chain(fixed) {
            interp.set(name, Str::from_static(value));
        }
        for name in ["UNIX", "LINUX", "CMAKE_HOST_UNIX", "CMAKE_HOST_LINUX"].iter().chain(&self.switches) {
            interp.set(name, truth::digit(true));
        }
        TOOLS.iter().for_each(|(name, variable)| interp.set(variable, self.tool(name)));
        interp
    }
}
