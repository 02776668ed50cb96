//! `cmake -E cmake_transform_depfile`: a custom command's depfile, with its paths as the manifest spells them.

use std::io;

use kiln_base::{Str, cat, join, path};

/// The input's paths are relative to `current`; the output's to `top`, when they lie under it.
pub(crate) fn transform(top: &Str, current: &Str, input: &Str, output: &Str) -> io::Result<()> {
    let text = fs_err::read(input.as_path()).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            eprintln!("CMake Warning:\n  The command did not write its depfile, {input}.\n");
            Ok(Vec::new())
        }
        _ => Err(error),
    })?;
    let rule = kiln_graph::depfile::parse(&text).map_err(|cause| io::Error::other(format!("in {input}: {cause}")))?;
    let spell = |files: &[Str]| {
        let full = files.iter().map(|file| path::absolute(current, file));
        join(full.map(|file| escape(path::strip_directory(&file, top).unwrap_or(&file))), " \\\n  ")
    };
    let rewritten =
        if rule.outputs.is_empty() { Str::EMPTY } else { cat!(spell(&rule.outputs), ": ", spell(&rule.inputs), "\n") };
    kiln_os::atomic::write(output.as_path(), &rewritten)
}

fn escape(file: &[u8]) -> Str {
    let guard = |byte| match byte {
        b' ' | b'#' | b'\\' => Some(b'\\'),
        b'$' => Some(b'$'),
        _ => None,
    };
    file.iter().flat_map(|&byte| guard(byte).into_iter().chain([byte])).collect::<Vec<u8>>().into()
}
