//! What a plot shows, in the data's coordinates and with no thought of pixels or cells.

use super::axis::Axis;
use super::theme::{Colour, Marker, Stroke};

/// A place in a panel, as x and y.
pub type Point = (f64, f64);

/// Something drawn in a [`Panel`], in the coordinates of its axes. Points, lines and areas are cut
/// off at the panel's edges.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mark {
    /// A marker at each point.
    Points(Vec<Point>, Marker),
    /// A line through the points. A point that is not finite breaks it.
    Line(Vec<Point>, Stroke),
    /// A filled region.
    Area {
        /// Its outlines. One that is wound the other way is a hole.
        rings: Vec<Vec<Point>>,
        /// Its colour.
        colour: Colour,
        /// From 0 for unseen to 1 for solid.
        opacity: f64,
    },
    /// Text centred on a point.
    #[non_exhaustive]
    Label {
        /// Its centre.
        at: Point,
        /// What it says.
        text: String,
        /// Its colour.
        colour: Colour,
    },
    /// Pictures shown in turn. A medium that cannot move shows the last.
    Frames(Vec<Vec<Mark>>),
}

impl Mark {
    /// Dark text centred on a point.
    pub fn label(at: Point, text: impl Into<String>) -> Self {
        Self::Label {
            at,
            text: text.into(),
            colour: super::theme::INK,
        }
    }

    /// A filled rectangle between two opposite corners.
    pub fn rectangle(
        (left, bottom): Point,
        (right, top): Point,
        colour: Colour,
        opacity: f64,
    ) -> Self {
        Self::Area {
            rings: vec![vec![
                (left, bottom),
                (right, bottom),
                (right, top),
                (left, top),
            ]],
            colour,
            opacity,
        }
    }
}

/// A pair of axes and the marks between them.
#[derive(Clone, Debug)]
pub struct Panel {
    pub(super) title: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    /// Drawn in order.
    pub(super) marks: Vec<Mark>,
}

impl Panel {
    /// A panel whose marks are drawn in order, the last on top.
    pub fn new(x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self {
            title: String::new(),
            x,
            y,
            marks,
        }
    }

    /// With a title above it.
    #[must_use]
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..self
        }
    }

    /// A point as shares of the panel's width and height.
    pub(super) fn place(&self, (x, y): Point) -> Point {
        (self.x.share(x), self.y.share(y))
    }

    /// The placed points that lie inside the panel.
    pub(super) fn visible<'a>(&'a self, points: &'a [Point]) -> impl Iterator<Item = Point> + 'a {
        points
            .iter()
            .map(|&point| self.place(point))
            .filter(|(x, y)| (0.0..=1.0).contains(x) && (0.0..=1.0).contains(y))
    }

    /// A placed ring, with the corners that lie outside the panel moved to its edge.
    pub(super) fn confined(&self, ring: &[Point]) -> Vec<Point> {
        let placed = ring
            .iter()
            .map(|&point| self.place(point))
            .filter(|(x, y)| !x.is_nan() && !y.is_nan());
        simplified(
            placed
                .map(|(x, y)| (x.clamp(0.0, 1.0), y.clamp(0.0, 1.0)))
                .collect(),
        )
    }

    /// The placed pieces of a line that lie inside the panel, cut at its edges (Liang and Barsky).
    pub(super) fn clipped(&self, line: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces: Vec<Vec<Point>> = Vec::new();
        for pair in line.windows(2) {
            let Some((start, end)) = clip(self.place(pair[0]), self.place(pair[1])) else {
                continue;
            };
            match pieces.last_mut() {
                Some(piece) if piece.last() == Some(&start) => piece.push(end),
                _ => pieces.push(vec![start, end]),
            }
        }
        pieces.into_iter().map(simplified).collect()
    }
}

/// The part of the segment a + t (b − a), for t from 0 to 1, that lies in the unit square.
fn clip(a: Point, b: Point) -> Option<(Point, Point)> {
    if !(a.0 + a.1 + b.0 + b.1).is_finite() {
        return None;
    }
    let mut enter = 0.0f64;
    let mut leave = 1.0f64;
    for (start, change) in [(a.0, b.0 - a.0), (a.1, b.1 - a.1)] {
        if change != 0.0 {
            let at_zero = -start / change;
            let at_one = (1.0 - start) / change;
            enter = enter.max(at_zero.min(at_one));
            leave = leave.min(at_zero.max(at_one));
        } else if !(0.0..=1.0).contains(&start) {
            return None;
        }
    }
    // An uncut end is `b` exactly, so that the next segment is seen to continue from it.
    let at = |t: f64| {
        if t == 1.0 {
            b
        } else {
            (a.0 + t * (b.0 - a.0), a.1 + t * (b.1 - a.1))
        }
    };
    (enter < leave).then(|| (at(enter), at(leave)))
}

/// Drops the placed points that make no visible difference (Douglas and Peucker), which keeps files
/// small.
fn simplified(points: Vec<Point>) -> Vec<Point> {
    /// As a share of the panel: about a tenth of a pixel at the usual size.
    const TOLERANCE: f64 = 1.5e-4;
    let Some(last) = points.len().checked_sub(1) else {
        return points;
    };
    let mut kept = vec![false; points.len()];
    kept[0] = true;
    kept[last] = true;
    let mut spans = vec![(0, last)];
    while let Some((first, last)) = spans.pop() {
        let a = points[first];
        let (dx, dy) = (points[last].0 - a.0, points[last].1 - a.1);
        let squared_distance = |i: usize| {
            let (x, y) = (points[i].0 - a.0, points[i].1 - a.1);
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300)).clamp(0.0, 1.0);
            (x - along * dx).powi(2) + (y - along * dy).powi(2)
        };
        let farthest = (first + 1..last)
            .map(|i| (squared_distance(i), i))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((squared, middle)) = farthest
            && squared > TOLERANCE * TOLERANCE
        {
            kept[middle] = true;
            spans.extend([(first, middle), (middle, last)]);
        }
    }
    points
        .into_iter()
        .zip(kept)
        .filter(|(_, kept)| *kept)
        .map(|(point, _)| point)
        .collect()
}

/// What stands beside a name in the legend.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Key {
    /// A sample point.
    Marker(Marker),
    /// A short sample of a line.
    Line(Stroke),
}

/// What a plot shows: a title, panels, a legend and a caption. [`Plot::new`](super::Plot::new)
/// makes it drawable, and [`Chart`](super::Chart) has an example.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(super) title: String,
    pub(super) caption: String,
    /// Side by side, and in more rows when there are many.
    pub(super) panels: Vec<Panel>,
    pub(super) legend: Vec<(String, Key)>,
}

impl Figure {
    /// A figure of these panels, which stand side by side, and in more rows when there are many.
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Self {
        Self {
            title: title.into(),
            caption: String::new(),
            panels,
            legend: Vec::new(),
        }
    }

    /// With a caption under the panels.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self {
            caption: caption.into(),
            ..self
        }
    }

    /// With one more entry in the legend.
    #[must_use]
    pub fn key(mut self, name: impl Into<String>, key: Key) -> Self {
        self.legend.push((name.into(), key));
        self
    }

    /// The columns and rows of panels.
    pub(super) fn grid(&self) -> (usize, usize) {
        let columns = if self.panels.len() <= 2 {
            self.panels.len().max(1)
        } else {
            (self.panels.len() as f64).sqrt().ceil() as usize
        };
        (columns, self.panels.len().div_ceil(columns).max(1))
    }
}
