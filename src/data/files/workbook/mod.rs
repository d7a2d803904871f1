//! Excel and OpenDocument workbooks, through calamine.

mod sheet;

use super::grid::{Grid, name_columns};
use super::layout::{Layout, Row, UNITS_SKIPPED, joined_names};
use super::typing::Stored;
use super::{Load, Loaded, typing};
use crate::base::words::{listed, suggestion};
use crate::base::{Error, Result, bail, ensure};
use calamine::{Data, DataType, Reader};
use sheet::{Cells, Sheet, cell_at};

const SAMPLE_ROWS: usize = 200;
/// A longer run of empty columns is shortened to this, so that a distant cell does not widen every
/// row.
const MAX_EMPTY_COLUMNS: u32 = 16;

/// A cell in writing, for finding the table and for columns of text. A date or truth value has only
/// one reading.
fn spelt(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) if !moment.is_duration() && moment.as_f64() >= 1.0 => moment
            .as_datetime()
            .map_or_else(String::new, |moment| moment.to_string()),
        Data::DateTime(span) => span.as_f64().to_string(),
        Data::Error(_) => "#N/A".into(),
        other => other.to_string(),
    }
}

/// The number that a cell stores. A time of day or a span of time is a number of days.
fn number(cell: &Data) -> Option<f64> {
    match cell {
        Data::Int(_) | Data::Float(_) => cell.as_f64(),
        Data::DateTime(span) if span.is_duration() || span.as_f64() < 1.0 => Some(span.as_f64()),
        _ => None,
    }
}

/// The sheet that was asked for or else the first with a table, and its name, with the names of the
/// others.
fn choose_sheet(bytes: &[u8], options: &Load) -> Result<(Sheet, String, Vec<String>)> {
    let damaged = |error: calamine::Error| {
        Error::new(format!(
            "it is a damaged or locked workbook, or a zip file that must be unpacked first \
             ({error})"
        ))
    };
    let mut book =
        calamine::open_workbook_auto_from_rs(std::io::Cursor::new(bytes)).map_err(damaged)?;
    let names = book.sheet_names();
    let visible = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == calamine::SheetVisible::Visible)
        .map(|sheet| sheet.name.clone());
    let candidates: Vec<String> = match &options.sheet {
        None => visible.collect(),
        Some(wanted) => {
            let numbered = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let Some(name) = names
                .iter()
                .find(|name| name.to_lowercase() == wanted.to_lowercase())
                .or_else(numbered)
            else {
                bail!(
                    "it has no sheet \"{wanted}\"; {}",
                    suggestion(wanted, names.iter().map(String::as_str))
                );
            };
            vec![name.clone()]
        }
    };
    // The first sheet that holds a table: a cover sheet has one column of remarks at most.
    let mut chosen: Option<(String, Sheet)> = None;
    for name in candidates {
        let sheet = Sheet::read(&mut book, &name).map_err(damaged)?;
        let is_table = sheet.rows.len() > 1 && sheet.rows.values().any(|cells| cells.len() > 1);
        if is_table
            || chosen
                .as_ref()
                .is_none_or(|(_, earlier)| earlier.rows.is_empty())
        {
            chosen = Some((name, sheet));
        }
        if is_table {
            break;
        }
    }
    let Some((name, sheet)) = chosen else {
        bail!("it has no visible sheet; name one with `sheet=`")
    };
    let others = names
        .iter()
        .filter(|other| **other != name)
        .map(|other| format!("\"{other}\""))
        .collect();
    Ok((sheet, name, others))
}

/// The sheet's columns from the first in use to the last, without long runs of empty ones.
fn spanned_columns(sheet: &Sheet) -> Vec<u32> {
    let mut columns: Vec<u32> = Vec::new();
    for used in sheet.columns().into_keys() {
        let next = columns.last().map_or(used, |last| last + 1);
        columns.extend(next.max(used.saturating_sub(MAX_EMPTY_COLUMNS))..=used);
    }
    columns
}

/// The rows that are not empty, in writing and as they are stored.
fn rows<'a>(sheet: &'a Sheet, columns: &'a [u32]) -> impl Iterator<Item = (Row, &'a Cells)> {
    sheet.rows.iter().map(|(&row, cells)| {
        let after_gap = row > 0 && !sheet.rows.contains_key(&(row - 1));
        let spellings = columns
            .iter()
            .map(|&column| cell_at(cells, column).map(spelt).unwrap_or_default());
        (
            Row {
                start: row as usize,
                after_gap,
                cells: spellings.collect(),
            },
            cells,
        )
    })
}

/// Finds the table, and gives each merged cell's value to all the cells of the table that it
/// covers.
fn find_table(sheet: &mut Sheet, columns: &[u32], options: &Load) -> Layout {
    // A title that was copied across the table would pass for its header, so that waits until the
    // header is known.
    sheet.fill_merged_down();
    let sample: Vec<Row> = rows(sheet, columns)
        .take(SAMPLE_ROWS)
        .map(|(row, _)| row)
        .collect();
    let mut layout = Layout::of(&sample, options);
    if let Some(header) = layout.header
        && layout.first == header + 2
        && sheet
            .merged
            .iter()
            .any(|area| area.start.0 as usize == sample[header].start && area.end.1 > area.start.1)
    {
        // What lies under a name that spans columns is not their units, but the rest of their
        // names.
        layout.names = joined_names(&sample[header], &sample[header + 1]);
        layout
            .decisions
            .retain(|decision| decision != UNITS_SKIPPED);
        layout.decisions.push("names from two header rows".into());
    }
    if let Some(first) = sample.get(layout.first) {
        sheet.fill_merged_across(first.start as u32, columns);
        if sheet
            .merged
            .iter()
            .any(|area| area.end.0 as usize >= first.start)
        {
            layout
                .decisions
                .push("merged cells repeated in each cell that they cover".into());
        }
    }
    layout
}

pub(super) fn read(bytes: &[u8], options: &Load) -> Result<Loaded> {
    let (mut sheet, name, others) = choose_sheet(bytes, options)?;
    let also = if others.is_empty() {
        String::new()
    } else {
        format!(" (`sheet=` picks {})", listed(others, 5))
    };
    let mut loaded = Loaded {
        decisions: vec![format!("the sheet \"{name}\"{also}")],
        ..Loaded::default()
    };
    loaded.notes.extend(sheet.formula_note());
    sheet
        .rows
        .retain(|&row, _| row as usize >= options.skip.unwrap_or(0));
    if options.extras != Some(true) {
        loaded.decisions.extend(sheet.remove_strays());
    }
    ensure!(
        !sheet.rows.is_empty(),
        "the sheet \"{name}\" is empty; choose another with `sheet=`"
    );

    let columns = spanned_columns(&sheet);
    let mut layout = find_table(&mut sheet, &columns, options);
    loaded.decisions.append(&mut layout.decisions);
    let place = |row: usize| format!("row {}", row + 1);
    let mut grid = Grid::new(layout.names.len(), &place);
    let mut numbers = vec![Vec::new(); columns.len()];
    for (row, cells) in rows(&sheet, &columns).skip(layout.first) {
        grid.push(
            row.start,
            row.after_gap,
            row.cells.iter().map(String::as_str),
        )?;
        for (numbers, &column) in numbers.iter_mut().zip(&columns) {
            numbers.push(cell_at(cells, column).and_then(number));
        }
    }
    drop(sheet);
    grid.finish(options, &mut loaded);
    let places = name_columns(&mut loaded, &layout.names, layout.has_index);
    let numbers = places
        .into_iter()
        .map(|place| std::mem::take(&mut numbers[place]))
        .collect();
    typing::read_stored_columns(
        &mut loaded,
        options,
        &Stored {
            numbers,
            keeps_digits_as_text: false,
        },
    )?;
    Ok(loaded)
}
