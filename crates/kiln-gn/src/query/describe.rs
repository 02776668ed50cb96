//! The properties of a target or config, as `gn desc` and the JSON project give them.

use kiln_base::{HashSet, Str, cat};
use kiln_gn_model::{
    Build, Config, Contents, Flag, Flags, GeneratedFile, Label, MetadataWalk, Named, Pattern, Target, TargetId,
    TargetKind, UsedConfig, Visibility, Walker,
};

use super::listing::{Listing, tree};
use crate::json::{self, Json, Object};

pub(crate) struct Describer<'a> {
    pub build: &'a Build,
    pub blames: bool,
    pub as_tree: bool,
    pub is_transitive: bool,
    pub listing: Listing,
}

#[derive(Default)]
struct Properties(Object);

impl Properties {
    fn set(&mut self, name: &str, value: impl Into<Json>) {
        self.0.insert(name.into(), value.into());
    }

    fn text(&mut self, name: &str, value: Option<impl AsRef<[u8]>>) {
        self.0.extend(value.map(|text| (name.into(), json::text(text))));
    }

    /// Leaves an empty list out.
    fn list<T: AsRef<[u8]>>(&mut self, name: &str, items: impl IntoIterator<Item = T>) {
        let items: Vec<Json> = items.into_iter().map(json::text).collect();
        self.0.extend((!items.is_empty()).then(|| (name.into(), items.into())));
    }

    fn visibility(&mut self, visibility: &Visibility) {
        let patterns = visibility.0.as_ref().map(|(patterns, _)| patterns.iter().map(ToString::to_string).collect());
        self.set("visibility", patterns.unwrap_or_else(|| vec!["*".to_owned()]));
    }
}

impl<'a> Describer<'a> {
    pub(crate) fn plain(build: &'a Build) -> Self {
        Describer { build, blames: false, as_tree: false, is_transitive: false, listing: Listing::default() }
    }

    pub(super) fn config(&self, config: &Config) -> Object {
        let mut properties = Properties::default();
        properties.text("toolchain", Some(config.label.toolchain.text()));
        properties.visibility(&config.visibility);
        properties.list("configs", self.config_lines(&config.label, &config.configs));
        for &flag in Flag::ALL {
            match flag {
                Flag::PrecompiledHeader | Flag::PrecompiledSource => {
                    properties.text(flag.name(), config.flags.get(flag).first())
                }
                _ => properties.list(flag.name(), config.flags.get(flag)),
            }
        }
        properties.0
    }

    pub(crate) fn target(&self, target: &Target, walker: &mut Walker) -> Object {
        let build = self.build;
        let mut properties = Properties::default();
        properties.set("type", target.kind.name());
        properties.text("toolchain", Some(target.label.toolchain.text()));
        properties.visibility(&target.visibility);
        properties.set("metadata", json::from_members(&target.metadata.clone().unwrap_or_default()));
        properties.set("testonly", target.testonly);
        properties.list("sources", target.sources.iter().map(|file| &file.path));
        properties.set(
            "public",
            target.public.as_ref().map_or("*".into(), |files| json::list(files.iter().map(|file| &file.path))),
        );
        properties.list("inputs", self.flag_lines(target, Flag::Inputs));
        properties.list("public_configs", self.config_lines(&target.label, &target.public_configs));
        properties.list("all_dependent_configs", self.config_lines(&target.label, &target.all_dependent_configs));
        properties.set("deps", json::list(self.dependency_lines(target, walker)));
        if target.kind != TargetKind::SourceSet {
            properties.list("outputs", target.outputs.iter().map(|output| build.layout.from_build(output)));
        }
        if matches!(target.kind, TargetKind::ActionForeach | TargetKind::Copy) {
            properties.list("output_patterns", target.output_patterns.iter().map(Pattern::text));
        }
        if target.kind.is_binary() {
            self.binary(target, &mut properties);
        }
        if let Some(action) = &target.action {
            properties.text("script", Some(&action.script));
            properties.set("args", json::list(action.arguments.iter().map(Pattern::text)));
            properties.list("response_file_contents", action.response_file.iter().map(Pattern::text));
            properties.text("depfile", (!action.depfile.is_empty()).then(|| action.depfile.text()));
        }
        target.generated_file.iter().for_each(|file| generated_file(file, &mut properties));
        Flag::INHERITED.into_iter().for_each(|flag| properties.list(flag.name(), build.inherited_values(target, flag)));
        properties.0
    }

    fn binary(&self, target: &Target, properties: &mut Properties) {
        let build = self.build;
        properties.set("check_includes", target.check_includes);
        let mut includers = target.allow_circular_includes_from.clone();
        includers.sort();
        properties.set("allow_circular_includes_from", json::list(includers.iter().map(|&id| build.name(id))));
        properties.set("externs", Object::new());
        properties.list("configs", self.config_lines(&target.label, &target.configs));
        properties.text("output_name", target.output_name.as_ref());
        properties.text("output_dir", target.output_dir.as_ref());
        properties.text("output_extension", target.output_extension.as_ref());
        for &flag in Flag::ALL.iter().filter(|flag| !Flag::INHERITED.contains(flag)) {
            match flag {
                Flag::PrecompiledHeader | Flag::PrecompiledSource => {
                    properties.text(flag.name(), build.values(target, flag).next())
                }
                _ => properties.list(flag.name(), self.flag_lines(target, flag)),
            }
        }
    }

    fn flag_lines(&self, target: &Target, flag: Flag) -> Vec<Str> {
        let build = self.build;
        if !self.blames || !target.kind.is_binary() {
            return build.values(target, flag).cloned().collect();
        }
        let (mut lines, mut seen) = (Vec::new(), HashSet::default());
        let mut add = |heading: Vec<Str>, flags: &Flags| {
            lines.extend(heading.into_iter().filter(|_| !flags.get(flag).is_empty()));
            let new = flags.get(flag).iter().filter(|&value| flag != Flag::Defines || seen.insert(value.clone()));
            lines.extend(new.map(|value| cat!("  ", value)));
        };
        add(vec![cat!("From ", target.label.text())], &target.flags);
        for UsedConfig { config, origin } in &target.configs {
            let config = &build.configs[*config];
            let added = format!("     (Added by {}:{})", origin.source.name, origin.line());
            add(vec![cat!("From ", config.label.text()), added.into()], &config.flags);
        }
        lines
    }

    /// A config shows its toolchain when that is not its user's.
    fn config_lines(&self, user: &Label, configs: &[UsedConfig]) -> Vec<Str> {
        let mut lines = Vec::new();
        let mut pending: Vec<_> = configs.iter().rev().map(|used| (used.config, 0)).collect();
        while let Some((id, depth)) = pending.pop() {
            let config = &self.build.configs[id];
            lines.push(cat!("  ".repeat(depth), config.label.display_in(user.toolchain)));
            pending.extend(config.configs.iter().rev().filter(|_| self.as_tree).map(|used| (used.config, depth + 1)));
        }
        lines
    }

    fn dependency_lines(&self, target: &Target, walker: &mut Walker) -> Vec<Str> {
        let sorted = |target: &Target| {
            let mut direct: Vec<TargetId> = target.deps.iter().map(|dependency| dependency.target).collect();
            direct.sort();
            direct
        };
        let children = |id| sorted(&self.build.targets[id]);
        if self.as_tree {
            return tree(self.build, target.label.toolchain, sorted(target), self.is_transitive, children);
        }
        let mut found = Vec::new();
        walker.walk(sorted(target), |id, next| {
            found.push(id);
            if self.is_transitive {
                next.extend(children(id));
            }
        });
        self.listing.lines(self.build, found)
    }

    pub(super) fn runtime_deps(&self, id: TargetId) -> Json {
        let files = self.build.runtime_deps(id);
        if !self.blames {
            return json::list(files.iter().map(|(file, _)| file));
        }
        json::list(files.chunk_by(|left, right| left.1 == right.1).flat_map(|group| {
            [cat!("From ", self.build.name(group[0].1))]
                .into_iter()
                .chain(group.iter().map(|(file, _)| cat!("  ", file)))
        }))
    }
}

fn generated_file(file: &GeneratedFile, properties: &mut Properties) {
    properties.set("output_conversion", file.conversion.name());
    let none = MetadataWalk { data_keys: Vec::new(), walk_keys: vec![Str::EMPTY], rebase: None };
    let walk = if let Contents::Metadata(walk) = &file.contents { walk } else { &none };
    properties.set("data_keys", json::list(&walk.data_keys));
    properties.set("walk_keys", json::list(&walk.walk_keys));
    properties.set("rebase", walk.rebase.as_ref().map(json::text));
}
