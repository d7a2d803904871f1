//! The saved form of a model: versioned JSON, described in `docs/model-format.md`.
//!
//! The format has types of its own, so the rest of the crate can rename and rearrange its types freely. `v2` is what
//! is written, and converts to and from a [`Model`]. `v1` is only read, and is upgraded to `v2`. `shared` has the parts
//! that both spell alike. `tests/fixtures` holds a file of each kind in each version, which must keep loading.

mod checksum;
mod mirror;
mod shapes;
mod shared;
mod v1;
mod v2;

pub(super) use shapes::has_shape;
pub(super) use v2::MAX_SAVED_COVARIANCE;

use super::Model;
use crate::base::files::{expand_home, write_bytes};
use crate::base::{Error, Result, ensure};
use checksum::checksum;
use serde_json::{Value as Json, json};
use std::path::Path;

const FORMAT: &str = "logitlab model";
/// The version that is written.
const VERSION: u64 = 2;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "this saved model is damaged ({cause}); save it again, or restore a copy"
    ))
}

impl Model {
    /// The model as a JSON document: its formula, encoding and parameters, but no training rows.
    pub fn to_json(&self) -> Result<String> {
        let body = serde_json::to_value(v2::Body::of(self))?;
        let file = json!({"format": FORMAT, "version": VERSION, "checksum": checksum(&body), "model": body});
        Ok(serde_json::to_string_pretty(&file)? + "\n")
    }

    /// Reads what [`Self::to_json`] wrote, in this or an earlier release. The model predicts exactly as the original did.
    pub fn from_json(text: &str) -> Result<Self> {
        let mut file: Json = serde_json::from_str(text).map_err(damaged)?;
        ensure!(
            file["format"] == FORMAT,
            "this is not a saved model; `save MODEL \"FILE.json\"` writes one"
        );
        let version = file["version"]
            .as_u64()
            .filter(|&version| version > 0)
            .ok_or_else(|| damaged("it has no version"))?;
        ensure!(
            version <= VERSION,
            "this model was saved in format version {version}, which is newer than this logitlab's {VERSION}; upgrade logitlab"
        );
        let body = file["model"].take();
        if file["checksum"] != checksum(&body) {
            return Err(damaged("its checksum does not match"));
        }
        let body = match version {
            1 => serde_json::from_value(body).map(v1::Body::upgrade),
            _ => serde_json::from_value(body),
        };
        let fitted = body.map_err(damaged)?.into_fitted();
        shapes::check(&fitted).map_err(damaged)?;
        Ok(Self::new(fitted))
    }

    /// Writes [`Self::to_json`] to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_bytes(path.as_ref(), self.to_json()?.as_bytes())
    }

    /// Reads a model that was [saved](Self::save).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || Self::from_json(&crate::data::decode(&std::fs::read(expand_home(&path))?).0);
        read().map_err(|error| error.during(format!("cannot load {}", path.as_ref().display())))
    }

    /// Whether a file is meant as a saved model, however damaged. Tables can be JSON too.
    pub(crate) fn is_saved_in(path: &Path) -> bool {
        use std::io::Read;
        // Reading the start of a pipe would take it away from the table.
        if !expand_home(path).is_file() {
            return false;
        }
        let mut start = Vec::new();
        let read = std::fs::File::open(expand_home(path))
            .and_then(|file| file.take(4096).read_to_end(&mut start));
        let start = crate::data::decode(&start).0;
        let first_line = start.lines().next().unwrap_or_default().trim();
        let marked = start.contains(&format!("\"{FORMAT}\""))
            || start.contains("\"checksum\":") && start.contains("\"model\":");
        // A model may be cut short before its mark. An indented table soon opens a second bracket.
        let is_stub = first_line == "{"
            && crate::base::files::extension(path) == "json"
            && start.matches(['{', '[']).count() == 1;
        read.is_ok() && (first_line.starts_with('{') && marked || is_stub)
    }
}
