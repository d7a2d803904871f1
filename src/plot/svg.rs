//! Lays a figure out and draws it as SVG, with plotters.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::font;
use super::theme::{Colour, FAINT, GREY, INK, Marker, PAPER, Shape, Stroke};
use crate::base::words::{printable, wrapped};
use plotters::backend::DrawingBackend;
use plotters::prelude::{Color, FontStyle, FontTransform, IntoFont, RGBColor, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// plotters rounds coordinates to whole numbers, so it draws this much larger and the view box shrinks it again.
const OVERSIZE: f64 = 10.0;
const MARGIN: f64 = 16.0;
const TITLE: f64 = 16.0;
const LABEL: f64 = 13.0;
const SMALL: f64 = 11.5;
const LEGEND_ROW: f64 = 18.0;

#[derive(Clone, Copy)]
struct Rect {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Rect {
    fn at(self, (x, y): Point) -> Point {
        (
            self.left + x * (self.right - self.left),
            self.bottom - y * (self.bottom - self.top),
        )
    }
}

#[derive(Clone, Copy)]
struct Lettering {
    size: f64,
    colour: Colour,
    anchor: HPos,
    bold: bool,
    upright: bool,
}

impl Lettering {
    fn new(size: f64, colour: Colour, anchor: HPos) -> Self {
        Self {
            size,
            colour,
            anchor,
            bold: false,
            upright: true,
        }
    }
}

fn whole((x, y): Point) -> (i32, i32) {
    ((x * OVERSIZE).round() as i32, (y * OVERSIZE).round() as i32)
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

/// The elements of an SVG document so far.
#[derive(Default)]
struct Canvas(String);

impl Canvas {
    /// Adds what `draw` draws. plotters has no groups, so each piece is a document of its own, unwrapped.
    fn add<E>(&mut self, draw: impl FnOnce(&mut SVGBackend) -> Result<(), E>) {
        let mut document = String::new();
        // Drawing into a string cannot fail.
        let _ = draw(&mut SVGBackend::with_string(&mut document, (1, 1)));
        self.0 += document
            .split_once('\n')
            .and_then(|(_, rest)| rest.strip_suffix("</svg>\n"))
            .unwrap_or_default();
    }

    fn group(&mut self, attributes: &str, fill: impl FnOnce(&mut Self)) {
        self.0 += &format!("<g {attributes}>\n");
        fill(self);
        self.0 += "</g>\n";
    }

    fn text(&mut self, text: &str, at: Point, lettering: Lettering) {
        // plotters divides the size by 1.24.
        let style = if lettering.bold {
            FontStyle::Bold
        } else {
            FontStyle::Normal
        };
        let turn = if lettering.upright {
            FontTransform::None
        } else {
            FontTransform::Rotate270
        };
        let face = (font::FAMILY, lettering.size * OVERSIZE * 1.24)
            .into_font()
            .style(style)
            .transform(turn);
        let style = face
            .color(&rgb(lettering.colour))
            .pos(Pos::new(lettering.anchor, VPos::Center));
        let text = printable(text);
        let mut element = Self::default();
        element.add(|svg| svg.draw_text(&text, &style, whole(at)));
        // A viewer that lacks our font may use a wider one, so the text is held to the width that it was laid out for.
        let length = font::drawn_width(&text, lettering.size * OVERSIZE, lettering.bold)
            .map(|width| format!(" textLength=\"{width:.0}\" lengthAdjust=\"spacingAndGlyphs\""));
        self.0 += &element
            .0
            .replacen("<text", &format!("<text{}", length.unwrap_or_default()), 1);
    }

    fn line(&mut self, points: &[Point], stroke: Stroke) {
        let style = rgb(stroke.colour).stroke_width((stroke.width * OVERSIZE) as u32);
        let draw = |canvas: &mut Self| {
            canvas.add(|svg| svg.draw_path(points.iter().copied().map(whole), &style))
        };
        if stroke.dashes.is_empty() {
            return draw(self);
        }
        let lengths: Vec<String> = stroke
            .dashes
            .iter()
            .map(|length| format!("{:.0}", length * stroke.width * OVERSIZE))
            .collect();
        self.group(&format!("stroke-dasharray=\"{}\"", lengths.join(" ")), draw);
    }

    /// The opacity is the group's `fill-opacity`: plotters' own `opacity` would make the rasteriser build a layer.
    fn translucent(&mut self, opacity: f64, fill: impl FnOnce(&mut Self)) {
        self.group(&format!("fill-opacity=\"{opacity:.3}\""), fill);
    }

    fn polygon(&mut self, corners: impl Iterator<Item = Point>, colour: Colour) {
        self.add(|svg| svg.fill_polygon(corners.map(whole), &rgb(colour).filled()));
    }

    fn marker(&mut self, (x, y): Point, marker: Marker) {
        let corners: &[Point] = match marker.shape {
            Shape::Circle => {
                return self.add(|svg| {
                    svg.draw_circle(
                        whole((x, y)),
                        (marker.radius * OVERSIZE) as u32,
                        &rgb(marker.colour).filled(),
                        true,
                    )
                });
            }
            Shape::Triangle => &[(0.0, -1.35), (1.2, 0.8), (-1.2, 0.8)],
            Shape::Wedge => &[(0.0, 1.35), (1.2, -0.8), (-1.2, -0.8)],
            Shape::Square => &[(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)],
            Shape::Diamond => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
            Shape::Cross => {
                for (colour, width, reach) in [
                    (PAPER, 5.0, marker.radius + 1.2),
                    (marker.colour, 2.4, marker.radius),
                ] {
                    let stroke = Stroke {
                        width,
                        ..Stroke::thin(colour)
                    };
                    self.line(&[(x - reach, y), (x + reach, y)], stroke);
                    self.line(&[(x, y - reach), (x, y + reach)], stroke);
                }
                return;
            }
        };
        self.polygon(
            corners
                .iter()
                .map(|(dx, dy)| (x + dx * marker.radius, y + dy * marker.radius)),
            marker.colour,
        );
    }

    fn mark(&mut self, mark: &Mark, panel: &Panel, area: Rect) {
        match mark {
            Mark::Points(points, marker) => {
                self.translucent(marker.opacity, |canvas| {
                    panel
                        .visible(points)
                        .for_each(|point| canvas.marker(area.at(point), *marker))
                });
            }
            Mark::Label { at, text, colour } => {
                let ((x, y), half) = (area.at(panel.place(*at)), font::width(text, SMALL) / 2.0);
                self.text(
                    text,
                    (x.min(area.right - half).max(area.left + half), y + 0.8),
                    Lettering::new(SMALL, *colour, HPos::Center),
                );
            }
            Mark::Frames(frames) => self.frames(frames, panel, area),
            Mark::Line(line, stroke) => {
                for piece in panel.clipped(line) {
                    self.line(
                        &piece
                            .into_iter()
                            .map(|point| area.at(point))
                            .collect::<Vec<_>>(),
                        *stroke,
                    );
                }
            }
            Mark::Area {
                rings,
                colour,
                opacity,
            } => {
                // One polygon walks out to each ring and back along the same line, which encloses nothing.
                let rings: Vec<Vec<Point>> = rings
                    .iter()
                    .map(|ring| panel.confined(ring))
                    .filter(|ring| ring.len() > 2)
                    .collect();
                let Some(home) = rings.first().map(|ring| ring[0]) else {
                    return;
                };
                let corners = rings
                    .iter()
                    .flat_map(|ring| ring.iter().copied().chain([ring[0], home]));
                self.translucent(*opacity, |canvas| {
                    canvas.polygon(corners.map(|point| area.at(point)), *colour)
                });
            }
        }
    }

    /// Each frame is visible for its turn, and the last for a while longer. That needs no script.
    fn frames(&mut self, frames: &[Vec<Mark>], panel: &Panel, area: Rect) {
        let turn = (7.0 / frames.len() as f64).min(0.7);
        let seconds = turn * frames.len() as f64 + 2.0;
        for (number, marks) in frames.iter().enumerate() {
            let (is_last, start) = (number + 1 == frames.len(), turn * number as f64 / seconds);
            let end = if is_last {
                1.0
            } else {
                turn * (number + 1) as f64 / seconds
            };
            self.group(if is_last { "visibility=\"visible\"" } else { "visibility=\"hidden\"" }, |canvas| {
                canvas.0 += &format!(
                    "<animate attributeName=\"visibility\" values=\"hidden;visible;hidden\" keyTimes=\"0;{start:.4};{end:.4}\" \
                     calcMode=\"discrete\" dur=\"{seconds:.2}s\" repeatCount=\"indefinite\"/>\n"
                );
                marks.iter().for_each(|mark| canvas.mark(mark, panel, area));
            });
        }
    }

    fn panel(&mut self, panel: &Panel, room: Rect) {
        let (width, height) = (room.right - room.left, room.bottom - room.top);
        // An animation says its step where a title would be.
        let heading = if panel.title.is_empty()
            && !panel
                .marks
                .iter()
                .any(|mark| matches!(mark, Mark::Frames(_)))
        {
            4.0
        } else {
            22.0
        };
        let (x_ticks, x_upright) = horizontal_ticks(&panel.x, width - 60.0, 0.17 * height);
        let below = if x_upright {
            20.0
        } else {
            10.0 + widest(&x_ticks)
        } + if panel.x.label.is_empty() { 0.0 } else { 20.0 };
        let spacing = if matches!(panel.y.scale, Scale::Levels(_)) {
            10.0
        } else {
            42.0
        };
        let y_ticks = fitted_ticks(
            &panel.y,
            ((height - heading - below) / spacing) as usize,
            0.35 * width,
        );
        let beside = widest(&y_ticks) + if panel.y.label.is_empty() { 8.0 } else { 30.0 };
        let area = Rect {
            left: room.left + beside,
            top: room.top + heading,
            right: room.right - 8.0,
            bottom: room.bottom - below,
        };

        let shaded = panel.marks.iter().any(
            |mark| matches!(mark, Mark::Area { opacity, .. } if !(0.1..0.3).contains(opacity)),
        );
        let gridded = |axis: &Axis| !shaded && !matches!(axis.scale, Scale::Levels(_));
        for (share, label) in &x_ticks {
            let (x, y) = area.at((*share, 0.0));
            self.line(
                &[(x, if gridded(&panel.x) { area.top } else { y }), (x, y)],
                Stroke::thin(FAINT),
            );
            self.line(&[(x, y), (x, y + 4.0)], Stroke::thin(GREY));
            let lettering = Lettering::new(
                SMALL,
                INK,
                if x_upright { HPos::Center } else { HPos::Right },
            );
            self.text(
                label,
                (x, y + if x_upright { 13.0 } else { 7.0 }),
                Lettering {
                    upright: x_upright,
                    ..lettering
                },
            );
        }
        for (share, label) in &y_ticks {
            let (x, y) = area.at((0.0, *share));
            self.line(
                &[(x, y), (if gridded(&panel.y) { area.right } else { x }, y)],
                Stroke::thin(FAINT),
            );
            self.line(&[(x - 4.0, y), (x, y)], Stroke::thin(GREY));
            self.text(
                label,
                (x - 7.0, y + 0.8),
                Lettering::new(SMALL, INK, HPos::Right),
            );
        }
        panel
            .marks
            .iter()
            .for_each(|mark| self.mark(mark, panel, area));
        self.line(
            &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)]
                .map(|corner| area.at(corner)),
            Stroke::thin(GREY),
        );

        let (centred, (middle_x, middle_y)) = (
            Lettering::new(LABEL, INK, HPos::Center),
            area.at((0.5, 0.5)),
        );
        let across = area.right - area.left;
        self.text(
            &font::fitted(&panel.title, LABEL, across * 0.92),
            (middle_x, room.top + 9.0),
            Lettering {
                bold: true,
                ..centred
            },
        );
        self.text(
            &font::fitted(&panel.x.label, LABEL, across),
            (middle_x, room.bottom - 7.0),
            centred,
        );
        self.text(
            &font::fitted(&panel.y.label, LABEL, area.bottom - area.top),
            (room.left + 7.0, middle_y),
            Lettering {
                upright: false,
                ..centred
            },
        );
    }

    /// Draws the legend against the right edge of `room`, clear of the data. Returns its width.
    fn legend(&mut self, legend: &[(String, Key)], room: Rect) -> f64 {
        const KEY: f64 = 32.0;
        // Rows close up before a second column is started.
        let pitch = ((room.bottom - room.top - 8.0) / legend.len() as f64).clamp(13.0, LEGEND_ROW);
        let rows = (((room.bottom - room.top) / pitch) as usize).max(2);
        let columns = legend.len().div_ceil(rows).min(2);
        let text_room = (0.3 * (room.right - room.left) / columns as f64 - KEY).min(190.0);
        let hidden = legend.len().saturating_sub(rows * columns);
        let shown = &legend[..legend.len() - if hidden > 0 { hidden + 1 } else { 0 }];
        let labels: Vec<String> = shown
            .iter()
            .map(|(label, _)| font::fitted(label, SMALL + 0.5, text_room))
            .collect();
        let column_width = KEY
            + 6.0
            + labels
                .iter()
                .map(|label| font::width(label, SMALL + 0.5))
                .fold(24.0, f64::max);
        let rows = legend.len().div_ceil(columns).min(rows);
        let place = |number: usize| {
            (
                room.right - (columns - number / rows) as f64 * column_width + 6.0,
                room.top + 13.0 + (number % rows) as f64 * pitch,
            )
        };
        for (number, ((_, key), label)) in shown.iter().zip(&labels).enumerate() {
            let (x, y) = place(number);
            match *key {
                Key::Marker(marker) => self.marker(
                    (x + 13.0, y),
                    Marker {
                        radius: marker.radius.clamp(4.0, 5.0),
                        ..marker
                    },
                ),
                Key::Line(stroke) => self.line(&[(x, y), (x + 26.0, y)], stroke),
            }
            self.text(
                label,
                (x + KEY, y + 0.8),
                Lettering::new(SMALL + 0.5, INK, HPos::Left),
            );
        }
        if hidden > 0 {
            self.text(
                &format!("{} more", hidden + 1),
                place(shown.len()),
                Lettering::new(SMALL, GREY, HPos::Left),
            );
        }
        columns as f64 * column_width
    }
}

fn widest(ticks: &[(f64, String)]) -> f64 {
    ticks
        .iter()
        .map(|(_, label)| font::width(label, SMALL))
        .fold(0.0, f64::max)
}

fn fitted_ticks(axis: &Axis, most: usize, room: f64) -> Vec<(f64, String)> {
    axis.ticks(most)
        .into_iter()
        .map(|(share, label)| (share, font::fitted(&label, SMALL, room)))
        .collect()
}

/// As many ticks as fit side by side, and whether they stand upright. Names that do not fit are turned, not dropped.
fn horizontal_ticks(axis: &Axis, length: f64, depth: f64) -> (Vec<(f64, String)>, bool) {
    let fits =
        |ticks: &[(f64, String)], gap: f64| ticks.len() as f64 * (widest(ticks) + gap) <= length;
    if matches!(axis.scale, Scale::Levels(_)) {
        let ticks = fitted_ticks(axis, (length / 12.0) as usize, length);
        return if fits(&ticks, 8.0) {
            (ticks, true)
        } else {
            (fitted_ticks(axis, (length / 12.0) as usize, depth), false)
        };
    }
    (
        (3..=11)
            .rev()
            .map(|most| axis.ticks(most))
            .find(|ticks| fits(ticks, 20.0))
            .unwrap_or_else(|| axis.ticks(2)),
        true,
    )
}

pub(super) fn draw(figure: &Figure, (pixels_wide, pixels_high): (u32, u32)) -> String {
    // The layout is made for about 800 × 500 and then scaled, so text keeps its proportion at any size.
    let zoom = (f64::from(pixels_wide) / 800.0)
        .min(f64::from(pixels_high) / 500.0)
        .max(0.4);
    let (width, height) = (f64::from(pixels_wide) / zoom, f64::from(pixels_high) / zoom);
    let mut canvas = Canvas::default();
    canvas.polygon(
        [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)].into_iter(),
        PAPER,
    );
    let text_room = width - 2.0 * MARGIN;
    let title = font::fitted(&figure.title, TITLE, text_room / 1.08);
    canvas.text(
        &title,
        (MARGIN, MARGIN + 7.0),
        Lettering {
            bold: true,
            ..Lettering::new(TITLE, INK, HPos::Left)
        },
    );

    let mut caption = wrapped(&printable(&figure.caption), |line| {
        font::width(line, SMALL) <= text_room
    });
    caption.truncate(5);
    let caption_top = height - 8.0 - 15.0 * caption.len() as f64;
    for (number, line) in caption.iter().enumerate() {
        canvas.text(
            &font::fitted(line, SMALL, text_room),
            (MARGIN, caption_top + 6.0 + 15.0 * number as f64),
            Lettering::new(SMALL, GREY, HPos::Left),
        );
    }
    let mut room = Rect {
        left: MARGIN,
        top: MARGIN + 24.0,
        right: width - MARGIN,
        bottom: caption_top - 8.0,
    };
    if !figure.legend.is_empty() {
        room.right -= canvas.legend(&figure.legend, room);
    }
    let (columns, rows) = figure.grid();
    let (step_x, step_y) = (
        (room.right - room.left + 6.0) / columns as f64,
        (room.bottom - room.top + 6.0) / rows as f64,
    );
    for (number, panel) in figure.panels.iter().enumerate() {
        let (left, top) = (
            room.left + (number % columns) as f64 * step_x,
            room.top + (number / columns) as f64 * step_y,
        );
        canvas.panel(
            panel,
            Rect {
                left,
                top,
                right: left + step_x - 6.0,
                bottom: top + step_y - 6.0,
            },
        );
    }
    let (box_width, box_height) = whole((width, height));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{pixels_wide}\" height=\"{pixels_high}\" viewBox=\"0 0 {box_width} {box_height}\" \
         role=\"img\" stroke-linejoin=\"round\" style=\"max-width:100%;height:auto\">\n{}</svg>\n",
        canvas.0
    )
}
