//! Whether the likelihood has a maximum. Each answer rests on a certificate, and without one it is
//! `Unknown`.
//!
//! The classes are separated if some direction lowers no row's own score against any other class
//! (Albert and Anderson, 1984). By Stiemke's lemma there is no such direction if the rows balance
//! with residuals that all keep their signs, and a small Newton step gives such residuals.

use super::objective::Risk;
use super::tuning::{
    CONVERGING_SHARE, MAX_RESIDUAL_CHANGE, MIN_RISE, MIN_TRUSTED_PIVOT, NEGLIGIBLE_FALL,
    ON_BOUNDARY,
};
use crate::base::Result;
use crate::numeric::{Block, Tile, Vector, vectorised};
use crate::solver::{NewtonStep, Point};

pub(super) enum Existence {
    Exists,
    /// The likelihood rises for ever along this direction.
    Separated(Vector),
    Unknown,
}

/// Each row's own score against those of the other classes.
#[derive(Default)]
struct Margins {
    scores: Block,
    gaps: Block,
}

impl Margins {
    /// The margins at θ.
    fn at(&mut self, risk: &Risk, theta: &Vector, tile: &Tile) -> [&mut [f64]; 2] {
        tile.multiply(theta.as_slice(), risk.zeros(), &mut self.scores);
        tile.add_offsets(&mut self.scores);
        self.of_scores(tile)
    }

    /// How they move along a direction.
    fn along(&mut self, risk: &Risk, direction: &Vector, tile: &Tile) -> [&mut [f64]; 2] {
        tile.multiply(direction.as_slice(), risk.zeros(), &mut self.scores);
        self.of_scores(tile)
    }

    /// Each row's own score less the highest of the others, and less the lowest.
    fn of_scores(&mut self, tile: &Tile) -> [&mut [f64]; 2] {
        self.gaps.reshape(tile.rows(), 3);
        let scores = &self.scores;
        let [high, low, own] = self.gaps.columns_mut();
        high.fill(f64::NEG_INFINITY);
        low.fill(f64::INFINITY);
        vectorised! {
            for k in 0..scores.columns() {
                let rows = scores.column(k).iter().zip(tile.labels);
                let extremes = high.iter_mut().zip(low.iter_mut()).zip(own.iter_mut());
                for (((high, low), own), (&score, &label)) in extremes.zip(rows) {
                    let is_own = label == k as u32;
                    *own = if is_own { score } else { *own };
                    *high = if !is_own & (score > *high) { score } else { *high };
                    *low = if !is_own & (score < *low) { score } else { *low };
                }
            }
            for ((high, low), own) in high.iter_mut().zip(low.iter_mut()).zip(&*own) {
                *high = own - *high;
                *low = own - *low;
            }
        }
        [high, low]
    }
}

/// By how much each row's own score under θ beats the best of the others.
pub(super) fn margins(risk: &Risk, theta: &Vector) -> Result<Vec<f64>> {
    risk.data
        .map(risk.vectors, 1, |out, margins: &mut Margins, tile| {
            out.copy_from_slice(margins.at(risk, theta, tile)[0]);
        })
}

/// One instruction, where `f64::max` is several.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest share by which a step from θ would change any row's residual.
pub(super) fn residual_change(risk: &Risk, theta: &Vector, step: &Vector) -> Result<f64> {
    let add = |largest: &mut f64, (here, moved): &mut (Margins, Margins), tile: &Tile| {
        let [sensitivities, _] = here.at(risk, theta, tile);
        risk.loss.sensitivity(sensitivities);
        let [least, most] = moved.along(risk, step, tile);
        for ((least, most), sensitivity) in least.iter().zip(&*most).zip(&*sensitivities) {
            let spread = larger(-least, 0.0) + larger(*most, 0.0);
            *largest = larger(spread * sensitivity, *largest);
        }
    };
    risk.data.fold(
        2 * risk.vectors,
        || 0.0,
        add,
        |largest, more| *largest = largest.max(more),
    )
}

/// Whether the falls along a direction are tiny beside its largest rise. It is a quick first test.
fn falls_little(risk: &Risk, direction: &Vector) -> Result<bool> {
    let add = |(fall, rise): &mut (f64, f64), margins: &mut Margins, tile: &Tile| {
        let [least, most] = margins.along(risk, direction, tile);
        for (least, most) in least.iter().zip(&*most) {
            *fall = larger(-least, *fall);
            *rise = larger(*most, *rise);
        }
    };
    let merge =
        |all: &mut (f64, f64), more: (f64, f64)| *all = (all.0.max(more.0), all.1.max(more.1));
    let (fall, rise) = risk.data.fold(risk.vectors, || (0.0, 0.0), add, merge)?;
    Ok(rise > MIN_RISE && fall <= NEGLIGIBLE_FALL * rise)
}

/// Whether each row's fall is only rounding error in that row's own Σ|dⱼxⱼ|. Against the largest
/// rise, one huge value would make every other row's fall look like nothing.
fn no_row_falls(risk: &Risk, direction: &Vector) -> Result<bool> {
    let design = risk.data.design;
    let width = design.width();
    let size = |j: usize| {
        direction
            .iter()
            .skip(j)
            .step_by(width)
            .map(|d| d.abs())
            .sum::<f64>()
    };
    // Looked-up indicators are never negative, so one product sums their sizes.
    let looked_up: Vec<f64> = (0..width)
        .map(|j| if design.is_dense(j) { 0.0 } else { size(j) })
        .collect();
    let add = |falling: &mut [f64], (margins, sizes): &mut (Margins, Block), tile: &Tile| {
        tile.multiply(&looked_up, 0, sizes);
        let sizes = sizes.column_mut(0);
        for j in (0..width).filter(|&j| size(j) > 0.0) {
            let weight = size(j);
            let values = tile.column(j).unwrap_or_default();
            vectorised!(
                sizes
                    .iter_mut()
                    .zip(values)
                    .for_each(|(sum, x)| *sum += weight * x.abs())
            );
        }
        let [least, _] = margins.along(risk, direction, tile);
        falling[0] += f64::from(
            least
                .iter()
                .zip(&*sizes)
                .any(|(least, size)| -least > ON_BOUNDARY * size),
        );
    };
    Ok(risk.data.sum(risk.vectors + 2, 1, add)?[0] == 0.0)
}

/// Whether the likelihood rises for ever along a direction.
pub(super) fn separates(risk: &Risk, direction: &Vector) -> Result<bool> {
    Ok(falls_little(risk, direction)? && no_row_falls(risk, direction)?)
}

/// A separating direction within a Newton step. The step also moves weights that do converge, by
/// ever less, so it is tried with its small entries set to zero.
fn separating_part(risk: &Risk, step: &Vector) -> Result<Option<Vector>> {
    let above = |share: f64| {
        step.map(|entry| {
            if entry.abs() > share * step.amax() {
                entry
            } else {
                0.0
            }
        })
    };
    let mut candidates = vec![above(CONVERGING_SHARE), above(NEGLIGIBLE_FALL)];
    candidates.dedup();
    for candidate in candidates {
        if separates(risk, &candidate)? {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

/// What a Newton step from `point` shows.
pub(super) fn existence(risk: &Risk, point: &Point, step: &NewtonStep) -> Result<Existence> {
    let rows = risk.data.rows;
    // A row on the wrong side costs ln 2 or more, so θ itself parts the classes.
    let is_plain = rows.weights().is_none() && !risk.data.design.has_offsets();
    if is_plain && point.loss * rows.total() < 0.5 {
        return Ok(Existence::Separated(point.theta.clone()));
    }
    if step.factor.smallest_pivot > MIN_TRUSTED_PIVOT
        && residual_change(risk, &point.theta, &step.direction)? < MAX_RESIDUAL_CHANGE
    {
        return Ok(Existence::Exists);
    }
    Ok(separating_part(risk, &step.direction)?.map_or(Existence::Unknown, Existence::Separated))
}
