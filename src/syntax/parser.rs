//! Expressions, by precedence climbing.

use super::expr::{COMPARISON_LEVEL, KEYWORDS, NEGATE_LEVEL, NOT_LEVEL};
use super::{Expr, Lexer, Node, Op, Token, TokenKind};
use crate::base::{Error, Result, Span, bail, ensure, limits};

/// Parses text that is one expression or formula, as the library's callers give it.
pub(crate) fn parse_expression(source: &str) -> Result<Expr> {
    let mut parser = Parser::new(source);
    // Line breaks are ignored here, as they are inside brackets.
    parser.brackets = 1;
    let expr = parser.expression(0).map_err(Error::in_syntax)?;
    let next = parser.peek();
    if next.kind == TokenKind::End {
        Ok(expr.detached())
    } else {
        Err(parser.unexpected(&next, "an operator").in_syntax())
    }
}

#[derive(Clone)]
pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    brackets: usize,
    depth: usize,
    /// Whether this is among a formula's terms, and not in the arguments of a call.
    is_among_terms: bool,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            lexer: Lexer::new(source),
            brackets: 0,
            depth: 0,
            is_among_terms: false,
        }
    }

    pub fn advance(&mut self) -> Token {
        loop {
            let token = self.lexer.next_token();
            if token.kind != TokenKind::Comment
                && (token.kind != TokenKind::Newline || self.brackets == 0)
            {
                return token;
            }
        }
    }

    pub fn peek(&self) -> Token {
        self.clone().advance()
    }

    /// Takes the next token if it is `kind`.
    pub fn eat(&mut self, kind: &TokenKind) -> bool {
        let mut ahead = self.clone();
        let found = ahead.advance().kind == *kind;
        if found {
            *self = ahead;
        }
        found
    }

    pub fn skip_newlines(&mut self) {
        while self.eat(&TokenKind::Newline) {}
    }

    /// Takes `key=` if that comes next.
    pub fn option_key(&mut self) -> Option<(String, Span)> {
        let mut ahead = self.clone();
        let Token {
            kind: TokenKind::Word(key) | TokenKind::Quoted(key),
            span,
        } = ahead.advance()
        else {
            return None;
        };
        ahead.eat(&TokenKind::Symbol("=")).then(|| {
            *self = ahead;
            (key, span)
        })
    }

    pub fn unexpected(&self, token: &Token, expected: &str) -> Error {
        let text = &self.lexer.source[token.span.clone()];
        let message = match token.kind {
            TokenKind::End => {
                let written = self.lexer.source.trim_end();
                let last = written
                    .char_indices()
                    .next_back()
                    .map_or(0, |(start, _)| start);
                return Error::incomplete(format!("the statement ends early; expected {expected}"))
                    .at(&(last..written.len()));
            }
            TokenKind::Unclosed(mark) => {
                let start = token.span.start;
                return Error::incomplete(format!(
                    "this quote is never closed; end it with {mark}"
                ))
                .at(&(start..start + 1));
            }
            TokenKind::Symbol("=") => {
                "`=` names a value or sets an option; to compare, write `==`".to_owned()
            }
            TokenKind::Stray('\'' | '“' | '”' | '‘' | '’') => {
                "strings take plain double quotes: \"text\"".to_owned()
            }
            TokenKind::Stray('&') => "write `and` in place of `&`".to_owned(),
            TokenKind::Stray('|') if self.is_among_terms => {
                "there are no random effects such as `(1 | g)`; `+ factor(g)` gives each group its \
                 own intercept, and `groups=g` keeps a group's rows together in testing. For a \
                 condition, write `I(a or b)`"
                    .to_owned()
            }
            TokenKind::Stray('|') => "write `or` in place of `|`".to_owned(),
            TokenKind::Stray('!') => "write `not` in place of `!`".to_owned(),
            TokenKind::Stray(_) => {
                format!(
                    "`{text}` has no meaning here; a column name that holds it goes in backticks"
                )
            }
            TokenKind::Newline => format!("the line ends early; expected {expected}"),
            _ => format!("expected {expected}, but found `{text}`"),
        };
        Error::new(message).at(&token.span)
    }

    /// Takes the next operator if its precedence passes `wanted`.
    fn operator(&mut self, wanted: impl Fn(u8) -> bool) -> Option<(Op, Span)> {
        let mut ahead = self.clone();
        let token = ahead.advance();
        let spelling = match &token.kind {
            TokenKind::Word(word) if word == "not" && ahead.eat(&TokenKind::Word("in".into())) => {
                "not in"
            }
            TokenKind::Word(word) => word.as_str(),
            TokenKind::Symbol(symbol) => symbol,
            _ => return None,
        };
        let (op, ..) = Op::TABLE
            .into_iter()
            .find(|&(_, text, level)| text == spelling && wanted(level))?;
        *self = ahead;
        Some((op, token.span))
    }

    /// An expression whose operators all bind at least as tightly as `min_level`.
    pub fn expression(&mut self, min_level: u8) -> Result<Expr> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!(
                "this is nested past the limit of {} levels; split it up with `derive`",
                limits::NESTING
            );
            return Err(Error::past_limit(message).at(&self.peek().span));
        }
        let mut left = self.operand()?;
        while let Some((mut op, _)) = self.operator(|level| level >= min_level) {
            let level = op.level();
            let mut rest = Vec::new();
            let was_among_terms = self.is_among_terms;
            self.is_among_terms |= op == Op::Tilde;
            loop {
                // A trailing operator continues the line. The exponent of a power may be a power or
                // negative.
                self.skip_newlines();
                rest.push((
                    op,
                    self.expression(if op == Op::Power {
                        NEGATE_LEVEL
                    } else {
                        level + 1
                    })?,
                ));
                let Some((next, span)) = self.operator(|next| next == level) else {
                    break;
                };
                ensure!(
                    level != COMPARISON_LEVEL,
                    at span,
                    "comparisons do not chain; join them with `and`"
                );
                ensure!(
                    next != Op::Tilde,
                    at span,
                    "a formula has one `~`, between the target and the inputs"
                );
                op = next;
            }
            self.is_among_terms = was_among_terms;
            let span = left.span.start..self.lexer.position;
            left = Expr {
                node: Node::Chain(Box::new(left), rest),
                span,
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr> {
        let token = self.advance();
        let node = match &token.kind {
            TokenKind::Number(value) if value.is_infinite() => {
                bail!(at token.span, "this number is too large; the largest is about 1e308")
            }
            TokenKind::Number(value) => Node::Number(*value),
            TokenKind::Text(text) => Node::Text(text.clone()),
            TokenKind::Quoted(name) => Node::Name(name.clone()),
            TokenKind::Symbol(".") => Node::Dot,
            TokenKind::Symbol("-") => {
                self.skip_newlines();
                Node::Negate(Box::new(self.expression(NEGATE_LEVEL)?))
            }
            TokenKind::Symbol("(") => {
                self.brackets += 1;
                let inner = self.expression(0)?;
                self.close(")", "an operator or `)`")?;
                inner.node
            }
            TokenKind::Symbol("[") => Node::List(self.items("]", None)?),
            TokenKind::Word(word) => match word.as_str() {
                "true" | "false" => Node::Flag(word == "true"),
                "not" => {
                    self.skip_newlines();
                    Node::Not(Box::new(self.expression(NOT_LEVEL)?))
                }
                _ if KEYWORDS.contains(&word.as_str()) => {
                    return Err(self.unexpected(&token, "a value"));
                }
                _ if self.eat(&TokenKind::Symbol("(")) => {
                    let mut options = Vec::new();
                    Node::Call {
                        function: word.clone(),
                        arguments: self.items(")", Some(&mut options))?,
                        options,
                    }
                }
                _ => Node::Name(word.clone()),
            },
            _ => return Err(self.unexpected(&token, "a column, a number or a string")),
        };
        Ok(Expr {
            node,
            span: token.span.start..self.lexer.position,
        })
    }

    /// The comma-separated items of a bracket that has just opened, up to its `closer`.
    fn items(
        &mut self,
        closer: &'static str,
        mut options: Option<&mut Vec<(String, Expr)>>,
    ) -> Result<Vec<Expr>> {
        self.brackets += 1;
        let was_among_terms = std::mem::take(&mut self.is_among_terms);
        let mut items = Vec::new();
        while self.peek().kind != TokenKind::Symbol(closer) {
            match options
                .as_mut()
                .and_then(|options| Some((options, self.option_key()?)))
            {
                Some((options, (key, _))) => options.push((key, self.expression(0)?)),
                None => items.push(self.expression(0)?),
            }
            if !self.eat(&TokenKind::Symbol(",")) {
                break;
            }
        }
        self.close(closer, &format!("`,` or `{closer}`"))?;
        self.is_among_terms = was_among_terms;
        Ok(items)
    }

    fn close(&mut self, closer: &'static str, expected: &str) -> Result<()> {
        let token = self.advance();
        self.brackets -= 1;
        if token.kind == TokenKind::Symbol(closer) {
            Ok(())
        } else {
            Err(self.unexpected(&token, expected))
        }
    }
}
