//! Gives each column of text its type, from all of its rows. A column that could be read in two
//! ways follows the rest of the file, and if nothing settles it, stays text that cannot be used. A
//! number that a workbook or JSON stores as one keeps its value under every convention, and says
//! nothing of how the file's text is written.

use super::cells::{self, DateOrder, Decimal, MISSING};
use super::{Load, Loaded};
use crate::base::words::{count, listed, suggestion};
use crate::base::{Result, bail};
use crate::numeric::map_items;
use chrono::{NaiveDateTime, NaiveTime};
use polars::prelude::*;
use std::borrow::Cow;

/// A double holds every whole number up to 2⁵³, which is a little above this.
const MAX_EXACT_INTEGER: f64 = 9e15;
/// The first cells of a column, which are enough to show that it is mostly numbers.
const SAMPLE_CELLS: usize = 200;
/// With more cells than this, typing the columns pays for threads.
const MAX_SERIAL_CELLS: usize = 50_000;

/// The two kinds of convention, each with two sides: decimal points or commas, and days or months
/// first.
#[derive(Clone, Copy, PartialEq)]
enum Convention {
    Decimals,
    Dates,
}

/// What a workbook or JSON says of its cells' types.
pub(super) struct Stored {
    /// For each column, the number that each row stores. It may be empty if no row of a text column
    /// does.
    pub numbers: Vec<Vec<Option<f64>>>,
    /// Whether whole numbers in a column of text were made text on purpose, and so are codes.
    pub keeps_digits_as_text: bool,
}

/// One column's share of [`Stored`].
#[derive(Clone, Copy)]
struct StoredColumn<'a> {
    numbers: &'a [Option<f64>],
    keeps_digits_as_text: bool,
}

/// What was decided about a column, and should be said.
#[derive(Clone, Copy, PartialEq)]
enum Remark {
    NaInText,
    DotAmongNumbers,
    TextAsNumbers,
    CodesAsText,
}

enum Reading {
    /// Typed by the file.
    Stored(Series),
    /// The same by any convention.
    Plain(Series),
    /// What each side of a convention makes of the column. A side that cannot read it makes
    /// nothing.
    Depends {
        convention: Convention,
        sides: [Option<Series>; 2],
        text: StringChunked,
        example: String,
    },
}

/// The cells trimmed and with missing ones null, and whether any is marked as text.
fn cleaned(column: &StringChunked, options: &Load) -> (StringChunked, bool) {
    let is_missing = |cell: &str| {
        cell.is_empty()
            || options.na.as_ref().map_or_else(
                || MISSING.contains(&cell),
                |own| own.iter().any(|marker| marker == cell),
            )
    };
    let clean = |cell| match cells::unguarded(cell) {
        Some(text) => Some(Cow::Borrowed(text)),
        None => Some(cells::tidy(cell)).filter(|cell| !is_missing(cell)),
    };
    let is_clean = |cell| {
        clean(cell)
            .is_some_and(|clean| clean.len() == cell.len() && matches!(clean, Cow::Borrowed(_)))
    };
    let chunks: Vec<_> = column.downcast_iter().collect();
    if !map_items(&chunks, chunks.len() > 1, |chunk| {
        chunk.iter().flatten().all(is_clean)
    })
    .contains(&false)
    {
        return (column.clone(), false);
    }
    let mut builder = StringChunkedBuilder::new(column.name().clone(), column.len());
    for cell in column.iter() {
        builder.append_option(cell.and_then(clean));
    }
    (
        builder.finish(),
        column
            .iter()
            .flatten()
            .any(|cell| cells::unguarded(cell).is_some()),
    )
}

/// Every cell parsed, or nothing if one cannot be.
fn parse_all<T>(
    column: &StringChunked,
    parse: impl Fn(&str) -> Option<T>,
) -> Option<Vec<Option<T>>> {
    column
        .iter()
        .map(|cell| cell.map_or(Some(None), |cell| parse(cell).map(Some)))
        .collect()
}

/// The cells that the file does not store as numbers.
fn written<'a>(
    column: &'a StringChunked,
    stored: &'a [Option<f64>],
) -> impl Iterator<Item = &'a str> {
    column
        .iter()
        .enumerate()
        .filter(|(row, _)| !matches!(stored.get(*row), Some(Some(_))))
        .filter_map(|(_, cell)| cell)
}

fn numbers(column: &StringChunked, stored: &[Option<f64>], decimal: Decimal) -> Option<Series> {
    let value = |(row, cell): (usize, Option<&str>)| match cell {
        Some(cell) => stored
            .get(row)
            .copied()
            .flatten()
            .or_else(|| cells::number(cell, decimal))
            .map(Some),
        None => Some(None),
    };
    let values: Vec<Option<f64>> = column
        .iter()
        .enumerate()
        .map(value)
        .collect::<Option<_>>()?;
    let mark = if decimal == Decimal::Point { '.' } else { ',' };
    let whole = values
        .iter()
        .flatten()
        .all(|value| value.abs() < MAX_EXACT_INTEGER && value.fract() == 0.0)
        && !written(column, stored).any(|cell| cell.contains([mark, 'e', 'E']));
    Series::new(column.name().clone(), values)
        .cast(if whole {
            &DataType::Int64
        } else {
            &DataType::Float64
        })
        .ok()
}

fn moments(column: &StringChunked, order: DateOrder) -> Option<Series> {
    let values: Vec<Option<NaiveDateTime>> = parse_all(column, |cell| cells::moment(cell, order))?;
    let microseconds: Vec<Option<i64>> = values
        .iter()
        .map(|value| value.map(|value| value.and_utc().timestamp_micros()))
        .collect();
    let moments = Series::new(column.name().clone(), microseconds)
        .cast(&DataType::Datetime(TimeUnit::Microseconds, None))
        .ok()?;
    if values
        .iter()
        .flatten()
        .all(|value| value.time() == NaiveTime::MIN)
    {
        moments.cast(&DataType::Date).ok()
    } else {
        Some(moments)
    }
}

/// The column without its marks of a missing number, if it has any and starts as a typed column
/// does.
fn without_gaps(text: &StringChunked) -> Option<StringChunked> {
    let first = text.iter().flatten().find(|cell| !cells::is_gap(cell))?;
    if !cells::is_typed(first) || !text.iter().flatten().any(cells::is_gap) {
        return None;
    }
    let kept: StringChunked = text
        .iter()
        .map(|cell| cell.filter(|cell| !cells::is_gap(cell)))
        .collect();
    Some(kept.with_name(text.name().clone()))
}

fn is_number(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma]
        .into_iter()
        .any(|decimal| cells::number(cell, decimal).is_some())
}

fn read(
    column: &Series,
    stored: Option<StoredColumn>,
    options: &Load,
) -> (Reading, Option<Remark>) {
    let Ok(raw) = column.str() else {
        let reading = if stored.is_some() {
            Reading::Stored
        } else {
            Reading::Plain
        };
        return (reading(column.clone()), None);
    };
    let (text, marked) = cleaned(raw, options);
    if !marked
        && !options
            .text
            .iter()
            .any(|kept| kept == column.name().as_str())
        && text.null_count() < text.len()
    {
        let gapless = || {
            let values = without_gaps(&text)?;
            Some((read_values(&values, stored)?, values))
        };
        if let Some((reading, values)) = read_values(&text, stored)
            .map(|reading| (reading, text.clone()))
            .or_else(gapless)
        {
            let had_dots = values.null_count() > text.null_count()
                && text
                    .iter()
                    .flatten()
                    .any(|cell| cell == cells::MISSING_NUMBER);
            let first_written = stored.and_then(|stored| written(&values, stored.numbers).next());
            let had_text = first_written.is_some_and(is_number);
            let remark = had_dots
                .then_some(Remark::DotAmongNumbers)
                .or(had_text.then_some(Remark::TextAsNumbers));
            return (reading, remark);
        }
        if stored.is_some() && text.iter().flatten().all(is_number) {
            return (
                Reading::Plain(text.into_series()),
                Some(Remark::CodesAsText),
            );
        }
    }
    let lost_na = options.na.is_none()
        && (raw.null_count() + 1..text.len()).contains(&text.null_count())
        && raw.iter().flatten().any(|cell| cell.trim() == "NA");
    (
        Reading::Plain(text.into_series()),
        lost_na.then_some(Remark::NaInText),
    )
}

/// The column as numbers, truth values or dates, or nothing if it is text.
fn read_values(text: &StringChunked, stored: Option<StoredColumn>) -> Option<Reading> {
    let name = text.name().clone();
    let stored_numbers = stored.map_or(&[][..], |stored| stored.numbers);
    if let Some(stored) = stored {
        let cells = || written(text, stored.numbers);
        if cells().next().is_none() {
            // Whole numbers are read from their digits, since a double cannot hold all of them.
            let whole = parse_all(text, |cell| cell.parse::<i64>().ok())
                .map(|values| Series::new(name, values));
            return whole
                .or_else(|| numbers(text, stored.numbers, Decimal::Point))
                .map(Reading::Stored);
        }
        let are_codes = stored.keeps_digits_as_text
            && stored.numbers.iter().all(Option::is_none)
            && cells().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
        if are_codes || cells().any(cells::is_code) {
            return None;
        }
    }
    let plain = parse_all(text, |cell| cell.parse::<i64>().ok())
        .map(|values| Series::new(name.clone(), values));
    if let Some(plain) =
        plain.or_else(|| parse_all(text, cells::flag).map(|values| Series::new(name, values)))
    {
        return Some(Reading::Plain(plain));
    }
    let (convention, sides) = match [Decimal::Point, Decimal::Comma]
        .map(|decimal| numbers(text, stored_numbers, decimal))
    {
        [None, None] => (
            Convention::Dates,
            [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| moments(text, order)),
        ),
        sides => (Convention::Decimals, sides),
    };
    match sides {
        [None, None] => None,
        [Some(first), Some(second)]
            if first.dtype() == second.dtype() && first.equals_missing(&second) =>
        {
            Some(Reading::Plain(first))
        }
        sides => {
            let first_written =
                written(text, stored_numbers).find(|cell| cell.contains([',', '.', '/', '-']));
            let example = first_written.unwrap_or_default().to_owned();
            Some(Reading::Depends {
                convention,
                sides,
                text: text.clone(),
                example,
            })
        }
    }
}

/// The side that the user chose, or else the only one that some column needs.
fn settled(convention: Convention, readings: &[Reading], options: &Load) -> Option<usize> {
    let needs = |side: usize| {
        readings.iter().any(|reading| match reading {
            Reading::Depends {
                convention: own,
                sides,
                ..
            } => *own == convention && sides[1 - side].is_none(),
            Reading::Stored(_) => false,
            Reading::Plain(column) => {
                convention == Convention::Decimals && side == 0 && column.dtype().is_float()
            }
        })
    };
    let chosen = if convention == Convention::Decimals {
        options.decimal.map(|side| side as usize)
    } else {
        options.dates.map(|side| side as usize)
    };
    chosen.or_else(|| (needs(0) != needs(1)).then(|| usize::from(needs(1))))
}

/// A note on a column that is text only because of a few of its cells.
fn spoilt_numbers(column: &Series) -> Option<String> {
    let cells = || {
        column
            .str()
            .into_iter()
            .flat_map(|text| text.iter().enumerate())
            .filter_map(|(row, cell)| Some((row, cell?)))
    };
    let (numeric, seen) = cells()
        .take(SAMPLE_CELLS)
        .fold((0, 0), |(numeric, seen), (_, cell)| {
            (
                numeric + usize::from(cells::quantity(cell).is_some()),
                seen + 1,
            )
        });
    let (row, cell) = cells()
        .take_while(|_| 3 * numeric > 2 * seen)
        .find(|(_, cell)| !cells::is_typed(cell))?;
    Some(format!(
        "{} (\"{}\" in row {})",
        column.name(),
        crate::base::words::shortened(cell, 20),
        count(row + 1)
    ))
}

impl Remark {
    const ALL: [Self; 4] = [
        Self::NaInText,
        Self::DotAmongNumbers,
        Self::TextAsNumbers,
        Self::CodesAsText,
    ];

    fn phrase(self, columns: &str) -> String {
        match self {
            Self::NaInText => {
                format!("NA taken as missing in {columns} (`na=\"\"` keeps it as a label)")
            }
            Self::DotAmongNumbers => format!("a lone dot taken as missing in {columns}"),
            Self::CodesAsText => {
                format!("digits stored as text kept so in {columns} (`number(x)` converts them)")
            }
            Self::TextAsNumbers => format!("text read as numbers in {columns} (`text=` keeps it)"),
        }
    }
}

/// Types the text columns. With `trusts_points`, a lone `1.234` is a decimal unless the file shows
/// otherwise; it is not trusted where semicolons hint that commas may be the decimal marks.
pub(super) fn read_columns(loaded: &mut Loaded, options: &Load, trusts_points: bool) -> Result<()> {
    type_columns(loaded, options, trusts_points, None)
}

/// Types the text columns of a file that stores types of its own.
pub(super) fn read_stored_columns(
    loaded: &mut Loaded,
    options: &Load,
    stored: &Stored,
) -> Result<()> {
    type_columns(loaded, options, true, Some(stored))
}

fn type_columns(
    loaded: &mut Loaded,
    options: &Load,
    trusts_points: bool,
    stored: Option<&Stored>,
) -> Result<()> {
    loaded.take_names(options)?;
    let names = || loaded.columns.iter().map(|column| column.name().as_str());
    if let Some(name) = options
        .text
        .iter()
        .find(|name| names().all(|known| known != *name))
    {
        bail!(
            "`text=`: it has no column `{name}`; {}",
            suggestion(name, names())
        );
    }
    let large = loaded
        .columns
        .iter()
        .map(|column| column.len())
        .sum::<usize>()
        > MAX_SERIAL_CELLS;
    let places: Vec<usize> = (0..loaded.columns.len()).collect();
    let read_column = |&place: &usize| {
        let stored = stored.map(|stored| StoredColumn {
            numbers: &stored.numbers[place],
            keeps_digits_as_text: stored.keeps_digits_as_text,
        });
        read(&loaded.columns[place], stored, options)
    };
    let (readings, remarks): (Vec<_>, Vec<_>) =
        map_items(&places, large, read_column).into_iter().unzip();
    let settled = [Convention::Decimals, Convention::Dates]
        .map(|convention| settled(convention, &readings, options));
    let mut used = [[false; 2]; 2];
    let mut columns = Vec::new();
    for reading in readings {
        let (convention, mut sides, text, example) = match reading {
            Reading::Plain(column) | Reading::Stored(column) => {
                columns.push(column);
                continue;
            }
            Reading::Depends {
                convention,
                sides,
                text,
                example,
            } => (convention, sides, text, example),
        };
        let is_ordinary = trusts_points
            && convention == Convention::Decimals
            && text
                .iter()
                .flatten()
                .all(|cell| cell.parse::<f64>().is_ok());
        let only = (0..2).find(|&side| sides[1 - side].is_none());
        let side = only
            .or(settled[convention as usize])
            .or(is_ordinary.then_some(0));
        side.inspect(|&side| used[convention as usize][side] = true);
        columns.push(side.and_then(|side| sides[side].take()).unwrap_or_else(|| {
            let remedy = match convention {
                Convention::Decimals => {
                    "`decimal=\".\"` or `decimal=\",\"` to say which is the decimal mark"
                }
                Convention::Dates => {
                    "`dates=dmy` or `dates=mdy` to say whether the day or the month is first"
                }
            };
            loaded.unclear.push((
                text.name().to_string(),
                format!(
                    "`{}` could be read in two ways (\"{example}\"); load it with {remedy}",
                    text.name()
                ),
            ));
            text.into_series()
        }));
    }
    let phrases = [
        (used[0][1], "decimal commas"),
        (used[1][0], "dates with the day first"),
        (used[1][1], "dates with the month first"),
    ];
    loaded.decisions.extend(
        phrases
            .into_iter()
            .filter(|(used, _)| *used)
            .map(|(_, phrase)| phrase.to_owned()),
    );
    for remark in Remark::ALL {
        let concerned = columns
            .iter()
            .zip(&remarks)
            .filter(|(_, own)| **own == Some(remark));
        // A row index is left out of models, and an unclear column has a note of its own.
        let matters = |name: &&str| {
            loaded.row_index.as_deref() != Some(name)
                && loaded.unclear.iter().all(|(unclear, _)| unclear != name)
        };
        let names: Vec<&str> = concerned
            .map(|(column, _)| column.name().as_str())
            .filter(matters)
            .collect();
        loaded
            .decisions
            .extend((!names.is_empty()).then(|| remark.phrase(&listed(names, 4))));
    }
    let spoilt: Vec<String> = columns.iter().filter_map(spoilt_numbers).collect();
    loaded.notes.extend((!spoilt.is_empty()).then(|| {
        format!(
            "Read as text, though mostly numbers: {}. `na=` or `number(x)` can mend that.",
            listed(spoilt, 4)
        )
    }));
    loaded.columns = columns;
    Ok(())
}
