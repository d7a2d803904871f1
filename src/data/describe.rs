//! Summaries of a frame's columns.

use super::coded::Coded;
use super::kind::{Kind, kind_of};
use super::{Frame, numbers, ordered};
use crate::base::words::{count, counted, listed};
use crate::base::{Result, limits};
use crate::numeric::MISSING;
use crate::syntax::Expr;
use polars::prelude::*;
use rayon::prelude::*;

const STATISTICS: [&str; 5] = ["mean", "sd", "min", "median", "max"];

struct Summary {
    missing: usize,
    statistics: [f64; 5],
    values: String,
}

fn of_numbers(mut values: Vec<f64>) -> Summary {
    let rows = values.len();
    values.retain(|value| !value.is_nan());
    let n = values.len() as f64;
    let origin = values
        .first()
        .copied()
        .filter(|first| first.is_finite())
        .unwrap_or(0.0);
    let mut sum = 0.0;
    let mut squares = 0.0;
    let mut min = f64::INFINITY;
    let mut max = f64::NEG_INFINITY;
    for &value in &values {
        sum += value - origin;
        squares += (value - origin).powi(2);
        (min, max) = (
            if value < min { value } else { min },
            if value > max { value } else { max },
        );
    }
    let sd = ((squares - sum * sum / n) / (n - 1.0)).abs().sqrt();
    let statistics = numbers::quantile(&mut values, 0.5).map_or([f64::NAN; 5], |median| {
        [origin + sum / n, sd, min, median, max]
    });
    Summary {
        missing: rows - values.len(),
        statistics,
        values: String::new(),
    }
}

fn summarise(column: &Series) -> Result<Summary> {
    let values = match kind_of(column.dtype()) {
        Kind::Number => return Ok(of_numbers(numbers::to_vec(column)?)),
        Kind::Date if column.null_count() < column.len() => {
            format!(
                "{} to {}",
                column.min_reduce()?.value(),
                column.max_reduce()?.value()
            )
        }
        Kind::Date | Kind::Other => String::new(),
        Kind::Flag | Kind::Text => {
            let coded = Coded::of(column)?;
            let mut levels: Vec<(usize, String)> =
                coded.counts().into_iter().zip(coded.levels).collect();
            if !ordered::has_own_order(column) {
                levels.sort_by_key(|(rows, _)| std::cmp::Reverse(*rows));
            }
            listed(
                levels
                    .iter()
                    .map(|(rows, level)| format!("{level} ({})", count(*rows))),
                3,
            )
        }
    };
    Ok(Summary {
        missing: column.null_count(),
        statistics: [f64::NAN; 5],
        values,
    })
}

impl Frame {
    /// A row for each column: its type, its missing count, and its moments or its commonest values.
    /// Categories with a stored order are listed in it.
    pub fn describe(&self) -> Result<Self> {
        self.describe_groups(None)
    }

    /// As [`Self::describe`], within each level of a column.
    pub fn describe_by(&self, column: &str) -> Result<Self> {
        self.describe_groups(Some(&self.compute(&Expr::name(column))?))
    }

    fn describe_groups(&self, by: Option<&Series>) -> Result<Self> {
        let mut groups: Vec<(Option<String>, IdxCa)> = Vec::new();
        if let Some(by) = by {
            let coded = Coded::of(by)?;
            limits::at_most(
                coded.levels.len(),
                limits::CLASSES,
                "groups",
                "describe by a column with fewer values",
            )?;
            let mut members = vec![Vec::new(); coded.levels.len() + 1];
            for (row, &code) in (0..).zip(coded.codes.iter()) {
                members[if code == MISSING {
                    coded.levels.len()
                } else {
                    code as usize
                }]
                .push(row);
            }
            let named = coded
                .levels
                .into_iter()
                .map(Some)
                .chain([None])
                .zip(members);
            groups.extend(
                named
                    .filter(|(_, rows)| !rows.is_empty())
                    .map(|(level, rows)| (level, IdxCa::from_vec("".into(), rows))),
            );
        }
        let mut jobs = Vec::new();
        for (column, dtype) in self
            .table()
            .columns()
            .iter()
            .map(Column::as_materialized_series)
            .zip(self.types())
        {
            match by {
                None => jobs.push((column, dtype, None)),
                Some(by) if by.name() == column.name() => {}
                Some(_) => jobs.extend(
                    groups
                        .iter()
                        .map(|group| (column, dtype.clone(), Some(group))),
                ),
            }
        }
        let summary = |(column, _, group): &(&Series, String, Option<&(Option<String>, IdxCa)>)| {
            match group {
                Some((_, rows)) => summarise(&column.take(rows)?),
                None => summarise(column),
            }
        };
        let summaries = jobs.par_iter().map(summary).collect::<Result<Vec<_>>>()?;

        let text = |name: &str, cells: Vec<Option<&str>>| Series::new(name.into(), cells);
        let whole = |name: &str, cells: Vec<i64>| Series::new(name.into(), cells);
        let mut columns = vec![text(
            "column",
            jobs.iter().map(|job| Some(job.0.name().as_str())).collect(),
        )];
        if by.is_some() {
            columns.push(text(
                "group",
                jobs.iter().map(|job| job.2?.0.as_deref()).collect(),
            ));
            columns.push(whole(
                "rows",
                jobs.iter()
                    .map(|job| job.2.map_or(0, |group| group.1.len() as i64))
                    .collect(),
            ));
        }
        columns.push(text(
            "type",
            jobs.iter().map(|job| Some(job.1.as_str())).collect(),
        ));
        columns.push(whole(
            "missing",
            summaries
                .iter()
                .map(|summary| summary.missing as i64)
                .collect(),
        ));
        for (place, name) in STATISTICS.into_iter().enumerate() {
            columns.push(numbers::to_series(
                name,
                summaries
                    .iter()
                    .map(|summary| summary.statistics[place])
                    .collect(),
            ));
        }
        if summaries.iter().any(|summary| !summary.values.is_empty()) {
            columns.push(text(
                "values",
                summaries
                    .iter()
                    .map(|summary| Some(summary.values.as_str()))
                    .collect(),
            ));
        }
        let grouped = by.map_or_else(String::new, |by| format!(", by {}", by.name()));
        Ok(Self::from_columns(columns)?.named(&format!(
            "The columns of {} ({}){grouped}",
            self.name(),
            counted(self.rows(), "row")
        )))
    }
}
