//! A document as Jupyter's MIME bundles, each of which holds one output in several formats.

use super::html::escaped;
use super::{Block, Document, Role, Terminal, Text, code_spans};
use crate::plot::{Colours, Plot};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::BTreeMap;

/// One thing in several forms, by MIME type. Images that are not text are in base64.
pub(crate) type Media = BTreeMap<String, String>;

fn media<const N: usize>(forms: [(&str, String); N]) -> Media {
    forms
        .into_iter()
        .map(|(mime, content)| (mime.to_owned(), content))
        .collect()
}

/// An SVG document as a `data:` address.
pub(super) fn svg_address(svg: &str) -> String {
    format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(svg))
}

/// Browsers show the SVG, which is sharp and can move, and LaTeX takes the PNG.
///
/// The SVG goes inside HTML because nbconvert hands every `image/svg+xml` to Inkscape, and fails
/// without it. It is an `img` because Jupyter strips an `svg` element from a notebook that is not
/// yet trusted.
fn plot_media(plot: &Plot) -> Media {
    let image = format!(
        "<img src=\"{}\" alt=\"{}\" style=\"max-width:100%\">",
        svg_address(&plot.svg()),
        escaped(plot.title())
    );
    let mut forms = media([
        ("text/plain", plot.text(80, 16, Colours::None)),
        ("text/html", image),
    ]);
    forms.extend(
        plot.png()
            .ok()
            .map(|png| ("image/png".to_owned(), BASE64_STANDARD.encode(png))),
    );
    forms
}

/// Text that stands out does so in bold, in the theme's own colour.
fn uncoloured(text: &Text) -> Text {
    let role = if text.role == Role::Plain {
        Role::Plain
    } else {
        Role::Strong
    };
    role.of(&text.text)
}

impl Document {
    /// An error as the lines of a Jupyter traceback. They have no colour: JupyterLab puts them on
    /// pink or on dark red, by its theme, and no one colour can be read on both.
    pub fn traceback(&self) -> Vec<String> {
        let restyled = |block: &Block| match block {
            Block::Paragraph(parts) => Block::Paragraph(
                parts
                    .iter()
                    .flat_map(code_spans::split)
                    .map(|part| uncoloured(&part))
                    .collect(),
            ),
            Block::Verbatim(text) => Block::Verbatim(uncoloured(text)),
            other => other.clone(),
        };
        let document = Self {
            blocks: self.blocks.iter().map(restyled).collect(),
        };
        let terminal = Terminal {
            colours: Colours::Palette,
            ..Terminal::default()
        };
        document.text(terminal).lines().map(str::to_owned).collect()
    }

    /// A plot, a note or Rust's output stands alone; the blocks between go together as HTML and
    /// plain text.
    pub(crate) fn media(&self) -> Vec<Media> {
        let alone =
            |block: &Block| matches!(block, Block::Plot(_) | Block::Markdown(_) | Block::Media(_));
        let piece = |blocks: &[Block]| match blocks {
            [Block::Plot(plot)] => plot_media(plot),
            [Block::Markdown(source)] => media([
                ("text/plain", source.clone()),
                ("text/markdown", source.clone()),
            ]),
            [Block::Media(forms)] => forms.clone(),
            _ => {
                let part = Document {
                    blocks: blocks.to_vec(),
                };
                media([
                    (
                        "text/plain",
                        part.text(Terminal::default()).trim_end().to_owned(),
                    ),
                    ("text/html", part.html()),
                ])
            }
        };
        self.blocks
            .chunk_by(|a, b| !alone(a) && !alone(b))
            .map(piece)
            .collect()
    }
}
