//! The steps of targets that compile and link.

use kiln_base::{HashSet, IndexSet, Str};
use kiln_gn_model::{
    FileKind, Flag, Named, Placeholder, Precompiled, PrecompiledStyle, Target, TargetId, TargetKind, Tool, ToolKind,
};
use kiln_gn_syntax::{Error, Result};
use kiln_graph::Shared;

use super::flags::{self, Words};
use super::rules::pool_name;
use super::steps::{Common, Steps};

/// What all the compile steps of a target have in common.
struct Compilation<'a> {
    precompiled: Vec<Precompiled<'a>>,
    inputs: Vec<Str>,
    prerequisites: Vec<Str>,
    /// The values that have been written for the steps to share; none when empty.
    shared: Vec<(Placeholder, Option<Shared>)>,
}

/// A target's dependencies, by what its link does with them.
#[derive(Default)]
struct Uses<'a> {
    absorbed: Vec<&'a Str>,
    linked: Vec<&'a Target>,
    awaited: Vec<&'a Str>,
}

impl Common<'_> {
    fn objects(&self, id: TargetId) -> &[Str] {
        let (build, target) = (self.build, &self.build.targets[id]);
        self.objects[id].get_or_init(|| {
            let compiled =
                (0..target.sources.len()).filter_map(|index| build.source_outputs(target, index).into_iter().next());
            compiled.chain(linked_headers(&build.precompiled_headers(target))).collect()
        })
    }
}

/// Precompiling for MSVC also gives an object file.
fn linked_headers(precompiled: &[Precompiled]) -> impl Iterator<Item = Str> {
    precompiled
        .iter()
        .filter(|header| header.tool.precompiled_style == PrecompiledStyle::Msvc)
        .map(|header| header.output.clone())
}

impl<'a> Steps<'a, '_> {
    pub(super) fn binary(&mut self) -> Result<()> {
        let (build, target) = (self.build, self.target);
        let uses = target.sources.len();
        let inputs = build.values(target, Flag::Inputs).map(|input| Some(build.layout.in_build(input))).collect();
        let mut compilation = Compilation {
            precompiled: build.precompiled_headers(target),
            inputs: self.gather(".inputs", inputs, uses),
            prerequisites: self.prerequisites(uses),
            shared: Vec::new(),
        };
        for index in 0..compilation.precompiled.len() {
            self.precompile(&mut compilation, index);
        }
        let mut objects = IndexSet::with_capacity_and_hasher(uses, Default::default());
        for source in &target.sources {
            let object = match build.compiler(target, &source.path) {
                Some(tool) => {
                    let outputs: Vec<Str> = build.compiled(target, tool, &source.path).collect();
                    self.compile(&mut compilation, tool, &source.path, &outputs, None);
                    outputs[0].clone()
                }
                None if FileKind::of(&source.path) == Some(FileKind::Object) => build.layout.in_build(&source.path),
                None => continue,
            };
            if let (index, false) = objects.insert_full(object) {
                let message =
                    format!("Two sources of {} compile to {}.", target.label.display(&build.layout), objects[index]);
                return Err(
                    Error::at(source.origin, message).help("List each source once, and give sources different names.")
                );
            }
        }
        objects.extend(linked_headers(&compilation.precompiled));
        let uses = self.uses();
        match build.linker(target) {
            Some(tool) => self.link(tool, &objects, &compilation.inputs, &uses),
            None => self.finish(objects, uses.awaited),
        }
        Ok(())
    }

    fn precompile(&mut self, compilation: &mut Compilation<'a>, index: usize) {
        let Precompiled { tool, header, source, ref output } = compilation.precompiled[index];
        let Some(placeholder) = tool.kind.language_flags() else { return };
        let mut words = flags::plain(self.build, self.target, placeholder);
        if tool.precompiled_style == PrecompiledStyle::Msvc {
            words.0 = flags::compiling(self.build, self.target, placeholder, &compilation.precompiled);
            words.start("/Yc").escape(header);
        } else {
            words.start(match tool.kind {
                ToolKind::Cc => "-x c-header",
                ToolKind::Objc => "-x objective-c-header",
                ToolKind::Objcxx => "-x objective-c++-header",
                _ => "-x c++-header",
            });
        }
        let outputs = [output.clone()];
        self.compile(compilation, tool, source, &outputs, Some(words));
    }

    /// The step that precompiles a header has `language_flags` of its own.
    fn compile(
        &mut self,
        compilation: &mut Compilation,
        tool: &Tool,
        source: &Str,
        outputs: &[Str],
        language_flags: Option<Words>,
    ) {
        let (build, target) = (self.build, self.target);
        let rule = self.common.rules.get(target.toolchain, tool.kind);
        for &placeholder in rule.placeholders.iter().filter(|placeholder| !placeholder.is_of_source()) {
            if !compilation.shared.iter().any(|(known, _)| *known == placeholder) {
                let value = match placeholder.is_of_compiler() {
                    true => flags::compiling(build, target, placeholder, &compilation.precompiled).into(),
                    false => build.target_value(target, placeholder),
                };
                compilation.shared.push((placeholder, (!value.is_empty()).then(|| self.fragment.share(value))));
            }
        }
        let headers =
            compilation.precompiled.iter().filter(|header| header.tool.kind == tool.kind && language_flags.is_none());
        let mut step = self.fragment.step(&rule.name);
        step.outputs(outputs).input(build.layout.in_build(source)).order_only(&compilation.prerequisites);
        step.implicit(&compilation.inputs).implicit(headers.map(|header| &header.output));
        for &placeholder in &rule.placeholders {
            match (&language_flags, compilation.shared.iter().find(|(known, _)| *known == placeholder)) {
                (Some(words), _) if tool.kind.language_flags() == Some(placeholder) => {
                    step.bind(placeholder.name(), &words.0)
                }
                (_, Some((_, Some(shared)))) => step.bind(placeholder.name(), *shared),
                (_, Some((_, None))) => continue,
                (_, None) => step.bind(placeholder.name(), build.source_value(target, placeholder, source)),
            };
        }
        if let Some(pool) = target.pool.filter(|_| language_flags.is_none()) {
            step.bind("pool", pool_name(build, pool));
        }
    }

    fn uses(&mut self) -> Uses<'a> {
        let (common, build, target) = (self.common, self.build, self.target);
        let inherited = build.inherited_libraries(target, self.walker);
        let mut uses = Uses::default();
        self.walker.restart();
        let direct = target.linked_deps().iter().map(|dependency| dependency.target);
        for id in direct.chain(inherited).filter(|&id| self.walker.meet(id)) {
            let other = &build.targets[id];
            let is_loose = other.kind == TargetKind::SourceSet
                || (target.complete_static_lib && other.kind == TargetKind::StaticLibrary && !other.is_final());
            if is_loose && target.is_final() {
                uses.absorbed.extend(common.objects(id));
            }
            if target.is_final() && !target.complete_static_lib && other.link_output.is_some() {
                uses.linked.push(other);
            } else {
                uses.awaited.extend(&other.dependency_output);
            }
        }
        uses.awaited.extend(self.outputs_of(target.data_deps()));
        uses
    }

    fn link(&mut self, tool: &Tool, objects: &IndexSet<Str>, inputs: &[Str], uses: &Uses) {
        let (build, target) = (self.build, self.target);
        let rule = self.common.rules.get(target.toolchain, tool.kind);
        let is_definition = |file: &&kiln_gn_model::File| FileKind::of(&file.path) == Some(FileKind::Definition);
        let definition = target.sources.iter().find(is_definition).map(|file| build.layout.in_build(&file.path));
        let library_files =
            build.inherited_values(target, Flag::Libs).into_iter().filter(|library| library.contains(&b'/'));
        // A shared library with a separate file of its interface is relinked against only when that changes.
        let (direct, indirect): (Vec<&Target>, Vec<&Target>) =
            uses.linked.iter().partition(|other| other.link_output == other.dependency_output);
        let mut seen = HashSet::default();

        let mut step = self.fragment.step(&rule.name);
        step.outputs(&target.outputs)
            .inputs(objects)
            .inputs(uses.absorbed.iter().filter(|object| seen.insert(**object)));
        step.inputs(direct.iter().flat_map(|other| &other.link_output));
        step.implicit(indirect.iter().flat_map(|other| &other.dependency_output))
            .implicit(&definition)
            .implicit(inputs);
        step.implicit(library_files.map(|library| build.layout.in_build(library))).order_only(&uses.awaited);
        for &placeholder in &rule.placeholders {
            let mut words = Words::default();
            match placeholder {
                Placeholder::Solibs => words.add("", indirect.iter().flat_map(|other| &other.link_output)),
                _ if placeholder.is_of_linker() || placeholder == Placeholder::Arflags => {
                    words = linking(build, target, tool, placeholder);
                    words.add("/DEF:", definition.iter().filter(|_| placeholder == Placeholder::Ldflags));
                }
                _ => words.0 = build.target_value(target, placeholder).to_vec(),
            }
            if !words.0.is_empty() {
                step.bind(placeholder.name(), words.0);
            }
        }
        if let Some(pool) = target.pool {
            step.bind("pool", pool_name(build, pool));
        }
    }
}

fn linking(build: &kiln_gn_model::Build, target: &Target, tool: &Tool, placeholder: Placeholder) -> Words {
    let mut words = Words::default();
    let directories = |flag: Flag| {
        build.inherited_values(target, flag).into_iter().map(|directory| flags::directory(build, directory))
    };
    let frameworks = |flag: Flag| {
        build.inherited_values(target, flag).into_iter().filter_map(|name| name.strip_suffix(b".framework"))
    };
    match placeholder {
        Placeholder::Arflags => words = flags::plain(build, target, placeholder),
        Placeholder::Ldflags => {
            words = flags::plain(build, target, placeholder);
            words.add(&tool.lib_dir_switch, directories(Flag::LibDirs));
            words.add(&tool.framework_dir_switch, directories(Flag::FrameworkDirs));
        }
        Placeholder::Libs => {
            for library in build.inherited_values(target, Flag::Libs) {
                match library.contains(&b'/') {
                    true => words.start("").escape(&build.layout.in_build(library)),
                    false => words.start(&tool.lib_switch).escape(library),
                };
            }
        }
        Placeholder::Frameworks => {
            words.add(&tool.framework_switch, frameworks(Flag::Frameworks));
            words.add(&tool.weak_framework_switch, frameworks(Flag::WeakFrameworks));
        }
        _ => {}
    }
    words
}
