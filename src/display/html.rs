//! Renders a document as HTML. Styles are inline and take their colours from the page, so they
//! survive a notebook's sanitiser and read well in light and dark themes.

use super::{Block, Document, Role, Table, Text, code_spans, markdown};
use crate::base::words::printable;

const RULE: &str = "1px solid rgba(128,128,128,.45)";
/// Opens a box in which wide content scrolls. An exported page shades the edge of it that hides
/// something.
pub(super) const SCROLLING_BOX: &str = "<div class=\"scrolls\" style=\"overflow-x:auto\">";

pub(super) fn printable_lines(text: &str) -> String {
    text.lines()
        .map(|line| printable(&line.replace('\t', "    ")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// `text` as HTML text or as an attribute's value.
pub(crate) fn escaped(text: &str) -> String {
    printable_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

fn span(Text { text, role }: &Text) -> String {
    let text = escaped(text);
    match role {
        Role::Plain => text,
        Role::Strong => format!("<b>{text}</b>"),
        Role::Faint => format!("<span style=\"opacity:.7\">{text}</span>"),
        Role::Good => format!("<b style=\"color:#12966c\">{text}</b>"),
        Role::Error => format!("<b style=\"color:#e0493f\">{text}</b>"),
        Role::Code => format!("<code>{text}</code>"),
    }
}

/// A sentence, with what it marks as code set as code.
fn prose(sentence: &Text) -> String {
    code_spans::split(sentence).iter().map(span).collect()
}

fn table(table: &Table) -> String {
    let row = |cells: &[Text], tag: &str, border: &str| {
        let cell = |(column, cell): (usize, &Text)| {
            let side = if table.is_left(column) || cells.len() == 1 {
                "left"
            } else {
                "right"
            };
            format!(
                "<{tag} style=\"text-align:{side};padding:.2em \
                 .7em;white-space:nowrap{border}\">{}</{tag}>",
                span(cell)
            )
        };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().enumerate().map(cell).collect::<String>()
        )
    };
    let head = row(&table.header, "th", &format!(";border-bottom:{RULE}"));
    let body: String = table
        .rows
        .iter()
        .map(|cells| row(cells, "td", ""))
        .collect();
    let style = "border-collapse:collapse;margin:.3em 0;font-size:inherit;\
                 font-variant-numeric:tabular-nums";
    format!(
        "{SCROLLING_BOX}<table style=\"{style}\">\n<thead>{head}</thead>\n\
         <tbody>{body}</tbody></table></div>"
    )
}

fn block(block: &Block) -> String {
    let paragraph = |style: &str, content: String| {
        format!("<div style=\"margin:.2em 0{style}\">{content}</div>")
    };
    match block {
        Block::Heading(parts) => paragraph("", parts.iter().map(span).collect()),
        Block::Paragraph(parts) => paragraph("", parts.iter().map(prose).collect()),
        Block::Item(parts) => paragraph(" .2em 1.5em", parts.iter().map(prose).collect()),
        Block::Note(note) => paragraph(
            ";padding-left:.6em;border-left:3px solid rgba(230,159,0,.7)",
            prose(&note.into()),
        ),
        Block::Table(content) => table(content),
        Block::Definitions(entries) => entries
            .iter()
            .map(|(term, meaning)| {
                paragraph(
                    " .2em 1.5em",
                    format!("{} {}", span(&Role::Code.of(term)), prose(&meaning.into())),
                )
            })
            .collect(),
        Block::Verbatim(text) => format!("<pre style=\"margin:0\">{}</pre>", span(text)),
        Block::Markdown(source) => markdown::html(source),
        Block::Plot(plot) => plot.svg(),
        Block::Media(forms) => ["text/html", "image/svg+xml"]
            .iter()
            .find_map(|mime| forms.get(*mime).cloned())
            .unwrap_or_else(|| {
                format!(
                    "<pre style=\"margin:0\">{}</pre>",
                    escaped(forms.get("text/plain").map_or("", String::as_str))
                )
            }),
        Block::Gap => "<div style=\"height:.6em\"></div>".into(),
    }
}

impl Document {
    /// The document as a fragment of HTML.
    pub fn html(&self) -> String {
        // These classes keep Jupyter from reading a dollar sign in a label as mathematics.
        format!(
            "<div class=\"tex2jax_ignore mathjax_ignore\">\n{}\n</div>",
            self.blocks.iter().map(block).collect::<Vec<_>>().join("\n")
        )
    }
}
