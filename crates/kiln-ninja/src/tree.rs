//! A graph in its directory, with the files and dependencies that were discovered after the manifest was read.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kiln_base::{BStr, ByteSlice, HashMap, HashSet, Id, IndexSet, Str, diagnostic, path};
use kiln_graph::{FileId, Graph, Key, Step, StepId, dyndep};

/// A step's files once its dyndep file has added to them.
struct Extended {
    outputs: Vec<FileId>,
    triggers: Vec<FileId>,
    restat: bool,
}

pub(crate) struct Tree<'g> {
    pub graph: &'g Graph,
    /// Empty for the working directory.
    pub directory: &'g Path,
    /// Their ids follow the graph's.
    discovered_files: IndexSet<Str>,
    discovered_producers: HashMap<FileId, StepId>,
    extended: HashMap<StepId, Extended>,
    dyndep_users: OnceCell<HashMap<FileId, Vec<StepId>>>,
    loaded_dyndeps: HashSet<FileId>,
}

/// `path` as this process must spell it, given the directory that it is relative to.
pub(crate) fn locate<'a>(directory: &Path, path: &'a [u8]) -> Cow<'a, Path> {
    let path = path::from_bytes(path);
    if directory.as_os_str().is_empty() { path.into() } else { directory.join(path).into() }
}

/// A quick test that spares most of a large graph's long paths the search for a spelling slip.
fn has_similar_letters(left: &[u8], right: &[u8]) -> bool {
    let mut surplus = [0i32; 32];
    left.iter().for_each(|&byte| surplus[usize::from(byte % 32)] += 1);
    right.iter().for_each(|&byte| surplus[usize::from(byte % 32)] -= 1);
    surplus.iter().map(|count| count.abs()).sum::<i32>() <= 8
}

impl<'g> Tree<'g> {
    pub(crate) fn new(graph: &'g Graph, directory: &'g Path) -> Tree<'g> {
        Tree {
            graph,
            directory,
            discovered_files: IndexSet::default(),
            discovered_producers: HashMap::default(),
            extended: HashMap::default(),
            dyndep_users: OnceCell::new(),
            loaded_dyndeps: HashSet::default(),
        }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.graph.files().len() + self.discovered_files.len()
    }

    pub(crate) fn is_in_manifest(&self, file: FileId) -> bool {
        file.index() < self.graph.files().len()
    }

    pub(crate) fn path(&self, file: FileId) -> &BStr {
        match file.index().checked_sub(self.graph.files().len()) {
            None => self.graph.path(file).as_bstr(),
            Some(index) => self.discovered_files[index].as_bstr(),
        }
    }

    /// The path by which a step goes in logs and messages.
    pub(crate) fn name(&self, step: Step) -> &'g BStr {
        self.graph.path(step.all_outputs()[0]).as_bstr()
    }

    pub(crate) fn find(&self, path: &[u8]) -> Option<FileId> {
        let discovered = || Some(FileId::new(self.graph.files().len() + self.discovered_files.get_index_of(path)?));
        self.graph.file(path).or_else(discovered)
    }

    pub(crate) fn intern(&mut self, path: &[u8]) -> FileId {
        self.find(path).unwrap_or_else(|| {
            self.discovered_files.insert(path.into());
            FileId::new(self.file_count() - 1)
        })
    }

    #[inline]
    pub(crate) fn producer(&self, file: FileId) -> Option<StepId> {
        self.graph.producer(file).or_else(|| self.discovered_producers.get(&file).copied())
    }

    pub(crate) fn outputs(&self, step: Step<'g>) -> Cow<'g, [FileId]> {
        self.extended.get(&step.id).map_or(step.all_outputs().into(), |step| step.outputs.clone().into())
    }

    /// The declared inputs whose changes make the step run.
    pub(crate) fn triggers(&self, step: Step<'g>) -> Cow<'g, [FileId]> {
        self.extended.get(&step.id).map_or(step.triggers().into(), |step| step.triggers.clone().into())
    }

    pub(crate) fn is_restat(&self, step: Step) -> bool {
        step.has(Key::Restat) || self.extended.get(&step.id).is_some_and(|step| step.restat)
    }

    pub(crate) fn locate<'a>(&self, path: &'a [u8]) -> Cow<'a, Path> {
        locate(self.directory, path)
    }

    /// The file's time as it is on disk now; 0 if it does not exist.
    pub(crate) fn modified(&self, path: &[u8]) -> Result<i64> {
        kiln_os::stamp::modified(&self.locate(path)).with_context(|| format!("cannot look at '{}'", path.as_bstr()))
    }

    /// Where the logs are kept.
    pub(crate) fn log_directory(&self) -> PathBuf {
        self.locate(self.graph.variable("builddir")).into_owned()
    }

    fn dyndep_users(&self, file: FileId) -> &[StepId] {
        let users = self.dyndep_users.get_or_init(|| {
            let mut users = HashMap::<_, Vec<_>>::default();
            self.graph
                .steps()
                .for_each(|step| step.dyndep().into_iter().for_each(|it| users.entry(it).or_default().push(step.id)));
            users
        });
        users.get(&file).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_unread_dyndep(&self, file: FileId) -> bool {
        !self.loaded_dyndeps.contains(&file) && !self.dyndep_users(file).is_empty()
    }

    /// Reads a dyndep file and extends the steps that name it, which it returns.
    pub(crate) fn read_dyndep(&mut self, file: FileId) -> Result<Vec<StepId>> {
        self.loaded_dyndeps.insert(file);
        let name = self.graph.path(file).as_bstr();
        let text = std::fs::read(self.locate(name)).with_context(|| format!("loading '{name}'"))?;
        for dyndep::Addition { output, outputs, inputs, restat } in dyndep::parse(name, &text)? {
            let step = self.find(&output).and_then(|output| self.producer(output)).map(|step| self.graph.step(step));
            let Some(step) = step.filter(|step| step.dyndep() == Some(file)) else {
                bail!("dyndep file '{name}' mentions '{output}', which no step with 'dyndep = {name}' makes");
            };
            ensure!(!self.extended.contains_key(&step.id), "dyndep file '{name}' has two statements for '{output}'");
            let mut extended =
                Extended { outputs: step.all_outputs().into(), triggers: step.triggers().into(), restat };
            for path in outputs {
                let output = self.intern(&path);
                ensure!(self.producer(output).is_none(), "multiple rules generate {path}");
                self.discovered_producers.insert(output, step.id);
                extended.outputs.push(output);
            }
            extended.triggers.extend(inputs.iter().map(|path| self.intern(path)));
            self.extended.insert(step.id, extended);
        }
        let users = self.dyndep_users(file);
        match users.iter().find(|user| !self.extended.contains_key(user)) {
            Some(&user) => bail!("'{}' is not mentioned in its dyndep file '{name}'", self.name(self.graph.step(user))),
            None => Ok(users.to_vec()),
        }
    }

    /// The file that a command-line word names.
    pub(crate) fn named(&self, name: &[u8]) -> Result<FileId> {
        ensure!(!name.is_empty(), "a target's name cannot be empty");
        let name = path::normalize(name);
        self.find(&name).ok_or_else(|| {
            let meant = match &*name {
                b"clean" => Some(&b"ninja -t clean"[..]),
                b"help" => Some(&b"ninja -h"[..]),
                _ => {
                    let paths = self.graph.files().map(|file| self.graph.path(file));
                    diagnostic::nearest(&name, paths.filter(|path| has_similar_letters(path, &name)))
                }
            };
            let hint = meant.map(|meant| format!(", did you mean '{}'?", meant.as_bstr())).unwrap_or_default();
            anyhow!("unknown target '{name}'{hint}")
        })
    }

    /// What is built when no target is named.
    pub(crate) fn defaults(&self) -> Result<Vec<FileId>> {
        if !self.graph.defaults().is_empty() {
            return Ok(self.graph.defaults().to_vec());
        }
        let roots = self.graph.roots();
        let has_steps = self.graph.steps().len() > 0;
        ensure!(
            !roots.is_empty() || !has_steps,
            "every output is also an input, so there is a cycle; name a target to see it"
        );
        Ok(roots)
    }
}
