//! Saved work: a transcript as a `.lab` script, a Jupyter notebook or one HTML page, and a notebook
//! run again.

mod ipynb;
mod page;

pub use ipynb::Notebook;
#[cfg(feature = "frontend")]
pub(crate) use ipynb::{language_info, output};

use crate::base::files::extension;
use crate::base::{Result, bail};
use crate::session::{Entry, Session};
use std::path::Path;

/// A session whose `export` verb works.
pub fn session() -> Session {
    Session::default().with_exporter(export)
}

/// The bytes of a `.lab`, `.ipynb` or `.html` file of a transcript.
pub fn export(transcript: &[Entry], path: &Path) -> Result<Vec<u8>> {
    // In a script, `%%rust` needs its end marked, since no cell ends it.
    let line = |entry: &Entry| {
        let is_open_cell = entry.source.lines().any(|line| line.starts_with("%%rust"))
            && !entry.source.ends_with("\n%%end");
        format!(
            "{}{}\n",
            entry.source,
            if is_open_cell { "\n%%end" } else { "" }
        )
    };
    match extension(path).as_str() {
        "lab" => Ok(transcript.iter().map(line).collect::<String>().into_bytes()),
        "ipynb" | "html" => Notebook::from_transcript(transcript).file_bytes(path),
        _ => bail!(
            "work is exported as .lab, .ipynb or .html; give {} one of those endings",
            path.display()
        ),
    }
}
