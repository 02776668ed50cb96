//! `cmake -E cmake_ninja_depends`: the modules and files that a preprocessed Fortran source names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use kiln_base::Str;

use crate::Arguments;
use crate::formats::{self, Name, Rule, Scan, TargetInfo};

#[derive(Default)]
struct Findings {
    provides: BTreeSet<String>,
    requires: BTreeSet<String>,
    files: BTreeSet<PathBuf>,
}

/// Writes the scan of one source, and a depfile of what it included.
pub fn scan_fortran(words: &[Str]) -> Result<()> {
    let arguments = Arguments::parse(words)?;
    let (info, source): (TargetInfo, _) = (formats::read(arguments.required("tdi")?)?, arguments.required("src")?);
    let original = Path::new(arguments.options.get("src-orig").map_or(source, String::as_str));
    let extension = original.extension().unwrap_or_default().to_ascii_lowercase();
    let is_fixed_form = ["f", "for", "ftn", "f77", "fpp"].iter().any(|it| extension == *it);
    let directories = original.parent().into_iter().chain(info.include_directories.iter().map(Path::new));

    let (mut findings, mut pending) = (Findings::default(), vec![PathBuf::from(source)]);
    while let Some(file) = pending.pop() {
        for statement in statements(&String::from_utf8_lossy(&fs_err::read(file)?), is_fixed_form) {
            let included = findings.read(&statement, &info);
            let found = included.and_then(|name| directories.clone().map(|it| it.join(name)).find(|it| it.is_file()));
            pending.extend(found.filter(|file| findings.files.insert(file.clone())));
        }
    }

    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let inputs: String = findings.files.iter().map(|it| format!(" \\\n {}", escape(&it.to_string_lossy()))).collect();
    kiln_os::atomic::write(
        arguments.required("dep")?.as_ref(),
        format!("{}:{inputs}\n", escape(arguments.required("out")?)).as_bytes(),
    )?;
    let names = |names: BTreeSet<String>| names.into_iter().map(|logical_name| Name { logical_name }).collect();
    let primary_output = arguments.required("obj")?.to_owned();
    let rule = Rule { primary_output, provides: names(findings.provides), requires: names(findings.requires) };
    Ok(kiln_os::atomic::write(
        arguments.required("ddi")?.as_ref(),
        &serde_json::to_vec(&Scan { version: 1, rules: vec![rule] })?,
    )?)
}

impl Findings {
    /// Notes what a statement says. Gives the name of a file that it includes.
    fn read<'a>(&mut self, statement: &'a str, info: &TargetInfo) -> Option<&'a str> {
        let quoted = || statement.split(['"', '\'']).nth(1);
        if statement.starts_with('#') {
            self.files.extend(quoted().map(PathBuf::from).filter(|file| file.is_file()));
            return None;
        }
        let mut spaced = statement.to_ascii_lowercase().replace("::", " ");
        for mark in [",", "(", ")", ":", "\"", "'", "="] {
            spaced = spaced.replace(mark, &format!(" {mark} "));
        }
        let submodule = |parent: &str, name: &str| {
            format!("{parent}{}{name}{}", info.submodule_separator, info.submodule_extension)
        };
        match spaced.split_whitespace().collect::<Vec<_>>()[..] {
            ["include", "\"" | "'", ..] => return quoted(),
            ["module", name] => drop(self.provides.insert(format!("{name}.mod"))),
            ["use", ",", "non_intrinsic", name, ..] | ["use", name] | ["use", name, ",", ..] => {
                self.requires.insert(format!("{name}.mod"));
            }
            ["submodule", "(", module, ")", name] => {
                self.requires.insert(format!("{module}.mod"));
                self.provides.insert(submodule(module, name));
            }
            ["submodule", "(", module, ":", parent, ")", name] => {
                self.requires.insert(submodule(module, parent));
                self.provides.insert(submodule(module, name));
            }
            _ => {}
        }
        None
    }
}

/// The statements and preprocessor lines, with continued lines joined and comments removed.
fn statements(text: &str, is_fixed_form: bool) -> Vec<String> {
    let (mut statements, mut quote, mut is_continued) = (vec![String::new()], None, false);
    for line in text.lines() {
        if line.starts_with('#') {
            statements.insert(statements.len() - 1, line.to_owned());
            continue;
        }
        if matches!(line.trim_start().chars().next(), None | Some('!'))
            || (is_fixed_form && line.starts_with(['c', 'C', '*']))
        {
            continue;
        }
        let marked = line
            .strip_prefix("     ")
            .filter(|_| is_fixed_form)
            .and_then(|it| it.strip_prefix(|mark| mark != ' ' && mark != '0'));
        if !is_continued && marked.is_none() {
            statements.push(String::new());
            quote = None;
        }
        let line = marked.or(line.trim_start().strip_prefix('&')).unwrap_or(line);
        let mut statement = statements.pop().unwrap_or_default();
        for character in line.chars() {
            match (character, quote) {
                ('!', None) => break,
                (';', None) => statements.push(std::mem::take(&mut statement)),
                ('"' | '\'', None) => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ => {}
            }
            statement.extend((character != ';' || quote.is_some()).then_some(character));
        }
        is_continued = statement.trim_end().ends_with('&');
        statement.truncate(statement.trim_end().len() - usize::from(is_continued));
        statements.push(statement);
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_modules_through_comments_and_continuations() {
        let text = "MODULE One ! use no\nuse &\n ! between\n & Two, only: x; use :: three\nuse, intrinsic :: iso_c_binding\n\
            print *, 'a; use no'\nmodule procedure p\nuse = 1\nsubmodule (one:kid) grandkid\n";
        let info =
            TargetInfo { submodule_separator: "@".into(), submodule_extension: ".smod".into(), ..Default::default() };
        let mut findings = Findings::default();
        statements(text, false).iter().for_each(|statement| _ = findings.read(statement, &info));
        assert_eq!(Vec::from_iter(findings.provides), ["one.mod", "one@grandkid.smod"]);
        assert_eq!(Vec::from_iter(findings.requires), ["one@kid.smod", "three.mod", "two.mod"]);
    }
}
