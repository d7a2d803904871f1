//! What every format's reader gives back, and how that becomes a frame.

use super::Load;
use crate::base::words::{counted, listed};
use crate::base::{Error, Result, ensure};
use crate::data::{Frame, ordered};
use polars::prelude::*;

/// A table on its way to being a frame, with what was decided about it.
#[derive(Default)]
pub(super) struct Loaded {
    pub columns: Vec<Series>,
    /// Phrases for the one line that says how the file was read.
    pub decisions: Vec<String>,
    pub notes: Vec<String>,
    /// Columns that could be read in two ways, each with the error that using it gives.
    pub unclear: Vec<(String, String)>,
    pub row_index: Option<String>,
    /// The columns that the file itself lists as its index.
    pub stored_index: Vec<String>,
}

impl Loaded {
    /// Gives the columns the names of `names=`, if there are any. Doing so again changes nothing.
    pub fn take_names(&mut self, options: &Load) -> Result<()> {
        let Some(names) = &options.names else {
            return Ok(());
        };
        ensure!(
            names.len() == self.columns.len(),
            "`names=` has {}, but the table has {}; give one name for each",
            counted(names.len(), "name"),
            counted(self.columns.len(), "column")
        );
        let mut taken = PlHashSet::default();
        for name in names {
            ensure!(
                !name.trim().is_empty(),
                "`names=` has an empty name; give it a word"
            );
            ensure!(
                taken.insert(name),
                "`names=` has `{name}` twice; change one"
            );
        }
        for known in self.row_index.iter_mut().chain(&mut self.stored_index) {
            if let Some(place) = self
                .columns
                .iter()
                .position(|column| column.name() == known.as_str())
            {
                known.clone_from(&names[place]);
            }
        }
        for (column, name) in self.columns.iter_mut().zip(names) {
            column.rename(name.into());
        }
        Ok(())
    }

    pub fn into_frame(mut self, name: &str, file: &str) -> Result<Frame> {
        ensure!(
            !self.columns.is_empty(),
            "{file} holds no table; check the export that made it"
        );
        let row_index: Vec<String> = self
            .row_index
            .into_iter()
            .chain(self.stored_index)
            .collect();
        if !row_index.is_empty() {
            let verb = if row_index.len() == 1 { "is" } else { "are" };
            self.decisions.push(format!(
                "{} {verb} a row index, which `.` leaves out",
                listed(&row_index, 4)
            ));
        }
        let ordered = self
            .columns
            .iter()
            .filter(|column| ordered::has_own_order(column));
        let ordered: Vec<&str> = ordered.map(|column| column.name().as_str()).collect();
        if !ordered.is_empty() {
            self.decisions.push(format!(
                "the categories of {} keep their stored order",
                listed(ordered, 4)
            ));
        }
        let mut frame = Frame::from_columns(self.columns)?.named(name);
        let facts = std::sync::Arc::make_mut(&mut frame.facts);
        let unclear = self
            .unclear
            .iter()
            .map(|(_, message)| format!("{message}."))
            .collect::<Vec<_>>();
        facts.row_index = row_index;
        facts.unclear = self.unclear;
        let line = (!self.decisions.is_empty())
            .then(|| format!("Read {file}: {}.", self.decisions.join("; ")));
        Ok(frame.with_notes(line.into_iter().chain(self.notes).chain(unclear).collect()))
    }
}

impl Load {
    /// A table from a format that has types of its own.
    pub(super) fn typed(&self, format: &str, table: PolarsResult<DataFrame>) -> Result<Loaded> {
        let table = table.map_err(|error| damaged(format, error))?;
        let read = |(place, column): (usize, &Column)| {
            let column = column.as_materialized_series().to_storage();
            let given = self.names.as_ref().and_then(|names| names.get(place));
            let name = given.map_or(column.name().as_str(), String::as_str);
            let is_kept_as_text = self.text.iter().any(|kept| kept == name);
            if is_kept_as_text {
                column.cast(&DataType::String)
            } else {
                Ok(column.clone())
            }
        };
        let columns = table
            .columns()
            .iter()
            .enumerate()
            .map(read)
            .collect::<PolarsResult<Vec<Series>>>()?;
        let marked = columns
            .iter()
            .find(|column| column.name().starts_with("__index_level_"));
        let row_index = match self.index {
            None => marked,
            Some(true) => marked.or(columns.first()),
            Some(false) => None,
        };
        Ok(Loaded {
            row_index: row_index.map(|column| column.name().to_string()),
            columns,
            decisions: vec![format.into()],
            ..Loaded::default()
        })
    }
}

pub(super) fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "it is damaged, or not {format} as expected ({cause}); export it again"
    ))
}
