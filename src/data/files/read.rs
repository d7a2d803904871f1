//! Tells a file's format from its content, and hands it to that format's reader.

use super::{
    Load, Loaded, arff, columnar, decode, delimited, footprint, foreign, json, source, spss, stata,
    workbook,
};
use crate::base::files::{expand_home, extension, folder_of};
use crate::base::words::{nearest, suggestion};
use crate::base::{Error, Result, ensure};
use crate::data::{DATASETS, Frame};
use std::path::Path;

/// The bytes at the start of a text that are checked for control characters.
const CHECKED_BYTES: usize = 4096;
/// Content is binary if more than one byte in this many is a control character.
const BYTES_PER_CONTROL: usize = 50;
/// A short text may still have this many control characters.
const TOLERATED_CONTROLS: usize = 2;
/// The most files of a folder that are searched for a similar name, so that the error is prompt.
const MAX_NEIGHBOURS: usize = 10_000;

/// Loads a built-in table by name, or a file: delimited text, Parquet, Arrow, JSON, a workbook,
/// Stata, SPSS or ARFF, which may be gzipped or alone in a zip.
pub fn load(source: impl AsRef<Path>) -> Result<Frame> {
    Load::default().read(source)
}

impl Load {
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
        loaded.take_names(self)?;
        if unpacked.is_some() {
            loaded.decisions.push("gzipped".to_owned());
        }
        Ok(loaded)
    }

    fn read_text(&self, bytes: &[u8], path: &Path) -> Result<Loaded> {
        let (text, encoding) = match self.given_encoding()? {
            None => decode(bytes),
            Some(encoding) => (encoding.decode(bytes).0, encoding.name()),
        };
        let start = &text.as_bytes()[..text.len().min(CHECKED_BYTES)];
        let controls = start.iter().filter(|&&byte| byte < b'\t').count();
        ensure!(
            controls <= TOLERATED_CONTROLS.max(start.len() / BYTES_PER_CONTROL),
            "it is not text, or a format that logitlab reads; save it as CSV, Parquet or Excel, \
             or give `encoding=\"utf-16le\"` if it is that"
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
        if encoding != "UTF-8" {
            loaded.decisions.push(format!("in {encoding}"));
        }
        Ok(loaded)
    }
}

fn not_found(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let entries = std::fs::read_dir(folder_of(path))
        .into_iter()
        .flatten()
        .flatten()
        .take(MAX_NEIGHBOURS);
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
        _ => "there is no such file; check the path, which starts from the folder where logitlab \
            runs".to_owned(),
    })
}
