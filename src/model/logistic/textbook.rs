//! `solver=newton` and `solver=gd`, step for step as a course presents them.

use super::Logistic;
use super::optimum::{NEWTON_TOLERANCE, Solution};
use super::terms::Terms;
use crate::base::words::brief;
use crate::base::{DEFAULT_SEED, Result, random};
use crate::model::Summary;
use crate::numeric::{Block, Vector};
use crate::solver::{Descent, Objective, Point, newton};
use rand::seq::SliceRandom;

const NEWTON_STEPS: usize = 100;
const DESCENT_STEPS: usize = 10_000;
const BATCH_SWEEPS: usize = 100;

/// Iteratively reweighted least squares. Newton's steps are the same in any units, so the standardised ones serve.
pub(super) fn reweigh(
    settings: &Logistic,
    terms: &Terms,
    summary: &mut Summary,
) -> Result<Solution> {
    terms.hessian_fits()?;
    summary.description += ", by Newton's method";
    let (start, steps) = (
        terms.theta_of(settings.start.as_deref())?,
        settings.steps.unwrap_or(NEWTON_STEPS),
    );
    let (run, last) = newton(
        &terms.objective(),
        start,
        steps,
        NEWTON_TOLERANCE,
        &mut |point, step| Ok(step.gain <= NEWTON_TOLERANCE * point.loss),
    )?;
    Ok(Solution::of_newton(&terms.objective(), run, last))
}

/// 1/L, where L bounds the Hessian: ¼ (½ for softmax) of the largest eigenvalue of XᵀWX/n, plus the penalty.
/// Any rate under 2/L lowers the loss at every step, so a rough eigenvalue from power iteration is enough.
fn safe_rate(terms: &Terms) -> Result<f64> {
    let objective = terms.objective();
    let (data, width) = (objective.data, terms.columns.len());
    let (mut direction, mut largest) = (
        Vector::from_fn(width, |j, _| 1.0 + (j as f64 * 0.618).fract()),
        0.0,
    );
    for _ in 0..20 {
        direction.normalize_mut();
        let image = data.sum(2, width, |sums, scores: &mut Block, tile| {
            tile.multiply(direction.as_slice(), 0, scores);
            scores
                .column_mut(0)
                .iter_mut()
                .zip(tile.weights_or_ones())
                .for_each(|(score, weight)| *score *= weight);
            tile.add_products(scores, 0..1, sums);
        })?;
        direction = Vector::from_vec(image) / data.rows.total();
        largest = direction.norm();
    }
    let bound = if terms.vectors == 1 { 0.25 } else { 0.5 };
    Ok(1.0 / (bound * largest + objective.ridge.iter().copied().fold(0.0, f64::max)))
}

pub(super) fn descend(
    settings: &Logistic,
    terms: &mut Terms,
    summary: &mut Summary,
) -> Result<Solution> {
    terms.use_textbook_coordinates(settings.scale.unwrap_or(true));
    let (rows, start) = (
        terms.task.data.rows,
        terms.theta_of(settings.start.as_deref())?,
    );
    let batch = settings.batch.filter(|&batch| batch < rows.len());
    // A batch's gradient is noisy, and the smaller the batch, the less of it is safe to follow.
    let rate = settings.rate.map_or_else(
        || {
            safe_rate(terms).map(|rate| {
                rate * batch.map_or(1.0, |batch| (batch as f64 / rows.len() as f64).sqrt() / 2.0)
            })
        },
        Ok,
    )?;
    summary.description += &format!(", by gradient descent at rate {}", brief(rate, 3));
    let descent = Descent {
        rate,
        max_steps: settings.steps.unwrap_or(if batch.is_some() {
            BATCH_SWEEPS
        } else {
            DESCENT_STEPS
        }),
    };
    let Some(batch) = batch else {
        let run = descent.run(&terms.objective(), start)?;
        if let Some(step) = run
            .trace
            .steps
            .windows(2)
            .position(|pair| pair[1].loss > pair[0].loss * 1.001)
            .filter(|_| terms.l2 == 0.0)
        {
            summary.notes.push(format!(
                "The loss rose at step {}: the rate is too large for these rows.",
                step + 1
            ));
        }
        return Ok(run.into());
    };
    summary.description += &format!(", in batches of {batch}");
    let (mut order, mut generator): (Vec<u32>, _) = (
        (0..rows.len() as u32).collect(),
        random(settings.seed.unwrap_or(DEFAULT_SEED), 4),
    );
    let mut sweep = |point: &Point| {
        order.shuffle(&mut generator);
        order
            .chunks_mut(batch)
            .try_fold(point.theta.clone(), |theta, positions| {
                positions.sort_unstable();
                let some = rows.subset(positions.to_vec(), None);
                // A light batch, such as a short last one, moves the weights less, so that every row counts as it should.
                let share = some.total() * rows.len() as f64 / (rows.total() * batch as f64);
                terms
                    .objective_on(&some)
                    .evaluate(theta, false)
                    .map(|point| point.theta - point.gradient * (rate * share))
            })
    };
    Ok(descent
        .run_with(&terms.objective(), start, &mut sweep)?
        .into())
}
