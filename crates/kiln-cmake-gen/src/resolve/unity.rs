//! Unity builds: compiling several sources as one.

use kiln_base::{IndexMap, Str, cat, path};
use kiln_cmake_base::hash;

use super::Source;
use crate::files::SideFile;
use crate::view::View;

/// Each language that can be unified, with the ending of its unity files.
const LANGUAGES: [(&str, &str); 5] =
    [("C", "_c.c"), ("CXX", "_cxx.cxx"), ("OBJC", "_m.m"), ("OBJCXX", "_mm.mm"), ("CUDA", "_cu.cu")];

impl View<'_> {
    /// The sources to compile, each with those that it includes. Adds the unity files to `files`.
    pub(super) fn unify(self, mut sources: Vec<Source>, files: &mut Vec<SideFile>) -> Vec<(Source, Vec<Source>)> {
        let mut unified = Vec::new();
        for (language, ending) in LANGUAGES.into_iter().filter(|_| self.is_on("UNITY_BUILD")) {
            let (language, mut groups) = (Str::from(language), IndexMap::<Str, Vec<Source>>::default());
            let mut count = 0;
            for source in std::mem::take(&mut sources) {
                let is_candidate = source.language.as_ref() == Some(&language) && self.can_unify(&source);
                match is_candidate.then(|| self.unity_group(&source, count)).flatten() {
                    Some(group) => {
                        groups.entry(group).or_default().push(source);
                        count += 1;
                    }
                    None => sources.push(source),
                }
            }
            let prefix = self.property("UNITY_BUILD_FILENAME_PREFIX").map_or(&b"unity_"[..], |it| it);
            for (group, members) in groups {
                let file = cat!(self.support_directory(), "/Unity/", prefix, group, ending);
                files.push(SideFile::new(file.clone(), self.unity_text(&file, &members)));
                unified.insert(0, (Source::written(file, &language), members));
            }
        }
        unified.extend(sources.into_iter().map(|source| (source, Vec::new())));
        unified
    }

    fn can_unify(self, source: &Source) -> bool {
        let own_flags = ["COMPILE_OPTIONS", "COMPILE_DEFINITIONS", "COMPILE_FLAGS", "INCLUDE_DIRECTORIES"];
        !source.is_on(self, "SKIP_UNITY_BUILD_INCLUSION")
            && own_flags.iter().all(|name| source.property(self, name).is_none())
            && self.scan_of(source).is_none()
    }

    fn unity_group(self, source: &Source, position: usize) -> Option<Str> {
        match self.property("UNITY_BUILD_MODE").map_or(&b"BATCH"[..], |mode| mode) {
            b"BATCH" => {
                let size = self.property("UNITY_BUILD_BATCH_SIZE").and_then(Str::parse).unwrap_or(0);
                Some(Str::display(position.checked_div(size).unwrap_or(0)))
            }
            b"GROUP" => source.property(self, "UNITY_GROUP").cloned(),
            _ => {
                self.error(format!("The UNITY_BUILD_MODE of \"{}\" must be BATCH or GROUP.", self.name));
                None
            }
        }
    }

    fn unity_text(self, file: &Str, members: &[Source]) -> Str {
        let mut text = Str::from("/* Written by kiln. */\n");
        for member in members {
            text.push("\n");
            if let Some(name) = self.property("UNITY_BUILD_UNIQUE_ID").filter(|name| !name.is_empty()) {
                let roots = [("BLD_", &self.home().binary_dir), ("SRC_", &self.home().source_dir)];
                let inside =
                    roots.iter().find_map(|(tag, root)| Some(cat!(tag, path::strip_directory(&member.path, root)?)));
                let identity = hash::md5(&inside.unwrap_or_else(|| cat!("ABS_", member.path)));
                text.push(cat!("#undef ", name, "\n#define ", name, " unity_", identity, "\n"));
            }
            let code = |name| self.property(name).map(|code| cat!(code, "\n")).unwrap_or_default();
            let included = match self.is_on("UNITY_BUILD_RELOCATABLE") {
                true => path::relative(path::parent(file), &member.path),
                false => member.path.clone(),
            };
            text.push(code("UNITY_BUILD_CODE_BEFORE_INCLUDE"));
            text.push(cat!("#include \"", included, "\" /* NOLINT */\n", code("UNITY_BUILD_CODE_AFTER_INCLUDE")));
        }
        text
    }
}
