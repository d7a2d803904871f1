//! Tells columns that earlier ones determine from those that they only come close to.
//!
//! A Gram matrix squares the condition number, so its Cholesky factor cannot tell the two apart. Each
//! doubtful column is therefore regressed on the earlier ones, and its residuals are measured in the
//! rows themselves. If they are rounding error, it is left out. Otherwise they take its place, which
//! spans the same models and is well conditioned. This is CholeskyQR2 (Fukaya and others, 2014) on the
//! doubtful columns alone.

use super::Matrix;
use super::block::Block;
use super::cholesky::Cholesky;
use super::design::Combination;
use super::kernels::dot;
use super::pass::Data;
use crate::base::Result;

/// A column is doubtful when earlier ones leave less than this share of its sum of squares.
const DOUBTFUL: f64 = 1e-10;
/// Residuals under this share of a column's own size mean that it is aliased. It is R's tolerance.
const ALIASED: f64 = 1e-11;
/// So do residuals under this share of the terms that were added up, which is fifty roundings.
const ROUNDING: f64 = 1e-14;
/// A term that moves the residuals by less than this share of them is not worth reading.
const NEGLIGIBLE: f64 = 1e-3;
/// Each round settles at least the first doubtful column, and two or three rounds are usual.
const MAX_ROUNDS: usize = 40;

/// Independent columns that span the same space as the ones given.
pub(crate) struct Basis {
    /// The columns that are kept, ascending.
    pub columns: Vec<usize>,
    /// What replaces those of them that earlier ones come close to, in ascending order.
    pub combinations: Vec<Combination>,
    /// The root mean square of each combination.
    pub sizes: Vec<f64>,
}

/// The root mean square of each combination of the design's columns.
fn sizes(data: Data, combinations: &[Combination]) -> Result<Vec<f64>> {
    let scaled = |(_, weights): &Combination| -> Vec<f64> {
        weights
            .iter()
            .zip(data.design.scale())
            .map(|(weight, scale)| weight / scale)
            .collect()
    };
    let weights: Vec<f64> = combinations.iter().flat_map(scaled).collect();
    let count = combinations.len();
    let sums = data.sum(count, count, |sums, values: &mut Block, tile| {
        tile.multiply(&weights, 0, values);
        for (place, sum) in sums.iter_mut().enumerate() {
            let values = values.column_mut(place);
            values.iter_mut().for_each(|value| *value *= *value);
            *sum += dot(values, tile.weights_or_ones());
        }
    })?;
    Ok(sums
        .into_iter()
        .map(|sum| (sum / data.rows.total()).sqrt())
        .collect())
}

impl Basis {
    /// `columns` start with the intercept, and `gram` is XᵀWX of them as the design reads them.
    pub fn of(data: Data, columns: &[usize], mut gram: Matrix) -> Result<Self> {
        let design = data.design;
        // Each column's root mean square about its centre, in its own units.
        let mut spreads = vec![0.0; design.width()];
        for (place, &column) in columns.iter().enumerate() {
            spreads[column] =
                (gram[(place, place)] / data.rows.total()).sqrt() / design.scale()[column];
        }
        let magnitude = |column: usize| spreads[column].hypot(design.centre()[column]);

        let mut basis = Self {
            columns: columns.to_vec(),
            combinations: Vec::new(),
            sizes: Vec::new(),
        };
        for round in 0..=MAX_ROUNDS {
            let factor = Cholesky::new(gram, DOUBTFUL, data.control)?;
            if factor.is_full_rank() {
                break;
            }
            let residuals = basis.residuals(&factor, design.scale());
            let mut aliased = Vec::new();
            let mut close = Vec::new();
            for (size, (column, mut weights)) in sizes(data, &residuals)?.into_iter().zip(residuals)
            {
                let summed: f64 = weights
                    .iter()
                    .enumerate()
                    .map(|(j, weight)| weight.abs() * magnitude(j))
                    .sum();
                if size <= (ALIASED * magnitude(column)).max(ROUNDING * summed)
                    || round == MAX_ROUNDS
                {
                    aliased.push(column);
                    continue;
                }
                for (weight, spread) in weights[..column].iter_mut().zip(&spreads) {
                    if weight.abs() * spread < NEGLIGIBLE * size {
                        *weight = 0.0;
                    }
                }
                close.push(((column, weights), size));
            }
            if !basis.update(&aliased, close) {
                break;
            }
            let replaced = design
                .clone()
                .combined(&basis.combinations)
                .select(&basis.columns);
            gram = data.with_design(&replaced).gram()?;
        }
        Ok(basis)
    }

    /// For each column that the factor skipped, what is left of it after regression on the earlier ones.
    fn residuals(&self, factor: &Cholesky, scale: &[f64]) -> Vec<Combination> {
        let combination = |column: usize| {
            self.combinations
                .iter()
                .find(|(replaced, _)| *replaced == column)
        };
        let add = |weights: &mut [f64], column: usize, amount: f64| match combination(column) {
            Some((_, own)) => weights
                .iter_mut()
                .zip(own)
                .for_each(|(weight, own)| *weight += amount * own),
            None => weights[column] += amount,
        };
        let independent = factor.independent();
        let residual = |place: usize| {
            let column = self.columns[place];
            let mut weights = vec![0.0; scale.len()];
            add(&mut weights, column, 1.0);
            for (&earlier, slope) in self.columns.iter().zip(factor.regression(place)) {
                add(
                    &mut weights,
                    earlier,
                    -slope * scale[earlier] / scale[column],
                );
            }
            (column, weights)
        };
        (0..self.columns.len())
            .filter(|place| independent.binary_search(place).is_err())
            .map(residual)
            .collect()
    }

    /// Drops the aliased columns and replaces the close ones. Returns whether any column that stays has changed.
    fn update(&mut self, aliased: &[usize], close: Vec<(Combination, f64)>) -> bool {
        let mut has_changed = !close.is_empty();
        let old = std::mem::take(&mut self.combinations)
            .into_iter()
            .zip(std::mem::take(&mut self.sizes));
        let mut all: Vec<(Combination, f64)> = close.into_iter().chain(old).collect();
        // The sort is stable, so a column's new combination comes before its old one and is kept.
        all.sort_by_key(|((column, _), _)| *column);
        all.dedup_by_key(|((column, _), _)| *column);
        for ((column, weights), size) in all {
            // A column that is left out can have no weight, so what rests on one is worked out again.
            if aliased.iter().any(|&gone| weights[gone] != 0.0) {
                has_changed |= !aliased.contains(&column);
            } else {
                self.combinations.push((column, weights));
                self.sizes.push(size);
            }
        }
        self.columns.retain(|column| !aliased.contains(column));
        has_changed
    }
}
