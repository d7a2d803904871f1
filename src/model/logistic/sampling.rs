//! Samples of a large table's rows, on which Newton's method is cheap and still nearly right.

use super::objective::Likelihood;
use super::separation::margins;
use crate::base::Result;
use crate::data::numbers::quantile;
use crate::numeric::{Rows, Vector};

/// The passes over a sample that come before its Hessian, in finding a point near its optimum.
const WARM_UP_PASSES: f64 = 8.0;

/// How many plain passes one with the Hessian costs, its factoring included.
pub(super) fn hessian_price(objective: &Likelihood) -> usize {
    let data = objective.data;
    let factoring = objective.dimension().pow(3) / 2 / data.rows.len();
    (data.row_cost(objective.products(true)) + factoring)
        .div_ceil(data.row_cost(objective.products(false)))
}

/// The fewest rows that are likely to have an optimum, if the table is large enough for a sample to pay.
pub(super) fn min_size(objective: &Likelihood) -> Option<usize> {
    let (rows, size) = (
        objective.data.rows.len(),
        (12 * objective.dimension()).max(2000),
    );
    (3 * size <= rows && rows * objective.dimension() >= 300_000).then_some(size)
}

/// About `size` rows with enough of every class, weighted back to the table's class totals.
pub(super) fn sample_of(objective: &Likelihood, size: usize) -> Rows {
    let (rows, width) = (objective.data.rows, objective.data.design.width());
    let (per_class, run) = (
        (size / (4 * rows.classes())).max(4 * width),
        if size > 20_000 { 128 } else { 32 },
    );
    rows.representative_sample(size, per_class, run)
}

/// The sample that makes the whole fit cheapest. With d parameters, the optimum of m rows is about d/2m above the
/// table's, and each step that is steered by their Hessian leaves about 2d/m of what it found.
pub(super) fn sample(objective: &Likelihood) -> Option<Rows> {
    let (rows, dimension) = (
        objective.data.rows.len() as f64,
        objective.dimension() as f64,
    );
    let cost = |size: &f64| {
        let steps = (dimension / (2.0 * size) / 1e-11).ln() / (size / (2.0 * dimension)).ln();
        (hessian_price(objective) as f64 + WARM_UP_PASSES) * size / rows + steps
    };
    let sizes = std::iter::successors(Some(min_size(objective)? as f64), |size| Some(size * 1.25));
    // A larger one would not be copied together.
    let allowed = sizes
        .enumerate()
        .take_while(|&(number, size)| number == 0 || 6.3 * size <= rows);
    let best = allowed
        .map(|(_, size)| size)
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    Some(sample_of(objective, best as usize))
}

/// The sample, joined by `more` of the rows that θ fits worst, each of which stands only for itself. Where the
/// classes are nearly separated, those few rows decide the fit, and a fair sample misses most of them.
pub(super) fn sharpened(
    objective: &Likelihood,
    sample: &Rows,
    more: usize,
    theta: &Vector,
) -> Result<Rows> {
    let (rows, margins) = (objective.data.rows, margins(objective, theta)?);
    let mut some: Vec<f64> = margins.iter().copied().step_by(7).collect();
    let cut = quantile(&mut some, more as f64 / rows.len() as f64).unwrap_or(0.0);
    let (mut positions, mut weights, mut next) = (Vec::new(), Vec::new(), 0);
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
