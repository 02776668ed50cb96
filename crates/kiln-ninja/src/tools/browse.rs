//! `-t browse`: the answers of `-t query` as web pages that link to each other.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use kiln_base::{ByteSlice, Id, Str};
use kiln_graph::FileId;

use super::query::neighbours;
use super::{Call, read_dyndeps};
use crate::tree::Tree;

pub(super) fn serve(call: &mut Call) -> Result<()> {
    read_dyndeps(&mut call.scan.tree);
    let first = *call.scan.targets(&call.words)?.first().context("there is nothing to browse")?;
    let [host, port] =
        [('a', "localhost"), ('p', "8000")].map(|(flag, usual)| call.flag(flag).map_or(usual.into(), Str::to_string));
    let listener =
        TcpListener::bind(format!("{host}:{port}")).with_context(|| format!("cannot listen on {host}:{port}"))?;
    let address = format!("http://{host}:{}/", listener.local_addr()?.port());
    writeln!(call.out, "Serving {address} until Ctrl-C")?;
    call.out.flush()?;
    if call.flag('n').is_none() {
        // Without a desktop, the address above is all there is.
        _ = Command::new("xdg-open").arg(&address).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
    // A browser may drop a connection at any time, which matters to no other.
    listener.incoming().flatten().for_each(|stream| _ = answer(&call.scan.tree, first, &stream));
    Ok(())
}

fn answer(tree: &Tree, first: FileId, mut stream: &TcpStream) -> Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(1)))?;
    let lines = BufReader::new(stream.take(1 << 16)).lines().map_while(Result::ok);
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let file = match request.first().and_then(|line| line.split(' ').nth(1)?.strip_prefix('/')) {
        Some("") => Some(first),
        number => number.and_then(|it| it.parse().ok()).filter(|&number| number < tree.file_count()).map(FileId::new),
    };
    let (status, body) = file.map_or(("404 Not Found", String::new()), |file| ("200 OK", page(tree, file)));
    Ok(write!(stream, "HTTP/1.0 {status}\r\nContent-Type: text/html; charset=utf-8\r\n\r\n{body}")?)
}

fn page(tree: &Tree, file: FileId) -> String {
    let name = |file| tree.path(file).to_str_lossy().replace('&', "&amp;").replace('<', "&lt;");
    let mut page =
        format!("<!DOCTYPE html><title>{0}</title><body style='font-family:monospace'><h1>{0}</h1>\n", name(file));
    for (heading, files) in neighbours(tree, file) {
        page += &format!("<h2>{heading}</h2>\n");
        page.extend(
            files.into_iter().map(|(mark, it)| format!("{mark}<a href='/{}'>{}</a><br>\n", it.index(), name(it))),
        );
    }
    page
}
