//! Tracks which files a script or notebook wrote, so that it can replace them without asking.
//!
//! A script or a notebook is run again and again, so each file that it writes gets a receipt in the
//! user's data folder: who wrote it, and a checksum that shows whether it has been edited since.

use crate::base::files::{extension, write_atomically, write_bytes};
use crate::base::{Control, Result, bail};
use flate2::{Crc, CrcWriter};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

/// Writes a file's content. It may be called more than once.
pub(super) type Content<'a> = &'a dyn Fn(&mut (dyn Write + Send)) -> Result<()>;

/// The saved work that a session runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Author {
    /// The script at this path.
    Script(PathBuf),
    /// A notebook, with its path if Jupyter tells it.
    Notebook(Option<PathBuf>),
}

impl Author {
    /// The script or the notebook at `path`.
    pub fn of_file(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if extension(&path) == "ipynb" {
            Self::Notebook(Some(path))
        } else {
            Self::Script(path)
        }
    }

    /// Whether this is the same script or notebook as `earlier`, as far as can be told.
    fn continues(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            // If the earlier notebook's file is gone, assume that it was renamed, as every
            // Untitled.ipynb is.
            (Self::Notebook(Some(path)), Self::Notebook(Some(earlier))) => {
                path == earlier || !earlier.exists()
            }
            (Self::Notebook(_), Self::Notebook(_)) => true,
            _ => self == earlier,
        }
    }
}

/// A content's CRC-32, and its length modulo 2³².
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Checksum(u32, u32);

impl Checksum {
    fn new(crc: &Crc) -> Self {
        Self(crc.sum(), crc.amount())
    }

    fn of_file(path: &Path) -> Result<Self> {
        let mut sink = CrcWriter::new(std::io::sink());
        std::io::copy(&mut File::open(path)?, &mut sink)?;
        Ok(Self::new(sink.crc()))
    }
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    author: Author,
    checksum: Checksum,
}

impl Receipt {
    /// Each output has a receipt of its own, so programs that run at once need no lock.
    fn place(output: &Path) -> Option<PathBuf> {
        let mut hasher = DefaultHasher::new();
        output.hash(&mut hasher);
        Some(
            dirs::data_local_dir()?.join(format!("logitlab/outputs/{:016x}.json", hasher.finish())),
        )
    }

    fn read(output: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::place(output)?).ok()?).ok()
    }

    fn store(&self, output: &Path) -> Result<()> {
        let Some(place) = Self::place(output) else {
            return Ok(());
        };
        std::fs::create_dir_all(crate::base::files::folder_of(&place))?;
        write_bytes(&place, &serde_json::to_vec(self)?)
    }
}

/// Compares what is written with what a file holds.
struct Matcher<R> {
    old: R,
    same: bool,
}

impl<R: Read> Write for Matcher<R> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let mut old = vec![0; bytes.len()];
        self.same = self.same && self.old.read_exact(&mut old).is_ok() && old == bytes;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Whether the file at `path` holds exactly this content.
fn holds(path: &Path, content: Content) -> Result<bool> {
    let mut matcher = Matcher {
        old: BufReader::new(File::open(path)?),
        same: true,
    };
    content(&mut matcher)?;
    Ok(matcher.same && matcher.old.read(&mut [0])? == 0)
}

/// The files that a session has written.
#[derive(Default)]
pub(super) struct Outputs {
    /// Statements typed at the prompt have no author, and may replace only what this run wrote.
    pub author: Option<Author>,
    /// What this run wrote, by canonical path.
    written: HashMap<PathBuf, Checksum>,
}

impl Outputs {
    /// Writes a file atomically. Overwriting needs `replace`, unless this author wrote the file and
    /// nobody has edited it since.
    pub fn write(
        &mut self,
        path: &Path,
        replace: bool,
        control: &Control,
        content: Content,
    ) -> Result<()> {
        if path.is_file() && !replace {
            let own = self.own_checksums(&path.canonicalize()?);
            if own.is_empty() || !own.contains(&Checksum::of_file(path)?) {
                if holds(path, content)? {
                    self.remember(path, Checksum::of_file(path)?);
                    return Ok(());
                }
                let cause = if own.is_empty() {
                    "exists already, with other content"
                } else {
                    "has been changed since it was written here"
                };
                bail!(
                    "{} {cause}; choose another name, or add `replace=true`",
                    path.display()
                );
            }
        }
        let mut checksum = Checksum::new(&Crc::new());
        write_atomically(path, control, |file| {
            let mut file = CrcWriter::new(file);
            content(&mut file)?;
            checksum = Checksum::new(file.crc());
            Ok(())
        })?;
        self.remember(path, checksum);
        Ok(())
    }

    /// What this work last wrote to `path`, in this run and in any other.
    fn own_checksums(&self, path: &Path) -> Vec<Checksum> {
        let receipt = self
            .author
            .as_ref()
            .and_then(|author| Receipt::read(path).filter(|kept| author.continues(&kept.author)));
        self.written
            .get(path)
            .copied()
            .into_iter()
            .chain(receipt.map(|receipt| receipt.checksum))
            .collect()
    }

    fn remember(&mut self, path: &Path, checksum: Checksum) {
        let Ok(path) = path.canonicalize() else {
            return;
        };
        if let Some(author) = self.author.clone() {
            // A failure to save the receipt is ignored. The output is already written, and a later
            // run will only ask before replacing it.
            let _ = Receipt { author, checksum }.store(&path);
        }
        self.written.insert(path, checksum);
    }
}
