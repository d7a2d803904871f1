//! Frames to files.

use super::cells::{is_fragile, is_typed, unguarded};
use super::columnar::INDEX_KEY;
use crate::base::files::{extension, write_atomically};
use crate::base::words::listed;
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use crate::data::kind::{Kind, kind_of};
use crate::data::ordered::has_own_order;
use polars::prelude::*;
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

/// Text behind an apostrophe, a spreadsheet's mark for text, if it would otherwise run as a formula
/// or load back changed. Loading takes the mark off again.
fn guarded(text: &str, would_be_typed: bool) -> Cow<'_, str> {
    if would_be_typed || is_fragile(text) || unguarded(text).is_some() {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn guard_column(column: &Series) -> Result<Series> {
    let name = guarded(column.name(), is_typed(column.name()))
        .as_ref()
        .into();
    match kind_of(column.dtype()) {
        Kind::Other => bail!(
            "`{}` holds values of type {}, which CSV cannot; save as .parquet, or drop it with \
             `select`",
            column.name(),
            column.dtype()
        ),
        Kind::Text => {
            let text = column.cast(&DataType::String)?;
            let mut builder = StringChunkedBuilder::new(name, column.len());
            // A column of nothing but numbers loads as numbers. That spoils "007", and leaves "7"
            // as it reads.
            let all_typed = text.str()?.iter().flatten().all(is_typed);
            let is_respelt = |cell: &str| {
                all_typed
                    && !cell
                        .parse::<f64>()
                        .is_ok_and(|number| number.to_string() == cell)
            };
            for cell in text.str()?.iter() {
                builder.append_option(cell.map(|cell| guarded(cell, is_respelt(cell))));
            }
            Ok(builder.finish().into_series())
        }
        // A span of time has no spelling in CSV, so it goes as the days that a model takes it for.
        _ if column.dtype().is_duration() => Ok(crate::data::numbers::to_series(
            &name,
            crate::data::numbers::to_vec(column)?,
        )),
        _ => Ok(column.clone().with_name(name)),
    }
}

impl Frame {
    /// Writes a `.csv`, `.tsv`, `.parquet` or `.arrow` file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &Control::default(), |file| {
            self.write(path.as_ref(), file)
        })
    }

    /// The columns that are its row index.
    fn index_columns(&self) -> Vec<&str> {
        self.columns()
            .into_iter()
            .filter(|&name| self.facts.row_index.iter().any(|index| index == name))
            .collect()
    }

    /// The index, if CSV can mark it: it must be the first column and no other.
    fn leading_index(&self) -> Option<&str> {
        self.columns()
            .first()
            .copied()
            .filter(|&first| self.index_columns() == [first])
    }

    /// Sentences on what a file of this name would not keep of the frame.
    pub fn lost_in(&self, path: impl AsRef<Path>) -> Vec<String> {
        let mut lost = Vec::new();
        if !matches!(extension(path.as_ref()).as_str(), "csv" | "tsv") {
            return lost;
        }
        let ordered = self
            .table()
            .columns()
            .iter()
            .filter(|column| has_own_order(column.as_materialized_series()));
        let ordered: Vec<&str> = ordered.map(|column| column.name().as_str()).collect();
        if !ordered.is_empty() {
            lost.push(format!(
                "This file loses the order of the categories in {}, which decides the baseline \
                 and the positive class. A .parquet file keeps it.",
                listed(ordered, 4)
            ));
        }
        if self.leading_index().is_none() && !self.index_columns().is_empty() {
            let index = listed(self.index_columns(), 4);
            lost.push(format!(
                "This file does not mark {index} as the row index. A .parquet file does."
            ));
        }
        lost
    }

    fn write_delimited(&self, separator: u8, file: &mut (dyn Write + Send)) -> Result<()> {
        let columns = self
            .table()
            .columns()
            .iter()
            .map(|column| guard_column(column.as_materialized_series()).map(Column::from));
        let mut table = DataFrame::new(self.rows(), columns.collect::<Result<_>>()?)?;
        if let Some(index) = self.leading_index() {
            // An empty first name is what marks a row index.
            table.rename(index, "".into())?;
        }
        // Quoted text cannot be mistaken for more columns, and NA keeps a row of missing values
        // from looking empty.
        let writer = CsvWriter::new(file)
            .with_separator(separator)
            .with_quote_style(QuoteStyle::NonNumeric);
        Ok(writer.with_null_value("NA".into()).finish(&mut table)?)
    }

    /// Writes in the format that `path` names.
    pub(crate) fn write(&self, path: &Path, file: &mut (dyn Write + Send)) -> Result<()> {
        let index = serde_json::json!({ "index_columns": self.index_columns() }).to_string();
        match extension(path).as_str() {
            "csv" => self.write_delimited(b',', file)?,
            "tsv" => self.write_delimited(b'\t', file)?,
            "parquet" => {
                let metadata = KeyValueMetadata::from_static(vec![(INDEX_KEY.into(), index)]);
                ParquetWriter::new(file)
                    .with_key_value_metadata(Some(metadata))
                    .finish(&mut self.table().clone())?;
            }
            "arrow" | "feather" | "ipc" => {
                let mut writer = IpcWriter::new(file);
                writer.set_custom_schema_metadata(Arc::new(
                    [(INDEX_KEY.into(), index.into())].into(),
                ));
                writer.finish(&mut self.table().clone())?;
            }
            _ => bail!(
                "a frame is saved as .csv, .tsv, .parquet or .arrow; give it one of those endings"
            ),
        }
        Ok(())
    }
}
