//! Whether the classes are separated, decided from the rows, and which terms do it.

use super::objective::Likelihood;
use super::terms::Terms;
use crate::base::Result;
use crate::base::words::{count, counted, listed};
use crate::numeric::{Block, Data, Matrix, Tile, Vector, vectorised};
use crate::solver::{NewtonStep, Point};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Exists,
    Separated,
    Unknown,
}

/// What moving θ along some direction does to the rows: the most by which any row's own score falls against another
/// class's, the most by which it rises, and the most by which any difference of its scores moves.
#[derive(Clone, Copy, Default)]
pub(super) struct Movement {
    fall: f64,
    rise: f64,
    pub spread: f64,
}

/// Fills `gaps` with two columns: each row's own score less the highest of the others, and less the lowest.
fn own_against_others(tile: &Tile, scores: &Block, gaps: &mut Block) {
    gaps.reshape(tile.rows(), 3);
    let [high, low, own] = gaps.columns_mut();
    high.fill(f64::NEG_INFINITY);
    low.fill(f64::INFINITY);
    vectorised! {
        for k in 0..scores.columns() {
            let rows = scores.column(k).iter().zip(tile.labels);
            for (((high, low), own), (&score, &label)) in high.iter_mut().zip(low.iter_mut()).zip(own.iter_mut()).zip(rows) {
                let is_own = label == k as u32;
                *own = if is_own { score } else { *own };
                *high = if !is_own & (score > *high) { score } else { *high };
                *low = if !is_own & (score < *low) { score } else { *low };
            }
        }
        for ((high, low), own) in high.iter_mut().zip(low.iter_mut()).zip(&*own) {
            (*high, *low) = (own - *high, own - *low);
        }
    }
}

/// By how much each row's own score under θ beats the best of the others.
pub(super) fn margins(objective: &Likelihood, theta: &Vector) -> Result<Vec<f64>> {
    objective.data.map(
        objective.vectors,
        1,
        |out, (scores, gaps): &mut (Block, Block), tile| {
            tile.multiply(theta.as_slice(), objective.zeros(), scores);
            own_against_others(tile, scores, gaps);
            out.copy_from_slice(gaps.column(0));
        },
    )
}

impl Movement {
    pub fn along(objective: &Likelihood, direction: &Vector) -> Result<Self> {
        let add = |movement: &mut Self, (moves, gaps): &mut (Block, Block), tile: &Tile| {
            tile.multiply(direction.as_slice(), objective.zeros(), moves);
            own_against_others(tile, moves, gaps);
            for (&least, &most) in gaps.column(0).iter().zip(gaps.column(1)) {
                let (fall, rise) = (larger(-least, 0.0), larger(most, 0.0));
                movement.widen(Self {
                    fall,
                    rise,
                    spread: fall + rise,
                });
            }
        };
        objective
            .data
            .fold(objective.vectors, Self::default, add, Self::widen)
    }

    fn widen(&mut self, more: Self) {
        (self.fall, self.rise) = (larger(more.fall, self.fall), larger(more.rise, self.rise));
        self.spread = larger(more.spread, self.spread);
    }

    /// If no row's score falls against any other class, the likelihood rises along the direction for ever.
    pub fn separates(self) -> bool {
        self.rise > 0.1 && self.fall <= 1e-9 * self.rise
    }
}

/// One instruction, where `f64::max` is several.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Looks at what a Newton step would do to every row. If it moves no difference of scores by 0.5, the quadratic model
/// holds over the whole step, so an optimum lies near.
pub(super) fn judge(objective: &Likelihood, point: &Point, step: &NewtonStep) -> Result<Verdict> {
    let rows = objective.data.rows;
    // A summed loss under ln 2 means that every row is on its own side already.
    if rows.weights().is_none() && point.loss * rows.total() < 0.5 {
        return Ok(Verdict::Separated);
    }
    let movement = Movement::along(objective, &step.direction)?;
    Ok(match () {
        () if movement.spread < 0.5 && step.factor.smallest_pivot > 1e-13 => Verdict::Exists,
        () if movement.separates() => Verdict::Separated,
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
                // Only a value outside what all the classes share can widen one, and those are soon few.
                let (low, high) = (ranges.low.row(j).max(), ranges.high.row(j).min());
                for (&x, &label) in values
                    .iter()
                    .zip(tile.labels)
                    .filter(|&(&x, _)| x < low || x > high)
                {
                    let cell = (j, label as usize);
                    (ranges.low[cell], ranges.high[cell]) =
                        (ranges.low[cell].min(x), ranges.high[cell].max(x));
                }
            }
        };
        data.fold(8, start, add, |ranges, more| {
            (ranges.low, ranges.high) = (ranges.low.inf(&more.low), ranges.high.sup(&more.high));
            ranges.sum += more.sum;
            ranges
                .binary
                .iter_mut()
                .zip(more.binary)
                .for_each(|(binary, more)| *binary &= more);
        })
    }

    pub fn is_binary(&self, column: usize) -> bool {
        self.binary[column]
    }

    /// The class that a threshold on this column parts from all the others, ties aside.
    fn class_apart(&self, column: usize) -> Option<usize> {
        let (low, high) = (self.low.row(column), self.high.row(column));
        let others = |k: usize| (0..low.len()).filter(move |&other| other != k);
        (0..low.len()).rev().find(|&k| {
            others(k).all(|other| high[other] <= low[k])
                || others(k).all(|other| low[other] >= high[k])
        })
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
    Some(format!(
        "{} ({}, {which})",
        name(),
        counted(total.round().max(1.0) as usize, "row")
    ))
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
        (
            counts
                .iter_mut()
                .zip(counts_of(column))
                .for_each(|(a, b)| *a -= b),
            counts,
        )
            .1
    };
    let mut culprits = Vec::new();
    for (number, variable) in encoding.variables.iter().enumerate() {
        // The baseline level has no column: it holds the rows that the other levels leave.
        let Some(levels) = variable.levels().filter(|levels| levels.len() > 1) else {
            continue;
        };
        let columns: Vec<usize> = (1..=encoding.terms.len())
            .filter(|&c| encoding.indicator(c).is_some_and(|(v, _)| v == number))
            .collect();
        let name = || format!("{}[{}]", variable.expression.label(), levels[0]);
        culprits.extend(
            empty_cell(
                name,
                &columns.iter().copied().fold(totals.to_vec(), without),
                terms,
            )
            .filter(|_| !columns.is_empty()),
        );
    }
    for &column in &terms.columns[1..] {
        let name = || encoding.name(column);
        culprits.extend(if encoding.indicator(column).is_some() {
            empty_cell(name, &counts_of(column), terms)
        } else if ranges.is_binary(column) {
            let at_zero = || {
                empty_cell(
                    || format!("{} = 0", name()),
                    &without(totals.to_vec(), column),
                    terms,
                )
            };
            empty_cell(|| format!("{} = 1", name()), &counts_of(column), terms).or_else(at_zero)
        } else {
            let apart = |k: usize| {
                if totals.len() == 2 {
                    name()
                } else {
                    format!("{} (sets {} apart)", name(), encoding.classes[k])
                }
            };
            ranges.class_apart(column).map(apart)
        });
    }
    if !culprits.is_empty() {
        return format!("the classes are separated by {}", listed(culprits, 2));
    }
    let width = terms.columns.len();
    let size = |place: usize| {
        (0..terms.vectors)
            .map(|k| direction[k * width + place].abs())
            .fold(0.0, f64::max)
    };
    let mut places: Vec<usize> = (1..width).collect();
    places.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let largest = places.first().map_or(0.0, |&place| size(place));
    let involved = places
        .into_iter()
        .filter(|&place| size(place) > 1e-4 * largest)
        .map(|place| encoding.name(terms.columns[place]));
    format!(
        "the classes are separated by a combination of {}",
        listed(involved, 3)
    )
}
