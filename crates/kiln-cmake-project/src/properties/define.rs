//! `define_property`.

use kiln_base::{HashMap, IndexMap, Str};
use kiln_cmake_lang::{Interpreter, Keywords, Result, bail, usage};

use crate::ProjectAccess;

#[derive(Clone)]
pub(crate) struct Definition {
    pub is_inherited: bool,
    pub brief: Str,
    pub full: Str,
    pub initialize_from: Option<Str>,
}

#[derive(Default)]
pub(crate) struct Definitions {
    pub targets: IndexMap<Str, Definition>,
    /// By scope keyword and name.
    others: HashMap<(Str, Str), Definition>,
}

impl Definitions {
    pub(crate) fn get(&self, scope: &[u8], name: &Str) -> Option<&Definition> {
        if scope == b"TARGET" { self.targets.get(name) } else { self.others.get(&(scope.into(), name.clone())) }
    }

    pub(crate) fn is_inherited(&self, scope: &str, name: &Str) -> bool {
        name.starts_with(b"RULE_LAUNCH_") || self.get(scope.as_bytes(), name).is_some_and(|it| it.is_inherited)
    }
}

pub(crate) fn define_property(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    const KEYWORDS: Keywords =
        Keywords { flags: "INHERITED", single: "PROPERTY INITIALIZE_FROM_VARIABLE", multi: "BRIEF_DOCS FULL_DOCS" };
    let [scope, rest @ ..] = arguments else { return Err(usage("define_property(<scope> PROPERTY <name> ...)")) };
    if !matches!(
        &**scope,
        b"GLOBAL" | b"DIRECTORY" | b"TARGET" | b"SOURCE" | b"TEST" | b"VARIABLE" | b"CACHED_VARIABLE"
    ) {
        bail!("\"{scope}\" is none of GLOBAL, DIRECTORY, TARGET, SOURCE, TEST, VARIABLE and CACHED_VARIABLE.");
    }
    let parsed = KEYWORDS.parse_strictly(rest)?;
    let (name, variable) = (parsed.required("PROPERTY")?, parsed.one("INITIALIZE_FROM_VARIABLE"));
    if let Some(variable) = variable
        && (*scope != "TARGET"
            || !variable.ends_with(name)
            || !name.contains(&b'_')
            || variable.starts_with(b"CMAKE_")
            || variable.starts_with(b"_CMAKE_"))
    {
        bail!(
            "INITIALIZE_FROM_VARIABLE is for a TARGET property with a _ in its name, from a variable that ends in that name and does not start with CMAKE_."
        );
    }
    let definition = Definition {
        is_inherited: parsed.has("INHERITED"),
        brief: parsed.many("BRIEF_DOCS").concat().into(),
        full: parsed.many("FULL_DOCS").concat().into(),
        initialize_from: variable.cloned(),
    };
    let project = interp.project_mut();
    if *scope != "TARGET" {
        project.definitions.others.entry((scope.clone(), name.clone())).or_insert(definition);
    } else if project.definitions.targets.entry(name.clone()).or_insert(definition).is_inherited {
        project.model.inherited_target_properties.insert(name.clone());
    }
    Ok(())
}
