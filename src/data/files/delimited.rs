//! Delimited text. A clean file is parsed by Polars, at its speed. Any doubt sends the file to the
//! `csv` crate, which forgives more and can say which line is wrong; both end in the same typing of
//! columns.

use super::cells::{Decimal, MISSING, number};
use super::grid::{Grid, mentions_total, name_columns};
use super::layout::{Layout, Row};
use super::{Load, Loaded, typing};
use crate::base::{Error, Result, ensure};
use polars::prelude::*;
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::Cursor;

/// A sample of long rows ends after this many bytes, to bound the time that it takes.
const MAX_SAMPLE_BYTES: usize = 1 << 20;
/// However long they are, a sample needs this many rows to tell a header from data.
const MIN_SAMPLE_ROWS: usize = 12;
/// The sniffer tries many dialects on each line, so it is given no more lines than this.
const MAX_SNIFFED_LINES: usize = 60;
/// Nor is it given more lines once it has this many bytes.
const MAX_SNIFFED_BYTES: usize = 1 << 16;
/// However long they are, it needs this many lines to see which separator is regular.
const MIN_SNIFFED_LINES: usize = 5;

const SEPARATORS: [(u8, &str); 5] = [
    (b',', "commas"),
    (b';', "semicolons"),
    (b'\t', "tabs"),
    (b'|', "pipes"),
    (b' ', "spaces"),
];
const SAMPLE_ROWS: usize = 200;
/// Under this size, threads and a second parser gain nothing.
const SMALL_BYTES: usize = 1 << 18;

/// The byte at which each line after the first starts, whatever ends the lines.
fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(move |&end| bytes[end] == b'\n' || bytes.get(end + 1) != Some(&b'\n'))
        .map(|end| end + 1)
}

/// Calls `visit(start, after a gap, cells)` for each record from byte `from` on, while it returns
/// true.
fn for_each_record(
    text: &str,
    from: usize,
    sep: u8,
    mut visit: impl FnMut(usize, bool, &[&str]) -> Result<bool>,
) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(sep)
        .from_reader(&text.as_bytes()[from..]);
    let mut record = csv::StringRecord::new();
    let mut gap = false;
    while reader
        .read_record(&mut record)
        .map_err(|error| Error::new(error.to_string()))?
    {
        // The reader's position is before the line ends that it skips.
        let position = from
            + record
                .position()
                .map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[position..].trim_start_matches(['\r', '\n']).len();
        gap |= line_starts(&text[text[..position].trim_end_matches(['\r', '\n']).len()..start])
            .nth(1)
            .is_some();
        let cells: Vec<&str> = record
            .iter()
            .filter(|cell| sep != b' ' || !cell.is_empty())
            .collect();
        let is_empty = cells.iter().all(|cell| cell.trim().is_empty());
        if !is_empty && !visit(start, gap, &cells)? {
            break;
        }
        gap = is_empty;
    }
    Ok(())
}

fn sample(text: &str, from: usize, sep: u8) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for_each_record(text, from, sep, |start, after_gap, cells| {
        rows.push(Row {
            start,
            after_gap,
            cells: cells.iter().map(|&cell| cell.to_owned()).collect(),
        });
        Ok(rows.len() < SAMPLE_ROWS
            && (start - from < MAX_SAMPLE_BYTES || rows.len() < MIN_SAMPLE_ROWS))
    })?;
    Ok(rows)
}

/// The separator that the sniffer finds in the first lines, if it is one that tables use.
fn sniff(text: &str) -> Result<u8> {
    let end = line_starts(text)
        .enumerate()
        .find(|&(line, start)| {
            line >= MAX_SNIFFED_LINES || line >= MIN_SNIFFED_LINES && start > MAX_SNIFFED_BYTES
        })
        .map_or(text.len(), |(_, start)| start);
    // The sniffer counts single spaces, so columns that are lined up with runs of them are closed
    // up for it.
    let squeezed = |line: &str| {
        line.split(' ')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let lines: Vec<String> = text[..end]
        .split(['\r', '\n'])
        .map(squeezed)
        .filter(|line| !line.is_empty())
        .collect();
    let found = csv_nose::Sniffer::new()
        .quote(csv_nose::Quote::Some(b'"'))
        .sniff_bytes(lines.join("\n").as_bytes())
        .map(|found| found.dialect.delimiter);
    // Decimal commas can fool the sniffer, since every line has as many. A tab or semicolon that is
    // equally regular must be the separator.
    let is_regular = |sep: &u8| {
        let mut counts = lines[lines.len() / 2..].iter().map(|line| {
            line.split('"')
                .step_by(2)
                .map(|outside| outside.matches(char::from(*sep)).count())
                .sum::<usize>()
        });
        lines[0].contains(char::from(*sep))
            && counts
                .next()
                .is_some_and(|first| first > 0 && counts.all(|count| count == first))
    };
    if !lines.is_empty()
        && let Some(sep) = [b'\t', b';'].into_iter().find(is_regular)
    {
        return Ok(sep);
    }
    Ok(found
        .ok()
        .filter(|found| SEPARATORS.iter().any(|(sep, _)| sep == found))
        .unwrap_or(b','))
}

/// What occurs anywhere in a text. Polars is faster when it need not watch for what does not.
#[derive(Default)]
struct Traces {
    lone_returns: bool,
    quotes: bool,
    na: bool,
}

impl Traces {
    fn in_text(bytes: &[u8]) -> Self {
        const PIECE: usize = 1 << 18;
        let in_piece = |start: usize| {
            // One byte more, for a pair that the cut would part.
            let piece = &bytes[start..bytes.len().min(start + PIECE + 1)];
            Self {
                lone_returns: memchr::memchr_iter(b'\r', piece)
                    .any(|end| bytes.get(start + end + 1) != Some(&b'\n')),
                quotes: memchr::memchr(b'"', piece).is_some(),
                na: memchr::memmem::find(piece, b"NA").is_some(),
            }
        };
        let either = |a: Self, b: Self| Self {
            lone_returns: a.lone_returns | b.lone_returns,
            quotes: a.quotes | b.quotes,
            na: a.na | b.na,
        };
        (0..bytes.len())
            .into_par_iter()
            .step_by(PIECE)
            .map(in_piece)
            .reduce(Self::default, either)
    }
}

/// The table as Polars reads it, or nothing if that fails or might have hidden something.
fn read_clean(
    body: &str,
    sep: u8,
    rows: &[Row],
    names: &[String],
    options: &Load,
) -> Option<Vec<Series>> {
    let bytes = body.as_bytes();
    let last_line = body.trim_end().rsplit('\n').next()?;
    let Traces {
        lone_returns,
        quotes,
        na,
    } = Traces::in_text(bytes);
    let cells = |column: usize| {
        rows.iter()
            .filter_map(move |row| row.cells.get(column))
            .filter(|cell| !cell.is_empty())
    };
    let plain = options.na.is_none() && options.decimal != Some(Decimal::Comma);
    // Where commas may be decimal marks, a point may group thousands, and only the whole file can
    // tell.
    let needs = |cell: &String, decimal: Decimal, other: Decimal| {
        number(cell, decimal).is_some() && number(cell, other).is_none()
    };
    let any_cell =
        |test: &dyn Fn(&String) -> bool| rows.iter().flat_map(|row| &row.cells).any(test);
    let trusts_points = sep == b','
        || any_cell(&|cell| needs(cell, Decimal::Point, Decimal::Comma))
        || sep != b';' && !any_cell(&|cell| needs(cell, Decimal::Comma, Decimal::Point));
    let markers_in = |column: usize| {
        MISSING
            .into_iter()
            .filter(move |marker| cells(column).any(|cell| cell == marker))
    };
    let dtype = |column: usize| {
        let mut values = cells(column)
            .filter(|cell| !MISSING.contains(&cell.as_str()))
            .peekable();
        let has_one_marker = markers_in(column).count() <= 1;
        match values.peek().is_some()
            && plain
            && has_one_marker
            && !options.text.contains(&names[column])
        {
            true if values.clone().all(|cell| cell.parse::<i64>().is_ok()) => DataType::Int64,
            true if trusts_points && values.all(|cell| cell.parse::<f64>().is_ok()) => {
                DataType::Float64
            }
            _ => DataType::String,
        }
    };
    if sep == b' ' || lone_returns || mentions_total(last_line) {
        return None;
    }
    let schema: Schema = (0..names.len())
        .map(|column| Field::new(column.to_string().into(), dtype(column)))
        .collect();
    // Polars looks for one marker in each column of numbers. Text keeps its markers, so that typing
    // can report them.
    let usual = if na {
        Some("NA")
    } else {
        (0..names.len()).flat_map(markers_in).next()
    };
    let numeric = schema
        .iter()
        .enumerate()
        .filter(|(_, (_, dtype))| !dtype.is_string());
    let markers: Vec<(PlSmallStr, PlSmallStr)> = numeric
        .filter_map(|(column, (name, _))| {
            Some((name.clone(), markers_in(column).next().or(usual)?.into()))
        })
        .collect();
    let markers = (!markers.is_empty()).then_some(NullValues::Named(markers));
    let parsing = CsvParseOptions::default()
        .with_separator(sep)
        .with_quote_char(quotes.then_some(b'"'))
        .with_null_values(markers);
    let reading = CsvReadOptions::default()
        .with_has_header(false)
        .with_schema(Some(Arc::new(schema)))
        .with_parse_options(parsing);
    let table = crate::base::error::catch_panic(|| {
        Ok(reading
            .into_reader_with_file_handle(Cursor::new(bytes))
            .finish()?)
    })
    .ok()?;

    // Polars pads empty and short rows without a word. Either leaves nulls in the last column.
    let columns: Vec<Series> = table
        .columns()
        .iter()
        .map(|column| column.as_materialized_series().clone())
        .collect();
    let may_be_short = columns.last()?.null_count() > 0
        && memchr::memchr_iter(sep, bytes).count() < table.height() * (names.len() - 1);
    let has_empty_rows = columns.iter().all(|column| column.null_count() > 0)
        && columns
            .iter()
            .map(|column| column.is_null())
            .reduce(|a, b| a & b)?
            .any();
    (!may_be_short && !has_empty_rows).then_some(columns)
}

fn read_carefully(
    text: &str,
    from: usize,
    sep: u8,
    width: usize,
    options: &Load,
    loaded: &mut Loaded,
) -> Result<()> {
    let place = |start: usize| format!("line {}", 1 + line_starts(&text[..start]).count());
    let mut grid = Grid::new(width, &place);
    let mut last = None;
    let unclosed = |start: usize| {
        format!(
            "a quote on {} is never closed; close it, or double a quote that belongs to the text",
            place(start)
        )
    };
    for_each_record(text, from, sep, |start, after_gap, cells| {
        let runs_on = cells.iter().any(|cell| cell.contains('\n'));
        ensure!(!runs_on || cells.len() >= width, "{}", unclosed(start));
        last = runs_on.then_some(start);
        grid.push(start, after_gap, cells.iter().copied())
            .map(|()| true)
    })?;
    if let Some(start) = last {
        ensure!(
            text[start..].matches('"').count().is_multiple_of(2),
            "{}",
            unclosed(start)
        );
    }
    grid.finish(options, loaded);
    Ok(())
}

pub(super) fn read(text: &str, options: &Load) -> Result<Loaded> {
    let mut from = options
        .skip
        .and_then(|lines| lines.checked_sub(1))
        .map_or(0, |line| line_starts(text).nth(line).unwrap_or(text.len()));
    let first_line = text[from..].split(['\r', '\n']).next().unwrap_or_default();
    let declared = first_line
        .trim_matches('"')
        .strip_prefix("sep=")
        .and_then(|rest| rest.chars().next());
    from += declared.map_or(0, |_| first_line.len());
    let sep = options.sep.or(declared).map_or_else(
        || sniff(text[from..].trim_start_matches(['\r', '\n'])),
        |sep| {
            u8::try_from(sep)
                .ok()
                .filter(u8::is_ascii)
                .ok_or_else(|| Error::new("the separator must be one ASCII character"))
        },
    )?;

    let mut rows = sample(text, from, sep)?;
    let mut text = Cow::from(text);
    // A quote opens a field only at its very start, so padding before one must go.
    let is_padded_quote =
        |cell: &String| cell.starts_with(' ') && cell.trim_start().starts_with('"');
    if rows.iter().flat_map(|row| &row.cells).any(is_padded_quote) {
        let mut pieces: Vec<&str> = text[from..].split('"').collect();
        for outside in pieces.iter_mut().step_by(2) {
            *outside = outside.trim_end_matches(' ');
        }
        text = format!("{}{}", &text[..from], pieces.join("\"")).into();
        rows = sample(&text, from, sep)?;
    }
    ensure!(
        !rows.is_empty(),
        "it has no rows; check the export that made it, and any `skip=`"
    );
    let layout = Layout::of(&rows, options);
    let mut loaded = Loaded::default();
    let named = SEPARATORS
        .iter()
        .find(|(known, _)| *known == sep)
        .map_or_else(
            || format!("{:?}", char::from(sep)),
            |(_, name)| (*name).to_owned(),
        );
    loaded.decisions.push(if layout.names.len() > 1 {
        format!("separated by {named}")
    } else {
        "one column".into()
    });
    loaded.decisions.extend(layout.decisions.iter().cloned());

    let start = rows.get(layout.first).map_or(text.len(), |row| row.start);
    let body = text[start..].trim_end_matches(['\r', '\n']);
    // Given names match the fields only if no empty column is to be dropped.
    let names = options.names.as_ref().unwrap_or(&layout.names);
    match (body.len() > SMALL_BYTES && names.len() == layout.names.len())
        .then(|| read_clean(body, sep, &rows[layout.first..], names, options))
        .flatten()
    {
        Some(columns) => loaded.columns = columns,
        None => read_carefully(&text, start, sep, layout.names.len(), options, &mut loaded)?,
    }
    name_columns(&mut loaded, &layout.names, layout.has_index);
    typing::read_columns(&mut loaded, options, sep != b';')?;
    Ok(loaded)
}
