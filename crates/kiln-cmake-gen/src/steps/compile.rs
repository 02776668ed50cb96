//! The steps that compile a target's sources.

use kiln_base::{ByteSlice, HashSet, Str, cat, path};
use kiln_cmake_base::truth;
use kiln_graph::{Shared, Text};

use super::modules::Scan;
use super::{Part, Plan};
use crate::resolve::{Precompiled, Unit};
use crate::shell::{self, Line};
use crate::view::View;

/// The names, in templates and in steps, of the three parts of a command that a source may change.
pub(super) const PARTS: [&str; 3] = ["DEFINES", "INCLUDES", "FLAGS"];

/// What a target's sources in one language have in common.
pub(super) struct Compiler<'g> {
    pub plan: &'g Plan<'g>,
    pub target: View<'g>,
    pub language: &'g Str,

    pub includes: Vec<(Str, bool)>,
    /// The target's flags, without those of a precompiled header.
    pub flags: Line,
    pub header: Option<&'g Precompiled>,
    /// By [`PARTS`], for a source that says nothing of its own.
    pub usual: [(Line, Shared); 3],
    /// The rules written so far.
    pub rules: HashSet<Str>,
    /// The objects of scanned sources; for those in a set of C++ modules, whether it is public.
    pub scanned: Vec<(Str, Option<bool>)>,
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
        // A target made only of others' Fortran objects still hands their modules on.
        let fortran = target
            .languages()
            .iter()
            .find(|it| **it == "Fortran" && compilers.iter().all(|compiler| compiler.language != *it));
        compilers.extend(fortran.map(|language| Compiler::new(self, target, language, part)));
        compilers.iter().for_each(|compiler| compiler.write_collation(part));
    }
}

impl<'g> Compiler<'g> {
    fn new(plan: &'g Plan<'g>, target: View<'g>, language: &'g Str, part: &mut Part) -> Compiler<'g> {
        let (definitions, includes) = (target.definitions(language), target.include_directories(language));
        let (flags, header) = (target.compile_flags(language), target.precompiled_header(language));
        let mut usual_flags = flags.clone();
        usual_flags.words(header.into_iter().flat_map(|it| target.precompiled_options(it, false)));
        let usual =
            [target.definition_flags(language, definitions), target.include_flags(language, &includes), usual_flags];
        let usual = usual.map(|line| (part.fragment.share(&line), line)).map(|(shared, line)| (line, shared));
        let (launcher, analysers) = (target.launcher("COMPILE", language), target.analysers(language));
        let (rules, scanned) = Default::default();
        Compiler { plan, target, language, includes, flags, header, usual, rules, scanned, launcher, analysers }
    }

    /// The name of the rule that compiles, written on its first use.
    fn rule(&mut self, scan: Option<Scan>, part: &mut Part) -> Str {
        let (target, language) = (self.target, self.language);
        let name = target.rule_name(language, if scan.is_some() { "SCANNED_COMPILER" } else { "COMPILER" });
        if !self.rules.insert(name.clone()) {
            return name;
        }
        let is_fortran = *language == "Fortran";
        let uses_response_file = target.forces_response_files() && !language.starts_with(b"ASM");
        let response_flag =
            target.defined_variable(cat!("CMAKE_", language, "_RESPONSE_FILE_FLAG")).map_or(&b"@"[..], |it| it);
        let mut flags = Line::default();
        flags.text(if uses_response_file { cat!(response_flag, "<DEP_TARGET>.rsp") } else { "<FLAGS>".into() });
        if !is_fortran {
            flags.text(target.variable(cat!("CMAKE_DEPFILE_FLAGS_", language)));
        }
        flags.text(self.module_map_flag(scan));
        let launcher = target.generator.rule_launcher("COMPILE", target.directory, Some(target));
        let mut commands = target.template(cat!("CMAKE_", language, "_COMPILE_OBJECT"));
        commands.extend(target.tool_list(language, "DEPENDS_EXTRA_COMMANDS"));
        for (index, command) in commands.iter_mut().enumerate() {
            *command = cat!(launcher, if index == 0 { "${LAUNCHER}" } else { "" }, command.replace("<FLAGS>", &flags));
        }
        let command = target.fill(&commands, language, false, |name| {
            Some(Text::new().raw(match name {
                b"DEFINES" | b"INCLUDES" if uses_response_file => "",
                b"DEFINES" if is_fortran && !target.variable_is_on("CMAKE_Fortran_COMPILE_WITH_DEFINES") => "",
                b"DEFINES" | b"INCLUDES" | b"FLAGS" | b"DEP_FILE" | b"OBJECT_FILE_DIR" => {
                    return Some(Text::new().variable(name));
                }
                b"SOURCE" => "${in}",
                b"OBJECT" | b"DEP_TARGET" => "${out}",
                b"MODULE_MAP_FILE" => "${out}.modmap",
                _ => return None,
            }))
        });
        let mut rule = part.fragment.rule(&name);
        rule.bind("command", command)
            .bind("description", Text::new().literal(cat!("Building ", language, " object ")).raw("$out"));
        if !is_fortran {
            rule.bind("deps", "gcc").bind("depfile", Text::new().raw("$out.d"));
        }
        if uses_response_file {
            rule.bind("rspfile", Text::new().raw("$out.rsp"))
                .bind("rspfile_content", Text::new().raw("$DEFINES $INCLUDES $FLAGS"));
        }
        name
    }

    pub(super) fn module_map_flag(&self, scan: Option<Scan>) -> &'g [u8] {
        if scan == Some(Scan::Cxx) { self.target.variable("CMAKE_CXX_MODULE_MAP_FLAG") } else { &[] }
    }

    /// By [`PARTS`]: a source's own, or else the usual.
    fn parts<'a>(&'a self, own: &'a [Option<Line>; 3]) -> [&'a Line; 3] {
        [0, 1, 2].map(|index| own[index].as_ref().unwrap_or(&self.usual[index].0))
    }

    fn write_step(&mut self, unit: &'g Unit, gate: &Str, part: &mut Part) {
        let (plan, target, source) = (self.plan, self.target, &unit.source);
        let object = plan.node(&unit.object);
        let scan = target.scan_of(source).filter(|_| !unit.is_precompiled_header);
        let header = self.header.filter(|_| !source.is_on(target, "SKIP_PRECOMPILE_HEADERS"));
        let mut own = self.own_parts(unit, header.is_some());
        if target.is_on("EXPORT_COMPILE_COMMANDS") && !target.generator.model.is_try_compile {
            self.write_database_entry(unit, scan, self.parts(&own), &mut part.compile_commands);
        }
        let listed = |name| {
            let described =
                std::iter::once(source).chain(&unit.members).filter_map(move |it| it.own_properties(target));
            described.flat_map(move |it| target.scope().list(it, name)).map(|file| plan.node(&path::normalize(&file)))
        };
        let header_files = header
            .into_iter()
            .flat_map(|it| [&it.header].into_iter().chain((!unit.is_precompiled_header).then_some(&it.unit.object)));
        let mut implicit: Vec<Str> = listed("OBJECT_DEPENDS").chain(header_files.map(|it| plan.node(it))).collect();
        let (mut input, mut order_only) = (source.path.clone(), vec![gate.clone()]);
        if let Some(scan) = scan {
            let parts = self.parts(&own).map(Line::clone);
            input = self.write_scan(unit, scan, parts.each_ref(), (&implicit, gate), part);
            match scan {
                Scan::Cxx => implicit.push(cat!(object, ".modmap")),
                Scan::Plain => implicit.push(cat!(object, ".ddi")),
                Scan::Preprocessed => {
                    (implicit, order_only) = Default::default();
                    let [_, includes, mut flags] = parts;
                    // The preprocessed file lies elsewhere, but `include` must still look beside the source.
                    let mut beside = target.include_flags(self.language, &[(path::parent(&source.path).into(), false)]);
                    beside.text(includes);
                    flags.text(target.variable("CMAKE_Fortran_POSTPROCESS_FLAG"));
                    (own[1], own[2]) = (Some(beside), Some(flags));
                }
            }
            order_only.push(self.dyndep_file());
        }

        let rule = self.rule(scan, part);
        let mut step = part.fragment.step(&rule);
        step.output(&object).input(input).implicit(implicit).order_only(order_only);
        let depfile = cat!(object, ".d");
        step.bind("DEP_FILE", shell::quote(&depfile));
        if *self.language != "Fortran" && kiln_base::shell::command_line([&depfile]) != *depfile {
            step.bind("depfile", depfile);
        }
        for ((name, own), (_, usual)) in PARTS.iter().zip(&own).zip(&self.usual) {
            _ = if let Some(own) = own { step.bind(name, own) } else { step.bind(name, *usual) };
        }
        let prefix = target.compiler_prefix(unit, &self.launcher, &self.analysers);
        if !prefix.as_ref().is_empty() {
            step.bind("LAUNCHER", cat!(prefix, " "));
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
        if scan.is_some() {
            step.bind("dyndep", self.dyndep_file());
        }
        drop(step);

        let extra_outputs: Vec<Str> = listed("OBJECT_OUTPUTS").collect();
        if !extra_outputs.is_empty() {
            part.fragment.step("phony").outputs(extra_outputs).input(&object);
        }
        if source.is_on(target, "GENERATED") || target.generator.model.generated.contains(&source.path) {
            part.generated_sources.push((source.path.clone(), gate.clone()));
        }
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
