//! The statements that succeeded, with what they showed.

use crate::base::{Result, Span};
use crate::display::{Block, Document};
use crate::syntax::quote_text;
use std::path::Path;

/// One statement of a transcript. It keeps documents and not values, so it holds no frame in
/// memory.
#[derive(Clone)]
#[non_exhaustive]
pub struct Entry {
    /// The statement as it was written, with its comments.
    pub source: String,
    /// What it showed.
    pub shown: Vec<Document>,
    /// Its text, if it is a `note`.
    pub note: Option<String>,
}

impl Entry {
    /// The `note` that stands for a Markdown cell.
    pub(super) fn of_markdown(text: &str) -> Self {
        let shown = vec![Document::of(Block::Markdown(text.to_owned()))];
        Self {
            source: format!("note {}", quote_text(text)),
            shown,
            note: Some(text.to_owned()),
        }
    }
}

/// Turns a transcript into the bytes of the file that a path names.
pub type Exporter = fn(&[Entry], &Path) -> Result<Vec<u8>>;

/// The statement at `span`, with the comment lines since byte `from` and the comment that ends its
/// own line.
pub(super) fn with_comments(source: &str, from: usize, span: &Span) -> String {
    let before = source[from..span.start]
        .lines()
        .skip(usize::from(from > 0))
        .map(str::trim)
        .filter(|line| line.starts_with('#'));
    let after = source[span.end..]
        .lines()
        .next()
        .filter(|rest| rest.trim_start().starts_with('#'))
        .unwrap_or_default();
    before
        .chain([format!("{}{}", source[span.clone()].trim_end(), after.trim_end()).as_str()])
        .collect::<Vec<_>>()
        .join("\n")
}
