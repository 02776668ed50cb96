//! One difference between the builds.

use kiln_base::Str;
use kiln_gn_model::named_enum;
use kiln_gn_syntax::Span;

named_enum! {
    pub(super) enum Kind {
        Source = "source",
        Generated = "generated",
        Dependency = "dependency",
        Target = "target",
    }
}

named_enum! {
    pub(super) enum System {
        Cmake = "cmake",
        Gn = "gn",
    }
}

pub(super) struct Finding {
    pub kind: Kind,
    /// The build that has the item.
    pub only_in: System,
    /// The label of the GN target; for a target that is not ported, empty.
    pub target: Str,
    /// A source as its build file would list it, a generated file's name, a label, or a CMake target's output.
    pub item: Str,
    /// The place in a GN file to change.
    pub place: Option<Span>,
    /// The number of the GN unit.
    pub unit: Option<usize>,
}
