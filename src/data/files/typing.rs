//! Gives each column of text its type, from all of its rows. A column that could be read in two ways follows the rest
//! of the file, and if nothing settles it, stays text that cannot be used.

use super::cells::{self, DateOrder, Decimal, MISSING};
use super::{Load, Loaded};
use crate::base::words::{count, listed, suggestion};
use crate::base::{Result, bail};
use crate::numeric::map_items;
use chrono::{NaiveDateTime, NaiveTime};
use polars::prelude::*;
use std::borrow::Cow;

/// The two kinds of convention, each with two sides: decimal points or commas, and days or months first.
#[derive(Clone, Copy, PartialEq)]
enum Convention {
    Decimals,
    Dates,
}

enum Reading {
    /// The same by any convention.
    Plain(Series),
    /// What each side of a convention makes of the column. A side that cannot read it makes nothing.
    Depends { convention: Convention, sides: [Option<Series>; 2], text: StringChunked },
}

/// The cells trimmed and with missing ones null, and whether any is marked as text.
fn cleaned(column: &StringChunked, options: &Load) -> (StringChunked, bool) {
    let is_missing = |cell: &str| {
        cell.is_empty()
            || options
                .na
                .as_ref()
                .map_or_else(|| MISSING.contains(&cell), |own| own.iter().any(|marker| marker == cell))
    };
    let clean = |cell| match cells::unguarded(cell) {
        Some(text) => Some(Cow::Borrowed(text)),
        None => Some(cells::tidy(cell)).filter(|cell| !is_missing(cell)),
    };
    let is_clean =
        |cell| clean(cell).is_some_and(|clean| clean.len() == cell.len() && matches!(clean, Cow::Borrowed(_)));
    let chunks: Vec<_> = column.downcast_iter().collect();
    if !map_items(&chunks, chunks.len() > 1, |chunk| chunk.iter().flatten().all(is_clean)).contains(&false) {
        return (column.clone(), false);
    }
    let mut builder = StringChunkedBuilder::new(column.name().clone(), column.len());
    column.iter().for_each(|cell| builder.append_option(cell.and_then(clean)));
    (builder.finish(), column.iter().flatten().any(|cell| cells::unguarded(cell).is_some()))
}

/// Every cell parsed, or nothing if one cannot be.
fn parse_all<T>(column: &StringChunked, parse: impl Fn(&str) -> Option<T>) -> Option<Vec<Option<T>>> {
    column.iter().map(|cell| cell.map_or(Some(None), |cell| parse(cell).map(Some))).collect()
}

fn numbers(column: &StringChunked, decimal: Decimal) -> Option<Series> {
    let (values, mark) =
        (parse_all(column, |cell| cells::number(cell, decimal))?, if decimal == Decimal::Point { '.' } else { ',' });
    let whole = values.iter().flatten().all(|value| value.abs() < 9e15)
        && !column.iter().flatten().any(|cell| cell.contains([mark, 'e', 'E']));
    Series::new(column.name().clone(), values).cast(if whole { &DataType::Int64 } else { &DataType::Float64 }).ok()
}

fn moments(column: &StringChunked, order: DateOrder) -> Option<Series> {
    let values: Vec<Option<NaiveDateTime>> = parse_all(column, |cell| cells::moment(cell, order))?;
    let microseconds: Vec<Option<i64>> =
        values.iter().map(|value| value.map(|value| value.and_utc().timestamp_micros())).collect();
    let moments = Series::new(column.name().clone(), microseconds)
        .cast(&DataType::Datetime(TimeUnit::Microseconds, None))
        .ok()?;
    if values.iter().flatten().all(|value| value.time() == NaiveTime::MIN) {
        moments.cast(&DataType::Date).ok()
    } else {
        Some(moments)
    }
}

fn read(column: &Series, options: &Load) -> Reading {
    let Ok(raw) = column.str() else { return Reading::Plain(column.clone()) };
    let ((text, marked), name) = (cleaned(raw, options), column.name().clone());
    if marked || options.text.iter().any(|kept| *kept == name) || text.null_count() == text.len() {
        return Reading::Plain(text.into_series());
    }
    let plain = parse_all(&text, |cell| cell.parse::<i64>().ok()).map(|values| Series::new(name.clone(), values));
    if let Some(plain) = plain.or_else(|| parse_all(&text, cells::flag).map(|values| Series::new(name, values))) {
        return Reading::Plain(plain);
    }
    let (convention, sides) = match [Decimal::Point, Decimal::Comma].map(|decimal| numbers(&text, decimal)) {
        [None, None] => {
            (Convention::Dates, [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| moments(&text, order)))
        }
        sides => (Convention::Decimals, sides),
    };
    match sides {
        [None, None] => Reading::Plain(text.into_series()),
        [Some(first), Some(second)] if first.dtype() == second.dtype() && first.equals_missing(&second) => {
            Reading::Plain(first)
        }
        sides => Reading::Depends { convention, sides, text },
    }
}

/// The side that the user chose, or else the only one that some column needs.
fn settled(convention: Convention, readings: &[Reading], options: &Load) -> Option<usize> {
    let needs = |side: usize| {
        readings.iter().any(|reading| match reading {
            Reading::Depends { convention: own, sides, .. } => *own == convention && sides[1 - side].is_none(),
            Reading::Plain(column) => convention == Convention::Decimals && side == 0 && column.dtype().is_float(),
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
        column.str().into_iter().flat_map(|text| text.iter().enumerate()).filter_map(|(row, cell)| Some((row, cell?)))
    };
    let (numeric, seen) = cells()
        .take(200)
        .fold((0, 0), |(numeric, seen), (_, cell)| (numeric + usize::from(cells::quantity(cell).is_some()), seen + 1));
    let (row, cell) = cells().take_while(|_| 3 * numeric > 2 * seen).find(|(_, cell)| !cells::is_typed(cell))?;
    Some(format!("{} (\"{}\" in row {})", column.name(), crate::base::words::shortened(cell, 20), count(row + 1)))
}

/// Types the text columns. With `trusts_points`, a lone `1.234` is a decimal unless the file shows otherwise; it is
/// not trusted where semicolons hint that commas may be the decimal marks.
pub(super) fn read_columns(loaded: &mut Loaded, options: &Load, trusts_points: bool) -> Result<()> {
    let names = || loaded.columns.iter().map(|column| column.name().as_str());
    if let Some(name) = options.text.iter().find(|name| names().all(|known| known != *name)) {
        bail!("`text=`: it has no column `{name}`; {}", suggestion(name, names()));
    }
    let large = loaded.columns.iter().map(|column| column.len()).sum::<usize>() > 50_000;
    let readings = map_items(&loaded.columns, large, |column| read(column, options));
    let settled = [Convention::Decimals, Convention::Dates].map(|convention| settled(convention, &readings, options));
    let (mut used, mut columns) = ([[false; 2]; 2], Vec::new());
    for reading in readings {
        let (convention, mut sides, text) = match reading {
            Reading::Plain(column) => {
                columns.push(column);
                continue;
            }
            Reading::Depends { convention, sides, text } => (convention, sides, text),
        };
        let is_ordinary = trusts_points
            && convention == Convention::Decimals
            && text.iter().flatten().all(|cell| cell.parse::<f64>().is_ok());
        let only = (0..2).find(|&side| sides[1 - side].is_none());
        let side = only.or(settled[convention as usize]).or(is_ordinary.then_some(0));
        side.inspect(|&side| used[convention as usize][side] = true);
        columns.push(side.and_then(|side| sides[side].take()).unwrap_or_else(|| {
            let example = text.iter().flatten().find(|cell| cell.contains([',', '.', '/', '-'])).unwrap_or_default();
            let remedy = match convention {
                Convention::Decimals => "`decimal=\".\"` or `decimal=\",\"` to say which is the decimal mark",
                Convention::Dates => "`dates=dmy` or `dates=mdy` to say whether the day or the month is first",
            };
            loaded.unclear.push((
                text.name().to_string(),
                format!("`{}` could be read in two ways (\"{example}\"); load it with {remedy}", text.name()),
            ));
            text.into_series()
        }));
    }
    let phrases = [
        (used[0][1], "decimal commas"),
        (used[1][0], "dates with the day first"),
        (used[1][1], "dates with the month first"),
    ];
    loaded.decisions.extend(phrases.into_iter().filter(|(used, _)| *used).map(|(_, phrase)| phrase.to_owned()));
    let spoilt: Vec<String> = columns.iter().filter_map(spoilt_numbers).collect();
    loaded.notes.extend((!spoilt.is_empty()).then(|| {
        format!("Read as text, though mostly numbers: {}. `na=` or `number(x)` can mend that.", listed(spoilt, 4))
    }));
    loaded.columns = columns;
    Ok(())
}
