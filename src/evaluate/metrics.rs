//! Accuracy, log loss, Brier score and AUC, from log-probabilities.

use crate::model::Scores;
use crate::numeric::Rows;
use crate::numeric::special::exp_negative;
use rayon::prelude::*;

/// Rows that one thread sums at a time. It is fixed, so the sums do not depend on the threads.
const PIECE: usize = 1 << 15;

/// One row's hit (0 or 1), log loss and Brier score. Two classes count (p − y)² once; more sum it over the classes.
#[inline]
pub(super) fn row_scores(row: &[f64], label: usize, predicted: usize) -> [f64; 3] {
    let brier = match row {
        [_, _] => exp_negative(row[1 - label].min(0.0)).powi(2),
        _ => row
            .iter()
            .enumerate()
            .map(|(k, &score)| {
                (exp_negative(score.min(0.0)) - f64::from(u8::from(k == label))).powi(2)
            })
            .sum(),
    };
    [f64::from(u8::from(predicted == label)), -row[label], brier]
}

/// Weighted sums over scored rows.
#[derive(Clone)]
pub(crate) struct Tally {
    pub total: f64,
    /// Of the three [`row_scores`].
    pub sums: [f64; 3],
    pub squares: [f64; 3],
    /// A row for each true class.
    pub confusion: Vec<Vec<f64>>,
    pub probabilistic: bool,
}

impl Tally {
    fn empty(scores: &Scores) -> Self {
        let confusion = vec![vec![0.0; scores.classes]; scores.classes];
        Self {
            total: 0.0,
            sums: [0.0; 3],
            squares: [0.0; 3],
            confusion,
            probabilistic: scores.probabilistic,
        }
    }

    pub fn of(scores: &Scores, rows: &Rows, threshold: f64) -> Self {
        let cut = scores.cut(threshold);
        let piece = |(number, values): (usize, &[f64])| {
            let mut tally = Self::empty(scores);
            for (position, row) in (number * PIECE..).zip(values.chunks_exact(scores.classes)) {
                let (label, predicted, weight) = (
                    rows.labels()[position] as usize,
                    Scores::decide(row, cut),
                    rows.weight(position),
                );
                tally.total += weight;
                tally.confusion[label][predicted] += weight;
                for (i, score) in row_scores(row, label, predicted).into_iter().enumerate() {
                    tally.sums[i] += weight * score;
                    tally.squares[i] += weight * score * score;
                }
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
        let mine = self
            .sums
            .iter_mut()
            .chain(&mut self.squares)
            .chain(self.confusion.iter_mut().flatten());
        mine.zip(
            other
                .sums
                .iter()
                .chain(&other.squares)
                .chain(other.confusion.iter().flatten()),
        )
        .for_each(|(a, b)| *a += b);
        self
    }

    /// The mean of one of the [`row_scores`]. Without probabilities there is only the first.
    pub fn mean(&self, which: usize) -> Option<f64> {
        (which == 0 || self.probabilistic).then(|| self.sums[which] / self.total)
    }
}

/// The evidence for one class and the weight of each row, for that class's rows and for the others.
#[derive(Clone, Default)]
pub(crate) struct Ranking {
    sides: [Vec<(i64, f64)>; 2],
}

/// An integer that sorts as `evidence` does, which sorts faster. It is its own inverse on the bits.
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
        let mut sides = [
            Vec::with_capacity(rows.len() - own),
            Vec::with_capacity(own),
        ];
        for (position, (row, &label)) in scores.rows().zip(rows.labels()).enumerate() {
            // Adding zero makes −0 tie with 0.
            let key = sortable((scores.evidence(row, class) + 0.0).to_bits() as i64);
            sides[usize::from(label as usize == class)].push((key, rows.weight(position)));
        }
        Self { sides }
    }

    /// The rankings that make up the AUC: the positive class's, or with more classes each against the rest.
    pub fn for_auc<'a>(scores: &'a Scores, rows: &'a Rows) -> impl Iterator<Item = Self> + 'a {
        (usize::from(scores.classes == 2)..scores.classes)
            .map(|class| Self::of(scores, rows, class))
    }

    pub fn absorb(&mut self, other: &Self) {
        self.sides
            .iter_mut()
            .zip(&other.sides)
            .for_each(|(side, more)| side.extend(more));
    }

    /// Lowers a threshold through the evidence. At each distinct value it calls `visit` with the weight of the other
    /// classes' rows and of the class's own rows that lie at or above it. Returns the two totals.
    pub fn sweep(mut self, mut visit: impl FnMut(f64, f64)) -> (f64, f64) {
        let [others, own] = &mut self.sides;
        let sort = |side: &mut Vec<(i64, f64)>| side.sort_unstable_by_key(|entry| entry.0);
        if others.len() + own.len() > PIECE {
            rayon::join(|| sort(others), || sort(own));
        } else {
            (sort(others), sort(own)).0
        }
        let (mut false_weight, mut true_weight) = (0.0, 0.0);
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
            visit(false_weight, true_weight);
        }
        (false_weight, true_weight)
    }

    /// The area under the ROC curve, in which ties count half. Nothing if either side is empty.
    pub fn auc(self) -> Option<f64> {
        let (mut area, mut last) = (0.0, (0.0, 0.0));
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
    (
        mean,
        (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (values.len() as f64 - 1.0))
            .sqrt(),
    )
}
