//! The step that runs `gn gen` again when an input changes. It also records the switches of the directory.

use std::io::{BufRead, BufReader};
use std::path::Path;

use kiln_base::{ByteSlice, Str, cat, path, shell};
use kiln_gn_eval::Project;
use kiln_gn_syntax::{Result, bail};
use kiln_graph::{Fragment, Manifest};
use kiln_os::atomic;

use crate::CommandLine;
use crate::open::MANIFEST;

/// Ninja deletes the output of an interrupted step that has a depfile, so the step's output is not the manifest.
const STAMP: &str = "build.ninja.stamp";
pub(crate) const DEPFILE: &str = "build.ninja.d";

pub(super) fn write_step(fragment: &mut Fragment, project: &Project, line: &CommandLine) -> Result<()> {
    let from_build = |path: &[u8]| path::relative(&path::normalize(&project.build_file("")), &path::normalize(path));
    let root = path::normalize(&from_build(&project.layout.root));
    let mut words = vec![std::env::current_exe()?.into(), "gn".into(), cat!("--root=", root), "-q".into()];
    if project.dotfile != cat!(project.layout.root, ".gn") {
        words.push(cat!("--dotfile=", from_build(&project.dotfile)));
    }
    for (name, value) in &line.switches {
        words.push(match &name[..] {
            b"args" | b"clean-stale" | b"root" | b"dotfile" | b"q" | b"regeneration" | b"short" | b"json"
            | b"overrides-only" => {
                continue;
            }
            b"runtime-deps-list-file" => cat!("--", name, "=", Str::from(std::path::absolute(value.as_path())?)),
            b"script-executable" => cat!("--", name, "=", value),
            _ if value.is_empty() => cat!("--", name),
            _ => cat!("--", name, "=", value),
        });
    }
    words.extend(["gen".into(), ".".into()]);
    fragment.variable("ninja_required_version", project.ninja_required_version.as_deref().unwrap_or(b"1.7.2"));
    let command = shell::command_line(words);
    fragment
        .rule("gn")
        .bind("command", command)
        .bind("pool", "console")
        .bind("description", "Regenerating ninja files");
    fragment.step("gn").output(STAMP).bind("generator", "1").bind("depfile", DEPFILE);
    fragment.step("phony").output(MANIFEST).input(STAMP).bind("generator", "1");
    Ok(())
}

/// Records the inputs, given by system paths, and marks the directory as up to date.
pub(super) fn finish(project: &Project, inputs: &[Str]) -> Result<()> {
    let (layout, mut depfile) = (&project.layout, format!("{STAMP}:").into_bytes());
    for input in inputs {
        depfile.push(b' ');
        for &byte in layout.in_build(&layout.from_system(input)).iter() {
            match byte {
                b' ' | b'#' => depfile.extend([b'\\', byte]),
                b'$' => depfile.extend(b"$$"),
                _ => depfile.push(byte),
            }
        }
    }
    depfile.push(b'\n');
    atomic::write_if_changed(project.build_file(DEPFILE).as_path(), &depfile)?;
    Ok(fs_err::write(project.build_file(STAMP).as_path(), "")?)
}

/// Leaves a manifest that can do nothing but regenerate, and will.
pub(crate) fn write_regenerating_manifest(project: &Project, line: &CommandLine) -> Result<()> {
    atomic::write(project.build_file(DEPFILE).as_path(), format!("{STAMP}: regenerate-after-clean\n").as_bytes())?;
    let mut fragment = Fragment::default();
    write_step(&mut fragment, project, line)?;
    Ok(Manifest::from_iter([fragment]).write(project.build_file(MANIFEST).as_path())?)
}

/// The command line with which a directory regenerates, whether kiln or GN made it.
pub(crate) fn regeneration_switches(directory: &Path) -> Result<CommandLine> {
    let lines = BufReader::new(fs_err::File::open(directory.join(MANIFEST))?).split(b'\n');
    let head: Vec<Vec<u8>> = lines.take(8).collect::<Result<_, _>>()?;
    let command =
        head.windows(2).find_map(|pair| pair[1].strip_prefix(b"  command = ").filter(|_| pair[0] == b"rule gn"));
    let unescaped =
        command.map(|command| kiln_base::join(command.split_str("$$").map(|part| part.replace("$", "")), "$"));
    let Some(words) = unescaped.and_then(|command| shlex::bytes::split(&command)) else {
        bail!(
            "{} was not made by `gn gen`: its {MANIFEST} does not start with a rule that runs gn.",
            directory.display()
        );
    };
    Ok(CommandLine::parse(words.iter().map(|word| path::from_bytes(word).into())))
}
