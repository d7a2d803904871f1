//! Output as blocks of text tagged by role, so that each renderer stays small.

use crate::base::Error;
use crate::base::words::{count, significant};
use crate::plot::Plot;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Plain,
    Strong,
    Faint,
    /// The best score, or the finding.
    Good,
    Error,
    Code,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub text: String,
    pub role: Role,
}

impl Role {
    pub fn of(self, text: impl Into<String>) -> Text {
        Text {
            text: text.into(),
            role: self,
        }
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Role::Plain.of(text)
    }
}

/// A number to `digits` significant digits, or a dash for none.
pub(super) fn number(value: Option<f64>, digits: usize) -> Text {
    value.filter(|value| !value.is_nan()).map_or_else(
        || Role::Faint.of("–"),
        |value| significant(value, digits).into(),
    )
}

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub header: Vec<Text>,
    /// Whether each column is left-aligned, as text is. Columns past the list's end are
    /// right-aligned numbers.
    pub left: Vec<bool>,
    pub rows: Vec<Vec<Text>>,
}

impl Table {
    /// A table whose first `words` columns hold words.
    pub fn new<T: Into<Text>>(words: usize, header: impl IntoIterator<Item = T>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            left: vec![true; words],
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Text>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// A row that says how many rows are not shown, if any are not.
    pub fn more(&mut self, hidden: usize) {
        if hidden > 0 {
            self.rows
                .push(vec![Role::Faint.of(format!("… {} more", count(hidden)))]);
        }
    }

    pub fn is_left(&self, column: usize) -> bool {
        self.left.get(column) == Some(&true)
    }
}

#[derive(Clone)]
pub(crate) enum Block {
    /// A line of names and formulas. Its backticks are literal and do not mark code.
    Heading(Vec<Text>),
    /// Sentences, in which backticks mark code.
    Paragraph(Vec<Text>),
    /// An indented paragraph.
    Item(Vec<Text>),
    Table(Table),
    /// Terms and their meanings, which wrap.
    Definitions(Vec<(String, String)>),
    /// Lines that keep their spaces and are never wrapped.
    Verbatim(Text),
    Markdown(String),
    Note(String),
    Plot(Plot),
    /// What Rust code printed or returned.
    #[cfg_attr(not(feature = "frontend"), expect(dead_code))]
    Media(super::Media),
    Gap,
}

/// Output that can be rendered as text or as HTML.
#[derive(Clone, Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
}

impl Document {
    pub(crate) fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    pub(crate) fn say(&mut self, text: impl Into<Text>) -> &mut Self {
        self.push(Block::Paragraph(vec![text.into()]))
    }

    /// A name in bold, and what it is.
    pub(crate) fn heading(&mut self, name: &str, rest: impl Into<String>) -> &mut Self {
        self.push(Block::Heading(vec![
            Role::Strong.of(name),
            Role::Plain.of(rest),
        ]))
    }

    pub(crate) fn notes(&mut self, notes: &[String]) -> &mut Self {
        self.blocks.extend(notes.iter().cloned().map(Block::Note));
        self
    }

    pub(crate) fn of(block: Block) -> Self {
        Self {
            blocks: vec![block],
        }
    }

    /// An error's message, with the line of `source` that it points at. `first_line` numbers the
    /// source's lines.
    pub fn of_error(error: &Error, source: &str, first_line: Option<usize>) -> Self {
        use crate::base::words::printable;
        use unicode_width::UnicodeWidthStr;
        const CONTEXT: usize = 70;
        let mut document = Self::default();
        let (first, rest) = error
            .message()
            .split_once('\n')
            .unwrap_or((error.message(), ""));
        document.push(Block::Paragraph(vec![
            Role::Error.of("error: "),
            first.into(),
        ]));
        if !rest.is_empty() {
            document.push(Block::Verbatim(rest.into()));
        }
        let Some((before, marked, after)) = error.span().and_then(|span| {
            Some((
                source.get(..span.start)?,
                source.get(span.clone())?,
                source.get(span.end..)?,
            ))
        }) else {
            return document;
        };
        let number = first_line.map_or_else(String::new, |first| {
            format!("line {}: ", first + before.matches('\n').count())
        });
        // Only the fault's own line is shown, and of a very long one only what is near.
        let shown = |text: &str| {
            printable(
                &text
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .replace('\t', " ")
                    .chars()
                    .take(CONTEXT)
                    .collect::<String>(),
            )
        };
        let lead = before.rsplit('\n').next().unwrap_or_default();
        let lead = shown(
            &lead[lead
                .char_indices()
                .rev()
                .nth(CONTEXT - 1)
                .map_or(0, |(start, _)| start)..],
        );
        let tail = if marked.contains('\n') || marked.chars().count() > CONTEXT {
            String::new()
        } else {
            shown(after)
        };
        let pointer = format!(
            "  {}{}",
            " ".repeat(number.len() + lead.width()),
            "^".repeat(shown(marked).width().max(1))
        );
        document
            .push(Block::Verbatim(
                format!("  {number}{lead}{}{tail}", shown(marked)).into(),
            ))
            .push(Block::Verbatim(Role::Error.of(pointer)));
        document
    }
}
