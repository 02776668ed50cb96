//! `file(READ)`, `file(STRINGS)` and `file(SIZE)`.

use std::io::{ErrorKind, Read, Seek, SeekFrom};

use kiln_base::{ByteSlice, Str};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_base::{list, text};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};

use crate::configure::lines;

pub(super) fn size(file: &Str) -> Result<u64> {
    match fs_err::File::open(file.as_path())?.metadata()? {
        metadata if metadata.is_dir() => bail!("{file} is a directory, which has no size."),
        metadata => Ok(metadata.len()),
    }
}

/// At most `limit` bytes from `offset` on. A directory reads as empty.
fn bytes(file: &Str, offset: u64, limit: Option<usize>) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (fs_err::File::open(file.as_path())?, Vec::new());
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    let result = match limit {
        Some(limit) => file.take(limit as u64).read_to_end(&mut bytes),
        None => file.file_mut().read_to_end(&mut bytes),
    };
    match result {
        Err(error) if error.kind() != ErrorKind::IsADirectory => Err(error.into()),
        _ => Ok(bytes),
    }
}

pub(super) fn read(file: &Str, options: &[Str]) -> Result<Str> {
    let parsed = Keywords { flags: "HEX", single: "OFFSET LIMIT", multi: "" }.parse(options);
    let count = |keyword| parsed.one(keyword).and_then(|word| word.parse::<usize>());
    let (offset, limit) = (count("OFFSET").unwrap_or(0) as u64, count("LIMIT"));
    if parsed.has("HEX") {
        return Ok(text::hex(&bytes(file, offset, limit)?));
    }
    let bytes = bytes(file, offset, None)?;
    if limit.is_none() && !bytes.contains(&b'\r') {
        return Ok(bytes.into());
    }
    let (mut text, limit) = (Vec::new(), limit.unwrap_or(usize::MAX));
    for (line, is_ended) in lines(&bytes) {
        let Some(room @ 1..) = limit.checked_sub(text.len()) else { break };
        // A line that the limit cuts short still gets its ending.
        text.extend_from_slice(&line[..line.len().min(room)]);
        text.extend(is_ended.then_some(b'\n'));
    }
    Ok(text.into())
}

const STRINGS: Keywords = Keywords {
    flags: "NEWLINE_CONSUME NO_HEX_CONVERSION",
    single: "LENGTH_MAXIMUM LENGTH_MINIMUM LIMIT_COUNT LIMIT_INPUT LIMIT_OUTPUT REGEX ENCODING",
    multi: "",
};

pub(super) fn strings(interp: &mut Interpreter, file: &Str, output: &Str, options: &[Str]) -> Result {
    let parsed = STRINGS.parse(options);
    parsed.reject(parsed.unparsed())?;
    let count = |keyword| match parsed.one(keyword).map(|word| (word, word.parse::<usize>())) {
        Some((word, None)) => bail!("{keyword} must be a whole number of zero or more, not \"{word}\"."),
        given => Result::<_>::Ok(given.and_then(|(_, count)| count)),
    };
    let unless_zero = |keyword| Result::<_>::Ok(count(keyword)?.filter(|count| *count > 0).unwrap_or(usize::MAX));
    let (shortest, longest) = (count("LENGTH_MINIMUM")?.unwrap_or(0), unless_zero("LENGTH_MAXIMUM")?);
    let (most, mut room) = (unless_zero("LIMIT_COUNT")?, count("LIMIT_OUTPUT")?.unwrap_or(usize::MAX));
    let regex = parsed.one("REGEX").map(|pattern| Regex::new(pattern)).transpose()?;
    let (content, is_utf8) = decode(bytes(file, 0, count("LIMIT_INPUT")?)?, &parsed)?;

    let (mut kept, mut last_match) = (Vec::new(), None);
    let runs = Runs { rest: &content, is_utf8, joins_lines: parsed.has("NEWLINE_CONSUME"), longest };
    for run in runs.filter(|run| run.len() >= shortest) {
        if let Some(regex) = &regex {
            let Some(found) = regex.find(run) else { continue };
            last_match = Some((run, found));
        }
        room = room.saturating_sub(run.len() + 1);
        if room > 0 {
            kept.push(run.replace(";", r"\;"));
        }
        if room == 0 || kept.len() == most {
            break;
        }
    }
    if regex.is_some() && interp.policies().is_new(159) {
        interp.clear_matches();
        last_match.inspect(|(run, found)| interp.store_matches(&Str::from(*run), found));
    } else if regex.is_some() && interp.is_on("CMAKE_POLICY_WARNING_CMP0159") {
        interp.policy_or_warn(159, "file(STRINGS) leaves CMAKE_MATCH_<n> unchanged.");
    }
    interp.set(output, list::join(kept));
    Ok(())
}

/// The bytes to search, without carriage returns, and whether UTF-8 counts as text in them.
fn decode(mut content: Vec<u8>, parsed: &Parsed) -> Result<(Vec<u8>, bool)> {
    const ENCODINGS: [(&str, &[u8]); 5] = [
        ("UTF-8", b"\xEF\xBB\xBF"),
        ("UTF-32LE", b"\xFF\xFE\0\0"),
        ("UTF-32BE", b"\0\0\xFE\xFF"),
        ("UTF-16LE", b"\xFF\xFE"),
        ("UTF-16BE", b"\xFE\xFF"),
    ];
    if !parsed.has("NO_HEX_CONVERSION") {
        content = hex_records(&content).unwrap_or(content);
    }
    let marked = ENCODINGS.into_iter().find(|(_, mark)| content.starts_with(mark));
    content.drain(..marked.map_or(0, |(_, mark)| mark.len()));
    let encoding = match parsed.one("ENCODING") {
        Some(given) => match ENCODINGS.into_iter().find(|(name, _)| given == name) {
            None => bail!("\"{given}\" is not UTF-8, UTF-16LE, UTF-16BE, UTF-32LE or UTF-32BE."),
            known => known,
        },
        None => marked,
    };
    if let Some((name, mark)) = encoding.filter(|(name, _)| *name != "UTF-8") {
        let low_byte = if name.ends_with("LE") { 0 } else { mark.len() - 1 };
        let narrow = |unit: &[u8]| if unit.iter().filter(|byte| **byte != 0).count() > 1 { 0 } else { unit[low_byte] };
        content = content.chunks_exact(mark.len()).map(narrow).collect();
    }
    if content.contains(&b'\r') {
        content.retain(|&byte| byte != b'\r');
    }
    Ok((content, encoding.is_some_and(|(name, _)| name == "UTF-8")))
}

/// The data of an Intel Hex or Motorola S-record file; `None` for any other.
fn hex_records(content: &[u8]) -> Option<Vec<u8>> {
    let (format, mut data) = (content.first().filter(|first| matches!(first, b':' | b'S'))?, Vec::new());
    for line in content.lines() {
        // How many bytes come before the data, in a record that has some.
        let (digits, header) = match line {
            [b':', digits @ ..] if line.len() >= 11 => (digits, (&line[7..9] == b"00").then_some(4)),
            [b'S', kind @ b'1'..=b'3', digits @ ..] => (digits, Some(usize::from(kind - b'0') + 2)),
            [b'S', b'0' | b'5' | b'7'..=b'9', digits @ ..] if line.len() >= 10 => (digits, None),
            _ => return None,
        };
        let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok().filter(|it| it.len() == 2)?, 16).ok();
        let record = digits.chunks(2).map(byte).collect::<Option<Vec<u8>>>().filter(|_| line[0] == *format)?;
        if let Some(header) = header {
            data.extend(record.get(header..record.len().checked_sub(1)?)?);
        }
    }
    Some(data)
}

/// The runs of text in any data. Only one that a newline ends can be empty.
struct Runs<'a> {
    rest: &'a [u8],
    is_utf8: bool,
    joins_lines: bool,
    longest: usize,
}

impl Runs<'_> {
    /// The length of the character at `at`, if it is text.
    fn width(&self, at: usize) -> Option<usize> {
        match *self.rest.get(at)? {
            b' '..=b'~' | b'\t' => Some(1),
            b'\n' if self.joins_lines => Some(1),
            first @ 0xC0..0xF8 if self.is_utf8 => {
                let width = first.leading_ones() as usize;
                self.rest.get(at + 1..at + width)?.iter().all(|byte| byte.leading_ones() == 1).then_some(width)
            }
            _ => None,
        }
    }
}

impl<'a> Iterator for Runs<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        while !self.rest.is_empty() {
            let mut length = 0;
            while let Some(width) = self.width(length).filter(|_| length != self.longest) {
                length += width;
            }
            let (run, after) = self.rest.split_at(length);
            self.rest = if length == self.longest { after } else { after.get(1..).unwrap_or_default() };
            if length > 0 || after.starts_with(b"\n") {
                return Some(run);
            }
        }
        None
    }
}
