//! Reading input files, and remembering them so that the build regenerates when one changes.

use std::io::{self};
use std::sync::Mutex;

use kiln_base::{HashMap, HashSet, Str, cat};
use kiln_gn_model::Layout;
use kiln_gn_syntax::{Error, Result, Source, Span};

use crate::session::lock;

#[derive(Default)]
pub(crate) struct Files {
    /// Where to look for what the source tree lacks.
    pub secondary_source: Option<Str>,
    /// Build files by their names, which several toolchains may each run.
    sources: Mutex<HashMap<Str, &'static Source>>,
    /// The system paths of all other inputs.
    others: Mutex<HashSet<Str>>,
    /// What `write_file` wrote.
    pub written: Mutex<HashSet<Str>>,
}

impl Files {
    /// The system paths at which a file may lie, in order.
    pub(crate) fn candidates(&self, layout: &Layout, file: &Str) -> impl Iterator<Item = Str> {
        let secondary = self.secondary_source.iter().zip(file.strip_prefix(b"//"));
        [layout.system(file)].into_iter().chain(secondary.map(|(tree, rest)| layout.system(&cat!(tree, rest))))
    }

    fn find(&self, layout: &Layout, file: &Str, usage: Span) -> Result<(Str, Vec<u8>)> {
        for path in self.candidates(layout, file) {
            match std::fs::read(path.as_path()) {
                Ok(text) => return Ok((path, text)),
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                Err(error) => return Err(Error::at(usage, format!("Cannot read {path}: {error}."))),
            }
        }
        let tried: Vec<String> = self.candidates(layout, file).map(|path| path.to_string()).collect();
        Err(Error::at(usage, format!("There is no file {file}.")).help(format!("Looked for {}.", tried.join(" and "))))
    }

    /// A file of GN code, which `usage` asks for.
    pub(crate) fn source(&self, layout: &Layout, file: &Str, usage: Span) -> Result<&'static Source> {
        if let Some(source) = lock(&self.sources).get(file) {
            return Ok(source);
        }
        let (path, text) = self.find(layout, file, usage)?;
        Ok(lock(&self.sources).entry(file.clone()).or_insert_with(|| Source::new(file, path, text)))
    }

    pub(crate) fn data(&self, layout: &Layout, file: &Str, usage: Span) -> Result<Vec<u8>> {
        let (path, text) = self.find(layout, file, usage)?;
        self.depend_on(path);
        Ok(text)
    }

    pub(crate) fn depend_on(&self, system_path: Str) {
        lock(&self.others).insert(system_path);
    }

    pub(crate) fn source_count(&self) -> usize {
        lock(&self.sources).len()
    }

    /// The system paths of all inputs, sorted.
    pub(crate) fn inputs(&self) -> Vec<Str> {
        let mut paths: Vec<Str> = lock(&self.sources).values().map(|source| source.path.clone()).collect();
        paths.extend(lock(&self.others).iter().cloned());
        paths.sort_unstable();
        paths.dedup();
        paths
    }
}
