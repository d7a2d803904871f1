//! One column's values in each class, as a model of the problem sees them.

use super::dimension::Dimension;
use super::input::Input;
use super::numbers;
use super::problem::Problem;
use crate::base::Result;
use crate::base::words::brief;
use crate::numeric::{MISSING, Rows};
use crate::syntax::Node;
use polars::prelude::IdxCa;

/// A sample of this size gives shares to well within a percentage point.
const MAX_ROWS: usize = 100_000;
/// A rare class keeps this many of its rows in the sample.
const MIN_PER_CLASS: usize = 2_000;

/// Values with their weights, from the least to the greatest.
#[derive(Clone, Default)]
pub(crate) struct Sample(pub Vec<(f64, f64)>);

impl Sample {
    pub fn new(mut pairs: Vec<(f64, f64)>) -> Self {
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(pairs)
    }

    pub fn total(&self) -> f64 {
        self.0.iter().map(|(_, weight)| weight).sum()
    }

    /// The weighted mean of a function of the values.
    pub fn mean_of(&self, function: impl Fn(f64) -> f64) -> f64 {
        let terms = self
            .0
            .iter()
            .map(|&(value, weight)| weight * function(value));
        terms.sum::<f64>() / self.total()
    }

    pub fn mean(&self) -> f64 {
        self.mean_of(|value| value)
    }

    pub fn sd(&self) -> f64 {
        // Measuring from one of the values makes a constant's spread exactly zero.
        let origin = self.quantile(0.0);
        let mean = self.mean_of(|value| value - origin);
        self.mean_of(|value| (value - origin - mean).powi(2)).sqrt()
    }

    /// The least value with this share of the weight at or below it. It is NaN without values.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut remaining = share * self.total();
        let reached = self.0.iter().find(|(_, weight)| {
            remaining -= weight;
            remaining <= 0.0
        });
        reached.or(self.0.last()).map_or(f64::NAN, |pair| pair.0)
    }

    /// Each different value, with its share of the weight.
    pub fn shares(&self) -> Vec<(f64, f64)> {
        let total = self.total();
        let share = |run: &[(f64, f64)]| run.iter().map(|pair| pair.1).sum::<f64>() / total;
        let runs = self.0.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| (run[0].0, share(run))).collect()
    }
}

/// A column's known values, class by class.
pub(crate) struct ByClass {
    /// The column's name, or the formula's function of it, such as `log(income)`.
    pub name: String,
    /// The levels of a category, or the two values of a flag. The values are then their places.
    pub levels: Option<Vec<String>>,
    pub is_flag: bool,
    pub is_date: bool,
    pub classes: Vec<Sample>,
    /// How many rows were read.
    pub rows: usize,
}

impl ByClass {
    /// Reads `column` in `rows`, or in a sample of very many. If the formula has only a function of
    /// the column, that is read in its place.
    pub fn read(problem: &Problem, rows: &Rows, column: &str) -> Result<Self> {
        let rows = if rows.len() > MAX_ROWS {
            &rows.representative_sample(MAX_ROWS, MIN_PER_CLASS, 1)
        } else {
            rows
        };
        let inputs = problem.formula.inputs.iter().zip(&problem.inputs);
        let input = inputs
            .filter(|(expr, _)| expr.names() == [column] || expr.label() == column)
            .min_by_key(|(expr, _)| !matches!(expr.node, Node::Name(_)));
        let index = || (0..rows.len()).map(|position| rows.row(position));
        let mut is_date = false;
        let (name, values, levels) = match input {
            Some((_, Input::Categories(coded))) => {
                let place = |row: usize| match coded.codes[row] {
                    MISSING => f64::NAN,
                    code => f64::from(code),
                };
                let values = index().map(place).collect();
                (column.to_owned(), values, Some(coded.levels.clone()))
            }
            // A wrapper, such as `spline`, leaves its input's values as they are.
            Some((expr, Input::Numbers(series))) if !matches!(expr.node, Node::Name(_)) => {
                let source = super::wrapper::wrapper(expr)?.map_or(expr, |wrapper| wrapper.inner);
                let index = IdxCa::from_vec("".into(), index().map(|row| row as u32).collect());
                (
                    source.label(),
                    numbers::to_vec(&series.take(&index)?)?,
                    None,
                )
            }
            _ => {
                let dimension = Dimension::read(&problem.frame, column, rows, false)?;
                is_date = dimension.is_date;
                (column.to_owned(), dimension.values, dimension.levels)
            }
        };
        let mut classes = vec![Vec::new(); rows.classes()];
        for (position, (&value, &label)) in values.iter().zip(rows.labels()).enumerate() {
            if value.is_finite() && rows.weight(position) > 0.0 {
                classes[label as usize].push((value, rows.weight(position)));
            }
        }
        let mut read = Self {
            name,
            is_flag: levels
                .as_ref()
                .is_some_and(|levels| levels == &["false", "true"]),
            is_date,
            levels,
            classes: classes.into_iter().map(Sample::new).collect(),
            rows: rows.len(),
        };
        read.recognise_flag();
        Ok(read)
    }

    /// Numbers that take only two values are a flag, not a measurement.
    fn recognise_flag(&mut self) {
        if self.levels.is_none()
            && let [(low, _), (high, _)] = self.pooled().shares()[..]
        {
            self.levels = Some(vec![self.spelt(low), self.spelt(high)]);
            self.is_flag = true;
            for (value, _) in self.classes.iter_mut().flat_map(|class| &mut class.0) {
                *value = f64::from(*value == high);
            }
        }
    }

    /// A number of this column, as its owner would write it.
    pub fn spelt(&self, value: f64) -> String {
        if self.is_date {
            super::dimension::spell_date(value)
        } else {
            brief(value, 4)
        }
    }

    /// The values of all the classes together.
    pub fn pooled(&self) -> Sample {
        Sample::new(
            self.classes
                .iter()
                .flat_map(|class| class.0.clone())
                .collect(),
        )
    }

    /// For each level, its share of each class's rows.
    pub fn level_shares(&self) -> Vec<Vec<f64>> {
        let levels = self.levels.as_ref().map_or(0, Vec::len);
        let mut shares = vec![vec![0.0; self.classes.len()]; levels];
        for (class, sample) in self.classes.iter().enumerate() {
            for (level, share) in sample.shares() {
                shares[level as usize][class] = share;
            }
        }
        shares
    }
}

/// A share as `31%`, `0.4%` or `99.7%`, with the digits that tell it from none and from all.
pub(crate) fn percent(share: f64) -> String {
    let margin = 100.0 * share.min(1.0 - share);
    let is_near_end = (1e-9..0.95).contains(&margin);
    let decimals = if is_near_end {
        -margin.log10().floor()
    } else {
        0.0
    };
    format!("{:.*}%", decimals as usize, 100.0 * share)
}
