//! Jupyter's notebook format, version 4. A notebook is held as its JSON, so fields that logitlab
//! does not use are preserved.

use crate::base::files::extension;
use crate::base::{Control, Error, Result, bail, ensure};
use crate::display::{Document, Media, saved_cell};
use crate::session::{Entry, Output, Session};
use serde_json::{Value as Json, json};
use std::path::Path;

/// A Jupyter notebook of logitlab statements.
pub struct Notebook {
    json: Json,
    /// For each cell, what it showed when it was run here.
    shown: Vec<Vec<Document>>,
}

/// A cell as a page shows it.
pub(super) struct Cell<'a> {
    pub kind: &'a str,
    pub source: String,
    pub shown: &'a [Document],
}

/// How editors and nbconvert should treat the code. Notebooks and the kernel share it.
pub(crate) fn language_info() -> Json {
    // Of the languages that they know, R suits the formulas, strings and comments best.
    json!({
        "codemirror_mode": "r",
        "file_extension": ".lab",
        "mimetype": "text/x-logitlab",
        "name": "logitlab",
        "pygments_lexer": "r",
        "version": env!("CARGO_PKG_VERSION"),
    })
}

/// The type and the content of the Jupyter output for a piece of a document. Notebooks and the
/// kernel share it.
pub(crate) fn output(media: Media, count: usize) -> (&'static str, Json) {
    match media.get("text/plain") {
        Some(text) if media.len() == 1 => (
            "stream",
            json!({"name": "stdout", "text": format!("{text}\n")}),
        ),
        _ if media.contains_key("text/html") && !media.contains_key("image/png") => (
            "execute_result",
            json!({"data": media, "execution_count": count, "metadata": {}}),
        ),
        _ => ("display_data", json!({"data": media, "metadata": {}})),
    }
}

/// Text as a list of lines, as Jupyter saves it, so that versions compare line by line.
fn lines(text: &str) -> Json {
    text.split_inclusive('\n').collect()
}

fn store_outputs(cell: &mut Json, count: Option<usize>, shown: &[Document]) {
    let stored = |media: Media| {
        let (kind, mut content) = output(media, count.unwrap_or(0));
        content["output_type"] = kind.into();
        content
    };
    cell["execution_count"] = count.into();
    cell["outputs"] = shown.iter().flat_map(Document::media).map(stored).collect();
}

impl Notebook {
    /// A cell for each statement, with its outputs. A `note` becomes a Markdown cell.
    pub fn from_transcript(transcript: &[Entry]) -> Self {
        let cell = |(number, entry): (usize, &Entry)| {
            let kind = if entry.note.is_some() {
                "markdown"
            } else {
                "code"
            };
            json!({
                "cell_type": kind,
                "id": format!("cell-{number}"),
                "metadata": {},
                "source": lines(entry.note.as_ref().unwrap_or(&entry.source)),
            })
        };
        let metadata = json!({
            "kernelspec": {"display_name": "logitlab", "language": "logitlab", "name": "logitlab"},
            "language_info": language_info(),
        });
        let cells: Json = (1..).zip(transcript).map(cell).collect();
        let json =
            json!({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5});
        Self {
            json,
            shown: transcript.iter().map(|entry| entry.shown.clone()).collect(),
        }
    }

    /// Reads the text of an `.ipynb` file.
    pub fn parse(text: &str) -> Result<Self> {
        let json: Json = serde_json::from_str(text).map_err(|error| {
            Error::new(format!(
                "this notebook is damaged ({error}); restore a copy"
            ))
        })?;
        let Some(cells) = json["cells"]
            .as_array()
            .filter(|cells| json["nbformat"] == 4 && cells.iter().all(Json::is_object))
        else {
            bail!("this is not a notebook of format 4; open it in Jupyter and save it again");
        };
        let language = json["metadata"]["kernelspec"]["language"]
            .as_str()
            .or(json["metadata"]["language_info"]["name"].as_str())
            .unwrap_or("logitlab");
        ensure!(
            language == "logitlab",
            "this notebook is in {language}, not logitlab; run it in Jupyter with its own kernel"
        );
        Ok(Self {
            shown: vec![Vec::new(); cells.len()],
            json,
        })
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let cells = self.json["cells"]
            .as_array()
            .into_iter()
            .flatten()
            .zip(&self.shown);
        cells.map(|(cell, shown)| Cell {
            kind: cell["cell_type"].as_str().unwrap_or_default(),
            source: saved_cell::source(cell),
            shown,
        })
    }

    /// Runs the code cells in order. A failure comes with the source of its cell.
    pub fn run(
        &mut self,
        session: &mut Session,
        control: &Control,
        show: &mut dyn FnMut(&Output),
    ) -> Result<(), (Error, String)> {
        let cells: Vec<(String, String)> = self
            .cells()
            .map(|cell| (cell.kind.to_owned(), cell.source))
            .collect();
        for shown in &mut self.shown {
            shown.clear();
        }
        let mut any_ran = false;
        for (number, ((kind, source), shown)) in (1..).zip(cells.into_iter().zip(&mut self.shown)) {
            if kind == "markdown" {
                session.add_markdown(&source);
            }
            if kind != "code" || session.is_finished() {
                continue;
            }
            let outcome = session.execute(&source, control, &mut |output| {
                show(output);
                shown.push(output.document.clone());
            });
            match outcome {
                Ok(()) => any_ran = true,
                Err(error) if error.is_interrupted() && any_ran => {
                    return Err((
                        error.worded(format!(
                            "interrupted in cell {number}; the cells before it ran"
                        )),
                        source,
                    ));
                }
                Err(error) => return Err((error.during(format!("cell {number}")), source)),
            }
        }
        Ok(())
    }

    /// Fails unless `path` names a kind of file that a notebook can be written as.
    pub fn check_path(path: &Path) -> Result<()> {
        ensure!(
            matches!(extension(path).as_str(), "ipynb" | "html"),
            "the result is written as .ipynb or .html; give {} one of those endings",
            path.display()
        );
        Ok(())
    }

    /// The bytes of an `.ipynb` or `.html` file, with the outputs of the run.
    pub fn file_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        Self::check_path(path)?;
        if extension(path) == "html" {
            return Ok(super::page::html(self).into_bytes());
        }
        let mut json = self.json.clone();
        // A kernel would do this too, and nbconvert finds its lexer here.
        if let Some(metadata) = json["metadata"].as_object_mut() {
            metadata.insert("language_info".into(), language_info());
        }
        let mut count = 0;
        for (cell, shown) in json["cells"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .zip(&self.shown)
            .filter(|(cell, _)| cell["cell_type"] == "code")
        {
            let is_empty = saved_cell::source(cell).trim().is_empty();
            count += usize::from(!is_empty);
            store_outputs(cell, (!is_empty).then_some(count), shown);
        }
        let mut bytes = Vec::new();
        let layout = serde_json::ser::PrettyFormatter::with_indent(b" ");
        serde::Serialize::serialize(
            &json,
            &mut serde_json::Serializer::with_formatter(&mut bytes, layout),
        )?;
        bytes.push(b'\n');
        Ok(bytes)
    }
}
