//! Draws a figure in a terminal's text cells: shading as backgrounds, lines in Braille dots, and
//! real text for the rest.

use super::axis::Scale;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::theme::{Colour, INK, Marker, PAPER, Shape, Stroke};
use crate::base::words::{printable, shortened, wrapped};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The colours that a terminal can show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Colours {
    /// None: shapes and dashes alone tell things apart.
    #[default]
    None,
    /// The 256 of xterm.
    Palette,
    /// Any.
    Full,
}

impl Colours {
    /// The escape sequence for a text colour on a background.
    fn escape(self, ink: Colour, paper: Colour) -> String {
        let code = |Colour(red, green, blue): Colour| {
            // The channels of xterm's colour cube have six levels: 0, 95, 135, 175, 215 and 255.
            let level = |value: u8| {
                if value < 48 {
                    0
                } else {
                    (value.saturating_sub(35) / 40).max(1)
                }
            };
            if self == Self::Full {
                format!("2;{red};{green};{blue}")
            } else {
                format!(
                    "5;{}",
                    16 + 36 * level(red) + 6 * level(green) + level(blue)
                )
            }
        };
        let paper = if self == Self::Palette {
            paper.pastel()
        } else {
            paper
        };
        if self == Self::None {
            String::new()
        } else {
            format!("\x1b[38;{};48;{}m", code(ink), code(paper))
        }
    }

    fn reset(self) -> &'static str {
        if self == Self::None { "" } else { "\x1b[0m" }
    }
}

/// The empty Braille pattern. Each of its eight dots adds one bit to this code point.
const BRAILLE: u32 = 0x2800;
/// The bit of each dot, by row and column.
const BRAILLE_DOTS: [[u32; 2]; 4] = [[1, 8], [2, 16], [4, 32], [64, 128]];
/// A line no wider than this is a guide.
const MAX_GUIDE_WIDTH: f64 = 1.5;
/// A longer list of levels or of keys would scroll far off the screen.
const MAX_LISTED: usize = 60;

#[derive(Clone, Copy)]
struct Cell {
    glyph: char,
    ink: Colour,
    paper: Colour,
}

struct Grid {
    cells: Vec<Cell>,
    columns: usize,
    rows: usize,
}

fn glyph(marker: Marker) -> char {
    match marker.shape {
        Shape::Circle => '●',
        Shape::Triangle => '▲',
        Shape::Square => '■',
        Shape::Diamond => '◆',
        Shape::Wedge => '▼',
        Shape::Cross => '╋',
    }
}

impl Grid {
    fn new(columns: usize, rows: usize) -> Self {
        Self {
            cells: vec![
                Cell {
                    glyph: ' ',
                    ink: INK,
                    paper: PAPER
                };
                columns * rows
            ],
            columns,
            rows,
        }
    }

    /// The cell at a placed point, and which of its 2 × 4 dots the point is nearest.
    fn locate(&self, (x, y): Point) -> (usize, u32) {
        let column = ((x * (2 * self.columns) as f64) as usize).min(2 * self.columns - 1);
        let row = (((1.0 - y) * (4 * self.rows) as f64) as usize).min(4 * self.rows - 1);
        (
            row / 4 * self.columns + column / 2,
            BRAILLE_DOTS[row % 4][column % 2],
        )
    }

    fn put(&mut self, at: Point, glyph: char, ink: Colour) {
        let (cell, _) = self.locate(at);
        self.cells[cell] = Cell {
            glyph,
            ink,
            ..self.cells[cell]
        };
    }

    /// A thin line is a guide: it is dotted, and gives way to the points; any other is drawn over
    /// them.
    fn line(&mut self, line: &[Point], stroke: Stroke) {
        let is_guide = stroke.width <= MAX_GUIDE_WIDTH;
        let (on, period) = match stroke.dashes {
            _ if is_guide => (1.0, 3.0),
            [] => (1.0, 1.0),
            dashes => (2.0 * dashes[0], 2.0 * dashes.iter().sum::<f64>()),
        };
        let mut travelled = 0.0;
        for pair in line.windows(2) {
            let (dx, dy) = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
            let length = (dx * (2 * self.columns) as f64).hypot(dy * (4 * self.rows) as f64);
            let steps = length.ceil().max(1.0);
            for share in (0..=steps as usize).map(|step| step as f64 / steps) {
                if (travelled + share * length) % period >= on {
                    continue;
                }
                let (cell, dot) = self.locate((pair[0].0 + share * dx, pair[0].1 + share * dy));
                let cell = &mut self.cells[cell];
                let dots = (cell.glyph as u32)
                    .checked_sub(BRAILLE)
                    .filter(|&dots| dots < 256);
                if dots.is_some() || cell.glyph == ' ' || !is_guide {
                    cell.glyph = char::from_u32(BRAILLE + (dots.unwrap_or(0) | dot)).unwrap_or(' ');
                    cell.ink = stroke.colour;
                }
            }
            travelled += length;
        }
    }

    /// Washes the cells whose centres lie inside the rings.
    fn area(&mut self, rings: &[Vec<Point>], colour: Colour, opacity: f64) {
        for (row, cells) in self.cells.chunks_mut(self.columns).enumerate() {
            let y = 1.0 - (row as f64 + 0.5) / self.rows as f64;
            let edges = rings
                .iter()
                .flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
            let crossings: Vec<f64> = edges
                .filter(|(a, b)| (a.1 > y) != (b.1 > y))
                .map(|(a, b)| a.0 + (y - a.1) / (b.1 - a.1) * (b.0 - a.0))
                .collect();
            for (column, cell) in cells.iter_mut().enumerate() {
                let centre = (column as f64 + 0.5) / self.columns as f64;
                let to_the_left = crossings.iter().filter(|&&x| x < centre).count();
                if to_the_left % 2 == 1 {
                    cell.paper = cell.paper.washed(colour, opacity);
                }
            }
        }
    }

    fn mark(&mut self, mark: &Mark, panel: &Panel) {
        match mark {
            Mark::Points(points, marker) => panel
                .visible(points)
                .for_each(|at| self.put(at, glyph(*marker), marker.colour)),
            Mark::Label { at, text, colour } => {
                let (cell, _) = self.locate(panel.place(*at));
                let letters: Vec<char> = text.chars().filter(|c| c.width() == Some(1)).collect();
                let start = (cell % self.columns)
                    .saturating_sub(letters.len() / 2)
                    .min(self.columns.saturating_sub(letters.len()));
                let row = &mut self.cells[cell / self.columns * self.columns..][..self.columns];
                row[start..]
                    .iter_mut()
                    .zip(letters)
                    .for_each(|(cell, glyph)| {
                        *cell = Cell {
                            glyph,
                            ink: *colour,
                            ..*cell
                        }
                    });
            }
            Mark::Frames(frames) => frames
                .last()
                .into_iter()
                .flatten()
                .for_each(|mark| self.mark(mark, panel)),
            Mark::Line(line, stroke) => panel
                .clipped(line)
                .iter()
                .for_each(|piece| self.line(piece, *stroke)),
            Mark::Area {
                rings,
                colour,
                opacity,
            } => self.area(
                &rings
                    .iter()
                    .map(|ring| panel.confined(ring))
                    .collect::<Vec<_>>(),
                *colour,
                *opacity,
            ),
        }
    }

    fn row(&self, row: usize, colours: Colours) -> String {
        let runs = self.cells[row * self.columns..][..self.columns]
            .chunk_by(|a, b| a.ink == b.ink && a.paper == b.paper);
        runs.map(|run| {
            colours.escape(run[0].ink, run[0].paper)
                + &run.iter().map(|cell| cell.glyph).collect::<String>()
        })
        .collect::<String>()
            + colours.reset()
    }
}

fn panel_lines(panel: &Panel, width: usize, height: usize, colours: Colours) -> Vec<String> {
    let (rows, max_ticks) = match &panel.y.scale {
        // Each level gets the same whole number of rows.
        Scale::Levels(levels) if levels.len() <= MAX_LISTED => (
            (height / levels.len().max(1)).clamp(1, 5) * levels.len().max(1),
            levels.len(),
        ),
        _ => (height, height / 2),
    };
    let y_ticks: Vec<(f64, String)> = panel
        .y
        .ticks(max_ticks)
        .into_iter()
        .map(|(share, label)| (share, shortened(&printable(&label), width / 4)))
        .collect();
    let gutter = y_ticks
        .iter()
        .map(|(_, label)| label.width())
        .max()
        .unwrap_or(0);
    let mut grid = Grid::new(width.saturating_sub(gutter + 3).max(8), rows);
    panel.marks.iter().for_each(|mark| grid.mark(mark, panel));

    let heading: Vec<&str> = [&panel.title, &panel.y.label]
        .into_iter()
        .map(String::as_str)
        .filter(|text| !text.is_empty())
        .collect();
    let mut lines = vec![shortened(&printable(&heading.join("   ↑ ")), width)];
    for row in 0..rows {
        let tick = y_ticks
            .iter()
            .find(|(share, _)| grid.locate((0.0, *share)).0 / grid.columns == row);
        let (label, rule) = tick.map_or(("", '│'), |(_, label)| (label, '┤'));
        lines.push(format!(
            "{}{label} {rule}{}",
            " ".repeat(gutter - label.width()),
            grid.row(row, colours)
        ));
    }
    let by_level = matches!(panel.x.scale, Scale::Levels(_));
    let x_ticks = panel.x.ticks(grid.columns / if by_level { 2 } else { 8 });
    let mut rule = vec!['─'; grid.columns];
    let mut labels = String::new();
    for (share, label) in &x_ticks {
        let column = grid.locate((*share, 1.0)).0;
        let label = shortened(
            &printable(label),
            if by_level {
                (grid.columns / x_ticks.len()).saturating_sub(1).max(2)
            } else {
                width
            },
        );
        let start = (gutter + 2 + column)
            .saturating_sub(label.width() / 2)
            .min(width.saturating_sub(label.width()));
        if start > labels.width() || labels.is_empty() {
            rule[column] = '┬';
            labels += &format!("{}{label}", " ".repeat(start - labels.width()));
        }
    }
    let name = shortened(&printable(&panel.x.label), grid.columns);
    lines.push(format!(
        "{} └{}",
        " ".repeat(gutter),
        rule.into_iter().collect::<String>()
    ));
    lines.push(labels);
    if !name.is_empty() {
        let indent = gutter + 2 + (grid.columns - name.width()) / 2;
        lines.push(" ".repeat(indent) + &name);
    }
    lines
}

pub(super) fn draw(figure: &Figure, width: usize, height: usize, colours: Colours) -> String {
    let width = width.max(24);
    let height = (height / figure.panels.len().clamp(1, 2)).max(10);
    let prose = |text: &str| wrapped(&printable(text), |line| line.width() <= width);
    let mut lines = prose(&figure.title);
    figure
        .panels
        .iter()
        .for_each(|panel| lines.extend(panel_lines(panel, width, height, colours)));
    let mut used = width;
    for (label, key) in figure.legend.iter().take(MAX_LISTED) {
        let mut sample = Grid::new(if matches!(key, Key::Line(_)) { 6 } else { 3 }, 1);
        match *key {
            Key::Marker(marker) => sample.put((0.5, 0.5), glyph(marker), marker.colour),
            Key::Line(stroke) => sample.line(&[(0.0, 0.6), (1.0, 0.6)], stroke),
        }
        let label = shortened(&printable(label), width - 10);
        let needed = sample.columns + label.width() + 3;
        if used + needed > width {
            used = 0;
            lines.push(String::new());
        }
        used += needed;
        *lines.last_mut().expect("a line was just started") +=
            &format!("{} {label}  ", sample.row(0, colours));
    }
    if !figure.caption.is_empty() {
        lines.extend(prose(&figure.caption));
    }
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
