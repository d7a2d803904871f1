//! Says why a condition holds in no row, when a slip in it is likely.

use super::Frame;
use super::coded::Coded;
use super::kind::{Kind, kind_of};
use crate::base::words::{listed, nearest};
use crate::syntax::{Expr, Node, Op, quote_name, quote_text};

/// The most values that are listed when none is near.
const MAX_LISTED: usize = 8;

/// The values of a column of text.
fn levels(frame: &Frame, name: &str) -> Option<Vec<String>> {
    let column = frame
        .column(name)
        .ok()
        .filter(|column| kind_of(column.dtype()) == Kind::Text)?;
    Some(Coded::of(column).ok()?.levels)
}

fn quoted_column(frame: &Frame, text: &str) -> Option<String> {
    let column = quote_name(frame.column(text).ok()?.name());
    Some(format!(
        "{} in quotes is text; for the column, write {column}.",
        quote_text(text)
    ))
}

/// Why the column `name` never equals `text`, unless it does somewhere.
fn absent_value(frame: &Frame, name: &str, text: &str) -> Option<String> {
    let known = levels(frame, name).filter(|known| known.iter().all(|level| level != text))?;
    let absent = format!("{name} is never {}", quote_text(text));
    let holds_text = |other: &&str| {
        levels(frame, other).is_some_and(|levels| levels.iter().any(|level| level == text))
    };
    Some(
        if let Some(near) = nearest(text, known.iter().map(String::as_str)) {
            format!("{absent}; did you mean {}?", quote_text(near))
        } else if let Some(advice) = quoted_column(frame, text) {
            format!("{absent}. {advice}")
        } else if let Some(other) = frame.columns().into_iter().find(holds_text) {
            format!(
                "{absent}; did you mean the column {}, which has that value?",
                quote_name(other)
            )
        } else {
            format!(
                "{absent}; its values are {}.",
                listed(known.iter().map(|level| quote_text(level)), MAX_LISTED)
            )
        },
    )
}

fn slip(frame: &Frame, left: &Expr, op: Op, right: &Expr) -> Option<String> {
    match (&left.node, op, &right.node) {
        (_, Op::In, Node::List(items)) => items
            .iter()
            .find_map(|item| slip(frame, left, Op::Equal, item)),
        (Node::Name(name), Op::Equal, Node::Text(text))
        | (Node::Text(text), Op::Equal, Node::Name(name)) => absent_value(frame, name, text),
        (Node::Text(text), _, Node::Text(other)) => {
            quoted_column(frame, text).or_else(|| quoted_column(frame, other))
        }
        _ => None,
    }
}

/// A sentence for each comparison in `condition` that looks like a slip.
pub(super) fn slips(frame: &Frame, condition: &Expr) -> Vec<String> {
    let mut found = Vec::new();
    condition.clone().walk(&mut |part| {
        if let Node::Chain(left, rest) = &part.node {
            found.extend(slip(frame, left, rest[0].0, &rest[0].1));
        }
    });
    found
}
