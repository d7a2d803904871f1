//! Frames to files.

use super::cells::{is_fragile, is_typed, unguarded};
use crate::base::files::{extension, write_atomically};
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use crate::data::frame::{Kind, kind_of};
use polars::prelude::*;
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

/// Text behind an apostrophe, a spreadsheet's mark for text, if it would otherwise run as a formula or load back
/// changed. Loading takes the mark off again.
fn guarded(text: &str, would_be_typed: bool) -> Cow<'_, str> {
    if would_be_typed || is_fragile(text) || unguarded(text).is_some() {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn guard_column(column: &Series) -> Result<Series> {
    let name = guarded(column.name(), is_typed(column.name())).as_ref().into();
    match kind_of(column.dtype()) {
        Kind::Other => bail!(
            "`{}` holds values of type {}, which CSV cannot; save as .parquet, or drop it with `select`",
            column.name(),
            column.dtype()
        ),
        Kind::Text => {
            let (text, mut builder) = (column.cast(&DataType::String)?, StringChunkedBuilder::new(name, column.len()));
            // A column of nothing but numbers loads as numbers. That spoils "007", and leaves "7" as it reads.
            let all_typed = text.str()?.iter().flatten().all(is_typed);
            let is_respelt =
                |cell: &str| all_typed && !cell.parse::<f64>().is_ok_and(|number| number.to_string() == cell);
            text.str()?.iter().for_each(|cell| builder.append_option(cell.map(|cell| guarded(cell, is_respelt(cell)))));
            Ok(builder.finish().into_series())
        }
        // A span of time has no spelling in CSV, so it goes as the days that a model takes it for.
        _ if column.dtype().is_duration() => {
            Ok(crate::data::numbers::to_series(&name, crate::data::numbers::to_vec(column)?))
        }
        _ => Ok(column.clone().with_name(name)),
    }
}

impl Frame {
    /// Writes a `.csv`, `.tsv`, `.parquet` or `.arrow` file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &Control::default(), |file| self.write(path.as_ref(), file))
    }

    fn write_delimited(&self, separator: u8, file: &mut (dyn Write + Send)) -> Result<()> {
        let columns =
            self.table().columns().iter().map(|column| guard_column(column.as_materialized_series()).map(Column::from));
        let mut table = DataFrame::new(self.rows(), columns.collect::<Result<_>>()?)?;
        if let Some(index) = self.facts.row_index.as_deref().filter(|index| self.columns().first() == Some(index)) {
            // An empty first name is what marks a row index.
            table.rename(index, "".into())?;
        }
        // Quoted text cannot be mistaken for more columns, and NA keeps a row of missing values from looking empty.
        let writer = CsvWriter::new(file).with_separator(separator).with_quote_style(QuoteStyle::NonNumeric);
        Ok(writer.with_null_value("NA".into()).finish(&mut table)?)
    }

    /// Writes in the format that `path` names.
    pub(crate) fn write(&self, path: &Path, file: &mut (dyn Write + Send)) -> Result<()> {
        match extension(path).as_str() {
            "csv" => self.write_delimited(b',', file)?,
            "tsv" => self.write_delimited(b'\t', file)?,
            "parquet" => drop(ParquetWriter::new(file).finish(&mut self.table().clone())?),
            "arrow" | "feather" | "ipc" => IpcWriter::new(file).finish(&mut self.table().clone())?,
            _ => bail!("a frame is saved as .csv, .tsv, .parquet or .arrow; give it one of those endings"),
        }
        Ok(())
    }
}
