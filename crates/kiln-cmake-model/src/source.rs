//! The source files that one directory has said something about.

use kiln_base::{HashMap, Str, path};

use crate::Properties;

#[derive(Debug)]
pub struct SourceFile {
    /// Absolute once any command has named it so. Until then it is relative, and may turn out to lie in the source
    /// or in the binary directory.
    pub path: Str,
    /// `GENERATED` is among them for the outputs and byproducts of this directory's custom commands.
    pub properties: Properties,
}

/// A file that is only listed in a target has no entry here.
#[derive(Debug, Default)]
pub struct SourceFiles {
    roots: [Str; 2],
    files: Vec<SourceFile>,
    by_path: HashMap<Str, usize>,
}

impl SourceFiles {
    pub fn new(source_dir: Str, binary_dir: Str) -> SourceFiles {
        SourceFiles { roots: [source_dir, binary_dir], ..Default::default() }
    }

    /// The file that a command means by `name`, which may be relative.
    pub fn get(&self, name: &[u8]) -> Option<&SourceFile> {
        self.position(name).map(|index| &self.files[index])
    }

    pub fn get_or_add(&mut self, name: &[u8]) -> &mut SourceFile {
        let name = path::normalize(name);
        let index = self.position(&name).unwrap_or_else(|| {
            self.files.push(SourceFile { path: name.clone(), properties: Properties::default() });
            self.by_path.insert(name.clone(), self.files.len() - 1);
            self.files.len() - 1
        });
        let file = &mut self.files[index];
        if path::is_absolute(&name) && !path::is_absolute(&file.path) {
            self.by_path.remove(&file.path);
            self.by_path.insert(name.clone(), index);
            file.path = name;
        }
        file
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter()
    }

    /// The place of the file that [`SourceFiles::get`] gives, which indexes it.
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        if self.files.is_empty() {
            return None;
        }
        let name = path::normalize(name);
        let respell = if path::is_absolute(&name) { path::relative } else { path::absolute };
        let other_spellings = || self.roots.iter().find_map(|root| self.by_path.get(&respell(root, &name)));
        self.by_path.get(&name).or_else(other_spellings).copied()
    }
}

impl std::ops::Index<usize> for SourceFiles {
    type Output = SourceFile;

    fn index(&self, position: usize) -> &SourceFile {
        &self.files[position]
    }
}
