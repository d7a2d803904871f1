//! Writes a laid-out SVG as a one-page vector PDF, with a point for each pixel.
//!
//! It starts from the tree that a PNG is drawn from, so both have the same shaping and the same
//! fallback fonts. It knows only what our own SVG uses: plain colours, dashes and text.

use super::pdf_font::Subset;
use crate::base::{Error, Result};
use flate2::{Compression, write::ZlibEncoder};
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use resvg::tiny_skia::{PathSegment, Point, Transform};
use resvg::usvg::{self, FontKey, Group, Node, Paint, Tree};
use std::io::Write;

/// The file's bytes. They hold no date or random name, so a plot always gives the same ones.
pub(super) fn write(tree: &Tree, title: &str) -> Result<Vec<u8>> {
    let size = tree.size();
    let mut painter = Painter {
        tree,
        content: Content::new(),
        opacities: Vec::new(),
        fonts: Vec::new(),
    };
    // SVG's y runs down the page, and PDF's up.
    let flip = [1.0, 0.0, 0.0, -1.0, 0.0, size.height()];
    painter.content.transform(flip);
    painter.content.set_line_join(LineJoinStyle::RoundJoin);
    painter.group(tree.root())?;

    let mut pdf = Pdf::new();
    let mut ids = Ref::new(1);
    let [catalog, info, pages, page, stream] = std::array::from_fn(|_| ids.bump());
    pdf.catalog(catalog).pages(pages);
    pdf.document_info(info).title(TextStr(title));
    pdf.pages(pages).kids([page]).count(1);
    pdf.stream(stream, &deflated(&painter.content.finish())?)
        .filter(Filter::FlateDecode);
    let mut fonts = Vec::new();
    for (_, subset) in &painter.fonts {
        fonts.push(subset.embed(&mut pdf, &mut ids, deflated)?);
    }

    let mut page = pdf.page(page);
    page.parent(pages)
        .media_box(Rect::new(0.0, 0.0, size.width(), size.height()))
        .contents(stream);
    let mut resources = page.resources();
    let mut names = resources.fonts();
    for (number, font) in fonts.into_iter().enumerate() {
        names.pair(Name(&resource_name(number)), font);
    }
    names.finish();
    let mut states = resources.ext_g_states();
    for (number, &opacity) in painter.opacities.iter().enumerate() {
        states
            .insert(Name(&resource_name(number)))
            .start::<pdf_writer::writers::ExtGraphicsState>()
            .non_stroking_alpha(opacity);
    }
    states.finish();
    resources.finish();
    page.finish();
    Ok(pdf.finish())
}

fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

/// What the page calls a font or an opacity. Each kind has names of its own.
fn resource_name(number: usize) -> Vec<u8> {
    format!("R{number}").into_bytes()
}

fn matrix(t: Transform) -> [f32; 6] {
    [t.sx, t.ky, t.kx, t.sy, t.tx, t.ty]
}

fn rgb(paint: &Paint) -> [f32; 3] {
    match paint {
        Paint::Color(colour) => {
            [colour.red, colour.green, colour.blue].map(|channel| f32::from(channel) / 255.0)
        }
        _ => [0.0; 3],
    }
}

/// A page's drawing operators, and the resources that they use in the order of first use.
struct Painter<'a> {
    tree: &'a Tree,
    content: Content,
    opacities: Vec<f32>,
    fonts: Vec<(FontKey, Subset<'a>)>,
}

impl Painter<'_> {
    fn group(&mut self, group: &Group) -> Result<()> {
        self.content.transform(matrix(group.transform()));
        for node in group.children() {
            self.content.save_state();
            match node {
                Node::Group(group) => self.group(group)?,
                Node::Path(path) if path.is_visible() => self.path(path),
                Node::Text(text) => self.text(text)?,
                // These are the hidden frames of an animation. Plots have no images.
                Node::Path(_) | Node::Image(_) => {}
            }
            self.content.restore_state();
        }
        Ok(())
    }

    fn set_fill(&mut self, fill: &usvg::Fill) {
        let [red, green, blue] = rgb(fill.paint());
        self.content.set_fill_rgb(red, green, blue);
        let opacity = fill.opacity().get();
        if opacity < 1.0 {
            let known = self.opacities.iter().position(|&other| other == opacity);
            let number = known.unwrap_or_else(|| {
                self.opacities.push(opacity);
                self.opacities.len() - 1
            });
            self.content.set_parameters(Name(&resource_name(number)));
        }
    }

    fn path(&mut self, path: &usvg::Path) {
        if let Some(fill) = path.fill() {
            self.set_fill(fill);
            self.outline(path);
            self.content.fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = rgb(stroke.paint());
            self.content.set_stroke_rgb(red, green, blue);
            self.content.set_line_width(stroke.width().get());
            if let Some(dashes) = stroke.dasharray() {
                self.content.set_dash_pattern(dashes.iter().copied(), 0.0);
            }
            self.outline(path);
            self.content.stroke();
        }
    }

    fn outline(&mut self, path: &usvg::Path) {
        let mut pen = Point::zero();
        for segment in path.data().segments() {
            match segment {
                PathSegment::MoveTo(end) => self.content.move_to(end.x, end.y),
                PathSegment::LineTo(end) => self.content.line_to(end.x, end.y),
                PathSegment::QuadTo(control, end) => {
                    // As a cubic, its controls lie two thirds of the way from each end to its own.
                    let [a, b] = [pen, end].map(|from| Point {
                        x: (from.x + 2.0 * control.x) / 3.0,
                        y: (from.y + 2.0 * control.y) / 3.0,
                    });
                    self.content.cubic_to(a.x, a.y, b.x, b.y, end.x, end.y)
                }
                PathSegment::CubicTo(a, b, end) => {
                    self.content.cubic_to(a.x, a.y, b.x, b.y, end.x, end.y)
                }
                PathSegment::Close => self.content.close_path(),
            };
            if let PathSegment::MoveTo(end)
            | PathSegment::LineTo(end)
            | PathSegment::QuadTo(_, end)
            | PathSegment::CubicTo(_, _, end) = segment
            {
                pen = end;
            }
        }
    }

    fn text(&mut self, text: &usvg::Text) -> Result<()> {
        for span in text.layouted().iter().filter(|span| span.visible) {
            if let Some(fill) = &span.fill {
                self.set_fill(fill);
            }
            self.content.begin_text();
            let mut current_font = None;
            for glyph in &span.positioned_glyphs {
                let number = self.font_number(glyph.font)?;
                let size = glyph.font_size();
                if current_font.replace(number) != Some(number) {
                    self.content.set_font(Name(&resource_name(number)), size);
                }
                let subset = &mut self.fonts[number].1;
                // The glyph's transform starts from the font's units, and PDF's from the font size.
                let scale = subset.units_per_em() / size;
                let place = glyph.outline_transform().pre_scale(scale, scale);
                let code = subset.code(glyph.id.0 as u16, &glyph.text);
                self.content.set_text_matrix(matrix(place));
                self.content.show(Str(&code.to_be_bytes()));
            }
            self.content.end_text();
        }
        Ok(())
    }

    fn font_number(&mut self, key: FontKey) -> Result<usize> {
        if let Some(number) = self.fonts.iter().position(|(other, _)| *other == key) {
            return Ok(number);
        }
        let font = self
            .tree
            .font(key)
            .ok_or_else(|| Error::new("a font of the plot is missing"))?;
        self.fonts.push((key, Subset::of(font)?));
        Ok(self.fonts.len() - 1)
    }
}
