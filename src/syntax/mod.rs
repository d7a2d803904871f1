//! One lexer and one parser for statements, expressions and formulas.
//!
//! A formula is an expression whose operator is `~`; `data::formula` gives it its meaning. The
//! parser is told the [`Shape`] of each verb's arguments. It knows verbs and options by name only
//! to find the strings in which a backslash is literal.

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
