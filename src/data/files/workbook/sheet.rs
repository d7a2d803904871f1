//! The cells of one sheet. Only those that hold something are kept, so memory does not depend on
//! where they lie.

use crate::base::words::{counted, listed};
use calamine::{Data, DataRef, Dimensions, Reader, Sheets, XlsxError};
use std::collections::BTreeMap;
use std::io::{Read, Seek};

/// A lone cell this many rows below the rest is no part of the table.
const STRAY_GAP: u32 = 100;

/// A row's cells, each with its column, from left to right.
pub(super) type Cells = Vec<(u32, Data)>;

/// Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Sheet {
    pub rows: BTreeMap<u32, Cells>,
    pub merged: Vec<Dimensions>,
    formulas: Formulas,
}

/// What the sheet's formulas have for results.
#[derive(Default)]
struct Formulas {
    count: usize,
    zeros: usize,
    uncomputed: usize,
    first_uncomputed: Option<(u32, u32)>,
}

/// A cell's name, such as `AB12`.
fn address(row: u32, column: u32) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<char> = places
        .map(|place| char::from(b'A' + (place % 26) as u8))
        .collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}

pub(super) fn cell_at(cells: &Cells, column: u32) -> Option<&Data> {
    cells
        .binary_search_by_key(&column, |(own, _)| *own)
        .ok()
        .map(|place| &cells[place].1)
}

fn put(cells: &mut Cells, column: u32, value: Data) {
    match cells.binary_search_by_key(&column, |(own, _)| *own) {
        Ok(place) => cells[place].1 = value,
        Err(place) => cells.insert(place, (column, value)),
    }
}

impl Sheet {
    pub fn read<R: Read + Seek>(book: &mut Sheets<R>, name: &str) -> Result<Self, calamine::Error> {
        let mut sheet = Self::default();
        match book {
            Sheets::Xlsx(book) => {
                let mut reader = match book.worksheet_cells_reader(name) {
                    Err(XlsxError::NotAWorksheet(_)) => return Ok(sheet),
                    reader => reader?,
                };
                while let Some(cell) = reader.next_cell_with_formula_metadata()? {
                    match cell.formula {
                        Some(_) => sheet.add_result(cell.pos, cell.value),
                        None => sheet.add(cell.pos, cell.value.into()),
                    }
                }
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(name)?;
                while let Some(cell) = reader.next_cell()? {
                    sheet.add(cell.get_position(), cell.get_value().clone().into());
                }
            }
            _ => {
                let range = book.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    sheet.add((top + row as u32, left + column as u32), value.clone());
                }
            }
        }
        sheet.merged = match book {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => Vec::new(),
        };
        sheet
            .merged
            .retain(|area| area.start.0 <= area.end.0 && area.start.1 <= area.end.1);
        Ok(sheet)
    }

    fn add(&mut self, (row, column): (u32, u32), value: Data) {
        let is_blank =
            value == Data::Empty || matches!(&value, Data::String(text) if text.trim().is_empty());
        if !is_blank {
            put(self.rows.entry(row).or_default(), column, value);
        }
    }

    /// Adds the result that was saved with a formula. A formula without one is a missing value.
    fn add_result(&mut self, position: (u32, u32), result: DataRef) {
        self.formulas.count += 1;
        self.formulas.zeros += usize::from(result == DataRef::Float(0.0));
        if result == DataRef::Empty {
            self.formulas.uncomputed += 1;
            self.formulas.first_uncomputed.get_or_insert(position);
            self.add(position, Data::Error(calamine::CellErrorType::NA));
        } else {
            self.add(position, result.into());
        }
    }

    /// A note on formulas that were never computed. Libraries that write workbooks save no result,
    /// or 0.
    pub fn formula_note(&self) -> Option<String> {
        const REMEDY: &str =
            "Open the workbook in a spreadsheet program, recalculate it and save it.";
        let Formulas {
            count,
            zeros,
            uncomputed,
            first_uncomputed,
        } = self.formulas;
        if let Some((row, column)) = first_uncomputed {
            return Some(format!(
                "The sheet has {} that no program has computed, starting at {}. Such cells count \
                 as missing. {REMEDY}",
                counted(uncomputed, "formula"),
                address(row, column)
            ));
        }
        (count > 1 && zeros == count).then(|| {
            format!(
                "Every formula in the sheet gives 0, so they may never have been computed. {REMEDY}"
            )
        })
    }

    /// The columns in use, each with its number of cells.
    pub fn columns(&self) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        for (column, _) in self.rows.values().flatten() {
            *counts.entry(*column).or_default() += 1;
        }
        counts
    }

    /// Removes lone cells that lie apart, to the right of the table or far below it, and says
    /// which.
    pub fn remove_strays(&mut self) -> Option<String> {
        let columns = self.columns();
        let (&last_full, _) = columns.iter().rfind(|(_, cells)| **cells > 1)?;
        let first_empty = (last_full..).find(|column| !columns.contains_key(column))?;
        let mut strays = Vec::new();
        for (&row, cells) in &mut self.rows {
            let within = cells.partition_point(|(column, _)| *column < first_empty);
            strays.extend(
                cells
                    .drain(within..)
                    .map(|(column, _)| address(row, column)),
            );
        }
        self.rows.retain(|_, cells| !cells.is_empty());
        while let Some((&row, cells)) = self.rows.last_key_value()
            && let [(column, _)] = cells[..]
            && columns.len() > 1
            && self
                .rows
                .range(..row)
                .next_back()
                .is_some_and(|(above, _)| row - above > STRAY_GAP)
        {
            strays.push(address(row, column));
            self.rows.pop_last();
        }
        (!strays.is_empty()).then(|| {
            format!(
                "{} skipped ({})",
                counted(strays.len(), "stray cell"),
                listed(strays, 3)
            )
        })
    }

    /// Copies each merged cell down the rows that it covers. A row with no cell of its own stays
    /// empty.
    pub fn fill_merged_down(&mut self) {
        for area in &self.merged {
            let (top, left) = area.start;
            let Some(value) = self
                .rows
                .get(&top)
                .and_then(|cells| cell_at(cells, left))
                .cloned()
            else {
                continue;
            };
            for (_, cells) in self.rows.range_mut(top..=area.end.0) {
                put(cells, left, value.clone());
            }
        }
    }

    /// Copies each merged cell across those of `columns` that it covers, from `first_row` down. One
    /// that is alone in its row is a remark, and is left as it is.
    pub fn fill_merged_across(&mut self, first_row: u32, columns: &[u32]) {
        for area in self
            .merged
            .iter()
            .filter(|area| area.end.0 >= first_row && area.end.1 > area.start.1)
        {
            let covered = area.start.1..=area.end.1;
            for (_, cells) in self
                .rows
                .range_mut(area.start.0.max(first_row)..=area.end.0)
            {
                if cells.len() > 1
                    && let Some(value) = cell_at(cells, area.start.1).cloned()
                {
                    for &column in columns.iter().filter(|column| covered.contains(column)) {
                        put(cells, column, value.clone());
                    }
                }
            }
        }
    }
}
