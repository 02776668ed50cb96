//! Runs build files in parallel, each when something that is to be generated refers to it.

use std::sync::{Arc, Mutex};

use kiln_base::{HashMap, HashSet, Str, cat};
use kiln_gn_model::{Build, Declaration, Definition, Label, LabelPattern, Layout, Members, ToolchainLabel};
use kiln_gn_syntax::{Error, Result, Source, Span, bail};

use crate::interpreter::{Interpreter, Mode};
use crate::session::{Context, UNPOISONED, lock};
use crate::{Argument, Project};

pub struct Loaded {
    pub build: Build,
    pub arguments: Vec<Argument>,
    /// A complaint for each argument that was set but never declared.
    pub undeclared_arguments: Vec<Error>,
    /// The system paths of the files that the result depends on.
    pub inputs: Vec<Str>,
    /// The files that `write_file` wrote.
    pub written: HashSet<Str>,
    pub build_file_count: usize,
}

impl Project {
    /// Loads the build, with the GN code that sets its arguments.
    pub fn load(&self, arguments: &'static Source) -> Result<Loaded> {
        let session = &self.session;
        let mut context = Context::new(self.layout.clone(), ToolchainLabel::UNSET, Members::new());
        let given = Interpreter::new(session, &context, Mode::Settings, self.layout.build_dir.clone())
            .run_to_members(arguments)?;
        let mut overrides = self.default_arguments.clone();
        overrides.extend(given.clone());
        context = Context::new(context.layout, ToolchainLabel::UNSET, overrides);
        let Some(default) = self.configure(&mut context)? else {
            bail!(self.build_config.origin, "{} must call set_default_toolchain().", self.build_config.path);
        };
        (context.toolchain, context.layout.default_toolchain) = (default.0, default.0);

        let loader = Loader { project: self, default: Arc::new(context), state: Mutex::default() };
        rayon::scope(|tasks| {
            let mut state = lock(&loader.state);
            state.toolchains.insert(default.0, Readiness::Ready(loader.default.clone()));
            loader.request_file(&mut state, default.0, self.root_dir.path.clone(), self.root_dir.origin, tasks);
            loader.need(&mut state, &default.0.label(), default.1, tasks);
        });
        let State { mut errors, declarations, toolchains, .. } = loader.state.into_inner().expect(UNPOISONED);
        if errors.is_empty() {
            errors.extend(toolchains.iter().filter_map(|(label, readiness)| match readiness {
                Readiness::Waiting { directories, .. } => Some(undefined_toolchain(*label, directories.first()?.1)),
                Readiness::Ready(_) => None,
            }));
        }
        if let Some(error) = errors.into_iter().min_by_key(|error| error.span().sort_key()) {
            return Err(error);
        }
        let needed = declarations.into_iter().filter_map(|(declaration, is_needed)| is_needed.then_some(declaration));
        let build = kiln_gn_model::resolve(loader.default.layout.clone(), needed.collect())?;
        if !build.items.contains_key(&default.0.label()) {
            return Err(undefined_toolchain(default.0, default.1));
        }
        let of_toolchains = build.toolchains.iter().filter(|toolchain| toolchain.label != default.0);
        let set = of_toolchains.map(|toolchain| &*toolchain.arguments).chain([&given]);
        Ok(Loaded {
            arguments: session.arguments.list(&loader.default.overrides),
            undeclared_arguments: session.arguments.undeclared(set),
            inputs: session.files.inputs(),
            written: lock(&session.files.written).clone(),
            build_file_count: session.files.source_count(),
            build,
        })
    }

    /// Runs the build config file for a toolchain. Gives the default toolchain, if the file named one.
    fn configure(&self, context: &mut Context) -> Result<Option<(ToolchainLabel, Span)>> {
        let file = &self.build_config;
        let source = self.session.files.source(&context.layout, &file.path, file.origin)?;
        let directory = kiln_gn_model::directory_of(&file.path).into();
        let (base, default) =
            Interpreter::new(&self.session, context, Mode::BuildConfig, directory).run_build_config(source)?;
        context.base = Arc::new(base);
        Ok(default)
    }
}

fn undefined_toolchain(toolchain: ToolchainLabel, usage: Span) -> Error {
    Error::at(usage, format!("The toolchain {} is not defined.", toolchain.text()))
}

struct Loader<'a> {
    project: &'a Project,
    default: Arc<Context>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    toolchains: HashMap<ToolchainLabel, Readiness>,
    requested_files: HashSet<(ToolchainLabel, Str)>,
    /// Each label that has been declared, with its index, or that is needed and awaited.
    labels: HashMap<Label, Option<usize>>,
    /// With whether each is needed.
    declarations: Vec<(Declaration, bool)>,
    /// Needed declarations whose references have yet to be followed.
    unfollowed: Vec<usize>,
    errors: Vec<Error>,
}

enum Readiness {
    /// The directories that wait for the toolchain's definition and its run of the build config file.
    Waiting {
        directories: Vec<(Str, Span)>,
        is_starting: bool,
    },
    Ready(Arc<Context>),
}

impl<'a> Loader<'a> {
    fn layout(&self) -> &Layout {
        &self.default.layout
    }

    /// Marks what a label names as needed, and has its file run.
    fn need<'s>(&'s self, state: &mut State, label: &Label, usage: Span, tasks: &rayon::Scope<'s>) {
        match state.labels.get(label) {
            Some(&Some(index)) if !std::mem::replace(&mut state.declarations[index].1, true) => {
                state.unfollowed.push(index)
            }
            Some(_) => {}
            None => {
                state.labels.insert(label.clone(), None);
                let toolchain =
                    if label.toolchain == ToolchainLabel::UNSET { self.default.toolchain } else { label.toolchain };
                self.request_file(state, toolchain, label.directory(), usage, tasks);
            }
        }
    }

    fn request_file<'s>(
        &'s self,
        state: &mut State,
        toolchain: ToolchainLabel,
        directory: Str,
        usage: Span,
        tasks: &rayon::Scope<'s>,
    ) {
        if !state.requested_files.insert((toolchain, directory.clone())) {
            return;
        }
        match state.toolchains.get_mut(&toolchain) {
            Some(Readiness::Ready(context)) => self.start_file(context.clone(), directory, usage, tasks),
            Some(Readiness::Waiting { directories, .. }) => directories.push((directory, usage)),
            None => {
                let waiting = Readiness::Waiting { directories: vec![(directory, usage)], is_starting: false };
                state.toolchains.insert(toolchain, waiting);
                self.need(state, &toolchain.label(), usage, tasks);
                self.start_toolchain(state, toolchain, tasks);
            }
        }
    }

    fn start_file<'s>(&'s self, context: Arc<Context>, directory: Str, usage: Span, tasks: &rayon::Scope<'s>) {
        tasks.spawn(move |tasks| {
            let session = &self.project.session;
            let source = session.files.source(self.layout(), &cat!(directory, self.project.build_file_name), usage);
            let interpreter = Interpreter::new(session, &context, Mode::BuildFile, directory);
            let declared = source.and_then(|source| interpreter.run_build_file(source));
            let mut state = lock(&self.state);
            if let Err(error) = declared.and_then(|declarations| self.accept(&mut state, declarations, tasks)) {
                state.errors.push(error);
            }
        });
    }

    /// Runs the build config file for a toolchain, if files wait for that and its definition is known.
    fn start_toolchain<'s>(&'s self, state: &mut State, toolchain: ToolchainLabel, tasks: &rayon::Scope<'s>) {
        let Some(Readiness::Waiting { is_starting: is_starting @ false, .. }) = state.toolchains.get_mut(&toolchain)
        else {
            return;
        };
        let Some(&Some(index)) = state.labels.get(&toolchain.label()) else { return };
        let Definition::Toolchain(definition) = &state.declarations[index].0.definition else { return };
        *is_starting = true;
        let mut overrides = self.default.overrides.clone();
        overrides.extend(Members::clone(&definition.arguments));
        tasks.spawn(move |tasks| {
            let mut context = Context::new(self.layout().clone(), toolchain, overrides);
            if let Err(error) = self.project.configure(&mut context) {
                return lock(&self.state).errors.push(error.help(format!("The toolchain is {}.", toolchain.text())));
            }
            let context = Arc::new(context);
            let before = lock(&self.state).toolchains.insert(toolchain, Readiness::Ready(context.clone()));
            if let Some(Readiness::Waiting { directories, .. }) = before {
                directories
                    .into_iter()
                    .for_each(|(directory, usage)| self.start_file(context.clone(), directory, usage, tasks));
            }
        });
    }

    /// Takes in what one file declared.
    fn accept<'s>(&'s self, state: &mut State, declarations: Vec<Declaration>, tasks: &rayon::Scope<'s>) -> Result<()> {
        for declaration in declarations {
            let index = state.declarations.len();
            let is_needed = match state.labels.insert(declaration.label.clone(), Some(index)) {
                Some(Some(first)) => {
                    let message = format!("{} is defined twice.", declaration.label.display(self.layout()));
                    let first = state.declarations[first].0.definition.origin();
                    state.labels.insert(declaration.label, None);
                    return Err(
                        Error::at(declaration.definition.origin(), message).see(first, "The first definition is here.")
                    );
                }
                awaited => awaited.is_some() || self.is_root(&declaration),
            };
            let toolchain = if let Definition::Toolchain(toolchain) = &declaration.definition {
                Some(toolchain.label)
            } else {
                None
            };
            state.declarations.push((declaration, is_needed));
            state.unfollowed.extend(is_needed.then_some(index));
            toolchain.into_iter().for_each(|toolchain| self.start_toolchain(state, toolchain, tasks));
        }
        while let Some(index) = state.unfollowed.pop() {
            let references = std::mem::take(&mut state.declarations[index].0.references);
            references.iter().for_each(|reference| self.need(state, &reference.label, reference.origin, tasks));
            state.declarations[index].0.references = references;
        }
        Ok(())
    }

    /// Whether it is generated even if nothing refers to it.
    fn is_root(&self, declaration: &Declaration) -> bool {
        let patterns = &self.project.root_patterns;
        declaration.label.toolchain == self.default.toolchain
            && matches!(declaration.definition, Definition::Target(_))
            && (patterns.is_empty() || LabelPattern::any_matches(patterns, &declaration.label))
    }
}
