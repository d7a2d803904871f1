//! `solver=gd`: gradient descent, on all the rows or in batches, as a course presents it.

use super::regression::{Regression, Solution};
use super::spec::DescentSpec;
use super::tuning::{BATCH_SWEEPS, DESCENT_STEPS};
use crate::base::{Result, random};
use crate::model::summary::Route;
use crate::numeric::{Block, Vector};
use crate::solver::{Descent, Objective, Point};
use rand::seq::SliceRandom;

/// Any rate under 2/L lowers the loss, so a rough L from this many power iterations is enough.
const POWER_ITERATIONS: usize = 20;

/// How the descent was run.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub rate: f64,
    /// The rows in a batch, unless every step takes all.
    pub batch: Option<usize>,
}

/// 1/L, where L bounds the Hessian: the loss's largest curvature times the largest eigenvalue of
/// XᵀWX/n, plus the penalty.
fn safe_rate(regression: &Regression) -> Result<f64> {
    let risk = regression.risk();
    let data = risk.data;
    let width = data.design.width();
    // An uneven start, so that it is not by chance at right angles to the eigenvector.
    let mut direction = Vector::from_fn(width, |j, _| 1.0 + (j as f64 * 0.618).fract());
    for _ in 0..POWER_ITERATIONS {
        direction.normalize_mut();
        let image = data.sum(2, width, |sums, scores: &mut Block, tile| {
            tile.multiply(direction.as_slice(), 0, scores);
            for (score, weight) in scores.column_mut(0).iter_mut().zip(tile.weights_or_ones()) {
                *score *= weight;
            }
            tile.add_products(scores, 0..1, sums);
        })?;
        direction = Vector::from_vec(image) / data.rows.total();
    }
    let curvature = risk.loss.max_curvature(data.rows.classes()) * direction.norm();
    Ok(1.0 / (curvature + risk.ridge.iter().copied().fold(0.0, f64::max)))
}

impl Schedule {
    pub fn new(regression: &Regression, spec: DescentSpec) -> Result<Self> {
        let rows = regression.raw.rows.len();
        let batch = spec.batch.filter(|&batch| batch < rows);
        // A batch's gradient is noisy, and the smaller the batch, the less of it is safe to follow.
        let caution = batch.map_or(1.0, |batch| (batch as f64 / rows as f64).sqrt() / 2.0);
        let rate = match spec.rate {
            Some(rate) => rate,
            None => safe_rate(regression)? * caution,
        };
        Ok(Self { rate, batch })
    }

    pub fn solve(
        self,
        regression: &Regression,
        start: Vector,
        max_steps: Option<usize>,
        seed: u64,
    ) -> Result<Solution> {
        let Self { rate, batch } = self;
        let usual_steps = if batch.is_some() {
            BATCH_SWEEPS
        } else {
            DESCENT_STEPS
        };
        let descent = Descent {
            rate,
            max_steps: max_steps.unwrap_or(usual_steps),
        };
        let Some(batch) = batch else {
            return Ok(Solution::new(
                descent.run(&regression.risk(), start)?,
                Route::Descent,
            ));
        };
        let rows = regression.raw.rows;
        let mut order: Vec<u32> = (0..rows.len() as u32).collect();
        let mut generator = random(seed, 4);
        let mut sweep = |point: &Point| {
            order.shuffle(&mut generator);
            let mut theta = point.theta.clone();
            for positions in order.chunks_mut(batch) {
                positions.sort_unstable();
                let some = rows.subset(positions.to_vec(), None);
                // A light batch, such as a short last one, moves the weights less, so that every row
                // counts as it should.
                let share = some.total() * rows.len() as f64 / (rows.total() * batch as f64);
                let point = regression.risk_on(&some).evaluate(theta, false)?;
                theta = point.theta - point.gradient * (rate * share);
            }
            Ok(theta)
        };
        let run = descent.run_with(&regression.risk(), start, &mut sweep)?;
        Ok(Solution::new(run, Route::Descent))
    }
}
