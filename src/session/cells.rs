//! A transcript as the cells of a live notebook, which are run again, deleted and moved, with
//! Markdown between them.
//!
//! Jupyter sends a kernel only code. The order of the cells and their Markdown come from the
//! notebook as last saved.

use super::Entry;
use crate::base::Result;
use crate::display::saved_cell;
use serde_json::Value as Json;
use std::path::Path;

/// The latest run of one code cell.
struct Run {
    id: Option<String>,
    source: String,
    /// How many entries of the transcript it made.
    entries: usize,
}

impl Run {
    /// Notebooks before format 4.5 save no ids, and some clients send none.
    fn is_of(&self, cell: &Json) -> bool {
        match (&self.id, cell["id"].as_str()) {
            _ if cell["cell_type"] != "code" => false,
            (Some(id), Some(saved)) => id == saved,
            _ => self.source == saved_cell::source(cell),
        }
    }
}

fn read_notebook(path: &Path) -> Result<Json> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

/// The statements that succeeded, and the cells that they came from.
#[derive(Default)]
pub(super) struct Transcript {
    entries: Vec<Entry>,
    /// The runs, in the order of their entries. It is empty outside a live notebook.
    runs: Vec<Run>,
    /// The run that new entries belong to.
    current: Option<usize>,
}

impl Transcript {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn is_of_cells(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Where the entries of the run at `place` lie.
    fn span(&self, place: usize) -> std::ops::Range<usize> {
        let start = self.runs[..place].iter().map(|run| run.entries).sum();
        start..start + self.runs[place].entries
    }

    pub fn push(&mut self, entry: Entry) {
        let Some(place) = self.current else {
            return self.entries.push(entry);
        };
        self.entries.insert(self.span(place).end, entry);
        self.runs[place].entries += 1;
    }

    /// Forgets a cell. Returns its place, if any of it had succeeded.
    pub fn remove_cell(&mut self, id: &str) -> Option<usize> {
        let place = self
            .runs
            .iter()
            .position(|run| run.id.as_deref() == Some(id))?;
        self.entries.drain(self.span(place));
        self.current = None;
        (self.runs.remove(place).entries > 0).then_some(place)
    }

    /// A cell that is run again keeps its place, since the cells after it may depend on it.
    pub fn begin_cell(&mut self, id: Option<&str>, source: &str) {
        let place = id
            .and_then(|id| self.remove_cell(id))
            .unwrap_or(self.runs.len());
        self.runs.insert(
            place,
            Run {
                id: id.map(str::to_owned),
                source: source.to_owned(),
                entries: 0,
            },
        );
        self.current = Some(place);
    }

    /// The entries in the order of the notebook at `path`, with its Markdown cells between them.
    /// Returns `None` if that file cannot be read or has none of these cells, as when the notebook
    /// has been renamed.
    pub fn within_notebook(&self, path: &Path) -> Option<Vec<Entry>> {
        let notebook = read_notebook(path).ok()?;
        let cells = notebook["cells"].as_array()?;
        let mut runs_at: Vec<Vec<usize>> = vec![Vec::new(); cells.len()];
        let mut unsaved = Vec::new();
        for (place, run) in self.runs.iter().enumerate() {
            let copies: Vec<usize> = (0..cells.len())
                .filter(|&cell| run.is_of(&cells[cell]))
                .collect();
            let Some(&cell) = copies
                .iter()
                .find(|&&cell| runs_at[cell].is_empty())
                .or(copies.last())
            else {
                unsaved.push(place);
                continue;
            };
            // A cell added since the last save is not in the file. It goes just before the cell
            // that was first run after it.
            runs_at[cell].retain(|&earlier| !self.runs[earlier].is_of(&cells[cell]));
            runs_at[cell].append(&mut unsaved);
            runs_at[cell].push(place);
        }
        if runs_at.iter().all(Vec::is_empty) {
            return None;
        }
        let entries_of = |&place: &usize| self.entries[self.span(place)].iter().cloned();
        let mut entries = Vec::new();
        for (cell, runs) in cells.iter().zip(&runs_at) {
            if cell["cell_type"] == "markdown" {
                entries.push(Entry::of_markdown(&saved_cell::source(cell)));
            }
            entries.extend(runs.iter().flat_map(entries_of));
        }
        entries.extend(unsaved.iter().flat_map(entries_of));
        Some(entries)
    }
}
