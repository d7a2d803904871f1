//! What a plot shows, in the data's coordinates and with no thought of pixels or cells.

use super::axis::Axis;
use super::theme::{Colour, Marker, Stroke};

pub(super) type Point = (f64, f64);

#[derive(Clone)]
pub(super) enum Mark {
    Points(Vec<Point>, Marker),
    /// A point that is not finite breaks the line.
    Line(Vec<Point>, Stroke),
    /// Filled rings; one wound the other way is a hole.
    Area {
        rings: Vec<Vec<Point>>,
        colour: Colour,
        opacity: f64,
    },
    /// Text centred on a point.
    Label {
        at: Point,
        text: String,
        colour: Colour,
    },
    /// Pictures shown in turn. A medium that cannot move shows the last.
    Frames(Vec<Vec<Mark>>),
}

impl Mark {
    pub fn label(at: Point, text: String) -> Self {
        Self::Label {
            at,
            text,
            colour: super::theme::INK,
        }
    }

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

#[derive(Clone)]
pub(super) struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Drawn in order.
    pub marks: Vec<Mark>,
}

impl Panel {
    pub fn new(x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self {
            title: String::new(),
            x,
            y,
            marks,
        }
    }

    /// A point as shares of the panel's width and height.
    pub fn place(&self, (x, y): Point) -> Point {
        (self.x.share(x), self.y.share(y))
    }

    /// The placed points that lie inside the panel.
    pub fn visible<'a>(&'a self, points: &'a [Point]) -> impl Iterator<Item = Point> + 'a {
        points
            .iter()
            .map(|&point| self.place(point))
            .filter(|(x, y)| (0.0..=1.0).contains(x) && (0.0..=1.0).contains(y))
    }

    /// A ring, placed and pressed into the panel.
    pub fn confined(&self, ring: &[Point]) -> Vec<Point> {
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
    pub fn clipped(&self, line: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces: Vec<Vec<Point>> = Vec::new();
        for pair in line.windows(2) {
            let (a, b) = (self.place(pair[0]), self.place(pair[1]));
            let (mut enter, mut leave) = (
                0.0f64,
                if (a.0 + a.1 + b.0 + b.1).is_finite() {
                    1.0f64
                } else {
                    -1.0
                },
            );
            for (start, change) in [(a.0, b.0 - a.0), (a.1, b.1 - a.1)] {
                if change == 0.0 {
                    leave = if (0.0..=1.0).contains(&start) {
                        leave
                    } else {
                        -1.0
                    };
                } else {
                    let (low, high) = (-start / change, (1.0 - start) / change);
                    (enter, leave) = (enter.max(low.min(high)), leave.min(low.max(high)));
                }
            }
            if enter < leave {
                let at = |t: f64| {
                    if t == 1.0 {
                        b
                    } else {
                        (a.0 + t * (b.0 - a.0), a.1 + t * (b.1 - a.1))
                    }
                };
                match pieces
                    .last_mut()
                    .filter(|piece| piece.last() == Some(&at(enter)))
                {
                    Some(piece) => piece.push(at(leave)),
                    None => pieces.push(vec![at(enter), at(leave)]),
                }
            }
        }
        pieces.into_iter().map(simplified).collect()
    }
}

/// Drops the placed points that no eye could miss (Douglas and Peucker), which keeps files small.
fn simplified(points: Vec<Point>) -> Vec<Point> {
    const UNSEEN: f64 = 1.5e-4;
    let Some(last) = points.len().checked_sub(1) else {
        return points;
    };
    let (mut kept, mut spans) = (vec![false; points.len()], vec![(0, last)]);
    (kept[0], kept[last]) = (true, true);
    while let Some((first, last)) = spans.pop() {
        let (a, (dx, dy)) = (
            points[first],
            (
                points[last].0 - points[first].0,
                points[last].1 - points[first].1,
            ),
        );
        let squared_distance = |i: usize| {
            let (x, y) = (points[i].0 - a.0, points[i].1 - a.1);
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300)).clamp(0.0, 1.0);
            (x - along * dx).powi(2) + (y - along * dy).powi(2)
        };
        let farthest = (first + 1..last)
            .map(|i| (squared_distance(i), i))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, middle)) = farthest.filter(|(distance, _)| *distance > UNSEEN * UNSEEN) {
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
#[derive(Clone, Copy)]
pub(super) enum Key {
    Marker(Marker),
    Line(Stroke),
}

#[derive(Clone)]
pub(super) struct Figure {
    pub title: String,
    pub caption: String,
    /// Side by side, and in more rows when there are many.
    pub panels: Vec<Panel>,
    pub legend: Vec<(String, Key)>,
}

impl Figure {
    /// The columns and rows of panels.
    pub fn grid(&self) -> (usize, usize) {
        let columns = if self.panels.len() <= 2 {
            self.panels.len().max(1)
        } else {
            (self.panels.len() as f64).sqrt().ceil() as usize
        };
        (columns, self.panels.len().div_ceil(columns).max(1))
    }
}
