//! Finds the table among a file's first rows: where it starts, how wide it is, and whether it has
//! names.

use super::Load;
use super::cells::{is_gap, is_typed, tidy, unguarded};
use crate::base::words::{counted, listed};
use polars::prelude::PlHashSet;

/// The rows that are enough to tell whether a column holds values or words.
const TYPED_SAMPLE_ROWS: usize = 40;
/// Titles and the like are looked for in this many rows.
const MAX_PREAMBLE: usize = 50;

pub(super) const UNITS_SKIPPED: &str =
    "the row under the header skipped as units (`extras=true` keeps it)";

/// A row that is not empty.
pub(super) struct Row {
    /// Its place in the file: a byte of text, or a sheet's row.
    pub start: usize,
    pub after_gap: bool,
    pub cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// One past the last cell that holds anything.
    fn reach(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.trim().is_empty())
            .map_or(0, |last| last + 1)
    }

    fn names(&self) -> Vec<String> {
        let name =
            |cell: &String| unguarded(cell).map_or_else(|| tidy(cell).into_owned(), str::to_owned);
        self.cells.iter().map(name).collect()
    }

    fn distinct(&self) -> usize {
        self.cells
            .iter()
            .map(|cell| cell.trim())
            .filter(|cell| !cell.is_empty())
            .collect::<PlHashSet<_>>()
            .len()
    }

    fn filled(&self) -> usize {
        self.cells
            .iter()
            .filter(|cell| !cell.trim().is_empty())
            .count()
    }
}

pub(super) struct Layout {
    /// The first row of data, as a number of rows of the sample.
    pub first: usize,
    /// A name for each column; an empty one where the file has none.
    pub names: Vec<String>,
    /// The row of names, counted in the same way.
    pub header: Option<usize>,
    /// Whether the first column is a row index, if the options or the header settle that.
    pub has_index: Option<bool>,
    pub decisions: Vec<String>,
}

/// What SurveyMonkey writes under a question that has only one column.
const PLAIN_ANSWERS: [&str; 2] = ["Response", "Open-Ended Response"];

/// Names from a header of two rows. A name in the upper row also covers the empty cells to its
/// right.
pub(super) fn joined_names(upper: &Row, lower: &Row) -> Vec<String> {
    let mut group = "";
    let name = |column: usize| {
        let own = upper.cell(column);
        let part = lower.cell(column);
        if !own.is_empty() {
            group = own;
        }
        if part.is_empty() || part == own || PLAIN_ANSWERS.contains(&part) {
            tidy(own).into_owned()
        } else {
            tidy(&format!("{group} {part}")).into_owned()
        }
    };
    (0..upper.cells.len().max(lower.cells.len()))
        .map(name)
        .collect()
}

/// The rows, with what most of them are like.
struct Sample<'a> {
    rows: &'a [Row],
    /// The usual number of fields.
    width: usize,
    /// The columns that hold numbers, dates or truth values.
    typed: Vec<usize>,
    /// The usual number of cells that hold anything.
    filled: usize,
}

impl<'a> Sample<'a> {
    fn of(rows: &'a [Row]) -> Self {
        let body = &rows[(rows.len() / 2).min(MAX_PREAMBLE)..];
        let median = |of: fn(&Row) -> usize| {
            let mut values: Vec<usize> = body.iter().map(of).collect();
            values.sort_unstable();
            values[(values.len() - usize::from(values.len() > 2)) / 2]
        };
        let width = median(|row| row.cells.len());
        let is_typed_column = |&column: &usize| {
            let cells: Vec<&str> = body
                .iter()
                .take(TYPED_SAMPLE_ROWS)
                .map(|row| row.cell(column))
                .filter(|cell| !is_gap(cell))
                .collect();
            3 * cells.iter().filter(|cell| is_typed(cell)).count() > 2 * cells.len()
        };
        Self {
            rows,
            width,
            typed: (0..width).filter(is_typed_column).collect(),
            filled: median(Row::filled),
        }
    }

    /// Whether a row could be the table's first, and is no title, comment or code fence.
    fn spans_table(&self, row: &Row) -> bool {
        let remark = row.cell(0).starts_with('#')
            && (row.cell(0).starts_with("# ") && row.filled() != self.width
                || self.width == 1 && row.cell(0).len() > 1)
            || row.cell(0).starts_with("```");
        let has_data =
            !self.typed.is_empty() && self.typed.iter().any(|&column| is_typed(row.cell(column)));
        let full_enough = 2 * row.filled() > self.filled
            || row.filled() >= 2 && row.reach() >= self.width
            || has_data && row.cells.len() >= self.width;
        let is_index_pair = self.width == 2
            && (row.cell(0).is_empty() || row.cells.len() == 1 && self.counts_rows());
        !remark
            && row.cells.len() + 1 >= self.width.min(self.filled)
            && (full_enough || is_index_pair)
    }

    /// Whether the first column ends in consecutive numbers.
    fn counts_rows(&self) -> bool {
        let numbers: Option<Vec<i64>> = self
            .rows
            .iter()
            .rev()
            .take(3)
            .map(|row| row.cell(0).parse().ok())
            .collect();
        numbers.is_some_and(|numbers| numbers.windows(2).all(|pair| pair[0] == pair[1] + 1))
            && self.rows[1..]
                .iter()
                .all(|row| row.cells.len() == 2 && !row.after_gap && is_typed(row.cell(0)))
    }

    /// How many of the typed columns hold words in this row.
    fn words(&self, row: &Row) -> usize {
        let shift = usize::from(row.cells.len() + 1 == self.width);
        let cells = self
            .typed
            .iter()
            .filter_map(|column| Some(row.cell(column.checked_sub(shift)?)));
        cells
            .filter(|cell| !is_gap(cell) && !is_typed(cell))
            .count()
    }

    /// Whether a row has words, and no values, where the others have numbers.
    fn is_wordy(&self, row: &Row) -> bool {
        self.words(row) > 0
            && (row.cells.len() < self.width
                || self.typed.iter().all(|&column| !is_typed(row.cell(column))))
    }

    /// The first row that spans the table, unless a better header follows a gap or a row of group
    /// names.
    fn top(&self) -> usize {
        let first = self
            .rows
            .iter()
            .take(MAX_PREAMBLE)
            .position(|row| self.spans_table(row))
            .unwrap_or(0);
        let better = |top: usize, next: usize| {
            let old = &self.rows[top];
            let new = &self.rows[next];
            let fuller = new.distinct() > old.distinct() && new.distinct() + 1 >= self.filled;
            self.spans_table(new)
                && self.is_wordy(new)
                && (new.after_gap && new.distinct() >= old.distinct()
                    || fuller && (next == top + 1 || self.words(new) > 1))
        };
        (first + 1..(self.rows.len() - 1).min(first + 12)).fold(first, |top, next| {
            if better(top, next) { next } else { top }
        })
    }

    /// Whether rows with one field more than the header start with a label, such as a class. They
    /// might instead hold an unquoted separator, in a text or as a decimal comma.
    fn starts_with_labels(&self, below: &[Row]) -> bool {
        let is_whole = |column: usize| {
            below
                .iter()
                .all(|row| row.cell(column).parse::<i64>().is_ok())
        };
        let has_points = self
            .typed
            .iter()
            .any(|&column| below.iter().any(|row| row.cell(column).contains('.')));
        let may_be_cut =
            !has_points && (2..self.width).any(|column| is_whole(column - 1) && is_whole(column));
        self.typed.first() == Some(&1)
            && self.typed.last() == Some(&(self.width - 1))
            && below.iter().all(|row| row.cells.len() == self.width)
            && !may_be_cut
    }

    /// A first row that looks like the rows below it is data.
    fn is_header(&self, top: usize) -> bool {
        let row = &self.rows[top];
        let below = &self.rows[top + 1..];
        if below.is_empty() {
            return !row.cells.iter().any(|cell| is_typed(cell.trim()));
        }
        let recurs = |&column: &usize| {
            !row.cell(column).is_empty()
                && below
                    .iter()
                    .any(|other| other.cell(column) == row.cell(column))
        };
        let text: Vec<usize> = (0..row.reach())
            .filter(|column| self.typed.binary_search(column).is_err())
            .collect();
        if self.typed.is_empty() {
            return 2 * text.iter().filter(|column| recurs(column)).count() <= text.len();
        }
        // Names can be numbers too: pandas' 0, 1, 2, or years and doses that rise.
        let numbers: Vec<i64> = self
            .typed
            .iter()
            .filter_map(|&column| row.cell(column).parse().ok())
            .collect();
        let all_whole = numbers.len() + usize::from(row.cell(0).is_empty()) >= self.typed.len();
        let counts_from_zero = row
            .cells
            .iter()
            .filter(|cell| !cell.is_empty())
            .map(|cell| cell.trim().parse().ok())
            .eq((0..row.filled()).map(Some))
            && row.filled() >= 3;
        let rise_evenly = numbers.len() >= 2
            && numbers
                .windows(2)
                .all(|pair| pair[1] > pair[0] && pair[1] - pair[0] == numbers[1] - numbers[0]);
        let unlike_below = !self.typed.iter().any(recurs)
            && !text.iter().any(recurs)
            && (numbers.len() >= 3
                || numbers
                    .first()
                    .is_some_and(|year| (1900..2100).contains(year)));
        let over_blanks = self.typed.iter().all(|&column| row.cell(column).is_empty())
            && !text.iter().any(recurs);
        self.words(row) > 0
            || row.cells.len() + 1 == self.width
            || counts_from_zero
            || all_whole && rise_evenly && unlike_below
            || over_blanks
    }
}

impl Layout {
    /// The layout of a survey's export, if this is one. Qualtrics writes names, questions and then
    /// import codes. SurveyMonkey writes questions, and under them their parts.
    fn of_survey(rows: &[Row], options: &Load) -> Option<Self> {
        if options.extras == Some(true) || options.header == Some(false) {
            return None;
        }
        let upper = rows.first()?;
        let lower = rows.get(1)?;
        let has_codes = |row: &Row| row.cell(0).starts_with("{\"ImportId\"");
        let has_parts = lower.cell(0).is_empty()
            && (upper.cell(0) == "Respondent ID"
                || lower.cells.iter().any(|cell| cell == PLAIN_ANSWERS[1]));
        let (first, names, decision) = match rows.iter().skip(1).take(2).position(has_codes) {
            Some(questions) => {
                let skipped = counted(questions + 1, "row");
                let decision =
                    format!("{skipped} of survey headings skipped (`extras=true` keeps them)");
                (questions + 2, upper.names(), decision)
            }
            None if has_parts => (
                2,
                joined_names(upper, lower),
                "names from the survey's two header rows".to_owned(),
            ),
            None => return None,
        };
        Some(Self {
            first,
            names,
            header: Some(0),
            has_index: options.index,
            decisions: vec![decision],
        })
    }

    /// `rows` is not empty.
    pub fn of(rows: &[Row], options: &Load) -> Self {
        if let Some(survey) = Self::of_survey(rows, options) {
            return survey;
        }
        let sample = Sample::of(rows);
        let top = if options.skip.is_some() {
            0
        } else {
            sample.top()
        };
        let mut decisions = Vec::from_iter(
            (top > 0).then(|| format!("{} above the table skipped", counted(top, "row"))),
        );
        let header = &rows[top];
        let below = &rows[top + 1..];
        if !options.header.unwrap_or_else(|| sample.is_header(top)) {
            decisions.push(match options.names {
                Some(_) => "no header".into(),
                None => "no header, so the columns are V1, V2 and so on".into(),
            });
            let names = (1..=sample.width.max(header.cells.len())).map(|number| {
                if below
                    .iter()
                    .chain([header])
                    .any(|row| row.reach() >= number)
                {
                    format!("V{number}")
                } else {
                    String::new()
                }
            });
            return Self {
                first: top,
                names: names.collect(),
                header: None,
                has_index: options.index,
                decisions,
            };
        }
        let mut names = header.names();
        if options.names.is_some() {
            decisions.push(format!(
                "`names=` replaces the header {} (`header=false` keeps that row as data)",
                listed(&names, 3)
            ));
        }
        // A separator at the end of the header alone makes no column.
        let reach = below
            .iter()
            .chain([header])
            .map(Row::reach)
            .max()
            .unwrap_or_default();
        names.truncate(reach.max(sample.width));
        let mut has_index = options.index;
        if names.len() + 1 == sample.width && below.iter().any(|row| row.reach() == sample.width) {
            // R leaves out the name above its row names, which never repeat.
            let is_unique = below
                .iter()
                .map(|row| row.cell(0))
                .collect::<PlHashSet<_>>()
                .len()
                == below.len();
            if options.index.unwrap_or(is_unique) {
                names.insert(0, String::new());
                has_index = Some(true);
            } else if sample.starts_with_labels(below) {
                names.insert(0, "V1".to_owned());
                has_index = Some(false);
                decisions.push("the header is one name short, so the first column is V1".into());
            }
        }
        let is_unit = |row: &Row| {
            sample.is_wordy(row)
                && (sample.words(row) > 1
                    || row
                        .cells
                        .iter()
                        .any(|cell| cell.trim().starts_with(['(', '['])))
        };
        let skips_units = below.len() > 1 && options.extras != Some(true) && is_unit(&below[0]);
        if skips_units {
            decisions.push(UNITS_SKIPPED.to_owned());
        }
        Self {
            first: top + 1 + usize::from(skips_units),
            names,
            header: Some(top),
            has_index,
            decisions,
        }
    }
}
