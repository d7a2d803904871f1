//! The bytes of a file, and of the one table that an archive holds.
//!
//! A file is copied into memory and never mapped, since reading a map of a file that has been cut
//! short ends the process.

use super::footprint;
use crate::base::files::extension;
use crate::base::words::{counted, listed};
use crate::base::{Error, Result, bail, ensure, limits};
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

/// Endings that only tables have. Beside such a file, a `.txt` is taken for its description.
const TABLE_ENDINGS: [&str; 19] = [
    "csv", "tsv", "tab", "data", "parquet", "arrow", "feather", "ipc", "json", "jsonl", "ndjson",
    "xlsx", "xls", "ods", "dta", "sav", "zsav", "arff", "gz",
];
/// Endings of the documents that come with tables.
const DOCUMENT_ENDINGS: [&str; 8] = ["md", "pdf", "names", "html", "doc", "docx", "png", "jpg"];
/// Entries that make a zip an office document.
const OFFICE_ENTRIES: [&str; 3] = ["[Content_Types].xml", "xl/workbook.xml", "content.xml"];

/// Hands the file's bytes to `parse`. If the file changed meanwhile, they may be half of each
/// version, which is an error.
pub(super) fn with_bytes<T>(mut file: &File, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let before = file.metadata()?;
    if !before.is_file() {
        return parse(&read_limited(file)?);
    }
    footprint::claim(before.len() as f64)?;
    // An anonymous map has no file behind it. With huge pages it fills four times as fast as a
    // `Vec` does.
    let mut bytes = memmap2::MmapMut::map_anon(before.len() as usize)?;
    #[cfg(target_os = "linux")]
    let _ = bytes.advise(memmap2::Advice::HugePage);
    let parsed = crate::base::error::catch_panic(|| {
        file.read_exact(&mut bytes)?;
        parse(&bytes)
    });
    let after = file.metadata()?;
    ensure!(
        after.len() == before.len() && after.modified().ok() == before.modified().ok(),
        "it changed while it was being read; load it again once the program that writes it has \
         finished"
    );
    parsed
}

fn ensure_within_limit(length: u64) -> Result<()> {
    if length > limits::UNPACKED_BYTES {
        return Err(crate::Error::past_limit(format!(
            "it is past the limit of {} GB for a stream; write it to a plain file first",
            limits::UNPACKED_BYTES >> 30
        )));
    }
    Ok(())
}

/// Reads to the end, which for a device or a crafted archive may never come.
fn read_limited(source: impl Read) -> Result<Vec<u8>> {
    let bytes = footprint::read_to_end(source.take(limits::UNPACKED_BYTES + 1))?;
    ensure_within_limit(bytes.len() as u64)?;
    Ok(bytes)
}

/// What gzipped bytes hold, or nothing if they are not gzipped.
pub(super) fn gunzip(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let unpacked = bytes
        .starts_with(&[0x1f, 0x8b])
        .then(|| read_limited(flate2::read::MultiGzDecoder::new(bytes)));
    unpacked
        .transpose()
        .map_err(|error| error.during("it could not be unpacked"))
}

/// Whether an entry is a file that someone put there, and that may be a table. macOS and Windows
/// add files of their own.
fn may_be_table(entry: &str) -> bool {
    let name = entry
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let is_added = entry.contains("__MACOSX/")
        || name.starts_with('.')
        || name == "thumbs.db"
        || name == "desktop.ini";
    let is_document = ["readme", "license", "licence"]
        .iter()
        .any(|start| name.starts_with(start))
        || DOCUMENT_ENDINGS.contains(&extension(Path::new(&name)).as_str());
    !(name.is_empty() || is_added || is_document)
}

/// The name and the bytes of the one table in a zip, or nothing if the bytes are no zip or are a
/// workbook.
pub(super) fn unzip(bytes: &[u8], path: &Path) -> Result<Option<(PathBuf, Vec<u8>)>> {
    if !bytes.starts_with(b"PK\x03\x04") && !bytes.starts_with(b"PK\x05\x06") {
        return Ok(None);
    }
    let mut archive = match ZipArchive::new(Cursor::new(bytes)) {
        Ok(archive) => archive,
        Err(error) if extension(path) == "zip" => {
            bail!("this zip is damaged ({error}); download or make it again")
        }
        Err(_) => return Ok(None),
    };
    let entries: Vec<String> = archive
        .file_names()
        .flatten()
        .map(|name| name.to_string())
        .collect();
    let is_numpy = !entries.is_empty() && entries.iter().all(|entry| entry.ends_with(".npy"));
    if is_numpy
        || entries
            .iter()
            .any(|entry| OFFICE_ENTRIES.contains(&entry.as_str()))
    {
        return Ok(None);
    }
    let (tables, others): (Vec<&String>, Vec<&String>) =
        (entries.iter().filter(|entry| may_be_table(entry)))
            .partition(|entry| TABLE_ENDINGS.contains(&extension(Path::new(entry)).as_str()));
    let candidates = if tables.is_empty() { others } else { tables };
    let name = match candidates[..] {
        [] => bail!("this zip holds no table; unpack it to see what it does hold"),
        [only] => only,
        _ => bail!(
            "this zip holds {}: {}; unpack it, and load one of them",
            counted(candidates.len(), "table"),
            listed(&candidates, 8)
        ),
    };
    let entry = archive.by_name(name).map_err(|error| {
        Error::new(format!(
            "{name} could not be unpacked ({error}); unpack the zip with another program"
        ))
    })?;
    // The stated size may be false, so the reading is limited too.
    ensure_within_limit(entry.size())?;
    let unpacked = read_limited(entry)
        .map_err(|error| error.during(format!("{name} could not be unpacked")))?;
    Ok(Some((name.into(), unpacked)))
}
