//! A paper's first table: each column's summary in each group, side by side.

use super::coded::Coded;
use super::count::{Levels, with_distinct_names};
use super::describe::date_range;
use super::kind::{Kind, kind_of};
use super::statistics::Sample;
use super::{Frame, numbers};
use crate::base::words::{count, counted, significant};
use crate::base::{Result, limits};
use crate::syntax::Expr;
use polars::prelude::*;
use rayon::prelude::*;

/// Whole numbers with at most this many values are usually codes, as 0 and 1 or a grade are, so
/// they are counted and not averaged.
const MAX_CODES: usize = 5;
/// A column with more levels has its rarest ones pooled, so that the table stays short.
const MAX_LEVELS: usize = 12;
/// Numbers are rounded where the column's standard deviation has this many significant digits.
const DIGITS: i32 = 3;
/// Beyond this many decimals, a number is easier to read with an exponent.
const MAX_DECIMALS: i32 = 6;

/// A line of the table: what it shows, and a cell for all the rows and then for each group.
struct Line {
    label: String,
    cells: Vec<String>,
}

impl Line {
    fn new(label: &str, cells: impl IntoIterator<Item = String>) -> Self {
        Self {
            label: label.to_owned(),
            cells: cells.into_iter().collect(),
        }
    }
}

fn are_codes(values: &[f64]) -> bool {
    let mut seen = Vec::new();
    values.iter().filter(|value| !value.is_nan()).all(|&value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        value.fract() == 0.0 && seen.len() <= MAX_CODES
    })
}

/// A number with as many decimals as a column of this standard deviation deserves.
fn rounded(value: f64, sd: f64) -> String {
    let decimals = (DIGITS - 1).saturating_sub(sd.log10().floor() as i32);
    if value.is_nan() {
        "–".to_owned()
    } else if sd.is_normal() && decimals <= MAX_DECIMALS && value.abs() < 1e15 {
        let decimals = decimals.max(0);
        let unit = 10f64.powi(decimals);
        // Halves round away from zero, as readers expect, and adding zero turns −0 into 0.
        format!(
            "{:.*}",
            decimals as usize,
            (value * unit).round() / unit + 0.0
        )
    } else {
        significant(value, DIGITS as usize + 1)
    }
}

fn of_numbers(values: Vec<f64>, members: &[Vec<IdxSize>]) -> Vec<Line> {
    let sample =
        |rows: &Vec<IdxSize>| Sample::of(rows.iter().map(|&row| values[row as usize]).collect());
    let mut samples: Vec<Sample> = members.iter().map(sample).collect();
    samples.insert(0, Sample::of(values));
    let sd = samples[0].sd();
    let shown = |value: f64| rounded(value, sd);
    let moments = |sample: &Sample| format!("{} ({})", shown(sample.mean()), shown(sample.sd()));
    let quartiles = |sample: &mut Sample| {
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| shown(sample.quantile(share)));
        format!("{median} [{low}, {high}]")
    };
    vec![
        Line::new("mean (sd)", samples.iter().map(moments)),
        Line::new("median [Q1, Q3]", samples.iter_mut().map(quartiles)),
    ]
}

fn of_levels(column: &Series, members: &[Vec<IdxSize>]) -> Result<Vec<Line>> {
    let coded = Coded::of(column)?;
    let totals = coded.counts();
    let mut shown: Vec<usize> = (0..totals.len()).collect();
    if shown.len() > MAX_LEVELS {
        shown.sort_by_key(|&level| std::cmp::Reverse(totals[level]));
        shown.truncate(MAX_LEVELS - 1);
    }
    let mut labels: Vec<String> = shown
        .iter()
        .map(|&level| coded.levels[level].clone())
        .collect();
    if shown.len() < totals.len() {
        labels.push(format!(
            "({})",
            counted(totals.len() - shown.len(), "other")
        ));
    }
    let mut line_of = vec![shown.len(); totals.len()];
    for (line, &level) in shown.iter().enumerate() {
        line_of[level] = line;
    }
    // The first list of counts is for all the rows.
    let mut counts = vec![vec![0; labels.len()]; 1 + members.len()];
    for (group, rows) in (1..).zip(members) {
        for &row in rows {
            if let Some(&line) = line_of.get(coded.codes[row as usize] as usize) {
                counts[0][line] += 1;
                counts[group][line] += 1;
            }
        }
    }
    let cell = |counts: &[usize], line: usize| match counts.iter().sum::<usize>() {
        0 => "0".to_owned(),
        known => {
            let percent = 100.0 * counts[line] as f64 / known as f64;
            format!("{} ({percent:.1}%)", count(counts[line]))
        }
    };
    let lines = labels.iter().enumerate();
    Ok(lines
        .map(|(line, label)| Line::new(label, counts.iter().map(|counts| cell(counts, line))))
        .collect())
}

/// The lines of one column. `members` lists each group's rows.
fn lines_of(column: &Series, members: &[Vec<IdxSize>]) -> Result<Vec<Line>> {
    let line_of_parts = |label: &str, cell: fn(&Series) -> Result<String>| -> Result<Line> {
        let mut cells = vec![cell(column)?];
        for rows in members {
            cells.push(cell(&column.take_slice(rows)?)?);
        }
        Ok(Line::new(label, cells))
    };
    let mut lines = match kind_of(column.dtype()) {
        Kind::Number => match numbers::to_vec(column)? {
            values if are_codes(&values) => of_levels(column, members)?,
            values => of_numbers(values, members),
        },
        Kind::Flag | Kind::Text => of_levels(column, members)?,
        Kind::Date => vec![line_of_parts("range", date_range)?],
        Kind::Other => Vec::new(),
    };
    if column.null_count() > 0 || lines.is_empty() {
        lines.push(line_of_parts("(missing)", |part| {
            Ok(count(part.null_count()))
        })?);
    }
    Ok(lines)
}

impl Frame {
    /// A paper's first table, as text, with a column for all the rows and one for each level of
    /// `column`. It gives the groups' sizes, the mean, standard deviation and quartiles of numbers,
    /// and the count and share of each level of categories.
    pub fn describe_by(&self, column: &str) -> Result<Self> {
        let by = self.compute(&Expr::name(column))?;
        let groups = Levels::of(&by)?;
        let remedy = "describe by a column with fewer values";
        limits::at_most(groups.len(), limits::CLASSES, "groups", remedy)?;
        let mut members = vec![Vec::new(); groups.len()];
        for (row, group) in (0..).zip(groups.places()) {
            members[group].push(row);
        }

        let sizes = std::iter::once(self.rows()).chain(members.iter().map(Vec::len));
        let mut lines = vec![Line::new("rows", sizes.map(count))];
        let mut names = vec![""];
        let described = (self.table().columns().par_iter())
            .filter(|column| column.name() != by.name())
            .map(|column| {
                Ok((
                    column.name(),
                    lines_of(column.as_materialized_series(), &members)?,
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        for (name, own) in described {
            names.extend(own.iter().map(|_| name.as_str()));
            lines.extend(own);
        }

        let labels: Vec<&str> = lines.iter().map(|line| line.label.as_str()).collect();
        let mut columns = vec![
            Series::new("column".into(), names),
            Series::new("summary".into(), labels),
        ];
        let headings = groups.names().map(|level| match level {
            Some(level) => format!("{}={level}", by.name()),
            None => format!("{} missing", by.name()),
        });
        for (place, heading) in ["all".to_owned()].into_iter().chain(headings).enumerate() {
            let cells: Vec<&str> = lines.iter().map(|line| &*line.cells[place]).collect();
            columns.push(Series::new(heading.into(), cells));
        }
        let title = format!("The columns of {}, by {}", self.name(), by.name());
        let shows = |ending: &str| lines.iter().any(|line| line.cells[0].ends_with(ending));
        let notes = [
            (
                "%)",
                "A percentage is of the group's rows that have a value.",
            ),
            (
                "]",
                "The middle half of the values lies between the quartiles Q1 and Q3.",
            ),
        ];
        let notes = notes.iter().filter(|(ending, _)| shows(ending));
        Ok(with_distinct_names(columns)?
            .named(&title)
            .with_notes(notes.map(|&(_, note)| note.to_owned()).collect()))
    }
}
