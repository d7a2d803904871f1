//! Frames to files.

use crate::base::files::{extension, write_atomically};
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use polars::prelude::*;
use std::io::Write;
use std::path::Path;

impl Frame {
    /// Writes a `.csv`, `.tsv`, `.parquet` or `.arrow` file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &Control::default(), |file| self.write(path.as_ref(), file))
    }

    /// Writes in the format that `path` names.
    pub(crate) fn write(&self, path: &Path, file: &mut (dyn Write + Send)) -> Result<()> {
        let mut table = self.table().clone();
        match extension(path).as_str() {
            "csv" => CsvWriter::new(file).finish(&mut table)?,
            "tsv" => CsvWriter::new(file).with_separator(b'\t').finish(&mut table)?,
            "parquet" => drop(ParquetWriter::new(file).finish(&mut table)?),
            "arrow" | "feather" | "ipc" => IpcWriter::new(file).finish(&mut table)?,
            _ => bail!("a frame is saved as .csv, .tsv, .parquet or .arrow; give it one of those endings"),
        }
        Ok(())
    }
}
