//! `cmake -E bin2c`.

use std::io::{Read, Write};

use anyhow::{Context, Result, bail, ensure};
use kiln_base::{ByteSlice, Str, cat};

const BYTES_PER_LINE: usize = 32;

pub(crate) fn run(arguments: &[Str]) -> Result<()> {
    let (mut is_signed, mut is_decimal, mut ending) = (false, false, "\n");
    let (mut template, mut array_name, mut length_name) = (None, None, None);
    let (mut files, mut words) = (Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        let (option, attached) =
            word.split_once_str("=").map_or((&word[..], None), |(name, it)| (name, Some(it.into())));
        let mut value =
            || attached.clone().or_else(|| words.next().cloned()).with_context(|| format!("{word} needs a value"));
        match option {
            b"--signed" => is_signed = true,
            b"--decimal" => is_decimal = true,
            b"--trailing-comma" => ending = ",\n",
            b"--template-file" => template = Some(fs_err::read(value()?.as_path())?),
            b"--template-array-placeholder" => array_name = Some(value()?),
            b"--template-length-placeholder" => length_name = Some(value()?),
            b"--" => files.extend(words.by_ref()),
            _ => files.push(word),
        }
    }
    ensure!(files.len() <= 2, "bin2c takes an input and an output, and no more");
    ensure!(template.is_some() || array_name.is_none() && length_name.is_none(), "a placeholder needs --template-file");
    let mut bytes = Vec::new();
    crate::open(files.first().copied().unwrap_or(&"-".into()))?.read_to_end(&mut bytes)?;
    let mut text = array(&bytes, is_signed, is_decimal, ending);
    if let Some(template) = template {
        text = fill(
            &template,
            [placeholder(array_name, "array")?, placeholder(length_name, "length")?],
            &text,
            bytes.len(),
        )?;
    }
    match files.get(1).filter(|file| ***file != "-") {
        Some(file) => fs_err::write(file.as_path(), text)?,
        None => std::io::stdout().write_all(&text)?,
    }
    Ok(())
}

fn array(bytes: &[u8], is_signed: bool, is_decimal: bool, ending: &str) -> Vec<u8> {
    let spell = |byte: u8| match if is_signed { i16::from(byte as i8) } else { i16::from(byte) } {
        value if is_decimal => format!("{value:>4},"),
        value => format!("{}0x{:02X},", if value < 0 { '-' } else { ' ' }, value.abs()),
    };
    let (spellings, mut text) = ((0..=255).map(spell).collect::<Vec<_>>(), Vec::new());
    for line in bytes.chunks(BYTES_PER_LINE) {
        text.extend(if text.is_empty() { &b" "[..] } else { b"\n " });
        line.iter().for_each(|&byte| text.extend_from_slice(spellings[usize::from(byte)].as_bytes()));
    }
    if text.pop().is_some() {
        text.extend(ending.bytes());
    }
    text
}

fn placeholder(given: Option<Str>, default: &str) -> Result<Str> {
    let name = given.unwrap_or_else(|| default.into());
    let is_valid = !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_/.+-".contains(byte));
    ensure!(is_valid, "\"{name}\" cannot name a placeholder");
    Ok(cat!("@", name, "@"))
}

fn fill(template: &[u8], [array, length]: [Str; 2], text: &[u8], count: usize) -> Result<Vec<u8>> {
    let halves = template.split_once_str(&array);
    let (before, after) = halves.unwrap_or((template, b""));
    if before.contains_str(&length) || after.contains_str(&array) || array == length {
        bail!("a template has {array} at most once, and {length} only after it");
    }
    let text = if halves.is_none() || text.is_empty() { Str::EMPTY } else { cat!("\n", text) };
    Ok([before, &text, &after.replace(length, count.to_string())].concat())
}
