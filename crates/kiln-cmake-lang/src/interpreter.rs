//! The interpreter's state, and reading and writing variables.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use kiln_base::{HashMap, HashSet, IndexMap, IndexSet, Str, path};
use kiln_cmake_base::regex::{GROUPS, Match};
use kiln_cmake_base::{Policies, WarningLevels, list, pure_path, truth};

use crate::call::{Command, Observer};
use crate::files::DirectoryScope;
use crate::report::StackFrame;
use crate::settings::Stack;
use crate::watch::{Access, Watches};
use crate::{Cache, CacheKind, Journal, Key, LogLevel, Name, Variables, name};

/// What the commands of another crate keep, and what conditions need to ask of it.
pub trait Host: Any {
    fn has_target(&self, _name: &[u8]) -> bool {
        false
    }

    fn has_test(&self, _name: &[u8]) -> bool {
        false
    }
}

impl Host for () {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Any error ends the run.
    Script,
    /// Most errors let the run go on, to find more.
    Project,
}

pub struct Interpreter {
    pub mode: Mode,
    pub variables: Variables,
    pub cache: Cache,
    pub host: Box<dyn Host>,
    /// The directory that holds `Modules`. Empty until a script first asks for a module; see [`Self::module_root`].
    pub(crate) module_root: Str,
    /// Fetches the module library when `module_root` was not given.
    pub(crate) find_module_root: Option<fn() -> Result<Str, String>>,
    /// The directories being processed, outermost first. There is always one.
    pub directories: Vec<DirectoryScope>,
    /// Scripts and templates that were read. A change to one calls for configuring again.
    pub inputs: IndexSet<Str>,
    /// Files written from those inputs, as by `configure_file`.
    pub outputs: IndexSet<Str>,
    /// For each `CONFIGURE_DEPENDS` glob, a command that repeats it, and what it found.
    pub glob_checks: IndexMap<Str, Str>,
    /// Values to drop when the running function ends, such as the guards of locks.
    pub held_by_function: Vec<Box<dyn Any>>,
    /// Values to drop when the running file ends.
    pub held_by_file: Vec<Box<dyn Any>>,
    /// From `--log-level`, which overrides `CMAKE_MESSAGE_LOG_LEVEL`.
    pub log_level: Option<LogLevel>,
    /// From `--log-context`.
    pub show_context: bool,
    /// Drops status messages, as inside a `try_compile`.
    pub is_quiet: bool,
    /// A `find_package(UNWIND_INCLUDE)` failed: each including file returns, up to the package that needed it.
    pub is_unwinding: bool,
    /// Entries for `CMakeConfigureLog.yaml`, for the driver to write.
    pub configure_log: Vec<u8>,
    pub observer: Option<Box<dyn Observer>>,
    pub journal: Option<Box<Journal>>,

    pub(crate) commands: HashMap<Name, Command>,
    pub(crate) policies: Stack<Policies>,
    pub(crate) warnings: Stack<WarningLevels>,
    pub(crate) stack: RefCell<Vec<StackFrame>>,
    pub(crate) macro_values: Vec<Str>,
    pub(crate) spare_vectors: Vec<Vec<Str>>,
    pub(crate) loop_depth: u32,
    /// The variables that the `return` under way propagates.
    pub(crate) returning: Vec<Str>,
    pub(crate) pending_checks: Vec<Str>,
    pub(crate) global_guards: HashSet<Str>,
    pub(crate) watches: Option<Box<Watches>>,
    pub(crate) error_count: Cell<usize>,
    /// A warning was made fatal; the command that raised it is the last.
    pub(crate) must_abort: Cell<bool>,
    pub(crate) deferred_count: usize,
    numbered: Rc<NumberedNames>,
}

struct NumberedNames {
    matches: [Name; GROUPS],
    arguments: [Name; 64],
}

impl Interpreter {
    /// An interpreter with the core commands and no variables but those that name the directories.
    pub fn new(mode: Mode, source_dir: Str, binary_dir: Str) -> Interpreter {
        fn numbered<const N: usize>(stem: &str) -> [Name; N] {
            std::array::from_fn(|number| Name::new(format!("{stem}{number}").as_bytes()))
        }
        thread_local!(static NUMBERED: Rc<NumberedNames> =
            Rc::new(NumberedNames { matches: numbered("CMAKE_MATCH_"), arguments: numbered("ARGV") }));
        let mut interp = Interpreter {
            mode,
            variables: Variables::default(),
            cache: Cache::default(),
            host: Box::new(()),
            module_root: Str::EMPTY,
            find_module_root: None,
            directories: vec![DirectoryScope::new(source_dir.clone(), binary_dir.clone(), 0)],
            inputs: IndexSet::default(),
            outputs: IndexSet::default(),
            glob_checks: IndexMap::default(),
            held_by_function: Vec::new(),
            held_by_file: Vec::new(),
            log_level: None,
            show_context: false,
            is_quiet: false,
            is_unwinding: false,
            configure_log: Vec::new(),
            observer: None,
            journal: None,
            commands: HashMap::default(),
            policies: Stack::default(),
            warnings: Stack::default(),
            stack: RefCell::default(),
            macro_values: Vec::new(),
            spare_vectors: Vec::new(),
            loop_depth: 0,
            returning: Vec::new(),
            pending_checks: Vec::new(),
            global_guards: HashSet::default(),
            watches: None,
            error_count: Cell::new(0),
            must_abort: Cell::new(false),
            deferred_count: 0,
            numbered: NUMBERED.with(Rc::clone),
        };
        interp.define_builtins(crate::commands::CORE);
        interp.set("CMAKE_SOURCE_DIR", &source_dir);
        interp.set("CMAKE_CURRENT_SOURCE_DIR", source_dir);
        interp.set("CMAKE_BINARY_DIR", &binary_dir);
        interp.set("CMAKE_CURRENT_BINARY_DIR", binary_dir);
        interp
    }

    pub fn directory(&self) -> &DirectoryScope {
        self.directories.last().expect("the top directory is never left")
    }

    pub(crate) fn directory_mut(&mut self) -> &mut DirectoryScope {
        self.directories.last_mut().expect("the top directory is never left")
    }

    /// `path` under the current source directory, normalized.
    pub fn source_path(&self, path: &[u8]) -> Str {
        path::absolute(&self.directory().source_dir, path)
    }

    /// `path` under the current binary directory, normalized.
    pub fn binary_path(&self, path: &[u8]) -> Str {
        path::absolute(&self.directory().binary_dir, path)
    }

    /// A normal variable, or else the cache entry.
    #[inline]
    pub fn get(&self, name: impl Key) -> Option<&Str> {
        let name = name.find()?;
        let value = self.variables.get(name).or_else(|| self.cache.get(name));
        if value.is_none() {
            self.note_unset_read(name);
        }
        self.notice(name, if value.is_some() { Access::Read } else { Access::UnknownRead }, value);
        value
    }

    /// Like [`Self::get`], but empty when undefined.
    pub fn value(&self, name: impl Key) -> Str {
        self.get(name).cloned().unwrap_or_default()
    }

    /// The variable's items that are not empty.
    pub fn list(&self, name: impl Key) -> Vec<Str> {
        self.get(name).map_or_else(Vec::new, |value| list::split(value).collect())
    }

    pub fn is_on(&self, name: impl Key) -> bool {
        self.get(name).is_some_and(|value| truth::is_on(value))
    }

    #[inline]
    pub fn set(&mut self, name: impl Key, value: impl Into<Str>) {
        self.assign(name.intern(), Some(value.into()));
    }

    pub fn unset(&mut self, name: impl Key) {
        self.assign(name, None);
    }

    /// Sets or unsets a normal variable.
    #[inline]
    pub fn assign(&mut self, name: impl Key, value: Option<Str>) {
        if let Some(name) = if value.is_some() { Some(name.intern()) } else { name.find() } {
            self.notice(name, if value.is_some() { Access::Modified } else { Access::Removed }, value.as_ref());
            self.note_setting(name, self.variables.depth());
            self.variables.set(name, value);
        }
    }

    /// Changes a variable in place, which makes appending cheap. It starts from what [`Self::value`] gives.
    pub fn modify(&mut self, name: impl Key, change: impl FnOnce(&mut Str)) {
        let name = name.intern();
        change(self.variables.get_mut(name).get_or_insert_with(|| self.cache.get(name).cloned().unwrap_or_default()));
        self.note_setting(name, self.variables.depth());
        self.notice(name, Access::Modified, self.variables.get(name));
    }

    /// Declares a cache entry as `set(CACHE)` does once it has decided to write. Unless `force` is given, a value
    /// from an untyped `-D` wins. A normal variable of that name is removed when CMP0126 is old.
    pub fn declare_cache(
        &mut self,
        name: impl Key,
        mut value: Str,
        kind: CacheKind,
        help: impl Into<Str>,
        force: bool,
    ) {
        let name = name.intern();
        let is_given = self.cache.entry(name).is_some_and(|entry| entry.kind == CacheKind::Uninitialized);
        self.note_offer(name, &value, force || !is_given);
        if let Some(given) = self.cache.entry(name).filter(|_| is_given) {
            if !force {
                value = given.value.clone();
            }
            if kind.is_path() {
                let here = kiln_os::environment::working_directory();
                let resolve = |item: Str| {
                    if truth::is_off(&item) {
                        item
                    } else {
                        path::absolute(&here, &pure_path::tidy(&item, || kiln_os::environment::get("HOME")))
                    }
                };
                value = list::join(list::split(&value).map(resolve));
            }
        }
        self.cache.set(name, value, kind, help);
        if !self.policies().is_new(126) {
            self.variables.set(name, None);
        }
    }

    /// Empties the `CMAKE_MATCH_<n>` variables.
    pub fn clear_matches(&mut self) {
        let count_name = name!("CMAKE_MATCH_COUNT");
        let Some(count) = self.variables.get(count_name) else { return };
        let count = count.first().map_or(0, |digit| usize::from(digit.wrapping_sub(b'0')));
        for name in self.numbered.matches.into_iter().take(count + 1) {
            if self.variables.get(name).is_some_and(|value| !value.is_empty()) {
                self.set(name, Str::EMPTY);
            }
        }
        self.set(count_name, truth::digit(false));
    }

    /// Sets the `CMAKE_MATCH_<n>` variables of the groups that matched some of `text`.
    pub fn store_matches(&mut self, text: &Str, found: &Match) {
        let mut highest = Str::EMPTY;
        for (number, name) in self.numbered.matches.into_iter().enumerate() {
            if let Some(range) = found.group(number).filter(|range| !range.is_empty()) {
                self.set(name, text.slice(range));
                highest = Str::from_static(&"0123456789"[number..=number]);
            }
        }
        self.set(name!("CMAKE_MATCH_COUNT"), highest);
    }

    /// `ARGV<number>`.
    pub(crate) fn argument_name(&self, number: usize) -> Name {
        self.numbered.arguments.get(number).copied().unwrap_or_else(|| Name::new(format!("ARGV{number}").as_bytes()))
    }
}
