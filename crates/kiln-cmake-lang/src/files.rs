//! Running files: includes, modules and directories.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashMap, HashSet, Str, cat, path};

use crate::syntax::{Call, Script};
use crate::{Interpreter, Result, Stop, name};

/// A directory whose `CMakeLists.txt` is running.
pub struct DirectoryScope {
    pub source_dir: Str,
    pub binary_dir: Str,
    /// The depth of its variable scope.
    pub depth: u32,
    /// Whether its file has ended, and the calls deferred to then are running.
    pub is_ending: bool,
    pub(crate) guards: HashSet<Str>,
    /// With their ids. `None` where calls cannot be deferred, as in a script.
    pub(crate) deferred: Option<VecDeque<(Str, Rc<Call>)>>,
}

impl DirectoryScope {
    pub(crate) fn new(source_dir: Str, binary_dir: Str, depth: u32) -> DirectoryScope {
        DirectoryScope { source_dir, binary_dir, depth, is_ending: false, guards: HashSet::default(), deferred: None }
    }
}

/// Which of its settings an included file keeps to itself.
#[derive(Clone, Copy)]
pub struct FileScope {
    pub policies: bool,
    pub warnings: bool,
}

impl FileScope {
    pub const OWN: FileScope = FileScope { policies: true, warnings: true };
    pub const SHARED: FileScope = FileScope { policies: false, warnings: false };
}

// Shared with the interpreters of `try_compile`, which read the same modules again and again. Never dropped.
thread_local!(static SCRIPTS: &'static RefCell<HashMap<Str, Rc<Script>>> = Box::leak(Box::default()));

impl Interpreter {
    /// Says where the module library is, and sets `CMAKE_ROOT`.
    pub fn set_module_root(&mut self, root: Str) {
        self.set("CMAKE_ROOT", &root);
        self.module_root = root;
    }

    /// Says how to get the module library, should a script ask for a module.
    pub fn set_module_root_finder(&mut self, find: fn() -> Result<Str, String>) {
        self.find_module_root = Some(find);
    }

    /// The directory that holds `Modules`.
    pub fn module_root(&mut self) -> Result<Str> {
        if let Some(find) = self.find_module_root.take().filter(|_| self.module_root.is_empty()) {
            self.set_module_root(find().map_err(|message| Stop::from(message).fatal())?);
        }
        Ok(self.module_root.clone())
    }

    /// Looks for a file in `CMAKE_MODULE_PATH` and then in the module library, whose own files prefer each other.
    pub fn find_module(&mut self, file_name: &[u8]) -> Result<Option<Str>> {
        let exists = |file: &Str| {
            SCRIPTS.with(|it| self.is_fixed(file) && it.borrow().contains_key(file)) || file.as_path().is_file()
        };
        let in_library = |root: &[u8]| Some(cat!(root, "/Modules/", file_name));
        let including = self.value(name!("CMAKE_CURRENT_LIST_FILE"));
        if self.is_fixed(&including)
            && let Some(file) = in_library(&self.module_root).filter(exists)
        {
            return Ok(Some(file));
        }
        let directories = self.list(name!("CMAKE_MODULE_PATH"));
        match directories.iter().map(|directory| path::join(directory, file_name)).find(exists) {
            Some(file) => Ok(Some(file)),
            None => Ok(in_library(&self.module_root()?).filter(|file| file.as_path().is_file())),
        }
    }

    /// Whether a file belongs to the module library, which does not change while kiln runs.
    fn is_fixed(&self, file: &[u8]) -> bool {
        !self.module_root.is_empty() && path::strip_directory(file, &self.module_root).is_some()
    }

    fn load(&mut self, file: &Str) -> Result<Rc<Script>> {
        self.inputs.insert(file.clone());
        let known = SCRIPTS.with(|scripts| scripts.borrow().get(file).cloned());
        if let Some(script) = known.as_ref().filter(|_| self.is_fixed(file)) {
            return Ok(script.clone());
        }
        // A project may rewrite a script and run it again within one tick of the clock, so only content can tell.
        let text =
            Script::clean(&std::fs::read(file.as_path()).map_err(|error| format!("Cannot read {file}: {error}."))?);
        if self.find_module_root.is_some() && text.contains_str("CMAKE_ROOT") {
            self.module_root()?;
        }
        if let Some(script) = known.filter(|script| script.source.text == text) {
            return Ok(script);
        }
        let script = Rc::new(Script::parse(file.clone(), text, || self.trace())?);
        SCRIPTS.with(|scripts| scripts.borrow_mut().insert(file.clone(), script.clone()));
        Ok(script)
    }

    /// Runs the file at an absolute path as `include` does. A `return` in it ends only the file.
    pub fn run_file(&mut self, file: &Str, scope: FileScope) -> Result {
        let script = self.load(file)?;
        let names =
            [name!("CMAKE_CURRENT_LIST_FILE"), name!("CMAKE_CURRENT_LIST_DIR"), name!("CMAKE_PARENT_LIST_FILE")];
        let outer = names.map(|name| self.variables.get(name).cloned());
        self.set_list_file(file);
        self.assign(names[2], outer[0].clone());
        let result = self.with_layers(scope.policies, scope.warnings, |interp| interp.run_script(&script));
        names.into_iter().zip(outer).for_each(|(name, value)| self.assign(name, value));
        if matches!(result, Err(Stop::Return)) {
            self.propagate(&self.returning.clone());
            return Ok(());
        }
        result
    }

    /// Runs code that is in no file. `label` stands for the file's name in diagnostics.
    pub fn run_text(&mut self, label: Str, text: &[u8]) -> Result {
        let script =
            Script::parse(label, Script::clean(text), || self.trace()).map_err(|error| Stop::from(error).fatal())?;
        self.run_script(&script)
    }

    fn run_script(&mut self, script: &Script) -> Result {
        for (site, warning) in &script.warnings {
            self.report(warning.clone().at(&self.trace().calling(site.clone())));
        }
        let loop_depth = std::mem::take(&mut self.loop_depth);
        let held = self.held_by_file.len();
        let result = self.in_frame(|interp| interp.run_block(&script.block));
        self.loop_depth = loop_depth;
        self.held_by_file.truncate(held);
        result
    }

    fn set_list_file(&mut self, file: &Str) {
        self.set(name!("CMAKE_CURRENT_LIST_FILE"), file);
        self.set(name!("CMAKE_CURRENT_LIST_DIR"), file.share(path::parent(file)));
    }

    /// Runs `body` with another current directory, in scopes of its own.
    pub fn in_directory(&mut self, source_dir: Str, binary_dir: Str, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.in_variable_scope(|interp| {
            interp.set(name!("CMAKE_CURRENT_SOURCE_DIR"), &source_dir);
            interp.set(name!("CMAKE_CURRENT_BINARY_DIR"), &binary_dir);
            interp.directories.push(DirectoryScope::new(source_dir, binary_dir, interp.variables.depth()));
            let result = interp.with_layers(true, true, body);
            interp.directories.pop();
            result
        })
    }

    /// Runs the current directory's `CMakeLists.txt`, then the calls deferred to its end.
    pub fn run_directory_file(&mut self, file: &Str) -> Result {
        let script = self.load(file)?;
        self.set_list_file(file);
        let is_own_parent = !self.policies().is_new(198);
        self.assign(name!("CMAKE_PARENT_LIST_FILE"), is_own_parent.then(|| file.clone()));
        self.directory_mut().deferred = Some(VecDeque::new());
        let mut result = self.with_layers(false, false, |interp| interp.run_script(&script));
        if matches!(result, Err(Stop::Return)) {
            self.propagate(&self.returning.clone());
            result = Ok(());
        }
        self.directory_mut().is_ending = true;
        while result.is_ok()
            && let Some((_, call)) = self.directory_mut().deferred.as_mut().and_then(VecDeque::pop_front)
        {
            result = match self.in_frame(|interp| interp.run_call(&call)) {
                Err(Stop::Failed | Stop::Return) => Ok(()),
                other => other,
            };
        }
        self.directory_mut().is_ending = false;
        self.directory_mut().deferred = None;
        result
    }

    /// Whether a file, not counting what it includes, has a call of `command`.
    pub fn file_calls(&mut self, file: &Str, command: &str) -> Result<bool> {
        Ok(self.load(file)?.calls.iter().any(|call| call.name.text() == command.as_bytes()))
    }
}
