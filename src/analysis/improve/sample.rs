//! The rows that a search looks at, and the formula's own terms in them.

use crate::base::Result;
use crate::data::encoding::Encoding;
use crate::data::folds::Partition;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::data::{Handling, Weights};
use crate::numeric::{Pick, Rows, dot};

/// More rows than this would only find changes too small to be worth a longer formula.
const MAX_ROWS: usize = 20_000;
/// Fewer rows than this would miss changes that matter, however wide the table.
const MIN_ROWS: usize = 2000;
/// The multiplications that one matrix of curvatures may take.
const MAX_WORK: usize = 200_000_000;
/// About this many columns of candidates are tested with each one of the formula.
const CANDIDATE_COLUMNS: usize = 100;
/// A rare class keeps this many of its rows.
const MIN_CLASS_ROWS: usize = 100;

/// One value for each row of the sample.
pub(super) type Column = Vec<f64>;

/// A fold's weights in training and in testing, which are zero for the other rows.
pub(super) struct Fold {
    pub train: Column,
    pub test: Column,
}

pub(super) struct Sample {
    pub rows: Rows,
    /// The rows' numbers in the frame.
    index: Vec<u32>,
    /// Each row's weight in a fit.
    pub weights: Column,
    pub total: f64,
    /// The factor by which weights that are not counts inflate a log-likelihood: Σw² / Σw.
    pub dispersion: f64,
    pub offsets: Column,
    /// Each row's group, numbered from 0, if the rows are in groups.
    pub groups: Option<Vec<usize>>,
    /// None if the rows are independent, when leaving out one at a time is fair.
    pub folds: Vec<Fold>,
}

/// The terms of a formula but for its offsets, standardised. Each comes with its place in the
/// encoding.
pub(super) type Terms = Vec<(usize, Column)>;

/// As many of `rows` as a search of a model with `terms` can afford.
pub(super) fn affordable(rows: &Rows, terms: usize) -> Rows {
    let scores = rows.classes() - 1;
    let work_per_row = scores * scores * (terms + 1) * (terms + CANDIDATE_COLUMNS);
    let size = (MAX_WORK / work_per_row).clamp(MIN_ROWS, MAX_ROWS);
    if rows.len() <= size {
        return rows.clone();
    }
    rows.spread_sample(size, MIN_CLASS_ROWS, 1)
}

impl Sample {
    pub fn new(
        problem: &Problem,
        handling: &Handling,
        encoding: &Encoding,
        rows: Rows,
    ) -> Result<(Self, Terms)> {
        let is_balanced = handling.weights == Some(Weights::Balanced);
        let class_share = rows.total() / rows.classes() as f64;
        let weight = |rows_of_fold: &Rows, position: usize| {
            let class = rows_of_fold.labels()[position] as usize;
            let factor = if is_balanced {
                class_share / rows.class_totals()[class]
            } else {
                1.0
            };
            factor * rows_of_fold.weight(position)
        };
        let index: Vec<u32> = (0..rows.len()).map(|p| rows.row(p) as u32).collect();
        let weights: Column = (0..rows.len()).map(|p| weight(&rows, p)).collect();
        let total = weights.iter().sum();
        let squares = (0..rows.len()).map(|p| weights[p].powi(2) / rows.observations_at(p));
        let dispersion = squares.sum::<f64>() / total;

        let order = handling.order.as_deref();
        let dependence = Dependence::of(problem, handling.groups.as_deref(), order)?;
        let groups = numbered_groups(&dependence, &index);
        let mut folds = Vec::new();
        if groups.is_some() || dependence.is_ordered() {
            let spread = |part: &Rows| {
                let mut weights = vec![0.0; index.len()];
                for position in 0..part.len() {
                    let place = index.partition_point(|&row| (row as usize) < part.row(position));
                    weights[place] += weight(part, position);
                }
                weights
            };
            let partition = Partition::inner(&rows, &dependence, 0)?;
            folds = (0..partition.len())
                .map(|fold| partition.fold(fold, &rows))
                .filter(|(train, test)| !train.class_totals().contains(&0.0) && test.len() > 0)
                .map(|(train, test)| Fold {
                    train: spread(&train),
                    test: spread(&test),
                })
                .collect();
        }

        let mut sample = Self {
            offsets: vec![0.0; index.len()],
            rows,
            index,
            weights,
            total,
            dispersion,
            groups,
            folds,
        };
        let design = encoding.bind(&problem.inputs)?;
        let offsets = encoding.offsets();
        let mut terms = Vec::new();
        for column in 1..design.width() {
            let values = sample.read(|pick, out| design.read(column, pick, out));
            if offsets.contains(&column) {
                for (sum, value) in sample.offsets.iter_mut().zip(values) {
                    *sum += value;
                }
            } else if let Some(values) = sample.standardised(values) {
                terms.push((column - 1, values));
            }
        }
        Ok((sample, terms))
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// The number of scores that a row gets: one for each class but the first.
    pub fn scores(&self) -> usize {
        self.rows.classes() - 1
    }

    /// What `reader` writes for the sample's rows.
    pub fn read(&self, reader: impl FnOnce(Pick, &mut [f64])) -> Column {
        let mut values = vec![0.0; self.len()];
        reader(Pick::Scattered(&self.index), &mut values);
        values
    }

    /// The values with mean 0 and variance 1, unless they are constant or overflow.
    pub fn standardised(&self, mut values: Column) -> Option<Column> {
        // Measured from one of its values, a constant column has a spread of exactly zero.
        let first = values[0];
        values.iter_mut().for_each(|value| *value -= first);
        let mean = dot(&values, &self.weights) / self.total;
        values.iter_mut().for_each(|value| *value -= mean);
        let variance = dot(&times(&values, &self.weights), &values) / self.total;
        if !variance.is_normal() {
            return None;
        }
        let scale = variance.sqrt().recip();
        values.iter_mut().for_each(|value| *value *= scale);
        Some(values)
    }
}

/// The product of two columns, row by row.
pub(super) fn times(a: &[f64], b: &[f64]) -> Column {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

fn numbered_groups(dependence: &Dependence, index: &[u32]) -> Option<Vec<usize>> {
    let groups = index.iter().map(|&row| dependence.group_of(row as usize));
    let groups: Vec<u32> = groups.collect::<Option<_>>()?;
    let mut distinct = groups.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let number = |group: &u32| distinct.partition_point(|other| other < group);
    Some(groups.iter().map(number).collect())
}
