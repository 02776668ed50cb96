//! `install(TARGETS)`, `install(IMPORTED_RUNTIME_ARTIFACTS)` and `install(RUNTIME_DEPENDENCY_SET)`.

use kiln_base::{HashMap, IndexMap, Str, cat};
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};
use kiln_cmake_model::{ExportedTarget, InstallAction, Placement, TargetId, TargetKind};
use kiln_cmake_project::ProjectAccess;

use super::placement::{self, or_standard, placement_keywords};
use super::{add_rule, files};

const KINDS: Keywords = Keywords {
    flags: "",
    single: "",
    multi: "ARCHIVE LIBRARY RUNTIME OBJECTS FRAMEWORK BUNDLE PRIVATE_HEADER PUBLIC_HEADER RESOURCE CXX_MODULES_BMI \
            FILE_SET INCLUDES",
};
const OF_A_KIND: Keywords =
    placement_keywords!(flags: "NAMELINK_ONLY NAMELINK_SKIP", single: "NAMELINK_COMPONENT", multi: "");
const GENERAL: Keywords = placement_keywords!(
    flags: "NAMELINK_ONLY NAMELINK_SKIP RUNTIME_DEPENDENCY_TARGETS",
    single: "NAMELINK_COMPONENT EXPORT RUNTIME_DEPENDENCY_SET",
    multi: "RUNTIME_DEPENDENCIES"
);
const FILTERS: Keywords = placement_keywords!(
    flags: "",
    single: "",
    multi: "DIRECTORIES PRE_INCLUDE_REGEXES PRE_EXCLUDE_REGEXES POST_INCLUDE_REGEXES POST_EXCLUDE_REGEXES \
            POST_INCLUDE_FILES POST_EXCLUDE_FILES"
);

/// The options of one call, by kind of artifact.
struct Groups {
    general: Placement,
    by_kind: HashMap<Str, Placement>,
    file_sets: IndexMap<Str, Placement>,
    includes: Vec<Str>,
    name_link_component: Option<Str>,
    skips_name_link: bool,
    is_only_name_link: bool,
}

impl Groups {
    fn read(interp: &mut Interpreter, general: &Parsed, kinds: &Parsed) -> Result<Groups> {
        general.reject(&general.stray)?;
        let mut groups = Groups {
            general: placement::read(interp, general, placement::default(interp))?,
            by_kind: HashMap::default(),
            file_sets: IndexMap::default(),
            includes: Vec::new(),
            name_link_component: None,
            skips_name_link: false,
            is_only_name_link: false,
        };
        for &(kind, words) in kinds.in_order() {
            match (kind.as_bytes(), words) {
                (b"INCLUDES", _) => groups.includes.extend(words.iter().skip(1).cloned()),
                (b"FILE_SET", []) => bail!("FILE_SET must be followed by a name."),
                (b"FILE_SET", [name, words @ ..]) => {
                    let placement =
                        placement::read(interp, &placement::KEYWORDS.parse_strictly(words)?, groups.general.clone());
                    groups.file_sets.insert(name.clone(), placement?);
                }
                _ => {
                    let parsed = OF_A_KIND.parse(words);
                    parsed.reject(parsed.unparsed())?;
                    groups.by_kind.insert(kind.clone(), placement::read(interp, &parsed, groups.of(kind))?);
                    groups.read_name_link(&parsed, kind)?;
                }
            }
        }
        Ok(groups)
    }

    fn read_name_link(&mut self, parsed: &Parsed, kind: &[u8]) -> Result {
        let mut keywords = parsed.in_order().iter().map(|(keyword, _)| keyword);
        match (keywords.find(|keyword| keyword.starts_with(b"NAMELINK_")), kind) {
            (None, _) | (_, b"ARCHIVE") => return Ok(()),
            (_, b"LIBRARY") => {}
            (Some(keyword), _) => bail!("{keyword} belongs among the options after LIBRARY."),
        }
        self.name_link_component = parsed.one("NAMELINK_COMPONENT").cloned().or(self.name_link_component.take());
        self.skips_name_link |= parsed.has("NAMELINK_SKIP");
        self.is_only_name_link |= parsed.has("NAMELINK_ONLY");
        if self.skips_name_link && self.is_only_name_link {
            bail!("NAMELINK_ONLY and NAMELINK_SKIP contradict each other.");
        }
        Ok(())
    }

    fn of(&self, kind: impl AsRef<[u8]>) -> Placement {
        self.by_kind.get(kind.as_ref()).unwrap_or(&self.general).clone()
    }

    fn of_binary(&self, interp: &Interpreter, kind: TargetKind) -> Placement {
        match kind {
            TargetKind::Executable => or_standard(interp, self.of("RUNTIME"), b"BIN"),
            TargetKind::StaticLibrary => or_standard(interp, self.of("ARCHIVE"), b"LIB"),
            _ => or_standard(interp, self.of("LIBRARY"), b"LIB"),
        }
    }
}

fn is_loadable(kind: TargetKind) -> bool {
    matches!(kind, TargetKind::Executable | TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
}

/// A target of this project that can be installed or exported.
pub(super) fn own_target(interp: &Interpreter, name: &Str) -> Result<TargetId> {
    let built = interp.model().global_names.get(name).copied();
    let id = built.map_or_else(|| interp.require_target(name), Ok)?;
    let target = &interp.model().targets[id];
    if target.name != *name {
        bail!("{name} is an alias; name {} itself.", target.name);
    } else if target.is_imported || target.kind == TargetKind::Utility {
        bail!("{name} is not a program or library that this project builds.");
    }
    Ok(id)
}

pub(super) fn built(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let kinds = KINDS.parse(arguments);
    let general = GENERAL.parse(kinds.leading);
    let mut groups = Groups::read(interp, &general, &kinds)?;
    groups.read_name_link(&general, b"LIBRARY")?;
    let export = general.one("EXPORT").filter(|name| !name.is_empty());
    let mut runtime_set = general.one("RUNTIME_DEPENDENCY_SET").cloned();
    if general.has("RUNTIME_DEPENDENCIES")
        && runtime_set.replace(cat!("\0", Str::display(interp.model().install_needs.len()))).is_some()
    {
        bail!("RUNTIME_DEPENDENCIES and RUNTIME_DEPENDENCY_SET cannot go together.");
    }
    let is_runtime_kind = |kind: &Str| matches!(kind.as_bytes(), b"RUNTIME" | b"LIBRARY" | b"FRAMEWORK" | b"BUNDLE");
    if general.has("RUNTIME_DEPENDENCY_TARGETS")
        && (export.is_some() || !kinds.in_order().iter().all(|(kind, _)| is_runtime_kind(kind)))
    {
        bail!("RUNTIME_DEPENDENCY_TARGETS goes with no EXPORT, and with no groups but RUNTIME and LIBRARY.");
    }
    let ids = general.leading.iter().map(|name| own_target(interp, name)).collect::<Result<Vec<_>>>()?;
    for &id in &ids {
        let exported = install_target(interp, id, &groups)?;
        let target = &interp.model().targets[id];
        let is_missing = |(name, set): &(&Str, &kiln_cmake_model::FileSet)| {
            set.scope != "PRIVATE" && !exported.file_sets.contains_key(*name)
        };
        if let Some(export) = export.filter(|_| !(groups.is_only_name_link && target.kind == TargetKind::SharedLibrary))
        {
            if let Some((set, _)) = target.file_sets.iter().find(is_missing) {
                bail!("{} is exported, so its file set {set} must be installed: add FILE_SET {set}.", target.name);
            }
            interp.model_mut().export_sets.entry(export.clone()).or_default().push(exported);
        } else if let Some(export) = export {
            interp.model_mut().export_sets.entry(export.clone()).or_default();
        }
        join_runtime_set(interp, runtime_set.as_ref(), id);
    }
    let libraries = groups.of_binary(interp, TargetKind::SharedLibrary);
    if general.has("RUNTIME_DEPENDENCY_TARGETS") {
        add_rule(interp, InstallAction::NeededLibraries(ids), libraries.clone(), &[]);
    }
    if let Some(set) = runtime_set.filter(|_| general.has("RUNTIME_DEPENDENCIES")) {
        let options = filters(&FILTERS.parse_strictly(&general.many("RUNTIME_DEPENDENCIES"))?);
        add_rule(interp, InstallAction::RuntimeDependencies { set, options }, libraries, &[]);
    }
    Ok(())
}

fn install_target(interp: &mut Interpreter, id: TargetId, groups: &Groups) -> Result<ExportedTarget> {
    let target = &mut interp.model_mut().targets[id];
    target.is_installed = true;
    let (name, kind) = (target.name.clone(), target.kind);
    let placement = match kind {
        TargetKind::InterfaceLibrary => None,
        TargetKind::ObjectLibrary => Some(groups.of("OBJECTS")).filter(|it| !it.destination.is_empty()),
        _ => Some(groups.of_binary(interp, kind)),
    };
    if let Some(placement) = placement.clone() {
        let is_shared = kind == TargetKind::SharedLibrary;
        if kind == TargetKind::ObjectLibrary {
            add_rule(interp, InstallAction::Objects(id), placement.clone(), &[]);
        } else if !(groups.is_only_name_link && (is_shared || kind == TargetKind::ModuleLibrary)) {
            add_rule(interp, InstallAction::Binary(id), placement.clone(), &[]);
        }
        if is_shared && !groups.skips_name_link {
            let component = groups.name_link_component.clone().or(placement.component.clone());
            add_rule(interp, InstallAction::NameLink(id), Placement { component, ..placement }, &[]);
        }
    }
    for property in ["PRIVATE_HEADER", "PUBLIC_HEADER", "RESOURCE"] {
        let names = interp.model().targets[id].properties.get(property).cloned().unwrap_or_default();
        let files = files::absolute_files(interp, &list::split(&names).collect::<Vec<_>>())?;
        let placement = or_standard(interp, groups.of(property), if property == "RESOURCE" { b"" } else { b"INCLUDE" });
        if !files.is_empty() && placement.destination.is_empty() {
            interp.warn(format!("{name} has {property} files, but they have no DESTINATION."));
        } else if !files.is_empty() {
            add_rule(interp, InstallAction::Files { files, are_programs: false, new_name: None }, placement, &[]);
        }
    }
    let has_modules = interp.model().targets[id].file_sets.values().any(|set| set.kind == "CXX_MODULES");
    if has_modules && groups.by_kind.get(&b"CXX_MODULES_BMI"[..]).is_some_and(|it| !it.destination.is_empty()) {
        bail!("kiln does not support installing CXX_MODULES_BMI.");
    }
    let mut file_sets = IndexMap::default();
    for (set_name, placement) in &groups.file_sets {
        let Some(set) = interp.model().targets[id].file_sets.get(set_name).filter(|set| set.scope != "PRIVATE") else {
            continue;
        };
        let placement = or_standard(interp, placement.clone(), if set.kind == "HEADERS" { b"INCLUDE" } else { b"" });
        if placement.destination.is_empty() {
            bail!("The file set {set_name} of {name} needs a DESTINATION.");
        }
        file_sets.insert(set_name.clone(), placement.destination.clone());
        add_rule(interp, InstallAction::FileSet(id, set_name.clone()), placement, &[]);
    }
    Ok(ExportedTarget { target: id, placement, includes: groups.includes.clone(), file_sets })
}

fn join_runtime_set(interp: &mut Interpreter, set: Option<&Str>, id: TargetId) {
    if let Some(set) = set.filter(|_| is_loadable(interp.model().targets[id].kind)) {
        interp.model_mut().runtime_sets.entry(set.clone()).or_default().push(id);
    }
}

pub(super) fn imported(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let kinds = KINDS.parse(arguments);
    let general = placement_keywords!(flags: "", single: "RUNTIME_DEPENDENCY_SET", multi: "").parse(kinds.leading);
    let groups = Groups::read(interp, &general, &kinds)?;
    for name in general.leading {
        let id = interp.require_target(name)?;
        let target = &interp.model().targets[id];
        if !target.is_imported || !is_loadable(target.kind) || target.name != *name {
            bail!("{name} is not an imported program, shared library or module.");
        }
        add_rule(interp, InstallAction::Binary(id), groups.of_binary(interp, target.kind), &[]);
        join_runtime_set(interp, general.one("RUNTIME_DEPENDENCY_SET"), id);
    }
    Ok(())
}

pub(super) fn runtime_set(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let Some((set, words)) = arguments.split_first() else {
        bail!("RUNTIME_DEPENDENCY_SET must be followed by a name.")
    };
    // The filters may stand among the options of any group.
    let (mut options, mut rest) = (Vec::new(), Vec::new());
    for run in words.chunk_by(|_, next| KINDS.parse(std::slice::from_ref(next)).leading.len() == 1) {
        let parsed = FILTERS.parse(run);
        options.extend(filters(&parsed));
        rest.extend_from_slice(parsed.leading);
        for (keyword, values) in parsed.with_following().filter(|(keyword, _)| !is_filter(keyword)) {
            rest.extend([keyword].into_iter().chain(values).cloned());
        }
    }
    let kinds = KINDS.parse(&rest);
    let groups = Groups::read(interp, &placement::KEYWORDS.parse_strictly(kinds.leading)?, &kinds)?;
    let placement = groups.of_binary(interp, TargetKind::SharedLibrary);
    add_rule(interp, InstallAction::RuntimeDependencies { set: set.clone(), options }, placement, &[]);
    Ok(())
}

fn is_filter(keyword: &Str) -> bool {
    *keyword == "DIRECTORIES" || keyword.starts_with(b"PRE_") || keyword.starts_with(b"POST_")
}

fn filters(parsed: &Parsed) -> Vec<(Str, Vec<Str>)> {
    let filters = parsed.in_order().iter().filter(|(keyword, _)| is_filter(keyword));
    filters.map(|&(keyword, values)| (keyword.clone(), values.to_vec())).collect()
}
