//! The steps that compile a target's sources.

use kiln_base::{ByteSlice, IndexSet, Str, cat, path};
use kiln_cmake_base::{list, truth};
use kiln_graph::{Shared, Text};

use super::template::fill_text;
use super::{Part, Plan};
use crate::genex::Scope;
use crate::resolve::Unit;
use crate::shell::{self, Line};
use crate::view::View;

/// The names, in templates and in steps, of the three parts of a command that a source may change.
const PARTS: [&str; 3] = ["DEFINES", "INCLUDES", "FLAGS"];

/// What a target's sources in one language have in common.
struct Compiler<'g> {
    plan: &'g Plan<'g>,
    target: View<'g>,
    language: &'g Str,
    rule: Str,
    definitions: IndexSet<Str>,
    includes: Vec<(Str, bool)>,
    /// The target's flags, without those of a precompiled header.
    flags: Line,
    /// By [`PARTS`], for a source that says nothing of its own.
    usual: [(Line, Shared); 3],
    launcher: Vec<Str>,
    analysers: Vec<(&'static str, Str)>,
}

impl<'g> Plan<'g> {
    /// `gate` is the node that all of them wait for.
    pub(super) fn write_compilations(&'g self, target: View<'g>, gate: &Str, part: &mut Part) {
        let headers = target.own_precompiled_headers();
        part.files.extend(headers.iter().flat_map(|it| &it.files).chain(&target.units().files).cloned());
        let mut compilers: Vec<Compiler> = Vec::new();
        for unit in headers.iter().map(|it| &it.unit).chain(&target.units().units) {
            let index = compilers.iter().position(|it| *it.language == unit.language).unwrap_or_else(|| {
                compilers.push(Compiler::new(self, target, &unit.language, part));
                compilers.len() - 1
            });
            compilers[index].write_step(unit, gate, part);
        }
    }
}

impl<'g> Compiler<'g> {
    fn new(plan: &'g Plan<'g>, target: View<'g>, language: &'g Str, part: &mut Part) -> Compiler<'g> {
        let (definitions, includes) = (target.definitions(language), target.include_directories(language));
        let flags = target.compile_flags(language);
        let mut usual_flags = flags.clone();
        usual_flags.words(
            target.precompiled_header(language).into_iter().flat_map(|it| target.precompiled_options(it, false)),
        );
        let usual = [
            target.definition_flags(language, definitions.clone()),
            target.include_flags(language, &includes),
            usual_flags,
        ];
        let usual = usual.map(|line| (part.fragment.share(&line), line)).map(|(shared, line)| (line, shared));
        let (launcher, analysers) = (target.launcher("COMPILE", language), target.analysers(language));
        let rule = target.rule_name(language, "COMPILER");
        let compiler =
            Compiler { plan, target, language, rule, definitions, includes, flags, usual, launcher, analysers };
        compiler.write_rule(part);
        compiler
    }

    fn write_rule(&self, part: &mut Part) {
        let (target, language) = (self.target, self.language);
        let uses_response_file = target.forces_response_files() && !language.starts_with(b"ASM");
        let response_flag =
            target.defined_variable(cat!("CMAKE_", language, "_RESPONSE_FILE_FLAG")).map_or(&b"@"[..], |it| it);
        let flags = if uses_response_file { cat!(response_flag, "<DEP_TARGET>.rsp") } else { "<FLAGS>".into() };
        let flags = cat!(flags, " ", target.variable(cat!("CMAKE_DEPFILE_FLAGS_", language)));
        let launcher = target.generator.rule_launcher("COMPILE", target.directory, Some(target));
        let mut commands = target.template(cat!("CMAKE_", language, "_COMPILE_OBJECT"));
        commands.extend(target.tool_list(language, "DEPENDS_EXTRA_COMMANDS"));
        for (index, command) in commands.iter_mut().enumerate() {
            *command = cat!(launcher, if index == 0 { "$LAUNCHER " } else { "" }, command.replace("<FLAGS>", &flags));
        }
        let command = target.fill(&commands, language, false, |name| {
            Some(Text::new().raw(match name {
                b"DEFINES" | b"INCLUDES" if uses_response_file => "",
                b"DEFINES" => "${DEFINES}",
                b"INCLUDES" => "${INCLUDES}",
                b"FLAGS" => "${FLAGS}",
                b"SOURCE" => "${in}",
                b"OBJECT" | b"DEP_TARGET" => "${out}",
                b"DEP_FILE" => "${DEP_FILE}",
                b"OBJECT_FILE_DIR" => "${OBJECT_FILE_DIR}",
                _ => return None,
            }))
        });
        let mut rule = part.fragment.rule(&self.rule);
        rule.bind("command", command).bind("deps", "gcc").bind("depfile", Text::new().raw("$out.d"));
        rule.bind("description", Text::new().literal(cat!("Building ", language, " object ")).raw("$out"));
        if uses_response_file {
            rule.bind("rspfile", Text::new().raw("$out.rsp"))
                .bind("rspfile_content", Text::new().raw("$DEFINES $INCLUDES $FLAGS"));
        }
    }

    fn write_step(&self, unit: &'g Unit, gate: &Str, part: &mut Part) {
        let (plan, target, source) = (self.plan, self.target, &unit.source);
        let object = plan.node(&unit.object);
        let header =
            target.precompiled_header(self.language).filter(|_| !source.is_on(target, "SKIP_PRECOMPILE_HEADERS"));
        let own = self.own_parts(unit, header.is_some());
        let prefix = target.compiler_prefix(unit, &self.launcher, &self.analysers);
        let listed = |name| {
            let described =
                std::iter::once(source).chain(&unit.members).filter_map(move |it| it.own_properties(target));
            described.flat_map(move |it| target.scope().list(it, name))
        };
        let node = |file: Str| plan.node(&path::normalize(&file));

        let mut step = part.fragment.step(&self.rule);
        step.output(&object).input(&source.path).order_only([gate]).implicit(listed("OBJECT_DEPENDS").map(node));
        step.bind("DEP_FILE", shell::quote(&cat!(object, ".d")));
        if let Some(header) = header {
            step.implicit([plan.node(&header.header)])
                .implicit((!unit.is_precompiled_header).then(|| plan.node(&header.unit.object)));
        }
        for ((name, own), (_, usual)) in PARTS.iter().zip(&own).zip(&self.usual) {
            _ = if let Some(own) = own { step.bind(name, own) } else { step.bind(name, *usual) };
        }
        if !prefix.as_ref().is_empty() {
            step.bind("LAUNCHER", prefix);
        }
        if target.tool_variable(self.language, "COMPILE_OBJECT").contains_str("<OBJECT_FILE_DIR>") {
            step.bind("OBJECT_FILE_DIR", shell::quote(path::parent(&object)));
        }
        let header_pool = target.property("JOB_POOL_PRECOMPILE_HEADER").filter(|_| unit.is_precompiled_header);
        if let Some(pool) =
            header_pool.or(source.property(target, "JOB_POOL_COMPILE")).or(target.property("JOB_POOL_COMPILE"))
        {
            step.bind("pool", pool);
        }
        drop(step);

        let extra_outputs: Vec<Str> = listed("OBJECT_OUTPUTS").map(node).collect();
        if !extra_outputs.is_empty() {
            part.fragment.step("phony").outputs(extra_outputs).input(&object);
        }
        if source.is_on(target, "GENERATED") || target.generator.model.generated.contains(&source.path) {
            part.generated_sources.push((source.path.clone(), gate.clone()));
        }
        if target.is_on("EXPORT_COMPILE_COMMANDS") && !target.generator.model.is_try_compile {
            part.compile_commands.push(self.database_entry(unit, &object, &own));
        }
    }

    /// By [`PARTS`], those that differ from the target's usual ones.
    fn own_parts(&self, unit: &'g Unit, uses_header: bool) -> [Option<Line>; 3] {
        let (target, language, source) = (self.target, self.language, &unit.source);
        let scope = target.scope().compiling(language);
        let values = |name: &str| {
            let set = source.set(target).zip(source.file_set).map(|(set, (owner, _))| {
                let name = if owner == target.id { name.into() } else { cat!("INTERFACE_", name) };
                Scope { owner: Some(owner), ..scope }.list(&set.properties, name)
            });
            let own = source.own_properties(target).map(|properties| scope.list(properties, name));
            own.into_iter().chain(set).flatten().collect::<Vec<Str>>()
        };
        let mut definitions = values("COMPILE_DEFINITIONS");
        if source.own_properties(target).is_some() {
            definitions.extend(
                target.per_configuration("COMPILE_DEFINITIONS").into_iter().flat_map(|it| values(&it.to_string())),
            );
        }
        let definitions = (!definitions.is_empty())
            .then(|| target.definition_flags(language, self.definitions.iter().cloned().chain(definitions).collect()));

        let directories: IndexSet<Str> =
            values("INCLUDE_DIRECTORIES").iter().map(|it| path::tidy_slashes(it)).collect();
        let includes = (!directories.is_empty()).then(|| {
            let own = directories.into_iter().map(|it| (it.clone(), self.includes.contains(&(it, true))));
            target.include_flags(language, &own.chain(self.includes.iter().cloned()).collect::<Vec<_>>())
        });

        let flags =
            source.own_properties(target).and_then(|it| scope.property(it, "COMPILE_FLAGS")).unwrap_or_default();
        let options = values("COMPILE_OPTIONS");
        let names_language = source.property(target, "LANGUAGE").is_some() && target.policies.is_new(119);
        let header = target.precompiled_header(language);
        let is_usual = flags.is_empty()
            && options.is_empty()
            && !names_language
            && !unit.is_precompiled_header
            && uses_header == header.is_some();
        let flags = (!is_usual).then(|| {
            let mut line =
                Line::of(target.tool_list(language, "COMPILE_OPTIONS_EXPLICIT_LANGUAGE").filter(|_| names_language));
            line.text(&self.flags).manifest_text(flags).words(options);
            line.words(
                header
                    .filter(|_| uses_header)
                    .into_iter()
                    .flat_map(|it| target.precompiled_options(it, unit.is_precompiled_header)),
            );
            line
        });
        [definitions, includes, flags]
    }

    fn database_entry(&self, unit: &Unit, object: &Str, own: &[Option<Line>; 3]) -> serde_json::Value {
        let target = self.target;
        let template = kiln_base::join(list::items(target.tool_variable(self.language, "COMPILE_OBJECT")), " && ");
        let command = fill_text(&template, |name| match (name, PARTS.iter().position(|it| it.as_bytes() == name)) {
            (_, Some(index)) => own[index].as_ref().unwrap_or(&self.usual[index].0).as_ref().into(),
            (b"SOURCE", _) => shell::quote(&unit.source.path),
            (b"OBJECT", _) => shell::quote(object),
            (b"OBJECT_FILE_DIR", _) => shell::quote(path::parent(object)),
            _ => target.placeholder(name, self.language, false),
        });
        serde_json::json!({
            "directory": target.generator.model.root().binary_dir.to_string(),
            "command": command.to_string(),
            "file": unit.source.path.to_string(),
            "output": unit.object.to_string(),
        })
    }
}

impl View<'_> {
    pub(super) fn forces_response_files(self) -> bool {
        const NAME: &str = "CMAKE_NINJA_FORCE_RESPONSE_FILE";
        self.defined_variable(NAME)
            .cloned()
            .or_else(|| kiln_os::environment::get(NAME))
            .is_some_and(|it| !truth::is_off(&it))
    }
}
