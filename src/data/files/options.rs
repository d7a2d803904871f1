//! The options of `load`.

use super::cells::{DateOrder, Decimal};
use crate::base::{Result, bail, setters};

/// How to read a file. Whatever is not set is decided from the file, and the frame's first note
/// says how.
#[derive(Clone, Debug, Default)]
pub struct Load {
    pub(super) sep: Option<char>,
    pub(super) decimal: Option<Decimal>,
    pub(super) dates: Option<DateOrder>,
    pub(super) encoding: Option<String>,
    pub(super) skip: Option<usize>,
    pub(super) header: Option<bool>,
    pub(super) index: Option<bool>,
    pub(super) extras: Option<bool>,
    pub(super) sheet: Option<String>,
    pub(super) na: Option<Vec<String>>,
    pub(super) text: Vec<String>,
    pub(super) names: Option<Vec<String>>,
}

impl Load {
    setters! {
        /// The character between fields. A space stands for any run of spaces.
        sep: Some(char),
        /// The decimal mark.
        decimal: Some(Decimal),
        /// Whether 01/02/2024 has its day or its month first.
        dates: Some(DateOrder),
        /// The text's encoding, such as `windows-1252`.
        encoding: Some(&str),
        /// The number of lines above the header.
        skip: Some(usize),
        /// Whether the first row holds names.
        header: Some(bool),
        /// Whether the first column only numbers the rows, so that `.` leaves it out.
        index: Some(bool),
        /// Whether to keep a row of units under the header, and totals or remarks below the table.
        extras: Some(bool),
        /// A workbook's sheet, by name or by number from 1.
        sheet: Some(&str),
    }

    /// The cells that mean a missing value, in place of the usual ones. An empty cell always does.
    #[must_use]
    pub fn na(self, markers: &[&str]) -> Self {
        Self {
            na: Some(markers.iter().map(|&marker| marker.to_owned()).collect()),
            ..self
        }
    }

    /// Columns to keep as text, such as postcodes.
    #[must_use]
    pub fn text(self, columns: &[&str]) -> Self {
        Self {
            text: columns.iter().map(|&name| name.to_owned()).collect(),
            ..self
        }
    }

    /// A name for every column, in order, in place of any that the file has. [`Self::text`] then
    /// takes these names.
    #[must_use]
    pub fn names(self, names: &[&str]) -> Self {
        Self {
            names: Some(names.iter().map(|&name| name.to_owned()).collect()),
            ..self
        }
    }

    /// The encoding that the caller named.
    pub(super) fn given_encoding(&self) -> Result<Option<&'static encoding_rs::Encoding>> {
        match self
            .encoding
            .as_ref()
            .map(|label| encoding_rs::Encoding::for_label(label.as_bytes()))
        {
            Some(None) => {
                bail!("that encoding is unknown; try \"utf-8\", \"utf-16le\" or \"windows-1252\"")
            }
            known => Ok(known.flatten()),
        }
    }
}
