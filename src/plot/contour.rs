//! Level sets of a function that is known on a grid over a panel.

use super::axis::Axis;
use super::figure::{Mark, Point};
use super::theme::{Colour, Stroke};
use crate::model::Scores;

/// Stands for "far below every level" where a function has no value.
const FLOOR: f64 = -1e12;
/// Below this margin a class is far from every shade, so its exact log-odds do not matter.
const FAR_MARGIN: f64 = -8.0;

/// Evenly spaced points that reach a panel's edges, row after row from the bottom.
#[derive(Clone)]
pub(super) struct Lattice {
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl Lattice {
    pub fn over(x: &Axis, y: &Axis, columns: usize, rows: usize) -> Self {
        Self {
            xs: x.steps(columns),
            ys: y.steps(rows),
        }
    }

    pub fn points(&self) -> impl Iterator<Item = Point> + '_ {
        self.ys
            .iter()
            .flat_map(|&y| self.xs.iter().map(move |&x| (x, y)))
    }

    /// The closed outlines of where `values` reach `level`, in steps of the lattice. They close
    /// outside the panel.
    fn outlines(&self, values: &[f64], level: f64) -> Vec<Vec<Point>> {
        let values: Vec<f64> = values
            .iter()
            .map(|&value| {
                if value.is_nan() {
                    FLOOR
                } else {
                    value.clamp(FLOOR, -FLOOR)
                }
            })
            .collect();
        let lines = contour::ContourBuilder::new(self.xs.len(), self.ys.len(), true)
            .lines(&values, &[level])
            .unwrap_or_default();
        let rings = lines.iter().flat_map(|line| &line.geometry().0);
        rings
            .map(|ring| {
                ring.0
                    .iter()
                    .map(|point| (point.x - 0.5, point.y - 0.5))
                    .collect()
            })
            .collect()
    }

    fn in_data(&self, (column, row): Point) -> Point {
        (
            self.xs[0] + column * (self.xs[1] - self.xs[0]),
            self.ys[0] + row * (self.ys[1] - self.ys[0]),
        )
    }

    /// The region where `values` reach `level`.
    pub fn area(&self, values: &[f64], level: f64, colour: Colour, opacity: f64) -> Mark {
        let rings = self
            .outlines(values, level)
            .into_iter()
            .map(|ring| ring.into_iter().map(|point| self.in_data(point)).collect());
        Mark::Area {
            rings: rings.collect(),
            colour,
            opacity,
        }
    }

    /// The curve where `values` equal `level`, kept where `keep` holds for the two lattice points
    /// that it passes between.
    pub fn curve(
        &self,
        values: &[f64],
        level: f64,
        stroke: Stroke,
        keep: impl Fn(usize, usize) -> bool,
    ) -> Mark {
        let index = |column: f64, row: f64| {
            (row as usize).min(self.ys.len() - 1) * self.xs.len()
                + (column as usize).min(self.xs.len() - 1)
        };
        let mut line = Vec::new();
        let gap = (f64::NAN, f64::NAN);
        for ring in self.outlines(values, level) {
            line.extend(ring.into_iter().map(|(column, row)| {
                let a = index(column.floor(), row.floor());
                let b = index(column.ceil(), row.ceil());
                let inside = (0.0..=(self.xs.len() - 1) as f64).contains(&column)
                    && (0.0..=(self.ys.len() - 1) as f64).contains(&row);
                if inside && !(values[a] + values[b]).is_nan() && keep(a, b) {
                    self.in_data((column, row))
                } else {
                    gap
                }
            }));
            line.push(gap);
        }
        Mark::Line(line, stroke)
    }
}

/// Each lattice point's two likeliest classes. Points that could not be scored hold NaN.
fn leaders(scores: &Scores) -> Vec<[usize; 2]> {
    let rank = |row: &[f64]| {
        let start = if row[1] > row[0] { [1, 0] } else { [0, 1] };
        (2..row.len()).fold(start, |[first, second], k| {
            if row[k] > row[first] {
                [k, first]
            } else {
                [first, if row[k] > row[second] { k } else { second }]
            }
        })
    };
    scores.rows().map(rank).collect()
}

/// Whether a class may be predicted anywhere. Of two classes, a threshold can favour either.
fn is_predicted(scores: &Scores, leaders: &[[usize; 2]], class: usize) -> bool {
    scores.classes == 2 || leaders.iter().any(|&[first, _]| first == class)
}

/// How far a class's score lies above the best of the others, less the threshold's `cut`: positive
/// where it is predicted.
fn margins(scores: &Scores, leaders: &[[usize; 2]], class: usize, threshold: f64) -> Vec<f64> {
    let cut = if scores.classes == 2 {
        scores.cut(threshold) * if class == 1 { 1.0 } else { -1.0 }
    } else {
        0.0
    };
    scores
        .rows()
        .zip(leaders)
        .map(|(row, &[first, second])| {
            row[class] - row[if first == class { second } else { first }] - cut
        })
        .collect()
}

/// The lines on which the predicted class changes.
pub(super) fn boundaries(
    lattice: &Lattice,
    scores: &Scores,
    threshold: f64,
    stroke: Stroke,
) -> Vec<Mark> {
    let leaders = leaders(scores);
    // A border belongs to two classes. Only the earlier draws it, or the dashes of the two would
    // fill each other's gaps.
    let border = |class: usize| {
        let own =
            |a: usize, b: usize| scores.classes == 2 || leaders[a][0].min(leaders[b][0]) == class;
        lattice.curve(
            &margins(scores, &leaders, class, threshold),
            0.0,
            stroke,
            own,
        )
    };
    (0..scores.classes - 1)
        .filter(|&class| is_predicted(scores, &leaders, class))
        .map(border)
        .collect()
}

/// The probabilities at which the shading deepens.
pub(super) const SHADES: [f64; 3] = [0.75, 0.9, 0.99];

/// Each class's colour over the region where it is predicted, deeper where it is surer.
pub(super) fn shading(lattice: &Lattice, scores: &Scores, threshold: f64) -> Vec<Mark> {
    const WASH: f64 = 0.06;
    let leaders = leaders(scores);
    let mut marks = Vec::new();
    for class in (0..scores.classes).filter(|&class| is_predicted(scores, &leaders, class)) {
        let margins = margins(scores, &leaders, class, threshold);
        marks.push(lattice.area(&margins, 0.0, Colour::nth(class), WASH));
        if scores.probabilistic {
            // The margin bounds the log-odds from above, and stands in for them far from the
            // class's region to save the logarithms.
            let odds = |(row, &margin): (&[f64], &f64)| {
                if margin < FAR_MARGIN && scores.classes > 2 {
                    margin
                } else {
                    scores.evidence(row, class)
                }
            };
            let log_odds: Vec<f64> = scores.rows().zip(&margins).map(odds).collect();
            marks.extend(
                SHADES.map(|shade| {
                    lattice.area(&log_odds, scores.cut(shade), Colour::nth(class), WASH)
                }),
            );
        }
    }
    marks
}
