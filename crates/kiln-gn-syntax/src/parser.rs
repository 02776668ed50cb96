//! Builds the tree by recursive descent.

use std::sync::Arc;

use kiln_base::{ByteSlice, Str};

use crate::ast::{Assignment, Block, Call, Condition, Expression, ExpressionKind, Name, Place, Selector, Statement};
use crate::lexer::{Lexer, Token};
use crate::{Error, MAX_NESTING, Result, Source, Span, bail, strings};

/// Parses a whole file.
pub fn parse(source: &'static Source) -> Result<Block> {
    Parser::new(whole(source)?, false)?.file()
}

/// Parses text that is one expression.
pub fn parse_expression(source: &'static Source) -> Result<Expression> {
    Parser::new(whole(source)?, false)?.whole_expression()
}

pub(crate) fn whole(source: &'static Source) -> Result<Span> {
    if u32::try_from(source.text.len()).is_err() {
        bail!("{} is larger than 4 GiB.", source.name);
    }
    Ok(Span::new(source, 0..source.text.len()))
}

pub(crate) struct Parser {
    pub lexer: Lexer,
    input: Span,
    token: Token,
    span: Span,
    depth: usize,
}

impl Parser {
    pub(crate) fn new(input: Span, keep_comments: bool) -> Result<Parser> {
        let mut lexer = Lexer::new(input);
        lexer.comments = keep_comments.then(Vec::new);
        let (token, span) = lexer.next()?;
        Ok(Parser { lexer, input, token, span, depth: 0 })
    }

    pub(crate) fn file(&mut self) -> Result<Block> {
        let mut statements = Vec::new();
        while self.token != Token::End {
            statements.push(self.statement()?);
        }
        Ok(Block { statements, span: self.input })
    }

    pub(crate) fn whole_expression(&mut self) -> Result<Expression> {
        let expression = self.expression(0)?;
        if self.token == Token::End { Ok(expression) } else { Err(self.unexpected("nothing after the value")) }
    }

    /// Moves on, and returns the span of the token that it leaves.
    fn advance(&mut self) -> Result<Span> {
        let left = self.span;
        (self.token, self.span) = self.lexer.next()?;
        Ok(left)
    }

    fn is_at(&self, mark: u8) -> bool {
        self.token == Token::Mark(mark)
    }

    fn expect(&mut self, mark: u8) -> Result<Span> {
        if self.is_at(mark) { self.advance() } else { Err(self.unexpected(&format!("'{}'", char::from(mark)))) }
    }

    fn unexpected(&self, expected: &str) -> Error {
        match self.token {
            Token::End => Error::at(self.span, format!("Expected {expected}, but the text ends here.")),
            _ => Error::at(self.span, format!("Expected {expected}, not '{}'.", self.span.text().as_bstr())),
        }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            bail!(self.span, "This nests more than {MAX_NESTING} levels deep.");
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<Statement> {
        match self.token {
            Token::If => return self.condition().map(Statement::Condition),
            Token::Identifier => {}
            _ => return Err(self.unexpected("an assignment, a call or an if")),
        }
        let name = Name(self.advance()?);
        if self.is_at(b'(') {
            return self.call(name).map(Statement::Call);
        }
        let place = self.place(name)?;
        let Token::Assign(operator) = self.token else { return Err(self.unexpected("'=', '+=', '-=' or '('")) };
        self.advance()?;
        Ok(Statement::Assignment(Assignment { place, operator, value: self.expression(0)? }))
    }

    fn condition(&mut self) -> Result<Condition> {
        let start = self.span;
        let mut branches = Vec::new();
        loop {
            self.advance()?;
            self.expect(b'(')?;
            let test = self.expression(0)?;
            self.expect(b')')?;
            let block = self.block()?;
            let span = start.to(block.span);
            branches.push((test, block));
            if self.token != Token::Else {
                return Ok(Condition { branches, otherwise: None, span });
            }
            self.advance()?;
            if self.token != Token::If {
                let block = self.block()?;
                return Ok(Condition { branches, span: start.to(block.span), otherwise: Some(block) });
            }
        }
    }

    fn block(&mut self) -> Result<Block> {
        self.descend()?;
        let open = self.expect(b'{')?;
        let mut statements = Vec::new();
        while !self.is_at(b'}') {
            if self.token == Token::End {
                bail!(open, "This brace is never closed.");
            }
            statements.push(self.statement()?);
        }
        self.depth -= 1;
        Ok(Block { statements, span: open.to(self.advance()?) })
    }

    fn call(&mut self, function: Name) -> Result<Call> {
        let (arguments, parentheses) = self.items(b')')?;
        let block = if self.is_at(b'{') { Some(Arc::new(self.block()?)) } else { None };
        Ok(Call { function, arguments, head: function.0.to(parentheses), block })
    }

    /// The expressions between the current token and `close`.
    fn items(&mut self, close: u8) -> Result<(Vec<Expression>, Span)> {
        let open = self.advance()?;
        let mut items = Vec::new();
        while !self.is_at(close) {
            items.push(self.expression(0)?);
            if self.is_at(b',') {
                self.advance()?;
            } else if !self.is_at(close) {
                let error = self.unexpected(&format!("',' or '{}'", char::from(close)));
                return Err(if self.token == Token::End { error.see(open, "Opened here.") } else { error });
            }
        }
        Ok((items, open.to(self.advance()?)))
    }

    fn place(&mut self, variable: Name) -> Result<Place> {
        let (selector, end) = if self.is_at(b'.') {
            self.advance()?;
            if self.token != Token::Identifier {
                return Err(self.unexpected("the name of a member"));
            }
            let member = self.advance()?;
            (Selector::Member(Name(member)), member)
        } else if self.is_at(b'[') {
            self.advance()?;
            (Selector::Subscript(self.expression(0)?), self.expect(b']')?)
        } else {
            return Ok(Place { variable, selector: None, span: variable.0 });
        };
        if self.is_at(b'.') || self.is_at(b'[') {
            bail!(self.span, "Only one member or item can be selected at a time; assign it to a variable first.");
        }
        Ok(Place { variable, selector: Some(Box::new(selector)), span: variable.0.to(end) })
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Expression> {
        let outer_depth = self.depth;
        let mut left = self.operand()?;
        while let Token::Operator(operator) = self.token
            && operator.precedence() > floor
        {
            self.descend()?;
            self.advance()?;
            let right = self.expression(operator.precedence())?;
            let span = left.span.to(right.span);
            left = Expression { kind: ExpressionKind::Binary(operator, Box::new([left, right])), span };
        }
        self.depth = outer_depth;
        Ok(left)
    }

    /// Goes one level deeper, which [`Self::expression`] undoes.
    fn operand(&mut self) -> Result<Expression> {
        self.descend()?;
        let start = self.span;
        let (kind, span) = match self.token {
            Token::String { plain: true } => {
                let quoted = start.text();
                (ExpressionKind::String(Str::from_static_bytes(&quoted[1..quoted.len() - 1])), self.advance()?)
            }
            Token::String { plain: false } => (strings::parse(start)?, self.advance()?),
            Token::Boolean(value) => (ExpressionKind::Boolean(value), self.advance()?),
            Token::Integer => (ExpressionKind::Integer(integer(start)?), self.advance()?),
            Token::Identifier => {
                self.advance()?;
                if self.is_at(b'(') {
                    let call = self.call(Name(start))?;
                    return Ok(Expression { span: call.span(), kind: ExpressionKind::Call(Box::new(call)) });
                }
                let place = self.place(Name(start))?;
                return Ok(Expression { span: place.span, kind: ExpressionKind::Place(place) });
            }
            Token::Mark(b'[') => self.items(b']').map(|(items, span)| (ExpressionKind::List(items), span))?,
            Token::Mark(b'{') => {
                let block = self.block()?;
                return Ok(Expression { span: block.span, kind: ExpressionKind::Scope(Box::new(block)) });
            }
            Token::Mark(b'!') => {
                self.advance()?;
                let operand = self.operand()?;
                return Ok(Expression { span: start.to(operand.span), kind: ExpressionKind::Not(Box::new(operand)) });
            }
            Token::Mark(b'(') => {
                self.advance()?;
                let inner = self.expression(0)?;
                self.expect(b')')?;
                return Ok(inner);
            }
            _ => return Err(self.unexpected("a value")),
        };
        Ok(Expression { kind, span })
    }
}

fn integer(span: Span) -> Result<i64> {
    if matches!(span.text(), [b'0', _, ..] | [b'-', b'0', ..]) {
        bail!(span, "An integer is decimal, with no leading zero, and zero has no sign.");
    }
    Str::from_static_bytes(span.text()).parse().ok_or_else(|| Error::at(span, "This is not a 64-bit integer."))
}
