//! `kiln gn` against GN, on LLVM's GN build and on GN's own example.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::Suite;
use crate::gn_trees::{ALL_TARGETS, GN_FILES, Llvm, NVPTX_AND_X86, gn_files, write_synthetic};
use crate::process::CommandExt;
use crate::world::{Side, World, empty};

pub(super) const SUITES: &[Suite] = &[
    Suite { name: "gn-llvm", about: "the same build as GN for LLVM 22 and 23, with four sets of arguments", run: llvm },
    Suite {
        name: "gn-small",
        about: "the same build as GN for its simple_build example and a generated project",
        run: small,
    },
    Suite { name: "gn-queries", about: "GN's answers to queries on LLVM, and its JSON files", run: queries },
    Suite { name: "gn-format", about: "GN's layout for each of LLVM's GN files, as it is and flattened", run: format },
    Suite { name: "gn-filecheck", about: "kiln gn and kiln ninja build a working FileCheck", run: filecheck },
];

fn versions(world: &World) -> [PathBuf; 2] {
    [world.path("ROCM_SOURCE"), world.corpus.join("llvm-22")]
}

fn llvm(world: &World, quick: bool) -> Result<String> {
    let mut summary = String::new();
    for source in versions(world).iter().take(if quick { 1 } else { 2 }) {
        let tree = Llvm::mirror(world, source, world.scratch("gn-llvm")?)?;
        for arguments in [NVPTX_AND_X86, "", ALL_TARGETS, "is_debug=true"].into_iter().take(if quick { 1 } else { 4 }) {
            empty(&tree.root.join("out"))?;
            Side::BOTH.into_iter().try_for_each(|side| tree.generate(side, arguments).read().map(drop))?;
            let same = world.same_build(&tree.out(Side::Peer), &tree.out(Side::Kiln))?;
            summary += &format!("\n  {} {arguments}: {same}", source.display());
            if arguments == NVPTX_AND_X86 {
                nvptx_has_no_parser(world, &tree)?;
            }
        }
    }
    Ok(summary)
}

fn nvptx_has_no_parser(world: &World, tree: &Llvm) -> Result<()> {
    let out = tree.out(Side::Kiln);
    let manifest = fs_err::read_to_string(out.join("build.ninja"))?;
    for (part, nvptx_has_it) in [("AsmParser", false), ("Disassembler", false), ("AsmPrinter", true)] {
        ensure!(
            nvptx_has_it
                || (manifest.contains(&format!("LLVMX86{part}")) && !manifest.contains(&format!("LLVMNVPTX{part}"))),
            "{part} in the graph"
        );
        let list = format!("gen/llvm/include/llvm/Config/{part}s.def");
        world.tool(Side::Kiln, "ninja").arg("-C").arg(&out).arg(&list).read()?;
        let text = fs_err::read_to_string(out.join(&list))?;
        ensure!(text.contains("(X86)") && text.contains("(NVPTX)") == nvptx_has_it, "{list} is wrong:\n{text}");
    }
    Ok(())
}

fn small(world: &World, _: bool) -> Result<String> {
    let (example, synthetic) = (world.scratch("gn-example")?, world.scratch("gn-synthetic")?);
    Command::new("cp").arg("-R").arg(world.corpus.join("gn/examples/simple_build/.")).arg(&example).run()?;
    write_synthetic(&synthetic, 100)?;
    let mut summaries = Vec::new();
    for root in [example, synthetic] {
        let out = |side: Side| root.join("out").join(side.name());
        Side::BOTH.into_iter().try_for_each(|side| {
            world.tool(side, "gn").current_dir(&root).arg("gen").arg(out(side)).read().map(drop)
        })?;
        summaries.push(world.same_build(&out(Side::Peer), &out(Side::Kiln))?);
    }
    Ok(summaries.join("; "))
}

const QUERIES: &[&str] = &[
    "ls",
    "desc //llvm/lib/Target/NVPTX:LLVMNVPTXCodeGen",
    "refs //llvm/lib/Demangle --all",
    "path //llvm/tools/llc //llvm/lib/Demangle",
    "outputs //llvm/utils/FileCheck llvm/lib/Support/APInt.cpp //llvm/lib/Target/NVPTX:NVPTXGenDAGISel",
    "args --list",
    "args --list --json",
    "args --list --short --overrides-only",
    "ls //llvm/lib/Target/* --type=static_library --as=output",
    "ls --testonly=true --default-toolchain",
    "ls //clang/lib/* --as=buildfile",
    "desc //*",
    "desc //* --format=json",
    "desc //llvm/lib/Target/NVPTX/* deps",
    "desc //llvm/tools/llc deps --all",
    "desc //llvm/tools/llc deps --tree",
    "desc //llvm/utils/FileCheck deps --all --tree",
    "desc //llvm/tools/llc --blame",
    "desc //llvm/test runtime_deps",
    "desc //llvm/utils/gn/build:compiler_defaults",
    "refs //llvm/lib/Target/NVPTX/TargetInfo",
    "refs //llvm/lib/Target/NVPTX/TargetInfo --tree",
    "refs //llvm/lib/Support/APInt.cpp //llvm/lib/Target/NVPTX/NVPTX.td",
    "refs //llvm/utils/gn/build:no_rtti --type=executable",
    "path //llvm/lib/Support //clang/tools/driver:clang --all",
    "path //llvm/test //llvm/lib/Target/NVPTX --with-data",
    "path //llvm/lib/Support //llvm/include/llvm/Config:llvm-config --public",
];

fn queries(world: &World, quick: bool) -> Result<String> {
    let tree = Llvm::mirror(world, &world.path("ROCM_SOURCE"), world.scratch("gn-queries")?)?;
    // Both answer for one directory, so that the paths agree.
    let out = tree.out(Side::Peer);
    let [peer, kiln] = Side::BOTH.map(|side| {
        tree.gn(side, "gen", &out)
            .args([&format!("--args={ALL_TARGETS}"), "--ide=json", "--export-compile-commands"])
            .read()?;
        let commands: Vec<Value> = serde_json::from_slice(&fs_err::read(out.join("compile_commands.json"))?)?;
        Ok::<_, anyhow::Error>((
            fs_err::read_to_string(out.join("project.json"))?,
            commands.iter().map(compile_command).collect::<Vec<_>>().join("\n"),
        ))
    });
    let (peer, kiln) = (peer?, kiln?);
    same("project.json", &peer.0, &kiln.0)?;
    same("compile_commands.json", &peer.1, &kiln.1)?;
    let queries = &QUERIES[..if quick { 6 } else { QUERIES.len() }];
    for query in queries {
        let words: Vec<&str> = query.split(' ').collect();
        let [peer, kiln] = Side::BOTH.map(|side| tree.gn(side, words[0], &out).args(&words[1..]).read());
        same(query, &peer?, &kiln?)?;
    }
    let [peer, kiln] = Side::BOTH.map(|side| tree.gn(side, "check", &out).output());
    let (peer, kiln) = (peer?, kiln?);
    ensure!(peer.status == kiln.status, "check ends with {}, not {}", kiln.status, peer.status);
    let faults = check_faults(&peer.stdout);
    same("check", &faults, &check_faults(&kiln.stdout))?;
    Ok(format!(
        "{} queries, project.json, compile_commands.json and {} faults of check agree",
        queries.len(),
        faults.lines().count()
    ))
}

/// An entry with its command as the shell reads it, since GN pads and quotes words otherwise.
fn compile_command(entry: &Value) -> String {
    let command = entry["command"].as_str().unwrap_or_default();
    format!("{} {} {:?}", entry["directory"], entry["file"], shlex::split(command).ok_or(command))
}

/// The headline of each bad include, and the name of each missing source, for which the tools point at different lines.
fn check_faults(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let faults = output.split("ERROR at ").skip(1).filter_map(|fault| match fault.lines().next()? {
        headline if headline.ends_with("not found.") => {
            fault.split_whitespace().rfind(|word| word.starts_with("//")).map(|file| file.trim_end_matches(':'))
        }
        headline => Some(headline),
    });
    BTreeSet::from_iter(faults).into_iter().collect::<Vec<_>>().join("\n")
}

fn same(what: &str, peer: &str, kiln: &str) -> Result<()> {
    if peer == kiln {
        return Ok(());
    }
    let line = peer.lines().zip(kiln.lines()).take_while(|(peer, kiln)| peer == kiln).count();
    let [peer, kiln] = [peer, kiln].map(|text| text.lines().nth(line).unwrap_or("(the end)"));
    bail!("{what} differs in line {}:\n  GN:   {peer}\n  kiln: {kiln}", line + 1)
}

fn format(world: &World, _: bool) -> Result<String> {
    let mut inputs = Vec::new();
    for file in
        versions(world).map(|source| gn_files(&source.join(GN_FILES))).into_iter().collect::<Result<Vec<_>>>()?.concat()
    {
        let text = fs_err::read_to_string(&file)?;
        // Most are in the standard layout already, which doing nothing would keep.
        let flat: String = text.lines().map(|line| format!("{}\n", line.trim_start())).collect();
        inputs.extend([(file.clone(), text), (file, flat.replace(" =\n", " = ").replace(" +\n\"", " + \""))]);
    }
    let names: Vec<String> = (0..inputs.len()).map(|index| format!("{index}.gn")).collect();
    let [peer, kiln] = Side::BOTH.map(|side| {
        let directory = world.scratch(&format!("gn-format/{}", side.name()))?;
        names.iter().zip(&inputs).try_for_each(|(name, (_, text))| fs_err::write(directory.join(name), text))?;
        fs_err::write(directory.join(".gn"), "buildconfig = \"//none.gn\"\n")?;
        world.tool(side, "gn").current_dir(&directory).arg("format").args(&names).read().map(|_| directory)
    });
    let (peer, kiln) = (peer?, kiln?);
    for (name, (file, _)) in names.iter().zip(&inputs) {
        same(
            &format!("{name}, from {}", file.display()),
            &fs_err::read_to_string(peer.join(name))?,
            &fs_err::read_to_string(kiln.join(name))?,
        )?;
    }
    Ok(format!("{} files agree, in two forms each", inputs.len() / 2))
}

/// The build directory lasts, since compiling takes minutes.
fn filecheck(world: &World, _: bool) -> Result<String> {
    let tree = Llvm::mirror(world, &world.path("ROCM_SOURCE"), world.directory("gn-filecheck")?)?;
    let out = tree.out(Side::Kiln);
    tree.generate(Side::Kiln, "is_optimized=false").read()?;
    let ninja = || {
        let mut ninja = world.tool(Side::Kiln, "ninja");
        ninja.current_dir(&out).args(std::env::var("KILN_XTASK_JOBS").map(|jobs| format!("-j{jobs}"))).arg("FileCheck");
        ninja
    };
    ninja().read()?;
    let again = ninja().read()?;
    ensure!(again.contains("no work to do"), "a second build still had work:\n{again}");
    let steps = ninja().args(["-t", "commands"]).read()?.lines().count();
    fs_err::write(out.join("checks"), "CHECK: one\nCHECK-NEXT: t{{w}}o\n")?;
    for (input, passes) in [("one\ntwo\n", true), ("one\nthree\n", false)] {
        fs_err::write(out.join("input"), input)?;
        let status = Command::new(out.join("bin/FileCheck"))
            .current_dir(&out)
            .args(["checks", "--input-file=input"])
            .output()?
            .status;
        ensure!(status.code() == Some(i32::from(!passes)), "FileCheck ended with {status} on {input:?}");
    }
    Ok(format!("built in {steps} steps; it accepts and rejects as it should"))
}
