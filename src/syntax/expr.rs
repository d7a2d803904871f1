//! The expression tree, and its spelling. What is printed parses back to the same tree.

use super::backslash::starts_command;
use super::lexer::{continues_word, starts_word};
use crate::base::Span;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Tilde,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Add,
    Subtract,
    Multiply,
    Divide,
    Colon,
    Power,
}

/// How tightly `not` and a leading minus bind, on the scale of [`Op::TABLE`].
pub(super) const NOT_LEVEL: u8 = 4;
pub(super) const NEGATE_LEVEL: u8 = 9;
pub(super) const COMPARISON_LEVEL: u8 = 5;

impl Op {
    /// Each operator's spelling and precedence.
    pub(super) const TABLE: [(Op, &'static str, u8); 17] = [
        (Op::Tilde, "~", 1),
        (Op::Or, "or", 2),
        (Op::And, "and", 3),
        (Op::Equal, "==", COMPARISON_LEVEL),
        (Op::NotEqual, "!=", COMPARISON_LEVEL),
        (Op::Less, "<", COMPARISON_LEVEL),
        (Op::LessOrEqual, "<=", COMPARISON_LEVEL),
        (Op::Greater, ">", COMPARISON_LEVEL),
        (Op::GreaterOrEqual, ">=", COMPARISON_LEVEL),
        (Op::In, "in", COMPARISON_LEVEL),
        (Op::NotIn, "not in", COMPARISON_LEVEL),
        (Op::Add, "+", 6),
        (Op::Subtract, "-", 6),
        (Op::Multiply, "*", 7),
        (Op::Divide, "/", 7),
        (Op::Colon, ":", 8),
        (Op::Power, "^", 10),
    ];

    pub fn spelling(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    pub(super) fn level(self) -> u8 {
        Self::TABLE[self as usize].2
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub node: Node,
    pub span: Span,
}

/// Equality compares the trees and ignores their positions in the source.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Number(f64),
    Text(String),
    Flag(bool),
    Name(String),
    Dot,
    List(Vec<Expr>),
    Call {
        function: String,
        arguments: Vec<Expr>,
        options: Vec<(String, Expr)>,
    },
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operators of one precedence, applied left to right. It is flat so that a sum of 5,000 terms
    /// is not 5,000 deep.
    Chain(Box<Expr>, Vec<(Op, Expr)>),
}

impl Expr {
    /// A reference to a column, with no position in the source.
    pub fn name(name: &str) -> Self {
        Self {
            node: Node::Name(name.to_owned()),
            span: 0..0,
        }
    }

    /// The word or string that this is, if it is one.
    pub fn as_word(&self) -> Option<&str> {
        match &self.node {
            Node::Name(word) | Node::Text(word) => Some(word),
            _ => None,
        }
    }

    /// The number that this is, if it is a literal one.
    pub fn as_number(&self) -> Option<f64> {
        match &self.node {
            Node::Number(value) => Some(*value),
            Node::Negate(inner) => inner.as_number().map(|value| -value),
            _ => None,
        }
    }

    /// The two sides of a formula.
    pub fn as_formula(&self) -> Option<(&Expr, &Expr)> {
        match &self.node {
            Node::Chain(left, rest) if rest[0].0 == Op::Tilde => Some((left, &rest[0].1)),
            _ => None,
        }
    }

    /// Calls `visit` on this and on everything inside it.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        match &mut self.node {
            Node::List(items) => {
                for item in items {
                    item.walk(visit);
                }
            }
            Node::Call {
                arguments, options, ..
            } => {
                for argument in arguments {
                    argument.walk(visit);
                }
                for (_, value) in options {
                    value.walk(visit);
                }
            }
            Node::Negate(inner) | Node::Not(inner) => inner.walk(visit),
            Node::Chain(first, rest) => {
                first.walk(visit);
                for (_, operand) in rest {
                    operand.walk(visit);
                }
            }
            _ => {}
        }
    }

    /// The names that this mentions, in order.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().walk(&mut |expr| {
            if let Node::Name(name) = &expr.node {
                names.push(name.clone());
            }
        });
        names
    }

    /// A copy without source positions, for keeping after its statement has run. Otherwise its
    /// errors would point into some later statement's text.
    pub fn detached(&self) -> Self {
        let mut copy = self.clone();
        copy.walk(&mut |expr| expr.span = 0..0);
        copy
    }

    /// How this is shown as a heading: a lone name needs no backticks there.
    pub fn label(&self) -> String {
        match &self.node {
            Node::Name(name) => name.clone(),
            _ => self.to_string(),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, min_level: u8) -> fmt::Result {
        let level = match &self.node {
            Node::Chain(_, rest) => rest[0].0.level(),
            Node::Negate(_) => NEGATE_LEVEL,
            Node::Not(_) => NOT_LEVEL,
            _ => u8::MAX,
        };
        if level < min_level {
            return write!(f, "({self})");
        }
        match &self.node {
            Node::Number(value) if *value != 0.0 && !(1e-5..1e15).contains(value) => {
                write!(f, "{value:e}")
            }
            Node::Number(value) => write!(f, "{value}"),
            Node::Text(text) => f.write_str(&quote_text(text)),
            Node::Flag(flag) => write!(f, "{flag}"),
            Node::Name(name) => f.write_str(&quote_name(name)),
            Node::Dot => f.write_str("."),
            Node::List(items) => write!(
                f,
                "[{}]",
                items
                    .iter()
                    .map(Expr::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Node::Call {
                function,
                arguments,
                options,
            } => {
                let options = options
                    .iter()
                    .map(|(key, value)| format!("{}={value}", quote_name(key)));
                write!(
                    f,
                    "{function}({})",
                    arguments
                        .iter()
                        .map(Expr::to_string)
                        .chain(options)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Node::Negate(inner) => f.write_str("-").and_then(|()| inner.write(f, level)),
            Node::Not(inner) => f.write_str("not ").and_then(|()| inner.write(f, level)),
            Node::Chain(first, rest) => {
                first.write(f, level + 1)?;
                rest.iter().try_for_each(|(op, operand)| {
                    let gap = if matches!(op, Op::Colon | Op::Power) {
                        ""
                    } else {
                        " "
                    };
                    write!(f, "{gap}{}{gap}", op.spelling())?;
                    operand.write(
                        f,
                        if *op == Op::Power {
                            NEGATE_LEVEL
                        } else {
                            level + 1
                        },
                    )
                })
            }
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

pub(super) const KEYWORDS: [&str; 6] = ["and", "or", "not", "in", "true", "false"];

fn quote(text: &str, mark: char) -> String {
    let may_hold_mathematics = mark == '"' && text.contains('$');
    let mut quoted = String::from(mark);
    for (place, c) in text.char_indices() {
        let escape = match c {
            '\n' => 'n',
            '\t' => 't',
            _ => c,
        };
        match c {
            // In a note's mathematics the escape would be read as a command, such as `\nu`.
            '\n' | '\t' if may_hold_mathematics && starts_command(escape, &text[place + 1..]) => {
                quoted.push(c)
            }
            _ if c == mark || matches!(c, '\\' | '\n' | '\t') => quoted.extend(['\\', escape]),
            _ => quoted.push(c),
        }
    }
    quoted.push(mark);
    quoted
}

/// `name` as it must be typed: in backticks unless it is a plain word.
pub(crate) fn quote_name(name: &str) -> String {
    let plain = name.starts_with(starts_word)
        && name.chars().all(continues_word)
        && !KEYWORDS.contains(&name);
    if plain {
        name.to_owned()
    } else {
        quote(name, '`')
    }
}

/// `text` as a string literal.
pub(crate) fn quote_text(text: &str) -> String {
    quote(text, '"')
}
