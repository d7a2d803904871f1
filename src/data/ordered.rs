//! Categories in a stored order. Such a column is a Polars enum, so its order goes wherever its
//! rows do.

use crate::base::Result;

use polars::prelude::*;

/// A text column as categories in this order, which must not repeat. A value that the order lacks
/// becomes missing.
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
