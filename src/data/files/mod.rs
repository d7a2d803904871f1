//! Files to frames. A file's format is told from its content, so a wrong ending does no harm.
//!
//! Delimited text and workbooks go through the same steps: [`layout`] finds the table among the rows, [`grid`] gathers
//! its cells as text, and [`typing`] reads each column by the rules of [`cells`].

mod arff;
mod cells;
mod columnar;
mod delimited;
mod encoding;
mod footprint;
mod foreign;
mod grid;
mod json;
mod labelled;
mod layout;
mod source;
mod spelling;
mod spss;
mod stata;
mod typing;
mod workbook;
mod write;

pub(super) use cells::quantity;
pub use cells::{DateOrder, Decimal};
pub(crate) use encoding::decode;
pub(super) use spelling::{look_typed, near_match, spellings};

use super::{DATASETS, Frame};
use crate::base::files::{expand_home, extension, folder_of};
use crate::base::words::{listed, nearest, suggestion};
use crate::base::{Error, Result, bail, ensure, setters};
use polars::prelude::*;
use std::path::Path;

/// Loads a built-in table by name, or a file: delimited text, Parquet, Arrow, JSON, a workbook, Stata, SPSS or ARFF,
/// which may be gzipped or alone in a zip.
pub fn load(source: impl AsRef<Path>) -> Result<Frame> {
    Load::default().read(source)
}

/// How to read a file. Whatever is not set is decided from the file, and the frame's first note says how.
#[derive(Clone, Debug, Default)]
pub struct Load {
    sep: Option<char>,
    decimal: Option<Decimal>,
    dates: Option<DateOrder>,
    encoding: Option<String>,
    skip: Option<usize>,
    header: Option<bool>,
    index: Option<bool>,
    extras: Option<bool>,
    sheet: Option<String>,
    na: Option<Vec<String>>,
    text: Vec<String>,
}

/// A table on its way to being a frame, with what was decided about it.
#[derive(Default)]
struct Loaded {
    columns: Vec<Series>,
    /// Phrases for the one line that says how the file was read.
    decisions: Vec<String>,
    notes: Vec<String>,
    /// Columns that could be read in two ways, each with the error that using it gives.
    unclear: Vec<(String, String)>,
    row_index: Option<String>,
    /// The columns that the file itself lists as its index.
    stored_index: Vec<String>,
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

    /// Loads a built-in table by name, or a file.
    pub fn read(&self, source: impl AsRef<Path>) -> Result<Frame> {
        let source = source.as_ref();
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        if let Some(dataset) = DATASETS
            .iter()
            .find(|dataset| source == Path::new(dataset.name))
        {
            let loaded = delimited::read(dataset.csv, &self.clone().sep(','))?;
            return Loaded {
                decisions: Vec::new(),
                ..loaded
            }
            .into_frame(dataset.name, &name);
        }
        let read = || crate::base::error::catch_panic(|| self.read_file(&expand_home(source)));
        let loaded =
            read().map_err(|error| error.during(format!("cannot load {}", source.display())))?;
        loaded.into_frame(
            &source.file_stem().unwrap_or_default().to_string_lossy(),
            &name,
        )
    }

    fn read_file(&self, path: &Path) -> Result<Loaded> {
        ensure!(!path.is_dir(), "it is a folder; name a file in it");
        let file = std::fs::File::open(path).map_err(|error| {
            if error.kind() == std::io::ErrorKind::NotFound {
                not_found(path)
                    .with_kind(crate::ErrorKind::Io)
                    .with_source(error)
            } else {
                error.into()
            }
        })?;
        source::with_bytes(&file, |bytes| {
            let Some((entry, unzipped)) = source::unzip(bytes, path)? else {
                return self.read_bytes(bytes, path);
            };
            let mut loaded = self
                .read_bytes(&unzipped, &entry)
                .map_err(|error| error.during(format!("{} in it", entry.display())))?;
            loaded
                .decisions
                .insert(0, format!("the zip's {}", entry.display()));
            Ok(loaded)
        })
    }

    fn read_bytes(&self, bytes: &[u8], path: &Path) -> Result<Loaded> {
        let unpacked = source::gunzip(bytes)?;
        let bytes = unpacked.as_deref().unwrap_or(bytes);
        foreign::refuse(bytes, path)?;
        footprint::check(bytes)?;
        let is_workbook =
            bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(&[0xD0, 0xCF, 0x11, 0xE0]);
        ensure!(
            is_workbook || self.sheet.is_none(),
            "it is no workbook, so it has no sheets; leave out `sheet=`"
        );
        let mut loaded = match bytes {
            _ if is_workbook => workbook::read(bytes, self)?,
            _ if stata::opens(bytes) => stata::read(bytes, self)?,
            _ if spss::opens(bytes) => spss::read(bytes, self)?,
            _ => columnar::read(bytes, self)?.map_or_else(|| self.read_text(bytes, path), Ok)?,
        };
        loaded
            .decisions
            .extend(unpacked.is_some().then(|| "gzipped".to_owned()));
        Ok(loaded)
    }

    /// The encoding that the caller named.
    fn given_encoding(&self) -> Result<Option<&'static encoding_rs::Encoding>> {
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

    fn read_text(&self, bytes: &[u8], path: &Path) -> Result<Loaded> {
        let (text, encoding) = match self.given_encoding()? {
            None => decode(bytes),
            Some(encoding) => (encoding.decode(bytes).0, encoding.name()),
        };
        let start = &text.as_bytes()[..text.len().min(4096)];
        ensure!(
            start.iter().filter(|&&byte| byte < 9).count() * 50 <= start.len().max(100),
            "it is not text, or a format that logitlab reads; save it as CSV, Parquet or Excel, or give `encoding=\"utf-16le\"` if it is that"
        );
        let opening = text.trim_start();
        ensure!(
            !opening.is_empty(),
            "it is empty; check the export that made it"
        );
        ensure!(
            !opening.starts_with("<!")
                && !opening.starts_with("<?")
                && !opening.starts_with("<html"),
            "it is a web page or XML, not a table; save it as CSV"
        );
        let is_json =
            json::opens(opening) || matches!(extension(path).as_str(), "json" | "jsonl" | "ndjson");
        let mut loaded = if arff::opens(opening) {
            arff::read(&text, self)?
        } else if is_json {
            json::read(&text, self)?
        } else {
            delimited::read(&text, self)?
        };
        loaded
            .decisions
            .extend((encoding != "UTF-8").then(|| format!("in {encoding}")));
        Ok(loaded)
    }

    /// A table from a format that has types of its own.
    fn typed(&self, format: &str, table: PolarsResult<DataFrame>) -> Result<Loaded> {
        let table = table.map_err(|error| damaged(format, error))?;
        let read = |column: &Column| {
            let column = column.as_materialized_series().to_storage();
            let is_kept_as_text = self.text.iter().any(|name| name == column.name().as_str());
            if is_kept_as_text {
                column.cast(&DataType::String)
            } else {
                Ok(column.clone())
            }
        };
        let columns = table
            .columns()
            .iter()
            .map(read)
            .collect::<PolarsResult<Vec<Series>>>()?;
        let marked = columns
            .iter()
            .find(|column| column.name().starts_with("__index_level_"));
        let row_index = match self.index {
            None => marked,
            Some(wanted) => marked.or(columns.first()).filter(|_| wanted),
        };
        Ok(Loaded {
            row_index: row_index.map(|column| column.name().to_string()),
            columns,
            decisions: vec![format.into()],
            ..Loaded::default()
        })
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "it is damaged, or not {format} as expected ({cause}); export it again"
    ))
}

fn not_found(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let entries = std::fs::read_dir(folder_of(path))
        .into_iter()
        .flatten()
        .flatten()
        .take(10_000);
    let neighbours: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let built_in = || DATASETS.iter().map(|dataset| dataset.name);
    Error::new(match nearest(&name, neighbours.iter().map(String::as_str)) {
        Some(near) if nearest(&name, built_in()).is_none() || path.extension().is_some() => {
            format!("there is no such file; did you mean \"{near}\"?")
        }
        _ if path.extension().is_none() && path == Path::new(&*name) => {
            format!("there is no such built-in table or file; {}", suggestion(&name, built_in()))
        }
        _ => "there is no such file; check the path, which starts from the folder where logitlab runs".to_owned(),
    })
}

impl Loaded {
    fn into_frame(mut self, name: &str, file: &str) -> Result<Frame> {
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
            .filter(|column| super::ordered::has_own_order(column));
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
