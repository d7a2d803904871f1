//! The saved form of a model: versioned JSON, described in `docs/model-format.md`.
//!
//! The field names of every type that is serialised here are part of that format. `tests/fixtures` holds a version 1
//! file of each model, which must keep loading.

use super::fitted::Fitted;
use super::{Model, Parameters, Recipe, Summary};
use crate::base::files::{expand_home, write_bytes};
use crate::base::{Error, Result, ensure};
use crate::data::encoding::Encoding;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::path::Path;

const FORMAT: &str = "logitlab model";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Body {
    recipe: Recipe,
    encoding: Encoding,
    parameters: Parameters,
    summary: Summary,
    frame: String,
    rows: usize,
}

/// A CRC-32 of the content, whatever the spacing, the order of keys or the spelling of numbers.
fn checksum(body: &Json) -> String {
    fn add(crc: &mut flate2::Crc, value: &Json) {
        match value {
            Json::Number(number) => {
                crc.update(&(number.as_f64().unwrap_or(0.0) + 0.0).to_le_bytes())
            }
            Json::String(text) => crc.update(text.as_bytes()),
            Json::Array(items) => items.iter().for_each(|item| add(crc, item)),
            Json::Object(fields) => {
                for (key, value) in fields.iter().collect::<std::collections::BTreeMap<_, _>>() {
                    crc.update(key.as_bytes());
                    add(crc, value);
                }
            }
            other => crc.update(other.to_string().as_bytes()),
        }
        crc.update(b";");
    }
    let mut crc = flate2::Crc::new();
    add(&mut crc, body);
    format!("{:08x}", crc.sum())
}

/// Whether `lists` is `count` lists of `length` numbers.
pub(super) fn has_shape(lists: &[Vec<f64>], count: usize, length: usize) -> bool {
    lists.len() == count && lists.iter().all(|list| list.len() == length)
}

impl Body {
    fn is_sound(&self) -> bool {
        let (width, classes, rule) = (
            self.encoding.terms.len() + 1,
            self.encoding.classes.len(),
            self.parameters.rule(),
        );
        let outputs = rule.linear().map_or(0, |affine| affine.weights.len());
        self.encoding.is_sound()
            && rule.centre().len() == width
            && rule.is_sound(width, classes)
            && rule
                .gaussians()
                .is_none_or(|gaussians| gaussians.is_sound(width, classes))
            && self
                .summary
                .std_err
                .as_ref()
                .is_none_or(|errors| has_shape(errors, outputs, width))
    }
}

impl Model {
    /// The model as a JSON document: its formula, encoding and parameters, but no training rows.
    pub fn to_json(&self) -> Result<String> {
        let body = serde_json::to_value(Body {
            recipe: self.recipe(),
            encoding: self.encoding().clone(),
            parameters: self.parameters().clone(),
            summary: self.summary().clone(),
            frame: self.frame_name().to_owned(),
            rows: self.rows(),
        })?;
        Ok(serde_json::to_string_pretty(
            &json!({"format": FORMAT, "version": VERSION, "checksum": checksum(&body), "model": body}),
        )? + "\n")
    }

    /// Reads what [`Self::to_json`] wrote. The model predicts exactly as the original did.
    pub fn from_json(text: &str) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::new(format!(
                "this saved model is damaged ({cause}); save it again, or restore a copy"
            ))
        };
        let mut file: Json = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        ensure!(
            file["format"] == FORMAT,
            "this is not a saved model; `save MODEL \"FILE.json\"` writes one"
        );
        let version = file["version"]
            .as_u64()
            .filter(|&version| version > 0)
            .ok_or_else(|| damaged(&"it has no version"))?;
        ensure!(
            version <= VERSION,
            "this model was saved in format version {version}, which is newer than this logitlab's {VERSION}; upgrade logitlab"
        );
        if file["checksum"] != checksum(&file["model"]) {
            return Err(damaged(&"its checksum does not match"));
        }
        let body: Body =
            serde_json::from_value(file["model"].take()).map_err(|error| damaged(&error))?;
        if !body.is_sound() {
            return Err(damaged(&"its parts do not fit together"));
        }
        let Body {
            mut recipe,
            encoding,
            parameters,
            summary,
            frame,
            rows,
        } = body;
        // Before `counts=`, whole weights were counts, and a model whose weights were not has a note that says so.
        let has_counts = !summary
            .notes
            .iter()
            .any(|note| note.starts_with("The weights are not counts"));
        if recipe.handling.weight_column().is_some() && has_counts {
            recipe.handling.counts.get_or_insert(true);
        }
        Ok(Self::new(Fitted {
            recipe,
            encoding,
            parameters,
            summary,
            frame_name: frame,
            rows,
            training: None,
        }))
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
