//! Numbers as intervals. As in R, each interval holds its upper end.

use super::coded::Coded;
use super::ordered;
use crate::base::Result;
use crate::numeric::MISSING;
use polars::prelude::Series;
use std::sync::Arc;

/// The intervals' names, from the lowest. A value's interval is the number of breaks below it.
pub(crate) fn labels(breaks: &[f64]) -> Vec<String> {
    let lowest = breaks.first().map(|high| format!("up to {high}"));
    let between = breaks
        .windows(2)
        .map(|ends| format!("over {} to {}", ends[0], ends[1]));
    let highest = breaks.last().map(|low| format!("over {low}"));
    lowest.into_iter().chain(between).chain(highest).collect()
}

/// Each row's interval, as categories in the intervals' order.
pub(super) fn intervals(name: &str, values: &[f64], breaks: &[f64]) -> Result<Series> {
    let code = |value: &f64| {
        if value.is_nan() {
            MISSING
        } else {
            breaks.partition_point(|limit| limit < value) as u32
        }
    };
    let coded = Coded {
        codes: Arc::new(values.iter().map(code).collect()),
        levels: labels(breaks),
    };
    ordered::with_order(&coded.to_series(name), &coded.levels)
}
