//! A frame's column as one direction of a plot, and frames made up to probe a model along such
//! directions.

use super::coded::Coded;
use super::dates::MILLISECONDS_PER_DAY;
use super::kind::{Kind, kind_of};
use super::{Frame, numbers};
use crate::base::Result;
use crate::base::words::brief;
use crate::numeric::{MISSING, Rows};
use polars::prelude::*;

/// A column's values in some rows, as numbers. A level counts as its place among the levels.
pub(crate) struct Dimension {
    pub name: String,
    /// NaN where missing.
    pub values: Vec<f64>,
    pub levels: Option<Vec<String>>,
    pub is_date: bool,
    picked: Series,
    /// How many times each row was seen, unless once.
    counts: Option<Vec<f64>>,
}

impl Dimension {
    /// Text and truth values are always categories; numbers are if `categorical`.
    pub fn read(frame: &Frame, name: &str, rows: &Rows, categorical: bool) -> Result<Self> {
        let index = IdxCa::from_vec(
            "".into(),
            (0..rows.len())
                .map(|position| rows.row(position) as u32)
                .collect(),
        );
        let picked = frame
            .compute(&crate::syntax::Expr::name(name))?
            .take(&index)?;
        let name = picked.name().to_string();
        let kind = kind_of(picked.dtype());
        let counts = rows.counts().map(<[f64]>::to_vec);
        if !categorical && matches!(kind, Kind::Number | Kind::Date) {
            return Ok(Self {
                name,
                values: numbers::to_vec(&picked)?,
                levels: None,
                is_date: kind == Kind::Date,
                picked,
                counts,
            });
        }
        let Coded { codes, levels } = Coded::of(&picked)?;
        let values = codes
            .iter()
            .map(|&code| {
                if code == MISSING {
                    f64::NAN
                } else {
                    f64::from(code)
                }
            })
            .collect();
        Ok(Self {
            name,
            values,
            levels: Some(levels),
            is_date: false,
            picked,
            counts,
        })
    }

    /// The rows' own classes.
    pub fn of_classes(name: &str, classes: &[String], rows: &Rows) -> Self {
        let picked = Coded {
            codes: rows.labels().to_vec().into(),
            levels: classes.to_vec(),
        }
        .to_series(name);
        let values = rows
            .labels()
            .iter()
            .map(|&label| f64::from(label))
            .collect();
        Self {
            name: name.to_owned(),
            values,
            levels: Some(classes.to_vec()),
            is_date: false,
            picked,
            counts: rows.counts().map(<[f64]>::to_vec),
        }
    }

    /// The median, or the commonest level, and how to say it.
    pub fn typical(&self) -> (f64, String) {
        let count = |row: usize| self.counts.as_ref().map_or(1.0, |counts| counts[row]);
        let counted = self.values.iter().enumerate();
        let known = counted
            .filter(|(_, value)| !value.is_nan())
            .map(|(row, &value)| (value, count(row)));
        let Some(levels) = &self.levels else {
            let median = if self.counts.is_some() {
                numbers::weighted_median(known.collect())
            } else {
                let mut values: Vec<f64> = known.map(|(value, _)| value).collect();
                numbers::quantile(&mut values, 0.5)
            };
            let median = median.unwrap_or(f64::NAN);
            return (
                median,
                if self.is_date {
                    spell_date(median)
                } else {
                    brief(median, 4)
                },
            );
        };
        let mut totals = vec![0.0_f64; levels.len()];
        for (level, count) in known {
            totals[level as usize] += count;
        }
        (0..levels.len())
            .rev()
            .max_by(|&a, &b| totals[a].total_cmp(&totals[b]))
            .map_or((f64::NAN, String::new()), |level| {
                (level as f64, levels[level].clone())
            })
    }

    /// A column of this name that holds these values. A category takes the nearest level, in the
    /// column's own type.
    pub fn column(&self, values: Vec<f64>) -> Result<Series> {
        let Some(levels) = &self.levels else {
            let column = numbers::to_series(&self.name, values);
            let as_date = || {
                (&column * MILLISECONDS_PER_DAY)
                    .cast(&DataType::Int64)?
                    .cast(&DataType::Datetime(TimeUnit::Milliseconds, None))
            };
            return Ok(if self.is_date { as_date()? } else { column });
        };
        let example = |level: usize| {
            self.values
                .iter()
                .position(|&value| value == level as f64)
                .unwrap_or(0) as u32
        };
        let examples: Vec<u32> = (0..levels.len().max(1)).map(example).collect();
        let rows = values
            .iter()
            .map(|value| examples[(value.round() as usize).min(examples.len() - 1)])
            .collect();
        Ok(self.picked.take(&IdxCa::from_vec("".into(), rows))?)
    }
}

/// Days since 1970 as an ISO date.
pub(crate) fn spell_date(days: f64) -> String {
    chrono::NaiveDate::from_epoch_days(days as i32)
        .map_or_else(String::new, |date| date.to_string())
}
