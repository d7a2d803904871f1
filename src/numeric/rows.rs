//! Which rows of a table take part, with their classes and weights. A fold or a sample is one of
//! these, never a copy.

use std::sync::Arc;

/// The fractional part of the golden ratio, whose multiples spread evenly over 0 to 1.
const GOLDEN_FRACTION: f64 = 0.618_033_988_749_895;

/// Rows of a table in table order. A *position* counts within this list; a *row* counts within the
/// table.
#[derive(Clone)]
pub(crate) struct Rows {
    index: Option<Arc<Vec<u32>>>,
    labels: Arc<Vec<u32>>,
    weights: Option<Arc<Vec<f64>>>,
    class_totals: Vec<f64>,
    are_counts: bool,
}

/// The number of rows of each class.
fn count_classes(labels: &[u32], classes: usize) -> Vec<f64> {
    // Each class has four tallies that are used in turn, so that an addition need not wait for the
    // one before.
    let mut counts = vec![[0u32; 4]; classes];
    let (fours, rest) = labels.as_chunks::<4>();
    for four in fours {
        for (turn, &label) in four.iter().enumerate() {
            counts[label as usize][turn] += 1;
        }
    }
    for &label in rest {
        counts[label as usize][0] += 1;
    }
    counts
        .into_iter()
        .map(|tallies| f64::from(tallies.iter().sum::<u32>()))
        .collect()
}

impl Rows {
    /// `index` ascends; without one, the rows are the table's first `labels.len()`. Weights are
    /// not counts unless [`with_counts`](Self::with_counts) says so.
    pub fn new(
        index: Option<Vec<u32>>,
        labels: Arc<Vec<u32>>,
        weights: Option<Vec<f64>>,
        classes: usize,
    ) -> Self {
        let class_totals = match &weights {
            Some(weights) => {
                let mut totals = vec![0.0; classes];
                for (&label, weight) in labels.iter().zip(weights) {
                    totals[label as usize] += weight;
                }
                totals
            }
            None => count_classes(&labels, classes),
        };
        Self {
            index: index.map(Arc::new),
            labels,
            are_counts: weights.is_none(),
            weights: weights.map(Arc::new),
            class_totals,
        }
    }

    /// Rows whose classes are unknown or do not matter.
    pub fn unlabelled(index: Option<Vec<u32>>, table_rows: usize) -> Self {
        let length = index.as_ref().map_or(table_rows, Vec::len);
        Self {
            index: index.map(Arc::new),
            labels: Arc::new(vec![0; length]),
            weights: None,
            class_totals: vec![length as f64],
            are_counts: true,
        }
    }

    /// Says whether the weights, if there are any, are counts.
    pub fn with_counts(self, are_counts: bool) -> Self {
        Self {
            are_counts: are_counts || self.weights.is_none(),
            ..self
        }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn classes(&self) -> usize {
        self.class_totals.len()
    }

    pub fn index(&self) -> Option<&[u32]> {
        self.index.as_deref().map(Vec::as_slice)
    }

    #[inline]
    pub fn row(&self, position: usize) -> usize {
        self.index
            .as_ref()
            .map_or(position, |index| index[position] as usize)
    }

    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref().map(Vec::as_slice)
    }

    #[inline]
    pub fn weight(&self, position: usize) -> f64 {
        self.weights
            .as_ref()
            .map_or(1.0, |weights| weights[position])
    }

    /// The summed weight of each class.
    pub fn class_totals(&self) -> &[f64] {
        &self.class_totals
    }

    /// Whether a row of weight 3 is three observations (frequency weights). True without weights.
    pub fn are_counts(&self) -> bool {
        self.are_counts
    }

    /// The weights, if there are any and they are counts.
    pub fn counts(&self) -> Option<&[f64]> {
        if self.are_counts {
            self.weights()
        } else {
            None
        }
    }

    /// The number of observations: the summed weight if the weights are counts, or else the rows.
    pub fn observations(&self) -> f64 {
        if self.are_counts {
            self.total()
        } else {
            self.len() as f64
        }
    }

    /// The number of observations at a position.
    #[inline]
    pub fn observations_at(&self, position: usize) -> f64 {
        self.counts().map_or(1.0, |counts| counts[position])
    }

    /// The number of observations in each class.
    pub fn class_observations(&self) -> Vec<f64> {
        if self.are_counts {
            self.class_totals.clone()
        } else {
            self.class_rows()
        }
    }

    /// A class's part of the observations, when they are shared out by weight.
    pub fn weighted_class_size(&self, class: usize) -> f64 {
        self.class_totals[class] * self.observations() / self.total()
    }

    /// The number of rows in each class.
    pub fn class_rows(&self) -> Vec<f64> {
        match self.weights {
            Some(_) => count_classes(&self.labels, self.classes()),
            None => self.class_totals.clone(),
        }
    }

    /// The summed weight.
    pub fn total(&self) -> f64 {
        self.class_totals.iter().sum()
    }

    /// The rows at these ascending positions, with new weights if any are given.
    pub fn subset(&self, mut positions: Vec<u32>, weights: Option<Vec<f64>>) -> Self {
        let labels = positions
            .iter()
            .map(|&position| self.labels[position as usize])
            .collect();
        let weights = weights.or_else(|| {
            self.weights()
                .map(|all| positions.iter().map(|&p| all[p as usize]).collect())
        });
        if let Some(index) = &self.index {
            for position in positions.iter_mut() {
                *position = index[*position as usize];
            }
        }
        Self::new(Some(positions), Arc::new(labels), weights, self.classes())
            .with_counts(self.are_counts)
    }

    /// The rows at the positions for which `keep` holds.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        // A branch on `keep` would often be mispredicted. So every position is written, and the
        // cursor moves on only if it is kept.
        let mut positions = vec![0; self.len() + 1];
        let mut kept = 0;
        for position in 0..self.len() {
            positions[kept] = position as u32;
            kept += usize::from(keep(position));
        }
        positions.truncate(kept);
        self.subset(positions, None)
    }

    /// The same classes and weights, for a design that was [gathered](super::Design::gathered) at
    /// these rows.
    pub fn renumbered(&self) -> Self {
        Self {
            index: None,
            ..self.clone()
        }
    }

    /// The same rows with each class's weights multiplied by its factor. They are no longer counts.
    pub fn reweighted(&self, factors: &[f64]) -> Self {
        let weights = (0..self.len())
            .map(|p| self.weight(p) * factors[self.labels[p] as usize])
            .collect();
        let class_totals = self
            .class_totals
            .iter()
            .zip(factors)
            .map(|(total, factor)| total * factor)
            .collect();
        Self {
            weights: Some(Arc::new(weights)),
            class_totals,
            are_counts: false,
            ..self.clone()
        }
    }

    /// A [spread sample](Self::spread_sample) weighted back to these rows' class totals, or all of
    /// them if it misses a class.
    pub fn representative_sample(&self, size: usize, per_class: usize, run: usize) -> Self {
        let sample = self.spread_sample(size, per_class, run);
        let factors: Vec<f64> = self
            .class_totals
            .iter()
            .zip(sample.class_totals())
            .map(|(all, some)| all / some)
            .collect();
        if factors.iter().all(|factor| factor.is_finite()) {
            // The sample stands for as many observations as these rows do.
            sample.reweighted(&factors).with_counts(self.are_counts)
        } else {
            self.clone()
        }
    }

    /// About `size` rows spread over the table in runs of `run`, with about `per_class` or more
    /// from every class that has them. Runs are chosen by the golden ratio, which no periodic order
    /// of the rows can line up with.
    pub fn spread_sample(&self, size: usize, per_class: usize, run: usize) -> Self {
        let share = size as f64 / self.len() as f64;
        let shares: Vec<f64> = self
            .class_rows()
            .iter()
            .map(|count| share.max(per_class as f64 / count))
            .collect();
        let largest = shares.iter().copied().fold(0.0, f64::max);
        let mut positions = Vec::with_capacity(size + run);
        for (number, labels) in self.labels.chunks(run).enumerate() {
            let phase = (number as f64 * GOLDEN_FRACTION).fract();
            if phase < largest {
                let kept = labels
                    .iter()
                    .enumerate()
                    .filter(|&(_, &label)| phase < shares[label as usize]);
                positions.extend(kept.map(|(offset, _)| (number * run + offset) as u32));
            }
        }
        self.subset(positions, None)
    }
}
