//! Text, lines, areas and markers on one plotters drawing area, whatever its backend.

use super::figure::Point;
use super::font;
use super::svg::SvgBackend;
use super::theme::{Colour, Marker, PAPER, Shape, Stroke};
use crate::base::words::printable;
use plotters::coord::Shift;
use plotters::element::{Drawable, PointCollection};
use plotters::prelude::{Circle, Color, DrawResult, DrawingArea, PathElement, Polygon, RGBColor};
use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontFamily,
    FontStyle, FontTransform,
};
use std::cell::RefCell;
use std::convert::Infallible;

/// plotters' backends take a font's size to be this many times its em.
pub(super) const FONT_SIZE_PER_EM: f64 = 1.24;

/// How a piece of text looks, and which of its ends lies at its place.
#[derive(Clone, Copy)]
pub(super) struct Lettering {
    size: f64,
    colour: Colour,
    anchor: HPos,
    bold: bool,
    turned: bool,
}

impl Lettering {
    pub fn new(size: f64, colour: Colour, anchor: HPos) -> Self {
        Self {
            size,
            colour,
            anchor,
            bold: false,
            turned: false,
        }
    }

    pub fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    /// Reading from the bottom up.
    pub fn turned(self) -> Self {
        Self {
            turned: true,
            ..self
        }
    }
}

/// A backend that cannot set text asks the style for pixels. They come from the embedded font, so
/// a bitmap needs neither the system's fonts nor a font feature of plotters.
impl BackendTextStyle for Lettering {
    type FontError = Infallible;

    fn color(&self) -> BackendColor {
        rgb(self.colour).to_backend_color()
    }

    fn size(&self) -> f64 {
        self.size * FONT_SIZE_PER_EM
    }

    fn transform(&self) -> FontTransform {
        if self.turned {
            FontTransform::Rotate270
        } else {
            FontTransform::None
        }
    }

    fn style(&self) -> FontStyle {
        if self.bold {
            FontStyle::Bold
        } else {
            FontStyle::Normal
        }
    }

    fn anchor(&self) -> Pos {
        Pos::new(self.anchor, VPos::Center)
    }

    fn family(&self) -> FontFamily<'_> {
        FontFamily::Name(font::FAMILY)
    }

    fn layout_box(&self, text: &str) -> Result<(BackendCoord, BackendCoord), Infallible> {
        let (width, height) = font::line_box(text, self.size, self.bold);
        Ok(((0, 0), (width as i32, height as i32)))
    }

    fn draw<E, F: FnMut(i32, i32, BackendColor) -> Result<(), E>>(
        &self,
        text: &str,
        (left, top): BackendCoord,
        mut put: F,
    ) -> Result<Result<(), E>, Infallible> {
        let pixels = font::coverage(text, self.size, self.bold);
        Ok(pixels.into_iter().try_for_each(|((x, y), alpha)| {
            put(
                left + x,
                top + y,
                BackendColor {
                    alpha,
                    ..self.color()
                },
            )
        }))
    }
}

/// A plotters element for text in a [`Lettering`].
struct Text {
    text: String,
    at: BackendCoord,
    lettering: Lettering,
}

impl<'a> PointCollection<'a, BackendCoord> for &'a Text {
    type Point = &'a BackendCoord;
    type IntoIter = std::iter::Once<&'a BackendCoord>;

    fn point_iter(self) -> Self::IntoIter {
        std::iter::once(&self.at)
    }
}

impl<B: DrawingBackend> Drawable<B> for Text {
    fn draw<I: Iterator<Item = BackendCoord>>(
        &self,
        mut places: I,
        backend: &mut B,
        _: (u32, u32),
    ) -> Result<(), DrawingErrorKind<B::ErrorType>> {
        places.try_for_each(|at| backend.draw_text(&self.text, &self.lettering, at))
    }
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

/// A drawing area that is addressed in the layout's units.
pub(super) struct Canvas<'a, B: DrawingBackend> {
    pub area: &'a DrawingArea<B, Shift>,
    /// The backend's pixels for each unit.
    pub scale: f64,
    /// What the widths of lines and the radii of markers are multiplied by.
    pub pen: f64,
    /// The area's backend if it is ours, which can dash and animate. plotters has no call for
    /// either.
    pub svg: Option<&'a RefCell<SvgBackend>>,
}

impl<B: DrawingBackend> Canvas<'_, B> {
    fn pixel(&self, (x, y): Point) -> BackendCoord {
        (
            (x * self.scale).round() as i32,
            (y * self.scale).round() as i32,
        )
    }

    /// A width or a radius in pixels, of which there is at least one so that nothing vanishes.
    fn thickness(&self, units: f64) -> u32 {
        ((units * self.pen * self.scale).round() as u32).max(1)
    }

    pub fn text(&self, text: &str, at: Point, lettering: Lettering) -> DrawResult<(), B> {
        if text.is_empty() {
            return Ok(());
        }
        self.area.draw(&Text {
            text: printable(text),
            at: self.pixel(at),
            lettering: Lettering {
                size: lettering.size * self.scale,
                ..lettering
            },
        })
    }

    pub fn line(&self, points: &[Point], stroke: Stroke) -> DrawResult<(), B> {
        let style = rgb(stroke.colour).stroke_width(self.thickness(stroke.width));
        let solid = |points: &[Point]| {
            let mut path: Vec<_> = points.iter().map(|&point| self.pixel(point)).collect();
            // plotters cannot widen a segment that has no length.
            path.dedup();
            if path.len() < 2 {
                return Ok(());
            }
            self.area.draw(&PathElement::new(path, style))
        };
        if stroke.dashes.is_empty() {
            return solid(points);
        }
        let lengths = stroke
            .dashes
            .iter()
            .map(|length| length * stroke.width * self.pen);
        let Some(svg) = self.svg else {
            return dashes(points, lengths)
                .iter()
                .try_for_each(|dash| solid(dash));
        };
        let lengths: Vec<f64> = lengths.map(|length| length * self.scale).collect();
        svg.borrow_mut().open_dashed(&lengths);
        solid(points)?;
        svg.borrow_mut().close_group();
        Ok(())
    }

    pub fn polygon(
        &self,
        corners: impl IntoIterator<Item = Point>,
        colour: Colour,
        opacity: f64,
    ) -> DrawResult<(), B> {
        let corners: Vec<_> = corners.into_iter().map(|point| self.pixel(point)).collect();
        self.area
            .draw(&Polygon::new(corners, rgb(colour).mix(opacity).filled()))
    }

    pub fn marker(&self, (x, y): Point, marker: Marker) -> DrawResult<(), B> {
        // In radii, chosen so that the shapes look equally heavy.
        let corners: &[Point] = match marker.shape {
            Shape::Triangle => &[(0.0, -1.35), (1.2, 0.8), (-1.2, 0.8)],
            Shape::Wedge => &[(0.0, 1.35), (1.2, -0.8), (-1.2, -0.8)],
            Shape::Square => &[(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)],
            Shape::Diamond => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
            Shape::Circle => {
                let style = rgb(marker.colour).mix(marker.opacity).filled();
                let radius = self.thickness(marker.radius);
                return self
                    .area
                    .draw(&Circle::new(self.pixel((x, y)), radius, style));
            }
            Shape::Cross => {
                // A white halo sets the cross apart from the points under it.
                self.cross((x, y), marker.radius + 1.2, Stroke::solid(PAPER, 5.0))?;
                return self.cross((x, y), marker.radius, Stroke::solid(marker.colour, 2.4));
            }
        };
        let radius = marker.radius * self.pen;
        let placed = corners
            .iter()
            .map(|(dx, dy)| (x + dx * radius, y + dy * radius));
        self.polygon(placed, marker.colour, marker.opacity)
    }

    fn cross(&self, (x, y): Point, reach: f64, stroke: Stroke) -> DrawResult<(), B> {
        let reach = reach * self.pen;
        self.line(&[(x - reach, y), (x + reach, y)], stroke)?;
        self.line(&[(x, y - reach), (x, y + reach)], stroke)
    }

    /// Shows the frames in turn, or only the last where the backend cannot animate.
    pub fn animate<F>(
        &self,
        frames: &[F],
        draw: impl Fn(&F) -> DrawResult<(), B>,
    ) -> DrawResult<(), B> {
        let Some(svg) = self.svg else {
            return frames.last().map_or(Ok(()), draw);
        };
        for (number, frame) in frames.iter().enumerate() {
            svg.borrow_mut().open_frame(number, frames.len());
            draw(frame)?;
            svg.borrow_mut().close_group();
        }
        Ok(())
    }
}

/// Cuts a line into its dashes. `lengths` are on and off in turn, and repeat.
fn dashes(line: &[Point], lengths: impl Iterator<Item = f64> + Clone) -> Vec<Vec<Point>> {
    /// Keeps the number of dashes bounded however thin the line is.
    const MIN_LENGTH: f64 = 0.5;
    let mut lengths = lengths.map(|length| length.max(MIN_LENGTH)).cycle();
    let mut pieces = Vec::new();
    let mut piece = Vec::from_iter(line.first().copied());
    // The distance from the start of the current segment to the next cut.
    let mut cut = lengths.next().unwrap_or(f64::INFINITY);
    for pair in line.windows(2) {
        let (x, y) = pair[0];
        let (dx, dy) = (pair[1].0 - x, pair[1].1 - y);
        let length = dx.hypot(dy);
        while cut < length {
            let point = (x + dx * cut / length, y + dy * cut / length);
            piece.push(point);
            pieces.push(std::mem::replace(&mut piece, vec![point]));
            cut += lengths.next().unwrap_or(f64::INFINITY);
        }
        piece.push(pair[1]);
        cut -= length;
    }
    pieces.push(piece);
    pieces.into_iter().step_by(2).collect()
}
