//! What one row costs, as a function of its scores. A loss is called once for each tile of rows.

use crate::numeric::normal::{NormalTail, Z_UNDERFLOW};
use crate::numeric::{Block, Softmax, Tile, complement, vectorised};

/// A tile's scores, and what a loss makes of them.
#[derive(Default)]
pub(crate) struct RowTerms {
    /// A column for each class.
    pub scores: Block,
    /// The derivative of each row's weighted loss by each class's score.
    pub residuals: Block,
    pub softmax: Softmax,
    /// Each row's second derivative, for a loss that finds it along with the first.
    second: Vec<f64>,
}

pub(crate) trait Loss: Sync {
    /// Fills the residuals from the scores, which it may change, and returns the summed loss.
    fn evaluate(&self, tile: &Tile, rows: &mut RowTerms) -> f64;

    /// Each row's weighted second derivative by the scores of two classes, or a positive stand-in.
    fn curvature(&self, tile: &Tile, rows: &RowTerms, classes: (usize, usize), out: &mut [f64]);

    /// The curvature's expectation over the classes, which gives the standard errors.
    fn information(&self, tile: &Tile, rows: &RowTerms, classes: (usize, usize), out: &mut [f64]) {
        self.curvature(tile, rows, classes, out);
    }

    /// Whether the information is the curvature, so that Newton's last Hessian serves for both.
    fn is_canonical(&self) -> bool {
        true
    }

    /// A bound on a row's curvature in any direction.
    fn max_curvature(&self, classes: usize) -> f64 {
        if classes == 2 { 0.25 } else { 0.5 }
    }

    /// Replaces each margin, a row's own score less its best rival's, with a bound on the share by
    /// which the row's residual changes when the margin moves by 1. It is zero for a row so far on
    /// its own side that its residual has underflowed.
    fn sensitivity(&self, margins: &mut [f64]) {
        const UNDERFLOW: f64 = 707.0;
        for margin in margins {
            *margin = if *margin < UNDERFLOW { 1.0 } else { 0.0 };
        }
    }
}

/// −ln μ at the true class, where μ is the softmax of the scores.
///
/// ```text
/// ∂/∂zₖ = μₖ − yₖ        ∂²/∂zₖ∂zₗ = μₖ(δₖₗ − μₗ)
/// ```
pub(crate) struct CrossEntropy;

impl Loss for CrossEntropy {
    fn evaluate(&self, tile: &Tile, rows: &mut RowTerms) -> f64 {
        let RowTerms {
            scores,
            residuals,
            softmax,
            ..
        } = rows;
        softmax.apply(scores);
        residuals.reshape(tile.rows(), scores.columns());
        vectorised!(for k in 0..scores.columns() {
            let observed = tile.labels.iter().zip(tile.weights_or_ones());
            let fitted = softmax.probability.column(k).iter().zip(softmax.others());
            let out = residuals.column_mut(k).iter_mut();
            for ((residual, (&label, weight)), (&mu, &others)) in out.zip(observed).zip(fitted) {
                let error = if label == k as u32 {
                    -complement(mu, others)
                } else {
                    mu
                };
                *residual = weight * error;
            }
        });
        -softmax.log_likelihood(scores, tile)
    }

    fn curvature(&self, tile: &Tile, rows: &RowTerms, (k, l): (usize, usize), out: &mut [f64]) {
        let softmax = &rows.softmax;
        let weighted = softmax
            .probability
            .column(k)
            .iter()
            .zip(tile.weights_or_ones());
        let cells = out.iter_mut().zip(weighted);
        if k == l {
            vectorised!(
                for ((out, (&mu, weight)), &others) in cells.zip(softmax.others()) {
                    *out = mu * weight * complement(mu, others);
                }
            );
        } else {
            vectorised!(
                for ((out, (mu, weight)), other) in cells.zip(softmax.probability.column(l)) {
                    *out = mu * weight * -other;
                }
            );
        }
    }
}

/// (y − μ)² for two classes, where μ = σ(z). Its curvature is Gauss and Newton's, the part that is
/// never negative.
///
/// ```text
/// ∂/∂z = 2(μ − y)·μ(1 − μ)        ∂²/∂z² ≈ 2(μ(1 − μ))²
/// ```
pub(crate) struct SquaredError;

impl Loss for SquaredError {
    fn evaluate(&self, tile: &Tile, rows: &mut RowTerms) -> f64 {
        CrossEntropy.evaluate(tile, rows);
        let mu = rows.softmax.probability.column(1);
        let complement = rows.softmax.probability.column(0);
        let residuals = rows.residuals.column_mut(1).iter_mut();
        let mut loss = 0.0;
        for (row, (residual, weight)) in residuals.zip(tile.weights_or_ones()).enumerate() {
            loss += *residual * *residual / weight;
            *residual *= 2.0 * mu[row] * complement[row];
        }
        loss
    }

    fn curvature(&self, tile: &Tile, rows: &RowTerms, _: (usize, usize), out: &mut [f64]) {
        let fitted = rows
            .softmax
            .probability
            .column(1)
            .iter()
            .zip(rows.softmax.others());
        for ((out, (&mu, &others)), weight) in
            out.iter_mut().zip(fitted).zip(tile.weights_or_ones())
        {
            *out = 2.0 * (mu * complement(mu, others)).powi(2) * weight;
        }
    }
}

/// −ln Φ(m) for two classes, where the margin m is the score, signed by the row's class. With the
/// inverse Mills ratio λ = φ/Φ,
///
/// ```text
/// ∂/∂m = −λ(m)        ∂²/∂m² = λ(m)·(λ(m) + m)        information = λ(m)·λ(−m)
/// ```
pub(crate) struct ProbitLoss;

impl Loss for ProbitLoss {
    fn evaluate(&self, tile: &Tile, rows: &mut RowTerms) -> f64 {
        rows.residuals.reshape(tile.rows(), 2);
        rows.second.clear();
        let observed = tile.labels.iter().zip(tile.weights_or_ones());
        let cells = rows
            .residuals
            .column_mut(1)
            .iter_mut()
            .zip(rows.scores.column(1));
        let mut loss = 0.0;
        for ((residual, score), (&label, weight)) in cells.zip(observed) {
            let sign = if label == 1 { 1.0 } else { -1.0 };
            let tail = NormalTail::at(sign * score);
            loss -= weight * tail.log_cdf;
            *residual = -weight * sign * tail.inverse_mills;
            rows.second
                .push(weight * tail.inverse_mills * tail.mills_excess);
        }
        loss
    }

    fn curvature(&self, _: &Tile, rows: &RowTerms, _: (usize, usize), out: &mut [f64]) {
        out.copy_from_slice(&rows.second);
    }

    fn information(&self, tile: &Tile, rows: &RowTerms, _: (usize, usize), out: &mut [f64]) {
        let scores = rows.scores.column(1).iter().zip(tile.weights_or_ones());
        for (out, (&z, weight)) in out.iter_mut().zip(scores) {
            *out = weight * NormalTail::at(z).inverse_mills * NormalTail::at(-z).inverse_mills;
        }
    }

    fn is_canonical(&self) -> bool {
        false
    }

    fn max_curvature(&self, _: usize) -> f64 {
        1.0
    }

    fn sensitivity(&self, margins: &mut [f64]) {
        // The share is λ(m) + m, which is under max(m, 0) + 1.
        for margin in margins {
            *margin = if *margin < Z_UNDERFLOW {
                margin.max(0.0) + 1.0
            } else {
                0.0
            };
        }
    }
}
