//! lit's `cat`.

use std::io;
use std::path::Path;

use kiln_base::ByteSlice;
use kiln_test_tools::Invocation;

use super::{tools, words};

pub(super) fn cat(invocation: &mut Invocation) -> io::Result<u8> {
    let (options, files) =
        words::options(invocation.arguments, &["-v", "--show-nonprinting"]).map_err(io::Error::other)?;
    if files.is_empty() {
        io::copy(invocation.stdin, invocation.stdout)?;
    }
    for file in files {
        let mut content = tools::read(invocation, Path::new(&file))?;
        // lit reads a UTF-8 file as text, which gives it Unix line endings.
        if content.contains(&b'\r') && content.is_utf8() {
            content = content.replace("\r\n", "\n").replace("\r", "\n");
        }
        if !options.is_empty() {
            content = content.into_iter().flat_map(visible).collect();
        }
        invocation.stdout.write_all(&content)?;
    }
    Ok(0)
}

fn visible(byte: u8) -> Vec<u8> {
    let (meta, low) = (if byte.is_ascii() { &b""[..] } else { b"M-" }, byte & 0x7f);
    match byte {
        b'\t' | b'\n' => vec![byte],
        _ if low.is_ascii_control() => [meta, &[b'^', low ^ 0x40]].concat(),
        _ => [meta, &[low]].concat(),
    }
}
