//! Files to frames.

mod write;

use super::{DATASETS, Frame};
use crate::base::files::{expand_home, extension};
use crate::base::words::suggestion;
use crate::base::{Error, Result, bail};
use polars::prelude::*;
use std::io::Cursor;
use std::path::Path;

/// Loads a built-in table by name, or a file.
pub fn load(source: impl AsRef<Path>) -> Result<Frame> {
    Load::default().read(source)
}

/// Bytes as text, in whichever encoding they are, and that encoding's name.
pub fn decode(bytes: &[u8]) -> (std::borrow::Cow<'_, str>, &'static str) {
    let encoding = encoding_rs::Encoding::for_label(csv_nose::detect_encoding(bytes).name.as_bytes())
        .unwrap_or(encoding_rs::UTF_8);
    let (text, used, _) = encoding.decode(bytes);
    (text, used.name())
}

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct Load {}

impl Load {
    /// Loads a built-in table by name, or a file.
    pub fn read(&self, source: impl AsRef<Path>) -> Result<Frame> {
        let source = source.as_ref();
        let bytes = match DATASETS.iter().find(|dataset| source == Path::new(dataset.name)) {
            Some(dataset) => dataset.csv.as_bytes().to_vec(),
            None if source.extension().is_none() && !source.exists() => {
                let name = source.to_string_lossy();
                bail!(
                    "there is no built-in table `{name}`; {}",
                    suggestion(&name, DATASETS.iter().map(|dataset| dataset.name))
                )
            }
            None => std::fs::read(expand_home(source)).map_err(|error| Error::from(error).during(source.display()))?,
        };
        let table = if extension(source) == "parquet" {
            ParquetReader::new(Cursor::new(bytes)).finish()?
        } else {
            CsvReadOptions::default()
                .with_infer_schema_length(None)
                .map_parse_options(|options| {
                    options.with_try_parse_dates(true).with_null_values(Some(NullValues::AllColumnsSingle("NA".into())))
                })
                .into_reader_with_file_handle(Cursor::new(bytes))
                .finish()?
        };
        Ok(Frame::new(table)?.named(&source.file_stem().unwrap_or_default().to_string_lossy()))
    }
}
