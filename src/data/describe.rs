//! Summaries of a frame's columns.

use super::coded::Coded;
use super::kind::{Kind, kind_of};
use super::statistics::Sample;
use super::{Frame, numbers, ordered};
use crate::base::Result;
use crate::base::words::{count, counted, listed};
use polars::prelude::*;
use rayon::prelude::*;

const STATISTICS: [&str; 5] = ["mean", "sd", "min", "median", "max"];

struct Summary {
    missing: usize,
    statistics: [f64; 5],
    values: String,
}

fn of_numbers(values: Vec<f64>) -> Summary {
    let rows = values.len();
    let mut sample = Sample::of(values);
    Summary {
        missing: rows - sample.len(),
        statistics: [
            sample.mean(),
            sample.sd(),
            sample.min(),
            sample.quantile(0.5),
            sample.max(),
        ],
        values: String::new(),
    }
}

/// The first and the last of some dates, or nothing if all are missing.
pub(super) fn date_range(column: &Series) -> Result<String> {
    if column.null_count() == column.len() {
        return Ok(String::new());
    }
    Ok(format!(
        "{} to {}",
        column.min_reduce()?.value(),
        column.max_reduce()?.value()
    ))
}

fn summarise(column: &Series) -> Result<Summary> {
    let values = match kind_of(column.dtype()) {
        Kind::Number => return Ok(of_numbers(numbers::to_vec(column)?)),
        Kind::Date => date_range(column)?,
        Kind::Other => String::new(),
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
        let summaries = (self.table().columns().par_iter())
            .map(|column| summarise(column.as_materialized_series()))
            .collect::<Result<Vec<_>>>()?;
        let missing = summaries.iter().map(|summary| summary.missing as i64);
        let mut columns = vec![
            Series::new("column".into(), self.columns()),
            Series::new("type".into(), self.types()),
            Series::new("missing".into(), missing.collect::<Vec<_>>()),
        ];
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
            let values = summaries.iter().map(|summary| summary.values.as_str());
            columns.push(Series::new("values".into(), values.collect::<Vec<_>>()));
        }
        Ok(Self::from_columns(columns)?.named(&format!(
            "The columns of {} ({})",
            self.name(),
            counted(self.rows(), "row")
        )))
    }
}
