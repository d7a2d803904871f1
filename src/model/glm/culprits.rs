//! The single terms that separate the classes, found from counts and ranges with no solver.

use crate::base::Result;
use crate::data::encoding::Encoding;
use crate::numeric::{Block, Data, Matrix, Tile};

/// Under this share of the total weight, what a subtraction leaves is rounding error.
const EMPTY: f64 = 1e-12;

/// Some rows that lack a class.
pub(super) enum Cell {
    /// The first level of a variable, which has no column.
    Baseline { variable: usize },
    /// The level that a column indicates.
    Level { column: usize },
    /// The rows where a column of zeros and ones has this value.
    Flag { column: usize, value: u8 },
}

pub(super) enum Culprit {
    /// With each class's weight in the cell.
    Cell(Cell, Vec<f64>),
    /// A threshold on this column parts a class from all the others, ties aside.
    Threshold { column: usize, class: usize },
}

/// Each column's sum within each class.
pub(super) struct ClassSums {
    sums: Matrix,
    totals: Vec<f64>,
}

/// Each column's range within each class, and whether it holds only 0 and 1.
pub(super) struct Ranges {
    low: Matrix,
    high: Matrix,
    pub binary: Vec<bool>,
}

impl ClassSums {
    pub fn of(data: Data) -> Result<Self> {
        let width = data.design.width();
        let classes = data.rows.classes();
        let sums = data.sum(
            classes,
            width * classes,
            |sums, members: &mut Block, tile| {
                tile.memberships(classes, members);
                tile.add_products(members, 0..classes, sums);
            },
        )?;
        Ok(Self {
            sums: Matrix::from_vec(width, classes, sums),
            totals: data.rows.class_totals().to_vec(),
        })
    }

    /// The cell, if it has rows but lacks a class.
    fn lacking(&self, cell: Cell, weights: impl Iterator<Item = f64>) -> Option<Culprit> {
        let least = EMPTY * self.totals.iter().sum::<f64>();
        let weights: Vec<f64> = weights
            .map(|weight| if weight > least { weight } else { 0.0 })
            .collect();
        let lacks_some = weights.contains(&0.0) && weights.iter().any(|&weight| weight > 0.0);
        lacks_some.then_some(Culprit::Cell(cell, weights))
    }

    fn within(&self, cell: Cell, column: usize) -> Option<Culprit> {
        self.lacking(cell, self.sums.row(column).iter().copied())
    }

    fn outside(&self, cell: Cell, columns: &[usize]) -> Option<Culprit> {
        let rest = |(k, total): (usize, &f64)| {
            total - columns.iter().map(|&j| self.sums[(j, k)]).sum::<f64>()
        };
        self.lacking(cell, self.totals.iter().enumerate().map(rest))
    }

    fn baselines(&self, encoding: &Encoding) -> impl Iterator<Item = Culprit> {
        let mut indicators = vec![Vec::new(); encoding.variables.len()];
        for column in 1..self.sums.nrows() {
            if let Some((variable, _)) = encoding.indicator(column) {
                indicators[variable].push(column);
            }
        }
        let categorical = indicators
            .into_iter()
            .enumerate()
            .filter(|(_, columns)| !columns.is_empty());
        categorical
            .filter_map(|(variable, columns)| self.outside(Cell::Baseline { variable }, &columns))
    }

    /// Whether some level of an input with several lacks a class.
    pub fn some_level_lacks_a_class(&self, encoding: &Encoding) -> bool {
        let mut levels =
            (1..self.sums.nrows()).filter(|&column| encoding.indicator(column).is_some());
        self.baselines(encoding).next().is_some()
            || levels.any(|column| self.within(Cell::Level { column }, column).is_some())
    }
}

impl Ranges {
    pub fn of(data: Data) -> Result<Self> {
        let width = data.design.width();
        let filled = |value: f64| Matrix::from_element(width, data.rows.classes(), value);
        let start = || Self {
            low: filled(f64::INFINITY),
            high: filled(f64::NEG_INFINITY),
            binary: vec![true; width],
        };
        let add = |ranges: &mut Self, (): &mut (), tile: &Tile| {
            for j in 1..width {
                let Some(values) = tile.column(j) else {
                    continue;
                };
                ranges.binary[j] = ranges.binary[j] && values.iter().all(|&x| x == 0.0 || x == 1.0);
                // Only a value outside the range that all classes share can widen one, and those are
                // soon few.
                let shared = ranges.low.row(j).max()..=ranges.high.row(j).min();
                for (&x, &label) in values
                    .iter()
                    .zip(tile.labels)
                    .filter(|(x, _)| !shared.contains(x))
                {
                    let cell = (j, label as usize);
                    ranges.low[cell] = ranges.low[cell].min(x);
                    ranges.high[cell] = ranges.high[cell].max(x);
                }
            }
        };
        data.fold(8, start, add, |ranges, more| {
            ranges.low = ranges.low.inf(&more.low);
            ranges.high = ranges.high.sup(&more.high);
            ranges
                .binary
                .iter_mut()
                .zip(more.binary)
                .for_each(|(binary, more)| *binary &= more);
        })
    }

    fn class_apart(&self, column: usize) -> Option<usize> {
        let low = self.low.row(column);
        let high = self.high.row(column);
        let others = |k: usize| (0..low.len()).filter(move |&other| other != k);
        let is_above = |k: usize| others(k).all(|other| high[other] <= low[k]);
        let is_below = |k: usize| others(k).all(|other| low[other] >= high[k]);
        (0..low.len()).rev().find(|&k| is_above(k) || is_below(k))
    }
}

/// The baseline levels, and those of `columns`, that separate the classes by themselves.
pub(super) fn find(data: Data, encoding: &Encoding, columns: &[usize]) -> Result<Vec<Culprit>> {
    let sums = ClassSums::of(data)?;
    let ranges = Ranges::of(data)?;
    let culprit = |&column: &usize| {
        if encoding.indicator(column).is_some() {
            sums.within(Cell::Level { column }, column)
        } else if ranges.binary[column] {
            sums.within(Cell::Flag { column, value: 1 }, column)
                .or_else(|| sums.outside(Cell::Flag { column, value: 0 }, &[column]))
        } else {
            ranges
                .class_apart(column)
                .map(|class| Culprit::Threshold { column, class })
        }
    };
    Ok(sums
        .baselines(encoding)
        .chain(columns[1..].iter().filter_map(culprit))
        .collect())
}
