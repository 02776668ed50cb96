//! `file(GENERATE)`.

use kiln_base::{ByteSlice, HashSet, IndexMap, Str, cat, path};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_model::{DirectoryId, GeneratedFile, GeneratedFileBody};

use super::SideFile;
use crate::Generator;
use crate::genex::Scope;

impl Generator<'_> {
    pub(crate) fn generated_paths(&self) -> &HashSet<Str> {
        let find = || self.requests().filter_map(|(scope, request)| self.generated_path(scope, request)).collect();
        self.generated_paths.get(find, || ())
    }

    pub(crate) fn generated_file_inputs(&self) -> impl Iterator<Item = Str> {
        self.requests()
            .filter_map(|(scope, request)| self.generated_input(scope, request))
            .filter(|it| !self.generated_paths().contains(it))
    }

    pub(crate) fn generated_files(&self) -> Vec<SideFile> {
        let mut files: IndexMap<Str, SideFile> = IndexMap::default();
        for (scope, request) in self.requests() {
            let Some(path) = self.generated_path(scope, request) else { continue };
            let fail = |message: String| self.report(Diagnostic::error(message).at(&request.origin));
            match self.generated_file(scope, request, path, &files) {
                Ok(file) if files.get(&file.path).is_some_and(|earlier| earlier.content != file.content) => {
                    fail(format!("{} would be generated twice, with different contents.", file.path));
                }
                Ok(file) => drop(files.insert(file.path.clone(), file)),
                Err(error) => fail(format!("The input of file(GENERATE) cannot be read: {error}")),
            }
        }
        files.into_values().collect()
    }

    /// Each request, once for each enabled language.
    fn requests(&self) -> impl Iterator<Item = (Scope<'_>, &GeneratedFile)> {
        let all = self
            .model
            .directories
            .entries()
            .flat_map(|(id, it)| it.generated_files.iter().map(move |request| (id, request)));
        all.flat_map(move |(id, request)| {
            let scope = self.request_scope(id, request);
            let mentions_language = |text: &Str| text.contains_str("COMPILE_LANG");
            let varies = mentions_language(&request.output)
                || request.condition.as_ref().is_some_and(mentions_language)
                || !matches!(&request.body, GeneratedFileBody::Content(text) if !text.contains_str("$<"));
            let mut languages: Vec<Option<&Str>> =
                self.model.languages.keys().filter(|it| **it != "NONE").map(Some).collect();
            languages.resize(if varies { languages.len().max(1) } else { 1 }, None);
            languages.into_iter().map(move |language| (Scope { language, ..scope }, request))
        })
    }

    fn request_scope<'a>(&'a self, directory: DirectoryId, request: &'a GeneratedFile) -> Scope<'a> {
        let scope = Scope { policies: &request.policies, ..Scope::new(self, directory, &request.origin) };
        let Some(name) = &request.target else { return scope };
        self.model.find_target(directory, name).map(|id| scope.for_target(id)).unwrap_or_else(|| {
            self.report(Diagnostic::error(format!("There is no target \"{name}\".")).at(&request.origin));
            scope
        })
    }

    /// `None` when its condition is false.
    fn generated_path(&self, scope: Scope, request: &GeneratedFile) -> Option<Str> {
        match request.condition.as_ref().map(|it| scope.evaluate(it)).as_deref() {
            None | Some(b"1") => {}
            Some(b"0") => return None,
            Some(other) => {
                let message = format!("The CONDITION of file(GENERATE) must be 0 or 1, not \"{}\".", other.as_bstr());
                self.report(Diagnostic::error(message).at(&request.origin));
                return None;
            }
        }
        Some(path::absolute(&self.model.directories[scope.directory].binary_dir, &scope.evaluate(&request.output)))
    }

    fn generated_input(&self, scope: Scope, request: &GeneratedFile) -> Option<Str> {
        let GeneratedFileBody::Input(input) = &request.body else { return None };
        Some(path::absolute(&self.model.directories[scope.directory].source_dir, input))
    }

    fn generated_file(
        &self,
        scope: Scope,
        request: &GeneratedFile,
        path: Str,
        earlier: &IndexMap<Str, SideFile>,
    ) -> std::io::Result<SideFile> {
        let (text, mode) = match (&request.body, self.generated_input(scope, request)) {
            (_, Some(input)) => match earlier.get(&input) {
                Some(file) => (file.content.clone(), file.mode),
                None => {
                    let text = fs_err::read(input.as_path())?;
                    let lines = kiln_base::join(text.lines(), "\n");
                    (
                        cat!(lines, if text.ends_with(b"\n") { "\n" } else { "" }),
                        Some(kiln_os::files::mode(input.as_path())?),
                    )
                }
            },
            (GeneratedFileBody::Content(text) | GeneratedFileBody::Input(text), None) => (text.clone(), None),
        };
        let content = scope.evaluate(&text);
        let content = match request.newline {
            Some(newline) => kiln_base::join(content.lines().map(|line| cat!(line, newline)), ""),
            None => content,
        };
        Ok(SideFile { path, content, mode: request.mode.or(mode) })
    }
}
