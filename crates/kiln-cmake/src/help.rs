//! `--help` and `--version`. The reference pages come from the module library's copy of CMake's manual.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{CMAKE_VERSION, Diagnostic};
use kiln_cmake_lang::{Result, bail};

const USAGE: &str = "\
Configures a CMake project and writes its build.

Usage:
  kiln cmake [OPTIONS] -S SOURCE -B BUILD     configure
  kiln cmake [OPTIONS] BUILD                  configure again
  kiln cmake --build BUILD [-j N] [-t TARGET...]
  kiln cmake --install BUILD [--prefix DIR] [--component NAME] [--strip]
  kiln cmake [--build | --workflow] --preset NAME
  kiln cmake [-D NAME=VALUE]... -P SCRIPT     run a script
  kiln cmake -E COMMAND                       run a portable command; -E alone lists them

Options:
  -D NAME[:TYPE]=VALUE     set a cache entry       | these three act
  -U GLOB                  remove cache entries    | in the order
  -C FILE                  run a script of entries | they are given
  -G Ninja                 leave out the forwarding Makefile
  --toolchain FILE         cross-compile with this toolchain file
  --install-prefix DIR     set CMAKE_INSTALL_PREFIX
  --fresh                  forget the cache and what was learned of the compilers
  -L[A][H], -LR REGEX      list the cache; with -N, without configuring
  -W[no-][error=]CATEGORY  author, deprecated, policy, uninitialized, unused-cli...
  --log-level LEVEL        ERROR, WARNING, NOTICE, STATUS, VERBOSE, DEBUG or TRACE
  --time-report            say where the time went, by file, command and check
  --trace, --trace-expand  print each command; see also --trace-source, -format and -redirect
  --profiling-output FILE  write a trace for Perfetto
  --debug-trycompile       keep the directories of compiler checks
  --debug-find             say where find commands look
  --help-KIND NAME         CMake's page for a command, variable, property, module, policy or manual

Example:
  kiln cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && kiln cmake --build build
";

pub(crate) fn usage() -> Result {
    crate::print(USAGE)
}

pub(crate) fn answer(request: &[Str]) -> Result {
    if request[0].starts_with(b"--version=") {
        bail!("kiln does not support {}.", request[0]);
    }
    let Some(kind) = request[0].strip_prefix(b"--help-") else {
        return match request[0].contains_str("version") || request[0] == "/V" {
            true => crate::print(format!(
                "cmake version {CMAKE_VERSION}\n\nThis is kiln {}, standing in for CMake.\n",
                env!("CARGO_PKG_VERSION")
            )),
            false => usage(),
        };
    };
    let (kind, is_list) = kind.strip_suffix(b"-list").map_or((kind, false), |kind| (kind, true));
    let sections: &[&str] = match kind {
        b"property" => &["prop_cache", "prop_dir", "prop_gbl", "prop_inst", "prop_sf", "prop_test", "prop_tgt"],
        b"command" => &["command"],
        b"variable" => &["variable"],
        b"module" => &["module"],
        b"policy" => &["policy"],
        b"manual" => &["manual"],
        _ => bail!("kiln does not support {}.", request[0]),
    };
    let root = kiln_cmake_script::modules::obtain()?;
    let files = sections
        .iter()
        .filter_map(|section| cat!(root, "/Help/", section).as_path().read_dir().ok())
        .flatten()
        .flatten();
    let named =
        |file: Str| Some((Str::from(path::file_name(&file).strip_suffix(b".rst")?.split_str(".").next()?), file));
    let mut pages: Vec<(Str, Str)> = files.filter_map(|entry| named(entry.path().into())).collect();
    pages.sort();
    let Some(name) = request.get(1).filter(|_| !is_list) else {
        return crate::print(kiln_base::join(pages.iter().map(|(name, _)| cat!(name, "\n")), ""));
    };
    let wanted = name.replace("<", "").replace(">", "");
    match pages.iter().find(|(page, _)| page.eq_ignore_ascii_case(&wanted)) {
        Some((page, _)) if kind == b"module" => {
            let text = fs_err::read(cat!(root, "/Modules/", page, ".cmake").as_path())?;
            crate::print(
                text.split_once_str(".rst:\n").and_then(|(_, rest)| rest.split_str("\n#]=").next()).unwrap_or(&text),
            )
        }
        Some((_, file)) => crate::print(fs_err::read(file.as_path())?),
        None => Err(Diagnostic::error(format!("There is no page for \"{name}\"."))
            .suggest(name, pages.iter().map(|(page, _)| page))
            .into()),
    }
}
