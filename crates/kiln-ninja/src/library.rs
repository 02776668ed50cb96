//! What generators ask of the engine.

use std::io;
use std::path::Path;

use kiln_base::Str;
use kiln_graph::{Graph, Manifest, snapshot};

use crate::build::{Build, Capacity, Plan, Settings, Status, Stopped};
use crate::logs::{self, Logs};
use crate::run::{Inline, Launcher};
use crate::scan::Scan;
use crate::tools;
use crate::tree::Tree;

pub struct Transcript {
    pub succeeded: bool,
    /// What `ninja -v` would have printed.
    pub output: Vec<u8>,
}

/// Builds the targets, or the defaults, in `directory`, one step at a time. Writes only what the steps write.
///
/// Changes nothing about this process, so several threads may call it at once.
pub fn build_in_memory(
    manifest: &Manifest,
    directory: &Path,
    targets: &[&[u8]],
    launcher: &dyn Launcher,
) -> io::Result<Transcript> {
    let (text, mut status) = (manifest.text()?, Status::in_memory());
    let mut build = || -> anyhow::Result<Result<(), Stopped>> {
        let graph = Graph::parse(directory, &text)?;
        let mut scan = Scan::new(Tree::new(&graph, directory), Logs::default());
        scan.visit(&scan.targets(&Vec::from_iter(targets.iter().map(|&name| name.into())))?)?;
        let (plan, settings) = (Plan::new(&mut scan), Settings::default());
        let runner = &mut Inline::new(Some((launcher, directory)));
        Ok(Build::new(&mut scan, plan, &settings, &mut status, None).run(runner, Capacity::fixed(1)))
    };
    let complaint = match build() {
        Ok(Ok(())) => String::new(),
        Ok(Err(stopped)) => format!("ninja: build stopped: {:#}.\n", stopped.cause),
        Err(error) => format!("ninja: error: {error:#}\n"),
    };
    let mut output = status.into_transcript();
    output.extend(complaint.bytes());
    Ok(Transcript { succeeded: complaint.is_empty(), output })
}

#[derive(Default)]
pub struct Tidy<'a> {
    /// Outputs that the generator has just written itself, such as `build.ninja`.
    pub restat: &'a [Str],
    /// Whether to remove outputs of earlier builds that the manifest no longer makes.
    pub clean_dead: bool,
}

/// Brings a build directory in line with its new `build.ninja`: makes the snapshot and tidies the logs.
pub fn after_generating(directory: &Path, tidy: &Tidy) -> io::Result<()> {
    let tidy_up = || -> anyhow::Result<()> {
        let graph = snapshot::load(directory, b"build.ninja")?;
        let mut tree = Tree::new(&graph, directory);
        if !tree.log_directory().join(".ninja_log").exists() {
            return Ok(());
        }
        let (_lock, mut logs) = (logs::take_turn(&tree)?, Logs::read(&tree)?);
        if tidy.clean_dead {
            tools::remove_dead(&mut tree, &logs)?;
        }
        logs.compact(&tree, false)?;
        if tidy.restat.iter().any(|output| logs.commands.get(output).is_some()) {
            tools::restat(&tree, &mut logs, tidy.restat)?;
        }
        Ok(())
    };
    tidy_up().map_err(|error| io::Error::other(format!("{error:#}")))
}

/// Whether the log in `directory` has a step that made `output`. Cheap, since it does not read the graph.
pub fn has_built(directory: &Path, output: &str) -> bool {
    let field = format!("\t{output}\t");
    std::fs::read(directory.join(".ninja_log")).is_ok_and(|log| kiln_base::ByteSlice::contains_str(&log[..], field))
}

#[cfg(test)]
mod tests {
    use kiln_graph::{Fragment, Text};

    use super::*;
    use crate::Direct;

    #[test]
    fn builds_elsewhere_and_leaves_only_outputs() {
        let mut fragment = Fragment::default();
        fragment.rule("make").bind("command", Text::new().raw(": && touch $out && ls $in && :"));
        fragment.rule("fail").bind("command", "echo why; exit 3");
        fragment.step("make").output("sub/a");
        fragment.step("fail").output("b").input("sub/a");
        let (manifest, directory) = (Manifest::from_iter([fragment]), tempfile::tempdir().unwrap());
        assert!(build_in_memory(&manifest, directory.path(), &[b"sub/a"], &Direct).unwrap().succeeded);
        let Transcript { succeeded, output } = build_in_memory(&manifest, directory.path(), &[], &Direct).unwrap();
        let expected = "[1/2] : && touch sub/a && ls  && :\nsub\n[2/2] echo why; exit 3\n\
            FAILED: [code=3] b \necho why; exit 3\nwhy\nninja: build stopped: subcommand failed.\n";
        assert_eq!((succeeded, str::from_utf8(&output).unwrap()), (false, expected));
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }
}
