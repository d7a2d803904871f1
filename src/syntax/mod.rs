//! One lexer and one parser for statements, expressions and formulas.
//!
//! A formula is an expression whose operator is `~`; `data::formula` gives it its meaning. The parser does not know
//! the verbs: it is told the [`Shape`] of each one's arguments. Only the places where a backslash is itself go by name.

mod backslash;
mod expr;
mod lexer;
mod parser;
mod rust;
mod statement;

pub(crate) use expr::{Expr, Node, Op, quote_name, quote_text};
pub(crate) use lexer::{Lexer, Token, TokenKind};
pub(crate) use parser::parse_expression;
pub(crate) use statement::{Body, Name, Script, Shape, Statement};
