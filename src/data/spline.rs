//! The natural cubic spline basis of R's `ns`: cubic between the knots, and straight outside them.
//!
//! Each column is turned once into a polynomial for each stretch between knots, so that a row costs
//! one search and three multiplications.

use crate::numeric::{Pick, Reader, vectorised};
use std::ops::RangeInclusive;
use std::sync::Arc;

const DEGREE: usize = 3;

/// The coefficients of 1, t, t² and t³.
type Cubic = [f64; DEGREE + 1];

/// A column between two knots, or beyond the outer ones: a cubic in t = (x − origin) / width.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub origin: f64,
    pub width: f64,
    pub coefficients: Cubic,
}

/// All the cubic B-splines on the stretch that starts at knot `stretch`, by the recursion of Cox
/// and de Boor. With the outer knots repeated four times as τ, degree d follows from d − 1 by
/// Bᵢ ← ωᵢ·Bᵢ + (1 − ωᵢ₊₁)·Bᵢ₊₁, where ωᵢ = (x − τᵢ) / (τᵢ₊d − τᵢ).
fn b_splines(knots: &[f64], stretch: usize) -> Vec<Cubic> {
    let tau = |i: usize| knots[i.saturating_sub(DEGREE).min(knots.len() - 1)];
    let origin = knots[stretch];
    let width = knots[stretch + 1] - origin;
    let last = stretch + DEGREE;
    let mut splines = vec![Cubic::default(); knots.len() + DEGREE - 1];
    splines[last][0] = 1.0;
    for degree in 1..=DEGREE {
        for i in last + 1 - degree..=last {
            let span = tau(i + degree) - tau(i);
            let intercept = (origin - tau(i)) / span;
            let slope = width / span;
            let before = splines[i];
            for power in 0..=DEGREE {
                let raised = power.checked_sub(1).map_or(0.0, |lower| before[lower]);
                let share = intercept * before[power] + slope * raised;
                splines[i][power] = share;
                splines[i - 1][power] += before[power] - share;
            }
        }
    }
    splines
}

/// Applies the Householder reflection y ← y − u·(u·y) / u[pivot].
fn reflect(u: &[f64], pivot: usize, y: &mut [f64]) {
    let factor = u.iter().zip(&*y).map(|(u, y)| u * y).sum::<f64>() / u[pivot];
    for (y, u) in y.iter_mut().zip(u) {
        *y -= factor * u;
    }
}

/// The reflection that clears `column` below `pivot`, with the signs that LINPACK and so R choose.
fn reflection(mut column: Vec<f64>, pivot: usize) -> Vec<f64> {
    column[..pivot].fill(0.0);
    let length = column.iter().map(|x| x * x).sum::<f64>().sqrt();
    let signed = if column[pivot] < 0.0 { -length } else { length };
    for x in &mut column {
        *x /= signed;
    }
    column[pivot] += 1.0;
    column
}

/// The weights of the B-splines, but for the first, in a column of the basis. They are a column of
/// Q in the QR factorisation of the two conditions that the curvature is zero at the outer knots.
fn natural_weights(first: &[Cubic], last: &[Cubic], column: usize) -> Vec<f64> {
    // Half of the second derivative is c₂ + 3·c₃·t.
    let at_start = first[1..].iter().map(|c| c[2]).collect();
    let mut at_end: Vec<f64> = last[1..].iter().map(|c| c[2] + 3.0 * c[3]).collect();
    // Only the last three B-splines curve at the end. Rounding must not give the others a sign.
    let straight = at_end.len() - DEGREE;
    at_end[..straight].fill(0.0);
    let u = reflection(at_start, 0);
    reflect(&u, 0, &mut at_end);
    let v = reflection(at_end, 1);
    let mut weights = vec![0.0; u.len()];
    weights[column + 2] = 1.0;
    reflect(&v, 1, &mut weights);
    reflect(&u, 0, &mut weights);
    weights
}

/// One of the `knots.len() − 1` columns of the basis. The piece for x is the one whose number is
/// that of the knots at or below x. There are two or more knots, and they ascend.
pub(crate) fn pieces(knots: &[f64], column: u32) -> Vec<Piece> {
    let stretches: Vec<Vec<Cubic>> = (0..knots.len() - 1)
        .map(|stretch| b_splines(knots, stretch))
        .collect();
    let last = stretches.len() - 1;
    let weights = natural_weights(&stretches[0], &stretches[last], column as usize);
    let inner = |stretch: usize| Piece {
        origin: knots[stretch],
        width: knots[stretch + 1] - knots[stretch],
        coefficients: std::array::from_fn(|power| {
            let splines = stretches[stretch][1..].iter().zip(&weights);
            splines.map(|(spline, weight)| spline[power] * weight).sum()
        }),
    };
    // Outside, the tangents at the outer knots carry on.
    let mut below = inner(0);
    below.coefficients[2..].fill(0.0);
    let mut above = inner(last);
    let [c0, c1, c2, c3] = above.coefficients;
    above.origin = knots[last + 1];
    above.coefficients = [c0 + c1 + c2 + c3, c1 + 2.0 * c2 + 3.0 * c3, 0.0, 0.0];
    std::iter::once(below)
        .chain((0..=last).map(inner))
        .chain([above])
        .collect()
}

/// Computes a column of the basis from the input's values, a tile at a time.
struct BasisColumn {
    source: Arc<dyn Reader>,
    knots: Vec<f64>,
    pieces: Vec<Piece>,
}

/// A reader of one column of the basis at the values of `source`.
pub(super) fn reader(source: Arc<dyn Reader>, knots: &[f64], column: u32) -> Arc<dyn Reader> {
    Arc::new(BasisColumn {
        source,
        knots: knots.to_vec(),
        pieces: pieces(knots, column),
    })
}

impl Reader for BasisColumn {
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        /// Rows whose pieces are found together, by comparisons that vectorise and never branch.
        const BATCH: usize = 64;
        self.source.read(pick, 0.0, 1.0, out);
        vectorised!(for batch in out.chunks_mut(BATCH) {
            let mut places = [0usize; BATCH];
            for knot in &self.knots {
                for (place, x) in places.iter_mut().zip(&*batch) {
                    *place += usize::from(x >= knot);
                }
            }
            for (x, place) in batch.iter_mut().zip(places) {
                let piece = &self.pieces[place];
                let [c0, c1, c2, c3] = piece.coefficients;
                let t = (*x - piece.origin) / piece.width;
                *x = (c0 + t * (c1 + t * (c2 + t * c3)) - centre) * scale;
            }
        });
    }

    fn doubles(&self, _: RangeInclusive<usize>) -> Option<&[f64]> {
        None
    }
}
