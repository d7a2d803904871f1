//! The held-out scores of models on the same rows, and the gaps between them with their uncertainty.

use super::metrics::{Metric, MetricValues, Ranking, Tally, mean_and_sd, mean_auc};
use super::{Difference, Score};
use crate::model::Scores;
use crate::numeric::Rows;
use crate::numeric::special::{Z_95, t_95};

/// What one unit cost a model. A unit is what is paired across models: a fold, or a row of a test frame.
#[derive(Clone, Copy)]
pub(super) struct Losses {
    pub error_rate: f64,
    pub log_loss: f64,
    /// The log loss when no row counts for more than the [`loss_cap`].
    pub capped_log_loss: f64,
}

/// The loss that a verdict goes by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    LogLoss,
    ErrorRate,
}

/// A model's or the baseline's record on rows that it did not see.
#[derive(Clone)]
pub(super) struct Record {
    pub accuracy: Score,
    pub log_loss: Option<Score>,
    pub brier: Option<Score>,
    pub auc: Option<Score>,
    pub losses: Vec<Losses>,
    pub separated_folds: Option<usize>,
    pub unconverged_folds: usize,
    /// Whether a penalty or a shrinkage that nobody asked for held any of its fits.
    pub fallback: bool,
}

/// What the [`Losses`] of a record belong to.
#[derive(Clone)]
pub(super) enum Units {
    /// Any number of repeats of this many folds.
    Folds(usize),
    /// Test rows, which stand for `size` observations.
    Rows { rows: Rows, size: f64 },
}

/// The records of some models and of the baseline, on the same units.
#[derive(Clone)]
pub(super) struct Contest {
    pub models: Vec<Record>,
    pub baseline: Record,
    pub units: Units,
    /// How many rows were scored.
    pub rows: usize,
    pub notes: Vec<String>,
}

/// One record's mean loss minus another's.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub difference: Difference,
    /// The estimate when each row's loss is capped.
    pub capped: f64,
}

/// The most that one row's log loss is trusted: n rows cannot vouch for a probability below 1 / 10n.
pub(crate) fn loss_cap(observations: f64) -> f64 {
    (10.0 * observations).ln()
}

/// Half the 95% interval of an AUC of `area`, by Hanley and McNeil, for classes of these sizes. With more than two it
/// is the mean of each against the rest, which errs on the wide side.
pub(super) fn auc_margin(area: f64, class_sizes: &[f64]) -> f64 {
    let total: f64 = class_sizes.iter().sum();
    let margin = |&own: &f64| {
        let others = total - own;
        let spread = area * (1.0 - area)
            + (own - 1.0) * (area / (2.0 - area) - area * area)
            + (others - 1.0) * (2.0 * area * area / (1.0 + area) - area * area);
        Z_95 * (spread.max(0.0) / (own * others)).sqrt()
    };
    // Of two classes the smaller counts as the positive one, so that the classes' names change nothing.
    let mut sizes: Vec<f64> = class_sizes
        .iter()
        .copied()
        .filter(|&size| size > 0.0)
        .collect();
    if let [first, second] = sizes[..] {
        sizes = vec![first.min(second)];
    }
    sizes.iter().map(margin).sum::<f64>() / sizes.len() as f64
}

/// The same scores for `rows` rows: the log of each class's share of `totals`.
pub(super) fn baseline_scores(totals: &[f64], rows: usize) -> Scores {
    let sum: f64 = totals.iter().sum();
    let row: Vec<f64> = totals.iter().map(|total| (total / sum).ln()).collect();
    Scores {
        classes: totals.len(),
        probabilistic: true,
        values: row.repeat(rows),
    }
}

impl Units {
    /// The mean of a value over the units, and half its 95% interval.
    pub fn mean_and_margin(&self, values: &[f64]) -> (f64, f64) {
        match self {
            // t(kr − 1)·sd·√(1/kr + 1/(k − 1)). The second term allows for the training rows that folds share (Nadeau
            // and Bengio), which no number of repeats takes away.
            Self::Folds(folds) => {
                let (mean, sd) = mean_and_sd(values);
                let count = values.len() as f64;
                let inflation = 1.0 / count + 1.0 / (*folds as f64 - 1.0);
                (mean, t_95(count - 1.0) * sd * inflation.sqrt())
            }
            Self::Rows { rows, size } => {
                let weighted = || {
                    values
                        .iter()
                        .enumerate()
                        .map(|(position, value)| (rows.weight(position), value))
                };
                let mean = weighted()
                    .map(|(weight, value)| weight * value)
                    .sum::<f64>()
                    / rows.total();
                let squares = weighted()
                    .map(|(weight, value)| weight * (value - mean).powi(2))
                    .sum::<f64>();
                (
                    mean,
                    t_95(size - 1.0) * (squares / rows.total() / (size - 1.0)).sqrt(),
                )
            }
        }
    }
}

impl Losses {
    fn by(&self, measure: Measure) -> f64 {
        match measure {
            Measure::LogLoss => self.log_loss,
            Measure::ErrorRate => self.error_rate,
        }
    }
}

impl Record {
    /// The record on test rows that stand for `size` observations.
    pub fn over_rows(scores: &Scores, rows: &Rows, size: f64, threshold: f64) -> Self {
        let tally = Tally::of(scores, rows, threshold);
        let score = |metric: Metric| {
            let variance_of_mean = tally.variance(metric) / (size - 1.0);
            tally.mean(metric).map(|value| Score {
                value,
                margin: Some(t_95(size - 1.0) * variance_of_mean.sqrt()),
            })
        };
        let class_sizes: Vec<f64> = rows
            .class_totals()
            .iter()
            .map(|total| total * size / tally.total)
            .collect();
        let auc = mean_auc(Ranking::for_auc(scores, rows));
        let cut = scores.cut(threshold);
        let cap = loss_cap(size);
        let losses = |(row, &label): (&[f64], &u32)| {
            let values = MetricValues::of_row(row, label as usize, Scores::decide(row, cut));
            Losses {
                error_rate: 1.0 - values.correct,
                log_loss: values.log_loss,
                capped_log_loss: values.log_loss.min(cap),
            }
        };
        Self {
            accuracy: score(Metric::Accuracy).expect("every model has an accuracy"),
            log_loss: score(Metric::LogLoss),
            brier: score(Metric::Brier),
            auc: auc.map(|value| Score {
                value,
                margin: Some(auc_margin(value, &class_sizes)),
            }),
            losses: scores.rows().zip(rows.labels()).map(losses).collect(),
            separated_folds: None,
            unconverged_folds: 0,
            fallback: false,
        }
    }

    pub fn error_rate(&self) -> f64 {
        1.0 - self.accuracy.value
    }

    /// The loss over all the rows, as the table of scores shows it.
    pub fn pooled(&self, measure: Measure) -> f64 {
        match measure {
            Measure::LogLoss => self.log_loss.map_or(f64::NAN, |score| score.value),
            Measure::ErrorRate => self.error_rate(),
        }
    }
}

impl Contest {
    /// A record's mean loss over the units. It differs from the pooled loss only when folds differ in size.
    pub fn mean_loss(&self, record: &Record, measure: Measure) -> f64 {
        let values: Vec<f64> = record
            .losses
            .iter()
            .map(|losses| losses.by(measure))
            .collect();
        self.units.mean_and_margin(&values).0
    }

    /// `a`'s loss minus `b`'s, unit by unit.
    ///
    /// A few rows with huge losses widen the interval by more than they widen the gap, and so can hide a gap that all
    /// the other rows show. If the capped losses show `a` ahead, and the excess only adds to its lead, then the lead is
    /// at least the capped one, which gives the upper end.
    pub fn gap(&self, a: &Record, b: &Record, measure: Measure) -> Gap {
        let paired = |loss: &dyn Fn(&Losses) -> f64| {
            let gaps: Vec<f64> = a
                .losses
                .iter()
                .zip(&b.losses)
                .map(|(a, b)| loss(a) - loss(b))
                .collect();
            let (estimate, margin) = self.units.mean_and_margin(&gaps);
            Difference {
                estimate,
                low: estimate - margin,
                high: estimate + margin,
            }
        };
        let mut difference = paired(&|losses| losses.by(measure));
        if measure == Measure::ErrorRate {
            return Gap {
                difference,
                capped: difference.estimate,
            };
        }
        let capped = paired(&|losses| losses.capped_log_loss);
        if difference.high >= 0.0 && capped.high < 0.0 && difference.estimate <= capped.high {
            difference.high = capped.high;
        }
        Gap {
            difference,
            capped: capped.estimate,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_folds_keep_the_term_for_shared_rows() {
        // Five folds twice, with sd = √(10/9) and t(9) = 2.262157.
        let (mean, margin) = Units::Folds(5).mean_and_margin(&[1.0, 3.0].repeat(5));
        let expected = 2.262_157_163 * (10.0f64 / 9.0).sqrt() * (1.0f64 / 10.0 + 1.0 / 4.0).sqrt();
        assert!(mean == 2.0 && (margin - expected).abs() < 1e-6);
    }
}
