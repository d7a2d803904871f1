//! Explains errors caused by typing a column's name without the backticks that it needs.

use crate::base::words::listed;
use crate::base::{Error, Span};
use crate::data::Frame;
use crate::syntax::{Lexer, TokenKind, parse_expression, quote_name};

/// A column's name, and where it was typed bare.
struct Bare<'a> {
    name: &'a str,
    span: Span,
}

/// Whether `text` starts with all of `name`, and not with a longer word.
fn starts_with_name(text: &str, name: &str) -> bool {
    let continues = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    text.split_at_checked(name.len())
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(name) && !continues(rest))
}

/// Whether a name is also a valid expression without backticks, as `a-b` is when there are columns
/// `a` and `b`.
fn is_expression(name: &str, frame: &Frame) -> bool {
    let names = parse_expression(name)
        .map(|expr| expr.names())
        .unwrap_or_default();
    !names.is_empty() && names.iter().all(|name| frame.column(name).is_ok())
}

/// The bare names in the statement that holds `fault` and starts at or after `start`, and that
/// statement's span.
fn bare_names<'a>(
    source: &str,
    start: usize,
    fault: &Span,
    frame: &'a Frame,
) -> (Vec<Bare<'a>>, Span) {
    let mut names = frame.columns();
    names.retain(|name| !name.trim().is_empty() && quote_name(name) != *name);
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let mut found = Vec::new();
    let mut statement: Option<Span> = None;
    let mut position = start;
    while let Some(token) = Lexer::new(&source[position..]).next() {
        let span = position + token.span.start..position + token.span.end;
        position = span.end;
        match token.kind {
            TokenKind::Newline | TokenKind::Symbol(";") if span.start >= fault.start => break,
            TokenKind::Newline | TokenKind::Symbol(";") | TokenKind::Comment
                if statement.is_none() =>
            {
                continue;
            }
            _ => {}
        }
        // A name of one token, such as `2020` or `in`, is most often meant as a number or a
        // keyword.
        let is_meant = |name: &&str| {
            starts_with_name(&source[span.start..], name)
                && (name.len() > span.len() || span == *fault)
                && !is_expression(name, frame)
        };
        if let Some(name) = names.iter().copied().find(is_meant) {
            position = span.start + name.len();
            found.push(Bare {
                name,
                span: span.start..position,
            });
        }
        statement.get_or_insert(span).end = position;
    }
    (found, statement.unwrap_or_default())
}

/// Replaces `error` with advice to use backticks if it points at an unquoted name of a column in
/// `frames`.
pub(super) fn explain<'a>(
    error: Error,
    source: &str,
    start: usize,
    frames: impl Iterator<Item = &'a Frame>,
) -> Error {
    if error.is_interrupted() {
        return error;
    }
    let Some(fault) = error.span() else {
        return error;
    };
    for frame in frames {
        let (found, statement) = bare_names(source, start, &fault, frame);
        let Some(first) = found
            .iter()
            .find(|bare| bare.span.start < fault.end && fault.start < bare.span.end)
        else {
            continue;
        };
        let mut mended = source[statement.clone()].to_owned();
        for Bare { name, span } in found.iter().rev() {
            mended.replace_range(
                span.start - statement.start..span.end - statement.start,
                &quote_name(name),
            );
        }
        let mut names: Vec<String> = found.iter().map(|bare| quote_name(bare.name)).collect();
        names.sort();
        names.dedup();
        let subject = if names.len() == 1 {
            "is not a plain word, so it goes"
        } else {
            "are not plain words, so they go"
        };
        return Error::new(format!(
            "{} {subject} in backticks. Write:\n{mended}",
            listed(names, 6)
        ))
        .at(&first.span);
    }
    error
}
