//! `configure_file` and `file(CONFIGURE)`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use kiln_base::{ByteSlice, Str, path};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};
use kiln_os::{atomic, files};

use crate::{Template, permissions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Newline {
    Lf,
    CrLf,
}

impl Newline {
    /// The style after `NEWLINE_STYLE`, if that was given.
    pub fn chosen(parsed: &Parsed) -> Result<Option<Newline>> {
        match parsed.one("NEWLINE_STYLE").map(Str::as_bytes) {
            None if !parsed.has("NEWLINE_STYLE") => Ok(None),
            Some(b"UNIX" | b"LF") => Ok(Some(Newline::Lf)),
            Some(b"DOS" | b"WIN32" | b"CRLF") => Ok(Some(Newline::CrLf)),
            _ => bail!("NEWLINE_STYLE must be followed by UNIX, LF, DOS, WIN32 or CRLF."),
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Newline::Lf => "\n",
            Newline::CrLf => "\r\n",
        }
    }
}

/// Each line without its ending, and whether it had one.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    text.lines_with_terminator().map(|line| {
        let bare = line.strip_suffix(b"\n").unwrap_or(line);
        (bare.strip_suffix(b"\r").unwrap_or(bare), bare.len() < line.len())
    })
}

/// A last line without an ending gets one if `always_ends`.
fn fill(interp: &Interpreter, text: &[u8], parsed: &Parsed, always_ends: bool) -> Result<Vec<u8>> {
    let (template, newline) = (Template::from_options(parsed), Newline::chosen(parsed)?);
    let mut output = Vec::with_capacity(text.len());
    for (line, is_ended) in lines(text) {
        template.fill_into(interp, line, &mut output)?;
        if is_ended || always_ends || newline.is_some() {
            output.extend_from_slice(newline.unwrap_or(Newline::Lf).text().as_bytes());
        }
    }
    Ok(output)
}

pub(crate) fn configure_file(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [input, output, options @ ..] = arguments else { return Err(usage("configure_file(<input> <output> ...)")) };
    let flags = "COPYONLY ESCAPE_QUOTES @ONLY IMMEDIATE NO_SOURCE_PERMISSIONS USE_SOURCE_PERMISSIONS";
    let parsed = Keywords { flags, single: "NEWLINE_STYLE", multi: "FILE_PERMISSIONS" }.parse(options);
    if Newline::chosen(&parsed)?.is_some() && parsed.has("COPYONLY") {
        bail!("COPYONLY and NEWLINE_STYLE cannot both be given.");
    }
    let mode = permissions::chosen(&parsed)?;
    if let Some(unknown) = parsed.unparsed().next() {
        interp.warn(format!("configure_file() ignores the unknown argument \"{unknown}\"."));
    }
    let (input, mut output) = (interp.source_path(input), interp.binary_path(output));
    let mut old = std::fs::metadata(output.as_path()).ok();
    if old.as_ref().is_some_and(std::fs::Metadata::is_dir) {
        output = path::join(&output, path::file_name(&input));
        old = std::fs::metadata(output.as_path()).ok();
    }
    permissions::check_may_write(interp, &output)?;
    let mut content = fs_err::read(input.as_path())?;
    let mode = mode.map_or_else(|| files::mode(input.as_path()), Ok)?;
    if !parsed.has("COPYONLY") {
        if [&b"\xFF\xFE"[..], b"\xFE\xFF", b"\0\0\xFE\xFF"].iter().any(|mark| content.starts_with(mark)) {
            bail!("{input} is in UTF-16 or UTF-32; save it as UTF-8.");
        }
        content = fill(interp, &content, &parsed, true)?;
    }
    match old {
        Some(old) if atomic::has_content(output.as_path(), &content) => {
            if old.permissions().mode() & 0o7777 != mode {
                files::set_mode(output.as_path(), mode)?;
            }
        }
        _ => atomic::write_with(output.as_path(), 0o600, |file| {
            file.write_all(&content)?;
            file.set_permissions(PermissionsExt::from_mode(mode))
        })?,
    }
    interp.inputs.insert(input);
    interp.outputs.insert(output);
    Ok(())
}

pub(crate) fn configure_content(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let keywords = Keywords { flags: "ESCAPE_QUOTES @ONLY", single: "OUTPUT CONTENT NEWLINE_STYLE", multi: "" };
    let parsed = keywords.parse_strictly(arguments)?;
    let (output, content) = (interp.binary_path(parsed.required("OUTPUT")?), parsed.required("CONTENT")?);
    if output.find_byteset("<>").is_some() {
        bail!("The OUTPUT \"{output}\" has a \"<\" or \">\", but generator expressions are not evaluated here.");
    }
    permissions::check_may_write(interp, &output)?;
    atomic::write_if_changed(output.as_path(), &fill(interp, content, &parsed, false)?)?;
    interp.outputs.insert(output);
    Ok(())
}
