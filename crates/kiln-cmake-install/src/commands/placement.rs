//! The options that say where and when something is installed.

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_cmake_base::{Category, Diagnostic, pure_path};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};
use kiln_cmake_model::Placement;
use kiln_cmake_script::permissions;

/// The keywords that [`read`] needs, and a form's own.
macro_rules! placement_keywords {
    (flags: $flags:literal, single: $single:literal, multi: $multi:literal) => {
        kiln_cmake_lang::Keywords {
            flags: concat!("OPTIONAL EXCLUDE_FROM_ALL ", $flags),
            single: concat!("DESTINATION COMPONENT ", $single),
            multi: concat!("PERMISSIONS CONFIGURATIONS ", $multi),
        }
    };
}
pub(super) use placement_keywords;

pub(super) const KEYWORDS: Keywords = placement_keywords!(flags: "", single: "", multi: "");

/// Each `TYPE`, the end of its `GNUInstallDirs` variable, the type that its default lies under, and that default.
const TYPES: [(&str, &str, &str, &str); 15] = [
    ("BIN", "BINDIR", "", "bin"),
    ("SBIN", "SBINDIR", "", "sbin"),
    ("LIB", "LIBDIR", "", "lib"),
    ("LIBEXEC", "LIBEXECDIR", "", "libexec"),
    ("INCLUDE", "INCLUDEDIR", "", "include"),
    ("SYSCONF", "SYSCONFDIR", "", "etc"),
    ("SHAREDSTATE", "SHAREDSTATEDIR", "", "com"),
    ("LOCALSTATE", "LOCALSTATEDIR", "", "var"),
    ("RUNSTATE", "RUNSTATEDIR", "LOCALSTATE", "/run"),
    ("DATAROOT", "DATAROOTDIR", "", "share"),
    ("DATA", "DATADIR", "DATAROOT", ""),
    ("INFO", "INFODIR", "DATAROOT", "/info"),
    ("LOCALE", "LOCALEDIR", "DATAROOT", "/locale"),
    ("MAN", "MANDIR", "DATAROOT", "/man"),
    ("DOC", "DOCDIR", "DATAROOT", "/doc"),
];

pub(super) fn default_component(interp: &Interpreter) -> Str {
    let chosen = interp.get("CMAKE_INSTALL_DEFAULT_COMPONENT_NAME").filter(|name| !name.is_empty());
    chosen.cloned().unwrap_or_else(|| "Unspecified".into())
}

/// What holds when no option is given.
pub(super) fn default(interp: &Interpreter) -> Placement {
    let level = interp.value("CMAKE_INSTALL_MESSAGE");
    Placement {
        component: Some(default_component(interp)),
        message_level: if matches!(level.as_bytes(), b"ALWAYS" | b"LAZY" | b"NEVER") { level } else { Str::EMPTY },
        ..Placement::default()
    }
}

/// The options in `parsed`, and for those that it lacks the ones of `general`.
pub(super) fn read(interp: &mut Interpreter, parsed: &Parsed, mut general: Placement) -> Result<Placement> {
    let given = |keyword| parsed.one(keyword).filter(|value| !value.is_empty());
    if let Some(destination) = given("DESTINATION") {
        general.destination = normalized(interp, destination);
    }
    general.component = given("COMPONENT").cloned().or(general.component);
    for (keyword, values) in
        [("PERMISSIONS", &mut general.permissions), ("CONFIGURATIONS", &mut general.configurations)]
    {
        if parsed.groups(keyword).any(|words| !words.is_empty()) {
            *values = parsed.many(keyword);
        }
    }
    permissions::parse(&general.permissions)?;
    general.is_excluded_from_all |= parsed.has("EXCLUDE_FROM_ALL");
    general.is_optional |= parsed.has("OPTIONAL");
    Ok(general)
}

/// Like [`read`], for the forms that take either a `TYPE` or a `DESTINATION`.
pub(super) fn read_with_type(interp: &mut Interpreter, parsed: &Parsed) -> Result<Placement> {
    let placement = read(interp, parsed, default(interp))?;
    match (parsed.one("TYPE").filter(|kind| !kind.is_empty()), placement.destination.is_empty()) {
        (None, false) => Ok(placement),
        (Some(kind), true) if *kind != "DATAROOT" && TYPES.iter().any(|(name, ..)| kind == name) => {
            Ok(or_standard(interp, placement, kind))
        }
        (Some(kind), true) => {
            Err(Diagnostic::error(format!("There is no TYPE \"{kind}\".")).suggest(kind, TYPES.map(|row| row.0)).into())
        }
        _ => bail!("Either TYPE or DESTINATION must be given, but not both."),
    }
}

/// Fills in a missing destination with the standard one for a `TYPE`.
pub(super) fn or_standard(interp: &Interpreter, mut placement: Placement, kind: &[u8]) -> Placement {
    fn standard(interp: &Interpreter, kind: &[u8]) -> Str {
        let Some((_, variable, parent, default)) = TYPES.iter().find(|row| row.0.as_bytes() == kind) else {
            return Str::EMPTY;
        };
        let chosen = interp.get(cat!("CMAKE_INSTALL_", variable)).filter(|value| !value.is_empty());
        chosen.cloned().unwrap_or_else(|| cat!(standard(interp, parent.as_bytes()), default))
    }
    if placement.destination.is_empty() {
        placement.destination = standard(interp, kind);
    }
    placement
}

fn normalized(interp: &mut Interpreter, destination: &Str) -> Str {
    if path::is_absolute(destination) {
        let message = format!("The DESTINATION {destination} is absolute, so it does not follow the prefix.");
        interp.report(Diagnostic::of(Category::InstallAbsoluteDestination, message));
    }
    if destination.contains_str("$<") {
        let normalizes = interp.policies().is_new(177);
        return if normalizes { cat!("$<PATH:CMAKE_PATH,NORMALIZE,", destination, ">") } else { destination.clone() };
    }
    let normal = pure_path::normal(destination);
    let differs = !pure_path::parts(&normal).eq(&pure_path::parts(destination));
    if interp.policies().is_new(177)
        || (differs && interp.policy_or_warn(177, format_args!("The DESTINATION {destination} is not made {normal}.")))
    {
        return normal;
    }
    path::tidy_slashes(destination)
}
