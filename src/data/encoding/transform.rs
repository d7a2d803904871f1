//! What `scale`, `spline` and `cut` make of an input, and how that is learnt from training rows.

use crate::base::Result;
use crate::data::wrapper::Treatment;
use crate::data::{numbers, spline};
use crate::numeric::{Pick, Reader, Rows};
use polars::prelude::Series;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// How a variable's value follows from x, the value of its source after any filling in.
#[derive(Clone, PartialEq)]
pub(crate) enum Transform {
    /// (x − mean) / sd.
    Scale { mean: f64, sd: f64 },
    /// A column for each knot but one, as [`spline::pieces`] gives them. The outer knots are listed.
    Spline { knots: Vec<f64> },
    /// The level is the interval that [`labels`](crate::data::cut::labels) names.
    Cut { breaks: Vec<f64> },
}

/// The known values of an input in the training rows.
struct Sample {
    values: Vec<f64>,
    /// How often each was seen, unless once. As in R, other weights play no part.
    counts: Option<Vec<f64>>,
}

impl Sample {
    fn of(column: &Series, rows: &Rows) -> Result<Self> {
        let pick = rows.index().map_or(
            Pick::Run {
                first: 0,
                rows: rows.len(),
            },
            Pick::Scattered,
        );
        let mut values = vec![0.0; rows.len()];
        numbers::reader(column, Some(f64::NAN))?.read(pick, 0.0, 1.0, &mut values);
        let counts = rows.counts().map(|counts| {
            let known = counts.iter().zip(&values).filter(|(_, x)| !x.is_nan());
            known.map(|(count, _)| *count).collect()
        });
        values.retain(|value| !value.is_nan());
        Ok(Self { values, counts })
    }

    /// Σ count·term(x).
    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        let terms = self.values.iter().map(|&x| term(x));
        match &self.counts {
            Some(counts) => terms.zip(counts).map(|(term, count)| term * count).sum(),
            None => terms.sum(),
        }
    }

    fn scale(&self) -> Transform {
        let size = self.sum(|_| 1.0);
        // Measured from one of its values, a constant input has a spread of exactly zero.
        let first = self.values.first().copied().unwrap_or(0.0);
        let mean = first + self.sum(|x| x - first) / size.max(1.0);
        let sd = (self.sum(|x| (x - mean).powi(2)) / (size - 1.0)).sqrt();
        Transform::Scale {
            mean,
            // A constant input stays constant, and the fit leaves it out.
            sd: if sd.is_normal() { sd } else { 1.0 },
        }
    }

    /// The quantiles at 0, 1/parts, …, 1, by R's default rule. It reorders the values.
    fn quantiles(&mut self, parts: usize) -> Vec<f64> {
        let size = self.sum(|_| 1.0);
        // With counts, the values are sorted, and `ends` has the rank after each one's last repeat.
        let mut ends = Vec::new();
        if let Some(counts) = self.counts.take() {
            let mut pairs: Vec<(f64, f64)> = self.values.drain(..).zip(counts).collect();
            pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            for (value, count) in pairs {
                self.values.push(value);
                ends.push(ends.last().unwrap_or(&0.0) + count);
            }
        }
        // Ranks are asked for in rising order, so each selection leaves out the values before the
        // last, and nothing is sorted.
        let mut settled = 0;
        let mut at_rank = |rank: f64| {
            let last = self.values.len() - 1;
            if !ends.is_empty() {
                return self.values[ends.partition_point(|&end| end <= rank).min(last)];
            }
            let rank = rank as usize;
            if rank >= settled {
                self.values[settled..].select_nth_unstable_by(rank - settled, f64::total_cmp);
                settled = rank + 1;
            }
            self.values[rank]
        };
        let quantile = |part: usize| {
            let rank = (size - 1.0) * part as f64 / parts as f64;
            let lower = at_rank(rank.floor());
            lower + rank.fract() * (at_rank(rank.ceil()) - lower)
        };
        (0..=parts).map(quantile).collect()
    }

    /// The knots of a spline with at most `df` columns.
    fn knots(mut self, df: usize) -> Vec<f64> {
        if !self.values.is_empty() {
            let knots = self.quantiles(df);
            if knots.is_sorted_by(|a, b| a < b) {
                return knots;
            }
        }
        // A common value took several quantiles, so the knots are spread over the different values.
        self.values.sort_unstable_by(f64::total_cmp);
        self.values.dedup();
        if self.values.len() < 2 {
            // Any straight line serves for a constant, which the fit leaves out.
            return vec![0.0, 1.0];
        }
        let mut knots = self.quantiles(df.min(self.values.len() - 1));
        knots.dedup();
        knots
    }
}

/// Reads (x − mean) / sd.
struct Scaled {
    source: Arc<dyn Reader>,
    mean: f64,
    sd: f64,
}

impl Reader for Scaled {
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        self.source.read(pick, self.mean, 1.0 / self.sd, out);
        for value in out {
            *value = (*value - centre) * scale;
        }
    }

    fn doubles(&self, _: RangeInclusive<usize>) -> Option<&[f64]> {
        None
    }
}

impl Transform {
    /// What a treatment of numbers learns from their values in `rows`, if anything.
    pub(super) fn learn(
        treatment: &Treatment,
        column: &Series,
        rows: &Rows,
    ) -> Result<Option<Self>> {
        Ok(match treatment {
            Treatment::Scale => Some(Sample::of(column, rows)?.scale()),
            Treatment::Spline { df } => Some(Self::Spline {
                knots: Sample::of(column, rows)?.knots(*df),
            }),
            _ => None,
        })
    }

    /// The columns that `spline(x, df)` would give, if x were `column` and read by `source`.
    pub fn spline_basis(
        column: &Series,
        rows: &Rows,
        df: usize,
        source: &Arc<dyn Reader>,
    ) -> Result<Vec<Arc<dyn Reader>>> {
        let knots = Sample::of(column, rows)?.knots(df);
        let reader = |basis| spline::reader(source.clone(), &knots, basis);
        Ok((0..knots.len() as u32 - 1).map(reader).collect())
    }

    /// Whether `treatment` could have given this, as in a loaded file it might not.
    pub(super) fn suits(&self, treatment: &Treatment) -> bool {
        match (self, treatment) {
            (Self::Scale { sd, .. }, Treatment::Scale) => *sd > 0.0,
            (Self::Spline { knots }, Treatment::Spline { df }) => {
                (2..=df + 1).contains(&knots.len()) && knots.is_sorted_by(|a, b| a < b)
            }
            (Self::Cut { breaks }, Treatment::Cut { breaks: written }) => breaks == written,
            _ => false,
        }
    }

    /// The transformed values of `source`. A spline gives its column `basis`.
    pub(super) fn reader(&self, source: Arc<dyn Reader>, basis: u32) -> Arc<dyn Reader> {
        match *self {
            Self::Scale { mean, sd } => Arc::new(Scaled { source, mean, sd }),
            Self::Spline { ref knots } => spline::reader(source, knots, basis),
            Self::Cut { .. } => source,
        }
    }
}
