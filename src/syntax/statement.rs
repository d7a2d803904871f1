//! Statements: `[name[, name] =] verb arguments [key=value ...]`.

use super::parser::Parser;
use super::{Expr, Node, Token, TokenKind, backslash, rust};
use crate::base::{Error, Result, Span, bail, ensure};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

/// What follows a verb.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Expressions.
    Plain,
    /// One word (a model or a kind of plot), then expressions.
    KindFirst,
    /// `NAME as EXPR`.
    NameAs,
    /// Rust code.
    Rust,
}

pub(crate) enum Body {
    /// A verb with its arguments, or a name alone.
    Call {
        verb: Name,
        arguments: Vec<Expr>,
        options: Vec<(Name, Expr)>,
    },
    Rust(String),
}

pub(crate) struct Statement {
    pub names: Vec<Name>,
    pub body: Body,
    pub span: Span,
}

/// The statements of a source text, parsed one at a time so that those before a wrong one can run.
pub(crate) struct Script<'a> {
    parser: Parser<'a>,
    shape_of: fn(&str) -> Shape,
}

impl<'a> Script<'a> {
    pub fn new(source: &'a str, shape_of: fn(&str) -> Shape) -> Self {
        Self {
            parser: Parser::new(source),
            shape_of,
        }
    }

    fn at_end(&self) -> bool {
        matches!(
            self.parser.peek().kind,
            TokenKind::End | TokenKind::Newline | TokenKind::Symbol(";")
        )
    }

    fn word(&mut self, expected: &str) -> Result<Name> {
        match self.parser.advance() {
            Token {
                kind: TokenKind::Word(text),
                span,
            } => Ok(Name { text, span }),
            other => Err(self.parser.unexpected(&other, expected)),
        }
    }

    /// Takes `a, b =` if that comes next.
    fn names(&mut self) -> Vec<Name> {
        let mut ahead = self.parser.clone();
        let mut names = Vec::new();
        while let Token {
            kind: TokenKind::Word(text),
            span,
        } = ahead.advance()
        {
            names.push(Name { text, span });
            if ahead.eat(&TokenKind::Symbol("=")) {
                ahead.skip_newlines();
                self.parser = ahead;
                return names;
            }
            if !ahead.eat(&TokenKind::Symbol(",")) {
                break;
            }
        }
        Vec::new()
    }

    fn rust_code(&mut self, start: usize) -> Result<Body> {
        let source = self.parser.lexer.source;
        let Some(length) = rust::length_of_code(&source[start..]) else {
            let first_line = source[start..].lines().next().map_or(0, str::len);
            return Err(Error::incomplete(
                "this Rust code leaves a bracket or a string open; close it",
            )
            .at(&(start..start + first_line)));
        };
        self.parser.lexer.position = start + length;
        Ok(Body::Rust(source[start..start + length].trim().to_owned()))
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.parser.peek().span.start;
        let source = self.parser.lexer.source;
        if let Some(code) = source[start..].strip_prefix("%%rust") {
            let (code, rest) = code.split_once("\n%%end").unwrap_or((code, ""));
            self.parser.lexer.position = source.len() - rest.len();
            return Ok(Statement {
                names: Vec::new(),
                body: Body::Rust(code.trim().to_owned()),
                span: start..self.parser.lexer.position,
            });
        }
        let names = self.names();
        let verb = self.word("a verb, such as `load`, `fit` or `help`")?;
        let body = match (self.shape_of)(&verb.text) {
            _ if self.at_end() => Body::Call {
                verb,
                arguments: Vec::new(),
                options: Vec::new(),
            },
            Shape::Rust => self.rust_code(verb.span.end)?,
            _ if names.is_empty() && rust::STARTERS.contains(&verb.text.as_str()) => {
                self.rust_code(start)?
            }
            shape => self.call(verb, shape)?,
        };
        Ok(Statement {
            names,
            body,
            span: start..self.parser.lexer.position,
        })
    }

    /// An argument of `verb`, or the value of its `option`.
    fn value(&mut self, verb: &str, option: Option<&str>) -> Result<Expr> {
        let mut value = self.parser.expression(0)?;
        let read = match (verb, option) {
            ("load" | "save" | "export", None) | (_, Some("to")) => backslash::file_name,
            ("note", None) => backslash::note,
            _ => return Ok(value),
        };
        if let Node::Text(text) = &mut value.node {
            let (typed, _) = self.parser.lexer.source[value.span.clone()]
                .split_once('"')
                .and_then(|(_, rest)| rest.rsplit_once('"'))
                .unwrap_or_default();
            *text = read(typed);
        }
        Ok(value)
    }

    fn call(&mut self, verb: Name, shape: Shape) -> Result<Body> {
        let mut arguments = Vec::new();
        let mut options: Vec<(Name, Expr)> = Vec::new();
        if shape == Shape::NameAs
            || shape == Shape::KindFirst && self.parser.clone().option_key().is_none()
        {
            let token = self.parser.advance();
            let (TokenKind::Word(word) | TokenKind::Quoted(word)) = &token.kind else {
                return Err(self.parser.unexpected(&token, "a name"));
            };
            arguments.push(Expr {
                node: Node::Name(word.clone()),
                span: token.span.clone(),
            });
            if shape == Shape::NameAs && !self.parser.eat(&TokenKind::Word("as".into())) {
                let wanted = if verb.text == "rename" {
                    "NAME"
                } else {
                    "EXPRESSION"
                };
                bail!(
                    at token.span,
                    "write `{} {word} as {wanted}`; a name with spaces or hyphens goes in \
                     backticks",
                    verb.text
                );
            }
        }
        while !self.at_end() {
            if let Some((text, span)) = self.parser.option_key() {
                ensure!(
                    options.iter().all(|(key, _)| key.text != text),
                    at span,
                    "`{text}=` is given twice; keep one"
                );
                ensure!(!self.at_end(), at span, "`{text}=` needs a value");
                let value = self.value(&verb.text, Some(&text))?;
                options.push((Name { text, span }, value));
            } else {
                let argument = self.value(&verb.text, None)?;
                ensure!(
                    options.is_empty(),
                    at argument.span,
                    "arguments come before options; move `{argument}` forward, or write it as \
                     `key=value`"
                );
                arguments.push(argument);
            }
            if self.parser.eat(&TokenKind::Symbol(",")) {
                self.parser.skip_newlines();
                let next = self.parser.peek();
                if next.kind == TokenKind::End {
                    return Err(self.parser.unexpected(&next, "more after the comma"));
                }
            }
        }
        Ok(Body::Call {
            verb,
            arguments,
            options,
        })
    }
}

impl Iterator for Script<'_> {
    type Item = Result<Statement>;

    /// The iterator ends after its first error.
    fn next(&mut self) -> Option<Self::Item> {
        while self.parser.eat(&TokenKind::Newline) || self.parser.eat(&TokenKind::Symbol(";")) {}
        if self.parser.peek().kind == TokenKind::End {
            return None;
        }
        let statement = self.statement().map_err(Error::in_syntax);
        if statement.is_err() {
            self.parser.lexer.position = self.parser.lexer.source.len();
        }
        Some(statement)
    }
}
