//! Counts the rows at each value of a column, or of two.

use super::coded::Coded;
use super::{Frame, numbers};
use crate::base::words::counted;
use crate::base::{Result, limits};
use crate::syntax::Expr;
use polars::prelude::*;

/// A column's levels, with missing as one more, the last, if any value is.
pub(super) struct Levels {
    coded: Coded,
    has_missing: bool,
}

impl Levels {
    pub fn of(column: &Series) -> Result<Self> {
        Ok(Self {
            coded: Coded::of(column)?,
            has_missing: column.null_count() > 0,
        })
    }

    pub fn len(&self) -> usize {
        self.coded.levels.len() + usize::from(self.has_missing)
    }

    /// Each level's name, and `None` for the missing one.
    pub fn names(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.len()).map(|place| self.coded.levels.get(place).map(String::as_str))
    }

    /// The place of each row's level.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let known = self.coded.levels.len();
        (self.coded.codes.iter()).map(move |&code| known.min(code as usize))
    }

    pub fn counts(&self) -> Vec<i64> {
        let mut counts = vec![0; self.len()];
        self.places().for_each(|place| counts[place] += 1);
        counts
    }

    /// One cell of `column` for each level, so that the levels keep their type.
    fn cells(&self, column: &Series) -> Result<Series> {
        let mut rows = vec![0; self.len()];
        for (row, place) in (0..).zip(self.places()) {
            rows[place] = row;
        }
        Ok(column.take_slice(&rows)?)
    }
}

/// A frame of these columns, in which a name that is already taken gains underscores. Users' own
/// names and levels become column names here, so any name can turn up twice.
pub(super) fn with_distinct_names(columns: Vec<Series>) -> Result<Frame> {
    let mut taken = PlHashSet::default();
    Frame::from_columns(columns.into_iter().map(|column| {
        let mut name = column.name().to_string();
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        column.with_name(name.into())
    }))
}

impl Frame {
    /// A row for each value of a column, with its number of `rows` and their `share`. Missing
    /// values are counted last.
    pub fn count(&self, column: &str) -> Result<Self> {
        self.count_by(&Expr::name(column))
    }

    /// A cross table, with a row for each value of `down`. Each value of `across` has a count,
    /// `n_VALUE`, and a share of that row's total, `share_VALUE`.
    pub fn count_across(&self, down: &str, across: &str) -> Result<Self> {
        self.count_across_by(&Expr::name(down), &Expr::name(across))
    }

    pub(crate) fn count_by(&self, expr: &Expr) -> Result<Self> {
        let column = self.compute_or_named(expr)?;
        let levels = Levels::of(&column)?;
        let counts = levels.counts();
        let shares = counts.iter().map(|&rows| rows as f64 / self.rows() as f64);
        let table = with_distinct_names(vec![
            levels.cells(&column)?,
            Series::new("rows".into(), &counts),
            numbers::to_series("share", shares.collect()),
        ])?;
        Ok(table.named(&self.count_title(column.name())))
    }

    pub(crate) fn count_across_by(&self, down: &Expr, across: &Expr) -> Result<Self> {
        let down = self.compute_or_named(down)?;
        let across = self.compute_or_named(across)?;
        let lines = Levels::of(&down)?;
        let levels = Levels::of(&across)?;
        let remedy = "count columns with fewer values, or a condition such as `x > 10`";
        limits::at_most(lines.len(), limits::LEVELS, "values to count", remedy)?;
        limits::at_most(levels.len(), limits::CLASSES, "values to count", remedy)?;
        let mut counts = vec![vec![0_i64; lines.len()]; levels.len()];
        for (line, level) in lines.places().zip(levels.places()) {
            counts[level][line] += 1;
        }
        let totals = lines.counts();
        let mut columns = vec![lines.cells(&down)?, Series::new("rows".into(), &totals)];
        let mut shares = Vec::new();
        for (level, counts) in levels.names().zip(counts) {
            let level = level.unwrap_or("missing");
            let of_total = counts.iter().zip(&totals);
            shares.push(numbers::to_series(
                &format!("share_{level}"),
                of_total.map(|(&n, &rows)| n as f64 / rows as f64).collect(),
            ));
            columns.push(Series::new(format!("n_{level}").into(), counts));
        }
        columns.extend(shares);
        let title = self.count_title(&format!("{} and {}", down.name(), across.name()));
        let note = format!(
            "The n_ columns divide each line's rows by {}, and the shares add up to 1 along a line.",
            across.name()
        );
        Ok(with_distinct_names(columns)?
            .named(&title)
            .with_notes(vec![note]))
    }

    fn count_title(&self, by: &str) -> String {
        format!(
            "The {} of {}, by {by}",
            counted(self.rows(), "row"),
            self.name()
        )
    }
}
