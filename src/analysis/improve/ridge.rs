//! A ridge fit to a sample, with the two things that a search asks of it: its loss on rows that it
//! has not seen, and the score test of further columns.
//!
//! With m scores a row, the weight of column j in score a is number j·m + a, so new columns add
//! their weights at the end.

use super::sample::{Column, Sample, times};
use crate::base::{Control, Result};
use crate::numeric::special::exp_negative;
use crate::numeric::{Block, Cholesky, Matrix, Vector, combine, cross, dot};

const MAX_STEPS: usize = 25;
const MAX_HALVINGS: usize = 12;
/// After a Newton step that promises less than this, in nats, the next would change no decision.
const CONVERGED: f64 = 0.1;
/// The least share of the curvature that is taken to remain without a row.
const MIN_REMAINING: f64 = 1e-6;

/// Columns side by side.
pub(super) fn block<'a>(rows: usize, columns: impl IntoIterator<Item = &'a [f64]>) -> Block {
    let columns: Vec<&[f64]> = columns.into_iter().collect();
    let mut block = Block::default();
    block.reshape(rows, columns.len());
    for (j, column) in columns.into_iter().enumerate() {
        block.column_mut(j).copy_from_slice(column);
    }
    block
}

/// The columns of a block.
pub(super) fn columns(block: &Block) -> impl Iterator<Item = &[f64]> {
    (0..block.columns()).map(|j| block.column(j))
}

/// A row's log loss. Its scores, against the first class's zero, become its probabilities.
fn log_loss(scores: &mut [f64], label: u32) -> f64 {
    let largest = scores.iter().copied().fold(0.0, f64::max);
    let own = label.checked_sub(1).map_or(0.0, |a| scores[a as usize]);
    let mut sum = exp_negative(-largest);
    for score in scores.iter_mut() {
        *score = exp_negative(*score - largest);
        sum += *score;
    }
    scores.iter_mut().for_each(|score| *score /= sum);
    largest + sum.ln() - own
}

/// The curvature of the penalty on `count` columns. With several classes it is on the weights'
/// departures from their mean over all classes, so that no class is special.
fn penalty(l2: f64, count: usize, scores: usize) -> Matrix {
    let shared = if scores > 1 {
        1.0 / (scores + 1) as f64
    } else {
        0.0
    };
    let of_column = (Matrix::identity(scores, scores).add_scalar(-shared)) * l2;
    Matrix::identity(count, count).kronecker(&of_column)
}

/// What some weights predict for the sample.
#[derive(Clone)]
struct Point {
    weights: Vector,
    scores: Vec<Column>,
    probabilities: Vec<Column>,
    losses: Column,
}

impl Point {
    fn new(sample: &Sample, x: &Block, weights: Vector) -> Self {
        let m = sample.scores();
        let by_score = Matrix::from_row_slice(x.columns(), m, weights.as_slice());
        let mut products = Block::default();
        combine(x, by_score.as_slice(), 0, &mut products);
        let with_offsets = |z: &[f64]| z.iter().zip(&sample.offsets).map(|(z, o)| z + o).collect();
        let scores: Vec<Column> = columns(&products).map(with_offsets).collect();
        let mut probabilities = scores.clone();
        let mut row = vec![0.0; m];
        let loss = |(i, &label): (usize, &u32)| {
            (0..m).for_each(|a| row[a] = scores[a][i]);
            let loss = log_loss(&mut row, label);
            (0..m).for_each(|a| probabilities[a][i] = row[a]);
            loss
        };
        let losses = sample.rows.labels().iter().enumerate().map(loss).collect();
        Self {
            weights,
            scores,
            probabilities,
            losses,
        }
    }

    /// w·(y − p), for each score.
    fn residuals(&self, sample: &Sample, row_weights: &[f64]) -> Vec<Column> {
        let of_score = |(a, probabilities): (usize, &Column)| {
            let rows = probabilities.iter().zip(sample.rows.labels());
            rows.zip(row_weights)
                .map(|((p, &label), w)| w * (f64::from(label as usize == a + 1) - p))
                .collect()
        };
        let scores = self.probabilities.iter().enumerate();
        scores.map(of_score).collect()
    }

    /// The Fisher information LᵀSR between two sets of columns, where S = w·(diag p − ppᵀ).
    fn information(&self, left: &Block, right: &Block, row_weights: &[f64]) -> Matrix {
        let m = self.scores.len();
        let mut information = Matrix::zeros(left.columns() * m, right.columns() * m);
        let mut weighted = Block::default();
        weighted.reshape(right.rows(), right.columns());
        for (a, b) in (0..m).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let pairs = self.probabilities[a].iter().zip(&self.probabilities[b]);
            let curvatures: Column = pairs
                .zip(row_weights)
                .map(|((p, q), w)| w * p * (f64::from(a == b) - q))
                .collect();
            for (k, column) in columns(right).enumerate() {
                let cells = weighted.column_mut(k).iter_mut();
                for ((cell, value), curvature) in cells.zip(column).zip(&curvatures) {
                    *cell = value * curvature;
                }
            }
            let mut sums = vec![0.0; left.columns() * right.columns()];
            cross(left, &weighted, 0..right.columns(), &mut sums);
            for (k, sums) in sums.chunks(left.columns()).enumerate() {
                for (j, &sum) in sums.iter().enumerate() {
                    information[(j * m + a, k * m + b)] = sum;
                    information[(j * m + b, k * m + a)] = sum;
                }
            }
        }
        information
    }
}

/// Xᵀr, the slope of the log-likelihood.
fn slope(x: &Block, residuals: &[Column]) -> Vector {
    let sums = columns(x).flat_map(|column| residuals.iter().map(|r| dot(column, r)));
    Vector::from_vec(sums.collect())
}

/// Each group's part of [`slope`], as a row.
fn slopes_by_group(x: &Block, residuals: &[Column], groups: &[usize]) -> Matrix {
    let count = groups.iter().max().map_or(0, |last| last + 1);
    let mut sums = Matrix::zeros(count, x.columns() * residuals.len());
    let parts = columns(x).flat_map(|column| residuals.iter().map(|r| times(column, r)));
    for (part, sums) in parts.zip(sums.as_mut_slice().chunks_mut(count)) {
        for (value, &group) in part.iter().zip(groups) {
            sums[group] += value;
        }
    }
    sums
}

/// gᵀV⁻¹g.
fn quadratic_form(g: &Vector, variance: Matrix, control: &Control) -> Result<f64> {
    Ok(g.dot(&Cholesky::new(variance, Cholesky::ALIASED, control)?.solve(g)))
}

/// A fit to the columns of a block, of which the first is the intercept.
#[derive(Clone)]
pub(super) struct Ridge {
    pub l2: f64,
    /// The summed log loss of rows that are held out.
    pub held_out_loss: f64,
    point: Point,
    /// The curvature of the loss without its penalty.
    information: Matrix,
    /// The inverse of the curvature with its penalty.
    covariance: Matrix,
}

impl Ridge {
    /// Fits from `start`, the weights of the leading columns.
    pub fn fit(
        sample: &Sample,
        x: &Block,
        l2: f64,
        start: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let mut weights = Vector::zeros(x.columns() * sample.scores());
        weights.as_mut_slice()[..start.len()].copy_from_slice(start);
        let point = Point::new(sample, x, weights);
        let information = point.information(x, x, &sample.weights);
        Self::descend(sample, x, l2, point, information, control)
    }

    /// The fit to the same columns with another penalty.
    pub fn with_l2(&self, sample: &Sample, x: &Block, l2: f64, control: &Control) -> Result<Self> {
        let information = self.information.clone();
        Self::descend(sample, x, l2, self.point.clone(), information, control)
    }

    /// Newton's method, halving any step that overshoots.
    fn descend(
        sample: &Sample,
        x: &Block,
        l2: f64,
        mut point: Point,
        mut information: Matrix,
        control: &Control,
    ) -> Result<Self> {
        let m = sample.scores();
        let mut penalty = penalty(l2, x.columns(), m);
        penalty.view_mut((0, 0), (m, m)).fill(0.0);
        let objective = |point: &Point| {
            dot(&point.losses, &sample.weights)
                + 0.5 * point.weights.dot(&(&penalty * &point.weights))
        };
        let factor = |information: &Matrix| {
            Cholesky::new(information + &penalty, Cholesky::SINGULAR, control)
        };
        let downhill = |point: &Point, row_weights: &[f64]| {
            slope(x, &point.residuals(sample, row_weights)) - &penalty * &point.weights
        };

        let mut curvature = factor(&information)?;
        for _ in 0..MAX_STEPS {
            control.check()?;
            let direction = downhill(&point, &sample.weights);
            let step = curvature.solve(&direction);
            let before = objective(&point);
            let lower = (0..MAX_HALVINGS as i32)
                .map(|halvings| &point.weights + &step * 0.5f64.powi(halvings))
                .map(|weights| Point::new(sample, x, weights))
                .find(|next| objective(next) <= before);
            let Some(lower) = lower else { break };
            point = lower;
            if direction.dot(&step) < CONVERGED * sample.dispersion {
                break;
            }
            information = point.information(x, x, &sample.weights);
            curvature = factor(&information)?;
        }
        let whitener = curvature.whitener(control)?;
        let covariance = &whitener * whitener.transpose();

        let held_out_loss = if sample.folds.is_empty() {
            leave_one_out_loss(sample, x, &point, &covariance)
        } else {
            // As in leaving out one row, a single Newton step stands for the fit without a fold.
            let mut loss = 0.0;
            let mut tested = 0.0;
            for fold in &sample.folds {
                let curvature = factor(&point.information(x, x, &fold.train))?;
                let step = curvature.solve(&downhill(&point, &fold.train));
                let refit = Point::new(sample, x, &point.weights + step);
                loss += dot(&refit.losses, &fold.test);
                tested += fold.test.iter().sum::<f64>();
            }
            loss * sample.total / tested
        };
        Ok(Self {
            l2,
            held_out_loss,
            point,
            information,
            covariance,
        })
    }

    pub fn weights(&self) -> &[f64] {
        self.point.weights.as_slice()
    }

    /// Rao's score statistic for adding each of the `candidates` to `x`: gᵀV⁻¹g, where g = Zᵀr and
    /// V = ZᵀSZ − ZᵀSX·H⁻¹·XᵀSZ + l2. With groups, V is also estimated from the groups' own slopes,
    /// and the smaller statistic counts.
    pub fn score_tests(
        &self,
        sample: &Sample,
        x: &Block,
        candidates: &[&Block],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let residuals = self.point.residuals(sample, &sample.weights);
        let groups = sample.groups.as_deref();
        let present = groups.map(|groups| slopes_by_group(x, &residuals, groups));
        let test = |z: &&Block| {
            control.check()?;
            let g = slope(z, &residuals);
            let shared = self.point.information(x, z, &sample.weights);
            let regression = &self.covariance * &shared;
            let penalty = penalty(self.l2, z.columns(), sample.scores());
            let own = self.point.information(z, z, &sample.weights);
            let variance = own - shared.tr_mul(&regression) + &penalty;
            let statistic = quadratic_form(&g, variance, control)? / sample.dispersion;
            let Some((groups, present)) = groups.zip(present.as_ref()) else {
                return Ok(statistic);
            };
            let slopes = slopes_by_group(z, &residuals, groups) - present * regression;
            let variance = slopes.tr_mul(&slopes) + penalty;
            Ok(statistic.min(quadratic_form(&g, variance, control)?))
        };
        candidates.iter().map(test).collect()
    }
}

/// The summed loss of each observation, after one Newton step towards the fit without it. That
/// moves its scores by −Q·(I − SQ)⁻¹·r, where Q = xᵀH⁻¹x (Pregibon's approximation).
fn leave_one_out_loss(sample: &Sample, x: &Block, point: &Point, covariance: &Matrix) -> f64 {
    let m = sample.scores();
    let width = x.columns();
    let mut products = Block::default();
    let mut leverage = |a: usize, b: usize| {
        let part = Matrix::from_fn(width, width, |j, k| covariance[(j * m + a, k * m + b)]);
        combine(x, part.as_slice(), 0, &mut products);
        let mut sums = vec![0.0; sample.len()];
        for (left, right) in columns(&products).zip(columns(x)) {
            for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
                *sum += left * right;
            }
        }
        sums
    };
    // Q is symmetric, so only its lower triangle is kept.
    let leverages: Vec<Vec<Column>> = (0..m)
        .map(|a| (0..=a).map(|b| leverage(a, b)).collect())
        .collect();

    let mut scores = vec![0.0; m];
    let loss = |(i, &label): (usize, &u32)| {
        // Of a row that counts several observations, only one is left out.
        let weight = sample.weights[i] / sample.rows.observations_at(i);
        let p = |a: usize| point.probabilities[a][i];
        let residual = |a: usize| weight * (f64::from(label as usize == a + 1) - p(a));
        let curvature = |a: usize, b: usize| weight * p(a) * (f64::from(a == b) - p(b));
        if m == 1 {
            let q = leverages[0][0][i];
            let remaining = (1.0 - curvature(0, 0) * q).max(MIN_REMAINING);
            scores[0] = point.scores[0][i] - q * residual(0) / remaining;
        } else {
            let q = Matrix::from_fn(m, m, |a, b| leverages[a.max(b)][a.min(b)][i]);
            let remaining = Matrix::identity(m, m) * (1.0 + MIN_REMAINING)
                - Matrix::from_fn(m, m, curvature) * &q;
            let r = Vector::from_fn(m, |a, _| residual(a));
            let shift = q * remaining.lu().solve(&r).unwrap_or(r);
            (0..m).for_each(|a| scores[a] = point.scores[a][i] - shift[a]);
        }
        sample.weights[i] * log_loss(&mut scores, label)
    };
    sample.rows.labels().iter().enumerate().map(loss).sum()
}
