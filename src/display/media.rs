//! A document as Jupyter shows it: pieces that each come in several forms.

use super::{Block, Document, Terminal};
use crate::plot::Plot;
use base64::Engine;
use std::collections::BTreeMap;

/// One thing in several forms, by MIME type. Images that are not text are in base64.
pub(crate) type Media = BTreeMap<String, String>;

fn media<const N: usize>(forms: [(&str, String); N]) -> Media {
    forms.into_iter().map(|(mime, content)| (mime.to_owned(), content)).collect()
}

fn plot_media(plot: &Plot) -> Media {
    let mut forms =
        media([("text/plain", plot.text(80, 16, crate::plot::Colours::None)), ("image/svg+xml", plot.svg())]);
    forms.extend(
        plot.png().ok().map(|png| ("image/png".to_owned(), base64::engine::general_purpose::STANDARD.encode(png))),
    );
    forms
}

impl Document {
    /// A plot, a note or Rust's output stands alone; the blocks between go together as HTML and plain text.
    pub(crate) fn media(&self) -> Vec<Media> {
        let alone = |block: &Block| matches!(block, Block::Plot(_) | Block::Markdown(_) | Block::Media(_));
        let piece = |blocks: &[Block]| match blocks {
            [Block::Plot(plot)] => plot_media(plot),
            [Block::Markdown(source)] => media([("text/plain", source.clone()), ("text/markdown", source.clone())]),
            [Block::Media(forms)] => forms.clone(),
            _ => {
                let part = Document { blocks: blocks.to_vec() };
                media([
                    ("text/plain", part.text(Terminal::default()).trim_end().to_owned()),
                    ("text/html", part.html()),
                ])
            }
        };
        self.blocks.chunk_by(|a, b| !alone(a) && !alone(b)).map(piece).collect()
    }
}
