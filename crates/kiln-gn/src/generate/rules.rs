//! A rule for each tool, and the pools.

use std::collections::BTreeSet;

use kiln_base::{HashMap, Str, cat};
use kiln_gn_model::{Build, Named, Pattern, Piece, Placeholder, PoolId, Tool, ToolKind, ToolchainId};
use kiln_graph::{Fragment, Text};

/// The one rule of all actions, whose steps bring their own commands.
pub(super) const ACTION: &str = "action";

pub(super) struct Rule {
    pub name: Str,
    /// The placeholders that a step must bind.
    pub placeholders: Vec<Placeholder>,
}

pub(super) struct Rules(HashMap<(ToolchainId, ToolKind), Rule>);

impl Rules {
    pub(super) fn write(build: &Build, fragment: &mut Fragment) -> Rules {
        let tools = || {
            build.toolchains.entries().flat_map(|(id, toolchain)| toolchain.tools.iter().map(move |tool| (id, tool)))
        };
        let pools = tools().map(|(_, tool)| tool.pool).chain(build.targets.iter().map(|target| target.pool));
        for pool in pools
            .flatten()
            .collect::<BTreeSet<PoolId>>()
            .into_iter()
            .filter(|&pool| pool_name(build, pool) != "console")
        {
            fragment.pool(pool_name(build, pool), build.pools[pool].depth);
        }
        fragment.rule(ACTION).bind("command", Text::new().variable("line")).bind("restat", "1");
        let rules = tools().filter(|(_, tool)| tool.kind != ToolKind::Action);
        Rules(rules.map(|(id, tool)| ((id, tool.kind), rule(build, id, tool, fragment))).collect())
    }

    /// The rule of a tool that the toolchain has.
    pub(super) fn get(&self, toolchain: ToolchainId, kind: ToolKind) -> &Rule {
        &self.0[&(toolchain, kind)]
    }
}

/// Makes text fit to be the name of a rule or pool.
pub(super) fn identifier(text: &[u8]) -> Str {
    text.iter()
        .map(|&byte| if byte.is_ascii_alphanumeric() || b"-.".contains(&byte) { byte } else { b'_' })
        .collect::<Vec<_>>()
        .into()
}

pub(super) fn pool_name(build: &Build, pool: PoolId) -> Str {
    let label = &build.pools[pool].label;
    let flat =
        |label: &kiln_gn_model::Label| identifier(&cat!(label.directory().get(2..).unwrap_or_default(), label.name()));
    if label.toolchain == build.layout.default_toolchain {
        flat(label)
    } else {
        cat!(flat(&label.toolchain.label()), "_", flat(label))
    }
}

/// The variable that Ninja itself sets for a placeholder.
fn built_in(placeholder: Placeholder) -> Option<&'static str> {
    match placeholder {
        Placeholder::Source | Placeholder::Inputs => Some("in"),
        Placeholder::InputsNewline => Some("in_newline"),
        Placeholder::Output => Some("out"),
        _ => None,
    }
}

fn rule(build: &Build, toolchain: ToolchainId, tool: &Tool, fragment: &mut Fragment) -> Rule {
    let name = identifier(&cat!(build.layout.toolchain_dir(build.toolchains[toolchain].label), tool.kind.name()));
    let mut placeholders = BTreeSet::new();
    let mut text = |start: Text, pattern: &Pattern| {
        placeholders.extend(pattern.placeholders().filter(|&placeholder| built_in(placeholder).is_none()));
        pattern.0.iter().fold(start, |text, piece| match piece {
            Piece::Text(literal) => text.literal(literal),
            Piece::Placeholder(placeholder) => text.variable(built_in(*placeholder).unwrap_or(placeholder.name())),
        })
    };
    let launcher = if tool.command_launcher.is_empty() {
        Text::new()
    } else {
        Text::new().literal(&tool.command_launcher).literal(" ")
    };
    let has_deps = !tool.depfile.is_empty() || tool.deps_format == "msvc";
    let bindings = [
        ("command", text(launcher, &tool.command)),
        ("description", text(Text::new(), &tool.description)),
        ("rspfile", text(Text::new(), &tool.rspfile)),
        ("rspfile_content", text(Text::new(), &tool.rspfile_content)),
        ("depfile", if tool.deps_format == "msvc" { Text::new() } else { text(Text::new(), &tool.depfile) }),
        (
            "deps",
            Text::new().literal(if !has_deps {
                ""
            } else if tool.deps_format == "msvc" {
                "msvc"
            } else {
                "gcc"
            }),
        ),
        ("pool", Text::new().literal(tool.pool.map(|pool| pool_name(build, pool)).unwrap_or_default())),
        ("restat", Text::new().literal(if tool.restat { "1" } else { "" })),
    ];
    let mut rule = fragment.rule(&name);
    for (key, value) in bindings.into_iter().filter(|(key, value)| *key == "command" || !value.is_empty()) {
        rule.bind(key, value);
    }
    Rule { name, placeholders: placeholders.into_iter().collect() }
}
