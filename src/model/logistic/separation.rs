//! Whether the classes are separated, decided from the rows, and which terms do it.

use super::objective::Likelihood;
use super::terms::Terms;
use crate::base::Result;
use crate::base::words::{count, counted, listed};
use crate::numeric::{Block, Data, Matrix, Tile, Vector};
use crate::solver::{NewtonStep, Point};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Exists,
    Separated,
    Unknown,
}

/// Looks at what a Newton step would do to every row.
///
/// If it lowers no row's score against any other class, the likelihood rises along it for ever. If it moves no difference
/// of scores by 0.5, the quadratic model holds over the whole step, so an optimum lies near.
pub(super) fn judge(objective: &Likelihood, point: &Point, step: &NewtonStep) -> Result<Verdict> {
    let rows = objective.data.rows;
    // A summed loss under ln 2 means that every row is on its own side already.
    if rows.weights().is_none() && point.loss * rows.total() < 0.5 {
        return Ok(Verdict::Separated);
    }
    let widen = |extremes: &mut [f64; 3], more: [f64; 3]| {
        (0..3).for_each(|i| {
            if more[i] > extremes[i] {
                extremes[i] = more[i]
            }
        })
    };
    let add = |extremes: &mut [f64; 3], moves: &mut Block, tile: &Tile| {
        tile.multiply(step.direction.as_slice(), objective.zeros(), moves);
        let columns: Vec<&[f64]> = (0..moves.columns()).map(|k| moves.column(k)).collect();
        for (row, &label) in tile.labels.iter().enumerate() {
            let own = columns[label as usize][row];
            let (low, high) =
                columns.iter().fold((own, own), |(low, high), column| (low.min(column[row]), high.max(column[row])));
            widen(extremes, [high - own, own - low, high - low]);
        }
    };
    let [fall, rise, movement] = objective.data.fold(objective.vectors, || [0.0; 3], add, widen)?;
    Ok(match () {
        () if movement < 0.5 && step.factor.smallest_pivot > 1e-13 => Verdict::Exists,
        () if rise > 0.1 && fall <= 1e-9 * rise => Verdict::Separated,
        () => Verdict::Unknown,
    })
}

/// Each column's range and sum within each class (columns × classes), and whether it holds only 0 and 1.
pub(super) struct Ranges {
    low: Matrix,
    high: Matrix,
    sum: Matrix,
    binary: Vec<bool>,
}

impl Ranges {
    pub fn of(data: Data) -> Result<Self> {
        let (width, classes) = (data.design.width(), data.rows.classes());
        let filled = |value: f64| Matrix::from_element(width, classes, value);
        let start = || Self {
            low: filled(f64::INFINITY),
            high: filled(f64::NEG_INFINITY),
            sum: filled(0.0),
            binary: vec![true; width],
        };
        let add = |ranges: &mut Self, members: &mut Block, tile: &Tile| {
            tile.memberships(classes, members);
            tile.add_products(members, 0..classes, ranges.sum.as_mut_slice());
            for (j, values) in (1..width).filter_map(|j| Some((j, tile.column(j)?))) {
                ranges.binary[j] = ranges.binary[j] && values.iter().all(|&x| x == 0.0 || x == 1.0);
                for (&x, &label) in values.iter().zip(tile.labels) {
                    let cell = j + label as usize * width;
                    if x < ranges.low[cell] {
                        ranges.low[cell] = x;
                    }
                    if x > ranges.high[cell] {
                        ranges.high[cell] = x;
                    }
                }
            }
        };
        data.fold(8, start, add, |ranges, more| {
            (ranges.low, ranges.high) = (ranges.low.inf(&more.low), ranges.high.sup(&more.high));
            ranges.sum += more.sum;
            ranges.binary.iter_mut().zip(more.binary).for_each(|(binary, more)| *binary &= more);
        })
    }

    pub fn is_binary(&self, column: usize) -> bool {
        self.binary[column]
    }

    /// The class that a threshold on this column parts from all the others, ties aside.
    fn class_apart(&self, column: usize) -> Option<usize> {
        let (low, high) = (self.low.row(column), self.high.row(column));
        let others = |k: usize| (0..low.len()).filter(move |&other| other != k);
        (0..low.len())
            .rev()
            .find(|&k| others(k).all(|other| high[other] <= low[k]) || others(k).all(|other| low[other] >= high[k]))
    }
}

/// `name (12 rows, all yes)` or `name (12 rows, no setosa)`, if some class is absent from these class counts.
fn empty_cell(name: impl FnOnce() -> String, counts: &[f64], terms: &Terms) -> Option<String> {
    let (classes, total) = (&terms.task.encoding.classes, counts.iter().sum::<f64>());
    let (present, absent): (Vec<usize>, Vec<usize>) =
        (0..counts.len()).partition(|&k| counts[k] > 1e-12 * terms.task.data.rows.total());
    let which = match (present.as_slice(), absent.is_empty()) {
        ([], _) | (_, true) => return None,
        ([only], _) => format!("all {}", classes[*only]),
        _ => format!("no {}", listed(absent.iter().map(|&k| &classes[k]), 3)),
    };
    Some(format!("{} ({}, {which})", name(), counted(total.round().max(1.0) as usize, "row")))
}

/// Says what separates the classes: single terms and levels where they do, else the chief terms of `direction`.
pub(super) fn describe(terms: &Terms, ranges: &Ranges, direction: Option<&Vector>) -> String {
    let (encoding, totals) = (terms.task.encoding, terms.task.data.rows.class_totals());
    let Some(direction) = direction else {
        return format!(
            "{} terms are enough to separate the classes of {} rows",
            count(terms.columns.len() - 1),
            count(terms.task.size() as usize)
        );
    };
    let counts_of = |column: usize| ranges.sum.row(column).iter().copied().collect::<Vec<f64>>();
    let without = |mut counts: Vec<f64>, column: usize| {
        (counts.iter_mut().zip(counts_of(column)).for_each(|(a, b)| *a -= b), counts).1
    };
    let mut culprits = Vec::new();
    for (number, variable) in encoding.variables.iter().enumerate() {
        // The baseline level has no column: it holds the rows that the other levels leave.
        let Some(levels) = variable.levels().filter(|levels| levels.len() > 1) else { continue };
        let columns: Vec<usize> =
            (1..=encoding.terms.len()).filter(|&c| encoding.indicator(c).is_some_and(|(v, _)| v == number)).collect();
        let name = || format!("{}[{}]", variable.expression.label(), levels[0]);
        culprits.extend(
            empty_cell(name, &columns.iter().copied().fold(totals.to_vec(), without), terms)
                .filter(|_| !columns.is_empty()),
        );
    }
    for &column in &terms.columns[1..] {
        let name = || encoding.name(column);
        culprits.extend(if encoding.indicator(column).is_some() {
            empty_cell(name, &counts_of(column), terms)
        } else if ranges.is_binary(column) {
            let at_zero = || empty_cell(|| format!("{} = 0", name()), &without(totals.to_vec(), column), terms);
            empty_cell(|| format!("{} = 1", name()), &counts_of(column), terms).or_else(at_zero)
        } else {
            let apart = |k: usize| {
                if totals.len() == 2 { name() } else { format!("{} (sets {} apart)", name(), encoding.classes[k]) }
            };
            ranges.class_apart(column).map(apart)
        });
    }
    if !culprits.is_empty() {
        return format!("the classes are separated by {}", listed(culprits, 6));
    }
    let width = terms.columns.len();
    let size = |place: usize| (0..terms.vectors).map(|k| direction[k * width + place].abs()).fold(0.0, f64::max);
    let mut places: Vec<usize> = (1..width).collect();
    places.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let largest = places.first().map_or(0.0, |&place| size(place));
    let involved = places
        .into_iter()
        .filter(|&place| size(place) > 1e-4 * largest)
        .map(|place| encoding.name(terms.columns[place]));
    format!("the classes are separated by a combination of {}", listed(involved, 4))
}
