//! A frame as a table.

use super::{Block, Document, Role, Table, Text};
use crate::base::words::{brief, count, counted, listed};
use crate::data::{Cell, Frame};

/// How much of a frame that was just made is shown: enough to see that it is the right one.
const PREVIEW_ROWS: usize = 5;
/// A frame this short is shown whole.
const SHORT: usize = 12;
const MAX_ROWS: usize = 200;
const PREVIEW_COLUMNS: usize = 12;
const MAX_COLUMNS: usize = 60;

fn cell(cell: Cell, blank: &str) -> Text {
    match cell {
        Cell::Missing => Role::Faint.of(blank),
        Cell::Integer(value) => value.to_string().into(),
        Cell::Number(value) if value.fract() == 0.0 && value.abs() < 1e15 => {
            value.to_string().into()
        }
        Cell::Number(value) => brief(value, 6).into(),
        Cell::Flag(flag) => flag.to_string().into(),
        Cell::Text(text) => text.into(),
    }
}

/// Shows a frame. With `whole` it is a table that the user asked for; otherwise it is a preview
/// with the columns' types.
pub(super) fn document(frame: &Frame, whole: bool) -> Document {
    let names = frame.columns();
    let types = frame.types();
    let width = names
        .len()
        .min(if whole { MAX_COLUMNS } else { PREVIEW_COLUMNS });
    let mut table = Table::new(0, names[..width].iter().copied());
    table.left = types.iter().map(|name| name == "text").collect();
    // A long table also shows its last rows, since a solver's history ends with its result.
    let (head, tail) = match frame.rows() {
        rows if rows <= if whole { MAX_ROWS } else { SHORT } => (rows, 0),
        _ if whole => (20, 5),
        _ => (PREVIEW_ROWS, 0),
    };
    if !whole {
        table.row(types[..width].iter().map(|name| Role::Faint.of(name)));
    }
    let add = |table: &mut Table, row: usize| {
        table.row(
            frame
                .row(row)
                .into_iter()
                .flatten()
                .take(width)
                .map(|value| cell(value, if whole { "–" } else { "NA" })),
        )
    };
    for row in 0..head {
        add(&mut table, row);
    }
    table.more(frame.rows() - head - tail);
    for row in frame.rows() - tail..frame.rows() {
        add(&mut table, row);
    }

    let mut document = Document::default();
    document.heading(
        frame.name(),
        if whole {
            String::new()
        } else {
            format!(
                ": {} × {}",
                counted(frame.rows(), "row"),
                counted(names.len(), "column")
            )
        },
    );
    document.push(Block::Table(table));
    if width < names.len() {
        document.say(Role::Faint.of(format!(
            "and {} more: {}",
            count(names.len() - width),
            listed(&names[width..], 8)
        )));
    }
    document.notes(frame.notes());
    document
}
