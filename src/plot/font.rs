//! The embedded font: measuring text with it, and turning an SVG into pixels with it.

use crate::base::{Error, Result};
use resvg::{tiny_skia, usvg};
use std::sync::{Arc, LazyLock};
use ttf_parser::Face;

pub(super) const FAMILY: &str = "Noto Sans, Helvetica, Arial, sans-serif";
/// With a larger share of characters that the font lacks, a width is too rough a guess to stretch the text to.
const MAX_UNKNOWN_SHARE: f64 = 0.1;

static FACE: LazyLock<Face> = LazyLock::new(|| embedded(notosans::REGULAR_TTF));
static BOLD_FACE: LazyLock<Face> = LazyLock::new(|| embedded(notosans::BOLD_TTF));

fn embedded(data: &'static [u8]) -> Face<'static> {
    Face::parse(data, 0).expect("the embedded font is valid")
}

fn width_in(face: &Face, text: &str, size: f64) -> f64 {
    let advance = |c: char| {
        face.glyph_index(c)
            .and_then(|glyph| face.glyph_hor_advance(glyph))
            .unwrap_or(face.units_per_em())
    };
    text.chars().map(|c| f64::from(advance(c))).sum::<f64>() * size / f64::from(face.units_per_em())
}

/// The width of `text` at a font size. A character that the font lacks counts as a square.
pub(super) fn width(text: &str, size: f64) -> f64 {
    width_in(&FACE, text, size)
}

/// The width that SVG gives `text` in the embedded font, unless the text is in a script that the font lacks.
pub(super) fn drawn_width(text: &str, size: f64, bold: bool) -> Option<f64> {
    let face: &Face = if bold { &BOLD_FACE } else { &FACE };
    // SVG draws a run of spaces as one, and none at either end.
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let unknown = text
        .chars()
        .filter(|&c| face.glyph_index(c).is_none())
        .count();
    let is_known = (unknown as f64) < MAX_UNKNOWN_SHARE * text.chars().count() as f64;
    is_known.then(|| width_in(face, &text, size))
}

/// `text` cut to fit `room`. The `…` goes inside it, since long labels often differ only in their endings.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    let text = crate::base::words::printable(text);
    if width(&text, size) <= room {
        return text;
    }
    let take = |chars: &mut dyn Iterator<Item = char>, share: f64| {
        let mut left = share * (room - width("…", size));
        chars
            .take_while(|c| (left -= width(c.encode_utf8(&mut [0; 4]), size), left >= 0.0).1)
            .collect::<Vec<char>>()
    };
    take(&mut text.chars(), 0.6)
        .into_iter()
        .chain(['…'])
        .chain(take(&mut text.chars().rev(), 0.4).into_iter().rev())
        .collect()
}

pub(super) fn rasterise(svg: &str, (width, height): (u32, u32)) -> Result<tiny_skia::Pixmap> {
    // Scanning the system's fonts is slow, and needed only for scripts that the embedded one lacks.
    let foreign = svg
        .chars()
        .any(|c| !c.is_ascii() && FACE.glyph_index(c).is_none());
    let fonts = usvg::FontdbResolver::new(move || {
        let mut fonts = usvg::fontdb::Database::new();
        for data in [notosans::REGULAR_TTF, notosans::BOLD_TTF] {
            fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(data)));
        }
        if foreign {
            fonts.load_system_fonts();
        }
        fonts
    });
    let resolvers = usvg::Resolvers {
        font: &fonts,
        ..usvg::Resolvers::default()
    };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .map_err(|error| Error::new(error.to_string()))?;
    let mut pixels =
        tiny_skia::Pixmap::new(width, height).ok_or_else(|| Error::new("the plot has no area"))?;
    resvg::render(
        &tree,
        tiny_skia::Transform::identity(),
        &mut pixels.as_mut(),
    );
    Ok(pixels)
}
