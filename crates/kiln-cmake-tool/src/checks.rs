//! `cmake -E __run_co_compile`: linters that run beside a compile or a link.

use std::io::{self, Write};
use std::process::Output;

use anyhow::{Context, Result, bail};
use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::list;

use crate::programs;

pub(crate) fn run(arguments: &[Str]) -> Result<u8> {
    let end = arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len());
    let compile = arguments.get(end + 1..).unwrap_or_default();
    let options = arguments[..end].iter().map(|word| {
        let (name, value) = word.split_once_str("=").with_context(|| format!("{word} is not an option"))?;
        Ok((name, Str::from(value)))
    });
    let options = options.collect::<Result<Vec<_>>>()?;
    let value =
        |wanted: &str| options.iter().find(|(name, _)| *name == wanted.as_bytes()).map(|(_, value)| value.clone());
    let checks: Vec<_> = options.iter().filter(|(name, _)| !matches!(*name, b"--source" | b"--launcher")).collect();
    if checks.is_empty() || (compile.is_empty() && value("--lwyu").is_none()) {
        bail!("__run_co_compile needs a check and, after --, a command that compiles");
    }
    for (name, words) in checks {
        match check(name, list::split(words).collect(), value("--source").unwrap_or_default(), compile)? {
            0 => {}
            code => return Ok(code),
        }
    }
    let words: Vec<Str> =
        list::split(&value("--launcher").unwrap_or_default()).chain(compile.iter().cloned()).collect();
    if compile.is_empty() { Ok(0) } else { programs::run(&mut programs::command(&words)) }
}

/// Runs one tool and shows its findings. Returns the exit code that the build should see.
fn check(name: &[u8], mut words: Vec<Str>, source: Str, compile: &[Str]) -> Result<u8> {
    anyhow::ensure!(!words.is_empty(), "{} names no program", name.as_bstr());
    // The tool writes no fixes when it has none, which would leave old ones in place.
    for fixes in words.iter().filter_map(|word| word.strip_prefix(b"--export-fixes=")) {
        kiln_os::files::remove(kiln_base::path::from_bytes(fixes), false)?;
    }
    let has_database = words.iter().any(|word| *word == "-p" || word.starts_with(b"-p="));
    let is_preprocessor_flag = |word: &&Str| matches!(word[..], [b'-', b'D' | b'I' | b'U', _, ..]);
    match name {
        b"--iwyu" => words.extend_from_slice(compile.get(1..).unwrap_or_default()),
        b"--tidy" if !has_database => words.extend([source, "--".into()].into_iter().chain(compile.iter().cloned())),
        b"--tidy" | b"--cpplint" => words.push(source),
        b"--cppcheck" => words.extend(compile.iter().filter(is_preprocessor_flag).cloned().chain([source])),
        b"--icstat" => words.extend(["analyze", "--"].map(Str::from).into_iter().chain(compile.iter().cloned())),
        b"--lwyu" => {}
        _ => bail!("kiln does not support the check {}", name.as_bstr()),
    }
    let Output { status, stdout, stderr } =
        programs::command(&words).output().with_context(|| format!("cannot run {}", words[0]))?;
    let code = status.code().map_or(1, |code| code as u8);
    let warning = |text: &[u8]| cat!("Warning: ", words[0], " reports:\n", text);
    let (shown, code) = match name {
        b"--iwyu" => {
            let has_advice =
                ["should remove these lines:", "should add these lines:"].iter().any(|it| stderr.contains_str(it));
            let is_strict = words.windows(2).any(|pair| pair[0] == "-Xiwyu" && pair[1].starts_with(b"--error"));
            (if has_advice { warning(&stderr) } else { Str::EMPTY }, if is_strict { code } else { 0 })
        }
        b"--lwyu" if stdout.contains_str("Unused direct dependencies:") => (cat!("Warning: ", stdout), 0),
        b"--lwyu" => (Str::EMPTY, 0),
        b"--cpplint" => (if code == 0 { Str::EMPTY } else { warning(&cat!(stdout, stderr)) }, 0),
        b"--tidy" => {
            io::stdout().write_all(&stdout)?;
            (if code == 0 { Str::EMPTY } else { stderr.into() }, code)
        }
        _ => (cat!(stdout, stderr), code),
    };
    io::stderr().write_all(&shown)?;
    Ok(code)
}
