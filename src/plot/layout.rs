//! Lays a figure out on a canvas: its title, panels, legend and caption.
//!
//! Lengths are in units that are pixels at the usual size, and grow with the picture or with
//! the font size that is asked for.

use super::axis::{Axis, Scale};
use super::canvas::{Canvas, Lettering};
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::font;
use super::theme::text_size::{LABEL, LEGEND, SMALL, TITLE};
use super::theme::{FAINT, GREY, INK, Marker, PAPER, Stroke};
use plotters::prelude::{DrawResult, DrawingBackend};
use plotters_backend::text_anchor::HPos;

/// The size of a plot in pixels unless another is asked for.
pub(super) const USUAL_SIZE: (u32, u32) = (800, 500);
/// Text would be unreadable if it shrank further.
const MIN_ZOOM: f64 = 0.4;
const MARGIN: f64 = 16.0;
/// Space between the parts of a figure.
const PADDING: f64 = 8.0;
const PANEL_GAP: f64 = 6.0;
const SAMPLE_WIDTH: f64 = 26.0;
const KEY_WIDTH: f64 = SAMPLE_WIDTH + PANEL_GAP;
const TICK_LENGTH: f64 = 4.0;
const MAX_TITLE_LINES: usize = 2;
/// The largest share of the height that a caption may take.
const MAX_CAPTION_SHARE: f64 = 0.3;
/// On a page of fewer units, the text would leave no room for the data.
const MIN_PAGE: (f64, f64) = (320.0, 200.0);
/// Text is centred on its lower-case letters, so digits look centred when they are this much lower.
const DIGIT_DROP: f64 = 0.8;

// The room that a line of each kind of text takes follows from the text's size.
const TITLE_ROW: f64 = TITLE + 8.0;
const HEADING_ROW: f64 = LABEL + 9.0;
const LABEL_ROW: f64 = LABEL + 7.0;
const TICK_ROW: f64 = SMALL + 8.5;
const CAPTION_ROW: f64 = SMALL + 3.5;
const MIN_LEGEND_ROW: f64 = LEGEND + 1.0;
const MAX_LEGEND_ROW: f64 = LEGEND + 6.0;
/// From the edge of a panel's room to the middle of an axis label.
const LABEL_INSET: f64 = LABEL / 2.0 + 0.5;

/// A picture's size in the layout's units.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub width: f64,
    pub height: f64,
    /// Pixels for each unit.
    pub zoom: f64,
    /// What lines and markers are scaled by, so that they do not grow with the font size.
    pub pen: f64,
}

impl Page {
    /// The layout is made for about the usual size and then scaled, so text keeps its proportion.
    /// A font size sets the scale instead: it is the pixels of an axis label's em.
    pub fn of(pixels: (u32, u32), font_size: Option<f64>) -> Self {
        let (width, height) = (f64::from(pixels.0), f64::from(pixels.1));
        let usual_zoom = (width / f64::from(USUAL_SIZE.0))
            .min(height / f64::from(USUAL_SIZE.1))
            .max(MIN_ZOOM);
        let zoom = font_size.map_or(usual_zoom, |size| size.min(max_font_size(pixels)) / LABEL);
        Self {
            width: width / zoom,
            height: height / zoom,
            zoom,
            pen: usual_zoom / zoom,
        }
    }
}

/// The largest font size that a picture has room for.
pub(super) fn max_font_size((width, height): (u32, u32)) -> f64 {
    (LABEL * (f64::from(width) / MIN_PAGE.0).min(f64::from(height) / MIN_PAGE.1)).floor()
}

#[derive(Clone, Copy)]
struct Rect {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Rect {
    fn width(self) -> f64 {
        self.right - self.left
    }

    fn height(self) -> f64 {
        self.bottom - self.top
    }

    /// The point at these shares of the width and the height, from the bottom left.
    fn at(self, (x, y): Point) -> Point {
        (
            self.left + x * self.width(),
            self.bottom - y * self.height(),
        )
    }
}

pub(super) fn draw<B: DrawingBackend>(
    canvas: &Canvas<B>,
    figure: &Figure,
    page: Page,
) -> DrawResult<(), B> {
    /// Text is measured in the regular face, and the bold one is about this much wider.
    const BOLD_WIDENING: f64 = 1.08;
    let Page { width, height, .. } = page;
    canvas.polygon(
        [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)],
        PAPER,
        1.0,
    )?;
    let title_room = (width - 2.0 * MARGIN) / BOLD_WIDENING;
    let mut top = MARGIN;
    for line in font::paragraph(&figure.title, TITLE, title_room, MAX_TITLE_LINES) {
        let lettering = Lettering::new(TITLE, INK, HPos::Left).bold();
        canvas.text(&line, (MARGIN, top + TITLE / 2.0 - 1.0), lettering)?;
        top += TITLE_ROW;
    }
    let caption_top = draw_caption(canvas, &figure.caption, page)?;
    let mut room = Rect {
        left: MARGIN,
        top,
        right: width - MARGIN,
        bottom: caption_top - PADDING,
    };
    if let Some(rows) = legend_rows(&figure.legend, room) {
        room.bottom -= draw_legend_below(canvas, &rows, room)?;
    } else if !figure.legend.is_empty() {
        room.right -= draw_legend(canvas, &figure.legend, room)?;
    }
    let (columns, rows) = figure.grid();
    let step_x = (room.width() + PANEL_GAP) / columns as f64;
    let step_y = (room.height() + PANEL_GAP) / rows as f64;
    for (number, panel) in figure.panels.iter().enumerate() {
        let left = room.left + (number % columns) as f64 * step_x;
        let top = room.top + (number / columns) as f64 * step_y;
        let cell = Rect {
            left,
            top,
            right: left + step_x - PANEL_GAP,
            bottom: top + step_y - PANEL_GAP,
        };
        draw_panel(canvas, panel, cell)?;
    }
    Ok(())
}

/// Draws the caption at the foot of the page. Returns where its top is.
fn draw_caption<B: DrawingBackend>(
    canvas: &Canvas<B>,
    caption: &str,
    page: Page,
) -> DrawResult<f64, B> {
    let room = page.width - 2.0 * MARGIN;
    let max_lines = (MAX_CAPTION_SHARE * page.height / CAPTION_ROW) as usize;
    let lines = font::paragraph(caption, SMALL, room, max_lines);
    let top = page.height - PADDING - CAPTION_ROW * lines.len() as f64;
    for (number, line) in lines.iter().enumerate() {
        canvas.text(
            line,
            (
                MARGIN,
                top + 0.4 * CAPTION_ROW + CAPTION_ROW * number as f64,
            ),
            Lettering::new(SMALL, GREY, HPos::Left),
        )?;
    }
    Ok(top)
}

/// The widest that a name can be in a legend of so many columns beside the panels.
fn legend_text_room(room: Rect, columns: usize) -> f64 {
    const MAX_SHARE_OF_WIDTH: f64 = 0.33;
    const MAX_TEXT_WIDTH: f64 = 220.0;
    (MAX_SHARE_OF_WIDTH * room.width() / columns as f64 - KEY_WIDTH).min(MAX_TEXT_WIDTH)
}

/// The room that an entry takes in a row of them.
fn entry_width(name: &str) -> f64 {
    KEY_WIDTH + font::width(name, LEGEND) + MARGIN
}

/// The legend in rows, if its names would be cut beside the panels and fit whole below them.
fn legend_rows(legend: &[(String, Key)], room: Rect) -> Option<Vec<Vec<&(String, Key)>>> {
    const MAX_SHARE_OF_HEIGHT: f64 = 0.3;
    let widths = legend.iter().map(|(name, _)| font::width(name, LEGEND));
    let widest = widths.fold(0.0, f64::max);
    if widest <= legend_text_room(room, 1) || KEY_WIDTH + widest > room.width() {
        return None;
    }
    let mut rows: Vec<Vec<_>> = Vec::new();
    let mut used = 0.0;
    for entry in legend {
        let width = entry_width(&entry.0);
        match rows.last_mut() {
            Some(row) if used + width <= room.width() + MARGIN => row.push(entry),
            _ => {
                rows.push(vec![entry]);
                used = 0.0;
            }
        }
        used += width;
    }
    (rows.len() as f64 * MAX_LEGEND_ROW <= MAX_SHARE_OF_HEIGHT * room.height()).then_some(rows)
}

/// Draws the legend against the bottom of `room`. Returns its height.
fn draw_legend_below<B: DrawingBackend>(
    canvas: &Canvas<B>,
    rows: &[Vec<&(String, Key)>],
    room: Rect,
) -> DrawResult<f64, B> {
    let height = rows.len() as f64 * MAX_LEGEND_ROW;
    for (number, row) in rows.iter().enumerate() {
        let y = room.bottom - height + (number as f64 + 0.5) * MAX_LEGEND_ROW;
        let mut x = room.left;
        for (name, key) in row {
            draw_entry(canvas, name, *key, (x, y))?;
            x += entry_width(name);
        }
    }
    Ok(height + PADDING / 2.0)
}

/// Draws a sample that starts at a point, and its name after it.
fn draw_entry<B: DrawingBackend>(
    canvas: &Canvas<B>,
    name: &str,
    key: Key,
    (x, y): Point,
) -> DrawResult<(), B> {
    match key {
        Key::Marker(marker) => {
            let sample = Marker::solid(marker.colour, marker.shape, marker.radius.clamp(4.0, 5.0));
            canvas.marker((x + SAMPLE_WIDTH / 2.0, y), sample)?;
        }
        Key::Line(stroke) => canvas.line(&[(x, y), (x + SAMPLE_WIDTH, y)], stroke)?,
    }
    let lettering = Lettering::new(LEGEND, INK, HPos::Left);
    canvas.text(name, (x + KEY_WIDTH, y + DIGIT_DROP), lettering)
}

/// Draws the legend against the right edge of `room`, clear of the data. Returns its width.
fn draw_legend<B: DrawingBackend>(
    canvas: &Canvas<B>,
    legend: &[(String, Key)],
    room: Rect,
) -> DrawResult<f64, B> {
    const MAX_COLUMNS: usize = 2;
    const MIN_TEXT_WIDTH: f64 = 24.0;
    // Rows close up before a second column is started.
    let pitch =
        ((room.height() - PADDING) / legend.len() as f64).clamp(MIN_LEGEND_ROW, MAX_LEGEND_ROW);
    let max_rows = ((room.height() / pitch) as usize).max(2);
    let columns = legend.len().div_ceil(max_rows).min(MAX_COLUMNS);
    let rows = legend.len().div_ceil(columns).min(max_rows);
    // When the entries do not all fit, the last place says how many are left out.
    let shown = if legend.len() > rows * columns {
        &legend[..rows * columns - 1]
    } else {
        legend
    };

    let text_room = legend_text_room(room, columns);
    let labels: Vec<String> = shown
        .iter()
        .map(|(label, _)| font::fitted(label, LEGEND, text_room))
        .collect();
    let text_width = labels
        .iter()
        .map(|label| font::width(label, LEGEND))
        .fold(MIN_TEXT_WIDTH, f64::max);
    let column_width = KEY_WIDTH + PANEL_GAP + text_width;
    let place = |number: usize| {
        let x = room.right - (columns - number / rows) as f64 * column_width + PANEL_GAP;
        let y = room.top + MIN_LEGEND_ROW + (number % rows) as f64 * pitch;
        (x, y)
    };
    for (number, ((_, key), label)) in shown.iter().zip(&labels).enumerate() {
        draw_entry(canvas, label, *key, place(number))?;
    }
    if shown.len() < legend.len() {
        let more = format!("{} more", legend.len() - shown.len());
        canvas.text(
            &more,
            place(shown.len()),
            Lettering::new(SMALL, GREY, HPos::Left),
        )?;
    }
    Ok(columns as f64 * column_width)
}

/// Each tick's share of its axis, and its label.
type Ticks = Vec<(f64, String)>;

/// A panel's plotting area, and the ticks that fit around it.
struct Axes {
    area: Rect,
    x_ticks: Ticks,
    x_ticks_turned: bool,
    y_ticks: Ticks,
    y_tick_size: f64,
}

impl Axes {
    /// Crowded names on the vertical axis may shrink to `min_share` of their size.
    fn fit(panel: &Panel, room: Rect, min_share: f64) -> Self {
        /// A guess at the room of the vertical axis, which is not known until the other is laid
        /// out.
        const Y_AXIS_WIDTH: f64 = 60.0;
        /// The largest shares of the room that the labels of ticks may take.
        const MAX_SHARE_BELOW: f64 = 0.17;
        const MAX_SHARE_BESIDE: f64 = 0.35;
        /// The least distances between vertical ticks. Names are packed, since each one matters.
        const NAME_SPACING: f64 = SMALL - 1.5;
        const NUMBER_SPACING: f64 = SMALL + 30.5;

        // An animation says its step where a title would be.
        let is_animated = panel
            .marks
            .iter()
            .any(|mark| matches!(mark, Mark::Frames(_)));
        let above = if panel.title.is_empty() && !is_animated {
            PADDING / 2.0
        } else {
            HEADING_ROW
        };
        let (x_ticks, x_ticks_turned) = horizontal_ticks(
            &panel.x,
            room.width() - Y_AXIS_WIDTH,
            MAX_SHARE_BELOW * room.height(),
        );
        let mut below = if x_ticks_turned {
            widest(&x_ticks) + 10.0
        } else {
            TICK_ROW
        };
        if !panel.x.label.is_empty() {
            below += LABEL_ROW;
        }
        let height = room.height() - above - below;
        let (max_ticks, share) = if let Scale::Levels(names) = &panel.y.scale {
            let max_ticks = (height / (min_share * NAME_SPACING)) as usize;
            let share = height / (names.len() as f64 * NAME_SPACING);
            (max_ticks, share.max(min_share).min(1.0))
        } else {
            ((height / NUMBER_SPACING) as usize, 1.0)
        };
        let y_ticks = fitted_ticks(&panel.y, max_ticks, MAX_SHARE_BESIDE * room.width() / share);
        let label_width = if panel.y.label.is_empty() {
            0.0
        } else {
            HEADING_ROW
        };
        let beside = share * widest(&y_ticks) + (PADDING + label_width);
        let area = Rect {
            left: room.left + beside,
            top: room.top + above,
            right: room.right - PADDING,
            bottom: room.bottom - below,
        };
        Self {
            area,
            x_ticks,
            x_ticks_turned,
            y_ticks,
            y_tick_size: share * SMALL,
        }
    }

    /// Draws the ticks, their labels and the grid.
    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>, panel: &Panel) -> DrawResult<(), B> {
        const LABEL_OFFSET: f64 = TICK_LENGTH + 3.0;
        let is_gridded = |axis: &Axis| !has_levels(axis) && !is_shaded(panel);
        let ending = Lettering::new(SMALL, INK, HPos::Right);
        for (share, label) in &self.x_ticks {
            let (x, y) = self.area.at((*share, 0.0));
            if is_gridded(&panel.x) {
                canvas.line(&[(x, self.area.top), (x, y)], Stroke::thin(FAINT))?;
            }
            canvas.line(&[(x, y), (x, y + TICK_LENGTH)], Stroke::thin(GREY))?;
            if self.x_ticks_turned {
                canvas.text(label, (x, y + LABEL_OFFSET), ending.turned())?;
            } else {
                let centred = Lettering::new(SMALL, INK, HPos::Center);
                canvas.text(label, (x, y + (TICK_ROW - LABEL_OFFSET)), centred)?;
            }
        }
        for (share, label) in &self.y_ticks {
            let (x, y) = self.area.at((0.0, *share));
            if is_gridded(&panel.y) {
                canvas.line(&[(x, y), (self.area.right, y)], Stroke::thin(FAINT))?;
            }
            canvas.line(&[(x - TICK_LENGTH, y), (x, y)], Stroke::thin(GREY))?;
            let lettering = Lettering::new(self.y_tick_size, INK, HPos::Right);
            canvas.text(label, (x - LABEL_OFFSET, y + DIGIT_DROP), lettering)?;
        }
        Ok(())
    }
}

fn has_levels(axis: &Axis) -> bool {
    matches!(axis.scale, Scale::Levels(_))
}

/// Whether a grid would clutter the panel's areas: the faint washes of a map, or solid cells.
fn is_shaded(panel: &Panel) -> bool {
    /// The opacities of confidence bands and histograms, which read well over a grid.
    const BANDS: std::ops::Range<f64> = 0.1..0.3;
    let hides_grid =
        |mark: &Mark| matches!(mark, Mark::Area { opacity, .. } if !BANDS.contains(opacity));
    panel.marks.iter().any(hides_grid)
}

fn draw_panel<B: DrawingBackend>(
    canvas: &Canvas<B>,
    panel: &Panel,
    room: Rect,
) -> DrawResult<(), B> {
    /// Text is measured in the regular face, so a bold title is fitted to less than its room.
    const BOLD_SHARE: f64 = 0.92;
    // Names go back towards their usual size before a larger font makes any be left out.
    let axes = Axes::fit(panel, room, canvas.pen.min(1.0));
    let area = axes.area;
    axes.draw(canvas, panel)?;
    draw_marks(canvas, &panel.marks, panel, area)?;
    let border = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)];
    canvas.line(&border.map(|corner| area.at(corner)), Stroke::thin(GREY))?;

    let centred = |size| Lettering::new(size, INK, HPos::Center);
    let (middle_x, middle_y) = area.at((0.5, 0.5));
    let (title, size) = font::squeezed(&panel.title, LABEL, area.width() * BOLD_SHARE);
    let place = (middle_x, room.top + (LABEL_INSET + 2.0));
    canvas.text(&title, place, centred(size).bold())?;
    let (x_label, size) = font::squeezed(&panel.x.label, LABEL, area.width());
    canvas.text(
        &x_label,
        (middle_x, room.bottom - LABEL_INSET),
        centred(size),
    )?;
    let (y_label, size) = font::squeezed(&panel.y.label, LABEL, area.height());
    let place = (room.left + LABEL_INSET, middle_y);
    canvas.text(&y_label, place, centred(size).turned())
}

fn draw_marks<B: DrawingBackend>(
    canvas: &Canvas<B>,
    marks: &[Mark],
    panel: &Panel,
    area: Rect,
) -> DrawResult<(), B> {
    for mark in marks {
        match mark {
            Mark::Points(points, marker) => {
                for point in panel.visible(points) {
                    canvas.marker(area.at(point), *marker)?;
                }
            }
            Mark::Line(line, stroke) => {
                for piece in panel.clipped(line) {
                    let piece: Vec<Point> = piece.into_iter().map(|point| area.at(point)).collect();
                    canvas.line(&piece, *stroke)?;
                }
            }
            Mark::Area {
                rings,
                colour,
                opacity,
            } => {
                let corners = joined_rings(rings, panel);
                if !corners.is_empty() {
                    canvas.polygon(
                        corners.into_iter().map(|point| area.at(point)),
                        *colour,
                        *opacity,
                    )?;
                }
            }
            Mark::Label { at, text, colour } => {
                let (x, y) = area.at(panel.place(*at));
                let half_width = font::width(text, SMALL) / 2.0;
                let x = x.min(area.right - half_width).max(area.left + half_width);
                let lettering = Lettering::new(SMALL, *colour, HPos::Center);
                canvas.text(text, (x, y + DIGIT_DROP), lettering)?;
            }
            Mark::Frames(frames) => {
                canvas.animate(frames, |marks| draw_marks(canvas, marks, panel, area))?;
            }
        }
    }
    Ok(())
}

/// Several rings as one polygon, since plotters has no holes. It walks out to each ring and back
/// along the same line, which encloses nothing.
fn joined_rings(rings: &[Vec<Point>], panel: &Panel) -> Vec<Point> {
    let mut corners = Vec::new();
    for ring in rings {
        let ring = panel.confined(ring);
        if ring.len() > 2 {
            corners.extend(&ring);
            corners.extend([ring[0], corners[0]]);
        }
    }
    corners
}

fn widest(ticks: &Ticks) -> f64 {
    ticks
        .iter()
        .map(|(_, label)| font::width(label, SMALL))
        .fold(0.0, f64::max)
}

/// About `max_ticks` ticks. One tick gives no scale, so a crowded axis gets two even so.
fn scale_ticks(axis: &Axis, max_ticks: usize) -> Ticks {
    /// Round numbers put two ticks on any range when this many are allowed.
    const ENOUGH: usize = 6;
    (max_ticks..=max_ticks.max(ENOUGH))
        .map(|max_ticks| axis.ticks(max_ticks))
        .find(|ticks| ticks.len() >= 2)
        .unwrap_or_else(|| axis.ticks(max_ticks))
}

fn fitted_ticks(axis: &Axis, max_ticks: usize, room: f64) -> Ticks {
    scale_ticks(axis, max_ticks)
        .into_iter()
        .map(|(share, label)| (share, font::fitted(&label, SMALL, room)))
        .collect()
}

/// As many ticks as fit side by side, and whether their labels are turned. Names that do not fit
/// are turned rather than dropped, and then cut to `depth`.
fn horizontal_ticks(axis: &Axis, length: f64, depth: f64) -> (Ticks, bool) {
    const NUMBER_GAP: f64 = 20.0;
    const MAX_NUMBERS: usize = 11;
    const TURNED_NAME_WIDTH: f64 = SMALL + 0.5;
    let fits = |ticks: &Ticks, gap: f64| ticks.len() as f64 * (widest(ticks) + gap) <= length;
    if has_levels(axis) {
        let max_ticks = (length / TURNED_NAME_WIDTH) as usize;
        let upright = fitted_ticks(axis, max_ticks, length);
        if fits(&upright, PADDING) {
            return (upright, false);
        }
        return (fitted_ticks(axis, max_ticks, depth), true);
    }
    let ticks = (3..=MAX_NUMBERS)
        .rev()
        .map(|max_ticks| axis.ticks(max_ticks))
        .find(|ticks| ticks.len() >= 2 && fits(ticks, NUMBER_GAP))
        .unwrap_or_else(|| outer_ticks(axis, length));
    (ticks, false)
}

/// The first tick and the last, or only the first if their labels would touch.
fn outer_ticks(axis: &Axis, length: f64) -> Ticks {
    let mut ticks = scale_ticks(axis, 2);
    if ticks.len() > 2 {
        ticks.drain(1..ticks.len() - 1);
    }
    if let [(first, _), (last, _)] = ticks[..]
        && (last - first) * length < widest(&ticks) + PADDING / 2.0
    {
        ticks.pop();
    }
    ticks
}
