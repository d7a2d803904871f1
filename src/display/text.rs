//! Renders a document for a terminal.

use super::{Block, Document, Role, Table, Text};
use crate::base::words::{printable, shortened, wrapped};
use crate::plot::Colours;
use unicode_width::UnicodeWidthStr;

/// Prose is hard to read in longer lines, however wide the terminal.
const LONGEST_PROSE: usize = 110;
const WIDEST_CELL: usize = 60;
const GUTTER: usize = 2;

/// The size and colours of the place where text goes.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    /// Its width in cells.
    pub columns: usize,
    /// Its height in cells.
    pub rows: usize,
    /// What it can show.
    pub colours: Colours,
}

impl Default for Terminal {
    fn default() -> Self {
        Self {
            columns: 100,
            rows: 30,
            colours: Colours::None,
        }
    }
}

impl Terminal {
    pub(crate) fn paint(self, text: &str, role: Role) -> String {
        let code = match role {
            _ if self.colours == Colours::None || text.is_empty() => return text.to_owned(),
            Role::Plain => return text.to_owned(),
            Role::Strong => "1",
            Role::Faint => "2",
            Role::Good => "1;32",
            Role::Error => "1;31",
            Role::Code => "36",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }

    /// Wraps consecutive texts as one paragraph, indenting the lines after the first by `hang`.
    fn paragraph(self, parts: &[Text], lead: &str, hang: usize, out: &mut String) {
        let width = self.columns.min(LONGEST_PROSE);
        let mut used = lead.width();
        *out += lead;
        for part in parts {
            let mut pending = String::new();
            for word in printable(&part.text).split_inclusive(' ') {
                if used + word.trim_end().width() > width && used > hang {
                    *out += &self.paint(std::mem::take(&mut pending).trim_end(), part.role);
                    *out += &format!("\n{}", " ".repeat(hang));
                    used = hang;
                }
                pending += word;
                used += word.width();
            }
            *out += &self.paint(&pending, part.role);
        }
        out.push('\n');
    }

    /// A table that is too wide is continued below, with its first column repeated.
    fn table(self, table: &Table, out: &mut String) {
        let clean = |row: &Vec<Text>| {
            row.iter()
                .map(|cell| {
                    cell.role.of(shortened(
                        &printable(&cell.text),
                        WIDEST_CELL.min(self.columns / 2),
                    ))
                })
                .collect()
        };
        let rows: Vec<Vec<Text>> = std::iter::once(&table.header)
            .chain(&table.rows)
            .map(clean)
            .collect();
        // A row of one cell is a remark, and may overhang its column.
        let width = |column: usize| {
            rows.iter()
                .filter(|row| row.len() > 1 || table.header.len() == 1)
                .filter_map(|row| row.get(column))
                .map(|cell| cell.text.width())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..table.header.len()).map(width).collect();
        let mut next = 1;
        while !widths.is_empty() {
            let mut columns = vec![0];
            let mut used = widths[0];
            while next < widths.len()
                && (columns.len() == 1 || used + GUTTER + widths[next] <= self.columns)
            {
                used += GUTTER + widths[next];
                columns.push(next);
                next += 1;
            }
            let has_content = |row: &[Text]| {
                columns.len() < 2
                    || columns[1] == 1
                    || columns[1..]
                        .iter()
                        .any(|&c| row.get(c).is_some_and(|cell| !cell.text.is_empty()))
            };
            for (number, row) in rows.iter().enumerate().filter(|(_, row)| has_content(row)) {
                let cell = |&column: &usize| {
                    let cell = row.get(column)?;
                    let text = self.paint(
                        &cell.text,
                        if number == 0 && cell.role == Role::Plain {
                            Role::Strong
                        } else {
                            cell.role
                        },
                    );
                    let padding = " ".repeat(widths[column].saturating_sub(cell.text.width()));
                    Some(if table.is_left(column) {
                        text + &padding
                    } else {
                        padding + &text
                    })
                };
                *out += columns
                    .iter()
                    .filter_map(cell)
                    .collect::<Vec<_>>()
                    .join(&" ".repeat(GUTTER))
                    .trim_end();
                out.push('\n');
            }
            if next >= widths.len() {
                break;
            }
            out.push('\n');
        }
    }

    pub(crate) fn block(self, block: &Block, out: &mut String) {
        match block {
            Block::Heading(parts) | Block::Paragraph(parts) => self.paragraph(parts, "", 0, out),
            Block::Item(parts) => self.paragraph(parts, "  ", 4, out),
            Block::Note(note) => {
                self.paragraph(&[Role::Code.of("note: "), note.into()], "", 6, out)
            }
            Block::Table(table) => self.table(table, out),
            Block::Definitions(entries) => {
                let hang = entries
                    .iter()
                    .map(|(term, _)| term.width())
                    .filter(|&width| width <= self.columns / 3)
                    .max()
                    .unwrap_or(8)
                    + 4;
                for (term, meaning) in entries {
                    let padding = " ".repeat(hang.saturating_sub(term.width() + 2).max(2));
                    self.paragraph(
                        &[Role::Code.of(term), (padding + meaning).into()],
                        "  ",
                        hang,
                        out,
                    );
                }
            }
            Block::Verbatim(Text { text, role }) => {
                for line in text.lines() {
                    *out += &self.paint(&printable(&line.replace('\t', "    ")), *role);
                    out.push('\n');
                }
            }
            Block::Markdown(text) => {
                for line in text.lines() {
                    let role = if line.starts_with('#') {
                        Role::Strong
                    } else {
                        Role::Plain
                    };
                    let lines = wrapped(&printable(line), |line| {
                        line.width() <= self.columns.min(LONGEST_PROSE)
                    });
                    for line in &lines {
                        *out += &self.paint(line, role);
                        out.push('\n');
                    }
                }
            }
            Block::Plot(plot) => {
                *out += &plot.text(
                    self.columns.min(LONGEST_PROSE),
                    self.rows.saturating_sub(10).clamp(12, 26),
                    self.colours,
                )
            }
            Block::Media(forms) => self.block(
                &Block::Verbatim(
                    forms
                        .get("text/plain")
                        .map_or("(shown only in a notebook)", String::as_str)
                        .into(),
                ),
                out,
            ),
            Block::Gap => out.push('\n'),
        }
    }
}

impl Document {
    /// The document as lines of text.
    pub fn text(&self, terminal: Terminal) -> String {
        let mut out = String::new();
        for block in &self.blocks {
            terminal.block(block, &mut out);
        }
        out
    }
}
