//! `cmake --install`: runs a build directory's install script, once for each component.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Diagnostic, list};
use kiln_cmake_lang::{Result, bail};

use crate::options::Options;
use crate::script;

const USAGE: &str = "Usage: cmake --install <build directory> [--prefix <directory>] [--component <name>...] \
                     [--config <name>] [--strip] [--default-directory-permissions u=rwx,g=rx,o=rx]";

pub(crate) fn run(arguments: &[Str]) -> Result {
    let Some((directory, mut rest)) = arguments.split_first().filter(|(first, _)| !first.starts_with(b"-")) else {
        bail!("{USAGE}");
    };
    let (mut definitions, mut components) = (Vec::new(), Vec::new());
    while let Some(argument) = rest.split_off_first() {
        let (flag, attached) = match argument.split_once_str("=") {
            Some((flag, value)) => (flag, Some(Str::from(value))),
            None if argument.starts_with(b"-j") => (&argument[..2], None),
            None => (argument.as_bytes(), None),
        };
        let mut next =
            || rest.first().filter(|word| !word.starts_with(b"-")).and_then(|_| rest.split_off_first().cloned());
        let mut value =
            || attached.clone().or_else(&mut next).ok_or_else(|| format!("{argument} must be followed by a value."));
        match flag {
            b"--prefix" => definitions
                .extend(Some(value()?).filter(|it| !it.is_empty()).map(|it| cat!("-DCMAKE_INSTALL_PREFIX=", it))),
            b"--config" => definitions
                .extend(Some(value()?).filter(|it| !it.is_empty()).map(|it| cat!("-DCMAKE_INSTALL_CONFIG_NAME=", it))),
            b"--strip" => definitions.push("-DCMAKE_INSTALL_DO_STRIP=1".into()),
            b"--default-directory-permissions" => {
                definitions.push(cat!("-DCMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS=", permissions(&value()?)?));
            }
            b"--component" => components.extend([value()?].into_iter().chain(std::iter::from_fn(next))),
            // Files are always copied on all cores.
            b"-j" | b"--parallel" if argument.len() == flag.len() => drop(value()?),
            b"-j" | b"--parallel" | b"-v" | b"--verbose" => {}
            _ => return Err(Diagnostic::error(format!("--install does not take \"{argument}\".")).hint(USAGE).into()),
        }
    }
    let file = path::join(directory, b"cmake_install.cmake");
    if !file.as_path().is_file() {
        bail!("There is no {file}; configure the project first.");
    }
    let selections = components.iter().map(|name| vec![cat!("-DCMAKE_INSTALL_COMPONENT=", name)]);
    selections.chain(components.is_empty().then(Vec::new)).try_for_each(|selection| {
        let arguments = [&definitions[..], &selection, &["-P".into(), file.clone()]].concat();
        script::run(&file, &Options::parse(&arguments)?, &arguments)
    })
}

/// Turns `u=rwx,g=rx` into a list of names such as `OWNER_READ`.
fn permissions(text: &Str) -> Result<Str> {
    let mut names = Vec::new();
    for clause in text.split_str(",") {
        let (who, letters) = match clause {
            [b'u', b'=', letters @ ..] => ("OWNER", letters),
            [b'g', b'=', letters @ ..] => ("GROUP", letters),
            [b'o', b'=', letters @ ..] => ("WORLD", letters),
            _ => bail!("\"{text}\" is not of the form u=rwx,g=rx,o=rx."),
        };
        for letter in letters {
            names.push(match letter {
                b'r' => cat!(who, "_READ"),
                b'w' => cat!(who, "_WRITE"),
                b'x' => cat!(who, "_EXECUTE"),
                _ => bail!("\"{text}\" has a permission other than r, w and x."),
            });
        }
    }
    Ok(list::join(names))
}
