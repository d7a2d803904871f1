//! Categories in a stored order. Such a column is a Polars enum, so its order goes wherever its rows do.

use super::Frame;
use crate::base::Result;
use crate::syntax::{Expr, Node};
use polars::prelude::*;

/// A text column as categories in this order, which must not repeat. A value that the order lacks becomes missing.
pub(super) fn with_order(column: &Series, order: &[String]) -> Result<Series> {
    let categories = FrozenCategories::new(order.iter().map(String::as_str))?;
    Ok(column
        .cast(&DataType::String)?
        .cast(&DataType::from_frozen_categories(categories))?)
}

/// The column's categories, if it has a stored order.
pub(super) fn order_of(column: &Series) -> Option<Vec<&str>> {
    let DataType::Enum(categories, _) = column.dtype() else {
        return None;
    };
    Some(categories.categories().values_iter().collect())
}

/// Whether a stored order makes a difference: text would be sorted in another.
pub(super) fn has_own_order(column: &Series) -> bool {
    order_of(column).is_some_and(|order| !order.is_sorted())
}

/// The stored order of the column that `expr` names.
pub(super) fn order_named<'a>(frame: &'a Frame, expr: &Expr) -> Option<Vec<&'a str>> {
    let Node::Name(name) = &expr.node else {
        return None;
    };
    frame
        .column(name)
        .ok()
        .filter(|column| has_own_order(column))
        .and_then(order_of)
}

/// The levels of computed text, in the order of the column whose values `expr` passes on, as `lower(arm)` and
/// `coalesce(arm, "unknown")` do. New levels come last.
pub(super) fn inherited(frame: &Frame, expr: &Expr, levels: &[String]) -> Option<Vec<String>> {
    if let Node::Call { arguments, .. } = &expr.node {
        return arguments
            .iter()
            .find_map(|argument| inherited(frame, argument, levels));
    }
    let order = order_named(frame, expr)?;
    // Going backwards, the first of two spellings is the one that stays.
    let ranks: PlHashMap<String, usize> = order
        .iter()
        .enumerate()
        .rev()
        .map(|(rank, level)| (level.to_lowercase(), rank))
        .collect();
    let mut levels = levels.to_vec();
    levels.sort_by_cached_key(|level| {
        ranks
            .get(&level.to_lowercase())
            .copied()
            .unwrap_or(usize::MAX)
    });
    Some(levels)
}
