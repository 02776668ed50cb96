//! The files that a target needs in order to run.

use kiln_base::{HashMap, Str};

use crate::{Build, TargetId, TargetKind};

impl Build {
    /// Each file, from the build directory, with the target that asks for it.
    pub fn runtime_deps(&self, start: TargetId) -> Vec<(Str, TargetId)> {
        let mut files = Vec::new();
        // A target first met as a build dependency gives more when it is met again as data.
        let mut met_as_data: HashMap<TargetId, bool> = HashMap::default();
        let mut pending = vec![(start, false)];
        while let Some((id, is_data)) = pending.pop() {
            if met_as_data.get(&id).is_some_and(|&was_data| was_data || !is_data) {
                continue;
            }
            met_as_data.insert(id, is_data);
            let target = &self.targets[id];
            let mut add = |file| files.push((file, id));
            if let Some(tool) = self.linker(target).filter(|_| target.kind != TargetKind::StaticLibrary) {
                let listed = &tool.runtime_outputs;
                let patterns = if listed.is_empty() { &tool.outputs[..1] } else { listed };
                patterns
                    .iter()
                    .for_each(|pattern| add(pattern.expand(|placeholder| self.target_value(target, placeholder))));
            }
            target.data.iter().for_each(|file| add(self.layout.rebase(file, &self.layout.build_dir)));
            if is_data && (target.kind.is_action() || target.kind == TargetKind::Copy) {
                target.outputs.iter().cloned().for_each(add);
            }
            let is_needed_to_run = |dependency: TargetId| match self.targets[dependency].kind {
                TargetKind::Executable => false,
                TargetKind::SharedLibrary => !target.kind.is_action(),
                _ => true,
            };
            let linked = target.linked_deps().iter().map(|dependency| (dependency.target, false));
            pending.extend(linked.filter(|&(dependency, _)| is_needed_to_run(dependency)).rev());
            pending.extend(target.data_deps().iter().rev().map(|dependency| (dependency.target, true)));
        }
        files
    }
}
