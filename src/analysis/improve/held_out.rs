//! The contenders' losses on rows that they did not see, the choice among them, and its gain.

use super::contenders::Contender;
use super::improvement::Gain;
use crate::base::{Control, Result};
use crate::data::Weights;
use crate::data::folds::Partition;
use crate::data::groups::Dependence;
use crate::evaluate::loss_cap;
use crate::model::Model;
use crate::numeric::special::t_95;
use crate::numeric::{Rows, map_tasks};
use std::collections::BTreeMap;

const FOLDS: usize = 5;
/// From this many rows on, one fold holds enough of them to measure a gain,
const SINGLE_FOLD_ROWS: usize = 10_000;
/// provided that every class has this many.
const SINGLE_FOLD_CLASS_ROWS: f64 = 250.0;

/// A row that was held out.
struct Tested {
    weight: f64,
    /// How many independent observations it stands for, outside any group.
    observations: f64,
    group: Option<u32>,
    /// Its fold, or its part of a single fold.
    block: usize,
    plain_loss: f64,
    /// The plain model's loss less each contender's. It is NaN where one could not be fitted.
    gains: Vec<f64>,
}

pub(super) struct HeldOut {
    contenders: Vec<Contender>,
    rows: Vec<Tested>,
    /// The mean share of the table that a fold learnt from.
    training_share: f64,
}

/// The plain model's loss less another's. A wild loss of the plain model counts only up to `cap`,
/// so that one row cannot make a gain, while the other model answers in full for doing worse.
fn cautious_gain(plain: f64, other: f64, cap: f64) -> f64 {
    if other < plain {
        plain.min(cap) - other.min(cap)
    } else {
        plain - other
    }
}

/// The weighted mean of a value over some rows, with its 95% interval. Each group is one
/// observation: se² = Σ (Σ w·(value − mean))² / (Σ w)², the outer sum being over observations.
fn mean_of<'a>(
    rows: impl Iterator<Item = &'a Tested> + Clone,
    value: impl Fn(&Tested) -> f64,
) -> Option<Gain> {
    let total: f64 = rows.clone().map(|row| row.weight).sum();
    let sum: f64 = rows.clone().map(|row| row.weight * value(row)).sum();
    let estimate = sum / total;
    let mut groups: BTreeMap<u32, f64> = BTreeMap::new();
    let mut squares = 0.0;
    let mut size = 0.0;
    for row in rows {
        let deviation = row.weight * (value(row) - estimate);
        if let Some(group) = row.group {
            *groups.entry(group).or_default() += deviation;
        } else {
            squares += deviation * deviation / row.observations;
            size += row.observations;
        }
    }
    squares += groups.values().map(|sum| sum * sum).sum::<f64>();
    size += groups.len() as f64;
    if size < 2.0 || !estimate.is_finite() {
        return None;
    }
    let margin = t_95(size - 1.0) * (squares * size / (size - 1.0)).sqrt() / total;
    Some(Gain {
        estimate,
        low: estimate - margin,
        high: estimate + margin,
    })
}

/// What each class's weights are multiplied by in scoring. Models that were asked to treat the
/// classes as equal are judged so.
fn class_factors(rows: &Rows, weights: Option<&Weights>) -> Vec<f64> {
    let factor = |total: &f64| match weights {
        Some(Weights::Balanced) => rows.total() / total,
        _ => 1.0,
    };
    rows.class_totals().iter().map(factor).collect()
}

impl HeldOut {
    /// Learns each contender afresh in each fold, and scores the rows that were left out.
    pub fn of(
        plain: &Model,
        contenders: &[Contender],
        dependence: &Dependence,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let problem = &plain.training()?.problem;
        let rows = &problem.rows;
        // With too few groups or times for five folds, there is one for each.
        let partition = Partition::new(rows, dependence, Some(FOLDS), seed, 0)
            .or_else(|_| Partition::new(rows, dependence, None, seed, 0))?;
        let is_single = rows.len() >= SINGLE_FOLD_ROWS
            && (rows.class_rows().iter()).all(|&size| size >= SINGLE_FOLD_CLASS_ROWS);
        let folds = if is_single { 1 } else { partition.len() };
        let factors = class_factors(rows, problem.handling.weights.as_ref());
        let cap = loss_cap(rows.observations());

        let run = |fold: usize, control: &Control| {
            // The last fold comes first, since in order of time it learns from the most rows.
            let (train, test) = partition.fold(partition.len() - 1 - fold, rows);
            // A contender that cannot be fitted to some fold has no record, and so cannot win.
            let losses = |contender: &Contender| {
                let losses = contender.losses(plain, &train, &test, control);
                control.check().map(|()| losses.ok())
            };
            let Some(plain_losses) = losses(&Contender::Plain)? else {
                return Ok((Vec::new(), train.total()));
            };
            let others = contenders.iter().map(losses).collect::<Result<Vec<_>>>()?;
            let tested = |(position, &plain_loss): (usize, &f64)| {
                let group = dependence.group_of(test.row(position));
                let part = group.map_or(position, |group| group as usize) % FOLDS;
                let gain = |losses: &Option<Vec<f64>>| match losses {
                    Some(losses) => cautious_gain(plain_loss, losses[position], cap),
                    None => f64::NAN,
                };
                Tested {
                    weight: test.weight(position) * factors[test.labels()[position] as usize],
                    observations: test.observations_at(position),
                    group,
                    block: if is_single { part } else { fold },
                    plain_loss: plain_loss.min(cap),
                    gains: others.iter().map(gain).collect(),
                }
            };
            let tested: Vec<Tested> = plain_losses.iter().enumerate().map(tested).collect();
            Ok((tested, train.total()))
        };
        let cells = rows.len() * (plain.encoding().terms.len() + 1);
        let tested = map_tasks("testing the search", folds, cells, control, run)?;
        let trained: f64 = tested.iter().map(|(_, trained)| trained).sum();
        Ok(Self {
            training_share: trained / folds as f64 / rows.total(),
            contenders: contenders.to_vec(),
            rows: tested.into_iter().flat_map(|(rows, _)| rows).collect(),
        })
    }

    fn gain(&self, contender: Contender, row: &Tested) -> f64 {
        let place = self.contenders.iter().position(|&own| own == contender);
        place.map_or(0.0, |place| row.gains[place])
    }

    /// The choice that the rows outside one block lead to. The search has tested its own changes,
    /// so they stand unless they clearly do harm. Another kind must be clearly better.
    fn choice_without(&self, block: Option<usize>) -> Contender {
        let rows = self.rows.iter().filter(|row| Some(row.block) != block);
        let lead = |first: Contender, second: Contender| {
            mean_of(rows.clone(), |row| {
                self.gain(first, row) - self.gain(second, row)
            })
        };
        let does_harm =
            lead(Contender::Searched, Contender::Plain).is_some_and(|lead| lead.high < 0.0);
        let logistic = if self.contenders.contains(&Contender::Searched) && !does_harm {
            Contender::Searched
        } else {
            Contender::Plain
        };
        (self.contenders.iter())
            .filter_map(|&contender| Some((contender, lead(contender, logistic)?)))
            .filter(|(_, lead)| lead.low > 0.0)
            .max_by(|(_, a), (_, b)| a.estimate.total_cmp(&b.estimate))
            .map_or(logistic, |(contender, _)| contender)
    }

    pub fn choice(&self) -> Contender {
        self.choice_without(None)
    }

    /// The gain of searching and then choosing. The best of several estimates flatters, so each
    /// block is scored by the contender that the other blocks choose.
    pub fn gain_of_choosing(&self) -> Option<Gain> {
        if self.choice() == Contender::Plain {
            return Some(Gain::default());
        }
        let blocks = self.rows.iter().map(|row| row.block).max()? + 1;
        let choices: Vec<Contender> = (0..blocks)
            .map(|block| self.choice_without(Some(block)))
            .collect();
        mean_of(self.rows.iter(), |row| self.gain(choices[row.block], row))
    }

    /// A gain that comes only from steadier weights, as it would be with all the rows. A penalty's
    /// gain falls as 1/n², so folds, which learn from fewer rows, overstate it.
    pub fn at_full_size(&self, gain: Gain) -> Gain {
        let factor = self.training_share.powi(2);
        Gain {
            estimate: factor * gain.estimate,
            low: factor * gain.low,
            high: factor * gain.high,
        }
    }

    pub fn plain_log_loss(&self) -> Option<f64> {
        mean_of(self.rows.iter(), |row| row.plain_loss).map(|mean| mean.estimate)
    }
}
