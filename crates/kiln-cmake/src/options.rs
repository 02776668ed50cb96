//! The command line for configuring a project or running a script.

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_lang::{LogLevel, Result, bail};

use crate::observers::Observing;
use crate::settings::Setting;

#[derive(Default)]
pub(crate) struct Options {
    /// In command-line order, since each sees the effect of those before it.
    pub settings: Vec<Setting>,
    pub source_dir: Option<Str>,
    pub binary_dir: Option<Str>,
    /// A source directory or an existing build directory.
    pub path: Option<Str>,
    pub generator: Option<Str>,
    pub script: Option<Str>,
    /// A `--help…` or `--version` flag and what follows it.
    pub help: Option<Vec<Str>>,
    pub list_file_name: Option<Str>,
    pub is_fresh: bool,
    /// `-N`: read the cache and stop.
    pub only_view: bool,
    pub listing: Option<Listing>,
    /// The engine asked for this run, and holds the logs.
    pub is_during_build: bool,
    pub log_level: Option<LogLevel>,
    pub show_context: bool,
    pub keep_checks: bool,
    pub observing: Observing,
    /// Variables that stand for flags, such as `--debug-find`.
    pub switches: Vec<&'static str>,
}

/// `-L[R][A][H]`.
pub(crate) struct Listing {
    pub pattern: Option<Str>,
    pub with_advanced: bool,
    pub with_help: bool,
}

/// Flags that take a value: attached to a short one, after `=`, or as the next argument.
const WITH_VALUE: &str = "-S -B -C -D -U -G -T -A -P -W --toolchain --install-prefix --project-file --log-level
    --loglevel --trace-format --trace-source --trace-redirect --profiling-output --profiling-format --debug-find-pkg
    --debug-find-var";
const SUGGESTED: &str = "--fresh --build --install --trace --trace-expand --log-context --debug-trycompile --debug-find
    --preset --workflow --time-report --version --help";
const UNSUPPORTED: &str = "--graphviz --sarif-output --system-information --find-package --open --debugger
    --debugger-pipe --debugger-dap-log --print-config-dir";

fn lists(flags: &str, flag: &[u8]) -> bool {
    flags.split_ascii_whitespace().any(|known| known.as_bytes() == flag)
}

/// Parts a flag from a value that is attached to it.
fn split(argument: &Str) -> (&[u8], Option<Str>) {
    match &**argument {
        [b'-', b'-', ..] => {
            argument.split_once_str("=").map_or((argument, None), |(flag, value)| (flag, Some(value.into())))
        }
        [b'-', _, b'=', value @ ..] | [b'-', _, value @ ..]
            if !value.is_empty() && lists(WITH_VALUE, &argument[..2]) =>
        {
            (&argument[..2], Some(value.into()))
        }
        whole => (whole, None),
    }
}

impl Options {
    pub(crate) fn parse(mut arguments: &[Str]) -> Result<Options> {
        let mut options = Options::default();
        while let Some(argument) = arguments.split_off_first() {
            let (flag, attached) = split(argument);
            if lists(WITH_VALUE, flag) {
                let Some(value) = attached.or_else(|| arguments.split_off_first().cloned()) else {
                    bail!("{argument} must be followed by a value.");
                };
                options.take_value(flag, value)?;
            } else if options.script.is_some() && (flag == b"--" || !flag.starts_with(b"-")) {
                // The script's own arguments.
                if flag == b"--" {
                    break;
                }
            } else if flag.starts_with(b"--help") || lists("-h -H -help -usage /? --version -version /V", flag) {
                options.help = Some([std::slice::from_ref(argument), arguments].concat());
                break;
            } else if let [b'-', b'L', letters @ ..] = flag
                && letters.iter().all(|letter| b"RAH".contains(letter))
            {
                let pattern = letters.contains(&b'R').then(|| arguments.split_off_first().cloned().unwrap_or_default());
                options.listing = Some(Listing {
                    pattern,
                    with_advanced: letters.contains(&b'A'),
                    with_help: letters.contains(&b'H'),
                });
            } else {
                options.take_flag(flag, argument)?;
            }
        }
        Ok(options)
    }

    fn take_value(&mut self, flag: &[u8], value: Str) -> Result {
        match flag {
            b"-S" | b"-B" | b"--toolchain" if value.is_empty() => {
                bail!("{} must be followed by a path.", flag.as_bstr())
            }
            b"-S" => {
                // Of two source directories, the later wins.
                self.path.take_if(|earlier| {
                    earlier.as_path().join("CMakeLists.txt").exists()
                        && !earlier.as_path().join("CMakeCache.txt").exists()
                });
                self.source_dir = Some(value);
            }
            b"-B" => self.binary_dir = Some(value),
            b"-G" => self.generator = Some(value),
            b"-P" => self.script = self.script.take().or(Some(value)),
            b"-T" | b"-A" if value.is_empty() => {}
            b"-T" | b"-A" => bail!("{} chooses a toolset or platform, which only IDE generators have.", flag.as_bstr()),
            b"-C" => self.settings.push(Setting::Preload(value)),
            b"-D" => self.settings.push(Setting::define(&value)?),
            b"-U" => self.settings.push(Setting::Remove(value)),
            b"-W" => self.settings.push(Setting::warning(&value)?),
            b"--toolchain" => self.settings.push(Setting::define(&cat!("CMAKE_TOOLCHAIN_FILE:FILEPATH=", value))?),
            b"--install-prefix" if !value.starts_with(b"/") => bail!("--install-prefix needs an absolute path."),
            b"--install-prefix" => self.settings.push(Setting::define(&cat!("CMAKE_INSTALL_PREFIX:PATH=", value))?),
            b"--project-file" => self.list_file_name = Some(value),
            b"--log-level" | b"--loglevel" => match LogLevel::parse(&value) {
                Some(level) => self.log_level = Some(level),
                None => bail!("\"{value}\" is none of ERROR, WARNING, NOTICE, STATUS, VERBOSE, DEBUG and TRACE."),
            },
            b"--debug-find-pkg" | b"--debug-find-var" => self.switches.push("CMAKE_FIND_DEBUG_MODE"),
            _ => self.observing.take_value(flag, value)?,
        }
        Ok(())
    }

    fn take_flag(&mut self, flag: &[u8], argument: &Str) -> Result {
        match flag {
            b"--fresh" => self.is_fresh = true,
            b"-N" => self.only_view = true,
            b"--regenerate-during-build" => self.is_during_build = true,
            b"--log-context" => self.show_context = true,
            b"--debug-trycompile" => self.keep_checks = true,
            b"--debug-find" => self.switches.push("CMAKE_FIND_DEBUG_MODE"),
            b"--compile-no-warning-as-error" => self.switches.push("KILN_COMPILE_NO_WARNING_AS_ERROR"),
            b"--link-no-warning-as-error" => self.switches.push("KILN_LINK_NO_WARNING_AS_ERROR"),
            b"--warn-uninitialized" => self.settings.push(Setting::warning(b"uninitialized")?),
            b"--no-warn-unused-cli" => self.settings.push(Setting::warning(b"no-unused-cli")?),
            // These only change how much is printed.
            b"--debug-output" | b"--warn-unused-vars" | b"--check-system-vars" | b"" => {}
            b"--trace" | b"--trace-expand" | b"--time-report" => self.observing.take_flag(flag),
            [b'-', b'H', directory @ ..] => self.source_dir = Some(directory.into()),
            _ if lists(UNSUPPORTED, flag) => bail!("kiln does not support {}.", flag.as_bstr()),
            [b'-', ..] if self.script.is_none() => {
                let known = WITH_VALUE.split_ascii_whitespace().chain(SUGGESTED.split_ascii_whitespace());
                return Err(Diagnostic::error(format!("Unknown argument {argument}")).suggest(flag, known).into());
            }
            _ => {
                if let Some(earlier) = self.path.replace(argument.clone()).filter(|_| self.script.is_none()) {
                    crate::print_diagnostic(&Diagnostic::warning(format!("Ignoring the extra path \"{earlier}\".")));
                }
            }
        }
        Ok(())
    }
}
