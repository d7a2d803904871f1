//! Accuracy, log loss, Brier score and AUC, from log-probabilities.

use crate::model::Scores;
use crate::numeric::Rows;
use crate::numeric::special::exp_negative;
use rayon::prelude::*;

/// Rows that one thread sums at a time. It is fixed, so the sums do not depend on the threads.
const PIECE: usize = 1 << 15;

/// A measure of predictions that is a mean over the rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Metric {
    Accuracy,
    LogLoss,
    Brier,
}

/// A value for each [`Metric`]: one row's, or a sum over rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct MetricValues {
    /// For one row, 1 if its class was predicted and 0 if not.
    pub correct: f64,
    pub log_loss: f64,
    pub brier: f64,
}

impl MetricValues {
    /// The values of one row. With two classes the Brier score counts (p − y)² once; with more it
    /// is summed over the classes.
    #[inline]
    pub fn of_row(log_probabilities: &[f64], label: usize, predicted: usize) -> Self {
        let probability = |class: usize| exp_negative(log_probabilities[class].min(0.0));
        let brier = match log_probabilities.len() {
            2 => probability(1 - label).powi(2),
            classes => (0..classes)
                .map(|class| (probability(class) - f64::from(class == label)).powi(2))
                .sum(),
        };
        Self {
            correct: f64::from(predicted == label),
            log_loss: -log_probabilities[label],
            brier,
        }
    }

    fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Accuracy => self.correct,
            Metric::LogLoss => self.log_loss,
            Metric::Brier => self.brier,
        }
    }

    fn add(&mut self, other: Self) {
        self.correct += other.correct;
        self.log_loss += other.log_loss;
        self.brier += other.brier;
    }

    fn scaled(self, weight: f64) -> Self {
        Self {
            correct: weight * self.correct,
            log_loss: weight * self.log_loss,
            brier: weight * self.brier,
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            correct: self.correct * other.correct,
            log_loss: self.log_loss * other.log_loss,
            brier: self.brier * other.brier,
        }
    }
}

/// Weighted sums over scored rows.
#[derive(Clone)]
pub(crate) struct Tally {
    pub total: f64,
    pub sums: MetricValues,
    squares: MetricValues,
    /// A row for each true class.
    pub confusion: Vec<Vec<f64>>,
    pub probabilistic: bool,
}

impl Tally {
    fn empty(scores: &Scores) -> Self {
        let confusion = vec![vec![0.0; scores.classes]; scores.classes];
        Self {
            total: 0.0,
            sums: MetricValues::default(),
            squares: MetricValues::default(),
            confusion,
            probabilistic: scores.probabilistic,
        }
    }

    pub fn of(scores: &Scores, rows: &Rows, threshold: f64) -> Self {
        let cut = scores.cut(threshold);
        let piece = |(number, values): (usize, &[f64])| {
            let mut tally = Self::empty(scores);
            for (position, row) in (number * PIECE..).zip(values.chunks_exact(scores.classes)) {
                let label = rows.labels()[position] as usize;
                let predicted = Scores::decide(row, cut);
                let weight = rows.weight(position);
                tally.total += weight;
                tally.confusion[label][predicted] += weight;
                let values = MetricValues::of_row(row, label, predicted);
                let weighted = values.scaled(weight);
                tally.sums.add(weighted);
                tally.squares.add(weighted.times(values));
            }
            tally
        };
        if rows.len() <= PIECE {
            return piece((0, &scores.values));
        }
        let pieces: Vec<Self> = scores
            .values
            .par_chunks(PIECE * scores.classes)
            .enumerate()
            .map(piece)
            .collect();
        pieces.iter().fold(Self::empty(scores), Self::plus)
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.total += other.total;
        self.sums.add(other.sums);
        self.squares.add(other.squares);
        let cells = self.confusion.iter_mut().flatten();
        for (cell, more) in cells.zip(other.confusion.iter().flatten()) {
            *cell += more;
        }
        self
    }

    pub fn accuracy(&self) -> f64 {
        self.sums.correct / self.total
    }

    /// The total weight of the misclassified rows.
    pub fn errors(&self) -> f64 {
        self.total - self.sums.correct
    }

    /// The weighted mean over the rows. A model without probabilities has only an accuracy.
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        let defined = metric == Metric::Accuracy || self.probabilistic;
        defined.then(|| self.sums.get(metric) / self.total)
    }

    /// The weighted variance over the rows, E[x²] − E[x]², without Bessel's correction.
    pub fn variance(&self, metric: Metric) -> f64 {
        let mean = self.sums.get(metric) / self.total;
        (self.squares.get(metric) / self.total - mean * mean).max(0.0)
    }
}

/// The rows as (evidence for one class, weight), from which its ROC curve is drawn.
#[derive(Clone, Default)]
pub(crate) struct Ranking {
    /// The rows of the other classes.
    negatives: Vec<(i64, f64)>,
    /// The rows of the class itself.
    positives: Vec<(i64, f64)>,
}

/// Turns a float's bits into an integer with the same order, since integers sort faster.
fn sortable(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

impl Ranking {
    pub fn of(scores: &Scores, rows: &Rows, class: usize) -> Self {
        let own = rows
            .labels()
            .iter()
            .filter(|&&label| label as usize == class)
            .count();
        let mut negatives = Vec::with_capacity(rows.len() - own);
        let mut positives = Vec::with_capacity(own);
        for (position, (row, &label)) in scores.rows().zip(rows.labels()).enumerate() {
            // Adding zero makes −0 tie with 0.
            let key = sortable((scores.evidence(row, class) + 0.0).to_bits() as i64);
            let side = if label as usize == class {
                &mut positives
            } else {
                &mut negatives
            };
            side.push((key, rows.weight(position)));
        }
        Self {
            negatives,
            positives,
        }
    }

    /// The rankings that make up the AUC: the positive class's, or with more classes each against
    /// the rest.
    pub fn for_auc<'a>(scores: &'a Scores, rows: &'a Rows) -> impl Iterator<Item = Self> + 'a {
        (usize::from(scores.classes == 2)..scores.classes)
            .map(|class| Self::of(scores, rows, class))
    }

    pub fn absorb(&mut self, other: &Self) {
        self.negatives.extend(&other.negatives);
        self.positives.extend(&other.positives);
    }

    /// Lowers a threshold through the evidence. At each distinct value it calls `visit` with the
    /// weight of the other classes' rows and of the class's own rows that lie at or above it.
    /// Returns the two totals.
    pub fn sweep(self, mut visit: impl FnMut(f64, f64)) -> (f64, f64) {
        self.sweep_evidence(|_, others, own| visit(others, own))
    }

    /// As [`Self::sweep`], but `visit` is first given the evidence itself.
    pub fn sweep_evidence(mut self, mut visit: impl FnMut(f64, f64, f64)) -> (f64, f64) {
        let others = &mut self.negatives;
        let own = &mut self.positives;
        let sort = |side: &mut Vec<(i64, f64)>| side.sort_unstable_by_key(|entry| entry.0);
        if others.len() + own.len() > PIECE {
            rayon::join(|| sort(others), || sort(own));
        } else {
            sort(others);
            sort(own);
        }
        let mut false_weight = 0.0;
        let mut true_weight = 0.0;
        while let Some(top) = others
            .last()
            .map(|entry| entry.0)
            .max(own.last().map(|entry| entry.0))
        {
            while let Some((_, weight)) = others.pop_if(|entry| entry.0 == top) {
                false_weight += weight;
            }
            while let Some((_, weight)) = own.pop_if(|entry| entry.0 == top) {
                true_weight += weight;
            }
            // `sortable` is its own inverse.
            let evidence = f64::from_bits(sortable(top) as u64);
            visit(evidence, false_weight, true_weight);
        }
        (false_weight, true_weight)
    }

    /// The area under the ROC curve, in which ties count half. Nothing if either side is empty.
    pub fn auc(self) -> Option<f64> {
        let mut area = 0.0;
        let mut last = (0.0, 0.0);
        let (others, own) = self.sweep(|x, y| {
            area += (x - last.0) * (y + last.1) / 2.0;
            last = (x, y);
        });
        (others > 0.0 && own > 0.0).then(|| area / (others * own))
    }
}

/// The mean AUC of the rankings that have one.
pub(crate) fn mean_auc(rankings: impl Iterator<Item = Ranking>) -> Option<f64> {
    let areas: Vec<f64> = rankings.filter_map(Ranking::auc).collect();
    (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
}

/// The mean and the sample standard deviation.
pub(crate) fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let variance = squares / (values.len() as f64 - 1.0);
    (mean, variance.sqrt())
}
