//! The softmax of a tile's scores, a column for each class:
//!
//! ```text
//! μₖ = e^(zₖ − top) / (1 + rest)        ln μₖ = (zₖ − top) − ln(1 + rest)
//! ```
//!
//! where `rest` sums all the exponentials but the top one. Keeping it apart from the 1 keeps the
//! digits of 1 − μ when μ is nearly 1, on which the test for separation depends.

use super::simd::fuses;
use super::special::{exp_with, ln_1p};
use super::{Block, Tile, dot, vectorised};

#[derive(Default)]
pub(crate) struct Softmax {
    /// μ.
    pub probability: Block,
    /// For each row: ln(1 + rest), the share of the classes below the top, and scratch space.
    per_row: Block,
}

/// 1 − μ, given the row's [share of the other classes](Softmax::others).
#[inline(always)]
pub(crate) fn complement(mu: f64, others: f64) -> f64 {
    if mu > 0.5 { others } else { 1.0 - mu }
}

impl Softmax {
    /// Fills the probabilities, and takes each row's top score off its `scores`.
    pub fn apply(&mut self, scores: &mut Block) {
        self.probability.reshape(scores.rows(), scores.columns());
        self.per_row.reshape(scores.rows(), 3);
        vectorised!(match (scores.columns(), fuses()) {
            (2, true) => self.of_two::<true>(scores),
            (2, false) => self.of_two::<false>(scores),
            (_, true) => self.of_many::<true>(scores),
            (_, false) => self.of_many::<false>(scores),
        });
    }

    /// The sigmoid: one exponential a row.
    #[inline(always)]
    fn of_two<const FUSED: bool>(&mut self, scores: &mut Block) {
        let [z0, z1] = scores.columns_mut();
        let [mu0, mu1] = self.probability.columns_mut();
        let [log_total, others, rest] = self.per_row.columns_mut();
        for ((z0, z1), rest) in z0.iter_mut().zip(z1.iter_mut()).zip(rest.iter_mut()) {
            let gap = *z1 - *z0;
            // A score that has overflowed leaves a NaN, as it does among more classes.
            (*z0, *z1) = if gap > 0.0 {
                (-gap, 0.0 * gap)
            } else {
                (0.0 * gap, gap)
            };
            *rest = exp_with::<FUSED>(-gap.abs());
        }
        for (log_total, &rest) in log_total.iter_mut().zip(&*rest) {
            *log_total = ln_1p::<FUSED>(rest);
        }
        for (((mu0, mu1), others), (&z0, &rest)) in mu0
            .iter_mut()
            .zip(mu1)
            .zip(others)
            .zip(z0.iter().zip(&*rest))
        {
            let top = 1.0 / (1.0 + rest);
            *others = rest * top;
            (*mu0, *mu1) = if z0 < 0.0 {
                (*others, top)
            } else {
                (top, *others)
            };
        }
    }

    #[inline(always)]
    fn of_many<const FUSED: bool>(&mut self, scores: &mut Block) {
        let [top, rest, ties] = self.per_row.columns_mut();
        top.copy_from_slice(scores.column(0));
        for k in 1..scores.columns() {
            for (top, &z) in top.iter_mut().zip(scores.column(k)) {
                *top = if z > *top { z } else { *top };
            }
        }
        rest.fill(0.0);
        ties.fill(-1.0);
        for k in 0..scores.columns() {
            let z = scores.column_mut(k);
            let e = self.probability.column_mut(k);
            for ((z, e), top) in z.iter_mut().zip(e.iter_mut()).zip(&*top) {
                *z -= top;
                *e = exp_with::<FUSED>(*z);
            }
            for ((&e, rest), ties) in e.iter().zip(rest.iter_mut()).zip(ties.iter_mut()) {
                *rest += if e == 1.0 { 0.0 } else { e };
                *ties += if e == 1.0 { 1.0 } else { 0.0 };
            }
        }
        let log_total = top;
        let inverse_total = ties;
        for ((rest, log_total), inverse) in
            rest.iter_mut().zip(log_total).zip(inverse_total.iter_mut())
        {
            let sum = *rest + *inverse;
            *log_total = ln_1p::<FUSED>(sum);
            *inverse = 1.0 / (1.0 + sum);
            *rest = sum * *inverse;
        }
        for k in 0..scores.columns() {
            for (e, inverse) in self
                .probability
                .column_mut(k)
                .iter_mut()
                .zip(&*inverse_total)
            {
                *e *= inverse;
            }
        }
    }

    /// Each row's ln(1 + rest). Subtracting it from an [applied](Self::apply) score gives ln μ.
    pub fn log_totals(&self) -> &[f64] {
        self.per_row.column(0)
    }

    /// Each row's summed probability of the classes below its top one.
    pub fn others(&self) -> &[f64] {
        self.per_row.column(1)
    }

    /// The tile's weighted sum of ln μ at the true classes, from the [applied](Self::apply) scores.
    pub fn log_likelihood(&mut self, scores: &Block, tile: &Tile) -> f64 {
        let [log_total, _, own] = self.per_row.columns_mut();
        let cells = scores.cells();
        let stride = scores.stride();
        for (row, ((own, log_total), &label)) in
            own.iter_mut().zip(&*log_total).zip(tile.labels).enumerate()
        {
            *own = cells[label as usize * stride + row] - log_total;
        }
        dot(own, tile.weights_or_ones())
    }
}
