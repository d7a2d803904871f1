//! Samples of a large table's rows, on which Newton's method is cheap and still nearly right.

use super::objective::Risk;
use super::separation::margins;
use crate::base::Result;
use crate::data::numbers::quantile;
use crate::numeric::{Rows, Vector};

/// Rows are sampled in runs, which memory streams. A larger sample can afford longer ones.
fn run_length(size: usize) -> usize {
    if size > 20_000 { 128 } else { 32 }
}

/// About `size` rows, weighted back to the table's class totals. A rare class gets a quarter of an
/// even share, and four rows for each term.
pub(super) fn sample_of(risk: &Risk, size: usize) -> Rows {
    let rows = risk.data.rows;
    let per_class = (size / (4 * rows.classes())).max(4 * risk.data.design.width());
    rows.representative_sample(size, per_class, run_length(size))
}

/// The sample that makes a whole fit cheapest, if the table is large enough for one to pay.
pub(super) fn best_sample(risk: &Risk) -> Option<Rows> {
    Some(sample_of(risk, risk.costs().best_sample_size()?))
}

/// The sample, joined by `more` of the rows that θ fits worst, each of which stands only for itself.
/// Where the classes are nearly separated those few rows decide the fit, and a fair sample misses
/// most of them.
pub(super) fn with_worst_rows(
    risk: &Risk,
    sample: &Rows,
    more: usize,
    theta: &Vector,
) -> Result<Rows> {
    /// The cut needs no precision, so it is found among one margin in this many.
    const STRIDE: usize = 7;
    let rows = risk.data.rows;
    let margins = margins(risk, theta)?;
    let mut some: Vec<f64> = margins.iter().copied().step_by(STRIDE).collect();
    let cut = quantile(&mut some, more as f64 / rows.len() as f64).unwrap_or(0.0);
    let mut positions = Vec::new();
    let mut weights = Vec::new();
    let mut next = 0;
    for (position, &margin) in margins.iter().enumerate() {
        let is_sampled = next < sample.len() && sample.row(next) == rows.row(position);
        if margin < cut || is_sampled {
            positions.push(position as u32);
            weights.push(if margin < cut {
                rows.weight(position)
            } else {
                sample.weight(next)
            });
        }
        next += usize::from(is_sampled);
    }
    Ok(rows.subset(positions, Some(weights)))
}
