//! The embedded font: measuring text with it, and setting an SVG's text in it.

use crate::base::words::{printable, wrapped};
use crate::base::{Error, ErrorKind, Result};
use resvg::{tiny_skia, usvg};
use std::sync::{Arc, LazyLock};
use ttf_parser::Face;

pub(super) const FAMILY: &str = "Noto Sans, Helvetica, Arial, sans-serif";
/// With a larger share of characters that the font lacks, a width is too rough a guess to stretch
/// the text to.
const MAX_UNKNOWN_SHARE: f64 = 0.1;
/// The share of a shortened text's room that its start gets.
const HEAD_SHARE: f64 = 0.6;
/// The height of a line in ems, with room for accents and descenders.
const LINE_HEIGHT: f64 = 1.5;

static FACE: LazyLock<Face> = LazyLock::new(|| embedded(notosans::REGULAR_TTF));
static BOLD_FACE: LazyLock<Face> = LazyLock::new(|| embedded(notosans::BOLD_TTF));

fn embedded(data: &'static [u8]) -> Face<'static> {
    Face::parse(data, 0).expect("the embedded font is valid")
}

fn face(bold: bool) -> &'static Face<'static> {
    if bold { &BOLD_FACE } else { &FACE }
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

/// The width that SVG gives `text` in the embedded font, unless the text is in a script that the
/// font lacks.
pub(super) fn drawn_width(text: &str, size: f64, bold: bool) -> Option<f64> {
    let face = face(bold);
    // SVG draws a run of spaces as one, and none at either end.
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let unknown = text
        .chars()
        .filter(|&c| face.glyph_index(c).is_none())
        .count();
    let is_known = (unknown as f64) < MAX_UNKNOWN_SHARE * text.chars().count() as f64;
    is_known.then(|| width_in(face, &text, size))
}

/// `text` cut to fit `room`. The `…` goes inside it, since long labels often differ only in their
/// endings.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    let text = printable(text);
    if width(&text, size) <= room {
        return text;
    }
    let room = room - width("…", size);
    let mut kept = leading(text.chars(), size, HEAD_SHARE * room);
    kept.push('…');
    let tail = leading(text.chars().rev(), size, (1.0 - HEAD_SHARE) * room);
    kept.extend(tail.chars().rev());
    kept
}

/// `text` in at most `max_lines` lines that fit `room`. If there is more, the last is shortened.
pub(super) fn paragraph(text: &str, size: f64, room: f64, max_lines: usize) -> Vec<String> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut lines = wrapped(&printable(text), |line| width(line, size) <= room);
    if lines.len() > max_lines {
        let rest = lines.split_off(max_lines.saturating_sub(1));
        lines.push(rest.join(" "));
    }
    lines.iter().map(|line| fitted(line, size, room)).collect()
}

/// `text` and the size at which it fits `room`. It shrinks a little before it is shortened.
pub(super) fn squeezed(text: &str, size: f64, room: f64) -> (String, f64) {
    const MIN_SHARE: f64 = 0.7;
    // The spare unit keeps rounding error from shortening a text that just fits.
    let size = size * ((room - 1.0) / width(text, size)).clamp(MIN_SHARE, 1.0);
    (fitted(text, size, room), size)
}

/// As many of the first characters as fit `room`.
fn leading(chars: impl Iterator<Item = char>, size: f64, mut room: f64) -> String {
    let mut kept = String::new();
    for c in chars {
        room -= width(c.encode_utf8(&mut [0; 4]), size);
        if room < 0.0 {
            break;
        }
        kept.push(c);
    }
    kept
}

/// The width and height in pixels of the box that [`coverage`] fills.
pub(super) fn line_box(text: &str, size: f64, bold: bool) -> (u32, u32) {
    let width = width_in(face(bold), text, size);
    (width.ceil() as u32, (LINE_HEIGHT * size).ceil() as u32)
}

/// Collects a glyph's outline as a path.
struct Outline(tiny_skia::PathBuilder);

impl ttf_parser::OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

/// The pixels that `text` touches, from the top left of its box, and how much of each it covers.
/// A character that the font lacks is drawn as the font's empty box.
pub(super) fn coverage(text: &str, size: f64, bold: bool) -> Vec<((i32, i32), f64)> {
    let face = face(bold);
    let (width, height) = line_box(text, size, bold);
    let Some(mut mask) = tiny_skia::Mask::new(width, height) else {
        return Vec::new();
    };
    let scale = size as f32 / f32::from(face.units_per_em());
    // Lower-case letters are centred on the box, as they are on their place in SVG.
    let baseline = (height as f32 + scale * f32::from(face.x_height().unwrap_or(0))) / 2.0;
    let mut pen = 0.0;
    for c in text.chars() {
        let mut outline = Outline(tiny_skia::PathBuilder::new());
        face.outline_glyph(face.glyph_index(c).unwrap_or_default(), &mut outline);
        if let Some(path) = outline.0.finish() {
            let place = tiny_skia::Transform::from_row(scale, 0.0, 0.0, -scale, pen, baseline);
            mask.fill_path(&path, tiny_skia::FillRule::Winding, true, place);
        }
        pen += width_in(face, c.encode_utf8(&mut [0; 4]), size) as f32;
    }
    let width = width as i32;
    (0..)
        .zip(mask.data())
        .filter(|(_, covered)| **covered > 0)
        .map(|(i, &covered)| ((i % width, i / width), f64::from(covered) / 255.0))
        .collect()
}

/// An SVG with its text set in glyphs.
pub(super) fn typeset(svg: &str) -> Result<usvg::Tree> {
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
    usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .map_err(|error| Error::from_source(ErrorKind::Internal, error))
}

pub(super) fn rasterise(svg: &str, (width, height): (u32, u32)) -> Result<tiny_skia::Pixmap> {
    let tree = typeset(svg)?;
    let mut pixels =
        tiny_skia::Pixmap::new(width, height).ok_or_else(|| Error::new("the plot has no area"))?;
    resvg::render(
        &tree,
        tiny_skia::Transform::identity(),
        &mut pixels.as_mut(),
    );
    Ok(pixels)
}
