//! Puts a frame's rows in order.

use super::Frame;
use crate::base::{Result, ensure};
use crate::syntax::{Expr, Node, Op, parse_expression};
use polars::prelude::*;

/// A column or an expression to sort by.
struct Key<'a> {
    expr: &'a Expr,
    descending: bool,
}

/// The keys that one argument holds. The parser reads `a -b` as a difference, but here it is `a`
/// and then `b` descending.
fn keys(expr: &Expr, descending: bool) -> Vec<Key<'_>> {
    match &expr.node {
        Node::Negate(inner) if !matches!(inner.node, Node::Chain(..)) => keys(inner, !descending),
        Node::List(items) => items
            .iter()
            .flat_map(|item| keys(item, descending))
            .collect(),
        Node::Chain(first, rest) if rest.iter().all(|(op, _)| *op == Op::Subtract) => {
            let later = rest.iter().flat_map(|(_, item)| keys(item, !descending));
            keys(first, descending).into_iter().chain(later).collect()
        }
        _ => vec![Key { expr, descending }],
    }
}

impl Frame {
    /// The rows in the order of these keys, such as `["species", "-body_mass_g"]`. A key is a
    /// column or an expression, and `-` before it puts the largest first. Missing values come last,
    /// and ties keep their order.
    pub fn sort(&self, keys: &[&str]) -> Result<Self> {
        let parse = |key: &&str| match self.table().column(key) {
            Ok(_) => Ok(Expr::name(key)),
            Err(_) => parse_expression(key),
        };
        self.sort_by(&keys.iter().map(parse).collect::<Result<Vec<_>>>()?)
    }

    pub(crate) fn sort_by(&self, arguments: &[Expr]) -> Result<Self> {
        let keys: Vec<Key> = arguments
            .iter()
            .flat_map(|argument| keys(argument, false))
            .collect();
        ensure!(!keys.is_empty(), "name a column to sort by");
        let mut columns = Vec::new();
        let mut phrases = Vec::new();
        for key in &keys {
            let column = self.compute_or_named(key.expr)?;
            let direction = if key.descending { " (descending)" } else { "" };
            phrases.push(format!("{}{direction}", column.name()));
            columns.push(Column::from(column));
        }
        let has_missing = columns.iter().any(|column| column.null_count() > 0);
        let options = SortMultipleOptions::default()
            .with_order_descending_multi(keys.iter().map(|key| key.descending))
            .with_nulls_last_multi(keys.iter().map(|_| true))
            .with_maintain_order(true);
        self.claim_copy(1.0)?;
        let table = self.table().sort_impl(columns, options, None)?;
        let missing = if has_missing {
            ", with missing values last"
        } else {
            ""
        };
        let note = format!("Sorted by {}{missing}.", phrases.join(", then by "));
        Ok(self.derived(table).with_notes(vec![note]))
    }
}
