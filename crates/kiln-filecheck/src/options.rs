//! What the command line can choose.

#[derive(Default)]
pub struct Options {
    /// If empty, `CHECK`.
    pub check_prefixes: Vec<Vec<u8>>,
    /// If empty, `COM` and `RUN`.
    pub comment_prefixes: Vec<Vec<u8>>,
    pub implicit_check_not: Vec<Vec<u8>>,
    /// Each is `NAME=TEXT` or `#[FORMAT,]NAME=EXPRESSION`.
    pub definitions: Vec<Vec<u8>>,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub allow_dag_overlap: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
    pub color: bool,
    /// 1 also reports matches, and 2 every search.
    pub verbosity: u8,
    pub dump: Option<Dump>,
    pub dump_filter: Option<DumpFilter>,
    pub dump_context: Option<usize>,
}

/// When to print the annotated input. Of two requests the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dump {
    Never,
    Fail,
    Always,
}

/// Which lines of the input to print. Of two requests the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}
