//! A directory's `cmake_install.cmake`.

mod binary;
mod rule;

use std::collections::BTreeSet;

use kiln_base::{IdVec, Str, cat, join};
use kiln_cmake_model::{DirectoryId, Model, Placement};

use crate::code::{Code, literal, live, put};
use crate::writer::{Context, File};

const NAME: &str = "/cmake_install.cmake";

/// The components of the rules in and below each directory; `None` stands for code that runs with all of them.
pub(crate) struct Components<'m>(IdVec<DirectoryId, BTreeSet<Option<&'m Str>>>);

impl<'m> Components<'m> {
    pub(crate) fn new(model: &'m Model) -> Components<'m> {
        let mut sets: IdVec<DirectoryId, BTreeSet<_>> = model.directories.ids().map(|_| BTreeSet::new()).collect();
        for (id, directory) in model.directories.entries().rev() {
            sets[id].extend(directory.install_rules.iter().map(|rule| rule.placement.component.as_ref()));
            if let Some(parent) = directory.parent.filter(|_| !directory.properties.is_on("EXCLUDE_FROM_ALL")) {
                let own = sets[id].clone();
                sets[parent].extend(own);
            }
        }
        Components(sets)
    }
}

pub(crate) fn of_directory(context: &Context, id: DirectoryId) -> File {
    let (directory, mut code) = (&context.model.directories[id], Code::default());
    opening(context, id, &mut code);
    let mut included = 0;
    for rule in &directory.install_rules {
        if directory.policies.is_new(82) {
            directory.children[included..rule.children_before].iter().for_each(|&it| child(context, it, &mut code));
            included = rule.children_before;
        }
        code.when(condition(&rule.placement), |code| rule::write(context, id, rule, code));
    }
    directory.children[included..].iter().for_each(|&it| child(context, it, &mut code));
    closing(&directory.binary_dir, directory.parent.is_none(), &mut code);
    (cat!(directory.binary_dir, NAME), code.text)
}

/// Any directory's script may be the first to run, so each settles the variables that callers may leave out.
fn opening(context: &Context, id: DirectoryId, code: &mut Code) {
    let variable = |name| context.variable(id, name);
    let prefix =
        context.model.variable(id, "CMAKE_STAGING_PREFIX").or(context.model.variable(id, "CMAKE_INSTALL_PREFIX"));
    put!(code, "# Written by kiln from this directory's install() calls. Changes are lost at the next configure.");
    code.block("if", "NOT DEFINED CMAKE_INSTALL_PREFIX", |code| {
        put!(code, "set(CMAKE_INSTALL_PREFIX ", prefix.map_or("/usr/local".into(), live), ")");
    });
    put!(code, r#"string(REGEX REPLACE "/$" "" CMAKE_INSTALL_PREFIX "${CMAKE_INSTALL_PREFIX}")"#);
    code.block("if", "NOT DEFINED CMAKE_INSTALL_CONFIG_NAME", |code| {
        put!(code, "set(CMAKE_INSTALL_CONFIG_NAME ", literal(context.generator.configuration(id)), ")");
        code.block("if", "BUILD_TYPE", |code| {
            put!(code, r#"string(REGEX REPLACE "^[^A-Za-z0-9_]+" "" CMAKE_INSTALL_CONFIG_NAME "${BUILD_TYPE}")"#);
        });
        put!(code, r#"message(STATUS "Install configuration: \"${CMAKE_INSTALL_CONFIG_NAME}\"")"#);
    });
    code.block("if", "COMPONENT AND NOT CMAKE_INSTALL_COMPONENT", |code| {
        put!(code, r#"set(CMAKE_INSTALL_COMPONENT "${COMPONENT}")"#);
        put!(code, r#"message(STATUS "Install component: \"${COMPONENT}\"")"#);
    });
    for name in [
        "CMAKE_INSTALL_SO_NO_EXE",
        "CMAKE_CROSSCOMPILING",
        "CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS",
        "CMAKE_OBJDUMP",
    ] {
        if !variable(name).is_empty() {
            code.block("if", cat!("NOT DEFINED ", name), |code| {
                put!(code, "set(", name, " ", literal(variable(name)), ")")
            });
        }
    }
    put!(code, "");
}

fn closing(binary_dir: &Str, is_top: bool, code: &mut Code) {
    let write = |code: &mut Code, name: &str| {
        put!(code, r#"string(REPLACE ";" "\n" _kiln_manifest "${CMAKE_INSTALL_MANIFEST_FILES}")"#);
        put!(code, "file(WRITE ", live(cat!(binary_dir, "/", name)), r#" "${_kiln_manifest}")"#);
    };
    put!(code, "");
    code.block("if", "CMAKE_INSTALL_LOCAL_ONLY", |code| write(code, "install_local_manifest.txt"));
    if is_top {
        code.block("if", "NOT CMAKE_INSTALL_LOCAL_ONLY", |code| {
            put!(code, r#"set(_kiln_tag "${CMAKE_INSTALL_COMPONENT}")"#);
            code.block("if", r#"_kiln_tag MATCHES "[^a-zA-Z0-9_.+-]""#, |code| {
                put!(code, r#"string(MD5 _kiln_tag "${_kiln_tag}")"#);
            });
            code.block("if", "CMAKE_INSTALL_COMPONENT", |code| put!(code, r#"set(_kiln_tag "_${_kiln_tag}")"#));
            put!(code, r#"set(CMAKE_INSTALL_MANIFEST "install_manifest${_kiln_tag}.txt")"#);
            write(code, "${CMAKE_INSTALL_MANIFEST}");
        });
    }
}

/// Reads a subdirectory's script only if it has something of the component: a large project installs hundreds of
/// components one by one, from a thousand directories.
fn child(context: &Context, id: DirectoryId, code: &mut Code) {
    let (directory, components) = (&context.model.directories[id], &context.components.0[id]);
    let is_left_out = directory.properties.is_on("EXCLUDE_FROM_ALL") || context.is_on(id, "CMAKE_SKIP_INSTALL_RULES");
    if is_left_out || components.is_empty() {
        return;
    }
    let mut condition = "NOT CMAKE_INSTALL_LOCAL_ONLY";
    if !components.contains(&None) {
        let names = live(cat!("|", join(components.iter().flatten(), "|"), "|"));
        put!(code, "string(FIND ", names, r#" "|${CMAKE_INSTALL_COMPONENT}|" _kiln_place)"#);
        condition = "NOT CMAKE_INSTALL_LOCAL_ONLY AND (_kiln_place GREATER -1 OR NOT CMAKE_INSTALL_COMPONENT)";
    }
    code.block("if", condition, |code| put!(code, "include(", literal(cat!(directory.binary_dir, NAME)), ")"));
}

fn condition(placement: &Placement) -> Option<Str> {
    let component = placement.component.as_ref().map(|name| {
        let or_all = if placement.is_excluded_from_all { "" } else { " OR NOT CMAKE_INSTALL_COMPONENT" };
        cat!("CMAKE_INSTALL_COMPONENT STREQUAL ", live(name), or_all)
    });
    match (component, &placement.configurations[..]) {
        (Some(component), names @ [_, ..]) => Some(cat!("(", component, ") AND ", is_one_of(names))),
        (component, _) => component,
    }
}

/// The test for whether one of these configurations, in any case, is being installed.
fn is_one_of(configurations: &[Str]) -> Str {
    let any_case = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' => cat!("[", [byte.to_ascii_uppercase(), byte.to_ascii_lowercase()], "]"),
        _ => kiln_cmake_base::text::regex_quote(&[*byte]),
    };
    let names = configurations.iter().map(|name| join(name.iter().map(any_case), ""));
    cat!("CMAKE_INSTALL_CONFIG_NAME MATCHES ", literal(cat!("^(", join(names, "|"), ")$")))
}
