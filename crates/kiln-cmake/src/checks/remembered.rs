//! Building a check of sources through the prober, in place of the engine.

use kiln_base::{Str, path};
use kiln_cmake_lang::Interpreter;
use kiln_graph::{Graph, Manifest};
use kiln_ninja::Transcript;
use kiln_probe::{File, Foresight, Keep, Question};

use super::plan::Plan;
use super::probing;
use super::request::{Request, Source, Subject};
use crate::session::Session;

/// `None` leaves the build to the engine.
pub(super) fn build(
    outer: &mut Interpreter,
    request: &Request,
    directory: &Str,
    manifest: &Manifest,
    artifact: &Str,
) -> Option<Transcript> {
    let (Subject::Sources(sources), true) = (&request.subject, probing::is_enabled()) else { return None };
    let graph = Graph::parse(directory.as_path(), &manifest.text().ok()?).ok()?;
    let artifact = path::strip_directory(artifact, directory)?;
    let written = sources.iter().filter_map(|source| match source {
        Source::Written(name, content) => {
            Some(File { name: name.to_vec(), content: content.to_vec(), is_executable: false })
        }
        Source::Existing(_) => None,
    });
    let mut files: Vec<File> = written.chain(probing::unwritten(directory)).collect();
    let plan =
        Plan::new(&graph, artifact, &|file| probing::is_scout() || path::join(directory, file).as_path().exists())?;
    files.extend(plan.directories());
    files.sort();
    files.dedup();
    // A scout has written nothing, and can only say what ought to be there.
    if !probing::is_scout() {
        plan.directories().try_for_each(|parent| parent.write_in(directory.as_path())).ok()?;
        files = File::list(directory.as_path()).ok()?;
    }
    let mut question = Question::new(directory, Some(files), plan.commands().into_iter().map(without_link).collect());
    if request.needs_artifact {
        question.keep = Keep::One(artifact.into());
    }
    match probing::ask(outer, &question, true) {
        Foresight::Answered(answer) => {
            Some(Transcript { succeeded: answer.succeeded(), output: plan.transcript(&answer) })
        }
        Foresight::Guessed(succeeded) => Some(Transcript { succeeded, output: Vec::new() }),
        Foresight::Declined => None,
    }
}

/// Calls kiln itself in place of the build directory's own `cmake` link, so that other directories ask the same.
fn without_link(mut words: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    if words[0] == *Session::current().tool("cmake")
        && let Ok(kiln) = std::env::current_exe()
        && kiln.ends_with("kiln")
    {
        words.splice(..1, [kiln.into_os_string().into_encoded_bytes(), b"cmake".into()]);
    }
    words
}
