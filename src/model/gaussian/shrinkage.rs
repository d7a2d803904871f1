//! Shrinking a covariance towards its diagonal, by a given amount or by Ledoit and Wolf's.

use super::{Covariance, Moments};
use crate::base::{Result, ensure};
use crate::numeric::Matrix;

/// The least shrinkage of a covariance that has too few rows. Ledoit and Wolf's estimate is zero for two rows.
const MIN_SHRINKAGE: f64 = 0.05;

/// How far a covariance S moves towards its diagonal: Σ = (1 − α)·S + α·diag(S). Units change nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shrinkage {
    /// This α, from 0 to 1.
    Amount(f64),
    /// Ledoit and Wolf's α for each class's standardised terms.
    Auto,
}

impl Default for Shrinkage {
    fn default() -> Self {
        Self::Amount(0.0)
    }
}

impl From<f64> for Shrinkage {
    fn from(amount: f64) -> Self {
        Self::Amount(amount)
    }
}

impl Shrinkage {
    /// Whether any shrinkage was asked for.
    pub(in crate::model) fn checked(self, covariance: Covariance) -> Result<bool> {
        if let Self::Amount(amount) = self {
            ensure!(
                (0.0..=1.0).contains(&amount),
                "`shrinkage=` is `auto` or a number from 0 to 1, not {amount}"
            );
        }
        let asked = self != Self::default();
        ensure!(
            !asked || covariance != Covariance::Diagonal,
            "a diagonal covariance is fully shrunk already; leave out `shrinkage=`"
        );
        Ok(asked)
    }
}

impl Moments<'_> {
    /// Each class's α. `correlation_norm(k)` is the sum of the squares of class k's correlation matrix R.
    /// Ledoit and Wolf's α is min(β / δ, 1), where β = (mean |z|⁴ − |R|²) / n and δ = |R − I|².
    pub fn shrinkages(
        &self,
        shrinkage: Shrinkage,
        too_few_rows: &[bool],
        correlation_norm: &dyn Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        let (classes, data) = (self.means.ncols(), self.data());
        let fixed = |class: usize| match shrinkage {
            Shrinkage::Amount(amount) if amount > 0.0 || !too_few_rows[class] => Some(amount),
            Shrinkage::Amount(_) => self.strength,
            Shrinkage::Auto => None,
        };
        if let Some(amounts) = (0..classes).map(fixed).collect() {
            return Ok(amounts);
        }
        let inverse_sd = self.inverse_class_sds();
        let design = data.design.clone().without_lookups();
        let fourth =
            data.with_design(&design)
                .sum(8, classes, |sums, norms: &mut Vec<f64>, tile| {
                    *norms = vec![0.0; tile.rows()];
                    for (j, x) in self
                        .columns
                        .iter()
                        .filter_map(|&column| tile.column(column))
                        .enumerate()
                    {
                        for ((norm, x), &k) in norms.iter_mut().zip(x).zip(tile.labels) {
                            *norm += ((x - self.means[(j, k as usize)])
                                * inverse_sd[k as usize][j])
                                .powi(2);
                        }
                    }
                    for ((norm, weight), &k) in
                        norms.iter().zip(tile.weights_or_ones()).zip(tile.labels)
                    {
                        sums[k as usize] += weight * norm * norm;
                    }
                })?;
        let ledoit_wolf = |k: usize| {
            let (norm, varying) = (
                correlation_norm(k),
                inverse_sd[k]
                    .iter()
                    .filter(|&&inverse| inverse > 0.0)
                    .count() as f64,
            );
            let beta = (fourth[k] / data.rows.class_totals()[k] - norm) / self.task.class_size(k);
            let amount = if norm - varying > 1e-12 {
                (beta / (norm - varying)).clamp(0.0, 1.0)
            } else {
                1.0
            };
            if too_few_rows[k] {
                amount.max(MIN_SHRINKAGE)
            } else {
                amount
            }
        };
        Ok((0..classes)
            .map(|k| fixed(k).unwrap_or_else(|| ledoit_wolf(k)))
            .collect())
    }

    /// Each class's scatter, shrunk. Returns the amounts too.
    pub fn shrunk_scatters(
        &self,
        shrinkage: Shrinkage,
        too_few_rows: &[bool],
    ) -> Result<(Vec<Matrix>, Vec<f64>)> {
        let correlation_norm = |k: usize| {
            let s = &self.scatters[k];
            s.map_with_location(|i, j, value| {
                if value == 0.0 {
                    0.0
                } else {
                    value * value / (s[(i, i)] * s[(j, j)])
                }
            })
            .sum()
        };
        let amounts = self.shrinkages(shrinkage, too_few_rows, &correlation_norm)?;
        let shrink = |(scatter, amount): (&Matrix, &f64)| {
            scatter.map_with_location(|i, j, value| {
                if i == j {
                    value
                } else {
                    value * (1.0 - amount)
                }
            })
        };
        Ok((
            self.scatters.iter().zip(&amounts).map(shrink).collect(),
            amounts,
        ))
    }
}
