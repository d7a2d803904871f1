//! Renders a document as HTML. Styles are inline and take their colours from the page, so they survive a notebook's
//! sanitiser and read well in light and dark themes.

use super::{Block, Document, Role, Table, Text};
use crate::base::words::printable;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const RULE: &str = "1px solid rgba(128,128,128,.45)";

fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")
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

fn table(table: &Table) -> String {
    let row = |cells: &[Text], tag: &str, border: &str| {
        let cell = |(column, cell): (usize, &Text)| {
            let side = if table.is_left(column) || cells.len() == 1 { "left" } else { "right" };
            format!(
                "<{tag} style=\"text-align:{side};padding:.2em .7em;white-space:nowrap{border}\">{}</{tag}>",
                span(cell)
            )
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    let head = row(&table.header, "th", &format!(";border-bottom:{RULE}"));
    let body: String = table.rows.iter().map(|cells| row(cells, "td", "")).collect();
    let style = "border-collapse:collapse;margin:.3em 0;font-size:inherit;font-variant-numeric:tabular-nums";
    format!(
        "<div style=\"overflow-x:auto\"><table style=\"{style}\">\n<thead>{head}</thead>\n<tbody>{body}</tbody></table></div>"
    )
}

/// LaTeX as MathML, which needs no script to show. What cannot be converted is shown as it was written.
fn math(latex: &str, display: bool) -> String {
    use pulldown_latex::config::DisplayMode;
    let (storage, mut mathml) = (pulldown_latex::Storage::new(), String::new());
    let config = pulldown_latex::RenderConfig {
        display_mode: if display { DisplayMode::Block } else { DisplayMode::Inline },
        ..Default::default()
    };
    // The converter copies `<` and `>` through unescaped, in \text above all, so it gets their names.
    let safe = latex.replace('<', "\\lt ").replace('>', "\\gt ");
    let events: Result<Vec<_>, _> = pulldown_latex::Parser::new(&safe, &storage).collect();
    let converted = events.is_ok_and(|events| {
        pulldown_latex::push_mathml(&mut mathml, events.into_iter().map(Ok::<_, std::fmt::Error>), config).is_ok()
    });
    if converted && !latex.contains('"') { mathml } else { format!("<code>{}</code>", escaped(latex)) }
}

/// Markdown as HTML. Raw HTML stays text, an image becomes a link, and only web and relative links are kept.
pub(crate) fn markdown(source: &str) -> String {
    let is_safe = |url: &str| {
        !url.contains(':') || ["http://", "https://", "mailto:"].iter().any(|scheme| url.starts_with(scheme))
    };
    let source = printable_lines(source);
    let events =
        Parser::new_ext(&source, Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(
            |event| match event {
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::InlineMath(latex) => Event::InlineHtml(math(&latex, false).into()),
                Event::DisplayMath(latex) => Event::InlineHtml(math(&latex, true).into()),
                Event::Start(
                    Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
                ) => Event::Start(Tag::Link {
                    link_type,
                    dest_url: if is_safe(&dest_url) { dest_url } else { "#".into() },
                    title,
                    id,
                }),
                Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
                other => other,
            },
        );
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn block(block: &Block) -> String {
    let paragraph = |style: &str, content: String| format!("<div style=\"margin:.2em 0{style}\">{content}</div>");
    match block {
        Block::Paragraph(parts) => paragraph("", parts.iter().map(span).collect()),
        Block::Item(parts) => paragraph(" .2em 1.5em", parts.iter().map(span).collect()),
        Block::Note(note) => paragraph(";padding-left:.6em;border-left:3px solid rgba(230,159,0,.7)", escaped(note)),
        Block::Table(content) => table(content),
        Block::Definitions(entries) => entries
            .iter()
            .map(|(term, meaning)| {
                paragraph(" .2em 1.5em", format!("{} {}", span(&Role::Code.of(term)), escaped(meaning)))
            })
            .collect(),
        Block::Verbatim(text) => format!("<pre style=\"margin:0\">{}</pre>", span(text)),
        Block::Markdown(source) => markdown(source),
        Block::Plot(plot) => plot.svg(),
        Block::Media(forms) => {
            ["text/html", "image/svg+xml"].iter().find_map(|mime| forms.get(*mime).cloned()).unwrap_or_else(|| {
                format!("<pre style=\"margin:0\">{}</pre>", escaped(forms.get("text/plain").map_or("", String::as_str)))
            })
        }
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
