//! The questions about one target, each a method of [`View`](crate::view::View).

mod artifact;
mod commands;
mod compatible;
mod dependencies;
mod imported;
mod languages;
mod libraries;
mod objects;
mod precompiled;
mod requirements;
mod sources;
mod standard;
mod tracing;
mod unity;
mod unsupported;

use kiln_base::Str;

pub use self::artifact::Artifact;
pub(crate) use self::commands::{Command, Producer};
pub(crate) use self::dependencies::Dependencies;
pub use self::imported::imported_location;
pub(crate) use self::libraries::{Item, Pass, Usage};
pub use self::objects::ObjectFile;
pub(crate) use self::objects::Unit;
pub(crate) use self::precompiled::Precompiled;
pub(crate) use self::requirements::Requirement;
pub(crate) use self::sources::Source;
use crate::link::LinkLine;
use crate::memo::Memo;

#[derive(Default)]
pub(crate) struct TargetAnswers {
    artifact: Memo<Artifact>,
    /// By [`Usage`]; `None` where it differs from one consumer to another.
    interface: [Memo<Option<Vec<Item>>>; 2],
    /// By [`Usage`] and [`Pass`].
    libraries: [[Memo<libraries::Libraries>; 2]; 2],
    /// By [`Requirement`]; `None` where it differs from one consumer to another.
    handed_on: [Memo<Option<Vec<Str>>>; Requirement::COUNT],
    sources: Memo<Vec<Source>>,
    units: Memo<objects::Units>,
    languages: Memo<Vec<Str>>,
    link_languages: Memo<languages::LinkLanguages>,
    precompiled: Memo<Vec<precompiled::Precompiled>>,
    traced: Memo<tracing::Traced>,
    pub link_line: Memo<LinkLine>,
}

#[derive(Default)]
pub(crate) struct DirectoryAnswers {
    producers: Memo<commands::Producers>,
    commands: Memo<Vec<Memo<Command>>>,
}
