//! Preparing a property for an export file, where its other generator expressions must survive.

use kiln_base::Str;
use kiln_cmake_base::list;

use super::parse::{self, Piece};
use crate::Tree;

/// Unwraps the `BUILD_INTERFACE` or `INSTALL_INTERFACE` expressions that apply in `tree`, and drops the others.
pub fn for_export(text: &Str, tree: Tree) -> Str {
    let Some(pieces) = parse::parse(text) else { return text.clone() };
    let mut kept = Vec::new();
    print(&pieces, tree, &mut kept);
    list::join(kept.split(|&byte| byte == b';').filter(|item| !item.is_empty()))
}

fn print(pieces: &[Piece], tree: Tree, output: &mut Vec<u8>) {
    for piece in pieces {
        let call = match piece {
            Piece::Text(text) => {
                output.extend_from_slice(text);
                continue;
            }
            Piece::Call(call) => call,
        };
        let is_unwrapped = match (call.operator.map(|operator| operator.name), tree) {
            (Some("BUILD_INTERFACE"), Tree::Build) | (Some("INSTALL_INTERFACE"), Tree::Install) => true,
            (Some("BUILD_INTERFACE" | "INSTALL_INTERFACE" | "BUILD_LOCAL_INTERFACE"), _) => continue,
            _ => false,
        };
        if !is_unwrapped {
            output.extend(b"$<");
            print(&call.name, tree, output);
            output.extend((!call.arguments.is_empty()).then_some(b':'));
        }
        for (index, argument) in call.arguments.iter().enumerate() {
            output.extend((index > 0).then_some(b','));
            print(argument, tree, output);
        }
        output.extend((!is_unwrapped).then_some(b'>'));
    }
}
