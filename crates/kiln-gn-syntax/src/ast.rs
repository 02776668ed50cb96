//! The syntax tree. Comments are not in it: the formatter finds them between the spans.

use std::sync::Arc;

use kiln_base::Str;

use crate::Span;

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// Includes the braces, or covers the whole file.
    pub span: Span,
}

#[derive(Debug)]
pub enum Statement {
    Assignment(Assignment),
    Call(Call),
    Condition(Condition),
}

#[derive(Debug)]
pub struct Assignment {
    pub place: Place,
    /// The operator of `+=` or `-=`.
    pub operator: Option<Operator>,
    pub value: Expression,
}

/// An `if` with all its `else if` branches.
#[derive(Debug)]
pub struct Condition {
    pub branches: Vec<(Expression, Block)>,
    pub otherwise: Option<Block>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Call {
    pub function: Name,
    pub arguments: Vec<Expression>,
    /// From the name to the closing parenthesis.
    pub head: Span,
    /// Shared, because a template outlives its file's tree.
    pub block: Option<Arc<Block>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name(pub Span);

/// A variable, or a member or item of one.
#[derive(Debug)]
pub struct Place {
    pub variable: Name,
    pub selector: Option<Box<Selector>>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Selector {
    Member(Name),
    Subscript(Expression),
}

#[derive(Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpressionKind {
    Boolean(bool),
    Integer(i64),
    String(Str),
    /// A string with expansions, as the pieces to join.
    Interpolation(Vec<Expression>),
    Place(Place),
    List(Vec<Expression>),
    Scope(Box<Block>),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    Call(Box<Call>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
}

impl Operator {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal | Self::NotEqual => 3,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 4,
            Self::Add | Self::Subtract => 5,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
        }
    }
}

impl Name {
    pub fn text(self) -> &'static [u8] {
        self.0.text()
    }

    pub fn to_str(self) -> Str {
        Str::from_static_bytes(self.text())
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.to_str().fmt(formatter)
    }
}

impl Call {
    pub fn span(&self) -> Span {
        self.block.as_ref().map_or(self.head, |block| self.head.to(block.span))
    }
}

impl Statement {
    pub fn span(&self) -> Span {
        match self {
            Self::Assignment(assignment) => assignment.place.span.to(assignment.value.span),
            Self::Call(call) => call.span(),
            Self::Condition(condition) => condition.span,
        }
    }
}

impl Expression {
    /// The name, when the expression is just a variable.
    pub fn as_variable(&self) -> Option<Name> {
        match &self.kind {
            ExpressionKind::Place(Place { variable, selector: None, .. }) => Some(*variable),
            _ => None,
        }
    }
}
