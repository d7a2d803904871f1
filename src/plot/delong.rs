//! The 95% interval of an AUC, by DeLong, DeLong and Clarke-Pearson (1988).
//!
//! A row's placement is the share of the other side's rows that it ranks rightly against, with ties
//! counting half. Each side's placements have the AUC as their mean, and
//! var(AUC) = s²(positives) / m + s²(negatives) / n.

use super::figure::Point;
use crate::numeric::Rows;
use crate::numeric::special::Z_95;

/// Each side's mean squared placement, summed along a ROC curve.
#[derive(Default)]
pub(super) struct Placements {
    positives: f64,
    negatives: f64,
}

impl Placements {
    /// Takes in the rows that tie on one segment of the curve.
    pub fn add(&mut self, from: Point, to: Point) {
        self.positives += (to.1 - from.1) * (1.0 - (from.0 + to.0) / 2.0).powi(2);
        self.negatives += (to.0 - from.0) * ((from.1 + to.1) / 2.0).powi(2);
    }

    /// The interval, cut at 0 and 1. There is none if a side has one row, or if the placements do
    /// not vary, as with a perfect ranking, since an interval of no width would claim certainty.
    pub fn interval(&self, auc: f64, rows: &Rows, class: usize) -> Option<(f64, f64)> {
        /// A variance of placements below this is only rounding error.
        const MIN_VARIANCE: f64 = 1e-14;
        let [negatives, positives] = sizes(rows, class);
        let of_positives = (self.positives - auc * auc).max(0.0);
        let of_negatives = (self.negatives - auc * auc).max(0.0);
        if positives.min(negatives) <= 1.0 || of_positives + of_negatives < MIN_VARIANCE {
            return None;
        }
        let variance = of_positives / (positives - 1.0) + of_negatives / (negatives - 1.0);
        let margin = Z_95 * variance.sqrt();
        Some(((auc - margin).max(0.0), (auc + margin).min(1.0)))
    }
}

/// The observations outside a class and in it. Weights that are not counts give Kish's effective
/// size, (Σw)² / Σw².
fn sizes(rows: &Rows, class: usize) -> [f64; 2] {
    let own = rows.class_totals()[class];
    let totals = [rows.total() - own, own];
    if rows.are_counts() {
        return totals;
    }
    let mut squares = [0.0; 2];
    for (position, &label) in rows.labels().iter().enumerate() {
        squares[usize::from(label as usize == class)] += rows.weight(position).powi(2);
    }
    [0, 1].map(|side| totals[side].powi(2) / squares[side])
}
