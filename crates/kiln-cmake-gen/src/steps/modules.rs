//! The steps that scan C++ and Fortran sources for modules, and collate what they find.

use kiln_base::{Str, cat, path};
use kiln_cmake_base::truth;
use kiln_cmake_collate::{FORMAT_VERSION, TargetInfo};
use kiln_graph::Text;

use super::Part;
use super::compile::{Compiler, PARTS};
use crate::files::SideFile;
use crate::resolve::{Pass, Source, Unit, Usage};
use crate::shell::{self, Line};
use crate::view::View;

/// How a source is searched for the modules that it makes and needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scan {
    /// By the C++ compiler's scanner.
    Cxx,
    /// Fortran is preprocessed, and the result both scanned and compiled.
    Preprocessed,
    /// Fortran that must not be preprocessed.
    Plain,
}

impl<'g> View<'g> {
    pub(crate) fn scan_of(self, source: &Source) -> Option<Scan> {
        let language = source.language.as_ref()?;
        if *language == "Fortran" {
            return Some(if self.fortran_preprocessing(source) == Some(false) {
                Scan::Plain
            } else {
                Scan::Preprocessed
            });
        }
        let is_module = source.set(self).is_some_and(|set| set.kind == "CXX_MODULES");
        let setting = source
            .property(self, "CXX_SCAN_FOR_MODULES")
            .or(self.property("CXX_SCAN_FOR_MODULES"))
            .map(|it| truth::is_on(it));
        if *language != "CXX" || !(is_module || setting.unwrap_or(self.policies.is_new(155))) {
            return None;
        }
        let (is_modern, has_scanner) =
            (self.asks_for_standard(language, "20"), !self.variable("CMAKE_CXX_SCANDEP_SOURCE").is_empty());
        if is_module && !is_modern {
            self.error(format!(
                "\"{}\" has C++ modules, so it needs the compile feature cxx_std_20 or a later one.",
                self.name
            ));
        } else if is_modern && !has_scanner && (is_module || setting.is_some()) {
            self.error(format!("\"{}\" uses C++ modules, but this compiler is not known to scan for them.", self.name));
        }
        (is_modern && has_scanner).then_some(Scan::Cxx)
    }

    fn fortran_preprocessing(self, source: &Source) -> Option<bool> {
        let settings = [source.property(self, "Fortran_PREPROCESS"), self.property("Fortran_PREPROCESS")];
        settings.into_iter().flatten().find(|it| !it.is_empty()).map(|it| truth::is_on(it))
    }

    /// The flags that say how a Fortran source is laid out, and whether it is preprocessed.
    pub(super) fn fortran_source_flags(self, source: &Source) -> Line {
        let mut line = Line::default();
        if let Some(format) = source.property(self, "Fortran_FORMAT").or(self.property("Fortran_FORMAT")) {
            line.words(self.tool_list(b"Fortran", cat!("FORMAT_", format, "_FLAG")));
        }
        if self.fortran_preprocessing(source) == Some(false) {
            line.words(self.tool_list(b"Fortran", "COMPILE_OPTIONS_PREPROCESS_OFF"));
        }
        line
    }

    /// The flags that say where Fortran modules go and are looked for.
    pub(super) fn fortran_module_flags(self, language: &'g Str) -> Line {
        let mut line = Line::default();
        line.text(self.tool_variable(language, "MODOUT_FLAG"));
        let (flag, search) =
            (self.tool_variable(language, "MODDIR_FLAG"), self.tool_variable(language, "MODPATH_FLAG"));
        let default = Some(self.tool_variable(language, "MODDIR_DEFAULT").clone()).filter(|it| !it.is_empty());
        if let Some(directory) =
            self.fortran_module_directory().map(|it| self.generator.node(&it)).or(default).filter(|_| !flag.is_empty())
        {
            line.prefixed(flag, &directory);
            let include = self.tool_variable(language, "MODDIR_INCLUDE_FLAG");
            if !include.is_empty() {
                line.prefixed(include, &directory);
            }
        }
        if !search.is_empty() {
            self.include_directories(language).iter().for_each(|(directory, _)| _ = line.prefixed(search, directory));
        }
        line
    }

    /// `None` leaves modules where the compiler runs, at the top of the build directory.
    pub(super) fn fortran_module_directory(self) -> Option<Str> {
        let (chosen, home) = (self.evaluated("Fortran_MODULE_DIRECTORY").filter(|it| !it.is_empty()), self.home());
        chosen.map(|it| path::absolute(&home.binary_dir, &it)).or_else(|| home.parent.map(|_| home.binary_dir.clone()))
    }

    fn published_modules(self, language: &Str) -> Str {
        self.generator.node(&cat!(self.support_directory(), "/", language, "Modules.json"))
    }

    fn publishes_modules(self, language: &Str) -> bool {
        let is_scanned = |unit: &Unit| unit.language == *language && self.scan_of(&unit.source).is_some();
        let has_fortran = *language == "Fortran" && self.languages().contains(language);
        !self.is_imported && (has_fortran || self.units().units.iter().any(is_scanned))
    }
}

impl Compiler<'_> {
    pub(super) fn dyndep_file(&self) -> Str {
        self.plan.node(&cat!(self.target.support_directory(), "/", self.language, ".dd"))
    }

    fn info_file(&self) -> Str {
        cat!(self.target.support_directory(), "/", self.language, "DependInfo.json")
    }

    /// `cmake -E <tool>` with the options that both tools take, as a template.
    fn tool(&self, name: &str) -> Str {
        let info = shell::quote(&self.plan.node(&self.info_file()));
        cat!("<CMAKE_COMMAND> -E ", name, " --tdi=", shell::for_manifest(&info), " --lang=", self.language)
    }

    /// Writes the step that scans a unit. Gives the file that is then compiled.
    pub(super) fn write_scan(
        &mut self,
        unit: &Unit,
        scan: Scan,
        parts: [&Line; 3],
        inputs: (&[Str], &Str),
        part: &mut Part,
    ) -> Str {
        let (target, object) = (self.target, self.plan.node(&unit.object));
        let result = cat!(object, ".ddi");
        let preprocessed = (scan == Scan::Preprocessed).then(|| {
            let stem = path::split_extension(&object).0;
            let extension = path::split_extension(&unit.source.path).1;
            // An extension that asks for preprocessing would have it done twice.
            let extension =
                if extension.eq_ignore_ascii_case(b".fpp") { ".f".into() } else { Str::from(extension).to_lower() };
            cat!(stem, "-pp", extension)
        });
        let output = preprocessed.as_ref().unwrap_or(&result);
        let scanner = cat!(self.tool("cmake_ninja_depends"), " --src=");
        let commands = match scan {
            Scan::Cxx => target.template("CMAKE_CXX_SCANDEP_SOURCE"),
            Scan::Plain => vec![cat!(scanner, "$in --out=$out --dep=<DEP_FILE> --obj=<OBJECT> --ddi=$out")],
            Scan::Preprocessed => {
                let scanner =
                    cat!(scanner, "$out --out=$out --dep=<DEP_FILE> --obj=<OBJECT> --ddi=<DYNDEP_FILE> --src-orig=$in");
                target.template("CMAKE_Fortran_PREPROCESS_SOURCE").into_iter().chain([scanner]).collect()
            }
        };
        let rule = target.rule_name(self.language, if scan == Scan::Preprocessed { "PREPROCESS_SCAN" } else { "SCAN" });
        let files = [
            ("OBJECT", object.clone()),
            ("DYNDEP_FILE", result.clone()),
            ("DEP_FILE", cat!(output, ".d")),
            ("PREPROCESSED_SOURCE", preprocessed.clone().unwrap_or_else(|| cat!(result, ".i"))),
        ];
        if self.rules.insert(rule.clone()) {
            let is_bound =
                |name: &[u8]| PARTS.iter().chain(files.iter().map(|it| &it.0)).any(|it| it.as_bytes() == name);
            let launcher = target.generator.rule_launcher("COMPILE", target.directory, Some(target));
            let commands: Vec<Str> = commands.iter().map(|command| cat!(launcher, command)).collect();
            let command = target.fill(&commands, self.language, false, |name| match name {
                b"SOURCE" => Some(Text::new().variable("in")),
                _ => is_bound(name).then(|| Text::new().variable(name)),
            });
            let description = Text::new().raw("Scanning $in for modules");
            part.fragment
                .rule(&rule)
                .bind("command", command)
                .bind("depfile", Text::new().raw("$out.d"))
                .bind("description", description);
        }
        let mut step = part.fragment.step(&rule);
        step.output(output).implicit_outputs(preprocessed.iter().map(|_| &result));
        step.input(&unit.source.path).implicit(inputs.0).order_only([inputs.1]);
        PARTS.iter().zip(parts).for_each(|(name, value)| _ = step.bind(name, value));
        files.iter().for_each(|(name, file)| _ = step.bind(name, shell::quote(file)));
        drop(step);
        let set = unit.source.set(target).filter(|set| set.kind == "CXX_MODULES");
        self.scanned.push((object, set.map(|set| set.scope != "PRIVATE")));
        preprocessed.unwrap_or_else(|| unit.source.path.clone())
    }

    /// Writes the step that joins the scans, if there were any.
    pub(super) fn write_collation(&self, part: &mut Part) {
        if self.scanned.is_empty() && *self.language != "Fortran" {
            return;
        }
        let (target, language) = (self.target, self.language);
        let format = target.tool_variable(language, "MODULE_MAP_FORMAT");
        let format_option = if format.is_empty() { Str::EMPTY } else { cat!(" --modmapfmt=", format) };
        let command = cat!(self.tool("cmake_ninja_dyndep"), format_option, " --dd=$out @$out.rsp");
        let rule = target.rule_name(language, "DYNDEP");
        let mut declaration = part.fragment.rule(&rule);
        declaration.bind("command", target.fill(&[command], language, false, |_| None)).bind("restat", "1");
        declaration.bind("rspfile", Text::new().raw("$out.rsp")).bind("rspfile_content", Text::new().raw("$in"));
        declaration.bind("description", cat!("Collating the ", language, " modules of ", target.name));

        let usage = if *language == "CXX" { Usage::Compile } else { Usage::Link };
        let libraries = target.closure(usage, Pass::Final).iter().copied().chain(target.object_suppliers());
        let libraries: kiln_base::IndexSet<_> =
            libraries.filter(|&id| self.plan.dependencies.waits_for(target.id, id)).collect();
        let libraries = libraries.into_iter().map(|id| target.other(id)).filter(|it| it.publishes_modules(language));
        let mut libraries: Vec<Str> = libraries.map(|it| it.published_modules(language)).collect();
        let module_directory =
            if *language == "CXX" { Some(target.support_directory()) } else { target.fortran_module_directory() };
        let info = TargetInfo {
            version: FORMAT_VERSION,
            target: target.name.to_string(),
            module_directory: module_directory.as_ref().map(|it| self.plan.node(it).to_string()).unwrap_or_default(),
            libraries: libraries.iter().map(Str::to_string).collect(),
            module_objects: self
                .scanned
                .iter()
                .filter_map(|(object, is_public)| Some((object.to_string(), (*is_public)?)))
                .collect(),
            include_directories: self.includes.iter().map(|(directory, _)| directory.to_string()).collect(),
            submodule_separator: target.tool_variable(language, "SUBMODULE_SEP").to_string(),
            submodule_extension: target.tool_variable(language, "SUBMODULE_EXT").to_string(),
        };
        part.files
            .push(SideFile::new(self.info_file(), serde_json::to_vec_pretty(&info).expect("it holds only strings")));
        if *language == "CXX" {
            // The standard library's modules, of which kiln builds none.
            let standard =
                cat!(self.plan.generator.model.root().binary_dir, "/CMakeFiles/@cmake_cxx_std.dir/CXXModules.json");
            libraries.push(self.plan.node(&standard));
            part.files.push(SideFile::new(standard, "{}\n"));
        }
        let of_objects = |ending| self.scanned.iter().map(move |(object, _)| cat!(object, ending));
        let mut step = part.fragment.step(&rule);
        step.output(self.dyndep_file()).implicit_outputs([target.published_modules(language)]);
        step.implicit_outputs(of_objects(".modmap").filter(|_| !format.is_empty()));
        step.inputs(of_objects(".ddi")).implicit([self.info_file()]).implicit(libraries);
    }
}
