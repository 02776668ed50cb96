//! Which Python evaluates a suite's configs, and with which `lit` package.

use std::path::{Path, PathBuf};

use kiln_base::ByteSlice;

use crate::Error;
use crate::discovery::{ConfigNames, absolute};
use crate::options::Options;

pub(super) struct Setup {
    pub interpreter: PathBuf,
    /// The directory that holds the suite's own `lit` package.
    pub package: Option<PathBuf>,
    /// A build's `llvm-lit`, which knows the site config for each source directory.
    pub launcher: Option<PathBuf>,
}

pub(super) fn setup(options: &Options) -> Result<Setup, Error> {
    let input = absolute(&options.inputs[0])?;
    let launcher =
        match &options.build_directory {
            Some(build) => Some(launcher_in(&absolute(build)?).ok_or_else(|| {
                format!("{} is not the top of an LLVM build: it has no bin/llvm-lit", build.display())
            })?),
            None => input.ancestors().chain(std::env::current_dir()?.ancestors()).find_map(launcher_in),
        };
    let names = ConfigNames::new(options);
    let config = input.ancestors().find_map(|directory| names.suite_in(directory));
    let text = config.as_ref().and_then(|config| std::fs::read(config).ok()).unwrap_or_default();
    let directory = config.as_deref().and_then(Path::parent).unwrap_or(&input);
    // A site config names the build's Python, and the config in the source tree that it hands over to.
    let paths_after = |mark: &'static str| quoted_after(&text, mark).map(|path| directory.join(path));
    let interpreter = (options.python.clone())
        .or_else(|| paths_after("config.python_executable").find(|python| python.is_file()))
        .or_else(|| interpreter_of(launcher.as_ref()?))
        .unwrap_or_else(|| "python3".into());
    let sources = ["config.llvm_src_root", "load_config("].into_iter().flat_map(paths_after);
    let package = std::env::var_os("KILN_LIT_ROOT").map(PathBuf::from).or_else(|| {
        sources.chain([input.clone()]).find_map(|source| absolute(&source).ok()?.ancestors().find_map(package_in))
    });
    Ok(Setup { interpreter, package, launcher })
}

/// The first string literal after each `mark`, on its line or the next.
fn quoted_after<'a>(text: &'a [u8], mark: &'a str) -> impl Iterator<Item = &'a Path> {
    text.split_str(mark).skip(1).filter_map(|rest| {
        let mut pieces = rest.split(|&byte| byte == b'"' || byte == b'\'');
        let is_near = pieces.next()?.lines().count() <= 2;
        Some(kiln_base::path::from_bytes(pieces.next().filter(|_| is_near)?))
    })
}

fn launcher_in(build: &Path) -> Option<PathBuf> {
    let launcher = build.join("bin/llvm-lit");
    let is_build = ["CMakeCache.txt", "build.ninja"].iter().any(|name| build.join(name).exists());
    (is_build && interpreter_line(&launcher).is_some()).then_some(launcher)
}

fn interpreter_line(script: &Path) -> Option<Vec<u8>> {
    use std::io::Read;
    let mut head = Vec::new();
    std::fs::File::open(script).ok()?.take(4096).read_to_end(&mut head).ok()?;
    Some(head.lines().next()?.strip_prefix(b"#!")?.trim_ascii().to_vec())
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    Some(kiln_base::path::from_bytes(&interpreter_line(script)?).to_owned()).filter(|python| python.is_file())
}

fn package_in(directory: &Path) -> Option<PathBuf> {
    let candidates = ["utils/lit", "llvm/utils/lit"].map(|place| directory.join(place));
    candidates.into_iter().find(|candidate| candidate.join("lit/LitConfig.py").is_file())
}

/// For suites that come with no `lit` package, on a machine that has none.
pub(super) fn pinned_package() -> Result<PathBuf, Error> {
    const LIT: kiln_fetch::Wheel = kiln_fetch::Wheel {
        name: "lit",
        version: "23.1.8",
        sha256: "362de728f61b9c8f77c85d3fdb329ea1bba6bc2c1903889644bfbc659b36e4a9",
        parts: &[("lit", "lit")],
        purpose: "the Python package that lit configs import",
        alternative: "Or set KILN_LIT_ROOT to llvm/utils/lit in any copy of LLVM's source.",
    };
    Ok(LIT.obtain()?)
}
