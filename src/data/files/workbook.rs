//! Excel and OpenDocument workbooks, through calamine.

use super::grid::{Grid, name_columns};
use super::layout::{Layout, Row};
use super::{Load, Loaded, typing};
use crate::base::words::{listed, suggestion};
use crate::base::{Error, Result, bail, ensure};
use calamine::{Data, Reader};

/// A cell in writing, so that a sheet follows the same rules as a text file. Every spelling reads back exactly.
fn spelt(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) if !moment.is_duration() && moment.as_f64() >= 1.0 => {
            moment.as_datetime().map_or_else(String::new, |moment| moment.to_string())
        }
        Data::DateTime(span) => span.as_f64().to_string(),
        Data::Error(_) => "#N/A".into(),
        other => other.to_string(),
    }
}

pub(super) fn read(bytes: &[u8], options: &Load) -> Result<Loaded> {
    let damaged = |error: calamine::Error| {
        Error::new(format!("it is a damaged or locked workbook, or a zip file that must be unpacked first ({error})"))
    };
    let mut book = calamine::open_workbook_auto_from_rs(std::io::Cursor::new(bytes)).map_err(damaged)?;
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
            let Some(name) = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()).or_else(numbered)
            else {
                bail!("it has no sheet \"{wanted}\"; {}", suggestion(wanted, names.iter().map(String::as_str)));
            };
            vec![name.clone()]
        }
    };
    // The first sheet that holds a table: a cover sheet has one column of remarks at most.
    let mut chosen: Option<(String, calamine::Range<Data>)> = None;
    for name in candidates {
        let range = book.worksheet_range(&name).map_err(damaged)?;
        let is_table = range.width() > 1 && range.height() > 1;
        if is_table || chosen.as_ref().is_none_or(|(_, earlier)| earlier.is_empty()) {
            chosen = Some((name, range));
        }
        if is_table {
            break;
        }
    }
    let Some((name, range)) = chosen else { bail!("it has no visible sheet; name one with `sheet=`") };

    let (top, mut after_gap) = (range.start().map_or(0, |(row, _)| row as usize), false);
    let mut rows = (top + 1..).zip(range.rows()).filter(|(number, _)| *number > options.skip.unwrap_or(0)).filter_map(
        |(start, cells)| {
            let row = Row { start, after_gap, cells: cells.iter().map(spelt).collect() };
            after_gap = row.cells.iter().all(|cell| cell.trim().is_empty());
            (!after_gap).then_some(row)
        },
    );
    let sample: Vec<Row> = rows.by_ref().take(200).collect();
    ensure!(!sample.is_empty(), "the sheet \"{name}\" is empty; choose another with `sheet=`");
    let (layout, place) = (Layout::of(&sample, options), |row: usize| format!("row {row}"));
    let mut grid = Grid::new(layout.names.len(), &place);
    sample
        .into_iter()
        .skip(layout.first)
        .chain(rows)
        .try_for_each(|row| grid.push(row.start, row.after_gap, row.cells.iter().map(String::as_str)))?;

    let others: Vec<String> =
        names.iter().filter(|other| **other != name).map(|other| format!("\"{other}\"")).collect();
    let also = if others.is_empty() { String::new() } else { format!(" (`sheet=` picks {})", listed(others, 5)) };
    let mut loaded = Loaded {
        decisions: [vec![format!("the sheet \"{name}\"{also}")], layout.decisions.clone()].concat(),
        ..Loaded::default()
    };
    grid.finish(options, &mut loaded);
    name_columns(&mut loaded, &layout, options);
    typing::read_columns(&mut loaded, options, true)?;
    Ok(loaded)
}
