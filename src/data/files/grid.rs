//! Gathers a table's rows into columns of text, and gives the columns their names.

use super::cells::{Decimal, number};
use super::{Load, Loaded};
use crate::base::words::{count, counted, listed};
use crate::base::{Result, bail};
use polars::prelude::*;

/// A total may be off by this share, since the cells above it are often rounded.
const TOTAL_TOLERANCE: f64 = 1e-3;

/// Says where in the file a row's `start` is, as `line 8`.
pub(super) type Place<'a> = &'a dyn Fn(usize) -> String;

pub(super) struct Grid<'a> {
    columns: Vec<StringChunkedBuilder>,
    place: Place<'a>,
    /// Each row that has too few fields: its number and its start.
    short: Vec<(usize, usize)>,
    /// How many of the last rows are lone remarks.
    remarks: usize,
    rows: usize,
}

impl<'a> Grid<'a> {
    pub fn new(width: usize, place: Place<'a>) -> Self {
        Self {
            columns: (0..width)
                .map(|_| StringChunkedBuilder::new("".into(), 0))
                .collect(),
            place,
            short: Vec::new(),
            remarks: 0,
            rows: 0,
        }
    }

    /// Adds a row, unless it is empty.
    pub fn push<'c>(
        &mut self,
        start: usize,
        after_gap: bool,
        cells: impl Iterator<Item = &'c str> + Clone,
    ) -> Result<()> {
        let width = self.columns.len();
        let fields = cells.clone().count();
        if cells.clone().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        if cells
            .clone()
            .skip(width)
            .any(|cell| !cell.trim().is_empty())
        {
            bail!(
                "{} has {} where the table has {width}; quote any text that holds the separator, \
                 or give `sep=` or `skip=`",
                (self.place)(start),
                counted(fields, "field")
            );
        }
        super::footprint::grow_grid(self.rows, width)?;
        if fields < width {
            self.short.push((self.rows, start));
        }
        // A spreadsheet pads a remark to the table's width, so there it takes a gap to tell one
        // from a row of data.
        let stands_apart = fields == 1 || after_gap || self.remarks > 0;
        let is_lone =
            || width > 2 && cells.clone().filter(|cell| !cell.trim().is_empty()).count() == 1;
        let is_fence = fields < width
            && cells
                .clone()
                .next()
                .is_some_and(|cell| cell.starts_with("```"));
        self.remarks = if stands_apart && is_lone() || is_fence {
            self.remarks + 1
        } else {
            0
        };
        for (column, cell) in self
            .columns
            .iter_mut()
            .zip(cells.chain(std::iter::repeat("")))
        {
            column.append_value(cell);
        }
        self.rows += 1;
        Ok(())
    }

    /// The columns, without the remarks and totals below the table.
    pub fn finish(mut self, options: &Load, loaded: &mut Loaded) {
        let columns: Vec<StringChunked> = self
            .columns
            .into_iter()
            .map(StringChunkedBuilder::finish)
            .collect();
        let tidies = options.extras != Some(true);
        let mut rows = self.rows - if tidies { self.remarks } else { 0 };
        self.short.retain(|&(row, _)| row < rows);
        rows -= usize::from(tidies && rows > 2 && is_total(&columns, rows - 1));
        loaded.decisions.extend((rows < self.rows).then(|| {
            format!(
                "{} of totals or remarks below the table skipped (`extras=true` keeps them)",
                counted(self.rows - rows, "row")
            )
        }));
        if let Some(&(_, start)) = self.short.first() {
            let place = (self.place)(start);
            let others = self.short.len() - 1;
            let more = if others > 0 {
                format!(", as do {} more", count(others))
            } else {
                String::new()
            };
            loaded.notes.push(format!(
                "Too few fields: {place} ends early{more}. The cells that are lacking count as \
                 missing."
            ));
        }
        loaded.columns = columns
            .into_iter()
            .map(|column| column.slice(0, rows).into_series())
            .collect();
    }
}

/// Whether a row is labelled as a total and does hold the sum of some column.
fn is_total(columns: &[StringChunked], last: usize) -> bool {
    let labelled = |column: &StringChunked| column.get(last).is_some_and(mentions_total);
    let sums_up = |column: &StringChunked| {
        [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| {
            let value = |cell: Option<&str>| number(cell?.trim(), decimal);
            let sum: f64 = column.iter().take(last).filter_map(value).sum();
            value(column.get(last)).is_some_and(|total| {
                total != 0.0 && (total - sum).abs() <= TOTAL_TOLERANCE * total.abs()
            })
        })
    };
    columns.iter().any(labelled) && columns.iter().any(sums_up)
}

pub(super) fn mentions_total(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| {
        ["total", "totals", "sum", "summe", "gesamt"]
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
    })
}

/// Names the columns, dropping those that have neither a name nor a value, and marks a row index.
/// `has_index` says whether the first column is one, if that is known. Returns the place that each
/// remaining column had.
pub(super) fn name_columns(
    loaded: &mut Loaded,
    names: &[String],
    has_index: Option<bool>,
) -> Vec<usize> {
    let is_empty = |column: &Series| {
        column.null_count() == column.len()
            || column
                .str()
                .is_ok_and(|text| text.iter().flatten().all(|cell| cell.trim().is_empty()))
    };
    let named = std::mem::take(&mut loaded.columns)
        .into_iter()
        .zip(names)
        .enumerate()
        .filter(|(_, (column, name))| !name.is_empty() || !is_empty(column));
    let mut taken: PlHashSet<String> = PlHashSet::default();
    let mut renamed = Vec::new();
    let given: PlHashSet<&str> = names.iter().map(String::as_str).collect();
    let mut places = Vec::new();
    for (place, (column, name)) in named {
        places.push(place);
        // Row names never repeat, so an unnamed first column that does is data.
        let unnamed =
            place == 0 && matches!(name.as_str(), "" | "Unnamed: 0" | "row.names" | "rownames");
        let is_index = loaded.columns.is_empty()
            && has_index.unwrap_or_else(|| {
                unnamed
                    && column
                        .n_unique()
                        .is_ok_and(|distinct| 4 * distinct > column.len())
            });
        let stem = match name.as_str() {
            "" if is_index => "index".to_owned(),
            "" => format!("V{}", place + 1),
            _ => name.clone(),
        };
        let is_free = |candidate: &String| {
            !taken.contains(candidate) && (candidate == name || !given.contains(candidate.as_str()))
        };
        let unique = std::iter::once(stem.clone())
            .chain((taken.len().min(1) + 1..).map(|copy| format!("{stem}_{copy}")))
            .find(is_free)
            .unwrap_or(stem);
        renamed.extend((unique != *name && !is_index).then(|| unique.clone()));
        loaded.row_index = loaded.row_index.take().or(is_index.then(|| unique.clone()));
        loaded
            .columns
            .push(column.with_name(unique.as_str().into()));
        taken.insert(unique);
    }
    loaded.decisions.extend(
        (!renamed.is_empty())
            .then(|| format!("empty or repeated names became {}", listed(renamed, 4))),
    );
    places
}
